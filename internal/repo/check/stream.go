package check

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"bungyo/internal/base/lazy"
)

// maxLine is the length from which only the two ends of a line are kept.
const maxLine = 32 << 10

// A splitter turns a stream into the lines that a terminal would have been left showing.
type splitter struct {
	raw  string // the unfinished line, or its end if it is too long
	head string // the start of such a line
	cut  int    // the bytes that have left raw, head among them
}

// write calls seen with all the text, and line with each finished line. Their arguments share memory with p.
func (s *splitter) write(p string, seen, line func(string)) {
	for p != "" {
		piece, _, endsLine := strings.Cut(p[:min(len(p), maxLine-len(s.raw))], "\n")
		s.raw += piece
		p = p[len(piece):]
		switch {
		case endsLine:
			text := printed(s.raw)
			seen(text)
			seen("\n")
			line(s.shown(text))
			*s = splitter{}
			p = p[1:]
		case len(s.raw) == maxLine:
			leaving := printed(s.raw[:maxLine/2])
			seen(leaving)
			s.head = cmp.Or(s.head, leaving)
			s.cut += len(leaving)
			s.raw = s.raw[maxLine/2:]
		}
	}
}

// rest returns the unfinished line.
func (s *splitter) rest() string { return s.shown(printed(s.raw)) }

// shown returns the line that ends with this text, without what a carriage return has overwritten.
func (s *splitter) shown(end string) string {
	if strings.Contains(end, "\r") {
		return lastWritten(end)
	}
	if s.head != "" {
		return joinEnds(lastWritten(s.head), s.cut-len(s.head), end)
	}
	return end
}

func lastWritten(line string) string { return line[strings.LastIndexByte(line, '\r')+1:] }

// printed returns the text of raw output, without escape sequences and a last carriage return.
func printed(raw string) string {
	if strings.IndexByte(raw, ansi.ESC) >= 0 {
		raw = ansi.Strip(raw)
	}
	return strings.TrimRight(raw, "\r")
}

// clip shortens a line to about limit bytes, from its middle.
func clip(line string, limit int) string {
	if len(line) <= limit {
		return line
	}
	const note = 30
	head, tail := max(0, limit-note)*2/3, max(0, limit-note)/3
	cut := len(line) - head - tail
	if m := cutNote().FindStringSubmatch(line[head : len(line)-tail]); m != nil {
		var earlier int
		_, _ = fmt.Sscan(m[1], &earlier) // the pattern admits only digits
		cut += earlier - len(m[0])
	}
	return joinEnds(line[:head], cut, line[len(line)-tail:])
}

var cutNote = lazy.Regexp(`\[… (\d+) bytes cut …\]`)

// joinEnds also drops the broken token at each side of the cut: secrets are redacted later by
// their whole value, so half of one would get through.
func joinEnds(head string, cut int, tail string) string {
	const boundary = " \t\"、。"
	cut += len(head) + len(tail)
	inToken := func(r rune) bool { return !strings.ContainsRune(boundary, r) }
	head, tail = strings.TrimRightFunc(head, inToken), strings.TrimLeftFunc(tail, inToken)
	return fmt.Sprintf("%s[… %d bytes cut …]%s", head, cut-len(head)-len(tail), tail)
}
