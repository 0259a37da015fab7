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
	"bungyo/internal/secret"
)

// This file words all that a delegation tells a model.

const (
	commandWidth = 120
	maxListed    = 12
)

func list(items []string) string { return text.List(items, maxListed) }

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

func whyTooLarge(limit int) string {
	return fmt.Sprintf("its checks pass, but its diff is too large to review (over %d KB); "+
		"split the work into smaller briefs", limit>>10)
}

// To the implementer.

const (
	noChangeMessage = "No file has changed, so the work is not done. " +
		"Make the change, or ask if there is nothing to change."
	findingsIgnoredMessage = "No file has changed since the review, and no finding is disputed. " +
		"Fix each finding, or dispute it."
)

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

func placeholderMessage(path string) string {
	return fmt.Sprintf("In %s you replaced a secret with %s, which only stands for it in what you are shown. "+
		"Restore the file with `git checkout`, and edit around those lines.", path, secret.Placeholder)
}

func secretWrittenMessage(path string) string {
	return fmt.Sprintf("%s now holds a value from a secret file or from its stand-in, which must not land. "+
		"Take it out, and have the code read the setting when it runs.", path)
}

func lostBlobMessage(path, placeholder string) string {
	return fmt.Sprintf("%s holds %s, which only stands for encoded data in what you are shown. "+
		"Put the data back, with a command that copies it.", path, placeholder)
}

// To the orchestrator: calls that cannot be carried out.

func unknownIDMistake(id string, count int) error {
	if count == 0 {
		return agent.Mistakef("There is no delegation %q: none has been started.", id)
	}
	return agent.Mistakef("There is no delegation %q; the latest is d%d.", id, count)
}

func closedMistake(s Summary) error {
	return agent.Mistakef("%s is closed (%s). Start new work with implement.", s.ID, s.State)
}

// To the orchestrator: reports.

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

func unconfirmedReport(r *record, remarks []string) string {
	return r.ID + " has not landed.\n" + strings.Join(append(remarks, flagLines(r)...), "\n")
}

func stuckReport(r *record, why string, changes []workspace.Change, remarks []string) string {
	out := []string{fmt.Sprintf("%s is stuck: %s. Its work is kept (%s).", r.ID, why, describeChanges(changes))}
	if len(r.Attempt.Results) > 0 {
		out = append(out, checkLines(r)...)
	}
	if r.Attempt.Hint != "" {
		out = append(out, strings.TrimSpace(r.Attempt.Hint))
	}
	advice := []string{"Revise it with what it lacks, or with stronger set; or discard it, or ask the user."}
	return strings.Join(slices.Concat(out, remarks, advice), "\n")
}

func sentBackReport(id, why string) string {
	return fmt.Sprintf("%s was not sent back: %s already, so the brief is not getting through. "+
		"Revise it (these findings go with it), discard it, or ask the user.", id, why)
}

func declinedReport(id string) string {
	return id + " has not landed: the user read the diff and said no.\nRevise it, discard it or ask."
}

func heldReport(id string) string {
	return id + " has not landed, because the user has spoken since. If it still should, call review with no findings."
}
