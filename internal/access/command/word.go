package command

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"

	"bungyo/internal/base/lazy"
	"bungyo/internal/base/shell"
)

// A word is a program's name or one argument, with its quotes removed.
type word struct {
	text string
	// pattern is set if the shell must still fill in file names or a home directory. It is the word with
	// everything quoted that could mean anything else.
	pattern string
}

const wildcards = "*?["

func (w word) isGlob() bool { return w.pattern != "" && strings.ContainsAny(w.text, wildcards) }

// is reports whether the word is the one that a prefix has in its place. There, ~ is the home directory.
func (w word) is(field string) bool {
	return w.text == field && !w.isGlob() && strings.HasPrefix(w.pattern, "~") == strings.HasPrefix(field, "~")
}

// readWords expands braces itself, so that each word which they stand for is compared.
func readWords(args []*syntax.Word) (words []word, ok bool) {
	const mostWords = 5000
	for _, arg := range args {
		text := shell.Unquote(arg.Parts)
		if syntax.SplitBraces(arg) && oddBraces().MatchString(text) {
			return nil, false
		}
		for expanded, err := range expand.BracesSeq(nil, arg) {
			var b wordBuilder
			if err != nil || len(words) == mostWords || !b.addParts(expanded.Parts, false) {
				return nil, false
			}
			if len(b.pieces) > 0 { // {a,} is one word
				words = append(words, b.word())
			}
		}
	}
	if len(words) == 0 {
		return nil, false
	}
	program := words[0]
	inHome := strings.HasPrefix(program.pattern, "~/") && !program.isGlob()
	return words, program.pattern == "" || inHome
}

// A piece is a run of a word's characters that are all quoted, or all not.
type piece struct {
	text     string
	isQuoted bool
}

type wordBuilder struct{ pieces []piece }

var (
	// The shell fills in a home directory at the start of a word, and in one that looks like an assignment.
	homeDirectory = lazy.Regexp(`^~|^[A-Za-z_]\w*\+?=(.*:)?~`)
	// A piece of unquoted text is an escape, characters that only have a meaning in patterns, or any other character.
	unquotedPiece = lazy.Regexp(`(?s)\\(.)|([\w*?\[\]!^~/.:=+@%,-]+)|(.)`)
	quotedEscape  = lazy.Regexp("\\\\([$`\"\\\\])")
	// Shells differ about the other escapes of $'...'.
	commonEscapes = lazy.Regexp(`^([^\\]|\\[nt'"\\]|\\x(09|0a|[2-6][0-9a-f]))*$`)
	// The parser and bash disagree about a range of letters, and about a ~ beside braces.
	oddBraces   = lazy.Regexp(`\{[A-Za-z]\.\.|.~`)
	leadingTabs = lazy.Regexp(`(?m)^\t+`)
)

func (b *wordBuilder) word() word {
	var text, pattern, unquoted string
	for _, p := range b.pieces {
		text += p.text
		if p.isQuoted {
			pattern += shell.Quote(p.text)
			unquoted += `"`
		} else {
			pattern += p.text
			unquoted += p.text
		}
	}
	hasWildcard := strings.ContainsAny(unquoted, wildcards) && text != "[" // alone, it is a program
	if hasWildcard || homeDirectory().MatchString(unquoted) {
		return word{text, pattern}
	}
	return word{text: text}
}

func (b *wordBuilder) add(text string, isQuoted bool) {
	if last := len(b.pieces) - 1; last >= 0 && b.pieces[last].isQuoted == isQuoted {
		b.pieces[last].text += text
		return
	}
	b.pieces = append(b.pieces, piece{text, isQuoted})
}

func (b *wordBuilder) addUnquoted(text string) {
	for _, match := range unquotedPiece().FindAllStringSubmatch(text, -1) {
		escaped, bare, other := match[1], match[2], match[3]
		b.add(escaped+bare+other, bare == "")
	}
}

func (b *wordBuilder) addParts(parts []syntax.WordPart, inQuotes bool) (ok bool) {
	return !slices.ContainsFunc(parts, func(part syntax.WordPart) bool { return !b.addPart(part, inQuotes) })
}

func (b *wordBuilder) addPart(part syntax.WordPart, inQuotes bool) (ok bool) {
	switch part := part.(type) {
	case *syntax.Lit:
		if inQuotes {
			b.add(quotedEscape().ReplaceAllString(part.Value, "$1"), true)
		} else {
			b.addUnquoted(part.Value)
		}
		return true
	case *syntax.SglQuoted:
		text, err := expand.Literal(nil, &syntax.Word{Parts: []syntax.WordPart{part}})
		b.add(text, true)
		isPortable := !part.Dollar || commonEscapes().MatchString(part.Value)
		return err == nil && isPortable
	case *syntax.DblQuoted:
		b.add("", true)
		return !part.Dollar && b.addParts(part.Parts, true)
	case *syntax.CmdSubst: // only "$(cat <<'EOF' ... EOF)", which is how models write a long message
		var inner line
		if !inQuotes || part.Backquotes || len(part.Stmts) != 1 || !inner.add("", part.Stmts[0]) {
			return false
		}
		if len(inner) != 1 || !inner[0].isText || inner[0].before != "" {
			return false
		}
		b.add(strings.TrimRight(inner[0].words[2].text, "\n"), true)
		return true
	}
	return false
}

// hereDocument returns the text of a here-document whose delimiter is quoted, so that nothing in it is expanded.
func hereDocument(r *syntax.Redirect) (text string, ok bool) {
	isDocument := r.Op == syntax.Hdoc || r.Op == syntax.DashHdoc
	delimiter := r.Word.Lit() // empty if it has quotes
	isQuoted := delimiter == "" || strings.HasPrefix(delimiter, `\`)
	isClosed := r.ClosePos.IsValid()
	if !isDocument || !isQuoted || !isClosed || r.N != nil {
		return "", false
	}
	if r.Hdoc != nil {
		text = r.Hdoc.Lit()
	}
	if r.Op == syntax.DashHdoc {
		text = leadingTabs().ReplaceAllString(text, "")
	}
	return text, true
}
