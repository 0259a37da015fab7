package e2e

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"bungyo/internal/event"
	"bungyo/internal/fakellm"
	"bungyo/internal/testkit/testrepo"
)

// These tests pin format 1: every store that commit 0e0370d wrote must still show, cost, resume
// and undo. If one fails, add a migration. Do not freeze the stores again.

func format1(name string) string { return filepath.Join("testdata", "format1", name+".tar.gz") }

// frozenParts is how many files a landing that was cut short adds.
const frozenParts = 40

// removed stands for a file that a change deletes.
const removed = "<removed>"

func turns(all ...fakellm.Turn) []fakellm.Turn { return all }

// A resumption is how a frozen session goes on to its end.
type resumption struct {
	// status is what `sessions` says at first, and shows what `show --full` says.
	status string
	shows  []string
	// args follow `resume`.
	args []string
	// lead and worker are the turns of the orchestrator and of the implementer. All must be needed.
	lead, worker []fakellm.Turn
	// leadSees and workerSees must be in what those roles are sent.
	leadSees, workerSees []string
	// lands is what the resumed session changes, in d1 unless delegation names another.
	delegation string
	lands      testrepo.Files
}

func format1Resumptions() map[string]resumption {
	const spec = "Make the greeting hello."
	hello := testrepo.Files{"greeting.txt": "hello\n"}
	greet := turns(replace("greeting.txt", "goodbye", "hello"), done)
	finishGreeting := turns(replace("greeting.txt", "hi", "hello"), done)
	approve := accept("d1")
	withParts := maps.Clone(hello)
	for i := range frozenParts {
		withParts[fmt.Sprint("parts/", i+1)] = "part\n"
	}
	nextRequest := func(status string, shows ...string) resumption {
		return resumption{
			status: status, shows: append(shows, spec, "+hello"), args: []string{"now renew a"},
			lead:     turns(implement(renew("a.txt")), accept("d2")),
			worker:   turns(replace("a.txt", "old", "new"), done),
			leadSees: []string{"make the change", "now renew a"},
			lands:    testrepo.Files{"a.txt": "new\n"}, delegation: "d2",
		}
	}
	cutShortLanding := resumption{status: "interrupted", shows: []string{spec, "+hello"}, lands: withParts}

	return map[string]resumption{
		"working": {
			status: "interrupted", shows: []string{spec},
			lead: turns(approve), worker: finishGreeting, workerSees: []string{spec}, lands: hello,
		},
		"checking": {
			status: "interrupted", shows: []string{spec},
			lead: turns(approve), leadSees: []string{"+hello"}, lands: hello,
		},
		"review": {
			status: "interrupted", shows: []string{spec, "sh check.sh", "+hello"},
			lead: turns(approve), leadSees: []string{"+hello"}, lands: hello,
		},
		"review-paged": {
			status: "interrupted", shows: []string{spec, "big.txt"},
			lead: turns(approve, approve, approve, approve), leadSees: []string{"page 1 of 3", "+hello"},
			lands: testrepo.Files{"greeting.txt": "hello\n", "big.txt": strings.Repeat("a line of the big file\n", 12000)},
		},
		"review-flagged": {
			status: "interrupted", shows: []string{spec, "test_app.py"},
			lead:  turns(approve, use("review", verdict{ID: "d1", Findings: []event.Finding{}, Confirm: true, Reply: reply})),
			lands: testrepo.Files{"greeting.txt": "hello\n", "test_app.py": removed},
		},
		"sent-back": {
			status: "interrupted", shows: []string{spec, "Say there."},
			lead: turns(approve), leadSees: []string{"+there"},
			// The first claim to be done must be refused, because the finding is still open.
			worker:     turns(done, replace("greeting.txt", "hello", "hello\n+there"), done),
			workerSees: []string{"Say there.", "no finding is disputed"},
			lands:      testrepo.Files{"greeting.txt": "hello\nthere\n"},
		},
		"questions": {
			status: "interrupted", shows: []string{spec, "Which word?"},
			lead: turns(revise("The usual word."), approve), leadSees: []string{"Which word?"},
			worker: finishGreeting, workerSees: []string{"The usual word."}, lands: hello,
		},
		"stuck": {
			status: "failed", shows: []string{spec, "stuck"}, args: []string{"try again"},
			lead:   turns(revise("Not hi."), approve),
			worker: finishGreeting, workerSees: []string{"Not hi."}, lands: hello,
		},
		"setup-fault": {
			status: "question", shows: []string{spec, "no-such-runner"}, args: []string{"with check.sh"},
			lead:   turns(fakellm.Use("revise", `{"id": "d1", "spec": "", "acceptance": [{"command": "sh check.sh"}]}`), approve),
			worker: greet, leadSees: []string{"with check.sh"}, lands: hello,
		},
		"conflict": {
			status: "question", shows: []string{spec, "conflict"}, args: []string{"both"},
			lead:       turns(revise("Keep both."), approve),
			workerSees: []string{"conflict markers"},
			// The first claim to be done must be refused, because the markers are still there.
			worker: turns(done, shell("grep -x -e hello -e mine greeting.txt > t; mv t greeting.txt"), done),
			lands:  testrepo.Files{"greeting.txt": "hello\nmine\n"},
		},
		"landing-before":   cutShortLanding,
		"landing-swapping": cutShortLanding,
		"landing-after":    cutShortLanding,
		"landed":           nextRequest("done", "landed"),
		"discarded":        nextRequest("failed", "discarded"),
		"undone":           nextRequest("done", "undone"),
		"asked": {
			status: "question", args: []string{"the usual word"},
			lead: turns(implement(greetBrief()), approve), leadSees: []string{"make the change", "the usual word"},
			worker: greet, lands: hello,
		},
		"out-of-budget": {
			status: "budget", shows: []string{spec, "gpt-5.6-terra"}, args: []string{"--budget", "5"},
			lead: turns(approve), worker: finishGreeting, lands: hello,
		},
		"plan":  {status: "done", lead: turns(approve), worker: greet, workerSees: []string{spec}, lands: hello},
		"batch": {status: "interrupted", lead: turns(approve), worker: greet, workerSees: []string{spec}, lands: hello},
		"compacted": {
			status: "interrupted", shows: []string{spec, "+hello"},
			lead: turns(approve, approve), leadSees: []string{"make the change", "+hello"}, lands: hello,
		},
	}
}

// repeatingLast plays turns in order, and the last once more if need be: a migration may show a diff again.
func repeatingLast(script []fakellm.Turn) fakellm.Player {
	if len(script) == 0 {
		return nil
	}
	return fakellm.Sequence(append(slices.Clone(script), script[len(script)-1])...)
}

func TestFormat1SessionsShowCostResumeAndUndo(t *testing.T) {
	t.Parallel()
	for name, r := range format1Resumptions() {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			cast := fakellm.Cast{Orchestrator: repeatingLast(r.lead), Implementer: fakellm.Sequence(r.worker...)}
			w, frozen := thaw(t, format1(name), cast)
			before := w.Files()
			if strings.HasPrefix(name, "landing-") {
				before = frozenFiles()
			}
			contains(t, "the sessions", w.bungyo("sessions").exits(0).stdout, r.status, "make the change")
			w.costsAsFrozen(frozen)
			if len(r.shows) > 0 {
				contains(t, "the record", w.bungyo("show", "--full").exits(0).stdout, r.shows...)
			}

			o := w.bungyo(append([]string{"resume", "--json"}, r.args...)...).exits(0)
			if o.Status != event.Done || o.Answer != reply {
				t.Errorf("it ended as %s with the answer %q, want %s and %q", o.Status, o.Answer, event.Done, reply)
			}
			w.played(orchestrator, len(r.lead), r.leadSees)
			w.played(implementer, len(r.worker), r.workerSees)
			w.hasFiles("after the resume", changed(before, r.lands))
			w.billAddsUp(frozen, o)
			contains(t, "the record after the resume", w.bungyo("show").exits(0).stdout, "landed")

			w.bungyo("undo", cmp.Or(r.delegation, "d1")).exits(0)
			w.hasFiles("after the undo", before)
		})
	}
}

func TestFormat1LandingIsUndoneWithoutAResume(t *testing.T) {
	t.Parallel()
	for name, exit := range map[string]int{
		"landed": 0, "landing-after": 0, "landing-before": 1, "landing-swapping": 1, "undone": 1, "saved": 1, "review": 1,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w, _ := thaw(t, format1(name), fakellm.Cast{})
			w.bungyo("undo").exits(exit)
			w.hasFiles("after the undo", frozenFiles())
		})
	}
}

func TestFormat1SavedSessionStillLeavesOnlyAPatch(t *testing.T) {
	t.Parallel()
	w, frozen := thaw(t, format1("saved"), fakellm.Cast{
		Orchestrator: repeatingLast(turns(implement(renew("a.txt")), accept("d2"))),
		Implementer:  renewing(nil),
	})
	w.costsAsFrozen(frozen)
	contains(t, "the record", w.bungyo("show", "--full").exits(0).stdout, "saved", "+hello")

	o := w.bungyo("resume", "--json", "now renew a").exits(0)
	w.billAddsUp(frozen, o)
	w.clean()
	if len(o.Patches) != 1 {
		t.Fatalf("the patches are %q, want one", o.Patches)
	}
	w.Git("apply", o.Patches[0])
	w.hasFiles("with the patch", changed(frozenFiles(), testrepo.Files{"greeting.txt": "hello\n", "a.txt": "new\n"}))
}

func TestFormat1ServedSessionIsFinishedByANewServer(t *testing.T) {
	t.Parallel()
	w, frozen := thaw(t, format1("hosted"), fakellm.Cast{})
	w.costsAsFrozen(frozen)
	contains(t, "the record", w.bungyo("show", "--full").exits(0).stdout, "Make the greeting hello.", "+hello")
	contains(t, "the sessions", w.bungyo("sessions").exits(0).stdout, "over MCP")
	session := gjson.Get(w.bungyo("cost", "--json").exits(0).stdout, "rows.0.session").Str

	h := w.serve()
	result := h.result(accept(session + "/d1"))
	if strings.Contains(result.text, "+hello") { // a migration may show the diff again
		result = h.result(accept(session + "/d1"))
	}
	result.says("has landed")
	w.holds("greeting.txt", "hello\n")
	w.bungyo("undo").exits(0)
	w.clean()
}

// Only an evaluation has a model work alone.
func TestFormat1EvaluationOfAModelAloneGoesOn(t *testing.T) {
	t.Parallel()
	w, frozen := thaw(t, format1("solo"), fakellm.Cast{Implementer: fakellm.Sequence(done)})
	w.costsAsFrozen(frozen)

	results := w.eval(0, "--arms", "implementer", "--commits", "1")
	wantScores(t, results, "1/1")
	if earlier := gjson.GetBytes(frozen.Cost, "total.cost_usd").Num; results.Spent() <= earlier {
		t.Errorf("the evaluation spent $%v, want more than the $%v that was frozen", results.Spent(), earlier)
	}
}

func changed(files, changes testrepo.Files) testrepo.Files {
	files = maps.Clone(files)
	maps.Copy(files, changes)
	maps.DeleteFunc(files, func(_, content string) bool { return content == removed })
	return files
}

func (w *world) hasFiles(when string, want testrepo.Files) {
	w.t.Helper()
	if got := w.Files(); !maps.Equal(got, want) {
		w.t.Errorf("%s the files are\n%.60q\nwant\n%.60q", when, got, want)
	}
}

// played fails the test unless a role had at least n requests, which together held these texts.
func (w *world) played(role string, n int, sees []string) {
	w.t.Helper()
	requests := w.requests(role)
	if len(requests) < n {
		w.t.Errorf("the role with the %s tool had %d requests, want at least %d", role, len(requests), n)
	}
	for _, text := range sees {
		if !slices.ContainsFunc(requests, func(r *fakellm.Request) bool { return strings.Contains(r.Seen, text) }) {
			w.t.Errorf("the role with the %s tool was never sent %q", role, text)
		}
	}
}

// costsAsFrozen fails the test unless the cost report has every value that it had when the store was frozen.
func (w *world) costsAsFrozen(frozen manifest) {
	w.t.Helper()
	now := w.bungyo(costReport()...).exits(0).stdout
	var compare func(path string, was gjson.Result)
	compare = func(path string, was gjson.Result) {
		if was.IsArray() || was.IsObject() {
			was.ForEach(func(key, value gjson.Result) bool {
				compare(path+"."+key.String(), value)
				return true
			})
			return
		}
		if got := gjson.Get(now, path); got.String() != was.String() {
			w.t.Errorf("the cost report has %s at %s, and had %s", got.Raw, path, was.Raw)
		}
	}
	compare("@this", gjson.ParseBytes(frozen.Cost))
}

// billAddsUp fails the test unless the result and the cost report both hold the frozen bill plus the new usage.
func (w *world) billAddsUp(frozen manifest, o outcome) {
	w.t.Helper()
	const total = "total.cost_usd"
	want := gjson.GetBytes(frozen.Cost, total).Num
	if want == 0 {
		w.t.Fatalf("the frozen cost report has no %s: %s", total, frozen.Cost)
	}
	for _, u := range all[event.Usage](o) {
		want += *u.CostUSD
	}
	if math.Abs(o.KnownUSD-want) > 1e-6 {
		w.t.Errorf("the result's bill is $%v, want $%v", o.KnownUSD, want)
	}
	if got := gjson.Get(w.bungyo(costReport()...).exits(0).stdout, total).Num; math.Abs(got-want) > 1e-6 {
		w.t.Errorf("the cost report's total is $%v, want $%v", got, want)
	}
}
