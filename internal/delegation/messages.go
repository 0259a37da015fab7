package delegation

import (
	"fmt"
	"slices"
	"strings"

	"bungyo/internal/agent"
	"bungyo/internal/base/text"
	"bungyo/internal/delegation/review"
	"bungyo/internal/event"
	"bungyo/internal/repo/workspace"
)

// This file words the longer messages to the models, and those that several steps send.

const (
	commandWidth = 120
	maxListed    = 12
)

func list(items []string) string { return text.List(items, maxListed) }

func quoted(command string) string { return "`" + text.Line(command, commandWidth) + "`" }

func describeChanges(changes []workspace.Change) string {
	if len(changes) == 0 {
		return "no file changed"
	}
	var files []string
	for _, c := range changes {
		files = append(files, fileChange(c).Stat())
	}
	return list(files)
}

// Why an implementer was stopped or a delegation is stuck. Both models and the user read these.

const (
	whyAnotherModel = "another model had the brief"
	whyTooLong      = "its conversation grew too long"
	whyNoRoom       = "the work does not fit the implementer's context window"
	whySameTree     = "it ended its turn on files that had already been turned down"
)

// To the implementer.

// handoverMessage is what a fresh implementer is told in place of the old transcript.
func handoverMessage(r *record, changes []workspace.Change) string {
	parts := []string{fmt.Sprintf("An earlier implementer was stopped: %s. The files are as it left them (%s). "+
		"Keep what is right, and find the real cause of what is not.", r.Worker.Why, describeChanges(changes))}
	if len(r.Feedback.Sent) > 0 {
		parts = append(parts, findingsMessage(r.Feedback.Sent))
	}
	if len(r.Conflicts) > 0 {
		parts = append(parts, conflictMessage(r.Conflicts))
	}
	if r.Attempt.Failure != "" {
		parts = append(parts, "The latest failure:\n"+r.failureMessage())
	}
	return strings.Join(parts, "\n\n")
}

func findingsMessage(findings []event.Finding) string {
	var required, notes []string
	for _, f := range findings {
		if f.Severity == "minor" && !f.Fix {
			notes = append(notes, review.Describe(f))
		} else {
			required = append(required, review.Describe(f))
		}
	}
	if len(required) > 0 {
		required = slices.Insert(required, 0, "The review raised these findings. Fix each, or dispute it with evidence.")
	}
	if len(notes) > 0 {
		notes = slices.Insert(notes, 0, "These are the review's notes. Fix those that name a fault; a mere remark needs nothing.")
	}
	return strings.Join(append(required, notes...), "\n")
}

func conflictMessage(paths []string) string {
	return "Your work conflicts with changes that others made meanwhile in " + list(paths) +
		". Read those files and resolve the conflict markers, keeping both sides' intent unless the brief says otherwise."
}

// To the orchestrator.

func unknownIDMistake(id string, count int) error {
	if count == 0 {
		return agent.Mistakef("There is no delegation %q: none has been started.", id)
	}
	return agent.Mistakef("There is no delegation %q; the latest is d%d.", id, count)
}

// Standing says where a delegation is, and what the orchestrator can do with it.
func (s Summary) Standing() string {
	switch s.State {
	case event.Working, event.Checking:
		return s.ID + " has not finished, and its work is kept: revise with only its id goes on with it, a spec amends it, and discard drops it."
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

// pageReport writes one page of a diff, counted from 0. The first comes with the checks, and the last with the flags.
func pageReport(r *record, pages []string, page int, remarks []string) string {
	var out []string
	if page == 0 {
		out = append([]string{r.ID + " awaits review."}, checkLines(r)...)
		out = append(out, evidenceLines(r)...)
		for _, dispute := range r.Feedback.Disputes {
			out = append(out, "Disputed, raise it again if it stands. "+dispute)
		}
	}
	out = append(out, remarks...)
	title := "Diff"
	if r.Review.Seen != r.Base {
		title = "Diff since your last review"
	}
	if len(pages) > 1 {
		title += fmt.Sprintf(" of %s, page %d of %d", r.ID, page+1, len(pages))
	}
	if len(pages) == 0 {
		out = append(out, "No file has changed since your last review.")
	} else {
		out = append(out, title+":", strings.TrimSuffix(review.WithBlocks(pages[page]), "\n"))
	}
	if page+1 < len(pages) {
		out = append(out, "Call review with this page's findings to get the next.")
	} else {
		out = append(out, flagLines(r)...)
	}
	return strings.Join(out, "\n")
}

func heldReport(id string) string {
	return id + " has not landed, because the user has spoken since. If it still should, call review with no findings."
}
