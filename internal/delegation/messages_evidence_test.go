package delegation

import (
	"strings"
	"testing"

	"bungyo/internal/event"
	"bungyo/internal/repo/check"
	"bungyo/internal/repo/check/testlog"
)

func TestOnlyAClaimThatSaysSomethingIsPassedOn(t *testing.T) {
	for claim, want := range map[string]bool{
		"":                            true,
		"Done.":                       true,
		"Implemented as requested!":   false,
		"Not done.":                   false,
		"Done, but I left out (c).":   false,
		"All done except the README.": false,
		"完了しましたが、(c) は省きました。": false,
	} {
		if got := saysOnlyDone(claim); got != want {
			t.Errorf("saysOnlyDone(%q) = %v, want %v", claim, got, want)
		}
	}
}

func TestTheImplementerIsToldWhichOfALintersFindingsAreNew(t *testing.T) {
	before := check.Result{
		Acceptance: event.Acceptance{Command: "ruff check"}, Verdict: check.Failed, ExitCode: 1, Symptoms: []string{"a.py: F401"},
	}
	now := before
	told := func() string {
		r := record{Baseline: []check.Result{before}}
		r.failed(attempt{Results: []check.Result{now}})
		return r.Inbox.Message
	}
	now.Digest = "with other line numbers"
	if got := told(); !strings.Contains(got, "`ruff check` failed before any edit too") {
		t.Errorf("with only old findings, it is told %q", got)
	}
	now.Symptoms = []string{"a.py: F401", "b.py: E501"}
	if got := told(); !strings.Contains(got, "These are new:\nb.py: E501") {
		t.Errorf("with a new finding, it is told %q", got)
	}
}

func TestALongClaimSaysWhereItWasCut(t *testing.T) {
	var r record
	r.Worker.Last.Text = "The cause was a BOM. " + strings.Repeat("More words. ", 100) + "I left the docs."
	got := strings.Join(evidenceLines(&r), "\n")
	for _, want := range []string{"The cause was a BOM.", " [cut] ", "I left the docs."} {
		if !strings.Contains(got, want) {
			t.Errorf("%q lacks %q", got, want)
		}
	}
}

func TestTheAnswerToADisputeLeavesTheChecksOutputAsItIs(t *testing.T) {
	const invitation = `if it is flaky and not your work, dispute with id "checks"`
	failed := check.Result{Verdict: check.Failed, Failed: []string{"TestA"}, Failures: make([]testlog.Failure, 1)}
	for overruled, want := range map[bool]int{false: 2, true: 1} {
		var r record
		r.failed(attempt{Results: []check.Result{failed}, Failure: "The test printed: " + invitation, overruled: overruled})
		if got := r.Inbox.Message; strings.Count(got, invitation) != want || strings.Contains(got, "yours to fix") != overruled {
			t.Errorf("with overruled %t, the implementer is told %q", overruled, got)
		}
	}
}
