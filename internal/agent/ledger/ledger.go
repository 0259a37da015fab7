// Package ledger prices what models use, keeps spending within a budget, and
// says whether the split is paying.
//
// A paid model with no known price is counted at a high estimate. One that may be
// free costs "unknown", never nothing, and is capped in tokens.
// The budget holds for calls in parallel as long as each is reserved first, is
// sent with its hold's output limit, and is settled. Storing the events that
// settling returns is the caller's job.
package ledger

import (
	"sync"
	"sync/atomic"

	"bungyo/internal/event"
)

// Limits cap spending: in dollars, and in tokens for models with no price. Zero is no cap.
type Limits struct {
	USD    float64
	Tokens int
	// CallUSD is the most that one call sets aside, unless an ample reply costs more. It leaves room for other sessions' calls.
	CallUSD float64
}

// A Ledger is the account of one session, or the shared cap of several. It is
// safe for concurrent use.
type Ledger struct {
	prices *Prices
	parent *Ledger
	// shared guards a ledger, its ancestors and their children. It is signalled when a waiting call may fit.
	shared *sync.Cond

	limits      Limits
	spent, held amount // include those of its children
	owedUSD     float64
	holds       int
	refused     bool
	missedCache atomic.Bool
	latest      map[model]event.Usage
	tally       tally
	solo        solo
	lead        model
}

type model struct{ provider, name string }

// New returns an empty ledger. What it spends also counts against its parent, which may be nil.
func New(prices *Prices, limits Limits, parent *Ledger) *Ledger {
	l := &Ledger{prices: prices, parent: parent, limits: limits, latest: map[model]event.Usage{}}
	if parent != nil {
		l.shared = parent.shared
	} else {
		l.shared = sync.NewCond(&sync.Mutex{})
	}
	return l
}

// withAncestors yields the ledger and its ancestors.
func (l *Ledger) withAncestors(yield func(*Ledger) bool) {
	for l != nil && yield(l) {
		l = l.parent
	}
}

// Restore puts a resumed session's usage on the bill, at the prices it was
// charged. It does not count against the limits.
func (l *Ledger) Restore(past []event.Event) {
	l.shared.L.Lock()
	defer l.shared.L.Unlock()
	for _, e := range past {
		if u, ok := e.Body.(event.Usage); ok {
			l.record(e.Origin, u)
		}
	}
}

func (l *Ledger) record(origin event.Origin, u event.Usage) {
	l.tally.add(origin.Role, u)
	l.solo.add(l.prices, origin, u)
}

// SetLimits replaces the limits on all that was spent since [New].
func (l *Ledger) SetLimits(limits Limits) {
	l.shared.L.Lock()
	defer l.shared.L.Unlock()
	l.limits = limits
	l.shared.Broadcast()
}

// SetLead names the orchestrator's model, for the solo estimate.
func (l *Ledger) SetLead(provider, name string) {
	l.shared.L.Lock()
	defer l.shared.L.Unlock()
	l.lead = model{provider, name}
}

// Spent returns the dollars that count against the limit, those of its children included.
func (l *Ledger) Spent() float64 {
	l.shared.L.Lock()
	defer l.shared.L.Unlock()
	return l.spent[inDollars]
}

// Exhausted reports whether a call has been refused because it did not fit in this ledger's own limits.
func (l *Ledger) Exhausted() bool {
	l.shared.L.Lock()
	defer l.shared.L.Unlock()
	return l.refused
}

// NoteCacheMiss notes that a request missed the cache, and reports whether it was the session's first to do so.
func (l *Ledger) NoteCacheMiss() (first bool) { return !l.missedCache.Swap(true) }

// Bill sums the ledger's own usage, restored and new.
func (l *Ledger) Bill() event.Bill {
	l.shared.L.Lock()
	defer l.shared.L.Unlock()
	bill := l.tally.bill()
	if lead := l.prices.lookUp(l.lead.provider, l.lead.name); lead.basis >= Resold {
		bill.SoloEstimateUSD = l.solo.estimate(lead.rate)
	}
	return bill
}
