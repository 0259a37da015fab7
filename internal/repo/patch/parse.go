package patch

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"bungyo/internal/base/text"
)

const format = `A patch looks like this:
*** Begin Patch
*** Update File: path/to/file
@@
 a line that stays
-a line to remove
+a line to add
*** Add File: path/to/new
+each line after a plus
*** Delete File: path/to/old
*** End Patch`

// These limits lie far above what a model writes. Each hunk may cost a search of its whole file.
const (
	maxPatchSize = 4 << 20
	maxParts     = 2000 // files and hunks together
)

// Parse reads a V4A patch. Whatever stands around it, such as a code fence or a
// shell here-document, is ignored.
func Parse(patch string) (Patch, error) {
	const begin, end = "*** Begin Patch", "*** End Patch"
	if len(patch) > maxPatchSize {
		return Patch{}, fmt.Errorf("nothing was changed: the patch is over %d MB; send it in parts", maxPatchSize>>20)
	}
	if strings.Contains(patch, begin+"\r\n") {
		patch = strings.ReplaceAll(patch, "\r\n", "\n")
	}
	var p Patch
	enclosed := false
	lines := strings.Split(strings.TrimRightFunc(patch, unicode.IsSpace), "\n")
	for i, line := range lines {
		// A marker may have space around it. Within an update, though, an indented one is context.
		mayBeContext := len(p.sections) > 0 && p.sections[len(p.sections)-1].kind == updateFile && i < len(lines)-1
		if marker := strings.TrimSpace(line); strings.HasPrefix(marker, "*** ") && (!mayBeContext || line[0] == '*') {
			line = marker
		}
		switch {
		case !enclosed && strings.HasSuffix(strings.TrimSpace(line), begin):
			enclosed = true
		case strings.HasPrefix(line, end):
			enclosed = false
		case enclosed || strings.HasPrefix(line, "*** "):
			enclosed = true
			if err := p.read(line); err != nil {
				return Patch{}, fmt.Errorf("nothing was changed: line %d of the patch, %q: %w", i+1, text.Line(line, 80), err)
			}
		}
	}
	switch {
	case enclosed:
		return Patch{}, errors.New("nothing was changed: the patch seems cut off; its last line must be " + end)
	case len(p.sections) == 0:
		return Patch{}, errors.New("nothing was changed: the patch names no file. " + format)
	}
	parts := len(p.sections)
	for i := range p.sections {
		if err := p.sections[i].finish(); err != nil {
			return Patch{}, refusal(p.sections[i].path, err)
		}
		parts += len(p.sections[i].hunks)
	}
	if parts > maxParts {
		return Patch{}, fmt.Errorf("nothing was changed: a patch holds at most %d files and hunks; send it in parts", maxParts)
	}
	return p, nil
}

func (p *Patch) read(line string) error {
	marker, path, _ := strings.Cut(line, ":")
	path = strings.TrimSpace(path)
	isHeader := slices.Contains([]kind{addFile, updateFile, deleteFile}, kind(marker))
	switch {
	case isHeader && path == "":
		return errors.New("the path is missing; write it after the colon")
	case isHeader:
		p.sections = append(p.sections, section{kind: kind(marker), path: path, hunks: []hunk{{}}})
		return nil
	case len(p.sections) == 0 && line == "":
		return nil
	case len(p.sections) == 0:
		return errors.New("expected a file's header. " + format)
	}
	s := &p.sections[len(p.sections)-1]
	if marker != "*** Move to" {
		return s.read(line)
	}
	if s.kind != updateFile || s.moveTo != "" || path == "" {
		return errors.New("a move comes once, with a path, right after an Update File line")
	}
	s.moveTo = path
	return nil
}

// read takes a line of a section's body. The lines of an added file are collected as a hunk too.
func (s *section) read(line string) error {
	if s.kind != addFile { // there a carriage return is meant for the new file
		line = strings.TrimSuffix(line, "\r")
	}
	h := &s.hunks[len(s.hunks)-1]
	anchor, isHeader := strings.CutPrefix(line, "@@")
	followsHunk := isHeader && len(h.withoutGap().steps) > 0
	if followsHunk || h.atEnd {
		s.hunks = append(s.hunks, hunk{})
		h = &s.hunks[len(s.hunks)-1]
	}
	switch {
	case line == "":
		h.steps = append(h.steps, step{op: keep, bare: true})
	case line == "*** End of File":
		h.atEnd = true
	case strings.HasPrefix(line, "*** "):
		return errors.New("unknown marker. " + format)
	case s.kind == deleteFile:
		return errors.New("a deleted file takes no lines; to replace a file's content, use Add File")
	case s.kind == addFile && line[0] != insert:
		return errors.New("every line of a new file must start with +")
	case isHeader:
		h.steps = nil
		anchor = strings.TrimSuffix(strings.TrimRight(anchor, " \t"), " @@")
		if anchor != "" {
			h.anchors = append(h.anchors, strings.TrimPrefix(anchor, " "))
		}
	case line[0] == keep || line[0] == remove || line[0] == insert:
		h.steps = append(h.steps, step{op: line[0], text: line[1:]})
	default: // context that lacks its leading space; if it is not, the hunk will not match
		h.steps = append(h.steps, step{op: keep, text: line})
	}
	return nil
}

// finish turns the lines that were read into the section's hunks, or its content.
func (s *section) finish() error {
	s.hunks = dropPadding(s.hunks)
	if s.kind == updateFile && s.moveTo == "" && !slices.ContainsFunc(s.hunks, hunk.changes) {
		return errors.New("its section has no line that starts with + or -; mark what changes, or leave the file out")
	}
	if s.kind == addFile {
		for _, h := range s.hunks {
			s.content += strings.Join(h.withoutGap().side(remove), "\n") + "\n"
		}
		s.hunks = nil
	}
	return nil
}
