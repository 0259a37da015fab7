package workspace

import (
	"context"
	"errors"
	"os"
	"path/filepath"

	"bungyo/internal/base/disk"
	"bungyo/internal/base/flock"
)

// An Erasure names a holder whose work is to be deleted.
type Erasure struct {
	// Root is the top of its checkout, which need not exist any more.
	Root, Holder string
	// Needed reports whether anybody else's record names a tree.
	Needed func(Tree) bool
	// Busy says that others are at work in the checkout, and so use trees that no record names yet.
	Busy bool
}

// Erase gives up all that was kept for a holder. If nothing is at work in the checkout, it also deletes the private
// copies and every tree that nobody else needs, and reports true. Otherwise that is left to later sweeps.
func Erase(ctx context.Context, options Options, e Erasure) (erased bool, err error) {
	user, err := userGit("/", options.Env)
	if err != nil {
		return false, err
	}
	for _, format := range []string{"sha1", "sha256"} {
		r := &Repo{root: e.Root, options: options}
		r.openStore(user, format)
		if _, err := os.Stat(r.store.path); err != nil {
			continue
		}
		if err := r.Release(e.Holder); err != nil || e.Busy {
			return false, err
		}
		if err := r.erase(ctx, e.Needed); errors.Is(err, flock.ErrHeld) {
			return false, nil
		} else if err != nil {
			return false, err
		}
	}
	return true, nil
}

// erase fails with [flock.ErrHeld] if a copy, the store or a landing is in use.
func (r *Repo) erase(ctx context.Context, needed func(Tree) bool) error {
	checkout, err := flock.Wait(ctx, r.state(checkoutLock), flock.Exclusive)
	if err != nil {
		return err
	}
	defer checkout.Release()
	if r.journal() != "" {
		return flock.ErrHeld
	}
	for _, slot := range disk.Children(filepath.Join(r.options.CacheDir, poolsDir, r.id)) {
		if filepath.Base(slot) == rootFile {
			continue
		}
		if err := removeIdleSlot(slot); err != nil {
			return err
		}
	}
	for _, ref := range disk.Glob(r.store.path, recentRefs+"/*", keptRefs+"/*") {
		if !needed(Tree(filepath.Base(ref))) {
			err = errors.Join(err, os.Remove(ref))
		}
	}
	if err := errors.Join(err, disk.Remove(r.state(stampsFile))); err != nil {
		return err
	}
	return r.prune(ctx, "now")
}
