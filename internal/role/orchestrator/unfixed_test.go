package orchestrator

import (
	"testing"

	"bungyo/internal/event"
)

func TestOnlyAListOfNumbersCallsAFindingFixed(t *testing.T) {
	findings := []event.Finding{{ID: "a"}, {ID: "b"}, {ID: "c"}}
	for answer, want := range map[string]string{
		"Fixed: 1, 3": "b", "Done. Fixed: `f2`.": "ac", "直しました。\nＦｉｘｅｄ：１、２": "c", "**Fixed: 1**\r\nNot fixed: 2": "bc",
		"Not fixed: 1": "abc", "Fixed: 1 but not 2": "abc", "Fixed: none": "abc", "I fixed 2 things.": "abc", "Fixed: 12": "abc",
	} {
		got := ""
		for _, f := range notSaidFixed(findings, answer) {
			got += f.ID
		}
		if got != want {
			t.Errorf("%q leaves %q, want %q", answer, got, want)
		}
	}
}
