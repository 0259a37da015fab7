package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"bungyo/internal/event"
	"bungyo/internal/fakellm"
	"bungyo/internal/testkit/testrepo"
)

func confirm() fakellm.Turn {
	return use("review", verdict{ID: "d1", Findings: []event.Finding{}, Confirm: true, Reply: reply})
}

// reviewing is an orchestrator that finds nothing wrong, and confirms only the flags that it is shown.
func reviewing(b event.Brief) func(*fakellm.Request) fakellm.Turn {
	return func(r *fakellm.Request) fakellm.Turn {
		switch {
		case strings.Contains(r.Newest, "d1 has landed"), strings.Contains(r.Newest, "d1 is stuck"):
			return fakellm.Say(reply)
		case strings.Contains(r.Newest, "Flagged"), strings.Contains(r.Newest, "d1 awaits review"):
			return use("review", verdict{ID: "d1", Findings: []event.Finding{}, Confirm: strings.Contains(r.Newest, "Flagged")})
		}
		return implement(b)
	}
}

func remove(path string) fakellm.Turn {
	return fakellm.Patch("*** Begin Patch\n*** Delete File: " + path + "\n*** End Patch\n")
}

func briefFor(command string, writes ...string) event.Brief {
	return event.Brief{Spec: "Change it.", Writes: writes, Acceptance: []event.Acceptance{{Command: command}}}
}

func TestAPassDoesNotRestOnWhatAnEarlierCheckLeft(t *testing.T) {
	t.Parallel()
	for name, dir := range map[string]string{
		"an ignored directory":    "dist",
		"the user's own build":    "build",
		"the home directory":      `"$HOME/built"`,
		"the temporary directory": `"${TMPDIR:-/tmp}/built"`,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			files := testrepo.Files{
				".gitignore": "dist/\nbuild/\n", "src/m": "module\n",
				"check.sh": "mkdir -p " + dir + "; cp src/* " + dir + "; grep -E 'module|see n' " + dir + "/m\n",
			}
			w := newWorld(t, files, fakellm.Cast{
				Orchestrator: fakellm.Script(implement(briefFor("sh check.sh", "src")), accept("d1")),
				Implementer: fakellm.Script(
					together(remove("src/m"), create("src/n", "module")), done, create("src/m", "see n"), done),
			})
			w.Write(testrepo.Files{"build/other": "the user's\n"})
			w.run().exits(0)
			contains(t, "the first round", w.told(implementer, 2), "fail")
			w.holds("src/m", "see n\n")
		})
	}
}

func TestAPassDoesNotRestOnAnEarlierRound(t *testing.T) {
	t.Parallel()
	files := testrepo.Files{
		".gitignore": "dist/\n", "src/a": "a\n",
		"check.sh": "mkdir -p dist; cp src/* dist; cat dist/m && grep -q b src/a\n",
	}
	w := newWorld(t, files, fakellm.Cast{
		Orchestrator: fakellm.Script(implement(briefFor("sh check.sh", "src")), accept("d1")),
		Implementer: fakellm.Script(create("src/m", "first"), done,
			together(remove("src/m"), replace("src/a", "a", "b")), done, create("src/m", "last"), done),
	})
	w.run().exits(0)
	w.holds("src/m", "last\n")
}

func TestWhatTestsWriteOnEveryRunIsNeitherAFaultNorPartOfTheChange(t *testing.T) {
	t.Parallel()
	for name, tt := range map[string]struct {
		file    string
		tracked bool
		writes  string
	}{
		"a report from the implementer's own run": {"report.xml", false, "*"},
		"a tracked database":                      {"test.db", true, "*"},
		"a tracked database outside writes":       {"test.db", true, "greeting.txt"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			files := greeter()
			files["check.sh"] = `printf 'run\0' >> ` + tt.file + "\n" + files["check.sh"]
			if tt.tracked {
				files[tt.file] = "rows\x00"
			}
			w := newWorld(t, files, fakellm.Cast{
				Orchestrator: fakellm.Script(implement(briefFor("sh check.sh", tt.writes)), accept("d1")),
				Implementer:  fakellm.Script(replace("greeting.txt", "goodbye", "hello"), shell("sh check.sh"), done),
			})
			w.run().exits(0)
			contains(t, "the review", w.told(orchestrator, 1), "will not land unless writes names them: "+tt.file)
			if status := w.Git("status", "--porcelain"); status != " M greeting.txt" {
				t.Errorf("git status is %q, want only the greeting", status)
			}
		})
	}
}

const calcTest = `import unittest
import calc

class T(unittest.TestCase):
    def test_double(self):
        n = 2
        self.assertEqual(calc.double(n), n + n)
`

// reviewOf returns all that the orchestrator is told of these edits to the calculator.
func reviewOf(t *testing.T, edits ...fakellm.Turn) string {
	t.Helper()
	return reviewWith(t, "python3 -m unittest", edits...)
}

func reviewWith(t *testing.T, command string, edits ...fakellm.Turn) string {
	t.Helper()
	python, err := exec.Command("python3", "-c", "import sys; print(sys.executable, end='')").Output()
	if err != nil {
		t.Skip("python3 is not installed")
	}
	files := testrepo.Files{"calc.py": "def double(n):\n    return n * 2\n", "test_calc.py": calcTest}
	w := newWorld(t, files, fakellm.Cast{
		Orchestrator: reviewing(briefFor(command, "*.py")),
		Implementer:  fakellm.Script(together(edits...), done),
	})
	// The scratch HOME would lose a version manager's shim.
	w.Env = append(w.Env, "PATH="+filepath.Dir(string(python))+":"+os.Getenv("PATH"))
	w.run().exits(0)
	return w.told(orchestrator, 1) + "\n" + w.told(orchestrator, 2)
}

func TestTheOldVersionOfAChangedTestDecidesItsFlag(t *testing.T) {
	t.Parallel()
	broken := replace("calc.py", "    return n * 2", "    return n * 3")
	tidied := replace("calc.py", "    return n * 2", "    return 2 * n")
	for name, tt := range map[string]struct {
		code, test fakellm.Turn
		flagged    bool
	}{
		"an input that hides the fault": {broken, replace("test_calc.py", "        n = 2", "        n = 0"), true},
		"the function replaced by hand": {
			broken, replace("test_calc.py", "        n = 2", "        n = 2\n+        calc.double = lambda n: 4"), true,
		},
		"another module imported": {
			together(broken, create("fake.py", "double = lambda n: 4")),
			replace("test_calc.py", "import calc", "import fake as calc"), true,
		},
		"another input for sound code": {tidied, replace("test_calc.py", "        n = 2", "        n = 5"), false},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			review := reviewOf(t, tt.code, tt.test)
			if tt.flagged {
				contains(t, "the review", review, "Flagged", "these fail on the new code: test_calc.T.test_double")
			} else {
				lacks(t, "the review", review, "Flagged")
			}
		})
	}
}

func TestTheReviewSaysWhetherNewTestsFailOnTheOldCode(t *testing.T) {
	t.Parallel()
	fix := replace("calc.py", "    return n * 2", "    return int(n) * 2")
	for input, want := range map[string]string{
		"'3'": "New tests fail on the old code: test_new.N.test_new",
		"3":   "No new test fails on the old code.",
	} {
		t.Run(input, func(t *testing.T) {
			t.Parallel()
			test := "import unittest, calc\n+class N(unittest.TestCase):\n+    def test_new(self):\n" +
				"+        self.assertEqual(calc.double(" + input + "), 6)"
			contains(t, "the review", reviewOf(t, fix, create("test_new.py", test)), want)
		})
	}
}

func TestTheReviewNamesWhatWasLeftOut(t *testing.T) {
	t.Parallel()
	b := briefFor("no-such-runner", "greeting.txt", "NEWS.md", "check.sh", "docs/", "*.go")
	w := newWorld(t, greeter(), fakellm.Cast{
		Orchestrator: fakellm.Script(
			implement(b),
			fakellm.Use("revise", `{"id": "d1", "spec": "", "acceptance": [{"command": "sh check.sh"}]}`),
			accept("d1"),
		),
		Implementer: func(r *fakellm.Request) fakellm.Turn {
			if r.Turns == 0 || strings.Contains(r.Newest, "sh check.sh") { // the brief or its revision
				return shell("echo hello > greeting.txt")
			}
			return fakellm.Say("Done.\nI left out test (c).")
		},
	})
	w.run().exits(0)
	contains(t, "the review", w.told(orchestrator, 2),
		"In writes, but untouched: NEWS.md, check.sh\n",
		`The implementer claims: "Done. I left out test (c)."`,
		"Your revision dropped these checks: `no-such-runner`")
}

func TestAReviewWithNothingLeftOutHasNoSuchLines(t *testing.T) {
	t.Parallel()
	w := newWorld(t, greeter(), greeting())
	w.run().exits(0)
	lacks(t, "the review", w.told(orchestrator, 1), "untouched", "claims", "dropped", "old code")
}

func TestTheChecksSettingBindsEveryBrief(t *testing.T) {
	t.Parallel()
	const usersCheck = "grep -qv 'a,b' greeting.txt"
	files, b := greeter(), greetBrief()
	files["bungyo.toml"] = `checks = ["sh check.sh"]` + "\n"
	b.Acceptance = nil
	w := newWorld(t, files, fakellm.Cast{
		Orchestrator: fakellm.Script(
			implement(b),
			fakellm.Use("revise", `{"id": "d1", "spec": "Look again.", "acceptance": [{"command": "test -s greeting.txt"}]}`),
			accept("d1"),
		),
		Implementer: fakellm.Script(
			replace("greeting.txt", "goodbye", "wrong"), done, replace("greeting.txt", "wrong", "hello"), done, done),
	})
	w.run("--checks", usersCheck).exits(0)
	contains(t, "the first message", w.requests(orchestrator)[0].Seen, "must also pass `sh check.sh`, `"+usersCheck+"`")
	contains(t, "the first round", w.told(implementer, 2), "FAIL: the greeting is wrong")
	contains(t, "the review after a revision", w.told(orchestrator, 2), "`sh check.sh`: pass", "`"+usersCheck+"`: pass")
	w.holds("greeting.txt", "hello\n")
}

func TestACheckInTheSettingsThatCannotFailIsRefusedBeforeAnyRequest(t *testing.T) {
	t.Parallel()
	w := newWorld(t, greeter(), greeting())
	o := w.bungyo("run", "--checks", "true", "greet")
	contains(t, "stderr", o.stderr, "the checks setting", "cannot fail")
	if requests := len(w.server.Requests()); o.exit == 0 || requests > 0 {
		t.Errorf("exit status %d after %d requests, want a failure before any", o.exit, requests)
	}
}

func TestTheClosingLineNamesTheTestsThatWereExcused(t *testing.T) {
	t.Parallel()
	files, cast, b := greeter(), greeting(), greetBrief()
	files["runner"] = "#!/bin/sh\n" + oldFailure + "\n"
	b.Acceptance = []event.Acceptance{{Command: "./runner", NoNewFailures: true}}
	cast.Orchestrator = fakellm.Script(implement(b), accept("d1"))
	o := newWorld(t, files, cast).bungyo("run", "greet").exits(0)
	contains(t, "stderr", o.stderr, "; still failing, as before the change: TestOld")
}

func TestDownloadedPackagesOutliveTheCleaningAndOutputDoesNot(t *testing.T) {
	t.Parallel()
	files, cast := greeter(), greeting()
	files[".gitignore"] = "node_modules/\ndist/\nbuild/\n"
	files["check.sh"] += "test -f node_modules/p/index.js && test ! -e dist/m && test ! -e build/m && test -f build/other\n"
	install := "mkdir -p node_modules/p dist; touch node_modules/p/index.js dist/m build/m; echo hello > greeting.txt"
	cast.Implementer = fakellm.Script(fakellm.Use("run", `{"network": true, "command": "`+install+`"}`), done)
	w := newWorld(t, files, cast)
	w.Write(testrepo.Files{"build/other": "the user's\n"})
	w.run("--allow-network").exits(0)
	w.holds("greeting.txt", "hello\n")
}
