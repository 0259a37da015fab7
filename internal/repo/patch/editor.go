package patch

import "fmt"

// An editor collects the hunks of one section. All of them are matched against
// the file as it was, so their context may overlap.
type editor struct {
	index    index
	doc      *document
	cursor   int // the line after the previous hunk
	removed  []bool
	inserted map[int][]line // by the line that they precede
}

func newEditor(d *document) *editor {
	return &editor{index: index{lines: d.lines}, doc: d, removed: make([]bool, len(d.lines)), inserted: map[int][]line{}}
}

func (d *document) applyHunks(hunks []hunk) error {
	e := newEditor(d)
	for i, h := range hunks {
		if err := e.apply(h); err != nil {
			return fmt.Errorf("hunk %d of %d %w", i+1, len(hunks), err)
		}
	}
	e.finish()
	return nil
}

func (e *editor) apply(h hunk) error {
	for _, s := range h.steps {
		if err := e.doc.checkEncoding(s.text); err != nil {
			return err
		}
	}
	at, h, err := e.locate(h)
	if err != nil {
		return err
	}
	indent, restated := e.indenter(h, at), e.restated(h, at)
	for i, s := range h.steps {
		if s.op != insert {
			e.removed[at] = e.removed[at] || s.op == remove
			at++
			continue
		}
		l := line{indent.apply(s.text, i), e.doc.endNear(at)}
		if own := restated[s.text]; len(own) > 0 {
			l = own[0]
			restated[s.text] = own[1:]
		}
		e.inserted[at] = append(e.inserted[at], l)
	}
	e.cursor = at
	if at == len(e.index.lines) && h.oldUnended != h.newUnended {
		e.doc.unterminated = h.newUnended
	}
	return nil
}

// restated returns the lines that the hunk removes, keyed by the text that it quotes for them.
// If the hunk adds that text again, the file's own bytes are kept.
func (e *editor) restated(h hunk, at int) map[string][]line {
	own := map[string][]line{}
	for _, s := range h.steps {
		if s.op == remove {
			own[s.text] = append(own[s.text], e.index.lines[at])
		}
		if s.op != insert {
			at++
		}
	}
	return own
}

func (e *editor) finish() {
	lines := make([]line, 0, len(e.index.lines)+len(e.inserted))
	for i, l := range e.index.lines {
		lines = append(lines, e.inserted[i]...)
		if !e.removed[i] {
			lines = append(lines, l)
		}
	}
	lines = append(lines, e.inserted[len(e.index.lines)]...)
	e.doc.lines = lines
}
