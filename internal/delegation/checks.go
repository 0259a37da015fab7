package delegation

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"bungyo/internal/agent"
	"bungyo/internal/agent/tools"
	"bungyo/internal/base/disk"
	"bungyo/internal/base/text"
	"bungyo/internal/event"
	"bungyo/internal/repo/check"
	"bungyo/internal/repo/toolchain"
	"bungyo/internal/repo/workspace"
)

const (
	// The same whole output this many times shows no progress. The same tests failing differently is progress.
	maxSameOutput = 3
	hintLimit     = 800 // bytes of a failure that a stuck report quotes
	// The checks run again after they rewrite the work, and once more without what they rewrite every time.
	maxCheckRuns = 3

	tooMuchOutput = "the checks leave too much behind: "
)

// check finds out what the implementer achieved, whatever it said.
func (d *delegation) check(ctx context.Context) (*agent.Result, error) {
	if err := d.dropOutOfScope(ctx); err != nil {
		return nil, err
	}
	dropped := d.rec.Dropped
	onlyDisputed := len(d.rec.Feedback.Disputes) > 0 && d.rec.Tree == d.rec.Review.Seen
	mayEndOtherwise := d.workdir.mayHaveInstalled || d.rec.Dispute != "" || onlyDisputed
	if slices.Contains(d.rec.Worker.Streak.Trees, d.rec.Tree) && !mayEndOtherwise {
		return d.escalate(ctx, whySameTree)
	}
	objection, err := d.objection(ctx)
	if err != nil {
		return nil, err
	}
	if objection != "" {
		return d.sendBack(ctx, attempt{Tree: d.rec.Tree, Failure: objection + droppedNote(dropped), Hint: objection})
	}
	if d.rec.checked() && !d.workdir.mayHaveInstalled { // it only disputed, or had nothing to change
		d.rec.passed(d.rec.Attempt)
		return nil, d.advance("")
	}
	a, err := d.attemptWork(ctx)
	if err != nil {
		return d.faulted(err)
	}
	if !a.Passed {
		a.Failure += droppedNote(dropped)
	}
	return d.conclude(ctx, a)
}

// conclude sends failed work back, and lets work that has passed go on.
func (d *delegation) conclude(ctx context.Context, a attempt) (*agent.Result, error) {
	ran := d.origin().From(checksEvent(d.rec.Round, slices.Concat(a.Results, a.Lints)))
	if !a.Passed {
		return d.sendBack(ctx, a, ran)
	}
	if trouble := d.rec.Worker.Last.Trouble; trouble != "" {
		d.rec.remark("The implementer was stopped (" + trouble + "), so the work may be incomplete.")
	}
	d.rec.passed(a)
	return nil, d.advance("", ran)
}

// sendBack returns a failure to the implementer, unless it is getting nowhere.
func (d *delegation) sendBack(ctx context.Context, a attempt, with ...event.Event) (*agent.Result, error) {
	d.rec.failed(a)
	streak := d.rec.Worker.Streak
	why := d.rec.Worker.Last.Trouble
	sameOutputs := slices.DeleteFunc(slices.Clone(streak.Outputs), func(output string) bool { return output != outputOf(a.Results) })
	switch {
	case len(streak.Trees) >= d.options.MaxRounds:
		why = "the checks still failed after " + text.Count(len(streak.Trees), "round")
	case len(a.Results) > 0 && len(sameOutputs) >= maxSameOutput:
		why = fmt.Sprintf("the checks gave the same output %d times", maxSameOutput)
	}
	if why == "" {
		return nil, d.advance("", with...)
	}
	if err := d.emit(with...); err != nil {
		return nil, err
	}
	return d.escalate(ctx, why)
}

// outputOf identifies the whole output of a round of checks.
func outputOf(results []check.Result) string {
	var digests strings.Builder
	for _, r := range results {
		digests.WriteString(r.Digest)
	}
	return digests.String()
}

// takeFiles makes these paths of the work as they are in another tree.
func (d *delegation) takeFiles(ctx context.Context, from workspace.Tree, paths []string) error {
	tree, err := d.repo.Overlay(ctx, d.rec.Tree, from, paths)
	if err == nil {
		d.rec.Tree = tree
	}
	return err
}

// runChecks runs the brief's checks on the work, and then the project's lints. If one formats it, all run once more.
func (d *delegation) runChecks(ctx context.Context, mayFormat bool) (attempt, error) {
	a, err := d.runAcceptance(ctx)
	if err != nil {
		return a, err
	}
	formatted, err := d.lint(ctx, &a, mayFormat)
	if err == nil && formatted {
		return d.runChecks(ctx, false)
	}
	a.Passed = a.Failure == ""
	return a, err
}

// runAcceptance runs the acceptance commands on the work. A check that rewrites files in
// scope, as a formatter does, has not passed on the tree that it leaves: that tree
// becomes the work, and is checked once more.
func (d *delegation) runAcceptance(ctx context.Context) (attempt, error) {
	if err := d.collectTrials(ctx); err != nil { // one run at a time, and in the copy whose caches are warm
		return attempt{}, err
	}
	cleaned, err := d.workdir.wroteIgnored(ctx)
	if err != nil {
		return attempt{}, err
	}
	if d.workdir.usedNetwork {
		d.rec.remark("The checks ran with whatever the implementer installed over the network.")
	}
	if err := d.runBaseline(ctx); err != nil {
		return attempt{}, err
	}
	d.rec.Round++

	a := attempt{Request: d.rec.Request, Downloaded: d.workdir.usedNetwork}
	var rewritten, output []string
	written := d.rec.Tree
	for run := range maxCheckRuns {
		if a.Results, err = d.runEachCheck(ctx); err != nil {
			return attempt{}, err
		}
		if rewritten, err = d.adoptRewrites(ctx, &a, output); err != nil {
			return attempt{}, err
		}
		rewritesWorkAgain := run > 0 && slices.ContainsFunc(rewritten, d.isWork)
		if len(rewritten) == 0 || rewritesWorkAgain {
			break
		}
		if run > 0 { // a report or a database, which differs after every run
			output = text.Union(output, rewritten)
			if err := d.dropOutput(ctx, written, rewritten); err != nil {
				return attempt{}, err
			}
		}
	}
	if len(a.failures()) == 0 && len(rewritten) > 0 {
		return attempt{}, setupFault("the checks rewrite " + list(rewritten) + " on every run, so no tree can be said to have passed them")
	}
	a.Tree = d.rec.Tree
	a.Inexcusable = len(rewritten) > 0
	for _, r := range a.failures() {
		d.addFailure(&a, "`"+r.Command+"`", r)
	}
	if names := d.checksImages(); a.Failure != "" && len(names) > 0 {
		a.Failure += "\n\nThe checks left images, which you can read as out:NAME: " + text.List(names, mostImagesListed)
	}
	if a.Failure != "" && cleaned {
		a.Failure += "\n\nThe checks ran without anything that your commands wrote to ignored paths. If they need it, ask."
	}
	return a, nil
}

// addFailure adds a failed check, under a title, to what the implementer is told of an attempt.
func (d *delegation) addFailure(a *attempt, title string, r check.Result) {
	a.Failure = strings.TrimSpace(fmt.Sprintf("%s\n\n%s: %s\n%s", a.Failure, title, r.Summary, d.logs.Excerpt(r.Log, tools.OutputLimit)))
	a.Hint = cmp.Or(a.Hint, r.Log.Excerpt(hintLimit))
}

// isWork reports whether a file that the checks rewrite on every run is more than their output.
func (d *delegation) isWork(path string) bool {
	return toolchain.IsSource(path) || slices.Contains(d.scope(), path)
}

func (d *delegation) runEachCheck(ctx context.Context) (results []check.Result, err error) {
	if err := cmp.Or(disk.Remove(d.checksOut()), d.workdir.renew(ctx, d.rec.span(), d.checksOut())); err != nil {
		return nil, err
	}
	for _, a := range d.rec.Brief.Acceptance {
		before := baselineOf(d.rec.Baseline, a)
		r, err := d.workdir.check(ctx, checkRun{step: "checking " + a.Command, acceptance: a, baseline: before})
		if err != nil {
			return nil, err
		}
		if before.Recalled() && r.MayPredateWork() { // memory cannot say whether it does
			d.rec.Baseline = slices.DeleteFunc(d.rec.Baseline, check.Result.Recalled)
			if err := d.runBaseline(ctx); err != nil {
				return nil, err
			}
			return d.runEachCheck(ctx)
		}
		if r.NeedsUser() {
			return nil, checkFault(r, r.Summary)
		}
		results = append(results, r)
	}
	return results, nil
}

// adoptRewrites takes into the work what the checks did to files in scope, and
// returns those. A file that they created is mere output, unless the brief names
// it or it says that it is generated. So are those in knownOutput.
func (d *delegation) adoptRewrites(ctx context.Context, a *attempt, knownOutput []string) (adopted []string, err error) {
	after, err := d.workdir.snapshot(ctx)
	if errors.Is(err, workspace.ErrTooLarge) {
		return nil, setupFault(tooMuchOutput + err.Error())
	}
	if err != nil || after == d.rec.Tree {
		return nil, err
	}
	changes, err := d.repo.Changes(ctx, d.rec.Tree, after)
	if err != nil {
		return nil, err
	}
	var output []string
	scope := d.scope()
	for _, c := range changes {
		switch {
		case slices.Contains(knownOutput, c.Path), c.Kind == workspace.Added && !d.isProduct(ctx, after, c),
			c.Binary && !scope.Allows(c.Path):
			output = append(output, c.Path)
		case scope.Allows(c.Path):
			adopted = append(adopted, c.Path)
		default:
			a.Spilled = text.Union(a.Spilled, []string{c.Path})
		}
	}
	if len(output) > 0 {
		d.rec.remark("The checks write these, which will not land unless writes names them: " + list(output))
	}
	if len(adopted) == 0 {
		return nil, nil
	}
	return adopted, d.takeFiles(ctx, after, adopted)
}

func (d *delegation) isProduct(ctx context.Context, tree workspace.Tree, c workspace.Change) bool {
	scope := d.scope()
	if slices.Contains(scope, c.Path) {
		return true
	}
	if c.Binary || !scope.Allows(c.Path) {
		return false
	}
	content, err := d.repo.ReadFile(ctx, tree, c.Path)
	return err == nil && check.Generated(c.Path, content)
}
