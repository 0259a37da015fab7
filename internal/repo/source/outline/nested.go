package outline

import (
	"regexp"
	"strings"

	"bungyo/internal/base/text"
)

// Nested finds a function or class that is declared inside a function: inner, or outer.inner.
// It goes by the look of the first line and by indentation, and so works alike in every language.
func (f *File) Nested(symbol string) (found []Decl) {
	symbol = dotted(symbol)
	lines := strings.Split(f.code(), "\n")
	owners := []Decl{{From: 1, To: len(lines)}}
	if dot := strings.LastIndexByte(symbol, '.'); dot > 0 {
		var fit int
		if owners, fit = f.Find(symbol[:dot]); fit <= Enclosing {
			owners = f.Nested(symbol[:dot])
		}
	}
	name := BareName(symbol)
	quoted := regexp.QuoteMeta(name)
	declares, err := regexp.Compile(`\b(?:def|function\*?|fn|func|fun|class|struct) +` + quoted + `\b|` +
		`^\s*(?:\w+ +)?` + quoted + `\b[^=(.]*=.*(?:=>|\b(?:function|func|lambda)\b)`)
	if err != nil || name == "" {
		return nil
	}
	for _, owner := range owners {
		for i := max(owner.From, owner.Line+1) - 1; i < min(owner.To, len(lines)); i++ {
			if !declares.MatchString(lines[i]) {
				continue
			}
			d := Decl{Name: name, Kind: Func, From: i + 1, Line: i + 1, To: i + indentedLines(lines[i:])}
			for d.From > 1 && strings.HasPrefix(strings.TrimSpace(lines[d.From-2]), "@") {
				d.From--
			}
			found = append(found, d)
		}
	}
	return found
}

// indentedLines counts the first line, those indented below it, and those that close what it opened.
func indentedLines(lines []string) (count int) {
	for i, line := range lines {
		code := strings.TrimSpace(line)
		if code == "" {
			continue
		}
		depth := len(text.Indent(line)) - len(text.Indent(lines[0]))
		closes := depth == 0 && (strings.ContainsAny(code[:1], ")]{}") || code == "end")
		if i > 0 && depth <= 0 && !closes && code[0] != stringEnd {
			break
		}
		count = i + 1
	}
	return count
}
