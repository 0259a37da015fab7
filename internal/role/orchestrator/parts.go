package orchestrator

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"bungyo/internal/agent"
	"bungyo/internal/agent/tools"
	"bungyo/internal/event"
	"bungyo/internal/llm"
)

// This file writes [event.Message.Parts]: the calls that bungyo makes up, so that text from the repository, a
// command or a page reaches the model as a tool's result.

// quotedPrefix gives a quoted call an id of its own. The model's call came with reasoning, and this one does not.
const quotedPrefix = "q_"

// partsOf returns a message as it is quoted. A turn loses its reasoning, and the arguments that are used up.
func partsOf(m event.Message) []event.Message {
	if len(m.Parts) > 0 {
		return m.Parts
	}
	part := event.Message{From: m.From, Text: m.Text, Images: m.Images, IsError: m.IsError}
	if m.From == event.Tool {
		part.CallID = quotedPrefix + m.CallID
	}
	for _, call := range m.Calls {
		call.ID = quotedPrefix + call.ID
		if call.Name != "read" {
			call.Input, _ = sjson.Delete(call.Input, "files") // it fails only for a bad path
			call.Input, _ = sjson.Delete(call.Input, "reply")
		}
		part.Calls = append(part.Calls, call)
	}
	return []event.Message{part}
}

// asText writes parts for a provider that takes no made-up calls.
func asText(parts []event.Message) (all string) {
	for _, part := range parts {
		switch part.From {
		case event.User:
			all += "\n" + part.Text
		case event.Tool:
			all += tagged("result", part.Text)
		case event.Assistant:
			all += tagged("turn", turnAsText(part))
		}
	}
	return all
}

func turnAsText(turn event.Message) string {
	lines := []string{strings.TrimSpace(turn.Text)}
	for _, call := range turn.Calls {
		lines = append(lines, call.Name)
		for name, value := range gjson.Parse(call.Input).ForEach {
			if name.Str != "acceptance" { // the result repeats it
				lines = append(lines, name.Str+": "+value.String())
			}
		}
	}
	return strings.TrimPrefix(strings.Join(lines, "\n"), "\n")
}

// tagged encloses text so that nothing in it can pass for the end of it.
func tagged(tag, text string) string {
	text = strings.ReplaceAll(strings.TrimSuffix(text, "\n"), "</"+tag+">", "<\\/"+tag+">")
	return "\n<" + tag + ">\n" + text + "\n</" + tag + ">"
}

// unaskedCall returns a call that the model did not make, and its result. The number is unique in the conversation.
func unaskedCall(number int, tool, input, result string, images ...event.Image) []event.Message {
	call := event.Call{ID: fmt.Sprint("unasked_", number), Name: tool, Input: input}
	return []event.Message{
		{From: event.Assistant, Calls: []event.Call{call}},
		{From: event.Tool, CallID: call.ID, Text: result, Images: images},
	}
}

// scoutMessage gives the model what the scout found for a request.
func scoutMessage(request int, found tools.Passage) event.Message {
	return event.Message{
		From: event.User, Text: "A scout has looked ahead:\n" + tagged("result", found.Text), Images: found.Images, Quotes: found.Quotes,
		Parts: unaskedCall(request, "scout", `{"question":"The user's request"}`, found.Text, found.Images...),
	}
}

// Rehearsal returns a design request with these words from the user, and the review that branches from it. They have
// the form of a real run's, for `demo --live`.
func Rehearsal(words string) (design, review llm.Request) {
	design = llm.Request{System: Discipline + voice, OnDraft: func(string, string) {}, Messages: []event.Message{
		{From: event.User, Text: userHeading + words},
		scoutMessage(1, tools.Passage{Text: nothingFoundMessage}),
	}}
	for _, tool := range (&Orchestrator{toolbox: &Toolbox{Runtime: &agent.Runtime{}}}).tools() {
		design.Tools = append(design.Tools, tool.Offer())
	}
	call := event.Call{ID: "1", Name: "implement", Input: `{"spec":"Change nothing.","writes":[],"acceptance":[]}`}
	recorded := append(slices.Clone(design.Messages),
		event.Message{From: event.Assistant, Calls: []event.Call{call}},
		event.Message{From: event.Tool, CallID: call.ID, Text: "Nothing changed."},
	)
	review = design
	review.Messages = append(slices.Clone(design.Messages), new(Orchestrator).branch(recorded, len(design.Messages)))
	return design, review
}
