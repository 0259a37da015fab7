package delegation

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"bungyo/internal/agent"
	"bungyo/internal/event"
	"bungyo/internal/repo/check"
	"bungyo/internal/repo/workspace"
)

// This file finds out what a pass is worth, so that the reviewer need not.

// runningTrials go on beside the review, in the copy that the checks passed in.
type runningTrials struct {
	cancel context.CancelFunc
	// wait returns what they showed. They then have finished, after that many seconds.
	wait     func() (trials, error)
	finished atomic.Bool
	seconds  float64
	// downloads is that copy if it must be taken back, since no other has the implementer's packages.
	downloads *workdir
}

// planTrials works out which trials the pass calls for, and keeps each outcome that still holds.
func (d *delegation) planTrials(ctx context.Context, run trialRun) error {
	r := &d.rec
	var planned trials
	for _, kind := range []trialKind{oldTestsTrial, newTestsTrial, nonsenseTrial} {
		tree, err := d.trialTree(ctx, kind, run)
		if err != nil {
			return err
		}
		if tree == r.Tree {
			continue
		}
		t, earlier := run.plan(kind, tree), r.Trials.of(kind)
		lacks := func(a event.Acceptance) bool { return !slices.Contains(earlier.Checks, a) }
		sameChecks := len(earlier.Checks) == len(t.Checks) && !slices.ContainsFunc(t.Checks, lacks)
		if earlier.Tree == t.Tree && earlier.Outcome != "" && sameChecks {
			t = earlier
		}
		planned = append(planned, t)
	}
	r.Trials = planned
	return nil
}

// trialTree returns the tree of a trial, or the work itself if the pass calls for no such trial.
func (d *delegation) trialTree(ctx context.Context, kind trialKind, run trialRun) (workspace.Tree, error) {
	base, work, code := run.span.From, run.span.To, check.NonsensePaths(run.files)
	switch {
	case kind == oldTestsTrial && !slices.Equal(d.weakened(run.files, check.TrialPassed), d.weakened(run.files, check.TrialFailed)):
		return d.repo.Overlay(ctx, work, base, check.TestPaths(run.files))
	case kind == oldTestsTrial, len(code) == 0, len(run.passed) == 0, slices.ContainsFunc(run.passed, run.proves):
	case kind == nonsenseTrial:
		return d.repo.Filled(ctx, work, code, check.Nonsense)
	case slices.ContainsFunc(run.passed, run.failedUnnamed):
		return d.repo.Overlay(ctx, base, work, check.SupportPaths(run.files))
	case check.AddsTests(run.files):
		return d.repo.Overlay(ctx, base, work, check.TestPaths(run.files))
	}
	return work, nil
}

// examine brings the flags up to date with what is known of the work, and starts the trials that are still needed.
// Only a step that reports the flags may call it, since a review confirms them all.
func (d *delegation) examine(ctx context.Context) error {
	if d.trials != nil && d.trials.finished.Load() {
		if err := d.collectTrials(ctx); err != nil {
			return err
		}
	}
	r := &d.rec
	files, err := d.versions(ctx)
	if err != nil {
		return err
	}
	run := trialRun{
		span: r.span(), passed: r.Attempt.Results, baseline: slices.Clone(r.Baseline), files: files,
		mayChange: r.Brief.MayChange, lostDownloads: r.Attempt.Downloaded && !d.workdir.usedNetwork,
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
	flags := flagsOf(d.weakened(run.files, r.Trials.oldTests()), run.files, r.Attempt.Spilled)
	flags = slices.Concat(flags, r.Attempt.Excuses, dropped, d.markerFlags(run.files), d.encodingFlags(ctx, run.files))
	if r.Trials.unnoticed() {
		doubt := "no check is known to cover this change: none failed before it, and no trial could test "
		if r.Trials.of(nonsenseTrial).Outcome == check.TrialPassed {
			doubt = "no check covers this change: they still pass with nonsense in "
		}
		flags = append(flags, flag{Text: doubt + list(check.NonsensePaths(files))})
	}
	r.Attempt.Flags = flags
	r.Attempt.Untouched = d.untouched(files)
	mayRun := r.Next == stepLand || !d.options.Shell.AsksEachTime() // a prompt needs a call that is waiting for it
	if mayRun && d.trials == nil && r.Trials.next() >= 0 {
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
	ctx, cancel := context.WithCancel(ctx)
	running, planned, lent := &runningTrials{cancel: cancel}, slices.Clone(d.rec.Trials), d.workdir
	if lent.usedNetwork {
		running.downloads = lent
	}
	running.wait = sync.OnceValues(func() (trials, error) {
		defer running.finished.Store(true)
		if running.downloads == nil {
			defer lent.release()
		}
		began := time.Now()
		tried, err := run.run(ctx, lent, planned)
		running.seconds = time.Since(began).Seconds()
		return tried, err
	})
	go func() { _, _ = running.wait() }() // collectTrials gets the result
	d.trials = running
	d.workdir = d.newWorkdir()
}

// collectTrials waits for the trials that are running, and records what they showed.
func (d *delegation) collectTrials(ctx context.Context) error {
	running := d.trials
	if running == nil {
		return nil
	}
	began := time.Now()
	if !running.finished.Load() {
		d.options.Runtime.Show(d.origin(), event.Step{Kind: event.Executing, Text: "trying whether the checks notice the change"})
	}
	defer context.AfterFunc(ctx, running.cancel)()
	tried, err := running.wait()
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
	d.trials.cancel()
	_, _ = d.trials.wait() // what they have not shown is tried again
	if d.trials.downloads != nil {
		d.workdir.release()
		d.workdir = d.trials.downloads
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
	}
	if len(r.unconfirmed()) > 0 {
		return d.holdFlagged(), nil
	}
	r.proven()
	return nil, nil
}
