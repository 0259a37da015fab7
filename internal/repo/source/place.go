package source

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"

	"bungyo/internal/base/abspath"
	"bungyo/internal/base/envvar"
	"bungyo/internal/repo/source/deps"
)

// The reasons why something that exists is not served. What does not exist is [fs.ErrNotExist].
var (
	ErrSecret   = errors.New("is a secret file, which no model may read")
	ErrHidden   = errors.New("is hidden by the user's settings, so no model may read it")
	ErrOutside  = errors.New("is outside the repository and its dependencies")
	ErrNotText  = errors.New("is not a text file")
	ErrTooLarge = errors.New("is too large to read")
)

const depPrefix = "dep:"

func (f *Files) view(ctx context.Context) *view {
	v := &view{opts: &f.opts, ctx: ctx, dir: abspath.Resolve(f.opts.Dir), checkout: abspath.Resolve(f.opts.Checkout)}
	v.list = sync.OnceValues(func() ([]string, error) {
		files, err := f.opts.List(ctx)
		if !slices.IsSorted(files) {
			files = slices.Sorted(slices.Values(files))
		}
		return files, err
	})
	v.home = envvar.Get(f.opts.Env, "HOME")
	if v.home != "" {
		v.holdsHome = abspath.Within(v.checkout, abspath.Resolve(v.home))
	}
	v.installed = deps.NewFinder(v.checkout, f.opts.Env, v.list)
	return v
}

// A place is a file or directory that may be served.
type place struct {
	name string // as a model would ask for it
	root string // the directory that reading it must not leave
	rel  string // below root, free of links
	dir  bool
	view *view // set if it is in the repository, where encodings can be declared
}

// normal returns the one spelling of a path: relative to the repository, a dep: name, or absolute if it is an extra.
func (v *view) normal(name string) (string, error) {
	if spec, ok := strings.CutPrefix(name, depPrefix); ok {
		spec = path.Clean(strings.TrimSpace(spec))
		if !filepath.IsLocal(spec) || spec == "." {
			return "", fmt.Errorf("%s names no dependency; write dep:NAME or dep:NAME/path", name)
		}
		return depPrefix + spec, nil
	}
	name = path.Clean(name)
	abs := name
	switch rest, inHome := strings.CutPrefix(name, "~/"); {
	case inHome && v.isExtra(abspath.Resolve(path.Join(v.home, rest))):
		abs = path.Join(v.home, rest)
	case filepath.IsLocal(name):
		return abspath.Respell(v.dir, name), nil
	case !path.IsAbs(name):
		abs = path.Join(v.checkout, name)
	}
	for _, root := range []string{v.dir, v.opts.Dir, v.checkout, v.opts.Checkout} {
		if rel, ok := abspath.Relative(root, abs); ok {
			return abspath.Respell(v.dir, rel), nil
		}
	}
	if abs = abspath.Respell("/", abs); v.isExtra(abspath.Resolve(abs)) {
		return abs, nil
	}
	return "", fmt.Errorf("%s %w; give a path from the repository's root, or dep:NAME/path", name, ErrOutside)
}

// isOwn reports whether a normal name is a path in the repository.
func isOwn(name string) bool { return !strings.HasPrefix(name, depPrefix) && !path.IsAbs(name) }

// isExtra reports whether a path, free of links, lies outside the checkout and has been opened by the user.
func (v *view) isExtra(abs string) bool {
	return v.opts.Extra != nil && !abspath.Within(v.checkout, abs) && v.opts.Extra(abs)
}

// locate turns a name into a place on disk. Every read goes through its checks.
func (v *view) locate(name string) (place, error) {
	name, err := v.normal(name)
	if err != nil {
		return place{}, err
	}
	var p place
	if spec, ok := strings.CutPrefix(name, depPrefix); ok {
		p, name, err = v.inDependency(spec)
	} else if path.IsAbs(name) {
		p, err = v.inExtra(name)
	} else if p, err = v.inRepository(name); err == nil && v.personal(p.rel) {
		err = fmt.Errorf("%w: it is in the user's home directory, and git does not track it", ErrOutside)
	}
	if err == nil && v.opts.Withheld.Matches(filepath.Join(p.root, p.rel)) && p.root != v.dir {
		err = ErrHidden
	}
	if err == nil && v.denied(filepath.Join(p.root, p.rel)) {
		err = ErrOutside
	}
	if err != nil {
		return place{}, fmt.Errorf("%s %w", name, err)
	}
	p.name = name
	if isOwn(name) {
		p.view = v
	}
	return p, nil
}

// personal reports whether the checkout holds the home directory, as a repository of dotfiles does, and the path is
// not among its files. What is ignored there is no part of any project.
func (v *view) personal(rel string) bool {
	if !v.holdsHome || rel == "." {
		return false
	}
	files, _ := v.list() // with no list, nothing is served
	_, listed := slices.BinarySearch(files, rel)
	return !listed && len(under(files, rel)) == 0
}

// denied also counts a directory above a denied path, since it could be searched.
func (v *view) denied(abs string) bool {
	return slices.ContainsFunc(v.opts.Deny, func(denied string) bool {
		denied = filepath.Clean(denied)
		return abspath.Within(denied, abs) || abspath.Within(abs, denied)
	})
}

func (v *view) inDependency(spec string) (p place, name string, err error) {
	name = depPrefix + spec
	found, err := v.installed.Locate(spec)
	if err != nil {
		return place{}, name, err
	}
	if path.Ext(found.Rel) == ".py" && path.Ext(spec) != ".py" {
		name = depPrefix + found.Rel // it was named as a module
	}
	if rel, ok := abspath.Relative(v.checkout, found.Root); ok {
		p, err = v.inRepository(path.Join(rel, found.Rel))
	} else {
		p, err = v.inside(abspath.Resolve(found.Root), found.Rel)
	}
	return p, name, err
}

func (v *view) inExtra(abs string) (place, error) {
	p, err := v.inside("/", abs[1:])
	if err == nil && !v.isExtra("/"+p.rel) {
		return place{}, fmt.Errorf("leads to a place that %w", ErrOutside)
	}
	return p, err
}

// inRepository looks in the tree being read and then, for what a package manager
// installs, in the checkout: a copy holds no ignored files of its own.
func (v *view) inRepository(rel string) (place, error) {
	p, err := v.inside(v.dir, rel)
	if err == nil || !v.installed.MayBeDependency(rel) {
		return p, err
	}
	p, err = v.inside(v.checkout, rel)
	if err == nil && !v.installed.MayBeDependency(p.rel) {
		return v.inside(v.dir, p.rel) // a link to one of the repository's own packages
	}
	return p, err
}

// inside follows links from root/rel and refuses what is forbidden under either name.
func (v *view) inside(root, rel string) (place, error) {
	if err := v.forbidden(rel); err != nil && !errors.Is(err, ErrSecret) {
		return place{}, err
	}
	target, err := filepath.EvalSymlinks(filepath.Join(root, rel))
	if err != nil {
		return place{}, cause(err)
	}
	actual, ok := abspath.Relative(root, target)
	if !ok {
		return place{}, fmt.Errorf("leads to a place that %w", ErrOutside)
	}
	info, err := os.Lstat(target)
	if err != nil {
		return place{}, cause(err)
	}
	for _, name := range []string{rel, actual} {
		// A directory named like a secret file (a package "credentials") is not one.
		if err := v.forbidden(name); err != nil && (!errors.Is(err, ErrSecret) || !info.IsDir()) {
			return place{}, err
		}
	}
	return place{root: root, rel: actual, dir: info.IsDir()}, nil
}

var errGit = fmt.Errorf("belongs to git, which %w; run a git command instead", ErrOutside)

func (v *view) forbidden(rel string) error {
	for part := range strings.SplitSeq(rel, "/") {
		if strings.EqualFold(part, ".git") {
			return errGit
		}
	}
	if v.opts.Withheld.Matches(rel) {
		return ErrHidden
	}
	if v.opts.Withheld.Refuses(rel) {
		return ErrSecret
	}
	return nil
}

// A missingError is [fs.ErrNotExist] worded to follow a name.
type missingError struct{}

func (missingError) Error() string { return "does not exist" }
func (missingError) Unwrap() error { return fs.ErrNotExist }

// cause drops the path from an error of the system, since it is that of a private copy.
func cause(err error) error {
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) {
		return missingError{}
	}
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	return fmt.Errorf("cannot be read: %w", err)
}
