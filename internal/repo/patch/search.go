package patch

import (
	"slices"
	"strings"
	"unicode"

	"bungyo/internal/base/ascii"
	"bungyo/internal/base/text"
)

// A pass gives the same key to the lines whose differences it overlooks.
type pass func(line string) (key string)

// passes overlook more and more.
var passes = []pass{exact, func(s string) string { return strings.TrimRightFunc(s, unicode.IsSpace) }, strings.TrimSpace, loosest}

func exact(s string) string { return s }

// loosest overlooks all spacing, and the shape of quotes and dashes.
func loosest(s string) string { return strings.Join(strings.Fields(strings.Map(asciiShape, s)), " ") }

func asciiShape(r rune) rune {
	switch {
	case '\u2010' <= r && r <= '\u2015', r == '\u2212':
		return '-'
	case '\u2018' <= r && r <= '\u201b':
		return '\''
	case '\u201c' <= r && r <= '\u201f':
		return '"'
	case r == '\ufeff' || r == '\u200b':
		return -1
	}
	return r
}

// reads reports whether run begins at a line.
func (e *editor) reads(key pass, run []string, at int) bool {
	same := func(l line, s string) bool { return l.text == s || key(l.text) == key(s) }
	return at >= 0 && at+len(run) <= len(e.lines) && slices.EqualFunc(e.lines[at:at+len(run)], run, same)
}

// like returns the lines that read loosely as s does.
func (e *editor) like(s string) []int {
	if e.index == nil {
		e.index = make(map[string][]int, len(e.lines))
		for i, l := range e.lines {
			key := loosest(l.text)
			e.index[key] = append(e.index[key], i)
		}
	}
	return e.index[loosest(s)]
}

// maxComparisons bounds one loose search. Only a long hunk in a file of very many like lines needs more.
const maxComparisons = 2_000_000

// find returns each line at which run loosely begins. It tries only the places of the run's rarest line,
// and none if those are too many.
func (e *editor) find(run []string) (places []int) {
	rarest := slices.MinFunc(run, func(a, b string) int { return len(e.like(a)) - len(e.like(b)) })
	if len(e.like(rarest))*len(run) > maxComparisons {
		return nil
	}
	offset := slices.Index(run, rarest)
	for _, at := range e.like(rarest) {
		if e.reads(loosest, run, at-offset) {
			places = append(places, at-offset)
		}
	}
	return places
}

// findAnchor returns the first line at or after from that an @@ line names, or -1.
// Models often give only the start of a declaration.
func (e *editor) findAnchor(anchor string, from int) int {
	trimmed := strings.TrimSpace(anchor)
	for _, isNamed := range []func(line) bool{
		func(l line) bool { return l.text == anchor },
		func(l line) bool { return strings.TrimSpace(l.text) == trimmed },
		func(l line) bool {
			rest, begins := strings.CutPrefix(strings.TrimSpace(l.text), trimmed)
			return begins && !splitsWord(trimmed, rest)
		},
	} {
		if at := slices.IndexFunc(e.lines[from:], isNamed); at >= 0 {
			return from + at
		}
	}
	return -1
}

func splitsWord(before, after string) bool {
	return before != "" && after != "" && ascii.InWord(before[len(before)-1]) && ascii.InWord(after[0])
}

// blockEnd returns the first line after start that is indented no deeper.
func (e *editor) blockEnd(start int) int {
	depth := len(text.Indent(e.lines[start].text))
	for i := start + 1; i < len(e.lines); i++ {
		s := e.lines[i].text
		// A signature can close, and a brace open, at the declaration's own depth.
		if body := strings.TrimSpace(s); body != "" && len(text.Indent(s)) <= depth && body[0] != '{' && body[0] != ')' {
			return i
		}
	}
	return len(e.lines)
}
