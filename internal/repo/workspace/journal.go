package workspace

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"

	"bungyo/internal/base/disk"
)

// A landing changes the user's files in three phases. First it writes every new
// file beside its place, which is all that needs disk space. Then it swaps them in
// by renaming, and keeps the old files as backups. Last it removes the backups.
//
// The journal is this struct, saved once. The journal's name says what to
// do if the process dies, and the temporary files say how far each step got.
type landing struct {
	Steps   []step
	Modes   map[string]fs.FileMode // as found; a directory's name ends in a slash
	Restore map[string]fs.FileMode // to give to what it creates
	Keep    string                 // the user's directory, which stays even if it is left empty

	repo *Repo
	root *os.Root
	dirs map[string][]string // the steps' directories, by their names in lower case
}

// The names of the journal.
const (
	journalBefore   = "landing.before" // the user's files are wholly before the change
	journalSwapping = "landing.swapping"
	journalAfter    = "landing.after"
)

// journal returns the name that the journal has now, or "".
func (r *Repo) journal() string {
	for _, name := range []string{journalBefore, journalSwapping, journalAfter} {
		if _, err := os.Lstat(r.state(name)); err == nil {
			return name
		}
	}
	return ""
}

func (l *landing) advance(from, to string) error {
	return os.Rename(l.repo.state(from), l.repo.state(to))
}

func (l *landing) run(ctx context.Context) error {
	if len(l.Steps) == 0 {
		return nil
	}
	if err := save(l.repo.state(journalBefore), l); err != nil {
		return err
	}
	err := l.stage(ctx)
	if err == nil {
		err = l.advance(journalBefore, journalSwapping)
	}
	if err != nil {
		return errors.Join(err, l.cleanUp(journalBefore))
	}
	if err := l.swap(); err != nil {
		return errors.Join(err, l.rollBack())
	}
	_ = l.cleanUp(journalAfter) // the change is in; the next lock tries again
	return nil
}

// stage writes the new files under their temporary names.
func (l *landing) stage(ctx context.Context) error {
	steps := slices.DeleteFunc(slices.Clone(l.Steps), func(s step) bool { return !s.Delta.To.exists() })
	ids := make([]string, len(steps))
	for i, s := range steps {
		ids[i] = s.Delta.To.ID
	}
	return l.repo.store.git.blobs(ctx, ids, func(i int, content io.Reader) error {
		s := steps[i]
		perm := s.Delta.To.Mode.perm()
		if _, restored := l.Restore[s.Delta.Path]; restored || s.found != nil {
			perm &= 0o700 // until it has the permissions that it is to have
		}
		err := create(l.root, s.staged(), s.Delta.To.Mode, perm, content, func(f *os.File) error { return l.inherit(f, s) })
		if err != nil {
			return fmt.Errorf("write %s: %w", s.Delta.Path, err)
		}
		return nil
	})
}

// inherit gives a staged file the owner, permissions and extended attributes of the one it replaces or restores.
func (l *landing) inherit(f *os.File, s step) error {
	d := s.Delta
	perm, restored := l.Restore[d.Path]
	if s.found == nil {
		if restored {
			_ = f.Chmod(perm)
		}
		return nil
	}
	now := permissions(s.found)
	switch {
	case d.From.Mode == d.To.Mode:
		perm = now
	case restored && modeOf(perm) == d.To.Mode:
	case d.To.Mode == modeExec:
		perm = now | now&0o444>>2
	default:
		perm = now &^ 0o111
	}
	// Only root can change a file's owner, and some file systems have neither owners nor modes.
	if st, ok := s.found.Sys().(*syscall.Stat_t); ok && f.Chown(int(st.Uid), int(st.Gid)) != nil {
		_ = f.Chown(-1, int(st.Gid))
	}
	l.copyAttributes(f, d.Path)
	_ = f.Chmod(perm)
	// The old content is about to go, so the new must be on the disk.
	return syscall.Fsync(int(f.Fd()))
}

// copyAttributes gives a staged file what it can of a file's extended attributes, such as access lists, labels and tags.
func (l *landing) copyAttributes(staged *os.File, name string) {
	old, err := l.root.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return
	}
	defer old.Close()
	from, names := int(old.Fd()), make([]byte, 64<<10) // the most that Linux lists
	n, _ := unix.Flistxattr(from, names)
	for _, attribute := range records(string(names[:max(n, 0)])) {
		if slices.Contains([]string{"security.capability", "security.ima", "security.evm"}, attribute) {
			continue // these vouch for the old content
		}
		size, _ := unix.Fgetxattr(from, attribute, nil)
		value := make([]byte, max(size, 0))
		if n, err := unix.Fgetxattr(from, attribute, value); err == nil {
			_ = unix.Fsetxattr(int(staged.Fd()), attribute, value[:min(n, len(value))], 0)
		}
	}
}

func (l *landing) exists(name string) bool {
	info, _ := lstat(l.root, name)
	return info != nil
}

// holds reports whether the file at name has a version's content.
func (l *landing) holds(name string, v version) bool {
	now, _, err := l.repo.store.onDisk(l.root, name)
	return err == nil && now.sameContent(v)
}

// done reports whether a step was carried out, even if it was taken back since.
func (l *landing) done(s step) bool {
	if s.Delta.To.exists() {
		return !l.exists(s.staged())
	}
	return l.exists(s.backup())
}

// swap carries out the steps that are left, and commits the landing.
func (l *landing) swap() error {
	for _, s := range l.Steps {
		if l.done(s) {
			continue
		}
		if err := l.swapOne(s); err != nil {
			return err
		}
	}
	return l.advance(journalSwapping, journalAfter)
}

func (l *landing) swapOne(s step) error {
	d := s.Delta
	if !d.From.exists() {
		return l.place(s.staged(), d.Path, l.Restore)
	}
	if !l.holds(d.Path, d.From) {
		return edited(d.Path)
	}
	// A hard link is a backup that leaves the file in place until the new one replaces it.
	_ = l.root.Remove(s.backup())
	if !d.To.exists() || l.root.Link(d.Path, s.backup()) != nil {
		if err := l.root.Rename(d.Path, s.backup()); err != nil {
			return err
		}
	}
	if d.To.exists() {
		if err := l.root.Rename(s.staged(), d.Path); err != nil {
			return err
		}
	}
	// If the user saved the file after the check, the backup has their edit, and rolling back restores it.
	if !l.holds(s.backup(), d.From) {
		return edited(d.Path)
	}
	return nil
}

// place moves a temporary file to a path where there is at most a tree of empty directories.
func (l *landing) place(temp, name string, modes map[string]fs.FileMode) error {
	for _, dir := range parents(name) {
		info, err := l.root.Lstat(dir)
		if err == nil && !info.IsDir() {
			return inTheWay(dir)
		}
		if err == nil {
			l.renameCase(dir)
			continue
		}
		if err := l.root.Mkdir(dir, 0o777); err != nil {
			return err
		}
		if perm, ok := modes[dir+"/"]; ok {
			_ = l.root.Chmod(dir, perm)
		}
	}
	if info, err := l.root.Lstat(name); err == nil {
		if !info.IsDir() || !l.removeDirs(name) {
			return inTheWay(name)
		}
	}
	return l.root.Rename(temp, name)
}

// removeDirs removes a directory if it holds nothing but directories.
func (l *landing) removeDirs(dir string) bool {
	entries, _ := disk.ReadDir(l.root, dir)
	for _, e := range entries {
		if !e.IsDir() || !l.removeDirs(inside(dir, e.Name())) {
			return false
		}
	}
	return l.root.Remove(dir) == nil
}

// keptAbove returns the directory that stays when a file is deleted, even if it is left empty:
// the user's own, or one that was there before the change that is being undone.
func (l *landing) keptAbove(name string) string {
	keep := l.Keep
	for _, dir := range parents(name) {
		if _, existed := l.Restore[dir+"/"]; existed && !strings.HasPrefix(keep+"/", dir+"/") {
			keep = dir
		}
	}
	return keep
}

// cleanUp removes the temporary files, the directories that are left empty, and then the journal.
func (l *landing) cleanUp(journal string) error {
	for _, s := range l.Steps {
		for _, temp := range []string{s.staged(), s.backup(), s.backupStep().staged()} {
			if l.exists(temp) {
				if err := l.root.Remove(temp); err != nil {
					return err
				}
			}
		}
	}
	for _, s := range l.Steps {
		if d := s.Delta; journal == journalAfter && !d.To.exists() {
			removeEmptyParents(l.root, d.Path, l.keptAbove(d.Path))
		} else if journal == journalBefore && !d.From.exists() {
			removeEmptyParents(l.root, d.Path, s.Home)
		}
	}
	return os.Remove(l.repo.state(journal))
}
