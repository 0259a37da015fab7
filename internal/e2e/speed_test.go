package e2e

import (
	"fmt"
	"image"
	"image/png"
	"math/rand/v2"
	"path/filepath"
	"strings"
	"testing"

	"bungyo/internal/fakellm"
	"bungyo/internal/testkit/testrepo"
)

// A timedUse is one thing that a user does, from starting bungyo to the result.
type timedUse struct {
	name string
	use  func(w *world)
}

// timedChanges make the greeter's change through each front end.
func timedChanges() []timedUse {
	return []timedUse{
		{"change/headless", func(w *world) { w.run().exits(0) }},
		{"change/terminal", func(w *world) { w.inTerminalUntil("say hello", reply) }},
		{"change/mcp", func(w *world) {
			h := w.serve()
			h.result(accept(h.result(implement(greetBrief())).id())).says("has landed")
			h.Close()
		}},
		{"change/acp", func(w *world) { w.inEditorUntil("say hello", reply) }},
	}
}

func timedUses() []timedUse {
	question := "what is this?"
	return append(timedChanges(), []timedUse{
		{"question/headless", func(w *world) { w.bungyo("run", question).exits(0) }},
		{"question/terminal", func(w *world) { w.inTerminalUntil(question, "A greeter.") }},
		{"question/acp", func(w *world) { w.inEditorUntil(question, "A greeter.") }},
		{"review/headless", func(w *world) { w.reviewWork().exits(0) }},
		{"review/terminal", func(w *world) { w.inTerminalUntil("/review", "A nit.") }},
		{"review/acp", func(w *world) { w.inEditorUntil("/review", "A nit.") }},
	}...)
}

func (w *world) timeEach(b *testing.B, uses []timedUse) {
	for _, timed := range uses {
		b.Run(timed.name, func(b *testing.B) {
			for b.Loop() {
				w.Write(testrepo.Files{"greeting.txt": "goodbye\n", "mine.txt": "uncommitted\n"})
				timed.use(w)
			}
		})
	}
}

func (w *world) inTerminalUntil(message, shown string) {
	term := w.terminal()
	term.Expect(idle)
	term.send(message, shown, "done")
	term.Type("\x04")
	term.leaves(0)
}

func (w *world) inEditorUntil(message, shown string) {
	e := w.thread(nil)
	contains(w.t, "the editor's messages", e.send(message).said, shown)
	e.quit()
}

// BenchmarkInterfaces times whole uses through each front end, after a first change has made the private copy.
func BenchmarkInterfaces(b *testing.B) {
	for _, size := range []int{100, 5000, 50_000} {
		b.Run(fmt.Sprint(size, "-files"), func(b *testing.B) {
			cast := greeting()
			cast.Reviewer = fakellm.Script(raise(finding("minor", "low", "A nit.")))
			cast.Orchestrator = func(r *fakellm.Request) fakellm.Turn {
				if strings.Contains(r.Newest, "what is this?") {
					return fakellm.Say("A greeter.")
				}
				return greeting().Orchestrator(r)
			}
			w := newWorld(b, greeterAmong(size), cast)
			w.run().exits(0)
			w.timeEach(b, timedUses())
		})
	}
}

// greeterAmong returns the greeter with this many other files, of 1 KB each.
func greeterAmong(others int) testrepo.Files {
	files := greeter()
	for i := range others {
		files[fmt.Sprintf("area%d/module%d/file%d.txt", i%50, i%1000, i)] = strings.Repeat(fmt.Sprintf("line of %07d\n", i), 64)
	}
	return files
}

// BenchmarkAroundAChange times undo with redo, a try of the work, and a change on a branch.
func BenchmarkAroundAChange(b *testing.B) {
	const try = "/try tr a-z A-Z <greeting.txt"
	for _, size := range []int{100, 5000, 50_000} {
		b.Run(fmt.Sprint(size, "-files"), func(b *testing.B) {
			cast := greeting()
			cast.Committer = func(*fakellm.Request) fakellm.Turn { return fakellm.Say(helloSubject) }
			w := newWorld(b, greeterAmong(size), cast)
			timed := func(name string, use func()) {
				b.Run(name, func(b *testing.B) {
					for b.Loop() {
						use()
					}
				})
			}
			w.run().exits(0)
			timed("undo-and-redo/headless", func() {
				w.bungyo("undo").exits(0)
				w.bungyo("redo").exits(0)
			})
			w.bungyo("undo").exits(0)

			term := w.terminal("say hello", "--no-apply")
			term.Expect(reply, idle)
			timed("try/terminal", func() {
				term.Forget()
				term.send(try, "HELLO")
			})
			term.Type("\x04")
			term.leaves(0)
			timed("try/headless", func() { w.bungyo("try", "--", "grep", "hello", "greeting.txt").exits(0) })
			e := w.thread(nil)
			e.send("say hello")
			timed("try/acp", func() { contains(b, "the editor's messages", e.send(try).said, "HELLO") })
			e.quit()
			w.bungyo("undo").exits(0)

			branches := 0
			onNewBranch := func() {
				branches++
				w.run(fmt.Sprint("--branch=hello-", branches)).exits(0)
			}
			timed("first-branch/headless", func() {
				for _, spare := range w.glob(".cache/bungyo/copies/*/spare-*") {
					w.rename(spare, fmt.Sprint("unused-", branches, filepath.Base(spare)))
				}
				onNewBranch()
			})
			timed("later-branch/headless", onNewBranch)
		})
	}
}

// BenchmarkServerAndScreenshots times a change in which the implementer starts a server and calls it, and the check saves
// screenshots for the review. They are drawn beforehand, so that no browser's time is counted.
func BenchmarkServerAndScreenshots(b *testing.B) {
	needs(b, "python3", "curl")
	const callsPerScreenshot = 3
	for _, count := range []int{1, 10} {
		b.Run(fmt.Sprint(count, "-screenshots"), func(b *testing.B) {
			files := greeter()
			files["check.sh"] = `cp shots/* "$BUNGYO_OUT"; ` + files["check.sh"]
			for i := range count {
				files[fmt.Sprintf("shots/%d.png", i)] = screenshot(b, uint64(i))
			}
			turns := []fakellm.Turn{shell(serveCopy)}
			for i := range count * callsPerScreenshot {
				turns = append(turns, shell(fmt.Sprintf(`curl -s "$(grep -o 'http://[^)]*' "$TMPDIR/port")greeting.txt?%d"`, i)))
				if i%callsPerScreenshot == 0 { // an implementer that never edits counts as stuck
					turns = append(turns, shell(fmt.Sprintf("echo draft %d >greeting.txt", i)))
				}
			}
			cast := greeting()
			cast.Implementer = fakellm.Script(append(turns, shell("echo hello >greeting.txt"), done)...)
			w := newWorld(b, files, cast)
			w.run().exits(0)
			contains(b, "the server's answer", w.told(implementer, 2), "goodbye")
			if w.requests(orchestrator)[1].Images == 0 {
				b.Fatal("the review has no screenshot")
			}
			w.timeEach(b, timedChanges())
		})
	}
}

// screenshot returns a PNG of a browser window's size. Its rows of noise stand for lines of text.
func screenshot(b *testing.B, seed uint64) string {
	page, random := image.NewGray(image.Rect(0, 0, 1280, 800)), rand.New(rand.NewPCG(seed, 0))
	for i := range page.Pix {
		if row := i / page.Stride; row%8 == 0 {
			page.Pix[i] = uint8(random.Uint32())
		}
	}
	var data strings.Builder
	if err := png.Encode(&data, page); err != nil {
		b.Fatal(err)
	}
	return data.String()
}
