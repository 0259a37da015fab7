// Package workspace keeps unreviewed work away from the user's checkout, and moves
// reviewed work into it.
//
// All work is named by a Tree in an object store of bungyo's own, which borrows
// nothing from the user's; private copies are only caches. Files are read and
// written here, byte for byte, so no git setting, attribute or filter affects them.
// Only Land and Undo write the user's files, and only Commit and work on a branch write their .git.
// Git is never run on a copy or its installed .git. Confining commands is left to sandbox.
package workspace

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"

	"bungyo/internal/base/flock"
	"bungyo/internal/event"
	"bungyo/internal/secret"
)

// Errors that callers test for.
var (
	ErrNoGit    = errors.New("git was not found on PATH; install git 2.32 or later")
	ErrNoRepo   = errors.New("not in a git checkout")
	ErrMoved    = errors.New("the checkout changed meanwhile")
	ErrTooLarge = errors.New("too large")
)

// A Tree is the id of a git tree in bungyo's own object store.
type Tree = event.Tree

// Options says where bungyo keeps its own files, and what environment git gets.
type Options struct {
	StateDir, CacheDir string
	Env                []string
	// Secrets and Withheld are filled in by LearnSecrets. Either may be nil.
	Secrets  *secret.Set
	Withheld *secret.Paths
}

// A Repo is the user's checkout. Several goroutines and processes may share one.
type Repo struct {
	root, subdir, id  string
	gitDir, commonDir string
	options           Options
	user              git
	store             *store
	mu                sync.Mutex                // held by inCheckout; guards seen and the clone's state
	seen              *stamps                   // the last snapshot
	learned           atomic.Pointer[inventory] // the secret and hidden files that LearnSecrets found

	// On a branch, root is that of the clone, and checkout is the user's own. Otherwise checkout is the Repo itself.
	checkout *Repo
	clone    *clone

	learning     sync.Mutex
	versionsRead map[delta]bool // the versions of secret files whose values are known
}

// Open finds the checkout around dir, and finishes or rolls back a landing that was cut short.
func Open(ctx context.Context, dir string, options Options) (*Repo, error) {
	if !filepath.IsAbs(options.StateDir) || !filepath.IsAbs(options.CacheDir) {
		return nil, errors.New("the state and cache directories must be absolute; check HOME, XDG_STATE_HOME and XDG_CACHE_HOME")
	}
	user, err := userGit(dir, options.Env)
	if err != nil {
		return nil, err
	}
	out, err := user.run(ctx, "rev-parse", "--path-format=absolute",
		"--show-toplevel", "--show-prefix", "--git-dir", "--git-common-dir", "--show-object-format")
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	if err != nil && strings.Contains(err.Error(), "safe.directory") {
		return nil, fmt.Errorf("%s is %w that git trusts, because another user owns it (%w)", dir, ErrNoRepo, err)
	}
	if err != nil && strings.Contains(err.Error(), "not a git repository (or any") { // git's words would add nothing
		return nil, fmt.Errorf("this directory is %w; change to one, or run `git init` here", ErrNoRepo)
	}
	if err != nil {
		return nil, fmt.Errorf("%s is %w; change to one, or run `git init` there (%w)", dir, ErrNoRepo, err)
	}
	lines := strings.Split(strings.TrimSuffix(out, "\n"), "\n")
	if len(lines) != 5 {
		return nil, fmt.Errorf("%w (%s is older, or the checkout's path holds a line break)", ErrNoGit, user.program)
	}
	r := &Repo{
		root: lines[0], subdir: strings.TrimSuffix(lines[1], "/"), gitDir: lines[2], commonDir: lines[3],
		options: options, user: user.in(lines[0]), versionsRead: map[delta]bool{},
	}
	r.checkout = r
	r.options.Secrets = cmp.Or(options.Secrets, new(secret.Set))
	r.options.Withheld = cmp.Or(options.Withheld, new(secret.Paths))
	r.options.Withheld.Anchor(r.root, r.worktrees())
	r.openStore(user, lines[4])
	if r.journal() != "" {
		if err := r.inCheckout(ctx, func(*os.Root) error { return nil }); err != nil {
			return nil, err
		}
	}
	return r, nil
}

// openStore finds the checkout's own state, given the format of its object ids.
func (r *Repo) openStore(user git, format string) {
	r.id = fmt.Sprintf("%.8x", sha256.Sum256([]byte(r.root+"\x00"+format)))
	r.store = newStore(user, r.state(storeDir), format)
}

// Root returns the top directory of the checkout, with links resolved.
func (r *Repo) Root() string { return r.checkout.root }

// Dir returns where the files that work builds on can be read. That is Root, except on a branch.
func (r *Repo) Dir() string { return r.root }

// Subdir returns the directory given to Open, relative to Root; "" at the top.
func (r *Repo) Subdir() string { return r.subdir }

// ID returns a stable name for the checkout that is safe as a file name.
func (r *Repo) ID() string { return r.id }

const (
	statesDir = "repos"  // under StateDir
	poolsDir  = "copies" // under CacheDir
	storeDir  = "git"    // in a checkout's state directory
	rootFile  = "root"   // in both: the checkout that the directory belongs to
)

func (r *Repo) state(name string) string {
	return filepath.Join(r.options.StateDir, statesDir, r.id, name)
}

const checkoutLock = "checkout.flock"

// inCheckout runs f on the user's files. It keeps other snapshots and landings out, so that none sees half a change.
// It first recovers any landing whose process died or, on a branch, moves the clone to the tip.
func (r *Repo) inCheckout(ctx context.Context, f func(*os.Root) error) error {
	settle := r.followBranch
	if r.clone == nil { // a clone is this process's alone
		lock, err := flock.Wait(ctx, r.state(checkoutLock), flock.Exclusive)
		if err != nil {
			return err
		}
		defer lock.Release()
		settle = r.recoverLanding
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if err := settle(ctx); err != nil {
		return err
	}
	root, err := os.OpenRoot(r.root)
	if err != nil {
		return err
	}
	defer root.Close()
	return f(root)
}

// ProjectID is the same for the clones and work trees that have one origin. It goes by where the user
// cloned from, and not by the history, which any stranger's fork has too.
func (r *Repo) ProjectID() string {
	origin, _ := r.checkout.user.line(context.Background(), "config", "--local", "remote.origin.url") // there may be none
	switch {
	case origin == "":
		origin = r.commonDir
	case !filepath.IsAbs(origin) && !strings.Contains(origin, ":"):
		origin = filepath.Join(r.Root(), origin)
	}
	origin = strings.TrimSuffix(strings.TrimRight(origin, "/"), ".git")
	return fmt.Sprintf("%.8x", sha256.Sum256([]byte(strings.TrimRight(origin, "/"))))
}
