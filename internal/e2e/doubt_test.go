package e2e

import (
	"strings"
	"testing"

	"bungyo/internal/event"
	"bungyo/internal/fakellm"
	"bungyo/internal/repo/project"
)

func TestAFailureBeforeAnyEditThatIsNotAboutTheCodeProvesNothing(t *testing.T) {
	t.Parallel()
	newTest := together(tidyAdd, create("zero_test.sh", "true # zero"))
	for name, tt := range map[string]struct {
		command string
		edit    fakellm.Turn
	}{
		"a search of a test":            {"grep -qs zero zero_test.sh", newTest},
		"a search of every file":        {"grep -rq 'true # zero' .", newTest},
		"a search of a rewritten test":  {"grep -q 'add 2 1' add_test.sh", together(tidyAdd, shell("sed -i.old 's/1 2/2 1/' add_test.sh; rm *.old"))},
		"a search of the changelog":     {"grep -qs tidy CHANGELOG.md", together(tidyAdd, create("CHANGELOG.md", "tidy"))},
		"a flaky test":                  {"./flaky 1", tidyAdd},
		"a flaky test that fails again": {"./flaky 3", newTest},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			files := adder()
			runs := t.TempDir() + "/runs" // which only an unconfined command can count in
			files["flaky"] = "#!/bin/sh\necho >>" + runs + "\ncase $(wc -l <" + runs + " | tr -d ' ') in 1|$1) ;; *) exit;; esac\n" +
				"printf -- '--- FAIL: TestClock (0.00s)\\nFAIL\\nFAIL\\tapp\\t0.01s\\n'; exit 1\n"
			b := briefFor(tt.command, "*")
			b.Spec += " TestClock is flaky."
			if strings.HasPrefix(tt.command, "./flaky") {
				b.Acceptance[0].Command += " test"
			}
			w := newWorld(t, files, fakellm.Cast{
				Orchestrator: fakellm.Script(implement(b), confirm(), confirm()),
				Implementer:  fakellm.Script(tt.edit, done),
			})
			contains(t, "stderr", w.bungyo("run", "--no-sandbox", "tidy").exits(0).stderr, "d1 was reviewed, but no check covers it")
			if strings.HasPrefix(tt.command, "./flaky") {
				contains(t, "the review", w.told(orchestrator, 1), "failed only before the edits: TestClock")
			}
		})
	}
}

func TestNoNewFailuresTakesARedLinterOrAHiddenStepStraightToReview(t *testing.T) {
	t.Parallel()
	for command, want := range map[string]string{"./lint": "still fails", "./runner test && true": "later steps may not have run"} {
		t.Run(command, func(t *testing.T) {
			t.Parallel()
			files, b := redSuite("late")
			files["lint"] = "#!/bin/sh\necho 'old.go:1: error: unused'; exit 1\n"
			b.Acceptance[1] = event.Acceptance{Command: command, NoNewFailures: true}
			w := newWorld(t, files, fakellm.Cast{
				Orchestrator: fakellm.Script(implement(b), confirmD1), Implementer: fakellm.Script(greetHello, done),
			})
			w.run().exits(0)
			contains(t, "the review", w.told(orchestrator, 1), "Flagged", want)
		})
	}
}

func TestARedLintIsExplained(t *testing.T) {
	t.Parallel()
	files, cast := greeter(), greeting()
	files["lint"] = "#!/bin/sh\necho 'this requires cgo'; exit 2\n"
	cast.Scout = naming(project.Named{Command: "./lint", Kind: project.Lint})
	w := newWorld(t, files, cast)
	w.run().exits(0)
	contains(t, "the review", w.told(orchestrator, 1), "`./lint` is left out: before any edit, it was red (exit 2: this requires cgo)")
	contains(t, "doctor", w.bungyo("doctor").stdout, "red (exit 2: this requires cgo)")
}

func TestARevisionKeepsTheChecksOfWhatLandedBesideIt(t *testing.T) {
	t.Parallel()
	calls, renames := briefFor("sh three.sh | grep -x 3", "three.sh"), briefFor("grep -q plus add.sh", "add.sh")
	calls.Spec = "Call add."
	w := newWorld(t, adder(), fakellm.Cast{
		Orchestrator: fakellm.Script(together(implement(calls), implement(renames)), together(accept("d1"), accept("d2")),
			fakellm.Use("revise", `{"id": "d2", "acceptance": [{"command": "grep plus add.sh"}]}`), ask("What now?")),
		Implementer: func(r *fakellm.Request) fakellm.Turn {
			if strings.Contains(r.Seen, "Call add.") {
				return fakellm.Script(create("three.sh", ". ./add.sh; add 1 2"), done)(r)
			}
			rename := replace("add.sh", "add() { echo $(($1 + $2)); }", "plus() { echo $(($1 + $2)); }")
			return fakellm.Script(rename, done, ask("May I change three.sh?"), ask("And now?"))(r)
		},
	})
	w.run().exits(3)
	w.holds("add.sh", adder()["add.sh"])
	contains(t, "the answer to the revision", w.told(orchestrator, 3), "And now?")
}
