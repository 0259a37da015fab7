package delegation

import (
	"context"
	"errors"
	"fmt"

	"bungyo/internal/agent"
	"bungyo/internal/event"
	"bungyo/internal/repo/workspace"
)

// land writes accepted work to the user's tree. If that has changed since the work began, the two are merged,
// and the checks run again on the result. If it changes again before the write, this step starts over.
func (d *delegation) land(ctx context.Context) (*agent.Result, error) {
	r := &d.rec
	if r.Tree == r.Base && !r.Policy.Reviewed {
		return d.stop(event.StateDiscarded, "no change", r.Worker.Last.Text), nil
	}
	if d.options.Runtime.Unheard() { // before the user is asked anything
		return d.holdForUser(), nil
	}
	stages := []func(context.Context) (*agent.Result, error){d.awaitProof, d.seekApproval, d.merge, d.awaitProof, d.write}
	for _, stage := range stages {
		if report, err := stage(ctx); report != nil || err != nil || r.Next != stepLand {
			return report, err
		}
	}
	return nil, nil
}

// holdForUser returns accepted work to the orchestrator, who has yet to get the user's new words.
func (d *delegation) holdForUser() *agent.Result {
	return d.stop(event.InReview, "held for your message", heldReport(d.rec.ID))
}

// seekApproval asks the user about the whole change: if they want to be asked and have not approved this tree, or if the checkout has left
// the work's position. Without a reason for a no to that, the run ends with the call still open, so that resuming tries again at no cost.
func (d *delegation) seekApproval(ctx context.Context) (*agent.Result, error) {
	r := &d.rec
	now, departure, err := d.departure(ctx)
	question := "Land " + r.ID + "?"
	switch {
	case err != nil:
		return nil, err
	case departure != "":
		question = fmt.Sprintf("Since %s began, %s. Land it here anyway?", r.ID, departure)
	case !d.options.Confirm || d.options.NoApply || r.Landing.Approved == r.Tree:
		return nil, nil
	}
	var decision event.Decision
	diff, err := d.manager.diffText(ctx, r.span())
	if err == nil && d.options.Ask != nil {
		decision, err = d.options.Ask(ctx, event.Prompt{Kind: event.AskLand, Origin: d.origin(), Text: question, Detail: diff})
	}
	switch {
	case err != nil:
		return nil, err
	case decision.Yes:
		r.approved(now)
		if err := d.save(); err != nil {
			return nil, err
		}
		return d.seekApproval(ctx) // the checkout may have moved while the user was asked
	case departure != "" && decision.Text == "":
		return nil, fmt.Errorf("%s has not landed, because %s. Its work is kept: go back and run `bungyo resume`, "+
			"or resume in a terminal to land it here", r.ID, departure)
	}
	report := r.ID + " has not landed: the user read the diff and said no.\nRevise it, discard it or ask."
	return d.stop(event.Stuck, event.DeclinedByUser, report), nil
}

// merge moves the work onto the head, and runs whatever checks that tree is owed.
func (d *delegation) merge(ctx context.Context) (*agent.Result, error) {
	r := &d.rec
	d.borrowChecks() // before the snapshot, so that a landing between the two is noticed
	head, user, err := d.manager.headAndUser(ctx)
	if err != nil {
		return nil, err
	}
	r.Landing.Under = user
	hasMoved := head != r.Base
	if hasMoved {
		merged, conflicts, err := d.mergeOnto(ctx, head)
		if err != nil {
			return nil, err
		}
		if len(conflicts) > 0 {
			return d.conflicted(ctx, "the same lines of "+list(conflicts)+" were changed meanwhile, by the user or another delegation")
		}
		r.merged(head, merged)
	}
	if r.owed() == stepLand || r.Tree == r.Base { // with no change left, there is nothing to check
		return nil, nil
	}
	return d.recheck(ctx, hasMoved)
}

// mergeOnto returns the work on a new base, with markers in the files that conflict.
// The implementer is told which files differ there, if it gets another turn.
func (d *delegation) mergeOnto(ctx context.Context, base workspace.Tree) (merged workspace.Tree, conflicts []string, err error) {
	changes, err := d.repo.Changes(ctx, d.rec.Base, base)
	if err != nil {
		return "", nil, err
	}
	d.rec.tell("Others have changed " + list(workspace.Paths(changes)) + " meanwhile. Read any of those again before you edit it.")
	merged, err = d.repo.Merge(ctx, d.rec.Base, d.rec.Tree, base)
	if conflict, ok := errors.AsType[*workspace.ConflictError](err); ok {
		return conflict.Marked, conflict.Paths, nil
	}
	return merged, nil, err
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
	if !a.Passed || a.Tree != r.Landing.Accepted { // a check may have rewritten files
		r.remark(remark)
	}
	if !a.Passed && merged {
		a.Failure = "Your work was merged with changes that others made meanwhile, and now fails.\n" + a.Failure
	}
	return d.conclude(ctx, a)
}

func (d *delegation) conflicted(ctx context.Context, why string) (*agent.Result, error) {
	id := d.rec.ID
	path, err := d.manager.savePatch(ctx, id, d.rec.span())
	if err != nil {
		return nil, err
	}
	warning := d.warning(fmt.Sprintf("%s could not land: %s. Its work is kept in %s", id, why, path))
	report := fmt.Sprintf("%s has not landed: %s. Nothing was overwritten and its work is kept. "+
		"Revise it to have the implementer resolve the conflict, saying which side wins; or discard it, or ask.", id, why)
	return d.stop(event.Conflicted, why, report, warning), nil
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
	merged, conflicts, err := d.mergeOnto(ctx, head)
	if err == nil {
		r.rebased(head, merged, conflicts)
	}
	return err
}
