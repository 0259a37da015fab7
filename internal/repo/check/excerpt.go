package check

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"bungyo/internal/base/text"
)

// Excerpt returns at most maxBytes of the output. Output that fits comes back whole. Otherwise it
// is the first failures with their messages and the closing lines, or both ends if nothing failed,
// with a note at each gap.
func (l *Log) Excerpt(maxBytes int) string {
	lines, unfinished := l.lines()
	all := whole(lines, unfinished)
	if len(all) <= maxBytes || len(lines) == 0 {
		return all
	}
	total := lines[len(lines)-1].at + 1
	width := max(maxBytes/min(len(lines), 6)-2*len(gap(total)), min(120, maxBytes/2))
	room := maxBytes - len(gap(total))
	picked := map[int]bool{}
	for _, i := range rank(lines, all, l.focus) {
		if picked[i] {
			continue
		}
		// A line opens a gap, closes one, or neither.
		cost := len(gap(total))
		for _, j := range []int{i - 1, i + 1} {
			if picked[j] && lines[j].at-lines[i].at == j-i {
				cost -= len(gap(total))
			}
		}
		short := clip(lines[i].text, width)
		cost += len(short) + 1
		if cost > room {
			break
		}
		room -= cost
		picked[i] = true
		lines[i].text = short
	}
	var chosen []line
	for i, l := range lines {
		if picked[i] {
			chosen = append(chosen, l)
		}
	}
	return text.Head(render(chosen, total), max(0, maxBytes))
}

// A ranking puts a cost on showing each line, by its index. A line may be offered several times.
type ranking struct {
	offers  []offer
	content []int // the lines that are not noise
	reports [strong + 1]int
}

type offer struct{ index, cost int }

func (r *ranking) offer(index, cost int) { r.offers = append(r.offers, offer{index, cost}) }

// rank returns the indexes of the lines worth showing, the most useful first.
func rank(lines []line, all string, focus []string) []int {
	var r ranking
	s, tolerated := lineClassifier{failed: failedGoTests(all)}, false
	for i, l := range lines {
		cause, distance := s.next(l.text)
		if len(focus) > 0 && headsTest(trimIndent(l.text)) {
			tolerated = !text.ContainsAny(l.text, focus...)
		}
		if cause != noise && (!tolerated || i == len(lines)-1) {
			r.offerLine(i, cause, distance)
		}
	}
	r.offerEnds(len(lines))
	// Blank lines are cheaper than the note that would stand for them.
	for _, o := range r.offers {
		if o.index > 0 && trimIndent(lines[o.index-1].text) == "" {
			r.offer(o.index-1, o.cost)
		}
	}
	slices.SortStableFunc(r.offers, func(a, b offer) int { return cmp.Compare(a.cost, b.cost) })
	order := make([]int, len(r.offers))
	for i, o := range r.offers {
		order[i] = o.index
	}
	return order
}

// offerLine gives each further report a higher starting cost, so that the first few are shown in depth and later ones
// by their heading. Weak reports come after a few strong ones, and only a few follow those.
func (r *ranking) offerLine(i int, cause weight, distance int) {
	const perReport, weakStart, maxWeak, context = 2, 24, 3, 4
	if distance == 0 {
		r.reports[cause]++
	}
	switch cost := r.reports[cause]*perReport + distance; cause {
	case weak:
		if r.reports[strong] == 0 || r.reports[weak] <= maxWeak {
			r.offer(i, weakStart+2*cost)
		}
	case strong:
		r.offer(i, cost)
		for _, before := range r.content[max(0, len(r.content)-context):] {
			if distance == 0 && i-before <= context {
				r.offer(before, cost+4*(i-before))
			}
		}
	}
	r.content = append(r.content, i)
}

// offerEnds offers the closing summary or, if nothing reported a failure, all from both ends.
func (r *ranking) offerEnds(lines int) {
	const closing = 10
	for back := range min(closing, len(r.content)) {
		r.offer(r.content[len(r.content)-1-back], 2*back)
	}
	if r.reports[strong] > 0 {
		return
	}
	for i := range lines {
		r.offer(i, min(4+2*i, (lines-1-i)*3/2))
	}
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
