package ledger

import (
	"context"
	"errors"
	"math/rand/v2"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"bungyo/internal/config"
	"bungyo/internal/event"
)

var (
	lead   = event.Origin{Role: event.Orchestrator}
	worker = event.Origin{Role: event.Implementer, Delegation: "d1"}
)

func capped(usd float64) *Ledger { return New(NewPrices(nil), Limits{USD: usd}, nil) }

func lunaCall(prompt int) Call {
	return Call{Provider: "openai", Model: luna, PromptTokens: prompt, MinOutput: 2000, MaxOutput: 32_000}
}

func fableCall(prompt int) Call {
	return Call{Provider: "anthropic", Model: fable, Fallback: opus, PromptTokens: prompt, MinOutput: 2000, MaxOutput: 32_000}
}

func reserve(t *testing.T, l *Ledger, call Call) *Hold {
	t.Helper()
	hold, err := l.Reserve(t.Context(), call)
	if err != nil {
		t.Fatal(err)
	}
	return hold
}

func TestWhatIsOwedForABatchIsKeptForTheCallThatCollectsIt(t *testing.T) {
	shared := capped(1)
	shared.Owe(1)
	job, call := New(NewPrices(nil), Limits{}, shared), fableCall(1000)
	if _, err := job.Reserve(t.Context(), call); !errors.Is(err, ErrBudget) || shared.Exhausted() {
		t.Errorf("another call got %v, and exhausted is %t; want it refused only for now", err, shared.Exhausted())
	}
	call.OwedUSD = 1
	reserve(t, job, call).Settle(lead, nil)
	reserve(t, job, fableCall(1000))
}

func TestBillIsByRoleAndTheModelThatAnswered(t *testing.T) {
	l := capped(10)
	events := reserve(
		t,
		l,
		lunaCall(0),
	).Settle(worker, []event.Usage{usage(luna, event.Tokens{Input: 20_000, CacheRead: 80_000, Output: 10_000})})
	declined := usage(fable, event.Tokens{Input: 50_000})
	declined.Purpose = event.Discarded
	events = append(events, reserve(t, l, fableCall(0)).Settle(lead, []event.Usage{declined, usage(opus, event.Tokens{Input: 50_000})})...)

	for _, bill := range []event.Bill{l.Bill(), Sum(events)} {
		if len(bill.Lines) != 3 {
			t.Fatalf("lines = %+v, want 3", bill.Lines)
		}
		if !near(bill.CostUSD, 0.7676) {
			t.Errorf("cost = %v, want 0.7676", value(bill.CostUSD))
		}
		if bill.CacheHitRate != 0.4 {
			t.Errorf("cache hit rate = %v, want 0.4", bill.CacheHitRate)
		}
		a, b, c := bill.Lines[0], bill.Lines[1], bill.Lines[2]
		if a.Turns != 0 || !near(a.CostUSD, 0.5) {
			t.Errorf("first line has %d turns and costs %v, want 0 and 0.5", a.Turns, value(a.CostUSD))
		}
		if b.Model != opus || b.Turns != 1 {
			t.Errorf("second line has %d turns of %s, want 1 of %s", b.Turns, b.Model, opus)
		}
		if c.Role != event.Implementer || !near(c.CostUSD, 0.0176) {
			t.Errorf("third line is the %s's and costs %v, want the implementer's and 0.0176", c.Role, value(c.CostUSD))
		}
	}
}

// Each reply is as dear as it can be: a low estimate, no cache hit, all of the
// output limit, and often the fallback on top.
func TestParallelSessionsStopAtTheirSharedCap(t *testing.T) {
	for seed := range uint64(30) {
		synctest.Test(t, func(t *testing.T) {
			parent := capped(1)
			var wg sync.WaitGroup
			for i := range uint64(3) {
				wg.Go(func() { spendAll(t, New(NewPrices(nil), Limits{USD: 10}, parent), rand.New(rand.NewPCG(seed, i))) })
			}
			wg.Wait()
			if spent := parent.Spent(); spent > 1 || spent < 0.98 {
				t.Errorf("seed %d: spent $%v, want from $0.98 to $1", seed, spent)
			}
		})
	}
}

func spendAll(t *testing.T, l *Ledger, random *rand.Rand) {
	for {
		call := lunaCall(random.IntN(20_000))
		if random.IntN(8) == 0 {
			call = fableCall(call.PromptTokens)
		}
		hold, err := l.Reserve(t.Context(), call)
		if err != nil {
			if !errors.Is(err, ErrBudget) || !strings.Contains(err.Error(), "of $1.00") {
				t.Errorf("Reserve = %v, want ErrBudget with the words of $1.00", err)
			}
			if call.Model == luna {
				return
			}
			continue
		}
		time.Sleep(time.Duration(random.IntN(60)) * time.Second)
		tokens := event.Tokens{WriteShort: call.PromptTokens * 4 / 3, Output: hold.MaxOutput}
		used := []event.Usage{usage(call.Model, tokens)}
		if call.Fallback != "" && random.IntN(2) == 0 {
			used = append(used, usage(call.Fallback, tokens))
		}
		hold.Settle(worker, used)
	}
}

func TestCheapCallsRunTogetherWhileThereIsPlenty(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l := capped(1)
		for range 12 {
			if hold := reserve(t, l, lunaCall(50_000)); hold.MaxOutput != 32_000 {
				t.Errorf("clamped to %d", hold.MaxOutput)
			}
		}
	})
}

func TestCallsThatKeepToTheirShareRunTogether(t *testing.T) {
	synctest.Test(t, func(t *testing.T) { // it fails if a call waits
		shared := capped(10)
		job := New(NewPrices(nil), Limits{}, New(NewPrices(nil), Limits{CallUSD: 1}, shared))
		for range 7 {
			if hold := reserve(t, job, fableCall(1000)); hold.MaxOutput != ampleOutput {
				t.Errorf("an expensive call may write %d tokens, want %d", hold.MaxOutput, ampleOutput)
			}
		}
		if hold := reserve(t, job, lunaCall(1000)); hold.MaxOutput != 32_000 {
			t.Errorf("a cheap call was clamped to %d", hold.MaxOutput)
		}
	})
}

func TestACallWaitsForThoseInFlight(t *testing.T) {
	for name, tt := range map[string]struct {
		release func(*Ledger, *Hold, context.CancelFunc)
		want    error
	}{
		"they leave enough": {func(_ *Ledger, h *Hold, _ context.CancelFunc) { h.Settle(lead, nil) }, nil},
		"they use it up": {func(_ *Ledger, h *Hold, _ context.CancelFunc) {
			h.Settle(lead, []event.Usage{usage(fable, event.Tokens{Output: 19_000})})
		}, ErrBudget},
		"the budget is raised": {func(l *Ledger, _ *Hold, _ context.CancelFunc) { l.SetLimits(Limits{USD: 5}) }, nil},
		"it is cancelled":      {func(_ *Ledger, _ *Hold, cancel context.CancelFunc) { cancel() }, context.Canceled},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				l := capped(1)
				first := reserve(t, l, fableCall(1000))
				ctx, cancel := context.WithCancel(t.Context())
				defer cancel()
				done := make(chan error, 1)
				go func() {
					_, err := l.Reserve(ctx, fableCall(1000))
					done <- err
				}()
				synctest.Wait()
				if len(done) > 0 {
					t.Fatalf("did not wait: %v", <-done)
				}
				tt.release(l, first, cancel)
				if err := <-done; !errors.Is(err, tt.want) {
					t.Errorf("Reserve = %v, want %v", err, tt.want)
				}
			})
		})
	}
}

func TestACacheMissCannotBreakTheCap(t *testing.T) {
	l := capped(1.5)
	reserve(t, l, fableCall(0)).Settle(lead, []event.Usage{usage(fable, event.Tokens{WriteShort: 100_000})})
	again := Call{Provider: "anthropic", Model: fable, PromptTokens: 100_000, CountedTokens: 100_000}
	if _, err := l.Reserve(t.Context(), again); !errors.Is(err, ErrBudget) {
		t.Errorf("Reserve = %v with $0.25 left for a prompt that costs $1.25 to write", err)
	}
}

func TestAnUnpricedModelIsUnknownAndCappedInTokens(t *testing.T) {
	l := New(NewPrices(nil), Limits{USD: 1, Tokens: 20_000}, nil)
	call := Call{Provider: "ollama", Model: "qwen3", PromptTokens: 5000, MinOutput: 2000, MaxOutput: 32_000}
	hold := reserve(t, l, call)
	if hold.MaxOutput != 13_000 {
		t.Errorf("MaxOutput = %d", hold.MaxOutput)
	}
	hold.Settle(worker, []event.Usage{{Provider: "ollama", Model: "qwen3", Tokens: event.Tokens{Input: 5000, Output: 8000}}})
	if _, err := l.Reserve(t.Context(), call); !errors.Is(err, ErrBudget) || !strings.Contains(err.Error(), "--budget-tokens") {
		t.Errorf("Reserve = %v, want ErrBudget with the words --budget-tokens", err)
	}
	reserve(t, l, fableCall(0)).Settle(lead, []event.Usage{usage(fable, event.Tokens{Input: 1000})})
	bill := l.Bill()
	if bill.CostUSD != nil {
		t.Errorf("total = %v, want unknown", *bill.CostUSD)
	}
	if bill.Lines[1].CostUSD != nil {
		t.Errorf("the unpriced line costs %v, want unknown", *bill.Lines[1].CostUSD)
	}
	if !near(&bill.KnownUSD, 0.01) {
		t.Errorf("known cost = %v, want 0.01", bill.KnownUSD)
	}
}

func TestAFreeModelIsNeverClamped(t *testing.T) {
	l := New(NewPrices(&config.Config{Prices: map[string]config.Price{"openai/" + luna: {}}}), Limits{USD: 0.01, Tokens: 1}, nil)
	if hold := reserve(t, l, lunaCall(900_000)); hold.MaxOutput != 32_000 {
		t.Errorf("MaxOutput = %d", hold.MaxOutput)
	}
}

func TestARenamedModelStillCountsInDollars(t *testing.T) {
	l := capped(10)
	reserve(t, l, fableCall(0)).Settle(lead, []event.Usage{{Provider: "local", Model: "another-name", Tokens: event.Tokens{Input: 100_000}}})
	if !near(new(l.Spent()), 1) || l.Bill().CostUSD != nil {
		t.Errorf("spent %v, bill %+v; want 1, and an unknown cost", l.Spent(), l.Bill())
	}
}

func TestAResumedSessionKeepsItsBillAndGetsAFreshBudget(t *testing.T) {
	past := usage(fable, event.Tokens{Input: 1})
	past.CostUSD = new(7.0)
	l := capped(1)
	l.Restore([]event.Event{lead.From(past), lead.From(event.Notice{})})
	reserve(t, l, fableCall(1000)).Settle(lead, []event.Usage{usage(fable, event.Tokens{Input: 1000})})
	if !near(l.Bill().CostUSD, 7.01) || !near(new(l.Spent()), 0.01) {
		t.Errorf("bill %v, spent %v; want 7.01 and 0.01", value(l.Bill().CostUSD), l.Spent())
	}
}
