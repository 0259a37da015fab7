package outline

import "strings"

// A token is a word, one mark, an arrow, "::", or a whole string (as one quote).
type token struct {
	text   string
	line   int
	offset int
	first  bool // of its line
}

func (t token) isWord() bool { return t.text != "" && isWordByte(t.text[0]) && t.text[0]-'0' >= 10 }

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

// tokenize splits code whose comments and strings are blanked.
func tokenize(code string) []token {
	var tokens []token
	line, first := 1, true
	for i := 0; i < len(code); {
		end := i + 1
		switch c := code[i]; {
		case c == '\n':
			line, first = line+1, true
			fallthrough
		case c <= ' ':
			i++
			continue
		case isWordByte(c):
			for end < len(code) && isWordByte(code[end]) {
				end++
			}
		case strings.HasPrefix(code[i:], "::"), strings.HasPrefix(code[i:], "=>"), strings.HasPrefix(code[i:], "->"):
			end++
		}
		tokens = append(tokens, token{text: code[i:end], line: line, offset: i, first: first})
		i, first = end, false
	}
	return tokens
}

// A Use is a name in code, outside comments and strings.
type Use struct {
	Name      string
	Member    bool   // it follows ".", "::" or "->"
	Qualifier string // the name before that, if it is one
}

// Uses returns the names on lines from to to, in order.
func (f *File) Uses(from, to int) []Use {
	code := f.code
	if f.Language == Go {
		code = goCode(f.text)
	}
	start, end, line := 0, 0, 0
	for text := range strings.Lines(code) {
		if line++; line < from {
			start += len(text)
		} else if line > to {
			break
		}
		end += len(text)
	}
	return UsesIn(code[start:end])
}

// UsesIn returns the names in any text.
func UsesIn(text string) []Use {
	var uses []Use
	tokens := tokenize(text)
	for i, t := range tokens {
		if !t.isWord() {
			continue
		}
		use := Use{Name: t.text}
		if i > 1 && tokens[i-2].text != "." {
			switch tokens[i-1].text {
			case ".", "::", "->":
				if use.Member = true; tokens[i-2].isWord() {
					use.Qualifier = tokens[i-2].text
				}
			}
		}
		uses = append(uses, use)
	}
	return uses
}
