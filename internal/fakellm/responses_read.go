package fakellm

import (
	"cmp"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"bungyo/internal/event"
)

const (
	openAITTL      = 30 * time.Minute
	maxBreakpoints = 4
	maxCacheKey    = 64
)

// A responsesReader lays a Responses request out as tools, instructions, input.
type responsesReader struct {
	request *Request
	calls   pairing
	// callTypes holds the type of each call, by id.
	callTypes map[string]string
	// speaking is set within the model's own turn, and thought is its reasoning.
	speaking    bool
	thought     string
	breakpoints int
}

func readResponses(s *Server, r *Request, body node) {
	s.allowOnly(
		r,
		body,
		"model input instructions tools tool_choice parallel_tool_calls reasoning store stream include max_output_tokens prompt_cache_key prompt_cache_options service_tier text truncation metadata",
	)
	r.MaxOutput = int(body.Get("max_output_tokens").Int())
	r.Effort = body.Get("reasoning.effort").Str
	r.rejectIf(body.Get("max_output_tokens").Exists() && r.MaxOutput < 16, "max_output_tokens must be at least 16")
	r.rejectIf(body.Get("store").Type != gjson.False, "store must be false, or the vendor keeps the conversation")
	readOpenAISettings(r, body)

	r.freeform = map[string]bool{}
	r.namespace = map[string]string{}
	in := &responsesReader{request: r, callTypes: map[string]string{}}
	in.readTools(body.Get("tools"), "")
	if text := body.Get("instructions").Str; text != "" {
		r.addSystem(text)
		r.add(text, r.count(text))
	}
	r.rejectIf(len(body.Get("input").Array()) == 0, "input: field required")
	for _, item := range body.Get("input").Array() {
		if item.Type == gjson.String {
			item = gjson.Parse(`{"role":"user","content":` + item.Raw + `}`)
		}
		in.readItem(item)
	}
	in.calls.close(r)
	r.rejectIf(in.breakpoints > maxBreakpoints, "at most %d prompt_cache_breakpoint parts may be provided", maxBreakpoints)
	r.markNewest(body)
}

// readOpenAISettings reads what Responses and Chat Completions share. Requests
// that differ in these settings share no cache entries.
func readOpenAISettings(r *Request, body node) {
	key := body.Get("prompt_cache_key").Str
	r.rejectIf(len(key) > maxCacheKey, "prompt_cache_key is longer than %d characters", maxCacheKey)
	r.Tier = map[string]event.Tier{"flex": event.Flex, "priority": event.Priority, "fast": event.Priority}[body.Get("service_tier").Str]
	r.binding = fingerprint(r.Model)
	r.add(key+r.Effort+body.Get("text").Raw+body.Get("parallel_tool_calls").Raw, 0)
}

// markNewest sets the breakpoint that OpenAI puts on the newest message by itself.
func (r *Request) markNewest(body node) {
	if body.Get("prompt_cache_options.mode").Str != "explicit" {
		r.blocks[len(r.blocks)-1].ttl = openAITTL
	}
}

func (in *responsesReader) readTools(tools node, namespace string) {
	for _, tool := range tools.Array() {
		kind := tool.Get("type").Str
		name := cmp.Or(tool.Get("name").Str, kind)
		switch kind {
		case "namespace":
			in.readTools(tool.Get("tools"), name)
			continue
		case "function":
			in.request.rejectIf(!tool.Get("strict").IsBool(), "tools: %s leaves strict unset, which turns it on", name)
			in.request.rejectIf(tool.Get("parameters.type").Str != "object", "tools: the parameters of %s must have the type object", name)
		case "custom":
			in.request.rejectIf(!isVendorModel(in.request.Model), "tools: %s does not support custom tools", in.request.Model)
			format := tool.Get("format")
			sound := format.Get("syntax").Str == "lark" && strings.Contains(format.Get("definition").Str, "start:")
			in.request.rejectIf(format.Get("type").Str == "grammar" && !sound, "tools: the grammar of %s is invalid", name)
		}
		in.request.offer(name, tool.Raw)
		in.request.freeform[name] = kind == "custom"
		in.request.namespace[name] = namespace
	}
}

func (in *responsesReader) readItem(item node) {
	kind, role, id := item.Get("type").Str, item.Get("role").Str, item.Get("call_id").Str
	own := role == "assistant" || kind == "reasoning" || strings.HasSuffix(kind, "_call")
	if own && !in.speaking {
		in.calls.close(in.request)
		in.request.beginTurn(id)
	}
	in.speaking = own
	if !own {
		in.thought = ""
	}
	// An item's id names the reasoning that led to it, which has to come with it.
	if _, led, ok := strings.Cut(item.Get("id").Str, "-"); ok {
		in.request.rejectIf(led != in.thought, "item %s was provided without its required reasoning item", item.Get("id").Str)
	}
	switch {
	case kind == "additional_tools":
		in.readTools(item.Get("tools"), "")
	case kind == "reasoning":
		sealed := item.Get("encrypted_content").Str
		t, intact := unseal(sealed)
		in.request.rejectIf(sealed == "", "Items are not persisted when `store` is set to false")
		in.request.rejectIf(
			sealed != "" && (!intact || t.binding != in.request.binding),
			"the encrypted content of a reasoning item could not be verified",
		)
		in.thought = t.id
		in.request.add(sealed, t.tokens)
	case strings.HasSuffix(kind, "_call"):
		in.calls.call(in.request, id)
		in.callTypes[id] = kind
		text := item.Get("name").Str + item.Get("arguments").Str + item.Get("input").Str
		in.request.add(id+text, framingTokens+in.request.count(text))
	case strings.HasSuffix(kind, "_call_output"):
		in.calls.result(in.request, id)
		in.request.rejectIf(in.callTypes[id]+"_output" != kind, "a %s does not answer the call %q", kind, id)
		in.request.readMessage("tool", item.Get("output"))
	default:
		in.request.rejectIf(own && item.Get("id").Exists() && !item.Get("phase").Exists(), "an assistant message was sent back without its phase")
		in.request.readMessage(role, item.Get("content"))
		if item.Get("content.#(prompt_cache_breakpoint)").Exists() {
			in.request.rejectIf(!isVendorModel(in.request.Model), "%s does not support prompt_cache_breakpoint", in.request.Model)
			in.request.blocks[len(in.request.blocks)-1].ttl = openAITTL
			in.breakpoints++
		}
	}
}

// readMessage adds a message of either of OpenAI's formats.
func (r *Request) readMessage(role string, content node) {
	text, tokens := r.readContent(content)
	switch role {
	case "assistant":
	case "system", "developer":
		r.addSystem(text)
	default:
		r.addInput(text)
	}
	r.add(role+text, tokens)
}
