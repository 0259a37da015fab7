package disk

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
)

// Exists reports whether the path that the names make leads to anything.
func Exists(names ...string) bool {
	_, err := os.Stat(filepath.Join(names...))
	return err == nil
}

// IsDir reports whether the path that the names make leads to a directory.
func IsDir(names ...string) bool {
	info, err := os.Stat(filepath.Join(names...))
	return err == nil && info.IsDir()
}

// IsPlainDir reports whether name leads to a directory without passing through a link.
func IsPlainDir(root *os.Root, name string) bool {
	for ; name != "."; name = filepath.Dir(name) {
		if info, err := root.Lstat(name); err != nil || !info.IsDir() {
			return false
		}
	}
	return true
}

// Children returns the paths of what is in a directory, in order. One that is missing or cannot be read has none.
func Children(dir string) (paths []string) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		paths = append(paths, filepath.Join(dir, entry.Name()))
	}
	return paths
}

// Glob matches patterns below dir, whose own name is not a pattern.
func Glob(dir string, patterns ...string) (paths []string) {
	for _, pattern := range patterns {
		names, _ := fs.Glob(os.DirFS(dir), pattern) // the patterns are constants
		for _, name := range names {
			paths = append(paths, filepath.Join(dir, name))
		}
	}
	return paths
}

// MakeDirs makes directories, and those above them, for this user alone.
func MakeDirs(dirs ...string) error {
	for _, dir := range dirs {
		if err := os.MkdirAll(dir, 0o700); err != nil {
			return err
		}
	}
	return nil
}

// WriteIn replaces a file below root, and any link in its place.
func WriteIn(root *os.Root, name, content string, mode fs.FileMode) error {
	if err := errors.Join(root.MkdirAll(filepath.Dir(name), 0o755), RemoveIn(root, name)); err != nil {
		return err
	}
	return root.WriteFile(name, []byte(content), mode)
}
