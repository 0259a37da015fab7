// Package chat speaks Chat Completions, as OpenRouter, Ollama, vLLM and
// llama.cpp serve it. It sends the least that they all take, and accepts the
// ways in which they differ: whatever a model emits, the next request is valid.
package chat

import (
	"context"
	"time"

	sdk "github.com/openai/openai-go/v3"

	"bungyo/internal/event"
	"bungyo/internal/llm"
	"bungyo/internal/llm/adapter"
	"bungyo/internal/llm/openai"
)

// idleTimeout allows for a local server that loads its model and reads a long
// prompt on a CPU before it says anything.
const idleTimeout = 10 * time.Minute

// A Client speaks Chat Completions to one endpoint.
type Client struct{ openai.Service }

// Send makes one attempt at a request.
func (c Client) Send(ctx context.Context, req llm.Request) (llm.Reply, error) {
	return adapter.Ask(c.Record(req.Model), func(record adapter.Record) (llm.Reply, error) { return c.stream(ctx, req, record) })
}

// stream makes one request.
func (c Client) stream(ctx context.Context, req llm.Request, record adapter.Record) (llm.Reply, error) {
	p := params(req, record)
	service := sdk.NewChatCompletionService(c.Options(idleTimeout)...)
	// In events mode the SDK leaves errors to us: otherwise it would treat "error": null as an error.
	stream := service.NewStreaming(ctx, p).WithEventsMode()
	defer stream.Close()

	var out outcome
	err := out.collect(stream, req)
	var reply llm.Reply
	if err == nil {
		reply = out.read(req, record, max(p.MaxTokens.Value, p.MaxCompletionTokens.Value))
	}
	if out.started {
		reply.Usage = []event.Usage{out.bill(req)}
	}
	return reply, err
}
