package workspace

import (
	"path"
	"slices"
	"strings"
	"unicode"
)

// tempPrefix starts the names of a landing's temporary files.
const tempPrefix = ".bungyo-landing-"

var (
	// litter is what tools leave behind and can do without. Unless tracked, it is
	// neither in a snapshot nor shown in a copy.
	litter = []string{
		"__pycache__", ".pytest_cache", ".mypy_cache", ".ruff_cache", ".hypothesis",
		".coverage", ".eslintcache", ".nyc_output", ".DS_Store",
	}
	// dependencyDirs count as ignored where they are untracked, whatever the rules say.
	dependencyDirs = []string{"node_modules", ".venv", ".tox", ".nox", ".gradle"}
	// dependencyMarks do the same for the directory that holds one, such as Cargo's target.
	dependencyMarks = []string{"pyvenv.cfg", "CACHEDIR.TAG"}
	// editorDirs are not worth showing to commands where they are ignored.
	editorDirs = []string{".idea", ".vscode", ".vs", ".history"}
	// outputDirs are the only things that a change can hide by ignoring them itself.
	outputDirs = []string{"build", "dist", "out", "target", "bin", "obj", "coverage", "htmlcov", ".next"}
)

func isLitter(name string) bool {
	return slices.Contains(litter, name) || strings.HasSuffix(name, ".pyc") || strings.HasPrefix(name, tempPrefix)
}

func isDependencyDir(name string) bool {
	return slices.Contains(dependencyDirs, name) || path.Ext(name) == ".egg-info"
}

// isDotGit reports whether any file system would take the name for .git.
func isDotGit(name string) bool {
	if name == "" || name[0] != '.' && name[0]|0x20 != 'g' && name[0] <= unicode.MaxASCII {
		return false
	}
	name = strings.Map(func(r rune) rune {
		if unicode.Is(unicode.Cf, r) {
			return -1
		}
		return unicode.ToLower(r)
	}, name)
	if end := strings.IndexAny(name, `:\`); end >= 0 {
		name = name[:end]
	}
	name = strings.TrimRight(name, ". ")
	return name == ".git" || name == "git~1"
}

// isProjectPath reports whether a file of the project can have this path.
func isProjectPath(name string) bool {
	return !slices.ContainsFunc(strings.Split(name, "/"), func(part string) bool {
		return part == "" || part == "." || part == ".." || isDotGit(part)
	})
}
