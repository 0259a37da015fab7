package delegation

import (
	"context"
	"slices"
	"strings"
	"sync"

	"bungyo/internal/agent"
	"bungyo/internal/agent/tools"
	"bungyo/internal/event"
	"bungyo/internal/repo/workspace"
	"bungyo/internal/sandbox"
)

// A Scratch is a throwaway copy of a delegation's tree, or of the head, and the box of the commands that run there.
// It lasts from one command to the next, and is not safe for concurrent use.
type Scratch struct {
	manager *Manager
	id      string
	tree    workspace.Tree  // what the copy was made of
	copy    *workspace.Copy // nil until it is first needed
	box     sandbox.Box
	shared  bool // its ports are open to the user
}

// Scratch returns one of the head, which the caller must close.
func (m *Manager) Scratch() *Scratch { return &Scratch{manager: m} }

// Close ends what runs in the copy, and throws that away.
func (s *Scratch) Close() { s.end("") }

// end ends the Scratch's processes, for a reason that its next command is told.
func (s *Scratch) end(why string) {
	_ = s.box.End(why) // what it could not tidy goes with the copy
	s.shared = false
	if s.copy != nil {
		s.copy.Release()
		s.copy = nil
	}
}

// Run runs a command in the copy, which it makes if there is none.
func (s *Scratch) Run(ctx context.Context, origin event.Origin, args tools.RunArgs, logs *tools.Logs) (agent.Result, error) {
	m := s.manager
	if s.copy == nil {
		private, err := m.Copy(ctx, s.id)
		if err != nil {
			return agent.Result{}, err
		}
		private.SetOut(m.sharedOut())
		s.copy = private
		s.tree = private.Tree()
	}
	args.Box = &s.box
	return m.options.Shell.Run(ctx, s.copy, origin, args, logs)
}

// takeScratch returns the orchestrator's Scratch for an id. One with other files than the id has now starts afresh.
func (m *Manager) takeScratch(ctx context.Context, id string) *Scratch {
	id = strings.ToLower(strings.TrimSpace(id))
	s := m.options.Showcase.take(func(s *Scratch) bool { return s.id == id })
	if s == nil {
		kept, found := m.scratches.LoadAndDelete(id)
		if !found {
			return &Scratch{manager: m, id: id}
		}
		s = kept.(*Scratch)
	}
	var tree workspace.Tree
	summaries := m.Summaries()
	if i := slices.IndexFunc(summaries, func(work Summary) bool { return work.ID == id }); i >= 0 {
		tree = summaries[i].span.To
	} else {
		tree, _ = m.Head(ctx) // making a new copy meets the error again
	}
	if tree != s.tree {
		s.end("the files have changed")
	}
	return s
}

// keepScratch keeps a Scratch for as long as something runs in it.
func (m *Manager) keepScratch(s *Scratch) {
	switch {
	case !s.box.Busy():
		s.Close()
	case s.shared:
		m.options.Showcase.put(s)
	default:
		if other, found := m.scratches.Swap(s.id, s); found { // two calls ran at once
			other.(*Scratch).Close()
		}
	}
}

// stopServers stops those of the orchestrator's that the next step could meet at a port.
// A page that is open to the user stops only for new work, and always for work on the files that it shows.
func (d *delegation) stopServers() {
	m := d.manager
	mayMeet := func() bool { return !m.options.Shell.Isolates() }
	isOutdated := func(s *Scratch) bool { return d.rec.Next == stepWork && (s.id == d.rec.ID || mayMeet()) }
	if s := m.options.Showcase.take(isOutdated); s != nil {
		s.end("the work went on")
		m.scratches.LoadOrStore(s.id, s) // so that its next command is told
	}
	for _, s := range m.scratches.Range {
		if d.rec.Next != stepShow && mayMeet() {
			_ = s.(*Scratch).box.End("other work needed the ports") // what it could not tidy goes with the copy
		}
	}
}

// closeScratches ends all that the orchestrator has left running, but for what is open to the user.
func (m *Manager) closeScratches() {
	for _, s := range m.scratches.Range {
		s.(*Scratch).Close()
	}
	m.hostBox.Close()
}

// SharesPage reports whether a server is open to the user.
func (m *Manager) SharesPage() bool { return len(m.options.Showcase.Pages()) > 0 }

// CopyToTry returns a throwaway copy for the user, which the caller must release. With no id it is of the latest work
// that has not landed, or else of the head. It also returns that id.
func (m *Manager) CopyToTry(ctx context.Context, id string) (_ *workspace.Copy, chosen string, err error) {
	chosen = id
	for _, work := range m.Summaries() {
		waits := work.State.Open() || work.State == event.StateSaved
		if id == "" && waits && work.span.From != work.span.To {
			chosen = work.ID
		}
	}
	private, err := m.Copy(ctx, chosen)
	return private, chosen, err
}

// A Showcase holds the one Scratch that is open to the user. It outlasts a run, since that is when the user looks.
// It is safe for concurrent use.
type Showcase struct {
	// Announce is given the URLs whenever they change, other than by Stop.
	Announce func(pages []string)

	mu      sync.Mutex
	scratch *Scratch
	pages   []string
}

// Pages returns the URLs that are open.
func (s *Showcase) Pages() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.pages
}

func (s *Showcase) setPages(pages []string) {
	s.mu.Lock()
	changed := !slices.Equal(s.pages, pages)
	s.pages = pages
	s.mu.Unlock()
	if changed {
		s.Announce(pages)
	}
}

// Stop ends what is open.
func (s *Showcase) Stop() {
	s.mu.Lock()
	if s.scratch != nil {
		s.pages = nil
	}
	s.mu.Unlock()
	s.put(nil)
}

func (s *Showcase) take(wanted func(*Scratch) bool) *Scratch {
	s.mu.Lock()
	defer s.mu.Unlock()
	scratch := s.scratch
	if scratch == nil || !wanted(scratch) {
		return nil
	}
	s.scratch = nil
	return scratch
}

func (s *Showcase) put(scratch *Scratch) {
	s.mu.Lock()
	other := s.scratch
	s.scratch = scratch
	s.mu.Unlock()
	if other != nil {
		other.Close()
	}
}
