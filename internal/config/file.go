package config

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
	"strings"
	"syscall"
	"unicode/utf8"

	"github.com/pelletier/go-toml/v2/unstable"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"bungyo/internal/base/text"
)

const maxFileSize = 256 << 10

var (
	errNotRegular = errors.New("it is not a regular file")
	errTooLarge   = fmt.Errorf("it is larger than %d KB", maxFileSize>>10)
)

// readUserFile returns the entries of the user's file, as they would be after the changes.
func (c *Config) readUserFile(changes []change) (entries []entry, err error) {
	if c.userText, err = readFile(c.UserFile(), 0); err != nil {
		return nil, fmt.Errorf("cannot read %s: %w", c.UserFile(), err)
	}
	for _, change := range changes {
		if entries, err = parseFile(c.UserFile(), c.userText); err != nil {
			return nil, err
		}
		c.userText = change.apply(c.userText, entries)
	}
	return parseFile(c.UserFile(), c.userText)
}

// readFile returns a file's text as UTF-8, and nothing if there is no such file.
func readFile(path string, openFlags int) ([]byte, error) {
	// Without O_NONBLOCK, opening a FIFO waits for a writer.
	f, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK|openFlags, 0)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, nil
	case errors.Is(err, syscall.ELOOP):
		return nil, errNotRegular
	case err != nil:
		return nil, errors.Unwrap(err)
	}
	defer f.Close()
	info, err := f.Stat()
	switch {
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular():
		return nil, errNotRegular
	case info.Size() > maxFileSize:
		return nil, errTooLarge
	}
	return io.ReadAll(transform.NewReader(io.LimitReader(f, maxFileSize), unicode.BOMOverride(unicode.UTF8.NewDecoder())))
}

// A document flattens TOML into entries. It works on the syntax tree because
// decoding into a struct would lose the line of each value.
type document struct {
	name    string
	parser  unstable.Parser
	heading []string // of the table that is being read
	entries []entry
	seen    map[string]string // the source of each key
}

func parseFile(name string, data []byte) ([]entry, error) {
	d := document{name: name, seen: map[string]string{}}
	d.parser.Reset(data)
	for d.parser.NextExpression() {
		node := d.parser.Expression()
		if node.Kind != unstable.KeyValue {
			d.heading, _ = d.keyOf(node)
		} else if err := d.add(d.heading, node); err != nil {
			return nil, err
		}
	}
	if syntax, ok := errors.AsType[*unstable.ParserError](d.parser.Error()); ok {
		at := d.parser.Range(syntax.Highlight)
		cause := syntax.Message
		if r, size := utf8.DecodeRune(data[at.Offset:]); size > 1 {
			cause = fmt.Sprintf("unexpected character %#U", r) // the parser names only its first byte
			if plainSpace(r) == ' ' {
				return parseFile(name, bytes.Map(plainSpace, data))
			}
		}
		// The line itself is not shown, because it may hold a key.
		const remedy = `write name = "text in straight quotes", name = 5 or name = true`
		return nil, fmt.Errorf("%s: not valid TOML (%s); %s", d.place(at), text.Line(cause, 120), remedy)
	}
	return d.entries, d.parser.Error()
}

// plainSpace replaces the special spaces that web pages and input methods put in, which TOML rejects.
func plainSpace(r rune) rune {
	if r == '\u00a0' || r == '\u3000' {
		return ' '
	}
	return r
}

func (d *document) place(r unstable.Range) string {
	return fmt.Sprintf("%s:%d", d.name, 1+bytes.Count(d.parser.Data()[:r.Offset], []byte("\n")))
}

func (d *document) keyOf(node *unstable.Node) (path []string, last unstable.Range) {
	for parts := node.Key(); parts.Next(); {
		path, last = append(path, strings.TrimSpace(string(parts.Node().Data))), parts.Node().Raw
	}
	return path, last
}

func (d *document) add(table []string, pair *unstable.Node) error {
	const maxKeyLength = 400
	path, key := d.keyOf(pair)
	source, data := d.place(key), d.parser.Data()
	val := pair.Value()
	e := entry{path: slices.Concat(table, path), text: strings.TrimSpace(string(val.Data)), source: source}
	e.place = place{
		before: data[:key.Offset+key.Length], after: data[pair.Raw.Offset+pair.Raw.Length:],
		heading: d.heading, inline: len(table) > len(d.heading),
	}
	if len(e.key()) > maxKeyLength {
		return e.wrapError(errors.New("unknown setting"))
	}
	switch val.Kind {
	case unstable.InlineTable:
		for children := val.Children(); children.Next(); {
			if err := d.add(e.path, children.Node()); err != nil {
				return err
			}
		}
		return nil
	case unstable.Array:
		e.list = []string{}
		for children := val.Children(); children.Next(); {
			if children.Node().Kind != unstable.String {
				return e.wrapError(errors.New("a list holds only text in quotes"))
			}
			e.list = append(e.list, string(children.Node().Data))
		}
	}
	if first, twice := d.seen[e.key()]; twice {
		return e.wrapError(fmt.Errorf("is already set at %s; keep one of the two", first))
	}
	d.seen[e.key()] = source
	d.entries = append(d.entries, e)
	return nil
}
