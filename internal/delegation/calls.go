package delegation

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"bungyo/internal/agent"
	"bungyo/internal/brief"
	"bungyo/internal/event"
	"bungyo/internal/review"
)

// Implement starts a delegation, and returns when it next needs the orchestrator.
func (m *Manager) Implement(ctx context.Context, call agent.Call, b event.Brief) (agent.Result, error) {
	return m.start(ctx, call, b, false, "")
}

// Alone has the implementer carry out the user's request with no brief and no
// review, and returns its closing words. It is also told the overview of the repository.
func (m *Manager) Alone(ctx context.Context, call agent.Call, request, overview string) (agent.Result, error) {
	return m.start(ctx, call, event.Brief{Spec: request, Writes: []string{"**"}}, true, overview)
}

func (m *Manager) start(ctx context.Context, call agent.Call, b event.Brief, solo bool, message string) (agent.Result, error) {
	all := m.Summaries()
	if i := slices.IndexFunc(all, func(s Summary) bool { return s.Call == call.Key }); i >= 0 {
		return m.act(ctx, call, all[i].ID, nil)
	}
	if err := m.Shell.Usable(); err != nil {
		return agent.Result{}, err
	}
	files, done, err := m.Files(ctx, "")
	if err != nil {
		return agent.Result{}, err
	}
	if !solo {
		err = brief.Gate(ctx, b, b.Files, m.Repo.Root(), files)
	}
	if done(); err != nil {
		return agent.Result{}, err
	}
	base, _, err := m.head(ctx)
	if err != nil {
		return agent.Result{}, err
	}
	b.Revision, b.Planned = false, false
	d := &delegation{Manager: m, record: record{
		Brief: b, Solo: solo, Message: message, Call: call.Key, State: event.Working, Next: stepWork,
		Base: base, Tree: base, Seen: base, Try: try{Number: 1},
	}}
	if files == m.Checkout {
		d.briefed = files
	}
	d.busy.Lock()
	defer d.busy.Unlock()
	if err := m.add(d); err != nil {
		return agent.Result{}, err
	}
	call.Detach()
	return d.drive(ctx)
}

// add gives a delegation the next id. It is saved under the lock, so that the record has no gaps.
func (m *Manager) add(d *delegation) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	d.ID, d.Request = fmt.Sprintf("d%d", len(m.delegations)+1), m.request
	d.Brief.Decisions = brief.Union(m.decisions, d.Brief.Decisions)
	shown := d.Brief
	shown.Planned = m.Plan
	if err := m.Emit(d.reviewer().From(shown), agent.Checkpoint(keyPrefix+d.ID, d.record)); err != nil {
		return err
	}
	m.delegations, m.summaries, m.decisions = append(m.delegations, d), append(m.summaries, d.summary()), d.Brief.Decisions
	return nil
}

// Revise answers a delegation's questions or amends its brief, and goes on with
// its work. With stronger, a stronger implementer takes the work over.
func (m *Manager) Revise(ctx context.Context, call agent.Call, id string, revision event.Brief, stronger bool) (agent.Result, error) {
	return m.act(ctx, call, id, func(d *delegation) error {
		if d.State == event.HasQuestions && revision.Spec == "" {
			return agent.Mistakef("%s has questions. Answer them in spec.", d.ID)
		}
		if stronger {
			if _, err := m.Stronger(); err != nil {
				return agent.Mistakef("Nothing was revised: %v.", err)
			}
		}
		if err := d.hold(ctx, d.Tree); err != nil {
			return err
		}
		lasting := revision // a fresh implementer will not remember what was asked
		if d.Questions != "" {
			lasting.Spec = fmt.Sprintf("The implementer asked:\n%s\nThe answer:\n%s", d.Questions, revision.Spec)
		}
		merged := brief.Amend(d.Brief, lasting)
		merged.Decisions = brief.Union(m.Decisions(), merged.Decisions)
		if err := brief.Gate(ctx, merged, revision.Files, m.Repo.Root(), m.reading(d.copy)); err != nil {
			return err
		}
		if err := d.catchUp(ctx); err != nil {
			return d.rewind(err)
		}
		if d.Revision != nil { // an earlier one never reached the implementer
			revision = brief.Amend(*d.Revision, revision)
		}
		if len(d.Raised) > 0 { // on the pages that were read before this
			d.Sent, d.Raised = d.Raised, nil
			d.Message = strings.TrimSpace(d.Message + "\n\n" + findingsMessage(d.Sent))
		}
		d.Questions, d.Report = "", ""
		d.Brief, d.Revision, d.Stronger = merged, &revision, d.Stronger || stronger
		d.Try.Restarts, d.Try.Failed, d.Try.Outputs = 0, nil, nil
		d.SentBack, d.Page, d.Approved, d.Merged = 0, 0, false, false
		d.State, d.Next = event.Working, stepWork
		return nil
	})
}

// Review takes the orchestrator's findings, and sends the work back or lands it.
// confirm clears the changes that were flagged.
func (m *Manager) Review(ctx context.Context, call agent.Call, id string, raised []event.Finding, confirm bool) (agent.Result, error) {
	return m.act(ctx, call, id, func(d *delegation) error {
		if d.State != event.InReview {
			return agent.Mistakef("%s has no diff to review. %s", d.ID, d.standing())
		}
		findings, err := review.Admit(raised, d.FindingCount)
		if err != nil {
			return err
		}
		d.Raised, d.FindingCount = append(d.Raised, findings...), d.FindingCount+len(findings)
		if d.Next = stepShow; d.Seen == d.Tree {
			d.Next = stepTriage
			if confirm {
				d.Confirmed = slices.Clone(d.Flags)
			}
		}
		return nil
	})
}

// Discard drops a delegation.
func (m *Manager) Discard(ctx context.Context, call agent.Call, id string) (agent.Result, error) {
	return m.act(ctx, call, id, func(d *delegation) error {
		d.Next = stepDiscard
		return nil
	})
}

// drive takes steps until one has a report for the orchestrator.
func (d *delegation) drive(ctx context.Context) (agent.Result, error) {
	if d.Plan && d.State.Open() && d.Next != stepDiscard {
		return agent.Result{}, agent.ErrPostponed
	}
	for {
		report, err := d.step(ctx)
		if err == nil && report != nil {
			err = d.keep(ctx)
		}
		if err != nil {
			return agent.Result{}, d.rewind(err)
		}
		if report != nil {
			if !d.State.Open() {
				d.release()
			}
			return *report, nil
		}
	}
}

func (d *delegation) step(ctx context.Context) (*agent.Result, error) {
	switch d.Next {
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
	case stepLanded:
		return d.announce(), nil
	case stepDiscard:
		return d.report(event.StateDiscarded, "", d.ID+" is discarded."), nil
	}
	return &agent.Result{Text: d.standing()}, nil
}

// keep protects the delegation's trees from pruning.
func (d *delegation) keep(ctx context.Context) error {
	return d.Repo.Keep(context.WithoutCancel(ctx), d.Name+"-"+d.ID, d.Base, d.Tree, d.Seen)
}
