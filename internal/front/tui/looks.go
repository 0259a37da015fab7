package tui

import (
	"slices"
	"strings"

	"bungyo/internal/event"
	"bungyo/internal/front/report"
)

// reads are one role's latest reads and searches. They wait until something else is printed, and then take one row.
type reads struct {
	role          event.Role
	files, others []string
}

// look prints a read, search or command of the orchestrator or the scout.
func (s *scrollback) look(role event.Role, use event.ToolUse) {
	failed := use.Status == event.ToolFailed
	if use.Kind != event.Executing && !failed {
		s.foldRead(role, use.Title)
		return
	}
	mark, command, output := faint.paint("· "), plain, faint
	if exitedBadly := use.ExitCode != nil && *use.ExitCode != 0; failed || exitedBadly {
		mark, command, output = bad.paint("✗ "), faint, plain
	}
	title, end := report.ToolLines(use)
	s.item(mark, roleStyle(role).paint(string(role))+" "+command.paint(title))
	for _, line := range end {
		s.follow(indent, clip(faint.paint("│ ")+output.paint(line), s.textWidth()))
	}
}

func (s *scrollback) foldRead(role event.Role, title string) {
	if role != s.reads.role {
		s.printReads("")
	}
	s.reads.role = role
	files, isRead := strings.CutPrefix(title, "reading ")
	switch {
	case !isRead:
		s.reads.others = append(s.reads.others, strings.Replace(title, "searching", "searched", 1))
	case !slices.Contains(s.reads.files, files):
		s.reads.files = append(s.reads.files, files)
	}
}

// printReads prints the reads that wait, if any do, with the time and money that they took.
func (s *scrollback) printReads(tally string) {
	r := s.reads
	if r.role == "" {
		return
	}
	s.reads = reads{}
	parts := r.others
	if len(r.files) > 0 {
		parts = slices.Insert(parts, 0, "read "+strings.Join(r.files, ", "))
	}
	row := roleStyle(r.role).paint(string(r.role)) + " " + faint.line(strings.Join(parts, "; "))
	s.item(faint.paint("· "), fit(row, s.textWidth(), tally))
}
