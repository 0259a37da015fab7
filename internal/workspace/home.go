package workspace

import (
	"path/filepath"
	"slices"
	"strings"

	"bungyo/internal/envvar"
)

// A repository of dotfiles has the home directory as its checkout. What it does not
// track there is logins, browser profiles and documents, and no part of any project.
var (
	// stateDirs, below the home directory, have an entry for each program.
	stateDirs = []string{".config", ".cache", ".local", ".local/share", ".local/state", "Library", "Library/Application Support"}
	// personalDirs are the visible ones at its top.
	personalDirs = []string{"Desktop", "Documents", "Downloads", "Library", "Mail", "Movies", "Music", "Pictures", "Videos", "snap"}
)

// homePrefix returns how the checkout's paths start that lie in the user's home.
// If it does not hold the home directory, that is "/", as none does.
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

// personal reports whether an entry of dir is the user's own affair, to be left out
// altogether. What is tracked is not, nor is the directory where they started bungyo.
func (s *surveyor) personal(dir string, e entry, tracked pathSet) bool {
	if s.home == "/" {
		return false
	}
	name := inside(dir, e.name)
	inHome, ok := strings.CutPrefix(name, s.home)
	if !ok || tracked.has(name) || len(tracked.below(name)) > 0 || strings.HasPrefix(s.subdir+"/", name+"/") {
		return false
	}
	hidden := inHome[0] == '.'
	switch parent := filepath.Dir(inHome); {
	case parent == ".":
		// In a container, a project's checkout is often the home directory too.
		return !isDependencyDir(e.name) && !strings.HasPrefix(e.name, ".env") &&
			(hidden || slices.Contains(personalDirs, e.name) || s.rules.ignores(name, e.isDir()))
	case slices.Contains(stateDirs, parent):
		return true
	}
	return hidden && !strings.HasPrefix(name, s.subdir+"/") && s.rules.ignores(name, e.isDir())
}
