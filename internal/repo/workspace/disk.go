package workspace

import (
	"bytes"
	"encoding/gob"
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
	"syscall"
	"time"

	"bungyo/internal/base/disk"
)

// parents returns the directories above a path, the topmost first, without the root.
func parents(name string) (dirs []string) {
	for i := range len(name) {
		if name[i] == '/' {
			dirs = append(dirs, name[:i])
		}
	}
	return dirs
}

// A pathSet is a sorted list of paths.
type pathSet []string

func newPathSet(paths []string) pathSet {
	slices.Sort(paths)
	return slices.Compact(paths)
}

func (s pathSet) union(paths []string) pathSet { return newPathSet(slices.Concat(s, paths)) }

func (s pathSet) has(name string) bool {
	_, found := slices.BinarySearch(s, name)
	return found
}

// below returns the paths inside a directory.
func (s pathSet) below(dir string) pathSet {
	from, _ := slices.BinarySearch(s, dir+"/")
	to, _ := slices.BinarySearch(s, dir+"0") // the character after the slash
	return s[from:to]
}

// covers reports whether the set has the path or a directory above it.
func (s pathSet) covers(name string) bool {
	return s.has(name) || slices.ContainsFunc(parents(name), s.has)
}

// collides reports whether the set leaves no room for a file at the path.
func (s pathSet) collides(name string) bool { return s.covers(name) || len(s.below(name)) > 0 }

// lstat describes a path without following a link in any part of it: what lies
// beyond a link or a file does not exist. The result is then nil.
func lstat(root *os.Root, name string) (fs.FileInfo, error) {
	for _, dir := range parents(name) {
		if info, err := root.Lstat(dir); err != nil || !info.IsDir() {
			return nil, disk.UnlessMissing(err)
		}
	}
	info, err := root.Lstat(name)
	return info, disk.UnlessMissing(err)
}

// readContent returns a file's bytes or a link's target.
func readContent(root *os.Root, name string, m mode) ([]byte, error) {
	if m == modeLink {
		target, err := root.Readlink(name)
		return []byte(target), err
	}
	f, err := root.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	info, err := f.Stat()
	if err != nil {
		return nil, err
	}
	if info.Size() > maxFileSize {
		return nil, fileTooLarge(name)
	}
	content := bytes.NewBuffer(make([]byte, 0, info.Size()+bytes.MinRead))
	_, err = content.ReadFrom(f)
	return content.Bytes(), err
}

// create makes a file or link where there is none. finish is given a file before it is closed.
func create(root *os.Root, name string, m mode, perm fs.FileMode, content io.Reader, finish func(*os.File) error) error {
	if m == modeLink {
		target, err := io.ReadAll(content)
		if err != nil {
			return err
		}
		return root.Symlink(string(target), name)
	}
	f, err := root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, perm)
	if err != nil {
		return err
	}
	if _, err = io.Copy(f, content); err == nil {
		err = finish(f)
	}
	return errors.Join(err, f.Close())
}

// removeEmptyParents removes the directories above name that are empty, up to
// the first that is keep or holds it.
func removeEmptyParents(root *os.Root, name, keep string) {
	for dir := path.Dir(name); dir != "." && !strings.HasPrefix(keep+"/", dir+"/"); dir = path.Dir(dir) {
		info, _ := lstat(root, dir)
		if info == nil {
			continue
		}
		if !info.IsDir() || root.Remove(dir) != nil {
			return
		}
	}
}

// save writes a value with gob, which unlike JSON keeps file names that are not UTF-8.
func save[T any](name string, value *T) error {
	var content bytes.Buffer
	if err := gob.NewEncoder(&content).Encode(value); err != nil {
		return err
	}
	return disk.Replace(name, content.Bytes())
}

func load[T any](name string, value *T) error {
	content, err := os.ReadFile(name)
	if err != nil {
		return err
	}
	return gob.NewDecoder(bytes.NewReader(content)).Decode(value)
}

// touch marks a file as used now, and writes it if it is missing.
func touch(name, content string) error {
	if os.Chtimes(name, time.Time{}, time.Now()) == nil {
		return nil
	}
	return disk.Replace(name, []byte(content))
}

// unusedFor reports whether a file exists and was last touched longer ago than age.
func unusedFor(name string, age time.Duration) bool {
	info, err := os.Lstat(name)
	return err == nil && time.Since(info.ModTime()) > age
}
