package delegation

import (
	"cmp"
	"context"
	"slices"

	"bungyo/internal/base/lazy"
	"bungyo/internal/event"
	"bungyo/internal/repo/check"
	"bungyo/internal/repo/workspace"
)

// This file follows what happens to the user's checkout during a session.

const (
	seenKey = "checkout/seen" // a workspace.Tree: the user's files when a request last ended
	moveKey = "checkout/move" // a move
)

const noHistoryNote = "\n[Git here is not the user's: this copy has none of their history.]"

var conflictMarker = lazy.Regexp(`(?m)^(<{7}|>{7}) `)

// A move is where the latest approved command of the orchestrator's took the checkout.
type move struct {
	To workspace.Position `json:"to"`
	// Open names the delegations that were open, and could have landed before it.
	Open []string `json:"open"`
}

// Describe returns one line on the checkout's branch and state.
func (m *Manager) Describe(ctx context.Context) string { return m.options.Repo.Describe(ctx) }

// MarkSeen notes the user's files as they are at the end of a request.
func (m *Manager) MarkSeen(ctx context.Context) error {
	tree, err := m.options.Repo.Snapshot(ctx)
	if err != nil {
		return err
	}
	return m.options.Runtime.Emit(event.Save(seenKey, tree))
}

// ChangedSince returns the user's files that have changed since [Manager.MarkSeen], if that is still known.
func (m *Manager) ChangedSince(ctx context.Context) ([]string, error) {
	seen, err := event.Restore[workspace.Tree](m.options.Runtime.Record, seenKey)
	if err != nil || seen == "" {
		return nil, err
	}
	now, err := m.options.Repo.Snapshot(ctx)
	if err != nil {
		return nil, err
	}
	changes, _ := m.options.Repo.Changes(ctx, seen, now) // the older snapshot may have expired
	return workspace.Paths(changes), ctx.Err()
}

// following runs a command in the checkout that the user has approved. Open work follows it to wherever it leads.
func (m *Manager) following(ctx context.Context, run func() error) error {
	repo := m.options.Repo
	last, err := event.Restore[move](m.options.Runtime.Record, moveKey)
	if err != nil {
		return err
	}
	before := repo.Position(ctx)
	var next move
	for _, s := range m.Summaries() {
		if s.State.Open() && m.departure(ctx, s, last, before) == "" {
			next.Open = append(next.Open, s.ID)
		}
	}
	err = run()
	next.To = repo.Position(ctx)
	if next.To == before || len(next.Open) == 0 {
		return err
	}
	return cmp.Or(err, m.options.Runtime.Emit(event.Save(moveKey, next)))
}

// departure says how a position differs from the one that a delegation is meant for, or is "".
func (m *Manager) departure(ctx context.Context, s Summary, last move, now workspace.Position) string {
	repo := m.options.Repo
	if slices.Contains(last.Open, s.ID) && repo.Departure(ctx, last.To, now) == "" {
		return ""
	}
	return repo.Departure(ctx, s.position, now)
}

// departure returns where the checkout is, and how that differs from where the work may land.
func (d *delegation) departure(ctx context.Context) (now workspace.Position, departure string, err error) {
	now = d.repo.Position(ctx)
	if d.options.NoApply { // nothing is written there
		return now, "", nil
	}
	last, err := event.Restore[move](d.options.Runtime.Record, moveKey)
	if err != nil {
		return now, "", err
	}
	departure = d.manager.departure(ctx, d.rec.summary(), last, now)
	return now, departure, ctx.Err()
}

// markerFlags names the changed files that still have conflict markers, which a diff need not show.
func (d *delegation) markerFlags(files []check.FileVersions) (flags []flag) {
	for _, f := range files {
		before, after := len(conflictMarker().FindAll(f.Old, -1)), len(conflictMarker().FindAll(f.New, -1))
		resolving := after < before || d.rec.Position.Operation != ""
		if after > 0 && resolving {
			flags = append(flags, flag{Text: f.Path + ": still has conflict markers"})
		}
	}
	return flags
}
