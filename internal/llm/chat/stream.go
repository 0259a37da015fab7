package chat

import (
	"cmp"
	"strings"

	sdk "github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/packages/ssestream"
	"github.com/tidwall/gjson"

	"bungyo/internal/event"
	"bungyo/internal/llm"
	"bungyo/internal/llm/adapter"
)

// An outcome is a completion, or as much of one as arrived.
type outcome struct {
	started             bool
	model, tier, finish string
	content, refusal    strings.Builder
	reasoning           reasoning
	calls               []event.Call
	open                map[int64]int // the call that each index of the stream now stands for
	usage               gjson.Result
}

// collect reads the stream to its end: usage comes after the finish reason.
func (o *outcome) collect(stream *ssestream.Stream[sdk.ChatCompletionChunk], req llm.Request) error {
	o.open = map[int64]int{}
	shown := 0
	for stream.Next() {
		chunk := stream.Current()
		raw := gjson.Parse(chunk.RawJSON())
		for _, part := range []gjson.Result{raw, raw.Get("choices.0")} { // Kimi puts its usage in the choice
			if usage := part.Get("usage"); usage.Get("prompt_tokens").Int() > 0 {
				o.usage = usage
				o.started = true
			}
			if adapter.HoldsError(part) || part.Get("object").Str == "error" {
				return adapter.ParseFailure(part.Raw)
			}
		}
		o.model = cmp.Or(chunk.Model, o.model)
		o.tier = cmp.Or(string(chunk.ServiceTier), o.tier)
		if len(chunk.Choices) == 0 {
			continue
		}
		o.add(chunk.Choices[0], raw.Get("choices.0.delta"))
		if text := withoutThinking(o.content.String()); len(text) > shown && req.OnText != nil {
			req.OnText(text[shown:])
			shown = len(text)
		}
		if n := len(o.calls); n > 0 && o.calls[n-1].Name != "" {
			req.Draft(o.calls[n-1].Name, o.calls[n-1].Input)
		}
	}
	switch o.finish {
	case "":
		return cmp.Or(stream.Err(), adapter.ErrEndedEarly)
	case "error", "abort", "insufficient_system_resource":
		return &adapter.Failure{Message: "the server gave the reply up half way"}
	}
	return nil
}

func (o *outcome) add(choice sdk.ChatCompletionChunkChoice, delta gjson.Result) {
	o.started = true
	o.finish = cmp.Or(choice.FinishReason, o.finish)
	o.content.WriteString(choice.Delta.Content)
	o.refusal.WriteString(choice.Delta.Refusal)
	o.reasoning.add(delta)
	for _, part := range delta.Get("tool_calls").Array() {
		// String also gives the text of arguments that were sent as an object.
		index := part.Get("index").Int()
		o.addToCall(index, event.Call{
			ID: part.Get("id").Str, Name: part.Get("function.name").Str, Input: part.Get("function.arguments").String(),
		})
		o.reasoning.addToCall(o.open[index], part.Get("extra_content"))
	}
}

// addToCall joins a fragment to its call. Some servers give every call the
// same index, or none, and some repeat the id and name in every fragment.
func (o *outcome) addToCall(index int64, part event.Call) {
	if at, ok := o.open[index]; ok {
		c := &o.calls[at]
		differs := func(a, b string) bool { return a != "" && b != "" && a != b }
		overruns := part.Name != "" && part.Input != "" && gjson.Valid(c.Input) // the open call's input is already whole
		renames := part.Name != "" && (differs(c.ID, part.ID) || differs(c.Name, part.Name))
		another := overruns || renames
		if !another {
			c.ID = cmp.Or(c.ID, part.ID)
			c.Name = cmp.Or(c.Name, part.Name)
			c.Input += part.Input
			return
		}
	}
	o.open[index] = len(o.calls)
	o.calls = append(o.calls, part)
}

// read says how a whole reply ended. Calls count whatever the finish reason,
// because some servers say "stop" beside them.
func (o *outcome) read(req llm.Request, record adapter.Record, limit int64) llm.Reply {
	switch written := int64(adapter.OpenAITokens(o.usage).Output); {
	case o.finish == "content_filter" || o.refusal.Len() > 0:
		return llm.Reply{Stop: llm.Refused, Refusal: cmp.Or(o.refusal.String(), "the provider's content filter stopped the reply")}
	case o.finish == "length" && written > 0 && written < limit*9/10:
		return llm.Reply{Stop: llm.ContextFull} // the context window stopped it, not our output limit
	case o.finish == "length":
		return llm.Reply{Stop: llm.CutOff}
	}
	m := event.Message{Text: withoutThinking(o.content.String()), Calls: o.calls}
	adapter.AssignCallIDs(m.Calls, req.Messages)
	record.Items = o.reasoning.items()
	record.Attach(&m, llm.Chat)
	return llm.Reply{Stop: llm.Complete, Message: m}
}

func (o *outcome) bill(req llm.Request) event.Usage {
	written := []string{o.content.String(), o.reasoning.text.String()}
	for _, c := range o.calls {
		written = append(written, c.Name, c.Input)
	}
	usage := adapter.Bill(req, o.model, adapter.OpenAITokens(o.usage), strings.Join(written, ""))
	usage.CostUSD = adapter.ReportedCost(o.usage)
	usage.Tier = adapter.Tier(o.tier)
	return usage
}
