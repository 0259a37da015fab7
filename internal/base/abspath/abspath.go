// Package abspath says where an absolute path lies. Its answers can go stale:
// opening a file safely is left to os.Root.
package abspath

import (
	"path/filepath"
	"slices"
	"strings"
)

// Within reports whether path is dir or lies below it. Both are clean, and no link is followed.
func Within(dir, path string) bool {
	rest, found := strings.CutPrefix(path, dir)
	endsAtName := rest == "" || rest[0] == '/' || dir == "/"
	return found && endsAtName
}

// Relative returns the way from dir down to path, if path is dir or lies below it. No link is followed.
func Relative(dir, path string) (rel string, within bool) {
	rel, err := filepath.Rel(dir, path)
	return rel, err == nil && filepath.IsLocal(rel)
}

// Resolve follows the links in as much of a path as exists.
func Resolve(path string) string {
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	path = filepath.Clean(path)
	if parent := filepath.Dir(path); parent != path {
		return filepath.Join(Resolve(parent), filepath.Base(path))
	}
	return path
}

// WithinAny reports whether path is [Within] one of dirs.
func WithinAny(dirs []string, path string) bool {
	return slices.ContainsFunc(dirs, func(dir string) bool { return Within(dir, path) })
}
