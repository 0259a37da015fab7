package workspace

import (
	"bytes"
	"cmp"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"time"

	"bungyo/internal/secret"
)

// carry gives the copy what the checkout has beyond its snapshot: small ignored
// files, stand-ins for secret files and empty directories. The sandbox shows the
// rest. leftover were carried for an earlier use of the copy. began is the time
// just before the tree's files were written.
func (c *Copy) carry(checkout *inventory, leftover []string, began time.Time) error {
	small, shown := c.choose(checkout)
	c.shown = shown
	c.carried = filePaths(slices.Concat(small, checkout.secrets))
	copied := filePaths(small)
	stays := func(name string) bool { return copied.has(name) || c.tracked.collides(name) }
	if err := c.remove(slices.DeleteFunc(leftover, stays)...); err != nil {
		return err
	}
	w := writer{root: c.root}
	defer w.close()
	if err := errors.Join(c.putIgnored(&w, small, began), c.putStandIns(&w, checkout.secrets)); err != nil {
		return err
	}
	dirs := slices.Clone(shown)
	for _, dir := range slices.DeleteFunc(slices.Clone(checkout.empty), c.tracked.covers) {
		dirs = append(dirs, dir+"/")
	}
	for _, name := range dirs {
		if err := makeDirs(c.root, name); err != nil {
			return err
		}
	}
	return nil
}

// choose splits the checkout's ignored paths into files to copy, the smallest
// first, and paths to show. It leaves out paths that collide with the tree's.
func (c *Copy) choose(checkout *inventory) (small []file, shown pathSet) {
	shown = slices.Clone(checkout.dirs)
	slices.SortFunc(checkout.ignored, func(a, b file) int { return cmp.Or(cmp.Compare(a.Size, b.Size), byPath(a, b)) })
	c.carriedSize = 0
	for _, f := range checkout.ignored {
		switch {
		case c.tracked.collides(f.path) || secret.IsFile(f.path):
		case f.Size > maxLooseSize:
			shown = append(shown, f.path)
		case c.carriedSize+f.Size <= maxCarriedSize:
			c.carriedSize += f.Size
			small = append(small, f)
		}
	}
	slices.SortFunc(small, byPath)
	return small, newPathSet(slices.DeleteFunc(shown, c.tracked.collides))
}

// putIgnored copies the user's ignored files, except those where neither the original nor the copy has changed.
func (c *Copy) putIgnored(w *writer, files []file, began time.Time) error {
	user, err := os.OpenRoot(c.repo.Root())
	if err != nil {
		return err
	}
	defer user.Close()
	carried := map[string]carriedStamps{}
	for _, f := range files {
		now := carriedStamps{f.stamp, stampAt(filepath.Join(c.Dir(), f.path))}
		if now != c.known.Carried[f.path] || now.Copy == (stamp{}) {
			content, err := readContent(user, f.path, f.mode())
			if err != nil {
				_ = c.remove(f.path) // it was deleted since, or belongs to another user
				w.close()
				continue
			}
			// It may be build output, so it must not look newer than it is, or than a changed file.
			modified := time.Unix(0, min(f.Modified, began.Add(-2*time.Second).UnixNano()))
			if err = w.put(f.path, f.mode(), bytes.NewReader(content)); err == nil && f.mode().regular() {
				err = w.root.Chtimes(f.path, modified, modified)
			}
			if err != nil {
				return err
			}
			now.Copy = stampAt(filepath.Join(c.Dir(), f.path))
		}
		carried[f.path] = carriedStamps{now.Original.trusted(began), now.Copy}
	}
	at := time.Now()
	for name, s := range carried {
		carried[name] = carriedStamps{s.Original, s.Copy.trusted(at)}
	}
	c.known.Carried = carried
	return nil
}

func (c *Copy) putStandIns(w *writer, secrets []file) error {
	for _, f := range secrets {
		content := c.repo.head(f.path, maxLooseSize) // it is often a link to a file that is kept elsewhere
		standIn, _ := c.repo.Secrets().StandIn(f.path, content)
		if content == nil || standIn == nil || c.hiding || c.tracked.collides(f.path) {
			continue
		}
		if err := w.put(f.path, modeFile, bytes.NewReader(standIn)); err != nil {
			return err
		}
	}
	return nil
}
