package patch

import (
	"fmt"
	"slices"
)

// A scope is where a hunk is expected.
type scope struct {
	from          int  // the search starts here
	anchor        int  // the line of its last anchor, or -1
	anchorMissing bool // an anchor is not in the file
}

func (e *editor) scopeOf(h hunk) scope {
	s := scope{from: e.cursor, anchor: -1}
	for _, anchor := range h.anchors {
		at := e.findAnchor(anchor, max(s.from, s.anchor+1))
		outsideLastAnchor := s.anchor >= 0 && at >= e.blockEnd(s.anchor)
		if at < 0 || outsideLastAnchor {
			// The anchor may be before the cursor, as when two hunks share a function or are out of order.
			at = e.findAnchor(anchor, s.anchor+1)
		}
		if at < 0 {
			s.anchorMissing = true
			continue
		}
		s.anchor = at
		if at > s.from || s.from > e.blockEnd(at) {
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
	variants := []hunk{h, h.withoutGap()}
	if last := len(h.steps) - 1; h.steps[last] == (step{op: keep}) && len(h.quoted()) > 1 {
		shorter := h // models quote a file's last newline as an empty line
		shorter.steps = h.steps[:last]
		variants = append(variants, shorter)
	}
	for _, variant := range variants {
		if at := len(e.lines) - len(variant.quoted()); h.atEnd && e.fits(loosest, variant, at) {
			return at, variant, nil
		}
	}
	for _, variant := range variants {
		if places := e.places(variant, s); len(places) == 1 {
			return places[0], variant, nil
		} else if len(places) > 1 {
			return 0, h, ambiguous(places)
		}
	}
	return 0, h, e.mismatch(h.withoutGap(), s)
}

// insertionPoint places a hunk that quotes nothing.
func (e *editor) insertionPoint(h hunk, s scope) (int, error) {
	switch {
	case h.atEnd:
		return len(e.lines), nil
	case s.anchorMissing:
		return 0, fmt.Errorf("%w: its @@ line is not there; quote the lines just before the place as context", errNoMatch)
	case s.anchor >= 0:
		return s.anchor + 1, nil
	}
	return len(e.lines), nil
}

// places returns where the hunk may belong. It is applied only if there is one such place.
func (e *editor) places(h hunk, s scope) []int {
	old := h.side(insert)
	if mustBeUnique := h.isReplacement || s.anchorMissing || h.atEnd; !mustBeUnique {
		probe := slices.Index(old, longest(old))
		for at := s.from; at+len(old) <= len(e.lines); at++ {
			if e.lines[at+probe].text == old[probe] && e.fits(exact, h, at) {
				return []int{at}
			}
		}
	}
	// Context may start above the anchor, but must reach it.
	candidates := slices.DeleteFunc(e.find(old), func(at int) bool { return at+len(old) <= s.anchor })
	var behind []int // the strictest matches before the expected place
	for _, p := range passes {
		matches := slices.DeleteFunc(slices.Clone(candidates), func(at int) bool { return !e.fits(p, h, at) })
		next, _ := slices.BinarySearch(matches, s.from)
		ahead := matches[next:]
		if len(behind) == 0 && (len(ahead) == 0 || s.anchorMissing) {
			behind = matches[:next]
		}
		if len(ahead) > 0 {
			return slices.Concat(behind, e.preferBlock(ahead, s))
		}
	}
	return behind
}

// preferBlock keeps the places inside the anchor's block, if there are any.
func (e *editor) preferBlock(places []int, s scope) []int {
	if s.anchor < 0 || s.anchorMissing {
		return places
	}
	if inside, _ := slices.BinarySearch(places, e.blockEnd(s.anchor)); inside > 0 {
		return places[:inside]
	}
	return places
}

// fits reports whether the hunk matches at a line, and removes nothing there that an earlier hunk has removed.
func (e *editor) fits(p pass, h hunk, at int) bool {
	if !e.reads(p, h.side(insert), at) {
		return false
	}
	for i, s := range h.quoted() {
		if s.op == remove && e.removed[at+i] {
			return false
		}
	}
	return true
}
