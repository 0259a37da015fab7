package patch

import (
	"slices"
)

const (
	keep   = ' '
	remove = '-'
	insert = '+'
)

// A step is one line of a hunk.
type step struct {
	op   byte
	text string
	bare bool // a wholly empty line: blank context, or just a gap before the next hunk
}

// A hunk is one change, and the lines around it by which it is found.
type hunk struct {
	anchors []string // lines to seek first, in order
	steps   []step
	atEnd   bool
	// isReplacement says that it was made of an old and a new text, so it must match only once.
	isReplacement bool
}

// side returns the lines before the change (without insert) or after it (without remove).
func (h hunk) side(without byte) []string {
	var lines []string
	for _, s := range h.steps {
		if s.op != without {
			lines = append(lines, s.text)
		}
	}
	return lines
}

// quoted returns the steps that the file must have.
func (h hunk) quoted() []step {
	return slices.DeleteFunc(slices.Clone(h.steps), func(s step) bool { return s.op == insert })
}

// withoutGap drops the wholly empty lines at the hunk's end.
func (h hunk) withoutGap() hunk {
	for len(h.steps) > 0 && h.steps[len(h.steps)-1].bare {
		h.steps = h.steps[:len(h.steps)-1]
	}
	return h
}

func (h hunk) changes() bool {
	return slices.ContainsFunc(h.steps, func(s step) bool { return s.op != keep })
}

// dropPadding drops the empty lines that only separate hunks. A hunk of one such line
// would match the file's first blank line.
func dropPadding(hunks []hunk) []hunk {
	for i, h := range hunks {
		if trimmed := h.withoutGap(); len(trimmed.side(insert)) == 0 {
			hunks[i] = trimmed
		}
	}
	return slices.DeleteFunc(hunks, func(h hunk) bool { return len(h.steps) == 0 })
}
