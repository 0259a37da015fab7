package report

import (
	"cmp"
	"fmt"
	"strings"

	"bungyo/internal/base/text"
	"bungyo/internal/event"
)

// Describe words an event for a plain log of a run, or returns "" if it is not shown there.
func Describe(body event.Body, verbose bool) string {
	switch body := body.(type) {
	case event.Notice:
		if body.Warning {
			return "warning: " + body.Text
		}
		return body.Text
	case event.Brief:
		kind := "brief"
		if body.Revision {
			kind = "revision"
		}
		if verbose {
			return kind + ":\n" + body.Spec
		}
		return kind + ": " + text.Line(body.Spec, 100)
	case event.Progress:
		if body.Declined() {
			return Title(body)
		}
		if body.Detail != "" && body.State != event.Working {
			return strings.ReplaceAll(string(body.State), "_", " ") + ": " + body.Detail
		}
		if body.State == event.StateDiscarded {
			return string(body.State)
		}
	case event.Checks:
		return describeChecks(body)
	case event.Diff:
		if verbose {
			return "for review:\n" + body.Text
		}
		return "for review: " + FileList(body.Files)
	case event.Review:
		return describeReview(body)
	case event.Landed:
		if body.Patch != "" {
			return "accepted, not applied: " + FileList(body.Files)
		}
		return Title(body) + ": " + FileList(body.Files)
	case event.Message:
		if verbose && body.From == event.Assistant && !strings.HasPrefix(body.Conversation, "main") {
			return body.Text
		}
	}
	return ""
}

func describeChecks(checks event.Checks) string {
	var lines []string
	for _, c := range checks.Results {
		lines = append(lines, fmt.Sprintf("%s, `%s`: %s", Round(checks.Round), text.Line(c.Command, 60), c.Summary))
	}
	return strings.Join(lines, "\n")
}

func describeReview(review event.Review) string {
	lines := []string{"review: " + text.Count(len(review.Findings), "finding")}
	for _, f := range review.Findings {
		if f.Sent || f.Blocks {
			lines = append(lines, fmt.Sprintf("%s (%s, sent back) %s: %s", f.ID, f.Severity, f.Place(), f.Problem))
		} else {
			lines = append(lines, fmt.Sprintf("%s (%s, note) %s: see the answer", f.ID, f.Severity, f.Place()))
		}
	}
	return strings.Join(lines, "\n")
}

// FileList names the first few changed files, with their line counts.
func FileList(files []event.FileChange) string {
	var stats []string
	for _, f := range files {
		stats = append(stats, f.Stat())
	}
	return cmp.Or(text.List(stats, 8), "no file changed")
}

// Plan writes a planned brief as Markdown.
func Plan(id string, b event.Brief) string {
	lines := []string{"# " + id, "", strings.TrimSpace(b.Spec), ""}
	for _, f := range BriefFields(b, true) {
		tick := text.When(f.Label == "check", "`")
		lines = append(lines, "- "+capitalized(f.Label)+": "+tick+strings.ReplaceAll(f.Value, "\n", "\n  ")+tick+f.Remark)
	}
	return strings.Join(lines, "\n")
}

// Closing returns a run's last lines: its status, and what the user can do next.
func Closing(r event.Result) string {
	lines := []string{string(r.Status)}
	if r.Reason != "" {
		lines[0] += ": " + r.Reason
	}
	if r.Branch != "" {
		lines = append(lines, fmt.Sprintf("branch %s is at commit %.12s", r.Branch, r.Commit))
	}
	for _, patch := range r.Patches {
		lines = append(lines, "work that has not landed is in "+patch)
	}
	if len(r.Patches) > 0 {
		lines = append(lines, "run it first with: bungyo try "+r.Session+" -- COMMAND")
	}
	for _, denied := range r.Denied {
		if !denied.Declined {
			lines = append(lines, denied.Error())
		}
	}
	resume := "bungyo resume " + r.Session
	if r.Remedy != "" {
		resume = r.Remedy
		lines = append(lines, "allow that and go on with: "+resume)
	}
	switch {
	case r.Session == "":
	case r.Status == event.Asked:
		lines[0] += fmt.Sprintf(`: answer it with %s "ANSWER"`, resume)
	case r.Planned:
		lines = append(lines, "carry it out with: "+resume)
	case r.Status != event.Done && r.Remedy != "":
	case r.Status != event.Done:
		lines = append(lines, "go on with: "+resume)
	case len(r.Patches) == 0 && event.Blocking(r.Notes) > 0:
		lines[0] += fmt.Sprintf(`: %s; go on with: %s "fix what blocks"`, text.Count(event.Blocking(r.Notes), "blocking finding"), resume)
	case r.RanInCheckout: // it may have changed files, or committed them
		lines[0] += ": commands ran in your checkout; `git status` shows where it stands, and `bungyo show` has the record"
	case len(r.Changed) > 0 && r.Branch != "":
		lines[0] += fmt.Sprintf(": %s changed; `bungyo undo %s` takes it back, and `bungyo show %[2]s` has the record",
			text.Count(len(r.Changed), "file"), r.Session)
	case len(r.Changed) > 0:
		lines[0] += fmt.Sprintf(
			": %s changed, not committed; `bungyo undo` takes it back, and `bungyo show` has the record",
			text.Count(len(r.Changed), "file"),
		)
	case len(r.Patches) == 0:
		lines[0] += ": no file changed"
	}
	if len(r.Excused) > 0 {
		lines[0] += "; " + stillFailing(r.Excused)
	}
	return strings.Join(lines, "\n")
}

// EditorClosing returns a run's last line in an editor, where the user goes on with slash commands.
func EditorClosing(r event.Result) string {
	parts := []string{strings.TrimSuffix(Title(r)+": "+r.Reason, ": ")}
	if len(r.Excused) > 0 {
		parts = append(parts, stillFailing(r.Excused))
	}
	switch {
	case r.Session == "" || r.Status == event.Asked:
	case r.Status != event.Done:
		parts = append(parts, "`/resume` goes on")
	case r.Planned:
		parts = append(parts, "`/resume` carries it out")
	case len(r.Changed) > 0 && !r.RanInCheckout:
		parts = append(parts, "`/undo` takes it back")
	}
	if len(r.Lines) > 0 {
		parts = append(parts, "this session: "+Cost(r.CostUSD))
	}
	return strings.Join(parts, " · ")
}

func stillFailing(tests []string) string {
	const most = 5
	return "still failing, as before the change: " + text.List(tests, most)
}
