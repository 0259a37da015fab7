package orchestrator

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"bungyo/internal/agent"
	"bungyo/internal/event"
	"bungyo/internal/tools"
)

//go:embed voice.md
var voice string

const (
	stateKey  = "orchestrator"
	maxOutput = 32_000
	// The two highest efforts think for longer than the usual limit allows.
	maxOutputAtTopEffort = 64_000

	// A model that gets nowhere is stopped, even if it costs nothing.
	maxTurns       = 100
	maxFailedTurns = 6
)

// Options are what an [Orchestrator] works with.
type Options struct {
	*Desk
	Model agent.Model
	// AutoScout sends the scout out before the session's first turn.
	AutoScout bool
	// Steers returns what the user has typed since it was last called.
	Steers func() []string
}

// An Orchestrator is bungyo's own model at the desk, for one run.
type Orchestrator struct {
	Options
	state
	agent *agent.Agent
	// paused says that the latest turn's calls wait for the model to hear the user.
	paused bool
}

// state is what the conversation alone does not tell. It is part of the store's format.
type state struct {
	// Part counts compactions, each of which starts a conversation.
	Part int `json:"part,omitempty"`
	// Request numbers the user's requests. Closed says that the latest has been answered.
	Request int  `json:"request"`
	Closed  bool `json:"closed,omitempty"`
	// ToScout is the request that the scout has yet to explore for.
	ToScout  string `json:"to_scout,omitempty"`
	Reminded bool   `json:"reminded,omitempty"`
	// Briefed says that the model has tried to delegate for the latest request.
	Briefed bool `json:"briefed,omitempty"`
	// Held is the user's words while a batch is out, which they must not overtake.
	Held []string `json:"held,omitempty"`
	// Undone lists the undone delegations that the model has been told of.
	Undone []string `json:"undone,omitempty"`
	// Answered is about when the conversation's cache was last used.
	Answered time.Time `json:"answered,omitzero"`
}

// Input is the user's words. Empty, it asks for interrupted work to go on.
type Input struct {
	Text   string
	Images []event.Image
}

// An Ending is how a run came to its end by itself.
type Ending struct {
	Status event.Status
	Answer string
	Reason string
	// Planned says that it stopped at briefs that were only shown.
	Planned bool
}

// Open returns the session's orchestrator where it last stopped.
func Open(options Options) (*Orchestrator, error) {
	saved, err := agent.Restore[state](options.Record, stateKey)
	if err != nil {
		return nil, err
	}
	o := &Orchestrator{Options: options, state: saved}
	o.remembers = true
	o.Serve(o.Request)
	return o, o.sit()
}

// sit opens the current part of the conversation.
func (o *Orchestrator) sit() error {
	name := "main"
	if o.Part > 0 {
		name = fmt.Sprintf("main.%d", o.Part+1)
	}
	t, err := o.Conversation(name, lead)
	o.seen = &tools.Seen{}
	o.agent = &agent.Agent{
		Transcript: t, Model: o.Model, System: Discipline + voice, MaxOutput: maxOutput, Speaks: true,
		Tools: append(o.Tools(), agent.Define(definition("ask"), ask)),
		// What the user typed meanwhile may be "stop", so it comes before anything is spent or landed.
		Pause: func(turn agent.Turn) bool {
			o.paused = calls(turn, "implement", "revise", "review") && o.steered()
			return o.paused
		},
	}
	if o.Model.Effort == "xhigh" || o.Model.Effort == "max" {
		o.agent.MaxOutput = maxOutputAtTopEffort
	}
	return err
}

// ask only ends the turn: the user's answer is their next message.
func ask(_ context.Context, _ agent.Call, args scoutArgs) (agent.Result, error) {
	if strings.TrimSpace(args.Question) == "" {
		return agent.Result{}, agent.Mistake(`Give "question": what to ask the user.`)
	}
	return agent.Result{Text: "Asked."}, nil
}

func (o *Orchestrator) save() event.Event { return agent.Checkpoint(stateKey, o.state) }

// Work takes the user's words, and works until the request is answered or needs the user.
func (o *Orchestrator) Work(ctx context.Context, input Input) (Ending, error) {
	if err := o.receive(ctx, input); err != nil {
		return Ending{}, err
	}
	for turns, failed := 0, 0; ; turns++ {
		if turn, ok := o.agent.Finished(); ok {
			ending, err := o.judge(ctx, turn)
			if err != nil {
				return Ending{}, err
			}
			if ending != nil && (ending.Status == event.Asked || !o.steered()) {
				return *ending, nil
			}
			if failed++; !allFailed(turn) {
				failed = 0
			}
		}
		if turns >= maxTurns || failed >= maxFailedTurns {
			return Ending{Status: event.Failed, Reason: fmt.Sprintf("%s took %d turns without finishing, the last %d of them nothing but faulty calls; resume to let it go on, or choose another orchestrator", o.Model.Name, turns, failed)}, nil
		}
		switch err := o.step(ctx); {
		case errors.Is(err, agent.ErrPostponed):
			return Ending{Status: event.Done, Reason: "this is the plan, and nothing has been carried out", Planned: true}, nil
		case err != nil:
			return Ending{}, err
		}
	}
}

func calls(turn agent.Turn, tools ...string) bool {
	return slices.ContainsFunc(turn.Calls, func(c event.Call) bool { return slices.Contains(tools, c.Name) })
}

func allFailed(turn agent.Turn) bool {
	for _, result := range turn.Results {
		if !result.IsError {
			return false
		}
	}
	return len(turn.Results) > 0
}

func (o *Orchestrator) step(ctx context.Context) error {
	waiting, err := o.agent.Waiting()
	if err != nil {
		return err
	}
	// Interrupted work that has been paid for goes on first, unless it could land.
	turn, _ := o.agent.Latest()
	if !waiting && (len(o.agent.OpenCalls()) == 0 || o.paused || calls(turn, "review") && o.steered()) {
		o.paused = false
		if err := o.prepareTurn(ctx); err != nil {
			return err
		}
	}
	o.seen.Learn(o.agent.Messages())
	err = o.agent.Step(ctx)
	if errors.Is(err, agent.ErrTooLong) && o.compactable() {
		return o.compact(ctx, true)
	}
	return err
}

// prepareTurn gives the model whatever must reach it before its next turn.
func (o *Orchestrator) prepareTurn(ctx context.Context) error {
	if err := o.scoutFirst(ctx); err != nil {
		return err
	}
	if o.steered() {
		words := strings.Join(o.Held, "\n\n")
		o.Held = nil
		if err := o.hear(ctx, Input{Text: words}); err != nil {
			return err
		}
	}
	if o.agent.NearlyFull() && o.compactable() {
		return o.compact(ctx, true)
	}
	return nil
}

// steered reports whether the user has said something that the model has not heard.
func (o *Orchestrator) steered() bool {
	o.Held = append(o.Held, o.Steers()...)
	return len(o.Held) > 0
}
