package testlog

import (
	"maps"
	"slices"
	"strconv"
	"strings"
)

// goTest reads go test, which names a package only after its tests. With -json packages
// interleave, and each line carries its own.
type goTest struct {
	open map[string]*goPackage
	// lastFAIL says that go's own last line was FAIL. If the output was piped through tail, that may be the only sign
	// of a failure.
	lastFAIL bool
}

type goPackage struct {
	failed   []string
	passed   int
	verbose  bool
	finished bool // the test binary reached its own last line
}

// goEvent unwraps a line of go test -json. It avoids a JSON decoder, which is several times too
// slow for a large log; go's encoder writes only escapes that Go strings have too.
func goEvent(line string) (output, pkg string, ok bool) {
	startsAsEvent := strings.HasPrefix(line, `{"Time":"`) || strings.HasPrefix(line, `{"ImportPath":"`)
	if !startsAsEvent || !strings.Contains(line, `","Action":"`) {
		return line, "", true
	}
	field := func(key string) (string, bool) {
		_, rest, _ := strings.Cut(line, key)
		quoted, _ := strconv.QuotedPrefix(rest)
		value, err := strconv.Unquote(quoted)
		return value, err == nil
	}
	if output, ok = field(`,"Output":`); ok {
		pkg, _ = field(`,"Package":`)
	}
	return strings.TrimSuffix(output, "\n"), pkg, ok
}

func (g *goTest) pkg(key string) *goPackage {
	if g.open[key] == nil {
		if g.open == nil || len(g.open) > maxFailures {
			g.open = map[string]*goPackage{}
		}
		g.open[keep(key)] = &goPackage{}
	}
	return g.open[key]
}

func (g *goTest) line(t *tally, key, line, trimmed string) {
	switch {
	case strings.HasPrefix(line, "=== RUN "):
		g.pkg(key).verbose = true
	case strings.HasPrefix(line, "--- PASS: "):
		if !strings.Contains(line, "/") {
			g.pkg(key).passed++
		}
	case line == "FAIL":
		g.lastFAIL = t.totalled
		if p := g.open[key]; p != nil {
			p.finished = true
		}
	case strings.HasPrefix(line, "ok  \t"):
		p := g.pkg(key)
		g.lastFAIL = false
		t.total(p.passed, 0)
		// Benchmarks alone also end in a plain ok.
		ranUnnamed := !p.verbose && !strings.HasSuffix(line, "[no tests to run]")
		t.uncounted = t.uncounted || ranUnnamed
		delete(g.open, key)
	case strings.HasPrefix(line, "?   \t"), strings.HasPrefix(line, "\t") && strings.HasSuffix(line, "\t\tcoverage: 0.0% of statements"),
		line == "no packages to test":
		t.total(0, 0)
	case strings.HasPrefix(line, "FAIL\t"):
		name, _, _ := strings.Cut(line[len("FAIL\t"):], "\t")
		switch p := g.pkg(key); {
		case strings.HasSuffix(name, " failed]"):
			t.crash("the build failed")
		case !p.finished || len(p.failed) == 0:
			t.crash("a test binary panicked or exited early")
		}
		g.close(t, key, name)
	default:
		// The marker follows on the same line if a test printed without ending one.
		before, rest, found := strings.Cut(trimmed, "--- FAIL: ")
		if !found {
			return
		}
		name, _, timed := strings.Cut(rest, " (")
		logged := line != trimmed && (before != "" || !strings.Contains(name, "/"))
		if p := g.pkg(key); timed && !logged && len(p.failed) <= maxFailures {
			p.failed = append(p.failed, keep(name))
		}
	}
}

// close records a failed package. A test that failed through its subtests is named by them.
func (g *goTest) close(t *tally, key, name string) {
	p := g.pkg(key)
	ran, leaves := p.passed, 0
	for i, test := range p.failed {
		if p.verbose && !strings.Contains(test, "/") {
			ran++
		}
		// A parent is next to its subtests: before them in plain output, after them in JSON.
		if !slices.ContainsFunc(
			p.failed[max(0, i-1):min(i+2, len(p.failed))],
			func(other string) bool { return strings.HasPrefix(other, test+"/") },
		) {
			t.fail(name, test)
			leaves++
		}
	}
	t.total(ran, leaves)
	t.uncounted = t.uncounted || !p.verbose
	delete(g.open, key)
}

func (g *goTest) finish(t *tally) {
	if g.lastFAIL && t.failed == 0 {
		t.crash("go test reports a failure")
	}
	for _, key := range slices.Sorted(maps.Keys(g.open)) {
		if len(g.open[key].failed) > 0 {
			t.stop("the output ends early")
			g.close(t, key, key)
		}
	}
}
