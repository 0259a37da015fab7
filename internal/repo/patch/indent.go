package patch

import (
	"cmp"
	"slices"
	"strings"

	"bungyo/internal/base/text"
)

// A sample is one line's indentation as the hunk quotes it and as the file has it.
type sample struct {
	quoted, actual string
	step           int // its place in the hunk
	removed        bool
}

// An indenter carries the added lines of a loosely matched hunk over into the
// file's indentation. The zero indenter leaves them as they are.
type indenter struct {
	depths     []sample // the first sample of each quoted indentation, the shallowest first
	byQuoted   map[string][]sample
	quotedUnit int    // columns to a level in the hunk
	unit       string // one level in the file
	quotedTabs bool
	markerOnly bool // the hunk is off only by context lines that lack their marking space
}

func (e *editor) indenter(h hunk, at int) indenter {
	in := indenter{byQuoted: map[string][]sample{}, markerOnly: true}
	differs := false
	for i, s := range h.steps {
		if s.op == insert {
			continue
		}
		if strings.TrimSpace(s.text) != "" {
			m := sample{text.Indent(s.text), text.Indent(e.lines[at].text), i, s.op == remove}
			if in.byQuoted[m.quoted] == nil {
				in.depths = append(in.depths, m)
			}
			in.byQuoted[m.quoted] = append(in.byQuoted[m.quoted], m)
			in.quotedTabs = in.quotedTabs || strings.Contains(m.quoted, "\t")
			if m.quoted != m.actual {
				differs = true
				in.markerOnly = in.markerOnly && !m.removed && " "+m.quoted == m.actual
			}
		}
		at++
	}
	if !differs {
		return indenter{}
	}
	slices.SortFunc(in.depths, func(a, b sample) int { return cmp.Compare(columns(a.quoted, tabWidth), columns(b.quoted, tabWidth)) })
	in.unit = e.unitNear(at)
	in.quotedUnit = in.measureQuotedUnit(h)
	return in
}

// unitNear returns the commonest step by which the lines around at are indented.
func (e *editor) unitNear(at int) string {
	const reach = 200
	votes, best, previous := map[string]int{}, "    ", ""
	for _, l := range e.lines[max(0, at-reach):min(len(e.lines), at+reach)] {
		if strings.TrimSpace(l.text) == "" {
			continue
		}
		indent := text.Indent(l.text)
		// A single space aligns a comment, and is not a level of indentation.
		if step, deeper := strings.CutPrefix(indent, previous); deeper && step != "" && step != " " {
			if step[0] == '\t' {
				step = "\t"
			}
			votes[step]++
			if votes[step] > votes[best] {
				best = step
			}
		}
		previous = indent
	}
	return best
}

const tabWidth = 4

func columns(indent string, tab int) int { return len(indent) + (tab-1)*strings.Count(indent, "\t") }

func (in indenter) unitWidth() int { return columns(in.unit, tabWidth) }

func (in indenter) measureQuotedUnit(h hunk) int {
	if in.quotedTabs {
		return tabWidth
	}
	// Two depths that both the hunk and the file have give the ratio of their units. The hunk's first
	// line is not used if it has no indentation, because models often leave that out.
	depths := in.depths
	if first := depths[0]; first.step == 0 && first.quoted == "" && first.actual != "" {
		depths = depths[1:]
	}
	if len(depths) > 1 {
		quoted := (len(depths[1].quoted) - len(depths[0].quoted)) * in.unitWidth()
		actual := columns(depths[1].actual, tabWidth) - columns(depths[0].actual, tabWidth)
		if actual > 0 && quoted%actual == 0 && quoted/actual > 1 {
			return quoted / actual
		}
	}
	widths := []int{0}
	for _, s := range h.steps {
		if strings.TrimSpace(s.text) != "" {
			widths = append(widths, columns(text.Indent(s.text), tabWidth))
		}
	}
	slices.Sort(widths)
	unit := 0
	for i := 1; i < len(widths); i++ {
		if step := widths[i] - widths[i-1]; step > 1 && (unit == 0 || step < unit) {
			unit = step
		}
	}
	return cmp.Or(unit, tabWidth)
}

// apply indents the added line at the given step of the hunk.
func (in indenter) apply(line string, step int) string {
	indent := text.Indent(line)
	body := line[len(indent):]
	if len(in.depths) == 0 || body == "" {
		return line
	}
	if alike := in.byQuoted[indent]; len(alike) > 0 {
		return nearestSample(alike, step).actual + body
	}
	// Measure from the depth just outside this one: a deeper line may be aligned, not indented.
	width := columns(indent, in.quotedUnit)
	k, _ := slices.BinarySearchFunc(in.depths, width+1, func(m sample, w int) int { return cmp.Compare(columns(m.quoted, in.quotedUnit), w) })
	ref := nearestSample(in.byQuoted[in.depths[max(0, k-1)].quoted], step)
	inFileStyle := in.unit == "\t" && !in.quotedTabs && in.depths[len(in.depths)-1].quoted != "" && strings.HasPrefix(indent, "\t")
	quotedExactly := ref.removed && ref.quoted == ref.actual && ref.actual != ""
	if in.markerOnly || inFileStyle || quotedExactly {
		return line
	}
	shift := width - columns(ref.quoted, in.quotedUnit)
	width = max(0, columns(ref.actual, tabWidth)+shift/in.quotedUnit*in.unitWidth()+shift%in.quotedUnit)
	if in.unit != "\t" {
		return strings.Repeat(" ", width) + body
	}
	return strings.Repeat("\t", width/tabWidth) + strings.Repeat(" ", width%tabWidth) + body
}

// nearestSample returns the last sample before the step, or else the first.
func nearestSample(samples []sample, step int) sample {
	i, _ := slices.BinarySearchFunc(samples, step, func(m sample, step int) int { return cmp.Compare(m.step, step) })
	return samples[max(0, i-1)]
}
