package agent

import (
	"context"
	"fmt"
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
	// Every model that takes cache markers caches a prompt of this size, and keeps it for this long.
	alwaysCachedTokens = 4096
	shortestCacheTTL   = 5 * time.Minute
	// A read that falls short by no more than this is a hit, since some providers cache in whole blocks.
	cacheSlack = 256
)

// A cacheEntry is the start of the conversation that the provider should have cached.
type cacheEntry struct{ messages, tokens int }

// cacheable returns how much of a prompt the next request should be able to read from the cache.
func cacheable(u event.Usage) int {
	if u.Input == u.Prompt() && u.Input >= alwaysCachedTokens { // the markers were ignored
		return u.Input
	}
	return u.Prompt() - u.Input
}

// expectedRead returns the tokens that a request should read from the cache, if it is a review, or else 0.
func (a *Agent) expectedRead(req *llm.Request) int {
	last := len(req.Messages) - 1
	isReview := req.Messages[last].Branch != nil || req.Messages[last].Topic.Page > 0
	fresh := time.Now().Round(0).Sub(a.sent) < shortestCacheTTL-renewEarly/2
	voided := req.HasImages() != a.last.HasImages() // a conversation's first image voids its cached messages
	if !isReview || !fresh || voided || last < a.entry.messages {
		return 0
	}
	return a.entry.tokens
}

// noteCache notes what an answered request has left in the cache, and returns a warning if it read too little.
func (a *Agent) noteCache(req *llm.Request, usage []event.Usage, expected int) []event.Event {
	marked := a.Model.Traits.Breakpoints && !req.Cheap
	if !marked || len(usage) != 1 || usage[0].Estimated || usage[0].Model != req.Model {
		a.entry = cacheEntry{}
		return nil
	}
	a.entry = cacheEntry{messages: len(req.Messages), tokens: cacheable(usage[0])}
	if req.EndsReadOnce() {
		a.entry = cacheEntry{messages: len(req.Messages) - 1, tokens: usage[0].CacheRead} // the next branch replaces this one
	}
	warning, _ := a.cacheMiss("a review", usage[0], expected)
	return warning
}

// cacheMiss reports whether a request read less than was expected. The first miss also gives a warning.
func (a *Agent) cacheMiss(what string, u event.Usage, expected int) (warning []event.Event, missed bool) {
	missed = u.CacheRead < expected-cacheSlack
	if missed && a.runtime().Ledger.NoteCacheMiss() {
		warning = append(warning, a.Transcript.Origin.From(event.Notice{Warning: true, Text: fmt.Sprintf(
			"%s read %d of about %d tokens from the cache of %s, and paid the full price for the rest; "+
				"`bungyo demo --live` checks the cache", what, u.CacheRead, expected, a.Model.Name)}))
	}
	return warning, missed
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
	missed := false
	if len(reply.Usage) == 1 && !reply.Usage[0].Estimated {
		var warning []event.Event
		warning, missed = a.cacheMiss("a keep-alive", reply.Usage[0], cacheable(reply.Usage[0]))
		events = append(events, warning...)
	}
	if a.runtime().Emit(events...) != nil || err != nil || missed { // after a miss, each renewal would pay in full
		return false
	}
	a.sent = start
	return true
}
