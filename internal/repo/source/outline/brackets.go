package outline

import (
	"strings"

	"bungyo/internal/base/text"
)

// A pairing finds where each bracketed group ends.
type pairing struct {
	ends       map[int]int // by the offset of the opening bracket
	unbalanced bool
	open       []bracket
	lineStart  int
	codeEnd    int // the offset after the last code before this line
}

// A bracket has the indentation of the statement that it is in.
type bracket struct{ at, indent int }

// pairBrackets lets indentation end groups too if byIndent is set, as a file that is being edited needs.
func pairBrackets(code string, byIndent bool) *pairing {
	p := &pairing{ends: map[int]int{}}
	for line := range strings.Lines(code) {
		indent, content := len(text.Indent(line)), strings.TrimLeft(line, space)
		if byIndent && content != "" && content[0] != '#' {
			p.closeByIndent(indent, strings.ContainsAny(content[:1], ")]}"))
		}
		for i, c := range line {
			switch kind := strings.IndexRune(")]}", c); {
			case c == '(' || c == '[' || c == '{':
				p.open = append(p.open, bracket{p.lineStart + i, indent})
			case kind < 0:
			case len(p.open) > 0 && code[p.open[len(p.open)-1].at] == "([{"[kind]:
				indent = min(indent, p.close(p.lineStart+i+1).indent)
			default:
				p.unbalanced = true
			}
		}
		if content != "" {
			p.codeEnd = p.lineStart + len(strings.TrimRight(line, space))
		}
		p.lineStart += len(line)
	}
	for len(p.open) > 0 {
		p.unbalanced = true
		p.close(p.codeEnd)
	}
	return p
}

// closeByIndent ends the groups that a line is not indented in. If it starts with closing brackets, it leaves
// something for those to close.
func (p *pairing) closeByIndent(indent int, closes bool) {
	last := len(p.open) - 1
	if last >= 0 && p.open[last].at == p.codeEnd-1 && !closes {
		// The line after a bracket is inside it, as in a namespace whose content is not indented.
		p.open[last].indent = min(p.open[last].indent, indent-1)
	}
	for ; last >= 0 && p.open[last].indent >= indent; last-- {
		isOutermost := last == 0 || p.open[last-1].indent < indent
		if closes && (isOutermost || p.open[last].indent == indent) {
			break
		}
		p.close(p.codeEnd)
	}
}

func (p *pairing) close(end int) bracket {
	innermost := p.open[len(p.open)-1]
	p.open = p.open[:len(p.open)-1]
	p.ends[innermost.at] = end
	return innermost
}
