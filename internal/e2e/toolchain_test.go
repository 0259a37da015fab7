package e2e

import (
	"fmt"
	"maps"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"testing"

	"bungyo/internal/event"
	"bungyo/internal/fakellm"
	"bungyo/internal/testkit/testrepo"
	"bungyo/internal/testkit/testskip"
)

// inEachTier runs a test in each Linux sandbox that this machine has, if it has the programs too.
func inEachTier(t *testing.T, programs []string, test func(t *testing.T, tier string)) {
	t.Helper()
	for _, program := range programs {
		switch _, err := exec.LookPath(program); {
		case err == nil:
		case program == "curl": // it is how the network's confinement is tested
			testskip.Sandbox(t, "%v", err)
		default:
			t.Skipf("%s is not installed", program)
		}
	}
	for _, tier := range []string{"full", "reduced"} {
		t.Run(tier, func(t *testing.T) {
			t.Parallel()
			if !slices.Contains(tiersHere(t), tier) {
				testskip.Tier(t, tier, "`bungyo doctor` says why.")
			}
			test(t, "--sandbox-tier="+tier)
		})
	}
}

// diagnosis is what doctor says of this machine. It is asked once, because it starts a browser.
var diagnosis struct {
	once sync.Once
	text string
}

func tiersHere(t *testing.T) []string {
	t.Helper()
	diagnosis.once.Do(func() { diagnosis.text = newWorld(t, greeter(), fakellm.Cast{}).bungyo("doctor").stdout })
	for line := range strings.Lines(diagnosis.text) {
		switch words := strings.Fields(line); {
		case len(words) < 3 || words[1] != "sandbox":
		case strings.HasPrefix(words[2], "full"):
			return []string{"full", "reduced"}
		case strings.HasPrefix(words[2], "reduced"):
			return []string{"reduced"}
		}
	}
	return nil
}

// breakThenFix is the cast whose first edit of a line fails the check, and whose second passes.
func breakThenFix(path, command, old, broken, fixed string) fakellm.Cast {
	b := event.Brief{Spec: "Tidy it.", Files: []string{path}, Writes: []string{path}, Acceptance: []event.Acceptance{{Command: command}}}
	return fakellm.Cast{
		Orchestrator: fakellm.Script(implement(b), accept("d1")),
		Implementer:  fakellm.Script(replace(path, old, broken), done, replace(path, broken, fixed), done),
	}
}

// landsOnSecondTry runs that cast, and fails the test if any other file of the checkout changes, ignored or not.
func (w *world) landsOnSecondTry(path string, flags ...string) {
	w.t.Helper()
	before := w.Files()
	var passed []bool
	for _, checks := range all[event.Checks](w.run(flags...).exits(0)) {
		passed = append(passed, checks.Results[0].Passed)
	}
	if want := []bool{true, false, true}; !slices.Equal(passed, want) {
		w.t.Errorf("the baseline and rounds passed: %v, want %v", passed, want)
	}
	after := w.Files()
	maps.DeleteFunc(after, func(name, content string) bool { old, ok := before[name]; return ok && old == content })
	if changed := slices.Sorted(maps.Keys(after)); !slices.Equal(changed, []string{path}) {
		w.t.Errorf("%q changed, want only %s", changed, path)
	}
}

// nodeWorkspace tests a package of its own, which uses an installed one.
func nodeWorkspace() testrepo.Files {
	return testrepo.Files{
		".gitignore":              "node_modules\n",
		"package.json":            `{"workspaces": ["packages/*"], "scripts": {"test": "node --test"}}`,
		"packages/twice/index.js": "module.exports = (n) => require('times')(n, 2);\n",
		"twice.test.js":           "const twice = require('twice');\nrequire('node:test')('doubles', () => require('assert').equal(twice(3), 6));\n",
		"node_modules/twice":      testrepo.Link("../packages/twice"),
	}
}

func nodeCast() fakellm.Cast {
	const line = "module.exports = (n) => require('times')(%s);"
	return breakThenFix(
		"packages/twice/index.js",
		"node twice.test.js",
		fmt.Sprintf(line, "n, 2"),
		fmt.Sprintf(line, "n, 3"),
		fmt.Sprintf(line, "2, n"),
	)
}

func TestIgnoredDependenciesWorkInTheCopy(t *testing.T) {
	t.Parallel()
	inEachTier(t, []string{"node"}, func(t *testing.T, tier string) {
		w := newWorld(t, nodeWorkspace(), nodeCast())
		w.Write(testrepo.Files{"node_modules/times/index.js": "module.exports = (a, b) => a * b;\n"})
		w.landsOnSecondTry("packages/twice/index.js", tier)
	})
}

func TestDependencyThatIsNotInstalledStopsTheWorkBeforeAnyFixRound(t *testing.T) {
	t.Parallel()
	inEachTier(t, []string{"node"}, func(t *testing.T, tier string) {
		b := event.Brief{Spec: "Tidy it.", Writes: []string{"packages"}, Acceptance: []event.Acceptance{{Command: "node twice.test.js"}}}
		files, cast := nodeWorkspace(), nodeCast()
		files["packages/twice/index.js"] = "const times = require('times');\nmodule.exports = (n) => times(n, 2);\n"
		cast.Orchestrator = fakellm.Script(implement(b), ask("Will you install the dependencies?"))
		w := newWorld(t, files, cast)
		w.run(tier).exits(3)
		contains(t, "the result of the brief", w.told(orchestrator, 1), "Node package times was not found")
		if n := len(w.requests(implementer)); n > 2 { // its first try runs beside the baseline
			t.Errorf("the implementer had %d requests", n)
		}
	})
}

const oldFailure = `printf -- '--- FAIL: TestOld (0.00s)\nFAIL\nFAIL\tapp\t0.01s\nFAIL\n'; exit 1`

func TestAbsentExpectedTextInARedSuiteIsTheImplementersToMend(t *testing.T) {
	t.Parallel()
	files, cast, b := greeter(), greeting(), greetBrief()
	files["runner"] = "#!/bin/sh\ncat greeting.txt; " + oldFailure + "\n"
	b.Acceptance = []event.Acceptance{{Command: "./runner", Expect: "hello", NoNewFailures: true}}
	cast.Orchestrator = fakellm.Script(implement(b), accept("d1"))
	cast.Implementer = fakellm.Script(replace("greeting.txt", "goodbye", "hullo"), done, replace("greeting.txt", "hullo", "hello"), done)
	w := newWorld(t, files, cast)
	w.run().exits(0)
	w.holds("greeting.txt", "hello\n")
}

func TestImplementerHearsThatAFailureIsOlderThanItsWork(t *testing.T) {
	t.Parallel()
	const hint = "failed before any edit too"
	for name, tt := range map[string]struct {
		script string
		old    bool
	}{
		"the same test among other output": {"cat greeting.txt; " + oldFailure, true},
		"the same crash":                   {"echo 'panic: nil map'; exit 2", true},
		"a new failure that is silent":     {"grep -q goodbye greeting.txt", false},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			files, cast := greeter(), greeting()
			files["check.sh"] = tt.script + "\n"
			cast.Orchestrator = fakellm.Script(implement(greetBrief()), ask("What now?"))
			cast.Implementer = fakellm.Script(replace("greeting.txt", "goodbye", "hello"), done, ask("Is it mine to fix?"))
			w := newWorld(t, files, cast)
			w.run().exits(3)
			if got := w.told(implementer, 2); strings.Contains(got, hint) != tt.old {
				t.Errorf("the implementer was told:\n%s", got)
			}
		})
	}
}

func TestEditableInstallImportsTheCopyAlsoInAChildProcess(t *testing.T) {
	t.Parallel()
	for name, venv := range map[string]func(*world) string{
		"in the checkout": func(w *world) string { return w.Path(".venv") },
		"in the home":     func(w *world) string { return w.Home + "/envs/calc" },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			inEachTier(t, []string{"python3"}, func(t *testing.T, tier string) {
				w := newWorld(t, testrepo.Files{
					".gitignore":           ".venv\n__pycache__\n",
					"src/calc/__init__.py": "def twice(n):\n    return n * 2\n",
					"check.py":             "import subprocess, sys\nsubprocess.run([sys.executable, '-c', 'import calc; assert calc.twice(3) == 6'], cwd='/', check=True)\n",
				}, breakThenFix("src/calc/__init__.py", "python check.py", "    return n * 2", "    return n * 3", "    return n + n"))
				// The scratch HOME would lose a version manager's shim, so the machine's own environment makes this.
				if out, err := exec.Command("python3", "-m", "venv", "--without-pip", venv(w)).CombinedOutput(); err != nil {
					t.Skipf("python3 cannot make an environment: %s", out)
				}
				w.Env = append(w.Env, "VIRTUAL_ENV="+venv(w), "PATH="+venv(w)+"/bin:"+w.Shell("echo $PATH"))
				w.Write(testrepo.Files{w.Shell(`python -c "import site; print(site.getsitepackages()[0])"`) + "/calc.pth": w.Path("src") + "\n"})
				w.Shell("python check.py") // leaves bytecode of the checkout's own code
				w.landsOnSecondTry("src/calc/__init__.py", tier)
			})
		})
	}
}

func TestGoBuildCacheStaysWarmAndOutOfTheChange(t *testing.T) {
	t.Parallel()
	const twice = "func Twice(n int) int { return %s }"
	const check = "go build -v ./... 2>&1 | sed 's/^/compiled /' && go test ./..."
	test := "import \"testing\"\n\nfunc TestTwice(t *testing.T) {\n\tif Twice(3) != 6 {\n\t\tt.Fail()\n\t}\n}\n"
	w := newWorld(t, testrepo.Files{
		"go.mod":             "module calc\n\ngo 1.21\n",
		"calc.go":            "package calc\n\n" + fmt.Sprintf(twice, "n * 2") + "\n",
		"calc_test.go":       "package calc\n\n" + test,
		"other/calc.go":      "package other\n\n" + fmt.Sprintf(twice, "n * 2") + "\n",
		"other/calc_test.go": "package other\n\n" + test,
	}, breakThenFix("calc.go", check, fmt.Sprintf(twice, "n * 2"), fmt.Sprintf(twice, "n * 3"), fmt.Sprintf(twice, "n + n")))
	// A user has built the standard library already.
	cache, err := exec.Command("go", "env", "GOCACHE").Output()
	if err != nil {
		t.Fatal(err)
	}
	w.Env = append(w.Env, "GOCACHE="+strings.TrimSpace(string(cache)))
	w.landsOnSecondTry("calc.go")
	output := w.told(implementer, 2)
	contains(t, "the second run's output", output, "--- FAIL: TestTwice", "compiled calc\n")
	lacks(t, "the second run's output", output, "compiled calc/other", "(cached)")
}
