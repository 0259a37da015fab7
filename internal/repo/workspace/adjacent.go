package workspace

import (
	"slices"
	"strings"
)

const usualMarkerSize = 7

// unusedMarkerSize returns a length for conflict markers that cannot be confused with anything in the texts.
func unusedMarkerSize(texts [3]string) int {
	all, size := strings.Join(texts[:], "\n"), usualMarkerSize
	for _, sign := range []string{"<", "|", "=", ">"} {
		for strings.Contains(all, strings.Repeat(sign, size)) {
			size *= 2
		}
	}
	return size
}

// A settler returns the lines that take the place of a conflict, or false if it stays one.
type settler func(base, ours, theirs []string) ([]string, bool)

// settleConflicts goes through the output of merge-file --diff3. The conflicts that are not settled get usual markers.
func settleConflicts(marked string, markerSize int, texts [3]string, settle settler) (merged string, clean bool) {
	var out, conflict strings.Builder
	// upTo takes the lines before the next marker of a kind, and adds them and the marker to conflict.
	upTo := func(sign string) []string {
		before, rest, _ := strings.Cut(marked, strings.Repeat(sign, markerSize))
		label, after, _ := strings.Cut(rest, "\n")
		conflict.WriteString(before + strings.Repeat(sign, usualMarkerSize) + label + "\n")
		marked = after
		return slices.Collect(strings.Lines(before))
	}
	clean = true
	for strings.Contains(marked, strings.Repeat("<", markerSize)) {
		conflict.Reset()
		agreed := upTo("<")
		ours := upTo("|")
		base := upTo("=")
		theirs := upTo(">")
		if settled, ok := settle(base, ours, theirs); ok {
			out.WriteString(strings.Join(append(agreed, settled...), ""))
		} else {
			out.WriteString(conflict.String())
			clean = false
		}
	}
	if clean && marked == "" && !endsInNewline(texts) {
		// Git ended the last line to put a marker after it.
		return strings.TrimSuffix(strings.TrimSuffix(out.String(), "\n"), "\r"), true
	}
	return out.String() + marked, clean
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
