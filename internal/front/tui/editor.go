package tui

import (
	"fmt"
	"slices"
	"strings"

	"charm.land/bubbles/v2/textarea"
	tea "charm.land/bubbletea/v2"
	"charm.land/lipgloss/v2"

	"bungyo/internal/base/text"
)

const (
	inputMark = "› "
	// A paste beyond either of these is folded into a label.
	inlineLines = 10
	inlineBytes = 2000
)

// An editor is the input: a text area, the pastes folded into it, and its history.
type editor struct {
	area   textarea.Model
	pastes []string // label, text, label, text…

	history []string // oldest first
	back    int      // how far the user has stepped into it
	draft   string   // what they had typed before that
}

func newEditor() *editor {
	area := textarea.New()
	area.ShowLineNumbers = false
	area.DynamicHeight = true
	area.MaxWidth = 0
	area.MaxContentHeight = 10000
	area.SetPromptFunc(len(indent), func(p textarea.PromptInfo) string {
		if p.LineNumber == 0 {
			return inputMark
		}
		return indent
	})
	area.SetStyles(textarea.Styles{
		Focused: textarea.StyleState{
			Prompt:      lipgloss.NewStyle().Bold(true),
			Placeholder: lipgloss.NewStyle().Faint(true),
			Selection:   lipgloss.NewStyle().Reverse(true),
		},
		Cursor: textarea.CursorStyle{Blink: true},
	})
	// An input method draws its candidates at the terminal's own cursor.
	area.SetVirtualCursor(false)
	area.KeyMap.InsertNewline.SetKeys("shift+enter", "alt+enter", "ctrl+j")
	area.Focus()
	return &editor{area: area}
}

func (e *editor) resize(width, height int) {
	e.area.MaxHeight = max(1, min(inlineLines, height/3))
	e.area.SetWidth(width - 1)
	e.update(nil)
}

func (e *editor) update(msg tea.Msg) { e.area, _ = e.area.Update(msg) }

// typed is the input as it is shown, with its pastes folded.
func (e *editor) typed() string { return e.area.Value() }

func (e *editor) unfold(typed string) string { return strings.NewReplacer(e.pastes...).Replace(typed) }

// set replaces the input, with the caret between before and after.
func (e *editor) set(before, after string) {
	e.area.SetValue(after)
	e.area.MoveToBegin()
	e.update(tea.PasteMsg{Content: before})
}

// around returns the input on each side of the caret.
func (e *editor) around() (before, after string) {
	runes := []rune(e.typed())
	at := e.area.Column()
	for _, line := range strings.Split(e.typed(), "\n")[:e.area.Line()] {
		at += len([]rune(line)) + 1
	}
	at = min(at, len(runes))
	return string(runes[:at]), string(runes[at:])
}

// paste inserts text. What is long, or what the text area would alter, such as
// tabs, is shown as a label and sent as it came.
func (e *editor) paste(content string) {
	content = strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(content)
	lines := strings.Count(strings.TrimSuffix(content, "\n"), "\n") + 1
	if lines > inlineLines || len(content) > inlineBytes || plain.paint(content) != content {
		label := fmt.Sprintf("[paste %d: %s]", len(e.pastes)/2+1, text.Count(lines, "line"))
		e.pastes = append(e.pastes, label, content)
		content = label
	}
	e.update(tea.PasteMsg{Content: content})
}

// take empties the input into the history.
func (e *editor) take() {
	if entry := e.unfold(e.typed()); strings.TrimSpace(entry) != "" {
		e.history = slices.Compact(append(e.history, entry))
	}
	e.back = 0
	e.set("", "")
}

// recall steps back through the history, or forward if step is -1. It reports
// false if the caret has a row of the input to move to instead.
func (e *editor) recall(step int) bool {
	info := e.area.LineInfo()
	atEdge := e.area.Line() == 0 && info.RowOffset == 0
	if step < 0 {
		atEdge = e.area.Line() == e.area.LineCount()-1 && info.RowOffset >= info.Height-1
	}
	back := e.back + step
	if !atEdge || back < 0 || back > len(e.history) {
		return false
	}
	if e.back == 0 {
		e.draft = e.typed()
	}
	e.back = back
	if back == 0 {
		e.set(e.draft, "")
		return true
	}
	e.set("", "")
	e.paste(e.history[len(e.history)-back])
	return true
}

// recalled reports whether the input is an entry of the history, unedited.
func (e *editor) recalled() bool {
	return e.back > 0 && e.typed() == e.history[len(e.history)-e.back]
}

// input returns what was typed as the session takes it, with the pastes unfolded.
func (e *editor) input(typed string) Input {
	return Input{Text: e.unfold(typed), Pasted: strings.Join(e.pastes, "\n")}
}
