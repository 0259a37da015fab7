package tui

import (
	"cmp"
	"context"
	"path"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"

	"bungyo/internal/base/lazy"
	"bungyo/internal/base/text"
	"bungyo/internal/session/input"
)

const maxCompletions = 50

// mentionAtCaret matches an @path that is being typed. An @ inside a word, as in
// an address, does not begin one.
var mentionAtCaret = lazy.Regexp(`(?:^|[^\w@])([@＠]([^\s@"]*))$`)

// complete offers completions for what is being typed at the caret, or else the picker's choices.
func (m *model) complete() {
	before, after := m.editor.around()
	wasMentioning := m.mentioning
	m.completions = menu{}
	m.mentioning = false
	if m.picker != nil {
		filter := text.Plain(before + after)
		lacksIt := func(c choice) bool { return !strings.Contains(text.Plain(c.label), filter) }
		m.completions.choices = slices.DeleteFunc(slices.Clone(m.picker.all), lacksIt)
		return
	}
	if m.editor.recalled() || m.prompting() {
		return
	}
	offer := func(label, detail, replacement string) {
		m.completions.choices = append(m.completions.choices, choice{label: label, detail: detail, choose: func() {
			m.editor.set(replacement+" ", strings.TrimPrefix(after, " "))
		}})
	}
	if match := mentionAtCaret().FindStringSubmatch(before); match != nil && !isShell(before) {
		m.mentioning = true
		if !wasMentioning {
			m.loadFiles()
		}
		if found := m.files.match(match[2]); len(found) != 1 || found[0] != match[2] {
			for _, file := range found {
				offer(file, "", strings.TrimSuffix(before, match[1])+mention(file))
			}
		}
		return
	}
	typed := norm.NFC.String(narrow(before))
	if !strings.HasPrefix(typed, "/") || after != "" {
		return
	}
	if typed == "/" || m.commands == nil { // they are read from disk, so not at every key
		m.commands = append(input.Commands(), m.session.CustomCommands()...)
	}
	for _, c := range m.commands {
		if strings.HasPrefix(c.Name, typed) {
			offer(c.Name, c.Help, c.Name)
		}
	}
	for _, value := range input.Complete(typed, m.session) {
		offer(value.Word, text.Line(value.Detail, 80), value.Line)
		m.completions.selected = -1 // enter sends what was typed, such as a short name
	}
}

func mention(file string) string {
	if strings.ContainsAny(file, " '\\") {
		return `@"` + file + `"`
	}
	return "@" + file
}

// loadFiles refreshes the file list in the background; the previous list is used until then.
func (m *model) loadFiles() {
	current := m.session
	m.background(func(ctx context.Context) func() {
		paths, err := current.Files(ctx)
		list := newFileList(paths)
		return func() {
			if err != nil {
				m.hint = "cannot list files: " + err.Error()
				return
			}
			m.files = list
			if m.mentioning && m.completions.selected == 0 {
				m.complete()
			}
		}
	})
}

// A fileList is the repository's files, shortest path first.
type fileList struct{ paths, lower []string }

func newFileList(paths []string) fileList {
	list := fileList{paths: slices.Clone(paths), lower: make([]string, len(paths))}
	slices.SortStableFunc(list.paths, func(a, b string) int { return cmp.Compare(len(a), len(b)) })
	for i, p := range list.paths {
		list.lower[i] = text.Plain(p)
	}
	return list
}

// match returns the best files for a query: those whose path or name begins with
// it, then those that contain it, and only failing those, any with its letters in order.
func (l fileList) match(query string) []string {
	query = text.Plain(query)
	var begins, contains, loose []string
	for i, p := range l.lower {
		switch {
		case len(begins) == maxCompletions:
			return begins
		case !strings.Contains(p, query):
			if len(loose) < maxCompletions && hasInOrder(p, query) {
				loose = append(loose, l.paths[i])
			}
		case strings.HasPrefix(p, query) || strings.HasPrefix(path.Base(p), query):
			begins = append(begins, l.paths[i])
		case len(contains) < maxCompletions:
			contains = append(contains, l.paths[i])
		}
	}
	if len(begins)+len(contains) == 0 {
		return loose
	}
	return append(begins, contains...)
}

func hasInOrder(s, letters string) bool {
	for _, letter := range letters {
		at := strings.IndexRune(s, letter)
		if at < 0 {
			return false
		}
		s = s[at+1:]
	}
	return true
}
