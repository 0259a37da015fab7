package check

import (
	"strings"

	"bungyo/internal/base/text"
)

// A weight says how much a line has to do with a failure.
type weight int

const (
	noise  weight = iota // progress, passes and frames of other people's code
	plain                // anything else
	weak                 // mentions an error, as the logs of passing tests also do
	strong               // a test runner or compiler reports a failure
)

// reach is how many lines after a report of failure are taken to explain it.
var reach = [...]int{weak: 6, strong: 40}

// A lineClassifier weighs lines in order. It sees every line of a large log, so it uses no regexps.
type lineClassifier struct {
	failed map[string]bool // go test -v prints a test's messages before its verdict
	cause  weight
	since  int
	// message says that the last line was part of a pytest message, whose every line is marked.
	message bool
}

// next returns the weight of the report that a line belongs to, and its distance from the start.
func (s *lineClassifier) next(text string) (cause weight, distance int) {
	trimmed := trimIndent(text)
	own, message := s.weigh(trimmed), strings.HasPrefix(text, "E ")
	switch {
	case own == noise:
		if endsReport(trimmed) {
			s.cause = plain
		}
		return noise, 0
	case own == strong && hasAnyPrefix(trimmed, "_", "Traceback", "FAIL "):
		// What follows such a heading is source or frames; the message is a report of its own.
		s.cause = strong
		s.since = reach[strong] / 3
		s.message = false
		return strong, 0
	case message && s.message:
		s.since++
	case own == strong, own == weak && s.cause != strong:
		s.cause = own
		s.since = 0
	case s.since < reach[s.cause]:
		s.since++
	default:
		s.cause = own
		s.since = 0
	}
	s.message = message
	return s.cause, s.since
}

func trimIndent(s string) string {
	for s != "" && (s[0] == ' ' || s[0] == '\t') {
		s = s[1:]
	}
	return s
}

func (s *lineClassifier) weigh(t string) weight {
	switch {
	case t == "":
		return noise
	case strings.HasPrefix(t, "=== ") && !strings.HasSuffix(t, "="):
		if s.failed[t[strings.LastIndexByte(t, ' ')+1:]] && !strings.HasPrefix(t, "=== PAUSE") {
			return strong
		}
		return noise
	case endsReport(t), foreignFrame(t), isBoilerplate(t):
		return noise
	case len(s.failed) > 0 && strings.HasPrefix(t, "Error: "): // go test has its own headings; a program under test printed this
		return weak
	case reportsFailure(t):
		return strong
	case text.ContainsAny(t, "rror", "ERROR", "FAIL", "xception", "fatal"):
		return weak
	}
	return plain
}

// endsReport reports whether a line is a runner's account of something that went well.
func endsReport(t string) bool {
	if t == "" {
		return false
	}
	switch t[0] {
	case '-':
		return hasAnyPrefix(t, "--- PASS", "--- SKIP")
	case '=':
		return hasAnyPrefix(t, "=== RUN", "=== PAUSE", "=== CONT", "=== NAME")
	case 'o', '?', 'P', '[', '#', 'C', 'D', "✓"[0]:
		return hasAnyPrefix(t, "ok ", "?   \t", "PASS", "[INFO]", "# Subtest", "Compiling ", "Download", "✓", "✔")
	}
	isPytestProgress := strings.HasSuffix(t, "%]") && !text.ContainsAny(t, "FAILED", "ERROR")
	return strings.HasSuffix(t, " ... ok") || isPytestProgress
}

func foreignFrame(t string) bool {
	switch t[0] {
	case 'a':
		inNodeLibrary := strings.HasPrefix(t, "at ") && text.ContainsAny(t, "node_modules/", "node:")
		return inNodeLibrary || hasAnyPrefix(t, "at org.junit.", "at java.base/", "at org.apache.maven.", "at /rustc/")
	case '/':
		return text.ContainsAny(t, "/src/runtime/", "/src/testing/") && strings.Contains(t, ".go:")
	}
	inNodeRuntime := t[len(t)-1] == ')' && strings.Contains(t, "(node:")
	return inNodeRuntime || hasAnyPrefix(t, "testing.tRunner", "created by testing.")
}

// isBoilerplate reports whether a line is advice that a tool gives after every failure.
func isBoilerplate(t string) bool {
	if rest, ok := strings.CutPrefix(t, "[ERROR] "); ok {
		return rest == "" ||
			hasAnyPrefix(rest, "To see the full stack", "Re-run Maven", "For more information", "[Help ", "-> [Help ", "Please refer to")
	}
	return hasAnyPrefix(t, "npm error A complete log", "note: run with `RUST_BACKTRACE", "duration_ms: ")
}

// headsTest reports whether a line starts the account of one test.
func headsTest(t string) bool {
	return hasAnyPrefix(t, "--- FAIL: ", "=== RUN ", "=== NAME ", "=== CONT ", "FAIL ", "FAIL: ", "FAILED ", "● ", "not ok ", "✖ ", "---- ") ||
		pytestHeading(t) || strings.HasPrefix(t, "ERROR: test") || text.ContainsAny(t, "<<< FAILURE!", "<<< ERROR!")
}

func pytestHeading(t string) bool {
	return strings.HasPrefix(t, "_") && strings.HasSuffix(t, "_") && strings.HasPrefix(strings.TrimLeft(t, "_"), " ") &&
		!strings.HasPrefix(t, "_ _")
}

func reportsFailure(t string) bool {
	if hasAnyPrefix(t, "--- FAIL", "FAIL ", "FAIL: ", "FAILED ", "panic: ", "fatal error: ", "WARNING: DATA RACE",
		"Traceback", "E   ", "not ok ", "✖ ", "error[", "---- ") {
		return !strings.HasPrefix(t, "---- ") || strings.HasSuffix(t, " stdout ----")
	}
	switch {
	case strings.HasPrefix(t, "● "):
		return t != "● Console"
	case pytestHeading(t):
		return true
	case strings.HasPrefix(t, "thread '"):
		return strings.Contains(t, " panicked at ")
	case strings.HasPrefix(t, "[ERROR] "):
		return text.ContainsAny(t, ".java:[", "<<< ", "Failed to execute goal")
	case strings.HasSuffix(t, "!"):
		return text.ContainsAny(t, "<<< FAILURE!", "<<< ERROR!")
	}
	// AssertionError: …, main.go:3:27: …, or main.ts(3,27): error …
	first, rest, found := strings.Cut(t, ": ")
	if !found || first == "" || strings.IndexByte(first, ' ') >= 0 {
		return false
	}
	if strings.HasSuffix(first, "Error") || strings.HasSuffix(first, "Exception") || strings.HasPrefix(rest, "error") {
		return true
	}
	file, position, _ := strings.Cut(first, ":")
	isLineAndColumn := strings.Contains(position, ":") && strings.Trim(position, "0123456789:") == ""
	return strings.Contains(file, ".") && isLineAndColumn && !hasAnyPrefix(rest, "warning", "note")
}

func failedGoTests(blocks ...string) map[string]bool {
	failed := map[string]bool{}
	for _, block := range blocks {
		for _, after := range strings.Split(block, "--- FAIL: ")[1:] {
			name, _, _ := strings.Cut(after, " ")
			failed[name] = true
		}
	}
	return failed
}

func hasAnyPrefix(s string, prefixes ...string) bool {
	for _, p := range prefixes {
		if s != "" && s[0] == p[0] && strings.HasPrefix(s, p) {
			return true
		}
	}
	return false
}
