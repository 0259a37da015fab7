package agent

import (
	"context"
	"errors"
	"sync/atomic"
)

// ErrPaused says that work was stopped so that the orchestrator can hear the user. Its calls are left open.
var ErrPaused = errors.New("paused")

// A Pauser stops the work that is under way, as an interrupt does, but without ending the run.
type Pauser struct {
	stop atomic.Pointer[context.CancelCauseFunc] // nil if no work is under way
}

// runKey leads from a context that can be paused to that of its run.
type runKey struct{}

// During returns [ErrPaused] if a pause stops the work. What the work leaves running in the background lasts as long as ctx.
func (p *Pauser) During(ctx context.Context, work func(context.Context) error) error {
	pausable, stop := context.WithCancelCause(context.WithValue(ctx, runKey{}, ctx))
	p.stop.Store(&stop)
	defer p.stop.Store(nil)
	err := work(pausable)
	if err != nil && ctx.Err() == nil && IsPaused(pausable) {
		return ErrPaused
	}
	return err
}

// Pause stops the work that is under way, if there is any. That work's context has ended when it returns.
func (p *Pauser) Pause() {
	if stop := p.stop.Load(); stop != nil {
		(*stop)(ErrPaused)
	}
}

// IsPaused reports whether a pause has ended the context.
func IsPaused(ctx context.Context) bool { return errors.Is(context.Cause(ctx), ErrPaused) }

// Unpaused returns the run's own context, for what could not be taken up again halfway. An interrupt still ends it.
func Unpaused(ctx context.Context) context.Context {
	if run, ok := ctx.Value(runKey{}).(context.Context); ok {
		return run
	}
	return ctx
}
