package agent

import (
	"fmt"
	"path/filepath"
	"syscall"
)

// minRoom is the free space, in bytes, below which a disk counts as full.
const minRoom = 1 << 20

// Room fails if the disk of one of the runtime's directories is full. A reply could
// not then be stored, and a command that failed would say nothing about the code.
func (rt *Runtime) Room() error { return Room(rt.Dirs...) }

// Room fails if the disk of one of the directories, which need not exist yet, is full.
func Room(dirs ...string) error {
	for _, dir := range dirs {
		var disk syscall.Statfs_t
		for syscall.Statfs(dir, &disk) != nil && dir != filepath.Dir(dir) {
			dir = filepath.Dir(dir)
		}
		// Some file systems count neither blocks nor files.
		if disk.Blocks > 0 && disk.Bavail*uint64(disk.Bsize) < minRoom || disk.Files > 0 && disk.Ffree == 0 {
			return fmt.Errorf("cannot write in %s: the disk is full; free some space and try again: `bungyo resume` goes on with work that was begun", dir)
		}
	}
	return nil
}
