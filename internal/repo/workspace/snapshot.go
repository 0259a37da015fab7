package workspace

import (
	"context"
	"os"
	"path/filepath"
	"time"
)

// Files returns the user's tracked files and those untracked ones that are neither
// ignored nor secret, sorted, with those of submodules and nested repositories.
func (r *Repo) Files(ctx context.Context) ([]string, error) {
	found, err := r.takeInventory(ctx, false)
	if err != nil {
		return nil, err
	}
	return filePaths(found.files), nil
}

// Snapshot stores the user's files as they are now, byte for byte.
func (r *Repo) Snapshot(ctx context.Context) (Tree, error) {
	tree, _, err := r.capture(ctx)
	return tree, err
}

// capture is Snapshot, with the inventory that it was made from.
func (r *Repo) capture(ctx context.Context) (tree Tree, found *inventory, err error) {
	err = r.inCheckout(ctx, func(root *os.Root) error {
		if err := touch(r.state(rootFile), r.Root()); err != nil {
			return err
		}
		at := time.Now()
		if found, err = r.takeInventory(ctx, true); err != nil {
			return err
		}
		const remedy = "add data and build output to .gitignore, or use a sparse checkout"
		if err := checkSize("the checkout", found.files, maxFiles, maxTotalSize, remedy); err != nil {
			return err
		}
		if r.seen == nil || r.store.use(r.seen.Tree) != nil {
			r.seen = r.store.loadStamps(r.stampsPath())
		}
		r.seen.setAsideVolatile(found)
		changed, gone := r.seen.compare(found.files)
		if err := r.store.record(ctx, r.seen, root, changed, gone, at); err != nil {
			return err
		}
		if len(changed)+len(gone) > 0 {
			_ = save(r.stampsPath(), r.seen) // only a cache
		}
		tree = r.seen.Tree
		return nil
	})
	return tree, found, err
}

func (r *Repo) stampsPath() string {
	if r.clone != nil {
		return filepath.Join(r.gitDir, stampsFile)
	}
	return r.state(stampsFile)
}

// Ignored returns the checkout's ignored directories and files. It does not look inside the directories.
func (r *Repo) Ignored(ctx context.Context) ([]string, error) {
	found, err := r.takeInventory(ctx, false)
	if err != nil {
		return nil, err
	}
	return found.ignoredPaths(), nil
}

func (found *inventory) ignoredPaths() pathSet { return filePaths(found.ignored).union(found.dirs) }
