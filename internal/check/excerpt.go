package check

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"bungyo/internal/text"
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
	for _, i := range rank(lines, all) {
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
		if cost += len(short) + 1; cost > room {
			break
		}
		room -= cost
		picked[i], lines[i].text = true, short
	}
	var chosen []line
	for i, l := range lines {
		if picked[i] {
			chosen = append(chosen, l)
		}
	}
	return text.Head(render(chosen, total), max(0, maxBytes))
}

// rank returns the indexes of the lines worth showing, the most useful first.
func rank(lines []line, all string) []int {
	type candidate struct{ index, cost int }
	var candidates []candidate
	offer := func(index, cost int) { candidates = append(candidates, candidate{index, cost}) }

	// Each further report starts dearer, so that the first few are shown in depth and later
	// ones by their heading. Causes of the second weight come after a few of the first.
	const perReport, weakStart, context = 2, 24, 4
	var reports [strong + 1]int
	var content []int
	s := sifter{failed: failedGoTests(all)}
	for i, l := range lines {
		cause, distance := s.next(l.text)
		if cause == noise {
			continue
		}
		content = append(content, i)
		if distance == 0 {
			reports[cause]++
		}
		switch cost := reports[cause]*perReport + distance; cause {
		case weak:
			offer(i, weakStart+cost*2)
		case strong:
			offer(i, cost)
			for back := 1; distance == 0 && back <= context && back < len(content) && i-content[len(content)-1-back] <= 2*context; back++ {
				offer(content[len(content)-1-back], cost+4*back)
			}
		}
	}
	ends := content
	if reports[strong] == 0 {
		ends = make([]int, len(lines))
		for i := range ends {
			ends[i] = i
		}
		ends = slices.Concat(ends, content[max(0, len(content)-8):], ends[len(ends)-1:])
	}
	for back := 0; back < len(ends) && (back < 12 || reports[strong] == 0); back++ {
		offer(ends[len(ends)-1-back], back*3/2)
		if reports[strong] == 0 {
			offer(ends[back], 4+back*2)
		}
	}
	// Blank lines are cheaper than the note that would stand for them.
	for _, c := range candidates {
		if c.index > 0 && trimIndent(lines[c.index-1].text) == "" {
			offer(c.index-1, c.cost)
		}
	}
	slices.SortStableFunc(candidates, func(a, b candidate) int { return cmp.Compare(a.cost, b.cost) })
	order := make([]int, len(candidates))
	for i, c := range candidates {
		order[i] = c.index
	}
	return order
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
	var s sifter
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
