package tools

import (
	"fmt"
	"hash/crc32"
	"io"
	"slices"
	"strings"
	"sync"

	"bungyo/internal/base/blob"
	"bungyo/internal/repo/check"
	"bungyo/internal/repo/source"
)

const (
	logPrefix = "log:"
	keptLogs  = 8
)

// Logs keeps the output of the latest commands, so that a model which was given
// an excerpt can read the rest. The zero value is ready.
//
// A log's number is derived from its text. So a number from before a resume
// cannot name the output of a later command.
type Logs struct {
	mu   sync.Mutex
	kept []keptLog // oldest first
}

type keptLog struct{ number, text string }

// Excerpt returns at most about limit bytes of a log and, if that is not all of
// it, the ref of the rest.
func (l *Logs) Excerpt(log *check.Log, limit int) string {
	return l.cut(log, limit, (*check.Log).Excerpt)
}

// Output is [Logs.Excerpt] for any command. What does not report a failure keeps its start and its end.
func (l *Logs) Output(log *check.Log, failed bool, limit int) string {
	if log.ShowsFailure(failed) {
		return l.Excerpt(log, limit)
	}
	return l.cut(log, limit, (*check.Log).Ends)
}

func (l *Logs) cut(log *check.Log, limit int, shorten func(*check.Log, int) string) string {
	raw := log.Text()
	whole := blob.Mask(raw)
	if whole != raw {
		log = &check.Log{}
		_, _ = io.WriteString(log, whole) // it never fails
	}
	excerpt := shorten(log, limit)
	if len(whole) <= limit {
		return excerpt
	}
	return fmt.Sprintf("%s\n[For more, read %s or %[2]s:FROM-TO; it has %d lines.]",
		strings.TrimSuffix(excerpt, "\n"), l.Keep(whole), strings.Count(whole, "\n"))
}

// Keep holds on to a text, and returns its ref.
func (l *Logs) Keep(text string) (ref string) {
	number := fmt.Sprintf("%06d", crc32.ChecksumIEEE([]byte(text))%1_000_000)
	l.mu.Lock()
	defer l.mu.Unlock()
	l.kept = slices.DeleteFunc(l.kept, func(k keptLog) bool { return k.number == number })
	l.kept = append(l.kept, keptLog{number: number, text: text})
	l.kept = slices.Delete(l.kept, 0, max(0, len(l.kept)-keptLogs))
	return logPrefix + number
}

func (l *Logs) resolve(text string) ([]source.Excerpt, error) {
	ref, err := source.ParseRef(strings.TrimPrefix(text, logPrefix))
	if err != nil {
		return nil, err
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	i := slices.IndexFunc(l.kept, func(k keptLog) bool { return k.number == ref.Path })
	if i < 0 {
		return nil, fmt.Errorf("%s is not kept; run the command again", text)
	}
	ref.Path = logPrefix + ref.Path
	return source.Lines(ref, l.kept[i].text)
}
