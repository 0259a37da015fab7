package patch

import "fmt"

// An editor collects the hunks of one section. All of them are matched against
// the file as it was, so their context may overlap.
type editor struct {
	*document
	index    map[string][]int // the lines by their loosest key, once a hunk has needed that
	cursor   int              // the line after the previous hunk
	removed  []bool
	inserted map[int][]line // by the line that they precede
}

func (d *document) applyHunks(hunks []hunk) error {
	e := &editor{document: d, removed: make([]bool, len(d.lines)), inserted: map[int][]line{}}
	for i, h := range hunks {
		if err := e.apply(h); err != nil && h.isReplacement {
			return fmt.Errorf("the old text %w", err)
		} else if err != nil {
			return fmt.Errorf("hunk %d of %d %w", i+1, len(hunks), err)
		}
	}
	lines := make([]line, 0, len(d.lines)+len(e.inserted))
	for i, l := range d.lines {
		lines = append(lines, e.inserted[i]...)
		if !e.removed[i] {
			lines = append(lines, l)
		}
	}
	lines = append(lines, e.inserted[len(d.lines)]...)
	d.lines = lines
	return nil
}

func (e *editor) apply(h hunk) error {
	at, h, err := e.locate(h)
	if err != nil {
		return err
	}
	// If the hunk adds a text that it also removes, the file's own bytes are kept.
	restated := map[string][]line{}
	for i, s := range h.quoted() {
		if s.op == remove {
			restated[s.text] = append(restated[s.text], e.lines[at+i])
			e.removed[at+i] = true
		}
	}
	added, err := e.reindent(h, at)
	if err != nil {
		return err
	}
	for i, s := range h.steps {
		if s.op != insert {
			at++
			continue
		}
		l := line{added[i], e.endNear(at)}
		if own := restated[s.text]; len(own) > 0 {
			l = own[0]
			restated[s.text] = own[1:]
		}
		e.inserted[at] = append(e.inserted[at], l)
	}
	e.cursor = at
	return nil
}
