package tui

import (
	"fmt"
	"slices"
	"strings"
	"time"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"

	"bungyo/internal/base/text"
	"bungyo/internal/event"
	"bungyo/internal/front/report"
)

// View implements [tea.Model]. Above the caret no row is padded to the right
// edge: a terminal rewraps such rows when it narrows, and leaves copies behind.
func (m *model) View() tea.View {
	ended := m.quitting && m.job == nil
	if !m.begun || ended {
		m.frameHeight = 1
		return tea.NewView(" ")
	}
	width := m.out.width - 1
	above := slices.Concat(spaced(m.stream.rows), spaced(m.liveRows(width)), spaced(m.menuRows(width)), []string{""})
	m.editor.area.Placeholder = clip(m.placeholder(), width-len(indent))
	below := slices.Concat(strings.Split(m.editor.area.View(), "\n"), []string{m.rule(width)}, m.footer(width))
	below = below[:min(len(below), max(1, m.height-1))]
	above = above[min(len(above), max(0, len(above)+len(below)-m.height+1)):]

	rows := slices.Concat(above, below)
	for i, row := range rows {
		rows[i] = clip(row, width)
	}
	m.frameHeight = len(rows)
	// A print moves the cursor, and only a frame that differs puts it back at the caret.
	view := tea.NewView(strings.Join(rows, "\n") + strings.Repeat(ansi.ResetStyle, m.prints%2))
	view.Cursor = m.editor.area.Cursor()
	view.Cursor.Y += len(above)
	return view
}

// rule is the line under the input, with the branch and the size of the orchestrator's context.
func (m *model) rule(width int) string {
	var context string
	if m.context > 0 {
		context = faint.paint(fmt.Sprintf("context %.1fk", float64(m.context)/1000))
	}
	label := dotted(m.tryStatus(), clip(faint.line(m.branch), width/2), context)
	if label != "" {
		label = faint.paint("─ ") + label + " "
	}
	return label + faint.paint(strings.Repeat("─", max(0, width-ansi.StringWidth(label))))
}

func spaced(rows []string) []string {
	if len(rows) == 0 {
		return nil
	}
	return append([]string{""}, rows...)
}

// streamHeight is how many rows the frame gives to an answer while it arrives.
func (m *model) streamHeight() int {
	return max(3, m.height-m.editor.area.Height()-len(m.activity.tasks)-len(m.steers)-10)
}

func (m *model) liveRows(width int) []string {
	var rows []string
	now := time.Now()
	if m.job != nil && !m.prompting() {
		for _, t := range m.activity.tasks {
			rows = append(rows, t.line(now, width, m.out.topic(t.name)))
		}
		who, keys := plain.line(m.job.label), "esc to interrupt"
		if m.running() {
			who = expensive.paint(string(event.Orchestrator)) + " " + plain.line(m.activity.doing())
		}
		if m.job.stopping {
			keys = "stopping"
		}
		rows = append(rows, fit(expensive.paint(spinner(now))+who, width, faint.paint(duration(now.Sub(m.job.began))), faint.paint(keys)))
	}
	for _, steer := range m.steers {
		when := "for the next turn"
		if steer.Queued {
			when = "queued"
		}
		rows = append(rows, fit(faint.paint("↳ ")+plain.line(steer.Text), width, faint.paint(when), faint.paint("up takes it back")))
	}
	return rows
}

func (m *model) menuRows(width int) []string {
	switch {
	case m.picker != nil:
		return []string{indent + bold.paint(m.picker.title)}
	case m.prompt != nil && m.prompt.stage == choosing:
		question, _ := report.Prompt(m.prompt.Prompt)
		return append(marked(indent, wrap(bold.line(question), m.out.textWidth())), m.prompt.menu.rows(width, len(m.prompt.menu.choices))...)
	}
	return nil
}

func (m *model) placeholder() string {
	switch {
	case m.picker != nil:
		return "Type to filter; enter chooses, esc closes"
	case m.prompt != nil && m.prompt.stage == choosing:
		return "Press a number, y or n"
	case m.answering():
		return "Type " + m.prompt.wants
	case m.opts.Demo:
		return "This demo plays by itself"
	case m.running():
		return "Type to steer; tab queues for afterwards"
	case m.job != nil:
		return ""
	case m.planned:
		return "Press enter to carry out the plan, or amend it"
	case m.unfinished:
		return "Press enter to go on, or say what to do instead"
	case m.session.Planning():
		return "Describe a change to plan"
	}
	return "Describe a change, or ask about the code"
}

func (m *model) footer(width int) []string {
	typing := m.editor.typed() != ""
	switch {
	case len(m.completions.choices) > 0:
		return m.completions.rows(width, max(1, min(9, m.height/3)))
	case m.hint != "":
		return []string{indent + warn.line(m.hint)}
	case m.prompt != nil && m.prompt.stage == choosing && typing:
		return []string{indent + warn.paint("choose with up or down and enter; enter alone steers")}
	case isShell(m.editor.typed()):
		return []string{indent + warn.paint("no sandbox; the models see the output of !, not of !!")}
	}
	return marked(indent, m.status(width-len(indent)))
}

// status gives dollars per role and the budget, on two rows if one is too short.
func (m *model) status(width int) []string {
	var mode string
	if m.session.Planning() {
		mode = warn.paint("plan mode")
	}
	if len(m.outputs) > 0 {
		mode = dotted(mode, warn.paint(text.Count(len(m.outputs), "output")+" attached"))
	}
	spent, budget := m.bill.KnownUSD-m.earlierUSD, faint
	if spent >= 0.8*m.budget {
		budget = warn
	}
	spending := report.Amount(spent) + " of " + report.Amount(m.budget)
	var costs []string
	if m.earlierUSD > 0 { // the roles' dollars and the budget's are then different sums
		costs, spending = []string{faint.paint("whole session")}, "since resuming "+spending
	}
	limit := dotted(mode, budget.paint(spending))
	for _, role := range []event.Role{event.Orchestrator, event.Implementer, event.Scout, event.Verifier} {
		if usd, used := roleCost(m.bill, role); used {
			costs = append(costs, roleStyle(role).paint(string(role))+" "+plain.paint(report.Dollars(usd)))
		}
	}
	if len(costs) == 0 {
		costs = []string{faint.paint("/help for commands")}
	}
	var rows []string
	row := ""
	for _, cost := range costs {
		if ansi.StringWidth(dotted(row, cost)) > width && row != "" {
			rows, row = append(rows, row), ""
		}
		row = dotted(row, cost)
	}
	if ansi.StringWidth(row+indent+limit) > width {
		rows, row = append(rows, row), ""
	}
	return append(rows, pad(row, width-ansi.StringWidth(limit))+limit)
}

// roleCost is nil if any of the role's models has no price.
func roleCost(bill event.Bill, role event.Role) (usd *float64, used bool) {
	var sum float64
	for _, line := range bill.Lines {
		if line.Role != role {
			continue
		}
		if line.CostUSD == nil {
			return nil, true
		}
		sum, used = sum+*line.CostUSD, true
	}
	return &sum, used
}
