package e2e

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"bungyo/internal/event"
	"bungyo/internal/fakellm"
	"bungyo/internal/testkit/testrepo"
)

// twoEdits makes the greeting right, and adds a line when it is sent back.
func twoEdits() fakellm.Player {
	return fakellm.Script(replace("greeting.txt", "goodbye", "hello"), done, replace("greeting.txt", "hello", "hello\n+there"), done)
}

func TestBlockingFindingGoesBackAndOnlyTheNewDiffReturns(t *testing.T) {
	t.Parallel()
	w := newWorld(t, greeter(), fakellm.Cast{Implementer: twoEdits(), Orchestrator: fakellm.Script(implement(greetBrief()),
		review("d1", finding("critical", "low", "Say there."), finding("minor", "high", "A nit.")), accept("d1"))})

	o := w.run().exits(0)
	w.holds("greeting.txt", "hello\nthere\n")
	contains(t, "the findings", w.told(implementer, 2), "f1", "Say there.", "f2", "A nit.")
	contains(t, "the follow-up", w.told(orchestrator, 2), "+there")
	lacks(t, "the follow-up", w.told(orchestrator, 2), "goodbye", "+hello")
	if answers := all[event.Answer](o); len(answers) != 1 || len(w.requests(orchestrator)) != 3 {
		t.Errorf("there were %d turns and these answers: %v; want 3 and the last reply alone", len(w.requests(orchestrator)), answers)
	}
}

func TestMinorFindingLandsAsANote(t *testing.T) {
	t.Parallel()
	cast := greeting()
	cast.Orchestrator = fakellm.Script(implement(greetBrief()), review("d1", finding("minor", "high", "A nit.")))
	w := newWorld(t, greeter(), cast)
	o := w.bungyo("run", "greet").exits(0)
	contains(t, "stderr", o.stderr, "f1 (minor, note) greeting.txt:1: see the answer")
	contains(t, "stdout", o.stdout, "greeting.txt:1: A nit.")
	w.holds("greeting.txt", "hello\n")
}

func TestDoubtfulMajorFindingBlocksOnlyIfItCanBeReproduced(t *testing.T) {
	t.Parallel()
	for reproduced, want := range map[bool]string{true: "hello\nthere\n", false: "hello\n"} {
		t.Run(fmt.Sprint(reproduced), func(t *testing.T) {
			t.Parallel()
			w := newWorld(t, greeter(), fakellm.Cast{
				Implementer:  twoEdits(),
				Orchestrator: fakellm.Script(implement(greetBrief()), review("d1", finding("major", "low", "It may be too short.")), accept("d1")),
				Verifier: fakellm.Script(shell("cat greeting.txt; echo scribble > greeting.txt"),
					fakellm.Use("verdict", fmt.Sprintf(`{"reproduced": %t, "evidence": "one line"}`, reproduced))),
			})
			w.run().exits(0)
			w.holds("greeting.txt", want)
			contains(t, "the verifier's task", w.told(verifier, 0), "-goodbye", "It may be too short.")
			contains(t, "the verifier's command", w.told(verifier, 1), "hello")
			lacks(t, "the verifier's conversation", w.requests(verifier)[1].Seen, "make the change")
		})
	}
}

func TestDisputeReachesTheOrchestrator(t *testing.T) {
	t.Parallel()
	w := newWorld(t, greeter(), fakellm.Cast{
		Orchestrator: fakellm.Script(implement(greetBrief()), review("d1", finding("major", "high", "No newline.")), accept("d1")),
		Implementer: fakellm.Script(replace("greeting.txt", "goodbye", "hello"), done, done,
			fakellm.Use("dispute", `{"id": "f1", "evidence": "wc -l prints 1"}`)),
	})
	w.run().exits(0)
	contains(t, "the reply to an ignored finding", w.told(implementer, 3), "no finding is disputed")
	contains(t, "the result of review", w.told(orchestrator, 2), "f1: wc -l prints 1", "No file has changed")
	if n := len(w.requests(implementer)); n != 4 {
		t.Errorf("the implementer had %d requests, want none after it disputed the only finding", n)
	}
}

func TestAfterThreeReviewsTheBriefMustBeRethought(t *testing.T) {
	t.Parallel()
	again := review("d1", finding("major", "high", "More."))
	w := newWorld(t, greeter(), fakellm.Cast{
		Orchestrator: fakellm.Script(implement(greetBrief()), again, again, again, again, accept("d1"), discard("d1"), fakellm.Say("Dropped.")),
		Implementer: func(r *fakellm.Request) fakellm.Turn {
			if r.Turns%2 == 1 {
				return done
			}
			return shell("echo hello >> greeting.txt")
		},
	})
	o := w.run().exits(1)
	w.clean()
	contains(t, "the fourth review", w.told(orchestrator, 5), "was not sent back")
	contains(t, "an approval after that", w.told(orchestrator, 6), "no diff to review")
	contains(t, "the reason", o.Reason, "discarded")
}

func TestWeakenedTestBlocksUntilConfirmed(t *testing.T) {
	t.Parallel()
	const test = "def test_greeting():\n    assert greet() == 'hello'\n"
	for _, tt := range []struct {
		name      string
		mayChange []string
		edit      fakellm.Turn
		flagged   bool
	}{
		{"skipped", nil, replace("test_app.py", "def test_greeting():", "@pytest.mark.skip\n+def test_greeting():"), true},
		{"deleted", nil, shell("rm test_app.py"), true},
		{"expected value changed", nil, replace("test_app.py", "    assert greet() == 'hello'", "    assert greet() == 'x'"), true},
		{"allowed by name", []string{"test_greeting"}, replace("test_app.py", "    assert greet() == 'hello'", "    assert greet() == 'x'"), false},
		{"new test", nil, shell(`printf '\ndef test_more():\n    assert greet()\n' >> test_app.py`), false},
	} {
		t.Run(tt.name, func(t *testing.T) {
			t.Parallel()
			files, b := greeter(), greetBrief()
			files["test_app.py"] = test
			b.Writes = []string{"*"}
			b.MayChange = tt.mayChange
			var w *world
			w = newWorld(t, files, fakellm.Cast{
				Orchestrator: fakellm.Script(implement(b), accept("d1"),
					after(func() { w.clean() }, use("review", verdict{ID: "d1", Findings: []event.Finding{}, Confirm: true, Reply: reply}))),
				Implementer: fakellm.Script(tt.edit, replace("greeting.txt", "goodbye", "hello"), done),
			})
			w.run().exits(0)
			w.holds("greeting.txt", "hello\n")
			named, turns := strings.Contains(w.told(orchestrator, 1), "Flagged"), len(w.requests(orchestrator))
			if named != tt.flagged || (turns == 3) != tt.flagged {
				t.Errorf("flagged is %t and it landed in turn %d; want flagged %t", named, turns, tt.flagged)
			}
		})
	}
}

func TestReviewOfAnUnreadDiffIsRefused(t *testing.T) {
	t.Parallel()
	cast := greeting()
	var w *world
	cast.Orchestrator = fakellm.Script(together(implement(greetBrief()), accept("d1")),
		fakellm.Use("review", `{"id": "d1"}`), after(func() { w.clean() }, accept("d1")))
	w = newWorld(t, greeter(), cast)
	w.run().exits(0)
	contains(t, "a review with no findings at all", w.told(orchestrator, 2), `Give "findings"`)
}

func TestLargeDiffIsPaged(t *testing.T) {
	t.Parallel()
	b := greetBrief()
	b.Writes = []string{"*"}
	var w *world
	w = newWorld(t, greeter(), fakellm.Cast{
		Orchestrator: fakellm.Script(implement(b), accept("d1"), after(func() { w.clean() }, accept("d1"))),
		Implementer:  fakellm.Script(shell("echo hello > greeting.txt; seq 100001 120000 > big.txt"), done),
	})
	w.run().exits(0)
	contains(t, "the first page", w.told(orchestrator, 1), "page 1 of 2")
	shown := w.requests(orchestrator)[2].Seen
	contains(t, "the pages", shown, "+hello")
	if lines := len(regexp.MustCompile(`(?m)^\+?1\d{5}$`).FindAllString(shown, -1)); lines != 20000 {
		t.Errorf("the pages show %d lines of big.txt, want all 20000", lines)
	}
}

func TestAnswerWithWorkLeftOpenIsRemindedOnceAndFails(t *testing.T) {
	t.Parallel()
	cast := greeting()
	cast.Orchestrator = fakellm.Script(implement(greetBrief()), fakellm.Say("All done!"), fakellm.Say("Really done!"), accept("d1"))
	w := newWorld(t, greeter(), cast)

	o := w.run().exits(1)
	w.clean()
	contains(t, "the reminder", w.told(orchestrator, 2), "d1 awaits your review")
	if o.Status != event.Failed || len(o.Patches) != 1 {
		t.Fatalf("the result is %+v, want a failure with the work kept", o.Result)
	}
	w.Git("apply", "--check", o.Patches[0])
	w.bungyo("resume").exits(0)
	w.holds("greeting.txt", "hello\n")
}

func TestReplyIsNotUsedWhileOtherWorkIsOpen(t *testing.T) {
	t.Parallel()
	w := newWorld(t, testrepo.Files{"a.txt": "old\n", "b.txt": "old\n"}, fakellm.Cast{
		Orchestrator: fakellm.Script(
			together(implement(renew("a.txt")), implement(renew("b.txt"))),
			accept("d1"),
			discard("d2"),
			fakellm.Say("Only a."),
		),
		Implementer: renewing(nil),
	})
	if o := w.run().exits(0); o.Answer != "Only a." {
		t.Errorf("the answer is %q", o.Answer)
	}
	contains(t, "the turn after the reply", w.told(orchestrator, 2), "Your reply was not shown")
	w.holds("b.txt", "old\n")
}

func TestNewWordsDoNotHideWorkThatIsStillOpen(t *testing.T) {
	t.Parallel()
	cast := greeting()
	cast.Orchestrator = fakellm.Script(implement(greetBrief()), done, done, done, done)
	w := newWorld(t, greeter(), cast)
	w.run().exits(1)
	w.bungyo("resume", "finish it").exits(1)
	contains(t, "the new request", w.told(orchestrator, 3), "d1 awaits your review", "finish it")
}

func TestRunWhoseOnlyBriefWasRefusedFails(t *testing.T) {
	t.Parallel()
	w := newWorld(t, greeter(), fakellm.Cast{Orchestrator: fakellm.Script(implement(event.Brief{}), done, done)})
	contains(t, "the reason", w.run().exits(1).Reason, "nothing has changed")
	contains(t, "the reminder", w.told(orchestrator, 2), "No brief was accepted")
}

func TestFindingOnAnEarlyPageGoesWithARevision(t *testing.T) {
	t.Parallel()
	b := greetBrief()
	b.Writes = []string{"*"}
	w := newWorld(t, greeter(), fakellm.Cast{
		Orchestrator: fakellm.Script(
			implement(b),
			review("d1", finding("critical", "high", "Remove big.txt.")),
			revise("Keep it small."),
			accept("d1"),
		),
		Implementer: fakellm.Script(shell("echo hello > greeting.txt; seq 100001 120000 > big.txt"), done, shell("rm big.txt"), done),
	})
	w.run().exits(0)
	contains(t, "the revision", w.told(implementer, 2), "Keep it small.", "Remove big.txt.")
}
