package delegation

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"bungyo/internal/agent"
	"bungyo/internal/brief"
	"bungyo/internal/check"
	"bungyo/internal/event"
	"bungyo/internal/sandbox"
	"bungyo/internal/text"
	"bungyo/internal/tools"
	"bungyo/internal/workspace"
)

const (
	// The same whole output this many times is circling. The same tests failing differently is progress.
	maxSameOutput = 3
	hintLimit     = 800 // bytes of a failure that a stuck report quotes
)

// check finds out what the implementer achieved, whatever it said.
func (d *delegation) check(ctx context.Context) (*agent.Result, error) {
	dropped, err := d.confine(ctx)
	if err != nil {
		return nil, err
	}
	if d.Solo {
		return nil, d.advance(event.Checking, stepLand, "")
	}
	if slices.Contains(d.Try.Failed, d.Tree) {
		return d.struggle(ctx, "it ended its turn on files that had already been turned down")
	}
	objection, err := d.objection(ctx)
	if err != nil {
		return nil, err
	}
	if objection != "" {
		d.Failure, d.Hint = objection, objection
		return d.sendBack(ctx, dropped)
	}
	passed, checks, err := d.runChecks(ctx)
	switch {
	case err != nil:
		return d.faulted(err)
	case !passed:
		return d.sendBack(ctx, dropped, checks)
	}
	if d.Flags, err = d.flags(ctx); err != nil {
		return nil, err
	}
	if d.Try.Trouble != "" {
		d.remark("The implementer was stopped (" + d.Try.Trouble + "), so the work may be incomplete.")
	}
	d.Try.Trouble = ""
	d.Failure, d.Hint, d.Conflicts, d.Page = "", "", nil, 0
	return nil, d.advance(event.Checking, stepShow, "", checks)
}

// sendBack returns the latest failure to the implementer, unless it is getting nowhere.
func (d *delegation) sendBack(ctx context.Context, dropped []string, with ...event.Event) (*agent.Result, error) {
	if len(dropped) > 0 {
		d.Failure += "\n\nThese changes were dropped first, because the brief does not let you make them: " + list(dropped)
	}
	d.Try.Failed = append(d.Try.Failed, d.Tree)
	why := d.Try.Trouble
	if len(with) > 0 {
		var digests []string
		for _, r := range d.Results {
			digests = append(digests, r.Digest)
		}
		output := strings.Join(digests, "")
		d.Try.Outputs = append(d.Try.Outputs, output)
		if others := slices.DeleteFunc(slices.Clone(d.Try.Outputs), func(o string) bool { return o == output }); len(d.Try.Outputs)-len(others) >= maxSameOutput {
			why = fmt.Sprintf("the checks gave the same output %d times", maxSameOutput)
		}
	}
	if len(d.Try.Failed) >= d.MaxRounds {
		why = "the checks still failed after " + text.Count(len(d.Try.Failed), "round")
	}
	if why != "" {
		if err := d.Emit(with...); err != nil {
			return nil, err
		}
		return d.struggle(ctx, why)
	}
	d.Message = d.Failure
	return nil, d.advance(event.Working, stepWork, "", with...)
}

// confine drops every change outside the brief's writes, and returns their paths.
func (d *delegation) confine(ctx context.Context) (dropped []string, err error) {
	changes, err := d.Repo.Changes(ctx, d.Base, d.Tree)
	if err != nil {
		return nil, err
	}
	scope := d.scope()
	for _, c := range changes {
		if !scope.Allows(c.Path) {
			dropped = append(dropped, c.Path)
		}
	}
	if len(dropped) > 0 {
		d.remark("Changes outside writes were dropped: " + list(dropped))
		d.Tree, err = d.Repo.Overlay(ctx, d.Tree, d.Base, dropped)
	}
	return dropped, err
}

func (d *delegation) remark(text string) { d.Remarks = brief.Union(d.Remarks, []string{text}) }

// runChecks runs the acceptance commands on the work, and returns the event that
// reports them. A check that rewrites files in scope, as a formatter does, has not
// passed on the tree that it leaves: that tree becomes the work, and is checked once more.
func (d *delegation) runChecks(ctx context.Context) (passed bool, report event.Event, err error) {
	// What a command left under ignored paths will not land, so the checks must not
	// find it. A dependency that the user let it fetch has to stay.
	cleaned := d.soiled && !d.fetched
	if cleaned {
		d.release()
	} else if d.fetched {
		d.remark("The checks ran with whatever the implementer installed over the network.")
	}
	if d.Baseline, err = d.prepare(ctx, d.origin(), d.preparation()); err != nil {
		return false, report, err
	}
	d.Round, d.Spilled = d.Round+1, nil
	var rewritten []string
	for range 2 {
		if d.Results, err = d.runOnce(ctx); err != nil {
			return false, report, err
		}
		if rewritten, err = d.adoptRewrites(ctx); err != nil {
			return false, report, err
		}
		if len(rewritten) == 0 {
			break
		}
	}
	report = d.origin().From(checksEvent(d.Round, d.Results))
	d.describeFailures()
	if d.Failure != "" && cleaned {
		d.Failure += "\n\nThe checks ran without anything that your commands wrote to ignored paths. If they need it, ask."
	}
	if d.Failure == "" && len(rewritten) > 0 {
		return false, report, setupFault("the checks rewrite " + list(rewritten) + " on every run, so no tree can be said to have passed them")
	}
	return d.Failure == "", report, nil
}

func (d *delegation) runOnce(ctx context.Context) (results []check.Result, err error) {
	d.at = "" // moving even to the same tree makes its changes newer than any build
	if err := d.hold(ctx, d.Tree); err != nil {
		return nil, err
	}
	d.at = "" // a check may write
	for _, a := range d.Brief.Acceptance {
		d.Step(d.origin(), "checking "+a.Command)
		r, err := d.Shell.Check(ctx, d.copy.View(), d.origin(), a, baselineOf(d.Baseline, a))
		if err = cmp.Or(err, d.Room()); err != nil {
			return nil, err
		}
		// Only this tier closes loopback too, so that a sound new test cannot listen.
		if r.Verdict == check.NeedsNetwork && d.Shell.Sandbox.Probe().Tier == sandbox.Reduced {
			return nil, d.fault(r, r.Summary)
		}
		// No round would help: the brief excuses all that failed, but this command may hide more.
		if a.NoNewFailures && r.Verdict != check.Passed && r.Incomplete != "" && r.FailedBefore(baselineOf(d.Baseline, a)) {
			return nil, d.fault(r, r.Summary)
		}
		results = append(results, r)
	}
	return results, nil
}

// adoptRewrites takes into the work what the checks did to files in scope, and
// returns those. A file that they created is mere output, unless the brief names
// it or it says that it is generated.
func (d *delegation) adoptRewrites(ctx context.Context) (adopted []string, err error) {
	after, err := d.copy.Snapshot(ctx)
	if errors.Is(err, workspace.ErrTooLarge) {
		return nil, setupFault("the checks leave too much behind: " + err.Error())
	}
	if d.at = after; err != nil || after == d.Tree {
		return nil, err
	}
	changes, err := d.Repo.Changes(ctx, d.Tree, after)
	if err != nil {
		return nil, err
	}
	var output []string
	scope := d.scope()
	for _, c := range changes {
		switch {
		case c.Kind == workspace.Added && !d.isProduct(ctx, after, c):
			output = append(output, c.Path)
		case scope.Allows(c.Path):
			adopted = append(adopted, c.Path)
		default:
			d.Spilled = brief.Union(d.Spilled, []string{c.Path})
		}
	}
	if len(output) > 0 {
		d.remark("The checks create these, which will not land unless writes names them: " + list(output))
	}
	if len(adopted) > 0 {
		d.Tree, err = d.Repo.Overlay(ctx, d.Tree, after, adopted)
	}
	return adopted, err
}

func (d *delegation) isProduct(ctx context.Context, tree workspace.Tree, c workspace.Change) bool {
	scope := d.scope()
	if slices.Contains(scope, c.Path) {
		return true
	}
	if c.Binary || !scope.Allows(c.Path) {
		return false
	}
	content, err := d.Repo.ReadFile(ctx, tree, c.Path)
	return err == nil && check.Generated(c.Path, content)
}

// describeFailures sets Failure and Hint from the latest results.
func (d *delegation) describeFailures() {
	var failures []string
	d.Hint = ""
	for _, r := range d.Results {
		if r.Verdict == check.Passed {
			continue
		}
		failure := fmt.Sprintf("`%s`: %s\n%s", r.Command, r.Summary, d.logs.Excerpt(r.Log, tools.OutputLimit))
		if before := baselineOf(d.Baseline, r.Acceptance); r.FailedBefore(before) || before != nil && before.Verdict != check.Passed && before.Digest == r.Digest {
			failure += "\nThis failed before any edit too. If the failure has nothing to do with the brief, ask; do not work around it."
		}
		if failures = append(failures, failure); d.Hint == "" {
			d.Hint = r.Log.Excerpt(hintLimit)
		}
	}
	d.Failure = strings.Join(failures, "\n\n")
}
