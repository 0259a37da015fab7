package fakellm

import (
	"bytes"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"bungyo/internal/event"
)

const (
	maxMarkers   = 4
	fallbackBeta = "server-side-fallback-2026-07-01"
	bindingBeta  = "thinking-binding-controls-2026-08-01"
	creditBeta   = "fallback-credit-2026-07-01"
	effortBeta   = "mid-conversation-output-config-2026-07-01"
	notesBeta    = "thinking-display-updates-2026-08-18"
	nestedMarker = "cache_control may not be specified within `tool_result.content`"
	// clientHeader starts a system block in which Claude Code names itself. It is no part of the prompt.
	clientHeader = "x-anthropic-billing-header:"
)

// A messagesReader lays a Messages request out as tools, system, messages.
type messagesReader struct {
	request *Request
	calls   pairing
	// chain fingerprints all that has been read, less thinking and markers.
	chain string
	// settings are those whose change voids the cached messages.
	settings    string
	dropUnbound bool
	// lastKind is the type of the latest block.
	lastKind   string
	nextEffort string // what the latest system message asked for
}

func readMessages(s *Server, r *Request, body node) {
	limit := body.Get("max_tokens")
	r.MaxOutput = int(limit.Int())
	r.KeepAlive = limit.Raw == "0"
	r.Effort = body.Get("output_config.effort").Str
	r.rejectIf(!limit.Exists(), "max_tokens: field required")
	r.rejectIf(r.KeepAlive && r.stream, "max_tokens: 0 cannot be streamed")
	needsLiveRequest := r.KeepAlive || r.stream || body.Get("fallbacks").Exists()
	r.rejectIf(r.Tier == event.Batch && needsLiveRequest, "a batch takes no stream, fallbacks or max_tokens of 0")
	r.rejectIf(r.Header.Get("Anthropic-Version") == "", "anthropic-version: header is required")
	s.allowOnly(
		r,
		body,
		"model max_tokens messages system tools tool_choice thinking output_config fallbacks stream cache_control metadata stop_sequences service_tier context_management fallback_credit_token",
	)
	if m, known := s.models[r.Model]; known {
		kind := body.Get("thinking.type").Str
		r.rejectIf(kind != "" && (kind == "adaptive") != (m.efforts != ""), "thinking.type %q is not supported on %s", kind, r.Model)
	}
	r.notes = body.Get("thinking.display").Str == "updates"
	r.rejectIf(r.notes && !r.hasBeta(notesBeta), "thinking.adaptive.display: Input should be 'summarized' or 'omitted'")
	if !s.Lenient {
		r.betas = slices.Sorted(strings.SplitSeq(strings.Join(r.Header.Values("Anthropic-Beta"), ","), ","))
	}
	choice := body.Get("tool_choice.type").Str
	r.rejectIf(choice == "any" || choice == "tool", "tool_choice %q is not supported", choice)
	readFallbacks(r, body.Get("fallbacks"), s.models[r.Model])
	readPrompt(r, body)
	if token := body.Get("fallback_credit_token"); token.Exists() {
		r.rejectIf(!r.hasBeta(creditBeta), "fallback_credit_token: needs the beta %s", creditBeta)
		r.rejectIf(body.Get("fallbacks").Exists(), "fallback_credit_token: cannot be combined with fallbacks")
		r.rejectIf(token.Str != creditToken(r), "fallback_credit_token: the request does not match the refused one")
	}
}

// creditToken is tied to the prompt that was refused.
func creditToken(r *Request) string { return "credit_" + fingerprint(r.Seen) }

// readEffortChange reads a system message that changes only the effort.
func (m *messagesReader) readEffortChange(message, previous node) {
	r := m.request
	r.rejectIf(!r.hasBeta(effortBeta), "messages.output_config: Extra inputs are not permitted")
	r.rejectIf(r.Model == "claude-fable-5" || r.Model == "claude-opus-4-8",
		"output_config.effort requires a model that supports per-turn effort; this model does not")
	m.nextEffort = message.Get("output_config.effort").Str
	m.startEffort(previous)
	r.add(message.Raw, 0)
	m.finish(message)
}

// startEffort applies the latest change of effort if a message is new input. Tool results alone are not.
func (m *messagesReader) startEffort(message node) {
	isInput := func(part node) bool { return part.Get("type").Str != "tool_result" }
	if m.nextEffort != "" && message.Get("role").Str == "user" && slices.ContainsFunc(parts(message.Get("content")), isInput) {
		m.request.Effort = m.nextEffort
	}
}

func (r *Request) hasBeta(name string) bool {
	return strings.Contains(strings.Join(r.Header.Values("Anthropic-Beta"), ","), name)
}

func readFallbacks(r *Request, fallbacks node, m model) {
	if !fallbacks.Exists() {
		return
	}
	r.rejectIf(!r.hasBeta(fallbackBeta), "fallbacks: needs the beta %s", fallbackBeta)
	if fallbacks.Str == "default" {
		if len(m.fallbacks) > 0 {
			r.fallback = m.fallbacks[0]
		}
		return
	}
	r.fallback = fallbacks.Get("0.model").Str
	r.rejectIf(!slices.Contains(m.fallbacks, r.fallback), "fallbacks: %s cannot fall back to %q", r.Model, r.fallback)
}

func readPrompt(r *Request, body node) {
	m := &messagesReader{
		request:     r,
		dropUnbound: r.hasBeta(bindingBeta) && body.Get("thinking.block_binding.prefix_mismatch_behavior").Str == "drop_block",
	}
	r.eager = map[string]bool{}
	for _, tool := range body.Get("tools").Array() {
		r.eager[tool.Get("name").Str] = tool.Get("eager_input_streaming").Bool()
		r.rejectIf(!tool.Get("type").Exists() && tool.Get("input_schema.type").Str != "object", "tools: input_schema must have the type object")
		r.offer(tool.Get("name").Str, unmarked(tool))
		r.recountTool(tool)
		m.finish(tool)
	}
	for _, part := range parts(body.Get("system")) {
		text := m.text(part)
		if strings.HasPrefix(text, clientHeader) {
			continue
		}
		r.addSystem(text)
		r.add(text, r.count(text))
		m.finish(part)
	}
	m.settings = body.Get("tool_choice").Raw + body.Get("thinking").Raw + r.Effort + strings.Join(r.betas, ",")
	m.settings += strconv.FormatBool(bytes.Contains(r.Body, []byte(`"media_type":"image/`)))
	role := ""
	var previous node
	for _, message := range body.Get("messages").Array() {
		role = message.Get("role").Str
		if role == "system" && len(parts(message.Get("content"))) == 0 && message.Get("output_config").Exists() {
			m.readEffortChange(message, previous)
			continue
		}
		previous = message
		m.startEffort(message)
		content := parts(message.Get("content"))
		r.rejectIf(len(content) == 0, "messages: all messages must have non-empty content")
		if role == "assistant" && len(content) > 0 {
			m.readAssistant(content)
		} else {
			m.readUser(content)
		}
	}
	r.rejectIf(role == "" || role == "assistant", "prefill is not supported: the conversation must end with a user message")
	r.binding = m.chain
	if role != "" && body.Get("cache_control").Exists() {
		m.finish(body)
	}
	r.checkMarkers()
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

// finish takes the marker of the block just added, and ties later thinking to that block.
func (m *messagesReader) finish(n node) {
	last := &m.request.blocks[len(m.request.blocks)-1]
	kind := n.Get("type").Str
	last.parallel = kind == m.lastKind && strings.HasPrefix(kind, "tool_")
	m.lastKind = kind
	m.request.takeMarker(n)
	m.chain = fingerprint(m.chain + unmarked(n))
}

// takeMarker gives the block just added the marker that n has, if any.
func (r *Request) takeMarker(n node) {
	if n.Get("cache_control").Exists() {
		last := &r.blocks[len(r.blocks)-1]
		last.ttl = 5 * time.Minute
		if n.Get("cache_control.ttl").Str == "1h" {
			last.ttl = time.Hour
		}
	}
}

func (m *messagesReader) text(part node) string {
	text := part.Get("text").Str
	m.request.rejectIf(strings.TrimSpace(text) == "", "text content blocks must contain non-whitespace text")
	return text
}

func (m *messagesReader) readUser(content []node) {
	for _, part := range content {
		source := gjson.Parse("[" + part.Raw + "]")
		switch part.Get("type").Str {
		case "tool_result":
			m.calls.result(m.request, part.Get("tool_use_id").Str)
			source = part.Get("content")
			m.request.rejectIf(source.Get("#(cache_control)").Exists(), nestedMarker)
			hasImage := source.Get(`#(type=="image")`).Exists()
			m.request.rejectIf(hasImage && part.Get("is_error").Bool(), "tool_result: all content must be type `text` if `is_error` is true")
		default:
			m.calls.close(m.request)
		}
		for _, inner := range source.Array() {
			if inner.Get("type").Str == "text" {
				m.text(inner)
			}
		}
		text, tokens := m.request.readContent(source)
		if text != "" {
			m.request.addInput(text)
		}
		m.request.add(m.settings+"user"+unmarked(part), tokens)
		m.finish(part)
	}
	m.calls.close(m.request)
}

func (m *messagesReader) readAssistant(content []node) {
	m.calls.close(m.request)
	m.request.beginTurn(content[0].Get("id").Str)
	binding, answering := m.chain, false
	for i, part := range content {
		key := m.settings + "assistant" + unmarked(part)
		switch kind := part.Get("type").Str; kind {
		case "thinking", "redacted_thinking":
			m.request.rejectIf(i == len(content)-1, "the final block in an assistant message cannot be `thinking`")
			m.request.add(key, m.readThought(part, binding))
			answering = true
			continue
		case "tool_use":
			id, input := part.Get("id").Str, part.Get("input")
			m.request.rejectIf(!validName(id), "tool_use.id %q must match ^[a-zA-Z0-9_-]+$", id)
			m.request.rejectIf(!input.IsObject(), "tool_use.input must be an object")
			m.calls.call(m.request, id)
			m.request.add(key, m.request.countCall(part.Get("name").Str, input.Raw))
			answering = true
		case "fallback":
			m.request.rejectIf(answering, "thinking and tool_use blocks cannot come before a fallback block")
			m.request.rejectIf(!m.request.hasBeta(fallbackBeta), "a fallback block needs the beta %s", fallbackBeta)
			m.request.add(key, 0)
		default:
			m.request.add(key, m.request.count(m.text(part)))
		}
		m.finish(part)
	}
}

// readThought checks a thinking block, and returns its tokens. The oldest may
// have been removed, but none from the middle.
func (m *messagesReader) readThought(part node, binding string) int {
	t, intact := unseal(part.Get("signature").Str + part.Get("data").Str)
	m.request.rejectIf(!intact || !t.shownWith(part.Get("thinking").Str), "invalid `signature` in `thinking` block")
	m.request.rejectIf(part.Get("type").Str == "thinking" && !part.Get("thinking").Exists(), "thinking.thinking: field required")
	m.request.rejectIf(part.Get("cache_control").Exists(), "cache_control cannot be set on a thinking block")
	afterGap := m.request.lastThought != "" && t.previous != m.request.lastThought
	moved := t.binding != binding || afterGap
	m.request.rejectIf(intact && moved && !m.dropUnbound, "the thinking of turn %d is bound to a different conversation", m.request.Turns)
	m.request.lastThought = t.id
	return t.tokens
}

func (r *Request) checkMarkers() {
	var ttls []time.Duration
	for _, b := range r.blocks {
		if b.ttl > 0 {
			ttls = slices.Insert(ttls, 0, b.ttl)
		}
	}
	r.rejectIf(len(ttls) > maxMarkers, "a maximum of %d blocks with cache_control may be provided, found %d", maxMarkers, len(ttls))
	r.rejectIf(!slices.IsSorted(ttls), "a 1h cache_control block must not come after a 5m one")
}

func (s *Server) countTokens(w http.ResponseWriter, req *http.Request) {
	r := s.receive(req)
	readPrompt(r, gjson.ParseBytes(r.Body))
	writeJSON(w, http.StatusOK, object{"input_tokens": r.promptTokens()})
}
