package workspace

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"bungyo/internal/event"
)

// A Span is one landed change.
type Span = event.Span

// Commit commits what is left in the user's files of the landed changes, given oldest first, and
// nothing else. It runs git commit as the user, so their hooks, signing and filters apply. Their
// other work stays staged or unstaged as it was; if a change cannot be told apart from that work,
// the error wraps a *ConflictError.
func (r *Repo) Commit(ctx context.Context, landed []Span, message string) (hash string, err error) {
	plan, err := r.planCommit(ctx, landed)
	if err != nil {
		return "", err
	}
	defer plan.stage.close()
	// Like git commit, keep other git commands from the index meanwhile. That includes those of hooks.
	lock := filepath.Join(r.gitDir, indexLock)
	held, err := os.OpenFile(lock, os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return "", fmt.Errorf("cannot commit: %w", err)
	}
	held.Close()
	made, err := plan.stage.commit(ctx, plan.toCommit, message)
	if err := errors.Join(err, os.Remove(lock)); err != nil {
		return made.hash, err
	}
	// The commit exists, so the index must be updated even after an interrupt.
	ctx = context.WithoutCancel(ctx)
	for _, edit := range made.edits {
		if formatted, err := r.store.apply(ctx, made.planned, []delta{edit}); err == nil {
			_, _ = r.Undo(ctx, formatted, made.planned) // where the user's own edits are in the way, their file stays as it is
		}
	}
	if err := r.stageCommitted(ctx, plan, made.reformatted); err != nil {
		return made.hash, fmt.Errorf("committed, but the index still has the old files; run `git reset` (%w)", err)
	}
	return made.hash, nil
}

const indexLock = "index.lock"

// A commitPlan is what a commit would change in HEAD and in the user's index.
type commitPlan struct {
	fates             []Fate
	stage             *stage
	staged            entries
	toCommit, toStage []delta
}

// planCommit returns a plan whose stage the caller must close.
func (r *Repo) planCommit(ctx context.Context, landed []Span) (plan commitPlan, err error) {
	if err := r.readyToCommit(); err != nil {
		return plan, err
	}
	if plan.fates, err = r.Survey(ctx, landed); err != nil {
		return plan, err
	}
	deltas, err := r.pendingDeltas(plan.fates)
	if err != nil {
		return plan, err
	}
	if plan.staged, err = r.user.entries(ctx); err != nil {
		return plan, err
	}
	if plan.toStage, err = r.replay(ctx, plan.staged, deltas); err != nil {
		return plan, err
	}
	if plan.stage, err = r.newStage(ctx); err != nil {
		return plan, err
	}
	head, err := plan.stage.git.entries(ctx)
	if err == nil {
		plan.toCommit, err = r.replay(ctx, head, deltas)
	}
	if err == nil && len(plan.toCommit) == 0 {
		err = nothingToCommit(plan.fates)
	}
	if err != nil {
		plan.stage.close()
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

func (r *Repo) readyToCommit() error {
	for _, state := range []struct{ file, problem string }{
		{"MERGE_HEAD", "a merge is in progress; finish or abort it first"},
		{"CHERRY_PICK_HEAD", "a cherry-pick is in progress; finish or abort it first"},
		{"REVERT_HEAD", "a revert is in progress; finish or abort it first"},
		{indexLock, "another git process holds the index; wait for it, or remove index.lock if it has died"},
	} {
		if _, err := os.Lstat(filepath.Join(r.gitDir, state.file)); err == nil {
			return errors.New("cannot commit: " + state.problem)
		}
	}
	return nil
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
			for dir := range parents(d.Path) {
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

// entries are the versions in an index, by path.
type entries map[string]version

func (g git) entries(ctx context.Context) (entries, error) {
	out, err := g.run(ctx, "ls-files", "-z", "--stage")
	all := entries{}
	for _, record := range records(out) {
		header, name, _ := strings.Cut(record, "\t")
		fields := strings.Fields(header)
		if fields[2] != "0" {
			return nil, fmt.Errorf("cannot commit: %s has an unresolved conflict; resolve it first", name)
		}
		all[name] = version{mode(fields[0]), fields[1]}
	}
	return all, err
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

// replay returns what the landed deltas change in an index of the user's repository.
func (r *Repo) replay(ctx context.Context, index entries, landed []delta) ([]delta, error) {
	result := entries{}
	var conflicts []string
	for _, d := range landed {
		ours, ok := result[d.Path]
		if !ok {
			ours = index[d.Path]
		}
		merged, clean, err := r.replayOne(ctx, ours, d, "--path="+d.Path)
		if err == nil && !clean {
			// Git does not convert the line endings of a file that was committed with CRLF.
			merged, clean, err = r.replayOne(ctx, ours, d, "--no-filters")
		}
		if err != nil {
			return nil, err
		}
		result[d.Path] = merged
		if !clean {
			conflicts = append(conflicts, d.Path)
		}
	}
	if len(conflicts) > 0 {
		return nil, fmt.Errorf("cannot commit the change without your own uncommitted work (%w); commit them together with git",
			&ConflictError{Paths: newPathSet(conflicts)})
	}
	var deltas []delta
	for name, v := range result {
		if v != index[name] {
			deltas = append(deltas, delta{Path: name, From: index[name], To: v})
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

// stageCommitted stages what was committed, with what hooks made of it, beside what the user had staged.
func (r *Repo) stageCommitted(ctx context.Context, plan commitPlan, reformatted []delta) error {
	if err := r.user.setEntries(ctx, plan.toStage); err != nil {
		return err
	}
	for _, d := range plan.toStage {
		plan.staged[d.Path] = d.To
	}
	var formatted []delta
	for _, d := range reformatted {
		staged := plan.staged[d.Path]
		merged, clean, err := r.mergeVersions(ctx, r.user, d.From, staged, d.To, mergeAdjacent)
		if err != nil {
			return err
		}
		if clean && merged != staged {
			formatted = append(formatted, delta{Path: d.Path, From: staged, To: merged})
		}
	}
	return r.user.setEntries(ctx, formatted)
}

// Uncommitted returns the part of each change that [Repo.Commit] would commit, or why it could not. It changes no ref or index.
func (r *Repo) Uncommitted(ctx context.Context, landed []Span) (parts []Span, err error) {
	plan, err := r.planCommit(ctx, landed)
	if err != nil {
		return nil, err
	}
	plan.stage.close()
	for i, fate := range plan.fates {
		if len(fate.pending) == 0 {
			continue
		}
		var part Span
		var reversed []delta
		for _, d := range fate.pending {
			reversed = append(reversed, delta{Path: d.Path, From: d.To, To: d.From})
		}
		if part.To, err = r.store.apply(ctx, landed[i].To, fate.pending); err != nil {
			return nil, err
		}
		if part.From, err = r.store.apply(ctx, part.To, reversed); err != nil {
			return nil, err
		}
		parts = append(parts, part)
	}
	return parts, nil
}
