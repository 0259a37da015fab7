package agent

import (
	"context"
	"math/rand/v2"
	"sync"
	"time"
)

// patience is how long a request with a [Pace] waits for a provider that refuses it at no charge.
const patience = time.Hour

// A Pace makes sessions back off together: while one waits to try a provider again, none sends it a request.
// The zero value is ready to use, and nil holds nothing back.
type Pace struct {
	mu    sync.Mutex
	until map[string]time.Time // by provider
}

func (p *Pace) holdBack(provider string, wait time.Duration) {
	if p == nil {
		return
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.until == nil {
		p.until = map[string]time.Time{}
	}
	if until := time.Now().Add(wait); until.After(p.until[provider]) {
		p.until[provider] = until
	}
}

// await returns once the provider may be asked. Those who wait wake at different times, so the first to fail holds back the rest.
func (p *Pace) await(ctx context.Context, provider string) error {
	for p != nil {
		p.mu.Lock()
		wait := time.Until(p.until[provider])
		p.mu.Unlock()
		if wait <= 0 {
			break
		}
		if err := sleep(ctx, wait+rand.N(time.Second)); err != nil {
			return err
		}
	}
	return nil
}

func sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(d):
		return nil
	}
}
