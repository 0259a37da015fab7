package orchestrator

import (
	"context"
	"strings"

	"bungyo/internal/event"
)

// A run that goes on with no new words may find that landed work has left the checkout meanwhile, as in a fresh clone.

const lostWorkMessage = "No answer of yours has reached the user yet. Brief again what the request still needs, or say what is missing."

// lookForLostWork warns the user of such work. If the request is still open, the model must hear of it before it answers.
func (o *Orchestrator) lookForLostWork(ctx context.Context) error {
	landed, err := o.delegations.News(ctx)
	if err != nil || !landed.Lost {
		return err
	}
	o.mistaken = !o.state.Closed
	return o.runtime.Emit(event.Warning(strings.Join(landed.Changed, " ")))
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
