// Package taskenv gives each run of a task an isolated environment, and grades the work done in it.
//
// An environment holds the task's base commit and the user's installed dependencies.
// Its seal keeps models from everything else that is known to hold another version
// of the repository: its checkouts and objects, its own installed or downloaded
// packages, build output, caches and other environments. Tests run only in the sandbox.
package taskenv

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"

	"bungyo/internal/base/abspath"
	"bungyo/internal/base/disk"
	"bungyo/internal/config"
	"bungyo/internal/eval/history"
	"bungyo/internal/eval/task"
	"bungyo/internal/repo/workspace"
	"bungyo/internal/sandbox"
	"bungyo/internal/sandbox/furnish"
	"bungyo/internal/session"
)

// A Manager makes the environments of one evaluation, and holds what they share.
type Manager struct {
	// Tier is the sandbox that commands run in.
	Tier sandbox.Tier
	// Crowd is set once runs go side by side.
	Crowd session.Crowd

	dir       string
	repo      history.Repo
	config    *config.Config
	own       project
	installed []string // ignored paths of the checkout that every environment gets
	deny      []string
	goBuilds  string // a Go build cache that is safe for all environments, once it is warmed
}

// Open prepares to make environments in dir, which must lie in bungyo's cache directory, for the
// user's checkout. Environments are also kept from the files in deny. It fails if they cannot be sealed.
func Open(ctx context.Context, dir string, checkout *workspace.Repo, cfg *config.Config, env []string, deny ...string) (*Manager, error) {
	m := &Manager{repo: history.Repo{Dir: checkout.Root(), Env: env}, config: cfg}
	places, err := m.repo.Places(ctx)
	if err != nil {
		return nil, err
	}
	m.dir = abspath.Resolve(dir)
	for _, place := range places {
		if abspath.Within(place, m.dir) {
			return nil, fmt.Errorf("tasks would run inside %s, which holds their answers; set XDG_CACHE_HOME to a directory outside it", place)
		}
	}
	box := (&session.Isolation{CacheDir: dir}).Sandbox(cfg, env)
	status := box.Probe()
	m.Tier = status.Tier
	if m.Tier == sandbox.None {
		return nil, fmt.Errorf("eval needs the sandbox: without it old tests would run unconfined, and a model could read the answers. %s",
			cmp.Or(status.Advice, "Turn no_sandbox off."))
	}
	files, err := checkout.Files(ctx)
	ignored, ignoredErr := checkout.Ignored(ctx)
	if err := errors.Join(err, ignoredErr, os.MkdirAll(m.dir, 0o700)); err != nil {
		return nil, err
	}
	m.own = readProject(checkout.Root(), files)
	m.installed = slices.DeleteFunc(ignored, func(name string) bool {
		// Installing a Python project writes its version there, and importing it fails without.
		return !furnish.HoldsDependencies(filepath.Join(checkout.Root(), name)) && path.Base(name) != "_version.py"
	})
	m.goBuilds = filepath.Join(m.dir, "go-build")
	m.deny = slices.Concat(places, deny, m.own.otherCopies(box.Places()))
	return m, nil
}

// Clear removes every environment but those to keep, and drops the caches of those.
func (m *Manager) Clear(keep func(name string) bool) error {
	entries, err := os.ReadDir(m.dir)
	for _, e := range entries {
		if env := m.Environment(e.Name()); keep(e.Name()) {
			env.DropCaches()
		} else {
			err = errors.Join(err, disk.Remove(env.dir))
		}
	}
	return err
}

// WarmGoCache makes the Go build cache that environments start from. The user's cache cannot be
// used, because it holds the compiled solutions. It runs the tests at an ancestor of every task's base.
func (m *Manager) WarmGoCache(ctx context.Context, tasks []task.Task) error {
	var bases []string
	for _, t := range tasks {
		bases = append(bases, t.Base)
	}
	past := m.repo.Ancestor(ctx, bases...)
	if past == "" || !m.own.hasGo {
		return ctx.Err()
	}
	env := m.Environment("warm")
	defer env.Remove()
	start, err := env.Prepare(ctx, past)
	if err != nil {
		return err
	}
	j, err := env.judge(ctx, task.Task{Test: tasks[0].Test}, start)
	if err != nil {
		return err
	}
	if _, err := j.test(ctx, start, nil); err != nil {
		return err
	}
	_ = os.Rename(furnish.GoBuilds(j.sandbox), m.goBuilds) // without it, environments are only slower
	return nil
}
