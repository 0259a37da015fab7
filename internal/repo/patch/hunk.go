package patch

import (
	"slices"
	"strconv"
	"strings"

	"bungyo/internal/base/lazy"
)

const (
	keep   = ' '
	remove = '-'
	insert = '+'

	noNewline = `\ No newline`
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

	// Only a unified diff sets the fields below.
	numbered               bool
	start                  int // the index of the first old line
	oldUnended, newUnended bool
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

func anyChange(hunks []hunk) bool {
	return slices.ContainsFunc(hunks, func(h hunk) bool {
		return slices.ContainsFunc(h.steps, func(s step) bool { return s.op != keep })
	})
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

func (s *section) readHunkLine(line string) {
	followsEndOfFile := len(s.hunks) > 0 && s.hunks[len(s.hunks)-1].atEnd && line != ""
	if len(s.hunks) == 0 || followsEndOfFile {
		s.hunks = append(s.hunks, hunk{})
	}
	h := &s.hunks[len(s.hunks)-1]
	if header, ok := strings.CutPrefix(line, "@@"); ok {
		if len(s.hunks) == 1 && h.isFileHeader() {
			h.steps = nil
		}
		if len(h.withoutGap().steps) > 0 {
			s.hunks = append(s.hunks, hunk{})
			h = &s.hunks[len(s.hunks)-1]
		}
		h.steps = nil
		h.readHeader(header)
		return
	}
	switch {
	case line == "":
		if !h.atEnd {
			h.steps = append(h.steps, step{op: keep, bare: true})
		}
	case strings.HasPrefix(line, noNewline) && len(h.steps) > 0:
		op := h.steps[len(h.steps)-1].op
		h.oldUnended = h.oldUnended || op != insert
		h.newUnended = h.newUnended || op != remove
	case line[0] == keep || line[0] == remove || line[0] == insert:
		h.steps = append(h.steps, step{op: line[0], text: line[1:]})
	default:
		// This is taken as context that lacks its leading space. If it is not, the hunk will not match.
		h.steps = append(h.steps, step{op: keep, text: line})
	}
}

// isFileHeader recognises the --- and +++ lines of a unified diff.
func (h hunk) isFileHeader() bool {
	return len(h.steps) == 2 && len(h.anchors) == 0 &&
		h.steps[0].op == remove && strings.HasPrefix(h.steps[0].text, "-- ") &&
		h.steps[1].op == insert && strings.HasPrefix(h.steps[1].text, "++ ")
}

var lineNumbers = lazy.Regexp(`^ *-(\d{1,9})(,\d+)? \+\d+(?:,\d+)? *(?:@@|$)`)

// readHeader takes what follows @@.
func (h *hunk) readHeader(header string) {
	if m := lineNumbers().FindStringSubmatch(header); m != nil {
		h.start, _ = strconv.Atoi(m[1]) // at most nine digits
		if m[2] != ",0" {
			h.start--
		}
		h.numbered = true
		header = header[len(m[0]):]
	}
	header = strings.TrimRight(strings.TrimSuffix(strings.TrimRight(header, " \t"), " @@"), " \t")
	if anchor := strings.TrimPrefix(header, " "); strings.Trim(anchor, " .…") != "" {
		h.anchors = append(h.anchors, anchor)
	}
}
