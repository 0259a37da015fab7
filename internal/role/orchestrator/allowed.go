package orchestrator

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"bungyo/internal/agent"
	"bungyo/internal/event"
)

const nowAllowedNote = "No longer refused: %s. Go on with what that held up."

// goOnIfAllowed takes up what the last run was refused, if this one allows it. Work that a set-up fault stopped
// goes on at once, so that the model spends no turn on saying so.
func (o *Orchestrator) goOnIfAllowed(ctx context.Context) error {
	if _, betweenTurns := o.transcript.Finished(); !betweenTurns || o.state.Opening != nil {
		return nil
	}
	allowed, err := o.options.NowAllowed(ctx)
	if len(allowed) == 0 || err != nil {
		return err
	}
	message := event.Message{From: event.User, Text: fmt.Sprintf(nowAllowedNote, strings.Join(allowed, "; "))}
	turn := fmt.Sprintf("allowed/%d/%d", o.state.Part, len(o.transcript.Recorded()))
	var with []event.Event
	for _, s := range o.open() {
		if s.State != event.SetupFault {
			message.Text += "\n" + s.Standing()
			continue
		}
		call := agent.Call{Key: agent.Key{Turn: turn, ID: s.ID}, Detach: func() {}}
		result, err := o.delegations.Retry(ctx, call, s.ID)
		if mistake, ok := errors.AsType[agent.Mistake](err); ok {
			result.Text = s.Standing() + " " + string(mistake)
		} else if err != nil {
			return err
		}
		result = o.toolbox.withConventions(ctx, event.Brief{}, result)
		message.Text += "\n" + o.runtime.Redact(result.Text)
		message.Images = append(message.Images, result.Images...)
		message.Quotes = append(message.Quotes, result.Quotes...)
		with = append(with, result.With...)
	}
	o.reopen()
	return o.transcript.Add([]event.Message{message}, append(with, o.checkpoint())...)
}

// A run that goes on with no new words may find that landed work has left the checkout meanwhile, as in a fresh clone.

const lostWorkMessage = "No answer of yours has reached the user yet. Brief again what the request still needs, or say what is missing."

// lookForLostWork warns the user of such work. If the request is still open, the model must hear of it before it answers.
func (o *Orchestrator) lookForLostWork(ctx context.Context) (lost bool, err error) {
	if !o.resumes {
		return false, nil
	}
	landed, err := o.delegations.News(ctx)
	if err != nil || !landed.Lost {
		return false, err
	}
	return true, o.runtime.Emit(event.Warning(strings.Join(landed.Changed, " ")))
}

func (o *Orchestrator) tellOfLostWork(ctx context.Context) error {
	if !o.mistaken {
		return nil
	}
	o.mistaken = false
	landed, err := o.delegations.News(ctx)
	if err != nil || len(landed.Changed) == 0 { // it has been told, with the user's words or in a digest
		return err
	}
	return o.transcript.Tell(strings.Join(append(landed.Changed, lostWorkMessage), "\n"), landed.With...)
}
