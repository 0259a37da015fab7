package patch

import (
	"iter"
	"slices"
	"strings"
	"unicode"

	"bungyo/internal/base/ascii"
	"bungyo/internal/base/text"
)

// A pass says which differences between two lines are overlooked.
type pass int

const (
	exact pass = iota
	trailingSpace
	outerSpace
	typography // all spacing, and the shape of quotes and dashes
	passCount
)

func (p pass) key(s string) string {
	switch p {
	case exact:
		return s
	case trailingSpace:
		return strings.TrimRightFunc(s, unicode.IsSpace)
	case outerSpace:
		return strings.TrimSpace(s)
	}
	return strings.Join(strings.Fields(strings.Map(asciiShape, s)), " ")
}

func asciiShape(r rune) rune {
	switch {
	case r <= unicode.MaxASCII:
		return r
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

// An index finds runs of lines. It tries only the places of a run's rarest line, so that many hunks in a long file are quick.
type index struct {
	lines []line
	views [passCount]*view
}

// A view is the file as one pass sees it.
type view struct {
	keys   []string
	places map[string][]int // the lines that have each key
}

func (x *index) view(p pass) *view {
	if x.views[p] == nil {
		v := &view{places: map[string][]int{}}
		for i, l := range x.lines {
			key := p.key(l.text)
			v.keys = append(v.keys, key)
			v.places[key] = append(v.places[key], i)
		}
		x.views[p] = v
	}
	return x.views[p]
}

// find yields each line from first to last, inclusive, at which run begins. The run must not be empty.
func (x *index) find(p pass, run []string, first, last int) iter.Seq[int] {
	v, want, rarest := x.view(p), make([]string, len(run)), 0
	for i, s := range run {
		want[i] = p.key(s)
		if len(v.places[want[i]]) < len(v.places[want[rarest]]) {
			rarest = i
		}
	}
	first, last = max(first, 0), min(last, len(v.keys)-len(run))
	return func(yield func(int) bool) {
		for _, place := range v.places[want[rarest]] {
			at := place - rarest
			if first <= at && at <= last && slices.Equal(v.keys[at:at+len(run)], want) && !yield(at) {
				return
			}
		}
	}
}

// findAnchor returns the first line at or after from that an @@ line names, or -1.
// Models often give only the start of a declaration.
func (x *index) findAnchor(anchor string, from int) int {
	for _, p := range []pass{exact, outerSpace} {
		for at := range x.find(p, []string{anchor}, from, len(x.lines)) {
			return at
		}
	}
	anchor = strings.TrimSpace(anchor)
	keys := x.view(outerSpace).keys
	for at := from; at < len(keys); at++ {
		if rest, ok := strings.CutPrefix(keys[at], anchor); ok && !splitsWord(anchor, rest) {
			return at
		}
	}
	return -1
}

func splitsWord(before, after string) bool {
	return before != "" && after != "" && ascii.InWord(before[len(before)-1]) && ascii.InWord(after[0])
}

// blockEnd returns the first line after start that is indented no deeper.
func (x *index) blockEnd(start int) int {
	depth := len(text.Indent(x.lines[start].text))
	for i := start + 1; i < len(x.lines); i++ {
		s := x.lines[i].text
		// A signature can close, and a brace open, at the declaration's own depth.
		if body := strings.TrimSpace(s); body != "" && len(text.Indent(s)) <= depth && body[0] != '{' && body[0] != ')' {
			return i
		}
	}
	return len(x.lines)
}
