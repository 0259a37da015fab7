package review

import (
	"fmt"
	"path"
	"strings"

	"bungyo/internal/base/lazy"
	"bungyo/internal/base/text"
	"bungyo/internal/repo/workspace"
)

const (
	exampleWidth    = 160
	maxExampleBytes = 1000 // on each side of a hit, before the example is redacted and cut
)

// A kind is a sort of place in which a substitution replaced text. A rename that is
// harmless in one can be a bug in another, so each has its own examples.
type kind string

const (
	inCode      kind = "In code"
	inName      kind = "Within longer names"
	inComment   kind = "In comments"
	inString    kind = "Within strings"
	wholeString kind = "As a whole string"
)

const quotes = "\"'`"

// notCode matches the strings and comments of most languages. One that can span lines ends
// with the file if it is left open, so that no text is searched twice.
var notCode = lazy.Regexp(`(?s:""".*?(?:"""|\z)|'''.*?(?:'''|\z))|` + "`[^`]*`?" +
	`|"(?:[^"\\\n]|\\.)*"?|(?:\B|\b[bfruBFRU]{1,2})'(?:[^'\\\n]|\\.)*'` +
	`|[\s(=]<<[<~-]?['"]?[A-Z]{2,}(?s:.*?)(?:(?m:^\s*[A-Z][A-Z_]+;?\r?$)|\z)` + // a here-document
	`|(?P<comment>(?s:/\*[\s*].*?(?:\*/|\z)|<!--.*?(?:-->|\z))|(?m:^|[\s;{},)])(?://|#[\s#!]|--\s).*)`)

// A look is what the hits that share an example have in common. Every look is shown, however many there are.
type look struct {
	kind kind
	text string
}

var numbers = lazy.Regexp(`[0-9]+`)

// lookOf tells apart the hits in code that may be no name: the value in "role: user", :user, /^user/ or x.user,
// and those in each other type of file.
func lookOf(file, before string) string {
	before = strings.TrimRight(before, " \t")
	sign := before[max(0, len(before)-1):]
	if !strings.ContainsAny(sign, ":=/^|.$@>-") {
		sign = ""
	}
	return path.Ext(file) + sign
}

// hits are the places where a substitution replaced text: for each kind, how many there are and the first that read differently.
type hits struct {
	counts        map[kind]int
	examples      map[kind][]string
	seen          map[look]bool
	inLongerNames bool // in code or anywhere else
}

// add sorts the places that a substitution changes in a file's old text.
func (h *hits) add(s substitution, d *workspace.FileDiff, redact func(string) string) {
	spans := notCode().FindAllStringSubmatchIndex(d.Old, -1)
	line, counted := 1, 0
	for start := range s.places(d.Old) {
		for len(spans) > 0 && spans[0][1] <= start {
			spans = spans[1:]
		}
		end := start + len(s.from)
		inLongerName := wholeWords.splits(d.Old, start) || wholeWords.splits(d.Old, end)
		h.inLongerNames = h.inLongerNames || inLongerName
		k := inCode
		switch within := len(spans) > 0 && spans[0][0] < end; {
		case isQuoted(d.Old, start, end):
			k = wholeString
		case within && spans[0][2] >= 0:
			k = inComment
		case within:
			k = inString
		case inLongerName:
			k = inName
		}
		h.counts[k]++
		l := look{kind: k}
		switch k {
		case inString, wholeString:
			l.text = numbers().ReplaceAllString(s.near(d.Old, start, strings.Clone), "0")
		case inCode, inName:
			l.text = lookOf(d.Path, d.Old[:start])
		case inComment:
		}
		if !h.seen[l] {
			h.seen[l] = true
			line += strings.Count(d.Old[counted:start], "\n")
			counted = start
			h.examples[k] = append(h.examples[k], fmt.Sprintf("%s:%d: %s\n", workspace.QuotePath(d.Path), line, s.near(d.Old, start, redact)))
		}
	}
}

func isQuoted(content string, start, end int) bool {
	return start > 0 && end < len(content) && content[start-1] == content[end] && strings.IndexByte(quotes, content[end]) >= 0
}

// near returns the text around a hit at start, within its line and as the substitution leaves it.
// It redacts that before it cuts it, since a part of a secret would not be redacted.
func (s substitution) near(content string, start int, redact func(string) string) string {
	before := content[max(0, start-maxExampleBytes):start]
	before = strings.TrimLeft(before[strings.LastIndexByte(before, '\n')+1:], " \t")
	after, _, _ := strings.Cut(content[start:min(len(content), start+maxExampleBytes)], "\n")
	line := redact(s.apply(before + after))
	if skip := min(len(s.apply(before)), len(line)) - exampleWidth/2; skip > 0 && len(line) > exampleWidth {
		line = "…" + line[len(text.Head(line, skip)):]
	}
	return text.Line(line, exampleWidth)
}

// describe writes the examples of each kind.
func (h *hits) describe() (all string) {
	for _, k := range []kind{inCode, inName, inComment, inString, wholeString} {
		if h.counts[k] > 0 {
			all += fmt.Sprintf("%s, %s, as in:\n%s", k, text.Count(h.counts[k], "time"), strings.Join(h.examples[k], ""))
		}
	}
	return all
}
