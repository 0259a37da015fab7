package tui

import (
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"charm.land/lipgloss/v2"
	"github.com/charmbracelet/x/ansi"
	"github.com/rivo/uniseg"

	"bungyo/internal/base/lazy"
	"bungyo/internal/base/text"
	"bungyo/internal/event"
	"bungyo/internal/front/report"
)

// A style is the parameters of an SGR sequence. Text has only the terminal's own
// colours, so the user's theme keeps it legible on light and dark backgrounds.
type style string

const (
	plain     style = ""
	bold      style = "1"
	faint     style = "2"
	italic    style = "3"
	underline style = "4"
	reverse   style = "7"
	bad       style = "31"
	good      style = "32"
	warn      style = "33"
	darkBlue  style = "34"
	magenta   style = "35"
	cyan      style = "36"
	blue      style = "94"

	expensive = magenta // the orchestrator
	cheap     = cyan    // every other role
)

// with returns both styles together.
func (s style) with(other style) style {
	if s == plain || other == plain {
		return s + other
	}
	return s + ";" + other
}

func (s style) on() string { return "\x1b[" + string(s) + "m" }

func roleStyle(role event.Role) style {
	if role == event.Orchestrator {
		return expensive
	}
	return cheap
}

// paint is the way by which all text gets to the screen: it makes
// the text printable, and styles each of its lines.
func (s style) paint(raw string) string {
	safe := strings.ReplaceAll(text.Printable(raw), "\t", "    ")
	if s == plain || safe == "" {
		return safe
	}
	on := s.on()
	return on + strings.ReplaceAll(safe, "\n", ansi.ResetStyle+"\n"+on) + ansi.ResetStyle
}

// line paints text that must stay on one row.
func (s style) line(raw string) string { return s.paint(text.Line(raw, 300)) }

// dotted joins the painted parts that are not empty.
func dotted(parts ...string) string {
	return strings.Join(slices.DeleteFunc(slices.Clone(parts), func(part string) bool { return part == "" }), faint.paint(" · "))
}

func clip(painted string, width int) string { return ansi.Truncate(painted, max(width, 1), "…") }

// fit follows a text with its details on one row, and shortens the text to make room.
func fit(painted string, width int, details ...string) string {
	rest := dotted(details...)
	return dotted(clip(painted, width-ansi.StringWidth(rest+" · ")), rest)
}

func pad(painted string, width int) string {
	return painted + strings.Repeat(" ", max(0, width-ansi.StringWidth(painted)))
}

// duration counts in whole seconds, so that a live line does not flicker.
func duration(d time.Duration) string {
	return report.Duration(d.Truncate(time.Second))
}

// hanging matches what the later rows of a wrapped line are indented past.
var hanging = lazy.Regexp(`^[ │]*(?:[+-] *|(?:[•✓✗○$]|\d+\.) +)?`)

// minWidth is the least width that text is wrapped to.
const minWidth = 4

// wrap breaks painted text into rows of at most width cells. A line's later
// rows hang under its text, past any indentation and list marker.
func wrap(painted string, width int) []string {
	width = max(width, minWidth)
	var rows []string
	for line := range strings.SplitSeq(painted, "\n") {
		if ansi.StringWidth(line) <= width {
			rows = append(rows, line)
			continue
		}
		bare := ansi.Strip(line)
		hang := min(ansi.StringWidth(hanging().FindString(bare)), width/2)
		for i, row := range splitAt(line, breaks(bare, width, hang)) {
			if i > 0 {
				row = strings.Repeat(" ", hang) + row
			}
			rows = append(rows, ansi.Truncate(row, width, "")) // cuts only the space at a break
		}
	}
	return rows
}

// breaks returns the offsets in a bare line at which its later rows begin.
// Japanese breaks by Unicode's rules; ASCII only after a space, to keep paths whole.
func breaks(line string, width, hang int) []int {
	var offsets []int
	used, candidate, usedAtCandidate := 0, 0, 0
	for at, state := 0, -1; at < len(line); {
		cluster, rest, bounds, next := uniseg.StepString(line[at:], state)
		cells := ansi.StringWidth(cluster)
		needed := cells
		if cluster == " " { // a space may hang over the edge
			needed = 0
		}
		for used+needed > width {
			if candidate == 0 {
				candidate, usedAtCandidate = at, used
			}
			offsets = append(offsets, candidate)
			used, candidate = hang+used-usedAtCandidate, 0
		}
		at, used, state = at+len(cluster), used+cells, next
		beforeNonASCII := rest != "" && rest[0] >= utf8.RuneSelf
		open := cluster == " " || cells > 1 || beforeNonASCII
		if open && used > hang && bounds&uniseg.MaskLine != uniseg.LineDontBreak {
			candidate, usedAtCandidate = at, used
		}
	}
	return offsets
}

// splitAt cuts a painted line at offsets of its bare text. Each piece opens and
// closes its own styles.
func splitAt(line string, offsets []int) []string {
	var marked []byte
	for bare, escape, i := 0, false, 0; i < len(line); i++ {
		switch {
		case escape || line[i] == ansi.ESC:
			escape = line[i] != 'm'
		case len(offsets) > 0 && offsets[0] == bare:
			marked, offsets = append(marked, '\n'), offsets[1:]
			fallthrough
		default:
			bare++
		}
		marked = append(marked, line[i])
	}
	var out strings.Builder
	w := lipgloss.NewWrapWriter(&out)
	w.Write(marked) //nolint:errcheck // a strings.Builder does not fail
	w.Close()
	return strings.Split(out.String(), "\n")
}
