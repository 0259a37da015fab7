package workspace

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"runtime"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sys/unix"

	"bungyo/internal/base/disk"
)

// A walker visits a tree of directories in parallel. It opens each from its parent's descriptor, and so follows no link.
type walker struct {
	// stamped says whether to stat files, which takes most of the time.
	stamped bool
	// repair gives the owner's permissions back to directories that lack them.
	// Without it, unreadable directories are passed over.
	repair bool

	ctx   context.Context
	stop  context.CancelCauseFunc
	group errgroup.Group
	mu    sync.Mutex // for what visitors collect
}

// A directory is one that a walker has opened.
type directory struct {
	*walker
	path    string // "." at the top
	entries []fs.DirEntry
	fd      int
}

// run visits top, and the directories that visitors enter.
func (w *walker) run(ctx context.Context, top string, visit func(*directory)) error {
	fd, err := w.open(unix.AT_FDCWD, top)
	if err != nil {
		return &fs.PathError{Op: "open", Path: top, Err: err}
	}
	w.ctx, w.stop = context.WithCancelCause(ctx)
	defer w.stop(nil)
	w.group.SetLimit(2 * runtime.GOMAXPROCS(0))
	w.read(fd, ".", visit)
	return cmp.Or(w.group.Wait(), ctx.Err(), context.Cause(w.ctx))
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

func (w *walker) read(fd int, path string, visit func(*directory)) {
	dir := os.NewFile(uintptr(fd), path)
	defer dir.Close()
	entries, err := dir.ReadDir(-1)
	if disk.UnlessMissing(err) != nil {
		w.stop(err)
	}
	if w.ctx.Err() == nil {
		visit(&directory{w, path, entries, fd})
	}
}

// failed stops the walk, unless the entry can be passed over: it is gone, or it is another user's.
func (w *walker) failed(path string, err error) {
	anotherUsers := errors.Is(err, fs.ErrPermission) && !w.repair
	if disk.UnlessMissing(err) != nil && !anotherUsers {
		w.stop(&fs.PathError{Op: "read", Path: path, Err: err})
	}
}

// enter visits a subdirectory, now or on another goroutine.
func (d *directory) enter(name string, visit func(*directory)) {
	path := inside(d.path, name)
	fd, err := d.open(d.fd, name)
	if err != nil {
		d.failed(path, err)
		return
	}
	started := d.group.TryGo(func() error {
		d.read(fd, path, visit)
		return nil
	})
	if !started {
		d.read(fd, path, visit)
	}
}

// file returns an entry, with its stamp if the walk takes those. It reports false if that is no longer a file or link.
func (d *directory) file(name string) (file, bool) {
	f := file{path: inside(d.path, name)}
	if !d.stamped {
		return f, true
	}
	var st unix.Stat_t
	err := error(unix.EINTR)
	for errors.Is(err, unix.EINTR) {
		err = unix.Fstatat(d.fd, name, &st, unix.AT_SYMLINK_NOFOLLOW)
	}
	d.failed(f.path, err)
	f.stamp = stampOf(&st)
	return f, f.mode() != modeNone
}

func (d *directory) holds(names ...string) bool {
	return slices.ContainsFunc(d.entries, func(e fs.DirEntry) bool { return slices.Contains(names, e.Name()) })
}

// collect adds to a list that the visitors of a walk share.
func collect[T file | string](d *directory, list *[]T, item T) {
	d.mu.Lock()
	defer d.mu.Unlock()
	*list = append(*list, item)
}
