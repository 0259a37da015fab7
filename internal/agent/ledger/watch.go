package ledger

import (
	"fmt"
	"sync"

	"bungyo/internal/event"
	"bungyo/internal/llm"
)

const (
	// A loss below either of these is within the error of the solo estimate, or
	// is the fixed price of a review, which any tiny change pays.
	noticedLossUSD, noticedLossRatio = 0.15, 1.1
	// tooManyResultTokens of tool results for one request is three times the diff of a
	// thousand-line change.
	tooManyResultTokens = 50_000
	// tooManyReturns is how many times a brief must come back before that is worth a warning.
	tooManyReturns = 3
)

// A Watch notices a split that has stopped paying. It is safe for concurrent use.
type Watch struct {
	ledger *Ledger

	mu sync.Mutex
	// read counts the tokens of the orchestrator's tool results since the user last spoke.
	read    int
	returns map[string]int
	// unproven holds the delegations whose brief is paid for, but that have no work to show yet.
	unproven map[string]bool
	inverted bool
}

// NewWatch returns a watch on a session's ledger.
func NewWatch(l *Ledger) *Watch {
	return &Watch{ledger: l, returns: map[string]int{}, unproven: map[string]bool{}}
}

// Observe takes each of a session's events in turn, and returns the warnings that it causes. A loss is reported once
// for a session, repeated returns once for a brief, and too many tool results once for a request.
func (w *Watch) Observe(e event.Event) []event.Notice {
	w.mu.Lock()
	defer w.mu.Unlock()
	switch body := e.Body.(type) {
	case event.Request:
		w.read = 0
	case event.Message:
		if e.Role == event.Orchestrator && body.From == event.Tool {
			return w.countResult(body.Text)
		}
	case event.Brief:
		switch onlyChecks := body.Spec == "" && len(body.Acceptance) > 0; {
		case body.Revision && !onlyChecks:
			return w.countReturn(e.Delegation)
		case !body.Revision && !body.Planned:
			w.unproven[e.Delegation] = true
		}
	case event.Review:
		if event.Blocking(body.Findings) > 0 {
			return append(w.countReturn(e.Delegation), w.compareWithSolo(e.Delegation)...)
		}
		return w.compareWithSolo(e.Delegation)
	case event.Diff:
		return w.compareWithSolo(e.Delegation)
	case event.Progress:
		if body.State == event.Stuck || !body.State.Open() {
			return w.compareWithSolo(e.Delegation)
		}
	}
	return nil
}

func warning(format string, args ...any) []event.Notice {
	return []event.Notice{{Text: fmt.Sprintf(format, args...), Warning: true}}
}

func (w *Watch) countResult(result string) []event.Notice {
	warned := w.read >= tooManyResultTokens
	w.read += llm.EstimateTokens(result)
	if warned || w.read < tooManyResultTokens {
		return nil
	}
	return warning("The orchestrator's input is swelling: about %s tokens of tool results for this request, "+
		"paid for again on every turn. `bungyo show` lists them.", Tokens(w.read))
}

func (w *Watch) countReturn(delegation string) []event.Notice {
	w.returns[delegation]++
	if w.returns[delegation] != tooManyReturns {
		return nil
	}
	return warning(
		"%s has gone back to the implementer %d times, each at the price of an orchestrator turn; its brief may leave too much open.",
		delegation,
		tooManyReturns,
	)
}

// compareWithSolo compares the bill with the solo estimate, once a delegation has work to show.
func (w *Watch) compareWithSolo(delegation string) []event.Notice {
	delete(w.unproven, delegation)
	if w.inverted || len(w.unproven) > 0 {
		return nil
	}
	bill := w.ledger.Bill()
	solo := bill.SoloEstimateUSD
	if solo == nil || bill.KnownUSD < max(*solo+noticedLossUSD, *solo*noticedLossRatio) {
		return nil
	}
	w.inverted = true
	return warning("The split is losing money: %s so far, against an estimated %s for the orchestrator's model alone.",
		Dollars(bill.KnownUSD), Dollars(*solo))
}
