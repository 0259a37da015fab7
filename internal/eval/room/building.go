// Package room gives each run of a task a repository of its own, and judges what is left in it.
//
// A room holds the task's base commit and the user's installed dependencies. Its
// seal keeps models from all else that is known to hold another version of the
// repository: its checkouts and objects, its own installed or downloaded packages,
// build output and caches, and other rooms. Tests run only in the sandbox.
package room

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"

	"bungyo/internal/abspath"
	"bungyo/internal/config"
	"bungyo/internal/disk"
	"bungyo/internal/eval/history"
	"bungyo/internal/eval/task"
	"bungyo/internal/sandbox"
	"bungyo/internal/session"
	"bungyo/internal/workspace"
)

// A Building is what the rooms of one evaluation share.
type Building struct {
	// Tier is the sandbox that commands run in.
	Tier sandbox.Tier

	dir       string
	repo      history.Repo
	config    *config.Config
	own       project
	installed []string // ignored paths of the checkout that every room gets
	deny      []string
	goBuilds  string // a Go build cache that is safe for all rooms, once it is warmed
}

// Open prepares to make rooms in dir, which must lie in bungyo's cache directory, for the
// user's checkout. Rooms are also kept from the files in deny. It fails if they cannot be sealed.
func Open(ctx context.Context, dir string, checkout *workspace.Repo, cfg *config.Config, env []string, deny ...string) (*Building, error) {
	b := &Building{repo: history.Repo{Dir: checkout.Root(), Env: env}, config: cfg}
	places, err := b.repo.Places(ctx)
	if err != nil {
		return nil, err
	}
	b.dir = abspath.Resolve(dir)
	for _, place := range places {
		if rel, _ := filepath.Rel(place, b.dir); filepath.IsLocal(rel) {
			return nil, fmt.Errorf("tasks would run inside %s, which holds their answers; set XDG_CACHE_HOME to a directory outside it", place)
		}
	}
	box := (&session.Apart{CacheDir: dir}).Sandbox(cfg, env)
	status := box.Probe()
	if b.Tier = status.Tier; b.Tier == sandbox.None {
		return nil, fmt.Errorf("eval needs the sandbox: without it old tests would run unconfined, and a model could read the answers. %s",
			cmp.Or(status.Advice, "Turn no_sandbox off."))
	}
	files, err := checkout.Files(ctx)
	ignored, ignoredErr := checkout.Ignored(ctx)
	if err := errors.Join(err, ignoredErr, os.MkdirAll(b.dir, 0o700)); err != nil {
		return nil, err
	}
	b.own = readProject(checkout.Root(), files)
	b.installed = slices.DeleteFunc(ignored, func(name string) bool {
		// Installing a Python project writes its version there, and importing it fails without.
		return !sandbox.HoldsDependencies(filepath.Join(checkout.Root(), name)) && path.Base(name) != "_version.py"
	})
	b.goBuilds = filepath.Join(b.dir, "go-build")
	b.deny = slices.Concat(places, deny, b.own.elsewhere(box.Places()))
	return b, nil
}

// Clear removes all that is in the building but the rooms to keep, and of those what can be made again.
func (b *Building) Clear(keep func(room string) bool) error {
	entries, err := os.ReadDir(b.dir)
	for _, e := range entries {
		if r := b.Room(e.Name()); keep(e.Name()) {
			r.Tidy()
		} else {
			err = errors.Join(err, disk.Remove(r.dir))
		}
	}
	return err
}

// Warm makes the Go build cache that rooms start from, since the user's holds the answers
// compiled. It runs the tests at a commit that is in the past of every task.
func (b *Building) Warm(ctx context.Context, tasks []task.Task) error {
	var bases []string
	for _, t := range tasks {
		bases = append(bases, t.Base)
	}
	past := b.repo.Ancestor(ctx, bases...)
	if past == "" || len(b.own.goModules) == 0 {
		return ctx.Err()
	}
	r := b.Room("warm")
	defer r.Remove()
	if err := r.Furnish(ctx, past); err != nil {
		return err
	}
	return r.atBench(ctx, func(bench *bench) error {
		if _, err := bench.test(ctx, bench.start, tasks[0].Test, nil); err != nil {
			return err
		}
		_ = os.Rename(bench.sandbox.GoBuilds(bench.copy.View()), b.goBuilds) // without it, rooms are only slower
		return nil
	})
}
