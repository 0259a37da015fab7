package workspace

import (
	"bytes"
	"context"
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"time"

	"golang.org/x/sys/unix"

	"bungyo/internal/base/abspath"
	"bungyo/internal/base/disk"
	"bungyo/internal/repo/toolchain"
	"bungyo/internal/sandbox/furnish"
	"bungyo/internal/secret"
)

// This file deals with what commands write in a copy that no snapshot takes.

// A Period is when one command ran in a copy.
type Period struct {
	From, To time.Time
	// Installs says that it had the network, so that what it wrote may be packages.
	Installs bool
}

// DropOutput removes what commands wrote under ignored paths, and keeps the packages that they installed.
// The user's own ignored files come back as the user has them.
func (c *Copy) DropOutput(ctx context.Context, commands []Period) error {
	view := c.View()
	c.mu.Lock()
	defer c.mu.Unlock()
	leftOut, err := c.leftOut(ctx)
	var output []string
	for _, name := range leftOut.union(c.shown) {
		switch {
		case err != nil || name == ".git":
		case c.carried.collides(name) || c.holdsInstalls(name):
			err = c.dropHandEdits(name, furnish.WrittenAt(view, name), commands)
		case leftOut.has(name):
			output = append(output, name)
		}
	}
	if err != nil {
		return err
	}
	return errors.Join(furnish.Forget(view, output), c.remove(output...))
}

// dropHandEdits takes back what commands without the network wrote to an ignored path that is kept. Their files stay
// only if they are new and an install came after them, as when one command makes a virtual environment for the next.
func (c *Copy) dropHandEdits(name string, places []string, commands []Period) (err error) {
	for i, top := range places {
		err = errors.Join(err, filepath.WalkDir(top, func(place string, _ fs.DirEntry, _ error) error {
			now := stampAt(place)
			written := time.Unix(0, now.Modified)
			by := slices.IndexFunc(commands, func(p Period) bool { return !written.Before(p.From) && !written.After(p.To) })
			if !now.mode().regular() || by < 0 || commands[by].Installs {
				return nil
			}
			file := name + place[len(top):]
			original := filepath.Join(c.repo.Root(), file)
			usersMode := stampAt(original).mode()
			preparesInstall := slices.ContainsFunc(commands[by:], func(p Period) bool { return p.Installs }) && !usersMode.regular()
			if preparesInstall || sameFile(place, original) {
				return nil
			}
			inOverlay := i > 0 // where the user's own shows through again
			isWithheld := secret.IsFile(file) || c.repo.Withheld().Refuses(file)
			if err := os.Remove(place); err != nil || inOverlay || isWithheld || !usersMode.regular() {
				return err
			}
			content, err := os.ReadFile(original)
			return errors.Join(err, os.WriteFile(place, content, usersMode.perm()))
		}))
	}
	return err
}

// holdsInstalls reports whether an ignored path has installed packages, or is a cache that its tool keeps up to date.
func (c *Copy) holdsInstalls(name string) bool {
	base := path.Base(name)
	_, err := c.root.Lstat(inside(name, toolchain.CacheMark))
	return err == nil || isDependencyDir(base) || slices.Contains(toolchain.InstallPlaces, base) ||
		furnish.HoldsDependencies(filepath.Join(c.Dir(), name)) ||
		furnish.HoldsDependencies(filepath.Join(c.repo.Root(), name))
}

// Strays returns what commands have written since a time that no snapshot takes: secret files, and the
// ignored paths that are wanted. An ignored directory has a slash at its end.
func (c *Copy) Strays(ctx context.Context, since time.Time, wanted func(path string) bool) ([]string, error) {
	isByTools := func(name string) bool { return isDisposable(name) || isDependencyDir(name) }
	return c.written(ctx, since, wanted, isByTools)
}

// WroteIgnored reports whether commands have written anything but a cache under ignored paths since a time.
func (c *Copy) WroteIgnored(ctx context.Context, since time.Time) (bool, error) {
	written, err := c.written(ctx, since, func(string) bool { return true }, isDisposable)
	return len(written) > 0, err
}

// written is Strays, for which skip names the files and directories that do not count.
func (c *Copy) written(ctx context.Context, since time.Time, wanted, skip func(string) bool) (written []string, err error) {
	view := c.View()
	c.mu.Lock()
	defer c.mu.Unlock()
	leftOut, err := c.leftOut(ctx)
	for _, name := range leftOut.union(c.shown) {
		label := name
		if disk.IsPlainDir(c.root, name) {
			label += "/"
		}
		reported := c.repo.Withheld().Refuses(name) || wanted(label)
		if reported && isProjectPath(name) && c.writtenSince(since, name, furnish.WrittenAt(view, name), skip) {
			written = append(written, label)
		}
	}
	return written, err
}

// writtenSince reports whether a file at or below name was written since then, and differs from the user's.
func (c *Copy) writtenSince(since time.Time, name string, places []string, skip func(name string) bool) (written bool) {
	for _, top := range places {
		_ = filepath.WalkDir(top, func(place string, e fs.DirEntry, err error) error {
			file, now := name+place[len(top):], stampAt(place)
			skipped := skip(path.Base(file))
			switch {
			case err == nil && skipped && e.IsDir():
				return fs.SkipDir
			case skipped || !now.mode().regular() || now.Changed < since.UnixNano():
			case !sameFile(place, filepath.Join(c.repo.Root(), file)):
				written = true
				return fs.SkipAll
			}
			return nil
		})
	}
	return written
}

func sameFile(copied, original string) bool {
	original = abspath.Resolve(original) // .env is often a link
	a, b := stampAt(copied), stampAt(original)
	if a.Size != b.Size || !b.mode().regular() {
		return false
	}
	content := func(name string) []byte { return disk.Head(name, disk.NoLimit, unix.O_NOFOLLOW) }
	return a.Modified == b.Modified || bytes.Equal(content(copied), content(original))
}
