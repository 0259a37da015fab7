package fakellm

import (
	"cmp"
	"crypto/rand"
	"net/http"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"bungyo/internal/event"
	"bungyo/internal/llm"
)

type pieceKind int

const (
	thinking pieceKind = iota
	commentary
	words
	toolCall
	handOver
)

// A piece is one block or item of a reply.
type piece struct {
	kind   pieceKind
	id     string
	name   string // of the tool
	text   string // words, a call's input, or a sealed thought
	tokens int
}

// An answer is a turn as it comes out of a model, on any wire.
type answer struct {
	Turn
	request *Request
	id      string
	model   string
	pieces  []piece
	// usage has an entry for each model that was tried, billed or not.
	usage []event.Usage
	// reasoningID names the thought that opens the reply, if one does.
	reasoningID string
	// sealedThought is that thought, for Chat Completions, which has no piece for it.
	sealedThought string
	// note is the text that Messages shows with that thought.
	note string
}

func newID() string { return rand.Text()[:16] }

// compose builds the answer for a turn and bills it.
func (s *Server) compose(r *Request, t Turn) *answer {
	a := &answer{Turn: t, request: r, id: newID(), model: r.Model}
	leftToFallback := t.RefuseThenFallback && strings.Contains(r.Model, "fable")
	declines := t.Refuse || leftToFallback
	declined := *cmp.Or(t.Declined, &Turn{})
	if declines && r.fallback != "" {
		a.write(s, declined, true)
		a.usage[0].Reasoning = 0 // the API does not itemise an attempt that it passes to the fallback
		a.pieces = append(a.pieces, piece{kind: handOver})
		a.model = r.fallback
	} else if declines && !t.Refuse {
		a.Refuse = true
		t = declined
	}
	a.write(s, t, a.Refuse)
	if a.Usage != nil {
		a.usage[len(a.usage)-1].Tokens = *a.Usage
	}

	s.mu.Lock()
	defer s.mu.Unlock()
	for i, u := range a.usage {
		refused := a.Refuse || i < len(a.usage)-1
		if !refused || u.Output > 0 || r.Wire != llm.Anthropic ||
			slices.Contains([]string{"bio", "frontier_llm", "reasoning_extraction"}, a.Category) {
			r.Billed = append(r.Billed, u)
		}
	}
	return a
}

// write adds one model's attempt, cut off where it meets the output limit.
func (a *answer) write(s *Server, t Turn, refused bool) {
	r := a.request
	pieces := a.draft(t, s.models[a.model].efforts != "" && r.Effort != "none" && !refused)
	if r.KeepAlive {
		pieces = nil
		a.CutOff = true
	}
	usage := event.Usage{Model: a.model, Tier: a.tier(), Tokens: s.price(r, a.model)}
	for i, p := range pieces {
		over := r.MaxOutput > 0 && usage.Output+p.tokens > r.MaxOutput
		if over {
			p.text = half(p.text)
			p.tokens = r.MaxOutput - usage.Output
			a.CutOff = true
		} else if i == len(pieces)-1 && (t.CutOff || t.ContextFull) {
			p.text = half(p.text)
			p.tokens = (p.tokens + 1) / 2
		}
		usage.Output += p.tokens
		if p.kind == thinking {
			usage.Reasoning += p.tokens
		}
		a.pieces = append(a.pieces, p)
		if over {
			break
		}
	}
	if t.CutOff && r.Wire == llm.Chat { // on that wire, only the token count distinguishes this from a full window
		usage.Output = max(usage.Output, r.MaxOutput)
	}
	a.usage = append(a.usage, usage)
}

// draft lays a turn out. A model that thinks always begins with a thought, so
// that every test checks its replay.
func (a *answer) draft(t Turn, thinks bool) (pieces []piece) {
	r := a.request
	if thinks || t.Think > 0 {
		a.reasoningID = newID()
		if r.notes && t.Commentary != "" {
			a.note = t.Commentary
			a.reasoningID += noteMark + fingerprint(a.note)
		}
		sealed := thought{a.reasoningID, t.Think, r.binding, r.lastThought}.seal()
		pieces = append(pieces, piece{kind: thinking, id: a.reasoningID, text: sealed, tokens: t.Think})
	}
	if t.Commentary != "" && r.Wire == llm.Responses {
		pieces = append(pieces, piece{kind: commentary, id: newID(), text: t.Commentary, tokens: r.count(t.Commentary)})
	}
	if t.Text != "" {
		pieces = append(pieces, piece{kind: words, id: newID(), text: t.Text, tokens: r.count(t.Text)})
	}
	for _, c := range t.Calls {
		if r.freeform[c.Name] {
			c.Input = gjson.Get(c.Input, "input").Str
		}
		pieces = append(pieces, piece{toolCall, newID(), c.Name, c.Input, r.countCall(c.Name, c.Input)})
	}
	return pieces
}

// price splits a prompt between plain input and the cache. A batch is promised
// no hits, and gets none.
func (s *Server) price(r *Request, name string) event.Tokens {
	m, known := s.models[strings.TrimPrefix(name, routerPrefix)]
	if !known {
		return event.Tokens{Input: r.promptTokens()}
	}
	if r.Tier == event.Batch {
		return cache{}.split(r, name, m.minCached)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.cache.split(r, name, m.minCached)
}

func (a *answer) tier() event.Tier {
	if a.Standard {
		return event.Standard
	}
	return a.request.Tier
}

func (a *answer) tokens() event.Tokens { return a.usage[len(a.usage)-1].Tokens }

func (a *answer) callsTools() bool {
	return len(a.pieces) > 0 && a.pieces[len(a.pieces)-1].kind == toolCall
}

// breaks reports whether the stream does not reach its end.
func (a *answer) breaks() bool { return a.Truncate || a.Stall || a.Status == http.StatusOK }

// streamPiece sends the text of the ith piece in fragments, and reports whether
// the stream goes on after it.
func (a *answer) streamPiece(i int, send func(fragment string)) bool {
	text := a.pieces[i].text
	broken := a.breaks() && i == len(a.pieces)-1
	first := half(text)
	if p := a.pieces[i]; p.kind == toolCall && a.request.Wire == llm.Anthropic && !a.request.eager[p.name] && !broken {
		first = "" // Claude holds an argument back until it is whole
	}
	send(first)
	if !broken {
		send(text[len(first):])
	}
	return !broken
}

// breakOff ends a stream that breaks, with fail if it does so by an error.
func (a *answer) breakOff(fail func(*failure)) {
	if a.Stall {
		<-a.request.done
	} else if !a.Truncate {
		fail(a.midStream())
	}
}

func half(text string) string {
	runes := []rune(text)
	return string(runes[:len(runes)/2])
}
