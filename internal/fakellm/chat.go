package fakellm

import (
	"fmt"
	"net/http"
	"strings"

	"github.com/tidwall/gjson"
)

// readChat is as strict as the least forgiving server: it takes only arguments
// that parse, and roles that alternate.
func readChat(r *Request, body node) {
	own := "max_tokens cache_control"
	if isVendorModel(r.Model) {
		own = "prompt_cache_key service_tier store"
	} else if hasReasoningContent(r.Model) {
		own += " thinking"
	}
	r.allowOnly(body, "model messages tools tool_choice parallel_tool_calls stream stream_options reasoning_effort max_completion_tokens", own)
	r.MaxOutput = int(max(body.Get("max_tokens").Int(), body.Get("max_completion_tokens").Int()))
	r.Effort = body.Get("reasoning_effort").Str
	r.readOpenAISettings(body)
	for _, t := range body.Get("tools").Array() {
		r.rejectIf(t.Get("function.parameters.type").Str != "object", "tools: a function's parameters must have the type object")
		r.rejectIf(isVendorModel(r.Model) && r.Effort != "none", "function tools with reasoning are supported only on /v1/responses")
		if isGemini(r.Model) || strings.HasPrefix(r.Model, "kimi-") {
			r.checkSchema(t.Get("function.parameters"))
		}
		r.addTool(t.Get("function.name").Str, t.Raw, tool{})
	}
	previous := ""
	for _, m := range body.Get("messages").Array() {
		role := m.Get("role").Str
		r.rejectIf(role == previous && role != "tool", "conversation roles must alternate")
		r.readChatMessage(role, m)
		previous = role
	}
	r.turnTo("user", "")
	r.rejectIf(previous != "user" && previous != "tool", "the conversation must end with a user or tool message")
	if isRoutedClaude(r.Model) {
		r.takeMarker(body)
		r.checkMarkers()
	} else {
		r.markNewest(body)
	}
}

func (r *Request) readChatMessage(role string, m node) {
	content, calls := m.Get("content"), m.Get("tool_calls")
	r.turnTo(role, calls.Get("0.id").Str)
	switch role {
	case "tool":
		r.answerCall(m.Get("tool_call_id").Str)
		r.rejectIf(content.Get("#(image_url)").Exists(), "Image URLs are only allowed for messages with role 'user'")
		r.rejectIf(content.Get("#(cache_control)").Exists(), nestedMarker)
	case "assistant":
		r.rejectIf(content.Raw == `""`, "text content is empty")
		r.rejectIf(content.String()+calls.Raw == "", "an assistant message must have content or tool_calls")
	}
	if isRoutedClaude(r.Model) { // a router makes each part a block, which may have a marker
		for _, part := range parts(content) {
			r.addContent(role, part)
			r.takeMarker(part)
		}
		r.takeMarker(m)
	} else {
		r.addContent(role, parts(content)...)
	}
	for _, c := range calls.Array() {
		id, arguments := c.Get("id").Str, c.Get("function.arguments").Str
		r.rejectIf(!isObject(arguments), "failed to parse the arguments of tool call %q", id)
		r.addCall("function", id, c.Get("function.name").Str, arguments)
	}
	if calls.Get("0").Exists() { // some vendors demand the reasoning that led to calls
		signature := calls.Get("0.extra_content.google.thought_signature").Str
		_, intact := unseal(signature)
		signed := intact || signature == "skip_thought_signature_validator"
		r.rejectIf(isGemini(r.Model) && !signed, "Function call is missing a thought_signature")
		r.rejectIf(hasReasoningContent(r.Model) && m.Get("reasoning_content").Str == "", "reasoning_content is missing in a tool call message")
	}
}

// checkSchema rejects a property with no type, as Kimi does and Gemini is said to.
func (r *Request) checkSchema(schema node) {
	for name, property := range schema.Get("properties").ForEach {
		r.rejectIf(property.Get("{type,anyOf,oneOf,allOf}").Raw == "{}", "tools: the property %s has no type", name.Str)
		r.checkSchema(property)
		r.checkSchema(property.Get("items"))
	}
}

// writeCompletion always streams, as every client asks it to.
func writeCompletion(w http.ResponseWriter, a *answer) {
	head := object{
		"id": "chatcmpl-" + a.id, "object": "chat.completion.chunk", "created": a.request.Time.Unix(), "model": a.model,
		"service_tier": a.request.Tier,
	}
	send := func(delta object) {
		sendEvent(w, head.with(object{"choices": []object{{"index": 0, "delta": delta, "finish_reason": nil}}}))
	}
	send(object{"role": "assistant", "content": ""})
	calls := 0
	for i, p := range a.pieces {
		switch {
		case p.kind == thinking && hasReasoningContent(a.model):
			send(object{"reasoning_content": p.text})
		case p.kind == words:
			a.streamPiece(i, func(fragment string) { send(object{"content": fragment}) })
		case p.kind == toolCall:
			opening := object{"index": calls, "id": "call_" + p.id, "type": "function", "function": object{"name": p.name, "arguments": ""}}
			if isGemini(a.model) && calls == 0 {
				opening["extra_content"] = object{"google": object{"thought_signature": a.thought.text}}
			}
			send(object{"tool_calls": []object{opening}})
			a.streamPiece(i, func(fragment string) {
				send(object{"tool_calls": []object{{"index": calls, "function": object{"arguments": fragment}}}})
			})
			calls++
		}
	}
	if a.brokeOff(func(failed object) { sendEvent(w, failed) }) {
		return
	}
	finish := a.stopReason(stopReasons{done: "stop", call: "tool_calls", cutOff: "length", full: "length", refused: "content_filter"})
	sendEvent(w, head.with(object{"choices": []object{{"index": 0, "delta": object{}, "finish_reason": finish}}}))
	if !a.NoUsage && gjson.GetBytes(a.request.Body, "stream_options.include_usage").Bool() {
		sendEvent(w, head.with(object{"choices": []object{}, "usage": a.openAIUsage("prompt", "completion")}))
	}
	fmt.Fprint(w, "data: [DONE]\n\n")
}
