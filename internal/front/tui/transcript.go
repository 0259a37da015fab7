package tui

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/charmbracelet/x/ansi"

	"bungyo/internal/base/lazy"
	"bungyo/internal/base/text"
	"bungyo/internal/event"
	"bungyo/internal/front/report"
)

// How many rows the transcript gives to things that a command shows whole.
const (
	briefRows   = 4
	diffRows    = 40
	requestRows = 20
)

// record prints an event to the scrollback. tally is the time and money that its
// delegation has used so far, or "" if that is not known.
func (s *scrollback) record(e event.Event, tally string) {
	id := cheap.line(e.Delegation)
	switch body := e.Body.(type) {
	case event.Request:
		s.block(bold.paint(inputMark), s.preview(bold.paint(event.Typed(body.Text)), requestRows, ""))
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
		s.progress(id, body, tally)
	case event.Diff:
		if e.Delegation == "" { // the user wrote it
			s.files(expensive.paint("◆ "), bold.paint("reviewing your work"), body.Files)
			break
		}
		s.section(cheap.paint("◆ "), dotted(id+" "+bold.paint(report.Title(body)), changeCounts(body.Files)))
		s.follow(indent, s.preview(paintDiff(body.Text), diffRows, "/diff")...)
	case event.Review:
		s.review(id, body)
	case event.Landed:
		s.files(good.paint("✓ "), dotted(id+" "+bold.paint(report.Title(body)), tally), body.Files)
	case event.Undone:
		s.files(warn.paint("↶ "), strings.TrimSpace(id+" "+bold.paint(report.Title(body))), body.Files)
	}
}

// preview wraps painted text, and cuts it if it is much longer than limit rows.
func (s *scrollback) preview(painted string, limit int, command string) []string {
	rows := wrap(strings.TrimRight(painted, "\n"), s.textWidth())
	if len(rows) <= limit+1 {
		return rows
	}
	more := faint.paint("… " + text.Count(len(rows)-limit, "more line"))
	return append(rows[:limit], dotted(more, faint.paint(command)))
}

func (s *scrollback) notice(n event.Notice) {
	if n.Warning {
		s.item(warn.paint("! "), plain.paint(n.Text))
		return
	}
	s.item(indent, faint.paint(n.Text))
}

// look prints a read, search or command of the orchestrator or the scout.
func (s *scrollback) look(role event.Role, use event.ToolUse) {
	mark := faint.paint("· ")
	if use.Status == event.ToolFailed {
		mark = bad.paint("✗ ")
	}
	title, end := report.ToolLines(use)
	s.item(mark, roleStyle(role).paint(string(role))+" "+plain.paint(title))
	for _, line := range end {
		s.follow(indent, clip(faint.paint("│ "+line), s.textWidth()))
	}
}

func (s *scrollback) brief(id string, b event.Brief) {
	const labelWidth = len("decided ")
	s.section(expensive.paint("◆ "), strings.TrimSpace(cheap.line(id)+" "+bold.paint(report.Title(b))))
	if b.Planned {
		s.follow(indent, markdown(b.Spec, s.textWidth())...)
	} else {
		s.follow(indent, s.preview(plain.paint(b.Spec), briefRows, "/show "+id)...)
	}
	for _, field := range report.BriefFields(b) {
		label := field.Label
		for _, row := range wrap(plain.paint(field.Value), s.textWidth()-labelWidth) {
			if row != "" {
				s.follow(indent, pad(faint.paint(label), labelWidth)+row)
				label = ""
			}
		}
	}
}

func (s *scrollback) checks(id string, c event.Checks) {
	if c.Round == 0 {
		return // failing before any edit is expected
	}
	for _, r := range c.Results {
		s.item(checkMark(r)+" ", dotted(id+faint.paint(" "+report.Round(c.Round)), plain.paint(text.Line(r.Command, 60)), faint.line(r.Summary)))
	}
}

func checkMark(c event.Check) string {
	if c.Passed {
		return good.paint("✓")
	}
	return bad.paint("✗")
}

func (s *scrollback) progress(id string, p event.Progress, tally string) {
	switch p.State {
	case event.HasQuestions, event.Stuck, event.SetupFault, event.Conflicted, event.StateDiscarded:
		s.item(warn.paint("! "), dotted(id+" "+plain.paint(report.Title(p)), tally))
		if p.Detail != "" {
			s.follow(indent, s.preview(faint.paint(p.Detail), briefRows, "/show")...)
			s.needsGap = true
		}
	}
}

func (s *scrollback) review(id string, review event.Review) {
	title := id + " " + bold.paint(report.Title(review))
	s.section(expensive.paint("◆ "), dotted(title, faint.paint(report.FindingCount(review))))
	for _, f := range review.Findings {
		mark := warn.paint("○ ")
		if f.Blocks {
			mark = bad.paint("✗ ")
		}
		place := plain.line(f.ID + " " + f.Place())
		s.follow(indent, mark+dotted(place, faint.line(report.FindingWeight(f)), faint.paint(report.FindingOutcome(f))))
		s.follow(indent, marked(indent, wrap(plain.paint(f.Problem), s.textWidth()-len(indent)))...)
		if f.Evidence != "" {
			s.follow(indent, indent+faint.line("verifier: "+f.Evidence))
		}
	}
}

func (s *scrollback) files(mark, title string, files []event.FileChange) {
	lines := make([]string, len(files))
	for i, f := range files {
		lines[i] = plain.line(f.Path) + " " + lineCounts(f.Added, f.Removed)
	}
	s.section(mark, title)
	s.follow(indent, s.preview(strings.Join(lines, "\n"), 10, "")...)
}

func changeCounts(files []event.FileChange) string {
	var added, removed int
	for _, f := range files {
		added, removed = added+f.Added, removed+f.Removed
	}
	return faint.paint(text.Count(len(files), "file")) + " " + lineCounts(added, removed)
}

func lineCounts(added, removed int) string {
	return good.paint(fmt.Sprintf("+%d", added)) + " " + bad.paint(fmt.Sprintf("-%d", removed))
}

var diffStyles = map[byte]style{'+': good, '-': bad, ' ': faint, '@': faint, '\\': faint}

// hunkHeader gives the first line's number in the old file and in the new one.
var hunkHeader = lazy.Regexp(`^@@ -(\d+)\S* \+(\d+)`)

// paintDiff numbers a removed line as in the old file, and any other as in the new one.
func paintDiff(diff string) string {
	lines := strings.Split(strings.TrimRight(diff, "\n"), "\n")
	var oldLine, newLine int
	numbered := false
	for i, line := range lines {
		mark := cmp.Or(line, " ")[0]
		st, inHunk := diffStyles[mark]
		if !inHunk {
			st, line = bold, strings.TrimPrefix(line, "=== ")
		}
		lines[i] = st.paint(line)
		if header := hunkHeader().FindStringSubmatch(line); header != nil {
			oldLine, _ = strconv.Atoi(header[1])
			newLine, _ = strconv.Atoi(header[2])
			numbered = true
			continue
		}
		numbered = numbered && inHunk && mark != '@'
		if !numbered || mark == '\\' || line == "" {
			continue
		}
		number := newLine
		if mark == '-' {
			number = oldLine
		} else {
			newLine++
		}
		if mark != '+' {
			oldLine++
		}
		lines[i] = faint.paint(fmt.Sprintf("%4d│", number)) + lines[i]
	}
	return strings.Join(lines, "\n")
}

// result closes a run. cost is that of this run alone, if it is known.
func (s *scrollback) result(r event.Result, cost string) {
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
		s.follow(indent, plain.paint(r.Reason))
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
