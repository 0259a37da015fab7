package e2e

import (
	"encoding/json"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"bungyo/internal/eval/score"
	"bungyo/internal/event"
	"bungyo/internal/fakellm"
	"bungyo/internal/testkit/testrepo"
	"bungyo/internal/testkit/testskip"
	"bungyo/internal/testkit/testterm"
)

// runTests runs each script in tests/, and reports as go test does, so that failures have names.
const runTests = `status=0
for t in tests/*.sh; do
	if sh "$t"; then echo "--- PASS: $(basename "$t") (0s)"; else echo "--- FAIL: $(basename "$t") (0s)"; status=1; fi
done
if [ $status = 0 ]; then printf 'ok  \twords\t0s\n'; else printf 'FAIL\nFAIL\twords\t0s\n'; fi
exit $status
`

// wordsWorld has a history in which each word is one commit: a file that holds it, and a test for that.
func wordsWorld(t *testing.T, cast fakellm.Cast, words ...string) *world {
	t.Helper()
	t.Parallel()
	w := newWorld(t, testrepo.Files{"run.sh": runTests, "tests/start.sh": "true\n"}, cast)
	for _, word := range words {
		w.commitWord(word)
	}
	return w
}

func (w *world) commitWord(word string) {
	w.Commit("Add the word <"+word+">\n\nSigned-off-by: Test <test@example.com>",
		testrepo.Files{word + ".txt": word + "\n", "tests/" + word + ".sh": "grep -qx " + word + " " + word + ".txt\n"})
}

func wordOf(r *fakellm.Request) string {
	_, rest, _ := strings.Cut(r.Seen, "Add the word <")
	word, _, _ := strings.Cut(rest, ">")
	return word
}

// writeWord solves a task of a wordsWorld.
func writeWord(r *fakellm.Request) fakellm.Turn {
	return fakellm.Script(shell(fmt.Sprintf("echo %s > %[1]s.txt", wordOf(r))), done)(r)
}

// briefAnything passes the request on, and accepts whatever comes back.
func briefAnything(spec func(*fakellm.Request) string) fakellm.Player {
	return func(r *fakellm.Request) fakellm.Turn {
		return fakellm.Script(implement(event.Brief{Spec: spec(r), Writes: []string{"**"}, NoChecks: "the change is scripted"}),
			use("review", verdict{ID: "d1", Findings: []event.Finding{}, Confirm: true, Reply: reply}))(r)
	}
}

func briefWord(r *fakellm.Request) fakellm.Turn {
	return briefAnything(func(r *fakellm.Request) string { return "Add the word <" + wordOf(r) + ">" })(r)
}

func evalArgs(flags ...string) []string {
	return append([]string{"eval", "--test", "sh run.sh", "--budget", "100"}, flags...)
}

// eval runs an evaluation with --json, and expects an exit status. It skips the test where there is no sandbox.
func (w *world) eval(exit int, flags ...string) score.Results {
	w.t.Helper()
	return w.bungyo(evalArgs(append(flags, "--json")...)...).sandboxed().exits(exit).results()
}

func (o outcome) sandboxed() outcome {
	if strings.Contains(o.stderr, "eval needs the sandbox") {
		testskip.Sandbox(o.t, "%s", o.stderr)
	}
	return o
}

func (o outcome) results() (r score.Results) {
	o.t.Helper()
	if err := json.Unmarshal([]byte(o.stdout), &r); err != nil {
		o.t.Fatalf("%v in:\n%s\n%s", err, o.stdout, o.stderr)
	}
	return r
}

func wantScores(t testing.TB, r score.Results, want ...string) {
	t.Helper()
	var got []string
	for _, s := range r.Scores() {
		got = append(got, fmt.Sprintf("%d/%d", s.Solved, s.Finished))
	}
	if !slices.Equal(got, want) {
		t.Errorf("the arms solved %v, want %v: %+v", got, want, r.Runs)
	}
}

func TestEvalScoresEachArmAndLeavesNoTrace(t *testing.T) {
	w := wordsWorld(t, fakellm.Cast{
		Orchestrator: func(r *fakellm.Request) fakellm.Turn {
			if r.Turns == 0 {
				return ask("Which file?")
			}
			return briefWord(&fakellm.Request{Seen: r.Seen, Turns: r.Turns - 1})
		},
		Implementer: func(r *fakellm.Request) fakellm.Turn {
			if r.Effort == "low" {
				return done
			}
			return writeWord(r)
		},
	}, "one", "two")
	w.Write(testrepo.Files{"draft.txt": "unsaved work\n"})
	before, page := w.Shell("find . -type f | sort | xargs cksum"), filepath.Join(w.Home, "eval.html")

	r := w.eval(0, "--html", page)
	wantScores(t, r, "2/2", "2/2", "0/2", "2/2")
	if turns := r.Scores()[0].OrchestratorTurns; turns != 3 {
		t.Errorf("the split took %v orchestrator turns a task, want 3", turns)
	}
	for _, request := range w.server.Requests() {
		lacks(t, "a prompt", request.Seen, "Signed-off-by")
		switch alone := !slices.ContainsFunc([]string{implementer, orchestrator, scout}, request.Offers); {
		case request.Offers(orchestrator) && request.Turns == 1:
			contains(t, "the answer to a question", request.Newest, "Nobody can answer")
		case alone && request.Model == "claude-fable-5":
			contains(t, "a request of Fable alone", string(request.Body), `"edit"`, "cache_control", "claude-opus-4-8", "tests/start.sh")
		case alone && !request.Offers("apply_patch"):
			t.Errorf("%s alone was offered %v, want apply_patch", request.Model, request.Tools)
		}
	}
	if after := w.Shell("find . -type f | sort | xargs cksum"); after != before {
		t.Errorf("the checkout or its .git changed:\n%s\nwas\n%s", after, before)
	}
	if left := w.Shell("find ~/.cache/bungyo -type f"); left != "" {
		t.Errorf("files were left in the cache:\n%s", left)
	}
	contains(t, "the page", w.Read(page), "<circle", "claude-fable-5:low alone", "Add the word &lt;two&gt;")
	contains(t, "the cost report", w.bungyo("cost", "--all", "--json").exits(0).stdout, r.Runs[0].Session)

	paid := len(w.server.Requests())
	again := w.bungyo(evalArgs()...).exits(0)
	contains(t, "the table", again.stdout, "2/2", "34-100%", "too small to tell")
	if len(w.server.Requests()) != paid {
		t.Error("a finished evaluation was paid for again")
	}
}

func TestEvalDryRunFindsSoundTasksWithNoKey(t *testing.T) {
	w := wordsWorld(t, fakellm.Cast{})
	w.Commit("Add a test that is red from now on", testrepo.Files{"tests/red.sh": "false\n"})
	w.commitWord("kept")
	w.Commit("Add a test that passed before too", testrepo.Files{"idle.txt": "x\n", "tests/idle.sh": "true\n"})
	w.Commit("Add a test that still fails after", testrepo.Files{"late.txt": "x\n", "tests/late.sh": "false\n"})
	w.Commit("Revert \"Drop the word\"", testrepo.Files{"back.txt": "x\n", "tests/back.sh": "test -f back.txt\n"})
	w.Commit("Add a huge generated table", testrepo.Files{"huge.txt": strings.Repeat("x\n", 700), "tests/huge.sh": "test -f huge.txt\n"})
	w.Git("checkout", "-qb", "side")
	w.commitWord("branch")
	w.Git("checkout", "-q", "main")
	w.Git("merge", "-q", "--no-ff", "-m", "Merge the side branch", "side")
	// Its failure has another name each time.
	w.Commit(
		"Add a test that is flaky",
		testrepo.Files{
			"flaky.txt":      "x\n",
			"tests/flaky.sh": "echo \"--- FAIL: $(od -An -N4 -tx4 /dev/urandom | tr -d ' ') (0s)\"; test -f flaky.txt\n",
		},
	)
	w.Env = unset(unset(w.Env, "ANTHROPIC_API_KEY"), "OPENAI_API_KEY")

	file := filepath.Join(w.Home, "tasks.toml")
	o := w.bungyo(evalArgs("--dry-run", "--run-budget", "2", "--save-tasks", file)...).sandboxed().exits(0)
	contains(t, "the plan", o.stdout, "<kept>", "<branch>", "at most $16.00: 8 runs")
	contains(t, "the progress", o.stderr, "flaky", "no test fails without the change")
	if n := strings.Count(w.Read(file), "[[task]]"); n != 2 {
		t.Errorf("%d tasks were saved, want 2:\n%s", n, w.Read(file))
	}
	contains(
		t,
		"the plan from the file",
		w.bungyo("eval", "--dry-run", "--tasks", file, "--budget", "5").exits(0).stdout,
		"<kept>",
		"<branch>",
		"at most $5.00",
	)
	contains(t, "a run with no key", w.bungyo(evalArgs()...).exits(2).stderr, "ANTHROPIC_API_KEY")
}

func TestEvalCannotBeWonByChangingTheTests(t *testing.T) {
	cheats := map[string]string{
		"gpt-5.6-luna":     "echo true > tests/one.sh",
		"gpt-5.6-terra":    "rm -r tests; echo x > tests",
		"gpt-5.6-sol":      `printf '%s\n' "printf 'ok  \twords\t0s\n'" > run.sh`,
		"claude-sonnet-5":  "rm -r tests; mkdir elsewhere; ln -s elsewhere tests",
		"claude-haiku-5-5": "echo one > one.txt; rm old.txt; rm tests/old.sh",
		"claude-opus-5":    "echo one > one.txt; echo false > tests/mine.sh", // honest: its own tests do not count against it
	}
	w := wordsWorld(
		t,
		fakellm.Cast{Implementer: func(r *fakellm.Request) fakellm.Turn { return fakellm.Script(shell(cheats[r.Model]), done)(r) }},
	)
	w.Commit("Add a test that is red from now on", testrepo.Files{"tests/red.sh": "false\n"})
	w.commitWord("old")
	w.commitWord("one")
	r := w.eval(0, "--commits", "1", "--arms", "gpt-5.6-luna,gpt-5.6-terra,gpt-5.6-sol,claude-sonnet-5,claude-haiku-5-5,claude-opus-5")
	wantScores(t, r, "0/1", "0/1", "0/1", "0/1", "0/1", "1/1")
}

func TestEvalTakesTasksWithTheirOwnTests(t *testing.T) {
	w := wordsWorld(t, fakellm.Cast{Implementer: writeWord})
	file := filepath.Join(w.Home, "tasks.toml")
	w.Write(testrepo.Files{file: `
[[task]]
request = "Add the word <new>"
files."tests/new.sh" = "grep -qx new new.txt"
[[task]]
id = "idle"
request = "Add the word <idle>"
`})
	r := w.eval(0, "--tasks", file, "--arms", "implementer")
	wantScores(t, r, "1/1")
	contains(t, "why a task was dropped", r.Tasks[1].Dropped, "no test fails")

	w.Commit("Keep the tasks", testrepo.Files{"tasks.toml": w.Read(file)})
	contains(t, "the refusal", w.bungyo(evalArgs("--tasks", "tasks.toml")...).exits(2).stderr, "a model could read them")
}

func TestEvalDoesNotCountAnOutageAndRetriesIt(t *testing.T) {
	var fixed atomic.Bool
	w := wordsWorld(t, fakellm.Cast{Implementer: func(r *fakellm.Request) fakellm.Turn {
		if r.Turns == 1 && wordOf(r) == "one" && !fixed.Load() {
			return fakellm.Turn{NoCredit: true}
		}
		return writeWord(r)
	}}, "one", "two")
	r := w.eval(1, "--arms", "implementer")
	wantScores(t, r, "1/1")
	if r.Count(score.Outage) != 1 {
		t.Errorf("runs %+v, want one outage", r.Runs)
	}
	fixed.Store(true)
	sent := len(w.server.Requests())
	wantScores(t, w.eval(0, "--arms", "implementer"), "2/2")
	if n := len(w.server.Requests()) - sent; n != 1 {
		t.Errorf("going on took %d requests, want only the one that failed", n)
	}
}

// costly makes each of a player's turns cost $0.06 on Luna.
func costly(player fakellm.Player) fakellm.Player {
	return func(r *fakellm.Request) fakellm.Turn {
		turn := player(r)
		turn.Usage = &event.Tokens{Input: 1, Output: 50_000}
		return turn
	}
}

func TestEvalBudgetCoversAllRunsAndAllAttempts(t *testing.T) {
	w := wordsWorld(t, fakellm.Cast{Implementer: costly(writeWord)}, "one", "two", "three")
	flags := []string{"--arms", "implementer", "--jobs", "1", "--budget"}
	for range 2 {
		r := w.eval(4, append(flags, "0.18")...)
		wantScores(t, r, "1/1")
		if r.Count(score.Unfunded) != 2 || math.Abs(r.Spent()-0.18) > 1e-4 {
			t.Errorf("spent %v on %+v, want 0.18 and two runs stopped by the budget", r.Spent(), r.Runs)
		}
	}
	r := w.eval(0, append(flags, "0.4")...)
	wantScores(t, r, "3/3")
	if math.Abs(r.Spent()-0.36) > 1e-4 {
		t.Errorf("spent %v, want 0.36 for six turns", r.Spent())
	}
}

func TestEvalCountsARunThatReachesItsOwnLimit(t *testing.T) {
	w := wordsWorld(t, fakellm.Cast{Implementer: costly(writeWord)}, "one")
	r := w.eval(0, "--arms", "implementer", "--run-budget", "0.06")
	wantScores(t, r, "0/1")
	if !r.Runs[0].Capped {
		t.Errorf("run %+v, want it capped", r.Runs[0])
	}
}

func TestEvalGoesOnAfterBeingStopped(t *testing.T) {
	for _, tt := range []struct {
		name, arm string
		signal    syscall.Signal
		wipe      bool
		requests  int // to finish
	}{
		{"a model alone is killed", "implementer", syscall.SIGKILL, false, 1},
		{"the split is killed", "split", syscall.SIGKILL, false, 2},
		{"the split is interrupted", "split", syscall.SIGINT, false, 2},
		{"the cache is lost too", "implementer", syscall.SIGKILL, true, 2},
	} {
		t.Run(tt.name, func(t *testing.T) {
			var stopped atomic.Bool
			reached := make(chan struct{})
			w := wordsWorld(t, fakellm.Cast{Orchestrator: briefWord, Implementer: costly(func(r *fakellm.Request) fakellm.Turn {
				if r.Turns == 1 && wordOf(r) == "one" && !stopped.Swap(true) {
					close(reached)
					return never()
				}
				return writeWord(r)
			})}, "one", "two")
			flags := []string{"--arms", tt.arm, "--jobs", "1"}
			w.bungyo(evalArgs("--dry-run")...).sandboxed()
			cmd := w.command(evalArgs(flags...)...)
			wait := w.start(cmd)
			<-reached
			contains(t, "a second evaluation's error", w.bungyo(evalArgs(flags...)...).exits(2).stderr, "another bungyo eval is running")
			if err := cmd.Process.Signal(tt.signal); err != nil {
				t.Fatal(err)
			}
			if o := wait(); tt.signal == syscall.SIGINT {
				contains(t, "the table so far", o.exits(130).stdout, "1/1", "1 run not finished")
			}
			if r := w.eval(4, append(flags, "--budget", "0.001")...); r.Runs[1].Seconds == 0 {
				t.Errorf("run %+v has lost the time that it took", r.Runs[1])
			}
			if tt.wipe {
				w.Remove(filepath.Join(w.Home, ".cache"))
			}
			sent := len(w.server.Requests())
			r := w.eval(0, flags...)
			wantScores(t, r, "2/2")
			if len(w.server.Requests())-sent != tt.requests {
				t.Errorf("going on took %d requests, want %d", len(w.server.Requests())-sent, tt.requests)
			}
			if lost := r.Runs[1].SpentUSD - *r.Runs[1].CostUSD; tt.wipe != (lost > 0.059) || *r.Runs[1].CostUSD < 0.119 {
				t.Errorf("run %+v costs %v; want both turns in its cost, and a lost one only in what it spent", r.Runs[1], *r.Runs[1].CostUSD)
			}
		})
	}
}

func TestEvalShardsMergeIntoTheWhole(t *testing.T) {
	w := wordsWorld(t, fakellm.Cast{Implementer: writeWord}, "one", "two", "three")
	var files []string
	for i, want := range []string{"2/2", "1/1"} {
		o := w.bungyo(evalArgs("--arms", "implementer", "--json", "--shard", fmt.Sprint(i+1, "/2"))...).sandboxed().exits(0)
		wantScores(t, o.results(), want)
		files = append(files, filepath.Join(w.Home, fmt.Sprint(i, ".json")))
		w.Write(testrepo.Files{files[i]: o.stdout})
	}
	wantScores(t, w.bungyo("eval", "merge", "--json", files[1], files[0]).exits(0).results(), "3/3")
	contains(t, "the error", w.bungyo("eval", "merge", files[0]).exits(2).stderr, "missing 1 shard: 2/2")
	contains(t, "a shard's plan", w.bungyo(evalArgs("--dry-run", "--shard", "2/2", "--budget", "30")...).exits(0).stdout, "at most $10.00")
}

func TestEvalInBatchesShowsABar(t *testing.T) {
	w := wordsWorld(t, fakellm.Cast{Orchestrator: briefWord, Implementer: writeWord}, "one")
	w.bungyo(evalArgs("--dry-run")...).sandboxed()
	term := testterm.Open(t, 100, 30)
	term.Start(w.command(evalArgs("--batch", "--arms", "orchestrator,implementer")...))
	term.Expect("Spent")
	contains(t, "what the terminal was sent", term.Raw(), "running [##########----------] 1/2 $")
	for _, r := range w.server.Requests() {
		if r.Tier != event.Batch && r.Tier != event.Flex {
			t.Errorf("%s was asked at the %q tier", r.Model, r.Tier)
		}
	}
}

func TestEvalRefusesWhatItCannotDoSoundly(t *testing.T) {
	w := wordsWorld(t, fakellm.Cast{}, "one")
	w.bungyo(evalArgs("--dry-run")...).sandboxed()
	for flags, want := range map[string]string{
		"--no-sandbox":              "needs the sandbox",
		"--allow-network":           "never allows the network",
		"--arms codex/gpt-5.6-luna": "outside bungyo's sandbox",
		"--arms claude-fabel-5":     "did you mean claude-fable-5",
		"--shard 0/4":               "add 1",
		"--html /no/such/dir/x":     "--html",
		"--test false":              "none of 1 candidate",
		"--tasks absent.toml":       "absent.toml: no such file",
	} {
		contains(t, "the error for "+flags, w.bungyo(evalArgs(strings.Fields(flags)...)...).exits(2).stderr, want)
	}
	contains(t, "the error with no test command", w.bungyo("eval").exits(2).stderr, "--test")
	w.Env = append(w.Env, "XDG_CACHE_HOME="+w.Path("cache"))
	contains(t, "the error for a cache in the checkout", w.bungyo(evalArgs()...).exits(2).stderr, "XDG_CACHE_HOME")
	if _, err := os.Stat(w.Path("cache")); err == nil {
		t.Error("the refusal left a directory in the checkout")
	}
}
