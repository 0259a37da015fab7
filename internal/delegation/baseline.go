package delegation

import (
	"context"
	"slices"

	"bungyo/internal/event"
	"bungyo/internal/repo/check"
	"bungyo/internal/repo/workspace"
)

// A setupFault is a check that cannot run here, whatever the implementer does.
type setupFault string

func (f setupFault) Error() string { return string(f) }

func baselineOf(results []check.Result, a event.Acceptance) *check.Result {
	if i := slices.IndexFunc(results, func(r check.Result) bool { return r.Acceptance == a }); i >= 0 {
		return &results[i]
	}
	return nil
}

// A baselineRun is the checks that have yet to run before any edit. It holds its own copy of
// the record's values, so that it can go on beside the implementer.
type baselineRun struct {
	base       workspace.Tree
	checks     []event.Acceptance
	borrowed   []event.Acceptance
	known      []check.Result
	willCreate func(path string) bool
}

func (d *delegation) baselineRun() baselineRun {
	r := &d.rec
	// The checks before a new one run again, since it may need what they build.
	checks := r.Brief.Acceptance
	for len(checks) > 0 && baselineOf(r.Baseline, checks[len(checks)-1]) != nil {
		checks = checks[:len(checks)-1]
	}
	return baselineRun{
		base: r.Base, checks: checks, borrowed: r.Borrowed, known: slices.Clone(r.Baseline), willCreate: d.scope().Reaches,
	}
}

// run returns the whole baseline, or a [setupFault].
func (b baselineRun) run(ctx context.Context, c checker) ([]check.Result, error) {
	if len(b.checks) == 0 {
		return b.known, nil
	}
	options := &c.manager.options
	if !options.Shell.Isolates() || slices.ContainsFunc(b.checks, options.Project.Includes) {
		options.Project.Stop() // it could disturb these checks, or would only repeat them
	}
	if err := c.workdir.renew(ctx, b.base, b.base); err != nil {
		return nil, err
	}
	var ran []check.Result
	var fault error
	for _, a := range b.checks {
		result, err := c.run(ctx, checkRun{step: "trying " + a.Command + " before any edit", acceptance: a})
		if err != nil {
			return nil, err
		}
		if baselineOf(b.known, a) != nil {
			continue
		}
		ran = append(ran, result)
		options.Project.Observe(result)
		reason, _ := check.SetupFault(result, b.willCreate)
		if reason != "" && !slices.Contains(b.borrowed, a) {
			fault = checkFault(result, reason)
			break
		}
	}
	if err := options.Runtime.Emit(c.origin.From(checksEvent(0, ran))); err != nil {
		return nil, err
	}
	return append(b.known, ran...), fault
}

// A setup is what is made ready beside the implementer's turn.
type setup struct {
	copy     *aside[struct{}]
	baseline *aside[[]check.Result]
}

// startSetup returns a context that ends, with the cause, if the set-up fails. The baseline has a copy
// of its own, so that edits need not wait for it, unless it needs what the implementer has downloaded.
func (d *delegation) startSetup(ctx context.Context) (_ context.Context, s setup, stop func()) {
	ctx, cancel := context.WithCancelCause(ctx)
	failing := func(err error) error {
		if err != nil {
			cancel(err)
		}
		return err
	}
	run, span, c := d.baselineRun(), d.rec.span(), d.checker()
	sharesCopy := d.workdir.usedNetwork
	if !sharesCopy {
		c.workdir = &workdir{copies: d.manager.copies}
	}
	s.baseline = startAside(ctx, func(ctx context.Context) ([]check.Result, error) {
		if !sharesCopy {
			defer c.workdir.release()
		}
		results, err := run.run(ctx, c)
		return results, failing(err)
	})
	s.copy = startAside(ctx, func(ctx context.Context) (struct{}, error) {
		if sharesCopy {
			<-s.baseline.done
		}
		return struct{}{}, failing(d.workdir.moveTo(ctx, span.From, span.To))
	})
	return ctx, s, func() {
		cancel(nil)
		s.baseline.stop()
		s.copy.stop()
	}
}

func checksEvent(round int, results []check.Result) event.Checks {
	checks := event.Checks{Round: round}
	for _, r := range results {
		checks.Results = append(checks.Results, event.Check{
			Command: r.Command, Passed: r.Verdict == check.Passed, Summary: r.Summary, Seconds: r.Seconds,
		})
	}
	return checks
}
