package tui

import (
	"fmt"
	"strings"

	"github.com/charmbracelet/x/ansi"
	"github.com/yuin/goldmark/v2/ast"
	"github.com/yuin/goldmark/v2/extension"
	extast "github.com/yuin/goldmark/v2/extension/ast"

	"bungyo/internal/base/lazy"
	"bungyo/internal/front/report"
)

// A renderer turns parsed Markdown into painted rows. It never decodes a character
// reference, because &#27; would become an escape character.
type renderer struct{ source []byte }

// separated renders a node's children with a blank row between them.
func (r renderer) separated(parent ast.Node, width int) []string {
	var rows []string
	for child := range parent.Children() {
		rows = appendBlock(rows, r.block(child, width))
	}
	return rows
}

func (r renderer) block(node ast.Node, width int) []string {
	switch node := node.(type) {
	case *ast.Heading:
		return wrapProse(r.inlines(node, bold), width)
	case *ast.ThematicBreak:
		return []string{strings.Repeat("─", 8)}
	case *ast.Blockquote:
		const bar = "│ "
		return prefixed(bar, bar, r.separated(node, width-ansi.StringWidth(bar)))
	case *ast.List:
		return r.list(node, width)
	case *ast.CodeBlock:
		return r.code(node, width)
	case *extast.Table:
		return r.table(node, width)
	}
	return wrapProse(r.inlines(node, plain), width)
}

// wrapProse wraps painted text, and drops the space at the end of each row.
func wrapProse(painted string, width int) []string {
	if painted == "" {
		return nil
	}
	rows := wrap(painted, width)
	for i, row := range rows {
		if bare := ansi.Strip(row); strings.HasSuffix(bare, " ") {
			rows[i] = ansi.Truncate(row, ansi.StringWidth(strings.TrimRight(bare, " ")), "")
		}
	}
	return rows
}

// prefixed puts first before the first row, and later before each of the others.
func prefixed(first, later string, rows []string) []string {
	if len(rows) == 0 {
		rows = []string{""}
	}
	prefix := first
	for i, row := range rows {
		if row == "" {
			prefix = strings.TrimRight(prefix, " ")
		}
		rows[i] = prefix + row
		prefix = later
	}
	return rows
}

func (r renderer) list(list *ast.List, width int) []string {
	var rows []string
	number := list.Start
	for item := range list.Children() {
		marker := checkBox(item)
		switch {
		case list.IsOrdered():
			marker = fmt.Sprintf("%d. %s", number, marker)
			number++
		case marker == "":
			marker = "• "
		}
		hang := ansi.StringWidth(marker)
		var content []string
		for child := range item.Children() {
			content = append(content, r.block(child, width-hang)...)
		}
		rows = append(rows, prefixed(marker, strings.Repeat(" ", hang), content)...)
	}
	return rows
}

// checkBox returns the box of a task, or "" for any other list item.
func checkBox(item ast.Node) string {
	status, isTask := extension.TaskStatusOf(item)
	switch {
	case !isTask:
		return ""
	case status == extension.TaskStatusCompleted:
		return "[✓] "
	}
	return "[ ] "
}

func (r renderer) code(block *ast.CodeBlock, width int) []string {
	language, _ := block.Language(r.source)
	painted := highlight(strings.TrimRight(block.Value.Str(r.source), "\n"), language)
	return prefixed(indent, indent, wrapProse(painted, width-len(indent)))
}

// inlines paints the text inside a node. Its line breaks are kept.
func (r renderer) inlines(parent ast.Node, st style) string {
	var out strings.Builder
	for child := range parent.Children() {
		out.WriteString(r.inline(child, st))
	}
	return out.String()
}

func (r renderer) inline(node ast.Node, st style) string {
	switch node := node.(type) {
	case *ast.Text:
		return r.text(node, st)
	case *ast.CodeSpan:
		return st.with(cyan).paint(node.Value.Value(r.source))
	case *ast.Strong:
		return r.inlines(node, st.with(bold))
	case *ast.Emphasis:
		return r.inlines(node, st.with(italic))
	case *ast.Link:
		return r.link(node, node.Destination.Str(r.source), st)
	case *ast.Image:
		return r.link(node, node.Destination.Str(r.source), st)
	}
	return r.inlines(node, st)
}

// escapedMark matches a backslash and the ASCII punctuation that it makes literal.
var escapedMark = lazy.Regexp(`\\([[:punct:]])`)

func (r renderer) text(node *ast.Text, st style) string {
	painted := st.paint(escapedMark().ReplaceAllString(node.Value.Str(r.source), "$1"))
	if node.SoftLineBreak() || node.HardLineBreak() {
		return painted + "\n"
	}
	return painted
}

// link prints the address after the text. A terminal hyperlink would hide where it leads.
func (r renderer) link(node ast.Node, address string, st style) string {
	label := r.inlines(node, st)
	painted := st.with(underline).paint(address)
	if label == "" || ansi.Strip(label) == address {
		return painted
	}
	return label + " " + painted
}

const columnGap = " │ "

func (r renderer) table(table *extast.Table, width int) []string {
	header := table.FirstChild()
	var alignments []extast.Alignment
	for cell := range header.Children() {
		alignments = append(alignments, cell.(*extast.TableCell).Alignment)
	}
	cells := [][]string{r.cells(header, bold)}
	if body := header.NextSibling(); body != nil {
		for row := range body.Children() {
			cells = append(cells, r.cells(row, plain))
		}
	}
	widths := report.FitColumns(cells, len(alignments), width-(len(alignments)-1)*ansi.StringWidth(columnGap))
	var rules []string
	for _, w := range widths {
		rules = append(rules, strings.Repeat("─", w))
	}
	rows := append(tableRow(cells[0], widths, alignments), strings.Join(rules, "─┼─"))
	for _, row := range cells[1:] {
		rows = append(rows, tableRow(row, widths, alignments)...)
	}
	return rows
}

func (r renderer) cells(row ast.Node, st style) []string {
	var painted []string
	for cell := range row.Children() {
		painted = append(painted, r.inlines(cell, st))
	}
	return painted
}

// tableRow wraps each cell within its column, and sets the cells side by side.
func tableRow(cells []string, widths []int, alignments []extast.Alignment) []string {
	wrapped := make([][]string, len(cells))
	height := 1
	for i, cell := range cells {
		wrapped[i] = wrapProse(cell, widths[i])
		height = max(height, len(wrapped[i]))
	}
	rows := make([]string, height)
	for y := range rows {
		parts := make([]string, len(cells))
		for i, lines := range wrapped {
			if y < len(lines) {
				parts[i] = lines[y]
			}
			parts[i] = align(parts[i], widths[i], alignments[i])
		}
		rows[y] = strings.TrimRight(strings.Join(parts, columnGap), " ")
	}
	return rows
}

func align(painted string, width int, alignment extast.Alignment) string {
	spare := max(0, width-ansi.StringWidth(painted))
	switch alignment {
	case extast.AlignRight:
		return strings.Repeat(" ", spare) + painted
	case extast.AlignCenter:
		return pad(strings.Repeat(" ", spare/2)+painted, width)
	}
	return pad(painted, width)
}
