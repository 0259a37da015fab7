package delegation

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"bungyo/internal/agent"
	"bungyo/internal/event"
)

// This file chooses what undo and redo act on. reversal.go carries them out.

// ErrNothingToRedo says that every change is still in force.
var ErrNothingToRedo = errors.New("there is no undone change to redo")

// Undo takes back a landed change, or what a command did to the user's files: the latest, if id is "". No call may be under way.
func (m *Manager) Undo(ctx context.Context, id string) error { return m.turn(ctx, id, undo) }

// Redo puts back what an undo took back: that of the latest undo, if id is "". No call may be under way.
func (m *Manager) Redo(ctx context.Context, id string) error { return m.turn(ctx, id, redo) }

func (m *Manager) turn(ctx context.Context, id string, way direction) error {
	unlock, err := m.options.LockLanding(ctx)
	if err != nil {
		return err
	}
	defer unlock()
	// One that was cut short on this same way is left open: the user is trying it again, and does not mean the next change.
	if err := errors.Join(m.settleLandings(ctx), m.settleCommands(ctx), m.settleReversals(ctx, way.opposite())); err != nil {
		return err
	}
	ran, err := commands(m.options.Runtime.Record)
	switch {
	case err != nil || id != "":
	case way == undo:
		id, err = m.latestUndoable(ran)
	default:
		id, _, err = LastRedoable(m.options.Runtime.Record)
	}
	if err != nil {
		return err
	}
	ctx = context.WithoutCancel(ctx)
	if i := slices.IndexFunc(ran, func(c command) bool { return strings.EqualFold(c.ID, id) }); i >= 0 {
		return m.turnCommand(ctx, ran[i], way)
	}
	return m.turnLanding(ctx, id, way)
}

// latestUndoable returns the id of the last thing that changed the user's files.
// It tells the user of the commands since then that only moved the checkout, which they may have meant.
func (m *Manager) latestUndoable(ran []command) (id string, err error) {
	order := 0
	for _, s := range m.finished(event.StateLanded) {
		id, order = s.ID, s.landing.Order
	}
	var moves []event.Event
	for _, c := range ran {
		switch {
		case c.Order < order || c.Undone:
		case c.undoable():
			id, moves = c.ID, nil
		case c.move() != "":
			moves = append(moves, event.Warning(c.move()))
		}
	}
	if len(moves) > 0 {
		err = m.options.Runtime.Emit(moves...)
	}
	if id == "" {
		return "", errors.New("there is no landed change to undo")
	}
	return id, err
}

// A pastChange is a landing or a command, as a session's record has it.
type pastChange struct {
	id        string
	undone    bool
	unsettled bool      // it was cut short, so it is not known what it did
	ran       time.Time // only for a command that can be undone
	reversals
}

func pastChanges(r agent.Record) (all []pastChange, err error) {
	saved, err := r.Checkpoints(keyPrefix)
	for _, data := range saved {
		if rec, err := decode(data); err == nil { // opening the session reports one that cannot be read
			undone, unsettled := rec.State == event.StateUndone, !rec.Landing.Started.IsZero()
			all = append(all, pastChange{id: rec.ID, undone: undone, unsettled: unsettled, reversals: rec.Landing.reversals})
		}
	}
	slices.SortFunc(all, func(a, b pastChange) int { return strings.Compare(a.id, b.id) })
	ran, ranErr := commands(r)
	for _, c := range ran {
		change := pastChange{id: c.ID, undone: c.Undone, unsettled: c.Effect == nil, reversals: c.reversals}
		if c.undoable() {
			change.ran = c.Started
		}
		all = append(all, change)
	}
	return all, errors.Join(err, ranErr)
}

// Unsettled reports whether a session was cut short in a landing or a command, so that its
// record may lack a change that is in the user's tree.
func Unsettled(r agent.Record) (bool, error) {
	all, err := pastChanges(r)
	return slices.ContainsFunc(all, func(c pastChange) bool { return c.unsettled }), err
}

// LastRedoable returns the change that a session undid last and has not redone, and when that was.
// An undo that was cut short counts. If there is none, the error is [ErrNothingToRedo].
func LastRedoable(r agent.Record) (id string, at time.Time, err error) {
	all, err := pastChanges(r)
	for _, c := range all {
		mayBeUndone := c.undone || c.Underway
		isLatest := id == "" || c.Latest.After(at)
		if mayBeUndone && isLatest {
			id, at = c.id, c.Latest
		}
	}
	if err == nil && id == "" {
		err = ErrNothingToRedo
	}
	return id, at, err
}

// LastRunOrRedo returns when a session last changed the user's files by a command or a redo that can be undone, or the zero time.
// A redo that was cut short counts.
func LastRunOrRedo(r agent.Record) (last time.Time, err error) {
	all, err := pastChanges(r)
	for _, c := range all {
		at := c.ran
		redoneCommand := !c.ran.IsZero() && c.Latest.After(c.ran)
		beingRedone := c.undone && c.Underway
		if redoneCommand || beingRedone {
			at = c.Latest
		}
		if at.After(last) {
			last = at
		}
	}
	return last, err
}

func (m *Manager) turnLanding(ctx context.Context, id string, way direction) error {
	d, err := m.take(id)
	if err != nil {
		return err
	}
	defer d.busy.Unlock()
	needed := map[direction]event.State{undo: event.StateLanded, redo: event.StateUndone}[way]
	if d.rec.State != needed {
		return fmt.Errorf("%s cannot be %s: its state is %s, not %s", d.rec.ID, way, d.rec.State, needed)
	}
	if err := m.reverse(ctx, d.reversal()); err != nil {
		return d.rewind(err)
	}
	return nil
}

func (m *Manager) turnCommand(ctx context.Context, c command, way direction) error {
	switch {
	case way == undo && !c.undoable():
		return fmt.Errorf("%s has no change to your files that is left to undo", c.name())
	case way == redo && !c.Undone:
		return fmt.Errorf("%s cannot be redone: it has not been undone", c.name())
	}
	return m.reverse(ctx, m.commandReversal(ctx, c))
}
