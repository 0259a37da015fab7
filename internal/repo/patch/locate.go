package patch

import (
	"fmt"
	"slices"
)

// maxPlaces bounds how many matches are looked for, and named.
const maxPlaces = 5

// A scope is where a hunk is expected.
type scope struct {
	from          int  // the search starts here
	anchor        int  // the line of its last anchor, or -1
	anchorMissing bool // an anchor is not in the file
}

func (e *editor) scopeOf(h hunk) scope {
	s := scope{from: e.cursor, anchor: -1}
	for _, anchor := range h.anchors {
		at := e.index.findAnchor(anchor, max(s.from, s.anchor+1))
		outsideLastAnchor := s.anchor >= 0 && at >= e.index.blockEnd(s.anchor)
		if at < 0 || outsideLastAnchor {
			// The anchor may be before the cursor, as when two hunks share a function or are out of order.
			at = e.index.findAnchor(anchor, s.anchor+1)
		}
		if at < 0 {
			s.anchorMissing = true
			continue
		}
		s.anchor = at
		if at > s.from || s.from > e.index.blockEnd(at) {
			s.from = at
		}
	}
	return s
}

// locate returns the line at which the hunk's old side begins, and the hunk as it matched.
func (e *editor) locate(h hunk) (int, hunk, error) {
	s := e.scopeOf(h)
	if len(h.side(insert)) == 0 {
		at, err := e.insertionPoint(h, s)
		return at, h, err
	}
	for _, variant := range []hunk{h, h.withoutGap()} {
		if at, ok := e.statedPlace(variant); ok {
			return at, variant, nil
		}
	}
	h.unique = h.unique || s.anchorMissing || h.numbered || h.atEnd
	places := e.places(h, s)
	if trimmed := h.withoutGap(); len(places) == 0 && len(trimmed.steps) < len(h.steps) {
		h = trimmed
		places = e.places(h, s)
	}
	switch len(places) {
	case 0:
		return 0, h, e.mismatch(h, s)
	case 1:
		return places[0], h, nil
	}
	return 0, h, ambiguous(places)
}

// insertionPoint places a hunk that quotes nothing.
func (e *editor) insertionPoint(h hunk, s scope) (int, error) {
	switch {
	case h.atEnd:
		return len(e.index.lines), nil
	case h.numbered:
		return max(0, min(h.start, len(e.index.lines))), nil
	case s.anchorMissing:
		return 0, fmt.Errorf("%w: its @@ line is not there; quote the lines just before the place as context", ErrNoMatch)
	case s.anchor >= 0:
		return s.anchor + 1, nil
	}
	return len(e.index.lines), nil
}

// places returns where the hunk may belong. It is applied only if there is one such place.
func (e *editor) places(h hunk, s scope) []int {
	earliest := 0
	if s.anchor >= 0 {
		earliest = s.anchor - len(h.side(insert)) + 1 // context may start above the anchor, but must reach it
	}
	var behind []int // the strictest matches before the expected place
	for p := range passCount {
		if p == exact && !h.unique {
			if first := e.matches(p, h, s.from, len(e.index.lines), 1); len(first) > 0 {
				return first
			}
		}
		ahead := e.matches(p, h, s.from, len(e.index.lines), maxPlaces)
		if len(behind) == 0 && (len(ahead) == 0 || s.anchorMissing) {
			behind = e.matches(p, h, earliest, s.from-1, maxPlaces)
		}
		if len(ahead) > 0 {
			return slices.Concat(behind, e.preferBlock(ahead, s))
		}
	}
	return behind
}

// statedPlace tries the place that End of File or a line number gives.
// Models miscount, so a number needs an exact match.
func (e *editor) statedPlace(h hunk) (int, bool) {
	fits := func(p pass, at int) bool { return len(e.matches(p, h, at, at, 1)) > 0 }
	if at := len(e.index.lines) - len(h.side(insert)); h.atEnd {
		return at, fits(exact, at) || fits(typography, at)
	}
	return h.start, h.numbered && fits(exact, h.start)
}

// preferBlock keeps the places inside the anchor's block, if there are any.
func (e *editor) preferBlock(places []int, s scope) []int {
	if s.anchor < 0 || s.anchorMissing || len(places) == 1 {
		return places
	}
	if inside, _ := slices.BinarySearch(places, e.index.blockEnd(s.anchor)); inside > 0 {
		return places[:inside]
	}
	return places
}

// matches leaves out the places where an earlier hunk has removed the same lines.
func (e *editor) matches(p pass, h hunk, first, last, limit int) []int {
	var found []int
	for at := range e.index.find(p, h.side(insert), first, last) {
		if e.collides(h, at) {
			continue
		}
		if found = append(found, at); len(found) == limit {
			break
		}
	}
	return found
}

func (e *editor) collides(h hunk, at int) bool {
	for _, s := range h.steps {
		if s.op == remove && e.removed[at] {
			return true
		}
		if s.op != insert {
			at++
		}
	}
	return false
}
