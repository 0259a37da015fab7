package e2e

import (
	"cmp"
	"strings"
	"testing"

	"bungyo/internal/event"
	"bungyo/internal/fakellm"
	"bungyo/internal/repo/project"
	"bungyo/internal/testkit/testrepo"
)

var (
	disputeChecks = use("dispute", map[string]string{"id": "checks", "evidence": "it tests the clock"})
	confirmD1     = use("review", verdict{ID: "d1", Findings: []event.Finding{}, Confirm: true, Reply: reply})
	greetHello    = replace("greeting.txt", "goodbye", "hello")
)

// redSuite is the greeter, with a suite in which TestClock fails with what this shell word expands to.
func redSuite(message string) (testrepo.Files, event.Brief) {
	files, b := greeter(), greetBrief()
	files["runner"] = "#!/bin/sh\nprintf -- '--- FAIL: TestClock (0.00s)\\n    clock_test.go:9: %s\\n' " + message + "\n" +
		"grep -q broken greeting.txt && printf -- '--- FAIL: TestGreeting (0.00s)\\n'\nprintf 'FAIL\\nFAIL\\tapp\\t0.01s\\nFAIL\\n'; exit 1\n"
	b.Acceptance = append(b.Acceptance, event.Acceptance{Command: "./runner"})
	return files, b
}

func rounds(o outcome) (n int) {
	for _, c := range all[event.Checks](o) {
		n = max(n, c.Round)
	}
	return n
}

func TestARedTestGoesToReviewFlaggedAndTheNextJobPaysNothingForIt(t *testing.T) {
	t.Parallel()
	files, b := redSuite("late")
	w := newWorld(t, files, fakellm.Cast{
		Orchestrator: fakellm.Sequence(implement(b), accept("d1"), confirmD1, implement(b), confirmD1),
		Implementer:  fakellm.Sequence(greetHello, done, disputeChecks, greetHello, done),
	})
	o := w.run().exits(0)
	contains(t, "the failure", w.told(implementer, 2), "failed before any edit too", `dispute with id "checks"`)
	contains(t, "the review", w.told(orchestrator, 1), "awaits review", "Flagged", "TestClock failed before any edit", "it tests the clock")
	lacks(t, "the review", w.told(orchestrator, 1), "differently", "Your brief names")
	contains(t, "a review without confirm", w.told(orchestrator, 2), "has not landed", "TestClock")
	if len(o.Excused) != 1 || rounds(o) != 1 {
		t.Errorf("excused %v after %d runs of the checks, want TestClock after 1", o.Excused, rounds(o))
	}

	w.Git("checkout", "greeting.txt")
	w.run().exits(0) // with no turn for a dispute
	contains(t, "the next job's review", w.told(orchestrator, 4), "Flagged", "TestClock")
	w.holds("greeting.txt", "hello\n")
}

func TestTheReviewerHearsWhyARedTestMayNotDeserveItsExcuse(t *testing.T) {
	t.Parallel()
	for name, tt := range map[string]struct {
		message, spec, command, want string
		tolerant                     bool
	}{
		"it fails differently":        {message: "$(cat greeting.txt)", want: "now `clock_test.go: hello`, before `clock_test.go: goodbye`"},
		"also with no_new_failures":   {message: "$(cat greeting.txt)", tolerant: true, want: "fails differently"},
		"the brief names it":          {spec: "Fix TestClock.", want: "Your brief names TestClock"},
		"named, with no_new_failures": {spec: "Fix TestClock.", tolerant: true, want: "Your brief names TestClock"},
		"it may hide a step":          {command: "sh runner", tolerant: true, want: "may hide other failures"},
		"the runner names nothing":    {command: "./runner >/dev/null", want: "the output names no test"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			files, b := redSuite(cmp.Or(tt.message, "late"))
			b.Spec += " " + tt.spec
			b.Acceptance[1] = event.Acceptance{Command: cmp.Or(tt.command, "./runner"), NoNewFailures: tt.tolerant}
			turns := []fakellm.Turn{greetHello, done}
			if !tt.tolerant {
				turns = append(turns, disputeChecks)
			}
			w := newWorld(t, files, fakellm.Cast{Orchestrator: fakellm.Script(implement(b), confirmD1), Implementer: fakellm.Script(turns...)})
			w.run().exits(0)
			contains(t, "the review", w.told(orchestrator, 1), "Flagged", tt.want)
		})
	}
}

func TestADisputeExcusesNoFailureThatIsTheWorks(t *testing.T) {
	t.Parallel()
	for name, tt := range map[string]struct {
		greeting string
		check    event.Acceptance
	}{
		"a new failure beside the red one": {"broken", event.Acceptance{Command: "./runner"}},
		"the test that the check is for":   {"hello", event.Acceptance{Command: "./runner -run TestClock"}},
		"text that the check expects":      {"hello", event.Acceptance{Command: "./runner", Expect: "all is well"}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			files, b := redSuite("late")
			b.Acceptance = []event.Acceptance{tt.check}
			w := newWorld(t, files, fakellm.Cast{
				Orchestrator: fakellm.Script(implement(b), ask("What now?")),
				Implementer:  fakellm.Script(replace("greeting.txt", "goodbye", tt.greeting), done, disputeChecks, ask("How?")),
			})
			w.run().exits(3)
			contains(t, "the answer to the dispute", w.told(implementer, 3), "yours to fix")
			lacks(t, "the answer to the dispute", w.told(implementer, 3), "dispute with id")
			w.clean()
		})
	}
}

func TestAFlakyTestGoesToReviewFlagged(t *testing.T) {
	t.Parallel()
	for name, failingRuns := range map[string]string{
		"it passes when run again":            "2|5",
		"it fails on the base when run again": "2|3|4",
		"it passes only at the third try":     "2|3|5",
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			files, b := redSuite("late")
			runs := t.TempDir() + "/runs" // which only an unconfined command can count in
			files["runner"] = strings.Replace(files["runner"], "\n", `
echo >>`+runs+`
case $(wc -l <`+runs+` | tr -d ' ') in `+failingRuns+`) ;; *) printf 'ok  \tapp\t0.01s\n'; exit;; esac
`, 1)
			w := newWorld(t, files, fakellm.Cast{
				Orchestrator: fakellm.Script(implement(b), confirmD1),
				Implementer:  fakellm.Script(greetHello, done, disputeChecks),
			})
			w.run("--no-sandbox").exits(0)
			contains(t, "the review", w.told(orchestrator, 1), "Flagged", "TestClock both failed and passed")
			contains(t, "doctor", w.bungyo("doctor").stdout, "flaky: TestClock")
			if failingRuns == "2|5" {
				w.Git("checkout", "greeting.txt")
				w.run("--no-sandbox").exits(0)
				if n := len(w.requests(implementer)); n != 3+2 {
					t.Errorf("the implementer had %d requests, want none for the flaky test in the second job", n)
				}
				contains(t, "the next job's review", w.told(orchestrator, 3), "TestClock both failed and passed")
			}
		})
	}
}

func TestRevisedChecksRunWithNoImplementerTurn(t *testing.T) {
	t.Parallel()
	for name, revision := range map[string]string{
		"no spec":       `{"id": "d1", "acceptance": [{"command": "sh check.sh"}]}`,
		"an empty spec": `{"id": "d1", "spec": "", "acceptance": [{"command": "sh check.sh"}]}`,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			files, b := redSuite("late")
			w := newWorld(t, files, fakellm.Cast{
				Orchestrator: fakellm.Script(implement(b), fakellm.Use("revise", revision), accept("d1")),
				Implementer:  fakellm.Script(greetHello, done, ask("Is TestClock mine?")),
			})
			w.run().exits(0)
			w.holds("greeting.txt", "hello\n")
		})
	}
}

func TestAQuickLintThatPassedBeforeMustPassAfter(t *testing.T) {
	t.Parallel()
	const trim = "for f in *.txt; do sed 's/ *$//' $f >$f.new; mv $f.new $f; done"
	for name, tt := range map[string]struct {
		lint, notes, want string
		goesBack          bool
	}{
		"a linter":                        {lint: "! grep -n ' $' *.txt", want: "hello\n", goesBack: true},
		"a linter that was red":           {lint: "! grep -n ' $' *.txt", notes: "old \n", want: "hello \n"},
		"a linter that is missing":        {lint: "no-such-linter", want: "hello \n"},
		"a formatter":                     {lint: trim, want: "hello\n"},
		"a formatter with older business": {lint: trim, notes: "old \n", want: "hello \n"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			files, b := greeter(), greetBrief()
			files["notes.txt"] = tt.notes
			b.Writes = []string{"*.txt"}
			b.Acceptance = []event.Acceptance{{Command: "grep -q hello greeting.txt"}}
			w := newWorld(t, files, fakellm.Cast{
				Scout:        naming(project.Named{Command: tt.lint, Kind: project.Lint}),
				Orchestrator: fakellm.Script(implement(b), accept("d1")),
				Implementer:  fakellm.Script(shell("echo 'hello ' >greeting.txt"), done, shell("echo hello >greeting.txt"), done),
			})
			w.run().exits(0)
			w.holds("greeting.txt", tt.want)
			w.holds("notes.txt", tt.notes)
			if tt.goesBack {
				contains(t, "the failure", w.told(implementer, 2), "passed before your change", "greeting.txt:1:")
			} else if n := len(w.requests(implementer)); n != 2 {
				t.Errorf("the implementer had %d requests, want 2", n)
			}
		})
	}
}

func TestARunnerThatCannotStartCostsTheImplementerNoRound(t *testing.T) {
	t.Parallel()
	files, b := greeter(), greetBrief()
	files["bin/go"] = "#!/bin/sh\necho 'go: -race requires cgo'; exit 2\n"
	b.Acceptance = append(b.Acceptance, event.Acceptance{Command: "bin/go test -race ./..."})
	w := newWorld(t, files, fakellm.Cast{
		Orchestrator: fakellm.Script(implement(b), confirmD1), Implementer: fakellm.Script(greetHello, done),
	})
	w.run().exits(0)
	contains(t, "the review", w.told(orchestrator, 1), "Flagged", "failed before any edit, and still fails")
	if n := len(w.requests(implementer)); n != 2 {
		t.Errorf("the implementer had %d requests, want 2", n)
	}
}

func TestOnlyWritesToIgnoredPathsAreSaidToBeLeftOut(t *testing.T) {
	t.Parallel()
	for command, want := range map[string]bool{"cat greeting.txt": false, "mkdir made && echo x >made/a": true} {
		files, cast := greeter(), greeting()
		files[".gitignore"] = "made/\n"
		cast.Orchestrator = fakellm.Script(implement(greetBrief()), ask("What now?"))
		cast.Implementer = fakellm.Script(
			use("run", map[string]string{"command": command}), replace("greeting.txt", "goodbye", "hullo"), done, ask("How?"))
		w := newWorld(t, files, cast)
		w.run().exits(3)
		if got := w.told(implementer, 3); strings.Contains(got, "ignored paths") != want {
			t.Errorf("after %q, the implementer was told:\n%s", command, got)
		}
	}
}

func TestADiffThatNoTestStandsBehindIsCachedForTheReviewersOwnRun(t *testing.T) {
	t.Parallel()
	for command, readOnce := range map[string]bool{"bin/go test -race ./...": false, "test -f greeting.txt": true} {
		files, b := greeter(), greetBrief()
		files["bin/go"] = "#!/bin/sh\necho 'go: -race requires cgo'; exit 2\n"
		b.Acceptance = append(b.Acceptance, event.Acceptance{Command: command})
		brief := implement(b)
		brief.Think = 3000
		w := newWorld(t, files, fakellm.Cast{Orchestrator: fakellm.Script(brief, confirmD1), Implementer: fakellm.Script(greetHello, done)})
		uncached := 0
		for _, usage := range all[event.Usage](w.run().exits(0)) {
			if usage.Conversation == "main" {
				uncached += usage.Input
			}
		}
		if (uncached > 0) != readOnce {
			t.Errorf("with %q, %d tokens were left out of the cache, want some: %v", command, uncached, readOnce)
		}
	}
}
