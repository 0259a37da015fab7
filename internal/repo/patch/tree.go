package patch

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
	"unicode"

	"bungyo/internal/base/abspath"
	"bungyo/internal/base/disk"
	"bungyo/internal/base/text"
	"bungyo/internal/repo/charset"
)

const maxFileSize = 16 << 20

var errFileTooLarge = fmt.Errorf("is over %d MB, the most that can be edited; change it with a command instead", maxFileSize>>20)

// A tree is the directory as the patch has left it so far. Nothing is written until commit.
type tree struct {
	Target
	root     *os.Root
	redacted bool    // the patch quotes redacted text, so it is matched against that
	files    []*file // those that the patch has named
}

// A file is what lies at one path, which has no link among its directories.
type file struct {
	path    string
	charset charset.Charset
	// disk is what the path holds, opened is that as the author saw it, and now is what the patch has made of it.
	disk, opened, now state
	written           bool
}

// A state is a file or a link. The zero state is neither.
type state struct {
	exists bool
	mode   fs.FileMode // 0 for a new file
	text   string
	raw    string // the bytes that the text was decoded from, before any edit
}

func (s state) isLink() bool { return s.mode&fs.ModeSymlink != 0 }

// named returns the file at a path if the patch has named it, or nil.
func (t *tree) named(name string) *file {
	if i := slices.IndexFunc(t.files, func(f *file) bool { return f.path == name }); i >= 0 {
		return t.files[i]
	}
	return nil
}

// open returns the file, link or free place that name stands for, once it is allowed.
// It follows a link at the end of name only if follow is set.
func (t *tree) open(name string, follow bool) (*file, error) {
	name = path.Clean(name)
	for _, dir := range []string{t.Dir, t.Alias} {
		if rel, within := abspath.Relative(dir, name); within {
			name = rel
		}
	}
	if err := checkPath(name); err != nil {
		return nil, err
	}
	actual, onDisk := abspath.Respell(t.Dir, name), !t.replaced(name)
	var err error
	if onDisk {
		if actual, err = t.resolve(actual, follow); err != nil {
			return nil, err
		}
	}
	for _, p := range slices.Compact([]string{name, actual}) {
		if err := t.Allow(p); err != nil {
			return nil, err
		}
	}
	if f := t.named(actual); f != nil {
		return f, nil
	}
	f := &file{path: actual, charset: t.Charset(actual)}
	t.files = append(t.files, f)
	if onDisk {
		err = t.load(f)
	}
	return f, err
}

// replaced reports whether the patch has a file, or has deleted one, at or above a path. The disk then says nothing about it.
func (t *tree) replaced(name string) bool {
	return slices.ContainsFunc(t.files, func(f *file) bool { return !f.now.isLink() && abspath.Within(f.path, name) })
}

func checkPath(name string) error {
	switch {
	case path.IsAbs(name):
		return errors.New("is an absolute path; give the path from the repository's root")
	case name == ".." || strings.HasPrefix(name, "../"):
		return errors.New("lies outside the repository; only files inside it can be edited")
	case name == "." || len(name) > 1024 || strings.ContainsFunc(name, unicode.IsControl):
		return errors.New("is not a file's name; give the path from the repository's root")
	}
	// macOS ignores letter case and invisible characters in a name.
	visible := strings.Join(strings.FieldsFunc(name, func(r rune) bool { return unicode.Is(unicode.Cf, r) }), "")
	if slices.Contains(strings.Split(strings.ToLower(visible), "/"), ".git") {
		return errors.New("lies in .git, which cannot be edited")
	}
	return nil
}

// resolve follows the links in name, and a link at its end too if follow is set.
func (t *tree) resolve(name string, follow bool) (string, error) {
	followed, last := name, ""
	if !follow {
		followed, last = path.Split(name)
	}
	followed, _ = abspath.Relative(t.root.Name(), abspath.Resolve(path.Join(t.root.Name(), followed)))
	if err := checkPath(path.Join(followed, last)); err != nil {
		return "", fmt.Errorf("leads through a link to a place that %w", err)
	}
	for above := followed; above != "."; above = path.Dir(above) {
		if _, err := t.root.Readlink(above); err == nil {
			return "", fmt.Errorf("the link %s leads nowhere; name the file that it points to", above)
		}
	}
	return path.Join(followed, last), nil
}

func (t *tree) load(f *file) error {
	info, err := t.root.Lstat(f.path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil
	case err != nil:
		return err
	case info.IsDir():
		return errors.New("is a directory; name each file in it")
	case info.Mode().Type()&^fs.ModeSymlink != 0:
		return errors.New("is a pipe, socket or device, not a file; leave it alone")
	case info.Size() > maxFileSize:
		return errFileTooLarge
	}
	var raw []byte
	if info.Mode().IsRegular() {
		if raw, err = t.root.ReadFile(f.path); err != nil {
			return err
		}
	}
	f.charset = f.charset.For(string(raw))
	f.disk = state{exists: true, mode: info.Mode(), text: f.charset.Decode(string(raw)), raw: string(raw)}
	f.opened = f.disk
	f.opened.text = t.shown(f.disk.text)
	f.now = f.opened
	return nil
}

// missing says why there is no file to edit.
func (t *tree) missing(f *file) error {
	if f.disk.exists {
		return errors.New("an earlier section of this patch deleted or moved it")
	}
	var siblings []string
	entries, _ := disk.ReadDir(t.root, path.Dir(f.path)) // only for a hint
	for _, e := range entries {
		siblings = append(siblings, e.Name())
	}
	if near := text.Nearest(path.Base(f.path), siblings); near != "" {
		return fmt.Errorf("no such file; did you mean %s?", path.Join(path.Dir(f.path), near))
	}
	return errors.New("no such file; give its path from the repository's root, or create it")
}
