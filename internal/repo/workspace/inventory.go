package workspace

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"bungyo/internal/repo/toolchain"
	"bungyo/internal/secret"
)

// An inventory is the contents of the user's checkout, by kind.
type inventory struct {
	files   []file   // for snapshots
	ignored []file   // ignored files, and those too large for a snapshot
	secrets []file   // untracked or ignored secret files
	hidden  []file   // files and directories that commands must not find
	bulky   []file   // those among files that are large and untracked
	dirs    []string // ignored directories
	empty   []string // directories with nothing in them
}

// A classifier sorts the entries of the checkout into inventories during a walk.
type classifier struct {
	repo    *Repo
	rules   *ignorer
	own     pathSet // bungyo's own directories, if they are inside the checkout
	home    string  // the prefix of paths in the user's home, or "/" if the checkout does not hold it
	stamped bool    // whether to stat files, which takes most of the time

	mu    sync.Mutex
	parts []*inventory
}

func (r *Repo) takeInventory(ctx context.Context, rules *ignorer, stamped bool) (*inventory, error) {
	var early sync.WaitGroup
	early.Go(func() { rules.in(".") }) // its git process overlaps the next one
	tracked, err := r.user.tracked(ctx, ".")
	early.Wait()
	if err != nil {
		return nil, err
	}
	c := &classifier{repo: r, rules: rules, home: r.homePrefix(), stamped: stamped}
	for _, dir := range []string{r.options.StateDir, r.options.CacheDir} {
		if resolved, err := filepath.EvalSymlinks(dir); err == nil {
			c.own = newPathSet(append(c.own, strings.TrimPrefix(resolved, r.root+"/")))
		}
	}
	if err := new(walker).run(ctx, r.root, func(d *directory) error { return c.visit(d, tracked) }); err != nil {
		return nil, err
	}
	all := &inventory{files: make([]file, 0, len(tracked))}
	for _, part := range c.parts {
		all.files = append(all.files, part.files...)
		all.ignored = append(all.ignored, part.ignored...)
		all.secrets = append(all.secrets, part.secrets...)
		all.hidden = append(all.hidden, part.hidden...)
		all.bulky = append(all.bulky, part.bulky...)
		all.dirs = append(all.dirs, part.dirs...)
		all.empty = append(all.empty, part.empty...)
	}
	return all, nil
}

// listIndex returns the output of git ls-files -z.
func (g git) listIndex(ctx context.Context, flags ...string) (string, error) {
	args := append([]string{"ls-files", "-z"}, flags...)
	// Expanding a sparse index is slow, and writes objects.
	out, err := g.run(ctx, slices.Insert(slices.Clone(args), 1, "--sparse")...)
	if exitCode(err) == 129 { // before git 2.35
		return g.run(ctx, args...)
	}
	return out, err
}

// tracked returns the paths in the index of the repository whose top is dir.
func (g git) tracked(ctx context.Context, dir string) (pathSet, error) {
	out, err := g.listIndex(ctx)
	paths := records(out)
	if dir != "." {
		for i := range paths {
			paths[i] = inside(dir, paths[i])
		}
	}
	return paths, err
}

// visit classifies the entries of a directory, given the tracked paths below it.
func (c *classifier) visit(d *directory, tracked pathSet) error {
	found := &inventory{files: make([]file, 0, len(d.entries))}
	c.mu.Lock()
	c.parts = append(c.parts, found)
	c.mu.Unlock()
	switch {
	case d.path == ".":
	case len(d.entries) == 0:
		found.empty = []string{d.path}
	case len(tracked) == 0 && d.holds(".git") && c.repo.isWorktree(d.walk.ctx, d.path):
		if !c.repo.holdsHidden(d.path) {
			found.dirs = []string{d.path}
		}
		return nil
	case d.holds(".git"):
		// If git does not take it for a repository, it is a plain directory.
		nested, _ := c.repo.nested(d.path).tracked(d.walk.ctx, d.path)
		tracked = newPathSet(append(nested, tracked...))
	case len(tracked) == 0 && c.ignoredAsAWhole(d):
		found.dirs = []string{d.path}
		return nil
	}
	for _, e := range d.entries {
		var err error
		switch {
		case isDotGit(e.name) || c.personal(d.path, e, tracked):
		case c.repo.Withheld().Hides(inside(d.path, e.name)):
			found.hidden = append(found.hidden, file{path: inside(d.path, e.name)})
		case e.isDir():
			err = c.visitDir(d, e.name, tracked, found)
		case e.isFile():
			err = c.visitFile(d, e.name, tracked, found)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// isWorktree reports whether a directory is another checkout of this repository, and so no part of this one.
func (r *Repo) isWorktree(ctx context.Context, dir string) bool {
	commonDir, err := r.nested(dir).commonDir(ctx)
	return err == nil && commonDir == r.commonDir
}

// whollyIgnored recognises a directory that is ignored by a rule such as dir/*.
func (c *classifier) whollyIgnored(d *directory) bool {
	return c.rules.ignores(d.path+"/\x00", true) && !slices.ContainsFunc(d.entries, func(e entry) bool {
		name := inside(d.path, e.name)
		return !c.rules.ignores(name, e.isDir()) || secret.IsFile(name)
	})
}

func (c *classifier) visitDir(d *directory, name string, tracked pathSet, found *inventory) error {
	path := inside(d.path, name)
	below := tracked.below(path)
	switch {
	case c.own.has(path):
		return nil
	case len(below) > 0 || tracked.has(path):
	case isDisposable(name):
		return nil
	case slices.Contains(editorDirs, name) && c.rules.ignores(path, true):
		return nil
	case isDependencyDir(name), c.rules.ignores(path, true) && !c.mustEnter(path):
		found.dirs = append(found.dirs, path)
		return nil
	}
	return d.enter(name, func(d *directory) error { return c.visit(d, below) })
}

// mustEnter reports whether an ignored directory cannot be shown whole, because
// it leads to bungyo's own files or to a hidden one, or has a secret file among its first entries.
func (c *classifier) mustEnter(dir string) bool {
	if len(c.own.below(dir)) > 0 || c.repo.holdsHidden(dir) {
		return true
	}
	f, err := os.Open(filepath.Join(c.repo.root, dir))
	if err != nil {
		return false
	}
	defer f.Close()
	names, _ := f.Readdirnames(200)
	return !slices.Contains(names, ".git") && slices.ContainsFunc(names, func(name string) bool { return secret.IsFile(inside(dir, name)) })
}

func (c *classifier) visitFile(d *directory, name string, tracked pathSet, found *inventory) error {
	f := file{path: inside(d.path, name)}
	list, limit := &found.files, int64(maxLooseSize)
	switch {
	case tracked.has(f.path):
		limit = maxFileSize
	case isDisposable(name):
		return nil
	case secret.IsFile(f.path):
		found.secrets = append(found.secrets, f)
		return nil
	case c.rules.ignores(f.path, false):
		list = &found.ignored
	}
	if c.stamped {
		var err error
		if f, err = d.stat(name, f.path); f.mode() == modeNone {
			return err
		}
		if f.Size > limit {
			list = &found.ignored
		}
		if list == &found.files && f.Size > minVolatileSize && !tracked.has(f.path) {
			found.bulky = append(found.bulky, f)
		}
	}
	*list = append(*list, f)
	return nil
}

func filePaths(files []file) pathSet {
	paths := make([]string, len(files))
	for i, f := range files {
		paths[i] = f.path
	}
	return newPathSet(paths)
}

// ignoredAsAWhole reports whether nothing in a directory with no tracked files needs a closer look.
func (c *classifier) ignoredAsAWhole(d *directory) bool {
	ignored := d.holds(toolchain.IgnoreMarks...) || c.whollyIgnored(d)
	return ignored && len(c.own.below(d.path)) == 0 && !c.repo.holdsHidden(d.path)
}
