package check

import (
	"bytes"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/charmbracelet/x/ansi"

	"bungyo/internal/base/lazy"
)

// maxLine is how much of one line is kept, half from each end.
const maxLine = 32 << 10

// A splitter turns a stream into the lines that a terminal would have been left showing.
type splitter struct {
	raw  []byte   // the unfinished line
	long longLine // its earlier part, once raw has grown too large
}

// write calls seen with all the text, and line with each finished line. Their arguments share
// memory with a whole block of output.
func (s *splitter) write(p []byte, seen, line func(string)) {
	for len(p) > 0 {
		chunk := p[:min(len(p), maxLine)]
		p = p[len(chunk):]
		s.raw = append(s.raw, chunk...)
		done := 0
		if i := bytes.LastIndexByte(chunk, '\n'); i >= 0 {
			done = len(s.raw) - len(chunk) + i + 1
			for raw := range strings.SplitSeq(string(s.raw[:done-1]), "\n") {
				text := strings.TrimRight(strip(raw), "\r")
				seen(text)
				seen("\n")
				line(s.long.end(text))
			}
		} else if len(s.raw) > maxLine {
			done = safeCut(s.raw)
			text := strip(string(s.raw[:done]))
			seen(text)
			s.long.add(text)
		}
		s.raw = s.raw[:copy(s.raw, s.raw[done:])]
	}
}

// safeCut returns a place near the end of raw that splits no escape sequence, character or CRLF.
func safeCut(raw []byte) int {
	const reach = 256
	if i := bytes.LastIndexByte(raw[len(raw)-reach:], ansi.ESC); i >= 0 {
		return len(raw) - reach + i
	}
	i := len(raw) - 1
	for i > len(raw)-utf8.UTFMax && !utf8.RuneStart(raw[i]) {
		i--
	}
	return i
}

// rest returns the unfinished line.
func (s *splitter) rest() string {
	long := s.long
	return long.end(strings.TrimRight(strip(string(s.raw)), "\r"))
}

func strip(s string) string {
	if strings.IndexByte(s, ansi.ESC) < 0 {
		return s
	}
	return ansi.Strip(s)
}

// A longLine holds the two ends of a line that arrives in pieces.
type longLine struct {
	head, tail string
	cut        int
	returned   bool // the last piece ended with a carriage return
}

func (l *longLine) add(piece string) {
	text := strings.TrimRight(piece, "\r")
	overwrites := l.returned && text != ""
	if i := strings.LastIndexByte(text, '\r'); i >= 0 || overwrites {
		*l = longLine{}
		text = text[i+1:]
	}
	l.returned = l.returned || strings.HasSuffix(piece, "\r")
	room := min(len(text), maxLine/2-len(l.head))
	l.head += text[:room]
	l.tail += text[room:]
	if over := len(l.tail) - maxLine/2; over > 0 {
		l.tail = l.tail[over:]
		l.cut += over
	}
}

func (l *longLine) end(piece string) string {
	if l.head == "" && len(piece) <= maxLine && strings.IndexByte(piece, '\r') < 0 {
		return piece
	}
	l.add(piece)
	whole := *l
	*l = longLine{}
	if whole.cut == 0 {
		return whole.head + whole.tail
	}
	return joinEnds(whole.head, whole.cut, whole.tail)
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
