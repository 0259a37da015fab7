package ledger

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/tidwall/gjson"

	"bungyo/internal/base/text"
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
	// maxNamedResults is the number of tool results that a warning names.
	maxNamedResults = 3
)

// A Watch notices a split that has stopped paying. It is safe for concurrent use.
type Watch struct {
	ledger *Ledger

	mu      sync.Mutex
	calls   map[string]event.Call // the orchestrator's, until they are answered
	results []toolResult          // the orchestrator's, since the user last spoke
	read    int                   // their tokens
	returns map[string]int
	// unproven holds the delegations whose brief is paid for, but that have no work to show yet.
	unproven map[string]bool
	inverted bool
}

type toolResult struct {
	call   string
	tokens int
}

// NewWatch returns a watch on a session's ledger.
func NewWatch(l *Ledger) *Watch {
	return &Watch{ledger: l, calls: map[string]event.Call{}, returns: map[string]int{}, unproven: map[string]bool{}}
}

// Observe takes each of a session's events in turn, and returns the warnings that it causes. A loss is reported once
// for a session, repeated returns once for a brief, and too many tool results once for a request.
func (w *Watch) Observe(e event.Event) []event.Notice {
	w.mu.Lock()
	defer w.mu.Unlock()
	switch body := e.Body.(type) {
	case event.Request:
		w.results = nil
		w.read = 0
	case event.Message:
		if e.Role == event.Orchestrator {
			return w.countResult(body)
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

func (w *Watch) countResult(m event.Message) []event.Notice {
	for _, call := range m.Calls {
		w.calls[call.ID] = call
	}
	if m.From != event.Tool {
		return nil
	}
	result := toolResult{callName(w.calls[m.CallID]), llm.EstimateTokens(m.Text)}
	delete(w.calls, m.CallID)
	w.results = append(w.results, result)
	warned := w.read >= tooManyResultTokens
	w.read += result.tokens
	if warned || w.read < tooManyResultTokens {
		return nil
	}
	return warning("The orchestrator's input is swelling: about %s tokens of tool results for this request, "+
		"paid for again on every turn.%s", Tokens(w.read), w.largest())
}

// callName names a call by its tool and its first argument, which says what it acts on.
func callName(call event.Call) string {
	var subjects []string
	for _, value := range gjson.Get(call.Input, "@values.0").Array() {
		if !value.IsObject() {
			subjects = append(subjects, value.String())
		}
	}
	return strings.TrimSpace(text.Line(cmp.Or(call.Name, "a tool"), 20) + " " + text.Line(strings.Join(subjects, ", "), 60))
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
	return warning("The split is losing money: %s so far, against an estimated %s for the orchestrator's model alone.%s",
		Dollars(bill.KnownUSD), Dollars(*solo), w.largest())
}

// largest names the tool results that the orchestrator has paid most to read.
func (w *Watch) largest() string {
	if len(w.results) == 0 {
		return ""
	}
	slices.SortStableFunc(w.results, func(a, b toolResult) int { return cmp.Compare(b.tokens, a.tokens) })
	var named []string
	for _, r := range w.results[:min(maxNamedResults, len(w.results))] {
		named = append(named, fmt.Sprintf("%s (%s tokens)", r.call, Tokens(r.tokens)))
	}
	return " Largest results: " + strings.Join(named, "; ") + "."
}
