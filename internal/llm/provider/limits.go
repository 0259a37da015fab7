package provider

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"bungyo/internal/llm"
	"bungyo/internal/llm/adapter"
)

const (
	describeTimeout = 5 * time.Second
	// loadTimeout allows for Ollama to load a model, which the first request would wait for anyway.
	loadTimeout = 2 * time.Minute
	// smallWindow holds a role's prompt and tools, and little else.
	smallWindow  = 8192
	ollamaRemedy = "start Ollama with OLLAMA_CONTEXT_LENGTH=32768 or more"
	// A server that counts under a third of a prompt this large has cut it.
	cutRatio, minCutPrompt = 3, 3000
)

// ErrNoModelList says that an endpoint answers requests, but cannot be asked which models it has.
var ErrNoModelList = errors.New("the provider answers but has no list of models, so only a run can show whether it has this one")

// replyPaths are where each format is served, below the base URL.
var replyPaths = map[llm.Wire]string{llm.Anthropic: "/v1/messages", llm.Responses: "/responses", llm.Chat: "/chat/completions"}

// CheckAccess asks, at no charge, whether the endpoint takes the key and has the model. The error is the context's,
// [ErrNoModelList] or an [*llm.Error].
func (c *Client) CheckAccess(ctx context.Context, model string) error {
	if c.unusable != nil {
		return c.unusable
	}
	model = cmp.Or(c.endpoint.Deployments[model], model)
	_, err := c.wire.LookUp(ctx, model)
	askedForList := c.endpoint.Wire != llm.Anthropic || c.endpoint.Platform == ""
	if askedForList && adapter.HasStatus(err, http.StatusNotFound, http.StatusMethodNotAllowed) {
		// A wrong address has no list either. A request with no prompt tells them apart: a gateway calls it malformed.
		_, err = c.askServer(ctx, c.endpoint.BaseURL+replyPaths[c.endpoint.Wire], model)
		if err == nil || adapter.HasStatus(err, http.StatusBadRequest, http.StatusUnprocessableEntity) {
			return ErrNoModelList
		}
	}
	return adapter.Explain(ctx, c.endpoint, model, err)
}

// Traits describes a model at the endpoint, with all that [Client.Describe] has learned.
func (c *Client) Traits(model string) llm.Traits {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.endpoint.Traits(model, c.served[model])
}

// Describe asks the server, at no charge, for the limits of a model that the catalogue cannot speak for. If the server
// does not say, the guess stays, and the first request will show what is wrong.
func (c *Client) Describe(ctx context.Context, model string) {
	c.mu.Lock()
	known := c.served[model].Window > 0
	c.mu.Unlock()
	catalogued := c.Traits(model).Known && !c.isLocal()
	if known || catalogued || c.unusable != nil || c.endpoint.Platform != "" {
		return
	}
	var limits llm.Limits
	if c.isOllama() {
		limits.Window = c.ollamaWindow(ctx, model)
	} else {
		ctx, cancel := context.WithTimeout(ctx, describeTimeout)
		defer cancel()
		entry, _ := c.wire.LookUp(ctx, model)
		limits = adapter.ReadLimits(entry)
		if limits.Window == 0 && c.isLocal() { // llama.cpp
			props, _ := c.askServer(ctx, c.root()+"/props", "")
			limits.Window = int(props.Get("default_generation_settings.n_ctx").Int())
		}
	}
	c.mu.Lock()
	c.served[model] = limits
	c.mu.Unlock()
	if c.isOllama() && limits.Window > 0 && limits.Window < smallWindow {
		c.notify("%s has a context of only %d tokens, too few for most work; %s", model, limits.Window, ollamaRemedy)
	}
}

func (c *Client) isLocal() bool {
	e := c.endpoint
	keyless := e.Key == "" && e.NewKey == nil && len(e.Headers) == 0
	return keyless || c.isOllama()
}

func (c *Client) isOllama() bool {
	return c.endpoint.Name == "ollama" || strings.Contains(c.endpoint.BaseURL, ":11434")
}

// ollamaWindow returns the context that Ollama has given a model, which it decides when it loads it, or 0.
func (c *Client) ollamaWindow(ctx context.Context, model string) int {
	ctx, cancel := context.WithTimeout(ctx, loadTimeout)
	defer cancel()
	_, _ = c.askServer(ctx, c.root()+"/api/generate", model) // with no prompt, this only loads it
	running, _ := c.askServer(ctx, c.root()+"/api/ps", "")
	for _, loaded := range running.Get("models").Array() {
		name := loaded.Get("name").Str
		if strings.EqualFold(name, model) || strings.EqualFold(name, model+":latest") {
			return int(loaded.Get("context_length").Int())
		}
	}
	return 0
}

// root is the address of a local server's own API.
func (c *Client) root() string { return strings.TrimSuffix(c.endpoint.BaseURL, "/v1") }

// askServer gets a document or, if it is given a model, posts only that name.
func (c *Client) askServer(ctx context.Context, address, model string) (gjson.Result, error) {
	method, body := http.MethodGet, ""
	if model != "" {
		method = http.MethodPost
		body, _ = sjson.Set("{}", "model", model) // it fails only for a bad path
	}
	req, err := http.NewRequestWithContext(ctx, method, address, strings.NewReader(body))
	if err != nil {
		return gjson.Result{}, err
	}
	req.Header.Set("Content-Type", "application/json")
	res, err := adapter.HTTPClient(c.endpoint, loadTimeout).Do(req)
	if err != nil {
		return gjson.Result{}, err
	}
	defer res.Body.Close()
	answer, err := io.ReadAll(io.LimitReader(res.Body, maxErrorBody))
	return gjson.ParseBytes(answer), err
}

// checkFits refuses a prompt that Ollama would cut without a word.
func (c *Client) checkFits(req llm.Request) error {
	c.mu.Lock()
	window := c.served[req.Model].Window
	c.mu.Unlock()
	if !c.isOllama() || window == 0 {
		return nil
	}
	if size := adapter.Estimate(req, false).Prompt(); size > window {
		cause := fmt.Sprintf("it would cut a prompt of about %d tokens to the %d of its context", size, window)
		return c.failure(llm.TooLong, cause, ollamaRemedy)
	}
	return nil
}

// checkWhole notices, from its count, a prompt that a local server of unknown context has cut without a word.
func (c *Client) checkWhole(req llm.Request, reply llm.Reply) error {
	if !c.isLocal() || req.Traits.Known || c.endpoint.Window > 0 || len(reply.Usage) != 1 || reply.Usage[0].Estimated {
		return nil
	}
	sent := llm.EstimateTokens(req.System)
	for _, m := range req.Messages {
		sent += llm.EstimateTokens(m.Text)
	}
	if read := reply.Usage[0].Prompt(); sent > minCutPrompt && read*cutRatio < sent {
		return c.failure(llm.Invalid, fmt.Sprintf("the server read only %d tokens of a prompt of about %d", read, sent),
			"start it with a larger context, and give that size as the provider's context_window")
	}
	return nil
}
