package scout

import (
	"context"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"bungyo/internal/agent"
	"bungyo/internal/agent/tools"
)

// extendedLimit is the least time for a scout that runs commands, reads pages or uses MCP tools, all of
// which may wait for the user. A cause that it has no time to find is found at the orchestrator's price.
const extendedLimit = 3 * time.Minute

// leastTurns is how many turns the default model takes in the usual time. A slower one gets as many.
const leastTurns = 6

// An allowance is the time that a scout has to look. It grows once the scout does more than read files.
type allowance struct {
	reading  time.Duration // 0 is no limit
	extended atomic.Bool

	began time.Time
	end   context.CancelFunc
	// turnDue is how long after it began the turn under way may end, if that is one of the first [leastTurns].
	turnDue atomic.Int64
}

func (a *allowance) left() time.Duration {
	return max(a.limit(), time.Duration(a.turnDue.Load())) - time.Since(a.began)
}

// beginTurn is told of the turns that have ended. Each of the first few gets the whole time for reading.
func (a *allowance) beginTurn(ended int) {
	a.turnDue.Store(0)
	if ended < leastTurns {
		a.turnDue.Store(int64(time.Since(a.began) + a.reading))
	}
	if a.reading > 0 && a.left() <= 0 {
		a.end()
	}
}

func (a *allowance) limit() time.Duration {
	if a.reading > 0 && a.extended.Load() {
		return max(a.reading, extendedLimit)
	}
	return a.reading
}

// start returns a context that ends when the time is up.
func (a *allowance) start(ctx context.Context) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancel(ctx)
	if a.reading == 0 {
		return ctx, cancel
	}
	a.began = time.Now()
	a.end = cancel
	go func() {
		defer cancel()
		for ctx.Err() == nil && a.left() > 0 {
			select {
			case <-ctx.Done():
			case <-time.After(a.left()):
			}
		}
	}()
	return ctx, cancel
}

// watch returns the tool, with each call that does more than read files extending the allowance.
func (a *allowance) watch(tool agent.Tool) agent.Tool {
	run := tool.Run
	tool.Run = func(ctx context.Context, call agent.Call) (agent.Result, error) {
		if mayWait(tool.Name, call.Input) {
			a.extended.Store(true)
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
		args, _ := agent.Arguments[tools.ReadArgs](input) // the tool reports bad arguments
		return slices.ContainsFunc(args.Files, func(ref string) bool { return strings.Contains(ref, "://") })
	}
	return true
}
