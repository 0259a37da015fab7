package fakellm

import (
	"cmp"
	"encoding/json"
	"net/http"
	"time"

	"bungyo/internal/event"
)

const pingGap = 30 * time.Second

func writeMessage(w http.ResponseWriter, a *answer) {
	message := a.message()
	if !a.request.stream {
		writeJSON(w, http.StatusOK, message)
		return
	}
	// The stream opens under the model that was asked, whoever ends it.
	opening := a.usage[0].Tokens
	opening.Output = min(1, opening.Output)
	openingUsage := messageTokens(opening)
	if a.NoUsage {
		openingUsage = nil
	}
	sendEvent(w, object{"type": "message_start", "message": message.with(object{
		"model": a.request.Model, "content": []object{}, "stop_reason": nil, "stop_details": nil, "usage": openingUsage,
	})})
	sendEvent(w, object{"type": "ping"})
	for i, p := range a.pieces {
		var empty object
		var delta, field string
		switch p.kind {
		case thinking:
			empty = object{"signature": "", "thinking": ""}
		case words:
			empty, delta, field = object{"text": ""}, "text_delta", "text"
		case toolCall:
			empty, delta, field = object{"input": object{}}, "input_json_delta", "partial_json"
		}
		send := func(delta object) { sendEvent(w, object{"type": "content_block_delta", "index": i, "delta": delta}) }
		sendEvent(w, object{"type": "content_block_start", "index": i, "content_block": a.contentBlock(p).with(empty)})
		if p.kind == thinking {
			if a.note != "" {
				send(object{"type": "thinking_delta", "thinking": a.note})
			}
			send(object{"type": "signature_delta", "signature": p.text})
		} else if delta != "" && !a.streamPiece(i, func(fragment string) { send(object{"type": delta, field: fragment}) }) {
			break
		}
		sendEvent(w, object{"type": "content_block_stop", "index": i})
	}
	for a.Pings && a.request.wait(pingGap) {
		sendEvent(w, object{"type": "ping"})
	}
	if a.brokeOff(func(failed object) { sendEvent(w, failed) }) {
		return
	}
	sendEvent(w, object{"type": "message_delta", "usage": message["usage"], "delta": object{
		"stop_reason": message["stop_reason"], "stop_sequence": nil, "stop_details": message["stop_details"],
	}})
	sendEvent(w, object{"type": "message_stop"})
}

func (a *answer) message() object {
	content := []object{}
	for _, p := range a.pieces {
		content = append(content, a.contentBlock(p))
	}
	var details object
	if a.Refuse {
		details = a.refusal().with(object{"explanation": "This request was declined."})
		if a.request.hasBeta(creditBeta) || a.request.hasBeta(fallbackBeta) {
			details["fallback_credit_token"] = a.request.creditToken()
		}
	}
	reasons := stopReasons{
		done: "end_turn", call: "tool_use", refused: "refusal",
		cutOff: "max_tokens", full: "model_context_window_exceeded",
	}
	return object{
		"id": "msg_" + a.id, "type": "message", "role": "assistant", "model": a.model, "content": content,
		"stop_reason": a.stopReason(reasons), "stop_sequence": nil, "stop_details": details, "usage": a.messageUsage(),
	}
}

func (a *answer) refusal() object {
	if a.Category == "" {
		return object{"type": "refusal", "category": nil}
	}
	return object{"type": "refusal", "category": a.Category}
}

func (a *answer) contentBlock(p piece) object {
	switch p.kind {
	case thinking:
		return object{"type": "thinking", "thinking": a.note, "signature": p.text}
	case handOver:
		return object{"type": "fallback", "from": object{"model": a.request.Model}, "to": object{"model": a.model}, "trigger": a.refusal()}
	case toolCall:
		if !isObject(p.text) {
			p.text = "{}"
		}
		return object{"type": "tool_use", "id": "toolu_" + p.id, "name": p.name, "input": json.RawMessage(p.text)}
	}
	return object{"type": "text", "text": p.text}
}

func (a *answer) messageUsage() object {
	if a.NoUsage {
		return nil
	}
	usage := messageTokens(a.tokens()).with(object{
		"output_tokens_details": object{"thinking_tokens": a.tokens().Reasoning}, "service_tier": cmp.Or(string(a.request.Tier), "standard"),
	})
	if len(a.usage) > 1 {
		usage["iterations"] = []object{
			messageTokens(a.usage[0].Tokens).with(object{"type": "message", "model": a.request.Model}),
			messageTokens(a.tokens()).with(object{"type": "fallback_message", "model": a.model}),
		}
	}
	return usage
}

func messageTokens(t event.Tokens) object {
	return object{
		"input_tokens": t.Input, "output_tokens": t.Output,
		"cache_read_input_tokens": t.CacheRead, "cache_creation_input_tokens": t.WriteShort + t.WriteLong,
		"cache_creation": object{"ephemeral_5m_input_tokens": t.WriteShort, "ephemeral_1h_input_tokens": t.WriteLong},
	}
}
