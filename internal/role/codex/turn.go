package codex

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"strings"
	"time"

	"bungyo/internal/agent"
	"bungyo/internal/agent/ledger"
	"bungyo/internal/config"
	"bungyo/internal/event"
	"bungyo/internal/llm/adapter"
	"bungyo/internal/repo/toolchain"
	"bungyo/internal/repo/workspace"
	"bungyo/internal/sandbox"
)

const (
	// overhead is about the tokens of Codex's own instructions and tools.
	overhead = 9000
	// A turn is not begun unless the budget has room for minOutput, and holds room for usualOutput.
	minOutput, usualOutput = 2000, 16_000

	interrupted = "You were interrupted, and your latest edits may be lost. Look at the files again, and go on."
)

// ErrRunaway says that a turn was stopped for going on too long.
var ErrRunaway = errors.New("without finishing")

// A Turn asks Codex to act on the end of a transcript.
type Turn struct {
	Transcript    *agent.Transcript
	Model, Effort string
	// Rules open a thread.
	Rules string
	// Tree is the files that Codex is shown.
	Tree workspace.Tree
	// Keep is given the files after each edit, and last however the turn ends. Without it, Codex may not write.
	Keep func(context.Context, *workspace.Copy) error
	// Schema, if set, is the JSON Schema of its last message.
	Schema []byte
	// MaxActions bounds its commands and edits.
	MaxActions int
}

// A thread is Codex's own side of a conversation. It is part of the store's format.
type thread struct {
	ID string `json:"id"`
	// Delivered counts the transcript's messages that the thread is known to hold.
	Delivered int `json:"heard"`
	// Booked is the part of the thread's running total that the ledger has.
	Booked event.Tokens `json:"booked"`
}

func (t Turn) key() string { return "codex/" + t.Transcript.Name }

// prompt returns what the thread has yet to be told.
func (t Turn) prompt(th thread) (prompt event.Message) {
	var parts []string
	if th.ID == "" {
		parts = append(parts, strings.TrimSpace(t.Rules))
	}
	for _, m := range t.Transcript.Messages()[th.Delivered:] {
		if m.From == event.User {
			parts = append(parts, m.Text)
			prompt.Images = append(prompt.Images, m.Images...)
		}
	}
	prompt.Text = cmp.Or(strings.Join(parts, "\n\n"), interrupted)
	return prompt
}

// Run takes one turn, and returns Codex's last message for the caller to add to the transcript.
func (c *CLI) Run(ctx context.Context, t Turn) (event.Message, error) {
	in, err := c.find(ctx)
	if err != nil {
		return event.Message{}, err
	}
	th, err := event.Restore[thread](t.Transcript.Runtime.Record, t.key())
	if err != nil {
		return event.Message{}, err
	}
	own, err := c.copyOf(ctx, t.Tree)
	if err != nil {
		return event.Message{}, err
	}
	defer own.Release()
	p := &process{cli: c, installation: in, turn: t, thread: th, copy: own}
	if err = p.runPaid(ctx); errors.Is(err, errNoThread) && th.ID != "" {
		p = &process{cli: c, installation: in, turn: t, copy: own}
		err = p.runPaid(ctx)
	}
	err = errors.Join(err, p.keep(context.WithoutCancel(ctx)))
	return event.Message{From: event.Assistant, Model: t.Model, Text: t.Transcript.Runtime.Redact(p.last)}, err
}

// Reply takes one turn, and adds Codex's last message to the transcript.
func (c *CLI) Reply(ctx context.Context, t Turn) error {
	last, err := c.Run(ctx, t)
	if err != nil {
		return err
	}
	return t.Transcript.Add([]event.Message{last})
}

// copyOf returns a copy for Codex alone. The checks run in another, which has the
// secret files' stand-ins and nothing that Codex left in ignored places.
func (c *CLI) copyOf(ctx context.Context, tree workspace.Tree) (*workspace.Copy, error) {
	own, err := c.Repo.AcquireWithoutSecrets(ctx, tree)
	if err != nil {
		return nil, err
	}
	if err := errors.Join(os.MkdirAll(c.cacheDir(), 0o700), linkDependencies(own)); err != nil {
		own.Release()
		return nil, err
	}
	return own, nil
}

// linkDependencies shows the user's installed packages, which Codex's sandbox keeps read-only.
func linkDependencies(own *workspace.Copy) error {
	view := own.View()
	root, err := os.OpenRoot(view.Copy)
	if err != nil {
		return err
	}
	for _, name := range dependencies(view) {
		_ = root.Symlink(filepath.Join(view.Root, name), name) // the tree may have no place for it
	}
	return root.Close()
}

// dependencies returns the ignored directories that hold installed packages.
func dependencies(view sandbox.View) (names []string) {
	for _, name := range view.Ignored {
		if toolchain.ArtifactNamed(path.Base(name)).Is(toolchain.Packages, toolchain.Environment) {
			names = append(names, name)
		}
	}
	return names
}

// runPaid runs the process within the budget, and books what it used.
func (p *process) runPaid(ctx context.Context) error {
	prompt := p.turn.prompt(p.thread)
	tokens := overhead + agent.Tokens(prompt)
	call := ledger.Call{Provider: config.Codex, Model: p.turn.Model, PromptTokens: tokens, MinOutput: minOutput, MaxOutput: usualOutput}
	hold, err := p.runtime().Ledger.Reserve(ctx, call)
	for errors.Is(err, ledger.ErrBudget) && p.runtime().MoreBudget(ctx, err) {
		hold, err = p.runtime().Ledger.Reserve(ctx, call)
	}
	if err != nil {
		return err
	}
	began := time.Now()
	err = p.run(ctx, prompt)
	used := event.Usage{
		Provider:     config.Codex,
		Model:        p.turn.Model,
		Conversation: p.turn.Transcript.Name,
		Tier:         adapter.Tier(p.installation.Tier),
		Subscription: p.installation.subscription,
		Seconds:      time.Since(began).Seconds(),
	}
	switch {
	case p.total != nil:
		used.Tokens = p.total.beyond(p.thread.Booked)
		p.thread.Booked = p.thread.Booked.Plus(used.Tokens)
	case p.answered:
		// A turn cut short reports nothing. The thread's next total has all its requests
		// but the one that was under way, which was at least this large.
		used.WriteShort = tokens
		used.Estimated = true
		used.Purpose = event.Discarded
	default:
		hold.Settle(p.origin(), nil)
		return err
	}
	if saveErr := p.runtime().Emit(append(hold.Settle(p.origin(), []event.Usage{used}), p.save())...); saveErr != nil {
		return fmt.Errorf("booking what Codex used: %w", saveErr)
	}
	return err
}

func (p *process) save() event.Event { return event.Save(p.turn.key(), p.thread) }

func (p *process) keep(ctx context.Context) error {
	if p.turn.Keep == nil {
		return nil
	}
	return p.turn.Keep(ctx, p.copy)
}
