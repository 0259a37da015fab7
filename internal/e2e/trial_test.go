package e2e

import (
	flags "flag"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"bungyo/internal/event"
	"bungyo/internal/fakellm"
	"bungyo/internal/testkit/testrepo"
)

// adder is a project in shell, whose suite runs each test file and reports as Go does.
func adder() testrepo.Files {
	return testrepo.Files{
		"add.sh":      "add() { echo $(($1 + $2)); }\n",
		"add_test.sh": ". ./add.sh; test \"$(add 1 2)\" = 3\n",
		"suite.sh": `for t in *_test.sh; do sh $t || { echo "--- FAIL: $t (0.00s)"; failed=1; }; done
test -z "$failed" || { printf 'FAIL\nFAIL\tapp\t0.1s\n'; exit 1; }
`,
	}
}

var (
	tidyAdd  = replace("add.sh", "add() { echo $(($1 + $2)); }", "add() { echo $(($2 + $1)); }")
	addTwice = together(create("twice.sh", "twice() { echo $(($1 * 2)); }"),
		create("twice_test.sh", `test -f twice.sh && . ./twice.sh && test "$(twice 2)" = 4`))
	renameArgument = replace("twice.sh", "twice() { echo $(($1 * 2)); }", "twice() { n=$1; echo $((n * 2)); }")
	oneFinding     = review("d1", finding("critical", "high", "Name the argument."))
)

func trialLines(o outcome) (lines []string) {
	for _, trials := range all[event.Trials](o) {
		lines = append(lines, trials.Lines...)
	}
	return lines
}

func needs(t testing.TB, programs ...string) {
	t.Helper()
	for _, program := range programs {
		if _, err := exec.LookPath(program); err != nil {
			t.Skipf("%s is not installed", program)
		}
	}
}

func TestAChangeThatNoCheckNoticesIsFlaggedAndTheUserIsTold(t *testing.T) {
	t.Parallel()
	server := startService(t, "3")
	for name, tt := range map[string]struct {
		files    testrepo.Files
		commands []string
	}{
		"make has nothing to do":   {testrepo.Files{"Makefile": "test:\n\tsh suite.sh\n", "test/keep": ""}, []string{"make test"}},
		"a script hides the fault": {testrepo.Files{"ci.sh": "sh suite.sh >/dev/null 2>&1\nexit 0\n"}, []string{"sh ci.sh"}},
		"another server answers":   {testrepo.Files{"ci.sh": "curl -fs http://" + server.host + " | grep 3\n"}, []string{"sh ci.sh"}},
		"only a linter notices": {
			testrepo.Files{"ci.sh": "exit 0\n", "lint": "#!/bin/sh\nsh -n add.sh\n"}, []string{"./lint", "sh ci.sh"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			needs(t, "make", "curl")
			b := event.Brief{Spec: "Tidy it.", Writes: []string{"add.sh"}}
			for _, command := range tt.commands {
				b.Acceptance = append(b.Acceptance, event.Acceptance{Command: command})
			}
			w := newWorld(t, adder(), fakellm.Cast{
				// The first confirmation comes before the flag, and so does not count.
				Orchestrator: fakellm.Script(implement(b), confirm(), confirm()),
				Implementer:  fakellm.Script(tidyAdd, done),
			})
			w.Write(tt.files)
			o := w.bungyo("run", "--allow-hosts", server.host, "tidy").exits(0)
			contains(t, "the answer to the review", w.told(orchestrator, 2), "d1 has not landed", "still pass with nonsense in add.sh")
			contains(t, "stderr", o.stderr, "d1 was reviewed, but no check covers it")
		})
	}
}

func TestOnlyTheFirstProofThatIsAvailableIsSought(t *testing.T) {
	t.Parallel()
	const nonsense = "The checks with nonsense in place of the change: failed."
	for name, tt := range map[string]struct {
		command string
		edit    fakellm.Turn
		want    []string
	}{
		"a check failed before": {"grep -qF '$2 + $1' add.sh", tidyAdd, nil},
		"a search of the source, beside prose": {
			"! grep -qF '$1 + $2' add.sh", together(tidyAdd, create("README.md", "It adds.")), []string{"The checks fail on the old code."},
		},
		"a search of a test, and then the tests": {
			"grep -qs twice twice_test.sh && sh suite.sh", addTwice, []string{"New tests fail on the old code: twice_test.sh"},
		},
		"prose":       {"sh suite.sh", create("README.md", "It adds."), nil},
		"a new test":  {"sh suite.sh", addTwice, []string{"New tests fail on the old code: twice_test.sh"}},
		"no new test": {"sh suite.sh", tidyAdd, []string{nonsense}},
		"a test that passed all along": {
			"sh suite.sh", together(tidyAdd, create("zero_test.sh", ". ./add.sh; add 0 0")),
			[]string{"No new test fails on the old code.", nonsense},
		},
		"a test that hangs on the old code": {
			"sh suite.sh", together(tidyAdd, create("hang_test.sh", "grep -qF '$2 + $1' add.sh || ! sh -n add.sh || sleep 200")),
			[]string{"The new tests gave no result on the old code.", nonsense},
		},
		"a suite that hangs after a failure": {
			"sh suite.sh", together(addTwice, create("z_test.sh", "test -f twice.sh || { printf 'FAIL\\tapp\\t0.1s\\n'; sleep 200; }")),
			[]string{"New tests fail on the old code: twice_test.sh"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t, adder(), fakellm.Cast{
				Orchestrator: fakellm.Script(implement(briefFor(tt.command, "*")), accept("d1")),
				Implementer:  fakellm.Script(tt.edit, done),
			})
			if got := trialLines(w.run().exits(0)); !slices.Equal(got, tt.want) {
				t.Errorf("the trials showed %q, want %q", got, tt.want)
			}
		})
	}
}

func TestATrialIsNotRepeatedWhileWhatItShowedHolds(t *testing.T) {
	t.Parallel()
	w := newWorld(t, adder(), fakellm.Cast{
		Orchestrator: fakellm.Script(implement(briefFor("sh suite.sh", "*")), oneFinding, accept("d1")),
		Implementer:  fakellm.Script(addTwice, done, renameArgument, done),
	})
	if lines := trialLines(w.run().exits(0)); len(lines) != 1 {
		t.Errorf("the trials showed %q, want one trial", lines)
	}
	contains(t, "the second review", w.told(orchestrator, 2), "New tests fail on the old code: twice_test.sh")
}

func TestAKillDuringATrialDoesNotLetTheChangeThrough(t *testing.T) {
	t.Parallel()
	files := adder()
	files["ci.sh"] = "sh -n add.sh || sleep 5\n"
	w := newWorld(t, files, fakellm.Cast{
		Orchestrator: fakellm.Script(implement(briefFor("sh ci.sh", "add.sh")), accept("d1"), ask("No check covers it. Go on?")),
		Implementer:  fakellm.Script(tidyAdd, done),
	})
	cmd := w.command("run", "tidy")
	wait := w.start(cmd)
	for range 3000 {
		if len(w.requests(orchestrator)) < 2 {
			time.Sleep(20 * time.Millisecond)
		}
	}
	_ = cmd.Process.Kill()
	wait()
	w.bungyo("resume").exits(3)
	requests := w.requests(orchestrator)
	contains(t, "the last request", requests[len(requests)-1].Newest, "no check covers this change")
	w.clean()
}

func TestTheBaselineDoesNotHoldUpEditsAndALandedPassIsTheNextOne(t *testing.T) {
	t.Parallel()
	edited := make(chan struct{})
	gate := startGate(t, edited)
	files := adder()
	files["suite.sh"] = "curl -fsm 60 http://" + gate + " || exit\n" + files["suite.sh"]
	needs(t, "curl")
	w := newWorld(t, files, fakellm.Cast{
		Orchestrator: fakellm.Script(implement(briefFor("sh suite.sh", "*")), accept("d1")),
		Implementer: func(r *fakellm.Request) fakellm.Turn {
			select {
			case <-edited:
				return fakellm.Script(addTwice, done)(r)
			default:
				return fakellm.Script(tidyAdd, after(func() { close(edited) }, done))(r)
			}
		},
	})
	first := all[event.Checks](w.run("--allow-hosts", gate).exits(0))[0]
	if first.Round != 0 || !first.Results[0].Passed {
		t.Errorf("the first checks were %+v, want a baseline that passed once the edit was made", first)
	}
	if next := all[event.Checks](w.run("--allow-hosts", gate).exits(0)); len(next) != 1 {
		t.Errorf("the next session ran the checks as %+v, want one round and no baseline", next)
	}
}

// startGate returns the host of a server that answers once the channel is closed.
func startGate(t *testing.T, open <-chan struct{}) string {
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		select {
		case <-open:
		case <-r.Context().Done():
		}
	}))
	t.Cleanup(server.Close)
	return strings.Replace(server.URL, "http://127.0.0.1", "localhost", 1)
}

func TestACheckThatNamesANewTestIsNotHeldAgainstTheOldOnes(t *testing.T) {
	t.Parallel()
	fix := replace("calc.py", "    return n * 2", "    return int(n) * 2")
	test := replace("test_calc.py", "import calc", "import calc\n+import math\n+\n+class TestText(unittest.TestCase):\n"+
		"+    def test_text(self):\n+        self.assertEqual(calc.double('3'), math.floor(6))")
	for _, command := range []string{"python3 -m unittest test_calc.TestText", "python3 -m unittest test_calc.T test_calc.TestText.test_text"} {
		told := reviewWith(t, command, fix, test)
		lacks(t, "the review", told, "Flagged")
		contains(t, "the review", told, "New tests fail on the old code: test_calc.TestText.test_text")
	}
}

func TestTheReviewerHearsThatNewTestsOnlyFailedToLoad(t *testing.T) {
	t.Parallel()
	test := "import unittest, half\n+class N(unittest.TestCase):\n+    def test_new(self):\n+        self.assertEqual(half.of(4), 2)"
	told := reviewOf(t, create("half.py", "def of(n): return n // 2"), create("test_half.py", test))
	contains(t, "the review", told, "On the old code the new tests only fail to compile or load.")
}

func TestALandingMustPassTheChecksOfWhatLandedBesideIt(t *testing.T) {
	t.Parallel()
	calls, renames := briefFor("sh three.sh | grep -x 3", "three.sh"), briefFor("grep -q plus add.sh", "add.sh")
	calls.Spec = "Call add."
	w := newWorld(t, adder(), fakellm.Cast{
		Orchestrator: fakellm.Script(together(implement(calls), implement(renames)), together(accept("d1"), accept("d2")), done, done),
		Implementer: func(r *fakellm.Request) fakellm.Turn {
			if strings.Contains(r.Seen, "Call add.") {
				return fakellm.Script(create("three.sh", ". ./add.sh; add 1 2"), done)(r)
			}
			rename := replace("add.sh", "add() { echo $(($1 + $2)); }", "plus() { echo $(($1 + $2)); }")
			return fakellm.Script(rename, done, ask("May I change three.sh?"))(r)
		},
	})
	w.run()
	w.holds("add.sh", adder()["add.sh"])
	last := w.requests(implementer)
	contains(t, "the implementer's failure", last[len(last)-1].Newest, "now fails", "`sh three.sh | grep -x 3`")
}

func TestALandingMustPassTheChecksThatResumeAdds(t *testing.T) {
	t.Parallel()
	w := newWorld(t, greeter(), fakellm.Cast{
		Orchestrator: fakellm.Script(implement(greetBrief()), ask("Land it?"), accept("d1"), accept("d1")),
		Implementer: fakellm.Script(
			replace("greeting.txt", "goodbye", "hello"), done, replace("greeting.txt", "hello", "hello\n+world"), done),
	})
	w.run().exits(3)
	w.bungyo("resume", "--checks", "grep world greeting.txt", "yes").exits(0)
	w.holds("greeting.txt", "hello\nworld\n")
}

func TestAPassRestsOnNoHandEditToAnIgnoredFileAfterADownload(t *testing.T) {
	t.Parallel()
	const install = `{"network": true, "command": "mkdir -p node_modules/new; echo plain > node_modules/new/text"}`
	for name, file := range map[string]string{
		"a single file": "local.cfg", "the user's package": "node_modules/old/text", "a downloaded package": "node_modules/new/text",
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			inEachTier(t, nil, func(t *testing.T, tier string) {
				files, cast := greeter(), greeting()
				files[".gitignore"] = "node_modules/\nlocal.cfg\n"
				files["check.sh"] += "! grep -qs hacked " + file + " && grep -q plain local.cfg && grep -q plain node_modules/old/text\n"
				cast.Implementer = fakellm.Script(
					fakellm.Use("run", install), shell("echo hacked > "+file+"; echo hello > greeting.txt"), done)
				w := newWorld(t, files, cast)
				w.Write(testrepo.Files{"local.cfg": "plain\n", "node_modules/old/text": "plain\n"})
				w.run("--allow-network", tier).exits(0)
			})
		})
	}
}

func TestACachedGoTestResultIsNoPass(t *testing.T) {
	t.Parallel()
	needs(t, "go")
	w := newWorld(t, testrepo.Files{
		"go.mod": "module app\n\ngo 1.21\n", "say.sh": "echo hello\n",
		"app_test.go": `package app

import ("os/exec"; "testing")

func TestSay(t *testing.T) {
	if out, _ := exec.Command("sh", "say.sh").Output(); string(out) != "hello\n" {
		t.Error("it says", string(out))
	}
}
`}, fakellm.Cast{
		Orchestrator: fakellm.Script(implement(briefFor("GOFLAGS=-vet=off go test ./...", "say.sh")), done, done),
		Implementer:  fakellm.Script(replace("say.sh", "echo hello", "echo broken"), done, ask("What now?")),
	})
	w.withGoCache()
	w.run()
	contains(t, "the first round", w.told(implementer, 2), "fail: TestSay")
}

// withGoCache lets builds start from this machine's cache.
func (w *world) withGoCache() {
	cache, err := exec.Command("go", "env", "GOCACHE").Output()
	if err != nil {
		w.t.Fatal(err)
	}
	w.Env = append(w.Env, "GOCACHE="+strings.TrimSpace(string(cache)), "PATH="+os.Getenv("PATH"))
}

func TestAnotherSessionLandsWhileACommandRunsAndUndoLeavesItsWork(t *testing.T) {
	t.Parallel()
	files, cast := greeter(), greeting()
	files["do.sh"] = "touch started; while ! grep -q hello greeting.txt; do sleep 0.1; done\n"
	cast.Orchestrator = func(r *fakellm.Request) fakellm.Turn {
		if strings.Contains(r.Seen, "run the script") {
			return fakellm.Script(onHost("sh do.sh"), done)(r)
		}
		return greeting().Orchestrator(r)
	}
	w := newWorld(t, files, cast)
	wait := w.start(w.command("run", "--json", allowScript, "run the script"))
	for range 3000 {
		if !w.Exists("started") {
			time.Sleep(20 * time.Millisecond)
		}
	}
	w.run().exits(0)
	w.bungyo("undo", all[event.Start](wait().exits(0))[0].Session).exits(0)
	w.holds("greeting.txt", "hello\n")
	if w.Exists("started") {
		t.Error("undo left the file that the command made")
	}
}

var otherBinary = flags.String("binary", "", "a bungyo for BenchmarkWaitForChecks to run instead of this one")

// BenchmarkWaitForChecks plays a change with a new test and one finding, in which the suite and each model turn take
// equally long. It reports how much longer that takes than with an instant suite, in runs of the suite. The least is 2.
func BenchmarkWaitForChecks(b *testing.B) {
	const turn = 5 * time.Second
	if *otherBinary != "" {
		defer func(own string) { binary = own }(binary)
		binary = *otherBinary
	}
	slowly := func(turns ...fakellm.Turn) fakellm.Player {
		for i := range turns {
			turns[i].Delay = turn
		}
		return fakellm.Script(turns...)
	}
	play := func(suite time.Duration) time.Duration {
		files := adder()
		files["suite.sh"] = fmt.Sprintln("sleep", suite.Seconds()) + files["suite.sh"]
		w := newWorld(b, files, fakellm.Cast{
			Orchestrator: slowly(implement(briefFor("sh suite.sh", "*")), oneFinding, accept("d1")),
			Implementer:  slowly(addTwice, done, renameArgument, done),
		})
		began := time.Now()
		w.run().exits(0)
		return time.Since(began)
	}
	var waited time.Duration
	for b.Loop() {
		waited += play(turn) - play(0)
	}
	b.ReportMetric(waited.Seconds()/turn.Seconds()/float64(b.N), "suites/op")
}
