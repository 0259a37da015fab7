package outline

import (
	"strings"

	"bungyo/internal/base/ascii"
	"bungyo/internal/base/lazy"
	"bungyo/internal/base/text"
)

// maxHead is how much of a statement the rules see.
const maxHead = 1000

// A statement is a stretch of code. Its fields are offsets.
type statement struct {
	first      int // of its decorators and attributes
	start, end int
	// bodyStart and bodyEnd delimit what it holds: its last group, or what is indented below it.
	bodyStart, bodyEnd int
	signatureEnd       int
	// head is its start on one line, with no type parameters. Long or nested groups, and all in braces, are emptied.
	head string
}

var (
	// noise is in the way of the rules. Type parameters are removed from the inside out.
	noise  = lazy.Regexp(`<[^<>]*>|(?:__attribute__|__declspec|decltype|alignas|@\w+) ?\([^()]*\)`)
	arrows = strings.NewReplacer("=>", "⇒", "->", "→")
)

// statement returns the one that starts at first, and ends by limit or after a separator.
func (b *blanked) statement(first, limit int, separator byte) statement {
	s := statement{first: first, start: min(b.skipAttributes(first), limit)}
	s.end = s.start
	var head strings.Builder
	for at := s.start; at < limit; {
		if next := b.skipSpace(at); next > at {
			breaks := strings.Contains(b.code[at:next], "\n")
			if next >= limit || (breaks && b.endsBefore(s, next)) {
				break
			}
			if breaks && b.language.layout == indented && s.bodyStart == 0 {
				s.signatureEnd = s.end
				s.bodyStart = next
			}
			head.WriteByte(' ')
			at = next
		}
		s.end = b.next(at)
		piece := b.code[at:s.end]
		isBody := piece[0] == '{' || (piece[0] == '(' && strings.HasSuffix(head.String(), "=> "))
		if isBody && b.language.layout != indented {
			s.signatureEnd = at
			s.bodyStart = at + 1
		}
		if b.language.layout != indented || s.bodyStart == 0 {
			head.WriteString(shortened(piece))
		}
		if piece[0] == separator {
			break
		}
		at = s.end
	}
	s.head = plain(head.String(), b.language.layout)
	switch {
	case s.bodyStart == 0:
		s.signatureEnd = s.end
	case b.language.layout == indented:
		s.bodyEnd = s.end
	default:
		s.bodyEnd = b.next(s.signatureEnd) - 1
	}
	return s
}

func (b *blanked) skipAttributes(at int) int {
	for b.language.attribute != nil {
		attribute := b.language.attribute().FindString(b.code[at:min(at+maxHead, len(b.code))])
		if attribute == "" {
			break
		}
		at = b.skipSpace(b.next(at + len(attribute) - 1))
	}
	return at
}

// endsBefore reports whether the line whose code starts at next is no part of a statement.
func (b *blanked) endsBefore(s statement, next int) bool {
	layout, last, first := b.language.layout, b.code[s.end-1], b.code[next]
	mayStart := ascii.InIdentifier(first) || strings.IndexByte(`@#~%[(*"`, first) >= 0
	continues := !mayStart || b.language.continuesWith(b.code[next:])
	afterBody := s.bodyStart > 0 && b.next(s.signatureEnd) == s.end
	isClosed := layout != indented && (afterBody || last == ';')
	needsOperand := layout == lineBreaks && strings.IndexByte("=|&", last) >= 0
	atDirective := layout == semicolons && (b.code[s.start] == '#' || first == '#')
	hasRubysEnd := b.code[b.offset(b.line(s.end-1)):s.end] == strings.Repeat(" ", b.indent(s.start))+"end"
	switch {
	case atDirective, first == '}', isClosed && !continues, layout == indented && hasRubysEnd:
		return true
	case layout == semicolons, last == '\\', needsOperand:
		return false
	case continues:
		return b.indent(next) < b.indent(s.start)
	}
	return b.indent(next) <= b.indent(s.start)
}

// shortened empties a group, unless it is a short and flat one in round or square brackets.
func shortened(piece string) string {
	const longest = 100
	kind := strings.IndexByte("([{", piece[0])
	if kind < 0 {
		return piece
	}
	if piece[0] == '{' || len(piece) > longest || strings.ContainsAny(piece[1:], "({\n") {
		return []string{"()", "[]", "{}"}[kind]
	}
	return piece
}

// plain prepares a head for the rules.
func plain(head string, layout layout) string {
	head = text.Head(head, maxHead)
	if layout == indented {
		return head
	}
	head = arrows.Replace(head)
	for before := ""; before != head; {
		before, head = head, noise().ReplaceAllString(head, "")
	}
	return strings.Join(strings.Fields(head), " ")
}
