package patch

import (
	"fmt"
	"strings"

	"bungyo/internal/base/text"
)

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

// reindent returns the text of each step that adds a line. If the hunk's indentation is not the file's, an added
// line gets that of the lines which the hunk indents alike. Any other depth would be a guess, so it is refused.
func (e *editor) reindent(h hunk, at int) (map[int]string, error) {
	actual := map[string][]string{} // by the indentation that the hunk gives
	differs := false
	for i, s := range h.quoted() {
		if strings.TrimSpace(s.text) != "" {
			given, own := text.Indent(s.text), text.Indent(e.lines[at+i].text)
			actual[given] = text.Union(actual[given], []string{own})
			differs = differs || given != own
		}
	}
	added := map[int]string{}
	for i, s := range h.steps {
		given := text.Indent(s.text)
		switch {
		case s.op != insert:
		case !differs || given == s.text:
			added[i] = s.text
		case len(actual[given]) == 1:
			added[i] = actual[given][0] + s.text[len(given):]
		default:
			return nil, fmt.Errorf("%w; use the file's own. %s", errIndentation, e.show(at, at+len(h.quoted())))
		}
	}
	return added, nil
}
