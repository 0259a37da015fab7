package workspace

import (
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"bungyo/internal/testkit/testrepo"
)

type files = testrepo.Files

// A fixture is a user's checkout with bungyo opened on it.
type fixture struct {
	*Repo
	t    testing.TB
	user *testrepo.Repo
}

func newFixture(t testing.TB, committed files) *fixture {
	t.Helper()
	return open(t, testrepo.New(t, committed))
}

func optionsFor(user *testrepo.Repo) Options {
	return Options{StateDir: filepath.Join(user.Home, "state"), CacheDir: filepath.Join(user.Home, "cache"), Env: user.Env}
}

func open(t testing.TB, user *testrepo.Repo) *fixture {
	t.Helper()
	r, err := Open(t.Context(), user.Dir, optionsFor(user))
	ok(t, err)
	return &fixture{r, t, user}
}

func ok(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// snap snapshots a checkout or a copy.
func (f *fixture) snap(c ...*Copy) Tree {
	f.t.Helper()
	take := f.Snapshot
	if len(c) > 0 {
		take = c[0].Snapshot
	}
	tree, err := take(f.t.Context())
	ok(f.t, err)
	return tree
}

func (f *fixture) acquire(tree Tree) (*Copy, *testrepo.Repo) {
	f.t.Helper()
	c, err := f.Acquire(f.t.Context(), tree)
	ok(f.t, err)
	f.t.Cleanup(c.Release)
	return c, f.user.At(c.Dir())
}

// change runs a shell line in a copy of the user's files, and returns the trees before and after.
func (f *fixture) change(line string) (from, to Tree) {
	f.t.Helper()
	from = f.snap()
	c, dir := f.acquire(from)
	defer c.Release()
	dir.Shell(line)
	return from, f.snap(c)
}

func (f *fixture) land(line string) Span {
	f.t.Helper()
	from, to := f.change(line)
	ok(f.t, f.Land(f.t.Context(), from, to))
	return Span{From: from, To: to}
}

// tree stores files as a tree.
func (f *fixture) tree(content files) Tree {
	f.t.Helper()
	tree, err := f.store.edit(f.t.Context(), "", len(content), func(e editor) error {
		for name, text := range content {
			m := modeFile
			if target, isLink := strings.CutPrefix(text, testrepo.Link("")); isLink {
				m, text = modeLink, target
			} else if strings.HasPrefix(text, "#!") {
				m = modeExec
			}
			if err := e.put(name, m, []byte(text)); err != nil {
				return err
			}
		}
		return nil
	})
	ok(f.t, err)
	return tree
}

// content reads a tree back with git itself.
func (f *fixture) content(tree Tree) files {
	f.t.Helper()
	out, err := f.store.git.run(f.t.Context(), "ls-tree", "-r", "-z", string(tree))
	ok(f.t, err)
	all := files{}
	for _, record := range records(out) {
		header, name, _ := strings.Cut(record, "\t")
		text, err := f.ReadFile(f.t.Context(), tree, name)
		ok(f.t, err)
		all[name] = string(text)
		if strings.HasPrefix(header, string(modeLink)) {
			all[name] = testrepo.Link(string(text))
		}
	}
	return all
}

func (f *fixture) changed(from, to Tree) (paths []string) {
	f.t.Helper()
	changes, err := f.Changes(f.t.Context(), from, to)
	ok(f.t, err)
	for _, c := range changes {
		paths = append(paths, c.Path)
	}
	return paths
}

func wantFiles(t testing.TB, what string, got, want files) {
	t.Helper()
	if !maps.Equal(got, want) {
		t.Errorf("%s:\n got %q\nwant %q", what, got, want)
	}
}

func wantPaths(t testing.TB, what string, got []string, want ...string) {
	t.Helper()
	if !slices.Equal(got, want) {
		t.Errorf("%s = %q, want %q", what, got, want)
	}
}

func want[T comparable](t testing.TB, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s = %#v, want %#v", what, got, want)
	}
}

func stat(t testing.TB, name string) fs.FileInfo {
	t.Helper()
	info, err := os.Lstat(name)
	ok(t, err)
	return info
}

// onBranch starts a run on a new branch.
func (f *fixture) onBranch(name string) *fixture {
	f.t.Helper()
	r, err := f.OnBranch(f.t.Context(), Branch{Name: name}, f.user.Env, func(Branch) error { return nil })
	ok(f.t, err)
	f.t.Cleanup(r.Close)
	return &fixture{r, f.t, f.user}
}
