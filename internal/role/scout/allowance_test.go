package scout

import (
	"testing"
	"testing/synctest"
	"time"
)

func TestAScoutThatRunsCommandsHasTimeToDebug(t *testing.T) {
	for _, tt := range []struct {
		reading, want time.Duration
		runs          bool
	}{
		{reading: 20 * time.Second, want: 20 * time.Second},
		{reading: 20 * time.Second, want: extendedLimit, runs: true},
		{reading: time.Hour, want: time.Hour, runs: true},
	} {
		synctest.Test(t, func(t *testing.T) {
			allowed := &allowance{reading: tt.reading}
			began := time.Now()
			ctx, cancel := allowed.start(t.Context())
			defer cancel()
			time.Sleep(5 * time.Second)
			allowed.extended.Store(tt.runs)
			<-ctx.Done()
			if got := time.Since(began); got != tt.want {
				t.Errorf("with %s to read and runs=%t, it had %s, want %s", tt.reading, tt.runs, got, tt.want)
			}
		})
	}
}

func TestOnlyACallThatMayWaitExtendsTheAllowance(t *testing.T) {
	for _, tt := range []struct {
		tool, input string
		want        bool
	}{
		{"read", `{"files": ["main.go"]}`, false},
		{"search", `{"pattern": "https://"}`, false},
		{"read", `{"files": ["main.go", "https://example.com/guide"]}`, true},
		{"run", `{"command": "make"}`, true},
		{"mcp", `{}`, true},
	} {
		if got := mayWait(tt.tool, tt.input); got != tt.want {
			t.Errorf("mayWait(%s, %s) = %t, want %t", tt.tool, tt.input, got, tt.want)
		}
	}
}

func TestASlowerModelGetsAsManyTurns(t *testing.T) {
	for pace, want := range map[time.Duration]int{
		1900 * time.Millisecond: 10,
		3300 * time.Millisecond: leastTurns,
		7 * time.Second:         leastTurns,
		19 * time.Second:        leastTurns,
		time.Hour:               0, // it has stalled
	} {
		synctest.Test(t, func(t *testing.T) {
			allowed := &allowance{reading: 20 * time.Second}
			ctx, cancel := allowed.start(t.Context())
			defer cancel()
			turns := 0
			for ctx.Err() == nil {
				select {
				case <-ctx.Done():
				case <-time.After(pace):
					turns++
					allowed.beginTurn(turns)
				}
			}
			if turns != want {
				t.Errorf("at %s a turn it had %d turns, want %d", pace, turns, want)
			}
		})
	}
}
