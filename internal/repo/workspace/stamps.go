package workspace

import (
	"context"
	"errors"
	"io/fs"
	"maps"
	"os"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"bungyo/internal/base/disk"
)

// A stamp changes whenever its file does: no program can set the change time back.
// The zero stamp matches no file.
type stamp struct {
	Size, Modified, Changed int64
	Inode                   uint64
	Bits                    uint32
}

func stampOf(st *unix.Stat_t) stamp {
	return stamp{st.Size, st.Mtim.Nano(), st.Ctim.Nano(), st.Ino, uint32(st.Mode)} //nolint:unconvert // 16 bits on macOS
}

// stampAt returns the stamp of a path, or the zero stamp if nothing is there.
func stampAt(name string) stamp {
	var st unix.Stat_t
	if unix.Lstat(name, &st) != nil {
		return stamp{}
	}
	return stampOf(&st)
}

func (s stamp) mode() mode {
	switch s.Bits & unix.S_IFMT {
	case unix.S_IFLNK:
		return modeLink
	case unix.S_IFREG:
		return modeOf(fs.FileMode(s.Bits).Perm())
	}
	return modeNone
}

// trusted returns the stamp, or the zero stamp if a write after the given time
// could still fall within the same tick of the file system's clock.
func (s stamp) trusted(at time.Time) stamp {
	tick := 20 * time.Millisecond
	if s.Changed%int64(time.Second) == 0 {
		tick = 2 * time.Second
	}
	if s.Changed > at.Add(-tick).UnixNano() {
		return stamp{}
	}
	return s
}

type file struct {
	path string
	stamp
}

// stamps avoid reading unchanged files. Files has every path of Tree, and a file that still
// has its stamp has the content that Tree has. Outdated stamps only make a snapshot slower.
type stamps struct {
	Tree    Tree
	Files   map[string]stamp
	Carried map[string]carriedStamps // a copy's ignored files
	// Rewrites counts how often each large untracked file of the checkout has changed, other than by a landing.
	Rewrites map[string]int
}

type carriedStamps struct{ Original, Copy stamp }

// loadStamps returns the saved stamps, or none if they or their tree are lost.
func (s *store) loadStamps(name string) *stamps {
	var saved stamps
	if load(name, &saved) != nil || saved.Files == nil || s.use(saved.Tree) != nil {
		return &stamps{Files: map[string]stamp{}}
	}
	return &saved
}

// size returns the bytes in the tree's files.
func (s *stamps) size() (bytes int64) {
	for _, file := range s.Files {
		bytes += file.Size
	}
	return bytes
}

// compare returns the files that may differ from the tree's, and the tree's paths that are not among files.
func (s *stamps) compare(files []file) (changed []file, gone []string) {
	present := 0
	for _, f := range files {
		old, known := s.Files[f.path]
		if known {
			present++
		}
		if old != f.stamp {
			changed = append(changed, f)
		}
	}
	if present < len(s.Files) {
		gone = slices.DeleteFunc(slices.Collect(maps.Keys(s.Files)), filePaths(files).has)
	}
	slices.SortFunc(changed, byPath)
	return changed, gone
}

func byPath(a, b file) int { return strings.Compare(a.path, b.path) }

// advance moves the stamps to a tree. The written files were stamped no earlier than at.
func (s *stamps) advance(tree Tree, removed []string, written []file, at time.Time) {
	s.Tree = tree
	for _, path := range removed {
		delete(s.Files, path)
	}
	for _, f := range written {
		s.Files[f.path] = f.trusted(at)
	}
}

// record stores the changed files below root, which were stamped no earlier than at,
// and brings the stamps and their tree up to date. A file that has vanished or
// that the user cannot read counts as gone.
func (s *store) record(ctx context.Context, known *stamps, root *os.Root, changed []file, gone []string, at time.Time) error {
	var stored []file
	tree, err := s.edit(ctx, known.Tree, len(changed)+len(gone), func(e editor) error {
		for _, path := range gone {
			e.remove(path)
		}
		for _, f := range changed {
			switch content, err := readContent(root, f.path, f.mode()); {
			case err == nil:
				stored = append(stored, f)
				if err := e.put(f.path, f.mode(), content); err != nil {
					return err
				}
			case disk.UnlessMissing(err) == nil || errors.Is(err, fs.ErrPermission):
				e.remove(f.path)
				gone = append(gone, f.path)
			default:
				return err
			}
		}
		return nil
	})
	if err == nil {
		known.advance(tree, gone, stored, at)
	}
	return err
}

// setAsideVolatile treats as ignored the large untracked files that keep changing, such as a log or a
// database. Every snapshot would store them again. One that has rested for a day counts again.
func (s *stamps) setAsideVolatile(found *inventory) {
	rewrites := map[string]int{}
	for _, f := range found.bulky {
		if time.Since(time.Unix(0, f.Modified)) > day {
			continue
		}
		rewrites[f.path] = s.Rewrites[f.path]
		if old, stored := s.Files[f.path]; stored && old != f.stamp {
			rewrites[f.path]++
		}
		if rewrites[f.path] >= maxRewrites {
			found.ignored = append(found.ignored, f)
		}
	}
	s.Rewrites = rewrites
	if len(rewrites) > 0 {
		found.files = slices.DeleteFunc(found.files, func(f file) bool { return rewrites[f.path] >= maxRewrites })
	}
}

// forgetRewrites keeps the files that are being worked on in snapshots. The caller holds the checkout lock.
func (r *Repo) forgetRewrites(steps []step) {
	if r.seen == nil || len(r.seen.Rewrites) == 0 {
		return
	}
	for _, s := range steps {
		delete(r.seen.Rewrites, s.Delta.Path)
	}
	_ = save(r.state(stampsFile), r.seen) // only a cache
}
