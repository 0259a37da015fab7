package check

import (
	"bytes"
	"strings"
	"sync"

	"bungyo/internal/repo/check/testlog"
)

// A Log keeps a command's output in bounded memory: the head, the tail, and the lines between
// them that explain failures. Escape sequences and overwritten progress are left out. The zero
// value is ready, a nil Log reads as empty, and it is safe for concurrent use.
type Log struct {
	mu    sync.Mutex
	split splitter
	watch *watcher // nil unless the output is a check's
	focus []string // if some failures are tolerated, the names of the others

	head         string
	saved        []line // from between head and older
	older, newer []byte // the tail, in two blocks so that it rolls without copying
	olderAt      int    // the index of older's first line
	sifter       lineClassifier
	spent        [strong + 1]int // bytes saved, by the weight of their cause
}

const (
	blockSize = 192 << 10 // of the head and of each block of the tail
	savedSize = 192 << 10 // for each weight
	lineCost  = 32        // the memory that a saved line takes beside its text
)

// A line is one line of output and its index there.
type line struct {
	at   int
	text string
}

// Write implements [io.Writer]. It never fails.
func (l *Log) Write(p []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.split.write(string(p), l.watch.text, l.add)
	return len(p), nil
}

func (l *Log) add(text string) {
	text, ok := l.watch.line(text)
	if !ok {
		return
	}
	l.newer = append(append(l.newer, text...), '\n')
	if len(l.newer) < blockSize {
		return
	}
	leaving := string(l.older)
	if l.head == "" {
		l.head = leaving
	} else {
		l.save(leaving)
	}
	l.olderAt += strings.Count(leaving, "\n")
	l.older, l.newer = l.newer, l.older[:0]
}

// save keeps what explains a failure from a block that is leaving the tail.
func (l *Log) save(block string) {
	if l.spent[strong] > savedSize {
		return
	}
	l.sifter.failed = failedGoTests(block, string(l.newer))
	at := l.olderAt
	for text := range strings.SplitSeq(block[:len(block)-1], "\n") {
		if cause, _ := l.sifter.next(text); cause >= weak && l.spent[cause] <= savedSize {
			text = strings.Clone(clip(text, 4<<10))
			l.spent[cause] += len(text) + lineCost
			l.saved = append(l.saved, line{at, text})
		}
		at++
	}
}

// lines returns all that was kept, and whether the output ends within a line.
func (l *Log) lines() (kept []line, unfinished bool) {
	if l == nil {
		return nil, false
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	add := func(at int, block string) {
		for text := range strings.Lines(block) {
			kept = append(kept, line{at, strings.TrimSuffix(text, "\n")})
			at++
		}
	}
	add(0, l.head)
	kept = append(kept, l.saved...)
	rest := l.split.rest()
	add(l.olderAt, string(l.older)+string(l.newer)+rest)
	return kept, rest != ""
}

// Text returns all that was kept, which is at most about 1 MB, with a note at each gap.
func (l *Log) Text() string {
	lines, unfinished := l.lines()
	return whole(lines, unfinished)
}

func whole(lines []line, unfinished bool) string {
	all := render(lines, 0)
	if unfinished {
		return strings.TrimSuffix(all, "\n")
	}
	return all
}

// A watcher reads all of a check's output, to learn what the few lines that a Log keeps cannot show. A nil watcher
// lets everything pass.
type watcher struct {
	tests testlog.Parser

	expect []byte
	window []byte // text not yet searched for expect
	found  bool
}

func newWatcher(expect string) *watcher {
	expect = strings.ReplaceAll(expect, "\r\n", "\n")
	return &watcher{expect: []byte(expect), found: expect == ""}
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
	return w.tests.Line(text)
}
