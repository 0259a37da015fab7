package patch

import (
	"cmp"
	"slices"
	"strings"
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
	samples    []sample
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
			m := sample{indentOf(s.text), indentOf(e.lines[at].text), i, s.op == remove}
			in.samples, in.byQuoted[m.quoted] = append(in.samples, m), append(in.byQuoted[m.quoted], m)
			in.quotedTabs = in.quotedTabs || strings.Contains(m.quoted, "\t")
			if m.quoted != m.actual {
				differs, in.markerOnly = true, in.markerOnly && !m.removed && " "+m.quoted == m.actual
			}
		}
		at++
	}
	if !differs {
		return indenter{}
	}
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
		indent := indentOf(l.text)
		// A single space aligns a comment; it is no level.
		if step, deeper := strings.CutPrefix(indent, previous); deeper && step != "" && step != " " {
			if step[0] == '\t' {
				step = "\t"
			}
			if votes[step]++; votes[step] > votes[best] {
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
	// Two depths seen on both sides give the scale, but a quotation often starts after its first line's indentation.
	samples := in.samples
	if samples[0].quoted == "" && samples[0].actual != "" {
		samples = samples[1:]
	}
	sorted := slices.SortedFunc(slices.Values(samples), func(a, b sample) int { return cmp.Compare(len(b.quoted), len(a.quoted)) })
	sorted = slices.CompactFunc(sorted, func(a, b sample) bool { return a.quoted == b.quoted })
	if len(sorted) > 1 {
		quoted := (len(sorted[0].quoted) - len(sorted[1].quoted)) * in.unitWidth()
		actual := columns(sorted[0].actual, tabWidth) - columns(sorted[1].actual, tabWidth)
		if actual > 0 && quoted%actual == 0 && quoted/actual > 1 {
			return quoted / actual
		}
	}
	widths := []int{0}
	for _, s := range h.steps {
		if strings.TrimSpace(s.text) != "" {
			widths = append(widths, columns(indentOf(s.text), tabWidth))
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
func (in indenter) apply(text string, step int) string {
	indent := indentOf(text)
	body := text[len(indent):]
	if len(in.samples) == 0 || body == "" {
		return text
	}
	if alike := in.byQuoted[indent]; len(alike) > 0 {
		return nearestSample(alike, step).actual + body
	}
	ref := nearestSample(in.samples, step)
	inFileStyle := in.unit == "\t" && !in.quotedTabs && ref.quoted != "" && strings.HasPrefix(indent, "\t")
	if in.markerOnly || inFileStyle || ref.removed && ref.quoted == ref.actual && ref.actual != "" {
		return text
	}
	shift := columns(indent, in.quotedUnit) - columns(ref.quoted, in.quotedUnit)
	levels, rest := shift/in.quotedUnit, shift%in.quotedUnit
	if rest < 0 {
		levels, rest = levels-1, rest+in.quotedUnit
	}
	width := max(0, columns(ref.actual, tabWidth)+levels*in.unitWidth())
	if in.unit != "\t" {
		return strings.Repeat(" ", width+rest) + body
	}
	return strings.Repeat("\t", width/tabWidth) + strings.Repeat(" ", width%tabWidth+rest) + body
}

// nearestSample returns the last sample before the step, or else the first.
func nearestSample(samples []sample, step int) sample {
	i, _ := slices.BinarySearchFunc(samples, step, func(m sample, step int) int { return cmp.Compare(m.step, step) })
	return samples[max(0, i-1)]
}
