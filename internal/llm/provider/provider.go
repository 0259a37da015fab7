// Package provider is the client of one endpoint. It picks the adapter, takes each request by the provider's own
// route, and remembers what the provider has said of its models and has rejected. It reads the environment for no key
// or address, and sends no telemetry.
package provider

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/tidwall/gjson"

	"bungyo/internal/event"
	"bungyo/internal/llm"
	"bungyo/internal/llm/anthropic"
	"bungyo/internal/llm/chat"
	"bungyo/internal/llm/openai"
)

// A wireClient is the adapter of one wire format. Its errors are still to be explained.
type wireClient interface {
	Send(ctx context.Context, req llm.Request) (llm.Reply, error)
	LookUp(ctx context.Context, model string) (gjson.Result, error)
}

// A Client is an [llm.Client] for one endpoint. It is safe for concurrent use.
type Client struct {
	endpoint llm.Endpoint
	wire     wireClient
	// unusable says why nothing can be sent to the endpoint, if that is so.
	unusable error

	mu       sync.Mutex
	served   map[string]llm.Limits    // by model
	rejected map[string][]llm.Feature // by model
}

// New returns the client for an endpoint, and does no other work. If the endpoint is unusable, every request says why.
func New(e llm.Endpoint) *Client {
	c := &Client{endpoint: e, served: map[string]llm.Limits{}, rejected: map[string][]llm.Feature{}}
	c.unusable = c.open()
	return c
}

func (c *Client) open() error {
	e := &c.endpoint
	e.Key = strings.TrimSpace(e.Key)
	if !fitsHeader(e.Key) {
		return c.failure(llm.Account, "the key holds a character that no key has",
			"copy it into "+cmp.Or(e.KeyEnv, "the configuration")+" again")
	}
	base, err := url.Parse(e.BaseURL)
	isWebAddress := err == nil && base.Host != "" && slices.Contains([]string{"http", "https"}, base.Scheme)
	if e.BaseURL != "" && !isWebAddress {
		return c.failure(llm.Invalid, "the base URL is not an address", "begin it with https:// or http://")
	}
	e.Transport = &route{endpoint: *e, query: base.RawQuery, key: e.Key}
	e.BaseURL = sdkAddress(*base, e.Wire)
	switch e.Wire {
	case llm.Anthropic:
		c.wire = anthropic.New(*e)
	case llm.Responses:
		c.wire = &openai.Client{Service: openai.Service{Endpoint: *e}}
	case llm.Chat:
		c.wire = chat.Client{Service: openai.Service{Endpoint: *e}}
	default:
		return c.failure(llm.Invalid, fmt.Sprintf("there is no wire format %q", e.Wire), "use anthropic, responses or chat")
	}
	return nil
}

func (c *Client) failure(fault llm.Fault, cause, remedy string) error {
	cause = c.endpoint.Name + ": " + cause
	return &llm.Error{Fault: fault, Cause: cause, Message: cause + "; " + remedy}
}

func (c *Client) notify(format string, args ...any) {
	if c.endpoint.Notify != nil {
		c.endpoint.Notify(fmt.Sprintf(format, args...))
	}
}

// Send implements [llm.Client].
func (c *Client) Send(ctx context.Context, req llm.Request) (llm.Reply, error) {
	if c.unusable != nil {
		return llm.Reply{}, c.unusable
	}
	req.Traits = c.Traits(req.Model)
	req.Cheap = req.Cheap && (req.Traits.Batch || req.Traits.Flex)
	// OpenAI's cache outlives a delegation, and a batch leaves nothing in Anthropic's.
	if req.KeepAlive && (c.endpoint.Wire != llm.Anthropic || req.Cheap) {
		return llm.Reply{Stop: llm.Complete}, nil
	}
	if err := c.checkFits(req); err != nil {
		return llm.Reply{}, err
	}
	reply, err := c.sendWhatIsTaken(ctx, req)
	for i := range reply.Usage {
		reply.Usage[i].Provider = c.endpoint.Name
		reply.Usage[i].Regional = reply.Usage[i].Regional || isRegional(c.endpoint, req.Model)
	}
	if n := len(reply.Usage); n > 0 && reply.Message.From == event.Assistant {
		answered := reply.Usage[n-1]
		reply.Message.Model = answered.Model
		if !answered.Estimated {
			reply.Message.ContextTokens = answered.Prompt() + answered.Output
		}
	}
	if failure, ok := errors.AsType[*llm.Error](err); ok && failure.Fault == llm.Blocked {
		return llm.Reply{Stop: llm.Refused, Refusal: failure.Cause, Usage: reply.Usage}, nil
	}
	if cut := c.checkWhole(req, reply); err == nil && cut != nil {
		return llm.Reply{Usage: reply.Usage}, cut
	}
	return reply, err
}

const (
	// A reply may take this long to begin, and then comes at no fewer tokens a second than these.
	startAllowance    = 20 * time.Minute
	slowestVendorRate = 20
	slowestOtherRate  = 1
	noticeGap         = 10 * time.Minute
)

// sendInTime gives a reply up when even a slow model would have reached its output limit. A proxy can keep a dead
// stream open with pings, which look just like a model that is thinking.
func (c *Client) sendInTime(ctx context.Context, req llm.Request) (llm.Reply, error) {
	batched := req.Cheap && req.Traits.Batch
	if batched || req.Pending != "" {
		return c.wire.Send(ctx, req)
	}
	rate := int64(slowestOtherRate)
	if req.Traits.Known && !c.isLocal() {
		rate = slowestVendorRate
	}
	allowed := (startAllowance + time.Duration(req.OutputLimit()/rate)*time.Second).Round(time.Minute)
	limited, cancel := context.WithTimeout(ctx, allowed)
	var noticing sync.WaitGroup
	noticing.Go(func() {
		for waited := noticeGap; llm.Sleep(limited, noticeGap) == nil; waited += noticeGap {
			c.notify("%s has not finished its reply after %.0f minutes; the limit is %.0f minutes",
				req.Model, waited.Minutes(), allowed.Minutes())
		}
	})
	reply, err := c.wire.Send(limited, req)
	timedOut := err != nil && limited.Err() != nil && ctx.Err() == nil
	cancel()
	noticing.Wait()
	if timedOut {
		err = c.failure(llm.Transient, fmt.Sprintf("the reply did not end within %.0f minutes", allowed.Minutes()),
			"check any proxy on the way, and try again")
	}
	return reply, err
}
