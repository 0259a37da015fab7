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

// Bill returns the usage of one model's attempt, given the model and the counts that the reply named, and all that it
// was seen to write. The side of the counts that is missing or cannot be true is estimated instead.
func Bill(req llm.Request, model string, reported event.Tokens, written string) event.Usage {
	u := event.Usage{Model: AnsweringModel(req, model), Tokens: reported}
	if min(u.Input, u.CacheRead, u.WriteShort, u.WriteLong) < 0 || u.Prompt() <= 0 || u.Prompt() > maxPrompt {
		u.Tokens = Estimate(req, req.Traits.Breakpoints)
		u.Output = reported.Output
		u.Estimated = true
	}
	uncounted := u.Output == 0 && written != ""
	if u.Output < 0 || u.Output > maxOutput || uncounted {
		u.Output = llm.EstimateTokens(written)
		u.Estimated = true
	}
	u.Reasoning = min(max(reported.Reasoning, 0), u.Output)
	return u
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

// firstCount returns the first of the fields that is not zero. Each kind of server has its own names.
func firstCount(doc gjson.Result, paths ...string) int {
	for _, path := range paths {
		if n := doc.Get(path).Int(); n != 0 {
			return int(n)
		}
	}
	return 0
}

// OpenAITokens reads the usage object of either of OpenAI's formats, whose input includes what was cached.
func OpenAITokens(usage gjson.Result) event.Tokens {
	prompt := firstCount(usage, "prompt_tokens", "input_tokens")
	written := firstCount(usage, "prompt_tokens_details.cache_write_tokens", "input_tokens_details.cache_write_tokens",
		"cache_creation_input_tokens")
	t := event.Tokens{
		CacheRead: firstCount(usage, "prompt_tokens_details.cached_tokens", "input_tokens_details.cached_tokens",
			"prompt_cache_hit_tokens", "cached_tokens"),
		WriteLong: firstCount(usage, "input_tokens_details.cache_write_tokens_details.ttl_12h_tokens",
			"prompt_tokens_details.cache_creation_token_details.ephemeral_1h_input_tokens"),
		Output:    firstCount(usage, "completion_tokens", "output_tokens"),
		Reasoning: firstCount(usage, "completion_tokens_details.reasoning_tokens", "output_tokens_details.reasoning_tokens"),
	}
	t.WriteShort = written - t.WriteLong
	t.Input = max(0, prompt-t.CacheRead-written)
	// Gemini counts its thinking only in the total.
	if hidden := firstCount(usage, "total_tokens") - prompt - t.Output; hidden > 0 && prompt > 0 {
		t.Output += hidden
		t.Reasoning = max(t.Reasoning, hidden)
	}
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
