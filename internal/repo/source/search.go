package source

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"golang.org/x/text/unicode/norm"

	"bungyo/internal/base/blob"
	"bungyo/internal/repo/charset"
)

// The most files that are searched in a directory that git does not list.
const maxWalk = 200_000

// A Match is a line that a search found, or with Line 0 a file that it listed.
type Match struct {
	Path string
	Line int
	Text string // a long line is clipped around the match
}

// Found is the result of a search.
type Found struct {
	Matches []Match        // the first, in order of path and line
	Counts  map[string]int // how many each file has
	// Lossy names a file whose bytes that are not UTF-8 could not be shown or searched. One is enough to tell of.
	Lossy string
}

// Search finds the first limit lines that match an RE2 pattern; limit must be positive. The scope is "", a file,
// a directory, a glob or a dependency; ignored directories are searched only if it names them. Binary and
// secret files and links are skipped. An empty pattern lists the files' names instead.
func (f *Files) Search(ctx context.Context, pattern, scope string, limit int) (Found, error) {
	m, err := newMatcher(pattern)
	if err != nil {
		return Found{}, err
	}
	v := f.view(ctx)
	files, err := v.scope(strings.TrimSpace(scope))
	if err != nil {
		return Found{}, err
	}
	found := Found{Counts: map[string]int{}}
	add := func(name string, number int, line []byte) {
		found.Counts[name]++
		match := Match{Path: name, Line: number}
		if at, _ := slices.BinarySearchFunc(found.Matches, match, compareMatches); at < limit {
			match.Text = m.clip(blob.Mask(string(line)))
			found.Matches = slices.Insert(found.Matches[:min(len(found.Matches), limit-1)], at, match)
		}
	}
	if pattern == "" {
		for _, name := range files {
			add(name, 0, nil)
		}
		return found, nil
	}
	undeclared, err := v.scan(files, m, add)
	undeclared = slices.DeleteFunc(undeclared, func(name string) bool { return charset.Plain(pattern) && found.Counts[name] == 0 })
	if len(undeclared) > 0 {
		found.Lossy = slices.Min(undeclared)
	}
	return found, err
}

func compareMatches(a, b Match) int {
	return cmp.Or(strings.Compare(a.Path, b.Path), a.Line-b.Line)
}

// scope returns the sorted files that a search covers.
func (v *view) scope(name string) ([]string, error) {
	if strings.ContainsAny(name, "*?[{") {
		// Brackets are also part of real names, as in app/[id]/page.tsx.
		if _, err := v.locate(name); err != nil {
			return v.glob(name)
		}
	}
	p, err := v.find(name)
	switch {
	case err != nil:
		return nil, err
	case p.dir:
		return v.filesUnder(p)
	}
	if _, err := p.read(); err != nil && !errors.Is(err, ErrTooLarge) {
		return nil, err
	}
	return []string{p.name}, nil
}

// glob takes a pattern without a slash to mean that name at any depth.
func (v *view) glob(scope string) ([]string, error) {
	pattern, err := v.normal(scope)
	if err != nil {
		return nil, err
	}
	if !doublestar.ValidatePattern(pattern) {
		return nil, fmt.Errorf("%s is not a path or a valid glob, such as src/**/*.ts", scope)
	}
	base, rest := doublestar.SplitPattern(pattern)
	for { // bracketed directories that exist are not patterns
		first, after, ok := strings.Cut(rest, "/")
		if _, err := v.locate(path.Join(base, first)); !ok || err != nil {
			break
		}
		base, rest = path.Join(base, first), after
	}
	if !strings.Contains(scope, "/") {
		rest = "**/" + rest
	}
	dir, err := v.find(base)
	if err != nil {
		return nil, err
	}
	under, err := v.filesUnder(dir)
	if err != nil {
		return nil, err
	}
	var files []string
	for _, name := range under {
		if doublestar.MatchUnvalidated(norm.NFC.String(rest), norm.NFC.String(strings.TrimPrefix(name, dir.name+"/"))) {
			files = append(files, name)
		}
	}
	if len(files) == 0 {
		return nil, fmt.Errorf("a file that matches %s %w; * stays in one directory and ** goes below it", scope, missingError{})
	}
	return files, nil
}

// filesUnder returns the repository's files below dir or, if it has none there, those on disk.
func (v *view) filesUnder(dir place) ([]string, error) {
	if isOwn(dir.name) {
		all, err := v.list()
		if files := under(all, dir.name); err != nil || len(files) > 0 || dir.name == "." {
			return files, err
		}
	}
	files, err := v.walk(dir, nil)
	slices.Sort(files)
	return files, err
}

// under returns the part of sorted files that is below dir.
func under(files []string, dir string) []string {
	if dir == "." {
		return files
	}
	from, _ := slices.BinarySearch(files, dir+"/")
	to, _ := slices.BinarySearch(files, dir+"0") // '0' follows '/'
	return files[from:to:to]
}

func (v *view) walk(dir place, files []string) ([]string, error) {
	if len(files) > maxWalk {
		return nil, fmt.Errorf("more than %d files to search; name a directory further down", maxWalk)
	}
	entries, err := dir.entries()
	if err != nil && !errors.Is(err, fs.ErrPermission) {
		return nil, err
	}
	for _, e := range entries {
		switch child := dir.child(e); {
		case e.Name() == "__pycache__":
		case path.IsAbs(child.name) && !v.isExtra("/"+child.rel):
		case child.dir:
			if files, err = v.walk(child, files); err != nil {
				return nil, err
			}
		case e.Type().IsRegular():
			files = append(files, child.name)
		}
	}
	return files, v.ctx.Err()
}
