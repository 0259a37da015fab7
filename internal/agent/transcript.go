package agent

import (
	"slices"

	"bungyo/internal/event"
	"bungyo/internal/llm"
)

// A Transcript is one conversation's messages, in step with the record.
// It is not safe for concurrent use.
//
// The record only grows, but a model need not be sent all of it: a message that
// is an [event.Branch] stands for some of those before it. What is sent is always
// an unchanged beginning of the conversation, followed by new messages.
type Transcript struct {
	Runtime *Runtime
	Name    string
	Origin  event.Origin

	recorded []event.Message
	// messages are those that a model is sent, and places their indexes in recorded.
	messages []event.Message
	places   []int
}

// Conversation returns the named conversation as far as it has gone.
func (rt *Runtime) Conversation(name string, origin event.Origin) (*Transcript, error) {
	messages, err := rt.Record.Messages(name)
	t := &Transcript{Runtime: rt, Name: name, Origin: origin}
	for _, m := range messages {
		t.push(m)
	}
	return t, err
}

func (t *Transcript) push(m event.Message) {
	if m.Branch != nil {
		kept, _ := slices.BinarySearch(t.places, m.Branch.From)
		t.messages = slices.Clip(t.messages[:kept]) // an earlier request may still hold the rest
		t.places = t.places[:kept]
	}
	t.messages = append(t.messages, m)
	t.places = append(t.places, len(t.recorded))
	t.recorded = append(t.recorded, m)
}

// Messages returns the conversation as a model is sent it. The caller must not change it.
func (t *Transcript) Messages() []event.Message { return t.messages }

// Recorded returns every message, those that a branch has replaced too. The caller must not change it.
func (t *Transcript) Recorded() []event.Message { return t.recorded }

// Since returns the messages that a model is sent, from this index of the record on.
func (t *Transcript) Since(index int) []event.Message {
	first, _ := slices.BinarySearch(t.places, index)
	return t.messages[first:]
}

// Add records messages, together with the events that must be stored with them.
// Before a user message, calls that are still open are answered as interrupted,
// because no provider takes anything else between a call and its result.
func (t *Transcript) Add(messages []event.Message, with ...event.Event) error {
	var closing []event.Message
	if len(messages) > 0 && messages[0].From == event.User {
		for _, call := range t.OpenCalls() {
			closing = append(closing, event.Message{From: event.Tool, CallID: call.ID, IsError: true, Text: "Interrupted before it finished."})
		}
	}
	messages = append(closing, messages...)
	events := slices.Clone(with)
	for i := range messages {
		m := &messages[i]
		m.Conversation = t.Name
		if m.From != event.Assistant { // a model's own message is replayed intact
			t.redact(m)
		}
		events = append(events, t.Origin.From(*m))
	}
	if err := t.Runtime.Emit(events...); err != nil {
		return err
	}
	for _, m := range messages {
		t.push(m)
	}
	return nil
}

func (t *Transcript) redact(m *event.Message) {
	for i := range m.Parts {
		t.redact(&m.Parts[i])
	}
	for i, call := range m.Calls {
		m.Calls[i].Input = t.Runtime.Redact(call.Input)
	}
	if clean := t.Runtime.Redact(m.Text); clean != m.Text {
		m.Text = clean
		m.Quotes = nil // the model is not shown those lines as they are
	}
}

// Tell adds a user message.
func (t *Transcript) Tell(text string, with ...event.Event) error {
	return t.Add([]event.Message{{From: event.User, Text: text}}, with...)
}

// A Turn is the model's latest message and the results that its calls have so far.
type Turn struct {
	event.Message
	Results map[string]event.Message // by call id
	// Index is the message's place in the record of its conversation.
	Index int
}

// Latest returns the model's latest turn, unless it has been told something since.
func (t *Transcript) Latest() (Turn, bool) {
	results := map[string]event.Message{}
	for i, m := range slices.Backward(t.messages) {
		switch m.From {
		case event.Assistant:
			return Turn{Message: m, Results: results, Index: t.places[i]}, true
		case event.User:
			return Turn{}, false
		case event.Tool:
			results[m.CallID] = m
		}
	}
	return Turn{}, false
}

// OpenCalls returns the latest turn's calls that have no result yet.
func (t *Transcript) OpenCalls() []event.Call {
	turn, _ := t.Latest()
	return slices.DeleteFunc(slices.Clone(turn.Calls), func(c event.Call) bool {
		_, answered := turn.Results[c.ID]
		return answered
	})
}

// Finished returns the latest turn, if all of its calls have results.
func (t *Transcript) Finished() (Turn, bool) {
	turn, ok := t.Latest()
	return turn, ok && len(turn.Results) == len(turn.Calls)
}

// Accepted returns the arguments of the turn's calls of the named tool that were not errors.
func Accepted[A any](t Turn, tool string) (all []A) {
	for _, call := range t.Calls {
		if result, ok := t.Results[call.ID]; ok && call.Name == tool && !result.IsError {
			args, _ := Arguments[A](call.Input) // the tool has decoded them before
			all = append(all, args)
		}
	}
	return all
}

// size returns the tokens that the provider last counted, and an estimate of those added since.
func (t *Transcript) size() (counted, added int) {
	for _, m := range slices.Backward(t.messages) {
		if m.ContextTokens > 0 {
			return m.ContextTokens, added
		}
		added += Tokens(m)
	}
	return 0, added
}

// Tokens estimates what messages add to a prompt.
func Tokens(messages ...event.Message) (tokens int) {
	for _, m := range messages {
		visible := llm.EstimateTokens(m.Text) + llm.ImageTokens(m.Images)
		for _, call := range m.Calls {
			visible += llm.EstimateTokens(call.Input)
		}
		tokens += visible + m.ReasoningTokens
	}
	return tokens
}
