package tools

import (
	"fmt"
	"strconv"
	"strings"
	"sync"

	"bungyo/internal/check"
	"bungyo/internal/source"
)

const (
	logPrefix = "log:"
	keptLogs  = 8
)

// Logs keeps the output of the latest commands, so that a model which was given
// an excerpt can read the rest. The zero value is ready.
type Logs struct {
	mu    sync.Mutex
	count int
	kept  [keptLogs]string
}

// Excerpt returns at most about limit bytes of a log and, if that is not all of
// it, the ref of the rest.
func (l *Logs) Excerpt(log *check.Log, limit int) string {
	excerpt, whole := log.Excerpt(limit), log.Text()
	if len(whole) <= limit {
		return excerpt
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.count++
	l.kept[l.count%keptLogs] = whole
	return fmt.Sprintf("%s\n[For more, read %s%d or %[2]s%[3]d:FROM-TO; it has %d lines.]",
		strings.TrimSuffix(excerpt, "\n"), logPrefix, l.count, strings.Count(whole, "\n"))
}

func (l *Logs) resolve(text string) ([]source.Excerpt, error) {
	ref, err := source.ParseRef(strings.TrimPrefix(text, logPrefix))
	if err != nil {
		return nil, err
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	n, _ := strconv.Atoi(ref.Path)
	if n < 1 || n > l.count || n <= l.count-keptLogs {
		return nil, fmt.Errorf("%s is not kept; run the command again", text)
	}
	e := source.Excerpt{Path: logPrefix + ref.Path, Text: l.kept[n%keptLogs]}
	all := lines(e)
	e.Total = len(all)
	e.From, e.To = min(max(ref.From, 1), e.Total), e.Total
	if ref.To >= e.From {
		e.To = min(ref.To, e.Total)
	}
	e.Text = strings.Join(all[e.From-1:e.To], "\n") + "\n"
	return []source.Excerpt{e}, nil
}
