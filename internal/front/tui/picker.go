package tui

import (
	"context"
	"fmt"
	"slices"

	"bungyo/internal/base/text"
	"bungyo/internal/front/report"
	"bungyo/internal/session/input"
)

const pickerSessions = 100

// A picker takes the input as a filter, and offers the choices that match it in place of completions.
type picker struct {
	title string
	draft string // the input that it took the place of
	all   []choice
}

func (m *model) closePicker() {
	m.editor.set(m.picker.draft, "")
	m.picker = nil
	m.completions = menu{}
}

// resume goes to the session with this id, or offers the past ones.
func (m *model) resume(id string) error {
	if id != "" {
		m.switchTo(id)
		return nil
	}
	sessions, err := m.session.Sessions(pickerSessions)
	var all []choice
	for _, s := range sessions {
		if s.ID != m.session.ID() {
			detail := fmt.Sprintf("%s  %-11s %7s", s.Updated.Local().Format("Jan _2 15:04"), s.Status, report.Dollars(s.CostUSD))
			all = append(all, choice{label: s.Title, detail: detail, choose: func() { m.switchTo(s.ID) }})
		}
	}
	if len(all) > 0 {
		m.picker = &picker{title: "Resume a session", all: all}
	} else if err == nil {
		m.out.note(faint, "This repository has no other session.")
	}
	return err
}

// offer lets the user pick the rest of a command.
func (m *model) offer(values []input.Value) {
	m.picker = &picker{title: "Choose one"}
	for _, value := range values {
		choose := func() { m.printError(m.ctx, m.command(value.Line)) }
		m.picker.all = append(m.picker.all, choice{label: value.Word, detail: text.Line(value.Detail, 80), choose: choose})
	}
}

// searchHistory offers what the user has sent before, the latest first.
func (m *model) searchHistory() {
	m.picker = &picker{title: "Search the history", draft: m.editor.typed()}
	for _, entry := range slices.Backward(m.editor.history) {
		m.picker.all = append(m.picker.all, choice{label: entry, choose: func() { m.editor.replace(entry) }})
	}
	m.editor.set("", "")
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
