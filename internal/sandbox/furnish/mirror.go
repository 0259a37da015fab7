package furnish

import (
	"bytes"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"bungyo/internal/base/abspath"
	"bungyo/internal/base/disk"
	"bungyo/internal/repo/toolchain"
	"bungyo/internal/secret"
)

// A mirror makes a path in the copy equal to an ignored path of the user's, copying only what differs.
type mirror struct {
	from, to           string // links and launchers that lead into the checkout from are made to lead into to
	storeFrom, storeTo string // the same for a directory outside it: pnpm's store, or an environment
	linkLarge          bool   // link large files instead of copying them
	linkAll            bool   // link all that lies in the top directory
	hardLink           bool   // share files with the source, where nothing will write to them

	withholds func(name string) bool // as in [sandbox.Options]
}

// A mirrorScope is where in the tree a mirror has come to.
type mirrorScope struct {
	nested       bool // below the top
	dependencies bool // among installed packages
	build        bool // in a build directory whose text files record absolute paths
}

// enter returns the scope of what a directory holds.
func (s mirrorScope) enter(dir string) mirrorScope {
	startsBuild := !s.dependencies && holdsAny(dir, toolchain.BuildMarks)
	return mirrorScope{
		nested:       true,
		dependencies: s.dependencies || HoldsDependencies(dir),
		build:        s.build || startsBuild,
	}
}

// keepsBack reports whether commands must not find a path. That includes what another repository has stored, since git
// would show its secret files. What a tool has downloaded is public, and the tool may need all of it.
func (m mirror) keepsBack(source string, isDir bool, scope mirrorScope) bool {
	switch {
	case m.isWithheld(source):
		return true
	case scope.dependencies:
		return false
	case isDir:
		return !scope.build && isGitObjects(source)
	}
	return secret.IsFile(strings.TrimPrefix(source, m.from+"/"))
}

func (m mirror) isWithheld(source string) bool {
	return m.withholds != nil && m.withholds(strings.TrimPrefix(source, m.from+"/"))
}

// isGitObjects reports whether a directory holds the content of a repository, or of its large files.
func isGitObjects(dir string) bool {
	name := filepath.Base(dir)
	return (name == "objects" || name == "lfs") && disk.Exists(dir, "../HEAD") && disk.IsDir(dir, "../refs")
}

const (
	largeFile = 1 << 20
	// outputAge is taken off the times of files that may be build output, so that no build tool takes them for newer
	// than the copy's sources. They keep their order.
	outputAge = 20 * 365 * 24 * time.Hour
)

// sync makes name, below root, a mirror of source.
func (m mirror) sync(ctx context.Context, source string, root *os.Root, name string, scope mirrorScope) error {
	info, err := os.Lstat(source)
	switch {
	case err != nil:
		return skipUnreadable(err)
	case info.Mode()&fs.ModeSymlink != 0 && !m.isWithheld(source):
		return m.syncLink(source, root, name)
	case !info.IsDir() && !info.Mode().IsRegular(), m.keepsBack(source, info.IsDir(), scope):
		return disk.RemoveIn(root, name)
	case scope.build && m.from != m.to && !info.IsDir() && isText(source):
		return m.syncBuildFile(source, info, root, name)
	case m.linkAll && scope.nested, m.linkLarge && !info.IsDir() && info.Size() > largeFile:
		return link(root, name, source)
	case info.IsDir():
		return m.syncDir(ctx, source, root, name, scope.enter(source))
	case m.hardLink && !recordsCheckoutPath(source) && os.Link(source, m.to+source[len(m.from):]) == nil:
		return nil
	case scope.dependencies:
		return m.syncFile(source, info, root, name, info.ModTime())
	default:
		return m.syncFile(source, info, root, name, info.ModTime().Add(-outputAge))
	}
}

func (m mirror) syncLink(source string, root *os.Root, name string) error {
	target, err := os.Readlink(source)
	if err != nil {
		return skipUnreadable(err)
	}
	if filepath.IsAbs(target) {
		target = abspath.Relocate(target, m.from, m.to)
	} else if path := filepath.Join(filepath.Dir(source), target); !abspath.Within(m.from, path) {
		target = path // in the copy, a relative link would lead somewhere else
	}
	return link(root, name, target)
}

func (m mirror) syncDir(ctx context.Context, source string, root *os.Root, name string, scope mirrorScope) error {
	if current, err := root.Lstat(name); err != nil || !current.IsDir() || current.Mode().Perm()&0o700 != 0o700 {
		if err := errors.Join(disk.RemoveIn(root, name), root.Mkdir(name, 0o755)); err != nil {
			return err
		}
	}
	dir, err := root.OpenRoot(name)
	if err != nil {
		return err
	}
	defer dir.Close()
	wanted, err := os.ReadDir(source)
	if err != nil {
		return skipUnreadable(err)
	}
	present, err := fs.ReadDir(dir.FS(), ".")
	for _, entry := range present {
		byName := func(e fs.DirEntry, name string) int { return strings.Compare(e.Name(), name) }
		if _, found := slices.BinarySearchFunc(wanted, entry.Name(), byName); !found {
			err = errors.Join(err, disk.RemoveIn(dir, entry.Name()))
		}
	}
	for _, entry := range wanted {
		if err != nil || ctx.Err() != nil {
			break
		}
		err = m.sync(ctx, filepath.Join(source, entry.Name()), dir, entry.Name(), scope)
	}
	return errors.Join(err, ctx.Err())
}

func (m mirror) syncFile(source string, info fs.FileInfo, root *os.Root, name string, modified time.Time) error {
	moves := m.from != m.to || m.storeFrom != m.storeTo
	if moves && info.Size() <= largeFile && recordsCheckoutPath(source) {
		if content, err := os.ReadFile(source); err == nil && !bytes.ContainsRune(content, 0) {
			text := abspath.Relocate(string(content), m.from, m.to)
			if m.storeFrom != "" {
				text = abspath.Relocate(text, m.storeFrom, m.storeTo)
			}
			if text != string(content) {
				return disk.WriteIn(root, name, text, info.Mode().Perm()|0o200)
			}
		}
	}
	current, err := root.Lstat(name)
	if err == nil && current.Mode() == info.Mode().Perm()|0o200 && current.Size() == info.Size() && current.ModTime().Equal(modified) {
		return nil
	}
	return copyFile(source, root, name, info.Mode(), modified)
}

// syncBuildFile makes a text file of a build directory lead to the copy. It must still look older than the copy's
// sources, or the build tool would not notice that they have changed.
func (m mirror) syncBuildFile(source string, info fs.FileInfo, root *os.Root, name string) error {
	content, err := os.ReadFile(source)
	if err != nil {
		return skipUnreadable(err)
	}
	if err := disk.WriteIn(root, name, abspath.Relocate(string(content), m.from, m.to), info.Mode().Perm()|0o200); err != nil {
		return err
	}
	return root.Chtimes(name, time.Time{}, info.ModTime().Add(-outputAge))
}

func isText(path string) bool { return !bytes.ContainsRune(disk.Head(path, 8000, 0), 0) }

// recordsCheckoutPath reports whether installers write the checkout's path into a file: launchers, Python's editable
// installs, and pnpm's records.
func recordsCheckoutPath(path string) bool {
	dir, name := filepath.Base(filepath.Dir(path)), filepath.Base(path)
	return dir == "bin" || dir == ".bin" || isEditableRecord(path) ||
		slices.Contains(toolchain.PathRecords, name)
}

// copyFile replaces name with a copy of source. On file systems that can, the two share their blocks.
func copyFile(source string, root *os.Root, name string, mode fs.FileMode, modified time.Time) error {
	in, err := os.Open(source)
	if err != nil {
		return skipUnreadable(err)
	}
	defer in.Close()
	if clone(in, root, name) {
		return errors.Join(root.Chmod(name, mode.Perm()|0o200), root.Chtimes(name, time.Time{}, modified))
	}
	const flags = os.O_WRONLY | os.O_CREATE | os.O_EXCL
	out, err := root.OpenFile(name, flags, 0o600)
	if errors.Is(err, fs.ErrExist) && disk.RemoveIn(root, name) == nil {
		out, err = root.OpenFile(name, flags, 0o600)
	}
	if err != nil {
		return err
	}
	_, err = io.Copy(out, in)
	return errors.Join(err, out.Chmod(mode.Perm()|0o200), out.Close(), root.Chtimes(name, time.Time{}, modified))
}

// skipUnreadable passes over a file of the user's that has just gone, or that the user cannot read either.
func skipUnreadable(err error) error {
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, fs.ErrPermission) {
		return nil
	}
	return err
}
