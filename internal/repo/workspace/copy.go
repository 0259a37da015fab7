package workspace

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"sync"
	"syscall"
	"time"

	"bungyo/internal/base/abspath"
	"bungyo/internal/base/disk"
	"bungyo/internal/base/flock"
	"bungyo/internal/sandbox"
)

// A Copy is a private directory that holds a tree, for commands to work in.
// Its methods are safe for concurrent use.
type Copy struct {
	repo   *Repo
	slot   string
	number int

	base, checkout Tree     // what it was acquired at, and the user's files then
	rules          *ignorer // the user's, not the copy's
	shown          pathSet  // View.Ignored
	carried        pathSet  // ignored files and stand-ins that were copied in
	carriedSize    int64
	hiding         bool   // it has no secret file, stand-in or history
	mirrors        bool   // its git answers as in the checkout
	userExcludes   string // if so, the user's ignore rules that are in no .gitignore

	mu      sync.Mutex
	lock    *flock.Lock // nil once released
	root    *os.Root    // Dir, open until then
	opened  fs.FileInfo // of root
	known   *stamps
	tracked pathSet  // of every tree it was moved to: these count even if ignored
	objects []string // View.Objects
	out     string   // View.Out
}

var errReleased = errors.New("the private copy was already released")

// Dir returns the copy's directory.
func (c *Copy) Dir() string { return c.slotPath(treeDir) }

// openRoot opens the copy's directory. It does so again if a command has put another in its place.
func (c *Copy) openRoot() error {
	now, err := os.Lstat(c.Dir())
	if err != nil || os.SameFile(now, c.opened) {
		return err
	}
	if !now.IsDir() {
		return &fs.PathError{Op: "open", Path: c.Dir(), Err: syscall.ENOTDIR}
	}
	root, err := os.OpenRoot(c.Dir())
	if err != nil {
		return err
	}
	c.closeRoot()
	c.root = root
	c.opened = now
	return nil
}

func (c *Copy) closeRoot() {
	if c.opened != nil {
		c.root.Close()
		c.opened = nil
	}
}

// Tree returns what the copy held when it was last moved or snapshotted.
func (c *Copy) Tree() Tree {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.known.Tree
}

// View returns what a command in the copy should see.
func (c *Copy) View() sandbox.View {
	c.mu.Lock()
	defer c.mu.Unlock()
	return sandbox.View{
		Root: c.repo.Root(), Copy: c.Dir(), Scratch: c.slotPath(scratchDir), Out: c.out,
		Ignored: slices.Clone(c.shown), Objects: slices.Clone(c.objects), GitDir: c.repo.commonDir,
	}
}

// SetOut chooses the directory that later commands in the copy have as $BUNGYO_OUT.
func (c *Copy) SetOut(dir string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.out = dir
}

// Files returns the paths that a snapshot would have now, sorted.
func (c *Copy) Files(ctx context.Context) ([]string, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	files, _, err := c.scan(ctx, c.counts(), false)
	return filePaths(files), err
}

// Snapshot stores the copy's files as they are now. It returns ErrTooLarge if they changed beyond the limits.
func (c *Copy) Snapshot(ctx context.Context) (Tree, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	at := time.Now()
	files, leftOut, err := c.scan(ctx, c.counts(), true)
	if err != nil {
		return "", err
	}
	changed, gone := c.known.compare(files)
	gone = slices.DeleteFunc(gone, c.withholds)
	if err := c.checkChange(changed); err != nil {
		return "", err
	}
	for _, f := range changed {
		if f.mode() == modeLink {
			if err := c.makeRelative(f.path); err != nil {
				return "", err
			}
		} else if f.Bits&0o400 == 0 {
			_ = c.root.Chmod(f.path, f.mode().perm()&0o755) // or it would count as deleted
		}
	}
	c.dropBytecode(append(filePaths(changed), gone...))
	moved, err := c.movedToIgnoredPaths(ctx, gone, leftOut)
	if err != nil {
		return "", err
	}
	c.tracked = c.tracked.union(filePaths(moved))
	err = c.repo.store.record(ctx, c.known, c.root, append(changed, moved...), gone, at)
	return c.known.Tree, err
}

// makeRelative rewrites a link whose target is an absolute path inside the copy. ln -s "$PWD/x" makes
// one where the copy is not mounted at the checkout's path. Once landed, it would point into the cache.
func (c *Copy) makeRelative(link string) error {
	target, err := c.root.Readlink(link)
	if err != nil || !abspath.Within(c.Dir(), target) {
		return disk.UnlessMissing(err)
	}
	if target, err = filepath.Rel(filepath.Join(c.Dir(), path.Dir(link)), target); err != nil {
		return err
	}
	return errors.Join(c.root.Remove(link), c.root.Symlink(target, link))
}

// checkChange applies the limits on a change. Only new files count toward the totals, because
// the others may have a new stamp and the same content.
func (c *Copy) checkChange(changed []file) error {
	var added []file
	for _, f := range changed {
		if f.Size > maxFileSize {
			return fileTooLarge(f.path)
		}
		if !c.tracked.has(f.path) {
			added = append(added, f)
		}
	}
	return checkSize("the change", added, maxChangeFiles, maxChangeSize, "delete what was generated, or write it under an ignored path")
}

// dropBytecode removes what Python compiled from the paths. It tells versions apart
// by size and whole seconds, and would run the old code after a quick edit.
func (c *Copy) dropBytecode(paths []string) {
	for _, name := range paths {
		cache := inside(path.Dir(name), "__pycache__")
		if path.Ext(name) != ".py" || c.tracked.collides(cache) {
			continue
		}
		if info, _ := lstat(c.root, cache); info != nil {
			_ = disk.RemoveIn(c.root, cache)
		}
	}
}

// Ignores reports whether Snapshot would leave out a file at this path.
func (c *Copy) Ignores(name string) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	name, counts := path.Clean(name), c.counts()
	leavesOut := func(dir string) bool { return !counts(dir, true) }
	return !isProjectPath(name) || slices.ContainsFunc(parents(name), leavesOut) || !counts(name, false)
}
