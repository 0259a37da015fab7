package workspace

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"bungyo/internal/base/disk"
	"bungyo/internal/base/flock"
	"bungyo/internal/base/lazy"
)

// This file makes a Repo whose files are those of a branch's tip. They are checked out in a private clone, which
// has the user's objects, hooks and settings, and refs of its own. The clone is only a cache: whoever locks it first
// moves it to the tip. So the branch alone says what has landed, and one update of its ref lands a change.

// A Branch is what must be remembered of work on a branch. It is part of the store's format.
type Branch struct {
	Name string `json:"name"`
	// Trailer, such as "Key: value", is added to each commit's message.
	Trailer string `json:"trailer,omitempty"`
	// NoHooks is for work that a stranger asked for, since a hook may run what the models wrote with the user's rights.
	NoHooks bool `json:"no_hooks,omitempty"`
	// Start is the commit from which the branch begins.
	Start string `json:"start"`
	// Exists says that the branch is there, and that this work created it.
	Exists bool `json:"exists,omitempty"`
	// Commits are listed just before they are put on the branch, oldest first.
	Commits []BranchCommit `json:"commits,omitempty"`
}

// A BranchCommit is the commit of one change.
type BranchCommit struct {
	ID      string `json:"id"`
	Message string `json:"message"`
	Change  Span   `json:"change"`
	// Formatted is Change.To as hooks left it.
	Formatted Tree `json:"formatted"`
}

// A clone is the state of a Repo that is on a branch.
type clone struct {
	slot string // in the pool, so that it is swept after a kill
	lock *flock.Lock
	save func(Branch) error

	Branch
	tip string // as last seen
	// atTip is false if a commit or a checkout has left the clone in an unknown state.
	atTip bool
}

func (b Branch) ref() string { return "refs/heads/" + b.Name }

// misleading matches the names that git allows for a branch, and then reads as something else.
var misleading = lazy.Regexp(`^(@$|refs/)`)

// OnBranch returns the repository with a branch's files in place of the user's. Landing and undoing then make commits
// there, and touch neither the user's files nor their index. A branch with no Start begins at HEAD, and its name must
// be free. Hooks get env, and save is given each new state. With no save the result is only to be read, and leaves the
// branch free for a run. The caller must close it.
func (r *Repo) OnBranch(ctx context.Context, b Branch, env []string, save func(Branch) error) (_ *Repo, err error) {
	if name, _ := r.user.run(ctx, "check-ref-format", "--branch", b.Name); name != b.Name+"\n" || misleading().MatchString(b.Name) {
		return nil, fmt.Errorf("%q is not a valid name for a branch; give one such as fix/empty-list", b.Name)
	}
	if b.Start == "" {
		if b.Start = r.commitOf(ctx, "HEAD"); b.Start == "" {
			return nil, errors.New("a branch starts from HEAD, and there is no commit yet; make the first one")
		}
		if err := r.checkFree(ctx, b); err != nil {
			return nil, err
		}
		// Such a branch could not be pushed, or would hide the remote's name.
		theirs, _ := r.offline().run(ctx, "for-each-ref", "--count=1", "--format=%(refname:lstrip=2)",
			"refs/remotes/*/"+b.Name, "refs/remotes/"+b.Name)
		if theirs != "" {
			return nil, nameTaken(b.Name, strings.TrimSpace(theirs))
		}
	}
	user, err := userGit(r.root, env)
	if err != nil {
		return nil, err
	}
	pool, err := r.pool()
	if err != nil {
		return nil, err
	}
	owner := b.Name
	if save == nil {
		owner = rand.Text()
		save = func(Branch) error { return nil }
	}
	c := &clone{slot: filepath.Join(pool, fmt.Sprintf("branch-%.8x", sha256.Sum256([]byte(owner)))), save: save, Branch: b}
	if c.lock, err = flock.Try(filepath.Join(c.slot, slotLock), flock.Exclusive); errors.Is(err, flock.ErrHeld) {
		return nil, fmt.Errorf("another run is working on branch %s; give --branch another name", b.Name)
	} else if err != nil {
		return nil, err
	}
	_ = disk.Remove(filepath.Join(c.slot, treeDir))
	// The path is new, since a hook of a killed run may still be at work in the last one.
	root := filepath.Join(c.slot, treeDir, rand.Text(), filepath.Base(r.root))
	on := &Repo{
		root: root, subdir: r.subdir, id: r.id, gitDir: filepath.Join(root, ".git"), commonDir: r.commonDir,
		options: r.options, user: user.in(root).withFlags("-c", "safe.directory="+root), store: r.store,
		checkout: r, clone: c, versionsRead: map[delta]bool{},
	}
	if b.NoHooks {
		on.user = on.withoutHooks()
	}
	if err := on.checkOut(ctx, r.cloneFiles(ctx, b)); err != nil {
		on.Close()
		return nil, err
	}
	return on, nil
}

// Close gives up the clone of [Repo.OnBranch].
func (r *Repo) Close() {
	if c := r.clone; c != nil && c.lock != nil {
		r.keepAsSpare()
		_ = removeSlot(c.slot) // a sweep takes what is left
		c.lock.Release()
		c.lock = nil
	}
}

// placeSetting matches the settings that say where a repository is, or where more settings are.
var placeSetting = lazy.Regexp(`^(include|includeif|extensions)\.|^core\.(bare|worktree|repositoryformatversion)$`)

// cloneFiles returns a clone's .git. The settings are copied as they are in force, since some may depend on the checkout's path.
func (r *Repo) cloneFiles(ctx context.Context, b Branch) gitFiles {
	files := r.refFiles(ctx)
	files.copyFrom(r.commonDir, "info/exclude", "info/attributes")
	files.copyFrom(r.gitDir, "info/sparse-checkout")
	settings := r.user.settings(ctx)
	files[userAttributes] = readRules(r.user.globalFile(settings, "attributes", "core.attributesfile"), 0)
	files["HEAD"] = "ref: " + b.ref() + "\n"
	files["config"] = r.store.gitConfig()
	for _, s := range settings {
		if !placeSetting().MatchString(s.key) {
			files["config"] += s.section()
		}
	}
	// The clone lacks the user's stash, reflogs and later refs, so it must never collect garbage among their objects.
	files["config"] += "[extensions]\npreciousObjects = true\n[gc]\nauto = 0\n[maintenance]\nauto = false\n"
	return files
}

// checkOut makes the clone, from a spare one if it can, and gives it the files of the branch's tip and no others.
func (r *Repo) checkOut(ctx context.Context, files gitFiles) error {
	r.takeSpare(files)
	err := errors.Join(files.write(r.gitDir), ctx.Err())
	for _, shared := range []string{objectsDir, "hooks", "lfs", "git-crypt"} {
		err = errors.Join(err, os.Symlink(filepath.Join(r.commonDir, shared), filepath.Join(r.gitDir, shared)))
	}
	if err != nil {
		return err
	}
	if err := r.followBranch(ctx); err != nil {
		return err
	}
	return r.clean(ctx)
}

// clean removes the clone's files that its index lacks.
func (r *Repo) clean(ctx context.Context) error {
	// The places are named, so that git cannot take a repository above the cache for the one to clean.
	own := r.withoutHooks().withFlags("--git-dir="+r.gitDir, "--work-tree="+r.root)
	_, err := own.run(ctx, "clean", "-ffdxq")
	return err
}

// followBranch moves the clone to the branch's tip or, while this work has no branch, to its start.
func (r *Repo) followBranch(ctx context.Context) error {
	c := r.clone
	tip, err := r.checkout.offline().line(ctx, "rev-parse", "--quiet", "--verify", c.ref())
	if err != nil && exitCode(err) != 1 {
		return err
	}
	holds := func(made BranchCommit) bool { return r.checkout.isAncestor(ctx, made.ID, tip) }
	exists := tip != ""
	if exists && !c.Exists {
		exists = slices.ContainsFunc(c.Commits, holds) // otherwise somebody else has taken the name
	}
	if exists != c.Exists {
		c.Exists = exists
		if err := c.save(c.Branch); err != nil {
			return err
		}
	}
	if !exists {
		tip = c.Start
	}
	if tip == c.tip && c.atTip {
		return nil
	}
	c.tip = tip
	c.atTip = false
	if err := disk.Replace(filepath.Join(r.gitDir, c.ref()), []byte(tip+"\n")); err != nil {
		return err
	}
	// Git converts only the files that it writes, so all must go if the tip has other attributes, or the index is damaged.
	if _, err := r.user.run(ctx, "diff-index", "--cached", "--quiet", tip, "--", ":(glob)**/.gitattributes"); err != nil {
		if err := errors.Join(disk.Remove(filepath.Join(r.gitDir, "index")), r.clean(ctx)); err != nil {
			return err
		}
	}
	if _, err := r.withoutHooks().run(ctx, "read-tree", "--reset", "-u", "--no-recurse-submodules", tip); err != nil {
		return fmt.Errorf("check out %.8s for branch %s: %w", tip, c.Name, err)
	}
	c.atTip = true
	return nil
}

func (r *Repo) withoutHooks() git { return r.user.withFlags("-c", "core.hooksPath="+os.DevNull) }

// Branch returns the state of the work on a branch, and its commit as last seen. Both are zero for the user's checkout.
func (r *Repo) Branch() (b Branch, tip string) {
	if r.clone == nil {
		return b, ""
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.clone.Branch, r.clone.tip
}

// CheckBranch says why no commit could be put on the branch, if there is one and that is so.
func (r *Repo) CheckBranch(ctx context.Context) error {
	if r.clone == nil {
		return nil
	}
	if _, err := r.user.run(ctx, "var", "GIT_COMMITTER_IDENT"); err != nil {
		return errors.New("git does not know who you are, so it cannot commit; set user.name and user.email with `git config`")
	}
	return r.inCheckout(ctx, func(*os.Root) error { return r.checkout.checkFree(ctx, r.clone.Branch) })
}

func nameTaken(name, by string) error {
	return fmt.Errorf("cannot create branch %s, because branch %s exists; rename that, or give --branch another name", name, by)
}

// checkFree refuses a branch that is not this work's to create, or to move.
func (r *Repo) checkFree(ctx context.Context, b Branch) error {
	if !b.Exists {
		names, err := r.offline().run(ctx, "for-each-ref", "--format=%(refname:lstrip=2)", "refs/heads")
		if err != nil {
			return err
		}
		for name := range strings.Lines(names) {
			// Git keeps branches as files, perhaps where letter case does not count.
			name = strings.TrimSuffix(name, "\n")
			theirs, ours := strings.ToLower(name)+"/", strings.ToLower(b.Name)+"/"
			if strings.HasPrefix(theirs, ours) || strings.HasPrefix(ours, theirs) {
				return nameTaken(b.Name, name)
			}
		}
	}
	worktrees, err := r.user.run(ctx, "worktree", "list", "--porcelain")
	rebased := slices.Concat(disk.Glob(r.commonDir, "rebase-*/head-name"), disk.Glob(r.commonDir, "worktrees/*/rebase-*/head-name"))
	namesIt := func(file string) bool { return string(disk.Head(file, maxConfigFile, 0)) == b.ref()+"\n" }
	if strings.Contains(worktrees, "\nbranch "+b.ref()+"\n") || slices.ContainsFunc(rebased, namesIt) {
		return fmt.Errorf("branch %s is checked out, and bungyo does not move it under your files; switch to another branch first", b.Name)
	}
	return err
}

// addLocalFiles gives the inventory of a clone what no commit holds: the user's ignored and secret files, and their submodules.
func (r *Repo) addLocalFiles(ctx context.Context, found *inventory, stamped bool) error {
	if r.clone == nil {
		return nil
	}
	local, err := r.checkout.takeInventory(ctx, stamped)
	if err != nil {
		return err
	}
	submodules := newPathSet(found.empty) // git checks out no other empty directory
	inSubmodules := slices.DeleteFunc(slices.Clone(local.files), func(f file) bool { return !submodules.covers(f.path) })
	found.ignored = slices.Concat(local.ignored, inSubmodules)
	found.hidden = append(found.hidden, local.hidden...)
	found.secrets = local.secrets
	found.dirs = local.dirs
	found.local = local.files
	if stamped {
		found.offBranch = r.offBranch(ctx, local.files)
	}
	return nil
}

// offBranch returns the paths at which the user's files may differ from the tip's: all, if git cannot tell.
func (r *Repo) offBranch(ctx context.Context, local []file) pathSet {
	_, tip := r.Branch()
	user := r.checkout.offline().withFlags(filtersOff(r.user.settings(ctx))...)
	deltas, err := user.raw(ctx, "diff-index", "--ignore-submodules", tip, "--")
	index, indexErr := user.listIndex(ctx, "-v")
	if err != nil || indexErr != nil {
		return filePaths(local)
	}
	var unwatched []string // the user has told git not to look at these
	for entry := range strings.SplitSeq(index, "\x00") {
		if tag, name, ok := strings.Cut(entry, " "); ok && tag != "H" {
			unwatched = append(unwatched, name)
		}
	}
	return deltaPaths(deltas).union(unwatched)
}
