package scout

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"bungyo/internal/agent"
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
			began := time.Now()
			ctx, allowed := allow(t.Context(), tt.reading)
			time.Sleep(5 * time.Second)
			if tt.runs {
				run := agent.Tool{Run: func(context.Context, agent.Call) (agent.Result, error) { return agent.Result{}, nil }}
				_, _ = allowed.watch(run).Run(ctx, agent.Call{})
			}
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
			ctx, allowed := allow(t.Context(), 20*time.Second)
			turns := 0
			for last := false; !last && ctx.Err() == nil; {
				select {
				case <-ctx.Done():
				case <-time.After(pace):
					turns++
					last = allowed.beginTurn(turns)
				}
			}
			if turns != want {
				t.Errorf("at %s a turn it had %d turns, want %d", pace, turns, want)
			}
		})
	}
}
