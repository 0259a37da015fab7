package session

import (
	"context"
	"errors"
	"math"
	"sync"
	"sync/atomic"

	"bungyo/internal/agent/ledger"
	"bungyo/internal/config"
	"bungyo/internal/event"
)

// A budget is the session's limits, which the user may raise when one is reached.
type budget struct {
	raises atomic.Int64

	mu       sync.Mutex
	limits   ledger.Limits
	declined bool // in this run
}

func (b *budget) set(l *ledger.Ledger, limits ledger.Limits) {
	b.limits = limits
	l.SetLimits(limits)
	b.raises.Add(1)
}

// renew returns the limit in dollars for a new run, in which the user may be asked again.
func (b *budget) renew() float64 {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.declined = false
	return b.limits.USD
}

// moreBudget asks the user to raise the budget: once, however many calls are waiting on the answer.
func (s *Session) moreBudget(ctx context.Context, cause error) bool {
	b, ask := &s.budget, s.ask()
	before := b.raises.Load()
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.raises.Load() != before {
		return true
	}
	if ask == nil || b.declined {
		return false
	}
	cfg := s.Config()
	prompt := event.Prompt{Kind: event.AskBudget, Text: cause.Error(), BudgetUSD: b.limits.USD + cfg.BudgetUSD}
	if short, ok := errors.AsType[*ledger.Shortfall](cause); ok {
		prompt.Text = "Out of budget: " + short.Cause + "."
		if prompt.BudgetUSD < short.EnoughUSD {
			prompt.BudgetUSD = math.Ceil(short.EnoughUSD)
		}
	}
	decision, err := ask(ctx, prompt)
	if ctx.Err() != nil { // the prompt was withdrawn, so the next call may ask
		return false
	}
	b.declined = err != nil || !decision.Yes || decision.BudgetUSD <= b.limits.USD
	if b.declined {
		return false
	}
	b.set(s.ledger, ledger.Limits{USD: decision.BudgetUSD, Tokens: b.limits.Tokens + cfg.BudgetTokens})
	return true
}

// Bill returns what the session has cost so far.
func (s *Session) Bill() event.Bill {
	bill, id := s.ledger.Bill(), s.ID()
	if id == "" {
		return bill
	}
	all, _ := s.store.Requests(id, "") // a record that cannot be read still leaves the session's bill
	if requests := all[id]; len(requests) > 0 {
		bill.RequestUSD, _ = s.store.CostSince(id, requests[len(requests)-1].Began)
	}
	return bill
}

// Budget returns the dollars that were spent since the session was opened, and their limit.
func (s *Session) Budget() (spent, limit float64) {
	s.budget.mu.Lock()
	defer s.budget.mu.Unlock()
	return s.ledger.Spent(), s.budget.limits.USD
}

// SetBudget changes the limit in dollars at once, also during a run. While the user is being asked to raise it, the call waits.
func (s *Session) SetBudget(amount string) error {
	s.budget.mu.Lock()
	defer s.budget.mu.Unlock()
	s.mu.Lock()
	defer s.mu.Unlock()
	next, err := s.config.WithBudget(amount)
	if err != nil {
		return err
	}
	s.config = next
	s.budget.set(s.ledger, ledger.Limits{USD: next.BudgetUSD, Tokens: s.budget.limits.Tokens})
	return nil
}

// A SharedBudget is one budget for several sessions.
type SharedBudget = ledger.Ledger

// ShareBudget applies the limits of the settings to a shared budget. If that is nil, it makes one.
func ShareBudget(budget *SharedBudget, cfg *config.Config) *SharedBudget {
	if budget == nil {
		budget = ledger.New(Prices(cfg), ledger.Limits{}, nil)
	}
	budget.SetLimits(ledger.Limits{USD: cfg.BudgetUSD, Tokens: cfg.BudgetTokens})
	return budget
}

// Prices returns the list prices, with the user's own in place of those that they replace.
func Prices(cfg *config.Config) *ledger.Prices { return ledger.NewPrices(cfg) }

// DefaultEstimate returns the job that is priced when the user describes none.
func DefaultEstimate() ledger.Plan { return ledger.ModelCase() }
