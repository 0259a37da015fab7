package workspace

import (
	"context"
	"os"
	"path"
	"path/filepath"
	"slices"

	"bungyo/internal/repo/toolchain"
	"bungyo/internal/sandbox/furnish"
)

// DropOutput removes what commands wrote under ignored paths, and keeps the packages that they installed.
// The user's own ignored directories come back as the user has them.
func (c *Copy) DropOutput(ctx context.Context) error {
	view := c.View()
	return c.use(func(root *os.Root) error {
		found, err := c.scan(ctx, c.counts(root), false)
		if err != nil {
			return err
		}
		output := slices.DeleteFunc(found.leftOut, func(name string) bool {
			return name == ".git" || c.carried.collides(name) || c.holdsInstalls(root, name)
		})
		if err := furnish.Forget(view, output); err != nil {
			return err
		}
		return removePaths(root, output)
	})
}

// holdsInstalls reports whether an ignored path has installed packages, or is a cache that its tool keeps up to date.
func (c *Copy) holdsInstalls(root *os.Root, name string) bool {
	base := path.Base(name)
	_, err := root.Lstat(inside(name, toolchain.CacheMark))
	return err == nil || isDependencyDir(base) || slices.Contains(toolchain.InstallPlaces, base) ||
		furnish.HoldsDependencies(filepath.Join(c.Dir(), name)) ||
		furnish.HoldsDependencies(filepath.Join(c.repo.root, name))
}
