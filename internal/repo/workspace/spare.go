package workspace

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"bungyo/internal/base/disk"
	"bungyo/internal/base/flock"
)

// Checking out, storing and deleting every file would take most of a run on a branch. So a clone that was closed in
// good order waits in the pool as a spare, and the next run moves it and changes only the files that differ.
// Spares are swept like idle copies.

// userAttributes, in a clone's .git, is what the user's own attributes file held at the checkout. Git does not read it.
const userAttributes = "user-attributes"

// withSpareSlots calls use on each slot that it can lock, until that succeeds.
func (r *Repo) withSpareSlots(use func(slot string) error) {
	for number := range maxIdleCopies {
		slot := filepath.Join(filepath.Dir(r.clone.slot), fmt.Sprint("spare-", number))
		lock, err := flock.Try(filepath.Join(slot, slotLock), flock.Exclusive)
		if err != nil {
			continue
		}
		err = use(slot)
		lock.Release()
		if err == nil {
			return
		}
	}
}

// keepAsSpare moves the clone to a slot that has none.
func (r *Repo) keepAsSpare() {
	if !r.clone.atTip || r.seen == nil {
		return
	}
	size := r.seen.size()
	r.withSpareSlots(func(slot string) error {
		if err := os.Rename(r.root, filepath.Join(slot, treeDir)); err != nil {
			return err
		}
		_ = save(filepath.Join(slot, sizeFile), &size) // only for the sweep
		return nil
	})
}

// takeSpare moves a spare to the clone's place, if there is one that git checked out as it would with these files.
// Of its .git, only what says which files are up to date is left.
func (r *Repo) takeSpare(files gitFiles) {
	shaping := []string{"config", "info/attributes", "info/sparse-checkout", userAttributes}
	r.withSpareSlots(func(slot string) error {
		spare := filepath.Join(slot, treeDir)
		old := gitFiles{}
		old.copyFrom(filepath.Join(spare, ".git"), shaping...)
		if slices.ContainsFunc(shaping, func(name string) bool { return old[name] != files[name] }) {
			return errors.Join(os.ErrNotExist, disk.Remove(spare), disk.Remove(filepath.Join(slot, sizeFile)))
		}
		for _, entry := range disk.Children(filepath.Join(spare, ".git")) {
			if name := filepath.Base(entry); name == "index" || name == stampsFile || strings.HasPrefix(name, "sharedindex.") {
				continue
			}
			if err := disk.Remove(entry); err != nil {
				return err
			}
		}
		_ = os.Remove(filepath.Join(slot, sizeFile))
		return errors.Join(disk.MakeDirs(filepath.Dir(r.root)), os.Rename(spare, r.root))
	})
}
