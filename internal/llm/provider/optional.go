package provider

import (
	"context"
	"errors"
	"slices"
	"strings"

	"bungyo/internal/base/text"
	"bungyo/internal/llm"
	"bungyo/internal/llm/adapter"
)

// rejections holds the words by which an error shows that a feature was rejected. Where two match, the earlier is
// given up first.
var rejections = []struct {
	feature llm.Feature
	words   []string
}{
	{llm.Images, []string{"image", "vision", "multimodal", "multi-modal"}},
	{llm.MessageEffort, []string{"mid-conversation", ".output_config", "per-turn effort"}},
	{llm.ProgressNotes, []string{"display"}},
	{llm.EagerInput, []string{"eager_input_streaming"}},
	{llm.FastTier, []string{"service_tier"}},
	// LiteLLM speaks of fallbacks of its own in every error, so the bare word says nothing.
	{llm.ServerFallback, []string{
		"fallbacks: ", "fallbacks'", `fallbacks"`, "fallbacks`", "'fallback'", "side-fallback", "side fallback",
		"anthropic-beta", "beta flag",
	}},
	{llm.FallbackCredit, []string{"fallback-credit", "fallback_credit", "anthropic-beta", "beta flag"}},
	{llm.ProgressNotes, []string{"anthropic-beta", "beta flag"}},
	{llm.MessageEffort, []string{"anthropic-beta", "beta flag"}},
	{llm.Grammars, []string{"grammar", "lark", "].format"}},
	{llm.CustomTools, []string{"custom tool", "custom_tool", "type: custom", "'custom'", `"custom"`, "`custom`"}},
	{llm.CacheMarks, []string{"cache_control", "prompt_cache_breakpoint"}},
	{llm.CacheKeys, []string{"prompt_cache_key"}},
	{llm.Efforts, []string{"effort", "output_config", "support thinking", "'reasoning'"}},
	{llm.StreamUsage, []string{"stream_options"}},
	{llm.LongReplies, []string{"max_tokens", "max_completion_tokens", "max_output_tokens"}},
	{llm.MadeUpCalls, []string{""}}, // nobody knows how a provider would word it, so any other error is worth a try
}

// sendWhatIsTaken sends the request again without each feature that the provider rejects, which costs nothing. Once
// that has worked, the user is told, and the model's later requests leave those features out.
func (c *Client) sendWhatIsTaken(ctx context.Context, req llm.Request) (llm.Reply, error) {
	req.Without = c.Rejected(req.Model)
	for {
		reply, err := c.sendInTime(ctx, req)
		err = adapter.Explain(ctx, c.endpoint, req.Model, err)
		if err == nil {
			for _, feature := range c.remember(req.Model, req.Without) {
				c.notify("%s does not take %s for %s; going on without", c.endpoint.Name, feature, req.Model)
			}
		}
		feature, ok := rejectedFeature(err, req)
		if !ok || len(reply.Usage) > 0 {
			return reply, err
		}
		req.Without = append(req.Without, feature)
		req.Pending = "" // a batch that ended in this error is gone
	}
}

func rejectedFeature(err error, req llm.Request) (llm.Feature, bool) {
	failure, ok := errors.AsType[*llm.Error](err)
	if !ok || failure.Fault != llm.Invalid || failure.Pending {
		return "", false
	}
	_, said, _ := strings.Cut(strings.ToLower(failure.Cause), ": ") // after the provider's name
	for _, r := range rejections {
		if req.Has(r.feature) && text.ContainsAny(said, r.words...) {
			return r.feature, true
		}
	}
	return "", false
}

// remember notes that a model does without features, and returns those of them that are news.
func (c *Client) remember(model string, features []llm.Feature) (news []llm.Feature) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, feature := range features {
		if !slices.Contains(c.rejected[model], feature) {
			c.rejected[model] = append(c.rejected[model], feature)
			news = append(news, feature)
		}
	}
	return news
}

// Rejected returns the features that the provider has rejected for a model.
func (c *Client) Rejected(model string) []llm.Feature {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.Clone(c.rejected[model])
}
