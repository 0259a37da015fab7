package tools

import (
	"fmt"
	"hash/maphash"
	"strconv"
	"strings"
	"sync"

	"bungyo/internal/event"
	"bungyo/internal/lazy"
	"bungyo/internal/source"
)

const (
	heading = "=== "
	// Saying that fewer lines were skipped would cost as much as sending them.
	minSkipped = 6
)

var (
	headingLine = lazy.Regexp(`^` + heading + `(.+):(\d+)-(\d+) of \d+$`)
	lineSeed    = maphash.MakeSeed()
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
// from the conversation itself, so it is right after a resume too.
// The zero value is ready, and it is safe for concurrent use.
type Seen struct {
	mu      sync.Mutex
	files   map[string]map[int]uint64 // by path and line number
	learned int                       // messages
}

// Learn takes in the messages that are new since it was last called.
func (s *Seen) Learn(conversation []event.Message) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, m := range conversation[s.learned:] {
		if m.From == event.Assistant || !strings.Contains(m.Text, heading) {
			continue
		}
		all := strings.Split(m.Text, "\n")
		for i := 0; i < len(all); i++ {
			if !strings.HasPrefix(all[i], heading) {
				continue
			}
			if match := headingLine().FindStringSubmatch(all[i]); match != nil {
				from, _ := strconv.Atoi(match[2])
				to, _ := strconv.Atoi(match[3])
				n := max(0, min(to-from+1, len(all)-i-1))
				s.add(match[1], from, all[i+1:i+1+n])
				i += n
			}
		}
	}
	s.learned = len(conversation)
}

func (s *Seen) add(path string, from int, lines []string) {
	if s.files == nil {
		s.files = map[string]map[int]uint64{}
	}
	if s.files[path] == nil {
		s.files[path] = map[int]uint64{}
	}
	for i, line := range lines {
		s.files[path][from+i] = maphash.String(lineSeed, line)
	}
}

func (s *Seen) note(e source.Excerpt) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.add(e.Path, e.From, lines(e))
}

// run counts the lines, from the first on, that were shown with this text at this place.
func (s *Seen) run(path string, from int, lines []string) int {
	s.mu.Lock()
	defer s.mu.Unlock()
	n := 0
	for n < len(lines) && s.files[path][from+n] == maphash.String(lineSeed, lines[n]) {
		n++
	}
	return n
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
			part.From, part.To, part.Text = e.From+start, e.From+end-1, strings.Join(all[start:end], "\n")+"\n"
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
