package adapter

import (
	"github.com/tidwall/gjson"

	"bungyo/internal/event"
	"bungyo/internal/llm"
	"bungyo/internal/llm/catalogue"
)

// framingTokens is about what a provider adds around a message or a call.
const framingTokens = 4

// Estimate guesses the prompt of a request whose provider reported none. If the model caches,
// the part that the provider has counted before is taken to be a cache hit.
func Estimate(req llm.Request, caches bool) event.Tokens {
	counted, fresh := 0, llm.EstimateTokens(req.System)
	for _, tool := range req.Tools {
		fresh += llm.EstimateTokens(tool.Name + tool.Description + string(tool.Schema))
	}
	for _, m := range req.Messages {
		if m.ContextTokens > 0 {
			counted, fresh = m.ContextTokens, 0
			continue
		}
		fresh += framingTokens + llm.EstimateTokens(m.Text) + llm.ImageTokens(m.Images)
		for _, c := range m.Calls {
			fresh += framingTokens + llm.EstimateTokens(c.Name+c.Input)
		}
	}
	if caches {
		return event.Tokens{CacheRead: counted, WriteShort: fresh}
	}
	return event.Tokens{Input: counted + fresh}
}

// Counts above these are more than any model reads or writes in one request.
const (
	maxPrompt = 4_000_000
	maxOutput = 1_100_000
)

// SetTokens gives u the reported counts. The side of them that is missing or cannot be true is estimated instead.
func SetTokens(u *event.Usage, reported event.Tokens, req llm.Request, written string) {
	t := reported
	if min(t.Input, t.CacheRead, t.WriteShort, t.WriteLong) < 0 || t.Prompt() <= 0 || t.Prompt() > maxPrompt {
		t = Estimate(req, req.Traits.Breakpoints)
		t.Output = reported.Output
		u.Estimated = true
	}
	uncounted := t.Output == 0 && written != ""
	if t.Output < 0 || t.Output > maxOutput || uncounted {
		t.Output = llm.EstimateTokens(written)
		u.Estimated = true
	}
	t.Reasoning = min(max(reported.Reasoning, 0), t.Output)
	u.Tokens = t
}

// ReportedCost returns the dollars that a router says it charged, given its usage object, or nil.
func ReportedCost(usage gjson.Result) *float64 {
	const maxCost = 1000
	cost := usage.Get("cost")
	usd := cost.Num
	if usage.Get("is_byok").Bool() { // the cost is then only the router's fee
		usd += usage.Get("cost_details.upstream_inference_cost").Num
	}
	// A gateway says 0 for a model that it cannot price. OpenRouter, which itemises, says so for a free one.
	unpriced := usd == 0 && !usage.Get("cost_details").Exists()
	if cost.Type != gjson.Number || usd < 0 || usd > maxCost || unpriced {
		return nil
	}
	return &usd
}

// ExcludeCached takes the cached and written tokens out of an Input that includes them.
func ExcludeCached(t event.Tokens) event.Tokens {
	t.Input = max(0, t.Input-t.CacheRead-t.WriteShort-t.WriteLong)
	return t
}

// Tier translates the name of a service tier.
func Tier(name string) event.Tier {
	switch name {
	case "flex":
		return event.Flex
	case "priority", "fast":
		return event.Priority
	}
	return event.Standard
}

// AnsweringModel names the model that wrote a reply, as it is priced. Providers echo dated snapshots, and local
// servers file names, so the echoed name is used only where it names the fallback or another model that is known.
func AnsweringModel(req llm.Request, echoed string) string {
	switch name := catalogue.Canonical(echoed); {
	case name == "" || name == catalogue.Canonical(req.Model):
	case name == catalogue.Canonical(req.Fallback):
		return req.Fallback
	case catalogue.TraitsOf(name).Known:
		return name
	}
	return req.Model
}
