package workspace

import (
	"bytes"
	"cmp"
	"os"
	"slices"
	"time"

	"bungyo/internal/secret"
)

// carry gives the copy what the checkout has beyond its snapshot: small ignored files, stand-ins for secret
// files and empty directories. The sandbox shows the rest. began is the time just before the tree's files were written.
func (c *Copy) carry(root *os.Root, checkout *inventory, began time.Time) error {
	small, shown := c.choose(checkout)
	c.shown = shown
	c.carried = filePaths(slices.Concat(small, checkout.secrets))
	if err := c.putIgnored(root, small, began); err != nil {
		return err
	}
	if err := c.putStandIns(root, checkout.secrets); err != nil {
		return err
	}
	dirs := slices.Clone(shown)
	for _, dir := range checkout.empty {
		if !c.tracked.covers(dir) {
			dirs = append(dirs, dir+"/")
		}
	}
	for _, name := range dirs {
		if err := makeDirs(root, name); err != nil {
			return err
		}
	}
	return nil
}

// choose splits the checkout's ignored paths into files to copy, the smallest
// first, and paths to show. It leaves out paths that collide with the tree's.
func (c *Copy) choose(checkout *inventory) (small []file, shown pathSet) {
	shown = slices.Clone(checkout.dirs)
	slices.SortFunc(checkout.ignored, func(a, b file) int { return cmp.Or(cmp.Compare(a.Size, b.Size), cmp.Compare(a.path, b.path)) })
	var size int64
	for _, f := range checkout.ignored {
		switch {
		case c.tracked.collides(f.path) || secret.IsFile(f.path):
		case f.Size > maxLooseSize:
			shown = append(shown, f.path)
		case size+f.Size <= maxCarriedSize:
			size += f.Size
			small = append(small, f)
		}
	}
	return small, newPathSet(slices.DeleteFunc(shown, c.tracked.collides))
}

func (c *Copy) putIgnored(root *os.Root, files []file, began time.Time) error {
	user, err := os.OpenRoot(c.repo.Root())
	if err != nil {
		return err
	}
	defer user.Close()
	for _, f := range files {
		content, err := readContent(user, f.path, f.mode())
		if err != nil {
			continue // it was deleted since, or belongs to another user
		}
		if err = put(root, f.path, f.mode(), bytes.NewReader(content)); err == nil && f.mode().regular() {
			// It may be build output, so it must not look newer than it is, or than a changed file.
			modified := time.Unix(0, min(f.Modified, began.Add(-2*time.Second).UnixNano()))
			err = root.Chtimes(f.path, modified, modified)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (c *Copy) putStandIns(root *os.Root, secrets []file) error {
	for _, f := range secrets {
		content := c.repo.head(f.path, maxLooseSize) // it is often a link to a file that is kept elsewhere
		standIn, _ := c.repo.Secrets().StandIn(f.path, content)
		if content == nil || standIn == nil || c.tracked.collides(f.path) {
			continue
		}
		if err := put(root, f.path, modeFile, bytes.NewReader(standIn)); err != nil {
			return err
		}
	}
	return nil
}
