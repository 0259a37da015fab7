// Package text holds the few operations on untrusted text that several layers need.
package text

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/agnivade/levenshtein"
	"golang.org/x/text/unicode/norm"
	"golang.org/x/text/width"
)

// Printable makes text safe for a terminal. Control characters other than newline
// and tab, and those that reorder text, are shown instead of obeyed, so that they
// cannot hide anything from someone who reads a diff. CRLF becomes a newline.
func Printable(s string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case r == '\n' || r == '\t':
			return r
		case r < ' ':
			return '␀' + r
		case unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r):
			return utf8.RuneError
		}
		return r
	}, strings.ReplaceAll(s, "\r\n", "\n"))
}

// Line puts text on one printable line of at most limit characters.
func Line(s string, limit int) string {
	runes := []rune(Printable(strings.Join(strings.Fields(Head(s, 16*limit)), " ")))
	if len(runes) > limit {
		return string(runes[:max(0, limit-1)]) + "…"
	}
	return string(runes)
}

// Plain forgives letter case, the Unicode form and the full-width characters of an input method.
func Plain(s string) string {
	return strings.ToLower(norm.NFC.String(width.Fold.String(strings.TrimSpace(s))))
}

// Head returns at most the first limit bytes of s, ending on a whole character.
func Head(s string, limit int) string {
	if len(s) <= limit {
		return s
	}
	for limit > 0 && !utf8.RuneStart(s[limit]) {
		limit--
	}
	return s[:limit]
}

// Cut is [Head], followed by mark if anything was left out.
func Cut(s string, limit int, mark string) string {
	return Head(s, limit) + When(len(s) > limit, mark)
}

// Tail returns at most the last limit bytes of s, starting on a whole character.
func Tail(s string, limit int) string {
	start := max(0, len(s)-limit)
	for start > 0 && start < len(s) && !utf8.RuneStart(s[start]) {
		start++
	}
	return s[start:]
}

// When returns s if it applies, and otherwise "".
func When(applies bool, s string) string {
	if applies {
		return s
	}
	return ""
}

// Count writes a number with its noun, which takes a plain -s plural.
func Count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// List joins the first items with commas, and counts those beyond most.
func List(items []string, most int) string {
	if len(items) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(items[:most], ", "), len(items)-most)
	}
	return strings.Join(items, ", ")
}

// Column writes the first items one to a line, and counts those beyond most.
func Column(items []string, most int) string {
	if len(items) > most {
		return fmt.Sprintf("%s\n[and %d more]\n", strings.Join(items[:most], "\n"), len(items)-most)
	}
	return strings.Join(items, "\n") + "\n"
}

// Nearest returns the candidate that word is most likely a slip for, or "".
func Nearest(word string, candidates []string) string {
	best, bestDistance := "", max(2, len(word)/3)+1
	word = strings.ToLower(word)
	for _, c := range candidates {
		if len(c)-len(word) >= bestDistance || len(word)-len(c) >= bestDistance {
			continue
		}
		if d := levenshtein.ComputeDistance(word, strings.ToLower(c)); d < bestDistance {
			best, bestDistance = c, d
		}
	}
	return best
}

// Suggest returns "; did you mean X?" for the nearest candidate, or "".
func Suggest(word string, candidates []string) string {
	if near := Nearest(word, candidates); near != "" {
		return fmt.Sprintf("; did you mean %s?", near)
	}
	return ""
}

// InertJSON escapes the control characters that JSON lets stand in a string, since
// JSON is often printed to a terminal. The value stays the same.
func InertJSON(data []byte) []byte {
	out := make([]byte, 0, len(data))
	for _, r := range string(data) {
		if r >= 0x7f && (unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r)) {
			out = fmt.Appendf(out, `\u%04x`, r)
		} else {
			out = utf8.AppendRune(out, r)
		}
	}
	return out
}

// PlainJSON encodes a value on one line, and leaves <, > and & as they are.
func PlainJSON[T any](value T) ([]byte, error) {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(value)
	return bytes.TrimSuffix(out.Bytes(), []byte("\n")), err
}

// Union returns a new list of the items of a, and then those of b that it lacks.
func Union(a, b []string) []string {
	var all []string
	for _, item := range slices.Concat(a, b) {
		if !slices.Contains(all, item) {
			all = append(all, item)
		}
	}
	return all
}

// Indent returns the spaces and tabs that a line starts with.
func Indent(line string) string { return line[:len(line)-len(strings.TrimLeft(line, " \t"))] }

// ContainsAny reports whether one of the parts is in s.
func ContainsAny(s string, parts ...string) bool {
	return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(s, part) })
}
