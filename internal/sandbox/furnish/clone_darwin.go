package furnish

import (
	"os"
	"path"

	"golang.org/x/sys/unix"
)

// clone makes a new file that shares the blocks of another, if both are on one APFS volume.
func clone(source *os.File, root *os.Root, name string) bool {
	dir, err := root.Open(path.Dir(name))
	if err != nil {
		return false
	}
	defer dir.Close()
	return unix.Fclonefileat(int(source.Fd()), int(dir.Fd()), path.Base(name), 0) == nil
}
