package delegation

import (
	"context"
	"fmt"
	"slices"

	"bungyo/internal/repo/workspace"
)

// This file deals with what an implementer writes that cannot land. Both models and the
// user are told. A deletion that comes with such a write is flagged, since it may be half of a move.

// A drop is a write that was kept out of the change.
type drop struct {
	Path string `json:"path"`
	// From is set if it was a move from that file. Both ends were dropped.
	From string `json:"from,omitempty"`
	Why  string `json:"why"`
}

// noteDrops tells the user and the orchestrator of the drops that are new, and returns those.
func (d *delegation) noteDrops(drops ...drop) ([]drop, error) {
	drops = slices.DeleteFunc(slices.Clone(drops), func(one drop) bool { return slices.Contains(d.rec.Dropped, one) })
	if len(drops) == 0 {
		return nil, nil
	}
	d.rec.Dropped = append(d.rec.Dropped, drops...)
	d.rec.remark("These writes were dropped: " + describeDrops(drops))
	return drops, d.emit(d.warning("left out of " + d.rec.ID + ": " + describeDrops(drops)))
}

// dropOutOfScope drops every change outside the brief's writes, and the other end of each move that this cuts in two.
func (d *delegation) dropOutOfScope(ctx context.Context) error {
	drops, err := d.outOfScope(ctx)
	if err != nil || len(drops) == 0 {
		return err
	}
	var paths []string
	for _, one := range drops {
		paths = append(paths, one.Path)
		if one.From != "" {
			paths = append(paths, one.From)
		}
	}
	if _, err := d.noteDrops(drops...); err != nil {
		return err
	}
	return d.takeFiles(ctx, d.rec.Base, paths)
}

func (d *delegation) outOfScope(ctx context.Context) (drops []drop, err error) {
	changes, err := d.changes(ctx)
	scope := d.scope()
	changes = slices.DeleteFunc(changes, func(c workspace.Change) bool { return scope.Allows(c.Path) })
	if err != nil || len(changes) == 0 {
		return nil, err
	}
	renames, err := d.repo.Renames(ctx, d.rec.Base, d.rec.Tree)
	moved := map[string]bool{}
	for _, rename := range renames {
		if !scope.Allows(rename.From) || !scope.Allows(rename.To) {
			drops = append(drops, drop{Path: rename.To, From: rename.From, Why: whyOutOfScope})
			moved[rename.From] = true
			moved[rename.To] = true
		}
	}
	for _, c := range changes {
		if !moved[c.Path] {
			drops = append(drops, drop{Path: c.Path, Why: whyOutOfScope})
		}
	}
	return drops, err
}

// dropOutput puts back files that the checks rewrite on every run, and reports those that the implementer had changed in written.
func (d *delegation) dropOutput(ctx context.Context, written workspace.Tree, paths []string) error {
	changes, err := d.repo.Changes(ctx, d.rec.Base, written)
	if err != nil {
		return err
	}
	var drops []drop
	for _, c := range changes {
		if slices.Contains(paths, c.Path) {
			drops = append(drops, drop{Path: c.Path, Why: whyRewritten})
		}
	}
	if _, err := d.noteDrops(drops...); err != nil {
		return err
	}
	return d.takeFiles(ctx, d.rec.Base, paths)
}

// dropStrays looks for what commands wrote in a copy of the work that no snapshot takes, and returns what is new.
func (j *Job) dropStrays(ctx context.Context, private *workspace.Copy) ([]drop, error) {
	d := j.delegation
	deleted, err := d.repo.Deletions(ctx, d.rec.Base, d.rec.Tree)
	if err != nil {
		return nil, err
	}
	// Outside the brief's writes, an ignored path is taken for build output, unless a deleted file may have gone there.
	strays, err := private.Strays(ctx, j.began, func(path string) bool { return len(deleted) > 0 || d.scope().Reaches(path) })
	if err != nil {
		return nil, err
	}
	var drops []drop
	for _, path := range strays {
		why := whyIgnored
		if d.repo.Withheld().Refuses(path) {
			why = whySecret
		}
		drops = append(drops, drop{Path: path, Why: why})
	}
	return d.noteDrops(drops...)
}

// dropFlags returns the drops without which the change may lose something, for the reviewer to rule on.
func (d *delegation) dropFlags(ctx context.Context) (flags []flag, err error) {
	if len(d.rec.Dropped) == 0 {
		return nil, nil
	}
	for _, one := range d.rec.Dropped {
		if one.From != "" || one.Why == whySecret {
			flags = append(flags, flag{Text: one.String() + ": dropped; confirm only if the change is whole, and loses nothing, without it"})
		}
	}
	deleted, err := d.repo.Deletions(ctx, d.rec.Base, d.rec.Tree)
	if len(deleted) > 0 {
		const format = "%s: deleted, while %s was dropped; confirm only if it is to be deleted, not moved"
		flags = append(flags, flag{Text: fmt.Sprintf(format, list(deleted), describeDrops(d.rec.Dropped))})
	}
	return flags, err
}

// Why a write is not part of a change. Both models and the user read these.
const (
	whyOutOfScope = "outside writes"
	whyIgnored    = "ignored by git"
	whySecret     = "a secret file"
	whyRewritten  = "the checks rewrite it on every run"
)

func (d drop) String() string {
	if d.From != "" {
		return fmt.Sprintf("the move of %s to %s (%s)", d.From, d.Path, d.Why)
	}
	return fmt.Sprintf("%s (%s)", d.Path, d.Why)
}

func describeDrops(drops []drop) string {
	items := make([]string, len(drops))
	for i, one := range drops {
		items[i] = one.String()
	}
	return list(items)
}

func droppedNote(drops []drop) string {
	if len(drops) == 0 {
		return ""
	}
	return "\n\nThese changes were dropped first, because the brief does not let you make them: " + describeDrops(drops)
}
