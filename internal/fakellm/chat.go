package fakellm

import (
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"bungyo/internal/llm"
)

// readChat is as strict as the least forgiving server: it takes only arguments
// that parse, and roles that alternate.
func readChat(s *Server, r *Request, body node) {
	allowed := "model messages tools tool_choice parallel_tool_calls stream stream_options reasoning_effort max_completion_tokens"
	if hasReasoningContent(r.Model) {
		allowed += " thinking"
	}
	if isVendorModel(r.Model) {
		s.allowOnly(r, body, allowed+" prompt_cache_key service_tier store")
	} else {
		s.allowOnly(r, body, allowed+" max_tokens cache_control")
	}
	r.MaxOutput = int(max(body.Get("max_tokens").Int(), body.Get("max_completion_tokens").Int()))
	r.Effort = body.Get("reasoning_effort").Str
	readOpenAISettings(r, body)
	for _, tool := range body.Get("tools").Array() {
		r.rejectIf(
			tool.Get("function.parameters.type").Str != "object",
			"tools: only functions whose parameters have the type object are supported",
		)
		if isGemini(r.Model) || strings.HasPrefix(r.Model, "kimi-") {
			r.checkSchema(tool.Get("function.parameters"))
		}
		r.offer(tool.Get("function.name").Str, tool.Raw)
	}
	r.rejectIf(
		isVendorModel(r.Model) && len(r.Tools) > 0 && r.Effort != "none",
		"function tools with reasoning are supported only on /v1/responses",
	)

	var calls pairing
	previous := ""
	for _, m := range body.Get("messages").Array() {
		role := m.Get("role").Str
		r.rejectIf(role == previous && role != "tool", "conversation roles must alternate")
		previous = role
		if role == "tool" {
			calls.result(r, m.Get("tool_call_id").Str)
			r.rejectIf(m.Get("content.#(image_url)").Exists(), "Image URLs are only allowed for messages with role 'user'")
		} else {
			calls.close(r)
		}
		if role == "assistant" {
			r.beginTurn(m.Get("tool_calls.0.id").Str)
			r.rejectIf(m.Get("content").Raw == `""`, "text content is empty")
			r.rejectIf(len(m.Get("content").String()+m.Get("tool_calls").Raw) == 0, "an assistant message must have content or tool_calls")
		}
		if isRoutedClaude(r.Model) {
			r.readMarkedMessage(m)
		} else {
			r.readMessage(role, m.Get("content"))
		}
		if m.Get("tool_calls.0").Exists() {
			checkReplay(r, m)
		}
		for _, c := range m.Get("tool_calls").Array() {
			id, arguments := c.Get("id").Str, c.Get("function.arguments").Str
			r.rejectIf(!isObject(arguments), "failed to parse the arguments of tool call %q", id)
			calls.call(r, id)
			r.add(id+arguments, r.countCall(c.Get("function.name").Str, arguments))
		}
	}
	calls.close(r)
	r.rejectIf(previous != "user" && previous != "tool", "the conversation must end with a user or tool message")
	if isRoutedClaude(r.Model) {
		r.takeMarker(body)
		r.checkMarkers()
	} else {
		r.markNewest(body)
	}
}

// routerPrefix begins a router's names for Claude's models.
const routerPrefix = "anthropic/"

func isRoutedClaude(model string) bool { return strings.HasPrefix(model, routerPrefix) }

// readMarkedMessage adds a message as a router passes it to Claude: each part is a block, and may have a marker.
func (r *Request) readMarkedMessage(message node) {
	role := message.Get("role").Str
	for _, part := range parts(message.Get("content")) {
		r.rejectIf(role == "tool" && part.Get("cache_control").Exists(), nestedMarker)
		r.readMessage(role, gjson.Parse("["+part.Raw+"]"))
		r.takeMarker(part)
	}
	r.takeMarker(message)
}

func isGemini(model string) bool { return strings.HasPrefix(model, "gemini-") }

func hasReasoningContent(model string) bool {
	return strings.HasPrefix(model, "deepseek-v4") || strings.HasPrefix(model, "kimi-")
}

// checkReplay rejects an earlier call that comes without the reasoning that its vendor demands.
func checkReplay(r *Request, message node) {
	signature := message.Get("tool_calls.0.extra_content.google.thought_signature").Str
	_, intact := unseal(signature)
	r.rejectIf(isGemini(r.Model) && !intact && signature != "skip_thought_signature_validator",
		"Function call is missing a thought_signature")
	r.rejectIf(hasReasoningContent(r.Model) && message.Get("reasoning_content").Str == "",
		"thinking is enabled but reasoning_content is missing in assistant tool call message")
}

func writeCompletion(w http.ResponseWriter, a *answer) {
	if len(a.pieces) > 0 && a.pieces[0].kind == thinking {
		a.sealedThought = a.pieces[0].text
	}
	a.pieces = slices.DeleteFunc(a.pieces, func(p piece) bool { return p.kind == thinking })
	finish := "stop"
	switch {
	case a.Refuse:
		finish = "content_filter"
	case a.CutOff || a.ContextFull:
		finish = "length"
	case a.callsTools():
		finish = "tool_calls"
	}
	head := object{"id": "chatcmpl-" + a.id, "object": "chat.completion", "created": a.request.Time.Unix(), "model": a.model}
	if a.request.Tier != "" {
		head["service_tier"] = a.request.Tier
	}
	usage := a.openAIUsage("prompt", "completion")
	if a.request.stream {
		a.streamCompletion(w, head.with(object{"object": "chat.completion.chunk"}), finish, usage)
		return
	}
	message, calls := object{"role": "assistant", "content": nil}, []object(nil)
	for _, p := range a.pieces {
		if p.kind == toolCall {
			calls = append(calls, chatCall(p, p.text))
			message["tool_calls"] = calls
		} else {
			message["content"] = p.text
		}
	}
	writeJSON(
		w,
		http.StatusOK,
		head.with(object{"usage": usage, "choices": []object{{"index": 0, "message": message, "finish_reason": finish}}}),
	)
}

func chatCall(p piece, arguments string) object {
	return object{"id": "call_" + p.id, "type": "function", "function": object{"name": p.name, "arguments": arguments}}
}

func (a *answer) streamCompletion(w http.ResponseWriter, head object, finish string, usage object) {
	send := func(delta object) {
		sendEvent(w, head.with(object{"choices": []object{{"index": 0, "delta": delta, "finish_reason": nil}}}))
	}
	send(object{"role": "assistant", "content": ""})
	if hasReasoningContent(a.model) {
		send(object{"reasoning_content": a.sealedThought})
	}
	calls := 0
	for i, p := range a.pieces {
		if p.kind != toolCall {
			a.streamPiece(i, func(fragment string) { send(object{"content": fragment}) })
			continue
		}
		at := object{"index": calls}
		opening := chatCall(p, "").with(at)
		if isGemini(a.model) && calls == 0 {
			opening["extra_content"] = object{"google": object{"thought_signature": a.sealedThought}}
		}
		send(object{"tool_calls": []object{opening}})
		a.streamPiece(i, func(fragment string) {
			send(object{"tool_calls": []object{at.with(object{"function": object{"arguments": fragment}})}})
		})
		calls++
	}
	if a.breaks() {
		a.breakOff(func(f *failure) { sendEvent(w, f.body(llm.Chat)) })
		return
	}
	sendEvent(w, head.with(object{"choices": []object{{"index": 0, "delta": object{}, "finish_reason": finish}}}))
	if usage != nil && gjson.GetBytes(a.request.Body, "stream_options.include_usage").Bool() {
		sendEvent(w, head.with(object{"choices": []object{}, "usage": usage}))
	}
	fmt.Fprint(w, "data: [DONE]\n\n")
}
