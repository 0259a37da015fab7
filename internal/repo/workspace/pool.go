package workspace

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"

	"golang.org/x/sync/errgroup"

	"bungyo/internal/base/disk"
	"bungyo/internal/base/flock"
	"bungyo/internal/sandbox/furnish"
	"bungyo/internal/secret"
)

// A repository's pool has numbered slots. Each holds these, of which commands can write only the first two.
const (
	treeDir    = "tree"
	scratchDir = "scratch"
	stampsFile = "stamps"
	sizeFile   = "size" // the bytes in the tree, written when the copy is released
	newGitDir  = "new.git"
	slotLock   = "slot.flock"
)

// Acquire returns a private copy that holds tree, what the user's ignored files
// add to it, and nothing from its earlier uses. Git in it shows what has changed
// since that tree, for which "" means the user's files as they are now. The caller must release it.
func (r *Repo) Acquire(ctx context.Context, tree Tree) (*Copy, error) {
	return r.acquire(ctx, &Copy{repo: r, base: tree})
}

// AcquireMirror is Acquire, but git in the copy answers as it does in the checkout.
func (r *Repo) AcquireMirror(ctx context.Context, tree Tree) (*Copy, error) {
	return r.acquire(ctx, &Copy{repo: r, base: tree, mirrors: true})
}

// AcquireWithoutSecrets is Acquire, but the copy has no secret file or stand-in, and its .git has no history.
// Snapshots keep the tree's secret files as they were.
func (r *Repo) AcquireWithoutSecrets(ctx context.Context, tree Tree) (*Copy, error) {
	return r.acquire(ctx, &Copy{repo: r, base: tree, hiding: true})
}

func (r *Repo) acquire(ctx context.Context, c *Copy) (*Copy, error) {
	tree, checkout, err := r.capture(ctx)
	if err != nil {
		return nil, err
	}
	c.base = cmp.Or(c.base, tree)
	c.checkout = tree
	c.rules = checkout.rules
	if err := errors.Join(r.store.use(c.base), r.addLocalFiles(ctx, checkout, true)); err != nil {
		return nil, err
	}
	if err := c.claim(); err != nil {
		return nil, err
	}
	err = c.prepare(ctx, checkout)
	if err != nil && ctx.Err() == nil {
		// Whatever state it was left in, a copy can be made anew.
		if err = errors.Join(disk.Remove(c.Dir()), disk.Remove(c.slotPath(stampsFile))); err == nil {
			err = c.prepare(ctx, checkout)
		}
	}
	if err != nil {
		c.lock.Release()
		return nil, fmt.Errorf("make a private copy in %s: %w", c.slot, err)
	}
	return c, nil
}

// pool returns the directory of the checkout's copies.
func (r *Repo) pool() (string, error) {
	pool := filepath.Join(r.options.CacheDir, poolsDir, r.id)
	if err := touch(filepath.Join(pool, rootFile), r.Root()); err != nil {
		const remedy = "make it writable, or set XDG_CACHE_HOME to a directory that is"
		return "", fmt.Errorf("the cache directory cannot hold private copies: %w; %s", err, remedy)
	}
	return filepath.EvalSymlinks(pool)
}

// CheckPool returns an error if there is no place for copies.
func (r *Repo) CheckPool() error {
	_, err := r.pool()
	return err
}

// claim locks the first free slot.
func (c *Copy) claim() error {
	pool, err := c.repo.pool()
	if err != nil {
		return err
	}
	for ; ; c.number++ {
		c.slot = filepath.Join(pool, strconv.Itoa(c.number))
		if c.lock, err = flock.Try(c.slotPath(slotLock), flock.Exclusive); !errors.Is(err, flock.ErrHeld) {
			return err
		}
	}
}

func (c *Copy) slotPath(name string) string { return filepath.Join(c.slot, name) }

// prepare gives a slot the copy's files and .git.
func (c *Copy) prepare(ctx context.Context, checkout *inventory) (err error) {
	if err := errors.Join(furnish.Reset(c.slotPath(scratchDir)), disk.MakeDirs(c.slotPath(scratchDir), c.Dir())); err != nil {
		return err
	}
	var group errgroup.Group
	group.Go(func() error { return c.buildGit(ctx) })
	c.known = c.repo.store.loadStamps(c.slotPath(stampsFile))
	if err = errors.Join(c.reset(ctx, checkout), group.Wait()); err == nil {
		err = c.installGit()
	}
	if err != nil {
		c.closeRoot()
	}
	return err
}

// Release gives the copy back for reuse. It may be called more than once.
func (c *Copy) Release() {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.lock == nil {
		return
	}
	// The next use is correct even if these steps fail, so errors are dropped.
	_ = furnish.Reset(c.slotPath(scratchDir))
	_ = disk.Remove(c.slotPath(objectsDir)) // its links would keep old packs on the disk
	if c.number >= maxIdleCopies {
		_ = removeSlot(c.slot)
	} else {
		_ = c.dropUnsaved()
		size := c.carriedSize + c.known.size()
		_ = save(c.slotPath(stampsFile), c.known)
		_ = save(c.slotPath(sizeFile), &size)
	}
	c.closeRoot()
	c.lock.Release()
	c.lock = nil
	c.repo.sweep()
}

// dropUnsaved removes all that commands built or installed, which can be far larger than the tree.
func (c *Copy) dropUnsaved() error {
	leftOut, err := c.leftOut(context.Background())
	if err != nil {
		return err
	}
	return c.remove(slices.DeleteFunc(leftOut, func(name string) bool {
		reusable := c.carried.collides(name) && !secret.IsFile(name) // a stand-in may have been made real
		return name == ".git" || reusable
	})...)
}

// removeSlot removes a slot that the caller has locked. The lock goes last.
func removeSlot(slot string) error {
	_ = furnish.Reset(filepath.Join(slot, scratchDir))
	entries, err := os.ReadDir(slot)
	for _, e := range entries {
		if e.Name() != slotLock {
			err = errors.Join(err, disk.Remove(filepath.Join(slot, e.Name())))
		}
	}
	if err != nil {
		return err
	}
	return errors.Join(os.Remove(filepath.Join(slot, slotLock)), os.Remove(slot))
}

// removeIdleSlot fails with [flock.ErrHeld] if the slot is in use.
func removeIdleSlot(slot string) error {
	lock, err := flock.Try(filepath.Join(slot, slotLock), flock.Exclusive)
	if err != nil {
		return err
	}
	defer lock.Release()
	return removeSlot(slot)
}
