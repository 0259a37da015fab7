package report

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"bungyo/internal/base/text"
	"bungyo/internal/event"
)

// Title names what an event reports, in lower case, or returns "" if it has no title.
func Title(body event.Body) string {
	switch body := body.(type) {
	case event.Brief:
		switch {
		case body.Planned:
			return "planned brief"
		case body.Revision:
			return "revised brief"
		}
		return "brief"
	case event.Diff:
		if body.FollowUp {
			return "diff since the last review"
		}
		return "diff"
	case event.Progress:
		if body.Declined() {
			return "did not land, because you said no"
		}
		return stateTitles[body.State]
	case event.Review:
		return "review"
	case event.Landed:
		if body.Patch != "" {
			return "saved as " + body.Patch
		}
		if body.Command != "" {
			return "redid `" + body.Command + "`"
		}
		if body.Redone {
			return "redone"
		}
		if body.Branch != "" {
			return "committed on branch " + body.Branch
		}
		return "landed"
	case event.Undone:
		if body.Command != "" {
			return "undid `" + body.Command + "`"
		}
		return "undone"
	case event.Result:
		switch body.Status {
		case event.OutOfBudget:
			return "stopped at the budget"
		case event.Asked:
			return "waiting for your answer"
		}
		return string(body.Status)
	}
	return ""
}

// stateTitles are worded to follow a delegation's id.
var stateTitles = map[event.State]string{
	event.Working:        "working",
	event.Checking:       "running checks",
	event.InReview:       "in review",
	event.HasQuestions:   "has questions for the orchestrator",
	event.Stuck:          "is stuck",
	event.SetupFault:     "cannot run its checks",
	event.Conflicted:     "conflicts with other edits",
	event.StateDiscarded: "discarded",
}

// StatusLine returns the one line of progress that an event gives to a program that
// drives bungyo, or "" if it gives none.
func StatusLine(e event.Event) string {
	const maxCharacters = 160
	var line string
	switch body := e.Body.(type) {
	case event.Step:
		line = fmt.Sprintf("%s: %s", e.Role, body.Text)
	case event.Progress:
		line = fmt.Sprintf("%s, round %d", body.State, body.Round)
		if body.Declined() {
			line = body.Detail
		}
	case event.Notice:
		line = body.Text
	default:
		return ""
	}
	return text.Line(e.Delegation+" "+line, maxCharacters)
}

// Actor returns the prefix that says who is acting, as in "implementer d1: ", or "" for bungyo itself.
func Actor(o event.Origin) string {
	name := strings.TrimSpace(string(o.Role) + " " + o.Delegation)
	if name == "" {
		return ""
	}
	return name + ": "
}

// Round names a run of the checks.
func Round(round int) string {
	if round == 0 {
		return "before any edit"
	}
	return fmt.Sprintf("round %d", round)
}

// FindingCount says how many findings a review has.
func FindingCount(review event.Review) string {
	if len(review.Findings) == 0 {
		return "no findings"
	}
	return text.Count(len(review.Findings), "finding")
}

// FindingWeight gives a finding's severity and confidence.
func FindingWeight(f event.Finding) string {
	return fmt.Sprintf("%s, %s confidence", f.Severity, f.Confidence)
}

// FindingOutcome tells the user what was done with a finding.
func FindingOutcome(f event.Finding) string {
	switch {
	case f.Blocks:
		return "blocks"
	case f.Sent:
		return "sent back"
	}
	return "a note, in the answer"
}

// A Field is one labelled part of a brief. Its value may have several lines. A check's is a command, which Remark qualifies.
type Field struct{ Label, Value, Remark string }

// BriefFields lists the parts of a brief besides its spec: all of them, or those that a user who follows the work needs. No value is empty.
func BriefFields(b event.Brief, all bool) []Field {
	var fields []Field
	if all {
		fields = []Field{{Label: "reads", Value: strings.Join(b.Files, ", ")}, {Label: "decided", Value: strings.Join(b.Decisions, "\n")}}
	}
	fields = append(fields,
		Field{Label: "writes", Value: strings.Join(b.Writes, ", ")},
		Field{Label: "may alter", Value: strings.Join(b.MayChange, ", ")},
		Field{Label: "no checks", Value: b.NoChecks},
	)
	for _, a := range b.Acceptance {
		remark := text.When(a.Expect != "", fmt.Sprintf(" (expecting %q)", a.Expect)) +
			text.When(a.NoNewFailures, " (no new failures)") + text.When(a.Host, " (outside the sandbox)")
		fields = append(fields, Field{"check", a.Command, remark})
	}
	return slices.DeleteFunc(fields, func(f Field) bool { return f.Value == "" })
}

// Duration writes a length of time, as 1.25s, 42s, 3m05s or 2h10m.
func Duration(d time.Duration) string {
	switch seconds := int(d.Round(time.Second).Seconds()); {
	case d < 10*time.Second:
		return d.Round(10 * time.Millisecond).String()
	case seconds < 60:
		return fmt.Sprintf("%ds", seconds)
	case seconds < 60*60:
		return fmt.Sprintf("%dm%02ds", seconds/60, seconds%60)
	default:
		return fmt.Sprintf("%dh%02dm", seconds/60/60, seconds/60%60)
	}
}
