package delegation

import (
	"context"
	"errors"
	"fmt"

	"bungyo/internal/agent"
	"bungyo/internal/event"
	"bungyo/internal/repo/workspace"
)

// maxMerges bounds the merges of one landing, in case something rewrites its files without pause.
const maxMerges = 3

var errOvertaken = errors.New("other work has landed meanwhile")

// land writes accepted work to the user's tree. If that has changed since the
// work began, the two are merged, and the checks run again on the result.
func (d *delegation) land(ctx context.Context) (*agent.Result, error) {
	r := &d.rec
	if r.Tree == r.Base && !r.Policy.Reviewed {
		return d.stop(event.StateDiscarded, "no change", r.Worker.Last.Text), nil
	}
	if d.options.Runtime.Unheard() { // before the user is asked anything
		return d.holdForUser(), nil
	}
	for _, seek := range []func(context.Context) (*agent.Result, error){d.awaitProof, d.seekApproval, d.seekPosition} {
		if report, err := seek(ctx); report != nil || err != nil {
			return report, err
		}
	}
	for moves := 1; ; {
		report, err := d.makeReady(ctx)
		if err != nil || report != nil || r.Next != stepLand {
			return report, err
		}
		report, err = d.writeAlone(ctx)
		switch {
		case errors.Is(err, errOvertaken):
		case errors.Is(err, errDeparted): // this step starts over, and asks
			return nil, nil
		case errors.Is(err, workspace.ErrHookRefused):
			return d.conflicted(ctx, err.Error())
		case !errors.Is(err, workspace.ErrMoved):
			return report, err
		case moves == maxMerges:
			return d.conflicted(ctx, err.Error())
		default:
			moves++
		}
	}
}

// makeReady merges the work with the user's tree, and runs whatever checks that tree is owed.
func (d *delegation) makeReady(ctx context.Context) (*agent.Result, error) {
	r := &d.rec
	d.borrowChecks() // before the snapshot, so that a landing between the two is noticed
	base := r.Base
	err := d.merge(ctx)
	if conflict, ok := errors.AsType[*workspace.ConflictError](err); ok {
		return d.conflicted(ctx, whyConflict(conflict.Paths))
	}
	if err != nil || r.Tree == r.Base { // with no change left, there is nothing to write
		return nil, err
	}
	if r.owed() != stepLand {
		if report, err := d.recheck(ctx, r.Base != base); err != nil || report != nil || r.Next != stepLand {
			return report, err
		}
	}
	return d.awaitProof(ctx)
}

// writeAlone writes the work while it keeps other landings out. It holds the lock through nothing slow,
// so other work may have landed since this was made ready.
func (d *delegation) writeAlone(ctx context.Context) (*agent.Result, error) {
	unlock, err := d.options.LockLanding(ctx)
	if err != nil {
		return nil, err
	}
	defer unlock()
	if d.options.Runtime.Unheard() { // the user spoke during a prompt, a check or the wait for the lock
		return d.holdForUser(), nil
	}
	if d.manager.landings().latest().After(d.rec.Since) {
		return nil, errOvertaken
	}
	return nil, d.write(ctx)
}

// holdForUser returns accepted work to the orchestrator, who has yet to get the user's new words.
func (d *delegation) holdForUser() *agent.Result {
	return d.stop(event.InReview, "held for your message", heldReport(d.rec.ID))
}

// seekApproval asks the user about the whole change, if they want to be asked and have not approved this tree.
func (d *delegation) seekApproval(ctx context.Context) (*agent.Result, error) {
	r := &d.rec
	if !d.options.Confirm || d.options.NoApply || r.Landing.Approved == r.Tree {
		return nil, nil
	}
	decision, err := d.askToLand(ctx, "Land "+r.ID+"?")
	if err != nil {
		return nil, err
	}
	if !decision.Yes {
		return d.stop(event.Stuck, event.DeclinedByUser, declinedReport(r.ID)), nil
	}
	r.approved()
	return nil, nil
}

func (d *delegation) askToLand(ctx context.Context, question string) (event.Decision, error) {
	diff, err := d.manager.diffText(ctx, d.rec.span())
	if err != nil {
		return event.Decision{}, err
	}
	return d.options.Ask(ctx, event.Prompt{Kind: event.AskLand, Origin: d.origin(), Text: question, Detail: diff})
}

// merge moves the work onto the head, or returns a [*workspace.ConflictError].
func (d *delegation) merge(ctx context.Context) error {
	r := &d.rec
	head, user, err := d.manager.headAndUser(ctx)
	if err != nil {
		return err
	}
	r.Landing.Under = user
	if head == r.Base {
		return nil
	}
	merged, err := d.repo.Merge(ctx, r.Base, r.Tree, head)
	if err == nil {
		err = d.tellOfChanges(ctx, head)
	}
	if err == nil {
		r.merged(head, merged)
	}
	return err
}

// tellOfChanges names the files that differ on a new base, for the implementer's next turn if it gets one.
func (d *delegation) tellOfChanges(ctx context.Context, base workspace.Tree) error {
	changes, err := d.repo.Changes(ctx, d.rec.Base, base)
	if len(changes) > 0 {
		d.rec.tell(othersChangedMessage(workspace.Paths(changes)))
	}
	return err
}

// recheck runs the checks on a tree that is merged, or has not passed those in force now. Unless they pass on it as it is,
// the work goes back to the implementer or to review.
func (d *delegation) recheck(ctx context.Context, merged bool) (*agent.Result, error) {
	r := &d.rec
	r.rechecking()
	detail := ""
	remark := "It has not landed: it needed more work to pass the checks that are now in force."
	if merged {
		detail = "merged with changes made meanwhile"
		remark = "It has not landed: it was merged with changes made meanwhile, and needed more work."
	}
	if err := d.advance(detail); err != nil {
		return nil, err
	}
	a, err := d.attemptWork(ctx)
	if err != nil {
		return d.faulted(err)
	}
	if !a.Passed {
		r.remark(remark)
		if merged {
			a.Failure = "Your work was merged with changes that others made meanwhile, and now fails.\n" + a.Failure
		}
		return d.sendBack(ctx, a, d.checksEvent(a))
	}
	r.passed(a)
	if r.Next == stepLand {
		return nil, d.save(d.checksEvent(a))
	}
	r.remark(remark) // a check rewrote files
	return nil, d.advance("", d.checksEvent(a))
}

func (d *delegation) conflicted(ctx context.Context, why string) (*agent.Result, error) {
	id := d.rec.ID
	path, err := d.manager.savePatch(ctx, id, d.rec.span())
	if err != nil {
		return nil, err
	}
	warning := d.warning(fmt.Sprintf("%s could not land: %s. Its work is kept in %s", id, why, path))
	return d.stop(event.Conflicted, why, conflictReport(id, why), warning), nil
}

// catchUp moves the work onto the head before a revision, since the user may have fixed what stopped it.
// Work that is in review keeps its base, and so its reviewed diff.
func (d *delegation) catchUp(ctx context.Context) error {
	r := &d.rec
	if r.State == event.InReview && r.Tree != r.Base {
		return nil
	}
	if _, departure, err := d.departure(ctx); departure != "" || err != nil {
		return err // the head is not what the work is meant for
	}
	head, err := d.manager.Head(ctx)
	if err != nil || head == r.Base {
		return err
	}
	if err := d.tellOfChanges(ctx, head); err != nil {
		return err
	}
	merged, err := d.repo.Merge(ctx, r.Base, r.Tree, head)
	if conflict, ok := errors.AsType[*workspace.ConflictError](err); ok {
		r.rebased(head, conflict.Marked, conflict.Paths)
		return nil
	}
	if err == nil {
		r.rebased(head, merged, nil)
	}
	return err
}
