package delegation

import (
	"strings"
	"testing"

	"bungyo/internal/event"
	"bungyo/internal/repo/check"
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
	now.Digest = "with other line numbers"
	if got := failureMessage(now, "", &before); !strings.HasSuffix(got, failedBeforeNote) {
		t.Errorf("with only old findings, it is told %q", got)
	}
	now.Symptoms = []string{"a.py: F401", "b.py: E501"}
	if got := failureMessage(now, "", &before); !strings.Contains(got, "These are new:\nb.py: E501") {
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
