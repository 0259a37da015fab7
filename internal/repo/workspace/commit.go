package workspace

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"bungyo/internal/base/disk"
	"bungyo/internal/event"
)

// A Span is one landed change.
type Span = event.Span

// Commit commits what is left in the user's files of the landed changes, given oldest first, and
// nothing else. It runs git commit as the user, so their hooks, signing and filters apply. Their
// other work stays staged or unstaged as it was; if a change cannot be told apart from that work,
// the error wraps a *ConflictError. byHooks names the files that hooks changed or left out.
func (r *Repo) Commit(ctx context.Context, landed []Span, message string) (hash string, byHooks []string, err error) {
	plan, err := r.planCommit(ctx, landed)
	if err != nil {
		return "", nil, err
	}
	// Like git commit, keep other git commands from the index meanwhile. That includes those of hooks.
	lock := filepath.Join(r.gitDir, indexLock)
	held, err := os.OpenFile(lock, os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return "", nil, fmt.Errorf("cannot commit: %w", err)
	}
	held.Close()
	hash, reformatted, err := r.commitAlone(ctx, plan.toCommit, message)
	if exitCode(err) == 1 { // a hook has refused; git's own failures have another status
		err = fmt.Errorf("%w\nHooks run in a temporary directory. If this one needs your checkout's path, commit with git", err)
	}
	if err := errors.Join(err, os.Remove(lock)); err != nil {
		return hash, nil, err
	}
	// The commit exists, so the index must be updated even after an interrupt.
	ctx = context.WithoutCancel(ctx)
	err = r.user.setEntries(ctx, plan.toStage)
	for _, d := range reformatted {
		err = errors.Join(err, r.followHook(ctx, d, plan.staged[d.Path]))
	}
	if err != nil {
		return hash, nil, fmt.Errorf("committed, but the index still has the old files; run `git reset` (%w)", err)
	}
	return hash, deltaPaths(reformatted), nil
}

// followHook makes a hook's edit of a committed file in the user's own, and in the version that is staged.
// Where the user's edits are in the way, either stays as it is. So does a file that the hook kept out of the commit.
func (r *Repo) followHook(ctx context.Context, edit delta, staged version) error {
	before, _, beforeErr := r.withVersions(ctx, "", entries{edit.Path: edit.From}, pathSet{edit.Path})
	after, _, afterErr := r.withVersions(ctx, "", entries{edit.Path: edit.To}, pathSet{edit.Path})
	if beforeErr == nil && afterErr == nil && edit.To.exists() {
		_, _ = r.Undo(ctx, after, before)
	}
	merged, clean, err := r.mergeVersions(ctx, r.user, edit.From, staged, edit.To, mergeAdjacent)
	if !clean || merged == staged {
		return err
	}
	return r.user.setEntries(ctx, []delta{{Path: edit.Path, From: staged, To: merged}})
}

const indexLock = "index.lock"

// A commitPlan is what a commit would change in HEAD and in the user's index.
type commitPlan struct {
	staged            entries // the index, once it has toStage
	toCommit, toStage []delta
}

func (r *Repo) planCommit(ctx context.Context, landed []Span) (plan commitPlan, err error) {
	if err := r.readyToCommit(ctx); err != nil {
		return plan, err
	}
	fates, err := r.Survey(ctx, landed)
	if err != nil {
		return plan, err
	}
	deltas, err := r.pendingDeltas(fates)
	if err != nil {
		return plan, err
	}
	index, err := r.user.run(ctx, "ls-files", "-z", "--stage")
	if err != nil {
		return plan, err
	}
	plan.staged = newVersions(parseListing(index, 1))
	if plan.toStage, err = r.replay(ctx, plan.staged, deltas); err != nil {
		return plan, err
	}
	if plan.toCommit, err = r.replayOnHead(ctx, deltas); err == nil && len(plan.toCommit) == 0 {
		err = nothingToCommit(fates)
	}
	return plan, err
}

func nothingToCommit(fates []Fate) error {
	if slices.ContainsFunc(fates, func(f Fate) bool { return f.Unknown || len(f.Gone) > 0 }) {
		return errors.New("nothing to commit: what HEAD lacks of these changes is no longer in your files; " +
			"if it is stashed or on another branch, bring it back first")
	}
	return errors.New("nothing to commit: HEAD already has these changes")
}

func (r *Repo) readyToCommit(ctx context.Context) error {
	for _, op := range operations {
		if op.takesNextCommit && disk.Exists(r.gitDir, op.file) {
			return fmt.Errorf("cannot commit: a %s is in progress; finish or abort it first", op.name)
		}
	}
	if disk.Exists(r.gitDir, indexLock) {
		return errors.New("cannot commit: another git process holds the index; wait for it, or remove index.lock if it has died")
	}
	out, err := r.user.listIndex(ctx, "--unmerged")
	if unmerged := parseListing(out, 1); len(unmerged) > 0 {
		return fmt.Errorf("cannot commit: %s has an unresolved conflict; resolve it first", unmerged[0].Path)
	}
	return err
}

// pendingDeltas lists what is to be committed, in order. It joins two changes to a file if nobody edited it in between.
func (r *Repo) pendingDeltas(fates []Fate) ([]delta, error) {
	var all []delta
	last := map[string]int{}
	for _, fate := range fates {
		if len(fate.tangled) > 0 {
			return nil, fmt.Errorf("cannot commit the change alone, since you have rewritten some of its lines (%w); commit it with git",
				&ConflictError{Paths: fate.tangled})
		}
		for _, d := range fate.pending {
			for _, dir := range parents(d.Path) {
				if r.hasDotGit(dir) {
					return nil, fmt.Errorf("cannot commit: %s belongs to the repository in %s; commit it there with git", d.Path, dir)
				}
			}
			if i, ok := last[d.Path]; ok && all[i].To == d.From {
				all[i].To = d.To
			} else {
				last[d.Path] = len(all)
				all = append(all, d)
			}
		}
	}
	return all, nil
}

func (g git) setEntries(ctx context.Context, deltas []delta) error {
	var removals, additions strings.Builder
	for _, d := range deltas {
		if d.To.exists() {
			fmt.Fprintf(&additions, "%s %s\t%s\x00", d.To.Mode, d.To.ID, d.Path)
		} else {
			fmt.Fprintf(&removals, "0 %s\t%s\x00", d.From.ID, d.Path)
		}
	}
	_, err := g.feed(ctx, strings.NewReader(removals.String()+additions.String()), "update-index", "-z", "--index-info")
	return err
}

// replayOnHead returns what the landed deltas change in HEAD, as objects of the user's repository.
func (r *Repo) replayOnHead(ctx context.Context, landed []delta) ([]delta, error) {
	var paths []string
	for _, d := range landed {
		paths = append(append(paths, d.Path), parents(d.Path)...)
	}
	head, err := r.inHead(ctx, newPathSet(paths))
	if err != nil {
		return nil, err
	}
	for _, d := range landed {
		for _, dir := range parents(d.Path) {
			if head[dir].isSubmodule() {
				return nil, &movedError{d.Path, "belongs to the submodule " + dir + ", which a commit here cannot change"}
			}
		}
	}
	maps.DeleteFunc(head, func(_ string, v version) bool { return v.Mode == modeTree })
	return r.replay(ctx, head, landed)
}

// replay makes the landed deltas in versions of the user's repository, and returns what that changes.
func (r *Repo) replay(ctx context.Context, versions entries, landed []delta) (deltas []delta, err error) {
	before := maps.Clone(versions)
	var conflicts []string
	for _, d := range landed {
		merged, clean, err := r.replayOne(ctx, versions[d.Path], d, "--path="+d.Path)
		if err == nil && !clean {
			// Git does not convert the line endings of a file that was committed with CRLF.
			merged, clean, err = r.replayOne(ctx, versions[d.Path], d, "--no-filters")
		}
		if err != nil {
			return nil, err
		}
		versions[d.Path] = merged
		if !clean {
			conflicts = append(conflicts, d.Path)
		}
	}
	if len(conflicts) > 0 {
		return nil, fmt.Errorf("cannot commit the change without your own uncommitted work (%w); commit them together with git",
			&ConflictError{Paths: newPathSet(conflicts)})
	}
	for _, name := range deltaPaths(landed) {
		if versions[name] != before[name] {
			deltas = append(deltas, delta{Path: name, From: before[name], To: versions[name]})
		}
	}
	return deltas, nil
}

// replayOne merges a delta into ours, once its files have gone through hash-object with the filter flag.
func (r *Repo) replayOne(ctx context.Context, ours version, d delta, filter string) (merged version, clean bool, err error) {
	for _, v := range []*version{&d.From, &d.To} {
		if !v.exists() {
			continue
		}
		flag := filter
		if v.Mode == modeLink {
			flag = "--no-filters"
		}
		if *v, err = r.store.git.copyTo(ctx, r.user, *v, flag); err != nil {
			return merged, false, err
		}
	}
	return r.mergeVersions(ctx, r.user, d.From, ours, d.To, mergeAdjacent)
}

// Uncommitted returns what [Repo.Commit] would commit, or why it could not. It changes no ref or index.
// The other files of both trees are the user's.
func (r *Repo) Uncommitted(ctx context.Context, landed []Span) (span Span, err error) {
	plan, err := r.planCommit(ctx, landed)
	if err != nil {
		return span, err
	}
	files, err := r.Snapshot(ctx)
	if err != nil {
		return span, err
	}
	return r.inOneForm(ctx, files, plan.toCommit, entries{}, newVersions(plan.toCommit))
}
