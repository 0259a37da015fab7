package tools

import (
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"strings"
	"sync"

	"bungyo/internal/event"
	"bungyo/internal/repo/source"
)

const (
	heading = "=== "
	// Saying that fewer lines were skipped would cost as much as sending them.
	minSkipped = 6
)

func lines(e source.Excerpt) []string { return strings.Split(strings.TrimSuffix(e.Text, "\n"), "\n") }

func render(e source.Excerpt, numbered bool) string {
	if e.Text == "" {
		return heading + e.Path + " is empty\n"
	}
	var out strings.Builder
	fmt.Fprintf(&out, "%s%s:%d-%d of %d\n", heading, e.Path, e.From, e.To, e.Total)
	for i, line := range lines(e) {
		if numbered {
			fmt.Fprintf(&out, "%d\t", e.From+i)
		}
		out.WriteString(line + "\n")
	}
	return out.String()
}

// Seen knows which lines of which files a model has been shown. It learns that
// from the quotes of the conversation's messages, so it is right after a resume too.
// The zero value is ready, and it is safe for concurrent use.
type Seen struct {
	mu      sync.Mutex
	sums    map[position]uint32 // the CRC-32 of each line
	learned int                 // messages
}

type position struct {
	path string
	line int
}

// Learn takes in the messages that are new since it was last called.
func (s *Seen) Learn(conversation []event.Message) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, m := range conversation[s.learned:] {
		for _, quote := range m.Quotes {
			s.add(quote)
		}
	}
	s.learned = len(conversation)
}

func (s *Seen) add(quote event.Quote) {
	if s.sums == nil {
		s.sums = map[position]uint32{}
	}
	for i := range len(quote.Sums) / crc32.Size {
		s.sums[position{quote.Path, quote.From + i}] = binary.BigEndian.Uint32(quote.Sums[i*crc32.Size:])
	}
}

// note marks an excerpt as seen, and returns the quote that stands for it in a message.
func (s *Seen) note(e source.Excerpt) event.Quote {
	quote := event.Quote{Path: e.Path, From: e.From}
	for _, line := range lines(e) {
		quote.Sums = binary.BigEndian.AppendUint32(quote.Sums, crc32.ChecksumIEEE([]byte(line)))
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.add(quote)
	return quote
}

// run counts the lines, from the first on, that were shown with this text at this place.
func (s *Seen) run(path string, from int, lines []string) int {
	s.mu.Lock()
	defer s.mu.Unlock()
	for n, line := range lines {
		if sum, shown := s.sums[position{path, from + n}]; !shown || sum != crc32.ChecksumIEEE([]byte(line)) {
			return n
		}
	}
	return len(lines)
}

func (s *Seen) has(e source.Excerpt) bool {
	all := lines(e)
	return s.run(e.Path, e.From, all) == len(all)
}

// render writes an excerpt with a note in place of each long run of seen lines.
func (s *Seen) render(e source.Excerpt) string {
	all := lines(e)
	var out strings.Builder
	start := 0
	flush := func(end int) {
		if end > start {
			part := e
			part.From = e.From + start
			part.To = e.From + end - 1
			part.Text = strings.Join(all[start:end], "\n") + "\n"
			out.WriteString(render(part, false))
		}
	}
	for i := 0; i < len(all); i++ {
		if n := s.run(e.Path, e.From+i, all[i:]); n >= minSkipped {
			flush(i)
			fmt.Fprintf(&out, "[%s:%d-%d is as you saw it.]\n", e.Path, e.From+i, e.From+i+n-1)
			start = i + n
			i = start - 1
		}
	}
	if start == 0 {
		return render(e, false)
	}
	flush(len(all))
	return out.String()
}
