package fakellm

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"bungyo/internal/event"
	"bungyo/internal/llm"
)

// A Request is what a model was asked, whatever the wire format.
type Request struct {
	Wire   llm.Wire
	Model  string
	Effort string
	Tools  []string
	System string
	// Seen is all the text that the model did not write, System included.
	// Newest is the part of it after the model's last turn, System excluded.
	Seen, Newest string
	// Turns counts the model's turns so far in this conversation.
	Turns  int
	Images int
	// MaxOutput is the limit on the reply, or 0 if there is none.
	MaxOutput int
	// KeepAlive marks a request that only renews the cache.
	KeepAlive bool
	Tier      event.Tier
	Time      time.Time
	// Body is the JSON that was sent; in a batch, this request's own.
	Body   []byte
	Header http.Header
	// Billed is what the vendor would charge for, once the request has been answered.
	Billed []event.Usage

	// count counts tokens, and exact is set if it is a real tokenizer.
	count    func(string) int
	exact    bool
	done     <-chan struct{}
	stream   bool
	fallback string
	// betas are the beta headers, in order. A change of them may void the cached prompt, so here it does.
	betas []string
	// notes is set if the model's notes on its progress are asked for, and eager holds the tools whose input streams.
	notes bool
	eager map[string]bool
	// largestImage is the longest side of any image, in pixels.
	largestImage int
	// freeform and namespace describe the tools, by name.
	freeform  map[string]bool
	namespace map[string]string
	blocks    []block
	// problems are the reasons why the real API would answer 400.
	problems []string
	// binding is what a new thinking block is tied to, and lastThought the one before it.
	binding, lastThought string
}

// Offers reports whether the model may call a tool.
func (r *Request) Offers(tool string) bool { return slices.Contains(r.Tools, tool) }

// Done is closed when nobody waits for the reply any more.
func (r *Request) Done() <-chan struct{} { return r.done }

// wait reports whether somebody still waits for the reply after d.
func (r *Request) wait(d time.Duration) bool {
	select {
	case <-time.After(d):
		return true
	case <-r.done:
		return false
	}
}

// rejectIf notes a reason to reject the request, if broken holds.
func (r *Request) rejectIf(broken bool, format string, args ...any) {
	if broken {
		r.problems = append(r.problems, fmt.Sprintf(format, args...))
	}
}

func (r *Request) addSystem(text string) {
	r.System += text
	r.Seen += text + "\n"
}

// addInput takes in text that is sent to the model. A branch quotes the model's earlier turns, which count as turns.
func (r *Request) addInput(text string) {
	before, rest, quoted := strings.Cut(text, "\n<turn>\n")
	if _, after, closed := strings.Cut(rest, "\n</turn>"); quoted && closed {
		r.addInput(before)
		r.beginTurn("")
		r.addInput(after)
		return
	}
	r.Seen += text + "\n"
	if r.Newest != "" {
		r.Newest += "\n"
	}
	r.Newest += text
}

// beginTurn starts a turn of the model's, given the id of its first call. A call that bungyo has put in the
// model's mouth, such as that of a scout that ran unasked, is no turn of a script.
func (r *Request) beginTurn(callID string) {
	if strings.HasPrefix(callID, "unasked_") {
		return
	}
	r.Turns++
	r.Newest = ""
}

// checkSchema rejects a property with no type, as Kimi does and Gemini is said to.
func (r *Request) checkSchema(schema node) {
	for name, property := range schema.Get("properties").ForEach {
		r.rejectIf(property.Get("{type,anyOf,oneOf,allOf}").Raw == "{}", "tools: the property %s has no type", name.Str)
		r.checkSchema(property)
		r.checkSchema(property.Get("items"))
	}
}

// offer adds a tool, which costs the tokens of its definition.
func (r *Request) offer(name, definition string) {
	r.rejectIf(!validName(name), "tools: the name %q must match ^[a-zA-Z0-9_-]{1,64}$", name)
	r.rejectIf(r.Offers(name), "tools: the name %q is not unique", name)
	r.Tools = append(r.Tools, name)
	r.add(definition, r.count(definition))
}

// add appends a block to the prompt.
func (r *Request) add(key string, tokens int) {
	r.blocks = append(r.blocks, block{key: key, tokens: tokens})
}

func (r *Request) promptTokens() (n int) {
	for _, b := range r.blocks {
		n += b.tokens
	}
	return n
}

// toolInstructionTokens is the text that Anthropic puts before the first tool.
const toolInstructionTokens = 290

// countCall counts a call of a tool. Claude writes each argument by itself, with no JSON escapes,
// which matters only to an exact count.
func (r *Request) countCall(name, input string) int {
	if !r.exact || r.Wire != llm.Anthropic {
		return framingTokens + r.count(name+input)
	}
	tokens := framingTokens + r.count(name)
	for key, value := range gjson.Parse(input).ForEach {
		tokens += framingTokens + r.count(key.Str) + r.count(value.String())
	}
	return tokens
}

// recountTool makes the count of the Messages tool just offered exact.
func (r *Request) recountTool(tool node) {
	if !r.exact {
		return
	}
	definition, _ := sjson.Delete(tool.Get("@ugly").Raw, "cache_control") // it fails only for a bad path
	r.blocks[len(r.blocks)-1].tokens = r.count(definition)
	if len(r.blocks) == 1 {
		r.blocks[0].tokens += toolInstructionTokens
	}
}

// A pairing checks that each call has one result, and each result a call.
type pairing struct{ open, used []string }

func (p *pairing) call(r *Request, id string) {
	r.rejectIf(id == "" || slices.Contains(p.used, id), "tool call ids must be present and unique: %q", id)
	p.open = append(p.open, id)
	p.used = append(p.used, id)
}

func (p *pairing) result(r *Request, id string) {
	r.rejectIf(!slices.Contains(p.open, id), "no tool call awaits the result with id %q", id)
	p.open = slices.DeleteFunc(p.open, func(open string) bool { return open == id })
}

func (p *pairing) close(r *Request) {
	r.rejectIf(len(p.open) > 0, "no tool output found immediately after the calls %q", p.open)
	p.open = nil
}
