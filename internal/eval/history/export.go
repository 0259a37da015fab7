package history

import (
	"cmp"
	"context"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"bungyo/internal/repo/workspace"
)

// ownSettings keep the user's hooks, filters and name out of a new repository, and give its commit a date that reveals nothing.
var ownSettings = []string{
	"GIT_CONFIG_GLOBAL=" + os.DevNull,
	"GIT_CONFIG_NOSYSTEM=1",
	"GIT_CONFIG_COUNT=1",
	"GIT_CONFIG_KEY_0=core.logAllRefUpdates",
	"GIT_CONFIG_VALUE_0=false",
	"GIT_AUTHOR_NAME=bungyo",
	"GIT_AUTHOR_EMAIL=bungyo@localhost",
	"GIT_AUTHOR_DATE=2000-01-01T00:00:00Z",
	"GIT_COMMITTER_NAME=bungyo",
	"GIT_COMMITTER_EMAIL=bungyo@localhost",
	"GIT_COMMITTER_DATE=2000-01-01T00:00:00Z",
}

func (r Repo) made(dir string) Repo { return Repo{dir, slices.Concat(r.Env, ownSettings)} }

// Export makes a repository in dir that holds a commit's files, and those of its submodules where this clone has them.
func (r Repo) Export(ctx context.Context, commit, dir string) error {
	format, err := r.git(ctx, "rev-parse", "--show-object-format")
	if err = cmp.Or(err, os.MkdirAll(dir, 0o700)); err != nil {
		return err
	}
	made := r.made(dir)
	if _, err := made.git(ctx, "init", "-q", "--template=", "-b", "main", "--object-format="+format); err != nil {
		return err
	}
	tree, err := r.send(ctx, commit, made)
	if err != nil {
		return err
	}
	head, err := made.git(ctx, "commit-tree", "-m", "Start", tree)
	if err != nil {
		return err
	}
	if _, err := made.git(ctx, "reset", "-q", "--hard", head); err != nil {
		return err
	}
	return r.exportSubmodules(ctx, made)
}

func (r Repo) exportSubmodules(ctx context.Context, made Repo) error {
	index, err := made.git(ctx, "ls-files", "-z", "--stage")
	for _, entry := range records(index) {
		link, isSubmodule := strings.CutPrefix(entry, "160000 ")
		if !isSubmodule {
			continue
		}
		commit, path, _ := strings.Cut(link, " 0\t")
		sub := Repo{filepath.Join(r.Dir, path), r.Env}
		if _, missing := os.Lstat(filepath.Join(sub.Dir, ".git")); missing == nil && sub.Has(ctx, commit, "") {
			err = cmp.Or(err, sub.Export(ctx, commit, filepath.Join(made.Dir, path)))
		}
	}
	return err
}

// send copies the objects of a commit's tree to another repository, and returns the tree's id.
func (r Repo) send(ctx context.Context, commit string, to Repo) (string, error) {
	tree, err := r.git(ctx, "rev-parse", commit+"^{tree}")
	if err != nil {
		return "", err
	}
	reader, writer := io.Pipe()
	packed := make(chan error, 1)
	go func() {
		defer writer.Close()
		packed <- workspace.Git(ctx, r.Dir, r.Env, strings.NewReader(tree+"\n"), writer, "pack-objects", "-q", "--revs", "--stdout", "--window=0")
	}()
	_, err = to.feed(ctx, reader, "index-pack", "--stdin")
	reader.Close()
	return tree, cmp.Or(<-packed, err)
}

// Replay makes the files of the exported repository at dir as a commit has them.
func (r Repo) Replay(ctx context.Context, commit, dir string) error {
	made := r.made(dir)
	tree, err := r.send(ctx, commit, made)
	if err != nil {
		return err
	}
	if _, err := made.git(ctx, "reset", "-q"); err != nil { // an earlier replay may have left its index
		return err
	}
	_, err = made.git(ctx, "read-tree", "--reset", "-u", tree)
	return err
}
