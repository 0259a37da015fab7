package e2e

import (
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"bungyo/internal/event"
	"bungyo/internal/fakellm"
	"bungyo/internal/testkit/testrepo"
)

func goOn(id string) fakellm.Turn { return use("revise", map[string]string{"id": id}) }

// awaitRequests waits until a role has been sent this many requests.
func (w *world) awaitRequests(term terminal, role string, count int) {
	w.t.Helper()
	term.Until(role+"'s request", func() bool { return len(w.requests(role)) >= count })
}

// steer types a message, and logs how long it took to reach the orchestrator.
func (w *world) steer(term terminal, words string) {
	w.t.Helper()
	next := len(w.requests(orchestrator))
	term.Type(words)
	term.Expect("› " + words)
	pressed := time.Now()
	term.Type("\r")
	w.awaitRequests(term, orchestrator, next+1)
	contains(w.t, "the orchestrator's next turn", w.told(orchestrator, next), "The user says:\n"+words)
	w.t.Logf("the message took %s", w.requests(orchestrator)[next].Time.Sub(pressed))
}

func (w *world) wantRequests(role string, want int) {
	w.t.Helper()
	if got := len(w.requests(role)); got != want {
		w.t.Errorf("the %s had %d requests, want %d", role, got, want)
	}
}

func TestAMessagePausesTheImplementerAndTheWorkGoesOn(t *testing.T) {
	t.Parallel()
	w := newWorld(t, greeter(), fakellm.Cast{
		Orchestrator: fakellm.Sequence(implement(greetBrief()), goOn("d1"), accept("d1")),
		Implementer:  fakellm.Sequence(replace("greeting.txt", "goodbye", "hello"), never(), done),
	})
	term := w.terminal("say hello")
	w.awaitRequests(term, implementer, 2)
	w.steer(term, "mind the docs")
	term.Expect("d1 landed", reply)
	w.holds("greeting.txt", "hello\n")
	contains(t, "the turn with the words", w.told(orchestrator, 1), "revise with only its id goes on")
	if sent := w.requests(implementer); len(sent) != 3 || sent[1].Seen != sent[2].Seen {
		t.Errorf("the implementer had %d requests, want only the one in flight sent again, as it was", len(sent))
	}
}

func TestPausedWorkIsRevisedOrDiscarded(t *testing.T) {
	t.Parallel()
	other := event.Brief{Spec: "Add a note.", Writes: []string{"note.txt"}, NoChecks: "prose"}
	drop := use("discard", map[string]string{"id": "d2"})
	w := newWorld(t, greeter(), fakellm.Cast{
		Orchestrator: fakellm.Sequence(together(implement(greetBrief()), implement(other)), together(drop, revise("Hurry.")), accept("d1")),
		Implementer: func(r *fakellm.Request) fakellm.Turn {
			if !strings.Contains(r.Seen, "Hurry.") {
				return never()
			}
			return fakellm.Script(replace("greeting.txt", "goodbye", "hello"), done)(r)
		},
	})
	term := w.terminal("say hello")
	w.awaitRequests(term, implementer, 2)
	w.steer(term, "drop the note")
	term.Expect(reply)
	contains(t, "the turn with the words", w.told(orchestrator, 1), "d1 has not finished", "d2 has not finished")
	w.holds("greeting.txt", "hello\n")
}

// A stall is a server that never answers its first request, and answers all others at once.
type stall struct {
	host    string
	reached atomic.Bool
}

func newStall(t *testing.T) *stall {
	s := &stall{}
	web := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		if !s.reached.Swap(true) {
			<-r.Context().Done()
		}
	}))
	t.Cleanup(web.Close)
	s.host = web.Listener.Addr().String()
	return s
}

func TestAMessagePausesACheckAtNoCostToTheImplementer(t *testing.T) {
	t.Parallel()
	for name, outside := range map[string]bool{"in the sandbox": false, "outside": true} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			server := newStall(t)
			files := greeter()
			files["check.sh"] += "trap '' TERM; curl -s http://" + server.host + "\n"
			b := greetBrief()
			b.Acceptance[0].Host = outside
			cast := greeting()
			cast.Orchestrator = fakellm.Sequence(implement(b), goOn("d1"), accept("d1"))
			w := newWorld(t, files, cast)
			term := w.terminal("--allow-hosts", server.host, "--allow-commands", "sh check.sh", "say hello")
			term.Until("the check", server.reached.Load)
			w.steer(term, "how is it going?")
			term.Expect("d1 landed", reply)
			w.wantRequests(implementer, 2)
		})
	}
}

func TestAMessageStopsTheOrchestratorsOwnTurnAndCommand(t *testing.T) {
	t.Parallel()
	server := newStall(t)
	w := newWorld(t, greeter(), fakellm.Cast{Orchestrator: fakellm.Sequence(never(), shell("curl -s http://"+server.host), done)})
	term := w.terminal("--allow-hosts", server.host, "look around")
	w.awaitRequests(term, orchestrator, 1)
	w.steer(term, "try the server")
	term.Until("the command", server.reached.Load)
	w.steer(term, "never mind")
	term.Expect("Done.")
}

func TestAPausedScoutGoesOnWithWhatItHasRead(t *testing.T) {
	t.Parallel()
	askScout := use("scout", map[string]string{"question": "Where is the greeting?"})
	for name, tt := range map[string]struct {
		args []string
		lead fakellm.Player
	}{
		"ahead of the request": {[]string{"look around"}, fakellm.Sequence(askScout, done)},
		"on a question":        {[]string{noScoutAhead, "look around"}, fakellm.Sequence(askScout, askScout, done)},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			report := fakellm.Use("report", `{"answer":"In its file.","refs":[]}`)
			w := newWorld(t, greeter(), fakellm.Cast{Orchestrator: tt.lead, Scout: fakellm.Sequence(read("greeting.txt"), never(), report)})
			term := w.terminal(tt.args...)
			w.awaitRequests(term, scout, 2)
			w.steer(term, "only the greeting")
			term.Expect("Done.")
			contains(t, "the scout's next turn", w.requests(scout)[2].Seen, "goodbye", "Where is the greeting?")
		})
	}
}

func TestEachPausedScoutGoesOnWithItsOwnQuestion(t *testing.T) {
	t.Parallel()
	ask := func(file string) fakellm.Turn {
		return use("scout", map[string]string{"question": "What is in " + file + "?"})
	}
	askBoth := together(ask("one.txt"), ask("two.txt"))
	var steered atomic.Bool
	w := newWorld(t, testrepo.Files{"one.txt": "apples\n", "two.txt": "pears\n"}, fakellm.Cast{
		Orchestrator: fakellm.Sequence(askBoth, after(func() { steered.Store(true) }, askBoth), done),
		Scout: func(r *fakellm.Request) fakellm.Turn {
			switch {
			case steered.Load():
				return fakellm.Use("report", `{"answer":"Fruit.","refs":[]}`)
			case strings.Contains(r.Seen, "apples") || strings.Contains(r.Seen, "pears"):
				return never()
			case strings.Contains(r.Seen, "in one.txt?"):
				return read("one.txt")
			}
			return read("two.txt")
		},
	})
	term := w.terminal(noScoutAhead, "look around")
	w.awaitRequests(term, scout, 4)
	w.steer(term, "be brief")
	term.Expect("Done.")
	for _, r := range w.requests(scout)[4:] {
		hasRead := "pears"
		if strings.Contains(r.Seen, "in one.txt?") {
			hasRead = "apples"
		}
		contains(t, "a scout's next turn", r.Seen, hasRead)
	}
}

func TestAnOutsideActThatHasBegunEndsBeforeThePauseAndIsNotRepeated(t *testing.T) {
	t.Parallel()
	w := newWorld(t, greeter(), fakellm.Cast{
		Orchestrator: fakellm.Sequence(implement(greetBrief()), goOn("d1"), accept("d1")),
		Implementer:  fakellm.Script(together(createIssue, createIssue), replace("greeting.txt", "goodbye", "hello"), done),
	})
	tr := w.withTracker()
	typed := make(chan struct{})
	tr.onCreate.Store(new(func() { <-typed }))
	term := w.terminal("say hello, and file two issues")
	term.Until("the first issue", func() bool { return tr.created.Load() == 1 })
	term.Type("thanks\r")
	term.Expect("↳ thanks")
	close(typed)
	term.Expect("d1 landed")
	if results := w.told(implementer, 1); tr.created.Load() != 2 || strings.Count(results, "issue 41") != 2 {
		t.Errorf("%d issues were filed, want each call made once:\n%s", tr.created.Load(), results)
	}
}

func TestAMessageThatIsTakenBackLetsThePausedCallsGoOn(t *testing.T) {
	t.Parallel()
	cast := greeting()
	cast.Implementer = fakellm.Script(createIssue, replace("greeting.txt", "goodbye", "hello"), done)
	w := newWorld(t, greeter(), cast)
	tr := w.withTracker()
	withdrawn := make(chan struct{})
	tr.onCreate.Store(new(func() { <-withdrawn }))
	term := w.terminal("say hello")
	term.Until("the issue", func() bool { return tr.created.Load() == 1 })
	term.Type("oops\r")
	term.Expect("↳ oops")
	term.Type("\x1b[A")
	term.ExpectCaret("› oops")
	close(withdrawn)
	term.Expect(reply)
	w.wantRequests(orchestrator, 2)
	lacks(t, "the review", w.requests(orchestrator)[1].Seen, "oops")
}

func TestQueuedMessagesFollowTheRequestInOrderUnlessTakenBack(t *testing.T) {
	t.Parallel()
	gap := newTypingGap()
	cast := greeting()
	cast.Orchestrator = fakellm.Sequence(gap.hold(implement(greetBrief())), accept("d1"), fakellm.Say("One."), fakellm.Say("Two."))
	w := newWorld(t, greeter(), cast)
	term := w.terminal("say hello")
	term.Until("the design", gap.reached.Load)
	for _, words := range []string{"first", "second", "mistake"} {
		term.Type(words + "\t")
		term.Expect("↳ " + words)
	}
	term.Type("\x1b[A")
	term.ExpectCaret("› mistake")
	close(gap.typed)
	term.Expect("d1 landed", reply, "One.", "Two.")
	lacks(t, "the review", w.requests(orchestrator)[1].Seen, "first")
	contains(t, "the second request", w.told(orchestrator, 2), "The user says:\nfirst")
	lacks(t, "the second request", w.requests(orchestrator)[2].Seen, "second")
	contains(t, "the third request", w.told(orchestrator, 3), "The user says:\nsecond")
	lacks(t, "the third request", w.requests(orchestrator)[3].Seen, "mistake")
}

func TestAQueuedMessageOutlastsAKill(t *testing.T) {
	t.Parallel()
	w := newWorld(t, greeter(), fakellm.Cast{Orchestrator: fakellm.Sequence(never(), done, fakellm.Say("That too."))})
	term := w.terminal("look around")
	w.awaitRequests(term, orchestrator, 1)
	term.Type("then tidy up\t")
	term.Expect("↳ then tidy up")
	if err := term.cmd.Process.Kill(); err != nil {
		t.Fatal(err)
	}
	_ = term.cmd.Wait() // it was killed
	contains(t, "the record", w.bungyo("show").exits(0).stdout, "not yet given", "then tidy up")
	contains(t, "the first resume", w.bungyo("resume").exits(0).stdout, "Done.", "That too.")
	lacks(t, "the open request", w.requests(orchestrator)[1].Seen, "tidy")
	contains(t, "the next request", w.told(orchestrator, 2), "The user says:\nthen tidy up")
}

// addingADependency is a world whose change adds one in a directory, and whose npm only leaves a mark.
func addingADependency(t *testing.T, dir, script string) (w *world, mark string) {
	manifest := filepath.Join(dir, "package.json")
	w = newWorld(t, map[string]string{manifest: "{}\n"}, fakellm.Cast{
		Orchestrator: fakellm.Script(implement(event.Brief{Spec: "Add left.", Writes: []string{manifest}, NoChecks: "none"}), accept("d1")),
		Implementer:  fakellm.Script(replace(manifest, "{}", `{"dependencies": {"left": "1"}}`), done),
	})
	bin := t.TempDir()
	mark = filepath.Join(bin, "mark")
	if err := os.WriteFile(filepath.Join(bin, "npm"), []byte("#!/bin/sh\necho \"$PWD $1\" >> "+mark+"\n"+script), 0o755); err != nil {
		t.Fatal(err)
	}
	w.Env = append(w.Env, "PATH="+bin+":"+os.Getenv("PATH"))
	return w, mark
}

func TestALandedDependencyIsInstalledOnAYesWithNoOrchestratorTurn(t *testing.T) {
	t.Parallel()
	for name, tt := range map[string]struct {
		dir, script, answer, shown string
		runs                       bool
	}{
		"yes":              {".", "", "y", "installed the dependencies", true},
		"in a directory":   {"web $app", "", "y", "installed the dependencies", true},
		"no":               {".", "", "n", "Not run", false},
		"a failed install": {".", "echo no such package; exit 1", "y", "failed", true},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w, mark := addingADependency(t, tt.dir, tt.script)
			term := w.terminal("run", "add left")
			term.Expect("npm install", "/N]")
			term.Type(tt.answer + "\r")
			term.Expect(tt.shown, reply)
			want := ""
			if tt.runs {
				want = filepath.Join(w.Dir, tt.dir) + " install\n"
			}
			if got, _ := os.ReadFile(mark); string(got) != want || term.cmd.Wait() != nil {
				t.Errorf("npm ran as %q, want %q and a run that succeeds:\n%s", got, want, term.Text())
			}
			w.wantRequests(orchestrator, 2)
		})
	}
}

func TestWithNobodyToAskTheInstallIsOnlyNamed(t *testing.T) {
	t.Parallel()
	w, mark := addingADependency(t, ".", "")
	ran := w.run().exits(0)
	contains(t, "the run", ran.stdout, "run `npm install`")
	if _, err := os.Stat(mark); err == nil || len(ran.Denied) > 0 {
		t.Errorf("npm was run, or %v was denied", ran.Denied)
	}
}
