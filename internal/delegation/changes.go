package delegation

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"bungyo/internal/event"
	"bungyo/internal/repo/workspace"
)

// This file lists a session's landings and commands as one history of changes to the user's files.

// ErrNothingToRedo says that every change is still in force.
var ErrNothingToRedo = errors.New("there is no undone change to redo")

// reversals is what a change's record keeps of its undos and redos. It is part of the store's format.
type reversals struct {
	// Underway is set from the start of an undo, or a redo if the change is undone, until it is known whether that succeeded.
	Underway bool `json:"undoing,omitempty"`
	// Latest is when the last of them began. Older records lack it.
	Latest time.Time `json:"reversed,omitzero"`
}

// A change is the work of a delegation, or what a command did to the checkout.
type change struct {
	id, name string
	// state is StateLanded while it can be undone, and StateUndone while it can be redone.
	state event.State
	order int
	// unsettled says that it was cut short, so it is not known what it did.
	unsettled bool
	// span is the change as it was first made, and madeAt is where the checkout was then.
	span   workspace.Span
	madeAt workspace.Position
	reversals
	command *command // nil for a delegation
}

// changes returns those of this work and of the commands on record, in the order in which they were last made.
func changes(work []Summary, r event.Record) (all []change, err error) {
	for _, s := range work {
		all = append(all, change{
			id: s.ID, name: s.ID, state: s.State, order: s.landing.Order, unsettled: !s.landing.Started.IsZero(),
			span: s.span, madeAt: s.position, reversals: s.landing.reversals,
		})
	}
	ran, err := commands(r)
	for _, c := range ran {
		all = append(all, c.change())
	}
	slices.SortStableFunc(all, func(a, b change) int { return cmp.Compare(a.order, b.order) })
	return all, err
}

func (m *Manager) changes() ([]change, error) {
	return changes(m.Summaries(), m.options.Runtime.Record)
}

// storedChanges returns those of a session that is not open.
func storedChanges(r event.Record) ([]change, error) {
	saved, err := r.Checkpoints(keyPrefix)
	if err != nil {
		return nil, err
	}
	var work []Summary
	for _, data := range saved {
		if rec, err := decode(data); err == nil { // opening the session reports one that cannot be read
			work = append(work, rec.summary())
		}
	}
	return changes(work, r)
}

// nextOrder returns the place of a new landing, command or redo. The landing lock must be held.
func (m *Manager) nextOrder() (int, error) {
	all, err := m.changes()
	if len(all) == 0 {
		return 1, err
	}
	return all[len(all)-1].order + 1, err
}

// saveChange stores what undo or redo has made of a change, together with the events.
func (m *Manager) saveChange(c change, with ...event.Event) error {
	if ran := c.command; ran != nil {
		ran.Undone = c.state == event.StateUndone
		ran.Order = c.order
		ran.reversals = c.reversals
		return m.options.Runtime.Emit(append(with, ran.checkpoint())...)
	}
	d, err := m.take(c.id)
	if err != nil {
		return err
	}
	defer d.busy.Unlock()
	d.rec.reversed(c)
	if len(with) > 0 {
		with = append(with, d.progress(""))
	}
	return d.rewind(d.save(with...))
}

// Settle records how each landing, undo, redo and command that was cut short turned out. No call may be under way.
func (m *Manager) Settle(ctx context.Context) error { return m.settle(ctx, "") }

// settle leaves open an undo or a redo that the user is trying again, so that they do not get the next change in its place.
func (m *Manager) settle(ctx context.Context, triedAgain direction) error {
	for _, d := range m.delegations {
		if err := d.settleLanding(ctx); err != nil {
			return d.rewind(err)
		}
	}
	all, err := m.changes()
	for _, c := range all {
		switch {
		case err != nil:
		case c.unsettled:
			err = m.settleCommand(ctx, c.command, true)
		case c.Underway && c.way() != triedAgain:
			_, err = m.settleReversal(ctx, c)
		}
	}
	return err
}

// Unsettled reports whether a session was cut short in a landing or a command, so that its
// record may lack a change that is in the user's tree.
func Unsettled(r event.Record) (bool, error) {
	all, err := storedChanges(r)
	return slices.ContainsFunc(all, func(c change) bool { return c.unsettled }), err
}

// LastRedoable returns the change that a session undid last and has not redone, and when that was.
// An undo that was cut short counts. If there is none, the error is [ErrNothingToRedo].
func LastRedoable(r event.Record) (id string, at time.Time, err error) {
	all, err := storedChanges(r)
	all = slices.DeleteFunc(all, func(c change) bool { return c.state != event.StateUndone && !c.Underway })
	if len(all) == 0 {
		return "", at, cmp.Or(err, ErrNothingToRedo)
	}
	last := slices.MaxFunc(all, func(a, b change) int { return a.Latest.Compare(b.Latest) })
	return last.id, last.Latest, err
}

// LastRunOrRedo returns when a session last changed the user's files by a command or a redo that can be undone, or the zero time.
// A redo that was cut short counts.
func LastRunOrRedo(r event.Record) (time.Time, error) {
	all, err := storedChanges(r)
	times := []time.Time{{}}
	for _, c := range all {
		switch {
		case c.state == event.StateLanded && c.command != nil:
			times = append(times, c.command.Started, c.Latest)
		case c.state == event.StateUndone && c.Underway:
			times = append(times, c.Latest)
		}
	}
	return slices.MaxFunc(times, time.Time.Compare), err
}
