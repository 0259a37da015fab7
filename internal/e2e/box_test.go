package e2e

import (
	"io"
	"net"
	"net/http"
	"os"
	"regexp"
	"strings"
	"testing"
	"time"

	"bungyo/internal/base/disk"
	"bungyo/internal/fakellm"
)

// serveCopy serves the copy's files on a free port, and waits until it does. fetchGreeting calls that server.
const (
	serveCopy = `python3 -u -m http.server -b 127.0.0.1 0 >"$TMPDIR/port" & until grep -qs port "$TMPDIR/port"; do sleep 0.05; done`

	fetchGreeting = `python3 -c 'import sys, urllib.request as u; print("got", u.urlopen(sys.argv[1] + "greeting.txt").read().decode())' ` +
		`$(grep -o 'http://[^)]*' "$TMPDIR/port")`
)

func inLinuxTiers(t *testing.T, test func(t *testing.T, tier string)) {
	t.Parallel()
	needs(t, "python3")
	for _, tier := range []string{"full", "reduced"} {
		t.Run(tier, func(t *testing.T) { test(t, "--sandbox-tier="+tier) })
	}
}

// page returns the address that the screen shows last after these words.
func (term terminal) page(words string) (address string) {
	term.t.Helper()
	term.Until("an address after "+words, func() bool {
		found := regexp.MustCompile(words+`http://(127\.0\.0\.1:\d+)\s`).FindAllStringSubmatch(term.Text()+"\n", -1)
		if len(found) > 0 {
			address = found[len(found)-1][1]
		}
		return address != ""
	})
	return address
}

func greetingAt(t *testing.T, address string) string {
	t.Helper()
	response, err := http.Get("http://" + address + "/greeting.txt")
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	body, _ := io.ReadAll(response.Body)
	return string(body)
}

func isClosed(address string) bool {
	listener, err := net.Listen("tcp", address)
	return err == nil && listener.Close() == nil
}

func TestAServerStaysForATurnAndEndsBeforeTheWorkIsTaken(t *testing.T) {
	inLinuxTiers(t, func(t *testing.T, tier string) {
		b := greetBrief()
		b.Writes = append(b.Writes, "late.txt")

		writeLate := shell(`(until grep -q hello greeting.txt; do sleep 0.02; done; sleep 0.3; echo late >late.txt; sleep 600) &`)
		var w *world
		awaitLate := func() {
			for t.Context().Err() == nil && len(disk.Glob(w.Home, ".cache/bungyo/copies/*/*/tree/late.txt")) == 0 {
				time.Sleep(20 * time.Millisecond)
			}
		}
		w = newWorld(t, greeter(), fakellm.Cast{
			Orchestrator: fakellm.Script(implement(b), revise("Yes."), accept("d1")),
			Implementer: fakellm.Script(
				shell(serveCopy), shell(fetchGreeting), ask("Go on?"),
				together(writeLate, replace("greeting.txt", "goodbye", "hello")), after(awaitLate, done),
			),
		})
		o := w.run(tier).exits(0)
		contains(t, "the first result", w.told(implementer, 1), "Still running: pid", "http.server", "listening on 127.0.0.1:")
		contains(t, "the second", w.told(implementer, 2), "got goodbye", "Still running")
		sharesPorts := strings.Contains(w.told(implementer, 1), "use the same ports")
		if sharesPorts != strings.Contains(o.stdout, `"sandbox":"reduced"`) && !strings.Contains(o.stdout, `"sandbox":"seatbelt"`) {
			t.Errorf("told that ports are shared: %v", sharesPorts)
		}
		contains(t, "its next turn", w.told(implementer, 3), "left running has been stopped")
		w.noneLeft()
		contains(t, "the review", w.told(orchestrator, 2), "late.txt") // which was written after the last call
	})
}

func TestACheckThatFindsItsPortTakenSaysThatPortsAreShared(t *testing.T) {
	t.Parallel()
	needs(t, "python3")
	taken, err := net.Listen("tcp4", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer taken.Close()
	_, port, _ := net.SplitHostPort(taken.Addr().String())
	files := greeter()
	files["check.sh"] += "python3 -m http.server -b 127.0.0.1 " + port + "\n"
	w := newWorld(t, files, fakellm.Cast{
		Orchestrator: fakellm.Script(implement(greetBrief()), done, done),
		Implementer:  fakellm.Script(replace("greeting.txt", "goodbye", "hello"), done, ask("Which port?")),
	})
	w.run("--sandbox-tier=reduced")
	contains(t, "the failure", w.told(implementer, 2), "already in use", "use the same ports")
}

func TestTheUserTriesWorkBeforeItLands(t *testing.T) {
	inLinuxTiers(t, func(t *testing.T, tier string) {
		const serve = "echo mine >mine.txt; python3 -m http.server -b 127.0.0.1 0"
		for _, tt := range []struct {
			args              []string
			menu, choose, ask string
		}{
			{[]string{"say hello"}, choosing, "t", "the command to try"},
			{[]string{"run", "say hello"}, "t to try it first.\nLand d1?", "t\r", "The command to try"},
		} {
			w := newWorld(t, greeter(), greeting())
			term := w.terminal(append(tt.args, "--confirm", tier)...)
			term.Expect(tt.menu)
			term.Type(tt.choose)
			term.Expect(tt.ask)
			term.Type(serve + "\r")
			page := term.page("Open ")
			if got := greetingAt(t, page); got != "hello\n" {
				t.Errorf("the page says %q", got)
			}
			contains(t, "a try from another terminal", w.bungyo("try", "--", "cat", "greeting.txt").exits(0).stdout, "hello")
			w.clean()
			if tt.menu == choosing {
				term.Expect("is up; /try stops it")
				term.Type("y")
			} else {
				term.Type("\r")
				term.Until("the question again", func() bool { return strings.Count(term.Text(), "Land d1?") == 2 })
				term.Type("y\r")
			}
			term.Expect(reply)
			term.Until("the port to close", func() bool { return isClosed(page) })
			if status := w.Git("status", "--porcelain"); strings.TrimSpace(status) != "M greeting.txt" {
				t.Errorf("the user's files:\n%s", status)
			}
		}
	})
}

func TestSlashTryRunsUntilItIsStopped(t *testing.T) {
	t.Parallel()
	needs(t, "python3")
	w := newWorld(t, greeter(), greeting())
	term := w.terminal("say hello", "--no-apply")
	term.Expect(reply, idle)
	term.send("/try d1 tr a-z A-Z <greeting.txt; exit 3", "a copy of d1", "HELLO", "exit status 3")
	term.Type("/try python3 -m http.server -b 127.0.0.1 0\r")
	page := term.page("Open ")
	term.Expect("is up; /try stops it")
	if got := greetingAt(t, page); got != "hello\n" {
		t.Errorf("the page says %q", got)
	}
	term.send("/try ", "Stopped.")
	term.Until("the port to close", func() bool { return isClosed(page) })
	term.send("/try yes flood", "  flood")
	term.Type("\x03")
	term.Until("the flood to stop", func() bool { return !strings.Contains(term.Text(), "trying; /try stops it") })
	term.Type("/try sleep 600\r")
	term.Expect("trying; /try stops it")
	term.Type("\x04")
	term.leaves(0)
	w.noneLeft()
}

func TestTryRunsOnAPatchAndOnABranch(t *testing.T) {
	t.Parallel()
	for flag, place := range map[string]string{"--no-apply": "d1", "--branch=fix": "branch fix"} {
		cast := greeting()
		cast.Orchestrator = fakellm.Sequence(implement(greetBrief()), accept("d1"), done)
		cast.Committer = fakellm.Script(fakellm.Say("Say hello"))
		w := newWorld(t, greeter(), cast)
		contains(t, "the error", w.bungyo("try", "--", "true").exits(2).stderr, "no session")
		w.run(flag).exits(0)
		o := w.bungyo("try", "--", `cat greeting.txt; echo mine >greeting.txt; (sleep 0.2; printf '\033[2Jlate\n') & exit 7`).exits(7)
		if o.stdout != "hello\nlate\n" || !strings.Contains(o.stderr, "a copy of "+place) {
			t.Errorf("%s: try printed %q and %q", flag, o.stdout, o.stderr)
		}
		contains(t, "a second try", w.bungyo("try", "d1", "--", "grep", "-c", "-e", "hello", "-e", "a b", "greeting.txt").exits(0).stdout, "1")
		contains(t, "the error", w.bungyo("try", "d9", "--", "true").exits(1).stderr, "d9")
		contains(t, "the error", w.bungyo("try", "true").exits(2).stderr, "put -- before")

		trying := w.terminal("try", "--", "echo started; read line")
		trying.Expect("started")
		contains(t, "a try beside it", w.bungyo("try", "--", "cat", "greeting.txt").exits(0).stdout, "hello")
		w.bungyo("run", "--continue", "is it right?").exits(0)
		trying.Type("\r")
		trying.leaves(0)
		w.clean()
	}
}

func TestTryReadsAPipeAndATerminal(t *testing.T) {
	inLinuxTiers(t, func(t *testing.T, tier string) {
		w := newWorld(t, greeter(), greeting())
		w.run("--no-apply").exits(0)
		piped := w.command("try", tier, "--", "cat", "greeting.txt", "-")
		piped.Stdin = strings.NewReader("world\n")
		contains(t, "the output", w.start(piped)().exits(0).stdout, "hello\nworld\n")

		term := w.terminal("try", tier, "--", `test -t 0 </dev/stdin && printf 'Name? '; read name; echo mine >mine.txt
			printf '\033[2J%s, %s\n' "$(cat greeting.txt)" "$name" >/dev/stderr; cat; echo ended; sleep 600`)
		term.Expect("Name?")
		term.Type("Aiko\r")
		term.Expect("a copy of d1", "hello, Aiko") // the screen was not cleared
		term.Type("\x04")
		term.Expect("ended")
		if n := strings.Count(term.Text(), "Aiko"); n != 2 {
			t.Errorf("the name is shown %d times, want once as typed and once as printed:\n%s", n, term.Text())
		}
		term.Type("\x03")
		term.leaves(130)
		w.noneLeft()
		w.clean()
	})
}

func TestAnEditorTriesWork(t *testing.T) {
	t.Parallel()
	w := newWorld(t, greeter(), greeting())
	e := w.thread(nil)
	e.send("say hello")
	contains(t, "/try", e.send("/try d1 cat greeting.txt; echo '![a](b)' | tee greeting.txt; exit 3").said,
		"a copy of d1", "\n\n    hello\n    ![a](b)\n", "exit status 3")
	contains(t, "/try alone", e.send("/try").said, "no command")
	w.holds("greeting.txt", "hello\n")
}

// sharing is the orchestrator's call that opens a tree's files to the user.
func sharing(id string) fakellm.Turn {
	return use("run", struct {
		ID      string `json:"id"`
		Command string `json:"command"`
		Share   bool   `json:"share"`
	}{id, serveCopy, true})
}

func TestASharedPageStopsWhenItsFilesAreRevised(t *testing.T) {
	t.Parallel()
	needs(t, "python3")
	w := newWorld(t, greeter(), fakellm.Cast{
		Orchestrator: fakellm.Script(
			implement(greetBrief()), sharing("d1"), revise("Look again."),
			use("run", map[string]string{"id": "d1", "command": "true"}), accept("d1"),
		),
		Implementer: fakellm.Script(replace("greeting.txt", "goodbye", "hello"), done, done),
	})
	contains(t, "the events", w.run("--allow-share").exits(0).stdout, "open to you: http://127.0.0.1:", "the shared page has stopped")
	contains(t, "the next command's result", w.told(orchestrator, 4), "has been stopped, because the work went on")
}

func TestASharedPageStaysUpUntilBungyoIsKilled(t *testing.T) {
	inLinuxTiers(t, func(t *testing.T, tier string) {
		share := sharing("")
		w := newWorld(t, greeter(), fakellm.Cast{Orchestrator: fakellm.Sequence(
			share, fakellm.Say("Look."), shell(`touch "$BUNGYO_OUT/shot" && `+fetchGreeting), fakellm.Say("It is up."),
			fakellm.Say("It was."), share, fakellm.Say("I may not."),
		)})
		term := w.terminal("show me", tier)
		term.Expect("ports on your localhost?", choosing)
		term.Type("y")
		term.Expect("Look.", idle, "is up; /try stops it")
		page := term.page("open to you: ")
		contains(t, "the result", w.told(orchestrator, 1), "The user can open http://"+page)
		term.send("is it up?", "It is up.")
		contains(t, "a later request's command", w.told(orchestrator, 3), "got goodbye")
		if got := greetingAt(t, page); got != "goodbye\n" {
			t.Errorf("the page says %q", got)
		}
		if err := term.cmd.Process.Signal(os.Kill); err != nil {
			t.Fatal(err)
		}
		_ = term.cmd.Wait() // killed
		w.noneLeft()
		if !isClosed(page) {
			t.Errorf("%s is still open", page)
		}
		w.bungyo("run", "--continue", tier, "and now?").exits(0)
		contains(t, "the resumed conversation", w.told(orchestrator, 4), "left running has been stopped.")
		w.bungyo("run", tier, "show me")
		contains(t, "with nobody to ask", w.told(orchestrator, 6), "--allow-share", "bungyo try")
	})
}

func TestWhatAHostCommandLeavesEndsWithTheRequest(t *testing.T) {
	t.Parallel()
	files := greeter()
	files["daemon.sh"] = "sleep 600 &\n"
	w := newWorld(t, files, fakellm.Cast{Orchestrator: fakellm.Script(onHost("sh daemon.sh"), onHost("sh check.sh"), done)})
	w.run("--allow-commands", "sh daemon.sh,sh check.sh").exits(0)
	contains(t, "the next command's result", w.told(orchestrator, 2), "Still running", "sleep")
	w.noneLeft()
}
