package workspace

import (
	"slices"
	"strings"
)

// markerSize is the length of the conflict markers that git is asked for, so
// that they cannot be confused with any in the files.
const markerSize = 97

// A settler returns the lines that take the place of a conflict, or false if it stays one.
type settler func(base, ours, theirs []string) ([]string, bool)

// A section is a part of the output of merge-file --diff3. They follow each other in this order, round and round.
type section int

const (
	inMerged section = iota // outside any conflict
	inOurs
	inBase
	inTheirs
	sectionCount
)

// endsAt reports whether a line is the marker that ends the section.
func (s section) endsAt(line string) bool {
	sign := "<|=>"[s : s+1]
	return strings.HasPrefix(line, sign) && strings.HasPrefix(line, strings.Repeat(sign, markerSize))
}

// settleConflicts goes through the output of merge-file --diff3. The conflicts that are not settled get usual markers.
func settleConflicts(marked string, texts [3]string, settle settler) (merged string, clean bool) {
	const usualMarkerSize = 7
	var out, conflict strings.Builder
	var lines [sectionCount][]string
	current, clean, endsInConflict := inMerged, true, false
	for line := range strings.Lines(marked) {
		isMarker := current.endsAt(line)
		endsInConflict = isMarker && current == inTheirs
		switch {
		case isMarker:
			conflict.WriteString(line[markerSize-usualMarkerSize:])
			current = (current + 1) % sectionCount
		case current == inMerged:
			out.WriteString(line)
		default:
			conflict.WriteString(line)
			lines[current] = append(lines[current], line)
		}
		if !endsInConflict {
			continue
		}
		if settled, ok := settle(lines[inBase], lines[inOurs], lines[inTheirs]); ok {
			out.WriteString(strings.Join(settled, ""))
		} else {
			out.WriteString(conflict.String())
			clean = false
		}
		conflict.Reset()
		clear(lines[:])
	}
	merged = out.String()
	if clean && endsInConflict && !endsInNewline(texts) {
		// Git ended the last line to put a marker after it.
		merged = strings.TrimSuffix(strings.TrimSuffix(merged, "\n"), "\r")
	}
	return merged, clean && current == inMerged
}

// endsInNewline merges whether the texts of base, ours and theirs end in a newline.
func endsInNewline(texts [3]string) bool {
	ends := func(i int) bool { return texts[i] == "" || strings.HasSuffix(texts[i], "\n") }
	if ends(0) == ends(1) {
		return ends(2)
	}
	return ends(1)
}

// mergeAdjacent merges two edits of base if they replace different lines of it. Git reports those as a conflict.
func mergeAdjacent(base, ours, theirs []string) ([]string, bool) {
	if len(base) == len(ours) && len(base) == len(theirs) {
		merged := slices.Clone(ours)
		for i := range base {
			if ours[i] == base[i] {
				merged[i] = theirs[i]
			} else if theirs[i] != base[i] && theirs[i] != ours[i] {
				return nil, false
			}
		}
		return merged, true
	}
	// Otherwise one must keep the tail of base and the other its head. Lines that
	// were only inserted have no clear order, so each side must have replaced some.
	for split := 1; split < len(base); split++ {
		head, tail := base[:split], base[split:]
		for _, pair := range [][2][]string{{ours, theirs}, {theirs, ours}} {
			first, second := pair[0], pair[1]
			if len(first) < len(tail) || len(second) < len(head) {
				continue
			}
			newHead, newTail := first[:len(first)-len(tail)], second[len(head):]
			if slices.Equal(first[len(newHead):], tail) && slices.Equal(second[:len(head)], head) &&
				!slices.Contains(newHead, head[len(head)-1]) && !slices.Contains(newTail, tail[0]) {
				return slices.Concat(newHead, newTail), true
			}
		}
	}
	return nil, false
}
