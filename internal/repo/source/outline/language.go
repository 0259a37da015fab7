package outline

import (
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/dlclark/regexp2/v2"

	"bungyo/internal/base/ascii"
	"bungyo/internal/base/lazy"
	"bungyo/internal/repo/toolchain"
)

// A language is a row of the table.
type language struct {
	extensions []string
	ecosystem  *toolchain.Toolchain // its extensions count too
	layout     layout
	lexer      func() *regexp2.Regexp
	// attribute matches a decorator or an attribute, up to the bracket that opens its arguments.
	attribute func() *regexp.Regexp
	// continuations are the words with which no statement starts.
	continuations []string
	// The first rule that matches says what a statement declares. Types use members, if there are any.
	declarations, members []rule
}

// A layout is a way of ending statements and holding others.
type layout int

const (
	semicolons layout = iota // and braces
	lineBreaks               // and braces
	indented
)

func languageOf(name string) *language {
	extension := strings.ToLower(path.Ext(name))
	ecosystem := toolchain.OfExtension(extension)
	for _, l := range languages() {
		if slices.Contains(l.extensions, extension) || (ecosystem != nil && ecosystem == l.ecosystem) {
			return l
		}
	}
	return nil
}

func (l *language) continuesWith(code string) bool {
	return slices.ContainsFunc(l.continuations, func(word string) bool {
		rest, found := strings.CutPrefix(code, word)
		return found && (rest == "" || !ascii.InIdentifier(rest[0]))
	})
}

// lexer finds comments, strings, and what is skipped as if it were spaces. The patterns need backreferences and
// lookbehind, which package regexp lacks.
func lexer(comments, literals string, skipped ...string) func() *regexp2.Regexp {
	return sync.OnceValue(func() *regexp2.Regexp {
		parts := append([]string{"(?<comment>" + comments + ")", "(?<string>" + literals + ")"}, skipped...)
		re := regexp2.MustCompile(strings.Join(parts, "|"), regexp2.Multiline)
		re.MatchTimeout = maxTime
		return re
	})
}

// A rule recognises a declaration by a statement's head. Its groups are the parts of the name, and
// one called also holds more names for the same lines.
type rule struct {
	kind    kind
	pattern func() *regexp.Regexp
}

const word = `[\w$\x{80}-\x{218f}\x{2200}-\x{10ffff}]+` // the gap is that of the arrows

var (
	// shorthand is what the table's patterns are written in. In a head, => is ⇒ and -> is →.
	shorthand = strings.NewReplacer(
		"WORD", word,
		"NAME", "("+word+")",
		"PATH", "("+word+`(?:(?:\.|::|\\)`+word+")*)",
		"ARGS", `\([^()]*\)`,
		"MODIFIERS ", `(?:(?:[\w@"-]+(?:\([^()]*\))?) )*?`,
	)
	separators = strings.NewReplacer("::", ".", `\`, ".", " ", "", "`", "")
	words      = lazy.Regexp(word)
)

func declares(k kind, pattern string) rule { return rule{k, anchored(pattern)} }

func anchored(pattern string) func() *regexp.Regexp {
	return lazy.Regexp("^(?:" + shorthand.Replace(pattern) + ")")
}

// match returns what a statement with this head declares, and the names that it gives to that.
func match(rules []rule, head string) (kind, []string) {
	for _, r := range rules {
		groups := r.pattern().FindStringSubmatch(head)
		if groups == nil {
			continue
		}
		var name string
		var names []string
		for i, part := range groups[1:] {
			if r.pattern().SubexpNames()[i+1] == "also" {
				names = append(names, words().FindAllString(part, -1)...)
			} else {
				name = join(name, separators.Replace(part))
			}
		}
		names = slices.Compact(slices.Insert(names, 0, name))
		return r.kind, slices.DeleteFunc(names, func(name string) bool { return name == "" || name == "_" })
	}
	return ignored, nil
}
