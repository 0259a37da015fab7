package anthropic

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	sdk "github.com/anthropics/anthropic-sdk-go/v2"
	"github.com/tidwall/gjson"

	"bungyo/internal/event"
	"bungyo/internal/llm"
	"bungyo/internal/llm/adapter"
)

// An outcome is a message, or as much of one as arrived.
type outcome struct {
	sdk.BetaMessage
	// inputs holds streamed tool inputs by block. The SDK turns a malformed
	// one into {}, which would look like a call that the model made.
	inputs map[int][]byte
	// finalUsage is the JSON of the stream's last usage, with the fields that the SDK does not know.
	finalUsage string
	estimated  bool
	tier       event.Tier // set for a batch
}

// read says how the reply ended and, if it is complete, gives its message.
func (o outcome) read(req llm.Request, record adapter.Record) (llm.Reply, error) {
	switch o.StopReason {
	case "end_turn", "stop_sequence", "tool_use":
		return llm.Reply{Stop: llm.Complete, Message: o.message(req, record)}, nil
	case "max_tokens":
		return llm.Reply{Stop: llm.CutOff}, nil
	case "model_context_window_exceeded":
		return llm.Reply{Stop: llm.ContextFull}, nil
	case "refusal":
		reason := cmp.Or(o.StopDetails.Explanation, "no reason was given")
		if category := o.StopDetails.Category; category != "" {
			reason += fmt.Sprintf(" (%s)", category)
		}
		return llm.Reply{Stop: llm.Refused, Refusal: reason}, nil
	}
	// The others belong to features that are never asked for.
	message := fmt.Sprintf("the reply stopped for the unexpected reason %q", o.StopReason)
	return llm.Reply{}, &adapter.Failure{Type: "invalid_request_error", Message: message}
}

// message keeps the blocks that may be replayed. Before a switch to the fallback model, only text is kept. A call is
// kept only if the turn stopped in order to make it.
func (o outcome) message(req llm.Request, record adapter.Record) event.Message {
	fallbackAt := -1
	for i, b := range o.Content {
		if b.Type == "fallback" {
			fallbackAt = i
		}
	}
	var m event.Message
	last := ""
	for i, b := range o.Content {
		switch {
		case b.Type == "text":
			m.Text += b.Text
			if strings.TrimSpace(b.Text) == "" {
				continue
			}
		case b.Type == "fallback":
		case i < fallbackAt, b.Type == "tool_use" && o.StopReason != "tool_use":
			continue
		case b.Type == "tool_use":
			m.Calls = append(m.Calls, event.Call{ID: b.ID, Name: b.Name, Input: cmp.Or(string(o.inputs[i]), string(b.Input))})
		}
		record.Items = append(record.Items, json.RawMessage(b.RawJSON()))
		last = b.Type
	}
	if last != "text" && last != "tool_use" { // a turn may not be empty, or end on its thinking
		record.Items = append(record.Items, json.RawMessage(`{"type":"text","text":"`+adapter.NoReply+`"}`))
	}
	if !adapter.AssignCallIDs(m.Calls, req.Messages) {
		record.Items = fixCalls(record.Items, m.Calls)
	}
	record.Attach(&m, llm.Anthropic)
	return m
}

// fixCalls rewrites the tool_use blocks in a form that the API accepts. The
// thinking around them stays, as it must.
func fixCalls(blocks []json.RawMessage, calls []event.Call) []json.RawMessage {
	for i, block := range blocks {
		if gjson.GetBytes(block, "type").Str == "tool_use" {
			c := adapter.Sendable(calls[0])
			blocks[i], _ = json.Marshal(sdk.NewBetaToolUseBlock(c.ID, json.RawMessage(c.Input), c.Name)) // valid, so it cannot fail
			calls = calls[1:]
		}
	}
	return blocks
}

// bill returns what each model is paid. The top-level usage covers only the attempt that answered, so the list of
// iterations is used where there is one.
func (o outcome) bill(req llm.Request) (bill []event.Usage) {
	if o.ID == "" && o.StopReason == "" && len(o.Content) == 0 {
		return nil // no reply began
	}
	u := o.Usage
	attempts := u.Iterations
	if len(attempts) == 0 {
		attempts = sdk.BetaIterationsUsage{{
			InputTokens: u.InputTokens, OutputTokens: u.OutputTokens, CacheReadInputTokens: u.CacheReadInputTokens,
			CacheCreationInputTokens: u.CacheCreationInputTokens, CacheCreation: u.CacheCreation,
		}}
	}
	categories, written := o.attempted()
	for i, a := range attempts {
		long := int(a.CacheCreation.Ephemeral1hInputTokens)
		reported := event.Tokens{
			Input: int(a.InputTokens), CacheRead: int(a.CacheReadInputTokens), Output: int(a.OutputTokens),
			WriteShort: int(a.CacheCreationInputTokens) - long, WriteLong: long,
		}
		category, refused, seen := categories[i], true, ""
		if i == len(attempts)-1 {
			category, refused, seen = string(o.StopDetails.Category), o.StopReason == "refusal", written
			reported.Reasoning = int(u.OutputTokensDetails.ThinkingTokens)
		}
		entry := adapter.Bill(req, cmp.Or(a.Model, o.Model), reported, seen)
		entry.Tier = cmp.Or(o.tier, adapter.Tier(string(u.Speed)))
		entry.Regional = u.InferenceGeo == "us"
		entry.Estimated = entry.Estimated || o.estimated
		free := refused && entry.Output == 0 && slices.Contains([]string{"", "cyber", "general_harms"}, category)
		if !free {
			bill = append(bill, entry)
		}
	}
	if len(bill) == 1 {
		bill[0].CostUSD = adapter.ReportedCost(gjson.Parse(cmp.Or(o.finalUsage, u.RawJSON())))
	}
	return bill
}

// attempted returns why each attempt that was handed over had been declined, and all that the last was seen to write.
func (o outcome) attempted() (categories map[int]string, written string) {
	categories = map[int]string{}
	for i, b := range o.Content {
		written += b.Text + b.Thinking + cmp.Or(string(o.inputs[i]), string(b.Input))
		if b.Type == "fallback" {
			categories[len(categories)] = string(b.AsFallback().Trigger.Category)
			written = ""
		}
	}
	return categories, written
}
