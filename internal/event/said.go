package event

import (
	"crypto/rand"
	"slices"
	"strings"
)

// Said holds words of the user's from the moment that they are received: a message typed during a run, an
// answer, or the reason for a no. They are unheard until a [Request] gives them to the orchestrator.
// A later event with the same id replaces this one.
type Said struct {
	ID   string `json:"id"`
	Text string `json:"text"`
	// Declined is the prompt that the user said no to, if Text is their reason. It is not in their words.
	Declined string `json:"declined,omitempty"`
	// Queued says that the words are for after the open request, and Withdrawn that the user has taken them back.
	Queued    bool `json:"queued,omitempty"`
	Withdrawn bool `json:"withdrawn,omitempty"`
	// Relayed is as in [Request].
	Relayed bool `json:"relayed,omitempty"`
}

// NewSaid gives the user's words an id.
func NewSaid(text string) Said { return Said{ID: rand.Text()[:10], Text: text} }

// Type implements [Body].
func (Said) Type() string { return "said" }

// Unheard reports whether words that wait must reach the orchestrator before anything more is done.
func (s Said) Unheard() bool { return !s.Queued }

// Waiting returns the words among these events that no request has given to the orchestrator, oldest first.
func Waiting(events []Event) (waiting []Said) {
	for _, e := range events {
		switch body := e.Body.(type) {
		case Said:
			waiting = slices.DeleteFunc(waiting, func(said Said) bool { return said.ID == body.ID })
			if !body.Withdrawn {
				waiting = append(waiting, body)
			}
		case Request:
			waiting = slices.DeleteFunc(waiting, func(said Said) bool { return slices.Contains(body.Said, said.ID) })
		}
	}
	return waiting
}

// CommandHeading separates a request that names a custom command from that command's text.
const CommandHeading = "\n\nThe text of this command:\n"

// Typed returns a request without the text of its custom command, which a repository may have written.
func Typed(request string) string {
	typed, _, _ := strings.Cut(request, CommandHeading)
	return typed
}
