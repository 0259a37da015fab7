package delegation

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"bungyo/internal/event"
	"bungyo/internal/repo/workspace"
)

// Undo takes back a landed change, or what a command did to the user's files: the latest, if id is "". No call may be under way.
func (m *Manager) Undo(ctx context.Context, id string) error {
	unlock, err := m.options.LockLanding(ctx)
	if err != nil {
		return err
	}
	defer unlock()
	if err := errors.Join(m.settleLandings(ctx), m.settleCommands(ctx)); err != nil {
		return err
	}
	ran, err := commands(m.options.Runtime.Record)
	if err == nil && id == "" {
		id, err = m.latestUndoable(ran)
	}
	if err != nil {
		return err
	}
	ctx = context.WithoutCancel(ctx)
	if i := slices.IndexFunc(ran, func(c command) bool { return strings.EqualFold(c.ID, id) }); i >= 0 {
		return m.undoCommand(ctx, ran[i])
	}
	return m.undoLanding(ctx, id)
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

func (m *Manager) undoLanding(ctx context.Context, id string) error {
	d, err := m.take(id)
	if err != nil {
		return err
	}
	defer d.busy.Unlock()
	if d.rec.State != event.StateLanded {
		return fmt.Errorf("%s cannot be undone: its state is %s, not landed", d.rec.ID, d.rec.State)
	}
	if err := d.undo(ctx); err != nil {
		return d.rewind(err)
	}
	return nil
}

// undo follows the protocol of a landing: the record first says that the user's files are about to change.
func (d *delegation) undo(ctx context.Context) error {
	r := &d.rec
	// If this undo was tried before and cut short, it may need no more than recording.
	if err := d.settleUndo(ctx); err != nil || r.State == event.StateUndone {
		return err
	}
	if err := d.manager.checkPresent(ctx, r.ID, r.span(), r.Position); err != nil {
		return err
	}
	r.undoing()
	if err := d.save(); err != nil {
		return err
	}
	changes, err := d.repo.Undo(ctx, r.Base, r.Tree)
	if err == nil {
		return d.recordUndo(changes)
	}
	r.notUndone()
	return errors.Join(d.manager.explainFailedUndo(ctx, r.ID, r.ID, r.span(), err), d.save())
}

// checkPresent refuses to use up an undo on files from which the change has been put away.
func (m *Manager) checkPresent(ctx context.Context, name string, span workspace.Span, madeAt workspace.Position) error {
	repo := m.options.Repo
	presence, err := repo.Presence(ctx, span.From, span.To)
	if err != nil || presence == workspace.Whole {
		return err
	}
	problem := "its change is not in this tree"
	if presence == workspace.Partial {
		departure := repo.Departure(ctx, madeAt, repo.Position(ctx))
		if departure == "" { // the user has edited or reverted a part, and the rest can go
			return nil
		}
		problem = "only a part of its change is in this tree, and " + departure
	}
	return fmt.Errorf("%s was not undone, and nothing was written: %s. If the change is stashed or on another "+
		"branch, bring it back and undo again. To undo an earlier change, name it", name, problem)
}

func (m *Manager) explainFailedUndo(ctx context.Context, id, name string, span workspace.Span, cause error) error {
	conflict, ok := errors.AsType[*workspace.ConflictError](cause)
	if !ok {
		return cause
	}
	path, err := m.savePatch(ctx, id, span)
	if err != nil {
		return err
	}
	return fmt.Errorf("%s was not undone, and nothing was written: its lines in %s have been edited since; "+
		"take those edits back first, or revert by hand from %s", name, list(conflict.Paths), path)
}

func (d *delegation) recordUndo(changes []workspace.Change) error {
	d.rec.undone()
	return d.advance("", d.origin().From(event.Undone{Files: fileChanges(changes)}))
}

// settleUndo records how an undo that was cut short turned out.
func (d *delegation) settleUndo(ctx context.Context) error {
	r := &d.rec
	if !r.Landing.Undoing {
		return nil
	}
	reverted, err := d.isApplied(ctx, r.Tree, r.Base)
	if err != nil {
		return err
	}
	if !reverted {
		r.notUndone()
		return d.save()
	}
	changes, err := d.repo.Changes(ctx, r.Tree, r.Base)
	if err != nil {
		return err
	}
	return d.recordUndo(changes)
}
