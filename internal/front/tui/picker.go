package tui

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	tea "charm.land/bubbletea/v2"

	"bungyo/internal/base/text"
	"bungyo/internal/front/report"
	"bungyo/internal/session/input"
)

const pickerSessions = 100

// A picker offers past sessions, past input or the values of a command. The input filters them.
type picker struct {
	title string
	draft string // the input that it took the place of
	all   []choice
	menu  menu
}

// resume goes to the session with this id, or offers the past ones.
func (m *model) resume(id string) {
	if id != "" {
		m.switchTo(id)
		return
	}
	sessions, err := m.session.Sessions(pickerSessions)
	if err != nil {
		m.out.fail(err)
		return
	}
	var all []choice
	for _, s := range sessions {
		if s.ID != m.session.ID() {
			detail := fmt.Sprintf("%8s  %-11s %7s", age(time.Since(s.Updated)), s.Status, report.Dollars(s.CostUSD))
			all = append(all, choice{label: s.Title, detail: detail, choose: func() {
				m.closePicker()
				m.switchTo(s.ID)
			}})
		}
	}
	if len(all) == 0 {
		m.out.note(faint, "This repository has no other session.")
		return
	}
	m.picker = &picker{title: "Resume a session", all: all, menu: menu{choices: all, numbered: true}}
}

// offer lets the user pick the rest of a command.
func (m *model) offer(values []input.Value) {
	var all []choice
	for _, value := range values {
		all = append(all, choice{label: value.Word, detail: text.Line(value.Detail, 80), choose: func() {
			m.closePicker()
			m.printError(m.ctx, m.command(value.Line))
		}})
	}
	m.picker = &picker{title: "Choose one", all: all, menu: menu{choices: all}}
}

// searchHistory offers what the user has sent before, the latest first.
func (m *model) searchHistory() {
	m.picker = &picker{title: "Search the history", draft: m.editor.typed()}
	for _, entry := range slices.Backward(m.editor.history) {
		m.picker.all = append(m.picker.all, choice{label: entry, choose: func() {
			m.picker.draft = ""
			m.closePicker()
			m.editor.paste(entry)
		}})
	}
	m.editor.set("", "")
	m.complete()
	m.filterPicker()
}

func age(d time.Duration) string {
	switch {
	case d < time.Minute:
		return "just now"
	case d < time.Hour:
		return fmt.Sprintf("%dm ago", int(d.Minutes()))
	case d < 48*time.Hour:
		return fmt.Sprintf("%dh ago", int(d.Hours()))
	}
	return fmt.Sprintf("%dd ago", int(d.Hours()/24))
}

func (m *model) pressInPicker(msg tea.KeyPressMsg) {
	switch key := msg.String(); {
	case key == "esc":
		m.closePicker()
	case key == "ctrl+r":
		m.picker.menu.move("down")
	case !m.picker.menu.press(key, m.editor.typed() != "" || !m.picker.menu.numbered):
		m.editor.update(msg)
		m.filterPicker()
	}
}

func (m *model) filterPicker() {
	if m.picker == nil {
		return
	}
	fold := func(s string) string { return strings.ToLower(narrow(s)) }
	m.picker.menu = menu{numbered: m.picker.menu.numbered}
	for _, c := range m.picker.all {
		if strings.Contains(fold(c.label), fold(m.editor.typed())) {
			m.picker.menu.choices = append(m.picker.menu.choices, c)
		}
	}
}

func (m *model) closePicker() {
	m.editor.set(m.picker.draft, "")
	m.picker = nil
}

// switchTo leaves the current session for another, or for a new one if id is
// empty. If that cannot be opened, the current one stays.
func (m *model) switchTo(id string) {
	m.foreground("opening the session", func(ctx context.Context) func() {
		next, err := m.opts.Open(ctx, id, m.sink, m.ask)
		return func() {
			m.printError(ctx, err)
			if err != nil {
				return
			}
			m.stopTrying()
			m.printClosing()
			m.printError(ctx, m.session.Close())
			m.useSession(next)
			if id == "" {
				m.out.note(faint, "A new session begins here.")
			}
		}
	})
}
