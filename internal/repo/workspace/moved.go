package workspace

import (
	"context"
	"maps"
	"os"
	"path"
	"slices"
	"strings"

	"golang.org/x/sys/unix"
)

// movedToIgnoredPaths finds tracked files that were moved to a path that snapshots leave out. Examples
// are a test's key, or a fixture that was committed despite an ignore rule, when their directory is
// renamed. They must be tracked at the new path too, or the change would only delete them.
func (c *Copy) movedToIgnoredPaths(ctx context.Context, root *os.Root, gone, leftOut []string) (moved []file, err error) {
	if len(gone) == 0 {
		return nil, nil
	}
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
	if len(places) == 0 {
		return nil, nil
	}
	store := c.repo.store
	rest, err := c.repo.Without(ctx, c.known.Tree, slices.Collect(maps.Keys(places)))
	if err != nil {
		return nil, err
	}
	deleted, err := store.deltas(ctx, c.known.Tree, rest)
	for _, d := range deleted {
		for _, name := range places[d.Path] {
			var st unix.Stat_t
			if now, _, _ := store.onDisk(root, name); now.sameContent(d.From) && unix.Lstat(path.Join(c.Dir(), name), &st) == nil {
				moved = append(moved, file{name, stampOf(&st)})
			}
		}
	}
	return moved, err
}
