package ledger

import (
	"context"
	"errors"
	"fmt"
	"sort"

	"bungyo/internal/event"
)

// ErrBudget means that a call does not fit in what is left.
var ErrBudget = errors.New("out of budget")

const (
	// estimateSlack allows for a tokenizer that counts more tokens in new text than the caller estimated.
	estimateSlack = 1.4
	// ampleOutput is enough for nearly any reply. Calls in flight may lower another call's output limit to this. If
	// less is left, that call waits for them instead.
	ampleOutput = 16_000
)

// An amount is so many dollars, and so many tokens of models with no price.
type amount [2]float64

const (
	inDollars = iota
	inTokens
)

func (a amount) plus(b amount) amount  { return amount{a[0] + b[0], a[1] + b[1]} }
func (a amount) minus(b amount) amount { return amount{a[0] - b[0], a[1] - b[1]} }

func charge(t event.Tokens, cost *float64) amount {
	if cost == nil {
		return amount{inTokens: float64(t.Prompt() + t.Output)}
	}
	return amount{inDollars: *cost}
}

// A Call is a request that is about to be sent.
type Call struct {
	// Fallback is the provider's model that answers if Model refuses, or "".
	Provider, Model, Fallback string
	// PromptTokens may be an estimate. CountedTokens of them were counted by the
	// provider.
	PromptTokens, CountedTokens int
	// LongTokens of them may be written to the long-lived cache.
	LongTokens int
	// The call is not sent if the budget allows fewer output tokens than MinOutput.
	MinOutput, MaxOutput int
	// Cheap is set if the call asks for the batch or flex tier.
	Cheap bool
	// Fast is set if it asks for the priority tier.
	Fast bool
	// OwedUSD is what [Ledger.Owe] was given for the batch that this call collects.
	OwedUSD float64
}

// A Hold is the most that a call can cost, set aside until it is settled.
type Hold struct {
	// MaxOutput is the output limit to send.
	MaxOutput int

	ledger *Ledger
	model  model
	amount amount
}

// USD returns the dollars that are set aside.
func (h *Hold) USD() float64 { return h.amount[inDollars] }

// Owe keeps from other calls the most that a batch can cost which has been sent, until a call collects it.
func (l *Ledger) Owe(usd float64) {
	l.shared.L.Lock()
	defer l.shared.L.Unlock()
	for account := range l.withAncestors {
		account.owedUSD += usd
	}
}

// Reserve sets aside the worst case of a call, with its output clamped to what is
// left. It waits for calls in flight if they may leave it more. If the call cannot
// fit, the error wraps [ErrBudget].
func (l *Ledger) Reserve(ctx context.Context, call Call) (*Hold, error) {
	l.shared.L.Lock()
	defer l.shared.L.Unlock()
	defer context.AfterFunc(ctx, func() {
		l.shared.L.Lock() // or the signal could come just before the wait
		defer l.shared.L.Unlock()
		l.shared.Broadcast()
	})()
	for ctx.Err() == nil {
		if hold, err := l.tryReserve(call); hold != nil || err != nil {
			return hold, err
		}
		l.shared.Wait()
	}
	return nil, ctx.Err()
}

// tryReserve returns neither a hold nor an error if the call must wait.
func (l *Ledger) tryReserve(call Call) (*Hold, error) {
	least := min(max(call.MinOutput, 1), call.MaxOutput)
	now, later := call.MaxOutput, call.MaxOutput // the room with the calls in flight, and without
	ample := max(least, ampleOutput)
	for account := range l.withAncestors {
		room := func(used amount) int {
			return sort.Search(call.MaxOutput+1, func(output int) bool { return account.exceeds(used.plus(l.worstCase(call, output))) }) - 1
		}
		gone := account.spent.plus(amount{inDollars: max(0, account.owedUSD-call.OwedUSD)})
		if later = min(later, room(gone)); later < least {
			for a := range l.withAncestors {
				a.refused = a.refused || a.exceeds(a.spent.plus(l.worstCase(call, least)))
			}
			return nil, account.exhausted(call.Model, gone, l.worstCase(call, least))
		}
		now = min(now, room(gone.plus(account.held)))
		if share := account.limits.CallUSD; share > 0 && call.OwedUSD == 0 { // a batch that was sent has its limit
			fits := sort.Search(now+1, func(output int) bool { return l.worstCase(call, output)[inDollars] > share }) - 1
			now = min(now, max(fits, ample))
		}
	}
	if now < min(later, ample) {
		return nil, nil
	}
	hold := &Hold{MaxOutput: now, ledger: l, model: model{call.Provider, call.Model}, amount: l.worstCase(call, now)}
	for account := range l.withAncestors {
		account.held = account.held.plus(hold.amount)
		account.owedUSD = max(0, account.owedUSD-call.OwedUSD)
		account.holds++
	}
	return hold, nil
}

// worstCase is the most that a call can cost with this output limit. No cache hit is
// promised, and a model may refuse at the end of its reply, so that the fallback starts again.
func (l *Ledger) worstCase(call Call, output int) amount {
	latest := l.latest[model{call.Provider, call.Model}]
	counted := min(call.CountedTokens, call.PromptTokens)
	prompt := counted + int(float64(call.PromptTokens-counted)*estimateSlack)
	long := min(prompt, int(float64(call.LongTokens)*estimateSlack))
	attempt := func(name string) amount {
		u := event.Usage{Provider: call.Provider, Model: name, Regional: latest.Regional || latest.Model == ""}
		u.Tokens = event.Tokens{WriteShort: prompt - long, WriteLong: long, Output: output}
		// The flex discount is not assumed, because the standard tier is used when flex is full.
		if call.Fast || latest.Tier == event.Priority {
			u.Tier = event.Priority
		} else if call.Cheap && call.Provider == "anthropic" && name == call.Model {
			u.Tier = event.Batch
		}
		return charge(u.Tokens, l.prices.Cost(u))
	}
	total := attempt(call.Model)
	if call.Fallback != "" {
		total = total.plus(attempt(call.Fallback))
	}
	return total
}

func (l *Ledger) exceeds(used amount) bool {
	exceedsDollars := l.limits.USD > 0 && used[inDollars] > l.limits.USD
	return exceedsDollars || l.exceedsTokens(used)
}

func (l *Ledger) exceedsTokens(used amount) bool {
	return l.limits.Tokens > 0 && used[inTokens] > float64(l.limits.Tokens)
}

// A Shortfall is the [ErrBudget] of a call that was not sent.
type Shortfall struct {
	Cause, Remedy string
	// EnoughUSD is the least dollar limit that the call fits in.
	EnoughUSD float64
}

func (s *Shortfall) Error() string { return fmt.Sprintf("%v: %s; %s", ErrBudget, s.Cause, s.Remedy) }

func (s *Shortfall) Unwrap() error { return ErrBudget }

func (l *Ledger) exhausted(name string, gone, need amount) error {
	total := gone.plus(need)
	if l.exceedsTokens(total) {
		return &Shortfall{fmt.Sprintf("models with no price have used %s of %s tokens, too many for another request to %s",
			Tokens(int(l.spent[inTokens])), Tokens(l.limits.Tokens), name), "raise --budget-tokens or give them a price", total[inDollars]}
	}
	return &Shortfall{fmt.Sprintf("spent %s of %s, and the next request to %s could cost %s",
		Dollars(gone[inDollars]), Dollars(l.limits.USD), name, Dollars(need[inDollars])), "raise --budget", total[inDollars]}
}

// Settle prices and books what a call used, which may be nothing, and releases its
// hold. It must be called once, and returns the events to emit.
func (h *Hold) Settle(origin event.Origin, usage []event.Usage) []event.Event {
	l := h.ledger
	l.shared.L.Lock()
	defer l.shared.L.Unlock()
	var used amount
	events := make([]event.Event, len(usage))
	for i, u := range usage {
		u = l.prices.Priced(u)
		used = used.plus(charge(u.Tokens, u.CostUSD))
		if u.CostUSD == nil {
			// A gateway that renames a priced model must not lift the dollar cap.
			asked := u
			asked.Provider = h.model.provider
			asked.Model = h.model.name
			used[inDollars] += charge(u.Tokens, l.prices.Cost(asked))[inDollars]
		}
		l.record(origin, u)
		l.latest[h.model] = u
		events[i] = origin.From(u)
	}
	for account := range l.withAncestors {
		account.spent = account.spent.plus(used)
		account.held = account.held.minus(h.amount)
		account.holds--
		if account.holds == 0 {
			account.held = amount{} // a rounding error must not look like a call in flight
		}
	}
	l.shared.Broadcast()
	return events
}
