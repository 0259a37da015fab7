package check

import (
	"bytes"
	"hash"
	"hash/fnv"
	"strings"

	"bungyo/internal/base/ascii"
	"bungyo/internal/repo/check/testlog"
)

// A watcher reads all of a check's output, to learn what the few lines that a Log keeps cannot show. A nil watcher
// lets everything pass.
type watcher struct {
	tests testlog.Parser

	expect []byte
	window []byte // text not yet searched for expect
	found  bool

	digest  uint64 // a sum of lines, since parallel tests print in any order
	hash    hash.Hash64
	scratch []byte
}

func newWatcher(expect string) *watcher {
	expect = strings.ReplaceAll(expect, "\r\n", "\n")
	return &watcher{expect: []byte(expect), found: expect == "", hash: fnv.New64a()}
}

func (w *watcher) text(text string) {
	if w == nil || w.found {
		return
	}
	w.window = append(w.window, text...)
	if len(w.window) > maxLine+len(w.expect) {
		w.found = w.sawExpected()
		w.window = w.window[:copy(w.window, w.window[len(w.window)-len(w.expect):])]
	}
}

func (w *watcher) sawExpected() bool { return w.found || bytes.Contains(w.window, w.expect) }

func (w *watcher) line(text string) (string, bool) {
	if w == nil {
		return text, true
	}
	text, ok := w.tests.Line(text)
	if ok {
		w.scratch = appendSteady(w.scratch[:0], strings.TrimSuffix(text, "(cached)"))
		w.hash.Reset()
		w.hash.Write(w.scratch)
		w.digest += w.hash.Sum64()
	}
	return text, ok
}

// appendSteady appends a line without what differs between two runs of the same code. Other
// numbers stay, because a test that fails with a new value is making progress.
func appendSteady(out []byte, line string) []byte {
	if hasAnyPrefix(trimIndent(line), "duration_ms", "# duration_ms", "ℹ duration_ms", "Time: ", "Duration ") {
		return out
	}
	from := 0
	for i := 0; i < len(line); i++ {
		if !ascii.IsDigit(line[i]) {
			continue
		}
		end, varies := numberAt(line, i)
		if varies {
			out, from = append(out, line[from:i]...), end
		}
		i = end - 1
	}
	return append(out, line[from:]...)
}

// numberAt returns where the number at i ends, and whether it is a time, an address or an id.
func numberAt(line string, i int) (end int, varies bool) {
	before := line[:i]
	if strings.HasPrefix(line[i:], "0x") {
		end = len(line) - len(strings.TrimLeft(line[i+2:], "0123456789abcdef"))
		return end, end-i > 8
	}
	separators := 0
	for end = i; end < len(line); end++ {
		if c := line[end]; !ascii.IsDigit(c) {
			if end+1 == len(line) || !ascii.IsDigit(line[end+1]) || strings.IndexByte(".:-/_T", c) < 0 {
				break
			}
			separators++
		}
	}
	after := strings.TrimPrefix(line[end:], " ")
	precedesTime := len(after) > 2 && after[2] == ':'
	// A time of day, the date before one, or a host and port.
	isTimeOrAddress := strings.Contains(line[i:end], ":") || precedesTime
	if separators >= 2 && end-i >= 8 && isTimeOrAddress {
		return end, true
	}
	if hasAnyPrefix(after, "seconds", "ms", "µs", "ns", "s") {
		if rest := strings.TrimLeft(after, "abcdefghijklmnopqrstuvwxyzµ"); len(after)-len(rest) <= 3 || strings.HasPrefix(after, "seconds") {
			return len(line) - len(rest), true
		}
	}
	inTempDir := end-i >= 6 && strings.Contains(before[strings.LastIndexByte(before, ' ')+1:], "/")
	return end, inTempDir || labelsID(before)
}

// labelsID spells out its cases because comparing with a constant is several times faster.
func labelsID(s string) bool {
	return strings.HasSuffix(s, "goroutine ") || strings.HasSuffix(s, "pytest-") || strings.HasSuffix(s, "localhost:") ||
		strings.HasSuffix(s, "' (") || strings.HasSuffix(s, "(node:") || strings.HasSuffix(s, "seed=") || strings.HasSuffix(s, "pid ")
}
