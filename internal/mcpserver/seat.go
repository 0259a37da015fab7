package mcpserver

import (
	"cmp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"bungyo/internal/delegation"
	"bungyo/internal/orchestrator"
	"bungyo/internal/session"
	"bungyo/internal/text"
)

// linger is how long an unused session stays open, with its copies ready, for the host's next call.
const linger = time.Minute

// A seat is the host's place at one session. A host may stay for days, so the
// session is open only while it is in use: `bungyo undo` needs it free.
type seat struct {
	*server
	session   atomic.Pointer[string] // its id, once it has one
	delegated atomic.Bool            // a brief was sent to it, in this process or before

	mu    sync.Mutex
	desk  *orchestrator.Desk
	host  *session.Host // nil while it is closed; those who have entered may use it unlocked
	users int
	idle  *time.Timer
	// finished says that the run is over once nobody is using it, and failure why, if it went wrong.
	finished bool
	failure  error
	// live are the jobs that have not been collected, oldest first, and count the session's jobs.
	live  []*job
	count int
}

func (s *seat) name() string { return *cmp.Or(s.session.Load(), new("")) }

func (s *seat) is(prefix string) bool { return strings.HasPrefix(s.name(), prefix) }

// enter keeps the session open until leave is called.
func (s *seat) enter(req *mcp.CallToolRequest) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.host == nil {
		if err := s.open(req); err != nil {
			return err
		}
	}
	s.users++
	return nil
}

func (s *seat) open(req *mcp.CallToolRequest) error {
	options, err := s.sessionOptions()
	if err != nil {
		return err
	}
	options.Resume, options.Title = s.name(), "over MCP, for "+text.Line(cmp.Or(clientName(req), "a host"), 40)
	// A page of a diff leaves room for what comes with it.
	s.desk = cmp.Or(s.desk, orchestrator.NewDesk(nil, nil, s.client.limit(req)*7/8))
	host, err := session.OpenHost(s.life, options, s.desk)
	if err != nil {
		return err
	}
	receipts, err := host.Record.Checkpoints(receiptPrefix)
	if err != nil {
		return cmp.Or(err, host.End(s.life, err))
	}
	s.host, s.count, s.finished, s.failure = host, len(receipts), false, nil
	s.session.Store(new(host.Name))
	s.delegated.Store(len(host.Summaries()) > 0)
	return nil
}

func (s *seat) leave() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.leaveLocked()
}

func (s *seat) leaveLocked() {
	if s.users--; s.users > 0 {
		return
	}
	if s.idle != nil {
		s.idle.Stop()
	}
	if s.finished {
		s.rest()
		return
	}
	s.idle = time.AfterFunc(linger, func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.rest()
	})
}

// rest ends the run, unless it is in use.
func (s *seat) rest() {
	if err := s.end(); err != nil {
		s.feed.warn("closing session " + s.name() + ": " + err.Error())
	}
}

// close ends the run for good.
func (s *seat) close() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.end()
}

func (s *seat) end() error {
	host := s.host
	if host == nil || s.users > 0 {
		return nil
	}
	s.host = nil
	return host.End(s.life, s.failure)
}

// summary returns the first delegation that matches, or the zero value.
func (s *seat) summary(match func(delegation.Summary) bool) (found delegation.Summary) {
	all := s.host.Summaries()
	if i := slices.IndexFunc(all, match); i >= 0 {
		found = all[i]
	}
	return found
}
