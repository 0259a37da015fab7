package workspace

import (
	"context"
	"crypto/rand"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"bungyo/internal/base/disk"
)

// A step is one file's part in a landing.
type step struct {
	Delta delta
	// Home is the deepest directory above the file that exists before and after
	// the landing. The step's temporary files are there, on the same file system.
	Home, Temp string

	found fs.FileInfo // the file that it replaces
}

func (s *step) staged() string { return s.Temp + ".new" }
func (s *step) backup() string { return s.Temp + ".old" }

// planLanding checks that the checkout is ready for a change, and writes nothing.
// restore gives permissions for the files and directories that come back.
func (r *Repo) planLanding(ctx context.Context, root *os.Root, from, to Tree, restore map[string]fs.FileMode) (*landing, error) {
	deltas, err := r.store.deltas(ctx, from, to)
	if err != nil {
		return nil, err
	}
	// Deletions go first, since a new file may need their paths.
	writes := slices.DeleteFunc(slices.Clone(deltas), delta.deletes)
	deletions := slices.DeleteFunc(deltas, func(d delta) bool { return !d.deletes() })
	p := planner{
		landing: &landing{Modes: map[string]fs.FileMode{}, Restore: restore, Keep: r.subdir, repo: r, root: root},
		deleted: deltaPaths(deletions), written: deltaPaths(writes), id: rand.Text()[:8],
	}
	for _, d := range append(deletions, writes...) {
		if err := p.add(d); err != nil {
			return nil, err
		}
	}
	return p.landing, ctx.Err()
}

type planner struct {
	landing          *landing
	deleted, written pathSet
	id               string
}

func (p *planner) add(d delta) error {
	if !isProjectPath(d.Path) {
		return fmt.Errorf("%q cannot land: a change may not write inside .git or outside the checkout", d.Path)
	}
	now, info, err := p.landing.repo.store.onDisk(p.landing.root, d.Path)
	if err != nil {
		return err
	}
	s := step{Delta: d}
	switch {
	case !d.From.exists():
		err = p.checkFree(d.Path, info)
	case !now.sameContent(d.From):
		err = edited(d.Path)
	case now.Mode.regular():
		s.found = info
		p.landing.Modes[d.Path] = permissions(info)
	}
	if err != nil {
		return err
	}
	if s.Home, err = p.home(d); err != nil {
		return err
	}
	s.Temp = inside(s.Home, fmt.Sprintf("%s%s-%d", tempPrefix, p.id, len(p.landing.Steps)))
	p.landing.Steps = append(p.landing.Steps, s)
	return nil
}

func permissions(info fs.FileInfo) fs.FileMode {
	return info.Mode() & (fs.ModePerm | fs.ModeSetgid | fs.ModeSticky)
}

// home returns a step's Home. It fails if a file or link would remain where its path needs a directory.
func (p *planner) home(d delta) (string, error) {
	home, replaced := ".", false
	for _, dir := range parents(d.Path) {
		info, err := lstat(p.landing.root, dir)
		if info == nil {
			return home, err
		}
		if !info.IsDir() {
			return home, p.checkFree(dir, info)
		}
		p.landing.Modes[dir+"/"] = permissions(info)
		if replaced = replaced || p.written.has(dir); !replaced {
			home = dir
		}
	}
	return home, nil
}

// checkFree checks that a path is free, or will be once the landing's deletions are done.
func (p *planner) checkFree(name string, info fs.FileInfo) error {
	if info == nil || p.deleted.has(name) {
		return nil
	}
	if !info.IsDir() {
		// Where letter case does not count, a renamed file is already there under its new name.
		if p.deleted.has(caseOnDisk(p.landing.root, name)) {
			return nil
		}
		return inTheWay(name)
	}
	entries, err := disk.ReadDir(p.landing.root, name)
	for _, e := range entries {
		child := inside(name, e.Name())
		if info, err = p.landing.root.Lstat(child); err == nil {
			err = p.checkFree(child, info)
		}
		if err != nil {
			break
		}
	}
	return err
}

// planChange is planLanding for new work.
func (r *Repo) planChange(ctx context.Context, root *os.Root, from, to Tree) (*landing, error) {
	l, err := r.planLanding(ctx, root, from, to, nil)
	if err != nil {
		return nil, err
	}
	return l, r.checkSparse(ctx, l.Steps)
}

// checkSparse refuses a new file where the repository has one that a sparse checkout
// leaves out. No model has seen that file, and git would treat the new one as an edit of it.
func (r *Repo) checkSparse(ctx context.Context, steps []step) error {
	var added []string
	for _, s := range steps {
		if !s.Delta.From.exists() {
			added = append(added, s.Delta.Path)
		}
	}
	if _, err := os.Lstat(filepath.Join(r.gitDir, "info", "sparse-checkout")); err != nil || len(added) == 0 {
		return nil
	}
	out, err := r.user.listIndex(ctx, "-t")
	if err != nil {
		return err
	}
	var omitted pathSet // files, and the directories of a sparse index
	for _, record := range records(out) {
		if name, ok := strings.CutPrefix(record, "S "); ok {
			omitted = append(omitted, strings.TrimSuffix(name, "/"))
		}
	}
	omitted = newPathSet(omitted)
	committed, err := r.inHead(ctx, slices.DeleteFunc(added, func(name string) bool { return !omitted.covers(name) }))
	if len(committed) > 0 {
		first := slices.Min(slices.Collect(maps.Keys(committed)))
		return &movedError{first, "is already in the repository, outside the sparse checkout; check it out first"}
	}
	return err
}
