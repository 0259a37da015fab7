package patch

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"bungyo/internal/secret"
)

func (s section) quotesSecret() bool {
	return slices.ContainsFunc(s.texts(), func(text *string) bool { return strings.Contains(*text, secret.Placeholder) })
}

// shown returns a file's content as the patch's author saw it.
func (t *tree) shown(content string) string {
	if !t.redacted {
		return content
	}
	if shown := t.Redact(content); strings.Count(shown, "\n") == strings.Count(content, "\n") {
		return shown
	}
	return content
}

// A redactedLine is a line that shows the placeholder.
type redactedLine struct {
	file *file
	// line points to the line in the edited file. truth is the text that it had, without its indentation.
	line  *string
	truth string
}

// restoreSecrets replaces each line that shows the placeholder with the true line that it stands for. It
// never guesses: lines that look alike are told apart only by their order, and only if all of them remain.
func (t *tree) restoreSecrets() error {
	removed, added := map[string][]redactedLine{}, map[string][]redactedLine{} // by the text shown
	edited := map[*file][]string{}
	for _, f := range t.files {
		before, after := map[string][]redactedLine{}, map[string][]redactedLine{}
		truths := strings.Split(f.disk.text, "\n")
		for i, line := range strings.Split(f.opened.text, "\n") {
			addRedacted(before, line, redactedLine{file: f, truth: strings.TrimSpace(truths[i])})
		}
		edited[f] = strings.Split(f.now.text, "\n")
		for i, line := range edited[f] {
			addRedacted(after, line, redactedLine{file: f, line: &edited[f][i]})
		}
		restoreAlike(before, after)
		for shown, lines := range before {
			removed[shown] = append(removed[shown], lines...)
		}
		for shown, lines := range after {
			added[shown] = append(added[shown], lines...)
		}
	}
	restoreAlike(removed, added) // lines that moved to another file
	for _, shown := range slices.Sorted(maps.Keys(added)) {
		if len(added) > 1 || !restoreChanged(removed, added[shown]) {
			return fmt.Errorf("nothing was changed: in %s, bungyo cannot tell which value %s stands for. Keep or move "+
				"such lines as they are, change one at a time, or use a command such as sed. If you mean that very text, "+
				"build it from two strings", added[shown][0].file.path, secret.Placeholder)
		}
	}
	for f, lines := range edited {
		f.now.text = strings.Join(lines, "\n")
	}
	return nil
}

func addRedacted(lines map[string][]redactedLine, shown string, l redactedLine) {
	if strings.Contains(shown, secret.Placeholder) {
		lines[strings.TrimSpace(shown)] = append(lines[strings.TrimSpace(shown)], l)
	}
}

// restoreAlike restores the new lines that read like old ones, and takes them out of the maps.
func restoreAlike(before, after map[string][]redactedLine) {
	for shown, lines := range after {
		old := before[shown]
		same := !slices.ContainsFunc(old, func(l redactedLine) bool { return l.truth != old[0].truth })
		ambiguous := len(old) != len(lines) && !same
		if len(old) == 0 || ambiguous {
			continue
		}
		for i, l := range lines {
			*l.line = strings.Replace(*l.line, shown, old[i%len(old)].truth, 1)
		}
		delete(after, shown)
		before[shown] = old[min(len(lines), len(old)):]
		if len(before[shown]) == 0 {
			delete(before, shown)
		}
	}
}

// restoreChanged handles the one line of a file that was rewritten around its one secret.
func restoreChanged(removed map[string][]redactedLine, lines []redactedLine) bool {
	shown := slices.Collect(maps.Keys(removed))
	if len(shown) != 1 || len(removed[shown[0]]) != 1 || len(lines) != 1 {
		return false
	}
	old, l := removed[shown[0]][0], lines[0]
	if old.file != l.file || strings.Count(shown[0], secret.Placeholder) != 1 || strings.Count(*l.line, secret.Placeholder) != 1 {
		return false
	}
	prefix, suffix, _ := strings.Cut(shown[0], secret.Placeholder)
	*l.line = strings.Replace(*l.line, secret.Placeholder, strings.TrimSuffix(strings.TrimPrefix(old.truth, prefix), suffix), 1)
	return true
}
