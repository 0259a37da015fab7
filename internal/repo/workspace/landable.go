package workspace

import (
	"context"
	"errors"
	"os"
	"path"
	"path/filepath"
	"strings"
)

var (
	errIgnored       = errors.New("git ignores it; choose another path, or land a change to .gitignore first")
	errSecret        = errors.New("it is a secret file, which only the user may change; ask them to")
	errOtherWorktree = errors.New("it is in another worktree; the user must start bungyo there")
	errNotStored     = errors.New("it is too large, or large, untracked and always changing")
)

// CheckLandable says why no change could land at a path, if none could. A path that ends in a slash is a directory.
func (r *Repo) CheckLandable(ctx context.Context, name string) error {
	obstacle := r.obstacleAt(ctx, name)
	if obstacle == nil {
		return nil
	}
	tree, err := r.Snapshot(ctx)
	if err != nil {
		return nil //nolint:nilerr // the delegation's own snapshot reports it
	}
	held, _ := r.store.git.versionsAt(ctx, string(tree), []string{path.Clean(name)})
	if len(held) > 0 { // a tracked file counts wherever it is
		return nil
	}
	return obstacle
}

// obstacleAt says why snapshots would leave out a path that is not tracked.
func (r *Repo) obstacleAt(ctx context.Context, name string) error {
	name, isDir := strings.CutSuffix(name, "/")
	info, _ := os.Lstat(filepath.Join(r.root, name))
	if info != nil && info.IsDir() {
		isDir = true
	}
	dirs := parents(name)
	if isDir {
		dirs = append(dirs, name)
	}
	rules := r.ignorer(ctx)
	for _, dir := range dirs {
		if r.hasDotGit(dir) && r.isWorktree(ctx, dir) {
			return errOtherWorktree
		}
		if rules.ignores(dir, true) || isDependencyDir(path.Base(dir)) {
			return errIgnored
		}
	}
	switch {
	case isDir:
		return nil
	case r.Withheld().Refuses(name):
		return errSecret
	case rules.ignores(name, false) && info != nil:
		return errIgnored
	case rules.ignores(name, false) && rules.ignores(name, true): // a new path may be meant as a directory
		return errIgnored
	case info != nil && info.Size() > minVolatileSize:
		return errNotStored
	}
	return nil
}
