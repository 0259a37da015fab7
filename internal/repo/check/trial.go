package check

import (
	"bytes"
	"slices"
	"strings"

	"bungyo/internal/event"
	"bungyo/internal/repo/toolchain"
)

// A trial runs the checks on a tree that has only the tests of a change, or all of it but the tests.
// This file says what the results show.

// TestPaths returns the changed files that hold only tests, their helpers or their data.
func TestPaths(changes []FileVersions) []string {
	var paths []string
	for _, f := range changes {
		if toolchain.IsTestFile(f.Path) {
			paths = append(paths, f.Path)
		}
	}
	return paths
}

// AddsTests reports whether a change adds lines to the tests.
func AddsTests(changes []FileVersions) bool {
	newline := []byte("\n")
	return slices.ContainsFunc(changes, func(f FileVersions) bool {
		return toolchain.IsTestFile(f.Path) && bytes.Count(f.New, newline) > bytes.Count(f.Old, newline)
	})
}

// MayRunTests reports whether the check's outcome can depend on the tests, unlike that of a build or a search.
func (r Result) MayRunTests() bool {
	return r.Tests > 0 || slices.ContainsFunc(parseScript(r.Command).calls, func(c call) bool {
		return c.mayRunTests() || toolchain.IsTestFile(c.program())
	})
}

// FailsAnew reports whether the result has a failure that the baseline did not have.
func (r Result) FailsAnew(baseline Result) bool {
	if baseline.Verdict == Missing && strings.HasSuffix(r.Summary, baseline.Summary) { // the same thing is still missing
		return false
	}
	return r.failed() && (!baseline.failed() || len(r.newFailures(&baseline)) > 0)
}

// failed reports whether something that the command ran went wrong, as opposed to its finding nothing to run.
func (r Result) failed() bool {
	wentWrong := r.ExitCode != 0 || len(r.Failed) > 0
	ranAndFailed := r.Verdict == Failed && r.Summary != summaryNoTests && wentWrong
	return r.Verdict == TimedOut || ranAndFailed
}

// OldTests is what the tests, as they were before a change, make of the changed code.
type OldTests int

// The outcomes.
const (
	OldTestsUntried OldTests = iota
	OldTestsPass
	OldTestsFail
)

// JudgeOldTests reads the results of the old tests on the new code, and returns the names of those that fail.
// A test that mayChange names is expected to. baseline returns a check's result before any edit.
func JudgeOldTests(results []Result, baseline func(event.Acceptance) *Result, mayChange []string) (OldTests, []string) {
	outcome := OldTestsUntried
	for _, r := range results {
		before := baseline(r.Acceptance)
		onlyNewTests := before.Verdict != Passed && !before.failed() && len(r.Failed) == 0 && r.Verdict != Passed
		unexpected := slices.DeleteFunc(slices.Clone(r.Failed), func(name string) bool { return mayFail(name, mayChange) })
		switch {
		case !r.MayRunTests() || onlyNewTests:
		case r.Verdict == Passed:
			outcome = OldTestsPass
		case !r.failed():
		case len(unexpected) > 0, len(r.Failed) == 0 && len(mayChange) == 0:
			return OldTestsFail, unexpected
		case len(r.Failed) == 0 || r.Incomplete != "":
			return OldTestsUntried, nil // what was expected to fail may hide more
		default:
			outcome = OldTestsPass
		}
	}
	return outcome, nil
}
