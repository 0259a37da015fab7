package workspace

import (
	"context"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"bungyo/internal/repo/toolchain"
	"bungyo/internal/secret"
)

// A filter says whether a file counts, or whether a directory can hold any that
// do. It is asked only about the entries of directories that it accepted.
type filter func(path string, isDir bool) bool

// counts returns the filter of the copy's snapshots. It goes by the user's ignore
// rules, so that editing .gitignore neither lets dependencies in nor hides code.
func (c *Copy) counts() filter {
	// The exception is the usual build output, which a new project ignores in the change that first makes it.
	ownRules := &ignorer{
		outermost: func(dir string) *rules {
			if dir == "." {
				return &rules{}
			}
			return nil
		},
		gitignore: func(dir string) string {
			content, _ := readContent(c.root, inside(dir, ".gitignore"), modeFile)
			return string(content)
		},
	}
	return func(name string, isDir bool) bool {
		base := path.Base(name)
		switch {
		case c.repo.Withheld().Hides(name):
			return false
		case isDir && len(c.tracked.below(name)) > 0:
			return true
		case !isDir && c.tracked.has(name):
			return !c.hiding || !secret.IsFile(name)
		case isDisposable(base) || c.shown.has(name) || c.carried.has(name) || c.rules.ignores(name, isDir):
			return false
		case !isDir:
			return !secret.IsFile(name)
		case isDependencyDir(base), isOutputDir(base) && ownRules.ignores(name, true):
			return false
		}
		return !slices.ContainsFunc(toolchain.IgnoreMarks, func(mark string) bool {
			_, err := c.root.Lstat(inside(name, mark))
			return err == nil
		})
	}
}

// scan lists the copy's files that are accepted, and all else without the contents of directories.
// Without stamped, files have only their paths.
func (c *Copy) scan(ctx context.Context, accept filter, stamped bool) (files []file, leftOut []string, err error) {
	if c.lock == nil {
		return nil, nil, errReleased
	}
	if err := c.openRoot(); err != nil {
		return nil, nil, err
	}
	files = make([]file, 0, len(c.known.Files)+64)
	var visit func(*directory)
	visit = func(d *directory) {
		for _, e := range d.entries {
			name := inside(d.path, e.Name())
			special := !e.IsDir() && modeOf(e.Type()) == modeNone
			if isDotGit(e.Name()) || special || !accept(name, e.IsDir()) {
				collect(d, &leftOut, name)
			} else if e.IsDir() {
				d.enter(e.Name(), visit)
			} else if f, ok := d.file(e.Name()); ok {
				collect(d, &files, f)
			}
		}
	}
	err = (&walker{stamped: stamped, repair: true}).run(ctx, c.Dir(), visit)
	return files, leftOut, err
}

// leftOut returns the topmost paths in the copy that a snapshot leaves out.
func (c *Copy) leftOut(ctx context.Context) (pathSet, error) {
	_, names, err := c.scan(ctx, c.counts(), false)
	return newPathSet(names), err
}

// movedToIgnoredPaths finds tracked files that were moved to a path that snapshots leave out. They must be tracked there too.
// Examples are a test's key, or a fixture that was committed despite an ignore rule, when their directory is renamed.
func (c *Copy) movedToIgnoredPaths(ctx context.Context, gone, leftOut []string) (moved []file, err error) {
	byName := map[string][]string{}
	for _, name := range leftOut {
		if isProjectPath(name) && !c.shown.has(name) && !c.carried.collides(name) {
			byName[path.Base(name)] = append(byName[path.Base(name)], name)
		}
	}
	places := map[string][]string{} // where each gone file may be now
	for _, old := range gone {
		parts := strings.Split(old, "/")
		for i, part := range parts {
			for _, place := range byName[part] {
				places[old] = append(places[old], path.Join(place, path.Join(parts[i+1:]...)))
			}
		}
	}
	deleted, err := c.repo.store.git.versionsAt(ctx, string(c.known.Tree), slices.Collect(maps.Keys(places)))
	for old, was := range deleted {
		for _, name := range places[old] {
			if now, _, _ := c.repo.store.onDisk(c.root, name); now.sameContent(was) {
				moved = append(moved, file{name, stampAt(filepath.Join(c.Dir(), name))})
			}
		}
	}
	return moved, err
}
