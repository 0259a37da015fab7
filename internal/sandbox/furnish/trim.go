package furnish

import (
	"errors"
	"math"
	"os"
	"path/filepath"
	"time"

	"bungyo/internal/base/disk"
	"bungyo/internal/base/flock"
)

const (
	// maxCacheBytes bounds one repository's build caches. Past it they are emptied, and warm up again from the user's.
	maxCacheBytes = 5 << 30
	// maxCacheIdleTime is how long the caches of a repository outlast its last command.
	maxCacheIdleTime = 14 * 24 * time.Hour
	// measuredFile marks a directory as a sandbox's CacheDir, and dates its last use to within an hour.
	measuredFile = "sandbox-caches.measured"
)

// trimCaches empties a repository's caches if they have outgrown limit, and those of other repositories that have long
// been idle. It looks once an hour.
func trimCaches(cacheDir string, limit int64) error {
	stamp := filepath.Join(cacheDir, measuredFile)
	if info, err := os.Stat(stamp); err == nil && time.Since(info.ModTime()) < time.Hour {
		return nil
	}
	if measure(filepath.Join(cacheDir, "caches"), size{math.MaxInt, limit}).bytes > limit {
		if emptied, err := emptyCaches(cacheDir); !emptied {
			return err
		}
	}
	if err := os.WriteFile(stamp, []byte(time.Now().Format(time.RFC3339)), 0o600); err != nil {
		return err
	}
	for _, neighbour := range disk.Glob(filepath.Dir(cacheDir), "*/"+measuredFile) {
		if info, err := os.Stat(neighbour); err == nil && time.Since(info.ModTime()) > maxCacheIdleTime {
			_, _ = emptyCaches(filepath.Dir(neighbour)) // no reason to fail this repository's command
		}
	}
	return nil
}

// emptyCaches deletes a repository's caches, unless a command is using them.
func emptyCaches(cacheDir string) (emptied bool, err error) {
	guard, err := flock.Try(filepath.Join(cacheDir, "lock"), flock.Exclusive)
	if errors.Is(err, flock.ErrHeld) {
		return false, nil
	}
	if err != nil {
		return false, err
	}
	defer guard.Release()
	err = disk.Remove(filepath.Join(cacheDir, "caches"))
	return err == nil, err
}
