package workspace

import (
	"context"
	"strconv"
)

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

// RecentSubjects returns the subjects of the latest commits that are no merges, the newest first.
func (r *Repo) RecentSubjects(ctx context.Context, most int) ([]string, error) {
	out, err := r.user.run(ctx, "log", "-z", "--format=%s", "--no-merges", "--no-show-signature", "--encoding=UTF-8",
		"--max-count="+strconv.Itoa(most), "--ignore-missing", "HEAD", "--")
	return records(out), err
}
