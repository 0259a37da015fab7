package codex

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"bungyo/internal/agent"
	"bungyo/internal/base/shell"
	"bungyo/internal/base/text"
	"bungyo/internal/event"
	"bungyo/internal/llm"
	"bungyo/internal/repo/workspace"
)

const maxComplaint = 400 // characters

var errNoThread = errors.New("the Codex CLI no longer has the thread")

// A process is one run of `codex exec`, and what it has reported.
type process struct {
	cli          *CLI
	installation *installation
	turn         Turn
	thread       thread
	copy         *workspace.Copy

	started   string // the thread's id, which is kept once the model has answered
	answered  bool
	actions   int
	unended   []string // commands
	last      string
	complaint string
	total     *usage // set when the turn is complete
}

func (p *process) runtime() *agent.Runtime { return p.turn.Transcript.Runtime }

func (p *process) origin() event.Origin { return p.turn.Transcript.Origin }

func (p *process) file(name string) string { return filepath.Join(p.copy.View().Scratch, name) }

// line returns the shell line that runs the turn, having written the files that it names.
func (p *process) line(prompt event.Message) (string, error) {
	args := append(
		[]string{p.installation.program, "exec", "--json", "-m", p.turn.Model},
		p.cli.confinement(p.installation, p.copy.View(), p.turn.Keep != nil)...)
	if p.turn.Effort != "" {
		args = append(args, "-c", "model_reasoning_effort="+literal(p.turn.Effort))
	}
	err := os.WriteFile(p.file("prompt"), []byte(prompt.Text), 0o600)
	if p.turn.Schema != nil {
		args, err = append(args, "--output-schema", p.file("schema")), errors.Join(err, os.WriteFile(p.file("schema"), p.turn.Schema, 0o600))
	}
	if p.thread.ID != "" {
		args = append(args, "resume", p.thread.ID)
	}
	for i, image := range prompt.Images {
		name := p.file(fmt.Sprintf("image-%d.%s", i, path.Base(image.MediaType)))
		args = append(args, "--image="+name)
		err = errors.Join(err, os.WriteFile(name, image.Data, 0o600))
	}
	return fmt.Sprintf("%s - <%s 2>%s", shell.Quote(args...), shell.Quote(p.file("prompt")), shell.Quote(p.file("stderr"))), err
}

func (p *process) run(parent context.Context, prompt event.Message) error {
	line, err := p.line(prompt)
	if err != nil {
		return err
	}
	ctx, stop := context.WithCancelCause(parent)
	defer stop(nil)
	timeout := p.cli.Config.CommandTimeout
	hung := outage("hung: it did nothing for %s and was stopped. If it needs longer, raise --command-timeout", timeout)
	silence := time.AfterFunc(timeout, func() { stop(hung) })
	defer silence.Stop()
	p.runtime().Show(p.origin(), event.Step{Text: "Codex is working"})
	exit, err := p.cli.execute(ctx, p.installation, p.copy.Dir(), p.file("codex"), line, &stream{take: func(r report) {
		if r.Type != "error" { // trying again is not progress
			silence.Reset(timeout)
		}
		if err := p.take(ctx, r); err != nil {
			stop(err)
		}
	}})
	for _, command := range p.unended {
		err = errors.Join(err, p.runtime().Emit(p.origin().From(event.Action{Command: command, ExitCode: -1})))
	}
	switch {
	case p.total != nil && errors.Is(context.Cause(ctx), hung): // only on its way out
		return nil
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case err != nil || p.total != nil:
		return err
	}
	return p.failure(exit)
}

func (p *process) take(ctx context.Context, r report) error {
	switch r.Type {
	case "thread.started":
		p.started = r.Thread
	case "error", "turn.failed":
		p.complaint = cmp.Or(r.Error.Message, r.Message)
	case "turn.completed":
		p.total = &r.Usage
		return p.noteAnswer()
	case "item.started", "item.completed":
		if r.Item.Type == "error" { // a warning
			return nil
		}
		if err := p.noteAnswer(); err != nil {
			return err
		}
		if r.Type == "item.completed" {
			return p.complete(ctx, r.Item)
		}
		if r.Item.Command != "" {
			p.unended = append(p.unended, r.Item.Command)
			p.runtime().Show(p.origin(), event.Step{Kind: event.Executing, Text: "running " + r.Item.Command})
		}
	}
	return nil
}

// noteAnswer saves the thread once the model has answered, which shows that the thread holds the prompt.
func (p *process) noteAnswer() error {
	if p.answered {
		return nil
	}
	p.answered = true
	p.thread.ID = cmp.Or(p.started, p.thread.ID)
	if p.thread.ID != "" {
		p.thread.Delivered = len(p.turn.Transcript.Messages())
	}
	return p.runtime().Emit(p.save())
}

func (p *process) complete(ctx context.Context, i item) error {
	if i.Type == "agent_message" {
		p.last = i.Text
	}
	action, ok := i.action(p.copy.Dir())
	if !ok {
		return nil
	}
	if at := slices.Index(p.unended, i.Command); at >= 0 {
		p.unended = slices.Delete(p.unended, at, at+1)
	}
	if len(action.Files) > 0 {
		// This is only against a kill: the files are taken again, and any fault reported, when Codex has stopped changing them.
		_ = p.keep(context.WithoutCancel(ctx))
		p.runtime().Show(p.origin(), event.Step{Kind: event.Editing, Text: "edited " + strings.Join(action.Files, ", ")})
	}
	if err := p.runtime().Emit(p.origin().From(action)); err != nil {
		return err
	}
	p.actions++
	if p.actions > p.turn.MaxActions {
		return fmt.Errorf("it made %d commands and edits %w", p.turn.MaxActions, ErrRunaway)
	}
	return nil
}

// failure explains an exit with no complete turn.
func (p *process) failure(exit int) error {
	stderr, _ := os.ReadFile(p.file("stderr")) // it only adds detail
	said := strings.TrimSpace(string(stderr))
	if at := strings.LastIndex("\n"+said, "\nError"); at >= 0 { // warnings come first
		said = said[at:]
	} else {
		said = said[strings.LastIndexByte(said, '\n')+1:]
	}
	said = text.Line(cmp.Or(p.complaint, said, "it gave no reason"), maxComplaint)
	switch {
	case strings.Contains(said, "no rollout found"):
		return errNoThread
	case strings.Contains(said, "401 Unauthorized"):
		return outage("was turned away (%s); run `codex login`, or check its key", said)
	case p.complaint != "":
		return outage("failed: %s", said)
	}
	return outage("ended with exit status %d before finishing its turn (%s); see what `codex doctor` says", exit, said)
}

// outage is an error that says nothing about the work.
func outage(format string, args ...any) error {
	return &llm.Error{Message: "the Codex CLI " + fmt.Sprintf(format, args...)}
}
