// Package delegation is the state machine between the orchestrator and the
// implementer: gate, pack, work, checks, review, landing.
//
// It guarantees that nothing lands unless the orchestrator was shown it, its
// checks passed on that very tree and it lies within the brief's writes. Each
// step is saved as it is taken, and a call that is run again with the same key
// goes on from the last one. The state that a call ends in is saved with its
// result, so the orchestrator has been told exactly what the record says it has.
//
// Start with record.go for the data and machine.go for the transitions. step in delegation.go leads to each step.
package delegation

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"bungyo/internal/agent"
	"bungyo/internal/agent/tools"
	"bungyo/internal/base/text"
	"bungyo/internal/event"
	"bungyo/internal/repo/check"
	"bungyo/internal/repo/project"
	"bungyo/internal/repo/source"
	"bungyo/internal/repo/workspace"
	"bungyo/internal/sandbox"
)

// A Shell runs commands in a private copy.
type Shell interface {
	// Usable fails if no command could be run.
	Usable() error
	Run(ctx context.Context, private tools.Copy, origin event.Origin, args tools.RunArgs, logs *tools.Logs) (agent.Result, error)
	Check(ctx context.Context, private tools.Copy, origin event.Origin, a event.Acceptance, baseline *check.Result) (check.Result, error)
	// Runner runs a check again for a trial, with no more access than it had.
	Runner(view sandbox.View, origin event.Origin, a event.Acceptance, limit time.Duration) check.Runner
	// AsksEachTime says that each command needs the user's answer, and Isolates that two commands cannot meet.
	AsksEachTime() bool
	Isolates() bool
}

// Options are what a [Manager] works with.
type Options struct {
	Runtime *agent.Runtime
	Repo    *workspace.Repo
	Shell   Shell
	Ask     event.Asker
	// RunOutside is nil if no command may run outside the sandbox.
	RunOutside OutsideRunner
	// Showcase keeps what the orchestrator opens to the user.
	Showcase *Showcase
	// Checkout reads the user's files.
	Checkout *source.Files

	Worker Worker
	// Stronger returns the worker for a brief that is too hard for the usual one.
	Stronger func() (Worker, error)
	// Verifier tries doubtful findings. With none, they block.
	Verifier Verifier

	// LandCommit lands a change if Repo is on a branch, and is otherwise nil. It may be interrupted.
	LandCommit func(context.Context, workspace.Span) error
	// LockLanding keeps out other landings and undos, of any process, from the
	// last look at the user's tree until a change is in it.
	LockLanding func(context.Context) (unlock func(), err error)

	// Checks are commands that every brief must also pass.
	Checks []string
	// Project is what is known of the project's own checks. It may be nil.
	Project   *project.Checks
	MaxRounds int
	// PageBytes is the most of a diff that one result may hold.
	PageBytes int
	// Name is the session's id, and PatchDir where work that does not land is kept.
	Name, PatchDir string
	// OutDir holds the directories that commands have as $BUNGYO_OUT, and AttachedDir the user's images. Both are free of links.
	OutDir, AttachedDir string
	// LandingsFile lists the latest landings in this checkout, by any session.
	LandingsFile string

	// Plan postpones all work. NoApply keeps accepted work as a patch instead of
	// landing it. Confirm asks the user before each landing.
	Plan, NoApply, Confirm bool
}

// A Manager runs the delegations of one session. It is safe for concurrent use.
type Manager struct {
	options   Options
	request   atomic.Int64
	scratches sync.Map    // by id, those in which the orchestrator has left something running
	hostBox   sandbox.Box // for its commands in the checkout

	// warming is the making of the first copy, which begins at most once.
	warming     sync.WaitGroup
	warmOnce    sync.Once
	stopWarming context.CancelFunc

	mu          sync.Mutex
	delegations []*delegation
	summaries   []Summary // in step with delegations
	decisions   []string
}

// A Summary is where a delegation stands.
type Summary struct {
	ID    string
	State event.State
	// Request numbers the user's request that it was last worked on for, and Call is that call.
	Request int
	Call    agent.Key
	// Report is why it stopped, if it waits for anything but a review.
	Report string
	// Notes are the findings that its reviews let through.
	Notes []event.Finding

	span     workspace.Span
	landing  landing
	position workspace.Position
}

// StateInWords is the state as the user is told it.
func (s Summary) StateInWords() string {
	if s.State == event.Stuck && s.landing.Accepted == s.span.To { // only the user's no stops work that the review has accepted
		return event.DeclinedByUser
	}
	return strings.ReplaceAll(string(s.State), "_", " ")
}

// Open returns the manager of a session, with the delegations on record.
func Open(options Options) (*Manager, error) {
	m := &Manager{options: options, stopWarming: func() {}}
	m.options.Checkout = m.withOut(options.Checkout)
	saved, err := options.Runtime.Record.Checkpoints(keyPrefix)
	if err != nil {
		return nil, err
	}
	for n := 1; n <= len(saved); n++ {
		rec, err := decode(saved[fmt.Sprintf("%sd%d", keyPrefix, n)])
		if err != nil {
			return nil, fmt.Errorf("reading the record of d%d: %w", n, err)
		}
		m.list(m.newDelegation(rec))
	}
	return m, nil
}

// list adds a delegation to the manager, which must be locked or not yet shared.
func (m *Manager) list(d *delegation) {
	d.workdir = d.newWorkdir()
	m.delegations = append(m.delegations, d)
	m.summaries = append(m.summaries, d.rec.summary())
	m.decisions = text.Union(m.decisions, d.rec.Brief.Decisions)
}

// add gives a new delegation the next id. It is saved under the lock, so that the record has no gaps.
func (m *Manager) add(d *delegation) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	d.rec.ID = fmt.Sprintf("d%d", len(m.delegations)+1)
	d.rec.Brief.Decisions = text.Union(m.decisions, d.rec.Brief.Decisions)
	d.rec.called(d.rec.Call, int(m.request.Load()))
	shown := d.rec.Brief
	shown.Planned = m.options.Plan
	if err := d.keepTrees(); err != nil {
		return err
	}
	if err := d.emit(d.reviewer().From(shown), event.Save(keyPrefix+d.rec.ID, d.rec)); err != nil {
		return err
	}
	m.list(d)
	return nil
}

// publish lets those who do not hold a delegation see where it stands.
func (m *Manager) publish(d *delegation) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.summaries[slices.Index(m.delegations, d)] = d.rec.summary()
	m.decisions = text.Union(m.decisions, d.rec.Brief.Decisions)
}

// Close ends all processes, and gives back the private copies. No call may be under way.
func (m *Manager) Close() {
	m.closeScratches()
	m.stopWarming()
	m.awaitWarming()
	for _, d := range m.delegations {
		d.release()
	}
}

// SetRequest says which of the user's requests the calls from now on are for.
func (m *Manager) SetRequest(request int) { m.request.Store(int64(request)) }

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
	slices.SortFunc(all, func(a, b Summary) int { return cmp.Compare(a.landing.Order, b.landing.Order) })
	return all
}

// take locks a delegation for one call. The caller must unlock it.
func (m *Manager) take(id string) (*delegation, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	id = strings.ToLower(strings.TrimSpace(id))
	i := slices.IndexFunc(m.summaries, func(s Summary) bool { return s.ID == id })
	if i < 0 {
		return nil, unknownIDMistake(id, len(m.summaries))
	}
	if !m.delegations[i].busy.TryLock() {
		return nil, agent.Mistakef("%s is busy with another call. Wait for that result.", id)
	}
	return m.delegations[i], nil
}

// RequiredChecks returns the commands that the settings add to every brief.
func (m *Manager) RequiredChecks() []string { return m.options.Checks }

// LintRequiredChecks refuses a command in the settings that is no use as a check. No model could fix it.
func LintRequiredChecks(commands []string) error {
	for _, command := range commands {
		if err := check.Lint(event.Acceptance{Command: command}); err != nil {
			return fmt.Errorf("the checks setting: %w", err)
		}
	}
	return nil
}

// withRequiredChecks returns the brief with the settings' checks after its own.
func (m *Manager) withRequiredChecks(b event.Brief) event.Brief {
	b.Acceptance = slices.Clone(b.Acceptance)
	for _, command := range m.options.Checks {
		if required := (event.Acceptance{Command: command}); !slices.Contains(b.Acceptance, required) {
			b.Acceptance = append(b.Acceptance, required)
		}
	}
	return b
}
