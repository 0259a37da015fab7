package report

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"bungyo/internal/event"
)

// message prints one entry of an implementer's conversation.
func (r *record) message(m event.Message) {
	if m.Conversation != r.conversation {
		r.conversation = m.Conversation
		r.heading("In conversation %s", m.Conversation)
	}
	r.instructions(m.Conversation)
	switch m.From {
	case event.User:
		r.heading("Given, %s:", size(len(m.Text)))
	case event.Tool:
		kind := "Result"
		if m.IsError {
			kind = "Error"
		}
		r.line("%s of %s, %s:", kind, cmp.Or(r.calls[m.CallID], "a call"), size(len(m.Text)))
	case event.Assistant:
		if m.Text != "" {
			r.heading("Said:")
		}
	}
	r.quote(m.Text)
	for _, call := range m.Calls {
		r.calls[call.ID] = oneLine(call.Name)
		r.call(call)
	}
}

// instructions prints, once, the system prompt and tools that a conversation was sent with.
func (r *record) instructions(conversation string) {
	key := "conversation/" + conversation
	var sent struct {
		System string
		Tools  []struct{ Name string }
	}
	if json.Unmarshal(r.checkpoints[key], &sent) != nil {
		return // an outside implementer has its own
	}
	delete(r.checkpoints, key)
	r.heading("Instructions, %s:", size(len(sent.System)))
	r.quote(sent.System)
	var names []string
	for _, tool := range sent.Tools {
		names = append(names, tool.Name)
	}
	r.line("  tools: %s", strings.Join(names, ", "))
}

// call prints short arguments on the call's line, and those of several lines below it.
func (r *record) call(call event.Call) {
	var args map[string]json.RawMessage
	if json.Unmarshal([]byte(call.Input), &args) != nil {
		r.heading("Called %s with malformed arguments:", oneLine(call.Name))
		r.quote(call.Input)
		return
	}
	title := []string{"Called", call.Name}
	var long []string
	for _, name := range slices.Sorted(maps.Keys(args)) {
		var s string
		isString := json.Unmarshal(args[name], &s) == nil
		isLong := strings.Contains(s, "\n") || len(s) > previewBytes
		if isString && isLong {
			long = append(long, name, s)
		} else if string(args[name]) != "null" {
			title = append(title, name+"="+string(args[name]))
		}
	}
	r.heading("%s", oneLine(strings.Join(title, " ")))
	for arg := range slices.Chunk(long, 2) {
		r.line("  %s:", oneLine(arg[0]))
		r.quote(arg[1])
	}
}
