package patch

import (
	"hash/maphash"
	"iter"
	"slices"
	"strings"
	"unicode"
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
	case '\u2010' <= r && r <= '\u2015' || r == '\u2212':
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

// An index finds runs of lines by a rolling hash, so that a search takes one
// step per line of the file however long and repetitive the run is.
type index struct {
	lines []line
	seed  maphash.Seed
	keys  [passCount][]string
	sums  [passCount][]uint64 // sums[i] covers the lines before i
}

const hashBase = 1099511628211

func (x *index) keysOf(p pass) []string {
	if x.sums[p] == nil {
		x.keys[p], x.sums[p] = make([]string, len(x.lines)), make([]uint64, len(x.lines)+1)
		for i, l := range x.lines {
			x.keys[p][i] = p.key(l.text)
			x.sums[p][i+1] = x.sums[p][i]*hashBase + maphash.String(x.seed, x.keys[p][i])
		}
	}
	return x.keys[p]
}

// find yields each line from first to last, inclusive, at which run begins.
func (x *index) find(p pass, run []string, first, last int) iter.Seq[int] {
	return func(yield func(int) bool) {
		keys, want := x.keysOf(p), make([]string, len(run))
		sums, sum, power := x.sums[p], uint64(0), uint64(1)
		for i, s := range run {
			want[i] = p.key(s)
			sum, power = sum*hashBase+maphash.String(x.seed, want[i]), power*hashBase
		}
		for i, end := max(0, first), min(last, len(keys)-len(run)); i <= end; i++ {
			if sums[i+len(run)]-sums[i]*power == sum && slices.Equal(keys[i:i+len(run)], want) && !yield(i) {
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
	keys := x.keysOf(outerSpace)
	for at := from; at < len(keys); at++ {
		if rest, ok := strings.CutPrefix(keys[at], anchor); ok && !splitsWord(anchor, rest) {
			return at
		}
	}
	return -1
}

func splitsWord(before, after string) bool {
	isWord := func(b byte) bool { return b == '_' || unicode.IsLetter(rune(b)) || unicode.IsDigit(rune(b)) }
	return before != "" && after != "" && isWord(before[len(before)-1]) && isWord(after[0])
}

// blockEnd returns the first line after start that is indented no deeper.
func (x *index) blockEnd(start int) int {
	depth := len(indentOf(x.lines[start].text))
	for i := start + 1; i < len(x.lines); i++ {
		s := x.lines[i].text
		// A signature can close, and a brace open, at the declaration's own depth.
		if body := strings.TrimSpace(s); body != "" && len(indentOf(s)) <= depth && body[0] != '{' && body[0] != ')' {
			return i
		}
	}
	return len(x.lines)
}
