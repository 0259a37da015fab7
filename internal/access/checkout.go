package access

import (
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"bungyo/internal/base/disk"
)

// markFile, in the git directory, holds a random name for the checkout.
const markFile = "bungyo-checkout"

// A checkout is the top directory of the user's files.
//
// Neither its path nor its content says which repository it is: another can be put at the path, and anyone can copy
// commits. So it is known by two things together. A random mark in its git directory is in no clone and no fresh
// repository. The inode of its directory is in no copy or archive, even one that has the mark. A move keeps both.
type checkout string

// gitDir follows the .git file of a worktree or a submodule.
func (c checkout) gitDir() string {
	const longestPath = 4096
	dotGit := filepath.Join(string(c), ".git")
	dir, isPointer := strings.CutPrefix(strings.TrimSpace(string(disk.Head(dotGit, longestPath, 0))), "gitdir: ")
	switch {
	case !isPointer:
		return dotGit
	case filepath.IsAbs(dir):
		return dir
	}
	return filepath.Join(string(c), dir)
}

// id returns "" if the checkout has no mark.
func (c checkout) id() string {
	const longestMark = 64
	mark := disk.Head(filepath.Join(c.gitDir(), markFile), longestMark, syscall.O_NOFOLLOW)
	info, err := os.Stat(string(c))
	if len(mark) == 0 || err != nil {
		return ""
	}
	return fmt.Sprintf("%.16x", sha256.Sum256(fmt.Appendf(mark, "\x00%d", info.Sys().(*syscall.Stat_t).Ino)))
}

// mark gives the checkout an id, unless it has one.
func (c checkout) mark() error {
	if c.id() != "" {
		return nil
	}
	return disk.ReplaceSynced(filepath.Join(c.gitDir(), markFile), []byte(rand.Text()+"\n"))
}

// createdAfter reports whether all that is in the git directory is newer than a time. Git writes some of it only once.
func (c checkout) createdAfter(t time.Time) bool {
	entries, _ := os.ReadDir(c.gitDir())
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && !info.ModTime().After(t) {
			return false
		}
	}
	return true
}
