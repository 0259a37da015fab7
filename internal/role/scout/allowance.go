package scout

import (
	"context"
	"strings"
	"sync/atomic"
	"time"

	"bungyo/internal/agent"
)

// extendedLimit is the least time for a scout that runs commands, reads pages or uses MCP tools, all of
// which may wait for the user. A cause that it has no time to find is found at the orchestrator's price.
const extendedLimit = 3 * time.Minute

// leastTurns is how many turns the default model takes in the usual time. A slower one gets as many.
const leastTurns = 6

// An allowance is the time that a scout has to look. It grows once the scout does more than read files.
type allowance struct {
	reading  time.Duration
	began    time.Time
	timer    *time.Timer
	extended atomic.Bool
}

// allow returns a context that ends when the time is up.
func allow(ctx context.Context, reading time.Duration) (context.Context, *allowance) {
	ctx, cancel := context.WithCancel(ctx)
	return ctx, &allowance{reading: reading, began: time.Now(), timer: time.AfterFunc(reading, cancel)}
}

func (a *allowance) limit() time.Duration {
	if a.extended.Load() {
		return max(a.reading, extendedLimit)
	}
	return a.reading
}

// beginTurn is told of the turns that have ended, and reports whether the next must be the last.
// That one, and each of the first few, gets the whole time for reading.
func (a *allowance) beginTurn(ended int) (last bool) {
	left := a.limit() - time.Since(a.began)
	last = ended >= leastTurns && left <= 0
	if ended < leastTurns || last {
		left = max(left, a.reading)
	}
	a.timer.Reset(left)
	return last
}

// watch returns the tool, with each call that does more than read files extending the allowance.
func (a *allowance) watch(tool agent.Tool) agent.Tool {
	run := tool.Run
	tool.Run = func(ctx context.Context, call agent.Call) (agent.Result, error) {
		if a.reading < extendedLimit && mayWait(tool.Name, call.Input) && !a.extended.Swap(true) {
			a.timer.Reset(extendedLimit - time.Since(a.began))
		}
		return run(ctx, call)
	}
	return tool
}

func mayWait(tool, input string) bool {
	switch tool {
	case "search", "report":
		return false
	case "read":
		return strings.Contains(input, "://")
	}
	return true
}
