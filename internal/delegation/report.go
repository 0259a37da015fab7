package delegation

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"bungyo/internal/agent"
	"bungyo/internal/check"
	"bungyo/internal/event"
	"bungyo/internal/review"
	"bungyo/internal/text"
	"bungyo/internal/workspace"
)

const (
	contextLines = 3
	// A longer diff would cost more to review than it saved to delegate.
	maxPages     = 6
	commandWidth = 120
	maxListed    = 12
)

// report ends a call. The new state is saved only with the text that tells the orchestrator of it.
func (d *delegation) report(state event.State, detail, message string, with ...event.Event) *agent.Result {
	if with = append(with, d.enter(state, stepWait, detail)); state.Open() && state != event.InReview {
		d.Report = message
	}
	return &agent.Result{Text: message, With: d.checkpoint(with...)}
}

// show reports the next page of what the orchestrator has not seen of work that has passed its checks.
func (d *delegation) show(ctx context.Context) (*agent.Result, error) {
	diffs, err := d.Repo.Diff(ctx, d.Seen, d.Tree, contextLines)
	if err != nil {
		return nil, err
	}
	generated, err := d.generated(ctx)
	if err != nil {
		return nil, err
	}
	pages := review.Pages(diffs, generated, d.PageBytes)
	if len(pages) > maxPages {
		return d.stuck(ctx, fmt.Sprintf("its checks pass, but its diff is too large to review (over %d KB); split the work into smaller briefs", maxPages*d.PageBytes>>10))
	}
	var out []string
	var with []event.Event
	if d.Page == 0 {
		out = d.preface()
		shown := event.Diff{Text: strings.Join(pages, ""), FollowUp: d.Seen != d.Base}
		for _, diff := range diffs {
			shown.Files = append(shown.Files, fileChange(diff.Change))
		}
		with = append(with, d.origin().From(shown))
	}
	title := "Diff"
	if d.Seen != d.Base {
		title = "Diff since your last review"
	}
	if len(pages) > 1 {
		title += fmt.Sprintf(" of %s, page %d of %d", d.ID, d.Page+1, len(pages))
	}
	if d.Page < len(pages) {
		out = append(out, title+":", strings.TrimSuffix(pages[d.Page], "\n"))
	} else {
		out = append(out, "No file has changed since your last review.")
	}
	if d.Page++; d.Page < len(pages) {
		out = append(out, "Call review with this page's findings to get the next.")
	} else {
		d.Seen, d.Page = d.Tree, 0
		out = append(out, d.flagLines()...)
	}
	d.Sent, d.Disputes, d.Remarks = nil, nil, nil
	return d.report(event.InReview, "", strings.Join(out, "\n"), with...), nil
}

func (d *delegation) preface() []string {
	out := append([]string{d.ID + " awaits review."}, d.checkLines()...)
	for _, dispute := range d.Disputes {
		out = append(out, "Disputed, raise it again if it stands. "+dispute)
	}
	return append(out, d.Remarks...)
}

func (d *delegation) checkLines() []string {
	if len(d.Brief.Acceptance) == 0 {
		return []string{"No check was run: only your review stands behind this change."}
	}
	var lines []string
	for _, r := range d.Results {
		line := fmt.Sprintf("`%s`: %s", text.Line(r.Command, commandWidth), r.Summary)
		switch before := baselineOf(d.Baseline, r.Acceptance); {
		case before == nil:
		case before.Verdict == check.Passed && before.Tests > 0: // the same count shows that new tests did not run
			line += fmt.Sprintf("; %d passed before any edit", before.Tests)
		case before.Verdict == check.Passed:
			line += "; it passed before any edit"
		case r.Verdict != check.Passed && r.FailedBefore(before):
			line += "; these failed before any edit too (no_new_failures excuses that)"
		}
		lines = append(lines, line)
	}
	return lines
}

// flagLines names the flagged changes that have not been confirmed.
func (d *delegation) flagLines() []string {
	var lines []string
	for _, f := range d.Flags {
		if !slices.Contains(d.Confirmed, f) {
			lines = append(lines, "- "+f.Text)
		}
	}
	if len(lines) == 0 {
		return nil
	}
	return append([]string{"Flagged: these may make a check easier instead of the code right. Raise a finding, or set confirm if the user's request calls for them."}, lines...)
}

func (d *delegation) stuck(ctx context.Context, why string) (*agent.Result, error) {
	changed, err := d.changed(ctx)
	if err != nil {
		return nil, err
	}
	out := []string{fmt.Sprintf("%s is stuck: %s. Its work is kept (%s).", d.ID, why, changed)}
	if len(d.Results) > 0 {
		out = append(out, d.checkLines()...)
	}
	if d.Hint != "" {
		out = append(out, strings.TrimSpace(d.Hint))
	}
	out = slices.Concat(out, d.Remarks, []string{"Revise it with what it lacks, or with stronger set; or discard it, or ask the user."})
	d.Remarks = nil
	return d.report(event.Stuck, why, strings.Join(out, "\n")), nil
}

// standing says where the delegation is, and what can be done with it.
func (d *delegation) standing() string { return d.summary().Standing() }

// Standing says where a delegation is, and what the orchestrator can do with it.
func (s Summary) Standing() string {
	switch s.State {
	case event.Working, event.Checking:
		return s.ID + " has not finished: revise takes it up, with an empty spec if nothing has changed, and discard drops it."
	case event.InReview:
		return s.ID + " awaits your review."
	case event.HasQuestions:
		return s.ID + " has questions: answer them with revise, or discard it."
	case event.Stuck, event.SetupFault, event.Conflicted:
		return fmt.Sprintf("%s stopped (%s): revise or discard it.", s.ID, s.State)
	case event.StateUndone:
		return s.ID + " landed, and the user then undid it."
	}
	return fmt.Sprintf("%s is %s.", s.ID, s.State)
}

// changed describes the files that the work has changed.
func (d *delegation) changed(ctx context.Context) (string, error) {
	changes, err := d.Repo.Changes(ctx, d.Base, d.Tree)
	if len(changes) == 0 {
		return "no file changed", err
	}
	var files []string
	for _, c := range changes {
		files = append(files, fileChange(c).Stat())
	}
	return list(files), err
}

func list(items []string) string { return text.List(items, maxListed) }

func fileChange(c workspace.Change) event.FileChange {
	return event.FileChange{Path: c.Path, Added: c.Added, Removed: c.Removed}
}

func fileChanges(changes []workspace.Change) []event.FileChange {
	files := make([]event.FileChange, len(changes))
	for i, c := range changes {
		files[i] = fileChange(c)
	}
	return files
}
