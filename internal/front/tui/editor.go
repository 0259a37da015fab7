package tui

import (
	"fmt"
	"slices"
	"strings"

	"charm.land/bubbles/v2/key"
	"charm.land/bubbles/v2/textarea"
	tea "charm.land/bubbletea/v2"
	"charm.land/lipgloss/v2"

	"bungyo/internal/base/lazy"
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
	area    textarea.Model
	pastes  []string // label, text, label, text…
	killed  string   // what ctrl+y puts back
	killing bool     // the last key cut text, so the next cut adds to it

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

// update edits the input. The label of a paste counts as one character.
func (e *editor) update(msg tea.Msg) {
	press, _ := msg.(tea.KeyPressMsg)
	if press.String() == "ctrl+y" {
		msg = tea.PasteMsg{Content: e.killed}
	}
	was := e.typed()
	wasBefore, _ := e.around()
	e.area, _ = e.area.Update(msg)
	before, _ := e.around()

	// The edit put inserted in the place of was[from:to].
	from := min(len(wasBefore), len(before))
	to := max(from, len(was)-(len(e.typed())-len(before)))
	if was == e.typed() || !strings.HasPrefix(before, was[:from]) {
		e.killing = false
		return
	}
	inserted := before[from:]
	if wideFrom, wideTo := e.wholeLabels(was, from, to); wideFrom != from || wideTo != to {
		from, to = wideFrom, wideTo
		e.set(was[:from]+inserted, was[to:])
	}
	keys := e.area.KeyMap
	kills := key.Matches(press, keys.DeleteWordBackward, keys.DeleteWordForward, keys.DeleteBeforeCursor, keys.DeleteAfterCursor)
	switch {
	case !kills:
	case !e.killing:
		e.killed = was[from:to]
	case from < len(wasBefore):
		e.killed = was[from:to] + e.killed
	default:
		e.killed += was[from:to]
	}
	e.killing = kills
}

// wholeLabels widens a range of the input to the labels that it cuts. An empty range inside a label moves to its end.
func (e *editor) wholeLabels(typed string, from, to int) (int, int) {
	for _, label := range pasteLabel().FindAllStringIndex(typed, -1) {
		start, end := label[0], label[1]
		switch {
		case to <= start || from >= end || !slices.Contains(e.pastes, typed[start:end]):
		case from == to:
			from, to = end, end
		default:
			from, to = min(from, start), max(to, end)
		}
	}
	return from, to
}

var pasteLabel = lazy.Regexp(`\[paste \d+: [^\[\]]*\]`)

// typed is the input as it is shown, with its pastes folded.
func (e *editor) typed() string { return e.area.Value() }

func (e *editor) unfold(typed string) string { return strings.NewReplacer(e.pastes...).Replace(typed) }

// set replaces the input, with the caret between before and after.
func (e *editor) set(before, after string) {
	e.area.SetValue(after)
	e.area.MoveToBegin()
	e.area, _ = e.area.Update(tea.PasteMsg{Content: before})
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

// replace makes content the whole input, as if it were pasted.
func (e *editor) replace(content string) {
	e.set("", "")
	e.paste(content)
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
	} else {
		e.replace(e.history[len(e.history)-back])
	}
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
