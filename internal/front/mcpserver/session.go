package mcpserver

import (
	"cmp"
	"errors"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"bungyo/internal/base/text"
	"bungyo/internal/session"
)

// linger is how long an unused session stays open, with its copies ready, for the client's next call.
const linger = time.Minute

// A servedSession is one session as the client uses it. A client may stay for days, so the
// session is open only while it is in use: `bungyo undo` needs it free.
type servedSession struct {
	server    *server
	questions *questions
	session   atomic.Pointer[string] // its id, once it has one
	delegated atomic.Bool            // a brief was sent to it, in this process or before

	mu     sync.Mutex
	memory *session.ClientMemory
	run    *session.Served // nil while it is closed; those who have entered may use it unlocked
	users  int
	idle   *time.Timer
	// finished says that the run is over once nobody is using it, and failure why, if it went wrong.
	finished bool
	failure  error
	// live are the jobs that have not been collected, oldest first, and count the session's jobs.
	live  []*job
	count int
}

func (s *server) newSession() *servedSession {
	return &servedSession{server: s, questions: &questions{unsent: make(chan struct{}, 1)}}
}

func (s *servedSession) name() string { return *cmp.Or(s.session.Load(), new("")) }

// enter keeps the session open until leave is called.
func (s *servedSession) enter(req *mcp.CallToolRequest) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.run == nil {
		if err := s.open(req); err != nil {
			return err
		}
	}
	s.users++
	return nil
}

func (s *servedSession) open(req *mcp.CallToolRequest) error {
	options, err := s.server.sessionOptions()
	if err != nil {
		return err
	}
	options.Resume = s.name()
	options.Ask = s.questions.asker(req)
	options.Title = "over MCP, for " + text.Line(cmp.Or(clientName(req), "a client"), 40)
	limit := s.server.client.limits(req).bytes * 7 / 8 // a page of a diff leaves room for what comes with it
	s.memory = cmp.Or(s.memory, session.NewClientMemory())
	run, err := session.OpenServed(s.server.life, options, s.memory, limit)
	if err != nil {
		return err
	}
	count, err := run.CountJobs()
	if err != nil {
		return errors.Join(err, run.End(s.server.life, err))
	}
	s.run = run
	s.count = count
	s.finished = false
	s.failure = nil
	s.session.Store(new(run.ID()))
	s.delegated.Store(len(run.Delegations()) > 0)
	return nil
}

func (s *servedSession) leave() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.leaveLocked()
}

func (s *servedSession) leaveLocked() {
	s.users--
	if s.users > 0 {
		return
	}
	if s.idle != nil {
		s.idle.Stop()
	}
	if s.finished {
		s.endOrWarn()
		return
	}
	s.idle = time.AfterFunc(linger, func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.endOrWarn()
	})
}

// endOrWarn ends the run, unless it is in use.
func (s *servedSession) endOrWarn() {
	if err := s.end(); err != nil {
		s.server.feed.warn("closing session " + s.name() + ": " + err.Error())
	}
}

func (s *servedSession) end() error {
	run := s.run
	if run == nil || s.users > 0 {
		return nil
	}
	s.run = nil
	return run.End(s.server.life, s.failure)
}

// delegation returns the first delegation that matches, or the zero value.
func (s *servedSession) delegation(match func(session.ServedDelegation) bool) (found session.ServedDelegation) {
	all := s.run.Delegations()
	if i := slices.IndexFunc(all, match); i >= 0 {
		found = all[i]
	}
	return found
}
