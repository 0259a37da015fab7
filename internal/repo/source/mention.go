package source

import (
	"path"
	"slices"
	"strings"

	"bungyo/internal/base/lazy"
	"bungyo/internal/repo/source/outline"
)

// File systems take no longer name.
const maxNameBytes = 255

// markdownCode matches a fenced block, or a code span. A backtick with no partner on its line begins neither.
const markdownCode = "^[ \t]*````[^`\n]*$.*?^[ \t]*````|^[ \t]*```[^`\n]*$.*?^[ \t]*```|^[ \t]*~~~.*?^[ \t]*~~~|``[^\n]+?``|`[^`\n]+`"

var (
	code          = lazy.Regexp("(?ms)" + markdownCode)
	codeOrComment = lazy.Regexp("(?ms)" + markdownCode + "|^ {0,3}<!--.*?-->")
	// mention is @ref or @"a ref with spaces", after what precedes it. An @ inside an address or a path begins none.
	mention = lazy.Regexp(`(["'/]|\B)[@＠](?:"([^"\n]+)"|((?:\\ |[!-~])*[^\s　、。@＠]*))`)
	// Japanese puts no space after a name, so the name may end with its extension, or with its ASCII.
	nameBeforeJapanese = lazy.Regexp(`^(?:.*?\.)?[ -~]+`)
	// explicitPath matches what cannot be a decorator, a scoped package or an import alias.
	explicitPath = lazy.Regexp(`^(\.\.?|~)/`)
	// fileExtension matches those of the common files that have no outline.
	fileExtension = lazy.Regexp(`(?i)^\.(md[cx]?|markdown|txt|rst|adoc|log|jsonc?|ya?ml|toml|ini|xml|[ct]sv|html|s?css|sql|sh|vue|pdf)$`)
)

// A Mention is an @ref in a request or in a file of instructions.
type Mention struct {
	// Spellings are the refs that it may stand for, longest first, since prose may follow with no space.
	Spellings []string
	Quoted    bool // as a module's name is in code
}

// Prose returns a Markdown text with a mark in place of each piece of code.
func Prose(markdown string) string { return code().ReplaceAllString(markdown, " ` ") }

// Mentions returns the @refs of a Markdown text that are not in code, once each.
func Mentions(markdown string) (all []Mention) {
	if !strings.ContainsAny(markdown, "@＠") {
		return nil
	}
	seen := map[string]bool{}
	for _, match := range mention().FindAllStringSubmatch(strings.ReplaceAll(Prose(markdown), ",@", ", @"), -1) {
		before, word := match[1], strings.ReplaceAll(match[3], `\ `, " ")
		m := Mention{Quoted: before == `"` || before == "'"}
		refs := []string{match[2], word, nameBeforeJapanese().FindString(word)}
		if end := strings.IndexAny(word, `(]'"*<,`); end > 0 && path.Ext(word[:end]) != "" {
			refs = append(refs, word[:end])
		}
		for _, ref := range refs {
			ref = strings.TrimRight(ref, ".,;:!?)/`*'\"")
			isSentence := slices.ContainsFunc(strings.Split(ref, "/"), func(name string) bool { return len(name) > maxNameBytes })
			if ref != "" && !isSentence && !slices.Contains(m.Spellings, ref) {
				m.Spellings = append(m.Spellings, ref)
			}
		}
		if before != "/" && m.Spellings != nil && !seen[m.Spellings[0]] {
			seen[m.Spellings[0]] = true
			all = append(all, m)
		}
	}
	return all
}

// Name returns the spelling that has none of the prose after it.
func (m Mention) Name() string { return m.Spellings[len(m.Spellings)-1] }

// IsExplicitPath reports whether a ref begins with ./, ../ or ~/.
func IsExplicitPath(ref string) bool { return explicitPath().MatchString(ref) }

// NamesFile reports whether a mention that leads nowhere was meant as a file, and not as a person, a decorator or a package.
func (m Mention) NamesFile(exists func(dir string) bool) bool {
	ref, _ := ParseRef(m.Name())
	top, rest, nested := strings.Cut(ref.Path, "/")
	extension := path.Ext(ref.Path)
	isCall := strings.Contains(top, "(")
	switch {
	case IsExplicitPath(m.Name()):
		return true
	case m.Quoted || isCall || top == "types": // TypeScript's scope is also a common directory
		return nested && fileExtension().MatchString(extension) && exists(top)
	case nested && top != "" && exists(top):
		return true
	case nested && extension == ".js" && !strings.Contains(rest, "/"): // such as @solana/web3.js
		return false
	}
	return fileExtension().MatchString(extension) || outline.Supports(ref.Path)
}

// withoutComments blanks the HTML comments that begin a line, outside code. The other lines keep their numbers.
func withoutComments(markdown string) string {
	if !strings.Contains(markdown, "<!--") {
		return markdown
	}
	return codeOrComment().ReplaceAllStringFunc(strings.ReplaceAll(markdown, "\r", "\n"), func(found string) string {
		if strings.HasSuffix(found, "-->") {
			return strings.Repeat("\n", strings.Count(found, "\n"))
		}
		return found
	})
}
