package workspace

import (
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"bungyo/internal/base/disk"
)

// caseOnDisk returns a path in the letter case that it has on disk.
func caseOnDisk(root *os.Root, name string) string {
	actual := "."
	for part := range strings.SplitSeq(name, "/") {
		entries, _ := disk.ReadDir(root, actual)
		similar := slices.IndexFunc(entries, func(e fs.DirEntry) bool { return strings.EqualFold(e.Name(), part) })
		if similar >= 0 && !slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return e.Name() == part }) {
			part = entries[similar].Name()
		}
		actual = inside(actual, part)
	}
	return actual
}

// renameCase renames a directory whose files the landing moves to another letter
// case of its name, on a file system where both are one directory.
func (l *landing) renameCase(dir string) {
	if l.dirs == nil {
		l.dirs = map[string][]string{}
		for _, s := range l.Steps {
			for _, dir := range parents(s.Delta.Path) {
				if key := strings.ToLower(dir); !slices.Contains(l.dirs[key], dir) {
					l.dirs[key] = append(l.dirs[key], dir)
				}
			}
		}
	}
	if len(l.dirs[strings.ToLower(dir)]) < 2 {
		return
	}
	parent, err := l.root.Open(path.Dir(dir))
	if err != nil {
		return
	}
	defer parent.Close()
	// os.Root refuses to rename onto a directory unless the two report one inode, which not all file systems do.
	_ = unix.Renameat(int(parent.Fd()), path.Base(caseOnDisk(l.root, dir)), int(parent.Fd()), path.Base(dir))
}
