package workspace

import (
	"context"
	"slices"
)

// This file finds out, by merging, how much of a change one version of a file holds.

// A Presence is how much of a change is found.
type Presence int

// The degrees of presence.
const (
	Absent  Presence = iota
	Partial          // a part was taken back
	Whole            // perhaps with other edits around it
	// rewritten is for single files: other lines stand where the change's were, so what is left of it cannot be told.
	rewritten
)

// A remnant is what one version of a file holds of a delta.
type remnant struct {
	presence Presence
	// left is the part of the delta that is there, and without is the file with that part taken back.
	left    delta
	without version
}

// sift looks for a delta in the version now.
func (r *Repo) sift(ctx context.Context, d delta, now version) (remnant, error) {
	absent := remnant{presence: Absent, without: now}
	switch {
	case d.isMadeIn(now):
		return remnant{Whole, d, d.From}, nil
	case now == d.From || !now.exists() || !d.To.exists():
		return absent, nil
	case now.ID == unstorable:
		return remnant{rewritten, d, now}, nil
	}
	redone, clean, err := r.mergeVersions(ctx, r.store.git, d.From, now, d.To, keepIfOnlyAddedTo)
	if err != nil {
		return absent, err
	}
	if clean && redone == now {
		without, _, err := r.takeBack(ctx, d, now, revertAnyway)
		return remnant{Whole, d, without}, err
	}
	without, clean, err := r.takeBack(ctx, d, now, revertIfOnlyCut)
	switch {
	case !clean:
		return remnant{rewritten, d, now}, err
	case without == now:
		return absent, err
	}
	return remnant{Partial, delta{Path: d.Path, From: without, To: now}, without}, err
}

// isMadeIn reports whether a file is just as the delta left it.
// Some file systems have no executable bit, so that counts only if the delta changed it.
func (d delta) isMadeIn(now version) bool {
	changesMode := d.From.exists() && d.From.Mode != d.To.Mode
	if changesMode {
		return now == d.To
	}
	return now.sameContent(d.To)
}

// takeBack returns now without the delta. A file that the delta added counts as empty before it.
func (r *Repo) takeBack(ctx context.Context, d delta, now version, settle settler) (without version, clean bool, err error) {
	if d.From.exists() {
		return r.mergeVersions(ctx, r.store.git, d.To, now, d.From, settle)
	}
	empty := version{Mode: d.To.Mode}
	if empty.ID, err = r.store.git.hashObject(ctx, ""); err != nil {
		return now, false, err
	}
	without, clean, err = r.mergeVersions(ctx, r.store.git, d.To, now, empty, settle)
	if without.sameContent(empty) && without != now {
		without = version{}
	}
	return without, clean, err
}

// keepIfOnlyAddedTo takes lines as they are now if they have all that the change wrote, and nothing that it removed.
func keepIfOnlyAddedTo(before, now, after []string) ([]string, bool) {
	if isSubsequence(after, now) && !sharesLine(now, linesNotIn(before, after)) {
		return now, true
	}
	return mergeAdjacent(before, now, after)
}

// revertIfOnlyCut takes back lines among which nothing new has been written.
func revertIfOnlyCut(after, now, before []string) ([]string, bool) {
	if len(linesNotIn(now, slices.Concat(before, after))) > 0 {
		return mergeAdjacent(after, now, before)
	}
	if written := linesNotIn(after, before); len(written) > 0 && !sharesLine(now, written) {
		return now, true // none of the change is here
	}
	return before, true
}

func revertAnyway(after, now, before []string) ([]string, bool) {
	if merged, ok := mergeAdjacent(after, now, before); ok {
		return merged, true
	}
	return before, true
}

func linesNotIn(lines, others []string) []string {
	known := make(map[string]bool, len(others))
	for _, line := range others {
		known[line] = true
	}
	return slices.DeleteFunc(slices.Clone(lines), func(line string) bool { return known[line] })
}

func sharesLine(lines, others []string) bool { return len(linesNotIn(lines, others)) < len(lines) }

func isSubsequence(part, whole []string) bool {
	for _, line := range whole {
		if len(part) > 0 && part[0] == line {
			part = part[1:]
		}
	}
	return len(part) == 0
}
