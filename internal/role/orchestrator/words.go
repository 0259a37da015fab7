package orchestrator

import (
	"strings"

	"bungyo/internal/agent"
	"bungyo/internal/event"
)

// Unheard returns the user's words that are on record and have not been given to the model, oldest first.
func Unheard(record agent.Record) ([]event.Said, error) {
	said, err := record.Events(event.Said{}.Type())
	if len(said) == 0 || err != nil { // as in most sessions, so their requests need not be read
		return nil, err
	}
	events, err := record.Events(event.Said{}.Type(), event.Request{}.Type())
	return event.Unheard(events), err
}

// ReleaseHeld returns the events that turn the words in an older format's checkpoint into unheard words.
func ReleaseHeld(record agent.Record) (events []event.Event, err error) {
	saved, err := agent.Restore[state](record, stateKey)
	if len(saved.Held) == 0 || err != nil {
		return nil, err
	}
	for _, text := range saved.Held {
		events = append(events, event.Origin{}.From(event.NewSaid(text)))
	}
	saved.Held = nil
	return append(events, agent.Checkpoint(stateKey, saved)), nil
}

// withUnheard puts all the unheard words before the input's own. They count as heard once its request is stored.
func (o *Orchestrator) withUnheard(input Input) (Input, error) {
	unheard, err := Unheard(o.runtime.Record)
	var texts []string
	for _, said := range unheard {
		texts = append(texts, said.Text)
		input.said = append(input.said, said.ID)
		if said.Declined != "" {
			input.Declined = append(input.Declined, said.Declined)
		}
	}
	if input.Text != "" && !input.Stored {
		texts = append(texts, input.Text)
	}
	input.Text = strings.Join(texts, "\n\n")
	return input, err
}

// hold stores an input that the model cannot be given yet, as unheard words.
func (o *Orchestrator) hold(input Input) error {
	events := []event.Event{o.checkpoint()}
	if input.Text != "" && !input.Stored {
		events = append(events, event.Origin{}.From(event.NewSaid(input.Text)))
	}
	return o.runtime.Emit(events...)
}
