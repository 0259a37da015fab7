// Package llm is what bungyo asks of a model, whatever the wire format. Each
// format has an adapter in a package below this one.
//
// A [Client] makes one attempt. Retrying, the budget and the record belong to
// package agent, which must see the usage of every attempt.
package llm

import (
	"context"
	"encoding/json"
	"slices"

	"bungyo/internal/event"
)

// A Client speaks one wire format to one provider.
type Client interface {
	// Send makes one attempt at a request. If it fails, the reply still holds
	// the usage that was billed, and the error is the context's or an [*Error].
	Send(ctx context.Context, req Request) (Reply, error)
}

// A Request is a whole conversation. It ends with a user or tool message, and
// every call in it has one result.
type Request struct {
	Model    string
	Effort   string
	System   string
	Tools    []Tool
	Messages []event.Message

	// Traits are the model's, and Without lists what its provider has rejected. Package provider sets both.
	Traits  Traits
	Without []Feature

	// MaxOutput bounds the reply, reasoning included.
	MaxOutput int
	// Fallback is the model that answers if Model refuses, or "".
	Fallback string
	// CacheKey groups the requests that share a prefix.
	CacheKey string
	// LongCache asks that the tools, the system prompt and the shared messages stay cached through a long pause.
	LongCache bool
	// KeepAlive asks only that the prompt's cache entry be renewed. Each model
	// has its own cache, so Model should be the one that last answered.
	KeepAlive bool

	// Cheap asks for the half-price tier where there is one: a batch or flex.
	Cheap bool
	// Fast asks for the tier that is quicker and costs more.
	Fast bool
	// Pending is a batch that already holds this request, to be collected
	// instead of sending it again.
	Pending string
	// OnPending is told the next value of Pending before a batch is sent, and again
	// once it has been. While a batch is pending, none of the request's usage is
	// reported: all of it comes, once, with the reply that collects it.
	OnPending func(id string, sent bool) error

	// OnText, if set, is given the reply's text as it streams.
	OnText func(delta string)
	// OnDraft, if set, is given all that has arrived of a call's input, or of a note on the model's progress. For
	// a note, tool is "".
	OnDraft func(tool, soFar string)
}

// Draft calls OnDraft, if that is set.
func (r Request) Draft(tool, soFar string) {
	if r.OnDraft != nil {
		r.OnDraft(tool, soFar)
	}
}

// HasImages reports whether any message has one.
func (r Request) HasImages() bool {
	return slices.ContainsFunc(r.Messages, func(m event.Message) bool { return len(m.Images) > 0 })
}

// EndsReadOnce reports whether the last message is a branch that is not worth caching.
func (r Request) EndsReadOnce() bool {
	last := r.Messages[len(r.Messages)-1]
	return last.Branch != nil && last.Branch.ReadOnce
}

// A Tool is the definition of a tool.
type Tool struct {
	Name        string
	Description string
	Schema      json.RawMessage
	// Freeform marks a tool whose only argument is the string "input". A model
	// that takes free-form tools is offered it as one.
	Freeform bool
	// Grammar, in Lark, is what the input of a free-form tool must match, or "".
	Grammar string `json:",omitempty"`
	// Eager asks that the input be streamed as it is written, and not held back until each argument is whole.
	Eager bool `json:",omitempty"`
}

// A Stop is the reason why a reply ended.
type Stop string

// The reasons. Only a Complete reply may be kept or acted on.
const (
	Complete    Stop = "complete"
	CutOff      Stop = "cut_off"
	Refused     Stop = "refused"
	ContextFull Stop = "context_full"
)

// A Reply is the outcome of one attempt.
type Reply struct {
	// Message is the assistant's message, if Stop is [Complete].
	Message event.Message
	Stop    Stop
	// Refusal is the provider's explanation, if Stop is [Refused].
	Refusal string
	// Usage has one entry for each model that was billed, in order: any before the last
	// declined the request. An entry has a cost only if the provider reported one.
	Usage []event.Usage
}
