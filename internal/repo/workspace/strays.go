package workspace

import (
	"bytes"
	"context"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"bungyo/internal/base/abspath"
	"bungyo/internal/base/disk"
	"bungyo/internal/sandbox/furnish"
)

// A Stray is something that a command wrote in a copy, and that no snapshot takes.
type Stray struct {
	// Path is a file or, with a slash at its end, an ignored directory.
	Path string
	// From is the file that the change deletes and whose content is now at Path, if there is one.
	From string
}

// Strays returns what commands have written since a time to secret files, and to the ignored paths
// that are wanted. It also finds where the change from base has moved a file to any such path.
func (c *Copy) Strays(ctx context.Context, base Tree, since time.Time, wanted func(path string) bool) (strays []Stray, err error) {
	deleted, err := c.repo.deletions(ctx, base, c.Tree())
	if err != nil {
		return nil, err
	}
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
			if !isProjectPath(name) || !reported && len(deleted) == 0 {
				continue
			}
			written := c.writtenSince(since, name, furnish.WrittenAt(view, name))
			moves := movesAmong(written, deleted)
			strays = append(strays, moves...)
			if reported && len(written) > len(moves) {
				strays = append(strays, Stray{Path: label})
			}
		}
		return err
	})
	return strays, err
}

// A writtenFile is a file of a copy, and its place on the disk.
type writtenFile struct {
	path, place string
	size        int64
}

// writtenSince lists the files at or below name that were written since then, and differ from the user's.
func (c *Copy) writtenSince(since time.Time, name string, places []string) (written []writtenFile) {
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
			if !sameFile(place, filepath.Join(c.repo.root, file)) {
				written = append(written, writtenFile{file, place, now.Size})
			}
			return nil
		})
	}
	return written
}

// stampAt returns the stamp of a path, or the zero stamp if nothing is there.
func stampAt(name string) stamp {
	var st unix.Stat_t
	if unix.Lstat(name, &st) != nil {
		return stamp{}
	}
	return stampOf(&st)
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

func movesAmong(written []writtenFile, deleted contents) (moves []Stray) {
	for _, f := range written {
		var content []byte
		for from, old := range deleted {
			if !comparableSizes(f.size, int64(len(old))) {
				continue
			}
			if content == nil {
				content = contentAt(f.place)
			}
			if resembles(old, content) {
				moves = append(moves, Stray{Path: f.path, From: from})
			}
		}
	}
	slices.SortFunc(moves, func(a, b Stray) int { return strings.Compare(a.From+a.Path, b.From+b.Path) })
	return moves
}
