// Package delegation is the state machine between the orchestrator and the
// implementer: gate, pack, work, checks, review, landing.
//
// It guarantees that nothing lands unless the orchestrator was shown it, its
// checks passed on that very tree and it lies within the brief's writes. Each
// step is saved as it is taken, and a call that is run again with the same key
// goes on from the last one. The state that a call ends in is saved with its
// result, so the orchestrator has been told exactly what the record says it has.
package delegation

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"sync"

	"bungyo/internal/agent"
	"bungyo/internal/brief"
	"bungyo/internal/event"
	"bungyo/internal/implementer"
	"bungyo/internal/source"
	"bungyo/internal/tools"
	"bungyo/internal/workspace"
)

// Options are what a [Manager] works with.
type Options struct {
	*agent.Runtime
	Repo  *workspace.Repo
	Shell *tools.Shell
	Ask   event.Asker
	// Checkout reads the user's files.
	Checkout *source.Files

	Implementer implementer.Implementer
	// Stronger returns the implementer for a brief that is too hard for the usual one.
	Stronger func() (implementer.Implementer, error)
	// Verifier tries doubtful findings. With none, they block.
	Verifier *agent.Model

	// LockLanding keeps out other landings, of any process, from the last look at
	// the user's tree until a change is in it.
	LockLanding func(context.Context) (unlock func(), err error)

	MaxRounds int
	// PageBytes is the most of a diff that one result may hold.
	PageBytes int
	// Name is the session's id, and PatchDir where work that does not land is kept.
	Name, PatchDir string

	// Plan postpones all work. NoApply keeps accepted work as a patch instead of
	// landing it. Confirm asks the user before each landing.
	Plan, NoApply, Confirm bool
}

// A Manager runs the delegations of one session. It is safe for concurrent use.
type Manager struct {
	Options

	warm warmer

	mu          sync.Mutex
	delegations []*delegation
	summaries   []Summary // in step with delegations
	request     int
	decisions   []string
}

// A Summary is where a delegation stands.
type Summary struct {
	ID    string
	State event.State
	Spec  string
	// Request numbers the user's request that it was last worked on for, and Call is that call.
	Request int
	Call    agent.Key
	// Span is its change, landed or not. Order counts landings from 1.
	workspace.Span
	Order     int
	Committed bool
	// Report is why it stopped, if it waits for anything but a review.
	Report string
	// under is the user's tree when it was saved as a patch.
	under workspace.Tree
}

// Open returns the manager of a session, with the delegations on record.
func Open(o Options) (*Manager, error) {
	m := &Manager{Options: o}
	saved, err := o.Record.Checkpoints(keyPrefix)
	if err != nil {
		return nil, err
	}
	for n := 1; n <= len(saved); n++ {
		d := &delegation{Manager: m}
		if err := json.Unmarshal(saved[fmt.Sprintf("%sd%d", keyPrefix, n)], &d.record); err != nil {
			return nil, fmt.Errorf("reading the record of d%d: %w", n, err)
		}
		m.delegations, m.summaries = append(m.delegations, d), append(m.summaries, d.summary())
		m.decisions = brief.Union(m.decisions, d.Brief.Decisions)
	}
	return m, nil
}

// Close gives back the private copies. No call may be under way.
func (m *Manager) Close() {
	m.warm.stop()
	for _, d := range m.delegations {
		d.release()
	}
}

// Serve says which of the user's requests the calls from now on are for.
func (m *Manager) Serve(request int) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.request = request
}

// Summaries returns all delegations, oldest first.
func (m *Manager) Summaries() []Summary {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.Clone(m.summaries)
}

// Decisions returns the session's standing decisions.
func (m *Manager) Decisions() []string {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.Clone(m.decisions)
}

// finished returns the delegations in this state, in the order in which they reached it.
func (m *Manager) finished(state event.State) []Summary {
	all := slices.DeleteFunc(m.Summaries(), func(s Summary) bool { return s.State != state })
	slices.SortFunc(all, func(a, b Summary) int { return cmp.Compare(a.Order, b.Order) })
	return all
}

// take locks a delegation for one call. The caller must unlock it.
func (m *Manager) take(id string) (*delegation, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	id = strings.ToLower(strings.TrimSpace(id))
	i := slices.IndexFunc(m.summaries, func(s Summary) bool { return s.ID == id })
	switch {
	case len(m.summaries) == 0:
		return nil, agent.Mistakef("There is no delegation %q: none has been started.", id)
	case i < 0:
		return nil, agent.Mistakef("There is no delegation %q; the latest is d%d.", id, len(m.summaries))
	case !m.delegations[i].busy.TryLock():
		return nil, agent.Mistakef("%s is busy with another call. Wait for that result.", id)
	}
	return m.delegations[i], nil
}

// act makes one call on an open delegation: apply works the call in, unless that
// was done before an interruption, and then the delegation goes as far as it can.
func (m *Manager) act(ctx context.Context, call agent.Call, id string, apply func(*delegation) error) (agent.Result, error) {
	d, err := m.take(id)
	if err != nil {
		return agent.Result{}, err
	}
	defer d.busy.Unlock()
	if err := d.settle(ctx); err != nil {
		return agent.Result{}, d.rewind(err)
	}
	if d.Call != call.Key {
		switch {
		case !d.State.Open():
			return agent.Result{}, agent.Mistakef("%s is closed (%s). Start new work with implement.", d.ID, d.State)
		case d.Call.Turn == call.Key.Turn: // it would be ruling on a result that it has not read
			return agent.Result{}, agent.Mistakef("Not done: %s already had a call in this turn. Read that result first.", d.ID)
		}
		if err := apply(d); err != nil {
			return agent.Result{}, err
		}
		if err := d.accept(call.Key); err != nil {
			return agent.Result{}, d.rewind(err)
		}
	}
	call.Detach()
	return d.drive(ctx)
}
