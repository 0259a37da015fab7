package delegation

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"bungyo/internal/agent"
	"bungyo/internal/event"
	"bungyo/internal/repo/workspace"
)

// This file keeps the record of commands that ran in the user's checkout, so that undo can take back what they did to its files.

const commandPrefix = "checkout/command/"

// A command is the record of one run in the checkout. It is saved before the command starts, and is part of the store's format.
type command struct {
	// ID is c1 for a session's first, and Title is its first words.
	ID    string `json:"id"`
	Title string `json:"title"`
	// Order is its place among the session's landings and commands.
	Order   int             `json:"order"`
	Started time.Time       `json:"started"`
	Watch   workspace.Watch `json:"watch"`
	// Effect is nil until the checkout has been looked at again.
	Effect *workspace.Effect `json:"effect,omitempty"`
	Undone bool              `json:"undone,omitempty"`
	reversals
}

func (c command) name() string { return c.ID + " (`" + c.Title + "`)" }

func (c command) checkpoint() event.Event { return agent.Checkpoint(commandPrefix+c.ID, c) }

func (c command) span() workspace.Span { return workspace.Span{From: c.Effect.From, To: c.Effect.To} }

// undoable reports whether undo has anything to do or to tell of it.
func (c command) undoable() bool {
	if c.Effect == nil {
		return false
	}
	changedFiles := c.Effect.From != c.Effect.To || len(c.Effect.Later) > 0
	return changedFiles && !c.Undone
}

// move says where it took the checkout, which undo cannot take back, or is "".
func (c command) move() string {
	from, to := c.Watch.Position, c.Effect.Position
	switch {
	case from.String() != to.String():
		return fmt.Sprintf("`%s` left the checkout %s; it was %s. Undo does not take that back: use git", c.Title, to, from)
	case from.Commit != to.Commit:
		return fmt.Sprintf("`%s` moved HEAD from %.8s to %.8s. Undo does not take that back: use git", c.Title, from.Commit, to.Commit)
	}
	return ""
}

// commands returns the commands on a session's record, oldest first.
func commands(r agent.Record) (all []command, err error) {
	saved, err := r.Checkpoints(commandPrefix)
	for key, data := range saved {
		var c command
		if err := json.Unmarshal(data, &c); err != nil {
			return nil, fmt.Errorf("reading the record of %s: %w", key, err)
		}
		all = append(all, c)
	}
	slices.SortFunc(all, func(a, b command) int { return cmp.Compare(a.Order, b.Order) })
	return all, err
}

// nextOrder returns the place of a new landing or command, and the commands so far. The landing lock must be held.
func (m *Manager) nextOrder() (order int, earlier []command, err error) {
	earlier, err = commands(m.options.Runtime.Record)
	for _, c := range earlier {
		order = max(order, c.Order)
	}
	for _, s := range m.Summaries() {
		order = max(order, s.landing.Order)
	}
	return order + 1, earlier, err
}

// recording calls run, which runs a line in the checkout, and returns the record of what it did there.
func (m *Manager) recording(ctx context.Context, line string, run func(before workspace.Tree) error) (c command, err error) {
	release, err := m.options.LockLanding(ctx) // so that it does not start on half a landing
	if err != nil {
		return c, err
	}
	unlock := sync.OnceFunc(release)
	defer unlock()
	order, earlier, err := m.nextOrder()
	if err != nil {
		return c, err
	}
	watch, end, err := m.options.Repo.Watch(ctx, m.options.Name)
	if err != nil {
		return c, err
	}
	title := firstWords(m.options.Runtime.Redact(line))
	c = command{ID: fmt.Sprint("c", len(earlier)+1), Title: title, Order: order, Started: time.Now(), Watch: watch}
	if err = m.options.Runtime.Emit(c.checkpoint()); err == nil {
		unlock()
		err = run(watch.Before)
	}
	end()
	// The command's result must be kept whatever happens here. The next run or undo tries again.
	_ = m.settleCommand(context.WithoutCancel(ctx), &c, false)
	return c, err
}

// settleCommands records the effect of each command that was cut short.
func (m *Manager) settleCommands(ctx context.Context) error {
	all, err := commands(m.options.Runtime.Record)
	for _, c := range all {
		if c.Effect == nil {
			err = errors.Join(err, m.settleCommand(ctx, &c, true))
		}
	}
	return err
}

func (m *Manager) settleCommand(ctx context.Context, c *command, late bool) error {
	repo := m.options.Repo
	watch := c.Watch
	if !late { // what others landed while it ran is not its doing
		watch.Before = m.withLandingsSince(ctx, watch.Before, c.Started)
	}
	effect, err := repo.Effect(ctx, watch, late)
	if errors.Is(err, workspace.ErrNotStored) { // the store has been deleted, so there is nothing to go back to
		effect, err = workspace.Effect{Position: effect.Position, From: effect.To, To: effect.To}, nil
	}
	if err == nil {
		err = repo.Keep(m.options.Name, effect.From, effect.To)
	}
	if err != nil {
		return err
	}
	c.Effect = &effect
	if err := m.options.Runtime.Emit(c.checkpoint()); err != nil {
		return err
	}
	repo.Unwatch(c.Watch)
	return nil
}

func (m *Manager) commandReversal(ctx context.Context, c command) reversal {
	emit := m.options.Runtime.Emit
	r := reversal{id: c.ID, name: c.name(), way: undo, span: c.span(), madeAt: c.Effect.Position, state: &c.reversals}
	r.save = func() error { return emit(c.checkpoint()) }
	r.finish = func(files []event.FileChange) error { return m.recordCommandUndo(ctx, c, files) }
	if c.Undone {
		r.way = redo
		r.finish = func(files []event.FileChange) (err error) {
			c.Undone = false
			if c.Order, _, err = m.nextOrder(); err != nil {
				return err
			}
			return emit(event.Origin{}.From(event.Landed{Files: files, Redone: true, Command: c.Title}), c.checkpoint())
		}
	}
	return r
}

func (m *Manager) recordCommandUndo(ctx context.Context, c command, files []event.FileChange) error {
	c.Undone = true
	events := []event.Event{event.Origin{}.From(event.Undone{Command: c.Title, Files: files}), c.checkpoint()}
	if move := c.move(); move != "" {
		events = append(events, event.Warning(move))
	}
	if later := c.Effect.Later; len(later) > 0 {
		path, err := m.savePatch(ctx, c.ID, workspace.Span{From: c.Watch.Before, To: c.Effect.To})
		if err != nil {
			return err
		}
		events = append(events, event.Warning(fmt.Sprintf("undo left %s, which changed after bungyo was killed during `%s`. "+
			"All that has changed since before the command is in %s", list(later), c.Title, path)))
	}
	return m.options.Runtime.Emit(events...)
}
