package report

import (
	"strings"
	"testing"

	"bungyo/internal/event"
)

func TestWorkThatHasNotLandedPointsToTry(t *testing.T) {
	result := event.Result{Status: event.Done, Session: "3f9c"}
	if got := Closing(result); strings.Contains(got, "bungyo try") {
		t.Errorf("with nothing left to try, the closing is:\n%s", got)
	}
	result.Patches = []string{"d1.patch"}
	if got := Closing(result); !strings.Contains(got, "bungyo try 3f9c -- COMMAND") {
		t.Errorf("with a patch, the closing is:\n%s", got)
	}
}
