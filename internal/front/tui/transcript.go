package tui

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/charmbracelet/x/ansi"

	"bungyo/internal/base/text"
	"bungyo/internal/event"
	"bungyo/internal/front/report"
)

// How many rows the transcript gives to things that a command shows whole.
const (
	briefRows   = 2
	reasonRows  = 4
	requestRows = 20
)

// record prints an event to the scrollback. tally is the time and money that its
// delegation has used so far, or "" if that is not known.
func (s *scrollback) record(e event.Event, tally string) {
	id := cheap.line(e.Delegation)
	switch body := e.Body.(type) {
	case event.Request:
		rows := s.preview(bold.paint(event.Typed(body.Text)), requestRows, "")
		for i, row := range rows {
			rows[i] = tinted(s.theme[request].tint, row, s.textWidth())
		}
		s.block(bold.paint(inputMark), rows)
	case event.Answer:
		s.block(expensive.paint(answerMark), markdown(body.Text, s.textWidth()))
	case event.Question:
		s.block(warn.paint("? "), markdown(body.Text, s.textWidth()))
	case event.Notice:
		s.notice(body)
	case event.Message:
		if e.Role == event.Implementer && body.From == event.Assistant && body.Text != "" {
			s.item(indent, id+" "+faint.paint(body.Text))
		}
	case event.ToolUse, event.Action:
		if use, ok := report.Look(e); ok {
			s.look(e.Role, use)
		}
	case event.Brief:
		s.brief(e.Delegation, body)
	case event.Checks:
		s.checks(id, body)
	case event.Progress:
		s.progress(dotted(s.title(e), tally), body)
	case event.Diff:
		s.diff(e, body)
	case event.Review:
		s.review(s.title(e), body)
	case event.Landed:
		s.landed(e, body, tally)
	case event.Undone:
		s.files(warn.paint("↶ "), s.title(e), body.Files)
	}
}

// preview wraps painted text, and cuts it if it is much longer than limit rows.
func (s *scrollback) preview(painted string, limit int, command string) []string {
	rows := wrap(strings.TrimRight(painted, "\n"), s.textWidth())
	if len(rows) <= limit+1 {
		return rows
	}
	return append(rows[:limit], more(len(rows)-limit, "line", command))
}

func (s *scrollback) notice(n event.Notice) {
	if n.Warning {
		s.item(warn.paint("! "), plain.paint(n.Text))
		return
	}
	s.item(indent, faint.paint(n.Text))
}

// title words an event of a delegation. Where a run has several, it says which one.
func (s *scrollback) title(e event.Event) string {
	return dotted(strings.TrimSpace(cheap.line(e.Delegation)+" "+bold.paint(report.Title(e.Body))), s.topic(e.Delegation))
}

// topic is the start of a delegation's brief, or "" if it is the run's only one.
func (s *scrollback) topic(id string) string {
	if len(s.titles) < 2 {
		return ""
	}
	return clip(italic.paint(s.titles[id]), max(20, s.width/3))
}

func (s *scrollback) brief(id string, b event.Brief) {
	title := strings.TrimSpace(cheap.line(id) + " " + bold.paint(report.Title(b)))
	if !s.explainedBrief {
		title = dotted(title, faint.line(id+" is a task for the cheap model, in a private copy"))
		s.explainedBrief = true
	}
	if s.titles[id] == "" {
		s.titles[id] = text.Line(strings.TrimLeft(b.Spec, "# "), 80)
	}
	s.item(expensive.paint("◆ "), title)
	s.needsGap = true
	if b.Planned {
		s.follow(indent, markdown(b.Spec, s.textWidth())...)
	} else if b.Spec != "" {
		s.follow(indent, s.preview(plain.paint(b.Spec), briefRows, "/show "+id)...)
	}
	var fields []string
	for _, field := range report.BriefFields(b, b.Planned) {
		fields = append(fields, faint.paint(field.Label)+" "+plain.paint(field.Value+field.Remark))
	}
	if row := dotted(fields...); !b.Planned && ansi.StringWidth(row) <= s.textWidth() {
		fields = []string{row}
	}
	if strings.Join(fields, "") != "" {
		s.follow(indent, fields...)
	}
}

func (s *scrollback) checks(id string, c event.Checks) {
	if c.Round == 0 {
		return // failing before any edit is expected
	}
	for _, r := range c.Results {
		summary := faint
		if !r.Passed {
			summary = bold
		}
		s.item(
			checkMark(r)+" ",
			dotted(id+faint.paint(" "+report.Round(c.Round)), faint.paint(text.Line(r.Command, 60)), summary.line(r.Summary)),
		)
	}
}

func checkMark(c event.Check) string {
	if c.Passed {
		return good.paint("✓")
	}
	return bad.paint("✗")
}

func (s *scrollback) progress(title string, p event.Progress) {
	switch p.State {
	case event.HasQuestions, event.Stuck, event.SetupFault, event.Conflicted, event.StateDiscarded:
		s.item(warn.paint("! "), title)
		if p.Detail != "" && !p.Declined() {
			s.follow(indent, s.preview(plain.paint(p.Detail), reasonRows, "/show")...)
			s.needsGap = true
		}
	}
}

func (s *scrollback) diff(e event.Event, d event.Diff) {
	switch {
	case e.Delegation == "": // the user wrote it
		s.files(expensive.paint("◆ "), bold.paint("reviewing your work"), d.Files)
	case s.asksToLand:
		s.files(cheap.paint("◆ "), dotted(s.title(e), faint.paint("/diff")), d.Files)
	default:
		s.previewDiff(s.title(e), d.Text)
	}
	if !d.FollowUp {
		s.listed[e.Delegation] = d.Files
	}
}

func (s *scrollback) landed(e event.Event, l event.Landed, tally string) {
	title := s.title(e)
	if !s.explainedLanding && l.Patch == "" {
		title = dotted(title, faint.paint("in your files, not committed; /undo reverts it"))
		s.explainedLanding = true
	}
	if slices.Equal(l.Files, s.listed[e.Delegation]) {
		l.Files = nil
	}
	s.files(good.paint("✓ "), dotted(title, tally), l.Files)
}

func (s *scrollback) review(title string, review event.Review) {
	s.item(expensive.paint("◆ "), dotted(title, faint.paint(report.FindingCount(review))))
	s.needsGap = len(review.Findings) > 0
	for _, f := range review.Findings {
		mark := warn.paint("○ ")
		if f.Blocks {
			mark = bad.paint("✗ ")
		}
		place := plain.line(f.ID + " " + f.Place())
		s.follow(indent, mark+dotted(place, faint.line(report.FindingWeight(f)), faint.paint(report.FindingOutcome(f))))
		if f.Blocks || f.Sent { // the answer ends with the others
			s.follow(indent, marked(indent, wrap(plain.paint(f.Problem), s.textWidth()-len(indent)))...)
		}
		if f.Evidence != "" {
			s.follow(indent, indent+faint.line("verifier: "+f.Evidence))
		}
	}
}

func (s *scrollback) files(mark, title string, files []event.FileChange) {
	s.item(mark, title)
	if len(files) == 0 {
		return
	}
	lines := make([]string, len(files))
	for i, f := range files {
		lines[i] = plain.line(f.Path) + " " + lineCounts(f.Added, f.Removed)
	}
	s.follow(indent, s.preview(strings.Join(lines, "\n"), previewFiles, "")...)
	s.needsGap = true
}

func lineCounts(plus, minus int) string {
	return good.paint(fmt.Sprintf("+%d", plus)) + " " + bad.paint(fmt.Sprintf("-%d", minus))
}

// result closes a run. cost is that of this run alone, if it is known.
func (s *scrollback) result(r event.Result, cost string) {
	clear(s.titles)
	took := faint.paint(duration(time.Duration(r.Seconds * float64(time.Second))))
	mark, status := warn.paint("■ "), plain.paint(report.Title(r))
	switch r.Status {
	case event.Done:
		mark, status = indent, faint.paint(report.Title(r))
	case event.Failed:
		mark = bad.paint("✗ ")
	}
	if r.Status == event.Done || r.Status == event.Interrupted {
		s.section(mark, dotted(status, took, faint.paint(cost), faint.paint(r.Reason)))
		return
	}
	s.section(mark, dotted(status, took, faint.paint(cost)))
	if r.Reason != "" {
		s.follow(indent, bold.paint(r.Reason))
	}
	for _, patch := range r.Patches {
		s.follow(indent, faint.paint("The work so far is in "+patch))
	}
}

// bill prints the bill, without its columns of tokens if the terminal is too narrow.
func (s *scrollback) bill(bill event.Bill) {
	var printed strings.Builder
	report.Bill(&printed, bill)
	lines := strings.Split(plain.paint(strings.TrimRight(printed.String(), "\n")), "\n")
	header := lines[0]
	if from, to := strings.Index(header, "turns")+len("turns"), strings.Index(header, "output")+len("output"); len(header) > s.textWidth() {
		for i, row := range lines[:len(bill.Lines)+2] { // with the header and the total
			lines[i] = ansi.Cut(row, 0, from) + ansi.Cut(row, to, len(header))
		}
	}
	lines[0] = faint.paint(lines[0])
	s.section(indent, lines...)
}
