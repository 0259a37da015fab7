package delegation

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"bungyo/internal/agent/tools"
	"bungyo/internal/event"
	"bungyo/internal/repo/check"
	"bungyo/internal/repo/workspace"
)

// A trialKind says which tree a trial runs the checks on.
type trialKind string

const (
	oldTestsTrial trialKind = "old tests" // the work, with its tests as they were
	newTestsTrial trialKind = "new tests" // the base, with only the work's tests and perhaps its prose
	nonsenseTrial trialKind = "nonsense"  // the work, with nonsense in place of its source files
)

// A trial is an experiment with checks that have passed. Its outcome belongs to its tree and its checks.
type trial struct {
	Kind    trialKind          `json:"kind"`
	Tree    workspace.Tree     `json:"tree"`
	Checks  []event.Acceptance `json:"checks,omitempty"`
	Outcome check.Outcome      `json:"outcome,omitempty"`
	// Failed names the tests that failed. Unbuilt says that they only failed to compile or load.
	Failed  []string `json:"failed,omitempty"`
	Unbuilt bool     `json:"unbuilt,omitempty"`
}

// trials are all that one tree of the work calls for, in the order in which they are run.
type trials []trial

func (ts trials) of(kind trialKind) trial {
	if i := slices.IndexFunc(ts, func(t trial) bool { return t.Kind == kind }); i >= 0 {
		return ts[i]
	}
	return trial{}
}

// next returns the index of the first trial that still has to run, or -1.
func (ts trials) next() int {
	return slices.IndexFunc(ts, func(t trial) bool {
		needless := t.Kind == nonsenseTrial && ts.of(newTestsTrial).Outcome == check.TrialFailed
		return t.Outcome == "" && !needless
	})
}

// unnoticed reports whether the last way to see the checks notice the change has failed.
func (ts trials) unnoticed() bool {
	last := ts.of(nonsenseTrial).Outcome
	return last != "" && last != check.TrialFailed && ts.of(newTestsTrial).Outcome != check.TrialFailed
}

// limit is how long a trial waits for a check. It goes by all that passed, since another may have compiled for this one.
// New tests may well hang on the old code, and nonsense can prove as much without them.
func (k trialKind) limit(passed []check.Result) time.Duration {
	var pass time.Duration
	for _, r := range passed {
		pass += time.Duration(r.Seconds * float64(time.Second))
	}
	if k == newTestsTrial {
		return pass*3/2 + 3*time.Second
	}
	return 5*pass + 30*time.Second
}

// A trialRun is what trials need of the record. It holds its own copy, so that it can go on beside the review.
type trialRun struct {
	span             workspace.Span
	passed, baseline []check.Result
	files            []check.FileVersions
	mayChange        []string
	// lostDownloads says that the pass had packages which this copy may lack.
	lostDownloads bool
}

func (t trialRun) baselineOf(a event.Acceptance) *check.Result {
	if before := baselineOf(t.baseline, a); before != nil {
		return before
	}
	return baselineOf(t.passed, a)
}

// proves reports whether a check's failure before any edit shows that it notices the code. A test that
// it does not pick out may be flaky, and a failure of no test may be about the changed tests or prose.
func (t trialRun) proves(pass check.Result) bool {
	before := t.baselineOf(pass.Acceptance)
	switch {
	case !before.Contradicts(pass) || before.AwaitsNewTest(t.files):
		return false
	case pass.Host: // no trial may run it
		return true
	case len(before.Failed) > 0:
		return len(check.Mentioned(before.NewFailures(&pass), pass.Command)) > 0
	}
	return len(check.SupportPaths(t.files)) == 0
}

// failedUnnamed reports whether a check failed before any edit without naming a test, as a search or a build does.
func (t trialRun) failedUnnamed(pass check.Result) bool {
	before := t.baselineOf(pass.Acceptance)
	return before.Contradicts(pass) && len(before.Failed) == 0
}

// tells reports whether a check's outcome bears on a kind of trial. A linter notices
// nonsense in code that no test runs, so it counts only where there is nothing else.
func (t trialRun) tells(kind trialKind, pass check.Result) bool {
	switch kind {
	case oldTestsTrial:
		return pass.MayRunTests() && !t.baselineOf(pass.Acceptance).AwaitsNewTest(t.files)
	case newTestsTrial:
		runsChangedTests := pass.MayRunTests() && len(check.TestPaths(t.files)) > 0
		return runsChangedTests || t.failedUnnamed(pass)
	}
	return !pass.OnlyLints() || !slices.ContainsFunc(t.passed, check.Result.MayRunTests)
}

// plan returns a trial of a tree, with its outcome if nothing has to run for that.
func (t trialRun) plan(kind trialKind, tree workspace.Tree) trial {
	planned := trial{Kind: kind, Tree: tree}
	var before []check.Result
	for _, pass := range check.ForTrial(t.passed, func(r check.Result) bool { return t.tells(kind, r) }) {
		planned.Checks = append(planned.Checks, pass.Acceptance)
		before = append(before, *t.baselineOf(pass.Acceptance))
	}
	switch {
	case len(planned.Checks) == 0:
		planned.Outcome = check.TrialUnclear
	case tree == t.span.From:
		t.judge(&planned, before)
	}
	return planned
}

// run returns the trials with the outcomes that they lacked.
func (t trialRun) run(ctx context.Context, w *workdir, all trials) (trials, error) {
	for i := all.next(); i >= 0; i = all.next() {
		if t.lostDownloads { // a failure shows nothing unless the work itself still passes
			control := trial{Kind: nonsenseTrial, Tree: t.span.To, Checks: all[i].Checks}
			if err := t.try(ctx, w, &control); err != nil {
				return nil, err
			}
			if control.Outcome != check.TrialPassed {
				all[i].Outcome = check.TrialUnclear
				continue
			}
		}
		if err := t.try(ctx, w, &all[i]); err != nil {
			return nil, err
		}
	}
	return all, nil
}

// try runs a trial's checks as far as the first that fails.
func (t trialRun) try(ctx context.Context, w *workdir, tried *trial) error {
	if err := w.renew(ctx, workspace.Span{From: t.span.From, To: tried.Tree}, ""); err != nil {
		return err
	}
	w.markChecked()
	var results []check.Result
	for _, a := range tried.Checks {
		result, err := t.runCheck(ctx, w, tried.Kind, a)
		if errors.Is(err, tools.ErrDeclined) {
			tried.Outcome = check.TrialUnclear
			return nil
		}
		if err != nil {
			return err
		}
		results = append(results, result)
		t.judge(tried, results)
		if tried.Outcome == check.TrialFailed || result.Verdict == check.TimedOut {
			break
		}
	}
	return nil
}

func (t trialRun) runCheck(ctx context.Context, w *workdir, kind trialKind, a event.Acceptance) (check.Result, error) {
	run := w.manager.options.Shell.Runner(w.View(), w.origin, a, kind.limit(t.passed))
	someMayFail := kind == oldTestsTrial && len(t.mayChange) > 0
	if !someMayFail && len(t.baselineOf(a).Failed) == 0 && a.Expect == "" {
		run = check.UntilFailure(run)
	}
	result, err := check.Run(ctx, run, a, t.baselineOf(a))
	if result.Verdict == check.TimedOut { // what it printed until then shows nothing
		return check.Result{Acceptance: a, Verdict: check.TimedOut}, nil
	}
	return result, cmp.Or(err, w.manager.options.Runtime.CheckSpace())
}

// judge gives a trial the outcome that these results of its checks show.
func (t trialRun) judge(tried *trial, results []check.Result) {
	results = slices.DeleteFunc(slices.Clone(results), func(r check.Result) bool {
		return !t.tells(tried.Kind, *baselineOf(t.passed, r.Acceptance))
	})
	if tried.Kind == oldTestsTrial {
		tried.Outcome, tried.Failed = check.JudgeOldTests(results, t.baselineOf, t.mayChange)
		return
	}
	tried.Outcome = check.TrialPassed
	for _, r := range results {
		pass := *baselineOf(t.passed, r.Acceptance)
		onlyOldFailures := len(r.Failed) > 0 && r.FailsLike(t.baselineOf(r.Acceptance)) && !r.OnlyFailedToBuild()
		if tried.Kind == newTestsTrial && onlyOldFailures { // they may be flaky, and are no new tests
			continue
		}
		if r.Contradicts(pass) {
			tried.Outcome = check.TrialFailed
			tried.Failed = r.NewFailures(&pass)
			tried.Unbuilt = r.OnlyFailedToBuild()
			return
		}
		if r.Verdict != check.Passed {
			tried.Outcome = check.TrialUnclear
		}
	}
}
