package brief

import (
	"context"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"golang.org/x/text/unicode/norm"

	"bungyo/internal/base/abspath"
	"bungyo/internal/repo/workspace"
)

// A Scope is the set of files that a brief may change.
type Scope []string

// NewScope reads a brief's writes: files, directories and globs, relative to the
// checkout at root. A write that leads through a link in the checkout covers the
// link's target too, since that is where an edit goes.
func NewScope(root string, writes []string) Scope {
	var scope Scope
	for _, write := range writes {
		write = cleanWrite(root, write)
		scope = append(scope, write)
		fixed, rest := write, ""
		if strings.ContainsAny(write, "*?[{") {
			fixed, rest = doublestar.SplitPattern(write)
		}
		target, err := filepath.EvalSymlinks(filepath.Join(root, fixed))
		if rel, ok := strings.CutPrefix(target, root+"/"); err == nil && ok && rel != fixed {
			scope = append(scope, path.Join(rel, rest))
		}
	}
	return scope
}

func cleanWrite(root, write string) string {
	return abspath.Respell(root, path.Clean(strings.TrimPrefix(strings.TrimSpace(write), root+"/")))
}

// Allows reports whether the file is one of the writes, matches one or lies below one.
func (s Scope) Allows(file string) bool {
	file = norm.NFC.String(path.Clean(file))
	return filepath.IsLocal(file) && slices.ContainsFunc(s, func(write string) bool {
		write = norm.NFC.String(write)
		// Names such as app/[id]/page.tsx are tried as they stand, before they are taken for globs.
		named := write == "." || write == file || strings.HasPrefix(file, write+"/")
		inAlternatives := strings.HasSuffix(write, "}") && doublestar.MatchUnvalidated(write+"/**", file)
		return named || inAlternatives || doublestar.MatchUnvalidated(write, file)
	})
}

// Reaches is [Scope.Allows], except that a path which ends in a slash stands for any file in that directory.
func (s Scope) Reaches(name string) bool {
	dir, isDir := strings.CutSuffix(name, "/")
	if !isDir {
		return s.Allows(name)
	}
	dir = norm.NFC.String(path.Clean(dir))
	return s.Allows(path.Join(dir, "_")) || slices.ContainsFunc(s, func(write string) bool {
		write = norm.NFC.String(write)
		fixed, rest := doublestar.SplitPattern(write)
		belowFixedPart := fixed == "." || strings.HasPrefix(dir, fixed+"/")
		atAnyDepth := strings.HasPrefix(rest, "**") && belowFixedPart
		return dir == "." || strings.HasPrefix(write, dir+"/") || doublestar.MatchUnvalidated(path.Dir(write), dir) || atAnyDepth
	})
}

// anchors returns a path in each place that the scope reaches, for finding the conventions above it.
func (s Scope) anchors() []string {
	var paths []string
	for _, write := range s {
		dir, _ := doublestar.SplitPattern(write)
		paths = append(paths, path.Join(dir, "_"))
		if !strings.Contains(write, "*") {
			paths = append(paths, path.Join(write, "_")) // it may be a directory
		}
	}
	return paths
}

func checkWrite(ctx context.Context, repo *workspace.Repo, write string) error {
	clean := cleanWrite(repo.Root(), write)
	switch {
	case strings.TrimSpace(write) == "" || !filepath.IsLocal(clean):
		return fmt.Errorf("%q is not inside the repository; give paths relative to its root", write)
	case slices.Contains(strings.Split(strings.ToLower(clean), "/"), ".git"):
		return fmt.Errorf("%q is in .git, which nothing may change", write)
	}
	place := clean
	if strings.ContainsAny(clean, "*?[{") {
		place, _ = doublestar.SplitPattern(clean)
	}
	if place == "." {
		return nil
	}
	if place != clean || strings.HasSuffix(write, "/") {
		place += "/"
	}
	if err := repo.CheckLandable(ctx, place); err != nil {
		return fmt.Errorf("%q could never land: %w", write, err)
	}
	return nil
}
