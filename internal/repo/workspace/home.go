package workspace

import (
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"bungyo/internal/base/envvar"
)

// A repository of dotfiles has the home directory as its checkout. Its untracked files
// are then logins, browser profiles and documents, which belong to no project.
var (
	// stateDirs, below the home directory, have an entry for each program.
	stateDirs = []string{".config", ".cache", ".local", ".local/share", ".local/state", "Library", "Library/Application Support"}
	// personalDirs are the visible ones at its top.
	personalDirs = []string{"Desktop", "Documents", "Downloads", "Library", "Mail", "Movies", "Music", "Pictures", "Videos", "snap"}
)

// homePrefix returns the prefix of the checkout's paths that lie in the user's home.
// If the checkout does not hold the home directory it returns "/", which matches no path.
func (r *Repo) homePrefix() string {
	home, err := filepath.EvalSymlinks(envvar.Get(r.user.env, "HOME"))
	if err == nil {
		home, err = filepath.Rel(r.root, home)
	}
	if err != nil || !filepath.IsLocal(home) {
		return "/"
	}
	return inside(home, "")
}

// personal reports whether the entry at a path is private to the user, and must be left out.
// Tracked files are never personal, nor is the directory where the user started bungyo.
func (c *classifier) personal(name string, e fs.DirEntry, tracked pathSet) bool {
	inHome, ok := strings.CutPrefix(name, c.home)
	if !ok || tracked.has(name) || len(tracked.below(name)) > 0 || strings.HasPrefix(c.repo.subdir+"/", name+"/") {
		return false
	}
	hidden := inHome[0] == '.'
	switch parent := filepath.Dir(inHome); {
	case parent == ".":
		// In a container, a project's checkout is often the home directory too.
		return !isDependencyDir(e.Name()) && !strings.HasPrefix(e.Name(), ".env") &&
			(hidden || slices.Contains(personalDirs, e.Name()) || c.rules.ignores(name, e.IsDir()))
	case slices.Contains(stateDirs, parent):
		return true
	}
	return hidden && !strings.HasPrefix(name, c.repo.subdir+"/") && c.rules.ignores(name, e.IsDir())
}
