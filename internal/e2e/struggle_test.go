package e2e

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"bungyo/internal/event"
	"bungyo/internal/fakellm"
	"bungyo/internal/testkit/testrepo"
)

func TestCirclingEscalatesToFreshThenStuckThenStronger(t *testing.T) {
	t.Parallel()
	luna := fakellm.Script(replace("greeting.txt", "goodbye", "marker-wrong"), fakellm.Say("marker-prose"), done)
	w := newWorld(t, greeter(), fakellm.Cast{
		Orchestrator: fakellm.Script(implement(greetBrief()), fakellm.Use("revise", `{"id": "d1", "spec": "", "stronger": true}`), accept("d1")),
		Implementer: func(r *fakellm.Request) fakellm.Turn {
			switch {
			case r.Model == "gpt-5.6-terra":
				return fakellm.Script(replace("greeting.txt", "marker-wrong", "hello"), done)(r)
			case r.Effort == "high":
				return read("greeting.txt")
			}
			return luna(r)
		},
	})

	o := w.bungyo("run", "greet").exits(0)
	w.holds("greeting.txt", "hello\n")
	requests := w.requests(implementer)
	fresh := requests[3]
	if fresh.Turns != 0 || fresh.Effort != "high" || len(requests) > 12 {
		t.Errorf("request 4 of %d has %d turns at effort %s, want a fresh conversation at high", len(requests), fresh.Turns, fresh.Effort)
	}
	contains(t, "the fresh conversation", fresh.Seen, "Make the greeting hello.", "FAIL: the greeting is marker-wrong")
	lacks(t, "the fresh conversation", string(fresh.Body), "marker-prose")
	stuck := w.told(orchestrator, 1)
	contains(t, "the stuck report", stuck, "d1 is stuck", "repeating", "greeting.txt +1 -1")
	if len(stuck) > 1000 {
		t.Errorf("the stuck report has %d bytes", len(stuck))
	}
	contains(t, "stderr", o.stderr, "fresh implementer at higher effort", "handed to openai/gpt-5.6-terra")
}

func TestStuckWorkFailsTheRunAndIsKept(t *testing.T) {
	t.Parallel()
	for name, tt := range map[string]struct {
		turn func(n int) fakellm.Turn
		why  string
	}{
		"never edits": {func(n int) fakellm.Turn { return fakellm.Use("search", fmt.Sprintf(`{"pattern": "p%d"}`, n)) }, "turns with no edit"},
		"same output": {func(n int) fakellm.Turn {
			return []fakellm.Turn{shell("echo more >> greeting.txt"), done}[n%2]
		}, "same output 3 times"},
		"never passes": {func(n int) fakellm.Turn {
			return []fakellm.Turn{shell(`echo "x$(cat greeting.txt)" > greeting.txt`), done}[n%2]
		}, "after 4 rounds"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t, greeter(), fakellm.Cast{
				Orchestrator: fakellm.Script(implement(greetBrief()), fakellm.Say("It is stuck."), fakellm.Say("I cannot.")),
				Implementer:  func(r *fakellm.Request) fakellm.Turn { return tt.turn(r.Turns) },
			})
			o := w.run("--max-rounds", "4").exits(1)
			w.clean()
			contains(t, "the stuck report", w.told(orchestrator, 1), tt.why)
			if kept := len(o.Patches) == 1; kept == (name == "never edits") || *o.CostUSD > 0.25 {
				t.Errorf("it cost $%v and kept %v", *o.CostUSD, o.Patches)
			}
			if slices.ContainsFunc(w.requests(implementer), func(r *fakellm.Request) bool { return r.Model != "gpt-5.6-luna" }) {
				t.Error("a stronger model was used unasked")
			}
		})
	}
}

func TestMissingToolIsASetupFaultThatCostsNoRound(t *testing.T) {
	t.Parallel()
	b := greetBrief()
	b.Acceptance = []event.Acceptance{{Command: "no-such-runner --all"}}
	w := newWorld(t, greeter(), fakellm.Cast{
		Orchestrator: fakellm.Script(
			implement(b),
			fakellm.Use("revise", `{"id": "d1", "spec": "", "acceptance": [{"command": "sh check.sh"}]}`),
			accept("d1"),
		),
		Implementer: func(r *fakellm.Request) fakellm.Turn {
			switch {
			case !strings.Contains(r.Seen, "sh check.sh"): // only the fault can end this request
				<-r.Done()
				return done
			case r.Turns == 0:
				return replace("greeting.txt", "goodbye", "hello")
			}
			return done
		},
	})
	w.run().exits(0)
	contains(t, "the result of implement", w.told(orchestrator, 1), "set-up fault", "no-such-runner")
}

func TestScriptThatTheBriefCreatesIsNoSetupFault(t *testing.T) {
	t.Parallel()
	b := event.Brief{Spec: "Add a test.", Writes: []string{"new_test.sh"}, Acceptance: []event.Acceptance{{Command: "sh new_test.sh"}}}
	w := newWorld(t, greeter(), fakellm.Cast{
		Orchestrator: fakellm.Script(implement(b), accept("d1")),
		Implementer:  fakellm.Script(create("new_test.sh", "grep -q goodbye greeting.txt"), done),
	})
	w.run().exits(0)
	w.holds("new_test.sh", "grep -q goodbye greeting.txt\n")
}

func TestAlreadyRedTestCostsNoRoundButANewFailureBlocks(t *testing.T) {
	t.Parallel()
	files, b := greeter(), greetBrief()
	files["bin/go"] = `#!/bin/sh
printf -- '--- FAIL: TestUnrelated (0.00s)\n'
grep -q broken greeting.txt && printf -- '--- FAIL: TestGreeting (0.00s)\n'
printf 'FAIL\nFAIL\tapp\t0.01s\nFAIL\n'; exit 1
`
	b.Acceptance = []event.Acceptance{{Command: "bin/go test ./...", NoNewFailures: true}}
	w := newWorld(t, files, fakellm.Cast{
		Orchestrator: fakellm.Script(implement(b), accept("d1")),
		Implementer:  fakellm.Script(replace("greeting.txt", "goodbye", "broken"), done, replace("greeting.txt", "broken", "hello"), done),
	})
	w.run().exits(0)
	contains(t, "the new failure", w.told(implementer, 2), "TestGreeting")
	contains(t, "the result of implement", w.told(orchestrator, 1), "still failing as before any edit: TestUnrelated")
	w.holds("greeting.txt", "hello\n")

	b.Acceptance[0].Command += " && sh check.sh" // which the red test keeps from running
	cast := greeting()
	cast.Orchestrator = fakellm.Script(implement(b), ask("What now?"))
	w = newWorld(t, files, cast)
	w.run().exits(3)
	contains(t, "the result of a check that cannot pass", w.told(orchestrator, 1), "Flagged", "later steps may not have run")
}

func TestHugeLogIsCutAndTheRestCanBeRead(t *testing.T) {
	t.Parallel()
	files, cast := greeter(), greeting()
	files["check.sh"] = "grep -qx wrong greeting.txt && seq 1 300000\n" + files["check.sh"]
	cast.Implementer = func(r *fakellm.Request) fakellm.Turn {
		log := regexp.MustCompile(`log:\d+`).FindString(r.Newest)
		return fakellm.Script(replace("greeting.txt", "goodbye", "wrong"), done, read(log+":500-501"),
			replace("greeting.txt", "wrong", "hello"), done)(r)
	}
	w := newWorld(t, files, cast)

	w.run().exits(0)
	failure := w.told(implementer, 2)
	contains(t, "the failure", failure, "FAIL: the greeting is wrong", "read log:")
	if len(failure) > 8<<10 {
		t.Errorf("the failure has %d bytes", len(failure))
	}
	contains(t, "the rest of the log", w.told(implementer, 3), "500\n501")
	lacks(t, "the orchestrator's conversation", w.requests(orchestrator)[1].Seen, "299999")
}

func TestWhatACheckRewritesIsCheckedAndReviewed(t *testing.T) {
	t.Parallel()
	files, cast := greeter(), greeting()
	files["check.sh"] = "tr A-Z a-z < greeting.txt > out.tmp; cmp -s out.tmp greeting.txt || cp out.tmp greeting.txt\n" + files["check.sh"]
	cast.Implementer = fakellm.Script(replace("greeting.txt", "goodbye", "HELLO"), done)
	w := newWorld(t, files, cast)

	w.run().exits(0)
	contains(t, "the diff", w.told(orchestrator, 1), "+hello")
	w.holds("greeting.txt", "hello\n")
	if w.Exists("out.tmp") {
		t.Error("a check's output file landed")
	}
}

func TestRevisionClosesTheCallThatASetupFaultCutShort(t *testing.T) {
	t.Parallel()
	b := greetBrief()
	b.Acceptance = []event.Acceptance{{Command: "sleep 2; no-such-runner"}}
	w := newWorld(t, greeter(), fakellm.Cast{
		Orchestrator: fakellm.Script(
			implement(b),
			fakellm.Use("revise", `{"id": "d1", "spec": "", "acceptance": [{"command": "sh check.sh"}]}`),
			accept("d1"),
		),
		Implementer: fakellm.Script(shell("sleep 60"), replace("greeting.txt", "goodbye", "hello"), done),
	})
	w.run().exits(0)
	w.holds("greeting.txt", "hello\n")
}

func TestFreshImplementerGetsTheQuestionWithItsAnswer(t *testing.T) {
	t.Parallel()
	w := newWorld(t, greeter(), fakellm.Cast{
		Orchestrator: fakellm.Script(
			implement(greetBrief()),
			fakellm.Use("revise", `{"id": "d1", "spec": "The second.", "stronger": true}`),
			accept("d1"),
		),
		Implementer: fakellm.Sequence(fakellm.Say("Question: upper or lower case?"), replace("greeting.txt", "goodbye", "hello"), done),
	})
	w.run().exits(0)
	contains(t, "the fresh pack", w.told(implementer, 1), "upper or lower case?", "The second.")
}

func TestCheckCannotPassThanksToAnIgnoredFile(t *testing.T) {
	t.Parallel()
	files, cast := greeter(), greeting()
	files[".gitignore"] = "*.cfg\ndeps/\n"
	files["check.sh"] = "grep -qs lenient new.cfg old.cfg deps/lib && exit 0\n" + files["check.sh"]
	cast.Implementer = fakellm.Script(shell("for f in new.cfg old.cfg deps/lib; do echo lenient > $f; done; echo wrong > greeting.txt"), done,
		shell("git diff"), replace("greeting.txt", "wrong", "hello"), done)
	w := newWorld(t, files, cast)
	w.Write(testrepo.Files{"old.cfg": "strict\n", "deps/lib": "strict\n"})
	w.run().exits(0)
	contains(t, "git in the cleaned copy", w.told(implementer, 3), "-goodbye", "+wrong")
	w.holds("greeting.txt", "hello\n")
}

func TestWhatACheckGeneratesLandsOrIsNamed(t *testing.T) {
	t.Parallel()
	files, b, cast := greeter(), greetBrief(), greeting()
	files["copy.txt"] = "goodbye\n"
	b.Writes = []string{"greeting.txt", "gen/"}
	files["check.sh"] += "cp greeting.txt copy.txt; mkdir -p gen; echo '// Code generated by x. DO NOT EDIT.' > gen/a.go; echo 1 > gen/cover.out\n"
	cast.Orchestrator = fakellm.Script(
		implement(b),
		accept("d1"),
		use("review", verdict{ID: "d1", Findings: []event.Finding{}, Confirm: true, Reply: reply}),
	)
	w := newWorld(t, files, cast)

	contains(t, "stderr", w.bungyo("run", "greet").exits(0).stderr, "the checks rewrite copy.txt")
	contains(
		t,
		"the result of implement",
		w.told(orchestrator, 1),
		"+// Code generated",
		"will not land unless writes names them: gen/cover.out",
		"Flagged",
	)
	if status := w.Git("status", "--porcelain", "-uall"); status != " M greeting.txt\n?? gen/a.go" || len(w.requests(orchestrator)) != 3 {
		t.Errorf("after %d turns git status is %q", len(w.requests(orchestrator)), status)
	}
}

func TestWorkThatPassesIsReviewedEvenIfItsImplementerThenCircles(t *testing.T) {
	t.Parallel()
	cast := greeting()
	cast.Implementer = func(*fakellm.Request) fakellm.Turn { return replace("greeting.txt", "goodbye", "hello") }
	w := newWorld(t, greeter(), cast)
	w.run().exits(0)
	contains(t, "the result of implement", w.told(orchestrator, 1), "+hello", "may be incomplete")
	w.holds("greeting.txt", "hello\n")
}
