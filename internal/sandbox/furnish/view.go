package furnish

import (
	"path/filepath"

	"bungyo/internal/base/disk"
	"bungyo/internal/sandbox"
)

// Reset forgets what commands wrote to a view's ignored directories, home and temporary files. The next command
// sees the user's ignored directories as they are then.
func Reset(scratch string) error {
	readManifest(scratch).saveCostly()
	return sandbox.Clear(scratch)
}

// Forget is [Reset] for some ignored paths alone, which the caller removes from the copy.
func Forget(v sandbox.View, names []string) error {
	m := readManifest(v.Scratch)
	for _, name := range names {
		delete(m.Brought, name)
		if err := disk.Remove(ignoredLayer(v, name)); err != nil {
			return err
		}
	}
	return m.write(v.Scratch)
}

// WrittenAt returns the places where what commands wrote at a path of the copy may be:
// in the copy itself or, for one of the Ignored directories, in the upper layer of its overlay.
func WrittenAt(v sandbox.View, name string) []string {
	return []string{filepath.Join(v.Copy, name), filepath.Join(ignoredLayer(v, name), "upper")}
}

func ignoredLayer(v sandbox.View, name string) string {
	return filepath.Join(v.Scratch, "layers", nameFor(name))
}
