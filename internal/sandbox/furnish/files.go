package furnish

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"bungyo/internal/base/disk"
)

// nameFor turns a path into a short file name.
func nameFor(path string) string { return fmt.Sprintf("%.8x", sha256.Sum256([]byte(path))) }

// once runs do unless the marker file says that it has succeeded before.
func once(marker string, do func() error) error {
	if disk.Exists(marker) {
		return nil
	}
	if err := do(); err != nil {
		return err
	}
	return os.WriteFile(marker, nil, 0o600)
}

// link makes name, below root, a symbolic link to target, in place of whatever is there.
func link(root *os.Root, name, target string) error {
	if current, err := root.Readlink(name); err == nil && current == target {
		return nil
	}
	if err := errors.Join(root.MkdirAll(filepath.Dir(name), 0o755), disk.RemoveIn(root, name)); err != nil {
		return err
	}
	return root.Symlink(target, name)
}
