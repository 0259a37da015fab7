package check

import (
	"bytes"
	"cmp"
	"context"
	"io"
	"path"
	"slices"
	"strings"
	"time"

	"bungyo/internal/base/lazy"
	"bungyo/internal/event"
	"bungyo/internal/repo/toolchain"
	"bungyo/internal/sandbox"
)

// A trial runs checks that have passed on another tree: one with only the tests of a change, with all of it but the
// tests, or with nonsense in its place. This file chooses the files and the checks, and says what the results show.

// Nonsense is a syntax error in every language. PHP would print whatever comes before its tag.
const Nonsense = "<?php }]) bungyo put this here to see whether the checks notice ([{ \"\n"

// TestPaths returns the changed files that hold only tests, their helpers or their data.
func TestPaths(changes []FileVersions) []string {
	return pathsOf(changes, func(f FileVersions) bool { return toolchain.IsTestFile(f.Path) })
}

// NonsensePaths returns the changed files that the checks must notice: the source code or, if there is none,
// whatever else is not prose.
func NonsensePaths(changes []FileVersions) []string {
	for _, matters := range []func(FileVersions) bool{
		func(f FileVersions) bool {
			return toolchain.IsSource(f.Path) && !toolchain.IsTestFile(f.Path) && f.New != nil
		},
		func(f FileVersions) bool { return !isProse(f.Path) && f.New != nil },
		func(f FileVersions) bool { return !isProse(f.Path) },
	} {
		if paths := pathsOf(changes, matters); len(paths) > 0 {
			return paths
		}
	}
	return nil
}

// SupportPaths returns the changed tests and documents, if the change has more to it than those.
// A plain text file is not among them, since it may be data that the program reads.
func SupportPaths(changes []FileVersions) []string {
	paths := pathsOf(changes, func(f FileVersions) bool {
		isDocument := isProse(f.Path) && path.Ext(f.Path) != ".txt"
		return isDocument || toolchain.IsTestFile(f.Path)
	})
	if len(paths) == len(changes) {
		return nil
	}
	return paths
}

func pathsOf(changes []FileVersions, wanted func(FileVersions) bool) (paths []string) {
	for _, f := range changes {
		if wanted(f) {
			paths = append(paths, f.Path)
		}
	}
	return paths
}

var (
	proseName   = lazy.Regexp(`(?i:\.(?:md|markdown|rst|adoc|txt))$|^(?:README|LICEN[CS]E|COPYING|NOTICE|AUTHORS|CHANGELOG|CHANGES|NEWS)$`)
	settingText = lazy.Regexp(`requirements|constraints|CMakeLists`)
)

func isProse(file string) bool {
	isSetting := path.Ext(file) == ".txt" && settingText().MatchString(file)
	return proseName().MatchString(path.Base(file)) && !isSetting && !toolchain.IsTestData(file)
}

// AddsTests reports whether a change adds lines to the tests.
func AddsTests(changes []FileVersions) bool {
	newline := []byte("\n")
	return slices.ContainsFunc(changes, func(f FileVersions) bool {
		return toolchain.IsTestFile(f.Path) && bytes.Count(f.New, newline) > bytes.Count(f.Old, newline)
	})
}

var testName = lazy.Regexp(`\b[Tt]est[_A-Z0-9]\w*|\b\w+(?:Tests?|Spec|_test|_spec)\b`)

// AwaitsNewTest reports whether a baseline could not pass because the check names a test that the change adds.
// Its failure then says nothing of the code, and the old tests cannot run that check.
func (r Result) AwaitsNewTest(changes []FileVersions) bool {
	var before, after []string
	for _, f := range changes {
		if !toolchain.IsTestFile(f.Path) {
			continue
		}
		after = append(after, testName().FindAllString(f.Path+"\n"+string(f.New), -1)...)
		if f.Old != nil {
			before = append(before, testName().FindAllString(f.Path+"\n"+string(f.Old), -1)...)
		}
	}
	isNew := func(name string) bool { return slices.Contains(after, name) && !slices.Contains(before, name) }
	return r.Verdict != Passed && slices.ContainsFunc(testName().FindAllString(r.Command, -1), isNew)
}

// MayRunTests reports whether the check's outcome can depend on the tests, unlike that of a build or a search.
func (r Result) MayRunTests() bool {
	return r.Tests > 0 || slices.ContainsFunc(parseScript(r.Command).calls, func(c call) bool {
		return c.mayRunTests() || toolchain.IsTestFile(c.program())
	})
}

// OnlyLints reports whether the check reads the code without running it.
func (r Result) OnlyLints() bool { return r.Tests == 0 && parseScript(r.Command).onlyLints() }

// onlyTests reports whether the check builds nothing that a later one could need.
func (r Result) onlyTests() bool {
	calls := parseScript(r.Command).calls
	return len(calls) == 1 && calls[0].runsTests() && !calls[0].hidesSteps()
}

// ForTrial returns the passed checks that a trial runs, in order. They are those that can tell it something, and any
// before them that may build what they need. Of neighbouring test runners, the quickest comes first.
// What runs outside the sandbox was approved for the baseline and the work alone.
func ForTrial(passed []Result, tells func(Result) bool) []Result {
	checks := slices.DeleteFunc(slices.Clone(passed), func(r Result) bool {
		buildsNothing := r.OnlyLints() || r.onlyTests()
		useless := buildsNothing && !tells(r)
		return r.Host || useless
	})
	for len(checks) > 0 && !tells(checks[len(checks)-1]) {
		checks = checks[:len(checks)-1]
	}
	start := 0
	for end := range len(checks) + 1 {
		if end == len(checks) || !checks[end].onlyTests() {
			slices.SortStableFunc(checks[start:end], func(a, b Result) int { return cmp.Compare(a.Seconds, b.Seconds) })
			start = end + 1
		}
	}
	return checks
}

const (
	// failFast is for the runners that name no failure until they end.
	failFast = `export PYTEST_ADDOPTS="$PYTEST_ADDOPTS -x" GOFLAGS="$(go env GOFLAGS 2>/dev/null) -failfast"; `
	// A runner gets this long to finish its report of a failure.
	reportTime = time.Second
)

// UntilFailure returns a Runner that stops a command once it has reported a failed test.
func UntilFailure(run Runner) Runner {
	return func(ctx context.Context, line string, output io.Writer) (sandbox.Result, error) {
		running, stop := context.WithCancel(ctx)
		defer stop()
		alarm := &failureAlarm{log: Log{watch: newWatcher("")}, ring: stop}
		result, err := run(running, failFast+line, io.MultiWriter(output, alarm))
		if running.Err() != nil && ctx.Err() == nil {
			return sandbox.Result{ExitCode: 1}, nil
		}
		return result, err
	}
}

// A failureAlarm reads a command's output, and rings soon after the first failure in it.
type failureAlarm struct {
	log   Log
	ring  func()
	timer *time.Timer
}

func (a *failureAlarm) Write(p []byte) (int, error) {
	n, err := a.log.Write(p)
	if a.timer == nil && a.log.watch.tests.HasFailure() {
		a.timer = time.AfterFunc(reportTime, a.ring)
	}
	return n, err
}

// Contradicts reports whether the result went wrong where the pass did not. Running out of time or lacking a tool
// may be the machine's doing, and so shows nothing.
func (r Result) Contradicts(pass Result) bool {
	if r.Verdict == TimedOut || r.Summary == summaryNoTests {
		return false
	}
	if len(pass.Failed) > 0 && len(r.Failed) > 0 {
		return len(r.NewFailures(&pass)) > 0
	}
	if pass.WasExcused() && len(pass.Failed) == 0 { // only a test that fails by name is then news
		return len(r.Failed) > 0
	}
	return r.Verdict == Failed
}

// Recalled reports whether the result is only a memory of a pass, whose output is not known.
func (r Result) Recalled() bool { return r.Verdict == Passed && r.Digest == "" }

// Excusable reports whether no_new_failures lets later runs fail as this baseline did.
func (r Result) Excusable() bool { return r.NoNewFailures && len(r.Failed) > 0 && r.Incomplete == "" }

// MayPredateWork reports whether a run before any edit could excuse the result, or show it to be a set-up fault.
func (r Result) MayPredateWork() bool {
	excusable := r.NoNewFailures && len(r.Failed) > 0
	return excusable || r.Verdict == Missing || strings.HasPrefix(r.Summary, "fail: missing:")
}

// OnlyFailedToBuild reports whether the tests could not be compiled or loaded, so that none was seen to fail.
func (r Result) OnlyFailedToBuild() bool {
	return unbuilt().MatchString(r.Incomplete) || strings.HasPrefix(r.Summary, "fail: missing:")
}

var unbuilt = lazy.Regexp(`build failed|not built|failed to load|not be collected|module or class could not`)

// failed reports whether something that the command ran went wrong, as opposed to its finding nothing to run.
func (r Result) failed() bool {
	wentWrong := r.ExitCode != 0 || len(r.Failed) > 0
	ranAndFailed := r.Verdict == Failed && r.Summary != summaryNoTests && wentWrong
	return r.Verdict == TimedOut || ranAndFailed
}

// An Outcome is how the checks of a trial ended. It is "" until they have.
type Outcome string

// The outcomes.
const (
	TrialPassed  Outcome = "passed"
	TrialFailed  Outcome = "failed"
	TrialUnclear Outcome = "unclear" // they could not be run, or were not waited for
)

// JudgeOldTests reads the results of the old tests on the new code, and returns the names of those that fail.
// A test that mayChange names is expected to. baseline returns a check's result before any edit.
func JudgeOldTests(results []Result, baseline func(event.Acceptance) *Result, mayChange []string) (Outcome, []string) {
	outcome := TrialUnclear
	for _, r := range results {
		before := baseline(r.Acceptance)
		onlyNewTests := before.Verdict != Passed && !before.failed() && len(r.Failed) == 0 && r.Verdict != Passed
		unexpected := slices.DeleteFunc(r.NewFailures(before), func(name string) bool { return mayFail(name, mayChange) })
		switch {
		case !r.MayRunTests() || onlyNewTests:
		case r.Verdict == Passed, r.FailsLike(before) && len(r.Failed) > 0 && r.Incomplete == "":
			outcome = TrialPassed
		case r.FailsLike(before):
		case !r.failed():
		case len(unexpected) > 0, len(r.Failed) == 0 && len(mayChange) == 0:
			return TrialFailed, unexpected
		case len(r.Failed) == 0 || r.Incomplete != "":
			return TrialUnclear, nil // what was expected to fail may hide more
		default:
			outcome = TrialPassed
		}
	}
	return outcome, nil
}
