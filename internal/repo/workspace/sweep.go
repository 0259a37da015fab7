package workspace

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"bungyo/internal/base/disk"
	"bungyo/internal/base/flock"
)

// sweep keeps copies and stores bounded, at most once a period. It skips
// whatever is in use, and leaves what fails for the next time.
func (r *Repo) sweep() {
	pools := filepath.Join(r.options.CacheDir, poolsDir)
	if !due(filepath.Join(pools, "swept"), sweepPeriod) {
		return
	}
	sweepCopies(pools)
	for _, state := range disk.Children(filepath.Join(r.options.StateDir, statesDir)) {
		if isAbandoned(state) {
			if lock, err := flock.Try(filepath.Join(state, checkoutLock), flock.Exclusive); err == nil {
				_ = disk.Remove(state)
				lock.Release()
			}
		}
	}
	if due(r.state("pruned"), recentLife) {
		_ = r.prune(context.Background(), "1.hour.ago") // a merge writes its files a moment before the tree that holds them
	}
}

// isAbandoned reports whether a checkout's state directory is out of use, and keeps nobody's work.
// A checkout that is missing may be on a disk that comes back, or be cloned to the same path again.
func isAbandoned(state string) bool {
	used := filepath.Join(state, rootFile)
	orphaned := unusedFor(used, copyLife) && checkoutGone(state)
	outOfUse := orphaned || unusedFor(used, storeLife)
	return outOfUse && !isKept(filepath.Join(state, storeDir), "*")
}

// due reports whether a period has passed since the marker file was last touched, and if so touches it.
// It creates a missing marker, and then reports false.
func due(marker string, period time.Duration) bool {
	_, err := os.Lstat(marker)
	passed := unusedFor(marker, period)
	if !passed && err == nil {
		return false
	}
	return touch(marker, "") == nil && passed
}

// checkoutGone reports whether the checkout that a pool or state directory belongs to no longer exists.
func checkoutGone(dir string) bool {
	root, err := os.ReadFile(filepath.Join(dir, rootFile))
	if err == nil {
		_, err = os.Lstat(filepath.Join(string(root), ".git"))
	}
	return errors.Is(err, fs.ErrNotExist)
}

// sweepCopies removes copies that are unused or orphaned, and the oldest beyond the size limit.
func sweepCopies(pools string) {
	type slot struct {
		dir  string
		used time.Time
		size int64
		gone bool
	}
	var slots []slot
	for _, pool := range disk.Children(pools) {
		gone, count := checkoutGone(pool), len(slots)
		for _, dir := range disk.Children(pool) {
			if info, err := os.Lstat(dir); err == nil && info.IsDir() {
				s := slot{dir: dir, used: info.ModTime(), gone: gone}
				_ = load(filepath.Join(dir, sizeFile), &s.size)
				slots = append(slots, s)
			}
		}
		if gone && count == len(slots) {
			_ = os.Remove(filepath.Join(pool, rootFile))
			_ = os.Remove(pool)
		}
	}
	slices.SortFunc(slots, func(a, b slot) int { return b.used.Compare(a.used) })
	var total int64
	for _, s := range slots {
		if !s.gone && time.Since(s.used) < copyLife && total+s.size <= maxIdleSize {
			total += s.size
		} else {
			_ = removeIdleSlot(s.dir)
		}
	}
}

// prune drops the trees that have expired, and what killed processes left in the state directory.
// Files that no tree holds go if they are older than expiry, which is in git's words.
func (r *Repo) prune(ctx context.Context, expiry string) error {
	s := r.store
	lock, err := flock.Try(filepath.Join(s.path, storeLock), flock.Exclusive)
	if err != nil {
		return err
	}
	defer lock.Release()
	for age, names := range map[time.Duration][]string{
		recentLife: disk.Glob(s.path, recentRefs+"/*"),
		day:        disk.Glob(r.state(""), disk.TempPattern, "listings"), // the second is a cache of earlier versions
		0:          disk.Glob(s.path, "fast_import_crash_*", "objects/pack/*.keep"),
	} {
		for _, name := range names {
			if unusedFor(name, age) {
				_ = os.RemoveAll(name)
			}
		}
	}
	for _, modes := range disk.Children(r.state(modesDir)) {
		if _, landed, _ := strings.Cut(filepath.Base(modes), "-"); unusedFor(modes, recentLife) && !isKept(s.path, Tree(landed)) {
			_ = os.Remove(modes)
		}
	}
	if _, err := s.git.run(ctx, "repack", "-a", "-d", "-q", "-n", "--window=0", "--no-write-bitmap-index"); err != nil {
		return err
	}
	_, err = s.git.run(ctx, "prune", "--expire="+expiry)
	return err
}
