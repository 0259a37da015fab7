// Package command decides which command lines the entries of allow_commands cover.
//
// An entry is a prefix, such as "git commit", or one whole line, such as "make test (exactly)". A covered line is
// never run as it was written. [Match] writes it again from the words that it compared, so a shell that would read
// the original in another way has nothing to act on. The package reads no file and starts no process.
package command

import (
	"fmt"
	"slices"
	"strings"

	"bungyo/internal/base/lazy"
	"bungyo/internal/base/shell"
)

// Exactly ends an entry that covers one whole line and no other.
const Exactly = " (exactly)"

// ParseEntry checks an entry of allow_commands, and returns its usual spelling.
func ParseEntry(entry string) (string, error) {
	if text, isExact := strings.CutSuffix(strings.TrimSpace(entry), Exactly); isExact {
		parsed, ok := parse(text)
		if !ok {
			return "", fmt.Errorf("%q is not a plain command; write it with no substitution, variable or redirection", text)
		}
		return parsed.entry(), nil
	}
	if strings.ContainsAny(entry, "*?;&|<>()$`\\\"'\n") {
		const advice = "write a command's first words alone, such as git commit, or a whole line, such as make test" + Exactly
		return "", fmt.Errorf("%q is not a prefix; %s", entry, advice)
	}
	return strings.Join(strings.Fields(entry), " "), nil
}

// Match reports whether entries cover a line. If they do, the caller must give the shell run, and not the line.
func Match(text string, entries []string) (run string, ok bool) {
	parsed, ok := parse(text)
	if !ok {
		return "", false
	}
	if !slices.Contains(entries, parsed.entry()) {
		for i, c := range parsed {
			if parsed[i].words, ok = c.coveredBy(entries); !ok {
				return "", false
			}
		}
	}
	return parsed.script(), true
}

// coveredBy returns the words to run for a command that begins with one of the prefixes.
func (c call) coveredBy(entries []string) (words []word, ok bool) {
	if c.isText {
		return c.words, true
	}
	for _, entry := range entries {
		prefix := strings.Fields(entry)
		if strings.HasSuffix(entry, Exactly) || !begins(c.words, prefix) {
			continue
		}
		if words, ok := guardGit(c.words, len(prefix)); ok {
			return words, true
		}
	}
	return nil, false
}

func begins(words []word, prefix []string) bool {
	return len(prefix) > 0 && len(prefix) <= len(words) && slices.EqualFunc(words[:len(prefix)], prefix, word.is)
}

// everyday lists the commands whose names, paths and messages change from one use to the next, each with the options
// that leave it the same act. Any other option may make it a smaller one, as --dry-run does.
var everyday = map[string]string{
	"git add":         "-A -u --all --update --",
	"git checkout -b": "",
	"git commit":      "-m -a -am -F -q -s -S --message --all --file --quiet --signoff --",
	"git fetch":       "-q --all --tags --quiet",
	"git push":        "-u -q --set-upstream --quiet",
	"git status":      "-s -b -sb --short --branch --porcelain",
	"git switch -c":   "",
	"gh issue create": "-t -b -F -l --title --body --body-file --label",
	"gh issue view":   "--comments --json --jq",
	"gh pr checks":    "--watch",
	"gh pr create":    "-t -b -F -B -H -l --title --body --body-file --base --head --label --fill",
	"gh pr view":      "--comments --json --jq",
	"gh run view":     "--log --log-failed --json --jq",
}

var optionName = lazy.Regexp(`^-[\w-]+`)

// everydayPrefix returns the prefix that stands for a command, if it is an everyday one.
func (c call) everydayPrefix() (prefix string, ok bool) {
	for prefix, options := range everyday {
		if _, ok := c.coveredBy([]string{prefix}); !ok {
			continue
		}
		return prefix, !slices.ContainsFunc(c.words[len(strings.Fields(prefix)):], func(w word) bool {
			name := optionName().FindString(w.text)
			return name != "" && !slices.Contains(strings.Fields(options), name)
		})
	}
	return "", false
}

// Keep returns what "always" adds to entries so that they cover a line. It returns nothing if they do already,
// or if no entry can.
//
// Only everyday commands are kept as prefixes. Any other is kept with its whole line, because its neighbours give it
// its meaning: "rm -r *" is another act without "cd build", and so is "sh" at the end of another pipe.
func Keep(text string, entries []string) (added []string) {
	parsed, ok := parse(text)
	if !ok || slices.Contains(entries, parsed.entry()) {
		return nil
	}
	for _, c := range parsed {
		if _, ok := c.coveredBy(slices.Concat(entries, added)); ok {
			continue
		}
		prefix, ok := c.everydayPrefix()
		if !ok {
			return []string{parsed.entry()}
		}
		added = append(added, prefix)
	}
	return added
}

// Narrow returns what an "always" that an earlier release stored still allows, and false if that is nothing.
// Those releases kept only a command's first words, so "git clean" may stand for a yes to "git clean -n", and "uv run"
// for a yes to one script.
func Narrow(stored string) (entry string, ok bool) {
	fields := strings.Fields(stored)
	parsed, ok := parse(stored)
	if !ok {
		return "", false
	}
	if _, isEveryday := everyday[stored]; isEveryday {
		return stored, true
	}
	if len(fields) > 1 && fields[0] == "git" {
		if _, isKnown := gitRisks[fields[1]]; isKnown {
			_, harmless := guardGit(parsed[0].words, 1)
			return stored, harmless
		}
	}
	return parsed.entry(), true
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
	return l.write(func(text string) string { return shell.Quote(text) })
}

var (
	needsNoQuotes = lazy.Regexp(`^[\pL\pN@%+=:./_^-][\pL\pN@%+=:./_^~-]*$`)
	// A comma would end the entry in a flag.
	needsEscape = lazy.Regexp(`[,'\\[:cntrl:]]`)
)

// entry writes the line for a person, as the entry that covers it alone.
func (l line) entry() string {
	return l.write(func(text string) string {
		switch {
		case needsNoQuotes().MatchString(text) && !strings.Contains(text, "=~") && !strings.Contains(text, ":~"):
			return text
		case strings.ContainsAny(text, ",\n\t"):
			return "$'" + needsEscape().ReplaceAllStringFunc(text, func(s string) string { return fmt.Sprintf(`\x%02x`, s) }) + "'"
		}
		return shell.Quote(text)
	}) + Exactly
}
