package event

import (
	"crypto/rand"
	"slices"
)

// Said holds words of the user's from the moment that they are received: a message typed during a run, an
// answer, or the reason for a no. They are unheard until a [Request] gives them to the orchestrator.
type Said struct {
	ID   string `json:"id"`
	Text string `json:"text"`
	// Declined is the prompt that the user said no to, if Text is their reason. It is not in their words.
	Declined string `json:"declined,omitempty"`
}

// NewSaid gives the user's words an id.
func NewSaid(text string) Said { return Said{ID: rand.Text()[:10], Text: text} }

// Type implements [Body].
func (Said) Type() string { return "said" }

// Unheard returns the words among these events that no request has given to the orchestrator, oldest first.
func Unheard(events []Event) (unheard []Said) {
	for _, e := range events {
		switch body := e.Body.(type) {
		case Said:
			unheard = append(unheard, body)
		case Request:
			unheard = slices.DeleteFunc(unheard, func(said Said) bool { return slices.Contains(body.Said, said.ID) })
		}
	}
	return unheard
}
