package delegation

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"bungyo/internal/agent/tools"
	"bungyo/internal/base/text"
	"bungyo/internal/delegation/brief"
	"bungyo/internal/event"
	"bungyo/internal/repo/check"
	"bungyo/internal/repo/workspace"
)

// A test may hang on code that it was not written for. A trial gets this many
// times what the passing run took, and the grace on top.
const (
	trialFactor = 5
	trialGrace  = 30 * time.Second
)

// evidence is what bungyo found out about passing work, so that the reviewer need not.
type evidence struct {
	// FailsOnOldCode is the command of a check that the new tests fail without the rest of the change.
	// If there is none, PassesOnOldCode is one that passes that way.
	FailsOnOldCode  string `json:"fails_on_old_code,omitempty"`
	PassesOnOldCode string `json:"passes_on_old_code,omitempty"`
	// BrokenTests were changed, and their old versions fail on the new code.
	BrokenTests []string `json:"broken_tests,omitempty"`
	// Untouched are the files that writes names and the work does not change.
	Untouched []string `json:"untouched,omitempty"`
}

// examine adds the flags and the evidence to an attempt that has passed.
func (d *delegation) examine(ctx context.Context, a *attempt) error {
	files, err := d.versions(ctx)
	if err != nil {
		return err
	}
	weakened := func(old check.OldTests) []check.Flag {
		return check.Weakened(files, d.rec.Brief.Acceptance, d.rec.Brief.MayChange, old)
	}
	toBeReviewed := d.rec.Landing.Accepted != d.rec.Tree
	old := check.OldTestsUntried
	if toBeReviewed && !slices.Equal(weakened(check.OldTestsPass), weakened(check.OldTestsFail)) {
		old, err = d.tryOldTests(ctx, a, check.TestPaths(files))
		if err != nil {
			return err
		}
	}
	dropped, err := d.dropFlags(ctx)
	if err != nil {
		return err
	}
	a.Flags = slices.Concat(flagsOf(weakened(old), files, a.Spilled), dropped, d.markerFlags(files), d.encodingFlags(ctx, files))
	a.Evidence.Untouched = d.untouched(files)
	if !toBeReviewed || !check.AddsTests(files) {
		return nil
	}
	return d.tryNewTests(ctx, a, check.TestPaths(files))
}

// tryOldTests runs the checks on the work with its tests as they were.
func (d *delegation) tryOldTests(ctx context.Context, a *attempt, tests []string) (check.OldTests, error) {
	tree, err := d.repo.Overlay(ctx, d.rec.Tree, d.rec.Base, tests)
	if err != nil {
		return check.OldTestsUntried, err
	}
	results, err := d.trial(ctx, tree, a.Results, "with the old tests")
	baseline := func(a event.Acceptance) *check.Result { return baselineOf(d.rec.Baseline, a) }
	outcome, broken := check.JudgeOldTests(results, baseline, d.rec.Brief.MayChange)
	a.Evidence.BrokenTests = broken
	return outcome, err
}

// tryNewTests runs the checks on the base with only the work's tests.
func (d *delegation) tryNewTests(ctx context.Context, a *attempt, tests []string) error {
	tree, err := d.repo.Overlay(ctx, d.rec.Base, d.rec.Tree, tests)
	if err != nil || tree == d.rec.Tree {
		return err
	}
	results, err := d.trial(ctx, tree, a.Results, "with the new tests on the old code")
	for i, r := range results {
		switch {
		case !a.Results[i].MayRunTests():
		case r.FailsAnew(*baselineOf(d.rec.Baseline, r.Acceptance)):
			a.Evidence.FailsOnOldCode = r.Command
			a.Evidence.PassesOnOldCode = ""
			return err
		case r.Verdict == check.Passed:
			a.Evidence.PassesOnOldCode = r.Command
		}
	}
	return err
}

// trial runs the checks that passed on the work on another tree, as far as the last that may run tests.
func (d *delegation) trial(ctx context.Context, tree workspace.Tree, passed []check.Result, how string) ([]check.Result, error) {
	for len(passed) > 0 && !passed[len(passed)-1].MayRunTests() {
		passed = passed[:len(passed)-1]
	}
	if slices.ContainsFunc(passed, func(p check.Result) bool { return p.Host }) {
		return nil, nil // what runs outside the sandbox was approved for the baseline and the work alone
	}
	var results []check.Result
	if tree == d.rec.Base || len(passed) == 0 {
		for _, p := range passed {
			results = append(results, *baselineOf(d.rec.Baseline, p.Acceptance))
		}
		return results, nil
	}
	if err := d.workdir.renew(ctx, d.rec.Base, tree); err != nil {
		return nil, err
	}
	for _, p := range passed {
		limited, cancel := context.WithTimeout(ctx, trialGrace+time.Duration(trialFactor*p.Seconds)*time.Second)
		r, err := d.runCheck(limited, d.origin(), "trying "+p.Command+" "+how, p.Acceptance, baselineOf(d.rec.Baseline, p.Acceptance))
		timedOut := limited.Err() != nil && ctx.Err() == nil
		cancel()
		switch {
		case timedOut:
			r = check.Result{Acceptance: p.Acceptance, Verdict: check.TimedOut}
		case errors.Is(err, tools.ErrDeclined): // the review can do without
			return nil, nil
		case err != nil:
			return nil, err
		}
		results = append(results, r)
	}
	return results, nil
}

// untouched returns the files that writes names, not by a directory or a glob, and the work leaves as they were.
func (d *delegation) untouched(files []check.FileVersions) []string {
	var names []string
	for _, write := range d.rec.Brief.Writes {
		scope := brief.NewScope(d.repo.Root(), []string{write})
		info, err := os.Stat(filepath.Join(d.repo.Root(), scope[0]))
		isFile := !strings.ContainsAny(write, "*?[{") && !strings.HasSuffix(write, "/")
		if err == nil {
			isFile = !info.IsDir()
		}
		if isFile && !slices.ContainsFunc(files, func(f check.FileVersions) bool { return scope.Allows(f.Path) }) {
			names = append(names, scope[0])
		}
	}
	return names
}

// excused returns the tests that fail although the attempt has passed.
func (a attempt) excused() []string {
	var names []string
	for _, r := range a.Results {
		names = text.Union(names, r.Failed)
	}
	return names
}
