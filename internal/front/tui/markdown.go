package tui

import (
	"strings"
	"sync"

	"github.com/yuin/goldmark/v2/parser"

	"bungyo/internal/base/lazy"
	"bungyo/internal/front/report"
)

var fenceLine = lazy.Regexp("^\\s*(`{3,}|~{3,})([^`]*)$")

// markdown renders a text as rows of at most width cells.
func markdown(source string, width int) []string {
	var rows []string
	for _, block := range blocks(source) {
		rows = appendBlock(rows, renderBlock(block, width))
	}
	return rows
}

func appendBlock(rows, block []string) []string {
	if len(rows) > 0 && len(block) > 0 {
		rows = append(rows, "")
	}
	return append(rows, block...)
}

// blocks cuts Markdown into pieces that render alone as they would together:
// after a blank line outside a code fence, where the next line is not indented.
// Text added at the end changes only the last piece.
func blocks(source string) []string {
	var pieces []string
	start, at, blank, fence := 0, 0, false, ""
	for line := range strings.Lines(source) {
		empty := strings.TrimSpace(line) == ""
		if blank && fence == "" && !empty && line[0] != ' ' && line[0] != '\t' {
			pieces, start = append(pieces, source[start:at]), at
		}
		blank, fence, at = empty, fenceAfter(fence, line), at+len(line)
	}
	return append(pieces, source[start:])
}

// fenceAfter returns the code fence that is open after line, given the one before it.
func fenceAfter(open, line string) string {
	if !strings.Contains(line, "```") && !strings.Contains(line, "~~~") {
		return open
	}
	switch match := fenceLine().FindStringSubmatch(line); {
	case match != nil && open == "":
		return match[1]
	case match != nil && strings.HasPrefix(match[1], open) && strings.TrimSpace(match[2]) == "":
		return ""
	}
	return open
}

// renderBlock renders one of the pieces that [blocks] returns.
func renderBlock(source string, width int) []string {
	r := renderer{source: []byte(plain.paint(source))}
	painted := strings.TrimRight(strings.Join(r.separated(textParser().Parse(r.source), width), "\n"), "\n")
	if painted == "" {
		return nil
	}
	// Very deep nesting, or a table of very many columns, can still be too wide.
	return wrap(painted, width)
}

var textParser = sync.OnceValue(func() parser.Parser { return report.MarkdownParser() })
