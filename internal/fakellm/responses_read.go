package fakellm

import (
	"cmp"
	"strings"
	"time"

	"bungyo/internal/event"
)

const (
	openAITTL   = 30 * time.Minute
	maxCacheKey = 64
)

// readResponses lays a request out as tools, instructions, input.
func readResponses(r *Request, body node) {
	r.allowOnly(body, "model input instructions tools tool_choice parallel_tool_calls reasoning store stream include",
		"max_output_tokens prompt_cache_key prompt_cache_options service_tier text truncation metadata")
	r.MaxOutput = int(body.Get("max_output_tokens").Int())
	r.Effort = body.Get("reasoning.effort").Str
	r.rejectIf(body.Get("max_output_tokens").Exists() && r.MaxOutput < 16, "max_output_tokens must be at least 16")
	r.rejectIf(body.Get("store").Raw != "false", "store must be false, or the vendor keeps the conversation")
	r.rejectIf(len(body.Get("input").Array()) == 0, "input: field required")
	r.readOpenAISettings(body)
	r.readTools(body.Get("tools"), "")
	r.addInstructions(body.Get("instructions").Str)
	for _, item := range body.Get("input").Array() {
		r.readItem(item)
	}
	r.turnTo("user", "")
	r.checkMarkers()
	r.markNewest(body)
}

// readOpenAISettings reads what Responses and Chat Completions share. Requests
// that differ in these settings share no cache entries.
func (r *Request) readOpenAISettings(body node) {
	r.rejectIf(!r.stream, "stream must be true, since this server gives no other kind of reply")
	key := body.Get("prompt_cache_key").Str
	r.rejectIf(len(key) > maxCacheKey, "prompt_cache_key is longer than %d characters", maxCacheKey)
	r.Tier = map[string]event.Tier{"flex": event.Flex, "priority": event.Priority, "fast": event.Priority}[body.Get("service_tier").Str]
	r.binding = fingerprint(r.Model)
	r.add(key+r.Effort+body.Get("text").Raw+body.Get("parallel_tool_calls").Raw, 0)
}

// markNewest sets the breakpoint that OpenAI puts on the newest message by itself.
func (r *Request) markNewest(body node) {
	if body.Get("prompt_cache_options.mode").Str != "explicit" {
		r.last().ttl = openAITTL
	}
}

func (r *Request) readTools(tools node, namespace string) {
	for _, t := range tools.Array() {
		kind := t.Get("type").Str
		name := cmp.Or(t.Get("name").Str, kind)
		switch kind {
		case "namespace":
			r.readTools(t.Get("tools"), name)
			continue
		case "function":
			r.rejectIf(!t.Get("strict").IsBool(), "tools: %s leaves strict unset, which turns it on", name)
			r.rejectIf(t.Get("parameters.type").Str != "object", "tools: the parameters of %s must have the type object", name)
		case "custom":
			r.rejectIf(!isVendorModel(r.Model), "tools: %s does not support custom tools", r.Model)
			sound := t.Get("format.syntax").Str == "lark" && strings.Contains(t.Get("format.definition").Str, "start:")
			r.rejectIf(t.Get("format.type").Str == "grammar" && !sound, "tools: the grammar of %s is invalid", name)
		}
		r.addTool(name, t.Raw, tool{freeform: kind == "custom", namespace: namespace})
	}
}

func (r *Request) readItem(item node) {
	kind, role, id := item.Get("type").Str, item.Get("role").Str, item.Get("call_id").Str
	if !r.speaking {
		r.lastThought = ""
	}
	// An item's id names the reasoning that led to it, which has to come with it.
	if _, led, ok := strings.Cut(item.Get("id").Str, "-"); ok {
		r.rejectIf(led != r.lastThought, "item %s was provided without its required reasoning item", item.Get("id").Str)
	}
	switch {
	case kind == "additional_tools":
		r.readTools(item.Get("tools"), "")
	case kind == "reasoning":
		r.turnTo("assistant", "")
		sealed := item.Get("encrypted_content").Str
		t, intact := unseal(sealed)
		r.rejectIf(sealed == "", "Items are not persisted when `store` is set to false")
		verified := intact && t.binding == r.binding
		r.rejectIf(sealed != "" && !verified, "the encrypted content of a reasoning item could not be verified")
		r.lastThought = t.id
		r.add(sealed, t.tokens)
	case strings.HasSuffix(kind, "_call"):
		r.turnTo("assistant", id)
		r.addCall(kind, id, item.Get("name").Str, item.Get("arguments").Str+item.Get("input").Str)
	case strings.HasSuffix(kind, "_call_output"):
		r.answerCall(id)
		r.rejectIf(r.calls[id]+"_output" != kind, "a %s does not answer the call %q", kind, id)
		r.addContent("tool", parts(item.Get("output"))...)
	default:
		r.turnTo(role, "")
		r.rejectIf(r.speaking && item.Get("id").Exists() && !item.Get("phase").Exists(), "an assistant message was sent back without its phase")
		r.addContent(role, parts(item.Get("content"))...)
		if item.Get("content.#(prompt_cache_breakpoint)").Exists() {
			r.rejectIf(!isVendorModel(r.Model), "%s does not support prompt_cache_breakpoint", r.Model)
			r.last().ttl = openAITTL
		}
	}
}
