package orchestrator

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"bungyo/internal/agent"
	"bungyo/internal/agent/tools"
	"bungyo/internal/event"
)

//go:embed voice.md
var voice string

const (
	stateKey = "orchestrator"
	// A reply that is cut off is paid for in vain, and room that is not used costs nothing.
	maxOutput = 64_000

	// A model that gets nowhere is stopped, even if it costs nothing.
	maxTurns       = 100
	maxFailedTurns = 6
	maxReviewTurns = 8
)

// Options are what an [Orchestrator] works with.
type Options struct {
	Toolbox *Toolbox
	Model   agent.Model
	// Ask is nil if there is no user to ask. It stores an answer as [event.Said].
	Ask event.Asker
	// Pauser stops the work when the user speaks.
	Pauser *agent.Pauser
	// Attach adds to the input the files that its words name, and returns notices that tell the user of them.
	Attach func(context.Context, Input) (Input, []event.Event)
	// NowAllowed returns what the last run was refused, and this one can have.
	NowAllowed func(context.Context) ([]string, error)
	// AutoScout sends the scout out ahead of each new request.
	AutoScout bool
	// OneConversation never shortens the conversation to save money. It is there to measure what that saves.
	OneConversation bool
	// Settings returns a note on each of the user's settings that the model must know.
	Settings func() []string
}

// An Orchestrator is bungyo's own model with the toolbox, for one run.
type Orchestrator struct {
	options     Options
	toolbox     *Toolbox
	runtime     *agent.Runtime
	delegations Delegations

	state      state
	transcript *agent.Transcript
	agent      *agent.Agent
	// turn is the one whose calls are being run. calls holds, for each key, a channel that is closed when that call ends.
	turn  agent.Turn
	calls sync.Map
	// paused says that the latest turn's open calls were stopped by the user's words, and not by an interrupt or a kill.
	paused bool
	// mistaken says that the model takes landed work to be in the checkout that is not, so its answer cannot stand.
	mistaken bool
	// pasted is the [Input.Pasted] of this run, which the record does not keep.
	pasted string
	// resumes says that this run was given no input of its own.
	resumes bool
}

// state is what the conversation alone does not tell. It is part of the store's format.
type state struct {
	// Part counts compactions, each of which starts a conversation.
	Part int `json:"part,omitempty"`
	// Request numbers the user's requests. Closed says that the latest has been answered.
	Request int  `json:"request"`
	Closed  bool `json:"closed,omitempty"`
	// Opening is a new request that is on record, and has yet to be given to the model.
	Opening  *Input `json:"opening,omitempty"`
	Reminded bool   `json:"reminded,omitempty"`
	// Briefed says that the model has tried to delegate for the latest request.
	Briefed bool `json:"briefed,omitempty"`
	// Held is where formats 1 and 2 kept unheard words. Only [Store] uses it.
	Held []string `json:"held,omitempty"`
	// Attachments and Images wait for the next of the user's words that the model is given.
	Attachments []event.Attachment `json:"attachments,omitempty"`
	Images      []event.Image      `json:"images,omitempty"`
	// Undone lists the undone delegations that the model has been told of.
	Undone []string `json:"undone,omitempty"`
	// Answered is about when the conversation's cache was last used.
	Answered time.Time `json:"answered,omitzero"`
	// Review is the review of the user's own work, until their next request.
	Review *userReview `json:"review,omitempty"`
	// Behind says that the conversation lacks such a review, so the next request must start from a digest.
	Behind bool `json:"behind,omitempty"`
}

func (s state) isOpen() bool { return s.Request > 0 && !s.Closed }

// Open returns the session's orchestrator where it last stopped.
func Open(options Options) (*Orchestrator, error) {
	toolbox := options.Toolbox
	saved, err := event.Restore[state](toolbox.Runtime.Record, stateKey)
	if err != nil {
		return nil, err
	}
	toolbox.skipSeen = true
	toolbox.Delegations.SetRequest(saved.Request)
	o := &Orchestrator{
		options:     options,
		toolbox:     toolbox,
		runtime:     toolbox.Runtime,
		delegations: toolbox.Delegations,
		state:       saved,
	}
	return o, o.openConversation()
}

// openConversation opens the current part of the conversation.
func (o *Orchestrator) openConversation() error {
	name := "main"
	if o.state.Part > 0 {
		name = fmt.Sprintf("main.%d", o.state.Part+1)
	}
	transcript, err := o.runtime.Conversation(name, origin)
	if err != nil {
		return err
	}
	o.transcript = transcript
	o.toolbox.Memory = NewMemory()
	o.agent = &agent.Agent{
		Transcript: transcript,
		Model:      o.options.Model,
		System:     Discipline + voice,
		Tools:      o.tools(),
		MaxOutput:  maxOutput,
		UserFacing: true,
		LongCache:  o.state.Request > 1,
		Pause:      o.beginTurn,
		SharesPage: o.toolbox.Trees.SharesPage(),
	}
	return nil
}

// tools adds to the toolbox the ways to keep a note and to speak to the user, which another agent has by itself.
func (o *Orchestrator) tools() []agent.Tool {
	all := o.toolbox.Tools()
	for i, tool := range all {
		switch tool.Name {
		case "implement":
			tool.Definition = tool.WithArgument("next", `{"type":"string"}`, "next: any steps left after this one, as your reasoning is not kept.")
		case "review":
			tool.Definition = tool.WithArgument("reply", `{"type":"string"}`, "reply: your final answer, if landing would finish the job.")
		case "run", "discard":
			tool.Definition = tool.WithArgument("reply", `{"type":"string"}`, "reply: as on review.")
		}
		all[i] = o.inOrder(tool)
	}
	return append(all, agent.Define(definition("ask"), agent.Ask))
}

// beginTurn holds back a turn that would spend or land if the user has typed something meanwhile, because that may be "stop".
func (o *Orchestrator) beginTurn(turn agent.Turn) (held bool) {
	o.turn = turn
	return o.hasEffect(turn, agent.Starts, agent.Revises, agent.Lands) && o.runtime.Unheard()
}

// hasEffect reports whether the turn calls a tool with one of these effects.
func (o *Orchestrator) hasEffect(turn agent.Turn, effects ...agent.Effect) bool {
	return slices.ContainsFunc(turn.Calls, func(call event.Call) bool {
		return slices.Contains(effects, o.agent.Tool(call.Name).Effect)
	})
}

func (o *Orchestrator) checkpoint() event.Event { return event.Save(stateKey, o.state) }

// Work takes up an input that [Store] has put on record, and works until the request is answered or needs the user.
func (o *Orchestrator) Work(ctx context.Context, input Input) (event.Result, error) {
	o.pasted = input.Pasted
	o.resumes = input.Text == "" && len(input.Images) == 0
	if o.state.Closed && o.hasNews() { // a new request
		o.state.Review = nil
	}
	if o.state.Review != nil {
		return o.goOnWithReview(ctx, o.state.Review)
	}
	return o.converse(ctx)
}

// converse gives the model the user's words, and takes turns until the request is answered or needs the user.
func (o *Orchestrator) converse(ctx context.Context) (event.Result, error) {
	lost, err := o.lookForLostWork(ctx) // first, because unheard words take the same news to the model
	if err != nil {
		return event.Result{}, err
	}
	if err := o.receive(ctx); err != nil {
		return event.Result{}, err
	}
	if err := o.goOnIfAllowed(ctx); err != nil {
		return event.Result{}, err
	}
	if err := o.openRequest(ctx); err != nil {
		return event.Result{}, err
	}
	o.mistaken = lost && !o.state.Closed
	return o.takeTurns(ctx)
}

func (o *Orchestrator) takeTurns(ctx context.Context) (event.Result, error) {
	for turns, failed := 0, 0; ; turns++ {
		if turn, ok := o.transcript.Finished(); ok && !o.mistaken {
			ending, err := o.endingOf(ctx, turn)
			if err != nil {
				return event.Result{}, err
			}
			// Unheard words get the model another turn, unless it waits for an answer.
			if ending != nil && (ending.Status == event.Asked || !o.runtime.Unheard()) {
				return *ending, nil
			}
			failed++
			if !allFailed(turn) {
				failed = 0
			}
		}
		if turns >= maxTurns || failed >= maxFailedTurns {
			reason := fmt.Sprintf("%s took %d turns without finishing, the last %d of them nothing but faulty calls; "+
				"resume to let it go on, or choose another orchestrator", o.options.Model.Name, turns, failed)
			return event.Result{Status: event.Failed, Reason: reason}, nil
		}
		switch err := o.step(ctx); {
		case errors.Is(err, agent.ErrPaused), errors.Is(err, agent.ErrPostponed) && o.runtime.Unheard():
			// The next step gives the model the user's words or, if they have been taken back, goes on with the calls.
			o.paused = true
			o.toolbox.Memory.seen = &tools.Seen{} // it may hold lines of a result that was never given
		case errors.Is(err, agent.ErrPostponed):
			return event.Result{Status: event.Done, Reason: "this is the plan, and nothing has been carried out", Planned: true}, nil
		case err != nil:
			return event.Result{}, err
		}
	}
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
	asksModel := len(o.transcript.OpenCalls()) == 0 || o.runtime.Unheard()
	if asksModel && !waiting {
		if err := o.prepareTurn(ctx); err != nil {
			return err
		}
	}
	o.paused = false
	o.learnSeen()
	o.turn, _ = o.transcript.Latest()
	if waiting { // its batch is collected whatever the user has said
		err = o.options.Pauser.During(ctx, o.agent.Step)
	} else {
		err = o.pausable(ctx, o.agent.Step)
	}
	if errors.Is(err, agent.ErrTooLong) && o.compactable() {
		return o.compact(ctx)
	}
	return err
}

// pausable does work until the user speaks, and then returns [agent.ErrPaused].
func (o *Orchestrator) pausable(ctx context.Context, work func(context.Context) error) error {
	return o.options.Pauser.During(ctx, func(ctx context.Context) error {
		if o.runtime.Unheard() { // they spoke before there was work to stop
			return agent.ErrPaused
		}
		return work(ctx)
	})
}

func (o *Orchestrator) learnSeen() { o.toolbox.Memory.seen.Learn(o.transcript.Messages()) }

// prepareTurn gives the model whatever must reach it before its next turn.
func (o *Orchestrator) prepareTurn(ctx context.Context) error {
	if o.runtime.Unheard() {
		if err := o.deliver(ctx); err != nil {
			return err
		}
	}
	if err := o.tellOfLostWork(ctx); err != nil {
		return err
	}
	if err := o.branchIfCheaper(); err != nil {
		return err
	}
	if o.agent.NearlyFull() && o.compactable() {
		return o.compact(ctx)
	}
	return nil
}
