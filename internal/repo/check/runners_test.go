package check

import (
	"strings"
	"testing"
	"testing/fstest"

	"bungyo/internal/event"
)

// These are typed in the form that the tools print. All other recordings are of real runs.
var typed = map[string]recording{
	"dotnet-pass": {
		"dotnet test",
		"Passed!  - Failed:     0, Passed:     1, Skipped:     2, Total:     3, Duration: 4 ms - a.dll (net8.0)\n",
		0,
	},
	"dotnet-none": {"dotnet test --filter X", "No test matches the given testcase filter `X` in /repo/a.dll\n", 0},
	"dotnet-fail": {"dotnet test", "  Failed Calc.Tests.Adds [3 ms]\n" +
		"Failed!  - Failed:     1, Passed:     1, Skipped:     0, Total:     2, Duration: 9 ms - a.dll (net8.0)\n", 1},
	"gradle-pass": {"./gradlew test", "> Task :a:test NO-SOURCE\n> Task :b:test\n\nBUILD SUCCESSFUL in 2s\n", 0},
	"gradle-fail": {"./gradlew test", "> Task :test FAILED\n\nCalcTest > adds() FAILED\n    AssertionFailedError at CalcTest.java:5\n\n" +
		"2 tests completed, 1 failed\n\nBUILD FAILED in 2s\n", 1},
	"gtest-none":  {"build/tests", "[==========] 0 tests from 0 test suites ran. (0 ms total)\n[  PASSED  ] 0 tests.\n", 0},
	"exunit-none": {"mix test", "2 tests, 0 failures, 2 excluded\n", 0},
}

func runOf(t *testing.T, name string) recording {
	t.Helper()
	if rec, ok := typed[name]; ok {
		return rec
	}
	return recorded(t, name)
}

func TestRunReadsMoreRunners(t *testing.T) {
	for names, want := range map[string]string{
		"mocha-pass bun-pass deno-pass rspec-pass minitest-pass phpunit-pass ctest-pass tox-pass dotnet-pass": "pass (1 test)",
		"mocha-none mocha-skipped bun-skipped deno-none rspec-none rspec-skipped minitest-skipped phpunit-none phpunit-skipped " +
			"ctest-none ctest-skipped tox-none gradle-none dotnet-none gtest-none exunit-none": "not a pass: no tests ran",
		"gradle-pass":          "pass",
		"mocha-fail":           "fail: top level, calc › adds",
		"bun-fail":             "fail: calc > adds",
		"deno-fail ctest-fail": "fail: adds",
		"rspec-fail":           "fail: calc adds",
		"minitest-fail":        "fail: CalcTest#test_adds",
		"phpunit-fail":         "fail: CalcTest::testAdds",
		"dotnet-fail":          "fail: Calc.Tests.Adds",
		"gradle-fail":          "fail: CalcTest > adds()",
		"jest-namesakes":       "fail: adds, adds",
		"pytest-rs":            "fail: test_add",
		"pytest-subtests":      "fail: test_calc.py::test_add, test_calc.py::T::test_rows (i=1), test_calc.py::T::test_rows (i=2)",
	} {
		for name := range strings.FieldsSeq(names) {
			if got := runOf(t, name).result(t).Summary; got != want {
				t.Errorf("%s: got %q, want %q", name, got, want)
			}
		}
	}
	if got := runOf(t, "gradle-none").as("./gradlew build").result(t); got.Verdict != Passed {
		t.Errorf("a Gradle build with no tests is %q, want a pass", got.Summary)
	}
}

func TestOldFailuresOfMoreRunnersAreExcusedAndNewOnesAreNot(t *testing.T) {
	tolerant := event.Acceptance{NoNewFailures: true}
	const names = "mocha-fail bun-fail deno-fail ctest-fail rspec-fail minitest-fail phpunit-fail dotnet-fail gradle-fail " +
		"jest-namesakes pytest-rs pytest-subtests"
	for name := range strings.FieldsSeq(names) {
		rec := runOf(t, name)
		baseline := rec.judge(t, tolerant, nil)
		if reason, fault := SetupFault(baseline, writes()); fault {
			t.Errorf("%s is a set-up fault: %s", name, reason)
		}
		if r := rec.judge(t, tolerant, &baseline); r.Verdict != Passed {
			t.Errorf("%s with the same failures: %s", name, r.Summary)
		}
		if r := rec.replacing("add", "sub").replacing("Add", "Sub").judge(t, tolerant, &baseline); r.Verdict != Failed {
			t.Errorf("%s with another failure: %s", name, r.Summary)
		}
	}
}

func TestPytestNamesStayTheSameOnceTheSubtestsAreMended(t *testing.T) {
	tolerant := event.Acceptance{NoNewFailures: true}
	rec := recorded(t, "pytest-subtests")
	baseline := rec.judge(t, tolerant, nil)
	mended := rec.replacing("3 failed", "1 failed").replacing("SUBFAILED", "").replacing("_ T.test_rows", "")
	if r := mended.judge(t, tolerant, &baseline); r.Verdict != Passed {
		t.Errorf("got %s, want a pass", r.Summary)
	}
}

func TestAFormatterThatListsFilesHasFailed(t *testing.T) {
	for _, tt := range []struct {
		rec  recording
		want Verdict
	}{
		{recording{"gofmt -l .", "a/b.go\n", 0}, Failed},
		{recording{"go tool goimports -l . && go vet ./...", "b.go\n", 0}, Failed},
		{recording{"gofmt -d .", "diff b.go.orig b.go\n--- b.go.orig\n+++ b.go\n", 0}, Failed},
		{recording{"gofmt -l .", "", 0}, Passed},
		{recording{"gofmt -l -w .", "b.go\n", 0}, Passed},
	} {
		if r := tt.rec.result(t); r.Verdict != tt.want {
			t.Errorf("%q printing %q: got %s, want %s", tt.rec.command, tt.rec.output, r.Summary, tt.want)
		}
	}
}

func TestTheGateRefusesACommandThatHidesAFault(t *testing.T) {
	for _, command := range []string{
		"pytest | grep -q passed", "go test ./... 2>&1 | grep ok", "npm test | tee log | grep -q passing",
		"pytest > log; grep -q passed log", "bash -c 'pytest | grep -q passed'", `test "$(pytest | grep -c passed)" = 1`,
	} {
		if Lint(event.Acceptance{Command: command}) == nil {
			t.Errorf("%q passes the gate", command)
		}
	}
	for _, command := range []string{
		"bash -o pipefail -c 'pytest | grep passed'", "pytest > log && grep -q passed log", "pytest > log", "go test | grep -q FAIL",
		"pytest --collect-only | grep -q test_new", "./app test | grep -q ok", "python cli.py test | grep -q ok",
		"go run . test | grep -q ok", "pytest > log || { cat log; exit 1; }", "git diff --exit-code", "ls test | grep -q new",
		"out=$(go test ./...)", "go test $(go list ./... | grep -v e2e)", "find . -name '*.sh' | xargs shellcheck",
		"pytest && ./app | grep -q ok", "pytest > log && ./app | grep -q ok",
	} {
		if err := Lint(event.Acceptance{Command: command}); err != nil {
			t.Errorf("the gate refuses a sound command: %v", err)
		}
	}
}

func TestARunnerThatIsSetToStopEarlyMayHideFailures(t *testing.T) {
	baseline := recorded(t, "rspec-fail").judge(t, event.Acceptance{NoNewFailures: true}, nil)
	for _, tt := range []struct {
		file, content string
		fault         bool
	}{
		{".rspec", "--color\n--fail-fast\n", true},
		{".mocharc.json", `{"bail": true}`, true},
		{"phpunit.xml.dist", `<phpunit stopOnFailure="true">`, true},
		{"phpunit.xml", `<phpunit stopOnFailure="false">`, false},
		{"spec/spec_helper.rb", "  # config.fail_fast = true\n", false},
	} {
		if got := baseline.MayHide(fstest.MapFS{tt.file: {Data: []byte(tt.content)}}); (got != "") != tt.fault {
			t.Errorf("%s holding %q: got %q, want a fault = %v", tt.file, tt.content, got, tt.fault)
		}
	}
}

func TestChosenGoTestsAreRunSoThatSkipsShow(t *testing.T) {
	for command, want := range map[string]string{
		"cd a && go test -run TestA ./...": "cd a && go test -v -run TestA ./...",
		"go test -json -run=TestA":         "go test -json -run=TestA",
		"go test ./...":                    "go test ./...",
	} {
		if got := parseScript(command).showingAll(false); got != want {
			t.Errorf("%q is run as %q, want %q", command, got, want)
		}
	}
}
func TestATestFileThatDidNotLoadMayHideFailures(t *testing.T) {
	for name, want := range map[string]string{
		"tests/test_basic.py":                  "tests/test_basic.py did not load, so none of its tests ran",
		"tests/test_basic.py::test_reads_a.py": "",
	} {
		red := Result{Acceptance: event.Acceptance{Command: "pytest"}, Failed: []string{"tests/test_a.py::test_b", name}}
		if got := red.MayHide(fstest.MapFS{}); got != want {
			t.Errorf("with %s failing: got %q, want %q", name, got, want)
		}
	}
}

func TestQuotedSourceIsNoCauseOfAFailure(t *testing.T) {
	output := "I001 Import block is un-sorted\n  --> core.py:1:1\n27 | | from .exceptions import Abort\n\nFound 1 error.\n"
	result := recording{"ruff check", output, 1}.judge(t, event.Acceptance{}, nil)
	if want := "fail (exit 1): Found 1 error."; result.Summary != want {
		t.Errorf("the summary is %q, want %q", result.Summary, want)
	}
}
