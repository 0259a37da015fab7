package deps

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"bungyo/internal/base/disk"
	"bungyo/internal/base/envvar"
)

const maxManifest = 16 << 20

func (f *Finder) getenv(name string) string { return envvar.Get(f.env, name) }

// inHome returns a path below HOME, or "" if there is none.
func (f *Finder) inHome(name string) string {
	if home := f.getenv("HOME"); home != "" {
		return filepath.Join(home, name)
	}
	return ""
}

// lookPath returns the file that a command on PATH really is, or "".
func (f *Finder) lookPath(command string) string {
	for _, dir := range filepath.SplitList(f.getenv("PATH")) {
		if target, err := filepath.EvalSymlinks(filepath.Join(dir, command)); err == nil && filepath.IsAbs(dir) {
			return target
		}
	}
	return ""
}

// prefixOf returns the directory whose bin holds program.
func prefixOf(program string) string {
	if program == "" {
		return ""
	}
	return filepath.Dir(filepath.Dir(program))
}

// A path here is relative only if it was built on a directory that is not known. The functions below find nothing
// there, rather than look in the working directory.

func exists(parts ...string) bool {
	_, err := os.Stat(filepath.Join(parts...))
	return err == nil && filepath.IsAbs(parts[0])
}

// read returns "" for what is not a readable regular file.
func read(parts ...string) string {
	if !filepath.IsAbs(parts[0]) {
		return ""
	}
	content := disk.Head(filepath.Join(parts...), maxManifest, 0)
	return strings.TrimPrefix(string(content), "\ufeff")
}

// children returns the paths in dir whose names match pattern.
func children(dir, pattern string) []string {
	if !filepath.IsAbs(dir) {
		return nil
	}
	entries, _ := os.ReadDir(dir)
	var paths []string
	for _, e := range entries {
		if ok, _ := filepath.Match(pattern, e.Name()); ok {
			paths = append(paths, filepath.Join(dir, e.Name()))
		}
	}
	return paths
}

// capture returns the first group of the first match, or "".
func capture(pattern, content string) string {
	if m := regexp.MustCompile(pattern).FindStringSubmatch(content); m != nil {
		return m[1]
	}
	return ""
}
