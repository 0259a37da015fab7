package check

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"strconv"
	"strings"
	"testing"
	"time"

	"bungyo/internal/event"
	"bungyo/internal/sandbox"
)

// A recording is a command with what it printed. Those in testdata are of the real tools.
type recording struct {
	command, output string
	exit            int
}

func recorded(t testing.TB, name string) recording {
	t.Helper()
	data, err := os.ReadFile(filepath.Join("testdata", name+".txt"))
	if err != nil {
		t.Fatal(err)
	}
	parts := strings.SplitN(string(data), "\n", 3)
	exit, err := strconv.Atoi(strings.TrimPrefix(parts[1], "exit "))
	if err != nil {
		t.Fatal(err)
	}
	return recording{strings.TrimPrefix(parts[0], "$ "), parts[2], exit}
}

func (r recording) as(command string) recording { r.command = command; return r }

func (r recording) exiting(code int) recording { r.exit = code; return r }

func (r recording) replacing(old, with string) recording {
	r.output = strings.ReplaceAll(r.output, old, with)
	return r
}

func (r recording) judge(t testing.TB, a event.Acceptance, baseline *Result) Result {
	t.Helper()
	a.Command = r.command
	result, err := Run(t.Context(), func(_ context.Context, _ string, w io.Writer) (sandbox.Result, error) {
		_, err := io.WriteString(w, r.output)
		return sandbox.Result{ExitCode: r.exit}, err
	}, a, baseline)
	if err != nil {
		t.Fatal(err)
	}
	return result
}

func (r recording) result(t testing.TB) Result {
	t.Helper()
	return r.judge(t, event.Acceptance{}, nil)
}

func TestRunReadsRealRunners(t *testing.T) {
	const (
		goFailed     = "fail: TestAdd, TestTable/minus_one"
		pytestFailed = "fail: tests/test_calc.py::test_add, tests/test_calc.py::test_parse[a - b], tests/test_calc.py::TestBox::test_words and 1 more"
		one          = "pass (1 test)"
	)
	for _, tt := range []struct {
		names, summary string
		verdict        Verdict
		tests          int
	}{
		{"go-pass", "pass", Passed, 0},
		{"go-pass-v", "pass (2 tests)", Passed, 2},
		{"pytest-pass unittest-pass jest-pass vitest-pass node-pass cargo-pass maven-pass", one, Passed, 1},
		{"go-fail", goFailed, Failed, 0},
		{"go-fail-v go-fail-json", goFailed, Failed, 5},
		{"go-build", goFailed + "; the build failed", Failed, 0},
		{"go-panic", "fail: TestBoom; a test binary panicked or exited early", Failed, 0},
		{"pytest-fail pytest-fail-q pytest-fail-v", pytestFailed, Failed, 6},
		{"pytest-none", "fail: no tests ran", Failed, 0},
		{"unittest-fail", "fail: test_u.T.test_err, test_u.T.test_add", Failed, 3},
		{"jest-fail jest-fail-v", "fail: calc › adds, top level", Failed, 3},
		{"vitest-fail", "fail: calc > adds, top level", Failed, 3},
		{"node-fail node-fail-spec", "fail: adds, top level", Failed, 3},
		{"cargo-fail cargo-fail-q", "fail: tests::adds", Failed, 2},
		{"cargo-fail-all", "fail: tests::adds, src/lib.rs - add", Failed, 4},
		{"cargo-build", "fail: the build failed: error[E0425]: cannot find function `g` in this scope", Failed, 0},
		{"maven-fail maven-fail-q", "fail: CalcTest.adds, CalcTest.errs", Failed, 3},
		{"maven-build", "fail: the build failed: [ERROR] /repo/src/test/java/demo/Bad.java:[1,13] cannot find symbol", Failed, 0},
		{"go-no-files go-no-match go-skipped pytest-skipped pytest-collect unittest-none unittest-skipped jest-none jest-skipped " +
			"vitest-none vitest-skipped node-none cargo-none maven-skipped", "not a pass: no tests ran", Vacuous, 0},
	} {
		for name := range strings.FieldsSeq(tt.names) {
			t.Run(name, func(t *testing.T) {
				rec := recorded(t, name)
				for _, r := range []Result{rec.result(t), rec.replacing("\n", "\r\n").result(t)} {
					if r.Verdict != tt.verdict || r.Summary != tt.summary || r.Tests != tt.tests {
						t.Errorf("got %s, %q, %d tests; want %s, %q, %d", r.Verdict, r.Summary, r.Tests, tt.verdict, tt.summary, tt.tests)
					}
				}
			})
		}
	}
}

func TestAHiddenExitStatusDoesNotHideFailedTests(t *testing.T) {
	for name := range strings.FieldsSeq("go-fail go-fail-json go-build go-panic pytest-fail unittest-fail jest-fail vitest-fail node-fail cargo-fail maven-fail maven-build") {
		rec := recorded(t, name)
		if r := rec.as(rec.command+" 2>&1 | tail -99").exiting(0).judge(t, event.Acceptance{Expect: "e"}, nil); r.Verdict != Failed {
			t.Errorf("%s: got %s (%s), want failed", name, r.Verdict, r.Summary)
		}
	}
}

func TestVerdicts(t *testing.T) {
	for _, tt := range []struct {
		name   string
		rec    recording
		expect string
		want   Verdict
	}{
		{"a silent build", recording{"go vet ./...", "", 0}, "", Passed},
		{"a silent failure", recording{"grep -q port README.md", "", 1}, "", Failed},
		{"expected text in colour", recording{"./app", "port \x1b[1m80\x1b[0m\n", 0}, "port 80", Passed},
		{"expected text over lines, with no last newline", recording{"./app", "a\r\nb", 0}, "a\nb", Passed},
		{"expected text absent", recording{"./app", "port 81\n", 0}, "port 80", Failed},
		{"expected text does not excuse the status", recording{"./app", "port 80\n", 1}, "port 80", Failed},
		{"tail leaves only go's last word", recording{"go test ./... | tail -2", "ok  \tm/b\t0.1s\nFAIL\n", 0}, "ok", Failed},
		{"a test that is meant to fail", recorded(t, "go-fail").as("! go test ./a").exiting(0), "", Passed},
		{"a failure that is expected", recorded(t, "go-fail").as("go test ./a; true").exiting(0), "--- FAIL: TestAdd", Passed},
		{"a passing test prints another's failure", recording{"go test -v", "=== RUN   TestA\n--- FAIL: TestInner (0.00s)\nFAIL\n--- PASS: TestA (0.00s)\nPASS\nok  \tm\t0.1s\n", 0}, "", Passed},
		{"linter warnings", recording{"eslint .", "✖ 3 problems (0 errors, 3 warnings)\n", 0}, "", Passed},
		{"a package build without tests", recorded(t, "maven-skipped").as("mvn package -DskipTests"), "", Passed},
		{"a script prints that a command is absent", recording{"./t.sh", "sh: 1: frob: not found\nwrong message\n", 1}, "", Failed},
		{"a tool is absent behind a pipe", recording{"frob | cat", "sh: 1: frob: not found\n", 0}, "ok", Missing},
		{"a tool is absent after passing tests", recording{"go test && frob", "ok  \tm\t0.1s\nbash: line 1: frob: command not found\n", 127}, "", Missing},
		{"a module of the project's own is absent", recording{"pytest", "E   ModuleNotFoundError: No module named 'app.parser'\n", 2}, "", Failed},
		{"a server is not up", recording{"go test", "dial tcp 127.0.0.1:80: connect: connection refused\n", 1}, "", Failed},
		{"a file is not writable", recording{"pytest", "    open(p, 'w')\nPermissionError: [Errno 13] Permission denied\n", 1}, "", Failed},
	} {
		t.Run(tt.name, func(t *testing.T) {
			if r := tt.rec.judge(t, event.Acceptance{Expect: tt.expect}, nil); r.Verdict != tt.want {
				t.Errorf("got %s (%s), want %s", r.Verdict, r.Summary, tt.want)
			}
		})
	}
}

func TestNoNewFailures(t *testing.T) {
	tolerant := event.Acceptance{NoNewFailures: true}
	red := recorded(t, "go-fail")
	type pair struct {
		name          string
		before, after recording
		pass          bool
	}
	same := func(name string, r recording, pass bool) pair { return pair{name, r, r, pass} }
	tests := []pair{
		{"one is fixed", red, red.replacing("--- FAIL: TestAdd (0.00s)\n", ""), true},
		{"a doc test moves", recorded(t, "cargo-fail-all"), recorded(t, "cargo-fail-all").replacing("(line 1)", "(line 9)"), true},
		same("steps before the tests", red.as("cd m && go vet ./... && go test $(go list ./...)"), true),
		same("Maven goes on to the next step", recorded(t, "maven-fail").as("mvn test && grep -q x y").exiting(0), true),
		{"another test", red, red.replacing("TestAdd", "TestSub"), false},
		{"another row", red, red.replacing("minus_one", "zero"), false},
		{"a namesake in another package", red, red.replacing("calc/a", "calc/c"), false},
		{"a namesake in another file", recorded(t, "jest-fail"), recorded(t, "jest-fail").replacing("FAIL j/calc", "FAIL j/other"), false},
		{"a package fails with no name", red, red.replacing("ok  \t", "FAIL\t"), false},
		{"more fail than are named", recorded(t, "pytest-fail-q"), recorded(t, "pytest-fail-q").replacing("3 failed", "4 failed"), false},
		{"another exit status", red, red.exiting(137), false},
		{"all were green", recorded(t, "go-pass"), red, false},
		same("an unnamed failure", recording{"./check", "wrong\n", 1}, false),
		same("a later step", red.as("go test ./... && go vet ./..."), false),
		same("a later step in a nested shell", red.as("bash -c 'go test ./... && go vet ./...'"), false),
		same("a later step in a package script", recorded(t, "jest-fail").replacing("> jest j/calc", "> jest && eslint ."), false),
		same("a script whose steps are unknown", red.as("./ci.sh"), false),
		same("make", red.as("make test"), false),
		same("fail-fast", red.as("go test -failfast ./..."), false),
		same("cargo, where it cannot be told to go on", recorded(t, "cargo-fail").as("sh -c 'cargo test'"), false),
	}
	for name := range strings.FieldsSeq("go-fail go-fail-v go-fail-json pytest-fail unittest-fail jest-fail vitest-fail node-fail node-fail-spec cargo-fail-all maven-fail") {
		tests = append(tests, same(name, recorded(t, name), true))
	}
	for name := range strings.FieldsSeq("go-build go-build-json go-panic go-exit pytest-x pytest-dep unittest-no-module jest-suite vitest-suite node-suite cargo-build maven-build") {
		tests = append(tests, same(name, recorded(t, name), false))
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			baseline := tt.before.judge(t, tolerant, nil)
			if r := tt.after.judge(t, tolerant, &baseline); (r.Verdict == Passed) != tt.pass {
				t.Errorf("got %s (%s), want pass = %v", r.Verdict, r.Summary, tt.pass)
			}
		})
	}
}

func TestNoNewFailuresTellsRunnersToGoOn(t *testing.T) {
	for command, want := range map[string]string{
		"cd a && RUST_LOG=1 cargo test -p a -- --nocapture": "cd a && RUST_LOG=1 cargo test --no-fail-fast -p a -- --nocapture",
		"cargo test --no-fail-fast":                         "cargo test --no-fail-fast",
		"./mvnw -q verify":                                  "./mvnw -Dmaven.test.failure.ignore=true -q verify",
		"echo cargo test":                                   "echo cargo test",
	} {
		if got := parseScript(command).showingAll(true); got != want {
			t.Errorf("%q is run as %q, want %q", command, got, want)
		}
	}
}

func TestFailedBefore(t *testing.T) {
	red := recorded(t, "go-fail")
	baseline := red.result(t)
	for _, tt := range []struct {
		name string
		rec  recording
		want bool
	}{
		{"the same tests", red, true},
		{"the same tests under make", red.as("make test"), true},
		{"another test", red.replacing("TestAdd", "TestSub"), false},
		{"a build error too", recorded(t, "go-build"), false},
		{"a pass", recorded(t, "go-pass"), false},
	} {
		r := tt.rec.judge(t, event.Acceptance{}, &baseline)
		got := r.FailedBefore(&baseline)
		excused := got && r.Verdict != Failed
		if got != tt.want || excused {
			t.Errorf("%s: FailedBefore = %v with %s (%s), want %v", tt.name, got, r.Verdict, r.Summary, tt.want)
		}
	}
}

func TestAnAlreadyRedTestIsToleratedAndANewFailureBlocks(t *testing.T) {
	dir := t.TempDir()
	write := func(name, content string) {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(content), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	judge := func(body string, baseline *Result) Result {
		write("m.go", "package m\nfunc Two() int { return "+body+" }\n")
		r, err := Run(t.Context(), func(ctx context.Context, line string, w io.Writer) (sandbox.Result, error) {
			cmd := exec.CommandContext(ctx, "sh", "-c", line)
			cmd.Dir = dir
			cmd.Stdout = w
			cmd.Stderr = w
			_ = cmd.Run() // the status tells
			return sandbox.Result{ExitCode: cmd.ProcessState.ExitCode()}, nil
		}, event.Acceptance{Command: "go test ./...", NoNewFailures: true}, baseline)
		if err != nil {
			t.Fatal(err)
		}
		return r
	}
	write("go.mod", "module m\n")
	write(
		"m_test.go",
		"package m\nimport \"testing\"\nfunc TestRed(t *testing.T) { t.Fail() }\nfunc TestTwo(t *testing.T) { if Two() != 2 { t.Fail() } }\n",
	)
	baseline := judge("2", nil)
	if r := judge("1 + 1", &baseline); r.Verdict != Passed || r.Summary != "no new failure; still failing as before any edit: TestRed" {
		t.Errorf("a harmless change: %s, %q; want a pass that names TestRed", r.Verdict, r.Summary)
	}
	if r := judge("3", &baseline); r.Verdict != Failed || r.Summary != "fail: TestTwo; 1 more had failed before any edit" {
		t.Errorf("a breaking change: %s, %q; want a failure that names only TestTwo", r.Verdict, r.Summary)
	}
}

func TestATimeoutIsNeverExcused(t *testing.T) {
	red := recorded(t, "go-fail")
	baseline := red.result(t)
	r, err := Run(t.Context(), func(_ context.Context, _ string, w io.Writer) (sandbox.Result, error) {
		_, err := io.WriteString(w, red.output)
		return sandbox.Result{ExitCode: 1, TimedOut: true, Duration: time.Minute}, err
	}, event.Acceptance{Command: red.command, NoNewFailures: true}, &baseline)
	if err != nil {
		t.Fatal(err)
	}
	if r.Verdict != TimedOut {
		t.Errorf("verdict = %s, want %s", r.Verdict, TimedOut)
	}
	if r.FailedBefore(&baseline) {
		t.Errorf("a timeout counts as having failed before")
	}
	if r.Log.Text() != red.output {
		t.Errorf("output = %q, want %q", r.Log.Text(), red.output)
	}
}

func TestRunReturnsTheRunnersError(t *testing.T) {
	_, err := Run(t.Context(), func(context.Context, string, io.Writer) (sandbox.Result, error) {
		return sandbox.Result{}, context.Canceled
	}, event.Acceptance{Command: "go test"}, nil)
	if !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestAResultSurvivesJSON(t *testing.T) {
	for _, name := range []string{"go-build", "pytest-dep"} {
		want := recorded(t, name).judge(t, event.Acceptance{Expect: "x", NoNewFailures: true}, nil)
		want.Log = nil
		data, err := json.Marshal(want)
		var got Result
		if err := errors.Join(err, json.Unmarshal(data, &got)); err != nil {
			t.Fatal(err)
		}
		if !reflect.DeepEqual(got, want) {
			t.Errorf("got %+v, want %+v", got, want)
		}
		if excerpt := got.Log.Excerpt(99); excerpt != "" {
			t.Errorf("the log reads %q, want nothing", excerpt)
		}
	}
}

func TestDigest(t *testing.T) {
	for _, tt := range []struct {
		a, b string
		same bool
	}{
		{"ok  \tm\t0.003s", "ok  \tm\t(cached)", true},
		{"--- FAIL: TestA (0.00s)", "--- FAIL: TestA (12.31s)", true},
		{"✕ adds (4 ms)", "✕ adds (117 ms)", true},
		{"2027/01/02 06:50:41 stop", "2027/01/03 07:00:00 stop", true},
		{"goroutine 6: f(0xc000012345)", "goroutine 19: f(0xc0000aaa00)", true},
		{"open /tmp/TestA123456789/001/x", "open /tmp/TestA98765432/001/x", true},
		{"thread 'a' (15421) panicked", "thread 'a' (9) panicked", true},
		{"a\nb", "b\na", true},
		{"got 4, want 3", "got 2, want 3", false},
		{"got 1.5, want 3", "got 2.5, want 3", false},
		{"got 0x1f", "got 0x2f", false},
		{"got 4 rows", "got 5 rows", false},
		{"got 2024-01-02", "got 2024-01-03", false},
		{"a\na", "b\nb", false},
	} {
		a, b := recording{"./t", tt.a, 1}.result(t), recording{"./t", tt.b, 1}.result(t)
		if (a.Digest == b.Digest) != tt.same {
			t.Errorf("%q and %q: same digest = %v, want %v", tt.a, tt.b, !tt.same, tt.same)
		}
	}
}
