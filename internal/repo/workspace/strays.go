package workspace

import (
	"bytes"
	"context"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"time"

	"golang.org/x/sys/unix"

	"bungyo/internal/base/abspath"
	"bungyo/internal/base/disk"
	"bungyo/internal/sandbox/furnish"
)

// Strays returns what commands have written since a time that no snapshot takes: secret files, and the
// ignored paths that are wanted. An ignored directory has a slash at its end.
func (c *Copy) Strays(ctx context.Context, since time.Time, wanted func(path string) bool) (strays []string, err error) {
	view := c.View()
	err = c.use(func(root *os.Root) error {
		found, err := c.scan(ctx, c.counts(root), false)
		for _, name := range newPathSet(append(found.leftOut, c.shown...)) {
			info, _ := lstat(root, name)
			if info == nil {
				continue
			}
			label := name
			if info.IsDir() {
				label += "/"
			}
			reported := c.repo.Withheld().Refuses(name) || wanted(label)
			if reported && isProjectPath(name) && c.writtenSince(since, name, furnish.WrittenAt(view, name)) {
				strays = append(strays, label)
			}
		}
		return err
	})
	return strays, err
}

// writtenSince reports whether a file at or below name was written since then, and differs from the user's.
func (c *Copy) writtenSince(since time.Time, name string, places []string) (written bool) {
	for _, top := range places {
		_ = filepath.WalkDir(top, func(place string, e fs.DirEntry, err error) error {
			if err != nil {
				return nil
			}
			file := name + place[len(top):]
			if base := path.Base(file); isDisposable(base) || isDependencyDir(base) {
				if e.IsDir() {
					return fs.SkipDir
				}
				return nil
			}
			now := stampAt(place)
			if !now.mode().regular() || now.Changed < since.UnixNano() {
				return nil
			}
			if !sameFile(place, filepath.Join(c.repo.Root(), file)) {
				written = true
				return fs.SkipAll
			}
			return nil
		})
	}
	return written
}

func contentAt(name string) []byte { return disk.Head(name, disk.NoLimit, unix.O_NOFOLLOW) }

func sameFile(copied, original string) bool {
	original = abspath.Resolve(original) // .env is often a link
	a, b := stampAt(copied), stampAt(original)
	if a.Size != b.Size || !b.mode().regular() {
		return false
	}
	return a.Modified == b.Modified || bytes.Equal(contentAt(copied), contentAt(original))
}
