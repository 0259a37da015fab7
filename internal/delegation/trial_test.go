package delegation

import (
	"testing"
	"time"

	"bungyo/internal/repo/check"
)

func TestATrialAllowsForWhatAnotherCheckCompiled(t *testing.T) {
	if got, want := newTestsTrial.limit([]check.Result{{Seconds: 12}, {Seconds: 2}}), 24*time.Second; got != want {
		t.Errorf("the limit is %s, want %s", got, want)
	}
}
