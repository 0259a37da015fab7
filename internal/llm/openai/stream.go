package openai

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"strings"

	"github.com/openai/openai-go/v3/packages/ssestream"
	"github.com/openai/openai-go/v3/responses"
	"github.com/tidwall/gjson"

	"bungyo/internal/event"
	"bungyo/internal/llm"
	"bungyo/internal/llm/adapter"
)

const commentary = "commentary"

// An outcome is a response, or as much of one as arrived.
type outcome struct {
	response responses.Response
	// items are taken as each is done: the encrypted content of one that has
	// only been added may be partial.
	items   []responses.ResponseOutputItemUnion
	written strings.Builder
	created bool
	working bool // the model has begun its output
	aside   bool // the item under way is commentary
}

// stream makes one request.
func (c *Client) stream(ctx context.Context, req llm.Request, record adapter.Record) (llm.Reply, error) {
	timeout := adapter.IdleTimeout
	if req.Cheap {
		timeout = flexIdleTimeout
	}
	service := responses.NewResponseService(c.Options(timeout)...)
	stream := service.NewStreaming(ctx, params(req, record))
	defer stream.Close()
	var out outcome
	var reply llm.Reply
	err := out.collect(stream, req)
	if err == nil {
		reply, err = out.read(req, record)
	}
	_, rejected := errors.AsType[*adapter.Failure](err)
	// A request that was accepted is taken to be billed, unless the provider
	// itself gave it up before any output.
	started := out.created || err == nil
	accepted := started && !rejected && reply.Stop != llm.Refused
	if usage := out.bill(req); !usage.Estimated || out.working || accepted {
		reply.Usage = []event.Usage{usage}
	}
	return reply, err
}

// collect reads events up to the one that ends the response.
func (o *outcome) collect(stream *ssestream.Stream[responses.ResponseStreamEventUnion], req llm.Request) error {
	tool, itemStart := "", 0 // of the item under way, which begins at that offset in written
	for stream.Next() {
		switch ev := stream.Current(); ev.Type {
		case "response.created":
			o.response = ev.Response
			o.created = true
		case "response.output_item.added":
			o.working = true
			o.aside = ev.Item.Phase == commentary
			tool = ev.Item.Name
			itemStart = o.written.Len()
		case "response.output_item.done":
			o.items = append(o.items, ev.Item)
		case "response.completed", "response.incomplete", "response.failed":
			o.response = ev.Response
			o.response.Status = responses.ResponseStatus(strings.TrimPrefix(ev.Type, "response."))
			if len(o.items) == 0 {
				o.items = ev.Response.Output
			}
			return nil
		case "error":
			return adapter.ParseFailure(ev.RawJSON())
		default:
			o.written.WriteString(ev.Delta)
			if o.aside || tool != "" {
				req.Draft(tool, o.written.String()[itemStart:])
			} else if ev.Type == "response.output_text.delta" && req.OnText != nil {
				req.OnText(ev.Delta)
			}
		}
	}
	if failed, ok := errors.AsType[*ssestream.StreamError](stream.Err()); ok {
		return adapter.ParseFailure(string(failed.Event.Data))
	}
	return cmp.Or(stream.Err(), adapter.ErrEndedEarly)
}

// read says how the reply ended and, if it is complete, gives its message.
func (o *outcome) read(req llm.Request, record adapter.Record) (llm.Reply, error) {
	r := &o.response
	usedUpLimit := !req.Traits.Known && r.Usage.OutputTokens >= req.OutputLimit() // llama.cpp calls such a reply completed
	switch reason := r.IncompleteDetails.Reason; {
	case r.Status == "failed":
		return llm.Reply{}, adapter.ParseFailure(r.Error.RawJSON())
	case reason == "content_filter":
		return llm.Reply{Stop: llm.Refused, Refusal: "the provider's content filter stopped the reply"}, nil
	case r.Status == "incomplete" || reason != "" || usedUpLimit:
		return llm.Reply{Stop: llm.CutOff}, nil
	}
	for _, it := range o.items {
		for _, part := range it.Content {
			if part.Type == "refusal" {
				return llm.Reply{Stop: llm.Refused, Refusal: cmp.Or(part.Refusal, "no reason was given")}, nil
			}
		}
	}
	return llm.Reply{Stop: llm.Complete, Message: o.message(req, record)}, nil
}

// message keeps the items only if they can all be sent back. Reasoning cannot be sent back without its encrypted
// content, or without the item that follows it.
func (o *outcome) message(req llm.Request, record adapter.Record) event.Message {
	var m event.Message
	replayable := true
	for i, it := range o.items {
		record.Items = append(record.Items, json.RawMessage(it.RawJSON()))
		switch it.Type {
		case "reasoning":
			replayable = replayable && it.EncryptedContent != "" && i < len(o.items)-1
		case "message":
			for _, part := range it.Content {
				if it.Phase != commentary {
					m.Text += part.Text
				}
			}
		case "function_call":
			m.Calls = append(m.Calls, event.Call{ID: it.CallID, Name: it.Name, Input: it.AsFunctionCall().Arguments})
		case "custom_tool_call":
			wrapped, _ := json.Marshal(map[string]string{"input": it.AsCustomToolCall().Input}) // strings always encode
			m.Calls = append(m.Calls, event.Call{ID: it.CallID, Name: it.Name, Input: string(wrapped)})
		}
	}
	if !adapter.AssignCallIDs(m.Calls, req.Messages) || !replayable {
		record.Items = nil
	}
	record.Attach(&m, llm.Responses)
	return m
}

func (o *outcome) bill(req llm.Request) event.Usage {
	reported := gjson.Parse(o.response.Usage.RawJSON())
	usage := adapter.Bill(req, o.response.Model, adapter.OpenAITokens(reported), o.written.String())
	usage.CostUSD = adapter.ReportedCost(reported)
	usage.Tier = adapter.Tier(string(o.response.ServiceTier))
	if named := o.response.ServiceTier; req.Has(llm.FastTier) && (named == "" || named == "auto") {
		usage.Tier = event.Priority // the response does not say which tier served it
	}
	return usage
}
