package fakellm

import (
	"cmp"
	"fmt"
	"net/http"
)

const refusalText = "I can't help with that."

// writeResponse always streams, as every client asks it to.
func writeResponse(w http.ResponseWriter, a *answer) {
	if a.Refuse {
		a.pieces = append(a.pieces, piece{kind: words, id: newID(), text: refusalText})
	}
	output := []object{}
	for i, p := range a.pieces {
		output = append(output, a.outputItem(p, i == len(a.pieces)-1))
	}
	response := object{
		"id": "resp_" + a.id, "object": "response", "created_at": a.request.Time.Unix(), "model": a.model, "status": "completed",
		"service_tier": cmp.Or(string(a.tier()), "default"), "output": output, "error": nil, "usage": a.openAIUsage("input", "output"),
	}
	if a.CutOff || a.ContextFull {
		response["status"] = "incomplete"
		response["incomplete_details"] = object{"reason": "max_output_tokens"}
	}
	sequence := -1
	send := func(name string, data object) {
		sequence++
		sendEvent(w, data.with(object{"type": "response." + name, "sequence_number": sequence}))
	}
	opening := response.with(object{"status": "in_progress", "output": []object{}, "usage": nil, "incomplete_details": nil})
	send("created", object{"response": opening})
	send("in_progress", object{"response": opening})
	fail := func(failed object) {
		send("failed", object{"response": opening.with(object{"status": "failed", "error": failed["error"]})})
	}
	if a.Block != "" {
		blocked := object{"type": "error", "error": object{"type": "invalid_request", "code": a.Block, "message": "This request was flagged."}}
		sendEvent(w, blocked)
		fail(blocked)
		return
	}
	for i, item := range output {
		a.streamItem(i, item, send)
	}
	if !a.brokeOff(fail) {
		send(fmt.Sprint(response["status"]), object{"response": response})
	}
}

func (a *answer) streamItem(i int, item object, send func(string, object)) {
	p := a.pieces[i]
	empty, name := object{"content": []object{}}, "output_text"
	switch {
	case p.kind == thinking:
		empty, name = object{"encrypted_content": half(p.text)}, ""
	case item["type"] == "function_call":
		empty, name = object{"arguments": ""}, "function_call_arguments"
	case p.kind == toolCall:
		empty, name = object{"input": ""}, "custom_tool_call_input"
	case a.Refuse && i == len(a.pieces)-1:
		name = "refusal"
	}
	send("output_item.added", object{"output_index": i, "item": item.with(empty)})
	delta := func(fragment string) {
		send(name+".delta", object{"output_index": i, "content_index": 0, "item_id": item["id"], "delta": fragment})
	}
	if name == "" || a.streamPiece(i, delta) {
		send("output_item.done", object{"output_index": i, "item": item})
	}
}

func (a *answer) outputItem(p piece, last bool) object {
	if p.kind == thinking {
		return object{"type": "reasoning", "id": "rs_" + p.id, "summary": []object{}, "encrypted_content": p.text}
	}
	id, item := p.id, object{"status": "completed"}
	if a.thought.id != "" {
		id += "-" + a.thought.id
	}
	if last && (a.CutOff || a.ContextFull) {
		item["status"] = "incomplete"
	}
	if p.kind != toolCall {
		part := object{"type": "output_text", "text": p.text, "annotations": []object{}}
		if last && a.Refuse {
			part = object{"type": "refusal", "refusal": p.text}
		}
		item["phase"] = "final_answer"
		if p.kind == commentary {
			item["phase"] = "commentary"
		}
		return item.with(object{"type": "message", "id": "msg_" + id, "role": "assistant", "content": []object{part}})
	}
	item["call_id"] = "call_" + p.id
	item["name"] = p.name
	if namespace := a.request.tools[p.name].namespace; namespace != "" {
		item["namespace"] = namespace
	}
	if a.request.tools[p.name].freeform {
		return item.with(object{"type": "custom_tool_call", "id": "ctc_" + id, "input": p.text})
	}
	return item.with(object{"type": "function_call", "id": "fc_" + id, "arguments": p.text})
}

// openAIUsage writes inclusive counts, under the names that a format has for its two sides.
func (a *answer) openAIUsage(in, out string) object {
	if a.NoUsage {
		return nil
	}
	t := a.tokens()
	usage := object{
		in + "_tokens": t.Prompt(), out + "_tokens": t.Output, "total_tokens": t.Prompt() + t.Output,
		out + "_tokens_details": object{"reasoning_tokens": t.Reasoning},
		in + "_tokens_details": object{
			"cached_tokens": t.CacheRead, "cache_write_tokens": t.WriteShort + t.WriteLong,
			"cache_write_tokens_details": object{"ttl_30m_tokens": t.WriteShort, "ttl_12h_tokens": t.WriteLong},
		},
	}
	if a.Cost != nil {
		usage["cost"] = *a.Cost
		usage["cost_details"] = object{"upstream_inference_cost": nil}
	}
	if isGemini(a.model) { // its thinking shows only in the total
		usage[out+"_tokens"] = t.Output - t.Reasoning
		delete(usage, out+"_tokens_details")
	}
	return usage
}
