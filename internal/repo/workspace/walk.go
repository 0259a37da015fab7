package workspace

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sys/unix"

	"bungyo/internal/base/disk"
)

// An entry is a name in a directory.
type entry struct {
	name string
	kind fs.FileMode // the type bits
}

func (e entry) isDir() bool { return e.kind.IsDir() }

// isFile reports whether the entry is a regular file or a link.
func (e entry) isFile() bool { return e.kind.IsRegular() || e.kind == fs.ModeSymlink }

// readEntries returns the entries of an open directory, in no order.
func readEntries(fd int, path string) ([]entry, error) {
	duplicate, err := unix.FcntlInt(uintptr(fd), unix.F_DUPFD_CLOEXEC, 0)
	if err != nil {
		return nil, err
	}
	f := os.NewFile(uintptr(duplicate), path)
	defer f.Close()
	found, err := f.ReadDir(-1)
	entries := make([]entry, len(found))
	for i, e := range found {
		entries[i] = entry{e.Name(), e.Type()}
	}
	return entries, disk.UnlessMissing(err)
}

// A directory is one that a walk has opened. Each is opened from its parent's
// descriptor, so a walk follows no link.
type directory struct {
	path    string // "." at the top
	entries []entry
	fd      int
	walk    *walker
}

type walker struct {
	// repair gives the owner's permissions back to directories that lack them.
	// Without it, unreadable directories are passed over.
	repair bool

	ctx   context.Context
	group *errgroup.Group
}

// run visits top, and in parallel the directories that visitors enter.
func (w *walker) run(ctx context.Context, top string, visit func(*directory) error) error {
	w.group, w.ctx = errgroup.WithContext(ctx)
	w.group.SetLimit(2 * runtime.GOMAXPROCS(0))
	fd, err := w.open(unix.AT_FDCWD, top)
	if err != nil {
		return &fs.PathError{Op: "open", Path: top, Err: err}
	}
	w.group.Go(func() error { return w.read(fd, ".", visit) })
	return w.group.Wait()
}

func (w *walker) open(parent int, name string) (int, error) {
	var st unix.Stat_t
	if w.repair && unix.Fstatat(parent, name, &st, unix.AT_SYMLINK_NOFOLLOW) == nil &&
		st.Mode&unix.S_IFMT == unix.S_IFDIR && st.Mode&0o700 != 0o700 {
		_ = unix.Fchmodat(parent, name, 0o755, 0)
	}
	for {
		fd, err := unix.Openat(parent, name, unix.O_RDONLY|unix.O_DIRECTORY|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0)
		if !errors.Is(err, unix.EINTR) {
			return fd, err
		}
	}
}

func (w *walker) read(fd int, path string, visit func(*directory) error) error {
	defer unix.Close(fd)
	if err := w.ctx.Err(); err != nil {
		return err
	}
	entries, err := readEntries(fd, path)
	if err != nil {
		return err
	}
	return visit(&directory{path, entries, fd, w})
}

// enter visits a subdirectory, now or on another goroutine.
func (d *directory) enter(name string, visit func(*directory) error) error {
	w, path := d.walk, inside(d.path, name)
	fd, err := w.open(d.fd, name)
	if err != nil {
		return d.failed(path, err)
	}
	read := func() error { return w.read(fd, path, visit) }
	if w.group.TryGo(read) {
		return nil
	}
	return read()
}

// failed returns nil if an entry can be passed over: it is gone, or it is another user's.
func (d *directory) failed(path string, err error) error {
	anotherUsers := errors.Is(err, fs.ErrPermission) && !d.walk.repair
	if disk.UnlessMissing(err) == nil || anotherUsers {
		return nil
	}
	return &fs.PathError{Op: "read", Path: path, Err: err}
}

// stat describes the entry with the given name and path. Its mode is modeNone
// unless it is, and still is, a file or link.
func (d *directory) stat(name, path string) (file, error) {
	var st unix.Stat_t
	for {
		switch err := unix.Fstatat(d.fd, name, &st, unix.AT_SYMLINK_NOFOLLOW); {
		case err == nil:
			return file{path, stampOf(&st)}, nil
		case !errors.Is(err, unix.EINTR):
			return file{path: path}, d.failed(path, err)
		}
	}
}

func (d *directory) holds(names ...string) bool {
	return slices.ContainsFunc(d.entries, func(e entry) bool { return slices.Contains(names, e.name) })
}
