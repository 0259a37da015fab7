package delegation

import (
	"context"
	"errors"
	"sync"

	"bungyo/internal/agent"
	"bungyo/internal/event"
	"bungyo/internal/source"
	"bungyo/internal/tools"
	"bungyo/internal/workspace"
)

// A warmer prepares the first private copy while the models think.
type warmer struct {
	once   sync.Once
	cancel context.CancelFunc
	done   sync.WaitGroup
}

func (w *warmer) wait() {
	w.once.Do(func() {})
	w.done.Wait()
}

func (w *warmer) stop() {
	if w.once.Do(func() {}); w.cancel != nil {
		w.cancel()
	}
	w.done.Wait()
}

// Warm says that a delegation is likely. In a large repository the first copy takes seconds to make.
func (m *Manager) Warm(ctx context.Context) {
	m.warm.once.Do(func() {
		ctx, m.warm.cancel = context.WithCancel(context.WithoutCancel(ctx))
		m.warm.done.Go(func() { // whatever fails here is met again, and reported, when a copy is needed
			if tree, err := m.Repo.Snapshot(ctx); err == nil {
				if c, err := m.Repo.Acquire(ctx, tree); err == nil {
					c.Release()
				}
			}
		})
	})
}

func (m *Manager) acquire(ctx context.Context, tree workspace.Tree) (*workspace.Copy, error) {
	m.warm.wait()
	return m.Repo.Acquire(ctx, tree)
}

func (m *Manager) reading(c *workspace.Copy) *source.Files {
	return m.Checkout.In(c.Dir(), c.Files)
}

// head returns the tree that new work builds on and lands on, and the user's own.
// They differ by any work that was saved as a patch and has not been applied.
func (m *Manager) head(ctx context.Context) (head, user workspace.Tree, err error) {
	user, err = m.Repo.Snapshot(ctx)
	saved := m.finished(event.StateSaved)
	if err != nil || !m.NoApply || len(saved) == 0 {
		return user, user, err
	}
	last := saved[len(saved)-1]
	head, err = m.Repo.Merge(ctx, last.under, last.To, user)
	if _, ok := errors.AsType[*workspace.ConflictError](err); ok { // the user has taken those lines further
		return user, user, nil
	}
	return head, user, err
}

// borrow returns a throwaway copy of a delegation's tree, or of the head if id is "".
func (m *Manager) borrow(ctx context.Context, id string) (*workspace.Copy, workspace.Tree, error) {
	var tree workspace.Tree
	if id == "" {
		head, _, err := m.head(ctx)
		if tree = head; err != nil {
			return nil, "", err
		}
	} else {
		d, err := m.take(id)
		if err != nil {
			return nil, "", err
		}
		tree = d.Tree
		d.busy.Unlock()
	}
	c, err := m.acquire(ctx, tree)
	return c, tree, err
}

// Files returns a delegation's files, or the user's if id is "", until done is called.
func (m *Manager) Files(ctx context.Context, id string) (files *source.Files, done func(), err error) {
	if id == "" && (!m.NoApply || len(m.finished(event.StateSaved)) == 0) {
		return m.Checkout, func() {}, nil
	}
	if d, err := m.take(id); err == nil {
		if d.copy != nil && d.at == d.Tree {
			return m.reading(d.copy), d.busy.Unlock, nil
		}
		d.busy.Unlock()
	}
	c, _, err := m.borrow(ctx, id)
	if err != nil {
		return nil, nil, err
	}
	return m.reading(c), c.Release, nil
}

// Run runs the orchestrator's command in a throwaway copy of a delegation's
// tree, or of the user's if id is "".
func (m *Manager) Run(ctx context.Context, id string, args tools.RunArgs, logs *tools.Logs) (agent.Result, error) {
	c, before, err := m.borrow(ctx, id)
	if err != nil {
		return agent.Result{}, err
	}
	defer c.Release()
	result, err := m.Shell.Run(ctx, c.View(), event.Origin{Role: event.Orchestrator}, args, logs)
	if err != nil {
		return result, err
	}
	if after, err := c.Snapshot(ctx); err != nil || after != before {
		result.Text += "\n[That ran in a throwaway copy, and what it wrote is gone. To change files, use implement.]"
	}
	return result, ctx.Err()
}

// hold makes the delegation's own copy hold a tree.
func (d *delegation) hold(ctx context.Context, tree workspace.Tree) (err error) {
	if d.copy == nil { // taken at the base, so that git in it shows the work as changes
		if d.copy, err = d.acquire(ctx, d.Base); err != nil {
			return err
		}
		d.at = d.Base
	}
	if d.at != tree {
		err = d.copy.MoveTo(ctx, tree)
	}
	if d.at = tree; err != nil {
		d.at = ""
	}
	return err
}

func (d *delegation) release() {
	if d.copy != nil {
		d.copy.Release()
		d.copy, d.at, d.soiled, d.fetched = nil, "", false, false
	}
}
