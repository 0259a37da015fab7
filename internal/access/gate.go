// Package access decides what may act beyond the sandbox.
//
// The table in kinds.go has one row for each kind of access, and a kind with no row is never allowed. Every act goes
// through [Gate.Pass]. Confining what was not allowed is the job of package sandbox.
package access

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/semaphore"

	"bungyo/internal/event"
)

// Options are what a session's [Gate] works with.
type Options struct {
	Settings Entries
	Answers  Answers
	// Ask is nil if there is no user.
	Ask event.Asker
	// Isolated is set in an evaluation, where nobody is asked and most settings allow nothing.
	Isolated bool
}

// A Run is what a [Gate] knows of the run that is under way.
type Run struct {
	Record event.Record
	Emit   event.Emitter
	Redact func(string) string
	// Unheard reports whether the user has said something that the orchestrator has not been given. It may pause the
	// work by ending its context. An act that is held then fails with that context's error, to be tried again later.
	Unheard func() bool
	Plan    bool
}

// A Gate is the one place where a session's user is asked for access. It is safe for concurrent use.
type Gate struct {
	options Options
	// turn is held from the last look at what is decided until the user's answer is recorded.
	turn *semaphore.Weighted

	journal atomic.Pointer[journal]

	mu      sync.Mutex
	request requestAnswers
}

// New returns a gate. Before [Gate.Begin], no external act can pass it.
func New(options Options) *Gate {
	if options.Isolated {
		options.Ask = nil
	}
	g := &Gate{options: options, turn: semaphore.NewWeighted(1)}
	g.Begin(Run{})
	return g
}

// Begin tells the gate of a new run.
func (g *Gate) Begin(run Run) { g.journal.Store(&journal{Run: run}) }

// CanAsk reports whether there is a user to ask.
func (g *Gate) CanAsk() bool { return g.options.Ask != nil }

// An Act is one use of something beyond the sandbox.
type Act struct {
	event.Need
	// External says that it can change something there. Such an act is recorded, and refused in plan mode.
	External bool
	// Call is the key of the model's call that asks for it, or "" for an act that is meant to be repeated, as a check is.
	Call string
	// Arguments tell two acts with one subject apart.
	Arguments string
}

// A Deed carries out an act that has passed. form is the subject as it was approved, and is what a command must run.
// outcome says what came of it, or is "" if that is not known.
type Deed func(form string) (outcome string, err error)

// Pass does an act if the user wants it now, and otherwise returns a [*event.Denied].
//
// The caller must store ended together with what it tells the model. Until then the act counts as interrupted, and so
// no crash can hide from a model that it took place.
func (g *Gate) Pass(ctx context.Context, act Act, do Deed) (ended []event.Event, err error) {
	run := g.journal.Load()
	interrupted, err := run.wasInterrupted(act)
	if err != nil {
		return nil, err
	}
	form, err := g.admit(ctx, run, act, interrupted)
	if denied, ok := errors.AsType[*event.Denied](err); ok {
		denied.Interrupted = interrupted
	}
	if err != nil {
		return nil, cmp.Or(ctx.Err(), err)
	}
	if !act.External {
		_, err := do(form)
		return nil, err
	}
	record, err := run.start(act, interrupted)
	if err != nil {
		return nil, err
	}
	outcome, err := do(form)
	if _, held := errors.AsType[*event.Denied](err); held {
		outcome = "not run"
		err = cmp.Or(ctx.Err(), err)
	}
	if outcome == "" {
		return nil, err
	}
	end := run.end(act, record, outcome)
	if err != nil {
		return nil, cmp.Or(run.Emit(end), err)
	}
	return []event.Event{end}, nil
}

// admit returns the form in which an act may go ahead.
func (g *Gate) admit(ctx context.Context, run *journal, act Act, interrupted bool) (form string, err error) {
	kind, known := KindOf(act.Access)
	switch {
	case !known:
		return "", &event.Denied{Because: fmt.Sprintf("%q is no kind of access that can be allowed", act.Access)}
	case act.External && run.Plan:
		return "", &event.Denied{Because: "nothing may change outside the sandbox in plan mode"}
	}
	if err := g.Hold(); err != nil || act.Filtered {
		return act.Subject, err
	}
	if form, err = g.approve(ctx, question{kind, act, interrupted}); err != nil {
		return "", err
	}
	return form, g.Hold() // the user may have typed while the prompt was open
}

// Hold returns a [*event.Denied] if the user has said something new, because that may be "stop". It never waits: the
// orchestrator, who must hear the words, may itself be waiting for the caller. A [Deed] that has had to wait calls it last.
func (g *Gate) Hold() error {
	if unheard := g.journal.Load().Unheard; unheard != nil && unheard() {
		return &event.Denied{Because: "the user has just said something, which must be heard first"}
	}
	return nil
}

// Approve implements [event.Approver], for what a confined command or a reader needs.
func (g *Gate) Approve(ctx context.Context, need event.Need) error {
	_, err := g.Pass(ctx, Act{Need: need}, func(string) (string, error) { return "", nil })
	return err
}
