package delegation

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"bungyo/internal/agent"
	"bungyo/internal/agent/tools"
	"bungyo/internal/event"
	"bungyo/internal/repo/workspace"
	"bungyo/internal/sandbox"
)

// This file runs commands in the user's checkout, and keeps a record, so that undo can take back what they did to its files.

const (
	commandPrefix = "checkout/command/"
	// stateUnchanged is that of a command which has left nothing to undo.
	stateUnchanged event.State = "unchanged"
)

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

func (c *command) checkpoint() event.Event { return event.Save(commandPrefix+c.ID, c) }

func (c *command) change() change {
	made := change{id: c.ID, name: c.ID + " (`" + c.Title + "`)", state: stateUnchanged, order: c.Order, reversals: c.reversals, command: c}
	if c.Effect == nil {
		made.unsettled = true
		return made
	}
	made.span = workspace.Span{From: c.Effect.From, To: c.Effect.To}
	made.madeAt = c.Effect.Position
	if c.Undone {
		made.state = event.StateUndone
	} else if c.Effect.From != c.Effect.To || len(c.Effect.Later) > 0 {
		made.state = event.StateLanded
	}
	return made
}

// commands returns the commands on a session's record.
func commands(r event.Record) (all []*command, err error) {
	saved, err := r.Checkpoints(commandPrefix)
	for key, data := range saved {
		c := &command{}
		if err := json.Unmarshal(data, c); err != nil {
			return nil, fmt.Errorf("reading the record of %s: %w", key, err)
		}
		all = append(all, c)
	}
	return all, err
}

// runInCheckout runs a line in the form that was approved. The note says what it did to the user's files and the landed changes.
func (m *Manager) runInCheckout(
	ctx context.Context, line string, form tools.RunArgs, output io.Writer,
) (ran sandbox.Result, note agent.Result, err error) {
	c, endWatch, err := m.announceCommand(ctx, line)
	if err != nil {
		return ran, note, err
	}
	form.Box = &m.hostBox
	err = m.following(ctx, func() (err error) {
		ran, err = m.options.RunOutside(ctx, sandbox.View{Root: m.options.Repo.Root()}, form, output)
		return err
	})
	endWatch()

	// The command has had its effect, so its result must be kept whatever fails from here on. The next run or undo looks again.
	ctx = context.WithoutCancel(ctx)
	var files []workspace.Change
	unknown := m.settleCommand(ctx, c, false)
	if unknown == nil {
		files, unknown = m.options.Repo.Changes(ctx, c.Watch.Before, c.Effect.To)
	}
	wrote, undoing := "changed "+list(workspace.Paths(files))+" in the checkout", "undo does not take it back"
	if unknown != nil {
		wrote = fmt.Sprintf("may have changed files in the checkout (%v)", unknown)
	}
	if c.change().way() == undo {
		undoing = "undo takes it back, apart from ignored files and any move of HEAD"
	}
	if len(files) > 0 || unknown != nil {
		note.Text = "\n[It " + wrote + ". The user was told that this was not checked.]"
		note.With = []event.Event{event.Warning(fmt.Sprintf("`%s` %s. That was not checked or reviewed; %s", c.Title, wrote, undoing))}
	}
	news, _ := m.News(ctx)
	if news.Lost { // the model knows what its own command has committed
		note.Text += "\n" + strings.Join(news.Changed, "\n")
	}
	note.With = append(note.With, news.With...)
	return ran, note, err
}

// announceCommand stores the record of a line that is about to run, and starts to watch the checkout.
func (m *Manager) announceCommand(ctx context.Context, line string) (c *command, endWatch func(), err error) {
	unlock, err := m.options.LockLanding(ctx) // so that it does not start on half a landing
	if err != nil {
		return nil, nil, err
	}
	defer unlock()
	earlier, err := commands(m.options.Runtime.Record)
	order, orderErr := m.nextOrder()
	if err := errors.Join(err, orderErr); err != nil {
		return nil, nil, err
	}
	watch, endWatch, err := m.options.Repo.Watch(ctx, m.options.Name)
	if err != nil {
		return nil, nil, err
	}
	title := firstWords(m.options.Runtime.Redact(line))
	c = &command{ID: fmt.Sprint("c", len(earlier)+1), Title: title, Order: order, Started: time.Now(), Watch: watch}
	if err = m.options.Runtime.Emit(c.checkpoint()); err != nil {
		endWatch()
	}
	return c, endWatch, err
}

func firstWords(line string) string {
	const most = 4
	words := strings.Fields(line)
	if len(words) > most {
		words = append(words[:most], "…")
	}
	return strings.Join(words, " ")
}

// settleCommand records a command's effect. late says that it was cut short, some time ago.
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

// moveWarning says where a command took the checkout, if anywhere, which undo cannot take back.
func (c *command) moveWarning() []event.Event {
	from, to := c.Watch.Position, c.Effect.Position
	move := fmt.Sprintf("moved HEAD from %.8s to %.8s", from.Commit, to.Commit)
	if from.String() != to.String() {
		move = fmt.Sprintf("left the checkout %s; it was %s", to, from)
	} else if from.Commit == to.Commit {
		return nil
	}
	return []event.Event{event.Warning("`" + c.Title + "` " + move + ". Undo does not take that back: use git")}
}

func (m *Manager) tellWhatUndoLeft(ctx context.Context, c *command) error {
	warnings := c.moveWarning()
	if later := c.Effect.Later; len(later) > 0 {
		path, err := m.savePatch(ctx, c.ID, workspace.Span{From: c.Watch.Before, To: c.Effect.To})
		if err != nil {
			return err
		}
		warnings = append(warnings, event.Warning(fmt.Sprintf("undo left %s, which changed after bungyo was killed during `%s`. "+
			"All that has changed since before the command is in %s", list(later), c.Title, path)))
	}
	return m.options.Runtime.Emit(warnings...)
}
