package workspace

import (
	"context"
	"os"
	"path"
	"path/filepath"
	"slices"
	"time"

	"bungyo/internal/sandbox/furnish"
)

// FileClockTick is how far the times of files may lag behind the clock.
const FileClockTick = 10 * time.Millisecond

// A mark is the state of a copy before a command.
type mark struct {
	tree    Tree
	ignored pathSet // what the tree leaves out, and was there
	at      time.Time
}

// Mark notes the copy's state before a command, and returns the way back to it. Ignored files are not stored, so
// there is none once the command has changed one that was already there: rewind then reports false, and does nothing.
func (c *Copy) Mark(ctx context.Context) (rewind func(context.Context) (bool, error)) {
	m := mark{at: time.Now()}
	var snapshotErr, scanErr error
	m.tree, snapshotErr = c.Snapshot(ctx)
	m.ignored, scanErr = c.ignoredNow(ctx)
	time.Sleep(time.Until(m.at.Add(FileClockTick))) // or what the command writes at once could look older
	return func(ctx context.Context) (bool, error) {
		// A copy that cannot be stored is reported by whoever needs its work.
		if snapshotErr != nil || scanErr != nil || c.ignoredChangedSince(m) {
			return false, nil
		}
		return true, c.rewind(ctx, m)
	}
}

func (c *Copy) rewind(ctx context.Context, m mark) error {
	if err := c.MoveTo(ctx, m.tree); err != nil {
		return err
	}
	now, err := c.ignoredNow(ctx)
	if err != nil {
		return err
	}
	added := slices.DeleteFunc(now, m.ignored.collides)
	if err := furnish.Forget(c.View(), added); err != nil { // the user's own come back as the user has them
		return err
	}
	return c.use(func(root *os.Root) error { return removePaths(root, added) })
}

// ignoredNow returns the topmost paths in the copy that a snapshot leaves out.
func (c *Copy) ignoredNow(ctx context.Context) (ignored pathSet, err error) {
	err = c.use(func(root *os.Root) error {
		found, err := c.scan(ctx, c.counts(root), false)
		ignored = slices.DeleteFunc(newPathSet(slices.Concat(found.leftOut, c.shown, c.carried)), func(name string) bool {
			info, _ := lstat(root, name)
			return info == nil
		})
		return err
	})
	return ignored, err
}

func (c *Copy) ignoredChangedSince(m mark) bool {
	view := c.View()
	return slices.ContainsFunc(m.ignored, func(name string) bool {
		if isIncidental(name) {
			return false
		}
		removed := stampAt(filepath.Join(view.Copy, name)) == stamp{}
		return removed || slices.ContainsFunc(furnish.WrittenAt(view, name), func(place string) bool {
			return changedSince(m.at, name, place)
		})
	})
}

// changedSince reports whether anything at or below a path of the copy, which lies at place, has changed.
func changedSince(since time.Time, name, place string) bool {
	if isIncidental(name) {
		return false
	}
	isNew := func(place string) bool { return stampAt(place).Changed >= since.UnixNano() }
	if info, err := os.Lstat(place); err != nil || !info.IsDir() {
		return isNew(place)
	}
	entries, err := os.ReadDir(place)
	if err != nil {
		return true
	}
	explained := false // by an incidental entry. Otherwise a directory that is new has lost one.
	for _, entry := range entries {
		below := filepath.Join(place, entry.Name())
		if changedSince(since, inside(name, entry.Name()), below) {
			return true
		}
		explained = explained || isNew(below)
	}
	return isNew(place) && !explained
}

// isIncidental reports whether commands change a path just by running, and to no effect on a second run.
func isIncidental(name string) bool {
	return isDisposable(path.Base(name)) || name == ".git/index" || name == ".git/objects"
}
