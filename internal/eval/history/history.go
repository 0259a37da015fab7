// Package history reads a repository's commits, and copies single trees out of it.
//
// It never writes to the repository that it reads. A repository that it makes holds
// the objects of one tree and one new commit, and no reference to the original.
package history

import (
	"context"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"bungyo/internal/base/abspath"
	"bungyo/internal/repo/workspace"
)

// A Repo is a git checkout, and the environment that git gets there.
type Repo struct {
	Dir string
	Env []string
}

func (r Repo) git(ctx context.Context, args ...string) (string, error) {
	return r.feed(ctx, nil, args...)
}

func (r Repo) feed(ctx context.Context, stdin io.Reader, args ...string) (string, error) {
	var out strings.Builder
	err := workspace.Git(ctx, r.Dir, r.Env, stdin, &out, args...)
	return strings.TrimSuffix(out.String(), "\n"), err
}

func records(out string) []string {
	return strings.FieldsFunc(out, func(r rune) bool { return r == 0 })
}

// A Commit has exactly one parent.
type Commit struct {
	ID, Parent string
	// Message is without its block of trailers.
	Message string
	// Paths are the files that it adds, changes or deletes, and Lines how many lines it adds to and removes from each.
	Paths []string
	Lines map[string]int
}

// Resolve returns the id of the commit that a revision names.
func (r Repo) Resolve(ctx context.Context, revision string) (string, error) {
	id, err := r.git(ctx, "rev-parse", "--verify", "--quiet", "--end-of-options", revision+"^{commit}")
	if err != nil && ctx.Err() == nil {
		err = fmt.Errorf("this clone has no commit %q; if it is shallow, run `git fetch --unshallow`", revision)
	}
	return id, err
}

// Log lists the newest commits that lead to HEAD, children before parents, without merges and roots.
func (r Repo) Log(ctx context.Context, most int) ([]string, error) {
	if _, err := r.Resolve(ctx, "HEAD"); err != nil {
		return nil, err
	}
	out, err := r.git(ctx, "rev-list", "--date-order", "--min-parents=1", "--max-parents=1", "-n", strconv.Itoa(most), "HEAD", "--")
	return strings.Fields(out), err
}

// Commit reads the commit with this id. A merge counts as a change to its first parent.
func (r Repo) Commit(ctx context.Context, id string) (Commit, error) {
	out, err := r.git(ctx, "diff-tree", "-r", "-z", "--no-renames", "--numstat", "--always", "--diff-merges=first-parent",
		"--encoding=UTF-8", "--format=%P%x00%B%x00%(trailers)", id, "--")
	if err != nil {
		return Commit{}, err
	}
	fields := append(strings.SplitN(out, "\x00", 4), "", "", "")
	c := Commit{ID: id, Message: strings.TrimSpace(strings.TrimSuffix(strings.TrimSpace(fields[1]), strings.TrimSpace(fields[2])))}
	if c.Parent, _, _ = strings.Cut(fields[0], " "); c.Parent == "" {
		return c, fmt.Errorf("commit %.10s has no parent in this clone; if it is shallow, run `git fetch --unshallow`", id)
	}
	c.Lines = map[string]int{}
	for _, record := range records(strings.TrimLeft(fields[3], "\n")) {
		counts := strings.SplitN(record, "\t", 3)
		added, _ := strconv.Atoi(counts[0]) // a binary file has dashes
		removed, _ := strconv.Atoi(counts[1])
		c.Paths = append(c.Paths, counts[2])
		c.Lines[counts[2]] = added + removed
	}
	return c, nil
}

// Has reports whether a commit has something at a path.
func (r Repo) Has(ctx context.Context, commit, path string) bool {
	_, err := r.git(ctx, "cat-file", "-e", commit+":"+path)
	return err == nil
}

// Ancestor returns the latest commit that all of these descend from or are, or "" if there is none.
func (r Repo) Ancestor(ctx context.Context, commits ...string) string {
	id, _ := r.git(ctx, append([]string{"merge-base", "--octopus"}, commits...)...)
	return id
}

// Places returns every directory that git knows to hold this repository's files or objects:
// its work trees, and the repositories that it borrows from or was cloned from on this machine.
func (r Repo) Places(ctx context.Context) ([]string, error) {
	common, err := r.git(ctx, "rev-parse", "--path-format=absolute", "--git-common-dir")
	if err != nil {
		return nil, err
	}
	places := []string{r.Dir, common}
	for _, query := range []struct {
		args   []string
		marker string // comes before a path
	}{
		{[]string{"worktree", "list", "--porcelain"}, "worktree "},
		{[]string{"-c", "core.quotePath=false", "count-objects", "-v"}, "alternate: "},
		{[]string{"config", "--get-regexp", `^remote\..*\.url$`}, ".url "},
	} {
		out, _ := r.git(ctx, query.args...) // git config fails if there is no remote
		for line := range strings.SplitSeq(out, "\n") {
			_, path, found := strings.Cut(line, query.marker)
			path = abspath.From(r.Dir, strings.TrimPrefix(path, "file://"))
			if path, err := filepath.EvalSymlinks(strings.TrimSuffix(strings.TrimSuffix(path, "/objects"), "/.git")); err == nil && found {
				places = append(places, path)
			}
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(places))), ctx.Err()
}
