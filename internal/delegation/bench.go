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

// A bench is a throwaway copy of a delegation's tree, or of the head, and the box of the commands that run there.
type bench struct {
	id     string
	tree   workspace.Tree  // what the copy was made of
	copy   *workspace.Copy // nil until it is first needed
	box    sandbox.Box
	shared bool // its ports are open to the user
}

// close ends the bench's processes, for a reason that its next command is told.
func (b *bench) close(why string) {
	_ = b.box.End(why) // what it could not tidy goes with the copy
	b.shared = false
	if b.copy != nil {
		b.copy.Release()
		b.copy = nil
	}
}

// runOn runs a command on a bench, which it gives a copy if it has none.
func (m *Manager) runOn(ctx context.Context, b *bench, origin event.Origin, args tools.RunArgs, logs *tools.Logs) (agent.Result, error) {
	if b.copy == nil {
		private, err := m.Copy(ctx, b.id)
		if err != nil {
			return agent.Result{}, err
		}
		private.SetOut(m.sharedOut())
		b.copy = private
		b.tree = private.Tree()
	}
	args.Box = &b.box
	return m.options.Shell.Run(ctx, b.copy, origin, args, logs)
}

// takeBench returns the orchestrator's bench for an id. One with other files than the id has now starts afresh.
func (m *Manager) takeBench(ctx context.Context, id string) *bench {
	id = strings.ToLower(strings.TrimSpace(id))
	b := m.options.Showcase.take(func(b *bench) bool { return b.id == id })
	if b == nil {
		kept, found := m.benches.LoadAndDelete(id)
		if !found {
			return &bench{id: id}
		}
		b = kept.(*bench)
	}
	var tree workspace.Tree
	summaries := m.Summaries()
	if i := slices.IndexFunc(summaries, func(s Summary) bool { return s.ID == id }); i >= 0 {
		tree = summaries[i].span.To
	} else {
		tree, _ = m.Head(ctx) // making a new copy meets the error again
	}
	if tree != b.tree {
		b.close("the files have changed")
	}
	return b
}

// keepBench keeps a bench for as long as something runs on it.
func (m *Manager) keepBench(b *bench) {
	switch {
	case !b.box.Busy():
		b.close("")
	case b.shared:
		m.options.Showcase.put(b)
	default:
		if other, found := m.benches.Swap(b.id, b); found { // two calls ran at once
			other.(*bench).close("")
		}
	}
}

// stopServers stops those of the orchestrator's that the next step could meet at a port.
// A page that is open to the user stops only for new work, and always for work on the files that it shows.
func (d *delegation) stopServers() {
	m := d.manager
	mayMeet := func() bool { return !m.options.Shell.Isolates() }
	isOutdated := func(b *bench) bool { return d.rec.Next == stepWork && (b.id == d.rec.ID || mayMeet()) }
	if b := m.options.Showcase.take(isOutdated); b != nil {
		b.close("the work went on")
		m.benches.LoadOrStore(b.id, b) // so that its next command is told
	}
	for _, b := range m.benches.Range {
		if d.rec.Next != stepShow && mayMeet() {
			_ = b.(*bench).box.End("other work needed the ports") // what it could not tidy goes with the copy
		}
	}
}

// closeBenches ends all that the orchestrator has left running, but for what is open to the user.
func (m *Manager) closeBenches() {
	for _, b := range m.benches.Range {
		b.(*bench).close("")
	}
	m.hostBox.Close()
}

// SharesPage reports whether a server is open to the user.
func (m *Manager) SharesPage() bool { return len(m.options.Showcase.Pages()) > 0 }

// CopyToTry returns a throwaway copy for the user, which the caller must release. With no id it is of the latest work
// that has not landed, or else of the head. It also returns that id.
func (m *Manager) CopyToTry(ctx context.Context, id string) (_ *workspace.Copy, chosen string, err error) {
	chosen = id
	for _, s := range m.Summaries() {
		waits := s.State.Open() || s.State == event.StateSaved
		if id == "" && waits && s.span.From != s.span.To {
			chosen = s.ID
		}
	}
	private, err := m.Copy(ctx, chosen)
	return private, chosen, err
}

// A Showcase holds the one bench that is open to the user. It outlasts a run, since that is when the user looks.
// It is safe for concurrent use.
type Showcase struct {
	// Announce is given the URLs whenever they change, other than by Stop.
	Announce func(pages []string)

	mu    sync.Mutex
	bench *bench
	pages []string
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
	if s.bench != nil {
		s.pages = nil
	}
	s.mu.Unlock()
	s.put(nil)
}

func (s *Showcase) take(wanted func(*bench) bool) *bench {
	s.mu.Lock()
	defer s.mu.Unlock()
	b := s.bench
	if b == nil || !wanted(b) {
		return nil
	}
	s.bench = nil
	return b
}

func (s *Showcase) put(b *bench) {
	s.mu.Lock()
	other := s.bench
	s.bench = b
	s.mu.Unlock()
	if other != nil {
		other.close("")
	}
}
