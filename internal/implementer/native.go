package implementer

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"slices"
	"strings"

	"bungyo/internal/agent"
	"bungyo/internal/tools"
)

var (
	//go:embed implementer.md
	prompt string
	//go:embed solo.md
	soloPrompt string
)

const (
	maxOutput = 32_000
	// Past this size a fresh conversation is cheaper, and OpenAI's long-context rate is near.
	maxContext = 240_000

	maxIdleTurns     = 20 // with no edit; twice that for a solo model, which has no pack
	maxRepeatedTurns = 3  // of nothing but calls already made since the last edit
	maxTurns         = 150
)

// Native is a model in bungyo's own loop, with bungyo's own tools.
type Native struct{ Model agent.Model }

// Name implements [Implementer].
func (n Native) Name() string { return n.Model.Provider + "/" + n.Model.Name }

// Window implements [Implementer].
func (n Native) Window() int { return n.Model.Traits.Window }

// Work implements [Implementer].
func (n Native) Work(ctx context.Context, job Job) (Outcome, error) {
	w := &worker{Job: job, window: n.Window(), made: map[string]bool{}}
	a := &agent.Agent{Transcript: job.Transcript, Model: n.Model, System: prompt, Tools: w.tools(n.Model.Traits.V4A), MaxOutput: maxOutput}
	if job.Solo {
		a.System, a.Speaks = soloPrompt, true // like an orchestrator, it keeps its cache through a long command
	}
	if job.Harder {
		a.Model.Effort = Harder(n.Model.Effort, n.Model.Traits.Efforts)
	}
	for {
		if turn, ok := a.Finished(); ok {
			if outcome, over := w.judge(turn); over {
				return outcome, nil
			}
			if a.NearlyFull() || a.Size() > maxContext {
				return Outcome{Full: true}, nil
			}
		}
		w.seen.Learn(a.Messages())
		switch err := a.Step(ctx); {
		case errors.Is(err, agent.ErrTooLong):
			return Outcome{Full: true}, nil
		case errors.Is(err, agent.ErrCutOff), errors.Is(err, agent.ErrRefused):
			return Outcome{Trouble: err.Error()}, nil
		case err != nil:
			return Outcome{}, err
		}
	}
}

// Harder returns the effort above this one, among a model's efforts in rising order.
func Harder(effort string, efforts []string) string {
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
	Job
	window int
	seen   tools.Seen

	turns, idle, repeated int
	edited                bool            // in the turn under way
	made                  map[string]bool // calls since the last edit
}

// judge decides whether a finished turn ends the stretch.
func (w *worker) judge(turn agent.Turn) (Outcome, bool) {
	if len(turn.Calls) == 0 {
		if w.Solo {
			return Outcome{Text: turn.Text}, true
		}
		return Closing(turn.Text), true
	}
	var questions []string
	for _, call := range turn.Succeeded("ask") {
		args, _ := agent.Arguments[askArgs](call.Input) // it succeeded, so it decodes
		questions = append(questions, args.Question)
	}
	if len(questions) > 0 {
		return Outcome{Questions: strings.Join(questions, "\n")}, true
	}
	trouble := w.circling(turn)
	return Outcome{Trouble: trouble}, trouble != ""
}

func (w *worker) circling(turn agent.Turn) string {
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
		w.idle, w.repeated, w.edited = 0, 0, false
		clear(w.made)
	}
	switch {
	case w.repeated >= maxRepeatedTurns:
		return "it kept repeating the same calls with no edit"
	case w.idle >= maxIdleTurns && !w.Solo, w.idle >= 2*maxIdleTurns:
		return fmt.Sprintf("it took %d turns with no edit", w.idle)
	case w.turns >= maxTurns:
		return fmt.Sprintf("it took %d turns without finishing", w.turns)
	}
	return ""
}
