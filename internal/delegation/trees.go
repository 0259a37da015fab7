package delegation

import (
	"context"
	"errors"
	"strings"

	"bungyo/internal/agent"
	"bungyo/internal/agent/tools"
	"bungyo/internal/event"
	"bungyo/internal/repo/source"
	"bungyo/internal/repo/workspace"
)

// This file is how the orchestrator and the scout look at a tree. Nothing here changes one.

const writesDiscardedNote = "\n[That ran in a throwaway copy, and what it wrote is gone. To change files, use implement.]"

// Warm says that a delegation is likely. In a large repository the first copy takes seconds to make.
func (m *Manager) Warm(ctx context.Context) {
	m.warmOnce.Do(func() {
		ctx, m.stopWarming = context.WithCancel(context.WithoutCancel(ctx))
		m.warming.Go(func() { // whatever fails here is met again, and reported, when a copy is needed
			if first, err := m.options.Repo.Acquire(ctx, ""); err == nil {
				first.Release()
			}
		})
	})
}

func (m *Manager) awaitWarming() {
	m.warmOnce.Do(func() {}) // it is too late to start
	m.warming.Wait()
}

func (m *Manager) acquire(ctx context.Context, tree workspace.Tree) (*workspace.Copy, error) {
	m.awaitWarming()
	return m.options.Repo.Acquire(ctx, tree)
}

// filesIn returns the way to read a copy, and these directories of output.
func (m *Manager) filesIn(private *workspace.Copy, out ...string) *source.Files {
	return m.withOut(m.options.Checkout.In(private.Dir(), private.Files), out...)
}

// Head returns the tree that new work builds on: the user's files, plus any work
// that was saved as a patch and has not been applied.
func (m *Manager) Head(ctx context.Context) (workspace.Tree, error) {
	head, _, err := m.headAndUser(ctx)
	return head, err
}

func (m *Manager) headAndUser(ctx context.Context) (head, user workspace.Tree, err error) {
	user, err = m.options.Repo.Snapshot(ctx)
	last, found := m.lastSaved()
	if err != nil || !found {
		return user, user, err
	}
	head, err = m.options.Repo.Merge(ctx, last.landing.Under, last.span.To, user)
	if _, ok := errors.AsType[*workspace.ConflictError](err); ok { // the user has taken those lines further
		return user, user, nil
	}
	return head, user, err
}

// lastSaved returns the latest work that was saved as a patch, if new work builds on that.
func (m *Manager) lastSaved() (Summary, bool) {
	saved := m.finished(event.StateSaved)
	if !m.options.NoApply || len(saved) == 0 {
		return Summary{}, false
	}
	return saved[len(saved)-1], true
}

// Files returns a delegation's files, or the head's if id is "", until done is called.
func (m *Manager) Files(ctx context.Context, id string) (files *source.Files, done func(), err error) {
	if _, saved := m.lastSaved(); id == "" && !saved {
		return m.options.Checkout, func() {}, nil
	}
	var out []string // not the implementer's own, whose images may be of an earlier tree
	if d, err := m.take(id); err == nil {
		out = append(out, d.checksOut())
		if d.workdir.holds == d.rec.Tree {
			return m.filesIn(d.workdir.copy, out...), d.busy.Unlock, nil
		}
		d.busy.Unlock()
	}
	private, err := m.Copy(ctx, id)
	if err != nil {
		return nil, nil, err
	}
	return m.filesIn(private, out...), private.Release, nil
}

// Copy returns a throwaway copy of a delegation's tree, in which git shows the work as uncommitted
// changes. If id is "" it holds the head, and git answers as in the checkout. The caller must release it.
func (m *Manager) Copy(ctx context.Context, id string) (*workspace.Copy, error) {
	if id == "" {
		m.awaitWarming()
		if _, saved := m.lastSaved(); !saved {
			return m.options.Repo.AcquireMirror(ctx, "")
		}
		head, err := m.Head(ctx)
		if err != nil {
			return nil, err
		}
		return m.options.Repo.AcquireMirror(ctx, head)
	}
	work, err := m.workOf(id)
	if err != nil {
		return nil, err
	}
	return m.copyOfWork(ctx, work)
}

// workOf returns the work of a delegation that no call is using.
func (m *Manager) workOf(id string) (workspace.Span, error) {
	d, err := m.take(id)
	if err != nil {
		return workspace.Span{}, err
	}
	defer d.busy.Unlock()
	return d.rec.span(), nil
}

// changesIn returns how a copy's files now differ from a tree.
func (m *Manager) changesIn(ctx context.Context, private *workspace.Copy, tree workspace.Tree) ([]workspace.Change, error) {
	now, err := private.Snapshot(ctx)
	if err != nil {
		return nil, err
	}
	return m.options.Repo.Changes(ctx, tree, now)
}

func (m *Manager) copyOfWork(ctx context.Context, span workspace.Span) (*workspace.Copy, error) {
	private, err := m.acquire(ctx, span.From)
	if err != nil {
		return nil, err
	}
	if err := private.MoveTo(ctx, span.To); err != nil {
		private.Release()
		return nil, err
	}
	return private, nil
}

// Run runs the orchestrator's command in a throwaway copy of a delegation's
// tree, or of the head if id is "". The copy serves later commands too while something runs in it.
func (m *Manager) Run(ctx context.Context, id string, args tools.RunArgs, logs *tools.Logs) (agent.Result, error) {
	scratch := m.takeScratch(ctx, id)
	defer m.keepScratch(scratch)
	if args.Share {
		m.options.Showcase.Stop() // any other may have the port
		args.OnPages = m.options.Showcase.setPages
	}
	result, err := scratch.Run(ctx, event.Origin{Role: event.Orchestrator}, args, logs)
	if err != nil {
		return result, err
	}
	scratch.shared = scratch.shared || args.Share
	before := scratch.copy.Tree()
	if strings.Contains(args.Command, "git") && m.options.Repo.HistoryIsHidden(ctx) {
		result.Text += noHistoryNote
	}
	if after, err := scratch.copy.Snapshot(ctx); err != nil || after != before {
		result.Text += writesDiscardedNote
	}
	return result, ctx.Err()
}
