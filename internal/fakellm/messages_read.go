package fakellm

import (
	"bytes"
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"bungyo/internal/event"
)

const (
	fallbackBeta = "server-side-fallback-2026-07-01"
	bindingBeta  = "thinking-binding-controls-2026-08-01"
	creditBeta   = "fallback-credit-2026-07-01"
	effortBeta   = "mid-conversation-output-config-2026-07-01"
	notesBeta    = "thinking-display-updates-2026-08-18"
	nestedMarker = "cache_control may not be specified within `tool_result.content`"
	// clientHeader starts a system block in which Claude Code names itself. It is no part of the prompt.
	clientHeader = "x-anthropic-billing-header:"
	// toolInstructionTokens is the text that Anthropic puts before the first tool.
	toolInstructionTokens = 290
)

// A messagesReader lays a Messages request out as tools, system, messages.
type messagesReader struct {
	*Request
	// settings are those whose change voids the cached messages.
	settings string
	// lastKind is the type of the latest block.
	lastKind string
}

func readMessages(r *Request, body node) {
	limit := body.Get("max_tokens")
	r.MaxOutput = int(limit.Int())
	r.KeepAlive = limit.Raw == "0"
	r.Effort = body.Get("output_config.effort").Str
	r.rejectIf(!limit.Exists(), "max_tokens: field required")
	r.rejectIf(r.KeepAlive && r.stream, "max_tokens: 0 cannot be streamed")
	needsLiveRequest := r.KeepAlive || r.stream || body.Get("fallbacks").Exists()
	r.rejectIf(r.Tier == event.Batch && needsLiveRequest, "a batch takes no stream, fallbacks or max_tokens of 0")
	r.rejectIf(r.Header.Get("Anthropic-Version") == "", "anthropic-version: header is required")
	r.allowOnly(body, "model max_tokens messages system tools tool_choice thinking output_config fallbacks stream",
		"cache_control metadata stop_sequences service_tier context_management fallback_credit_token")
	m, known := modelNamed(r.Model)
	if kind := body.Get("thinking.type").Str; known && kind != "" {
		r.rejectIf((kind == "adaptive") != (m.efforts != ""), "thinking.type %q is not supported on %s", kind, r.Model)
	}
	r.rejectIf(r.wantsNotes() && !r.hasBeta(notesBeta), "thinking.adaptive.display: Input should be 'summarized' or 'omitted'")
	r.rejectIf(isIn(body.Get("tool_choice.type").Str, "any tool"), "a forced tool_choice is not supported")
	if fallbacks := body.Get("fallbacks"); fallbacks.Exists() {
		r.rejectIf(!r.hasBeta(fallbackBeta), "fallbacks: needs the beta %s", fallbackBeta)
		r.fallback, _, _ = strings.Cut(m.fallbacks, " ")
		if fallbacks.Str != "default" {
			r.fallback = fallbacks.Get("0.model").Str
			r.rejectIf(!isIn(r.fallback, m.fallbacks), "fallbacks: %s cannot fall back to %q", r.Model, r.fallback)
		}
	}
	(&messagesReader{Request: r}).readPrompt(body)
	if token := body.Get("fallback_credit_token"); token.Exists() {
		r.rejectIf(!r.hasBeta(creditBeta), "fallback_credit_token: needs the beta %s", creditBeta)
		r.rejectIf(body.Get("fallbacks").Exists(), "fallback_credit_token: cannot be combined with fallbacks")
		r.rejectIf(token.Str != r.creditToken(), "fallback_credit_token: the request does not match the refused one")
	}
}

// creditToken is tied to the prompt that was refused.
func (r *Request) creditToken() string { return "credit_" + fingerprint(r.Seen) }

// wantsNotes reports whether the model's notes on its progress are asked for.
func (r *Request) wantsNotes() bool {
	return gjson.GetBytes(r.Body, "thinking.display").Str == "updates"
}

func (r *Request) betas() []string {
	return slices.Sorted(strings.SplitSeq(strings.Join(r.Header.Values("Anthropic-Beta"), ","), ","))
}

func (r *Request) hasBeta(name string) bool { return slices.Contains(r.betas(), name) }

func (m *messagesReader) readPrompt(body node) {
	for _, t := range body.Get("tools").Array() {
		m.rejectIf(!t.Get("type").Exists() && t.Get("input_schema.type").Str != "object", "tools: input_schema must have the type object")
		m.addTool(t.Get("name").Str, unmarked(t), tool{heldBack: !t.Get("eager_input_streaming").Bool()})
		if m.server.Tokenizer != nil { // an exact count is of the definition as it was spelled
			definition, _ := sjson.Delete(t.Get("@ugly").Raw, "cache_control") // it fails only for a bad path
			m.last().tokens = m.count(definition)
		}
		m.finish(t)
	}
	if m.server.Tokenizer != nil && len(m.blocks) > 0 {
		m.blocks[0].tokens += toolInstructionTokens
	}
	for _, part := range parts(body.Get("system")) {
		if text := m.text(part); !strings.HasPrefix(text, clientHeader) {
			m.addInstructions(text)
			m.finish(part)
		}
	}
	hasImages := bytes.Contains(m.Body, []byte(`"media_type":"image/`))
	m.settings = body.Get("tool_choice").Raw + body.Get("thinking").Raw + m.Effort + strconv.FormatBool(hasImages)
	if !m.server.Lenient { // a change of the betas may void the cached prompt, so here it does
		m.settings += strings.Join(m.betas(), ",")
	}
	m.readConversation(body.Get("messages").Array())
	if len(m.blocks) > 0 {
		m.takeMarker(body)
	}
	m.checkMarkers()
}

func (m *messagesReader) readConversation(messages []node) {
	role, nextEffort, isInput := "", "", false
	for _, message := range messages {
		role = message.Get("role").Str
		content := parts(message.Get("content"))
		if role == "system" && len(content) == 0 && message.Get("output_config").Exists() {
			m.rejectIf(!m.hasBeta(effortBeta), "messages.output_config: Extra inputs are not permitted")
			m.rejectIf(isIn(m.Model, "claude-fable-5 claude-opus-4-8"), "output_config.effort requires a model that supports per-turn effort")
			nextEffort = message.Get("output_config.effort").Str
			m.add(message.Raw, 0)
			m.finish(message)
		} else {
			m.readMessage(role, content)
			isInput = role == "user" && slices.ContainsFunc(content, func(part node) bool { return part.Get("type").Str != "tool_result" })
		}
		if isInput { // a change of effort waits for new input, and tool results alone are none
			m.Effort = cmp.Or(nextEffort, m.Effort)
		}
	}
	m.rejectIf(role == "" || role == "assistant", "prefill is not supported: the conversation must end with a user message")
}

func (m *messagesReader) readMessage(role string, content []node) {
	m.rejectIf(len(content) == 0, "messages: all messages must have non-empty content")
	m.speaking = false // results must follow the very message that has the calls
	binding, answering := m.binding, false
	for i, part := range content {
		kind := part.Get("type").Str
		isModels := isIn(kind, "thinking redacted_thinking tool_use fallback")
		misplaced := kind != "text" && isModels != (role == "assistant")
		m.rejectIf(misplaced, "a block of the type %q cannot be in a message of the role %q", kind, role)
		if kind != "tool_result" {
			m.turnTo(role, part.Get("id").Str)
		}
		switch kind {
		case "thinking", "redacted_thinking":
			m.rejectIf(i == len(content)-1, "the final block in an assistant message cannot be `thinking`")
			m.add(m.settings+unmarked(part), m.readThought(part, binding))
			answering = true
			continue
		case "tool_use":
			id, input := part.Get("id").Str, part.Get("input")
			m.rejectIf(!validName(id), "tool_use.id %q must match ^[a-zA-Z0-9_-]+$", id)
			m.rejectIf(!input.IsObject(), "tool_use.input must be an object")
			m.addCall(kind, id, part.Get("name").Str, input.Raw)
			answering = true
		case "fallback":
			m.rejectIf(answering, "thinking and tool_use blocks cannot come before a fallback block")
			m.rejectIf(!m.hasBeta(fallbackBeta), "a fallback block needs the beta %s", fallbackBeta)
			m.add("", 0)
		case "tool_result":
			result := part.Get("content")
			m.answerCall(part.Get("tool_use_id").Str)
			m.rejectIf(result.Get("#(cache_control)").Exists(), nestedMarker)
			hasImage := result.Get(`#(type=="image")`).Exists()
			m.rejectIf(hasImage && part.Get("is_error").Bool(), "tool_result: all content must be type `text` if `is_error` is true")
			for _, inner := range result.Array() {
				m.text(inner)
			}
			m.addContent("user", parts(result)...)
		default:
			if text := m.text(part); role == "assistant" {
				m.add("", m.count(text))
			} else {
				m.addContent("user", part)
			}
		}
		m.last().key = m.settings + role + unmarked(part)
		m.finish(part)
	}
	if role != "assistant" { // all results must be in this one message
		m.turnTo(role, "")
	}
}

// text returns the text of a block, if it is of that type.
func (m *messagesReader) text(part node) string {
	text := part.Get("text").Str
	m.rejectIf(part.Get("type").Str == "text" && strings.TrimSpace(text) == "", "text content blocks must contain non-whitespace text")
	return text
}

// readThought checks a thinking block, and returns its tokens. The oldest may
// have been removed, but none from the middle.
func (m *messagesReader) readThought(part node, binding string) int {
	t, intact := unseal(part.Get("signature").Str + part.Get("data").Str)
	m.rejectIf(!intact || !t.shownWith(part.Get("thinking").Str), "invalid `signature` in `thinking` block")
	m.rejectIf(part.Get("type").Str == "thinking" && !part.Get("thinking").Exists(), "thinking.thinking: field required")
	m.rejectIf(part.Get("cache_control").Exists(), "cache_control cannot be set on a thinking block")
	afterGap := m.lastThought != "" && t.previous != m.lastThought
	moved := t.binding != binding || afterGap
	dropped := m.hasBeta(bindingBeta) && gjson.GetBytes(m.Body, "thinking.block_binding.prefix_mismatch_behavior").Str == "drop_block"
	m.rejectIf(intact && moved && !dropped, "the thinking of turn %d is bound to a different conversation", m.Turns)
	m.lastThought = t.id
	return t.tokens
}

// finish takes the marker of the block just added, and ties later thinking to that block.
func (m *messagesReader) finish(n node) {
	kind := n.Get("type").Str
	m.last().parallel = kind == m.lastKind && strings.HasPrefix(kind, "tool_")
	m.lastKind = kind
	m.takeMarker(n)
	m.binding = fingerprint(m.binding + unmarked(n))
}

// unmarked is a block as the model reads it: without its cache marker, whatever
// the order of its own fields.
func unmarked(n node) string {
	var fields []string
	for name, value := range n.Map() {
		if name != "cache_control" {
			fields = append(fields, strconv.Quote(name)+":"+respelled(value))
		}
	}
	slices.Sort(fields)
	return "{" + strings.Join(fields, ",") + "}"
}

// respelled is a value with one spelling of spaces and escapes. The order of
// keys stays, because the model sees that of a schema or an input.
func respelled(n node) string {
	if n.Type == gjson.String {
		return strconv.Quote(n.Str)
	}
	if n.Type != gjson.JSON {
		return n.Raw
	}
	var members []string
	for key, value := range n.ForEach {
		members = append(members, strconv.Quote(key.Str)+":"+respelled(value))
	}
	return "{" + strings.Join(members, ",") + "}"
}
