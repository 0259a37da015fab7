package source

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"bungyo/internal/base/abspath"
	"bungyo/internal/base/envvar"
)

// A SetUp is what the user and the repository have written for coding agents.
type SetUp struct {
	// Instructions are the paths of the files that always apply, and Rules of those that apply to some paths.
	Instructions, Rules []string
	Skills              []Skill
	// Ignored names each file or part of one that has no effect, and says why.
	Ignored []string
}

// SetUp returns the set-up that holds in [Options.Subdir], with the skills of all the repository's packages.
func (f *Files) SetUp(ctx context.Context) SetUp {
	l := f.loader(ctx)
	return l.setUp(l.packagesWithSkills())
}

// NearSetUp leaves out the skills of other packages, so it need not list the repository.
func (f *Files) NearSetUp(ctx context.Context) SetUp { return f.loader(ctx).setUp(nil) }

func (l *loader) setUp(packages []string) SetUp {
	for _, e := range l.conventions([]string{l.view.opts.Subdir}) {
		l.Instructions = append(l.Instructions, e.Path)
	}
	l.addSkills(packages)
	for _, dir := range slices.Concat([]string{".claude"}, l.userDir("CLAUDE_CONFIG_DIR", ".claude")) {
		for _, name := range []string{"agents", "hooks", "plugins", "output-styles"} {
			if p, err := l.locate(path.Join(dir, name)); err == nil {
				l.ignore("%s: bungyo does not use Claude Code's %s", p.name, name)
			}
		}
	}
	return l.SetUp
}

// A loader reads the files of a [SetUp]. A relative path is the repository's, and leads only where models may read.
// An absolute one is the user's own.
type loader struct {
	SetUp
	view  *view
	seen  map[string]bool // the conventions' contents
	found []Excerpt
	// failedImports are those of Ignored that the user is warned of in a run.
	failedImports []string
	// excluded are the globs of instructions to leave out. bound is the outer repository whose files are being read, if any.
	excluded []string
	bound    string
}

// loader reads the checkout, since a copy lacks ignored files and holds work that is not yet reviewed.
func (f *Files) loader(ctx context.Context) *loader {
	v := f.view(ctx)
	v.dir = v.checkout
	return &loader{view: v, seen: map[string]bool{}}
}

func (l *loader) ignore(format string, args ...any) {
	if note := fmt.Sprintf(format, args...); !slices.Contains(l.Ignored, note) {
		l.Ignored = append(l.Ignored, note)
	}
}

// userDir returns the directory in which another agent keeps the user's files, if those are read.
func (l *loader) userDir(variable, usual string, below ...string) []string {
	dir := envvar.Get(l.view.opts.Env, variable)
	if !path.IsAbs(dir) {
		dir = path.Join(l.view.home, usual)
	}
	if l.view.opts.UserDir == "" || !path.IsAbs(dir) {
		return nil
	}
	return []string{path.Join(dir, path.Join(below...))}
}

func (l *loader) absolute(name string) string { return abspath.From(l.view.checkout, name) }

func (l *loader) locate(name string) (place, error) {
	if !path.IsAbs(name) {
		p, err := l.view.locate(name)
		if errors.Is(err, ErrOutside) && l.view.isExtra(abspath.Resolve(l.absolute(name))) {
			return l.view.locate(abspath.Resolve(l.absolute(name)))
		}
		return p, err
	}
	p, err := l.view.inside("/", abspath.Respell("/", name[1:]))
	if err == nil && l.bound != "" && !abspath.Within(l.bound, "/"+p.rel) {
		err = ErrOutside
	}
	if err == nil && (l.view.opts.Withheld.Matches(name) || l.view.opts.Withheld.Matches("/"+p.rel)) {
		err = ErrHidden
	}
	if rel, ok := abspath.Relative(l.view.home, name); ok {
		name = "~/" + rel
	}
	if err != nil {
		return place{}, fmt.Errorf("%s %w", name, err)
	}
	p.name = name
	return p, nil
}

// load returns nil for a file that cannot be read.
func (l *loader) load(name string) *document {
	p, err := l.locate(name)
	var doc *document
	if err == nil {
		doc, err = p.read()
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		l.ignore("%v", err)
	} else if doc != nil && doc.legacy {
		l.ignore("%s: the characters that are not UTF-8", doc.name)
	}
	return doc
}

// loadQuietly is load for a file that is no part of the set-up.
func (l *loader) loadQuietly(name string) *document {
	defer func(ignored []string) { l.Ignored = ignored }(l.Ignored)
	return l.load(name)
}

// list returns the paths of what is in a directory.
func (l *loader) list(dir string) (names []string) {
	p, err := l.locate(dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		l.ignore("%v", err)
	}
	if err != nil || !p.dir {
		return nil
	}
	entries, err := p.entries()
	if err != nil {
		l.ignore("%v", err)
	}
	for _, e := range entries {
		names = append(names, path.Join(dir, e.Name()))
	}
	return names
}

// walk returns the files at any depth below a directory that have this extension. It follows links, once each.
func (l *loader) walk(dir, extension string) (files []string) {
	visited := map[string]bool{}
	for queue := l.list(dir); len(queue) > 0; queue = queue[1:] {
		name := queue[0]
		switch p, err := l.locate(name); {
		case err != nil:
			l.ignore("%v", err)
		case p.dir && !visited[p.rel]:
			visited[p.rel] = true
			queue = append(queue, l.list(name)...)
		case p.dir:
		case strings.EqualFold(path.Ext(name), extension):
			files = append(files, name)
		case !strings.HasPrefix(path.Base(name), "."):
			l.ignore("%s: only %s files are read there", p.name, extension)
		}
	}
	return files
}

// named returns the first of the paths whose last part is this name in any letter case, or "".
func named(paths []string, name string) string {
	if i := slices.IndexFunc(paths, func(p string) bool { return strings.EqualFold(path.Base(p), name) }); i >= 0 {
		return paths[i]
	}
	return ""
}
