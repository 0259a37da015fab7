package check

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"bungyo/internal/base/text"
)

// Excerpt returns at most maxBytes of the output. Output that fits comes back whole. Otherwise it
// is the first failures with their messages and the closing lines, or both ends if nothing failed,
// with a note at each gap.
func (l *Log) Excerpt(maxBytes int) string {
	return l.shorten(maxBytes, func(lines []line) []int { return failureCosts(lines, l.Text(), l.focus) })
}

// Ends is [Log.Excerpt] for output that is read from the top: it keeps an unbroken start, and a shorter end.
func (l *Log) Ends(maxBytes int) string {
	return l.shorten(maxBytes, func(lines []line) []int {
		costs := make([]int, len(lines))
		for i := range costs {
			costs[i] = min(i, 5*(len(lines)-1-i))
		}
		return costs
	})
}

// unwanted is the cost of a line that is not shown even if there is room.
const unwanted = math.MaxInt

// shorten fills maxBytes with the lines that cost least to show.
func (l *Log) shorten(maxBytes int, costsOf func([]line) []int) string {
	lines, unfinished := l.lines()
	if all := whole(lines, unfinished); len(all) <= maxBytes || len(lines) == 0 {
		return all
	}
	costs, order := costsOf(lines), make([]int, len(lines))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(costs[a], costs[b]) })

	total := lines[len(lines)-1].at + 1
	note := len(gap(total))
	width := max(maxBytes/min(len(lines), 6)-2*note, min(120, maxBytes/2))
	room, picked := maxBytes-note, map[int]bool{}
	for _, i := range order {
		lines[i].text = clip(lines[i].text, width)
		room -= len(lines[i].text) + 1 + note
		for _, neighbour := range []int{lines[i].at - 1, lines[i].at + 1} {
			if picked[neighbour] { // no gap lies between the two
				room += note
			}
		}
		if room < 0 || costs[i] == unwanted {
			break
		}
		picked[lines[i].at] = true
	}
	return text.Head(render(slices.DeleteFunc(lines, func(l line) bool { return !picked[l.at] }), total), max(0, maxBytes))
}

// failureCosts makes each further report start at a higher cost, so that the first few are shown in depth and later ones
// by their heading. Weak reports come after a few strong ones, and only a few follow those.
func failureCosts(lines []line, all string, focus []string) []int {
	const perReport, weakStart, maxWeak, context, closing = 2, 24, 3, 4, 10
	costs := slices.Repeat([]int{unwanted}, len(lines))
	offer := func(i, cost int) { costs[i] = min(costs[i], cost) }
	var content []int // the lines so far that are not noise
	var reports [strong + 1]int
	classifier, tolerated := lineClassifier{failed: failedGoTests(all)}, false
	for i, l := range lines {
		cause, distance := classifier.next(l.text)
		if len(focus) > 0 && headsTest(trimIndent(l.text)) {
			tolerated = !text.ContainsAny(l.text, focus...)
		}
		if cause == noise || (tolerated && i < len(lines)-1) {
			continue
		}
		if distance == 0 {
			reports[cause]++
		}
		switch cost := reports[cause]*perReport + distance; {
		case cause == weak && (reports[strong] == 0 || reports[weak] <= maxWeak):
			offer(i, weakStart+2*cost)
		case cause == strong:
			offer(i, cost)
			for _, before := range content[max(0, len(content)-context):] {
				if distance == 0 && i-before <= context {
					offer(before, cost+4*(i-before))
				}
			}
		}
		content = append(content, i)
	}
	for back := range min(closing, len(content)) {
		offer(content[len(content)-1-back], 2*back)
	}
	for i, l := range lines {
		if reports[strong] == 0 {
			offer(i, min(4+2*i, (len(lines)-1-i)*3/2))
		} else if trimIndent(l.text) == "" && i+1 < len(lines) { // it is shorter than the note that would stand for it
			offer(i, costs[i+1])
		}
	}
	return costs
}

// focusOn returns the part of each test's name that the heading of its failure holds.
func focusOn(tests []string) []string {
	var parts []string
	for _, name := range tests[:min(len(tests), 20)] {
		name, _, _ = strings.Cut(name, "[")
		parts = append(parts, name[strings.LastIndexAny(name, ":.")+1:])
	}
	return parts
}

// render joins lines, of which the output had total, noting each gap.
func render(lines []line, total int) string {
	var b strings.Builder
	next := 0
	for _, l := range lines {
		if l.at > next {
			b.WriteString(gap(l.at - next))
		}
		b.WriteString(strings.ToValidUTF8(l.text, "?"))
		b.WriteByte('\n')
		next = l.at + 1
	}
	if total > next {
		b.WriteString(gap(total - next))
	}
	return b.String()
}

func gap(lines int) string { return fmt.Sprintf("[… %s cut …]\n", text.Count(lines, "line")) }

// firstReport returns the line that best says why a command failed, or "".
func firstReport(lines []line) string {
	var s lineClassifier
	found := ""
	for _, l := range lines {
		t := strings.TrimSpace(l.text)
		switch w := s.weigh(t); {
		case hasAnyPrefix(t, "FAIL", "--- FAIL", "Traceback", "___", "●", "not ok", "[ERROR] COMPILATION"): // headings
		case strings.HasPrefix(strings.TrimLeft(t, "0123456789 "), "|"): // quoted source, which may have any word
		case w == strong:
			return strings.TrimPrefix(t, "E   ")
		case w == weak && found == "":
			found = t
		}
	}
	return found
}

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
