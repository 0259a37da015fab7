package taskenv

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"bungyo/internal/base/disk"
	"bungyo/internal/repo/workspace"
	"bungyo/internal/sandbox"
	"bungyo/internal/sandbox/furnish"
	"bungyo/internal/session"
)

// An Environment is a directory with a repository, and the snapshots, copies and caches of work on it.
type Environment struct {
	manager *Manager
	dir     string
}

// Environment returns the environment with this name. It creates nothing.
func (m *Manager) Environment(name string) *Environment {
	return &Environment{manager: m, dir: filepath.Join(m.dir, name)}
}

// Repo is the directory of the environment's repository. It has the checkout's name, which some tests depend on.
func (e *Environment) Repo() string {
	return filepath.Join(e.dir, "repo", filepath.Base(e.manager.repo.Dir))
}

// Variables returns the user's environment variables, with this repository's path in place of their checkout's.
func (e *Environment) Variables() []string {
	return furnish.Relocate(e.manager.repo.Env, e.manager.repo.Dir, e.Repo())
}

// The models and the grading tests each have their own copies and build caches.
const (
	workCache  = "work"
	gradeCache = "grade"
)

// Isolation confines a session to the environment.
func (e *Environment) Isolation() *session.Isolation { return e.apart(workCache) }

func (e *Environment) apart(cache string) *session.Isolation {
	return &session.Isolation{
		Seal:     sandbox.Seal{Deny: e.manager.deny, GoBuilds: e.manager.goBuilds},
		StateDir: filepath.Join(e.dir, "state"), CacheDir: filepath.Join(e.dir, cache), Crowd: e.manager.Crowd,
	}
}

// Exists reports whether the environment has a repository.
func (e *Environment) Exists() bool { return disk.Exists(e.Repo()) }

// Remove deletes the environment. What it cannot delete is tried again by [Manager.Clear].
func (e *Environment) Remove() { _ = disk.Remove(e.dir) }

// DropCaches deletes the copies and build caches, which can be made again.
func (e *Environment) DropCaches() {
	_ = errors.Join(disk.Remove(e.apart(workCache).CacheDir), disk.Remove(e.apart(gradeCache).CacheDir))
}

// Prepare gives the environment a new repository with the files of a commit, and returns them.
func (e *Environment) Prepare(ctx context.Context, commit string) (workspace.Tree, error) {
	if err := errors.Join(disk.Remove(filepath.Dir(e.Repo())), disk.Remove(e.Isolation().StateDir)); err != nil {
		return "", err
	}
	if err := e.manager.repo.Export(ctx, commit, e.Repo()); err != nil {
		return "", err
	}
	var exclude strings.Builder // the commit's .gitignore may not cover what is installed now
	for _, name := range e.manager.installed {
		if _, err := os.Lstat(filepath.Join(e.Repo(), name)); !errors.Is(err, fs.ErrNotExist) {
			continue // the commit tracks it
		}
		exclude.WriteString("/" + name + "\n")
		if err := e.install(ctx, name); err != nil {
			return "", err
		}
	}
	if err := e.write(map[string]string{".git/info/exclude": exclude.String()}); err != nil {
		return "", err
	}
	return e.Snapshot(ctx, "the task")
}

// install copies the user's installed packages, without the project's own and without the caches of tools.
func (e *Environment) install(ctx context.Context, name string) error {
	own, descriptions := e.manager.own.inEnvironment(filepath.Join(e.manager.repo.Dir, name))
	links := map[string]string{}
	err := furnish.Transplant(ctx, e.manager.repo.Dir, e.Repo(), name, func(name string) bool {
		dir, base := path.Split(name)
		if at := strings.LastIndex("/"+name, "/node_modules/"); at >= 0 {
			if source, ok := e.manager.own.nodePackages[name[at+len("node_modules/"):]]; ok {
				links[name] = source // a test runner may itself depend on the project
				return true
			}
		}
		isCacheDir := strings.HasPrefix(base, ".") && strings.Contains(base, "cache")
		isToolDir := isCacheDir || strings.HasPrefix(base, ".vite") || base == ".tmp"
		cached := path.Base(dir) == "node_modules" && isToolDir
		return cached || base == ".git" || slices.Contains(own, filepath.Join(e.manager.repo.Dir, name)) ||
			slices.Contains(descriptions, filepath.Join(e.manager.repo.Dir, name))
	})
	for name, source := range links {
		target, _ := filepath.Rel(path.Dir(name), source) // both start at the root
		err = cmp.Or(err, os.Symlink(target, filepath.Join(e.Repo(), name)))
	}
	for _, file := range descriptions {
		content, _ := os.ReadFile(file)
		fields, _, _ := strings.Cut(string(content), "\n\n") // the rest is the latest README
		err = cmp.Or(err, e.write(map[string]string{file[len(e.manager.repo.Dir)+1:]: fields + "\n"}))
	}
	return err
}

// write puts files in the repository, in place of whatever is there.
func (e *Environment) write(files map[string]string) error {
	root, err := os.OpenRoot(e.Repo())
	if err != nil {
		return err
	}
	defer root.Close()
	for name, content := range files {
		mode := fs.FileMode(0o644)
		if strings.HasPrefix(content, "#!") {
			mode = 0o755
		}
		if err := disk.WriteIn(root, name, content, mode); err != nil {
			return err
		}
	}
	return nil
}

func (e *Environment) workspace(ctx context.Context, apart *session.Isolation) (*workspace.Repo, error) {
	return workspace.Open(ctx, e.Repo(), apart.Workspace(e.manager.config, e.Variables()))
}

// Snapshot stores the repository's files as they are now, and protects them from pruning. label names them in errors.
func (e *Environment) Snapshot(ctx context.Context, label string) (workspace.Tree, error) {
	repo, err := e.workspace(ctx, e.Isolation())
	if err != nil {
		return "", err
	}
	tree, err := repo.Snapshot(ctx)
	if err != nil {
		return "", err
	}
	return tree, repo.Keep(label, tree)
}
