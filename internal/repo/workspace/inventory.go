package workspace

import (
	"context"
	"io/fs"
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
	rules   *ignorer // by which they were sorted
	configs pathSet  // ignored configuration files that hold credentials

	// On a branch, local are the files of the user's own checkout, and offBranch those of them that may differ from the tip's.
	local     []file
	offBranch pathSet
}

// A classifier sorts the entries of the checkout into an inventory during a walk.
type classifier struct {
	inventory
	repo *Repo
	own  pathSet // bungyo's own directories, if they are inside the checkout
	home string  // the prefix of paths in the user's home, or "/" if the checkout does not hold it
}

// takeInventory lists the checkout. Without stamped, files have only their paths.
func (r *Repo) takeInventory(ctx context.Context, stamped bool) (*inventory, error) {
	c := &classifier{repo: r, home: r.homePrefix()}
	c.rules = r.ignorer(ctx)
	var early sync.WaitGroup
	early.Go(func() { c.rules.in(".") }) // its git process overlaps the next one
	tracked, err := r.user.tracked(ctx, ".")
	early.Wait()
	if err != nil {
		return nil, err
	}
	for _, dir := range []string{r.options.StateDir, r.options.CacheDir} {
		if resolved, err := filepath.EvalSymlinks(dir); err == nil {
			c.own = newPathSet(append(c.own, strings.TrimPrefix(resolved, r.root+"/")))
		}
	}
	c.files = make([]file, 0, len(tracked))
	return &c.inventory, (&walker{stamped: stamped}).run(ctx, r.root, func(d *directory) { c.visit(d, tracked) })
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
func (c *classifier) visit(d *directory, tracked pathSet) {
	switch {
	case d.path == ".":
	case len(d.entries) == 0:
		collect(d, &c.empty, d.path)
	case len(tracked) == 0 && d.holds(".git") && c.repo.isWorktree(d.ctx, d.path):
		if !c.repo.holdsHidden(d.path) {
			collect(d, &c.dirs, d.path)
		}
		return
	case d.holds(".git"):
		// If git does not take it for a repository, it is a plain directory.
		nested, _ := c.repo.nested(d.path).tracked(d.ctx, d.path)
		tracked = newPathSet(append(nested, tracked...))
	case len(tracked) == 0 && c.ignoredAsAWhole(d):
		collect(d, &c.dirs, d.path)
		return
	}
	for _, e := range d.entries {
		switch name := inside(d.path, e.Name()); {
		case isDotGit(e.Name()) || c.personal(name, e, tracked):
		case c.repo.Withheld().Hides(name):
			collect(d, &c.hidden, file{path: name})
		case e.IsDir():
			c.visitDir(d, e.Name(), tracked)
		case modeOf(e.Type()) != modeNone:
			c.visitFile(d, e.Name(), tracked)
		}
	}
}

// isWorktree reports whether a directory is another checkout of this repository, and so no part of this one.
func (r *Repo) isWorktree(ctx context.Context, dir string) bool {
	commonDir, err := r.nested(dir).commonDir(ctx)
	return err == nil && commonDir == r.commonDir
}

func (c *classifier) visitDir(d *directory, name string, tracked pathSet) {
	path := inside(d.path, name)
	below := tracked.below(path)
	switch {
	case c.own.has(path):
		return
	case len(below) > 0 || tracked.has(path):
	case isDisposable(name), slices.Contains(editorDirs, name) && c.rules.ignores(path, true):
		return
	case isDependencyDir(name), c.rules.ignores(path, true) && !c.mustEnter(path):
		collect(d, &c.dirs, path)
		return
	}
	d.enter(name, func(d *directory) { c.visit(d, below) })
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

func (c *classifier) visitFile(d *directory, name string, tracked pathSet) {
	f, exists := d.file(name)
	switch isTracked := tracked.has(f.path); {
	case !isTracked && isDisposable(name):
	case !isTracked && secret.IsFile(f.path):
		collect(d, &c.secrets, f)
	case !exists:
	case isTracked && f.Size <= maxFileSize:
		collect(d, &c.files, f)
	case f.Size > maxLooseSize || c.rules.ignores(f.path, false):
		collect(d, &c.ignored, f)
	default:
		collect(d, &c.files, f)
		if f.Size > minVolatileSize {
			collect(d, &c.bulky, f)
		}
	}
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
	standsOut := func(e fs.DirEntry) bool {
		name := inside(d.path, e.Name())
		return !c.rules.ignores(name, e.IsDir()) || secret.IsFile(name)
	}
	byRule := c.rules.ignores(d.path+"/\x00", true) && !slices.ContainsFunc(d.entries, standsOut) // such as dir/*
	ignored := byRule || d.holds(toolchain.IgnoreMarks...)
	return ignored && len(c.own.below(d.path)) == 0 && !c.repo.holdsHidden(d.path)
}
