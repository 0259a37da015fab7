package agent

import (
	"cmp"
	"context"
	"math/rand/v2"
	"sync"
	"time"

	"bungyo/internal/llm"
)

// patience is how long a request with a [Pace] waits for a provider that refuses it at no charge.
const patience = time.Hour

// retries are failed attempts in a row.
type retries struct {
	failures, paid int
	since, next    time.Time
}

// add counts a failure, and returns the wait before the next attempt.
func (r *retries) add(failure *llm.Error) time.Duration {
	wait := min(firstBackoff<<min(r.failures, maxAttempts), maxBackoff)
	wait = cmp.Or(failure.RetryAfter, wait/2+rand.N(wait/2))
	r.failures++
	r.since = cmp.Or(r.since, time.Now())
	if next := time.Now().Add(wait); next.After(r.next) {
		r.next = next
	}
	return wait
}

func (r *retries) outlastPatience() bool { return r.next.Sub(r.since) > patience }

// A Pace makes sessions back off together: after a provider has failed one, none sends it a request for a while.
// The zero value is ready to use, and nil holds nothing back.
type Pace struct {
	mu        sync.Mutex
	providers map[string]retries // of all sessions
}

// failed holds the provider's requests back, and reports whether it has been down for too long to wait any more.
func (p *Pace) failed(provider string, failure *llm.Error) (down bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.providers == nil {
		p.providers = map[string]retries{}
	}
	all := p.providers[provider]
	all.add(failure)
	if down = all.outlastPatience(); down {
		all.next = time.Time{}
	}
	p.providers[provider] = all
	return down
}

// answered starts the count anew, so that one request which always fails does not slow all the others.
func (p *Pace) answered(provider string) {
	if p == nil {
		return
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if all, ok := p.providers[provider]; ok {
		p.providers[provider] = retries{next: all.next}
	}
}

// await returns once the provider may be asked. Those who wait wake at different times, so the first to fail holds back the rest.
func (p *Pace) await(ctx context.Context, provider string) error {
	for p != nil {
		p.mu.Lock()
		wait := time.Until(p.providers[provider].next)
		p.mu.Unlock()
		if wait <= 0 {
			break
		}
		if err := llm.Sleep(ctx, wait+rand.N(time.Second)); err != nil {
			return err
		}
	}
	return nil
}
