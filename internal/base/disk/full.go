package disk

import (
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"syscall"

	"bungyo/internal/base/text"
)

// minFree is the free space, in bytes, below which a disk counts as full.
const minFree = 1 << 20

// ErrFull says that there is no space left on a disk.
var ErrFull = errors.New("the disk is full")

// CheckSpace fails if the disk of one of the directories, which need not exist yet, is full.
func CheckSpace(dirs ...string) error {
	for _, dir := range dirs {
		var stats syscall.Statfs_t
		for syscall.Statfs(dir, &stats) != nil && dir != filepath.Dir(dir) {
			dir = filepath.Dir(dir)
		}
		// Some file systems count neither blocks nor files.
		noBytes := stats.Blocks > 0 && stats.Bavail*uint64(stats.Bsize) < minFree
		noFiles := stats.Files > 0 && stats.Ffree == 0
		if noBytes || noFiles {
			return Full("cannot write in " + dir)
		}
	}
	return nil
}

// Full returns the error for something that a full disk has prevented, with the remedy.
func Full(prevented string) error {
	return fmt.Errorf("%s: %w; free some space and run `bungyo resume`: what was recorded before is intact", prevented, ErrFull)
}

// IsFull reports whether an error was caused by a full disk or an exceeded quota.
func IsFull(err error) bool {
	return errors.Is(err, ErrFull) || errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT)
}

// SaysFull reports whether another program's message names a full disk. Git gives no other sign.
func SaysFull(message string) bool {
	return text.ContainsAny(strings.ToLower(message), syscall.ENOSPC.Error(), syscall.EDQUOT.Error(), "out of diskspace")
}
