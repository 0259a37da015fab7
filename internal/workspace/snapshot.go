package workspace

import (
	"context"
	"slices"
	"time"

	"bungyo/internal/secret"
)

// Files returns the user's tracked files and those untracked ones that are neither
// ignored nor secret, sorted, with those of submodules and nested repositories.
func (r *Repo) Files(ctx context.Context) ([]string, error) {
	found, err := r.survey(ctx, r.ignorer(ctx), false)
	if err != nil {
		return nil, err
	}
	return filePaths(found.files), nil
}

// SecretFiles returns the tracked, untracked and ignored secret files, but does
// not look deep into ignored directories.
func (r *Repo) SecretFiles(ctx context.Context) ([]string, error) {
	found, err := r.survey(ctx, r.ignorer(ctx), false)
	if err != nil {
		return nil, err
	}
	tracked := slices.DeleteFunc(found.files, func(f file) bool { return !secret.IsFile(f.path) })
	return filePaths(append(tracked, found.secrets...)), nil
}

// A capture is a snapshot with all that was learnt in taking it.
type capture struct {
	*survey
	tree  Tree
	rules *ignorer
	ended time.Time
}

// Snapshot stores the user's files as they are now, byte for byte.
func (r *Repo) Snapshot(ctx context.Context) (Tree, error) {
	c, err := r.capture(ctx)
	if err != nil {
		return "", err
	}
	r.latest.Store(c)
	return c.tree, nil
}

// captureFor returns the checkout's state for a copy of tree. Where Acquire directly
// follows the Snapshot that gave tree, the checkout need not be read twice.
func (r *Repo) captureFor(ctx context.Context, tree Tree) (*capture, error) {
	if c := r.latest.Swap(nil); c != nil && c.tree == tree && time.Since(c.ended) < 100*time.Millisecond {
		return c, nil
	}
	return r.capture(ctx)
}

func (r *Repo) capture(ctx context.Context) (*capture, error) {
	unlock, err := r.lockCheckout(ctx)
	if err != nil {
		return nil, err
	}
	defer unlock()
	if err := touch(r.state(rootFile), r.root); err != nil {
		return nil, err
	}
	at, rules := time.Now(), r.ignorer(ctx)
	found, err := r.survey(ctx, rules, true)
	if err != nil {
		return nil, err
	}
	if err := checkSize("the checkout", found.files, maxFiles, maxTotalSize, "add data and build output to .gitignore, or use a sparse checkout"); err != nil {
		return nil, err
	}
	if r.seen == nil || r.store.use(r.seen.Tree) != nil {
		r.seen = r.store.loadStamps(r.state(stampsFile))
	}
	changed, gone := r.seen.compare(found.files)
	if err := r.store.record(ctx, r.seen, r.root, changed, gone, at); err != nil {
		return nil, err
	}
	if len(changed)+len(gone) > 0 {
		_ = save(r.state(stampsFile), r.seen) // only a cache
	}
	return &capture{found, r.seen.Tree, rules, time.Now()}, nil
}
