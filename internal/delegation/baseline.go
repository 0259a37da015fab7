package delegation

import (
	"cmp"
	"context"
	"os"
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

// A preparation is what the copy must be made ready for. It holds its own copy of
// the record's values, so that it can go on beside the implementer's first request.
type preparation struct {
	origin     event.Origin
	span       workspace.Span
	acceptance []event.Acceptance
	baseline   []check.Result
	willCreate func(path string) bool
}

func (d *delegation) preparation() preparation {
	return preparation{
		origin:     d.origin(),
		span:       d.rec.span(),
		acceptance: d.rec.Brief.Acceptance,
		baseline:   slices.Clone(d.rec.Baseline),
		willCreate: d.scope().Reaches,
	}
}

// A setup is a preparation that is running in the background.
type setup struct {
	cancel   context.CancelCauseFunc
	done     chan struct{}
	baseline []check.Result
	err      error
}

// startSetup returns a context that ends, with the cause, if the preparation fails.
func (d *delegation) startSetup(ctx context.Context) (context.Context, *setup) {
	ctx, cancel := context.WithCancelCause(ctx)
	s := &setup{cancel: cancel, done: make(chan struct{})}
	p := d.preparation()
	go func() {
		defer close(s.done)
		s.baseline, s.err = d.prepare(ctx, p)
		if s.err != nil {
			cancel(s.err)
		}
	}()
	return ctx, s
}

func (s *setup) wait() (baseline []check.Result, err error) {
	<-s.done
	return s.baseline, s.err
}

func (s *setup) stop() {
	s.cancel(nil)
	<-s.done
}

// prepare runs each check that has not yet been run before any edit, and leaves
// the copy holding the work. It returns the whole baseline, or a [setupFault].
func (d *delegation) prepare(ctx context.Context, p preparation) ([]check.Result, error) {
	var ran []check.Result
	var fault error
	// The checks before a new one run again, since it may need what they build.
	checks := p.acceptance
	for len(checks) > 0 && baselineOf(p.baseline, checks[len(checks)-1]) != nil {
		checks = checks[:len(checks)-1]
	}
	if len(checks) > 0 {
		if err := d.workdir.renew(ctx, p.span.From, p.span.From); err != nil {
			return nil, err
		}
	}
	for _, a := range checks {
		result, err := d.runCheck(ctx, p.origin, "trying "+a.Command+" before any edit", a, nil)
		if err != nil {
			return nil, err
		}
		if baselineOf(p.baseline, a) != nil {
			continue
		}
		ran = append(ran, result)
		reason, _ := check.SetupFault(result, p.willCreate)
		reason = cmp.Or(reason, check.FailFastFault(result, os.DirFS(d.repo.Root())))
		if reason != "" {
			fault = checkFault(result, reason)
			break
		}
	}
	if len(ran) > 0 {
		if err := d.emit(p.origin.From(checksEvent(0, ran))); err != nil {
			return nil, err
		}
	}
	if fault != nil {
		return nil, fault
	}
	return append(p.baseline, ran...), d.workdir.moveTo(ctx, p.span.From, p.span.To)
}

// runCheck runs one acceptance command in the copy as it is.
func (d *delegation) runCheck(
	ctx context.Context,
	origin event.Origin,
	step string,
	a event.Acceptance,
	baseline *check.Result,
) (check.Result, error) {
	d.workdir.markChanged()
	d.workdir.ranChecks = true
	defer func() { d.workdir.checkRuns = append(d.workdir.checkRuns, checkRun{origin, step, a, baseline}) }()
	d.options.Runtime.Show(origin, event.Step{Kind: event.Executing, Text: step})
	if a.Host {
		return d.checkOutside(ctx, origin, a, baseline)
	}
	result, err := d.options.Shell.Check(ctx, checkCopy{d}, origin, a, baseline)
	return result, cmp.Or(err, d.options.Runtime.CheckSpace())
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
