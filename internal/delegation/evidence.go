package delegation

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"bungyo/internal/agent"
	"bungyo/internal/base/text"
	"bungyo/internal/delegation/brief"
	"bungyo/internal/event"
	"bungyo/internal/repo/check"
	"bungyo/internal/repo/workspace"
)

// This file finds out what a pass is worth, so that the reviewer need not.

// runningTrials go on beside the review, in the copy that the checks passed in, which they hold meanwhile.
type runningTrials struct {
	*aside[trials]
	workdir *workdir
	// hasDownloads says that the copy must be taken back, since no other has the implementer's packages.
	hasDownloads bool
	seconds      float64
}

func (d *delegation) trialRun(ctx context.Context) (trialRun, error) {
	r := &d.rec
	files, err := d.versions(ctx)
	return trialRun{
		span: r.span(), passed: r.Attempt.Results, baseline: slices.Clone(r.Baseline), files: files,
		mayChange: r.Brief.MayChange, lostDownloads: r.Attempt.Downloaded && !d.workdir.usedNetwork,
	}, err
}

// planTrials works out which trials the pass calls for, and keeps each outcome that still holds.
func (d *delegation) planTrials(ctx context.Context, run trialRun) error {
	r := &d.rec
	var planned trials
	var err error
	plan := func(kind trialKind, makeTree func() (workspace.Tree, error)) {
		var tree workspace.Tree
		if err == nil {
			tree, err = makeTree()
		}
		if tree != r.Tree {
			planned = append(planned, run.plan(kind, tree))
		}
	}
	tests := check.TestPaths(run.files)
	if !slices.Equal(d.weakened(run.files, check.TrialPassed), d.weakened(run.files, check.TrialFailed)) {
		plan(oldTestsTrial, func() (workspace.Tree, error) { return d.repo.Overlay(ctx, r.Tree, r.Base, tests) })
	}
	if paths := check.NonsensePaths(run.files); len(paths) > 0 && len(run.passed) > 0 && !slices.ContainsFunc(run.passed, run.proves) {
		if slices.ContainsFunc(run.passed, run.failedUnnamed) {
			tests = check.SupportPaths(run.files)
		}
		if check.AddsTests(run.files) || slices.ContainsFunc(run.passed, run.failedUnnamed) {
			plan(newTestsTrial, func() (workspace.Tree, error) { return d.repo.Overlay(ctx, r.Base, r.Tree, tests) })
		}
		plan(nonsenseTrial, func() (workspace.Tree, error) { return d.repo.Filled(ctx, r.Tree, paths, check.Nonsense) })
	}
	if err != nil {
		return err
	}
	for i, t := range planned {
		earlier := r.Trials.of(t.Kind)
		lacks := func(a event.Acceptance) bool { return !slices.Contains(earlier.Checks, a) }
		sameChecks := len(earlier.Checks) == len(t.Checks) && !slices.ContainsFunc(t.Checks, lacks)
		if earlier.Tree == t.Tree && earlier.Outcome != "" && sameChecks {
			planned[i] = earlier
		}
	}
	r.Trials = planned
	return nil
}

// examine brings the flags up to date with what is known of the work, and starts the trials that are still needed.
// Only a step that reports the flags may call it, since a review confirms them all.
func (d *delegation) examine(ctx context.Context) error {
	if d.trials != nil && d.trials.finished() {
		if err := d.collectTrials(ctx); err != nil {
			return err
		}
	}
	run, err := d.trialRun(ctx)
	if err != nil {
		return err
	}
	if d.trials == nil {
		if err := d.planTrials(ctx, run); err != nil {
			return err
		}
	}
	dropped, err := d.dropFlags(ctx)
	if err != nil {
		return err
	}
	r := &d.rec
	flags := flagsOf(d.weakened(run.files, r.Trials.oldTests()), run.files, r.Attempt.Spilled)
	flags = slices.Concat(flags, r.Attempt.Excuses, dropped, d.markerFlags(run.files), d.encodingFlags(ctx, run.files))
	if r.Trials.unnoticed() {
		flags = append(flags, unnoticedFlag(r.Trials.of(nonsenseTrial), check.NonsensePaths(run.files)))
	}
	r.Attempt.Flags = flags
	r.Attempt.Untouched = d.untouched(run.files)
	if !d.options.Shell.AsksEachTime() { // a prompt needs a call that is waiting for it
		d.startTrials(context.WithoutCancel(ctx), run)
	}
	return nil
}

func (d *delegation) weakened(files []check.FileVersions, old check.Outcome) []check.Flag {
	return check.Weakened(files, slices.Concat(d.rec.Brief.Acceptance, d.projectLints()), d.rec.Brief.MayChange, old)
}

// oldTests returns what the old tests make of the work. Until their trial ends, nothing is held against it.
func (ts trials) oldTests() check.Outcome {
	if t := ts.of(oldTestsTrial); t.Kind != "" {
		return cmp.Or(t.Outcome, check.TrialPassed)
	}
	return check.TrialUnclear
}

func (d *delegation) startTrials(ctx context.Context, run trialRun) {
	if d.trials != nil || d.rec.Trials.next() < 0 {
		return
	}
	lent := d.workdir
	d.workdir = workdir{copies: lent.copies}
	running := &runningTrials{workdir: &lent, hasDownloads: lent.usedNetwork}
	c, planned := checker{manager: d.manager, origin: d.origin(), workdir: &lent}, slices.Clone(d.rec.Trials)
	running.aside = startAside(ctx, func(ctx context.Context) (trials, error) {
		began := time.Now()
		defer func() { running.seconds = time.Since(began).Seconds() }()
		if !running.hasDownloads {
			defer lent.release()
		}
		return run.run(ctx, c, planned)
	})
	d.trials = running
}

// collectTrials waits for the trials that are running, and records what they showed.
func (d *delegation) collectTrials(ctx context.Context) error {
	running := d.trials
	if running == nil {
		return nil
	}
	began := time.Now()
	if !running.finished() {
		d.options.Runtime.Show(d.origin(), event.Step{Kind: event.Executing, Text: "trying whether the checks notice the change"})
	}
	tried, err := running.wait(ctx)
	waited := time.Since(began).Seconds()
	d.stopTrials()
	if err != nil {
		return err
	}
	lines := trialLines(d.rec.Trials, tried)
	if line := newTestsLine(tried.of(newTestsTrial)); slices.Contains(lines, line) {
		d.rec.remark(line)
	}
	d.rec.Trials = tried
	return d.save(d.origin().From(event.Trials{Lines: lines, Seconds: running.seconds, Waited: waited}))
}

// stopTrials ends the trials that are running, and takes their copy back.
func (d *delegation) stopTrials() {
	if d.trials == nil {
		return
	}
	d.trials.stop()
	if d.trials.hasDownloads {
		d.workdir.release()
		d.workdir = *d.trials.workdir
	}
	d.trials = nil
}

// awaitProof waits for the trials of work that has passed and was accepted. Only a flag makes it report.
func (d *delegation) awaitProof(ctx context.Context) (*agent.Result, error) {
	r := &d.rec
	if !r.Policy.Reviewed || !r.checked() || r.Landing.Proven == r.Tree {
		return nil, nil
	}
	for ready := false; !ready; ready = r.Trials.next() < 0 {
		if err := d.collectTrials(ctx); err != nil {
			return nil, err
		}
		if err := d.examine(ctx); err != nil {
			return nil, err
		}
		run, err := d.trialRun(ctx)
		if err != nil {
			return nil, err
		}
		d.startTrials(ctx, run)
	}
	if len(r.unconfirmed()) > 0 {
		return d.stop(event.InReview, "", unconfirmedReport(r, r.takeRemarks()), d.flaggedNotice()), nil
	}
	r.proven()
	return nil, nil
}

// untouched returns the files that writes names, not by a directory or a glob, and the work leaves as they were.
func (d *delegation) untouched(files []check.FileVersions) []string {
	var names []string
	for _, write := range d.rec.Brief.Writes {
		scope := brief.NewScope(d.repo.Root(), []string{write})
		info, err := os.Stat(filepath.Join(d.repo.Dir(), scope[0]))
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
