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

// A Client is an [llm.Client] for one endpoint.
type Client struct{ endpoint llm.Endpoint }

// New returns a client.
func New(e llm.Endpoint) *Client { return &Client{e} }

// CheckAccess asks, at no charge, whether the key may use the model.
func (c *Client) CheckAccess(ctx context.Context, model string) error {
	return openai.New(c.endpoint).CheckAccess(ctx, model)
}

// Describe asks, at no charge, for a model's limits. It returns none if the server does not say.
func (c *Client) Describe(ctx context.Context, model string) llm.Limits {
	return openai.New(c.endpoint).Describe(ctx, model)
}

// Send implements [llm.Client].
func (c *Client) Send(ctx context.Context, req llm.Request) (llm.Reply, error) {
	if req.KeepAlive {
		return llm.Reply{Stop: llm.Complete}, nil
	}
	record := adapter.Record{Source: c.endpoint.Name + "/" + req.Model}
	reply, err := c.stream(ctx, req, record)
	if adapter.RejectsReasoning(err) && len(reply.Usage) == 0 {
		record.Restart = true
		reply, err = c.stream(ctx, req, record)
	}
	return reply, adapter.Explain(ctx, c.endpoint, req.Model, err)
}

// stream makes one request.
func (c *Client) stream(ctx context.Context, req llm.Request, record adapter.Record) (llm.Reply, error) {
	p := params(req, record)
	service := sdk.NewChatCompletionService(openai.Options(c.endpoint, idleTimeout)...)
	// In events mode the SDK leaves errors to us: otherwise it would treat "error": null as an error.
	stream := service.NewStreaming(ctx, p).WithEventsMode()
	defer stream.Close()

	var out outcome
	err := out.collect(stream, req)
	usage := out.bill(c.endpoint.Name, req)
	var reply llm.Reply
	if err == nil {
		reply = out.read(req, record, max(p.MaxTokens.Value, p.MaxCompletionTokens.Value))
		reply.Message.Model = usage.Model
		reply.Message.ContextTokens = adapter.ContextTokens(usage)
	}
	if out.started {
		reply.Usage = []event.Usage{usage}
	}
	return reply, err
}
