package source

import (
	"bytes"
	"errors"
	"fmt"
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"bungyo/internal/base/ascii"
	"bungyo/internal/base/text"
)

const maxMatchText = 240

// A matcher finds the lines that match a pattern. Package regexp is slow, so it
// sees only the lines that hold one of the literals that every match needs.
type matcher struct {
	re       *regexp.Regexp
	literals [][]byte
	fold     bool // literals are in lower case, and so must the text be
}

func newMatcher(pattern string) (*matcher, error) {
	re, err := regexp.Compile(pattern)
	if err != nil {
		return nil, patternError(pattern, err)
	}
	tree, _ := syntax.Parse(pattern, syntax.Perl)
	if spansLines(tree) {
		return nil, errors.New("a pattern matches within one line; search for one line of the text")
	}
	fold := ignoresCase(tree)
	return &matcher{re: re, literals: required(tree.Simplify(), fold), fold: fold}, nil
}

func patternError(pattern string, err error) error {
	if bad, ok := errors.AsType[*syntax.Error](err); ok {
		err = fmt.Errorf("%s in `%s`", bad.Code, text.Line(bad.Expr, 80))
	}
	if text.ContainsAny(pattern, "(?=", "(?!", "(?<=", "(?<!", `\1`) {
		return fmt.Errorf("invalid pattern: %w; RE2 has no lookaround or backreferences", err)
	}
	literal := text.Line(regexp.QuoteMeta(pattern), 200)
	return fmt.Errorf("invalid pattern: %w; it is an RE2 regular expression, and the literal text is `%s`", err, literal)
}

// spansLines reports whether every match needs a line break, so that none could be found.
func spansLines(re *syntax.Regexp) bool {
	if re.Op == syntax.OpConcat || re.Op == syntax.OpCapture || re.Op == syntax.OpPlus {
		return slices.ContainsFunc(re.Sub, spansLines)
	}
	return re.Op == syntax.OpLiteral && slices.Contains(re.Rune, '\n')
}

func ignoresCase(re *syntax.Regexp) bool {
	return re.Flags&syntax.FoldCase != 0 || slices.ContainsFunc(re.Sub, ignoresCase)
}

// required returns literals of which every match holds at least one, or nil. With fold they are in lower case.
func required(re *syntax.Regexp, fold bool) (set [][]byte) {
	switch re.Op {
	case syntax.OpLiteral:
		isUnreliable := func(r rune) bool {
			foldsBeyondASCII := fold && r > unicode.MaxASCII && unicode.SimpleFold(r) != r
			return r == utf8.RuneError || foldsBeyondASCII
		}
		if slices.ContainsFunc(re.Rune, isUnreliable) {
			return nil
		}
		if fold {
			return [][]byte{lowerASCII([]byte(string(re.Rune)))}
		}
		return [][]byte{[]byte(string(re.Rune))}
	case syntax.OpCapture, syntax.OpPlus:
		return required(re.Sub[0], fold)
	case syntax.OpConcat:
		for _, sub := range re.Sub {
			if other := required(sub, fold); shortest(other) > shortest(set) {
				set = other
			}
		}
	case syntax.OpAlternate:
		for _, sub := range re.Sub {
			other := required(sub, fold)
			if other == nil {
				return nil
			}
			set = append(set, other...)
		}
	}
	return set
}

func shortest(set [][]byte) int {
	if set == nil {
		return 0
	}
	return len(slices.MinFunc(set, func(a, b []byte) int { return len(a) - len(b) }))
}

// lowerASCII keeps every offset, which bytes.ToLower does not.
func lowerASCII(s []byte) []byte {
	buffer := bytes.Clone(s)
	for i, c := range buffer {
		if ascii.IsUpper(c) {
			buffer[i] = c + 'a' - 'A'
		}
	}
	return buffer
}

// mayMatch reports whether a text, in lower case if the matcher folds, holds one of the literals.
func (m *matcher) mayMatch(haystack []byte) bool {
	return m.literals == nil || slices.ContainsFunc(m.literals, func(word []byte) bool { return bytes.Contains(haystack, word) })
}

// lines calls found with the index and text of each matching line.
func (m *matcher) lines(chunk []byte, found func(index int, line []byte)) {
	haystack := chunk
	if m.fold {
		haystack = lowerASCII(chunk)
	}
	if !m.mayMatch(haystack) {
		return
	}
	index, start := 0, 0
	for candidate := range bytes.Lines(haystack) {
		line := bytes.TrimRight(chunk[start:start+len(candidate)], "\r\n")
		if m.mayMatch(candidate) && m.re.Match(line) {
			found(index, line)
		}
		index++
		start += len(candidate)
	}
}

// clip returns a matching line, or of a long one the part around the match.
func (m *matcher) clip(line string) string {
	if found := m.re.FindStringIndex(line); found != nil { // nil if the match was inside a blob
		if start := min(found[0]-maxMatchText/3, len(line)-maxMatchText); start > 0 {
			line = "…" + text.Tail(line, len(line)-start)
		}
	}
	return strings.ToValidUTF8(text.Cut(line, maxMatchText+len("…"), "…"), "\uFFFD")
}
