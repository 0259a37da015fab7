package report

import (
	"testing"
	"time"
)

func TestDuration(t *testing.T) {
	for d, want := range map[time.Duration]string{
		0:                        "0s",
		1254 * time.Millisecond:  "1.25s",
		42400 * time.Millisecond: "42s",
		59600 * time.Millisecond: "1m00s",
		185 * time.Second:        "3m05s",
		130 * time.Minute:        "2h10m",
	} {
		if got := Duration(d); got != want {
			t.Errorf("Duration(%s) = %q, want %q", d, got, want)
		}
	}
}
