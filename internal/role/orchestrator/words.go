package orchestrator

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"bungyo/internal/event"
)

const userHeading = "The user says:\n"

func declinedNote(prompt string) string { return "The user said no to: " + prompt }

// Waiting returns the user's words that are on record and have not been given to the model, oldest first.
func Waiting(record event.Record) ([]event.Said, error) {
	events, err := record.Events(event.Said{}.Type(), event.Request{}.Type())
	return event.Waiting(events), err
}

// ReasonNote tells another agent what the user said no to, and why.
func ReasonNote(said event.Said) string {
	return declinedNote(said.Declined) + "\n" + userHeading + said.Text
}

// Store returns the events that put a run's input on record, so that no kill can lose it: the text as unheard words, and
// the rest in the state. [Orchestrator.Work] takes it from there. An empty input makes the oldest queued words unheard,
// unless a request is open or there are others to hear.
func Store(record event.Record, input Input) (events []event.Event, err error) {
	saved, stateErr := event.Restore[state](record, stateKey)
	waiting, err := Waiting(record)
	if err := cmp.Or(stateErr, err); err != nil {
		return nil, err
	}
	for _, text := range saved.Held {
		events = append(events, event.Origin{}.From(event.NewSaid(text)))
	}
	if input.Text != "" {
		said := event.NewSaid(input.Text)
		said.Relayed = input.Relayed
		events = append(events, event.Origin{}.From(said))
	}
	saved.Held = nil
	saved.Images = append(saved.Images, input.Images...)
	saved.Attachments = append(saved.Attachments, input.Attachments...)
	hasNews := len(events) > 0 || len(saved.Images) > 0 || slices.ContainsFunc(waiting, event.Said.Unheard)
	if !hasNews && !saved.isOpen() && len(waiting) > 0 {
		waiting[0].Queued = false
		events = append(events, event.Origin{}.From(waiting[0]))
	}
	return append(events, event.Save(stateKey, saved)), nil
}

// hasNews reports whether the record holds words or images that the model has not been given.
func (o *Orchestrator) hasNews() bool { return o.runtime.Unheard() || len(o.state.Images) > 0 }

// takeNews makes one input of them, followed by any words of bungyo's own. They count as heard once the events are stored.
func (o *Orchestrator) takeNews(ctx context.Context, own ...string) (Input, []event.Event, error) {
	waiting, err := Waiting(o.runtime.Record)
	input := Input{Images: o.state.Images, Pasted: o.pasted}
	o.state.Images = nil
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
	input.Text = strings.Join(append(texts, own...), "\n\n")
	input, events := o.attach(ctx, input)
	return input, events, err
}
