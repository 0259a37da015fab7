package agent

import (
	"context"
	"errors"
	"fmt"
	"strings"
)

// ErrInconclusive says that a model never made the call that was to end its work.
var ErrInconclusive = errors.New("it did not finish within its limits")

// Conclude takes turns until the model has called the tool that ends its work, and returns the arguments of that
// turn's calls of it. When it stops without one, its window is nearly full or late holds for the turns so far,
// it is told to make the call and has one more turn.
func Conclude[A any](ctx context.Context, a *Agent, tool string, late func(turns int) bool) ([]A, error) {
	for turns, warned := 0, false; ; turns++ {
		if turn, ok := a.Transcript.Finished(); ok {
			if calls := Accepted[A](turn, tool); len(calls) > 0 {
				return calls, nil
			}
			if warned {
				return nil, ErrInconclusive
			}
			warned = len(turn.Calls) == 0 || a.NearlyFull() || late(turns)
			if warned {
				if err := a.Transcript.Tell(fmt.Sprintf("Call %s now, with what you have.", tool)); err != nil {
					return nil, err
				}
			}
		}
		if err := a.Step(ctx); err != nil {
			return nil, err
		}
	}
}

// QuestionArgs are the arguments of a tool that takes a question.
type QuestionArgs struct {
	Question string `json:"question"`
}

// NoQuestion is the [Mistake] of a blank question.
const NoQuestion = Mistake(`Give "question": what to find out.`)

// Ask is a role's tool "ask". It does nothing: the role finds the questions in the turn, and the answer is the model's next message.
func Ask(_ context.Context, _ Call, args QuestionArgs) (Result, error) {
	if strings.TrimSpace(args.Question) == "" {
		return Result{}, NoQuestion
	}
	return Result{Text: "Asked."}, nil
}

// Questions returns what the turn has asked with [Ask].
func (t Turn) Questions() (questions []string) {
	for _, args := range Accepted[QuestionArgs](t, "ask") {
		questions = append(questions, strings.TrimSpace(args.Question))
	}
	return questions
}
