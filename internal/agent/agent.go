package agent

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"bungyo/internal/event"
	"bungyo/internal/llm"
)

// maxParallel bounds the calls that run at once: each may hold a private copy.
const maxParallel = 4

// ErrPostponed is returned by a tool that leaves its call open for a later run.
// The turn's other calls go ahead, and then [Agent.Step] returns it.
var ErrPostponed = errors.New("postponed")

// An Agent is a model with tools, in one conversation.
type Agent struct {
	Transcript *Transcript
	Model      Model
	System     string
	Tools      []Tool
	// MaxOutput is the usual limit of a reply. It is raised if one is cut off.
	MaxOutput int
	// UserFacing streams the model's text to the user, and keeps its cache alive while it waits.
	UserFacing bool
	// LongCache keeps the fixed start of the prompt cached through long pauses.
	LongCache bool
	// Pause, if set, is asked about each new turn, and can leave its calls open.
	Pause func(Turn) bool
	// SharesPage says that a server of an earlier run is still open to the user.
	SharesPage bool

	hasStepped bool
	untold     string // that its processes are gone
	wire       *wireState
	last       llm.Request // the latest request that was answered
	sent       time.Time   // when the cache was last written or read
	entry      cacheEntry  // what that request left in the cache
	answeredBy string      // the model that wrote the latest reply
}

func (a *Agent) runtime() *Runtime { return a.Transcript.Runtime }

// Step takes the conversation one turn further: it asks the model, unless calls
// are still open, and then runs the calls.
func (a *Agent) Step(ctx context.Context) error {
	if err := a.tellOfLostProcesses(); err != nil {
		return err
	}
	if len(a.Transcript.OpenCalls()) == 0 {
		asking := ctx
		if a.Model.Cheap && a.Model.Traits.Batch { // a batch is paid for whether or not it is collected
			asking = Unpaused(ctx)
		}
		if err := a.ask(asking); err != nil {
			return err
		}
		if turn, _ := a.Transcript.Latest(); a.Pause != nil && a.Pause(turn) {
			return nil
		}
	}
	defer a.KeepWarm(ctx)()
	return a.runCalls(ctx)
}

// Key returns the key of one of a turn's calls.
func (t Turn) Key(call event.Call) Key {
	return Key{fmt.Sprintf("%s/%d", t.Conversation, t.Index), call.ID}
}

// runCalls starts no call after one has failed, but lets those under way run to
// their own end, so that nothing paid for is wasted.
func (a *Agent) runCalls(ctx context.Context) error {
	var (
		wg      sync.WaitGroup
		mu      sync.Mutex // guards the transcript and failure
		failure error
		slots   = make(chan struct{}, maxParallel)
	)
	turn, _ := a.Transcript.Latest()
	for _, call := range a.Transcript.OpenCalls() {
		slots <- struct{}{}
		mu.Lock()
		failure = cmp.Or(failure, ctx.Err())
		failed := failure != nil
		mu.Unlock()
		if failed {
			break
		}
		next := make(chan struct{})
		detach := sync.OnceFunc(func() { close(next) })
		wg.Go(func() {
			defer func() { <-slots; detach() }()
			use := Call{Key: turn.Key(call), Input: call.Input, Detach: detach}
			reply, with, err := a.runtime().Use(ctx, a.Transcript.Origin, a.Tool(call.Name), use)
			err = cmp.Or(err, a.runtime().CheckSpace())
			mu.Lock()
			defer mu.Unlock()
			if err == nil {
				err = a.Transcript.Add([]event.Message{reply}, with...)
			}
			if errors.Is(err, ErrPostponed) {
				return
			}
			failure = cmp.Or(failure, err)
		})
		<-next
	}
	wg.Wait()
	if failure == nil && len(a.Transcript.OpenCalls()) > 0 {
		return ErrPostponed
	}
	return failure
}

// Tool returns the named tool or, if there is none, one that tells the model so.
func (a *Agent) Tool(name string) Tool {
	if i := slices.IndexFunc(a.Tools, func(t Tool) bool { return t.Name == name }); i >= 0 {
		return a.Tools[i]
	}
	return Tool{Definition: Definition{Name: name}, Run: func(context.Context, Call) (Result, error) {
		var names []string
		for _, t := range a.Tools {
			names = append(names, t.Name)
		}
		return Result{}, Mistakef("There is no tool %q. Your tools are: %s.", name, strings.Join(names, ", "))
	}}
}

// ExtraTools gives a role the tools that it has besides its own.
type ExtraTools func(ctx context.Context, origin event.Origin, model Model) []Tool

// AddTools gives the agent its extra tools. extra may be nil.
func (a *Agent) AddTools(ctx context.Context, extra ExtraTools) {
	if extra != nil {
		a.Tools = append(a.Tools, extra(ctx, a.Transcript.Origin, a.Model)...)
	}
}

// Size estimates the tokens of the next request.
func (a *Agent) Size() int {
	counted, added := a.Transcript.size()
	if counted == 0 {
		added += a.fixedTokens()
	}
	return counted + added
}

// fixedTokens estimates the start that every request has.
func (a *Agent) fixedTokens() int {
	tokens := llm.EstimateTokens(a.System)
	for _, t := range a.Tools {
		tokens += llm.EstimateTokens(t.Description + string(t.Schema))
	}
	return tokens
}

// NearlyFull reports whether the next turn or two could overflow the model's window.
func (a *Agent) NearlyFull() bool {
	window := a.Model.Traits.Window
	return window > 0 && a.Size() > window*3/4
}
