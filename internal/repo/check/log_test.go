package check

import (
	"context"
	"fmt"
	"io"
	"math/rand/v2"
	"runtime"
	"strings"
	"testing"
	"unicode/utf8"

	"bungyo/internal/event"
	"bungyo/internal/sandbox"
)

func logOf(output string) *Log {
	var log Log
	_, _ = io.WriteString(&log, output)
	return &log
}

func passes(n int) string {
	var b strings.Builder
	for i := range n {
		fmt.Fprintf(&b, "=== RUN   TestFine%d\n    fine_test.go:9: connecting to the store, attempt %[1]d\n--- PASS: TestFine%[1]d (0.00s)\n", i)
	}
	return b.String()
}

func TestErrorsThatPassingTestsPrintDoNotFillTheExcerpt(t *testing.T) {
	usage := strings.Repeat("Error: a flag is missing\nUsage:\n"+strings.Repeat("      --flag string\n", 15), 40)
	got := logOf("--- FAIL: TestA (0.00s)\n    a_test.go:3: got 4\n" + usage + "FAIL\tcalc\t0.1s\n").Excerpt(6000)
	if !strings.Contains(got, "got 4") {
		t.Errorf("want %q in:\n%s", "got 4", got)
	}
	if !strings.Contains(got, "FAIL\tcalc") {
		t.Errorf("want %q in:\n%s", "FAIL\tcalc", got)
	}
	if len(got) > 2000 {
		t.Errorf("the excerpt has %d bytes, want at most 2000", len(got))
	}
}

func TestShortOutputComesBackWhole(t *testing.T) {
	long := strings.Repeat("word ", 1000)
	for input, want := range map[string]string{
		"":                             "",
		"a\n\n\tb \n":                  "a\n\n\tb \n",
		"no newline":                   "no newline",
		long:                           long,
		passes(20):                     passes(20),
		"\x1b[31mred\x1b[0m\tx\r\n":    "red\tx\n",
		"10%\r50%\r\x1b[Kdone\nnext\r": "done\nnext",
		strings.Repeat("9%\r", maxLine) + "done\n": "done\n",
		"\x1b]0;unfinished title\nvisible\n":       "\nvisible\n",
		`{"Time":"t","Action":"run"}`:              `{"Time":"t","Action":"run"}`,
	} {
		if got := logOf(input).Excerpt(6000); got != want {
			t.Errorf("Excerpt of %q = %q, want %q", input, got, want)
		}
	}
}

func TestExcerptKeepsWhatExplainsTheFailure(t *testing.T) {
	for name, wants := range map[string][]string{
		"go-fail-v":     {"a_test.go:4: Add(1, 2) = 4, want 3", "want -1"},
		"go-build":      {"b_test.go:3:27: undefined: Missing"},
		"go-panic":      {"panic: assignment to entry in nil map", "boom/b_test.go:3"},
		"pytest-fail":   {"E   assert (1 + 3) == 3", "RuntimeError: no db"},
		"unittest-fail": {"AssertionError: 4 != 3", "ValueError: bad"},
		"jest-fail":     {"● calc › adds", "Received: 4"},
		"vitest-fail":   {"expected 4 to be 3"},
		"node-fail":     {"not ok 2 - adds", "actual: 4"},
		"cargo-fail":    {"panicked at src/lib.rs:8:25", "left: 4"},
		"cargo-build":   {"cannot find function `g`", "src/lib.rs:11:10"},
		"maven-fail":    {"expected: <3> but was: <4>", "CalcTest.java:5"},
		"maven-build":   {"cannot find symbol", "class Missing"},
	} {
		for _, n := range []int{100, 8000} { // within the head, and far from either end
			got := logOf(passes(n) + recorded(t, name).output + passes(n) + "the closing line\n").Excerpt(3000)
			for _, want := range append(wants, "lines cut …]", "the closing line") {
				if !strings.Contains(got, want) {
					t.Errorf("%s among %d passes: no %q in\n%s", name, n, want, got)
				}
			}
			if len(got) > 3000 || strings.Contains(got, "--- PASS") {
				t.Errorf("%s among %d passes: too long or noisy:\n%s", name, n, got)
			}
		}
	}
}

func TestExcerptPassesOverToleratedFailures(t *testing.T) {
	tolerant := event.Acceptance{NoNewFailures: true}
	for _, tt := range []struct{ name, fresh, want, tolerated string }{
		{"go-fail-v", "minus_one", "want -1", "Add(1, 2) = 4"},
		{"pytest-fail", "test_add", "E   assert (1 + 3) == 3", "no db"},
		{"unittest-fail", "test_add", "4 != 3", "ValueError: bad"},
		{"jest-fail", "top level", "boom", "Received: 4"},
		{"maven-fail", "errs", "IllegalStateException: boom", "opentest4j"},
	} {
		rec := recorded(t, tt.name)
		rec.output = strings.Repeat("building\n", 500) + rec.output
		baseline := rec.replacing(tt.fresh, "other").judge(t, tolerant, nil)
		if got := rec.judge(t, tolerant, &baseline).Log.Excerpt(3000); !strings.Contains(got, tt.want) || strings.Contains(got, tt.tolerated) {
			t.Errorf("%s: want %q and no %q in:\n%s", tt.name, tt.want, tt.tolerated, got)
		}
	}
}

func TestLoggedErrorsDoNotCrowdOutAFailure(t *testing.T) {
	chatter := strings.Repeat("level=ERROR msg=retrying\n", 60000)
	got := logOf(chatter + "--- FAIL: TestA (0.00s)\n    a_test.go:3: got 4\n" + chatter).Excerpt(2000)
	if !strings.Contains(got, "a_test.go:3: got 4") {
		t.Error(got)
	}
}

func TestOutputWithNoFailureKeepsBothEnds(t *testing.T) {
	var b strings.Builder
	for i := range 200000 {
		fmt.Fprintln(&b, "row", i)
	}
	got := logOf(b.String()).Excerpt(1000)
	head, rest, _ := strings.Cut(got, "[… ")
	var cut int
	_, _ = fmt.Sscan(rest, &cut)
	if !strings.HasPrefix(head, "row 0\nrow 1\n") {
		t.Errorf("the excerpt lacks the first rows:\n%s", got)
	}
	if !strings.HasSuffix(got, "row 199999\n") {
		t.Errorf("the excerpt lacks the last row:\n%s", got)
	}
	if rows := strings.Count(got, "row") + cut; rows != 200000 {
		t.Errorf("rows shown and cut = %d, want 200000", rows)
	}
	if len(got) < 900 {
		t.Errorf("the excerpt has %d bytes, want at least 900", len(got))
	}
}

func TestCutsAreSafeWhereverTheyFall(t *testing.T) {
	const token = "Zq81+made/up.token=Kx"
	random := rand.New(rand.NewPCG(1, 2))
	pieces := []string{token + " ", `"` + token + `",`, "日本語 ", "\x1b[1mbold\x1b[0m ", "error: ", "x "}
	for range 40 {
		var b strings.Builder
		for range 1 + random.IntN(6) {
			for range random.IntN(1 << random.IntN(15)) {
				b.WriteString(pieces[random.IntN(len(pieces))])
			}
			b.WriteString("\n")
		}
		var log Log
		for rest := b.String(); rest != ""; {
			n := min(len(rest), 1+random.IntN(9000))
			_, _ = io.WriteString(&log, rest[:n])
			rest = rest[n:]
		}
		if log.Text() != logOf(b.String()).Text() {
			t.Fatal("the text depends on how the writes fell")
		}
		limit := 200 + random.IntN(5000)
		excerpt := log.Excerpt(limit)
		for _, got := range []string{log.Text(), excerpt} {
			if left := strings.ReplaceAll(got, token, ""); strings.ContainsAny(left, "ZqK+=\x1b") || !utf8.ValidString(got) {
				t.Fatalf("a cut left part of a token, character or escape sequence:\n%s", excerpt)
			}
		}
		if len(excerpt) > limit {
			t.Fatalf("%d bytes, over the limit of %d", len(excerpt), limit)
		}
	}
}

// hugeCheck prints megabytes of passes with one 5 MB line among them, and fails at the end. It
// calls midway while all that the log holds is in use.
func hugeCheck(t testing.TB, megabytes int, midway func()) Result {
	block, word := []byte(passes(300)), []byte(strings.Repeat("x", 32<<10))
	r, err := Run(t.Context(), func(_ context.Context, _ string, w io.Writer) (sandbox.Result, error) {
		blocks := (megabytes - 5) << 20 / len(block)
		for i := range blocks {
			_, _ = w.Write(block)
			if i != blocks/2 {
				continue
			}
			for j := range 160 {
				_, _ = w.Write(word)
				if j == 80 {
					_, _ = io.WriteString(w, "nee")
					_, _ = io.WriteString(w, "dle")
				}
			}
			midway()
			_, _ = io.WriteString(w, "\n")
		}
		_, err := io.WriteString(w, "=== RUN   TestEnd\n    end_test.go:7: got 4, want 3\n--- FAIL: TestEnd (0.00s)\nFAIL\nFAIL\tm\t9.1s\n")
		return sandbox.Result{ExitCode: 1}, err
	}, event.Acceptance{Command: "go test -v", Expect: "xneedlex"}, nil)
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func TestAHugeLogCostsLittleMemoryAndKeepsItsFailure(t *testing.T) {
	heap := func() int {
		var m runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&m)
		return int(m.HeapAlloc)
	}
	before, grown := heap(), 0
	r := hugeCheck(t, 200, func() { grown = heap() - before })
	if grown = max(grown, heap()-before); grown > 3<<20 {
		t.Errorf("the heap grew by %d bytes", grown)
	}
	excerpt := r.Log.Excerpt(4000)
	if r.Summary != "fail: TestEnd" {
		t.Errorf("summary = %q, want fail: TestEnd", r.Summary)
	}
	if !strings.Contains(excerpt, "end_test.go:7: got 4, want 3") {
		t.Errorf("want %q in:\n%s", "end_test.go:7: got 4, want 3", excerpt)
	}
	if !strings.Contains(excerpt, "lines cut") {
		t.Errorf("want %q in:\n%s", "lines cut", excerpt)
	}
	if !r.Log.watch.sawExpected() || len(r.Log.Text()) > 1<<20 {
		t.Errorf("saw the expected text: %v; kept %d bytes; want true and at most 1 MiB", r.Log.watch.sawExpected(), len(r.Log.Text()))
	}
}

func BenchmarkRun200MB(b *testing.B) {
	b.SetBytes(200 << 20)
	for b.Loop() {
		hugeCheck(b, 200, func() {}).Log.Excerpt(6000)
	}
}

func FuzzOutput(f *testing.F) {
	for name := range strings.FieldsSeq("go-fail-json pytest-fail-q unittest-fail jest-fail node-fail-spec cargo-fail-q maven-dep") {
		f.Add(recorded(f, name).output, uint16(500))
	}
	f.Fuzz(func(t *testing.T, output string, limit uint16) {
		r := recording{"npm test", output, 1}.result(t)
		got := r.Log.Excerpt(int(limit))
		if len(got) > int(limit) {
			t.Errorf("the excerpt has %d bytes, want at most %d", len(got), limit)
		}
		if !utf8.ValidString(got) {
			t.Errorf("the excerpt is not valid UTF-8: %q", got)
		}
		if r.Verdict == Passed {
			t.Errorf("a failing command passed: %q", r.Summary)
		}
		if strings.ContainsAny(r.Summary, "\n\x1b") {
			t.Errorf("the summary holds a line break or an escape: %q", r.Summary)
		}
	})
}
