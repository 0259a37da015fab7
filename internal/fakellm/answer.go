package fakellm

import (
	"cmp"
	"crypto/rand"
	"net/http"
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
	// thought is the piece that opens the reply, if the model thinks, and note the text that Messages shows with it.
	thought piece
	note    string
}

func newID() string { return rand.Text()[:16] }

// compose builds the answer for a turn and bills it.
func (s *Server) compose(r *Request, t Turn) *answer {
	s.mu.Lock()
	defer s.mu.Unlock()
	a := &answer{Turn: t, request: r, id: newID(), model: r.Model}
	leftToFallback := t.RefuseThenFallback && strings.Contains(r.Model, "fable")
	declined := *cmp.Or(t.Declined, &Turn{})
	if declines := t.Refuse || leftToFallback; declines && r.fallback != "" {
		a.attempt(declined, true)
		a.pieces = append(a.pieces, piece{kind: handOver})
		a.model = r.fallback
	} else if declines && !t.Refuse {
		a.Refuse = true
		t = declined
	}
	a.attempt(t, a.Refuse)
	return a
}

// attempt adds what one model writes, cut off where it meets the output limit, and bills it.
func (a *answer) attempt(t Turn, refused bool) {
	r := a.request
	m, _ := modelNamed(a.model)
	pieces := a.draft(t, m.efforts != "" && r.Effort != "none" && !refused)
	if r.KeepAlive {
		pieces = nil
		a.CutOff = true
	}
	usage := event.Usage{Model: a.model, Tier: a.tier(), Tokens: r.server.cache.split(r, a.model)}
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
	if handedOver := refused && r.fallback != "" && len(a.usage) == 0; handedOver {
		usage.Reasoning = 0 // the API does not itemise such an attempt
	} else if a.Usage != nil {
		usage.Tokens = *a.Usage
	}
	a.usage = append(a.usage, usage)
	free := refused && usage.Output == 0 && r.Wire == llm.Anthropic && !isIn(a.Category, "bio frontier_llm reasoning_extraction")
	if !free {
		r.Billed = append(r.Billed, usage)
	}
}

// draft lays a turn out. A model that thinks always begins with a thought, so
// that every test checks its replay.
func (a *answer) draft(t Turn, thinks bool) (pieces []piece) {
	r := a.request
	if thinks || t.Think > 0 {
		id := newID()
		if t.Commentary != "" && r.wantsNotes() {
			a.note = t.Commentary
			id += noteMark + fingerprint(a.note)
		}
		a.thought = piece{kind: thinking, id: id, text: thought{id, t.Think, r.binding, r.lastThought}.seal(), tokens: t.Think}
		pieces = append(pieces, a.thought)
	}
	if t.Commentary != "" && r.Wire == llm.Responses {
		pieces = append(pieces, piece{kind: commentary, id: newID(), text: t.Commentary, tokens: r.count(t.Commentary)})
	}
	if t.Text != "" {
		pieces = append(pieces, piece{kind: words, id: newID(), text: t.Text, tokens: r.count(t.Text)})
	}
	for _, c := range t.Calls {
		if r.tools[c.Name].freeform {
			c.Input = gjson.Get(c.Input, "input").Str
		}
		pieces = append(pieces, piece{toolCall, newID(), c.Name, c.Input, r.countCall(c.Name, c.Input)})
	}
	return pieces
}

func (a *answer) tier() event.Tier {
	if a.Standard {
		return event.Standard
	}
	return a.request.Tier
}

func (a *answer) tokens() event.Tokens { return a.usage[len(a.usage)-1].Tokens }

// stopReasons are a format's names for the ways in which a reply ends.
type stopReasons struct{ done, call, cutOff, full, refused string }

func (a *answer) stopReason(names stopReasons) string {
	switch {
	case a.Refuse:
		return names.refused
	case a.ContextFull:
		return names.full
	case a.CutOff:
		return names.cutOff
	case len(a.pieces) > 0 && a.pieces[len(a.pieces)-1].kind == toolCall:
		return names.call
	}
	return names.done
}

// breaks reports whether the stream does not reach its end.
func (a *answer) breaks() bool { return a.Truncate || a.Stall || a.Status == http.StatusOK }

// streamPiece sends the text of the ith piece in fragments, and reports whether
// the stream goes on after it.
func (a *answer) streamPiece(i int, send func(fragment string)) bool {
	p := a.pieces[i]
	broken := a.breaks() && i == len(a.pieces)-1
	first := half(p.text)
	if a.request.tools[p.name].heldBack && !broken {
		first = ""
	}
	send(first)
	if !broken {
		send(p.text[len(first):])
	}
	return !broken
}

// brokeOff reports whether the stream breaks, and then ends it: with fail, if it does so by an error.
func (a *answer) brokeOff(fail func(body object)) bool {
	if a.Stall {
		<-a.request.done
	} else if a.Status == http.StatusOK && !a.Truncate {
		fail((&failure{status: statusOverloaded, code: a.Code, message: a.Message}).body(a.request.Wire))
	}
	return a.breaks()
}

func half(text string) string {
	runes := []rune(text)
	return string(runes[:len(runes)/2])
}
