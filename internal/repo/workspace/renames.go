package workspace

import (
	"context"
	"slices"
)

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
