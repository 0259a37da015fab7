package tui

import (
	"errors"
	"strings"
	"time"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"

	"bungyo/internal/session/input"
)

const quitHint = "press ctrl+c again to quit"

var errBusy = errors.New("bungyo is busy; wait, or press esc to interrupt")

func (m *model) press(msg tea.KeyPressMsg) tea.Cmd {
	key, warned := msg.String(), m.hint == quitHint
	older := key == "up" || key == "ctrl+p"
	newer := key == "down" || key == "ctrl+n"
	m.hint = ""
	m.lastKey = time.Now()
	switch {
	case key == "ctrl+z":
		return tea.Suspend
	case key == "ctrl+l":
		// Bubble Tea clears only its own frame.
		return tea.Sequence(tea.Raw(ansi.CursorHomePosition+ansi.EraseEntireScreen), tea.ClearScreen)
	case key == "ctrl+c":
		m.cancel(warned)
	case key == "ctrl+d" && m.editor.typed() == "":
		m.quit()
	case m.opts.Demo && m.prompt == nil && key != "esc":
	case key == "shift+tab":
		m.session.SetPlan(!m.session.Planning())
		m.planModeChanged()
	case key == "ctrl+r" && m.picker == nil:
		m.searchHistory()
	case m.completions.move(key):
		return nil
	case m.picker != nil:
		m.pressInPicker(msg)
	case key == "ctrl+g":
		return m.editOutside()
	case key == "esc" && len(m.completions.choices) > 0:
		m.completions = menu{}
		m.mentioning = false
		return nil
	case m.acceptCompletion(key) || m.pressInPrompt(key):
	case key == "esc":
		m.interrupt()
		return nil
	case key == "enter":
		m.enter()
	case key == "tab" && m.running() && m.prompt == nil && strings.TrimSpace(m.editor.typed()) != "":
		m.queue()
	case key == "up" && len(m.steers) > 0 && m.editor.typed() == "":
		m.withdraw()
	case older && m.editor.recall(1), newer && m.editor.recall(-1):
	default:
		m.editor.update(msg)
	}
	m.complete()
	return nil
}

func (m *model) paste(content string) {
	m.hint = ""
	m.lastKey = time.Now()
	if m.prompt != nil {
		m.prompt.menu.selected = -1
	}
	m.editor.paste(content)
	m.complete()
}

// cancel is ctrl+c, which backs out of one thing at a time.
func (m *model) cancel(warned bool) {
	switch {
	case m.picker != nil:
		m.closePicker()
	case m.attempt != nil:
		m.stopTrying()
		m.out.note(faint, "Stopped.")
	case m.job != nil && !m.job.stopping:
		m.interrupt()
	case m.editor.typed() != "":
		m.editor.take()
	case warned:
		m.quit()
	default:
		m.hint = quitHint
	}
}

func (m *model) pressInPicker(msg tea.KeyPressMsg) {
	switch list := m.completions; {
	case msg.String() == "esc":
		m.closePicker()
	case msg.String() == "enter" && len(list.choices) > 0:
		m.closePicker()
		list.choices[list.selected].choose()
	default:
		m.editor.update(msg)
	}
}

func (m *model) acceptCompletion(key string) bool {
	entered := key == "enter" && m.completions.selected >= 0
	accepted := entered || key == "tab"
	if !accepted || len(m.completions.choices) == 0 {
		return false
	}
	// Enter runs a command that it completes, but a path is only a part of a message.
	run := entered && !m.mentioning && !strings.Contains(m.editor.typed(), " ")
	m.completions.choices[max(0, m.completions.selected)].choose()
	if run {
		m.enter()
	}
	return true
}

// enter acts on the input. A message or an answer that is refused stays there, so that the user can correct it.
// A command goes to the history, or the next one would be typed onto its end.
func (m *model) enter() {
	if before, after := m.editor.around(); strings.HasSuffix(before, `\`) {
		m.editor.set(strings.TrimSuffix(before, `\`)+"\n", after)
		return
	}
	typed := m.editor.typed()
	if err := m.submit(typed); err != nil {
		m.out.fail(err)
		if !input.IsCommand(typed, m.session) && !isShell(typed) {
			return
		}
		m.hint = "up brings the command back"
	}
	m.editor.take()
	m.restoreDraft()
}

// submit takes / and ! as commands only in the first column, so a leading space makes them part of a message.
func (m *model) submit(typed string) error {
	message := strings.TrimSpace(typed)
	_, builtIn := input.FindBuiltIn(typed)
	_, commandIfTrimmed := input.Find(message, m.session)
	switch {
	case m.quitting:
		return errBusy
	case message == "":
		workWaits := m.unfinished || m.planned || len(m.steers) > 0
		if m.job == nil && workWaits {
			m.session.SetPlan(m.session.Planning() && !m.planned)
			m.run(Input{})
		}
	case m.answering() && !builtIn:
		return m.prompt.write(m.editor.unfold(message))
	case input.IsCommand(typed, m.session):
		return m.command(message)
	case commandIfTrimmed: // it keeps the leading space that makes it a message, also in the history
		return m.send(typed)
	case !isShell(typed):
		return m.send(message)
	case m.job != nil:
		return errBusy
	case strings.Trim(message, "!！") == "":
		return errors.New("put a shell command after the !, such as !git status")
	default:
		m.shell(strings.TrimSpace(shellLine(m.editor.unfold(message))[1:]))
	}
	return nil
}
