package ledger

import "bungyo/internal/event"

// acknowledgement bounds the tokens of a tool result that says only that an edit applied.
const acknowledgement = 60

// solo estimates what the orchestrator's model would have spent alone, from usage in the order it was billed. Where it
// must guess, it guesses low, so that the saving is not overstated. docs/cost.md gives its limits.
type solo struct {
	ownUSD   float64      // the orchestrator's requests that it would also make alone
	work     event.Tokens // the implementers' turns, cached perfectly
	unpriced bool

	last     *leadTurn               // the orchestrator's latest turn
	context  int                     // the most that it is known to have read
	returned bool                    // delegated work has come in since its latest turn
	turns    map[string]event.Tokens // the latest turn of each implementer conversation
	briefed  map[string]bool
}

// A leadTurn is an orchestrator's turn whose kind is not known until the next
// request shows whether it delegated.
type leadTurn struct {
	Shares
	words                      int // output tokens other than thinking
	reviews, briefs, handsOver bool
}

// soloUSD is the part of the turn that a model working alone would have paid too.
func (t *leadTurn) soloUSD() (usd float64) {
	if t == nil {
		return 0
	}
	if !t.reviews {
		usd += t.Fresh + t.CacheRead
	}
	if !t.reviews || t.briefs {
		usd += t.Thinking
	}
	if !t.reviews && !t.handsOver {
		usd += t.Writing
	}
	return usd
}

func (s *solo) add(prices *Prices, origin event.Origin, u event.Usage) {
	switch {
	case origin.Role == event.Orchestrator && u.CostUSD == nil:
		s.unpriced = true
	case origin.Role == event.Orchestrator && u.Purpose == event.Turn:
		s.addLeadTurn(prices, u)
	case origin.Role == event.Orchestrator && u.Purpose != event.KeepAlive && !s.returned:
		s.ownUSD += *u.CostUSD
	case origin.Role == event.Implementer && u.Purpose == event.Turn && s.last != nil:
		s.addWork(origin.Delegation, u)
	case origin.Role == event.Verifier:
		s.returned = true
	}
}

func (s *solo) addLeadTurn(prices *Prices, u event.Usage) {
	s.ownUSD += s.last.soloUSD()
	s.last = &leadTurn{Shares: prices.Divide(u), words: u.Output - u.Reasoning, reviews: s.returned}
	if !s.returned {
		s.context = max(s.context, u.Prompt())
	}
	s.returned = false
}

func (s *solo) addWork(delegation string, u event.Usage) {
	if s.turns == nil {
		s.turns = map[string]event.Tokens{}
		s.briefed = map[string]bool{}
	}
	s.returned = true
	s.last.handsOver = true
	if !s.briefed[delegation] {
		s.briefed[delegation] = true
		s.last.briefs = true
	}
	previous, continues := s.turns[u.Conversation]
	s.turns[u.Conversation] = u.Tokens
	prompt, known := u.Prompt(), previous.Prompt()
	if !continues {
		// Alone there is no brief to read, and the files are already in context.
		prompt, known = max(0, prompt-s.last.words), s.context
		s.context = max(s.context, prompt-u.CacheRead)
	}
	// The provider's own count is the higher where one report covers many requests.
	read := min(prompt, max(known, u.CacheRead))
	turn := event.Tokens{CacheRead: read, WriteShort: prompt - read, Output: u.Output}
	if continues && prompt-known-previous.Output < acknowledgement {
		turn.CacheRead = 0 // the turn read nothing new, so it could have been part of the previous turn
	}
	s.work = s.work.Plus(turn)
}

// estimate returns nil if nothing was delegated, or if the orchestrator's part has no price.
func (s *solo) estimate(lead Rate) *float64 {
	if len(s.briefed) == 0 || s.unpriced {
		return nil
	}
	return new(s.ownUSD + s.last.soloUSD() + promptCost(lead, s.work) + outputCost(lead, s.work))
}
