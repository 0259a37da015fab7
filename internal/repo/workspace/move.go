package workspace

import (
	"context"
	"io"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"time"

	"bungyo/internal/base/disk"
)

// MoveTo makes the copy hold exactly tree, and keeps its ignored files. Every
// file that differs from the user's comes out newer than any build so far, the
// user's included, even if it did not have to change.
func (c *Copy) MoveTo(ctx context.Context, tree Tree) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	files, _, err := c.scan(ctx, c.counts(), true)
	if err != nil {
		return err
	}
	return c.move(ctx, files, tree, nil)
}

// reset makes a copy in any state hold its base tree and what it carries from the checkout.
func (c *Copy) reset(ctx context.Context, checkout *inventory) error {
	carried := newPathSet(slices.Collect(maps.Keys(c.known.Carried))) // these may not have to be copied again
	old := newPathSet(slices.Collect(maps.Keys(c.known.Files)))
	files, leftOut, err := c.scan(ctx, func(name string, isDir bool) bool {
		if isDir {
			return len(old.below(name))+len(carried.below(name)) > 0
		}
		_, known := c.known.Files[name]
		return known && !c.withholds(name)
	}, true)
	if err != nil {
		return err
	}
	isCarriedFile := func(name string) bool { return carried.has(name) && !disk.IsPlainDir(c.root, name) }
	if err := c.remove(slices.DeleteFunc(leftOut, isCarriedFile)...); err != nil {
		return err
	}
	began := time.Now()
	if err := c.move(ctx, files, c.base, c.outdated(checkout)); err != nil {
		return err
	}
	return c.carry(checkout, carried, began)
}

// outdated returns the copy's files that may have had other contents when the user last built:
// those that they saved later, and those that are not the branch's.
func (c *Copy) outdated(checkout *inventory) (paths []string) {
	usersFiles := checkout.files
	if c.repo.clone != nil {
		usersFiles = checkout.local // nobody builds in a clone, so its times say nothing
	}
	for _, f := range usersFiles {
		if s, ok := c.known.Files[f.path]; ok && f.Modified > s.Modified {
			paths = append(paths, f.path)
		}
	}
	for _, name := range checkout.offBranch {
		if _, ok := c.known.Files[name]; ok {
			paths = append(paths, name)
		}
	}
	return paths
}

// move turns the copy's files into those of tree. It removes the files that may have
// changed, and those in rewrite, and then writes what is missing.
func (c *Copy) move(ctx context.Context, files []file, tree Tree, rewrite []string) error {
	store := c.repo.store
	fromUser, err := store.deltas(ctx, c.checkout, tree)
	if err != nil {
		return err
	}
	changed, gone := c.known.compare(files)
	for _, d := range fromUser {
		if _, ok := c.known.Files[d.Path]; ok {
			rewrite = append(rewrite, d.Path)
		}
	}
	for _, f := range files {
		if f.Bits&0o600 != 0o600 {
			rewrite = append(rewrite, f.path)
		}
	}
	unverified := newPathSet(slices.Concat(filePaths(changed), gone, rewrite))
	rest, err := c.repo.Without(ctx, c.known.Tree, unverified)
	if err != nil {
		return err
	}
	deltas, err := store.deltas(ctx, rest, tree)
	if err != nil {
		return err
	}
	stale := unverified
	for _, d := range deltas {
		if d.From.exists() {
			stale = append(stale, d.Path)
		}
	}
	c.dropBytecode(stale)
	if err := c.remove(stale...); err != nil {
		return err
	}
	written, err := c.write(ctx, slices.DeleteFunc(deltas, delta.deletes))
	if err != nil {
		return err
	}
	c.known.advance(tree, stale, written, time.Now())
	c.tracked = newPathSet(slices.AppendSeq(c.tracked, maps.Keys(c.known.Files)))
	return nil
}

// remove removes files or directories, and the directories that this leaves empty.
func (c *Copy) remove(paths ...string) error {
	for _, name := range paths {
		info, err := lstat(c.root, name)
		if info != nil {
			err = disk.RemoveIn(c.root, name)
		}
		if err != nil {
			return err
		}
		removeEmptyParents(c.root, name, "")
	}
	return nil
}

// write writes the new version of each delta, and returns the files' stamps.
func (c *Copy) write(ctx context.Context, deltas []delta) (written []file, err error) {
	w := writer{root: c.root}
	defer w.close()
	err = c.repo.store.git.blobs(ctx, newIDs(deltas), func(i int, content io.Reader) (err error) {
		f := file{path: deltas[i].Path}
		if !c.withholds(f.path) {
			err = w.put(f.path, deltas[i].To.Mode, content)
			f.stamp = stampAt(filepath.Join(c.Dir(), f.path))
		}
		written = append(written, f)
		return err
	})
	return written, err
}

// A writer puts files into a copy, in place of whatever is in their way. It
// keeps the last directory open, since files come in order.
type writer struct {
	root, dir *os.Root
	dirPath   string
}

func (w *writer) put(name string, m mode, content io.Reader) error {
	if dir := path.Dir(name); w.dir == nil || dir != w.dirPath {
		w.close()
		err := makeDirs(w.root, name)
		if err == nil {
			w.dir, err = w.root.OpenRoot(dir)
		}
		if err != nil {
			return err
		}
		w.dirPath = dir
	}
	if err := disk.RemoveIn(w.dir, path.Base(name)); err != nil {
		return err
	}
	return create(w.dir, path.Base(name), m, m.perm(), content, func(*os.File) error { return nil })
}

func (w *writer) close() {
	if w.dir != nil {
		w.dir.Close()
		w.dir = nil
	}
}

// makeDirs makes the directories above name in a copy, replacing files and links.
func makeDirs(root *os.Root, name string) error {
	for _, dir := range parents(name) {
		if info, err := root.Lstat(dir); err == nil && info.IsDir() {
			continue
		}
		if err := disk.RemoveIn(root, dir); err != nil {
			return err
		}
		if err := root.Mkdir(dir, 0o777); err != nil {
			return err
		}
	}
	return nil
}
