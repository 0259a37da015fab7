package mcpserver

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"strings"
	"sync/atomic"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"bungyo/internal/base/text"
	"bungyo/internal/event"
	"bungyo/internal/front/report"
)

// From this version of the protocol on, a server cannot send a request. It returns its
// question as the result of a call, and the client makes the call again with the answer.
const roundTripProtocol = "2026-07-28"

const (
	answerKey = "approval"
	reasonKey = "reason"
)

// A question is a prompt on its way to the client's user.
type question struct {
	id     string
	params *mcp.ElicitParams
	answer chan *mcp.ElicitResult
}

// questions puts one session's prompts to the client's user, one at a time, through elicitation.
type questions struct {
	open atomic.Pointer[question]
	// unsent wakes one waiting call, to carry the open question to the client.
	unsent chan struct{}
}

// asker returns the way to ask the user of the client that made a request, or nil if that client has none.
func (q *questions) asker(req *mcp.CallToolRequest) event.Asker {
	capabilities := req.ClientCapabilities()
	if capabilities == nil || capabilities.Elicitation == nil {
		return nil
	}
	if onlyURLs := capabilities.Elicitation.Form == nil && capabilities.Elicitation.URL != nil; onlyURLs {
		return nil
	}
	elicit := req.Session.Elicit
	if req.ProtocolVersion() >= roundTripProtocol {
		elicit = q.elicitByRoundTrip
	}
	return func(ctx context.Context, prompt event.Prompt) (event.Decision, error) {
		if prompt.Kind != event.AskAccess && prompt.Kind != event.AskLand {
			return event.Decision{}, nil // the budget is the server's, and only its settings raise it
		}
		result, err := elicit(ctx, elicitation(prompt))
		if err != nil {
			return event.Decision{}, fmt.Errorf("the client could not ask the user: %w", err)
		}
		if result.Action != "accept" {
			return event.Decision{Dismissed: result.Action != "decline"}, nil
		}
		answer, _ := result.Content[answerKey].(string)
		decision := report.Decide(prompt, answer)
		decision.Text, _ = result.Content[reasonKey].(string)
		return decision, nil
	}
}

func elicitation(prompt event.Prompt) *mcp.ElicitParams {
	question, details := report.Prompt(prompt)
	answers := fmt.Sprintf("%q,%q", report.No, report.Once)
	if prompt.Always != "" {
		details += "\nAlways allows, in this repository: " + prompt.Always
		answers += fmt.Sprintf(",%q", report.Always)
	}
	const schema = `{"type":"object","properties":{%q:{"type":"string","enum":[%s]},` +
		`%q:{"type":"string","title":"If no, why?"}},"required":[%[1]q]}`
	return &mcp.ElicitParams{
		Mode:            "form",
		Message:         text.Printable(strings.TrimSpace(question + "\n" + details)),
		RequestedSchema: json.RawMessage(fmt.Sprintf(schema, answerKey, answers, reasonKey)),
	}
}

func (q *questions) elicitByRoundTrip(ctx context.Context, params *mcp.ElicitParams) (*mcp.ElicitResult, error) {
	asked := &question{id: rand.Text(), params: params, answer: make(chan *mcp.ElicitResult, 1)}
	q.open.Store(asked)
	defer q.open.Store(nil)
	q.send()
	select {
	case result := <-asked.answer:
		return result, nil
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// send has the open question sent, if there is one.
func (q *questions) send() {
	select {
	case q.unsent <- struct{}{}:
	default: // it is about to be
	}
}

// take passes on the answer that a call brings, if it is to the open question.
func (q *questions) take(req *mcp.CallToolRequest, id string) {
	result, answered := req.Params.InputResponses[answerKey].(*mcp.ElicitResult)
	if asked := q.open.Load(); answered && asked != nil && asked.id == id && q.open.CompareAndSwap(asked, nil) {
		asked.answer <- result
	}
}
