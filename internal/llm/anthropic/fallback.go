package anthropic

import (
	"context"
	"encoding/json"
	"slices"
	"time"

	sdk "github.com/anthropics/anthropic-sdk-go/v2"
	"github.com/tidwall/gjson"

	"bungyo/internal/event"
	"bungyo/internal/llm"
	"bungyo/internal/llm/adapter"
)

// stayOnFallback is how long the server keeps a conversation with the fallback model after a refusal.
const stayOnFallback = time.Hour

// addFallback names the fallback model to the server or, where it cannot use that, asks for a credit with a refusal.
// A keep-alive names none, but it has the same betas, because they can change the cached prompt.
func addFallback(p *sdk.BetaMessageNewParams, req llm.Request, handedOver bool) {
	wanted := req.Fallback != "" && !req.Cheap
	onServer := wanted && req.Uses(llm.ServerFallback) && slices.Contains(req.Traits.ServerFallbacks, req.Fallback)
	if onServer && !req.KeepAlive {
		fallback := sdk.BetaFallbackParam{Model: req.Fallback}
		if req.Has(llm.ProgressNotes) { // the fallback may write none
			fallback.Thinking.OfAdaptive = &sdk.BetaThinkingConfigAdaptiveParam{}
		}
		p.Fallbacks.OfBetaFallbackArray = []sdk.BetaFallbackParam{fallback}
	}
	if onServer || handedOver {
		p.Betas = append(p.Betas, sdk.AnthropicBetaServerSideFallback2026_07_01)
	}
	if wanted && !onServer && req.Uses(llm.FallbackCredit) {
		p.Betas = append(p.Betas, sdk.AnthropicBetaFallbackCredit2026_07_01)
	}
}

// handedOver reports whether some turn holds the server's switch to the fallback model.
func handedOver(turns []adapter.Turn) bool {
	return slices.ContainsFunc(turns, func(t adapter.Turn) bool {
		return slices.ContainsFunc(t.Items, func(block json.RawMessage) bool {
			return gjson.GetBytes(block, "type").Str == "fallback"
		})
	})
}

// askWithFallback asks the fallback model itself after a refusal that the server did not pass to it. The server does
// not do so in a batch, on a cloud, for some models, when the fallback is busy, or in the middle of a call.
func (c *Client) askWithFallback(ctx context.Context, req llm.Request, send sender) (llm.Reply, error) {
	var declined []event.Usage
	if !c.staysOnFallback(req) {
		first, out, err := c.ask(ctx, req, send)
		answeredBy := adapter.AnsweringModel(req, out.Model)
		if err != nil || first.Stop != llm.Refused || req.Fallback == "" || answeredBy == req.Fallback {
			return first, err
		}
		declined = first.Usage
		c.refusedAt.Store(new(time.Now()))
		if token := out.StopDetails.FallbackCreditToken; token != "" && !req.Cheap && req.Uses(llm.FallbackCredit) {
			send = withCredit(send, token)
		}
	}
	req.Model = req.Fallback
	req.Fallback = ""
	req.Traits = c.endpoint.Traits(req.Model, llm.Limits{})
	reply, _, err := c.ask(ctx, req, send)
	reply.Usage = slices.Concat(declined, reply.Usage)
	return reply, adapter.Explain(ctx, c.endpoint, req.Model, err)
}

// staysOnFallback reports whether the conversation was refused so lately that asking again would only pay for
// another refusal.
func (c *Client) staysOnFallback(req llm.Request) bool {
	at := c.refusedAt.Load()
	if at == nil || time.Since(*at) >= stayOnFallback || req.Fallback == "" || req.Pending != "" {
		return false
	}
	for _, m := range slices.Backward(req.Messages) {
		if m.From == event.Assistant {
			return m.Model == req.Fallback
		}
	}
	return false
}

// withCredit redeems a refusal's token, so that the fallback reads at the cache rate what the first model had cached.
// If the token is rejected, the request goes without it.
func withCredit(send sender, token string) sender {
	return func(ctx context.Context, p sdk.BetaMessageNewParams) (outcome, error) {
		credited := p
		credited.FallbackCreditToken.OfString = sdk.String(token)
		credited.Betas = append(slices.Clone(p.Betas), sdk.AnthropicBetaFallbackCredit2026_07_01)
		out, err := send(ctx, credited)
		if out.ID == "" && adapter.Mentions(err, "token", "credit") {
			return send(ctx, p)
		}
		return out, err
	}
}
