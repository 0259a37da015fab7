package tui

import (
	"strings"

	glamour "charm.land/glamour/v2/ansi"
	"github.com/charmbracelet/x/ansi"
	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/renderer"
	mdtext "github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"

	"bungyo/internal/lazy"
)

// ampersand stands in for & while Glamour works. Glamour decodes character
// references even in code, which would turn &#27; into an escape and &params into ¶ms.
const ampersand = "\ufdd0"

var (
	// A hyperlink may lead elsewhere than its text says. The address is printed anyway.
	hyperlink = lazy.Regexp("\x1b]8;[^\a]*\a")
	tableRule = lazy.Regexp(`(?m)^[ :|-]*-[ :]*\|[ :|-]*$`)
	fenceLine = lazy.Regexp("^\\s*(`{3,}|~{3,})([^`]*)$")
)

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

func renderBlock(source string, width int) []string {
	// Glamour lays out only tables that are too wide: wrap knows lists and Japanese.
	out := glamourise(source, 0)
	if tableRule().MatchString(source) && len(wrap(out, width)) > strings.Count(out, "\n")+1 {
		out = glamourise(source, width)
	}
	var rows []string
	for _, row := range wrap(out, width) {
		used := ansi.StringWidth(strings.TrimRight(ansi.Strip(row), " "))
		switch {
		case used > 0:
			rows = append(rows, ansi.Truncate(row, used, ""))
		case len(rows) > 0:
			rows = append(rows, "")
		}
	}
	for len(rows) > 0 && rows[len(rows)-1] == "" {
		rows = rows[:len(rows)-1]
	}
	return rows
}

func glamourise(source string, width int) string {
	safe := plain.paint(source)
	terminal := glamour.NewRenderer(glamour.Options{
		WordWrap: width, PreserveNewLines: true, InlineTableLinks: true,
		Styles: markdownStyles(), ChromaFormatter: "terminal16",
	})
	md := goldmark.New(goldmark.WithParser(textParser()), goldmark.WithExtensions(extension.Table, extension.TaskList))
	md.SetRenderer(renderer.NewRenderer(renderer.WithNodeRenderers(util.Prioritized(terminal, 0))))
	input := []byte(strings.ReplaceAll(safe, "&", ampersand) + itemBreak)
	document := md.Parser().Parse(mdtext.NewReader(input[:len(input)-len(indent)]))
	breakItems(document, mdtext.NewSegment(len(input)-len(itemBreak), len(input)))
	var out strings.Builder
	if err := md.Renderer().Render(&out, input, document); err != nil {
		return safe
	}
	return strings.ReplaceAll(hyperlink().ReplaceAllString(out.String(), ""), ampersand, "&")
}

const itemBreak = "\n" + indent

// breakItems begins the later lines and paragraphs of each list item with the
// text at lineBreak. Glamour would run the paragraphs together.
func breakItems(node ast.Node, lineBreak mdtext.Segment) {
	inItem := node.Parent() != nil && node.Parent().Kind() == ast.KindListItem
	for child := node.FirstChild(); child != nil; child = child.NextSibling() {
		breakItems(child, lineBreak)
		if line, ok := child.(*ast.Text); ok && inItem && line.SoftLineBreak() {
			line.SetSoftLineBreak(false)
			node.InsertAfter(node, line, ast.NewTextSegment(lineBreak))
		}
	}
	if inItem && node.Kind() == ast.KindParagraph && node.PreviousSibling() != nil {
		node.InsertBefore(node, node.FirstChild(), ast.NewTextSegment(lineBreak))
	}
}

// textParser is CommonMark without HTML and link definitions, which Glamour
// would drop: Vec<String> and <!-- a comment --> are shown as they were written.
func textParser() parser.Parser {
	return parser.NewParser(
		parser.WithBlockParsers(
			util.Prioritized(parser.NewSetextHeadingParser(), 100),
			util.Prioritized(parser.NewThematicBreakParser(), 200),
			util.Prioritized(parser.NewListParser(), 300),
			util.Prioritized(parser.NewListItemParser(), 400),
			util.Prioritized(parser.NewCodeBlockParser(), 500),
			util.Prioritized(parser.NewATXHeadingParser(), 600),
			util.Prioritized(parser.NewFencedCodeBlockParser(), 700),
			util.Prioritized(parser.NewBlockquoteParser(), 800),
			util.Prioritized(parser.NewParagraphParser(), 1000),
		),
		parser.WithInlineParsers(
			util.Prioritized(parser.NewCodeSpanParser(), 100),
			util.Prioritized(parser.NewLinkParser(), 200),
			util.Prioritized(parser.NewEmphasisParser(), 500),
		),
	)
}

func markdownStyles() glamour.StyleConfig {
	type (
		look  = glamour.StylePrimitive
		block = glamour.StyleBlock
	)
	on := new(true)
	// Chroma's 16-colour formatter maps these onto the terminal's palette.
	magenta, green, cyan, grey := look{Color: new("#7f007f")}, look{Color: new("#007f00")}, look{Color: new("#007f7f")}, look{Color: new("#555555")}
	return glamour.StyleConfig{
		BlockQuote:     block{Indent: new(uint(1)), IndentToken: new("│ ")},
		List:           glamour.StyleList{LevelIndent: 2},
		Heading:        block{StylePrimitive: look{Bold: on, BlockSuffix: "\n"}},
		Emph:           look{Italic: on},
		Strong:         look{Bold: on},
		HorizontalRule: look{Format: "\n────────\n"},
		Item:           look{BlockPrefix: "• "},
		Enumeration:    look{BlockPrefix: ". "},
		Task:           glamour.StyleTask{Ticked: "[✓] ", Unticked: "[ ] "},
		Link:           look{Underline: on},
		Code:           block{StylePrimitive: look{Color: new("6")}},
		CodeBlock: glamour.StyleCodeBlock{
			StyleBlock: block{Margin: new(uint(2))},
			Chroma: &glamour.Chroma{
				Comment: grey, Keyword: magenta, KeywordType: cyan, NameTag: magenta, LiteralNumber: cyan,
				LiteralString: green, GenericInserted: green, GenericDeleted: look{Color: new("#7f0000")},
			},
		},
	}
}
