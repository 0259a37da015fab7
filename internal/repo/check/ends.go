package check

import (
	"slices"
	"strings"
)

// ShowsFailure reports whether the output is worth searching for the cause of a failure. A file or a
// diff is not, whatever words it holds. failed says that the command exited with a status other than 0.
func (l *Log) ShowsFailure(failed bool) bool {
	lines, _ := l.lines()
	isDiff := slices.ContainsFunc(lines[:min(len(lines), 5)], func(l line) bool { return strings.HasPrefix(l.text, "+++ ") })
	if failed && !isDiff {
		return true
	}
	return slices.ContainsFunc(lines, func(l line) bool { return headsTest(l.text) && reportsFailure(l.text) })
}

// Ends returns at most about maxBytes of the output: an unbroken start, and a shorter end.
func (l *Log) Ends(maxBytes int) string {
	lines, unfinished := l.lines()
	if all := whole(lines, unfinished); len(all) <= maxBytes {
		return all
	}
	fitting := func(room int, at func(n int) int) (n int) {
		for ; n < len(lines); n++ {
			l := &lines[at(n)]
			l.text = clip(l.text, maxBytes/2)
			if room -= len(l.text) + 1; room < 0 {
				break
			}
		}
		return n
	}
	head := fitting(maxBytes*4/5, func(n int) int { return n })
	tail := fitting(maxBytes/6, func(n int) int { return len(lines) - 1 - n })
	return render(slices.Concat(lines[:head], lines[max(head, len(lines)-tail):]), lines[len(lines)-1].at+1)
}
