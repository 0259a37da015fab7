package deps

import (
	"path/filepath"
	"regexp"
	"strings"

	"bungyo/internal/base/abspath"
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
	if program, found := envvar.LookPath(f.env, command); found {
		return abspath.Resolve(program)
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

func exists(parts ...string) bool { return filepath.IsAbs(parts[0]) && disk.Exists(parts...) }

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
	return disk.Glob(dir, pattern)
}

// capture returns the first group of the first match, or "".
func capture(pattern, content string) string {
	if m := regexp.MustCompile(pattern).FindStringSubmatch(content); len(m) > 1 {
		return m[1]
	}
	return ""
}
