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

// These tests pin the older formats: every store that commit 0e0370d (format 1), 43d7efa (format 2) or
// 1948c74 (format 3) wrote must still show, cost, resume and undo. If one fails, add a migration.
// Do not freeze the stores again.

// frozenStore returns the archive of one state.
func frozenStore(format int, state string) string {
	return filepath.Join("testdata", fmt.Sprint("format", format), state+".tar.gz")
}

// inEachFormat runs a test on the archive of one state, in the format that first has it and in each later one.
func inEachFormat(t *testing.T, first int, state string, test func(t *testing.T, archive string)) {
	const lastFrozen = 3
	for format := first; format <= lastFrozen; format++ {
		t.Run(fmt.Sprintf("%s/format%d", state, format), func(t *testing.T) {
			t.Parallel()
			test(t, frozenStore(format, state))
		})
	}
}

// repeatingLast plays turns in order, and the last once more if need be: a migration may show a diff again.
func repeatingLast(script []fakellm.Turn) fakellm.Player {
	if len(script) == 0 {
		return nil
	}
	return fakellm.Sequence(append(slices.Clone(script), script[len(script)-1])...)
}

func TestFrozenSessionsShowCostResumeAndUndo(t *testing.T) {
	t.Parallel()
	formats := map[int]map[string]resumption{1: format1Resumptions(), 2: format2Resumptions(), 3: format3Resumptions()}
	for format, table := range formats {
		for state, r := range table {
			t.Run(fmt.Sprintf("%s/format%d", state, format), func(t *testing.T) {
				t.Parallel()
				r.test(t, frozenStore(format, state))
			})
		}
	}
}

func (r resumption) test(t *testing.T, archive string) {
	w, frozen := thaw(t, archive, fakellm.Cast{
		Orchestrator: repeatingLast(r.lead), Implementer: fakellm.Sequence(r.worker...), Reviewer: fakellm.Sequence(r.reviewer...),
	})
	before := w.Files()
	if strings.HasPrefix(filepath.Base(archive), "landing-") {
		before = frozenFiles()
	}
	contains(t, "the sessions", w.bungyo("sessions").exits(0).stdout, r.status, cmp.Or(r.title, "make the change"))
	w.costsAsFrozen(frozen)
	if len(r.shows) > 0 {
		contains(t, "the record", w.bungyo("show", "--full").exits(0).stdout, r.shows...)
	}

	o := w.bungyo(append([]string{"resume", "--json"}, r.args...)...).exits(0)
	if o.Status != event.Done || strings.TrimSuffix(o.Answer, saysFixed) != reply {
		t.Errorf("it ended as %s with the answer %q, want %s and %q", o.Status, o.Answer, event.Done, reply)
	}
	w.played(orchestrator, len(r.lead), r.leadSees)
	w.played(implementer, len(r.worker), r.workerSees)
	w.played(reviewer, len(r.reviewer), nil)
	w.hasFiles("after the resume", changed(before, r.lands))
	w.billAddsUp(frozen, o)
	contains(t, "the record after the resume", w.bungyo("show").exits(0).stdout, "landed")
	if r.also != nil {
		r.also(w)
	}

	w.bungyo("undo", cmp.Or(r.delegation, "d1")).exits(0)
	w.hasFiles("after the undo", before)
}

func TestFrozenLandingIsUndoneWithoutAResume(t *testing.T) {
	t.Parallel()
	for state, exit := range map[string]int{
		"landed": 0, "landing-after": 0, "landing-before": 1, "landing-swapping": 1, "undone": 1, "saved": 1, "review": 1,
	} {
		inEachFormat(t, 1, state, func(t *testing.T, archive string) {
			w, _ := thaw(t, archive, fakellm.Cast{})
			w.bungyo("undo").exits(exit)
			w.hasFiles("after the undo", frozenFiles())
		})
	}
}

func TestFrozenLandingIsCommittedOnce(t *testing.T) {
	t.Parallel()
	committedOnce := func(exit int) func(*testing.T, string) {
		return func(t *testing.T, archive string) {
			w, _ := thaw(t, archive, fakellm.Cast{})
			w.bungyo("commit", "-m", "Say hello").exits(exit)
			if got := w.Git("log", "--format=%s"); got != "Say hello\nStart" {
				t.Errorf("the history is %q, want one commit of the change", got)
			}
			w.clean()
		}
	}
	inEachFormat(t, 1, "landed", committedOnce(0))
	inEachFormat(t, 2, "committed", committedOnce(1))
}

func TestFrozenYesToALandingIsNotAskedForAgain(t *testing.T) {
	t.Parallel()
	inEachFormat(t, 2, "approved", func(t *testing.T, archive string) {
		w, _ := thaw(t, archive, fakellm.Cast{})
		term := w.terminal("--continue", "--confirm")
		term.Expect("Press enter to go on")
		term.Type("\r")
		term.Expect("d1 landed")
		lacks(t, "the terminal", term.Text(), "Land d1?")
		w.holds("greeting.txt", "hello\n")
	})
}

func TestFrozenSavedSessionStillLeavesOnlyAPatch(t *testing.T) {
	t.Parallel()
	inEachFormat(t, 1, "saved", func(t *testing.T, archive string) {
		w, frozen := thaw(t, archive, fakellm.Cast{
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
	})
}

func TestFrozenServedSessionIsFinishedByANewServer(t *testing.T) {
	t.Parallel()
	inEachFormat(t, 1, "hosted", func(t *testing.T, archive string) {
		w, frozen := thaw(t, archive, fakellm.Cast{})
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
	})
}

// Only an evaluation has a model work alone.
func TestFrozenEvaluationOfAModelAloneGoesOn(t *testing.T) {
	t.Parallel()
	inEachFormat(t, 1, "solo", func(t *testing.T, archive string) {
		w, frozen := thaw(t, archive, fakellm.Cast{Implementer: fakellm.Sequence(done)})
		w.costsAsFrozen(frozen)

		results := w.eval(0, "--arms", "implementer", "--commits", "1")
		wantScores(t, results, "1/1")
		if earlier := gjson.GetBytes(frozen.Cost, "total.cost_usd").Num; results.Spent() <= earlier {
			t.Errorf("the evaluation spent $%v, want more than the $%v that was frozen", results.Spent(), earlier)
		}
	})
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
		got := gjson.Get(now, path)
		onlyRounded := got.Type == gjson.Number && was.Type == gjson.Number && math.Abs(got.Num-was.Num) < 1e-10
		if got.String() != was.String() && !onlyRounded {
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
