package delegation

import (
	"context"
	"slices"
	"strings"

	"bungyo/internal/event"
	"bungyo/internal/repo/check"
	"bungyo/internal/repo/workspace"
)

// A setupFault is a check that cannot run here, whatever the implementer does.
type setupFault string

func (f setupFault) Error() string { return string(f) }

func checkFault(r check.Result, reason string) setupFault {
	fault := quoted(r.Command) + ": " + reason
	if r.Verdict == check.Refused {
		fault += ". Only the user can allow that: tell them, or choose a check that does without it"
	}
	return setupFault(strings.TrimSpace(fault))
}

func baselineOf(results []check.Result, a event.Acceptance) *check.Result {
	if i := slices.IndexFunc(results, func(r check.Result) bool { return r.Acceptance == a }); i >= 0 {
		return &results[i]
	}
	return nil
}

// planBaseline returns a function that runs what the baseline lacks, and returns all of it or a [setupFault].
// That function does not use the record, so it can go on beside the implementer.
func (d *delegation) planBaseline() func(context.Context, *workdir) ([]check.Result, error) {
	d.recallBaseline()
	base, known, borrowed, scope := d.rec.Base, slices.Clone(d.rec.Baseline), d.rec.Borrowed, d.scope()
	// The checks before a new one run again, since it may need what they build.
	checks := d.rec.Brief.Acceptance
	for len(checks) > 0 && baselineOf(known, checks[len(checks)-1]) != nil {
		checks = checks[:len(checks)-1]
	}
	return func(ctx context.Context, w *workdir) (ran []check.Result, fault error) {
		if len(checks) == 0 {
			return known, nil
		}
		project := d.options.Project
		if !d.options.Shell.Isolates() || slices.ContainsFunc(checks, project.Includes) {
			project.Stop() // it could disturb these checks, or would only repeat them
		}
		if err := w.renew(ctx, workspace.Span{From: base, To: base}, ""); err != nil {
			return nil, err
		}
		for _, a := range checks {
			result, err := w.check(ctx, checkRun{step: "trying " + a.Command + " before any edit", acceptance: a})
			if err != nil {
				return nil, err
			}
			if baselineOf(known, a) != nil {
				continue
			}
			ran = append(ran, result)
			project.Observe(result)
			if reason, _ := check.SetupFault(result, scope.Reaches); reason != "" && !slices.Contains(borrowed, a) {
				fault = checkFault(result, reason)
				break
			}
		}
		if err := d.emit(w.origin.From(checksEvent(0, ran))); err != nil {
			return nil, err
		}
		return append(known, ran...), fault
	}
}

// runBaseline runs, in the delegation's own copy, what the baseline still lacks.
func (d *delegation) runBaseline(ctx context.Context) error {
	baseline, err := d.planBaseline()(ctx, d.workdir)
	if err == nil {
		d.rec.baselined(baseline)
	}
	return err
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
