package patch

import (
	"fmt"
	"slices"
	"strings"

	"bungyo/internal/base/text"
)

// A depth is a line's indentation as a hunk gives it, and the file's own.
type depth struct{ given, own string }

// reindent returns the text of each step that adds a line, with the file's indentation if the hunk's is another.
// It refuses a line whose indentation would be a guess.
func (e *editor) reindent(h hunk, at int) (map[int]string, error) {
	var quoted []depth
	for i, s := range h.quoted() {
		d := depth{text.Indent(s.text), text.Indent(e.lines[at+i].text)}
		if strings.TrimSpace(s.text) != "" && !slices.Contains(quoted, d) {
			quoted = append(quoted, d)
		}
	}
	added := map[int]string{}
	for i, s := range h.steps {
		if s.op != insert {
			continue
		}
		given := text.Indent(s.text)
		own, known := ownIndent(given, quoted)
		switch {
		case given == s.text:
			added[i] = s.text
		case known:
			added[i] = own + s.text[len(given):]
		default:
			return nil, fmt.Errorf("%w; use the file's own. %s", errIndentation, e.show(at, at+len(h.quoted())))
		}
	}
	return added, nil
}

// ownIndent returns what the quoted lines show an indentation to mean in the file.
func ownIndent(given string, quoted []depth) (own string, known bool) {
	alike := slices.DeleteFunc(slices.Clone(quoted), func(d depth) bool { return d.given != given })
	isRight := func(d depth) bool { return d.given != "" && d.own == d.given }
	isOffByMoreThanMarker := func(d depth) bool { return d.own != d.given && d.own != " "+d.given }
	switch {
	case len(alike) == 1:
		return alike[0].own, true
	case slices.ContainsFunc(quoted, isRight), !slices.ContainsFunc(quoted, isOffByMoreThanMarker):
		return given, true // the hunk's indentation is the file's, but for a slip or the space that marks context
	case len(alike) > 1:
		return "", false
	}
	// The hunk may have spaces for tabs, or the reverse. Models often leave out the first line's indentation.
	indented := slices.DeleteFunc(slices.Clone(quoted), func(d depth) bool { return d.given == "" })
	for _, spaces := range []string{"  ", "    ", "        "} {
		for _, swap := range []depth{{spaces, "\t"}, {"\t", spaces}} {
			convert := func(indent string) string { return strings.ReplaceAll(indent, swap.given, swap.own) }
			contradicts := func(d depth) bool { return convert(d.given) != d.own }
			if len(indented) > 0 && !slices.ContainsFunc(indented, contradicts) {
				return convert(given), true
			}
		}
	}
	return "", false
}
