package command

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"bungyo/internal/base/lazy"
	"bungyo/internal/base/shell"
)

func (l line) write(quote func(string) string) string {
	var b strings.Builder
	for _, c := range l {
		words := make([]string, len(c.words))
		for i, w := range c.words {
			words[i] = cmp.Or(w.pattern, quote(w.text))
		}
		b.WriteString(c.before + strings.Join(words, " ") + c.redirects)
	}
	return b.String()
}

// script writes the line for a shell. Every word is quoted, so none is an alias, a keyword or an assignment.
func (l line) script() string {
	l = slices.Clone(l)
	for i, c := range l {
		// bash's own versions of these take the name of a variable, and run any substitution that they find in it.
		if !c.isText && slices.Contains([]string{"printf", "test", "["}, c.words[0].text) {
			l[i].words = slices.Concat([]word{{text: "env"}}, c.words)
		}
	}
	return l.write(singleQuote)
}

// entry writes the entry that covers this line alone. It is for a person, so it has few quotes if that reads back the same.
func (l line) entry() string {
	text := l.write(quoteIfOdd)
	if read, ok := parse(text); !ok || read.write(singleQuote) != l.write(singleQuote) {
		text = l.write(quoteForFlag)
	}
	return text + Exactly
}

var (
	ordinaryWord = lazy.Regexp(`^[\pL\pN@%+=:./_^~-]+$`)
	needsEscape  = lazy.Regexp(`[,'\\\n\t]`)
)

func singleQuote(text string) string { return shell.Quote(text) }

func quoteIfOdd(text string) string {
	if ordinaryWord().MatchString(text) {
		return text
	}
	return quoteForFlag(text)
}

// quoteForFlag keeps a word on one line, and free of the commas that separate a flag's entries.
func quoteForFlag(text string) string {
	if !strings.ContainsAny(text, ",\n\t") {
		return singleQuote(text)
	}
	return "$'" + needsEscape().ReplaceAllStringFunc(text, func(s string) string { return fmt.Sprintf(`\x%02x`, s) }) + "'"
}
