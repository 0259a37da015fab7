package delegation

import (
	"context"
	"io"

	"bungyo/internal/repo/workspace"
	"bungyo/internal/sandbox"
)

// An outsideRun is how a command ended, and what it did to the files that git does not ignore.
type outsideRun struct {
	sandbox.Result
	changes []workspace.Change
	// unknown says why its changes could not be found.
	unknown error
}

func (r outsideRun) mayHaveWritten() bool { return len(r.changes) > 0 || r.unknown != nil }

// runWatched runs a command in a view that holds the tree before, and whose files snapshot stores.
func (m *Manager) runWatched(
	ctx context.Context,
	view sandbox.View,
	before workspace.Tree,
	snapshot func(context.Context) (workspace.Tree, error),
	line string,
	output io.Writer,
) (run outsideRun, err error) {
	if run.Result, err = m.options.RunOutside(ctx, view, line, output); err != nil {
		return run, err
	}
	ctx = context.WithoutCancel(ctx) // the command has had its effect, so its result must be kept
	after, err := snapshot(ctx)
	if err == nil {
		run.changes, err = m.options.Repo.Changes(ctx, before, after)
	}
	run.unknown = err
	return run, nil
}

// runInCheckout keeps landings out meanwhile: the command may switch the branch, or commit half of one.
func (m *Manager) runInCheckout(ctx context.Context, line string, output io.Writer) (outsideRun, error) {
	unlock, err := m.options.LockLanding(ctx)
	if err != nil {
		return outsideRun{}, err
	}
	defer unlock()
	repo := m.options.Repo
	var run outsideRun
	err = m.recording(ctx, line, func(before workspace.Tree) error {
		return m.following(ctx, func() (err error) {
			run, err = m.runWatched(ctx, sandbox.View{Root: repo.Root()}, before, repo.Snapshot, line, output)
			return err
		})
	})
	return run, err
}
