package delegation

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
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

// way returns the direction in which a change can be reversed, or "".
func (c change) way() direction {
	return map[event.State]direction{event.StateLanded: undo, event.StateUndone: redo}[c.state]
}

// reversal returns what that does to the user's files.
func (c change) reversal() workspace.Span {
	if c.way() == redo {
		return c.span
	}
	return c.span.Reversed()
}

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
	if err := m.settle(ctx, way); err != nil {
		return err
	}
	all, err := m.changes()
	switch {
	case err != nil || id != "":
	case way == undo:
		id, err = m.latestUndoable(all)
	default:
		id, _, err = LastRedoable(m.options.Runtime.Record)
	}
	i := slices.IndexFunc(all, func(c change) bool { return strings.EqualFold(c.id, id) })
	switch {
	case err != nil:
		return err
	case i < 0:
		return unknownIDMistake(id, len(m.delegations))
	case all[i].way() != way:
		return fmt.Errorf("%s cannot be %s: its state is %s", all[i].name, way, all[i].state)
	}
	return m.reverse(context.WithoutCancel(ctx), all[i])
}

// latestUndoable returns the id of the last thing that changed the user's files.
// It tells the user of the commands since then that only moved the checkout, which they may have meant.
func (m *Manager) latestUndoable(all []change) (id string, err error) {
	var moves []event.Event
	for _, c := range all {
		if c.way() == undo {
			id, moves = c.id, nil
		} else if c.state == stateUnchanged {
			moves = append(moves, c.command.moveWarning()...)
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

func (m *Manager) reverse(ctx context.Context, c change) error {
	// It may need no more than recording: if it was tried before and cut short, or if the user has put the change back by hand.
	if c.Underway || c.way() == redo {
		if done, err := m.settleReversal(ctx, c); done || err != nil {
			return err
		}
	}
	if c.way() == undo {
		if err := m.checkPresent(ctx, c); err != nil {
			return err
		}
	}
	staysInHead := m.isInHead(ctx, c)
	c.reversals = reversals{Underway: true, Latest: time.Now()}
	if err := m.saveChange(c); err != nil {
		return err
	}
	c.Underway = false
	files, err := m.options.Repo.Undo(ctx, c.reversal().To, c.reversal().From)
	if err != nil {
		return errors.Join(m.explainFailure(ctx, c, err), m.saveChange(c))
	}
	if err := m.recordReversal(ctx, c, files); err != nil || !staysInHead {
		return err
	}
	return m.options.Runtime.Emit(event.Warning(c.name + " was committed, and that commit stays; its undoing is an uncommitted edit"))
}

// isInHead reports whether the user has committed work that is about to be undone in their files.
func (m *Manager) isInHead(ctx context.Context, c change) bool {
	if branch, _ := m.options.Repo.Branch(); c.way() != undo || c.command != nil || branch.Name != "" {
		return false
	}
	fates, err := m.options.Repo.Survey(ctx, []workspace.Span{c.span})
	return err == nil && fates[0].Committed
}

// settleReversal records a reversal as done if the user's files show that it is, and otherwise as not under way.
func (m *Manager) settleReversal(ctx context.Context, c change) (done bool, err error) {
	step := c.reversal()
	presence, err := m.options.Repo.Presence(ctx, step.From, step.To)
	if err != nil {
		return false, err
	}
	c.Underway = false
	if presence != workspace.Whole {
		return false, m.saveChange(c)
	}
	files, err := m.options.Repo.Changes(ctx, step.From, step.To)
	if err != nil {
		return false, err
	}
	return true, m.recordReversal(ctx, c, files)
}

func (m *Manager) recordReversal(ctx context.Context, c change, files []workspace.Change) (err error) {
	branch, _ := m.options.Repo.Branch()
	origin, title := event.Origin{Role: event.Implementer, Delegation: c.id}, ""
	if c.command != nil {
		origin, title = event.Origin{}, c.command.Title
	}
	if c.way() == redo {
		c.state = event.StateLanded
		if c.order, err = m.nextOrder(); err != nil {
			return err
		}
		return m.saveChange(c, origin.From(event.Landed{Files: fileChanges(files), Redone: true, Branch: branch.Name, Command: title}))
	}
	c.state = event.StateUndone
	err = m.saveChange(c, origin.From(event.Undone{Files: fileChanges(files), Branch: branch.Name, Command: title}))
	if err != nil || c.command == nil {
		return err
	}
	return m.tellWhatUndoLeft(ctx, c.command)
}

// checkPresent refuses to use up an undo on files from which the change has been put away.
func (m *Manager) checkPresent(ctx context.Context, c change) error {
	repo := m.options.Repo
	presence, err := repo.Presence(ctx, c.span.From, c.span.To)
	if err != nil || presence == workspace.Whole {
		return err
	}
	problem := "its change is not in this tree"
	if presence == workspace.Partial {
		departure := repo.Departure(ctx, c.madeAt, repo.Position(ctx))
		if departure == "" { // the user has edited or reverted a part, and the rest can go
			return nil
		}
		problem = "only a part of its change is in this tree, and " + departure
	}
	return fmt.Errorf("%s was not undone, and nothing was written: %s. If the change is stashed or on another "+
		"branch, bring it back and undo again. To undo an earlier change, name it", c.name, problem)
}

func (m *Manager) explainFailure(ctx context.Context, c change, cause error) error {
	conflict, ok := errors.AsType[*workspace.ConflictError](cause)
	if !ok {
		return cause
	}
	path, err := m.savePatch(ctx, c.id, c.span)
	if err != nil {
		return err
	}
	byHand := map[direction]string{undo: "revert", redo: "apply it"}[c.way()]
	return fmt.Errorf("%s was not %s, and nothing was written: its lines in %s have been edited since; "+
		"take those edits back first, or %s by hand from %s", c.name, c.way(), list(conflict.Paths), byHand, path)
}
