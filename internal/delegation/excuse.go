package delegation

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"

	"bungyo/internal/base/text"
	"bungyo/internal/repo/check"
)

// This file decides whether failing tests are the work's doing. Those that are not go to the review as
// flags. Memory only says when to look: what excuses a test is a run of it for this request.

// checksID is what the implementer disputes, in place of a finding, to say that failing tests are not its work.
const checksID = "checks"

// attemptWork runs the checks and, if their failures are contested, finds out whether those are red or flaky tests.
func (d *delegation) attemptWork(ctx context.Context) (a attempt, err error) {
	r := &d.rec
	a, written := r.Attempt, r.Tree
	alreadyRun := r.Dispute != "" && r.attempted() && !a.Passed && !d.workdir.mayHaveInstalled
	if !alreadyRun {
		if a, err = d.runChecks(ctx, true); err != nil {
			return attempt{}, err
		}
	}
	contested := !a.Passed && d.contests(a)
	if contested {
		if a, err = d.retried(ctx, a); err != nil {
			return attempt{}, err
		}
	}
	isExcused := contested && r.failsAsBefore(a)
	if !a.Passed && !isExcused {
		a.overruled = contested || r.Dispute != ""
		return a, nil
	}
	if r.Tree != written { // what the checks wrote is held to the same rules
		if objection, err := d.objection(ctx); objection != "" || err != nil {
			return attempt{Tree: r.Tree, Failure: "The checks passed, but they rewrote files, with this result: " + objection, Hint: objection}, err
		}
	}
	return d.excusing(a), nil
}

// disputedTries is how often disputed checks run again. After one try, a test that fails half the time would be
// laid at the work in one case of four; after three, in one of 64.
const disputedTries = 3

// retried runs the checks again on the work and then on its base, for as long as they fail in a new way.
// If that ends, the first attempt's new failures were flaky tests.
func (d *delegation) retried(ctx context.Context, first attempt) (a attempt, err error) {
	r := &d.rec
	tries := 1
	if r.Dispute != "" {
		tries = disputedTries
	}
	a, baseline := first, slices.Clone(r.Baseline)
	failsAnew := func() bool { return !a.Passed && !r.failsAsBefore(a) }
	for try := 0; try < tries && failsAnew(); try++ {
		a, err = d.runChecks(ctx, true)
		if err == nil && failsAnew() {
			r.Baseline = slices.DeleteFunc(r.Baseline, func(before check.Result) bool { return baselineOf(a.failures(), before.Acceptance) != nil })
			err = d.runBaseline(ctx)
		}
		if err != nil {
			return a, err
		}
	}
	for _, f := range first.failures() {
		if before := baselineOf(baseline, f.Acceptance); !failsAnew() && !f.FailsLike(before) {
			tests := failedTests(f, before)
			a.Flaky = text.Union(a.Flaky, tests)
			a.Excuses = append(a.Excuses, flag{Text: quoted(f.Command) + ": " + testNames(tests) +
				" both failed and passed on the same files. Unless the change made it flaky, confirm excuses that."})
		}
	}
	return a, nil
}

func (a attempt) failures() []check.Result {
	return slices.DeleteFunc(slices.Clone(a.Results), func(r check.Result) bool { return r.Verdict == check.Passed })
}

// failsAsBefore reports whether all that failed in an attempt fails without the work too.
func (r *record) failsAsBefore(a attempt) bool {
	isNew := func(f check.Result) bool { return !f.FailsLike(baselineOf(r.Baseline, f.Acceptance)) }
	return !a.Inexcusable && len(a.Results) > 0 && !slices.ContainsFunc(a.failures(), isNew)
}

// failedTests names a result's failed tests, less those of an earlier result. If the runner names none, the command stands for them.
func failedTests(r check.Result, earlier *check.Result) []string {
	if len(r.Failed) == 0 {
		return []string{r.Command}
	}
	return r.NewFailures(earlier)
}

// contests reports whether there is a reason to think that none of an attempt's failures is the work's doing.
// A test that a check picks out by name is what that check is there for.
func (d *delegation) contests(a attempt) bool {
	return !a.Inexcusable && len(a.Results) > 0 && !slices.ContainsFunc(a.failures(), func(f check.Result) bool {
		isDoubted := d.rec.Dispute != "" || d.expects(f)
		return !isDoubted || len(check.Mentioned(f.Failed, f.Command)) > 0
	})
}

// expects reports whether a failure is one that has been put down to red or flaky tests before, so that the
// implementer need not say so again.
func (d *delegation) expects(f check.Result) bool {
	r := &d.rec
	before := baselineOf(r.Baseline, f.Acceptance)
	red, flaky := d.options.Project.Excused()
	allAmong := func(tests, known []string) bool {
		return len(tests) > 0 && !slices.ContainsFunc(tests, func(test string) bool { return !slices.Contains(known, test) })
	}
	switch {
	case len(r.Feedback.Sent) > 0 && len(check.Mentioned(f.Failed, findingsMessage(r.Feedback.Sent))) > 0:
		return false
	case allAmong(failedTests(f, nil), r.Excused), f.NeverStarts(before):
		return true
	case f.NoNewFailures && len(f.Failed) > 0 && f.FailsLike(before):
		return true
	case f.NoNewFailures && f.OnlyLints() && f.FailsLike(before):
		return f.Difference(*before) == ""
	case len(d.inBrief(f)) > 0: // it may be what the change is meant to fix
		return false
	case f.FailsLike(before):
		return f.Difference(*before) == "" && allAmong(failedTests(f, nil), red)
	}
	return allAmong(failedTests(f, before), flaky)
}

// inBrief returns the failed tests that the brief speaks of.
func (d *delegation) inBrief(r check.Result) []string {
	b := d.rec.Brief
	return check.Mentioned(r.Failed, strings.Join(slices.Concat([]string{b.Spec, r.Command}, b.Files, b.Writes), "\n"))
}

// excusing returns the attempt as a pass, with a flag for each check that has failed all the same. What a brief
// excuses with no_new_failures is flagged only if there is something to doubt.
func (d *delegation) excusing(a attempt) attempt {
	a.Results = slices.Clone(a.Results)
	for i, result := range a.Results {
		if result.Verdict == check.Passed && !result.WasExcused() {
			continue
		}
		what := "it failed before any edit, and still fails. Was the change meant to make it pass?"
		if len(result.Failed) > 0 {
			what = testNames(result.Failed) + " failed before any edit too."
		}
		if doubts := d.doubts(result); result.Verdict != check.Passed || doubts != "" {
			a.Excuses = append(a.Excuses, flag{
				Text:    quoted(result.Command) + ": " + what + doubts + " confirm excuses that.",
				Content: fmt.Sprint(slices.Sorted(slices.Values(result.Failed))),
			})
		}
		a.Results[i] = result.Excused()
	}
	a.Passed = true
	a.Failure = ""
	a.Hint = ""
	return a
}

// doubts gives the reasons not to excuse a red test, if there are any.
func (d *delegation) doubts(red check.Result) (doubts string) {
	if named := d.inBrief(red); len(named) > 0 {
		doubts += " Your brief names " + testNames(named) + ": was the change meant to fix it?"
	}
	if difference := red.Difference(*baselineOf(d.rec.Baseline, red.Acceptance)); difference != "" {
		doubts += " It now fails differently: " + difference + "."
	}
	if mayHide := red.MayHide(os.DirFS(d.repo.Dir())); mayHide != "" {
		doubts += " This may hide other failures: " + mayHide + "."
	}
	return doubts
}

// excusesUntested reports whether a check that should have run tests was excused without naming any.
func (a attempt) excusesUntested() bool {
	return slices.ContainsFunc(a.Results, func(r check.Result) bool { return r.WasExcused() && len(r.Failed) == 0 && !r.OnlyLints() })
}

// redOrFlaky returns the tests whose failures did not keep the attempt from passing.
func (a attempt) redOrFlaky() (tests []string) {
	for _, r := range a.Results {
		if r.WasExcused() {
			tests = text.Union(tests, failedTests(r, nil))
		}
	}
	return text.Union(tests, a.Flaky)
}

// failureMessage is what the implementer is told of a failed attempt: the failure, and whether it may dispute that.
func (r *record) failureMessage() string {
	message := r.Attempt.Failure
	if r.Attempt.overruled {
		return message + "\n\nThis is not just an old or flaky test, or it is the test that the check is for. It is yours to fix."
	}
	for _, f := range r.Attempt.failures() {
		name, before := "\n\n"+quoted(f.Command), baselineOf(r.Baseline, f.Acceptance)
		sameOutput := before != nil && before.Verdict != check.Passed && before.Digest == f.Digest
		hadFindings := f.OnlyLints() && f.FailsLike(before)
		switch {
		case hadFindings && len(f.NewSymptoms(*before)) > 0:
			message += name + " had findings before any edit too. These are new:\n" + text.Column(f.NewSymptoms(*before), maxListed)
		case sameOutput, hadFindings, f.FailedBefore(before):
			message += name + " failed before any edit too. If the brief is meant to fix it, do so. " +
				`If not, do not work around it: dispute with id "checks", and end your turn.`
		case len(f.Failed) > 0:
			message += name + `: if it is flaky and not your work, dispute with id "checks", and end your turn.`
		}
	}
	return message
}
