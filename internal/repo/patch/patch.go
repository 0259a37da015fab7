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

const (
	maxPatchSize = 4 << 20
	maxFileSize  = 16 << 20
	maxParts     = 2000 // sections and hunks together
)

// Errors that callers can test for.
var (
	ErrNoMatch   = errors.New("does not match the file")
	ErrAmbiguous = errors.New("is ambiguous")
	ErrNoChange  = errors.New("the edit changes nothing")
)

// A Patch is a series of edits that belong together.
type Patch struct {
	sections []section
	redact   func(string) string // nil unless the patch quotes redacted text
	declared func(path string) charset.Charset
}

// Declared returns the patch for files that may have an encoding declared, in which they are then read and written.
func (p Patch) Declared(encoding func(path string) charset.Charset) Patch {
	p.declared = encoding
	return p
}

// Below returns the patch for an author who knows the directory by any of these absolute paths, as their commands
// and errors show it. Other absolute paths are still refused.
func (p Patch) Below(dirs ...string) Patch {
	relative := func(name string) string {
		for _, dir := range dirs {
			if rel, within := abspath.Relative(dir, name); within {
				return rel
			}
		}
		return name
	}
	p.sections = slices.Clone(p.sections)
	for i, s := range p.sections {
		p.sections[i].path = relative(s.path)
		p.sections[i].moveTo = relative(s.moveTo)
	}
	return p
}

// A section is one step on one file. It sees the steps before it.
type section struct {
	kind    Kind
	path    string
	content string       // of an Add
	hunks   []hunk       // of an Update…
	replace *replacement // …or this instead
	moveTo  string
}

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

// Kind says what happened to a file.
type Kind string

// The kinds of change. A move is a Delete and an Add.
const (
	Add    Kind = "add"
	Update Kind = "update"
	Delete Kind = "delete"
)

// A Change is the net effect of a patch on one file.
type Change struct {
	Path string // after following links
	Kind Kind
}

// Apply carries out the patch inside dir. Before it reads a file it asks allow
// about the path as written and the path that links lead to; an error from allow
// is returned as it is. After any error the files are as they were.
func (p Patch) Apply(dir string, allow func(path string) error) ([]Change, error) {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	t := &tree{root: root, allow: allow, redact: p.redact, declared: p.declared, nodes: map[string]*node{}}
	for _, s := range p.sections {
		err := t.apply(s)
		if denied, ok := errors.AsType[*deniedError](err); ok {
			return nil, denied.cause
		} else if err != nil {
			return nil, refusal(s.path, err)
		}
	}
	if t.redact != nil {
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
	switch s.kind {
	case Add:
		return t.add(s)
	case Delete:
		return t.remove(s.path)
	}
	if len(s.hunks) > 0 || s.replace != nil {
		if err := t.update(s); err != nil {
			return err
		}
	}
	if s.moveTo != "" {
		return t.move(s.path, s.moveTo)
	}
	return nil
}

// add creates a file or rewrites one, also one that this patch has just deleted.
func (t *tree) add(s section) error {
	if err := checkText(s.content); err != nil {
		return err
	}
	n, err := t.open(s.path, false)
	if err != nil {
		return err
	}
	wasFile := n.existed && !n.mode.IsDir()
	n.exists = n.exists || wasFile
	if n, err = t.open(s.path, true); err != nil {
		return err
	}
	if n.existed {
		if err := t.load(n); err != nil {
			return err
		}
	}
	if err := t.restoreBlobs(&s); err != nil {
		return err
	}
	if n.content == "" {
		return t.store(n, s.content)
	}
	return t.edit(n, func(d *document) error { return d.rewrite(s.content) })
}

func (t *tree) remove(path string) error {
	n, err := t.existing(path, false)
	if err != nil {
		return err
	}
	if t.redact != nil && !n.isLink() { // its redacted lines may be moving to another file
		err = t.load(n)
	}
	n.exists = false
	return err
}

func (t *tree) update(s section) error {
	n, err := t.existing(s.path, true)
	if err != nil {
		return err
	}
	if err := t.load(n); err != nil {
		return err
	}
	if err := t.restoreBlobs(&s); err != nil {
		return err
	}
	if s.replace != nil {
		return t.edit(n, s.replace.apply)
	}
	return t.edit(n, func(d *document) error { return d.applyHunks(s.hunks) })
}

func (t *tree) edit(n *node, change func(*document) error) error {
	d, err := decode(n.content)
	if err != nil {
		return err
	}
	if err := change(d); err != nil {
		return err
	}
	return t.store(n, d.encode())
}

func (t *tree) move(from, to string) error {
	source, err := t.existing(from, false)
	if err != nil {
		return err
	}
	target, err := t.open(to, false)
	switch {
	case err != nil:
		return fmt.Errorf("cannot move to %s: %w", text.Line(to, 200), err)
	case target == source:
		return nil
	case source.isLink():
		return fmt.Errorf("is a link to %s, and a patch cannot move a link; run mv or ln instead", source.link)
	case target.exists:
		return fmt.Errorf("cannot move to %s, which exists; delete that first, in the same patch, if it is to be replaced", target.path)
	}
	if err := t.load(source); err != nil {
		return err
	}
	source.exists = false
	target.mode = source.mode
	target.link = ""
	target.charset = source.charset
	target.source = source.source
	return t.store(target, source.content)
}
