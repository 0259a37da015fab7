package delegation

import (
	"context"
	"sync"

	"bungyo/internal/repo/source"
	"bungyo/internal/repo/workspace"
)

// copies hands out a session's private copies. It can prepare the first while the models think.
type copies struct {
	repo     *workspace.Repo
	checkout *source.Files

	warmOnce   sync.Once
	cancelWarm context.CancelFunc
	warming    sync.WaitGroup
}

func (c *copies) warm(ctx context.Context) {
	c.warmOnce.Do(func() {
		ctx, c.cancelWarm = context.WithCancel(context.WithoutCancel(ctx))
		c.warming.Go(func() { // whatever fails here is met again, and reported, when a copy is needed
			tree, err := c.repo.Snapshot(ctx)
			if err != nil {
				return
			}
			if first, err := c.repo.Acquire(ctx, tree); err == nil {
				first.Release()
			}
		})
	})
}

func (c *copies) acquire(ctx context.Context, tree workspace.Tree) (*workspace.Copy, error) {
	c.awaitWarming()
	return c.repo.Acquire(ctx, tree)
}

func (c *copies) awaitWarming() {
	c.warmOnce.Do(func() {}) // it is too late to start warming
	c.warming.Wait()
}

// files returns the way to read a copy.
func (c *copies) files(private *workspace.Copy) *source.Files {
	return c.checkout.In(private.Dir(), private.Files)
}

func (c *copies) close() {
	c.warmOnce.Do(func() {})
	if c.cancelWarm != nil {
		c.cancelWarm()
	}
	c.warming.Wait()
}

// A workdir is a delegation's own private copy, and what is known of its content.
type workdir struct {
	copies *copies
	copy   *workspace.Copy // nil until it is first needed
	// holds is the tree that the copy is known to hold, or "".
	holds workspace.Tree
	// commands are when the implementer has run one in it, and usedNetwork says that one had the network.
	commands    []workspace.Period
	usedNetwork bool
	// mayHaveInstalled says that a command has run with usedNetwork set, and no check since.
	mayHaveInstalled bool
	// ranChecks says that bungyo has run a check in it.
	ranChecks bool
	// renewed is what it was last renewed to, and checkRuns are the checks that have run in it since.
	renewed   workspace.Span
	checkRuns []checkRun
}

// moveTo makes the copy hold a tree. A new copy is taken at base, so that git in it shows the work as changes.
func (w *workdir) moveTo(ctx context.Context, base, tree workspace.Tree) error {
	if w.copy == nil {
		private, err := w.copies.acquire(ctx, base)
		if err != nil {
			return err
		}
		w.copy = private
		w.holds = base
	}
	if err := w.copy.SetBase(ctx, base); err != nil {
		return err
	}
	if w.holds == tree {
		return nil
	}
	w.markChanged()
	if err := w.copy.MoveTo(ctx, tree); err != nil {
		return err
	}
	w.holds = tree
	return nil
}

// renew is moveTo for a copy that checks will run in. What earlier commands left under ignored paths
// will not land, so the checks must not find it. Packages that the user let a command fetch have to stay.
func (w *workdir) renew(ctx context.Context, base, tree workspace.Tree) error {
	switch {
	case w.usedNetwork:
		w.mayHaveInstalled = false
		if err := w.copy.DropOutput(ctx, w.commands); err != nil {
			return err
		}
	case len(w.commands) > 0 || w.ranChecks:
		w.release()
	}
	w.renewed = workspace.Span{From: base, To: tree}
	w.checkRuns = nil
	w.markChanged() // moving even to the same tree makes its changes newer than any build
	return w.moveTo(ctx, base, tree)
}

// wroteIgnored reports whether the implementer's commands have left something under ignored paths.
func (w *workdir) wroteIgnored(ctx context.Context) (bool, error) {
	if len(w.commands) == 0 {
		return false, nil
	}
	return w.copy.WroteIgnored(ctx, w.commands[0].From)
}

// markChanged says that something may have written to the copy.
func (w *workdir) markChanged() { w.holds = "" }

// markChecked says that a check is about to run in the copy.
func (w *workdir) markChecked() {
	w.markChanged()
	w.ranChecks = true
}

// snapshot stores the copy's files as they are now.
func (w *workdir) snapshot(ctx context.Context) (workspace.Tree, error) {
	w.markChanged()
	tree, err := w.copy.Snapshot(ctx)
	if err != nil {
		return "", err
	}
	w.holds = tree
	return tree, nil
}

func (w *workdir) files() *source.Files { return w.copies.files(w.copy) }

func (w *workdir) release() {
	if w.copy != nil {
		w.copy.Release()
		*w = workdir{copies: w.copies}
	}
}
