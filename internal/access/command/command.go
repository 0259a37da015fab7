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
