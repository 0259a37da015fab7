package patch

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
	"syscall"
	"unicode"

	"bungyo/internal/base/abspath"
	"bungyo/internal/base/text"
	"bungyo/internal/repo/charset"
)

const maxLinks = 40

// A tree is the directory as the patch has left it so far. Nothing is written until commit.
type tree struct {
	root     *os.Root
	allow    func(path string) error
	redact   func(string) string
	declared func(path string) charset.Charset
	nodes    map[string]*node
	order    []*node // those that the patch has named
}

// A node is what lies at one path, which has no link among its directories.
type node struct {
	path            string
	existed, exists bool
	oldMode, mode   fs.FileMode // mode is 0 for a new file
	link            string
	loaded          bool
	old, content    string // decoded
	charset         charset.Charset
	source          string // the bytes that content was decoded from, perhaps at another path; commit encodes it anew
}

func (n *node) isLink() bool { return n.exists && n.mode&fs.ModeSymlink != 0 }

// deniedError carries the caller's own refusal up to Apply.
type deniedError struct{ cause error }

func (e *deniedError) Error() string { return e.cause.Error() }

// open returns the file, link or free place that name stands for, once it is allowed.
func (t *tree) open(name string, follow bool) (*node, error) {
	name = path.Clean(name)
	if err := checkPath(name); err != nil {
		return nil, err
	}
	n, err := t.resolve(name, follow)
	if err != nil {
		return nil, err
	}
	for _, p := range slices.Compact([]string{name, n.path}) {
		if err := t.allow(p); err != nil {
			return nil, &deniedError{err}
		}
	}
	switch {
	case n.exists && n.mode.IsDir():
		return nil, errors.New("is a directory; name each file in it")
	case n.exists && !n.mode.IsRegular() && !n.isLink():
		return nil, errors.New("is a pipe, socket or device, not a file; leave it alone")
	}
	if !slices.Contains(t.order, n) {
		t.order = append(t.order, n)
		if t.declared != nil {
			n.charset = t.declared(n.path)
		}
	}
	return n, nil
}

func (t *tree) existing(name string, follow bool) (*node, error) {
	n, err := t.open(name, follow)
	if err != nil || n.exists {
		return n, err
	}
	if n.existed {
		return nil, errors.New("an earlier section of this patch deleted or moved it")
	}
	var siblings []string
	entries, _ := fs.ReadDir(t.root.FS(), path.Dir(n.path)) // only for a hint
	for _, e := range entries {
		siblings = append(siblings, e.Name())
	}
	if near := text.Nearest(path.Base(n.path), siblings); near != "" {
		return nil, fmt.Errorf("no such file; did you mean %s?", path.Join(path.Dir(n.path), near))
	}
	return nil, errors.New("no such file; give its path from the repository's root, or create it")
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
func (t *tree) resolve(name string, follow bool) (*node, error) {
	dir, rest := ".", strings.Split(name, "/")
	for links := 0; ; {
		here := path.Join(dir, abspath.Respell(path.Join(t.root.Name(), dir), rest[0]))
		rest = rest[1:]
		if here == "." && len(rest) > 0 {
			dir = here
			continue
		}
		if err := checkPath(here); err != nil {
			return nil, fmt.Errorf("leads through a link to a place that %w", err)
		}
		n, err := t.node(here)
		switch {
		case err != nil:
			return nil, err
		case n.isLink() && (follow || len(rest) > 0):
			links++
			if links > maxLinks {
				return nil, errors.New("is a loop of links")
			}
			if path.IsAbs(n.link) {
				return nil, errors.New("leads through a link to an absolute path; edit the file that it points to, if that is in the repository")
			}
			rest = append(strings.Split(n.link, "/"), rest...)
		case len(rest) == 0:
			return n, nil
		case n.exists && !n.mode.IsDir():
			return nil, fmt.Errorf("%s is a file, not a directory", here)
		default:
			dir = here
		}
	}
}

func (t *tree) node(name string) (*node, error) {
	if n, ok := t.nodes[name]; ok {
		return n, nil
	}
	n := &node{path: name}
	// If the patch deletes a file or link above this path, what the disk has there does not count.
	if parent := t.nodes[path.Dir(name)]; parent == nil || parent.oldMode.IsDir() {
		info, err := t.root.Lstat(name)
		if err == nil {
			n.existed = true
			n.exists = true
			n.oldMode = info.Mode()
			n.mode = info.Mode()
		}
		if n.isLink() {
			n.link, err = t.root.Readlink(name)
		}
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
	}
	t.nodes[name] = n
	return n, nil
}

var errFileTooLarge = fmt.Errorf("is over %d MB, the most that can be edited; change it with a command instead", maxFileSize>>20)

func (t *tree) load(n *node) error {
	if n.loaded {
		return nil
	}
	f, err := t.root.OpenFile(n.path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return err
	}
	defer f.Close()
	var content strings.Builder
	if _, err := io.Copy(&content, io.LimitReader(f, maxFileSize+1)); err != nil {
		return err
	}
	if content.Len() > maxFileSize {
		return errFileTooLarge
	}
	n.loaded = true
	n.source = content.String()
	n.charset = n.charset.For(n.source)
	n.old = n.charset.Decode(n.source)
	n.content = t.shown(n.old)
	return nil
}

func (t *tree) store(n *node, content string) error {
	if len(content) > maxFileSize {
		return errFileTooLarge
	}
	if n.existed && !n.loaded {
		n.oldMode |= fs.ModeIrregular // the old content was not read, so the file counts as changed
	}
	n.exists = true
	n.loaded = true
	n.content = content
	for dir := path.Dir(n.path); dir != "."; dir = path.Dir(dir) {
		if parent := t.nodes[dir]; !parent.exists {
			parent.exists = true
			parent.mode = fs.ModeDir
		}
	}
	return nil
}
