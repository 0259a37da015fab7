package tui

import (
	"fmt"
	"slices"
	"strings"

	"charm.land/lipgloss/v2"
	"github.com/charmbracelet/x/ansi"
	"github.com/yuin/goldmark/v2/ast"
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
		return wrap(r.inlines(node, bold), width)
	case *ast.ThematicBreak:
		return []string{strings.Repeat("─", 8)}
	case *ast.Blockquote:
		const bar = "│ "
		return prefixed(bar, bar, r.separated(node, width-ansi.StringWidth(bar)))
	case *ast.List:
		return r.list(node, width)
	case *ast.CodeBlock:
		language, _ := node.Language(r.source)
		return marked(indent, wrap(highlight(strings.TrimRight(node.Value.Str(r.source), "\n"), language), width-len(indent)))
	case *extast.Table:
		return r.table(node, width)
	}
	return wrap(r.inlines(node, plain), width)
}

// prefixed puts first before the first row, and later before each of the others.
func prefixed(first, later string, rows []string) (out []string) {
	prefix := first
	for _, row := range rows {
		if row == "" {
			prefix = strings.TrimRight(prefix, " ")
		}
		out = append(out, prefix+row)
		prefix = later
	}
	return out
}

func (r renderer) list(list *ast.List, width int) []string {
	var rows []string
	number := list.Start
	for item := range list.Children() {
		marker := "• "
		if list.IsOrdered() {
			marker = fmt.Sprintf("%d. ", number)
			number++
		}
		hang := ansi.StringWidth(marker)
		var content []string
		for child := range item.Children() {
			content = append(content, r.block(child, width-hang)...)
		}
		if len(content) == 0 { // as in the answer "42."
			content = []string{""}
		}
		rows = append(rows, prefixed(marker, strings.Repeat(" ", hang), content)...)
	}
	return rows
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
		painted := st.paint(escapedMark().ReplaceAllString(node.Value.Str(r.source), "$1"))
		if node.SoftLineBreak() || node.HardLineBreak() {
			return painted + "\n"
		}
		return painted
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

// link prints the address after the text. A terminal hyperlink would hide where it leads.
func (r renderer) link(node ast.Node, address string, st style) string {
	label := r.inlines(node, st)
	painted := st.with(underline).paint(address)
	if label == "" || ansi.Strip(label) == address {
		return painted
	}
	return label + " " + painted
}

var alignments = map[extast.Alignment]lipgloss.Position{extast.AlignRight: lipgloss.Right, extast.AlignCenter: lipgloss.Center}

// table wraps each cell within its column.
func (r renderer) table(table *extast.Table, width int) []string {
	const gap = " │ "
	header := table.FirstChild()
	cells := [][]string{r.cells(header, bold)}
	if body := header.NextSibling(); body != nil {
		for row := range body.Children() {
			cells = append(cells, r.cells(row, plain))
		}
	}
	columns := slices.Collect(header.Children())
	widths := report.FitColumns(cells, len(columns), width-(len(columns)-1)*ansi.StringWidth(gap))
	var rows, rules []string
	for _, w := range widths {
		rules = append(rules, strings.Repeat("─", w))
	}
	for y, row := range cells {
		if y == 1 {
			rows = append(rows, strings.Join(rules, "─┼─"))
		}
		height := 1
		for x := range row {
			row[x] = strings.Join(wrap(row[x], widths[x]), "\n")
			height = max(height, lipgloss.Height(row[x]))
		}
		var blocks []string
		for x, cell := range row {
			aligned := lipgloss.PlaceHorizontal(widths[x], alignments[columns[x].(*extast.TableCell).Alignment], cell)
			divider := strings.Join(slices.Repeat([]string{gap}, height), "\n")
			blocks = append(blocks, divider, aligned)
		}
		rows = append(rows, strings.Split(lipgloss.JoinHorizontal(lipgloss.Top, blocks[1:]...), "\n")...)
	}
	return rows
}

func (r renderer) cells(row ast.Node, st style) (painted []string) {
	for cell := range row.Children() {
		painted = append(painted, r.inlines(cell, st))
	}
	return painted
}
