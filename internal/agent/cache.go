package agent

import (
	"context"
	"slices"
	"time"

	"bungyo/internal/agent/ledger"
	"bungyo/internal/event"
	"bungyo/internal/llm"
)

const (
	// renewEarly leaves a renewal time to arrive before the entry expires.
	renewEarly = 30 * time.Second
	// Providers cache no shorter prompt.
	minCachedTokens = 512
	// Every model that takes cache markers caches a prompt of this size.
	alwaysCachedTokens = 4096
	// A read that falls short by no more than this is a hit, since some providers cache in whole blocks.
	cacheSlack = 256
)

// missedCache reports whether a request that had been sent before was paid for again.
func missedCache(u event.Usage) bool {
	markersIgnored := u.Input == u.Prompt() && u.Input >= alwaysCachedTokens
	return !u.Estimated && (markersIgnored || u.WriteShort+u.WriteLong > cacheSlack)
}

// cached reports whether the provider should still have the latest request cached.
// It does not after a batch, a resume, or a sleep of this machine.
func (a *Agent) cached() bool {
	return a.last.Model != "" && !a.last.Cheap && time.Now().Round(0).Sub(a.sent) < a.Model.Traits.CacheTTL
}

// KeepWarm renews the cache entry of a user-facing agent's latest request until stop
// is called. It gives up once the renewals have cost what rewriting the entry
// would, so no wait costs more than twice the best that foresight could do.
func (a *Agent) KeepWarm(ctx context.Context) (stop func()) {
	rate, priced := a.runtime().Prices.Rate(a.Model.Provider, a.Model.Name)
	tokens := a.Size()
	fellBack := a.answeredBy == a.Model.Fallback && a.answeredBy != "" // the entry is then another model's
	if !a.UserFacing || fellBack || a.Model.Traits.CacheTTL == 0 || !priced || rate.CacheRead <= 0 || tokens < minCachedTokens {
		return func() {}
	}
	waiting, cancel := context.WithCancel(ctx)
	done := make(chan struct{})
	go func() {
		defer close(done)
		for range int((rate.WriteShort - rate.CacheRead) / rate.CacheRead) {
			due := a.sent.Add(a.Model.Traits.CacheTTL - renewEarly)
			if llm.Sleep(waiting, time.Until(due)) != nil || !a.cached() || !a.renew(ctx, waiting, tokens) {
				return
			}
		}
	}()
	return func() {
		cancel()
		<-done
	}
}

// renew reports whether the entry was renewed. A failure costs only a later
// rewrite, so it is not an error. A renewal that has been sent is seen through
// even if the wait ends, so that its cost is known.
func (a *Agent) renew(ctx, waiting context.Context, tokens int) bool {
	hold, err := a.runtime().Ledger.Reserve(waiting, ledger.Call{
		Provider: a.Model.Provider, Model: a.Model.Name, PromptTokens: tokens, CountedTokens: tokens,
	})
	if err != nil {
		return false
	}
	ctx, cancel := context.WithTimeout(ctx, renewEarly)
	defer cancel()
	req := a.last
	if req.EndsReadOnce() {
		req.Messages = req.Messages[:len(req.Messages)-1] // it is not cached, and would be paid for in full
	}
	req.KeepAlive = true
	req.MaxOutput = 0
	start := time.Now()
	reply, err := a.Model.Client.Send(ctx, req)
	events := a.settle(hold, reply.Usage, start, true, event.KeepAlive)
	missed := slices.ContainsFunc(reply.Usage, missedCache)
	if missed && a.runtime().Ledger.NoteCacheMiss() {
		events = append(events, event.Warning(
			"a keep-alive missed the cache of "+a.Model.Name+", and paid the full price; `bungyo demo --live` checks the cache"))
	}
	if a.runtime().Emit(events...) != nil || err != nil || missed { // after a miss, each renewal would pay in full
		return false
	}
	a.sent = start
	return true
}
