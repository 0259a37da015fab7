package patch

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"
)

type replacement struct {
	old, new string
	all      bool
}

// Replace is the patch that turns old into updated in one file. Unless all is set,
// old must occur once. If old is "", updated becomes the whole file, which is
// created if need be.
func Replace(path, old, updated string, all bool) Patch {
	if old == "" {
		return Patch{sections: []section{{kind: addFile, path: path, content: updated}}}
	}
	lf := strings.NewReplacer("\r\n", "\n").Replace
	return Patch{sections: []section{{kind: updateFile, path: path, replace: &replacement{lf(old), lf(updated), all}}}}
}

func (r *replacement) apply(d *document) error {
	content := d.plain()
	offsets := r.occurrences(content)
	// In Shift_JIS and its like, the second byte of a character can look like a digit or anything above.
	midCharacter := func(at int) bool { return at > 0 && content[at-1] > unicode.MaxASCII && content[at] >= '0' }
	switch {
	case d.undeclared && slices.ContainsFunc(offsets, midCharacter):
		return errors.New("the file is not UTF-8, and the old text may be half of a character; quote whole lines")
	case len(offsets) == 0:
		return r.applyLoosely(d)
	case len(offsets) > 1 && !r.all:
		var lines []int
		for _, offset := range offsets {
			lines = append(lines, strings.Count(content[:offset], "\n"))
		}
		return fmt.Errorf("the old text %w, or ask to replace all", ambiguous(lines))
	case len(content)+len(offsets)*(len(r.new)-len(r.old)) > maxFileSize:
		return errFileTooLarge
	}
	var lines []line
	for s := range strings.Lines(strings.ReplaceAll(content, r.old, r.new)) {
		body, ended := strings.CutSuffix(s, "\n")
		lines = append(lines, line{text: body})
		d.unterminated = !ended
	}
	d.setLines(lines)
	return nil
}

// occurrences returns the offsets of old. When one is wanted, those that overlap count too.
func (r *replacement) occurrences(content string) []int {
	var offsets []int
	for from := 0; r.all || len(offsets) < maxPlaces; {
		i := strings.Index(content[from:], r.old)
		if i < 0 {
			break
		}
		at := from + i
		from = at + 1
		offsets = append(offsets, at)
		if r.all {
			from = at + len(r.old)
		}
	}
	return offsets
}

// applyLoosely takes the two texts as whole lines, and so as a hunk.
func (r *replacement) applyLoosely(d *document) error {
	h := hunk{isReplacement: true}
	for s := range strings.Lines(r.old) {
		h.steps = append(h.steps, step{op: remove, text: strings.TrimSuffix(s, "\n")})
	}
	for s := range strings.Lines(r.new) {
		h.steps = append(h.steps, step{op: insert, text: strings.TrimSuffix(s, "\n")})
	}
	return d.applyHunks([]hunk{h})
}
