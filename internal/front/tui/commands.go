package tui

import (
	"cmp"
	"context"
	"strings"

	tea "charm.land/bubbletea/v2"
	"github.com/atotto/clipboard"

	"bungyo/internal/base/text"
	"bungyo/internal/front/report"
	"bungyo/internal/session/input"
)

// command carries out a line that begins with a slash.
func (m *model) command(line string) error {
	call, err := input.Parse(m.editor.input(line), m.session)
	if err != nil {
		return err
	}
	if m.job != nil && call.MustWait() {
		return errBusy
	}
	if !call.Quiet {
		m.out.section(faint.paint(inputMark), faint.paint(m.editor.unfold(line)))
		m.out.needsGap = false
	}
	switch call.Action {
	case input.ShowHelp:
		m.help()
	case input.NewSession:
		m.switchTo("")
	case input.ResumeSession:
		return m.resume(call.Arg)
	case input.CopyAnswer:
		m.copyAnswer()
	case input.TryWork:
		return m.tryCommand(call.Arg)
	case input.Quit:
		m.quit()
	case input.NoAction:
		m.runCommand(call)
	}
	return nil
}

// runCommand runs a command that acts on the session.
func (m *model) runCommand(call input.Call) {
	current := m.session
	work := func(ctx context.Context) func() {
		result, err := call.Do(ctx, current)
		return func() {
			m.printError(ctx, err)
			m.applyResult(result)
		}
	}
	switch {
	case call.Background:
		m.background(work)
	case call.Activity != "":
		m.foreground(call.Activity, work)
	default:
		work(m.ctx)()
	}
}

func (m *model) applyResult(result input.Result) {
	m.budget = cmp.Or(result.BudgetUSD, m.budget)
	switch {
	case result.Send != nil:
		m.printError(m.ctx, m.sendInput(*result.Send))
	case result.Plan != nil:
		m.planModeChanged()
	case len(result.Offer) > 0:
		m.offer(result.Offer)
	case result.Note != "":
		m.out.note(faint, "%s", result.Note)
	case result.Done != "":
		m.out.item(good.paint("✓ "), plain.paint(result.Done))
	case result.Diff != "":
		m.out.block(indent, m.out.wholeDiff(result.Diff))
	case result.Bill != nil:
		m.out.bill(*result.Bill)
	case len(result.Record) > 0:
		var shown strings.Builder
		report.Show(&shown, result.Record, result.Full)
		m.out.section(indent, plain.paint(strings.TrimRight(shown.String(), "\n")))
	case len(result.Models) > 0:
		var rows [][2]string
		for _, model := range result.Models {
			rows = append(rows, [2]string{model.Word, model.Detail})
		}
		m.table(rows)
	}
}

// copyAnswer uses both clipboards: only the terminal's works over SSH, and only the system's in terminals that lack OSC 52.
func (m *model) copyAnswer() {
	answer := text.Printable(m.lastAnswer)
	if answer == "" {
		m.out.note(faint, "There is no answer to copy yet.")
		return
	}
	m.pending = append(m.pending, tea.SetClipboard(answer))
	go func() { _ = clipboard.WriteAll(answer) }() // a server has none
	m.out.item(good.paint("✓ "), "copied the last answer")
}

// table prints rows of a name and what it is.
func (m *model) table(rows [][2]string) {
	width := 0
	for _, row := range rows {
		width = max(width, len(row[0])+2)
	}
	for _, row := range rows {
		name := row[0]
		for _, line := range wrap(faint.paint(row[1]), m.out.textWidth()-width) {
			m.out.item(indent, pad(plain.paint(name), width)+line)
			name = ""
		}
	}
	m.out.needsGap = true
}

func (m *model) help() {
	var rows [][2]string
	for _, c := range append(input.Commands(), m.session.CustomCommands()...) {
		rows = append(rows, [2]string{c.Name + " " + c.Args, c.Help})
	}
	m.table(append(rows, [][2]string{
		{"!command", "run it, and attach its output"},
		{"!!command", "run it, and show no model"},
		{"@path", "attach a file or an image"},
	}...))
	m.table([][2]string{
		{"enter", "send; while bungyo works, steer it"},
		{"ctrl+j, shift+enter", "new line"},
		{"esc", "interrupt, and keep the work"},
		{"up, down", "history; up takes back a message that waits"},
		{"ctrl+r", "search the history"},
		{"ctrl+y, ctrl+l", "put back what was cut; clear the screen"},
		{"ctrl+g", "write in $EDITOR"},
		{"tab", "complete; while bungyo works, queue"},
		{"shift+tab", "plan mode on or off"},
		{"ctrl+c twice, ctrl+d", "leave"},
	})
}

func (m *model) planModeChanged() {
	if m.running() {
		m.hint = "this applies from the next request on"
	}
}
