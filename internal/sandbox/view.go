package sandbox

import (
	"errors"
	"os"

	"bungyo/internal/base/disk"
)

// A View is the tree that a command sees.
type View struct {
	// Root is the user's checkout: absolute, with symbolic links resolved. The Full tier mounts the copy there.
	Root string
	// Copy is the private copy's directory. Commands may write to it.
	Copy string
	// Ignored lists the ignored directories and large ignored files of Root that must work in the copy, such as
	// node_modules. They are relative to Root. A [Furnisher] brings them, so that writes never reach the user's.
	Ignored []string
	// Objects lists the git object directories that the copy's .git borrows. The sandbox makes them readable and
	// writes Copy/.git/objects/info/alternates to match.
	Objects []string
	// GitDir, unless it is empty, is the user's git directory. It stays hidden, and so does the checkout that holds it.
	GitDir string
	// Scratch is a directory of this copy's own, outside it. It is cleared when the copy is reused for another task.
	Scratch string
	// Out is $BUNGYO_OUT, where commands leave screenshots and reports. If it is empty, they get one in Scratch.
	Out string
}

// Clear empties a view's Scratch, and with it the home and temporary files of its commands.
func Clear(scratch string) error {
	if err := errors.Join(removeShortTmp(scratch), disk.Remove(scratch)); err != nil {
		return err
	}
	return os.MkdirAll(scratch, 0o700)
}
