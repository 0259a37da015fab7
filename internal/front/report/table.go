// Package report renders what sessions did and cost: as text for a terminal, and
// as JSON, CSV and HTML.
//
// Text from users, models and repositories stays text in every form. The package
// does no I/O but to the writer it is given, and leaves loading to its callers.
package report

import (
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"
	"golang.org/x/term"

	"bungyo/internal/base/text"
)

// Width returns the width that tables and prose fit: the terminal's, within reason.
func Width(w io.Writer) int {
	const narrowest, usual, widest = 20, 80, 100
	if file, ok := w.(*os.File); ok {
		if width, _, err := term.GetSize(int(file.Fd())); err == nil && width >= narrowest {
			return min(width, widest)
		}
	}
	return usual
}

// A Table is rows of cells under a header, for a terminal or a page.
type Table struct {
	Header []string
	Rows   [][]string
	// Labels is the number of leading columns that hold words; the rest hold figures.
	Labels int
}

// Write prints the table within [Width], shortening its widest labels if need be.
func (t Table) Write(w io.Writer) {
	const gap = "  "
	width := Width(w)
	var rows [][]string
	for _, row := range append([][]string{t.Header}, t.Rows...) {
		cells := make([]string, len(row))
		for i, cell := range row {
			cells[i] = text.Line(cell, 2*width)
		}
		rows = append(rows, cells)
	}
	widths := FitColumns(rows, t.Labels, width-len(gap)*(len(t.Header)-1))
	var out strings.Builder
	for _, row := range rows {
		for i, cell := range row {
			cell = ansi.Truncate(cell, widths[i], "…")
			pad := strings.Repeat(" ", widths[i]-ansi.StringWidth(cell))
			row[i] = pad + cell
			if i < t.Labels {
				row[i] = cell + pad
			}
		}
		out.WriteString(strings.TrimRight(strings.Join(row, gap), " ") + "\n")
	}
	fmt.Fprint(w, out.String())
}

// FitColumns gives each column the width of its widest cell, and then narrows the widest of the first few until
// all fit in width together. No row has more cells than the first.
func FitColumns(rows [][]string, flexible, width int) []int {
	const narrowest = 4
	widths := make([]int, len(rows[0]))
	total := 0
	for _, row := range rows {
		for i, cell := range row {
			grown := max(0, min(ansi.StringWidth(cell), max(width, narrowest))-widths[i])
			widths[i] += grown
			total += grown
		}
	}
	for ; total > width && flexible > 0 && slices.Max(widths[:flexible]) > narrowest; total-- {
		widths[slices.Index(widths, slices.Max(widths[:flexible]))]--
	}
	return widths
}

// Paragraph prints bungyo's own prose, wrapped.
func Paragraph(w io.Writer, paragraphs ...string) {
	for _, s := range paragraphs {
		fmt.Fprintln(w, Wrap(text.Printable(s), Width(w)))
	}
}

// Wrap fills each line of s into lines of this width. It breaks no word, so that
// a flag, a model's name or a path can be copied.
func Wrap(s string, width int) string {
	var lines []string
	for given := range strings.SplitSeq(s, "\n") {
		line := ""
		for word := range strings.FieldsSeq(given) {
			if line != "" && ansi.StringWidth(line+" "+word) > width {
				lines, line = append(lines, line), ""
			}
			line = strings.TrimPrefix(line+" "+word, " ")
		}
		lines = append(lines, line)
	}
	return strings.Join(lines, "\n")
}
