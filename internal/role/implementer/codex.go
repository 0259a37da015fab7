package implementer

import (
	"context"
	_ "embed"
	"errors"

	"bungyo/internal/agent"
	"bungyo/internal/base/lazy"
	"bungyo/internal/config"
	"bungyo/internal/delegation"
	"bungyo/internal/event"
	"bungyo/internal/llm"
	"bungyo/internal/role/codex"
)

var (
	//go:embed copy.md
	copyRules string
	// closingRules stand in for the tools that Codex lacks.
	//go:embed codex.md
	closingRules string

	disputeLine = lazy.Regexp("(?mi)^[-*_` \t]*DISPUTE[*_: ]+(f\\d+|checks)[*_`]*[ \t]*[:：—–-][*_]*(.+)$")
)

// Codex is a model in the Codex CLI, with Codex's own tools and sandbox.
type Codex struct {
	CLI   *codex.CLI
	Model config.Model
}

// Name implements [delegation.Worker].
func (c Codex) Name() string { return config.Codex + "/" + c.Model.Name }

// Window implements [delegation.Worker].
func (Codex) Window() int { return codex.Window }

// Work implements [delegation.Worker].
func (c Codex) Work(ctx context.Context, job *delegation.Job) (delegation.Outcome, error) {
	if _, over := job.Transcript.Finished(); !over {
		switch err := c.takeTurn(ctx, job); {
		case errors.Is(err, codex.ErrRunaway):
			return delegation.Outcome{Trouble: err.Error()}, nil
		case err != nil:
			return delegation.Outcome{}, err
		}
	}
	turn, _ := job.Transcript.Finished()
	return outcomeOf(job, disputeLine().ReplaceAllString(turn.Text, "")), nil
}

func (c Codex) takeTurn(ctx context.Context, job *delegation.Job) error {
	tree, err := job.Tree()
	if err != nil {
		return err
	}
	rules := promptFor(job)
	if job.Policy.Reviewed {
		rules += closingRules
	}
	turn := codex.Turn{
		Transcript: job.Transcript,
		Model:      c.Model.Name,
		Effort:     c.Model.Effort,
		Rules:      rules + copyRules,
		Tree:       tree,
		Keep:       job.Adopt,
		MaxActions: maxTurns,
	}
	if job.Harder {
		turn.Effort = harder(turn.Effort, llm.TraitsOf(llm.Responses, turn.Model).Efforts)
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
	return job.Transcript.Add([]event.Message{last}, disputes...)
}
