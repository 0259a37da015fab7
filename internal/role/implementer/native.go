package implementer

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"bungyo/internal/agent"
	"bungyo/internal/agent/tools"
	"bungyo/internal/delegation"
)

const (
	maxOutput = 32_000
	// Past this size a fresh conversation is cheaper, and OpenAI's long-context rate is near.
	maxContext = 240_000

	maxRepeatedTurns = 3  // of nothing but calls already made since the last edit
	maxIdleTurns     = 20 // with no edit
	maxSoloIdleTurns = 40 // with no pack, it has more to read first
	maxTurns         = 150
)

// Native is a model in bungyo's own loop, with bungyo's own tools.
type Native struct {
	Model agent.Model
	Extra agent.ExtraTools
}

// Name implements [delegation.Worker].
func (n Native) Name() string { return n.Model.Provider + "/" + n.Model.Name }

// Window implements [delegation.Worker].
func (n Native) Window() int { return n.Model.Traits.Window }

// Work implements [delegation.Worker].
func (n Native) Work(ctx context.Context, job *delegation.Job) (delegation.Outcome, error) {
	w := &worker{job: job, window: n.Window(), made: map[string]bool{}}
	a := &agent.Agent{
		Transcript: job.Transcript,
		Model:      n.Model,
		System:     promptFor(job),
		Tools:      w.tools(n.Model.Traits.V4A),
		MaxOutput:  maxOutput,
		UserFacing: !job.Policy.Reviewed,
	}
	a.AddTools(ctx, n.Extra)
	if job.Harder {
		a.Model.Effort = harder(n.Model.Effort, n.Model.Traits.Efforts)
	}
	for {
		if turn, ok := job.Transcript.Finished(); ok {
			if outcome, over := w.outcome(turn); over {
				return outcome, nil
			}
			if a.NearlyFull() || a.Size() > maxContext {
				return delegation.Outcome{Full: true}, nil
			}
		}
		w.seen.Learn(job.Transcript.Messages())
		switch err := a.Step(ctx); {
		case errors.Is(err, agent.ErrTooLong):
			return delegation.Outcome{Full: true}, nil
		case agent.IsModelFailure(err):
			return delegation.Outcome{Trouble: err.Error()}, nil
		case err != nil:
			return delegation.Outcome{}, err
		}
	}
}

// harder returns the effort above this one, among a model's efforts in rising order.
func harder(effort string, efforts []string) string {
	i := slices.Index(efforts, effort)
	switch {
	case i < 0 && slices.Contains(efforts, "high"):
		return "high"
	case i < 0 || i == len(efforts)-1:
		return effort
	}
	return efforts[i+1]
}

// A worker is one stretch of a native implementer's work, between two messages to it.
type worker struct {
	job    *delegation.Job
	window int
	seen   tools.Seen

	turns, idle, repeated int
	edited                bool            // in the turn under way
	made                  map[string]bool // calls since the last edit
}

// outcome decides whether a finished turn ends the stretch.
func (w *worker) outcome(turn agent.Turn) (outcome delegation.Outcome, over bool) {
	if len(turn.Calls) == 0 {
		return outcomeOf(w.job, turn.Text), true
	}
	if questions := turn.Questions(); len(questions) > 0 {
		return delegation.Outcome{Questions: strings.Join(questions, "\n")}, true
	}
	if onlyDisputes := len(agent.Accepted[disputeArgs](turn, "dispute")) == len(turn.Calls); onlyDisputes && w.job.AllDisputed() {
		return delegation.Outcome{Text: turn.Text}, true
	}
	trouble := w.noProgress(turn)
	return delegation.Outcome{Trouble: trouble}, trouble != ""
}

// noProgress returns the sign that the implementer is getting nowhere, or "".
func (w *worker) noProgress(turn agent.Turn) string {
	w.turns++
	w.idle++
	fresh := false
	for _, call := range turn.Calls {
		fresh = fresh || !w.made[call.Name+call.Input]
		w.made[call.Name+call.Input] = true
	}
	if !fresh {
		w.repeated++
	}
	if w.edited {
		w.idle = 0
		w.repeated = 0
		w.edited = false
		clear(w.made)
	}
	switch {
	case w.repeated >= maxRepeatedTurns:
		return "it kept repeating the same calls with no edit"
	case w.idle >= maxSoloIdleTurns, w.idle >= maxIdleTurns && w.job.Policy.Reviewed:
		return fmt.Sprintf("it took %d turns with no edit", w.idle)
	case w.turns >= maxTurns:
		return fmt.Sprintf("it took %d turns without finishing", w.turns)
	}
	return ""
}
