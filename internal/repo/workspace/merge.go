package workspace

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"bungyo/internal/base/disk"
	"bungyo/internal/base/text"
)

// A ConflictError reports that two changes touch the same lines or files.
type ConflictError struct {
	Paths []string
	// Marked is the merged tree, with conflict markers. A conflict that markers
	// cannot show is left there as in theirs. Commit leaves it empty.
	Marked Tree
}

func (e *ConflictError) Error() string {
	return "conflicting edits in " + text.List(e.Paths, 10)
}

// Merge combines the changes from base to ours and to theirs, by line. It
// follows no renames: editing a file that the other side moved is a conflict.
func (r *Repo) Merge(ctx context.Context, base, ours, theirs Tree) (Tree, error) {
	ourDeltas, err := r.store.deltas(ctx, base, ours)
	if err != nil {
		return "", err
	}
	if len(ourDeltas) == 0 {
		return theirs, r.store.use(theirs)
	}
	deltas, err := r.store.deltas(ctx, base, theirs)
	if err != nil {
		return "", err
	}
	ourVersions := newVersions(ourDeltas)
	taken := deltaPaths(slices.DeleteFunc(ourDeltas, delta.deletes))
	var conflicts []string
	for i, d := range deltas {
		our, both := ourVersions[d.Path]
		clean := true
		if both {
			if deltas[i].To, clean, err = r.mergeVersions(ctx, r.store.git, d.From, our, d.To, mergeAdjacent); err != nil {
				return "", err
			}
		}
		fileAgainstDirectory := d.To.exists() && !taken.has(d.Path) && taken.collides(d.Path)
		if !clean || fileAgainstDirectory {
			conflicts = append(conflicts, d.Path)
		}
	}
	// What ours has already deleted may be a directory there now.
	deltas = slices.DeleteFunc(deltas, func(d delta) bool { our, both := ourVersions[d.Path]; return both && our == d.To })
	merged, err := r.store.apply(ctx, ours, deltas)
	if err == nil && len(conflicts) > 0 {
		return "", &ConflictError{conflicts, merged}
	}
	return merged, err
}

// mergeVersions merges one path's versions, which are in the store or the user's repository.
// A new one is written with g. settle is given what git reports as a conflict.
func (r *Repo) mergeVersions(ctx context.Context, g git, base, ours, theirs version, settle settler) (_ version, clean bool, err error) {
	merged, clean := theirs, true
	bothFiles := ours.Mode.regular() && theirs.Mode.regular()
	switch {
	case ours.sameContent(base) || ours.sameContent(theirs):
	case theirs.sameContent(base):
		merged = ours
	case !bothFiles:
		return theirs, false, nil
	default:
		contents, err := r.reading(r.store.objects()).contents(ctx, base, ours, theirs)
		texts := [3]string{contents[base.ID], contents[ours.ID], contents[theirs.ID]}
		if err != nil || strings.Contains(strings.Join(texts[:], ""), "\x00") {
			return theirs, false, err
		}
		var text string
		if text, clean, err = r.mergeLines(ctx, texts, settle); err == nil {
			merged.ID, err = g.hashObject(ctx, text, "--no-filters")
		}
		if err != nil {
			return theirs, false, err
		}
	}
	if bothFiles {
		merged.Mode = theirs.Mode
		if theirs.Mode == base.Mode {
			merged.Mode = ours.Mode
		}
	}
	return merged, clean, nil
}

// mergeLines merges the texts of base, ours and theirs.
func (r *Repo) mergeLines(ctx context.Context, texts [3]string, settle settler) (merged string, clean bool, err error) {
	dir, err := os.MkdirTemp(r.state(""), disk.TempPattern)
	if err != nil {
		return "", false, err
	}
	defer os.RemoveAll(dir)
	for i, name := range []string{"base", "ours", "theirs"} {
		err = errors.Join(err, os.WriteFile(filepath.Join(dir, name), []byte(texts[i]), 0o600))
	}
	if err != nil {
		return "", false, err
	}
	markerSize := unusedMarkerSize(texts)
	merged, err = r.store.git.in(dir).
		run(ctx, "merge-file", "--stdout", "--diff3", fmt.Sprint("--marker-size=", markerSize), "ours", "base", "theirs")
	if conflicts := exitCode(err); conflicts < 1 || conflicts > 127 {
		return merged, true, err
	}
	merged, clean = settleConflicts(merged, markerSize, texts, settle)
	return merged, clean, nil
}
