package workspace

import (
	"context"
	"fmt"
	"io/fs"
	"slices"
)

// A Kind says what happened to a file. Only [Repo.Diff] tells a move from a deletion and an addition.
type Kind string

// The kinds of change.
const (
	Added    Kind = "added"
	Modified Kind = "modified"
	Deleted  Kind = "deleted"
	Moved    Kind = "moved"
)

// A Change is one file's difference between two trees, with its counts of lines.
type Change struct {
	Path           string
	Kind           Kind
	Added, Removed int
	Binary         bool
}

// Changes lists the files that differ between two trees, in order of path. One too large for a diff counts as binary.
func (r *Repo) Changes(ctx context.Context, from, to Tree) (changes []Change, err error) {
	counter := *r.store // counting the lines of a huge file takes six times its size in memory
	counter.git = counter.git.withFlags("-c", fmt.Sprint("core.bigFileThreshold=", maxDiffSize))
	out, err := counter.diffTree(ctx, from, to, "-z", "--raw", "--numstat")
	if err != nil {
		return nil, err
	}
	deltas, counts := parseRaw(out)
	for i, record := range records(counts) {
		c := Change{Path: deltas[i].Path, Kind: deltas[i].kind()}
		_, err := fmt.Sscanf(record, "%d\t%d", &c.Added, &c.Removed)
		c.Binary = err != nil
		changes = append(changes, c)
	}
	return changes, nil
}

func (d delta) kind() Kind {
	switch {
	case d.MovedFrom != "":
		return Moved
	case !d.From.exists():
		return Added
	case !d.To.exists():
		return Deleted
	}
	return Modified
}

// ReadFile returns a file's content, or a link's target, in a tree.
func (r *Repo) ReadFile(ctx context.Context, tree Tree, path string) ([]byte, error) {
	if err := r.store.use(tree); err != nil {
		return nil, err
	}
	out, err := r.store.git.run(ctx, "cat-file", "blob", string(tree)+":"+path)
	if err == nil {
		return []byte(out), nil
	}
	if kind, probe := r.store.git.run(ctx, "cat-file", "-t", string(tree)+":"+path); kind == "tree\n" || exitCode(probe) == 128 {
		err = fs.ErrNotExist
	}
	return nil, &fs.PathError{Op: "read", Path: path, Err: err}
}

// Overlay returns base with the paths, files or directories, as they are or are not in from.
func (r *Repo) Overlay(ctx context.Context, base, from Tree, paths []string) (Tree, error) {
	deltas, err := r.store.deltas(ctx, base, from)
	if err != nil {
		return "", err
	}
	chosen := newPathSet(slices.Clone(paths))
	return r.store.apply(ctx, base, slices.DeleteFunc(deltas, func(d delta) bool { return !chosen.covers(d.Path) }))
}

// Without returns a tree that lacks these files.
func (r *Repo) Without(ctx context.Context, tree Tree, files []string) (Tree, error) {
	deltas := make([]delta, len(files))
	for i, name := range files {
		deltas[i].Path = name
	}
	return r.store.apply(ctx, tree, deltas)
}

// Filled returns a tree in which each of these files has this content, and can be run.
func (r *Repo) Filled(ctx context.Context, tree Tree, files []string, content string) (Tree, error) {
	return r.store.edit(ctx, tree, len(files), func(e editor) error {
		for _, file := range files {
			if err := e.put(file, modeExec, []byte(content)); err != nil {
				return err
			}
		}
		return nil
	})
}

// Paths returns the paths of the changes.
func Paths(changes []Change) []string {
	paths := make([]string, len(changes))
	for i, c := range changes {
		paths[i] = c.Path
	}
	return paths
}

// A Rename is a deleted file, and an added one that has most of its content.
type Rename struct{ From, To string }

// Renames finds the files that a change moves, whether or not it also edits them.
func (r *Repo) Renames(ctx context.Context, from, to Tree) ([]Rename, error) {
	out, err := r.store.diffTree(ctx, from, to, "-z", "--name-status", "--find-renames", "--diff-filter=R")
	var renames []Rename
	for record := range slices.Chunk(records(out), 3) {
		renames = append(renames, Rename{From: record[1], To: record[2]})
	}
	return renames, err
}

// Deletions returns the files that a change deletes, and does not move.
func (r *Repo) Deletions(ctx context.Context, from, to Tree) ([]string, error) {
	out, err := r.store.diffTree(ctx, from, to, "-z", "--name-only", "--find-renames", "--diff-filter=D")
	return records(out), err
}
