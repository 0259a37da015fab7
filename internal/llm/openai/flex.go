package openai

import (
	"cmp"
	"context"
	"sync/atomic"
	"time"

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

// A responder sends the requests of one endpoint.
type responder struct {
	endpoint llm.Endpoint
	// shortSince is when flex ran out of capacity, or nil. Requests share it, so that a conversation does not wait at every turn.
	shortSince atomic.Pointer[time.Time]
}

// atBestPrice uses the flex tier if the request asks for it and it has capacity. A request that flex rejects is free.
func (c *responder) atBestPrice(ctx context.Context, req llm.Request, record adapter.Record) (llm.Reply, error) {
	req.Cheap = req.Cheap && req.Traits.Flex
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
