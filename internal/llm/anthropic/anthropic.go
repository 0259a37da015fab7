// Package anthropic speaks the Messages API. It replays thinking intact, marks
// the prompt for the five-minute cache, hands a refused request to the fallback
// model, and bills each model for its own part. It retries nothing that is
// transient: that is left to the caller.
package anthropic

import (
	"cmp"
	"context"
	"sync/atomic"
	"time"

	sdk "github.com/anthropics/anthropic-sdk-go/v2"
	"github.com/anthropics/anthropic-sdk-go/v2/option"
	"github.com/tidwall/gjson"

	"bungyo/internal/event"
	"bungyo/internal/llm"
	"bungyo/internal/llm/adapter"
)

// A Client is an [llm.Client] for one endpoint.
type Client struct {
	endpoint llm.Endpoint
	options  []option.RequestOption
	// refusedAt is when the client last passed a request to the fallback model itself.
	refusedAt atomic.Pointer[time.Time]
}

// New returns a client. It builds the SDK's services directly, because the
// SDK's own client would also read the environment and profiles on disk.
func New(e llm.Endpoint) *Client {
	options := []option.RequestOption{
		option.WithBaseURL(cmp.Or(e.BaseURL, "https://api.anthropic.com")),
		option.WithHTTPClient(adapter.HTTPClient(e, adapter.IdleTimeout)),
		option.WithMaxRetries(0),
		option.WithoutOpenTelemetry(),
	}
	if e.Key != "" {
		options = append(options, option.WithAPIKey(e.Key))
	}
	return &Client{endpoint: e, options: options}
}

func (c *Client) messages() *sdk.BetaMessageService {
	return new(sdk.NewBetaMessageService(c.options...))
}

// CheckAccess asks, at no charge, whether the key may use the model.
func (c *Client) CheckAccess(ctx context.Context, model string) error {
	hello := []sdk.BetaMessageParam{sdk.NewBetaUserMessage(sdk.NewBetaTextBlock("hello"))}
	if c.endpoint.IsBedrockRuntime() { // it has no free request, so this pays for about ten tokens
		_, err := c.renew(ctx, sdk.BetaMessageNewParams{Model: model, Messages: hello})
		return adapter.Explain(ctx, c.endpoint, model, err)
	}
	if c.endpoint.Platform != "" { // the clouds have no list of models
		_, err := c.messages().CountTokens(ctx, sdk.BetaMessageCountTokensParams{Model: model, Messages: hello})
		return adapter.Explain(ctx, c.endpoint, model, err)
	}
	models := sdk.NewModelService(c.options...)
	_, err := models.Get(ctx, model, sdk.ModelGetParams{})
	if adapter.IsNotFound(err) { // a compatible server has only the list, which also gives the near match
		if page, listErr := models.List(ctx, sdk.ModelListParams{Limit: sdk.Int(1000)}); listErr == nil {
			err = adapter.FindModel(page.RawJSON(), model)
		}
	}
	return adapter.Explain(ctx, c.endpoint, model, err)
}

// Describe asks, at no charge, for a model's limits. It returns none if the server does not say.
func (c *Client) Describe(ctx context.Context, model string) llm.Limits {
	models := sdk.NewModelService(c.options...)
	info, err := models.Get(ctx, model, sdk.ModelGetParams{})
	if err != nil {
		return llm.Limits{}
	}
	return adapter.ReadLimits(gjson.Parse(info.RawJSON()))
}

// A sender gets one message from the API, by stream or by batch. With an
// error, the outcome holds what had arrived.
type sender func(context.Context, sdk.BetaMessageNewParams) (outcome, error)

// Send implements [llm.Client].
func (c *Client) Send(ctx context.Context, req llm.Request) (reply llm.Reply, err error) {
	req.Cheap = req.Cheap && req.Traits.Batch
	switch {
	case req.KeepAlive && req.Cheap:
		return llm.Reply{Stop: llm.Complete}, nil // a batch leaves nothing in the cache
	case req.KeepAlive:
		reply, _, err = c.ask(ctx, req, c.renew)
		reply.Message = event.Message{}
		if reply.Stop == llm.CutOff {
			reply.Stop = llm.Complete
		}
	case req.Cheap || req.Pending != "":
		return c.sendBatched(ctx, req)
	default:
		reply, err = c.askWithFallback(ctx, req, c.streamer(req))
	}
	return reply, adapter.Explain(ctx, c.endpoint, req.Model, err)
}

// ask gets one reply. The API rejects earlier thinking once the system prompt or the tools have changed, so then it
// asks again without that thinking.
func (c *Client) ask(ctx context.Context, req llm.Request, send sender) (llm.Reply, outcome, error) {
	record := adapter.Record{Source: c.endpoint.Name}
	if req.Traits.MessageEffort && req.Uses(llm.MessageEffort) {
		record.Effort = req.SentEffort()
	}
	if !req.Uses(llm.ServerFallback) { // a server that rejects the feature cannot read its blocks either
		record.Restart = handedOver(adapter.History(req, llm.Anthropic, record))
	}
	out, err := send(ctx, params(req, record))
	if adapter.RejectsReasoning(err) {
		record.Restart = true
		out, err = send(ctx, params(req, record))
	}
	reply := llm.Reply{Usage: out.bill(c.endpoint.Name, req)}
	if err == nil {
		err = out.read(&reply, req, record)
	}
	return reply, out, err
}

// renew sends a request for no output, which cannot be streamed.
func (c *Client) renew(ctx context.Context, p sdk.BetaMessageNewParams) (outcome, error) {
	message, err := c.messages().New(ctx, p)
	if err != nil {
		return outcome{}, err
	}
	return outcome{BetaMessage: *message}, nil
}
