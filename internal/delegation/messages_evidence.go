package delegation

import (
	"fmt"
	"slices"
	"strings"

	"bungyo/internal/base/text"
	"bungyo/internal/repo/check"
)

// This file words what the checks showed. The reviewer's tokens are expensive, so each fact takes one line.

const (
	maxClaim     = 300 // characters of the implementer's closing words
	maxTestNames = 3
)

func checkLines(r *record) []string {
	if len(r.Brief.Acceptance) == 0 {
		return []string{"No check was run: only your review stands behind this change."}
	}
	var lines []string
	for _, result := range slices.Concat(r.Attempt.Results, r.Attempt.Lints) {
		line := quoted(result.Command) + ": " + result.Summary
		switch before := baselineOf(r.Baseline, result.Acceptance); {
		case before == nil:
		case before.Verdict == check.Passed && before.Tests > 0: // the same count shows that new tests did not run
			line += fmt.Sprintf("; %d passed before any edit", before.Tests)
		case before.Verdict == check.Passed:
			line += "; it passed before any edit"
		case result.Verdict == check.Passed && len(before.NewFailures(&result)) > 0:
			line += "; failed only before the edits: " + testNames(before.NewFailures(&result))
		case result.Verdict != check.Passed && result.FailedBefore(before):
			line += "; these failed before any edit too (no_new_failures excuses that)"
		}
		lines = append(lines, line)
	}
	return lines
}

// evidenceLines follow the checks in a review.
func evidenceLines(r *record) []string {
	var lines []string
	if untouched := r.Attempt.Untouched; len(untouched) > 0 && r.Review.Seen == r.Base {
		lines = append(lines, "In writes, but untouched: "+list(untouched))
	}
	claim := strings.Join(strings.Fields(r.Worker.Last.Text), " ")
	if !saysOnlyDone(claim) {
		if len(claim) > maxClaim { // what was left out is said last as often as first
			claim = text.Head(claim, maxClaim/2) + " [cut] " + text.Tail(claim, maxClaim/2)
		}
		lines = append(lines, fmt.Sprintf("The implementer claims: %q", claim))
	}
	return lines
}

func saysOnlyDone(claim string) bool {
	bare := strings.Trim(claim, ".!")
	return bare == "" || strings.EqualFold(bare, "done")
}

// flagLines names the flagged changes that have not been confirmed.
func flagLines(r *record) []string {
	flags := r.unconfirmed()
	if len(flags) == 0 {
		return nil
	}
	lines := []string{"Flagged: these may make a check easier instead of the code right. " +
		"Raise a finding, or set confirm if the user's request calls for them."}
	for _, f := range flags {
		lines = append(lines, "- "+f.Text)
	}
	if broken := r.Trials.of(oldTestsTrial).Failed; len(broken) > 0 {
		lines = append(lines, "As they were, these fail on the new code: "+testNames(broken))
	}
	return lines
}

func testNames(names []string) string { return text.Line(text.List(names, maxTestNames), maxClaim) }

func newTestsLine(t trial) string {
	switch {
	case t.Outcome == check.TrialPassed:
		return "No new test fails on the old code."
	case t.Outcome == check.TrialUnclear:
		return "The new tests gave no result on the old code."
	case t.Unbuilt:
		return "On the old code the new tests only fail to compile or load."
	case len(t.Failed) == 0:
		return "The checks fail on the old code."
	}
	return "New tests fail on the old code: " + testNames(t.Failed)
}

// trialLines says what each trial showed that had no outcome before.
func trialLines(before, after trials) (lines []string) {
	for _, t := range after {
		switch {
		case t.Outcome == before.of(t.Kind).Outcome:
		case t.Kind == newTestsTrial:
			lines = append(lines, newTestsLine(t))
		case t.Kind == oldTestsTrial:
			lines = append(lines, fmt.Sprintf("The old tests on the new code: %s.", t.Outcome))
		default:
			lines = append(lines, fmt.Sprintf("The checks with nonsense in place of the change: %s.", t.Outcome))
		}
	}
	return lines
}
