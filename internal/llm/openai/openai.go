// Package openai speaks the Responses API. It stores nothing on the server,
// replays every output item as it arrived, and waits a while for the flex tier
// before it pays the standard price. It retries nothing else that is transient:
// that is left to the caller.
package openai

import (
	"cmp"
	"context"
	"slices"
	"time"

	sdk "github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/option"
	"github.com/tidwall/gjson"

	"bungyo/internal/llm"
	"bungyo/internal/llm/adapter"
)

// A Client is an [llm.Client] for one endpoint.
type Client struct {
	endpoint llm.Endpoint
	send     Sender
}

// A Sender gets one reply in one of OpenAI's formats.
type Sender func(context.Context, llm.Request, adapter.Record) (llm.Reply, error)

// New returns a client for Responses.
func New(e llm.Endpoint) *Client { return NewWith(e, (&responder{endpoint: e}).atBestPrice) }

// NewWith returns a client for another of OpenAI's formats.
func NewWith(e llm.Endpoint, send Sender) *Client { return &Client{e, send} }

// Options configures one of the SDK's services for an endpoint. They are built
// directly, because the SDK's own client would also read the environment.
func Options(e llm.Endpoint, timeout time.Duration) []option.RequestOption {
	return []option.RequestOption{
		option.WithBaseURL(cmp.Or(e.BaseURL, "https://api.openai.com/v1")),
		option.WithAPIKey(e.Key),
		option.WithHTTPClient(adapter.HTTPClient(e, timeout)),
		option.WithMaxRetries(0),
	}
}

// CheckAccess asks, at no charge, whether the key may use the model. It reads
// the list of models, which compatible servers have too.
func (c *Client) CheckAccess(ctx context.Context, model string) error {
	models := sdk.NewModelService(Options(c.endpoint, adapter.IdleTimeout)...)
	page, err := models.List(ctx)
	if err == nil && c.endpoint.Platform != llm.Azure { // Azure lists models, but is asked for deployments
		err = adapter.FindModel(page.RawJSON(), model)
	}
	return adapter.Explain(ctx, c.endpoint, model, err)
}

// Describe asks, at no charge, for a model's limits. It returns none if the server does not say.
func (c *Client) Describe(ctx context.Context, model string) llm.Limits {
	models := sdk.NewModelService(Options(c.endpoint, adapter.IdleTimeout)...)
	page, err := models.List(ctx)
	if err != nil {
		return llm.Limits{}
	}
	for _, entry := range page.Data {
		servesAnyName := entry.OwnedBy == "llamacpp" && len(page.Data) == 1
		if entry.ID == model || servesAnyName {
			return adapter.ReadLimits(gjson.Parse(entry.RawJSON()))
		}
	}
	return llm.Limits{}
}

// Send implements [llm.Client].
func (c *Client) Send(ctx context.Context, req llm.Request) (reply llm.Reply, err error) {
	if req.KeepAlive {
		return llm.Reply{Stop: llm.Complete}, nil // the cache lives longer than a delegation, so it needs no renewal
	}
	// Reasoning can be read only by the model, and the account, that wrote it.
	record := adapter.Record{Source: c.endpoint.Name + "/" + req.Model}
	reply, err = c.send(ctx, req, record)
	if adapter.RejectsReasoning(err) {
		billed := reply.Usage
		record.Restart = true
		reply, err = c.send(ctx, req, record)
		reply.Usage = slices.Concat(billed, reply.Usage)
	}
	return reply, adapter.Explain(ctx, c.endpoint, req.Model, err)
}
