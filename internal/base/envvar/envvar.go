// Package envvar reads an environment that is given as a list of NAME=value. It never reads the process's own.
package envvar

import (
	"cmp"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// Get returns a variable's value, or "". The last entry wins, as it does for a command.
func Get(env []string, name string) string {
	for _, entry := range slices.Backward(env) {
		if value, ok := strings.CutPrefix(entry, name+"="); ok {
			return value
		}
	}
	return ""
}

// Without returns a copy of env, less the variables whose names drop accepts.
func Without(env []string, drop func(name string) bool) []string {
	return slices.DeleteFunc(slices.Clone(env), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return drop(name)
	})
}

// LookPath finds a program on PATH. It skips relative entries, which would let a repository supply its own.
func LookPath(env []string, name string) (program string, found bool) {
	for _, dir := range filepath.SplitList(Get(env, "PATH")) {
		if program, err := exec.LookPath(filepath.Join(dir, name)); err == nil && filepath.IsAbs(dir) {
			return program, true
		}
	}
	return "", false
}

// EnglishMessages returns what to add to an environment so that git, the shell and the C library word their errors
// in English, which bungyo can read. The rest of the locale, such as its encoding and its order, stays.
func EnglishMessages(env Map) Map {
	locale := cmp.Or(env["LANGUAGE"], env["LC_ALL"], env["LC_MESSAGES"], env["LANG"], "C")
	if strings.HasPrefix(locale, "C") || strings.HasPrefix(locale, "en") {
		return nil
	}
	return Map{"LANGUAGE": "en"}
}
