package report

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"bungyo/internal/agent/ledger"
	"bungyo/internal/base/text"
	"bungyo/internal/event"
	"bungyo/internal/store"
)

// Without full, a text is cut to this many lines of this many bytes.
const previewLines, previewBytes = 12, 400

// Show prints the record of a delegation or a session: all that each implementer
// was given and read, its rounds, checks and findings, and the cost. Unless full
// is set, long texts are cut, and say by how much. An implementer's instructions
// are printed if its conversation's checkpoint is among the events.
func Show(w io.Writer, events []event.Event, full bool) {
	r := record{full: full, checkpoints: map[string]json.RawMessage{}}
	r.unheard = event.Waiting(events)
	var ids []string
	delegations := map[string][]event.Event{}
	for _, e := range events {
		if e.Delegation == "" {
			r.session(e)
			continue
		}
		if delegations[e.Delegation] == nil {
			ids = append(ids, e.Delegation)
		}
		delegations[e.Delegation] = append(delegations[e.Delegation], e)
	}
	for _, id := range ids {
		r.delegation(id, delegations[id])
	}
	if len(ids) == 0 {
		r.heading("Nothing was delegated.")
	}
	if bill := ledger.Sum(events); len(bill.Lines) > 0 && r.sessionWide {
		// A result's estimate covers the session up to it, so it applies only if nothing was spent since.
		if r.result.KnownUSD == bill.KnownUSD {
			bill.SoloEstimateUSD = r.result.SoloEstimateUSD
		}
		r.heading("== Cost of the session")
		Bill(&r.out, bill)
	}
	if r.served {
		r.line(servedNote)
	}
	fmt.Fprint(w, text.Printable(strings.TrimPrefix(r.out.String(), "\n")))
}

// A record is the text that [Show] is building.
type record struct {
	out                 strings.Builder
	full, started       bool
	served, sessionWide bool
	result              event.Result
	conversation        string            // the one being printed
	calls               map[string]string // the name of each call, by id
	checkpoints         map[string]json.RawMessage
	unheard             []event.Said
}

func (r *record) line(format string, args ...any) { fmt.Fprintf(&r.out, format+"\n", args...) }

func (r *record) heading(format string, args ...any) { r.line("\n"+format, args...) }

// quote sets text off with a margin, so that it cannot pass for a part of the record.
func (r *record) quote(s string) {
	if s == "" {
		return
	}
	lines := strings.Split(strings.TrimSuffix(strings.ReplaceAll(s, "\r\n", "\n"), "\n"), "\n")
	shown, cut := lines, false
	if !r.full {
		shown = lines[:min(len(lines), previewLines)]
	}
	for _, line := range shown {
		if !r.full && len(line) > previewBytes {
			line, cut = text.Head(line, previewBytes)+"…", true
		}
		r.line("  │ %s", line)
	}
	if cut || len(shown) < len(lines) {
		r.line("  … cut from %s; --full shows it whole", text.Count(len(lines), "line"))
	}
}

// oneLine keeps a name or a command whole, and on its line.
func oneLine(s string) string { return strings.ReplaceAll(strings.TrimSpace(s), "\n", "␊") }

// capitalized makes a heading of a [Title].
func capitalized(title string) string { return strings.ToUpper(title[:1]) + title[1:] }

func size(bytes int) string { return text.Count(bytes, "byte") }

func (r *record) session(e event.Event) {
	switch body := e.Body.(type) {
	case event.Start:
		if when := e.Time.Format("2006-01-02 15:04"); r.started {
			r.heading("Continued, %s", when)
		} else {
			r.heading("Session %s, %s, in %s", body.Session, when, oneLine(body.Repo))
		}
		r.served = r.served || store.Served(body)
		r.sessionWide = true
		r.started = true
	case event.Said:
		if body.Declined != "" {
			r.line("The user said no to: %s", oneLine(body.Declined))
		}
		if slices.Contains(r.unheard, body) { // or a request shows them
			r.line("The user, not yet given to the orchestrator:")
			r.quote(body.Text)
		}
	case event.Request:
		r.line("The user:")
		r.quote(body.Text)
		for _, a := range body.Attachments {
			r.line("Attached: %s", oneLine(a.Name))
			r.quote(a.Text)
		}
	case event.ToolUse, event.Action:
		if use, ok := Look(e); ok {
			r.look(e.Role, use)
		}
	case event.Checkpoint:
		r.checkpoints[body.Key] = body.Data
	case event.Diff: // of the user's own work
		r.step(body)
	case event.Usage:
		r.sessionWide = true
	case event.Result:
		r.result = body
		r.line("Result: %s", body.Status)
		r.quote(cmp.Or(body.Reason, body.Answer))
	}
}

// look prints a read, search or command of the orchestrator or the scout.
func (r *record) look(role event.Role, use event.ToolUse) {
	title, end := ToolLines(use)
	r.line("The %s, %s", role, oneLine(title))
	if r.full {
		end = []string{use.Output}
	}
	r.quote(strings.Join(end, "\n"))
}

func (r *record) delegation(id string, events []event.Event) {
	var last event.Progress
	for _, e := range events {
		if p, ok := e.Body.(event.Progress); ok {
			last = event.Progress{State: p.State, Round: max(last.Round, p.Round)}
			if p.Declined() {
				last.State = event.DeclinedByUser
			}
		}
	}
	r.heading("== %s: %s, %s", id, cmp.Or(last.State, "briefed"), text.Count(last.Round, "round"))
	r.calls = map[string]string{}
	for _, e := range events {
		if m, ok := e.Body.(event.Message); !ok {
			r.step(e.Body)
		} else if e.Role == event.Implementer {
			r.message(m)
		}
	}
	if bill := ledger.Sum(events); len(bill.Lines) > 0 {
		r.heading("Cost of %s, without the orchestrator's brief and reviews", id)
		Bill(&r.out, bill)
	}
}

func (r *record) step(body event.Body) {
	switch body := body.(type) {
	case event.Brief:
		r.heading("%s", capitalized(Title(body)))
		r.quote(body.Spec)
		for _, f := range BriefFields(body, true) {
			r.line("  %s: %s", f.Label, oneLine(f.Value+f.Remark))
		}
	case event.Pack:
		r.pack(body)
	case event.Action:
		if body.ExitCode < 0 {
			r.heading("Started, with no exit status:")
		} else if body.Command != "" {
			r.heading("Ran, with exit status %d:", body.ExitCode)
		}
		r.quote(body.Command)
		if len(body.Files) > 0 {
			r.heading("Changed: %s", oneLine(strings.Join(body.Files, ", ")))
		}
	case event.Checks:
		r.checks(body)
	case event.Progress:
		if body.Declined() {
			r.heading("State: %s", body.Detail)
		} else if body.Detail != "" && body.State != event.Working { // that detail is the model, which the pack names
			r.heading("State: %s", body.State)
			r.quote(body.Detail)
		}
	case event.Diff:
		r.changes("Sent to review", body.Files)
		if r.full {
			r.quote(body.Text)
		}
	case event.Review:
		r.review(body)
	case event.Landed:
		r.changes(capitalized(oneLine(Title(body))), body.Files)
	case event.Undone:
		r.changes(capitalized(Title(body)), body.Files)
	case event.Notice:
		r.heading("Notice: %s", oneLine(body.Text))
	}
}

// pack is not a [Table], which would shorten the names.
func (r *record) pack(p event.Pack) {
	r.conversation = p.Conversation
	total, column := 0, 0
	for _, piece := range p.Pieces {
		total, column = total+piece.Bytes, max(column, len(piece.Source))
	}
	r.heading("Pack of %s for %s: %s, %s", p.Conversation, p.Model, text.Count(len(p.Pieces), "piece"), size(total))
	for _, piece := range p.Pieces {
		r.line("  %*d  %-*s  %s", len(strconv.Itoa(total)), piece.Bytes, min(column, 30), oneLine(piece.Source), oneLine(piece.Name))
	}
}

func (r *record) checks(c event.Checks) {
	if c.Round == 0 {
		r.heading("Checks before any edit")
	} else {
		r.heading("Checks, round %d", c.Round)
	}
	for _, check := range c.Results {
		outcome := "FAIL"
		if check.Passed {
			outcome = "pass"
		}
		r.line("  %s  %s (%.1f s): %s", outcome, oneLine(check.Command), check.Seconds, oneLine(check.Summary))
	}
}

func (r *record) changes(title string, files []event.FileChange) {
	r.heading("%s: %s", title, text.Count(len(files), "file"))
	for _, f := range files {
		r.line("  %s +%d -%d", oneLine(f.Path), f.Added, f.Removed)
	}
}

func (r *record) review(review event.Review) {
	r.heading("Review: %s", text.Count(len(review.Findings), "finding"))
	for _, f := range review.Findings {
		r.line("  %s", oneLine(fmt.Sprintf("%s %s (%s): %s", f.ID, f.Place(), FindingWeight(f), FindingOutcome(f))))
		r.quote(f.Problem)
		if f.Evidence != "" {
			r.line("  The verifier:")
			r.quote(f.Evidence)
		}
	}
}
