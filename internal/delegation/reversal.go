package delegation

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"bungyo/internal/event"
	"bungyo/internal/repo/workspace"
)

// An undo or a redo follows the protocol of a landing: the record first says that the user's files are about to change.

// A direction is undo or redo, in the word that messages use.
type direction string

const (
	undo direction = "undone"
	redo direction = "redone"
)

func (d direction) opposite() direction {
	if d == undo {
		return redo
	}
	return undo
}

// reversals is what a change's record keeps of its undos and redos. It is part of the store's format.
type reversals struct {
	// Underway is set from the start of an undo, or a redo if the change is undone, until it is known whether that succeeded.
	Underway bool `json:"undoing,omitempty"`
	// Latest is when the last of them began. Older records lack it.
	Latest time.Time `json:"reversed,omitzero"`
}

// A reversal is the next undo or redo of one landing or command.
type reversal struct {
	id, name string
	way      direction
	// span is the change as it was first made, and madeAt is where the checkout was then.
	span   workspace.Span
	madeAt workspace.Position
	// state lies in the record that save stores. finish stores it with the outcome.
	state  *reversals
	save   func() error
	finish func([]event.FileChange) error
}

// step returns the change that the reversal makes to the user's files.
func (r reversal) step() workspace.Span {
	if r.way == redo {
		return r.span
	}
	return r.span.Reversed()
}

func (d *delegation) reversal() reversal {
	rec := &d.rec
	r := reversal{id: rec.ID, name: rec.ID, way: undo, span: rec.span(), madeAt: rec.Position, state: &rec.Landing.reversals}
	branch, _ := d.repo.Branch()
	r.save = func() error { return d.save() }
	r.finish = func(files []event.FileChange) error {
		rec.undone()
		return d.advance("", d.origin().From(event.Undone{Files: files, Branch: branch.Name}))
	}
	if rec.State == event.StateUndone {
		r.way = redo
		r.finish = func(files []event.FileChange) error {
			order, _, err := d.manager.nextOrder()
			if err != nil {
				return err
			}
			rec.redone(order)
			return d.advance("", d.origin().From(event.Landed{Files: files, Redone: true, Branch: branch.Name}))
		}
	}
	return r
}

func (m *Manager) reverse(ctx context.Context, r reversal) error {
	// It may need no more than recording: if it was tried before and cut short, or if the user has put the change back by hand.
	if r.state.Underway || r.way == redo {
		if done, err := m.settleReversal(ctx, r); done || err != nil {
			return err
		}
	}
	if r.way == undo {
		if err := m.checkPresent(ctx, r); err != nil {
			return err
		}
	}
	*r.state = reversals{Underway: true, Latest: time.Now()}
	if err := r.save(); err != nil {
		return err
	}
	r.state.Underway = false
	changes, err := m.options.Repo.Undo(ctx, r.step().To, r.step().From)
	if err != nil {
		return errors.Join(m.explainFailure(ctx, r, err), r.save())
	}
	return r.finish(fileChanges(changes))
}

// settleReversal records a reversal as done if the user's files show that it is, and otherwise as not under way.
func (m *Manager) settleReversal(ctx context.Context, r reversal) (done bool, err error) {
	step := r.step()
	presence, err := m.options.Repo.Presence(ctx, step.From, step.To)
	if err != nil {
		return false, err
	}
	r.state.Underway = false
	if presence != workspace.Whole {
		return false, r.save()
	}
	changes, err := m.options.Repo.Changes(ctx, step.From, step.To)
	if err != nil {
		return false, err
	}
	return true, r.finish(fileChanges(changes))
}

// settleReversals records how each reversal that was cut short turned out, if it went one of these ways.
func (m *Manager) settleReversals(ctx context.Context, ways ...direction) error {
	settle := func(r reversal) (err error) {
		if r.state.Underway && slices.Contains(ways, r.way) {
			_, err = m.settleReversal(ctx, r)
		}
		return err
	}
	for _, d := range m.delegations {
		if err := settle(d.reversal()); err != nil {
			return d.rewind(err)
		}
	}
	ran, err := commands(m.options.Runtime.Record)
	for _, c := range ran {
		if c.Underway {
			err = errors.Join(err, settle(m.commandReversal(ctx, c)))
		}
	}
	return err
}

// checkPresent refuses to use up an undo on files from which the change has been put away.
func (m *Manager) checkPresent(ctx context.Context, r reversal) error {
	repo := m.options.Repo
	presence, err := repo.Presence(ctx, r.span.From, r.span.To)
	if err != nil || presence == workspace.Whole {
		return err
	}
	problem := "its change is not in this tree"
	if presence == workspace.Partial {
		departure := repo.Departure(ctx, r.madeAt, repo.Position(ctx))
		if departure == "" { // the user has edited or reverted a part, and the rest can go
			return nil
		}
		problem = "only a part of its change is in this tree, and " + departure
	}
	return fmt.Errorf("%s was not undone, and nothing was written: %s. If the change is stashed or on another "+
		"branch, bring it back and undo again. To undo an earlier change, name it", r.name, problem)
}

func (m *Manager) explainFailure(ctx context.Context, r reversal, cause error) error {
	conflict, ok := errors.AsType[*workspace.ConflictError](cause)
	if !ok {
		return cause
	}
	path, err := m.savePatch(ctx, r.id, r.span)
	if err != nil {
		return err
	}
	byHand := map[direction]string{undo: "revert", redo: "apply it"}[r.way]
	return fmt.Errorf("%s was not %s, and nothing was written: its lines in %s have been edited since; "+
		"take those edits back first, or %s by hand from %s", r.name, r.way, list(conflict.Paths), byHand, path)
}
