package workspace

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
)

// ErrHookRefused says that a change has not landed on a branch because of one of the user's hooks.
var ErrHookRefused = errors.New("a git hook refused the commit")

// FinishedTrailer is in the message of a branch's last commit once [Repo.MarkFinished] has been called.
const FinishedTrailer = "Bungyo-Status: finished"

// LandCommit is Land on a branch. It returns ErrMoved unless the tip holds from, so the commit is just what was checked.
// An interrupt leaves the branch as it was, or is too late and has no effect.
func (r *Repo) LandCommit(ctx context.Context, change Span, message string) error {
	now, err := r.Snapshot(ctx)
	if err != nil {
		return err
	}
	if now != change.From {
		return r.clone.moved()
	}
	return r.inCheckout(ctx, func(root *os.Root) error {
		if _, err := r.planChange(ctx, root, change.From, change.To); err != nil {
			return err
		}
		return r.commitOnBranch(ctx, change, strings.ReplaceAll(message, FinishedTrailer, "(finished)")) // a model wrote it
	})
}

func (c *clone) moved() error { return &movedError{"branch " + c.Name, "was moved"} }

// commitOnBranch commits a change on the tip, with the user's hooks. The caller holds the clone.
func (r *Repo) commitOnBranch(ctx context.Context, change Span, message string) error {
	c := r.clone
	deltas, err := r.store.deltas(ctx, change.From, change.To)
	if err == nil {
		deltas, err = r.replayOnHead(ctx, deltas)
	}
	if err != nil || len(deltas) == 0 { // git may store both ends alike
		return err
	}
	if message, err = r.withTrailer(ctx, message, c.Trailer); err != nil {
		return err
	}
	c.atTip = false
	hash, reformatted, err := r.commitAlone(ctx, deltas, message)
	if exitCode(err) == 1 { // git's own failures, such as in signing, have another status
		return fmt.Errorf("%w: %w", ErrHookRefused, err)
	} else if err != nil {
		return err
	}
	ctx = context.WithoutCancel(ctx)
	commit := BranchCommit{ID: hash, Message: message, Change: change}
	if commit.Formatted, _, err = r.withVersions(ctx, change.To, newVersions(reformatted), deltaPaths(reformatted)); err != nil {
		return err
	}
	return r.publish(ctx, commit)
}

// withTrailer ends a message with a trailer, unless that is "", or the message is a finished commit's and so has them all.
func (r *Repo) withTrailer(ctx context.Context, message, trailer string) (string, error) {
	message = strings.TrimSuffix(message, "\n") + "\n"
	if trailer == "" || strings.Contains(message, FinishedTrailer) {
		return message, nil
	}
	return r.user.feed(ctx, strings.NewReader(message), "interpret-trailers", "--no-divider", "--trailer="+trailer)
}

// publish puts a commit on the branch. It is listed first, so that after a kill the branch is known to be this work's.
func (r *Repo) publish(ctx context.Context, commit BranchCommit) error {
	c := r.clone
	c.Commits = append(c.Commits, commit)
	err := c.save(c.Branch)
	if err == nil {
		err = r.moveBranch(ctx, commit.ID)
	}
	if err != nil {
		c.Commits = c.Commits[:len(c.Commits)-1]
		return errors.Join(err, c.save(c.Branch))
	}
	return nil
}

// moveBranch moves the user's ref, only if it is still at the tip that was last seen. At the start there is no ref.
func (r *Repo) moveBranch(ctx context.Context, to string) error {
	c, ctx := r.clone, context.WithoutCancel(ctx)
	if err := r.checkout.checkFree(ctx, c.Branch); err != nil {
		return err
	}
	old := c.tip
	if !c.Exists {
		old = ""
	}
	args := []string{c.ref(), to, old}
	if to == c.Start {
		args = []string{"-d", c.ref(), old}
	}
	user := r.checkout.user
	user.ownGroup = true // a kill of bungyo's group would leave git's lock on the ref
	if _, err := user.run(ctx, append([]string{"update-ref", "--no-deref", "-m", "bungyo"}, args...)...); err != nil {
		if r.checkout.commitOf(ctx, c.ref()) != old {
			return c.moved()
		}
		return err
	}
	_ = r.followBranch(ctx) // the branch has moved all the same, and the next lock tries again
	return nil
}

// rewritable returns the tip if this work made it and no other ref has it, as one would after a push or a merge.
func (r *Repo) rewritable(ctx context.Context) (BranchCommit, bool) {
	c := r.clone
	i := slices.IndexFunc(c.Commits, func(made BranchCommit) bool { return made.ID == c.tip })
	refs, _ := r.checkout.offline().run(ctx, "for-each-ref", "--format=%(refname)", "--contains", c.tip)
	if i < 0 || refs != c.ref()+"\n" {
		return BranchCommit{}, false
	}
	return c.Commits[i], true
}

// undoOnBranch takes a change's commit off the branch or, if it is not for this work to rewrite, commits the reversal.
func (r *Repo) undoOnBranch(ctx context.Context, change, reversal Span) error {
	if tip, ok := r.rewritable(ctx); ok && tip.span() == change {
		return r.moveBranch(ctx, r.commitOf(ctx, tip.ID+"^"))
	}
	message := "Revert a change"
	for _, made := range slices.Backward(r.clone.Commits) {
		if subject, _, _ := strings.Cut(made.Message, "\n"); made.span() == change {
			message = `Revert "` + subject + `"`
		} else if made.span() == change.Reversed() { // an undo is taken back
			message = made.Message
			break
		}
	}
	return r.commitOnBranch(ctx, reversal, message)
}

func (b BranchCommit) span() Span { return Span{From: b.Change.From, To: b.Formatted} }

// asCommitted returns a change, or its reversal, with what hooks made of it on the branch. The caller holds the checkout.
func (r *Repo) asCommitted(change Span) Span {
	if r.clone == nil {
		return change
	}
	for _, made := range slices.Backward(r.clone.Commits) {
		switch change {
		case made.Change:
			return made.span()
		case made.Change.Reversed():
			return made.span().Reversed()
		}
	}
	return change
}

// MarkFinished gives the tip the [FinishedTrailer], if the branch exists and has a Trailer.
// It changes no file, so no hook runs. A tip that it may not rewrite gets an empty commit on top.
func (r *Repo) MarkFinished(ctx context.Context) error {
	if b, _ := r.Branch(); b.Trailer == "" {
		return nil
	}
	return r.inCheckout(ctx, func(*os.Root) error {
		c := r.clone
		message, err := r.user.run(ctx, "log", "-1", "--format=%B", "--no-show-signature", c.tip, "--")
		if err != nil || !c.Exists || strings.Contains(message, FinishedTrailer) {
			return err
		}
		args := []string{"--message=Mark the request as finished", "--trailer=" + c.Trailer}
		commit, amend := r.rewritable(ctx)
		if amend {
			args = []string{"--amend", "--no-edit", "--cleanup=whitespace"}
		}
		c.atTip = false
		args = slices.Concat([]string{"commit", "--quiet", "--allow-empty"}, args, []string{"--trailer=" + FinishedTrailer})
		if _, err := r.withoutHooks().run(ctx, args...); err != nil {
			return err
		}
		ctx := context.WithoutCancel(ctx)
		if commit.Message, err = r.withTrailer(ctx, commit.Message, FinishedTrailer); err != nil { // for a redo
			return err
		}
		commit.ID = r.commitOf(ctx, "HEAD")
		return r.publish(ctx, commit)
	})
}
