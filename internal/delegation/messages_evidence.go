package delegation

import (
	"fmt"
	"slices"
	"strings"

	"bungyo/internal/base/text"
	"bungyo/internal/event"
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
	for _, result := range r.Attempt.Results {
		line := fmt.Sprintf("`%s`: %s", text.Line(result.Command, commandWidth), result.Summary)
		switch before := baselineOf(r.Baseline, result.Acceptance); {
		case result.Command == r.Attempt.Evidence.FailsOnOldCode:
			line += "; new tests fail on old code"
		case before == nil:
		case before.Verdict == check.Passed && before.Tests > 0: // the same count shows that new tests did not run
			line += fmt.Sprintf("; %d passed before any edit", before.Tests)
		case before.Verdict == check.Passed:
			line += "; it passed before any edit"
		case result.Verdict != check.Passed && result.FailedBefore(before):
			line += "; these failed before any edit too (no_new_failures excuses that)"
		}
		if result.Command == r.Attempt.Evidence.PassesOnOldCode {
			line += "; no new test fails on the old code"
		}
		lines = append(lines, line)
	}
	return lines
}

// evidenceLines follow the checks in a review.
func evidenceLines(r *record) []string {
	var lines []string
	if untouched := r.Attempt.Evidence.Untouched; len(untouched) > 0 && r.Review.Seen == r.Base {
		lines = append(lines, "In writes, but untouched: "+list(untouched))
	}
	claim := strings.Join(strings.Fields(r.Worker.Last.Text), " ")
	if !saysOnlyDone(claim) {
		if len(claim) > maxClaim { // what was left out is said last as often as first
			claim = text.Head(claim, maxClaim/2) + " " + text.Tail(claim, maxClaim/2)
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
	if broken := r.Attempt.Evidence.BrokenTests; len(broken) > 0 {
		lines = append(lines, "As they were, these fail on the new code: "+text.Line(text.List(broken, maxTestNames), maxClaim))
	}
	return lines
}

// droppedChecksRemark names the commands that a revision no longer runs, or is "".
func droppedChecksRemark(before, after []event.Acceptance) string {
	var dropped []string
	for _, old := range before {
		if !slices.ContainsFunc(after, func(a event.Acceptance) bool { return a.Command == old.Command }) {
			dropped = append(dropped, "`"+text.Line(old.Command, commandWidth)+"`")
		}
	}
	if len(dropped) == 0 {
		return ""
	}
	return "Your revision dropped these checks: " + list(dropped)
}
