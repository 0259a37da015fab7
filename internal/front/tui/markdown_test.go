package tui

import (
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"

	"github.com/charmbracelet/x/ansi"

	"bungyo/internal/event"
)

// bare returns rows as they look: with no styles, and no spaces at their ends.
func bare(rows []string) string {
	return regexp.MustCompile(`(?m) +$`).ReplaceAllString(ansi.Strip(strings.Join(rows, "\n")), "")
}

func TestMarkdown(t *testing.T) {
	for _, tt := range []struct{ name, source, want string }{
		{"emphasis and headings lose their marks", "# Title\n\nSome **bold** text.", "Title\n\nSome bold text."},
		{"a list item hangs", "- one two three four five six seven\n- x", "• one two three four five six\n  seven\n• x"},
		{"an item's lines and paragraphs stay apart", "- a\n  b\n\n  c\n- d", "• a\n  b\n  c\n• d"},
		{"a loose list keeps its numbers", "1. a\n\n2. b", "1. a\n\n2. b"},
		{"a blank line stays in its fence", "```go\na\n\nb\n```\n\nc", "  a\n\n  b\n\nc"},
		{"a fence is closed only by its like", "````\n```\n\n# a\n````", "  ```\n\n  # a"},
		{"angle brackets are text", "Vec<String> <!-- x -->", "Vec<String> <!-- x -->"},
		{"ampersands are text", "`&params` a&&b &#27;", "&params a&&b &#27;"},
		{"a link shows its address", "[docs](http://x.test)", "docs http://x.test"},
		{"a link definition is not lost", "[1]: http://x.test", "[1]: http://x.test"},
		{"an escaped mark is text", `a \*b\* ` + "`c\\*`", `a *b* c\*`},
		{"a nested list is indented", "1. a\n   - b\n2. c", "1. a\n   • b\n2. c"},
		{"a task shows its box", "- [x] a\n- [ ] b", "• [x] a\n• [ ] b"},
		{"a number alone is not lost", "42.", "42."},
		{"a quote is marked on every row", "> one two three four five six seven", "│ one two three four five six\n│ seven"},
		{"a table lines up wide characters", "|a|n|\n|-|-:|\n|日本|10|", "a    │  n\n─────┼───\n日本 │ 10"},
		{"a table's short and long rows fit its header", "|a|b|\n|-|-|\n|`x\\|y`|\n|1|2|3|", "a   │ b\n────┼──\nx|y │\n1   │ 2"},
		{"a table needs no body", "|a|b|\n|-|-|", "a │ b"},
		{"a wide table wraps its cells", "|a|b|\n|-|-|\n|x|one two three four five six seven|",
			"a │ b\n──┼───────────────────────────\nx │ one two three four five\n  │ six seven"},
		{"a path is not broken", "it is in the file internal/tui/a-b.go", "it is in the file\ninternal/tui/a-b.go"},
		{"Japanese fills its rows, and no row begins with a stop", "Go の関数を直しましたのでご確認。以上", "Go の関数を直しましたのでご確\n認。以上"},
	} {
		t.Run(tt.name, func(t *testing.T) {
			if got := bare(markdown(tt.source, 30)); got != tt.want {
				t.Errorf("markdown(%q) =\n%s\nwant\n%s", tt.source, got, tt.want)
			}
		})
	}
}

func TestRandomMarkdownFitsAndKeepsItsWords(t *testing.T) {
	parts := []string{
		"word", " ", "\n", "\n\n", "- ", "1. ", "> ", "# ", "**", "*", "`", "\n```go\n", "日本語。", "[ ] ", "\t", `"`, "//",
		"\n|a|b|\n|-|-|\n|word|日本語|\n\n", "[word](x)", "|", "-|-\n", "\x1b[8m",
	}
	random := rand.New(rand.NewPCG(5, 6))
	for range 1000 {
		source := ""
		for range random.IntN(20) {
			source += parts[random.IntN(len(parts))]
		}
		width := 4 + random.IntN(40)
		for _, row := range markdown(source, width) {
			if ansi.StringWidth(row) > width {
				t.Fatalf("markdown(%q, %d) has the wider row %q", source, width, row)
			}
			if strings.Contains(row, "\x1b[8m") {
				t.Fatalf("markdown(%q, %d) passes on an escape sequence in %q", source, width, row)
			}
		}
		if strings.Contains(source, "|") {
			continue // Markdown ignores the cells of a row that has more than its table's header
		}
		got, want := strings.Count(bare(markdown(source, width)), "w"), strings.Count(source, "w")
		if got != want {
			t.Fatalf("markdown(%q, %d) shows %d words, want %d", source, width, got, want)
		}
	}
}

func TestHighlight(t *testing.T) {
	for _, tt := range []struct{ language, code, want string }{
		{"Go", `if x1 == "// if" // 2`, magenta.paint("if") + " x1 == " + good.paint(`"// if"`) + " " + faint.paint("// 2")},
		{"rust", "f<'a>(&'a 1)", "f<'a>(&'a " + cyan.paint("1") + ")"},
		{"sh", "echo $# # n", "echo $# " + faint.paint("# n")},
		{"diff", "+a", good.paint("+a")},
		{"python", `"""a"b""" 'c'`, good.paint(`"""a"b"""`) + " " + good.paint("'c'")},
		{"sql", "SELECT count(x1)", magenta.paint("SELECT") + " " + blue.paint("count") + "(x1)"},
		{"unknown", "if 1", "if 1"},
	} {
		if got := highlight(tt.code, tt.language); got != tt.want {
			t.Errorf("highlight(%q, %q) = %q, want %q", tt.code, tt.language, got, tt.want)
		}
	}
	for _, s := range syntaxes {
		if got := s.lexer().commentOrString.NumSubexp(); got != 1 {
			t.Errorf("the lexer of %s has %d groups, want 1", s.names, got)
		}
	}
}

func TestWrappingFitsAndLosesNothing(t *testing.T) {
	words := []string{"a", "word", " ", "  ", "- ", "日本語", "。", "、", "👩‍💻", "é", "\n", "\t", strings.Repeat("x", 50)}
	solid := func(s string) string { return strings.Join(strings.Fields(s), "") }
	random := rand.New(rand.NewPCG(1, 2))
	for range 2000 {
		painted, width := "", 4+random.IntN(40)
		for range random.IntN(30) {
			painted += []style{plain, bold, good}[random.IntN(3)].paint(words[random.IntN(len(words))])
		}
		rows := wrap(painted, width)
		for _, row := range rows {
			if ansi.StringWidth(row) > width {
				t.Fatalf("wrap(%q, %d) has the row %q", painted, width, row)
			}
		}
		if solid(bare(rows)) != solid(ansi.Strip(painted)) {
			t.Fatalf("wrap(%q, %d) = %q", painted, width, rows)
		}
	}
}

const longAnswer = "# Plan\n\nFirst **this**, then 日本語の文章。\n\n- one\n  - nested\n- two\n\n  more of two\n\n" +
	"```go\nfunc a() {}\n\nfunc b() {}\n```\n\n| a | b |\n|---|---|\n| 1 | 2 |\n\n> quoted\n\n1. x\n\n2. y\n\n"

func TestAStreamedAnswerEndsAsIfItHadComeWhole(t *testing.T) {
	answer := strings.Repeat(longAnswer, 2)
	whole := scrollback{width: 40}
	new(stream).finish(&whole, answer)
	random := rand.New(rand.NewPCG(3, 4))
	for range 10 {
		out, s, height := scrollback{width: 40}, stream{}, 3+random.IntN(20)
		for rest := []rune(answer); len(rest) > 0; {
			n := min(len(rest), 1+random.IntN(12))
			s.add(string(rest[:n]))
			rest = rest[n:]
			s.render(&out, height)
			if len(s.rows) > height {
				t.Fatalf("%d live rows, want at most %d", len(s.rows), height)
			}
		}
		s.finish(&out, answer)
		if bare(out.rows) != bare(whole.rows) {
			t.Fatalf("streamed:\n%s\nwhole:\n%s", bare(out.rows), bare(whole.rows))
		}
	}
}

func TestPrintedTextThatTheAnswerLacksIsCalledWithdrawn(t *testing.T) {
	out, s := scrollback{width: 60}, stream{}
	s.add("one\n\ntwo\n\nthree")
	s.render(&out, 3)
	s.finish(&out, "other")
	if got := bare(out.rows); !strings.HasSuffix(got, "two\n\n  The text above was withdrawn.\n\n● other") {
		t.Errorf("printed:\n%s", got)
	}
}

func TestANarrowBillKeepsEachCostOnItsRow(t *testing.T) {
	out := scrollback{width: 60}
	out.bill(
		event.Bill{
			CostUSD: new(0.25),
			Lines:   []event.BillLine{{Role: event.Orchestrator, Model: "claude-fable-5", Turns: 3, CostUSD: new(0.25)}},
		},
	)
	if got := bare(out.rows); !strings.Contains(got, "orchestrator  claude-fable-5      3  $0.25\n") {
		t.Errorf("printed:\n%s", got)
	}
}
