package workspace

import (
	"slices"
	"strings"
	"unicode"

	"bungyo/internal/repo/toolchain"
)

// tempPrefix starts the names of a landing's temporary files.
const tempPrefix = ".bungyo-landing-"

// editorDirs are not worth showing to commands where they are ignored.
var editorDirs = []string{".idea", ".vscode", ".vs", ".history"}

// isDisposable reports whether a name is something that tools leave behind and can do without.
// Unless it is tracked, it is neither in a snapshot nor shown in a copy.
func isDisposable(name string) bool {
	return toolchain.ArtifactNamed(name).Is(toolchain.Disposable) || strings.HasPrefix(name, tempPrefix)
}

// isDependencyDir reports whether a directory counts as ignored where it is untracked, whatever the rules say.
func isDependencyDir(name string) bool { return toolchain.ArtifactNamed(name).AlwaysIgnored() }

// isOutputDir reports whether a directory is one that a change may hide by adding an ignore rule. No other is.
func isOutputDir(name string) bool { return toolchain.ArtifactNamed(name).Is(toolchain.Output) }

// isDotGit reports whether any file system would take the name for .git.
func isDotGit(name string) bool {
	mayStartSo := name != "" && strings.IndexByte(".gG", name[0]) >= 0
	startsBeyondASCII := name != "" && name[0] > unicode.MaxASCII
	if !mayStartSo && !startsBeyondASCII {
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
