package implementer

import (
	"context"
	_ "embed"
	"errors"

	"bungyo/internal/agent"
	"bungyo/internal/codex"
	"bungyo/internal/config"
	"bungyo/internal/event"
	"bungyo/internal/lazy"
	"bungyo/internal/llm"
	"bungyo/internal/workspace"
)

var (
	//go:embed codex.md
	closingRules string
	//go:embed copy.md
	copyRules string

	disputeLine = lazy.Regexp("(?mi)^[-*_` \t]*DISPUTE[*_: ]+(f\\d+)[*_`]*[ \t]*[:：—–-][*_]*(.+)$")
)

// Codex is a model in the Codex CLI, with Codex's own tools and sandbox.
type Codex struct {
	CLI   *codex.CLI
	Model config.Model
}

// Name implements [Implementer].
func (c Codex) Name() string { return config.Codex + "/" + c.Model.Name }

// Window implements [Implementer].
func (Codex) Window() int { return codex.Window }

// Work implements [Implementer].
func (c Codex) Work(ctx context.Context, job Job) (Outcome, error) {
	if _, over := job.Finished(); !over {
		switch err := c.takeTurn(ctx, job); {
		case errors.Is(err, codex.ErrRunaway):
			return Outcome{Trouble: err.Error()}, nil
		case err != nil:
			return Outcome{}, err
		}
	}
	turn, _ := job.Finished()
	if job.Solo {
		return Outcome{Text: turn.Text}, nil
	}
	return Closing(disputeLine().ReplaceAllString(turn.Text, "")), nil
}

func (c Codex) takeTurn(ctx context.Context, job Job) error {
	bench, err := job.Ready(ctx)
	if err != nil {
		return err
	}
	tree, err := bench.Copy.Snapshot(ctx)
	if err != nil {
		return err
	}
	turn := codex.Turn{
		Transcript: job.Transcript, Model: c.Model.Name, Effort: c.Model.Effort, Rules: prompt + closingRules + copyRules, Tree: tree, MaxActions: maxTurns,
		Keep: func(ctx context.Context, tree workspace.Tree) error {
			if err := bench.Copy.MoveTo(ctx, tree); err != nil {
				return err
			}
			with, _, err := job.Save(ctx)
			return errors.Join(err, job.Emit(with...))
		},
	}
	if job.Solo {
		turn.Rules = soloPrompt + copyRules
	}
	if job.Harder {
		turn.Effort = Harder(turn.Effort, llm.TraitsOf(llm.Responses, turn.Model).Efforts)
	}
	last, err := c.CLI.Run(ctx, turn)
	if err != nil {
		return err
	}
	var disputes []event.Event
	for _, line := range disputeLine().FindAllStringSubmatch(last.Text, -1) {
		with, err := job.Dispute(line[1], line[2])
		if _, unfounded := errors.AsType[agent.Mistake](err); err != nil && !unfounded {
			return err
		}
		disputes = append(disputes, with...)
	}
	return job.Add([]event.Message{last}, disputes...)
}
