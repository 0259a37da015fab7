package delegation

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"bungyo/internal/check"
	"bungyo/internal/event"
	"bungyo/internal/text"
	"bungyo/internal/workspace"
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

// A preparation is what the copy must be made ready for. It is a value of its
// own so that it can go on beside the implementer's first request.
type preparation struct {
	base, tree workspace.Tree
	acceptance []event.Acceptance
	baseline   []check.Result
	willCreate func(path string) bool
}

func (d *delegation) preparation() preparation {
	return preparation{d.Base, d.Tree, d.Brief.Acceptance, slices.Clone(d.Baseline), d.scope().Reaches}
}

// prepare runs each check that has not yet been run before any edit, and leaves
// the copy holding the work. It returns the whole baseline, or a [setupFault].
func (d *delegation) prepare(ctx context.Context, origin event.Origin, p preparation) ([]check.Result, error) {
	var ran []check.Result
	var fault error
	for _, a := range p.acceptance {
		if baselineOf(p.baseline, a) != nil {
			continue
		}
		if err := d.hold(ctx, p.base); err != nil {
			return nil, err
		}
		d.at = "" // a check may write
		d.Step(origin, "trying "+a.Command+" before any edit")
		result, err := d.Shell.Check(ctx, d.copy.View(), origin, a, nil)
		if err = cmp.Or(err, d.Room()); err != nil {
			return nil, err
		}
		ran = append(ran, result)
		if reason, found := check.SetupFault(result, p.willCreate); found {
			fault = d.fault(result, reason)
			break
		}
	}
	if len(ran) > 0 {
		if err := d.Emit(origin.From(checksEvent(0, ran))); err != nil {
			return nil, err
		}
	}
	if fault != nil {
		return nil, fault
	}
	return append(p.baseline, ran...), d.hold(ctx, p.tree)
}

func (d *delegation) fault(r check.Result, reason string) setupFault {
	fault := fmt.Sprintf("`%s`: %s", text.Line(r.Command, commandWidth), reason)
	if r.Verdict == check.NeedsNetwork {
		fault += ". The user has not approved the network for it (--allow-network does). " + d.Shell.Sandbox.Probe().Advice
	}
	return setupFault(strings.TrimSpace(fault))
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
