package check

import (
	"context"
	"io"
	"slices"
	"strings"
	"testing"

	"bungyo/internal/event"
	"bungyo/internal/sandbox"
)

// failing judges a command that prints this and exits with 1. It also returns the line that was run.
func failing(t *testing.T, command, output string) (r Result, ran string) {
	t.Helper()
	r, err := Run(t.Context(), func(_ context.Context, line string, w io.Writer) (sandbox.Result, error) {
		ran = line
		_, err := io.WriteString(w, output)
		return sandbox.Result{ExitCode: 1}, err
	}, event.Acceptance{Command: command}, nil)
	if err != nil {
		t.Fatal(err)
	}
	return r, ran
}

func TestARedTestThatFailsDifferentlyIsToldFromOneThatOnlyMoved(t *testing.T) {
	for command, output := range map[string]string{
		"go test ./...": "--- FAIL: TestOld (0.LINEs)\n    old_test.go:LINE: got VALUE, want 4\nFAIL\nFAIL\tapp\t0.LINEs\n",
		"pytest": "=== FAILURES ===\n___ test_old ___\n\n    def test_old():\n>       assert f() == 4\nE       assert VALUE == 4\n\n" +
			"/slot/LINE/tests/test_a.py:LINE: AssertionError\n=== short test summary info ===\n" +
			"FAILED tests/test_a.py::test_old - assert VALUE == 4\n=== 1 failed, LINE passed in 0.LINEs ===\n",
		"python -m unittest": "==========\nFAIL: test_old (test_a.A)\n----------\nTraceback (most recent call last):\n" +
			"  File \"/slot/LINE/test_a.py\", line LINE, in test_old\nAssertionError: VALUE != 4\n\n----------\nRan LINE tests in 0.LINEs\n\n" +
			"FAILED (failures=1)\n",
		"./own-runner": "LINE tests\nold: error, got VALUE\n",
	} {
		run := func(line, value string) Result {
			r, _ := failing(t, command, strings.NewReplacer("LINE", line, "VALUE", value).Replace(output))
			return r
		}
		before, moved, changed := run("12", "3"), run("19", "3"), run("19", "57")
		if !moved.FailsLike(&before) || moved.Difference(before) != "" {
			t.Errorf("%s: a failure that only moved is alike: %v, and differs by %q", command, moved.FailsLike(&before), moved.Difference(before))
		}
		if got := changed.Difference(before); !strings.Contains(got, "57") || !strings.Contains(got, "before") {
			t.Errorf("%s: the difference is %q, want both values", command, got)
		}
	}
}

func TestAFileThatPytestCannotCollectIsOneRedTest(t *testing.T) {
	const output = "=== ERRORS ===\n___ ERROR collecting tests/test_yaml.py ___\nE   ModuleNotFoundError: No module named 'yaml'\n" +
		"=== short test summary info ===\nERROR tests/test_yaml.py\n"
	r, ran := failing(t, "uv run pytest -q", output+"7 passed, 1 error in 0.10s\n")
	if ran != "uv run pytest --continue-on-collection-errors -q" {
		t.Errorf("ran %q", ran)
	}
	if r.Verdict != Failed || r.Incomplete != "" || !slices.Equal(r.Failed, []string{"tests/test_yaml.py"}) {
		t.Errorf("beside tests that ran: %+v", r)
	}
	if alone, _ := failing(t, "pytest", output+"1 error in 0.10s\n"); alone.Verdict != Missing {
		t.Errorf("with no test run, the verdict is %s, want missing", alone.Verdict)
	}
}

func TestATestIsMentionedByItsOwnNameAndNotByAFileLikeIt(t *testing.T) {
	for _, tt := range []struct {
		test, text string
		want       bool
	}{
		{"TestClock", "Fix TestClock.", true},
		{"TestClock/leap_year", "go test -run '^TestClock$'", true},
		{"TestClock", "go test -run TestClockwork", false},
		{"tests/test_a.py::TestA::test_parse[x-1]", "pytest tests/test_a.py::TestA::test_parse", true},
		{"tests/test_parse.py::test_parse", "pytest tests/test_parse.py", false},
		{"tests/test_yaml.py", "pytest tests/test_yaml.py", true},
		{"tests/test_yaml.py", "pytest tests", false},
		{"test_a.A.test_parse", "python -m unittest test_a.A.test_parse", true},
		{"dates › reads a leap year", `Make "reads a leap year" pass`, true},
		{"test", "npm test", false},
	} {
		if got := len(Mentioned([]string{tt.test}, tt.text)) > 0; got != tt.want {
			t.Errorf("%q is mentioned in %q: %v, want %v", tt.test, tt.text, got, tt.want)
		}
	}
}

func TestOnlyARunnerThatGaveUpAsBeforeNeverStarts(t *testing.T) {
	const noCgo = "go: -race requires cgo; enable cgo by setting CGO_ENABLED=1\n"
	for _, tt := range []struct {
		command, before, after string
		want                   bool
	}{
		{"go test -race ./...", noCgo, noCgo, true},
		{"cd a && go test -race ./...", noCgo, noCgo, true},
		{"go test -race ./...", noCgo, "go: errors parsing go.mod\n", false},
		{"go test ./...", "FAIL\tapp [build failed]\nFAIL\n", "FAIL\tapp [build failed]\nFAIL\n", false},
		{"grep -q hello a.txt && go test ./...", "", "", false},
		{"npm test", "expected 2\n", "expected 2\n", false},
	} {
		before, _ := failing(t, tt.command, tt.before)
		after, _ := failing(t, tt.command, tt.after)
		if got := after.NeverStarts(&before); got != tt.want {
			t.Errorf("%s, with %q: NeverStarts = %v, want %v", tt.command, tt.after, got, tt.want)
		}
	}
}

func TestCargoHidesNothingWhenAskedForOneBinary(t *testing.T) {
	const output = "running 2 tests\nfailures:\n    old\n\ntest result: FAILED. 1 passed; 1 failed; 0 ignored\n\n" +
		"error: test failed, to rerun pass `--test req`\n"
	for command, want := range map[string]string{
		"cargo test --offline --test req":   "",
		"cargo test":                        stopsFailFast,
		"cargo test --test req --test more": stopsFailFast,
		"cargo test --workspace --test req": stopsFailFast,
	} {
		if r, _ := failing(t, command, output); r.Incomplete != want {
			t.Errorf("%s: Incomplete = %q, want %q", command, r.Incomplete, want)
		}
	}
}
