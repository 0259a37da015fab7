package room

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

	"bungyo/internal/disk"
	"bungyo/internal/sandbox"
	"bungyo/internal/session"
	"bungyo/internal/workspace"
)

// A Room is a directory with a repository, and the snapshots, copies and caches of work on it.
type Room struct {
	*Building
	dir string
}

// Room returns the room with this name. It does no work.
func (b *Building) Room(name string) *Room { return &Room{b, filepath.Join(b.dir, name)} }

// Repo is the directory of the room's repository. Some tests go by its name, which is the checkout's.
func (r *Room) Repo() string { return filepath.Join(r.dir, "repo", filepath.Base(r.repo.Dir)) }

// Env is the user's environment, with the room's repository in place of their checkout.
func (r *Room) Env() []string { return sandbox.Relocate(r.repo.Env, r.repo.Dir, r.Repo()) }

// Models and the judge have copies and build caches of their own.
const (
	workCache  = "work"
	judgeCache = "judge"
)

// Apart confines a session to the room.
func (r *Room) Apart() *session.Apart { return r.apart(workCache) }

func (r *Room) apart(cache string) *session.Apart {
	return &session.Apart{
		Seal:     sandbox.Seal{Deny: r.deny, GoBuilds: r.goBuilds},
		StateDir: filepath.Join(r.dir, "state"), CacheDir: filepath.Join(r.dir, cache),
	}
}

// Exists reports whether the room has a repository.
func (r *Room) Exists() bool {
	_, err := os.Stat(r.Repo())
	return err == nil
}

// Remove deletes the room. What it cannot delete is tried again by [Building.Clear].
func (r *Room) Remove() { _ = disk.Remove(r.dir) }

// Tidy deletes what can be made again, from a room that a run will come back to.
func (r *Room) Tidy() {
	_ = errors.Join(disk.Remove(r.apart(workCache).CacheDir), disk.Remove(r.apart(judgeCache).CacheDir))
}

// Furnish gives the room a new repository with the files of a commit.
func (r *Room) Furnish(ctx context.Context, commit string) error {
	if err := errors.Join(disk.Remove(filepath.Dir(r.Repo())), disk.Remove(r.Apart().StateDir)); err != nil {
		return err
	}
	if err := r.repo.Export(ctx, commit, r.Repo()); err != nil {
		return err
	}
	var exclude strings.Builder // the commit's own .gitignore may be older than they are
	for _, name := range r.installed {
		if _, err := os.Lstat(filepath.Join(r.Repo(), name)); !errors.Is(err, fs.ErrNotExist) {
			continue // the commit tracks it
		}
		exclude.WriteString("/" + name + "\n")
		if err := r.install(ctx, name); err != nil {
			return err
		}
	}
	return r.write(map[string]string{".git/info/exclude": exclude.String()})
}

// install brings in installed packages, less the project's own and what tools have cached among them.
func (r *Room) install(ctx context.Context, name string) error {
	own, descriptions := r.own.inEnvironment(filepath.Join(r.repo.Dir, name))
	links := map[string]string{}
	err := sandbox.Transplant(ctx, r.repo.Dir, r.Repo(), name, func(name string) bool {
		dir, base := path.Split(name)
		if at := strings.LastIndex("/"+name, "/node_modules/"); at >= 0 {
			if source, ok := r.own.nodePackages[name[at+len("node_modules/"):]]; ok {
				links[name] = source // a test runner may itself depend on the project
				return true
			}
		}
		cached := path.Base(dir) == "node_modules" && (strings.Contains(base, "cache") && base[0] == '.' || strings.HasPrefix(base, ".vite") || base == ".tmp")
		return cached || base == ".git" || slices.Contains(own, filepath.Join(r.repo.Dir, name)) || slices.Contains(descriptions, filepath.Join(r.repo.Dir, name))
	})
	for name, source := range links {
		target, _ := filepath.Rel(path.Dir(name), source) // both start at the root
		err = cmp.Or(err, os.Symlink(target, filepath.Join(r.Repo(), name)))
	}
	for _, file := range descriptions {
		content, _ := os.ReadFile(file)
		fields, _, _ := strings.Cut(string(content), "\n\n") // the rest is the latest README
		err = cmp.Or(err, r.write(map[string]string{file[len(r.repo.Dir)+1:]: fields + "\n"}))
	}
	return err
}

// write puts files in the repository, in place of whatever is there.
func (r *Room) write(files map[string]string) error {
	root, err := os.OpenRoot(r.Repo())
	if err != nil {
		return err
	}
	defer root.Close()
	for name, content := range files {
		mode := fs.FileMode(0o644)
		if strings.HasPrefix(content, "#!") {
			mode = 0o755
		}
		if err := errors.Join(root.MkdirAll(path.Dir(name), 0o755), root.RemoveAll(name), root.WriteFile(name, []byte(content), mode)); err != nil {
			return err
		}
	}
	return nil
}

func (r *Room) workspace(ctx context.Context, apart *session.Apart) (*workspace.Repo, error) {
	return workspace.Open(ctx, r.Repo(), apart.Workspace(r.config, r.Env()))
}

// Snapshot names the repository's files as they are now, and keeps them under a label for as long as the room lasts.
func (r *Room) Snapshot(ctx context.Context, label string) (workspace.Tree, error) {
	repo, err := r.workspace(ctx, r.Apart())
	if err != nil {
		return "", err
	}
	tree, err := repo.Snapshot(ctx)
	if err != nil {
		return "", err
	}
	return tree, repo.Keep(ctx, label, tree)
}
