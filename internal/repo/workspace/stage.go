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
}

// newStage returns a stage whose index holds HEAD. It has no files yet. The caller must close it.
func (r *Repo) newStage(ctx context.Context) (*stage, error) {
	temp, err := os.MkdirTemp(r.state(""), disk.TempPattern)
	if err != nil {
		return nil, err
	}
	dir := filepath.Join(temp, "tree", filepath.Base(r.root))
	g := r.user.in(dir).withEnv("PWD="+dir, "GIT_INDEX_FILE="+filepath.Join(temp, "index")).
		withFlags("-c", "core.splitIndex=false", "-c", "safe.directory="+dir)
	if _, err := r.user.run(ctx, "config", "core.worktree"); err == nil { // as in a submodule
		g = g.withEnv("GIT_WORK_TREE=" + dir)
	}
	g.waitDelay = time.Second
	s := &stage{repo: r, git: g, temp: temp}
	if err := s.readHead(ctx); err != nil {
		s.close()
		return nil, err
	}
	return s, nil
}

func (s *stage) close() { _ = disk.Remove(s.temp) }

func (s *stage) readHead(ctx context.Context) error {
	r := s.repo
	if err := errors.Join(os.MkdirAll(s.git.dir, 0o700), os.Symlink(r.gitDir, filepath.Join(s.git.dir, ".git"))); err != nil {
		return err
	}
	// The user's index says which files a sparse checkout leaves out.
	if index, err := os.ReadFile(filepath.Join(r.gitDir, "index")); err == nil {
		if err := os.WriteFile(filepath.Join(s.temp, "index"), index, 0o600); err != nil {
			return err
		}
	}
	args := []string{"read-tree", "--reset", "-i", "HEAD"}
	if r.commitOf(ctx, "HEAD") == "" {
		args = []string{"read-tree", "--empty"}
	}
	_, err := s.git.in(r.root).run(ctx, args...)
	return err
}

// A stagedCommit is what came of committing on a stage.
type stagedCommit struct {
	hash string
	// reformatted is what hooks made of the change's files, as objects of the user's repository.
	reformatted []delta
	// edits is the same as bytes on disk, in bungyo's store. planned is those files before the hooks.
	edits   []delta
	planned Tree
}

// commit commits the deltas on HEAD with the user's hooks. If those put anything else in the commit, it takes that back.
func (s *stage) commit(ctx context.Context, deltas []delta, message string) (made stagedCommit, err error) {
	r := s.repo
	parent := r.commitOf(ctx, "HEAD")
	if err := s.git.setEntries(ctx, deltas); err != nil {
		return made, err
	}
	planned, err := s.git.run(ctx, "write-tree")
	if err == nil {
		err = s.furnish(ctx)
	}
	if err != nil {
		return made, err
	}
	before, err := s.snapshot(ctx, deltas)
	if err != nil {
		return made, err
	}
	err = s.gitCommit(ctx, message)
	if exitCode(err) > 0 && s.stageRewrites(ctx, before, deltas) {
		err = s.gitCommit(ctx, message)
	}
	ctx = context.WithoutCancel(ctx) // the commit may exist, even after an interrupt
	if made.hash = r.commitOf(ctx, "HEAD"); made.hash == parent {
		return stagedCommit{}, errors.Join(errors.New("nothing was committed"), err)
	}
	if made.reformatted, err = s.inspect(ctx, strings.TrimSpace(planned), deltas); err != nil {
		return stagedCommit{}, errors.Join(err, s.moveBack(ctx, made.hash, parent))
	}
	if len(made.reformatted) > 0 {
		committed := deltaPaths(made.reformatted)
		made.planned = before
		made.edits = slices.DeleteFunc(s.rewrites(ctx, before, deltas), func(d delta) bool { return !committed.has(d.Path) })
	}
	return made, nil
}

func (s *stage) gitCommit(ctx context.Context, message string) error {
	_, err := s.git.feed(ctx, strings.NewReader(message), "commit", "--quiet", "--cleanup=whitespace", "--file=-")
	return err
}

// stageRewrites stages the change's files if a hook has rewritten any, and reports whether it has.
// Many hooks format a file and then fail, to have the user add it and commit again.
func (s *stage) stageRewrites(ctx context.Context, before Tree, change []delta) bool {
	names := strings.Join(deltaPaths(s.rewrites(ctx, before, change)), "\x00")
	if names == "" {
		return false
	}
	_, err := s.git.feed(ctx, strings.NewReader(names), "update-index", "--add", "--remove", "-z", "--stdin")
	return err == nil
}

// inspect returns how HEAD differs from the planned tree, or why that is more than a reformatting of the change.
func (s *stage) inspect(ctx context.Context, planned string, change []delta) ([]delta, error) {
	const refusal = "nothing was committed: a git hook added %s to the commit; " +
		"have the hook leave that out, or commit with git"
	out, err := s.git.run(ctx, "diff-tree", "-r", "-z", "--raw", "--no-renames", planned, "HEAD")
	byHooks, _ := parseRaw(out)
	if err != nil || len(byHooks) == 0 {
		return nil, err
	}
	if others := slices.DeleteFunc(deltaPaths(byHooks), deltaPaths(change).has); len(others) > 0 {
		return nil, fmt.Errorf(refusal, "changes to "+text.List(others, 10))
	}
	// What differs from the stage's files came from elsewhere, as when a hook names the checkout by its path.
	out, err = s.git.run(ctx, "diff", "-z", "--name-only", "--no-renames", "HEAD", "--")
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

// snapshot stores the stage's files at the deltas' paths, and no others.
func (s *stage) snapshot(ctx context.Context, deltas []delta) (Tree, error) {
	root, err := os.OpenRoot(s.git.dir)
	if err != nil {
		return "", err
	}
	defer root.Close()
	return s.repo.store.edit(ctx, "", len(deltas), func(e editor) error {
		for _, d := range deltas {
			if info, _ := lstat(root, d.Path); info != nil && modeOf(info.Mode()) != modeNone {
				if err := e.putFile(root, d.Path, modeOf(info.Mode())); err != nil {
					return err
				}
			}
		}
		return nil
	})
}

// rewrites returns what has happened to the change's files since the snapshot before, or nothing if that cannot be read.
func (s *stage) rewrites(ctx context.Context, before Tree, change []delta) []delta {
	after, err := s.snapshot(ctx, change)
	if err != nil {
		return nil
	}
	rewrites, _ := s.repo.store.deltas(ctx, before, after)
	return rewrites
}

// furnish gives hooks, if there are any, their files: those of the index, and links to the user's
// tools and settings. Those are the ignored paths, and the untracked ones that are hidden or hold the hooks.
func (s *stage) furnish(ctx context.Context) error {
	r := s.repo.checkout
	hooks, err := r.user.run(ctx, "rev-parse", "--path-format=absolute", "--git-path", "hooks")
	hooks = strings.TrimSuffix(hooks, "\n")
	isHook := func(name string) bool { return !strings.HasSuffix(name, ".sample") }
	if err != nil || !slices.ContainsFunc(children(hooks), isHook) {
		return err
	}
	if _, err := s.git.run(ctx, "checkout-index", "--all", "--index"); err != nil {
		return err
	}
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
