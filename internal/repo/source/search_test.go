package source

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"
)

func search(t *testing.T, f *Files, pattern, scope string) string {
	t.Helper()
	found, err := f.Search(t.Context(), pattern, scope, 20)
	if err != nil {
		return "error: " + err.Error()
	}
	var all []string
	for _, m := range found.Matches {
		all = append(all, strings.TrimSuffix(fmt.Sprintf("%s:%d:%s", m.Path, m.Line, m.Text), ":0:"))
	}
	return strings.TrimSpace(strings.Join(all, " ") + " " + found.Lossy)
}

func TestSearchScopes(t *testing.T) {
	f := repository(t, tree{
		"a.go": "x", "src/b.go": "no\nx", "src/c.ts": "x", "src2/d.go": "x", "app/[id]/e.ts": "x", "link.md": "-> a.go",
		"build/out.js": "x", "node_modules/m/package.json": "{}", "node_modules/m/lib/f.js": "x",
	})
	for _, tt := range []struct{ pattern, scope, want string }{
		{"x", "", "a.go:1:x app/[id]/e.ts:1:x src/b.go:2:x src/c.ts:1:x src2/d.go:1:x"},
		{"x", "./src/", "src/b.go:2:x src/c.ts:1:x"},
		{"x", "*.ts", "app/[id]/e.ts:1:x src/c.ts:1:x"},
		{"x", "src*/*.{go,rs}", "src/b.go:2:x src2/d.go:1:x"},
		{"x", "app/[id]", "app/[id]/e.ts:1:x"},
		{"x", "app/[id]/*.ts", "app/[id]/e.ts:1:x"},
		{"x", "link.md", "link.md:1:x"},
		{"x", "build", "build/out.js:1:x"},
		{"x", "dep:m", "dep:m/lib/f.js:1:x"},
		{"x", "dep:m/**/*.js", "dep:m/lib/f.js:1:x"},
		{"", "src", "src/b.go src/c.ts"},
		{"x", "scr", "error: scr does not exist; did you mean src?"},
		{"x", "*.py", "error: a file that matches *.py does not exist"},
		{"f(x", "", "error: invalid pattern: missing closing ) in `f(x`; it is an RE2 regular expression, and the literal text is `f\\(x`"},
		{"a(?!b)", "", "error: invalid pattern: invalid or unsupported Perl syntax in `(?!`; RE2 has no lookaround"},
		{`no\nx`, "", "error: a pattern matches within one line"},
	} {
		got := search(t, f, tt.pattern, tt.scope)
		if got != tt.want && (!strings.HasPrefix(tt.want, "error") || !strings.HasPrefix(got, tt.want)) {
			t.Errorf("Search(%q, %q) = %s, want %s", tt.pattern, tt.scope, got, tt.want)
		}
	}
}

func TestSearchAgreesWithMatchingEveryLine(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	pick := func(n int, from ...string) string {
		var b strings.Builder
		for range 1 + random.IntN(n) {
			b.WriteString(from[random.IntN(len(from))])
		}
		return b.String()
	}
	files := tree{}
	var names []string
	for i := range 12 {
		name := fmt.Sprintf("d%d/f%d", i%3, i)
		files[name] = pick(60, "a", "b", "AB", "é", "É", "語", " ", "\n", "\r\n")
		names = append(names, name)
	}
	slices.Sort(names)
	f := repository(t, files)
	for range 300 {
		pattern := pick(4, "a", "b", "B", "é", "語", "(?i)", "|", "^", "$", "(a|ab)", "a?", "b+", "(ab){0,2}", "[Aa]", ".", `\s`)
		re := regexp.MustCompile(pattern)
		var want []Match
		for _, name := range names {
			for i, line := range slices.Collect(strings.Lines(files[name])) {
				if line = strings.TrimRight(line, "\r\n"); re.MatchString(line) {
					want = append(want, Match{Path: name, Line: i + 1, Text: line})
				}
			}
		}
		found, err := f.Search(t.Context(), pattern, "", 7)
		got := found.Matches
		total := 0
		for _, n := range found.Counts {
			total += n
		}
		if err != nil || total != len(want) || !slices.Equal(got, want[:min(7, len(want))]) {
			t.Fatalf("%q finds %d: %v, %v; want %d: %v", pattern, total, got, err, len(want), want)
		}
	}
}

func TestALongLineIsClippedAroundTheMatch(t *testing.T) {
	filler := strings.Repeat("語", 500_000)
	found, err := repository(t, tree{"min.js": filler + "needle" + filler + "\nneedle"}).Search(t.Context(), "needle", "", 9)
	if err != nil {
		t.Fatal(err)
	}
	matches := found.Matches
	if total := found.Counts["min.js"]; total != 2 {
		t.Fatalf("got %d matches, want 2", total)
	}
	if matches[1].Line != 2 {
		t.Errorf("the second match is on line %d, want 2", matches[1].Line)
	}
	line := matches[0].Text
	if len(line) > 250 {
		t.Errorf("the line has %d bytes, want at most 250", len(line))
	}
	if !strings.Contains(line, "語needle語") {
		t.Errorf("want %q in:\n%s", "語needle語", line)
	}
	if strings.ContainsRune(line, utf8.RuneError) {
		t.Errorf("the line was cut inside a character: %q", line)
	}
}

func TestSearchStopsWithItsContext(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := repository(t, tree{"a": "x"}).Search(ctx, "x", "", 1); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}
