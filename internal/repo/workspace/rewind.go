package workspace

import (
	"context"
	"errors"
	"os"
	"path"
	"path/filepath"
	"slices"
	"time"

	"bungyo/internal/sandbox/furnish"
)

// FileClockTick is how far the times of files may lag behind the clock.
const FileClockTick = 10 * time.Millisecond

// Mark notes the copy's state before a command, and returns the way back to it. Ignored files are not stored, so
// there is none once the command has changed one that was already there: rewind then reports false, and does nothing.
func (c *Copy) Mark(ctx context.Context) (rewind func(context.Context) (bool, error)) {
	at, view := time.Now(), c.View()
	tree, snapshotErr := c.Snapshot(ctx)
	ignored, scanErr := c.ignoredNow(ctx)
	time.Sleep(time.Until(at.Add(FileClockTick))) // or what the command writes at once could look older
	isSpoiled := func(name string) bool {
		changed := slices.ContainsFunc(furnish.WrittenAt(view, name), func(place string) bool { return changedSince(at, name, place) })
		removed := c.lacks(name) && !isIncidental(name)
		return changed || removed
	}
	return func(ctx context.Context) (bool, error) {
		// A copy that cannot be stored is reported by whoever needs its work.
		if snapshotErr != nil || scanErr != nil || slices.ContainsFunc(ignored, isSpoiled) {
			return false, nil
		}
		if err := c.MoveTo(ctx, tree); err != nil {
			return false, err
		}
		now, err := c.ignoredNow(ctx)
		if err != nil {
			return false, err
		}
		added := slices.DeleteFunc(now, ignored.collides) // the user's own come back as the user has them
		return true, errors.Join(furnish.Forget(view, added), c.remove(added...))
	}
}

// ignoredNow returns the paths in the copy that a snapshot leaves out. Of what lies below one, it has only what the checkout gave.
func (c *Copy) ignoredNow(ctx context.Context) (pathSet, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	leftOut, err := c.leftOut(ctx)
	return slices.DeleteFunc(leftOut.union(c.shown).union(c.carried), c.lacks), err
}

func (c *Copy) lacks(name string) bool {
	info, _ := lstat(c.root, name)
	return info == nil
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
