package fakellm

import (
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"bungyo/internal/llm"
)

const (
	// framingTokens go around each block.
	framingTokens = 4
	maxMarkers    = 4
)

// A prompt is a conversation as the model reads it. The reader of each wire format lays it out through the methods
// in this file, which hold the rules that the APIs share.
type prompt struct {
	blocks []block
	tools  map[string]tool // by name
	// calls holds the type of every call by its id, and open the ids that await a result.
	calls map[string]string
	open  []string
	// speaking is set within the model's own turn.
	speaking bool
	// binding is what a new thought is tied to, and lastThought the id of the one before it.
	binding, lastThought string
	// largestImage is the longest side of any image, in pixels.
	largestImage int
}

// A tool says how the model calls one.
type tool struct {
	freeform  bool
	heldBack  bool // each argument is streamed only when it is whole
	namespace string
}

// count counts the tokens of a text.
func (r *Request) count(text string) int {
	if r.server.Tokenizer != nil {
		return r.server.Tokenizer(text)
	}
	return llm.EstimateTokens(text)
}

// countCall counts a call of a tool. Claude writes each argument by itself, with no JSON escapes,
// which matters only to an exact count.
func (r *Request) countCall(name, input string) int {
	if r.server.Tokenizer == nil || r.Wire != llm.Anthropic {
		return framingTokens + r.count(name+input)
	}
	tokens := framingTokens + r.count(name)
	for key, value := range gjson.Parse(input).ForEach {
		tokens += framingTokens + r.count(key.Str) + r.count(value.String())
	}
	return tokens
}

// add appends a block.
func (p *prompt) add(key string, tokens int) {
	p.blocks = append(p.blocks, block{key: key, tokens: tokens})
}

// last returns the block just added.
func (p *prompt) last() *block { return &p.blocks[len(p.blocks)-1] }

func (p *prompt) size() (tokens int) {
	for _, b := range p.blocks {
		tokens += b.tokens
	}
	return tokens
}

// addTool offers a tool, which costs the tokens of its definition.
func (r *Request) addTool(name, definition string, t tool) {
	r.rejectIf(!validName(name), "tools: the name %q must match ^[a-zA-Z0-9_-]{1,64}$", name)
	r.rejectIf(r.Offers(name), "tools: the name %q is not unique", name)
	r.Tools = append(r.Tools, name)
	r.tools[name] = t
	r.add(definition, r.count(definition))
}

// addInstructions adds the system prompt, where that is a field and not a message.
func (r *Request) addInstructions(text string) {
	r.hear("system", text)
	r.add(text, r.count(text))
}

// addContent adds text and images, as one block.
func (r *Request) addContent(role string, content ...node) {
	var texts []string
	tokens := framingTokens
	for _, part := range content {
		if strings.Contains(part.Get("type").Str, "image") {
			tokens += r.readImage(part)
		} else {
			texts = append(texts, part.Get("text").Str)
		}
	}
	text := strings.Join(texts, "\n")
	r.hear(role, text)
	r.add(role+text, tokens+r.count(text))
}

// hear takes in text that the model did not write. A branch quotes the model's earlier turns, which count as turns.
func (r *Request) hear(role, text string) {
	before, rest, quoted := strings.Cut(text, "\n<turn>\n")
	_, after, closed := strings.Cut(rest, "\n</turn>")
	switch {
	case role == "assistant" || text == "":
	case role == "system" || role == "developer":
		r.System += text
		r.Seen += text + "\n"
	case quoted && closed:
		r.hear(role, before)
		r.Turns++
		r.Newest = ""
		r.hear(role, after)
	case r.Newest == "":
		r.Seen += text + "\n"
		r.Newest = text
	default:
		r.Seen += text + "\n"
		r.Newest += "\n" + text
	}
}

// turnTo says who wrote what is added next, and gives the id of its first call, if any. Only results may follow calls.
// A call that bungyo has put in the model's mouth, such as that of a scout that ran unasked, is no turn of a script.
func (r *Request) turnTo(role, callID string) {
	wasSpeaking := r.speaking
	r.speaking = role == "assistant"
	if role == "tool" || (r.speaking && wasSpeaking) {
		return
	}
	r.rejectIf(len(r.open) > 0, "no tool output found immediately after the calls %q", r.open)
	r.open = nil
	if r.speaking && !strings.HasPrefix(callID, "unasked_") {
		r.Turns++
		r.Newest = ""
	}
}

// addCall adds a call of some type.
func (r *Request) addCall(kind, id, name, input string) {
	r.rejectIf(id == "" || r.calls[id] != "", "tool call ids must be present and unique: %q", id)
	r.calls[id] = kind
	r.open = append(r.open, id)
	r.add(id+name+input, r.countCall(name, input))
}

// answerCall pairs a result with its call.
func (r *Request) answerCall(id string) {
	r.turnTo("tool", "")
	r.rejectIf(!slices.Contains(r.open, id), "no tool call awaits the result with id %q", id)
	r.open = slices.DeleteFunc(r.open, func(open string) bool { return open == id })
}

// takeMarker gives the block just added the marker for Claude's cache that n has, if any.
func (p *prompt) takeMarker(n node) {
	if n.Get("cache_control.ttl").Str == "1h" {
		p.last().ttl = time.Hour
	} else if n.Get("cache_control").Exists() {
		p.last().ttl = 5 * time.Minute
	}
}

// checkMarkers checks where the request asks for cache entries.
func (r *Request) checkMarkers() {
	var ttls []time.Duration
	for _, b := range slices.Backward(r.blocks) {
		if b.ttl > 0 {
			ttls = append(ttls, b.ttl)
		}
	}
	r.rejectIf(len(ttls) > maxMarkers, "a maximum of %d blocks with a cache marker may be provided, found %d", maxMarkers, len(ttls))
	r.rejectIf(!slices.IsSorted(ttls), "a 1h cache_control block must not come after a 5m one")
}
