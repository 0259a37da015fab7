package e2e

import (
	"bytes"
	"fmt"
	"image"
	"image/png"
	"os/exec"
	"strings"
	"syscall"
	"testing"

	"bungyo/internal/fakellm"
	"bungyo/internal/testkit/testrepo"
	"bungyo/internal/testkit/testterm"
)

// What the input says while bungyo is idle, and while a menu takes keys.
const (
	idle     = "› Describe a change"
	choosing = "› Press a number"
)

// A terminal is bungyo at work in a pseudo-terminal of 60 columns.
type terminal struct {
	*testterm.Terminal
	cmd   *exec.Cmd
	modes string // the terminal's settings before bungyo started
	t     testing.TB
}

func (w *world) terminal(args ...string) terminal { return w.inTerminal(w.command(args...)) }

func (w *world) inTerminal(cmd *exec.Cmd) terminal {
	w.t.Helper()
	term := terminal{Terminal: testterm.Open(w.t, 60, 24), cmd: cmd, t: w.t}
	term.modes = term.Modes()
	cmd.Env = append([]string{"TERM=xterm-256color"}, cmd.Env...)
	term.Start(cmd)
	return term
}

// send types a line, and waits for what it should bring and for bungyo to be idle again.
func (term terminal) send(line string, wants ...string) {
	term.t.Helper()
	term.Type(line + "\r")
	term.Expect(append(wants, idle)...)
}

// leaves waits for bungyo to exit with this status, and to have put the terminal back.
func (term terminal) leaves(status int) {
	term.t.Helper()
	if err := term.cmd.Wait(); term.cmd.ProcessState.ExitCode() != status {
		term.t.Fatalf("bungyo ended with %v, want exit status %d\n%s", err, status, term.Text())
	}
	term.restored()
}

func (term terminal) restored() {
	term.t.Helper()
	term.Until("the cursor, pastes and keys as they were", func() bool {
		last := func(sequence string) int { return strings.LastIndex(term.Raw(), sequence) }
		return last("\x1b[?25h") >= last("\x1b[?25l") && last("\x1b[?2004l") >= last("\x1b[?2004h") && last("\x1b[<1u") >= last("\x1b[>1u")
	})
	if got := term.Modes(); got != term.modes {
		term.t.Errorf("the terminal's settings are %s, and were %s", got, term.modes)
	}
}

// never is a turn that is not answered until its request is given up.
func never() fakellm.Turn { return fakellm.Turn{Before: func(r *fakellm.Request) { <-r.Done() }} }

func TestTerminalShowsAChangeAndTakesItBack(t *testing.T) {
	t.Parallel()
	w := newWorld(t, greeter(), greeting())
	term := w.terminal()
	term.Expect(idle)
	term.send(
		"say hello",
		"› say hello",
		"d1 brief",
		"✓ d1 round 1 · sh check.sh",
		"1 - goodbye\n    1 + hello",
		"d1 landed",
		"● "+reply,
		"implementer $",
	)
	w.holds("greeting.txt", "hello\n")
	term.send("/show", "Make the greeting hello.", "apply_patch")
	term.send("!cat greeting.txt", "! cat greeting.txt\n  hello")
	term.send("/undo", "d1 undone")
	w.clean()
	term.Type("\x04")
	term.leaves(0)
	term.Expect("total", "bungyo resume ")
	if text := term.Text(); strings.Count(text, reply) != 1 || strings.Contains(text, idle) {
		t.Errorf("want the answer once, and no frame left behind:\n%s", text)
	}
}

func TestTerminalSendsJapaneseAPasteAndAnImageAsOneMessage(t *testing.T) {
	t.Parallel()
	var shot bytes.Buffer
	if err := png.Encode(&shot, image.NewGray(image.Rect(0, 0, 2, 2))); err != nil {
		t.Fatal(err)
	}
	w := newWorld(t, testrepo.Files{"shot.png": shot.String()}, fakellm.Cast{Orchestrator: fakellm.Script(fakellm.Say("見ました。"))})
	term := w.terminal()
	term.Expect(idle)
	term.Type("日本語の入力\x7f")
	term.ExpectCaret("› 日本語の入")
	term.Paste("一\r\n二\r\n三")
	term.Type("@sho")
	term.Expect("❯ shot.png")
	term.send("\t", "attached shot.png", "● 見ました。")
	contains(t, "the request", w.told(orchestrator, 0), "日本語の入一\n二\n三@shot.png")
	if sent := w.requests(orchestrator); len(sent) != 1 || sent[0].Images != 1 {
		t.Errorf("%d requests, the first with %d images; want one with one", len(sent), sent[0].Images)
	}
}

func TestTerminalEscKeepsTheWork(t *testing.T) {
	t.Parallel()
	cast := greeting()
	cast.Implementer = fakellm.Sequence(replace("greeting.txt", "goodbye", "hello"), never(), done)
	w := newWorld(t, greeter(), cast)
	term := w.terminal("say hello")
	term.Until("the implementer's second turn", func() bool { return len(w.requests(implementer)) == 2 })
	term.Type("\x1b")
	term.Expect("■ interrupted", "Press enter to go on")
	w.clean()
	term.send("", "d1 landed")
	w.holds("greeting.txt", "hello\n")
}

func TestTerminalAsksInPlace(t *testing.T) {
	t.Parallel()
	cast := greeting()
	cast.Orchestrator = fakellm.Script(ask("Which greeting?"), implement(greetBrief()), accept("d1"))
	w := newWorld(t, greeter(), cast)
	term := w.terminal("--confirm", "--budget", "0.001", "greet them")
	term.Expect("The budget is reached", choosing)
	term.Type("3５\r")
	term.Expect("? Which greeting?", "Type your answer", "of $5.00")
	term.Type("hello\r")
	term.Expect("Land d1?", choosing)
	w.clean()
	term.Type("１")
	term.Expect("d1 landed")
	w.holds("greeting.txt", "hello\n")
	contains(t, "the answer", w.told(orchestrator, 1), "hello")
	if strings.Count(term.Text(), "Which greeting?") != 1 {
		t.Errorf("want the question once:\n%s", term.Text())
	}
}

func TestTerminalPlansFirstAndCommitsLast(t *testing.T) {
	t.Parallel()
	w := newWorld(t, greeter(), greeting())
	term := w.terminal("--plan", "say hello")
	term.Expect("d1 planned brief", "Press enter to carry out")
	if n := len(w.requests(implementer)); n > 0 {
		t.Errorf("the implementer had %d requests in plan mode", n)
	}
	term.send("", "d1 landed")
	term.send("/commit Say hello", "committed ")
	w.clean()
	if w.Git("log", "-1", "--format=%s") != "Say hello" {
		t.Errorf("the last commit is %s", w.Git("log", "-1"))
	}
}

func TestTerminalGoesBackToPastSessions(t *testing.T) {
	t.Parallel()
	w := newWorld(
		t,
		greeter(),
		fakellm.Cast{Orchestrator: fakellm.Sequence(fakellm.Say("First answer."), fakellm.Say("Second answer."), fakellm.Say("Third answer."))},
	)
	w.bungyo("one thing").exits(0) // with no terminal it is a headless run
	w.bungyo("another thing").exits(0)

	latest := w.terminal("--continue")
	latest.Expect("● Second answer.", idle)

	picked := w.terminal("resume")
	picked.Expect("❯ another thing", "  one thing")
	picked.Type("\x1b[B\r")
	picked.Expect("● First answer.", idle)
	picked.Type("\x1b[A")
	picked.ExpectCaret("› another thing")
	picked.send("", "● Third answer.")
	contains(t, "the resumed conversation", w.requests(orchestrator)[2].Seen, "one thing")
}

func TestTerminalGetsReportsThatFit(t *testing.T) {
	t.Parallel()
	term := newWorld(t, greeter(), fakellm.Cast{}).terminal("estimate")
	term.leaves(0)
	term.Expect("alone  split", "$11.00  $2.40")
}

func TestTerminalRefusesBeforeItSpends(t *testing.T) {
	t.Parallel()
	w := newWorld(t, greeter(), fakellm.Cast{})
	typo := w.terminal("sesions")
	typo.leaves(2)
	typo.Expect("did you mean sessions")

	w.Env = append(w.Env, "ANTHROPIC_API_KEY=")
	keyless := w.terminal("--pair", "anthropic")
	keyless.leaves(2)
	keyless.Expect("ANTHROPIC_API_KEY")
}

func TestTerminalIsRestoredAfterASignal(t *testing.T) {
	t.Parallel()
	for _, signal := range []syscall.Signal{syscall.SIGTERM, syscall.SIGHUP, syscall.SIGINT} {
		t.Run(signal.String(), func(t *testing.T) {
			t.Parallel()
			w := newWorld(t, greeter(), fakellm.Cast{Orchestrator: fakellm.Script(never())})
			term := w.terminal("say hello")
			term.Expect("› say hello", "esc to interrupt")
			if err := term.cmd.Process.Signal(signal); err != nil {
				t.Fatal(err)
			}
			term.leaves(130)
			contains(t, "the sessions", w.bungyo("sessions").exits(0).stdout, "interrupted")
		})
	}
}

func TestTerminalIsMendedAfterACrash(t *testing.T) {
	t.Parallel()
	for _, signal := range []syscall.Signal{syscall.SIGABRT, syscall.SIGKILL} { // the first ends as a panic does
		t.Run(signal.String(), func(t *testing.T) {
			t.Parallel()
			term := newWorld(t, greeter(), fakellm.Cast{}).terminal()
			term.Expect(idle)
			raw := term.Modes()
			if err := term.cmd.Process.Signal(signal); err != nil {
				t.Fatal(err)
			}
			term.Until("the keys as they were", func() bool { return strings.Contains(term.Raw(), "\x1b[<1u") })
			if modes := term.Modes(); modes == raw {
				t.Errorf("the terminal is still in raw mode: %s", modes)
			}
		})
	}
}

func TestTerminalIsGivenBackWhileSuspended(t *testing.T) {
	t.Parallel()
	w := newWorld(t, greeter(), fakellm.Cast{})
	jobControl := exec.Command("sh", "-mc", `"$0"; echo "the shell is back"; read line; fg`, binary)
	jobControl.Dir = w.Dir
	jobControl.Env = w.Env
	term := w.inTerminal(jobControl)
	term.Expect(idle)
	term.Type("a draft\x1a")
	term.Expect("the shell is back")
	term.restored()
	term.Type("\r")
	term.ExpectCaret("› a draft")
	term.Type("\x15\x04")
	term.leaves(0)
}

func TestTerminalRewrapsTheInputOnResize(t *testing.T) {
	t.Parallel()
	term := newWorld(t, greeter(), fakellm.Cast{}).terminal()
	term.Expect(idle)
	words := strings.Repeat("word ", 13) + "end"
	term.Type(words)
	term.ExpectCaret("  word word end")
	term.Resize(100, 30)
	term.ExpectCaret("› " + words)
	if n := strings.Count(term.Text(), "end"); n != 1 {
		t.Errorf("the input is there %d times:\n%s", n, term.Text())
	}
}

// untilReady times bungyo from its start until the screen holds these texts and the input.
func untilReady(b *testing.B, w *world, texts []string, args ...string) {
	for b.Loop() {
		b.StopTimer()
		cmd, term := w.command(args...), testterm.Open(b, 100, 40)
		cmd.Env = append([]string{"TERM=xterm-256color"}, cmd.Env...)
		b.StartTimer()
		term.Start(cmd)
		term.Expect(append(texts, idle)...)
		b.StopTimer()
		term.Type("\x04")
		if err := cmd.Wait(); err != nil {
			b.Fatal(err)
		}
		b.StartTimer()
	}
}

func BenchmarkTerminalReadyIn50000Files(b *testing.B) {
	files := testrepo.Files{}
	for i := range 50_000 {
		files[fmt.Sprintf("area%d/module%d/file%d.txt", i%50, i%1000, i)] = "text\n"
	}
	untilReady(b, newWorld(b, files, fakellm.Cast{}), nil)
}

// Each turn is a real request to the scripted orchestrator, typed into one terminal.
func BenchmarkTerminalResumes1000Turns(b *testing.B) {
	const answer = "The **parser** reads `key = value` lines:\n\n- it trims both sides\n- it skips comments\n\n```go\nkey, value, _ := strings.Cut(line, \"=\")\n```\n\n"
	w := newWorld(b, greeter(), fakellm.Cast{Orchestrator: func(r *fakellm.Request) fakellm.Turn {
		return fakellm.Say(answer + "That answers " + r.Newest[strings.LastIndex(r.Newest, "question"):])
	}})
	term := w.terminal("--budget", "1000")
	term.Expect(idle)
	for turn := 1; turn <= 1000; turn++ {
		term.Forget()
		term.send(fmt.Sprintf("question %d", turn), fmt.Sprintf("That answers question %d", turn))
	}
	term.Type("\x04")
	term.leaves(0)
	untilReady(b, w, []string{"That answers question 1000"}, "--continue")
}
