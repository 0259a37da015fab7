package orchestrator

import (
	"fmt"
	"slices"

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

// turnPart returns a turn without its reasoning and the arguments that are used up.
func turnPart(m event.Message) event.Message {
	part := event.Message{From: event.Assistant, Text: m.Text}
	for _, call := range m.Calls {
		call.ID = quotedPrefix + call.ID
		for _, name := range usedUpArguments(call) {
			call.Input, _ = sjson.Delete(call.Input, name) // it fails only for a bad path
		}
		part.Calls = append(part.Calls, call)
	}
	return part
}

func resultPart(m event.Message, text string, images ...event.Image) event.Message {
	return event.Message{From: event.Tool, CallID: quotedPrefix + m.CallID, IsError: m.IsError, Text: text, Images: images}
}

func userParts(m event.Message) []event.Message {
	if len(m.Parts) > 0 {
		return m.Parts
	}
	return []event.Message{{From: event.User, Text: m.Text, Images: m.Images}}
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
		From: event.User, Text: scoutHeading + quotedResult(found.Text), Images: found.Images, Quotes: found.Quotes,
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
