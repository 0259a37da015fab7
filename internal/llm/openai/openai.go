// Package openai speaks the Responses API. It stores nothing on the server,
// replays every output item as it arrived, and waits a while for the flex tier
// before it pays the standard price. It retries nothing else that is transient:
// that is left to the caller.
package openai

import (
	"cmp"
	"context"
	"sync/atomic"
	"time"

	sdk "github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/option"
	"github.com/tidwall/gjson"

	"bungyo/internal/llm"
	"bungyo/internal/llm/adapter"
)

const (
	// flexIdleTimeout allows for the queue in front of the flex tier.
	flexIdleTimeout = 15 * time.Minute
	// shortageLimit is how long flex may lack capacity before the standard price is paid.
	shortageLimit                = 5 * time.Minute
	firstFlexGap, longestFlexGap = 2 * time.Second, time.Minute
)

// A Service is what OpenAI's two formats have in common at one endpoint.
type Service struct{ llm.Endpoint }

// Options configures one of the SDK's services. They are built directly, because the SDK's own client would also read
// the environment.
func (s Service) Options(timeout time.Duration) []option.RequestOption {
	return []option.RequestOption{
		option.WithBaseURL(cmp.Or(s.BaseURL, "https://api.openai.com/v1")),
		option.WithAPIKey(s.Key),
		option.WithHTTPClient(adapter.HTTPClient(s.Endpoint, timeout)),
		option.WithMaxRetries(0),
	}
}

// Record begins the record of a turn. Reasoning can be read only by the model, and the account, that wrote it.
func (s Service) Record(model string) adapter.Record {
	return adapter.Record{Source: s.Name + "/" + model}
}

// LookUp returns a model's entry in the list of models, which compatible servers have too.
func (s Service) LookUp(ctx context.Context, model string) (gjson.Result, error) {
	models := sdk.NewModelService(s.Options(adapter.IdleTimeout)...)
	page, err := models.List(ctx)
	if err != nil || s.Platform == llm.Azure { // Azure lists models, but is asked for deployments
		return gjson.Result{}, err
	}
	return adapter.FindModel(page.RawJSON(), model)
}

// A Client speaks Responses to one endpoint.
type Client struct {
	Service
	// shortSince is when flex ran out of capacity, or nil. Requests share it, so that a conversation does not wait at every turn.
	shortSince atomic.Pointer[time.Time]
}

// Send makes one attempt at a request.
func (c *Client) Send(ctx context.Context, req llm.Request) (llm.Reply, error) {
	return adapter.Ask(c.Record(req.Model), func(record adapter.Record) (llm.Reply, error) { return c.atBestPrice(ctx, req, record) })
}

// atBestPrice uses the flex tier if the request asks for it and it has capacity. A request that flex rejects is free.
func (c *Client) atBestPrice(ctx context.Context, req llm.Request, record adapter.Record) (llm.Reply, error) {
	for gap := firstFlexGap; req.Cheap; gap = min(2*gap, longestFlexGap) {
		reply, err := c.stream(ctx, req, record)
		busy := len(reply.Usage) == 0 &&
			adapter.Mentions(err, "flex_unavailable", "resource_unavailable", "resource unavailable", "resources unavailable")
		if !busy {
			c.shortSince.Store(nil)
			if !adapter.Mentions(err, "service_tier", "flex is not available") {
				return reply, err
			}
			break
		}
		if time.Since(*cmp.Or(c.shortSince.Load(), new(time.Now()))) >= shortageLimit {
			break
		}
		c.shortSince.CompareAndSwap(nil, new(time.Now()))
		if err := llm.Sleep(ctx, gap); err != nil {
			return llm.Reply{}, err
		}
	}
	req.Cheap = false
	return c.stream(ctx, req, record)
}
