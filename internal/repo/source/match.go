package source

import (
	"bytes"
	"errors"
	"fmt"
	"iter"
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
	m := &matcher{re: re}
	needed := required(tree)
	m.fold = slices.ContainsFunc(needed, func(l literal) bool { return l.fold })
	for _, l := range needed {
		word := []byte(l.text)
		if m.fold {
			word = lowerASCII(word)
		}
		m.literals = append(m.literals, word)
	}
	return m, nil
}

func patternError(pattern string, err error) error {
	if bad, ok := errors.AsType[*syntax.Error](err); ok {
		err = fmt.Errorf("%s in `%s`", bad.Code, text.Line(bad.Expr, 80))
	}
	if text.ContainsAny(pattern, "(?=", "(?!", "(?<=", "(?<!", `\1`) {
		return fmt.Errorf("invalid pattern: %w; RE2 has no lookaround or backreferences", err)
	}
	return fmt.Errorf(
		"invalid pattern: %w; it is an RE2 regular expression, and the literal text is `%s`",
		err,
		text.Line(regexp.QuoteMeta(pattern), 200),
	)
}

// spansLines reports whether every match needs a line break, so that none could be found.
func spansLines(re *syntax.Regexp) bool {
	if re.Op == syntax.OpConcat || re.Op == syntax.OpCapture || re.Op == syntax.OpPlus {
		return slices.ContainsFunc(re.Sub, spansLines)
	}
	return re.Op == syntax.OpLiteral && slices.Contains(re.Rune, '\n')
}

type literal struct {
	text string
	fold bool
}

// required returns literals of which every match holds at least one, or nil.
func required(re *syntax.Regexp) []literal {
	var set []literal
	switch re.Op {
	case syntax.OpLiteral:
		fold := re.Flags&syntax.FoldCase != 0
		if !slices.ContainsFunc(re.Rune, func(r rune) bool {
			foldsBeyondASCII := fold && r > unicode.MaxASCII && unicode.SimpleFold(r) != r
			return r == utf8.RuneError || foldsBeyondASCII
		}) {
			set = []literal{{string(re.Rune), fold}}
		}
	case syntax.OpCapture, syntax.OpPlus, syntax.OpRepeat:
		if re.Op != syntax.OpRepeat || re.Min > 0 {
			set = required(re.Sub[0])
		}
	case syntax.OpConcat:
		for _, sub := range re.Sub {
			if other := required(sub); shortest(other) > shortest(set) {
				set = other
			}
		}
	case syntax.OpAlternate:
		for _, sub := range re.Sub {
			other := required(sub)
			if other == nil {
				return nil
			}
			set = append(set, other...)
		}
	}
	return set
}

func shortest(set []literal) int {
	if set == nil {
		return 0
	}
	return len(slices.MinFunc(set, func(a, b literal) int { return len(a.text) - len(b.text) }).text)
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

// lines yields the offset and text of each matching line.
func (m *matcher) lines(chunk []byte) iter.Seq2[int, []byte] {
	return func(yield func(int, []byte) bool) {
		haystack := chunk
		if m.fold {
			haystack = lowerASCII(chunk)
		}
		next := slices.Repeat([]int{-1}, len(m.literals))
		for at := 0; at < len(chunk); {
			hit := m.candidate(haystack, at, next)
			if hit == len(chunk) {
				return
			}
			start := at + bytes.LastIndexByte(chunk[at:hit], '\n') + 1
			line, _, _ := bytes.Cut(chunk[start:], newline)
			at = start + len(line) + 1
			if line = bytes.TrimSuffix(line, []byte{'\r'}); m.re.Match(line) && !yield(start, line) {
				return
			}
		}
	}
}

// candidate returns the first offset from at where a literal occurs, or len(haystack).
// next remembers where each was last found, so that no stretch is searched twice.
func (m *matcher) candidate(haystack []byte, at int, next []int) int {
	if len(next) == 0 {
		return at
	}
	for i, word := range m.literals {
		if next[i] >= at {
			continue
		}
		next[i] = len(haystack)
		if found := bytes.Index(haystack[at:], word); found >= 0 {
			next[i] = at + found
		}
	}
	return slices.Min(next)
}

// clip returns a matching line, or of a long one the part around the match.
func (m *matcher) clip(line []byte) string {
	var before, after string
	if len(line) > maxMatchText {
		start := 0
		if found := m.re.FindIndex(line); found != nil { // nil if the match was inside a blob
			start = max(0, min(found[0]-maxMatchText/3, len(line)-maxMatchText))
		}
		for start > 0 && start < len(line) && !utf8.RuneStart(line[start]) {
			start++
		}
		line = line[start:]
		if start > 0 {
			before = "…"
		}
		if len(line) > maxMatchText {
			line, after = []byte(text.Head(string(line[:maxMatchText+1]), maxMatchText)), "…"
		}
	}
	return before + strings.ToValidUTF8(string(line), "\uFFFD") + after
}
