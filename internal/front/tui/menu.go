package tui

import (
	"strconv"
	"strings"

	"github.com/charmbracelet/x/ansi"
	"golang.org/x/text/width"
)

// A menu is a list to choose from: answers to a prompt, sessions or completions.
type menu struct {
	choices  []choice
	selected int // -1 until the user moves, where enter alone must not choose
	numbered bool
}

type choice struct {
	label  string
	detail string
	key    string // a letter that chooses it, besides its number
	choose func()
}

// narrow turns full-width letters and digits, as an input method types them, into ASCII.
func narrow(s string) string { return width.Fold.String(s) }

// move handles the keys that change the selection.
func (m *menu) move(key string) bool {
	n := len(m.choices)
	switch {
	case n == 0:
		return false
	case key == "down" || key == "ctrl+n" || key == "ctrl+r":
		m.selected = (m.selected + 1) % n
	case key == "up" || key == "ctrl+p":
		m.selected = (max(m.selected, 0) + n - 1) % n
	default:
		return false
	}
	return true
}

// press handles a key of a numbered menu, and reports whether it was the menu's. A number or a
// letter chooses only if it is not a part of something being typed.
func (m *menu) press(key string, typing bool) bool {
	key = strings.ToLower(narrow(key))
	for i, c := range m.choices {
		named := !typing && (key == c.key || key == strconv.Itoa(i+1))
		if entered := key == "enter" && i == m.selected; named || entered {
			c.choose()
			return true
		}
	}
	return m.move(key)
}

// rows draws at most height choices, among them the selected one.
func (m *menu) rows(width, height int) []string {
	first := max(0, m.selected-height+1)
	shown := m.choices[first:min(len(m.choices), first+height)]
	labels, details := 0, 0
	for _, c := range shown {
		labels = max(labels, ansi.StringWidth(plain.line(c.label)))
		details = max(details, ansi.StringWidth(c.detail))
	}
	labels = min(labels, max(width/3, width-details-7))
	rows := make([]string, len(shown))
	for i, c := range shown {
		mark, st := indent, plain
		if first+i == m.selected {
			mark, st = cheap.paint("❯ "), cheap
		}
		if m.numbered {
			mark += faint.paint(strconv.Itoa(first+i+1) + ". ")
		}
		rows[i] = mark + st.line(c.label)
		if details > 0 {
			rows[i] = mark + pad(clip(st.line(c.label), labels), labels+2) + faint.paint(c.detail)
		}
	}
	return rows
}
