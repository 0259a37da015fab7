// Package abspath says where an absolute path lies. Its answers can go stale:
// opening a file safely is left to os.Root.
package abspath

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"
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

// Respell returns a path below dir with its names in the Unicode form that they have on disk.
// A keyboard types が as one character, and macOS may have stored it as two.
func Respell(dir, path string) string {
	if norm.NFC.String(path) == norm.NFD.String(path) {
		return path
	}
	names := strings.Split(path, "/")
	for i, name := range names {
		composed := norm.NFC.String(name)
		if _, err := os.Lstat(filepath.Join(dir, name)); err != nil && composed != norm.NFD.String(name) {
			entries, _ := os.ReadDir(dir) // what is not found stays as it was written
			if at := slices.IndexFunc(entries, func(e os.DirEntry) bool { return norm.NFC.String(e.Name()) == composed }); at >= 0 {
				names[i] = entries[at].Name()
			}
		}
		dir = filepath.Join(dir, names[i])
	}
	return strings.Join(names, "/")
}

// WithinAny reports whether path is [Within] one of dirs.
func WithinAny(dirs []string, path string) bool {
	return slices.ContainsFunc(dirs, func(dir string) bool { return Within(dir, path) })
}

// From returns the path that name means when it is read from dir. An absolute name stays as it is.
func From(dir, name string) string {
	if filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(dir, name)
}
