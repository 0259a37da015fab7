package patch

import (
	"cmp"
	"hash/maphash"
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

// An index finds runs of lines. It tries only the places of a run's rarest line,
// and tests each by a rolling hash, so neither many hunks nor a long, repetitive
// one make a search quadratic.
type index struct {
	lines []line
	seed  maphash.Seed
	views [passCount]*view
}

// A view is the file as one pass sees it.
type view struct {
	keys   []string
	sums   []uint64     // sums[i] covers the lines before i
	sorted []occurrence // every line, by hash and then by place
}

type occurrence struct {
	hash uint64
	at   int
}

func (a occurrence) compare(b occurrence) int {
	if a.hash != b.hash {
		return cmp.Compare(a.hash, b.hash)
	}
	return a.at - b.at
}

const hashBase = 1099511628211

func (x *index) view(p pass) *view {
	if x.views[p] == nil {
		n := len(x.lines)
		v := &view{make([]string, n), make([]uint64, n+1), make([]occurrence, n)}
		for i, l := range x.lines {
			v.keys[i] = p.key(l.text)
			v.sorted[i] = occurrence{maphash.String(x.seed, v.keys[i]), i}
			v.sums[i+1] = v.sums[i]*hashBase + v.sorted[i].hash
		}
		slices.SortFunc(v.sorted, occurrence.compare)
		x.views[p] = v
	}
	return x.views[p]
}

// between returns the lines from first to last, inclusive, that have the hash.
func (v *view) between(hash uint64, first, last int) []occurrence {
	i, _ := slices.BinarySearchFunc(v.sorted, occurrence{hash, first}, occurrence.compare)
	j, _ := slices.BinarySearchFunc(v.sorted, occurrence{hash, last + 1}, occurrence.compare)
	return v.sorted[i:max(i, j)]
}

// find yields each line from first to last, inclusive, at which run begins.
func (x *index) find(p pass, run []string, first, last int) iter.Seq[int] {
	return func(yield func(int) bool) {
		v, want := x.view(p), make([]string, len(run))
		sum, power := uint64(0), uint64(1)
		var rarest []occurrence
		var offset int
		for i, s := range run {
			want[i] = p.key(s)
			hash := maphash.String(x.seed, want[i])
			sum, power = sum*hashBase+hash, power*hashBase
			if found := v.between(hash, max(0, first)+i, min(last, len(v.keys)-len(run))+i); i == 0 || len(found) < len(rarest) {
				rarest, offset = found, i
			}
		}
		for _, o := range rarest {
			at, end := o.at-offset, o.at-offset+len(run)
			if v.sums[end]-v.sums[at]*power == sum && slices.Equal(v.keys[at:end], want) && !yield(at) {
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
