package outline

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

func samples(t testing.TB) map[string]string {
	t.Helper()
	names, _ := filepath.Glob("testdata/*.txt")
	if len(names) == 0 {
		t.Fatal("no samples")
	}
	all := map[string]string{}
	for _, name := range names {
		content, err := os.ReadFile(name)
		if err != nil {
			t.Fatal(err)
		}
		all[strings.TrimSuffix(filepath.Base(name), ".txt")] = string(content)
	}
	return all
}

func spans(decls []Decl) string {
	var all []string
	for _, d := range decls {
		all = append(all, fmt.Sprintf("%d-%d", d.From, d.To))
	}
	return strings.Join(all, " ")
}

// In a sample, a comment with «Symbol marks the first line of that symbol, and one with Symbol» its last.
func TestSymbolsSpanTheirDeclarations(t *testing.T) {
	mark := regexp.MustCompile(`«(\S+)|(\S+)»`)
	for name, source := range samples(t) {
		t.Run(name, func(t *testing.T) {
			want := map[string]string{}
			for i, line := range strings.Split(source, "\n") {
				for _, m := range mark.FindAllStringSubmatch(line, -1) {
					if m[1] != "" {
						want[m[1]] += fmt.Sprintf(" %d", i+1)
					} else {
						want[m[2]] += fmt.Sprintf("-%d", i+1)
					}
				}
			}
			f := Parse(t.Context(), name, source)
			for symbol, lines := range want {
				if found, _ := f.Find(symbol); spans(found) != lines[1:] {
					t.Errorf("%s is at %q, want %q", symbol, spans(found), lines[1:])
				}
			}
			if found, _ := f.Find("decoy"); found != nil || len(want) == 0 {
				t.Errorf("found %v in a comment, string or function; checked %d symbols", found, len(want))
			}
		})
	}
}

func TestOutlineNestsMembersAndLeavesOutFields(t *testing.T) {
	got := Parse(t.Context(), "a.py", "LIMIT = 3\n\nclass A(B):\n    size = 1\n\n    def f(self,\n          x):\n        pass\n").String()
	if want := "1 LIMIT = 3\n3-8 class A(B)\n  6-8 def f(self, x)\n"; got != want {
		t.Errorf("got\n%swant\n%s", got, want)
	}
}

func TestANameInBackticksIsFound(t *testing.T) {
	f := Parse(t.Context(), "a.kt", "class T {\n  @Test fun `adds an item`() {}\n  val `in` = 1\n}\n")
	for symbol, want := range map[string]string{"`adds an item`": "2-2", "T.`adds an item`": "2-2", "T.in": "3-3"} {
		if found, _ := f.Find(symbol); spans(found) != want {
			t.Errorf("Find(%q) = %q, want %q", symbol, spans(found), want)
		}
	}
}

func TestSymbolsAsModelsWriteThem(t *testing.T) {
	f := Parse(
		t.Context(),
		"a.go",
		"package p\ntype T[K any] struct{ Size int }\nfunc (t *T[K]) Run() {}\nfunc Stop() {}\nfunc (T[K]) Stop() {}\n",
	)
	for symbol, want := range map[string]string{
		"Run": "3-3", "T.Run": "3-3", "T::Run": "3-3", "(*T).Run": "3-3", "(t *T[K]).Run": "3-3", "Run()": "3-3", "func Run": "3-3",
		"p.Stop": "4-4", "Stop": "4-4", "T.Stop": "5-5", "T.Size": "2-2", "U.Run": "", "T.Missing": "",
	} {
		if found, _ := f.Find(symbol); spans(found) != want {
			t.Errorf("Find(%q) = %q, want %q", symbol, spans(found), want)
		}
	}
}

func TestAnUnclosedBraceHidesNothingBelowIt(t *testing.T) {
	for name, source := range map[string]string{
		"a.go":   "package p\nfunc a() {\n\tif x {\n}\n// b.\nfunc b() {\n}\n",
		"a.ts":   "\nfunction a() {\n  if (x) {\n}\n// b.\nfunction b() {\n}\n",
		"a.rs":   "\nfn a() {\n  let x = 1\n\n// b.\nfn b() {\n}\n",
		"a.c":    "\nvoid a() {\n  if (x) {\n}\n// b.\nvoid b() {\n}\n",
		"a.py":   "\ndef a():\n  f(1,\n\n# b.\ndef b():\n  pass\n",
		"A.java": "class A {\n  void a() {\n    if (x) {\n  }\n  // b.\n  void b() {\n  }\n}\n",
	} {
		if found, _ := Parse(t.Context(), name, source).Find("b"); spans(found) != "5-7" {
			t.Errorf("%s: b is at %q, want 5-7", name, spans(found))
		}
	}
}

func TestAStrayBracketInJSXTextMovesNoEnd(t *testing.T) {
	const source = "function A() {\n  if (x) return <p>:(</p>\n  return (\n    <p>\n      {a.map(() => {\n        f()\n      })}\n" +
		"    </p>\n  )\n}\n"
	if found, _ := Parse(t.Context(), "a.tsx", source).Find("A"); spans(found) != "1-10" {
		t.Errorf("A is at %q, want 1-10", spans(found))
	}
}

func TestMinifiedCodeIsNotRead(t *testing.T) {
	f := Parse(t.Context(), "a.js", "function a() {}\n"+strings.Repeat("var x=1;", 100_000)+"\n")
	if want := "1 function a()\n2- (too large or dense to outline; search it)\n"; f.String() != want {
		t.Errorf("got %q, want %q", f.String(), want)
	}
}

func TestDamagedCodeGivesRangesInsideTheFile(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	all := samples(t)
	for _, name := range slices.Sorted(maps.Keys(all)) {
		for range 300 {
			source := all[name]
			for range 1 + random.IntN(6) {
				at, from := random.IntN(len(source)+1), random.IntN(len(all[name]))
				source = source[:at] + all[name][from:min(from+random.IntN(9), len(all[name]))] + source[min(len(source), at+random.IntN(40)):]
			}
			checkRanges(t, name, strings.ToValidUTF8(source, "?"))
		}
	}
}

func checkRanges(t *testing.T, name, source string) {
	t.Helper()
	f := Parse(t.Context(), name, source)
	lines := strings.Count(source, "\n") + 1
	for _, d := range f.Decls {
		if !slices.IsSorted([]int{1, d.From, d.To, lines}) {
			t.Fatalf("%s: %+v in %d lines of\n%s", name, d, lines, source)
		}
		f.Find(d.Name + ".x")
	}
	f.Nested("decoy")
}

func FuzzParse(f *testing.F) {
	for name, source := range samples(f) {
		f.Add(name, source)
	}
	f.Fuzz(func(t *testing.T, name, source string) { checkRanges(t, name, strings.ToValidUTF8(source, "?")) })
}

func BenchmarkParse(b *testing.B) {
	for name, source := range samples(b) {
		source = strings.Repeat(source, 100)
		b.Run(name, func(b *testing.B) {
			b.SetBytes(int64(len(source)))
			for b.Loop() {
				Parse(b.Context(), name, source)
			}
		})
	}
}
