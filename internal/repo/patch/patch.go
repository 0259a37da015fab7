// Package patch applies a model's edits, V4A patches and string replacements, to
// the files of one directory.
//
// A patch is applied whole or not at all. It changes no byte that it does not
// name: a file keeps its byte order mark, line endings, encoding and mode. It
// never reaches outside the directory or into .git. Errors are written for the
// model, and say how to retry. Which paths may change is left to the caller, who
// must also keep other writers out of the directory meanwhile.
package patch

import (
	"errors"
	"fmt"
	"os"
	"slices"

	"bungyo/internal/base/abspath"
	"bungyo/internal/base/text"
	"bungyo/internal/repo/charset"
)

// A Patch is a series of edits that belong together.
type Patch struct{ sections []section }

// A section is one step on one file. It sees the steps before it.
type section struct {
	kind    kind
	path    string
	content string       // of an added file
	hunks   []hunk       // of an update…
	replace *replacement // …or this instead
	moveTo  string
}

// A kind is a section's header.
type kind string

const (
	addFile    kind = "*** Add File"
	updateFile kind = "*** Update File"
	deleteFile kind = "*** Delete File"
)

// texts returns all that the section quotes or adds.
func (s *section) texts() []*string {
	texts := []*string{&s.content}
	if s.replace != nil {
		texts = append(texts, &s.replace.old, &s.replace.new)
	}
	for _, h := range s.hunks {
		for i := range h.anchors {
			texts = append(texts, &h.anchors[i])
		}
		for i := range h.steps {
			texts = append(texts, &h.steps[i].text)
		}
	}
	return texts
}

// A Target is a directory, and how the author of a patch has seen it.
type Target struct {
	Dir string
	// Alias is another absolute path by which the author knows Dir.
	Alias string
	// Allow is asked before a file is read, about the path as written and the path that links lead to.
	Allow func(path string) error
	// Redact turns a file's text into what the author saw.
	Redact func(string) string
	// Charset returns the encoding that is declared for a file.
	Charset func(path string) charset.Charset
}

// Apply carries out the patch, and returns the files that changed, by the paths that links lead to.
// After any error the files are as they were.
func (p Patch) Apply(target Target) (paths []string, err error) {
	root, err := os.OpenRoot(abspath.Resolve(target.Dir))
	if err != nil {
		return nil, err
	}
	defer root.Close()
	t := &tree{Target: target, root: root, redacted: slices.ContainsFunc(p.sections, section.quotesSecret)}
	for _, s := range p.sections {
		if err := t.apply(s); err != nil {
			return nil, refusal(s.path, err)
		}
	}
	if t.redacted {
		if err := t.restoreSecrets(); err != nil {
			return nil, err
		}
	}
	return t.commit()
}

func refusal(path string, reason error) error {
	return fmt.Errorf("nothing was changed; send the whole edit again, corrected.\n%s: %w", text.Line(path, 200), reason)
}

func (t *tree) apply(s section) error {
	f, err := t.open(s.path, false)
	switch {
	case err != nil:
		return err
	case f.now.exists:
	case s.kind == addFile:
		f.now = f.opened // a file that is deleted and added again is rewritten
	default:
		return t.missing(f)
	}
	if s.kind == deleteFile {
		f.now = state{}
		return nil
	}
	if s.kind == addFile || s.replace != nil || len(s.hunks) > 0 {
		if err := t.edit(s); err != nil {
			return err
		}
	}
	if s.moveTo != "" {
		return t.move(f, s.moveTo)
	}
	return nil
}

// edit changes the text of the section's file or, if that is a link, of its target.
func (t *tree) edit(s section) error {
	f, err := t.open(s.path, true)
	if err != nil {
		return err
	}
	if !f.now.exists && s.kind != addFile {
		return t.missing(f)
	}
	if err := t.restoreBlobs(&s); err != nil {
		return err
	}
	f.now.exists = true
	f.now.text, err = s.edited(f.now.text)
	return err
}

// edited returns what the section makes of a file's text.
func (s section) edited(content string) (string, error) {
	d := split(content)
	if err := d.checkEditable(content, s.texts()); err != nil {
		return "", err
	}
	var err error
	switch {
	case s.kind == addFile && content == "":
		return s.content, nil
	case s.kind == addFile:
		d.setLines(split(s.content).lines)
	case s.replace != nil:
		err = s.replace.apply(d)
	default:
		err = d.applyHunks(s.hunks)
	}
	return d.encode(), err
}

func (t *tree) move(source *file, to string) error {
	target, err := t.open(to, false)
	switch {
	case err != nil:
		return fmt.Errorf("cannot move to %s: %w", text.Line(to, 200), err)
	case target == source:
		return nil
	case source.now.isLink():
		return errors.New("is a link, and a patch cannot move a link; run mv or ln instead")
	case target.now.exists:
		return fmt.Errorf("cannot move to %s, which exists; delete that first, in the same patch, if it is to be replaced", target.path)
	}
	target.now = source.now
	target.charset = source.charset
	source.now = state{}
	return nil
}
