package orchestrator

import (
	"cmp"
	"slices"
	"strings"

	"bungyo/internal/agent"
	"bungyo/internal/event"
)

// Waiting returns the user's words that are on record and have not been given to the model, oldest first.
func Waiting(record agent.Record) ([]event.Said, error) {
	events, err := record.Events(event.Said{}.Type(), event.Request{}.Type())
	return event.Waiting(events), err
}

// ReasonNote tells another agent what the user said no to, and why.
func ReasonNote(said event.Said) string {
	return declinedNote(said.Declined) + "\n" + userHeading + said.Text
}

// Store puts a run's input on record as unheard words, so that no kill can lose it. It returns what is left to give to
// [Orchestrator.Work], which includes the images of a run that was killed.
func Store(record agent.Record, emit event.Emitter, input Input) (Input, error) {
	saved, err := agent.Restore[state](record, stateKey)
	if err != nil {
		return input, err
	}
	var events []event.Event
	input.Images = slices.Concat(saved.Images, input.Images)
	if len(input.Images) > 0 || len(input.Attachments) > 0 {
		saved.Images = input.Images
		saved.Attachments = append(saved.Attachments, input.Attachments...)
		input.Attachments = nil
		events = append(events, agent.Checkpoint(stateKey, saved))
	}
	if input.Text != "" {
		input.Stored = true
		said := event.NewSaid(input.Text)
		said.Relayed = input.Relayed
		events = append(events, event.Origin{}.From(said))
	}
	return input, emit(events...)
}

// Dequeue makes the oldest queued words the text of an empty input, unless a request is open or other words are unheard.
func Dequeue(record agent.Record, emit event.Emitter, input Input) (Input, error) {
	waiting, err := Waiting(record)
	saved, stateErr := agent.Restore[state](record, stateKey)
	requestIsOpen := saved.Request > 0 && !saved.Closed
	if err := cmp.Or(err, stateErr); err != nil || requestIsOpen || len(waiting) == 0 || slices.ContainsFunc(waiting, event.Said.Unheard) {
		return input, err
	}
	next := waiting[0]
	next.Queued = false
	input.Text = next.Text
	input.Stored = true
	return input, emit(event.Origin{}.From(next))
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
	waiting, err := Waiting(o.runtime.Record)
	var texts []string
	for _, said := range waiting {
		if said.Queued {
			continue
		}
		texts = append(texts, said.Text)
		input.said = append(input.said, said.ID)
		input.Relayed = input.Relayed || said.Relayed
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
