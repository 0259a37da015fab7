// Package anthropic speaks the Messages API. It replays thinking intact, marks
// the prompt for the five-minute cache, hands a refused request to the fallback
// model, and bills each model for its own part. It retries nothing that is
// transient: that is left to the caller.
package anthropic

import (
	"cmp"
	"context"
	"net/http"
	"sync/atomic"
	"time"

	sdk "github.com/anthropics/anthropic-sdk-go/v2"
	"github.com/anthropics/anthropic-sdk-go/v2/option"
	"github.com/tidwall/gjson"

	"bungyo/internal/event"
	"bungyo/internal/llm"
	"bungyo/internal/llm/adapter"
)

// A Client speaks to one endpoint.
type Client struct {
	endpoint llm.Endpoint
	messages sdk.BetaMessageService
	models   sdk.ModelService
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
	return &Client{endpoint: e, messages: sdk.NewBetaMessageService(options...), models: sdk.NewModelService(options...)}
}

// LookUp returns what the provider says of a model. The clouds have no list of models, so there it only tries the model.
func (c *Client) LookUp(ctx context.Context, model string) (entry gjson.Result, err error) {
	hello := []sdk.BetaMessageParam{sdk.NewBetaUserMessage(sdk.NewBetaTextBlock("hello"))}
	if c.endpoint.IsBedrockRuntime() { // it has no free request, so this pays for about ten tokens
		_, err = c.renew(ctx, sdk.BetaMessageNewParams{Model: model, Messages: hello})
		return entry, err
	}
	if c.endpoint.Platform != "" {
		_, err = c.messages.CountTokens(ctx, sdk.BetaMessageCountTokensParams{Model: model, Messages: hello})
		return entry, err
	}
	if info, err := c.models.Get(ctx, model, sdk.ModelGetParams{}); err == nil {
		return gjson.Parse(info.RawJSON()), nil
	} else if !adapter.HasStatus(err, http.StatusNotFound, http.StatusMethodNotAllowed) {
		return entry, err
	}
	// A compatible server has only the list, which also gives the near match.
	page, err := c.models.List(ctx, sdk.ModelListParams{Limit: sdk.Int(1000)})
	if err != nil {
		return entry, err
	}
	return adapter.FindModel(page.RawJSON(), model)
}

// A sender gets one message from the API, by stream or by batch. With an
// error, the outcome holds what had arrived.
type sender func(context.Context, sdk.BetaMessageNewParams) (outcome, error)

// Send makes one attempt at a request.
func (c *Client) Send(ctx context.Context, req llm.Request) (llm.Reply, error) {
	switch {
	case req.KeepAlive:
		reply, _, err := c.ask(ctx, req, c.renew)
		if reply.Stop == llm.CutOff {
			reply.Stop = llm.Complete
		}
		reply.Message = event.Message{}
		return reply, err
	case req.Cheap || req.Pending != "":
		return c.sendBatched(ctx, req)
	}
	return c.askWithFallback(ctx, req, c.streamer(req))
}

// ask gets one reply, and returns it also as the API gave it.
func (c *Client) ask(ctx context.Context, req llm.Request, send sender) (reply llm.Reply, out outcome, err error) {
	record := adapter.Record{Source: c.endpoint.Name}
	if req.Has(llm.MessageEffort) {
		record.Effort = req.SentEffort()
	}
	if !req.Uses(llm.ServerFallback) { // a server that rejects the feature cannot read its blocks either
		record.Restart = handedOver(adapter.History(req, llm.Anthropic, record))
	}
	reply, err = adapter.Ask(record, func(record adapter.Record) (reply llm.Reply, err error) {
		if out, err = send(ctx, params(req, record)); err == nil {
			reply, err = out.read(req, record)
		}
		reply.Usage = out.bill(req)
		return reply, err
	})
	return reply, out, err
}

// renew sends a request for no output, which cannot be streamed.
func (c *Client) renew(ctx context.Context, p sdk.BetaMessageNewParams) (outcome, error) {
	message, err := c.messages.New(ctx, p)
	if err != nil {
		return outcome{}, err
	}
	return outcome{BetaMessage: *message}, nil
}
