package source

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"path"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/sys/unix"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"bungyo/internal/base/blob"
	"bungyo/internal/event"
	"bungyo/internal/repo/charset"
	"bungyo/internal/repo/source/outline"
	"bungyo/internal/repo/source/picture"
)

// MaxFileSize is the size of the largest file that can be read. Search has no such limit.
const MaxFileSize = 16 << 20

// A document is the decoded text of a file.
type document struct {
	name   string
	text   string
	starts []int // the offset of each line, then the length of text
	legacy bool  // some of its bytes could not be decoded
	hasBOM bool
}

func (d *document) lines() int { return len(d.starts) - 1 }

// excerpt returns the lines from from to to that exist.
func (d *document) excerpt(from, to int) Excerpt {
	if d.lines() == 0 {
		return Excerpt{Path: d.name}
	}
	to = min(to, d.lines())
	from = min(from, to)
	text := d.text[d.starts[from-1]:d.starts[to]]
	lossy := d.legacy && strings.ContainsRune(text, utf8.RuneError)
	e := Excerpt{Path: d.name, From: from, To: to, Total: d.lines(), Text: text, Lossy: lossy}
	if d.hasBOM && from == 1 {
		e.Note = "[The file starts with a byte order mark.]\n"
	}
	return e
}

func (d *document) whole() Excerpt { return d.excerpt(1, d.lines()) }

func (d *document) outline(ctx context.Context) *outline.File {
	return outline.Parse(ctx, d.name, d.text)
}

func (v *view) load(name string) (*document, error) {
	p, err := v.locate(name)
	if err != nil {
		return nil, err
	}
	return p.read()
}

func (p place) image() (event.Image, error) {
	raw, err := p.bytes()
	if err != nil {
		return event.Image{}, err
	}
	image, err := picture.Load(raw)
	if err != nil {
		return event.Image{}, fmt.Errorf("cannot show %s: %w", p.name, err)
	}
	return image, nil
}

// bytes returns a file's content or, for a directory, a [*DirError].
func (p place) bytes() ([]byte, error) {
	if p.dir {
		names, err := p.names()
		return nil, cmp.Or[error](err, &DirError{Path: p.name, Entries: names})
	}
	dir, err := openDir(p.root, path.Dir(p.rel))
	if err != nil {
		return nil, fmt.Errorf("%s %w", p.name, cause(err))
	}
	defer dir.Close()
	file, size, err := openAt(dir, path.Base(p.rel))
	if err != nil {
		return nil, fmt.Errorf("%s %w", p.name, err)
	}
	defer file.Close()
	if size > MaxFileSize {
		const remedy = "search it, or run a command that prints a part or shrinks it"
		return nil, fmt.Errorf("%s %w (%d MB; the limit is %d MB); %s", p.name, ErrTooLarge, size>>20, MaxFileSize>>20, remedy)
	}
	raw, err := io.ReadAll(io.LimitReader(file, MaxFileSize))
	if err != nil {
		return nil, fmt.Errorf("%s %w", p.name, cause(err))
	}
	return raw, nil
}

func (p place) read() (*document, error) {
	raw, err := p.bytes()
	if err != nil {
		return nil, err
	}
	var declared charset.Charset
	if p.view != nil && !charset.Plain(raw) {
		declared = p.view.charsets(p.rel)[p.rel]
	}
	content, _ := io.ReadAll(decoded(bytes.NewReader(raw), declared.For(string(raw)))) // it replaces what it cannot decode
	if binary(content) {
		return nil, fmt.Errorf("%s %w (%d bytes of binary data)", p.name, ErrNotText, len(raw))
	}
	replacement := []byte(charset.Replacement)
	d := newDocument(p.name, string(content))
	d.legacy = bytes.Count(content, replacement) > bytes.Count(raw, replacement)
	d.hasBOM = bytes.HasPrefix(raw, []byte("\ufeff"))
	return d, nil
}

func newDocument(name, content string) *document {
	d := &document{name: name, text: blob.Mask(strings.ReplaceAll(content, "\r\n", "\n")), starts: []int{0}}
	for line := range strings.Lines(d.text) {
		d.starts = append(d.starts, d.starts[d.lines()]+len(line))
	}
	return d
}

// charsets returns the encodings that are declared for those of the files that are the repository's own.
func (v *view) charsets(files ...string) map[string]charset.Charset {
	if v.opts.Charsets == nil {
		return nil
	}
	return v.opts.Charsets(v.ctx, slices.DeleteFunc(slices.Clone(files), func(name string) bool { return !isOwn(name) })...)
}

// decoded gives valid UTF-8 with no byte order mark.
func decoded(r io.Reader, encoding charset.Charset) io.Reader {
	return transform.NewReader(r, transform.Chain(encoding.Decoder(), unicode.UTF8BOM.NewDecoder()))
}

// binary applies git's test.
func binary(content []byte) bool {
	return bytes.IndexByte(content[:min(len(content), 8000)], 0) >= 0
}

// openDir stays below root even if a running command swaps a directory for a link.
func openDir(root, rel string) (*os.File, error) {
	r, err := os.OpenRoot(root)
	if err != nil {
		return nil, err
	}
	defer r.Close()
	return r.OpenFile(rel, os.O_RDONLY|unix.O_DIRECTORY, 0)
}

// A descriptor is an open regular file. Search opens too many to pay for an os.File each.
type descriptor int

// openAt follows no link and does not wait for the writer of a FIFO.
func openAt(dir *os.File, name string) (descriptor, int64, error) {
	fd, err := unix.Openat(int(dir.Fd()), name, unix.O_RDONLY|unix.O_NOFOLLOW|unix.O_NONBLOCK|unix.O_NOCTTY|unix.O_CLOEXEC, 0)
	if err != nil {
		return 0, 0, cause(err)
	}
	var stat unix.Stat_t
	if err := unix.Fstat(fd, &stat); err != nil || stat.Mode&unix.S_IFMT != unix.S_IFREG {
		descriptor(fd).Close()
		return 0, 0, fmt.Errorf("%w (a pipe or a device)", ErrNotText)
	}
	return descriptor(fd), stat.Size, nil
}

func (d descriptor) Read(p []byte) (int, error) {
	n, err := unix.Read(int(d), p)
	if n == 0 && err == nil {
		err = io.EOF
	}
	return max(n, 0), err
}

func (d descriptor) Close() { _ = unix.Close(int(d)) }

func (p place) entries() ([]os.DirEntry, error) {
	dir, err := openDir(p.root, p.rel)
	if err != nil {
		return nil, fmt.Errorf("%s %w", p.name, cause(err))
	}
	defer dir.Close()
	entries, err := dir.ReadDir(-1)
	if err != nil {
		return nil, fmt.Errorf("%s %w", p.name, cause(err))
	}
	entries = slices.DeleteFunc(entries, func(e os.DirEntry) bool { return strings.EqualFold(e.Name(), ".git") })
	slices.SortFunc(entries, func(a, b os.DirEntry) int { return strings.Compare(a.Name(), b.Name()) })
	return entries, nil
}

func (p place) child(e os.DirEntry) place {
	return place{name: path.Join(p.name, e.Name()), root: p.root, rel: path.Join(p.rel, e.Name()), dir: e.IsDir()}
}

// names returns the sorted names in a directory. Those of directories end in a slash.
func (p place) names() (names []string, err error) {
	entries, err := p.entries()
	for _, e := range entries {
		if e.IsDir() {
			names = append(names, e.Name()+"/")
		} else {
			names = append(names, e.Name())
		}
	}
	return names, err
}
