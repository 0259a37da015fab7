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
)

// From this version of the protocol on, a server cannot send a request. It returns its
// question as the result of a call, and the client makes the call again with the answer.
const roundTripProtocol = "2026-07-28"

const (
	answerKey    = "approval"
	reasonKey    = "reason"
	answerOnce   = "once"
	answerAlways = "always"
	answerNo     = "no"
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
	// unsent holds the open question until a waiting call carries it to the client.
	unsent chan *question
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
		answer := result.Content[answerKey]
		always := answer == answerAlways && prompt.Always != ""
		reason, _ := result.Content[reasonKey].(string)
		return event.Decision{Yes: always || answer == answerOnce, Always: always, Text: reason}, nil
	}
}

func elicitation(prompt event.Prompt) *mcp.ElicitParams {
	lines := []string{prompt.Title, prompt.Text, prompt.Detail}
	answers := `["` + answerNo + `","` + answerOnce + `"`
	if prompt.Always != "" {
		lines = append(lines, "Always allows, in this repository: "+prompt.Always)
		answers += `,"` + answerAlways + `"`
	}
	const schema = `{"type":"object","properties":{%q:{"type":"string","enum":%s]},` +
		`%q:{"type":"string","title":"If no, why?"}},"required":[%[1]q]}`
	return &mcp.ElicitParams{
		Mode:            "form",
		Message:         text.Printable(strings.TrimSpace(strings.Join(lines, "\n"))),
		RequestedSchema: json.RawMessage(fmt.Sprintf(schema, answerKey, answers, reasonKey)),
	}
}

func (q *questions) elicitByRoundTrip(ctx context.Context, params *mcp.ElicitParams) (*mcp.ElicitResult, error) {
	asked := &question{id: rand.Text(), params: params, answer: make(chan *mcp.ElicitResult, 1)}
	q.open.Store(asked)
	defer q.open.Store(nil)
	for queue := q.unsent; ; {
		select {
		case queue <- asked:
			queue = nil
		case result := <-asked.answer:
			return result, nil
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}

// repeat has the open question sent again, for a client that has lost it.
func (q *questions) repeat() {
	if asked := q.open.Load(); asked != nil {
		select {
		case q.unsent <- asked:
		default: // it has not been sent yet
		}
	}
}

// result returns the question as the result of a call that was waiting on the job with this id.
func (asked *question) result(job string) *mcp.CallToolResult {
	return &mcp.CallToolResult{InputRequests: mcp.InputRequestMap{answerKey: asked.params}, RequestState: job + " " + asked.id}
}

// answeredJob returns the id of the job that a call goes on waiting for, if the call brings an answer.
func answeredJob(req *mcp.CallToolRequest) (id string, answers bool) {
	id, _, answers = strings.Cut(req.Params.RequestState, " ")
	return id, answers
}

// take passes on the answer that a call brings, if it is to the open question.
func (q *questions) take(req *mcp.CallToolRequest) {
	_, id, _ := strings.Cut(req.Params.RequestState, " ")
	result, answered := req.Params.InputResponses[answerKey].(*mcp.ElicitResult)
	if asked := q.open.Load(); answered && asked != nil && asked.id == id && q.open.CompareAndSwap(asked, nil) {
		asked.answer <- result
	}
}
