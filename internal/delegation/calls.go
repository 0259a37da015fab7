package delegation

import (
	"context"
	"fmt"
	"slices"

	"bungyo/internal/agent"
	"bungyo/internal/base/text"
	"bungyo/internal/delegation/brief"
	"bungyo/internal/delegation/review"
	"bungyo/internal/event"
)

// Implement starts a delegation, and returns when it next needs the orchestrator.
func (m *Manager) Implement(ctx context.Context, call agent.Call, b event.Brief) (agent.Result, error) {
	return m.start(ctx, call, m.withRequiredChecks(b), Policy{Checked: true, Reviewed: true}, "")
}

// Solo has the implementer carry out the user's request with no brief, checks or
// review, and returns its closing words. It is also told the overview of the repository.
func (m *Manager) Solo(ctx context.Context, call agent.Call, request, overview string) (agent.Result, error) {
	return m.start(ctx, call, event.Brief{Spec: request, Writes: []string{"**"}}, Policy{}, overview)
}

func (m *Manager) start(ctx context.Context, call agent.Call, b event.Brief, policy Policy, message string) (agent.Result, error) {
	all := m.Summaries()
	if i := slices.IndexFunc(all, func(s Summary) bool { return s.Call == call.Key }); i >= 0 {
		return m.act(ctx, call, all[i].ID, nil)
	}
	if m.options.Runtime.Unheard() { // the user spoke during an earlier call of the turn, whose landing this may build on
		return agent.Result{}, agent.ErrPostponed
	}
	if err := m.options.Shell.Usable(); err != nil {
		return agent.Result{}, err
	}
	files, done, err := m.Files(ctx, "")
	if err != nil {
		return agent.Result{}, err
	}
	if policy.Reviewed {
		err = brief.Gate(ctx, b, b.Files, m.options.Repo, files)
	}
	done()
	if err != nil {
		return agent.Result{}, err
	}
	position := m.options.Repo.Position(ctx) // before the snapshot, so that a switch between the two is noticed
	latest := m.landings().latest()          // likewise
	base, err := m.Head(ctx)
	if err != nil {
		return agent.Result{}, err
	}
	b.Revision = false
	b.Planned = false
	d := m.newDelegation(newRecord(b, policy, base, call.Key, message))
	d.rec.Position = position
	d.rec.borrowed(nil, latest)
	if files == m.options.Checkout {
		d.baseFiles = files
	}
	d.busy.Lock()
	defer d.busy.Unlock()
	if err := m.add(d); err != nil {
		return agent.Result{}, err
	}
	return d.drive(ctx, call)
}

// Revise answers a delegation's questions or amends its brief, and goes on with
// its work. With stronger, a stronger implementer takes the work over.
func (m *Manager) Revise(ctx context.Context, call agent.Call, id string, revision event.Brief, stronger bool) (agent.Result, error) {
	return m.act(ctx, call, id, func(d *delegation) error {
		if brief.IsEmpty(revision) && !stronger && d.rec.Next != stepWait && d.rec.Next != stepDiscard {
			if d.rec.Next == stepWork { // paused work goes on, and the implementer hears only of files that have changed meanwhile
				return d.catchUp(ctx)
			}
			return nil
		}
		if d.rec.State == event.HasQuestions && revision.Spec == "" && !brief.ChangesChecks(revision) {
			return agent.Mistakef("%s has questions. Answer them in spec.", d.rec.ID)
		}
		if stronger {
			if _, err := m.options.Stronger(); err != nil {
				return agent.Mistakef("Nothing was revised: %v.", err)
			}
		}
		if err := d.collectTrials(ctx); err != nil { // they are of the brief as it was
			return err
		}
		lasting := revision
		if questions := d.rec.Worker.Last.Questions; questions != "" && revision.Spec != "" { // a fresh implementer will not remember them
			lasting.Spec = fmt.Sprintf("The implementer asked:\n%s\nThe answer:\n%s", questions, revision.Spec)
		}
		merged := m.withRequiredChecks(brief.Amend(d.rec.Brief, lasting))
		merged.Decisions = text.Union(m.Decisions(), merged.Decisions)
		if err := d.catchUp(ctx); err != nil {
			return err
		}
		if err := d.workdir.moveTo(ctx, d.rec.span()); err != nil {
			return err
		}
		if err := brief.Gate(ctx, merged, revision.Files, d.repo, m.filesIn(d.workdir.copy, d.checksOut())); err != nil {
			return err
		}
		onlyChecks := brief.OnlyChangesChecks(revision) && !stronger && d.rec.workIsOffered()
		d.rec.revised(merged, revision, stronger)
		if onlyChecks {
			d.rec.turnEnded(Outcome{})
		}
		return nil
	})
}

// Retry goes on with a delegation that a set-up fault stopped. The brief is as it was, so the implementer is told
// nothing, and no turn that it has taken is paid for again.
func (m *Manager) Retry(ctx context.Context, call agent.Call, id string) (agent.Result, error) {
	return m.act(ctx, call, id, func(d *delegation) error {
		if err := d.catchUp(ctx); err != nil {
			return err
		}
		d.rec.toWork()
		return nil
	})
}

// Review takes the orchestrator's findings, and sends the work back or lands it.
// confirm clears the changes that were flagged.
func (m *Manager) Review(ctx context.Context, call agent.Call, id string, raised []event.Finding, confirm bool) (agent.Result, error) {
	return m.act(ctx, call, id, func(d *delegation) error {
		if d.rec.State != event.InReview {
			return agent.Mistakef("%s has no diff to review. %s", d.rec.ID, d.rec.summary().Standing())
		}
		findings, err := review.Admit(m.placeQuotes(ctx, d.rec.Tree, raised), d.rec.Feedback.Count)
		if err != nil {
			return err
		}
		d.rec.reviewed(findings, confirm)
		return nil
	})
}

// Discard drops a delegation.
func (m *Manager) Discard(ctx context.Context, call agent.Call, id string) (agent.Result, error) {
	return m.act(ctx, call, id, func(d *delegation) error {
		d.rec.discarding()
		return nil
	})
}

// act makes one call on an open delegation: apply works the call in, unless that
// was done before an interruption, and then the delegation goes as far as it can.
func (m *Manager) act(ctx context.Context, call agent.Call, id string, apply func(*delegation) error) (agent.Result, error) {
	d, err := m.take(id)
	if err != nil {
		return agent.Result{}, err
	}
	defer d.busy.Unlock()
	if err := d.settleLanding(ctx); err != nil {
		return agent.Result{}, d.rewind(err)
	}
	if d.rec.Call != call.Key {
		switch {
		case !d.rec.State.Open():
			return agent.Result{}, agent.Mistakef("%s is closed (%s). Start new work with implement.", d.rec.ID, d.rec.State)
		case d.rec.Call.Turn == call.Key.Turn: // it would be ruling on a result that it has not read
			return agent.Result{}, agent.Mistakef("Not done: %s already had a call in this turn. Read that result first.", d.rec.ID)
		}
		if err := apply(d); err != nil {
			return agent.Result{}, d.rewind(err)
		}
		if err := d.saveCall(call.Key); err != nil {
			return agent.Result{}, d.rewind(err)
		}
	}
	return d.drive(ctx, call)
}

// saveCall saves the record with a new call worked in.
func (d *delegation) saveCall(key agent.Key) error {
	d.rec.called(key, int(d.manager.request.Load()))
	isRevised := d.rec.Next == stepWork || d.rec.Next == stepCheck
	if d.rec.Inbox.Revision == nil || !isRevised {
		return d.save()
	}
	revision := *d.rec.Inbox.Revision
	revision.Revision = true
	revision.Planned = d.options.Plan
	return d.save(d.reviewer().From(revision))
}

// Forget says that the orchestrator no longer has the diffs that it was shown, so
// that each open delegation's is shown again before it can land. That holds once
// the events are stored.
func (m *Manager) Forget() []event.Event {
	var saves []event.Event
	for _, s := range m.Summaries() {
		d, err := m.take(s.ID)
		if err != nil {
			continue
		}
		if d.rec.State.Open() {
			d.rec.forgotten()
			saves = d.checkpoint(saves...)
		}
		d.busy.Unlock()
	}
	return saves
}
