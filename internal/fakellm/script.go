package fakellm

import (
	"encoding/json"
	"fmt"
	"sync/atomic"
	"time"

	"bungyo/internal/event"
)

// A Turn is what a model does with one request.
type Turn struct {
	Text  string
	Calls []Call
	// Think is the number of tokens spent on hidden reasoning.
	Think int
	// Commentary comes before Text, in its own phase. On Messages it is a progress note, if those are asked for.
	Commentary string

	// Before runs first, and may block until [Request.Done]. A batch stays in
	// progress until it returns and Delay has passed.
	Before func(*Request)
	Delay  time.Duration

	// Refuse has every model decline, after writing Text and Calls.
	Refuse bool
	// RefuseThenFallback has Fable decline, after writing Declined, and any
	// other model answer: in the same response if the request names a fallback.
	RefuseThenFallback bool
	Declined           *Turn
	// Category is the reason for a refusal, such as "cyber" or "bio".
	Category string

	// Block is the code with which OpenAI's policy stops a Responses stream before any output.
	Block string

	// Status fails the request, with the error that the vendor gives for it.
	// 200 fails it as overloaded, half way through the stream.
	Status int
	// Code and Message replace those of that error.
	Code, Message string
	RetryAfter    time.Duration
	// NoCredit fails the request as the vendor does for an empty account.
	NoCredit bool

	// CutOff ends the reply half way through its last part, as the output limit
	// does by itself when the reply is too long. ContextFull does so as the window does.
	CutOff, ContextFull bool
	// Truncate closes the stream half way through the last part, with no error.
	// Stall leaves it open and silent there.
	Truncate, Stall bool
	// Pings keeps a stalled Messages stream busy, as a proxy can.
	Pings bool
	// BatchEnds is how a batch ends with no result: "expired" or "canceled".
	BatchEnds string

	// Usage replaces the simulated counts. NoUsage leaves them out, as some
	// servers and gateways do.
	Usage   *event.Tokens
	NoUsage bool
	// Standard serves a Responses request at the standard tier, whichever it asks for.
	Standard bool
	// Cost is the dollars that a router reports with the usage.
	Cost *float64

	// unscripted says why the script has no turn for a request.
	unscripted string
}

// A Call is a use of a tool. Input is JSON text, which may be malformed.
type Call struct{ Name, Input string }

// Say is a turn that answers in words.
func Say(text string) Turn { return Turn{Text: text} }

// Use is a turn that makes one call.
func Use(name, inputJSON string) Turn { return Turn{Calls: []Call{{name, inputJSON}}} }

// Patch is a turn that calls apply_patch, in whichever form it is offered.
func Patch(v4a string) Turn {
	input, _ := json.Marshal(map[string]string{"input": v4a}) // strings always encode
	return Use("apply_patch", string(input))
}

// A Player chooses the turn for a request. It may be called concurrently, and
// is not called for a request that is invalid or only renews the cache.
type Player func(*Request) Turn

// Sequence plays the turns in order of arrival.
func Sequence(turns ...Turn) Player {
	var played atomic.Int64
	return func(r *Request) Turn { return pick(turns, int(played.Add(1))-1, r) }
}

// Script plays each conversation the turn that follows those it holds. It has no
// state, so it survives retries, kills and resumes.
func Script(turns ...Turn) Player {
	return func(r *Request) Turn { return pick(turns, r.Turns, r) }
}

func pick(turns []Turn, n int, r *Request) Turn {
	if n >= len(turns) {
		return Turn{unscripted: fmt.Sprintf("the script has no turn %d for %s, which was told: %.400s", n+1, r.Model, r.Newest)}
	}
	return turns[n]
}

// A Cast has a player for each role, and tells them apart by the tools on offer.
type Cast struct{ Orchestrator, Implementer, Scout, Verifier, Committer, Reviewer Player }

// Play is the cast's [Player]. A nil Scout reports nothing.
func (c Cast) Play(r *Request) Turn {
	role, player := "other", Player(nil)
	switch {
	case r.Offers("implement"):
		role, player = "orchestrator", c.Orchestrator
	case r.Offers("apply_patch"), r.Offers("edit"):
		role, player = "implementer", c.Implementer
	case r.Offers("report") && c.Scout == nil:
		return Use("report", `{"answer":"","refs":[]}`)
	case r.Offers("report"):
		player = c.Scout
	case r.Offers("verdict"):
		role, player = "verifier", c.Verifier
	case r.Offers("findings"):
		role, player = "reviewer", c.Reviewer
	case len(r.Tools) == 0:
		role, player = "committer", c.Committer
	}
	if player == nil {
		return Turn{unscripted: fmt.Sprintf("the cast has no %s player for %s, which was told: %.400s", role, r.Model, r.Newest)}
	}
	return player(r)
}
