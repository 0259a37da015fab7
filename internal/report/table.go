// Package report renders what sessions did and cost: as text for a terminal, and
// as JSON, CSV and HTML.
//
// Text from users, models and repositories stays text in every form. The package
// does no I/O but to the writer it is given, and leaves loading to its callers.
package report

import (
	"fmt"
	"io"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"bungyo/internal/text"
)

// width is the number of terminal columns that tables and notes fit.
const width = 80

// A Table is rows of cells under a header, for a terminal or a page.
type Table struct {
	Header []string
	Rows   [][]string
	// Labels is the number of leading columns that hold words; the rest hold figures.
	Labels int
}

// Write prints the table in 80 columns, shortening its widest labels if need be.
func (t Table) Write(w io.Writer) {
	const gap = "  "
	var rows [][]string
	widths := make([]int, len(t.Header))
	total := len(gap) * (len(widths) - 1)
	for _, row := range append([][]string{t.Header}, t.Rows...) {
		cells := make([]string, len(row))
		for i, cell := range row {
			cells[i] = text.Line(cell, 2*width)
			grown := max(0, ansi.StringWidth(cells[i])-widths[i])
			widths[i], total = widths[i]+grown, total+grown
		}
		rows = append(rows, cells)
	}
	for ; total > width && t.Labels > 0; total-- {
		widest := 0
		for i := range t.Labels {
			if widths[i] >= widths[widest] {
				widest = i
			}
		}
		widths[widest] = max(1, widths[widest]-1)
	}
	var out strings.Builder
	for _, row := range rows {
		for i, cell := range row {
			cell = ansi.Truncate(cell, widths[i], "…")
			pad := strings.Repeat(" ", widths[i]-ansi.StringWidth(cell))
			if row[i] = pad + cell; i < t.Labels {
				row[i] = cell + pad
			}
		}
		out.WriteString(strings.TrimRight(strings.Join(row, gap), " ") + "\n")
	}
	fmt.Fprint(w, out.String())
}

// Paragraph prints bungyo's own prose, wrapped.
func Paragraph(w io.Writer, s string) { fmt.Fprintln(w, ansi.Wrap(text.Printable(s), width, "")) }
