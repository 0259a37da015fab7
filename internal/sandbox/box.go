package sandbox

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
)

// A Box is one sandbox that the commands of one view share, so that what one leaves running is there for the next.
// It starts with its first command. It ends with End, or with this process, however that ends.
// The zero value is ready, and it is safe for concurrent use.
type Box struct {
	mu  sync.Mutex // held through a command
	job *job       // nil while it is not started
	// stopped says why processes were ended that no result has told of yet.
	stopped string
}

// End kills all that runs in the box, and waits until nothing does. A later command starts it again, and its result
// says why. b may be nil.
func (b *Box) End(why string) error {
	if b == nil {
		return nil
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.end(context.Background(), why)
}

// Close is [Box.End] for a box that is no longer needed. What it could not tidy goes with the copy.
func (b *Box) Close() { _ = b.End("") }

// Busy reports whether the latest command left something running.
func (b *Box) Busy() bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.job != nil && len(b.job.running) > 0
}

func (b *Box) end(ctx context.Context, why string) error {
	j := b.job
	if j == nil {
		return nil
	}
	b.job = nil
	j.stop(ctx)
	if excess := j.excess.Load(); excess != nil {
		b.stopped = *excess
	} else if len(j.running) > 0 {
		b.stopped = why
	}
	return j.finish()
}

// runInBox runs the command of a job that has not started: in its box as it is if that will do, or else in a new one.
func runInBox(ctx context.Context, next *job) (result Result, err error) {
	command := next.command
	if err := cmp.Or(ctx.Err(), CheckLine(command.Line)); err != nil {
		return Result{}, err
	}
	b := cmp.Or(command.Box, &Box{})
	b.mu.Lock()
	defer b.mu.Unlock()
	if why := b.whyUnfit(command); why != "" {
		if err := b.end(ctx, why); err != nil {
			return Result{}, err
		}
	}
	if b.job == nil {
		b.job = next
		if err := next.start(ctx); err != nil {
			return Result{}, errors.Join(fmt.Errorf("prepare the sandbox: %w", err), b.end(ctx, ""))
		}
	}
	result, err = b.job.run(ctx, command)
	owesCopy := b.job.altersCopy && len(result.Running) == 0
	if b.job.link.hasEnded() || owesCopy {
		err = errors.Join(err, b.end(ctx, "the sandbox was killed"))
		result.Running = nil // they may have been listed just before the end
		result.Pages = nil
	}
	result.Stopped = b.stopped
	b.stopped = ""
	return result, err
}

// whyUnfit says why a command cannot run in the box as it is, if that is so. A box's access is fixed when it starts.
// One that could download serves later commands too, but only while that keeps a process alive.
func (b *Box) whyUnfit(c Command) string {
	if b.job == nil {
		return ""
	}
	first := b.job.command
	needsMore := (c.Online && !first.Online) || (c.Network && !first.Network)
	needsLess := (first.Online && !c.Online) || (first.Network && !c.Network)
	switch {
	case b.job.link.hasEnded():
		return "the sandbox was killed"
	case needsMore, !slices.Equal(c.Hosts, first.Hosts), needsLess && len(b.job.running) == 0:
		return "the sandbox started again with other network access"
	}
	return ""
}
