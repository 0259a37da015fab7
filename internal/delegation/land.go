package delegation

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"bungyo/internal/agent"
	"bungyo/internal/check"
	"bungyo/internal/event"
	"bungyo/internal/workspace"
)

// maxMerges bounds the merges of one landing, in case something rewrites its files without pause.
const maxMerges = 3

// land writes accepted work to the user's tree. If that has changed since the
// work began, the two are merged, and the checks run again on the result.
func (d *delegation) land(ctx context.Context) (*agent.Result, error) {
	if d.Tree == d.Base && d.Solo {
		return d.report(event.StateDiscarded, "no change", d.Closing), nil
	}
	if report, err := d.consent(ctx); report != nil || err != nil {
		return report, err
	}
	unlock, err := d.LockLanding(ctx)
	if err != nil {
		return nil, err
	}
	defer unlock()
	var moved error
	for range maxMerges {
		conflict, err := d.merge(ctx)
		if err != nil {
			return nil, err
		}
		if conflict != nil {
			return d.conflicted(ctx, "the same lines of "+list(conflict.Paths)+" were changed meanwhile, by the user or another delegation")
		}
		if d.Merged && d.Tree != d.Base {
			if passed, report, err := d.recheck(ctx); !passed {
				return report, err
			}
		}
		if moved = d.write(ctx); !errors.Is(moved, workspace.ErrMoved) {
			return nil, moved
		}
	}
	return d.conflicted(ctx, moved.Error())
}

// consent asks the user about the whole change, if they want to be asked.
func (d *delegation) consent(ctx context.Context) (*agent.Result, error) {
	if !d.Confirm || d.Approved || d.NoApply {
		return nil, nil
	}
	diff, err := d.diffText(ctx, workspace.Span{From: d.Base, To: d.Tree})
	if err != nil {
		return nil, err
	}
	decision, err := d.Ask(ctx, event.Prompt{Kind: event.AskLand, Origin: d.origin(), Text: "Land " + d.ID + "?", Detail: diff})
	if d.Approved = decision.Yes; err != nil || d.Approved {
		return nil, err
	}
	message := d.ID + " has not landed: the user read the diff and said no."
	if decision.Text != "" {
		message += " Their words:\n" + decision.Text
	}
	return d.report(event.Stuck, "declined by the user", message+"\nRevise it, discard it or ask."), nil
}

// merge moves the work onto the head, unless they conflict.
func (d *delegation) merge(ctx context.Context) (*workspace.ConflictError, error) {
	head, user, err := d.head(ctx)
	if d.Under = user; err != nil || head == d.Base {
		return nil, err
	}
	merged, err := d.Repo.Merge(ctx, d.Base, d.Tree, head)
	if conflict, ok := errors.AsType[*workspace.ConflictError](err); ok || err != nil {
		if ok {
			err = nil
		}
		return conflict, err
	}
	d.rebase(head, merged)
	d.Seen, d.Merged = merged, true // the change itself is the one that was reviewed
	return nil, nil
}

func (d *delegation) rebase(base, tree workspace.Tree) {
	d.Base, d.Tree, d.Seen = base, tree, base
	// What is excused as failing beforehand must have failed on this base.
	d.Baseline = slices.DeleteFunc(d.Baseline, func(r check.Result) bool { return r.NoNewFailures })
}

// recheck runs the checks on a merged tree. If they do not pass on it as it is,
// the work goes back to the implementer or to review.
func (d *delegation) recheck(ctx context.Context) (passed bool, report *agent.Result, err error) {
	if err := d.advance(event.Checking, stepLand, "merged with changes made meanwhile"); err != nil {
		return false, nil, err
	}
	passed, checks, err := d.runChecks(ctx)
	if err != nil {
		report, err = d.faulted(err)
		return false, report, err
	}
	if d.Merged = false; passed && d.Tree == d.Seen {
		return true, nil, d.Emit(d.checkpoint(checks)...)
	}
	d.Approved = false
	d.remark("It has not landed: it was merged with changes made meanwhile, and needed more work.")
	if passed { // a check rewrote files
		return false, nil, d.advance(event.Checking, stepCheck, "", checks)
	}
	d.Failure = "Your work was merged with changes that others made meanwhile, and now fails. Read files again before you edit them.\n" + d.Failure
	report, err = d.sendBack(ctx, nil, checks)
	return false, report, err
}

func (d *delegation) conflicted(ctx context.Context, why string) (*agent.Result, error) {
	path, err := d.savePatch(ctx, d.ID, workspace.Span{From: d.Base, To: d.Tree})
	if err != nil {
		return nil, err
	}
	notice := event.Notice{Warning: true, Text: fmt.Sprintf("%s could not land: %s. Its work is kept in %s", d.ID, why, path)}
	return d.report(event.Conflicted, why, fmt.Sprintf("%s has not landed: %s. Nothing was overwritten and its work is kept. "+
		"Revise it to have the implementer resolve the conflict, saying which side wins; or discard it, or ask.", d.ID, why), d.origin().From(notice)), nil
}

// catchUp moves the work onto the head before a revision, if it must be or costs nothing.
func (d *delegation) catchUp(ctx context.Context) error {
	if d.State != event.Conflicted && d.Tree != d.Base {
		return nil
	}
	head, _, err := d.head(ctx)
	if err != nil || head == d.Base {
		return err
	}
	merged, err := d.Repo.Merge(ctx, d.Base, d.Tree, head)
	d.Message = "Others have changed the repository since you were shown it. Read files again before you edit them."
	if conflict, ok := errors.AsType[*workspace.ConflictError](err); ok {
		merged, d.Conflicts, d.Message, err = conflict.Marked, conflict.Paths, conflictMessage(conflict.Paths), nil
	}
	d.rebase(head, merged)
	d.Baseline = nil
	return err
}

func conflictMessage(paths []string) string {
	return "Your work conflicts with changes that others made meanwhile in " + list(paths) +
		". Read those files and resolve the conflict markers, keeping both sides' intent unless the brief says otherwise."
}
