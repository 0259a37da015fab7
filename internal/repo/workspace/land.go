package workspace

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// Land makes the change from one tree to another in the user's checkout, wholly
// or not at all. It returns ErrMoved, with nothing written, if a file that it
// would touch is no longer as in from, or if something is in a new file's way.
func (r *Repo) Land(ctx context.Context, from, to Tree) error {
	return r.inCheckout(ctx, func(root *os.Root) error {
		l, err := r.planChange(ctx, root, from, to)
		if err != nil {
			return err
		}
		if err := save(r.modesFile(from, to), &l.Modes); err != nil {
			return err
		}
		r.forgetRewrites(l.Steps)
		return l.run(ctx)
	})
}

const modesDir = "modes"

// modesFile names the record of the permissions that a landing found, which trees do not hold.
func (r *Repo) modesFile(from, to Tree) string {
	return filepath.Join(r.state(modesDir), string(from+"-"+to))
}

// Undo takes back a landed change, around whatever was edited since, and returns
// what it did. If later edits overlap the change it returns a *ConflictError and
// writes nothing. With the trees swapped, it takes back that undo.
func (r *Repo) Undo(ctx context.Context, from, to Tree) (changes []Change, err error) {
	err = r.inCheckout(ctx, func(root *os.Root) error {
		change := r.asCommitted(Span{From: from, To: to})
		from, to := change.From, change.To
		now, err := r.current(ctx, root, change)
		if err != nil {
			return err
		}
		undone, err := r.Merge(ctx, to, now, from)
		if err != nil {
			return err
		}
		if changes, err = r.Changes(ctx, now, undone); err != nil {
			return err
		}
		var modes map[string]fs.FileMode
		_ = load(r.modesFile(from, to), &modes) // without them, files get the usual ones
		l, err := r.planLanding(ctx, root, now, undone, modes)
		if obstacle, ok := errors.AsType[*movedError](err); ok {
			return &ConflictError{Paths: []string{obstacle.path}, Marked: undone}
		} else if err != nil {
			return err
		}
		if r.clone != nil {
			return r.undoOnBranch(ctx, change, Span{From: now, To: undone})
		}
		if err := save(r.modesFile(to, from), &l.Modes); err != nil {
			return err
		}
		return l.run(ctx)
	})
	if err != nil {
		return nil, err
	}
	return changes, nil
}

// current returns a change's end, with the paths that it touched as they are on disk.
// Unlike a snapshot, it sees files that are ignored by now.
func (r *Repo) current(ctx context.Context, root *os.Root, change Span) (Tree, error) {
	deltas, now, err := r.inspect(ctx, root, change)
	if err != nil {
		return "", err
	}
	var since []delta
	for i, d := range deltas {
		if now[i].ID == unstorable {
			return "", fileTooLarge(d.Path)
		}
		if now[i] != d.To {
			since = append(since, delta{Path: d.Path, To: now[i]})
		}
	}
	return r.store.apply(ctx, change.To, since)
}

// inspect returns a change's deltas, and stores and returns the version on disk of each one's file.
func (r *Repo) inspect(ctx context.Context, root *os.Root, change Span) ([]delta, []version, error) {
	deltas, err := r.store.deltas(ctx, change.From, change.To)
	if err != nil {
		return nil, nil, err
	}
	variants := map[string]int{}
	for _, d := range deltas {
		variants[strings.ToLower(d.Path)]++
	}
	now := make([]version, len(deltas))
	for i, d := range deltas {
		// Where letter case does not count, a renamed file is also found under its old name.
		if variants[strings.ToLower(d.Path)] > 1 && caseOnDisk(root, d.Path) != d.Path {
			continue
		}
		if now[i], err = r.storeFile(ctx, root, d); err != nil {
			return nil, nil, err
		}
	}
	return deltas, now, nil
}

func (r *Repo) storeFile(ctx context.Context, root *os.Root, d delta) (version, error) {
	now, _, err := r.store.onDisk(root, d.Path)
	if err != nil || d.has(now) || now.ID == unstorable {
		return now, err
	}
	content, err := readContent(root, d.Path, now.Mode)
	if err == nil {
		now.ID, err = r.store.git.hashObject(ctx, string(content))
	}
	return now, err
}

// unstorable is the id of a file that is too large to be in a tree.
const unstorable = "too large"

// onDisk returns the version of the file at a path, and what is there: nil if
// nothing. A directory or device has the zero version.
func (s *store) onDisk(root *os.Root, name string) (version, fs.FileInfo, error) {
	info, err := lstat(root, name)
	if info == nil || modeOf(info.Mode()) == modeNone {
		return version{}, info, err
	}
	m := modeOf(info.Mode())
	if info.Size() > maxFileSize {
		return version{m, unstorable}, info, nil
	}
	content, err := readContent(root, name, m)
	return version{m, s.objectID("blob", content)}, info, err
}

// A movedError is ErrMoved at one path.
type movedError struct{ path, problem string }

func (e *movedError) Error() string { return fmt.Sprintf("%v: %s %s", ErrMoved, e.path, e.problem) }
func (e *movedError) Unwrap() error { return ErrMoved }

func edited(path string) error { return &movedError{path, "was edited"} }
func inTheWay(path string) error {
	return &movedError{path, "is in the way of a new file; move it"}
}
