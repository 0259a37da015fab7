package tui

import (
	"fmt"
	"image/color"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/colorprofile"
	"github.com/charmbracelet/x/ansi"
)

func scrollbackOf(width int) *scrollback {
	s := newScrollback()
	s.width = width
	return &s
}

func TestADiffHasNumbersAndNoHunkHeaders(t *testing.T) {
	const diff = "=== a (1).go (modified, now executable)\n@@ -9,2 +9,2 @@\n a\n-b\n+c\n@@ -40 +40,2 @@\n d\n+e\n" +
		"\\ No newline at end of file\n=== b (deleted)\n@@ -1 +0,0 @@\n-x\n"
	const want = "a (1).go +2 -1 · now executable\n  9   a\n 10 - b\n 10 + c\n  ⋮\n 40   d\n 41 + e\n" +
		"\\ No newline at end of file\n\nb +0 -1 · deleted\n  1 - x"
	if got := bare(scrollbackOf(80).wholeDiff(diff)); got != want {
		t.Errorf("got:\n%s\nwant:\n%s", got, want)
	}
}

func TestAWrappedDiffLineCannotPassForAnother(t *testing.T) {
	if got := bare(scrollbackOf(22).wholeDiff("+run the tool --force")); got != "    + run the tool\n      --force" {
		t.Errorf("wrapped as %q", got)
	}
}

func TestChangedWords(t *testing.T) {
	long := strings.Repeat("x ", maxCompared)
	for _, tt := range []struct{ name, diff, want string }{
		{"an operator", "-if n < limit {\n+if n <= limit {", "if n < limit {|if n <[=] limit {"},
		{"two places", "-call(one, same, two)\n+call(1, same, 2)", "call([one], same, [two])|call([1], same, [2])"},
		{"Japanese", "-設定を読む\n+設定を書く", "設定を[読む]|設定を[書く]"},
		{"lines that are not alike", "-return nil\n+panic(err)", "return nil|panic(err)"},
		{"past a new line", "-total = a + b\n+// why\n+total = a - b", "total = a [+] b|// why|total = a [-] b"},
		{"not in a very long line", "-" + long + "1\n+" + long + "2", long + "1|" + long + "2"},
		{"not across an unchanged line", "-total = 1\n x\n+total = 2", "total = 1|x|total = 2"},
	} {
		lines := parseDiff(tt.diff)[0].lines
		var got []string
		untinted.colour(lines, "")
		for _, line := range lines {
			bracketed := strings.NewReplacer("\x1b[31;7m", "[", "\x1b[32;7m", "[").Replace(paintBytes(line.text, line.styles))
			got = append(got, ansi.Strip(regexp.MustCompile(`(^|m)(\[[^\x1b]*)`).ReplaceAllString(bracketed, "$1$2]")))
		}
		if strings.Join(got, "|") != tt.want {
			t.Errorf("%s: got %q, want %q", tt.name, got, tt.want)
		}
	}
}

func TestADiffSuitsItsTerminal(t *testing.T) {
	white, black := tea.BackgroundColorMsg{Color: color.White}, tea.BackgroundColorMsg{Color: color.Black}
	for _, tt := range []struct {
		name  string
		theme theme
		wants []string
	}{
		{"dark", themeFor(black, colorprofile.TrueColor), []string{"[48;2;6;27;10m", "[36;48;2;14;64;25m2", "[35mreturn", `[33m"a"`}},
		{"light", themeFor(white, colorprofile.TrueColor), []string{"[48;2;222;243;227m", "[35mreturn", `[34m"a"`}},
		{"256 colours, light", themeFor(white, colorprofile.ANSI256), []string{"[48;5;194m", "[36;48;5;157m2"}},
		{"16 colours", untinted, []string{"[32mreturn", "[32;7m2"}},
	} {
		s := scrollbackOf(40)
		s.theme = tt.theme
		row := s.wholeDiff("=== a.go (modified)\n@@ -1 +1 @@\n-return 1, \"a\"\n+return 2, \"a\"\n")[2]
		for _, want := range tt.wants {
			if !strings.Contains(row, want) {
				t.Errorf("%s: %q lacks %q", tt.name, row, want)
			}
		}
	}
}

func TestAPreviewSumsUpNewFilesAndReachesEveryFile(t *testing.T) {
	s := scrollbackOf(80)
	s.previewDiff("diff", "=== new.go (added)\n@@ -0,0 +1,300 @@\n"+strings.Repeat("+poured\n", 300)+
		"=== old.go (deleted)\n@@ -1,9 +0,0 @@\n"+strings.Repeat("-gone\n", 9)+"=== z.go (modified)\n@@ -1,4 +1,4 @@\n far\n b\n c\n-d\n+e\n")
	got := bare(s.rows)
	for _, want := range []string{"new.go +300 -0 · added", "… 295 more lines · /diff", "old.go +0 -9 · deleted\n  z.go +1 -1\n    2   b", "4 + e"} {
		if !strings.Contains(got, want) {
			t.Errorf("want %q in:\n%s", want, got)
		}
	}
}

func TestAWholeDiffFitsAndLosesNothing(t *testing.T) {
	pieces := []string{"\n+", "\n-", "\n ", "w", " w ", "\t", "日本語", "👩‍💻", `"`, "/*", "\xff", "\r", "\x1b[8m", "\nw", "\n@@ -1 +1 @@\n+"}
	random := rand.New(rand.NewPCG(3, 4))
	for range 1000 {
		diff, s := "=== a.go (added)\n+", scrollbackOf(30+random.IntN(40))
		s.theme = themeFor(tea.BackgroundColorMsg{Color: color.Black}, colorprofile.TrueColor)
		for range random.IntN(60) {
			diff += pieces[random.IntN(len(pieces))]
		}
		rows := s.wholeDiff(diff)
		tooWide := slices.ContainsFunc(rows, func(row string) bool { return ansi.StringWidth(row) > s.textWidth() })
		if tooWide || strings.Count(bare(rows), "w") != strings.Count(diff, "w") || strings.Contains(strings.Join(rows, ""), "\x1b[8m") {
			t.Fatalf("%q at %d columns is %q", diff, s.width, rows)
		}
	}
}

// From a diff's text to the last of its rows, as they are handed to the terminal.
func BenchmarkDiffOf5000Lines(b *testing.B) {
	var diff strings.Builder
	diff.WriteString("=== a.go (modified)\n@@ -1,3750 +1,3750 @@\n")
	for i := range 1250 {
		fmt.Fprintf(
			&diff,
			" \t// Step %d.\n-\tif err := load(ctx, \"name\", %[1]d); err != nil {\n+\tif err := store(ctx, \"name\", %[1]d); err != nil {\n \t\treturn err\n",
			i,
		)
	}
	m := newTestModel(b)
	m.profile = colorprofile.TrueColor
	m.Update(tea.BackgroundColorMsg{Color: color.Black})
	for b.Loop() {
		m.out.block(indent, m.out.wholeDiff(diff.String()))
		for len(m.out.rows) > 0 {
			m.nextPrint(m, printMsg{})
			m.View()
		}
	}
}
