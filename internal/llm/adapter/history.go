// Package adapter holds what the wire formats have in common: a transport that
// guards the key and notices a stall, one reading of every provider's errors,
// the rules for replaying a conversation, and estimates of unreported usage.
// Building requests and reading streams is left to each format's own package.
package adapter

import (
	"cmp"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"bungyo/internal/base/text"
	"bungyo/internal/event"
	"bungyo/internal/llm"
)

// NoReply stands in for an assistant turn that said nothing, which providers reject.
const NoReply = "(no reply)"

// A Record is what an adapter keeps in [event.Message.Raw].
type Record struct {
	// Source names who can read Items.
	Source string `json:"source"`
	// Items are the provider's own blocks or items. Without any, the turn is
	// replayed from its text and calls.
	Items []json.RawMessage `json:"items,omitempty"`
	// Restart is set if the provider rejected the earlier turns' reasoning and wrote this turn without it. That
	// reasoning is never sent again.
	Restart bool `json:"restart,omitempty"`
	// Effort is the one that the turn was written at, on a model that can change it by message.
	Effort string `json:"effort,omitempty"`
}

// Attach stores the record in an assistant message.
func (r Record) Attach(m *event.Message, wire llm.Wire) {
	m.From = event.Assistant
	m.Wire = string(wire)
	if raw, err := text.PlainJSON(r); err == nil {
		m.Raw = raw
	}
}

// Ask gets one reply. A provider rejects earlier reasoning once the prompt before it or the account has changed, so
// then it asks again without that reasoning.
func Ask(next Record, send func(Record) (llm.Reply, error)) (llm.Reply, error) {
	reply, err := send(next)
	// A router passes on the words of any vendor.
	if Mentions(err, "bound to a different conversation", "`thinking` block", "`redacted_thinking` block",
		"invalid_encrypted_content", "encrypted content", "items are not persisted", "thought signature", "thought_signature") {
		billed := reply.Usage
		next.Restart = true
		reply, err = send(next)
		reply.Usage = append(billed, reply.Usage...)
	}
	return reply, err
}

// A Turn is a message that is ready to be sent.
type Turn struct {
	event.Message
	// Items, if there are any, stand for an assistant's text and calls.
	Items []json.RawMessage
	// Effort is that of an assistant's [Record].
	Effort string
	// MadeUp is set on one of a message's [event.Message.Parts].
	MadeUp bool
	// Lifetime is set by [MarkForCache].
	Lifetime Lifetime
}

// expand returns the request's messages, each replaced by its parts if the provider takes those.
func expand(req llm.Request) (turns []Turn) {
	takesParts := req.Has(llm.MadeUpCalls)
	for _, m := range req.Messages {
		if len(m.Parts) == 0 || !takesParts {
			turns = append(turns, Turn{Message: m})
			continue
		}
		for _, part := range m.Parts {
			turns = append(turns, Turn{Message: part, MadeUp: true})
		}
		turns[len(turns)-len(m.Parts)].Branch = m.Branch
	}
	return turns
}

// History prepares a conversation for the reader that next names. Tool results
// come straight after their calls, no text is blank, arguments are JSON objects,
// and the ids of calls that another reader made are valid on every wire. Adding
// messages never changes the turns up to the last assistant message.
func History(req llm.Request, wire llm.Wire, next Record) []Turn {
	turns := make([]Turn, 0, len(req.Messages))
	ids := map[string]string{}
	restart, resultsEnd := 0, 0
	for _, m := range expand(req) {
		if len(m.Images) > 0 && !req.Uses(llm.Images) {
			m.Images = nil
			m.Text += "\n[You cannot see images, so those are left out. Do not guess at what they show.]"
		}
		switch m.From {
		case event.Assistant:
			var record Record
			own := m.Wire == string(wire) && json.Unmarshal(m.Raw, &record) == nil && record.Source == next.Source
			if !own {
				record = Record{}
			}
			if record.Restart {
				restart = len(turns)
			}
			m.Message = portable(m.Message, own, ids)
			m.Items = record.Items
			m.Effort = record.Effort
			turns = append(turns, m)
			resultsEnd = len(turns)
		case event.Tool:
			m.CallID = cmp.Or(ids[m.CallID], m.CallID)
			m.Text = ifBlank(m.Text, "(no output)")
			turns = slices.Insert(turns, resultsEnd, m)
			resultsEnd++
		default:
			m.Text = ifBlank(m.Text, "(no text)")
			turns = append(turns, m)
		}
	}
	if next.Restart {
		restart = len(turns)
	}
	for i := range restart {
		turns[i].Items = nil
	}
	return turns
}

// portable makes an assistant's text and calls fit to send, and notes in ids
// what each call is now called.
func portable(m event.Message, own bool, ids map[string]string) event.Message {
	m.Text = ifBlank(m.Text, "")
	if len(m.Calls) == 0 {
		m.Text = cmp.Or(m.Text, NoReply)
	}
	m.Calls = slices.Clone(m.Calls)
	for i, c := range m.Calls {
		id := c.ID
		if _, repeated := ids[id]; !own && (repeated || !plainName(id, 40)) {
			id = newID(ids[id], id)
		}
		ids[c.ID] = id
		c.ID = id
		m.Calls[i] = Sendable(c)
	}
	return m
}

// Sendable replaces a name or arguments that would make a request invalid.
func Sendable(c event.Call) event.Call {
	if !plainName(c.Name, 64) {
		c.Name = "invalid_name"
	}
	if !gjson.Valid(c.Input) || !gjson.Parse(c.Input).IsObject() {
		c.Input = "{}"
	}
	return c
}

// AssignCallIDs gives a new id to each call that has none, or one that the conversation has used. It reports whether
// the calls were valid as they arrived, so that the provider's own form of them can be replayed.
func AssignCallIDs(calls []event.Call, history []event.Message) (sound bool) {
	used := map[string]bool{"": true}
	for _, m := range history {
		for _, c := range m.Calls {
			used[c.ID] = true
		}
	}
	sound = true
	for i := range calls {
		c := &calls[i]
		for used[c.ID] {
			c.ID = newID(fmt.Sprint(len(history), i), c.ID)
			sound = false
		}
		used[c.ID] = true
		sound = sound && Sendable(*c) == *c
		c.Input = ifBlank(c.Input, "{}")
	}
	return sound
}

// DataURL returns an image as a data: URL.
func DataURL(image event.Image) string {
	return "data:" + image.MediaType + ";base64," + base64.StdEncoding.EncodeToString(image.Data)
}

func newID(salt, old string) string {
	sum := sha256.Sum256([]byte(salt + "\x00" + old))
	return fmt.Sprintf("call_%x", sum[:8])
}

func plainName(s string, limit int) bool {
	const allowed = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-"
	return s != "" && len(s) <= limit && strings.Trim(s, allowed) == ""
}

func ifBlank(text, standIn string) string {
	if strings.TrimSpace(text) == "" {
		return standIn
	}
	return text
}
