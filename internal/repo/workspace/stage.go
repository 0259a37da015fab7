package workspace

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"bungyo/internal/base/abspath"
	"bungyo/internal/base/disk"
	"bungyo/internal/base/text"
)

// A stage is a work tree and an index of their own, on the user's repository, in which one change is committed.
// Hooks that run there find HEAD and the change, and none of the user's other work: whatever they
// format, stage or stash, they can neither commit that work nor damage it.
type stage struct {
	repo *Repo
	git  git
	// temp holds the index and the work tree, which is git's directory.
	temp string
	// hasFiles is false if there are no hooks to need them.
	hasFiles bool
}

// commitAlone commits the deltas on HEAD, on a stage and with the user's hooks. It also returns what those made of the
// deltas' files. If they put anything else in the commit, it takes that back.
func (r *Repo) commitAlone(ctx context.Context, deltas []delta, message string) (hash string, reformatted []delta, err error) {
	temp, err := os.MkdirTemp(r.state(""), disk.TempPattern)
	if err != nil {
		return "", nil, err
	}
	defer disk.Remove(temp) //nolint:errcheck // a sweep takes what is left
	s, parent := &stage{repo: r, temp: temp}, r.commitOf(ctx, "HEAD")
	planned, err := s.prepare(ctx, parent, deltas)
	if err != nil {
		return "", nil, err
	}
	err = s.commit(ctx, message)
	if exitCode(err) > 0 && s.stageRewrites(ctx, planned, deltas) {
		err = s.commit(ctx, message)
	}
	ctx = context.WithoutCancel(ctx) // the commit may exist, even after an interrupt
	if hash = r.commitOf(ctx, "HEAD"); hash == parent {
		return "", nil, errors.Join(errors.New("nothing was committed"), err)
	}
	if reformatted, err = s.inspect(ctx, planned, deltas); err != nil {
		return "", nil, errors.Join(err, s.moveBack(ctx, hash, parent))
	}
	return hash, reformatted, nil
}

// prepare gives the stage a commit, which is "" before the first, with the deltas. It returns the tree that they make.
func (s *stage) prepare(ctx context.Context, commit string, deltas []delta) (planned string, err error) {
	r := s.repo
	dir, index := filepath.Join(s.temp, "tree", filepath.Base(r.root)), filepath.Join(s.temp, "index")
	s.git = r.user.in(dir).withEnv("PWD="+dir, "GIT_INDEX_FILE="+index).withFlags("-c", "core.splitIndex=false", "-c", "safe.directory="+dir)
	if _, err := r.user.run(ctx, "config", "core.worktree"); err == nil { // as in a submodule
		s.git = s.git.withEnv("GIT_WORK_TREE=" + dir)
	}
	s.git.waitDelay = time.Second
	own := gitFiles{}
	own.copyFrom(r.gitDir, "index") // it says which files a sparse checkout leaves out
	if err := errors.Join(own.write(s.temp), os.MkdirAll(dir, 0o700), os.Symlink(r.gitDir, filepath.Join(dir, ".git"))); err != nil {
		return "", err
	}
	if _, err := s.git.in(r.root).run(ctx, "read-tree", "--reset", "-i", r.orEmpty(commit)); err != nil {
		return "", err
	}
	if err := s.git.setEntries(ctx, deltas); err != nil {
		return "", err
	}
	if planned, err = s.git.line(ctx, "write-tree"); err != nil {
		return "", err
	}
	return planned, s.furnish(ctx)
}

func (s *stage) commit(ctx context.Context, message string) error {
	_, err := s.git.feed(ctx, strings.NewReader(message), "commit", "--quiet", "--cleanup=whitespace", "--file=-")
	return err
}

// stageRewrites stages the change's files, and reports whether a hook has rewritten any.
// Many hooks format a file and then fail, to have the user add it and commit again.
func (s *stage) stageRewrites(ctx context.Context, planned string, change []delta) bool {
	if !s.hasFiles {
		return false
	}
	// In the place of a deleted file there may be a directory, or a link to the user's file.
	written := slices.DeleteFunc(slices.Clone(change), delta.deletes)
	names := strings.NewReader(strings.Join(deltaPaths(written), "\x00"))
	_, addErr := s.git.feed(ctx, names, "update-index", "--add", "--remove", "-z", "--stdin")
	now, err := s.git.line(ctx, "write-tree")
	return addErr == nil && err == nil && now != planned
}

// inspect returns how HEAD differs from the planned tree, or why that is more than a reformatting of the change.
func (s *stage) inspect(ctx context.Context, planned string, change []delta) ([]delta, error) {
	const refusal = "nothing was committed: a git hook added %s to the commit; " +
		"have the hook leave that out, or commit with git"
	byHooks, err := s.git.raw(ctx, "diff-tree", planned, "HEAD")
	if err != nil || len(byHooks) == 0 {
		return nil, err
	}
	if others := slices.DeleteFunc(deltaPaths(byHooks), deltaPaths(change).has); len(others) > 0 {
		return nil, fmt.Errorf(refusal, "changes to "+text.List(others, 10))
	}
	// What differs from the stage's files came from elsewhere, as when a hook names the checkout by its path.
	out, err := s.git.run(ctx, "diff", "-z", "--name-only", "--no-renames", "HEAD", "--")
	touched := deltaPaths(byHooks)
	if foreign := slices.DeleteFunc(records(out), func(name string) bool { return !touched.has(name) }); len(foreign) > 0 {
		return nil, fmt.Errorf(refusal, "another version of "+text.List(foreign, 10))
	}
	return byHooks, err
}

func (s *stage) moveBack(ctx context.Context, from, to string) error {
	args := []string{"update-ref", "-m", "bungyo: a hook widened the commit", "HEAD", to, from}
	if to == "" {
		args = []string{"update-ref", "-d", "HEAD", from}
	}
	_, err := s.git.run(ctx, args...)
	return err
}

// furnish gives hooks, if there are any, their files: those of the index, and links to the user's
// tools and settings. Those are the ignored paths, and the untracked ones that are hidden or hold the hooks.
func (s *stage) furnish(ctx context.Context) error {
	r := s.repo.checkout
	hooks, err := r.user.line(ctx, "rev-parse", "--path-format=absolute", "--git-path", "hooks")
	isHook := func(name string) bool { return !strings.HasSuffix(name, ".sample") }
	if err != nil || !slices.ContainsFunc(disk.Children(hooks), isHook) {
		return err
	}
	if _, err := s.git.run(ctx, "checkout-index", "--all", "--index"); err != nil {
		return err
	}
	s.hasFiles = true
	linked, err := r.Ignored(ctx)
	if err != nil {
		return err
	}
	untracked, err := s.git.in(r.root).run(ctx, "ls-files", "-z", "--others", "--directory", "--exclude-standard")
	for _, name := range records(untracked) {
		name = strings.TrimSuffix(name, "/")
		if strings.HasPrefix(path.Base(name), ".") || abspath.Within(filepath.Join(r.root, name), hooks) {
			linked = append(linked, name)
		}
	}
	if inCheckout, below := strings.CutPrefix(hooks, r.root+"/"); below {
		linked = append(linked, inCheckout)
	}
	return errors.Join(err, s.link(newPathSet(linked)))
}

// link shows paths of the checkout on the stage, where it has nothing of that name, and has git ignore them.
func (s *stage) link(names []string) error {
	root, err := os.OpenRoot(s.git.dir)
	if err != nil {
		return err
	}
	defer root.Close()
	var linked []string
	for _, name := range names {
		_ = root.MkdirAll(path.Dir(name), 0o700) // if it fails, so does the link
		if root.Symlink(filepath.Join(s.repo.Root(), name), name) == nil {
			linked = append(linked, name)
		}
	}
	excludes := filepath.Join(s.temp, "exclude")
	s.git = s.git.withFlags("-c", "core.excludesFile="+excludes)
	return os.WriteFile(excludes, []byte(excludeLines(linked)), 0o600)
}
