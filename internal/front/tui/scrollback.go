package tui

import (
	"fmt"
	"strings"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/colorprofile"

	"bungyo/internal/event"
)

const indent = "  "

// A scrollback holds finished rows until they are printed, and then forgets them.
type scrollback struct {
	width int
	rows  []string
	// needsGap is set if the last thing added needs a blank row before a status line.
	needsGap bool
	theme    theme
	reads    reads

	// asksToLand says that each diff will be printed whole for approval, and so needs no preview.
	asksToLand bool
	// The first brief and the first landing explain themselves.
	explainedBrief, explainedLanding bool
	titles                           map[string]string             // of this run's delegations
	listed                           map[string][]event.FileChange // the files of each delegation's first diff
}

func newScrollback() scrollback {
	return scrollback{theme: untinted, titles: map[string]string{}, listed: map[string][]event.FileChange{}}
}

// textWidth is the width for text after a mark. The last column stays empty, because
// terminals differ in what a full row does to the cursor.
func (s *scrollback) textWidth() int { return s.width - len(indent) - 1 }

// marked puts a two-cell mark before the first row and indents the others.
func marked(mark string, rows []string) []string { return prefixed(mark, indent, rows) }

// block adds rows that already fit, after a blank row.
func (s *scrollback) block(mark string, rows []string) {
	if len(rows) > 0 {
		s.printReads("")
		s.rows = append(append(s.rows, ""), marked(mark, rows)...)
		s.needsGap = true
	}
}

// section adds painted lines after a blank row.
func (s *scrollback) section(mark string, lines ...string) {
	s.block(mark, wrap(strings.Join(lines, "\n"), s.textWidth()))
}

// item adds painted lines close to the items before them.
func (s *scrollback) item(mark string, lines ...string) {
	s.printReads("")
	if s.needsGap {
		s.rows = append(s.rows, "")
		s.needsGap = false
	}
	s.follow(mark, lines...)
}

// follow adds painted lines right below whatever came last.
func (s *scrollback) follow(mark string, lines ...string) {
	s.add(mark, wrap(strings.Join(lines, "\n"), s.textWidth()))
}

// add is follow for rows that already fit.
func (s *scrollback) add(mark string, rows []string) { s.rows = append(s.rows, marked(mark, rows)...) }

func (s *scrollback) note(st style, format string, args ...any) {
	s.item(indent, st.paint(fmt.Sprintf(format, args...)))
}

func (s *scrollback) fail(err error) { s.item(bad.paint("✗ "), plain.paint(err.Error())) }

// printMsg asks for the next rows to be printed.
type printMsg struct{}

// nextPrint turns a printMsg into Bubble Tea's own, with as many rows as fit
// above the frame at this moment: more at once would push the frame into the
// scrollback. Printed rows bypass the renderer, so colours are reduced here.
func (m *model) nextPrint(_ tea.Model, msg tea.Msg) tea.Msg {
	if _, ok := msg.(printMsg); !ok {
		return msg
	}
	n := min(len(m.out.rows), max(1, m.height-m.frameHeight))
	var chunk strings.Builder
	fmt.Fprint(&colorprofile.Writer{Forward: &chunk, Profile: m.profile}, strings.Join(m.out.rows[:n], "\n"))
	m.out.rows = m.out.rows[n:]
	m.printing = false
	m.prints++
	if n == 1 && chunk.Len() == 0 {
		return tea.Println(" ")() // an empty string would print nothing
	}
	return tea.Println(chunk.String())()
}
