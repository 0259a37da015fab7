package delegation

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"

	"bungyo/internal/agent"
	"bungyo/internal/agent/tools"
	"bungyo/internal/delegation/brief"
	"bungyo/internal/event"
	"bungyo/internal/repo/check"
	"bungyo/internal/repo/source"
	"bungyo/internal/repo/workspace"
)

// A delegation is one brief and the work on it. Only the holder of busy may use it.
type delegation struct {
	manager *Manager
	options *Options
	repo    *workspace.Repo

	busy    sync.Mutex
	rec     record
	workdir *workdir
	trials  *runningTrials // nil if none has been started since the last were collected
	logs    tools.Logs
	// failedWrites counts the tries at landing that have failed in this call.
	failedWrites int
	// baseFiles reads Base without waiting for the copy. It is set only until the brief is packed.
	baseFiles *source.Files
	// reproduced names the generator of each generated file in the span that is being shown.
	reproduced struct {
		span       workspace.Span
		generators map[string]string
	}
	// linted says which of the project's lints have passed on a base, in this run.
	linted map[lintOfTree]string
	// cached holds the versions of the files that one span changes.
	cached struct {
		span  workspace.Span
		files []check.FileVersions
	}
}

func (m *Manager) newDelegation(rec record) *delegation {
	return &delegation{manager: m, options: &m.options, repo: m.options.Repo, rec: rec, linted: map[lintOfTree]string{}}
}

func (d *delegation) origin() event.Origin {
	return event.Origin{Role: event.Implementer, Delegation: d.rec.ID}
}

// reviewer is the origin of what the orchestrator does to the delegation.
func (d *delegation) reviewer() event.Origin {
	return event.Origin{Role: event.Orchestrator, Delegation: d.rec.ID}
}

func (d *delegation) scope() brief.Scope { return brief.NewScope(d.repo.Root(), d.rec.Brief.Writes) }

// drive takes steps until one has a report for the orchestrator.
func (d *delegation) drive(ctx context.Context, call agent.Call) (agent.Result, error) {
	if d.options.Plan && d.rec.State.Open() && d.rec.Next != stepDiscard {
		return agent.Result{}, agent.ErrPostponed
	}
	if d.rec.State.Open() && d.rec.Policy.Checked {
		d.rec.Brief = d.manager.withRequiredChecks(d.rec.Brief) // the settings may have added some
	}
	d.failedWrites = 0
	for {
		// The turn's later calls wait for a landing, so that the next step's brief starts from it.
		if d.rec.Next == stepWork || d.rec.Next == stepCheck {
			call.Detach()
		}
		d.stopServers()
		report, err := d.step(ctx)
		if err == nil && report != nil {
			err = d.keepTrees()
		}
		if err != nil {
			return agent.Result{}, d.rewind(err)
		}
		if report == nil {
			continue
		}
		if !d.rec.State.Open() {
			d.release()
		}
		report.Topic.Delegation = d.rec.ID
		return *report, nil
	}
}

// step takes the next step. It returns a report if the orchestrator must act before another.
func (d *delegation) step(ctx context.Context) (*agent.Result, error) {
	switch d.rec.Next {
	case stepWork:
		return d.work(ctx)
	case stepCheck:
		return d.check(ctx)
	case stepShow:
		return d.show(ctx)
	case stepTriage:
		return d.triage(ctx)
	case stepLand:
		return d.land(ctx)
	case stepAnnounce:
		report := d.announce()
		return report, d.offerInstall(ctx, report)
	case stepDiscard:
		return d.stop(event.StateDiscarded, "", d.rec.ID+" is discarded."), nil
	}
	return &agent.Result{Text: d.rec.summary().Standing()}, nil
}

// release gives back the delegation's copies.
func (d *delegation) release() {
	d.stopTrials()
	d.workdir.release()
}

func (d *delegation) emit(events ...event.Event) error { return d.options.Runtime.Emit(events...) }

// checkpoint returns the events, followed by the one that saves the record.
func (d *delegation) checkpoint(with ...event.Event) []event.Event {
	d.manager.publish(d)
	return append(with, event.Save(keyPrefix+d.rec.ID, d.rec))
}

// save stores the record, together with the events, and keeps the trees that it names.
func (d *delegation) save(with ...event.Event) error {
	if err := d.keepTrees(); err != nil {
		return err
	}
	return d.emit(d.checkpoint(with...)...)
}

func (d *delegation) progress(detail string) event.Event {
	return d.origin().From(event.Progress{State: d.rec.State, Round: d.rec.Round, Detail: detail})
}

// advance stores the record after a transition, and says which state that led to.
func (d *delegation) advance(detail string, with ...event.Event) error {
	return d.save(append(with, d.progress(detail))...)
}

// report ends a call after a transition. The new state is saved only together with the
// text that tells the orchestrator of it.
func (d *delegation) report(detail, text string, with ...event.Event) *agent.Result {
	return &agent.Result{Text: text, With: d.checkpoint(append(with, d.progress(detail))...)}
}

// stop ends a call in a state from which only the orchestrator can go on.
func (d *delegation) stop(state event.State, detail, text string, with ...event.Event) *agent.Result {
	d.rec.stop(state, text)
	return d.report(detail, text, with...)
}

func (d *delegation) stuck(ctx context.Context, why string) (*agent.Result, error) {
	changes, err := d.changes(ctx)
	if err != nil {
		return nil, err
	}
	r := &d.rec
	lines := []string{fmt.Sprintf("%s is stuck: %s. Its work is kept (%s).", r.ID, why, describeChanges(changes))}
	if len(r.Attempt.Results) > 0 {
		lines = append(lines, checkLines(r)...)
	}
	if r.Attempt.Hint != "" {
		lines = append(lines, strings.TrimSpace(r.Attempt.Hint))
	}
	lines = append(lines, r.takeRemarks()...)
	lines = append(lines, "Revise it with what it lacks, or with stronger set; or discard it, or ask the user.")
	return d.stop(event.Stuck, why, strings.Join(lines, "\n")), nil
}

func (d *delegation) warning(text string) event.Event {
	return d.origin().From(event.Notice{Warning: true, Text: text})
}

func (d *delegation) changes(ctx context.Context) ([]workspace.Change, error) {
	return d.repo.Changes(ctx, d.rec.Base, d.rec.Tree)
}

// keepTrees protects the delegation's trees from pruning, for as long as the session exists.
func (d *delegation) keepTrees() error {
	r := &d.rec
	return d.repo.Keep(d.options.Name, r.Base, r.Tree, r.Review.Seen, cmp.Or(r.Landing.Under, r.Base))
}

// rewind returns to the last saved step if there is an error, so that the call can be run again.
func (d *delegation) rewind(err error) error {
	if err == nil {
		return nil
	}
	d.stopTrials()
	d.workdir.holds = ""
	key := keyPrefix + d.rec.ID
	saved, readErr := d.options.Runtime.Record.Checkpoints(key)
	var rec record
	if readErr == nil {
		rec, readErr = decode(saved[key])
	}
	if readErr != nil {
		return errors.Join(err, fmt.Errorf("reading the record of %s: %w", d.rec.ID, readErr))
	}
	d.rec = rec
	d.manager.publish(d)
	return err
}

func fileChange(c workspace.Change) event.FileChange {
	return event.FileChange{Path: c.Path, Added: c.Added, Removed: c.Removed}
}

func fileChanges(changes []workspace.Change) []event.FileChange {
	files := make([]event.FileChange, len(changes))
	for i, c := range changes {
		files[i] = fileChange(c)
	}
	return files
}
