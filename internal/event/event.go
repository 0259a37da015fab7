// Package event is the vocabulary that every other package shares: one ordered,
// lossless stream of what happens in a session.
//
// The store keeps the stream and the front ends render it. Text in an event
// comes from users, models and repositories: it is free of known secrets, but
// a front end must still make it safe for its own medium.
package event

import (
	"encoding/json"
	"fmt"
	"time"

	"bungyo/internal/base/text"
)

// A Role is a part that a model plays, and a line of the bill.
type Role string

// The roles. A verifier tries to reproduce a doubtful review finding.
const (
	Orchestrator Role = "orchestrator"
	Scout        Role = "scout"
	Implementer  Role = "implementer"
	Verifier     Role = "verifier"
)

// An Origin says who is acting, and on which delegation. Either may be empty.
type Origin struct {
	Role       Role   `json:"role,omitempty"`
	Delegation string `json:"delegation,omitempty"`
}

// An Event is one thing that happened. As JSON it is one flat object: "type",
// "time", the origin and the body's fields.
type Event struct {
	Time time.Time
	Origin
	Body Body
}

// A Body is one of this package's event types, by value.
type Body interface {
	// Type is the name under which the body appears in JSON and in the store.
	Type() string
}

// From returns an event with this origin, stamped with the present time.
func (o Origin) From(body Body) Event { return Event{Time: time.Now(), Origin: o, Body: body} }

// Warning returns a warning of bungyo's own, which belongs to no role.
func Warning(text string) Event { return Origin{}.From(Notice{Text: text, Warning: true}) }

// An Emitter records events and passes them to the front end. The events of one
// call are stored together or not at all. It is safe for concurrent use.
type Emitter func(events ...Event) error

// Transient reports whether the event only serves a live display, and is not stored.
func (e Event) Transient() bool {
	switch body := e.Body.(type) {
	case Delta, Step:
		return true
	case ToolUse:
		return body.Status == ToolRunning
	}
	return false
}

type header struct {
	Type string    `json:"type"`
	Time time.Time `json:"time"`
	Origin
}

// MarshalJSON writes the event as one flat object.
func (e Event) MarshalJSON() ([]byte, error) {
	head, err := json.Marshal(header{e.Body.Type(), e.Time, e.Origin})
	if err != nil {
		return nil, err
	}
	body, err := Marshal(e.Body)
	if err != nil || len(body) == len("{}") {
		return head, err
	}
	return append(append(head[:len(head)-1], ','), body[1:]...), nil
}

// UnmarshalJSON reads what MarshalJSON wrote.
func (e *Event) UnmarshalJSON(data []byte) error {
	var head header
	if err := json.Unmarshal(data, &head); err != nil {
		return err
	}
	body, err := Unmarshal(head.Type, data)
	*e = Event{head.Time, head.Origin, body}
	return err
}

// Unmarshal decodes the body of the named type.
func Unmarshal(kind string, data []byte) (Body, error) {
	decode, ok := decoders[kind]
	if !ok {
		return nil, fmt.Errorf("unknown event type %q; a newer bungyo may have written it", kind)
	}
	return decode(data)
}

// Marshal encodes a body alone. It leaves <, > and & as they are, so that a
// provider's raw JSON keeps its bytes.
func Marshal(body Body) ([]byte, error) { return text.PlainJSON(body) }

var decoders = map[string]func([]byte) (Body, error){
	Start{}.Type():      decode[Start],
	Request{}.Type():    decode[Request],
	Said{}.Type():       decode[Said],
	Step{}.Type():       decode[Step],
	Delta{}.Type():      decode[Delta],
	Answer{}.Type():     decode[Answer],
	Notice{}.Type():     decode[Notice],
	Question{}.Type():   decode[Question],
	Result{}.Type():     decode[Result],
	Message{}.Type():    decode[Message],
	Usage{}.Type():      decode[Usage],
	Checkpoint{}.Type(): decode[Checkpoint],
	Brief{}.Type():      decode[Brief],
	Pack{}.Type():       decode[Pack],
	Progress{}.Type():   decode[Progress],
	Trials{}.Type():     decode[Trials],
	Checks{}.Type():     decode[Checks],
	Diff{}.Type():       decode[Diff],
	Review{}.Type():     decode[Review],
	Landed{}.Type():     decode[Landed],
	Undone{}.Type():     decode[Undone],
	ToolUse{}.Type():    decode[ToolUse],
	Action{}.Type():     decode[Action],
	Outside{}.Type():    decode[Outside],
}

func decode[B Body](data []byte) (Body, error) {
	var body B
	err := json.Unmarshal(data, &body)
	return body, err
}
