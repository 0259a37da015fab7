// Package review is the way back from the implementer: the diff as the
// orchestrator is shown it, and the triage of what the orchestrator finds.
//
// The reviewer is asked for every problem, because a model told to report only
// serious ones drops real bugs. The filtering is done here instead.
package review

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"bungyo/internal/agent"
	"bungyo/internal/event"
)

var (
	confidences = []string{"low", "medium", "high"}
	severities  = []string{"minor", "major", "critical"}
)

// Admit returns the reviewer's findings with ids that follow on from count, or
// all their faults in one [agent.Mistake].
func Admit(raised []event.Finding, count int) ([]event.Finding, error) {
	var findings []event.Finding
	var faults []string
	for i, f := range raised {
		f = event.Finding{
			ID: fmt.Sprintf("f%d", count+i+1), File: f.File, Line: f.Line, Problem: strings.TrimSpace(f.Problem), Fix: f.Fix,
			Confidence: strings.ToLower(strings.TrimSpace(f.Confidence)), Severity: strings.ToLower(strings.TrimSpace(f.Severity)),
		}
		if f.Problem == "" || !slices.Contains(confidences, f.Confidence) || !slices.Contains(severities, f.Severity) {
			faults = append(faults, fmt.Sprint(i+1))
		}
		findings = append(findings, f)
	}
	if len(faults) > 0 {
		return nil, agent.Mistakef("Review refused. Each finding needs a problem, a confidence (%s) and a severity (%s); check number %s.",
			strings.Join(confidences, ", "), strings.Join(severities, ", "), strings.Join(faults, ", "))
	}
	return findings, nil
}

// A Verdict is what came of trying to reproduce a finding.
type Verdict struct {
	// Cleared is set only if the attempt was finished and the problem did not show.
	Cleared  bool
	Evidence string
}

// SurelyBlocks reports whether a finding sends the work back without being verified.
func SurelyBlocks(f event.Finding) bool {
	surelyMajor := f.Severity == "major" && f.Confidence != "low"
	return f.Fix || f.Severity == "critical" || surelyMajor
}

// Triage decides which findings block: critical ones, major ones of medium or high
// confidence, doubtful major ones that verify does not clear, and any that the reviewer
// wants fixed. If any blocks, all are sent to the implementer.
func Triage(
	ctx context.Context,
	findings []event.Finding,
	verify func(context.Context, event.Finding) (Verdict, error),
) (sorted []event.Finding, blocked bool, err error) {
	sorted = append([]event.Finding{}, findings...) // in JSON, none is [] and not null
	var doubtful []*event.Finding
	for i := range sorted {
		f := &sorted[i]
		f.Blocks = SurelyBlocks(*f)
		if f.Severity == "major" && !f.Blocks {
			doubtful = append(doubtful, f)
		}
	}
	blocks := func(f event.Finding) bool { return f.Blocks }
	if slices.ContainsFunc(sorted, blocks) { // the doubtful ones go along anyway
		doubtful = nil
	}
	var group errgroup.Group
	group.SetLimit(2) // each holds a private copy
	for _, f := range doubtful {
		group.Go(func() error {
			verdict, err := verify(ctx, *f)
			f.Blocks = !verdict.Cleared
			f.Evidence = verdict.Evidence
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return nil, false, err
	}
	blocked = slices.ContainsFunc(sorted, blocks)
	for i := range sorted {
		sorted[i].Sent = blocked
	}
	return sorted, blocked, nil
}

// Describe writes a finding for a model.
func Describe(f event.Finding) string {
	line := fmt.Sprintf("%s [%s, %s confidence] %s: %s", f.ID, f.Severity, f.Confidence, f.Place(), f.Problem)
	switch {
	case f.Evidence != "" && f.Blocks:
		line += "\n  It was reproduced: " + f.Evidence
	case f.Evidence != "":
		line += "\n  It could not be reproduced, so you may leave it: " + f.Evidence
	}
	return line
}
