package project

import (
	"cmp"
	"context"
	"errors"
	"io"
	"slices"
	"time"

	"bungyo/internal/base/text"
	"bungyo/internal/event"
	"bungyo/internal/repo/check"
	"bungyo/internal/repo/workspace"
	"bungyo/internal/sandbox"
)

func (p *Checks) confined() bool { return p.options.Sandbox.Probe().Tier != sandbox.None }

// needsTrying reports whether another run could teach more. The user may have installed what
// was missing, and a lint's first run may have been slow only because it filled a cache.
func (c Check) needsTrying() bool {
	mayHaveBeenCold := c.Kind == Lint && c.slow() && c.Runs < 2
	return c.Verdict == "" || c.Verdict == check.Missing || mayHaveBeenCold
}

// Try starts to run the checks that are not known well enough, on the user's files in a copy of its own.
// It returns at once. What is cut short is tried by the next call.
func (p *Checks) Try() { p.startTrying(nil) }

func (p *Checks) pending() []Check {
	return slices.DeleteFunc(p.known().Checks, func(c Check) bool { return !c.needsTrying() })
}

// startTrying reports whether it began. If started is not nil, each test command
// first gets a moment in which to fail, and started is called after that.
func (p *Checks) startTrying(started func()) bool {
	if len(p.pending()) == 0 || !p.confined() {
		return false
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.stopTrying != nil {
		return false
	}
	ctx, cancel := context.WithCancel(context.Background())
	p.stopTrying = cancel
	p.trying.Go(func() {
		defer cancel()
		_ = p.try(ctx, started) // a copy that cannot be made is reported when work needs one
		p.mu.Lock()
		defer p.mu.Unlock()
		p.stopTrying = nil
	})
	return true
}

func (p *Checks) try(ctx context.Context, started func()) error {
	if started != nil {
		defer started() // also if no copy can be made
	}
	tree, err := p.options.Repo.Snapshot(ctx)
	if err != nil {
		return err
	}
	private, err := p.options.Repo.Acquire(ctx, tree)
	if err != nil {
		return err
	}
	defer private.Release()
	if started != nil {
		if err := p.tryStarts(ctx, private); err != nil {
			return err
		}
		started()
	}
	checks := p.pending()
	slices.SortStableFunc(checks, func(a, b Check) int { return cmp.Compare(a.Kind, b.Kind) }) // lints are the quicker
	for _, c := range checks {
		run, err := p.run(ctx, private, c.Named, p.options.Timeout)
		if err != nil {
			return err
		}
		p.Observe(run.Strict())
	}
	return nil
}

// tryStarts notes the results of the test commands that end at once.
func (p *Checks) tryStarts(ctx context.Context, private *workspace.Copy) error {
	for _, c := range p.pending() {
		if c.Kind != Test {
			continue
		}
		run, err := p.run(ctx, private, c.Named, p.startLimit)
		if err != nil {
			return err
		}
		if run.Verdict != check.TimedOut {
			p.Observe(run.Result)
		}
	}
	return nil
}

// Includes reports whether a command is one of the checks.
func (p *Checks) Includes(a event.Acceptance) bool {
	return slices.ContainsFunc(p.known().Checks, func(c Check) bool { return c.Command == a.Command })
}

// Stop ends the trying of checks, until the next [Checks.Try].
func (p *Checks) Stop() {
	if p == nil {
		return
	}
	p.mu.Lock()
	if p.stopTrying != nil {
		p.stopTrying()
	}
	p.mu.Unlock()
	p.trying.Wait()
}

// A Run is one run of a check.
type Run struct {
	check.Result
	// Rewritten are the files that a lint changed, and Left is the tree that holds them.
	Rewritten []string
	Left      workspace.Tree
}

// Clean reports whether a lint found nothing, and rewrote nothing.
func (r Run) Clean() bool { return r.Strict().Verdict == check.Passed }

// Strict returns the result, in which a lint that had to rewrite files has failed.
func (r Run) Strict() check.Result {
	if len(r.Rewritten) > 0 {
		r.Verdict = check.Failed
		r.Summary = "fail: it rewrites " + text.List(r.Rewritten, 3)
	}
	return r.Result
}

// RunLint runs one of [Checks.Lints] in a copy, for no longer than is quick. It leaves the copy's files as they were.
func (p *Checks) RunLint(ctx context.Context, private *workspace.Copy, command string) (Run, error) {
	return p.run(ctx, private, Named{Command: command, Kind: Lint}, Quick)
}

func (p *Checks) run(ctx context.Context, private *workspace.Copy, n Named, timeout time.Duration) (run Run, err error) {
	tree := private.Tree()
	confine := func(ctx context.Context, line string, output io.Writer) (sandbox.Result, error) {
		return p.options.Sandbox.Run(ctx, private.View(), sandbox.Command{Line: line, Timeout: timeout, Output: output})
	}
	if run.Result, err = check.Run(ctx, confine, event.Acceptance{Command: n.Command}, nil); err != nil {
		return run, err
	}
	if n.Kind == Test {
		return run, private.MoveTo(ctx, tree)
	}
	run.Left, err = private.Snapshot(ctx)
	if errors.Is(err, workspace.ErrTooLarge) { // that is output, such as a cache
		return run, private.MoveTo(ctx, tree)
	}
	if err != nil || run.Left == tree {
		return run, err
	}
	changes, err := p.options.Repo.Changes(ctx, tree, run.Left)
	if err != nil {
		return run, err
	}
	isOutput := func(c workspace.Change) bool { return c.Kind == workspace.Added }
	run.Rewritten = workspace.Paths(slices.DeleteFunc(changes, isOutput))
	return run, private.MoveTo(ctx, tree)
}
