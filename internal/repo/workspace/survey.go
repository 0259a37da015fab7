package workspace

import (
	"context"
	"errors"
	"os"
	"slices"
)

// A Fate is what has become of a landed change, as the checkout tells it.
type Fate struct {
	Presence Presence
	// Gone are the files that hold none of the change, and Edited those in which a part of it was removed or replaced.
	Gone, Edited []string
	// Committed says that HEAD has all that is left of it.
	Committed bool
	// Unknown says that its snapshots are no longer stored, so that it cannot be looked for.
	Unknown bool

	// pending is what is left of it and is not in HEAD.
	pending []delta
	// tangled are the files in which it is not in HEAD, and cannot be told from the user's edits.
	tangled []string
}

// Survey looks for landed changes, given oldest first, in the user's files and in HEAD. It writes to neither.
func (r *Repo) Survey(ctx context.Context, landed []Span) ([]Fate, error) {
	fates := make([]Fate, len(landed))
	// Each change is taken out of these once it is found, so that the one before it shows.
	files, head := entries{}, entries{}
	for i, span := range slices.Backward(landed) {
		remnants, err := r.remnants(ctx, span, files)
		if errors.Is(err, ErrNotStored) {
			fates[i].Unknown = true
			continue
		}
		if err == nil {
			fates[i], err = r.fateOf(ctx, remnants, head)
		}
		if err != nil {
			return nil, err
		}
	}
	return fates, nil
}

// Presence finds out how much of one change is in the user's files.
func (r *Repo) Presence(ctx context.Context, from, to Tree) (Presence, error) {
	remnants, err := r.remnants(ctx, Span{From: from, To: to}, entries{})
	return presenceOf(remnants), err
}

func presenceOf(remnants []remnant) Presence {
	for _, all := range []Presence{Whole, Absent} {
		if !slices.ContainsFunc(remnants, func(one remnant) bool { return one.presence != all }) {
			return all
		}
	}
	return Partial
}

// remnants takes a change out of files, and returns what each held of it. It first adds to files those that it lacks.
func (r *Repo) remnants(ctx context.Context, span Span, files entries) (remnants []remnant, err error) {
	err = r.inCheckout(ctx, func(root *os.Root) error {
		deltas, onDisk, err := r.inspect(ctx, root, r.asCommitted(span))
		for i, d := range deltas {
			now, known := files[d.Path]
			if !known {
				now = onDisk[i]
			}
			found, err := r.sift(ctx, d, now)
			if err != nil {
				return err
			}
			found.left.Path = d.Path
			files[d.Path] = found.without
			remnants = append(remnants, found)
		}
		return err
	})
	return remnants, err
}

// has reports whether v is no file, or has the content of one of the delta's ends.
func (d delta) has(v version) bool { return !v.exists() || v.ID == d.From.ID || v.ID == d.To.ID }

func (r *Repo) fateOf(ctx context.Context, remnants []remnant, head entries) (Fate, error) {
	fate := Fate{Presence: presenceOf(remnants)}
	var unread []string
	for _, one := range remnants {
		if _, known := head[one.left.Path]; !known && one.presence != Absent {
			unread = append(unread, one.left.Path)
		}
	}
	committed, err := r.inHead(ctx, unread)
	if err != nil {
		return fate, err
	}
	for name, v := range committed {
		head[name] = v.asFile()
	}
	for _, onDisk := range remnants {
		name := onDisk.left.Path
		if onDisk.presence == Absent {
			fate.Gone = append(fate.Gone, name)
			continue
		}
		if onDisk.presence != Whole {
			fate.Edited = append(fate.Edited, name)
		}
		inHead, err := r.siftCommitted(ctx, onDisk.left, head[name])
		if err != nil {
			return fate, err
		}
		head[name] = inHead.without
		switch {
		case inHead.presence == Whole:
			fate.Committed = true
		case onDisk.presence != rewritten:
			fate.pending = append(fate.pending, onDisk.left)
		case inHead.presence == Absent:
			fate.tangled = append(fate.tangled, name)
		} // Otherwise both have moved on from it, as when it was formatted and then committed.
	}
	fate.Committed = fate.Committed && len(fate.pending)+len(fate.tangled) == 0
	return fate, nil
}

// siftCommitted is sift for a version that git has stored, perhaps through a filter or with other line endings.
func (r *Repo) siftCommitted(ctx context.Context, d delta, committed version) (remnant, error) {
	found, err := r.sift(ctx, d, committed)
	if err != nil || found.presence == Whole || d.has(committed) {
		return found, err
	}
	cleaned := delta{Path: d.Path, From: r.cleaned(ctx, d.Path, d.From), To: r.cleaned(ctx, d.Path, d.To)}
	if cleaned == d {
		return found, nil
	}
	converted, err := r.sift(ctx, cleaned, committed)
	if converted.presence == rewritten {
		return found, err
	}
	return converted, err
}
