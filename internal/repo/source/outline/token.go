package outline

import (
	"strings"

	"bungyo/internal/base/ascii"
)

// In blanked code these stand at the first and last byte of a string.
const (
	stringStart = '\x02'
	stringEnd   = '\x03'
)

// A token is a word, one mark, an arrow, "::", or a whole string (with the text `"`).
type token struct {
	text           string
	start, end     int // offsets
	line, lastLine int
	indent         int  // of its line
	first          bool // on its line
	index          int
	mate           int // the index of the last token of the group that it opens, or its own
}

func (t token) isWord() bool {
	return t.text != "" && ascii.InIdentifier(t.text[0]) && !ascii.IsDigit(t.text[0])
}

// continuesLineOf reports whether the token is on the same line as the one before it, or is joined to it by a backslash.
func (t token) continuesLineOf(previous token) bool {
	joined := previous.text == `\` && t.line == previous.line+1
	return !t.first || joined
}

// is reports whether the token is one of the space-separated words.
func (t token) is(words string) bool {
	for word := range strings.SplitSeq(words, " ") {
		if word == t.text {
			return true
		}
	}
	return false
}

// blank returns spaces in the shape of source.
func blank(source string) []byte {
	spaces := []byte(source)
	for i, c := range spaces {
		if c != '\n' {
			spaces[i] = ' '
		}
	}
	return spaces
}

// tokenize splits blanked code.
func tokenize(code string) []token {
	var tokens []token
	line, lineStart, indent, first := 1, 0, 0, true
	for i := 0; i < len(code); {
		c := code[i]
		if c == '\n' {
			line, lineStart, first = line+1, i+1, true
		}
		if c <= ' ' && c != stringStart {
			i++
			continue
		}
		if first {
			indent = i - lineStart
		}
		end := tokenEnd(code, i)
		t := token{text: code[i:end], start: i, end: end, line: line, indent: indent, first: first}
		if c == stringStart {
			line += strings.Count(t.text, "\n")
			t.text = `"`
		}
		t.lastLine = line
		tokens = append(tokens, t)
		i, first = end, false
	}
	return tokens
}

func tokenEnd(code string, i int) int {
	end := i + 1
	switch rest := code[i:]; {
	case code[i] == stringStart:
		end += strings.IndexByte(code[end:], stringEnd) + 1
	case ascii.InIdentifier(code[i]):
		for end < len(code) && ascii.InIdentifier(code[end]) {
			end++
		}
	case strings.HasPrefix(rest, "::"), strings.HasPrefix(rest, "=>"), strings.HasPrefix(rest, "->"):
		end++
	}
	return end
}

// pair sets each token's index and mate. Where brackets do not balance, as in a
// file that is being edited, indentation says what was meant.
func pair(tokens []token) {
	if !pairBrackets(tokens, false) {
		pairBrackets(tokens, true)
	}
}

// Real code is not nested this deep; the limit keeps broken code linear.
const maxLookBack = 64

func pairBrackets(tokens []token, byIndent bool) (balanced bool) {
	var open, unclosed []int
	balanced = true
	for i := range tokens {
		t := &tokens[i]
		t.index = i
		t.mate = i
		if t.text == "(" || t.text == "[" || t.text == "{" {
			open = append(open, i)
		} else if kind := strings.Index(")]}", t.text); kind >= 0 {
			at := opener(tokens, open, "([{"[kind:kind+1], byIndent && t.first, t.indent)
			balanced = balanced && at >= 0 && at == len(open)-1
			if at >= 0 {
				tokens[open[at]].mate = i
				open, unclosed = open[:at], append(unclosed, open[at+1:]...)
			}
		}
	}
	unclosed = append(unclosed, open...)
	for _, i := range unclosed[:min(len(unclosed), maxLookBack)] {
		end := i + 1
		for end < len(tokens) && (!tokens[end].first || tokens[end].indent > tokens[i].indent) {
			end++
		}
		tokens[i].mate = end - 1
	}
	return balanced && len(unclosed) == 0
}

// opener returns the position in open of the bracket that a closing one closes, or -1.
func opener(tokens []token, open []int, bracket string, byIndent bool, indent int) int {
	nearest := -1
	for at := len(open) - 1; at >= max(0, len(open)-maxLookBack); at-- {
		switch t := tokens[open[at]]; {
		case t.text != bracket:
		case !byIndent || t.indent == indent:
			return at
		case t.indent < indent:
			return nearest
		case nearest < 0:
			nearest = at
		}
	}
	return nearest
}
