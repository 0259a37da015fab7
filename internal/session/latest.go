package session

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"bungyo/internal/delegation"
	"bungyo/internal/event"
	"bungyo/internal/store"
)

// A Change is a kind of change for which the user need not name the session.
type Change int

// The kinds of change.
const (
	Committable Change = iota // a landing in the user's files that has not been undone
	Undoable                  // that, or work on a branch, or what a command did to the user's files
	Redoable                  // an undo that has not been redone
)

// ErrUnsettled says that a session was cut short in a landing, and that its record cannot be brought up to date.
var ErrUnsettled = errors.New("may have landed the last change")

var errNothingLanded = errors.New("there is no landed change in this repository")

// Latest returns the id of the repository's session that last made such a change. To undo a named delegation, it is the latest session.
// On the way it settles the sessions that were cut short in a landing, since one of those may be it.
func (s *Session) Latest(ctx context.Context, change Change, named string) (id string, err error) {
	sessions, err := s.Sessions(0)
	if change == Undoable && named != "" && len(sessions) > 0 {
		return sessions[0].ID, nil
	}
	var last time.Time
	for _, info := range sessions {
		if info.Updated.Before(last) {
			break
		}
		if err := s.settleOther(ctx, info); err != nil {
			return "", fmt.Errorf("session %s %w: %w; fix that, or name a session", info.ID, ErrUnsettled, err)
		}
		at, err := history{s.store, info.ID}.lastMade(change)
		if err != nil {
			return "", err
		}
		if at.After(last) {
			id, last = info.ID, at
		}
	}
	switch {
	case id != "" || err != nil:
		return id, err
	case change == Redoable:
		return "", delegation.ErrNothingToRedo
	}
	return "", errNothingLanded
}

func (s *Session) settleOther(ctx context.Context, info store.Info) error {
	if info.Status == event.Done || info.Status == store.Running {
		return nil
	}
	if unsettled, err := delegation.Unsettled(history{s.store, info.ID}); !unsettled {
		return err
	}
	options := s.options
	options.Resume = info.ID
	other, err := Open(ctx, options)
	if err != nil {
		return err
	}
	defer other.Close()
	return other.withParts(func(p parts) error { return p.manager.Settle(ctx) })
}

// lastMade returns when the session last made such a change, or the zero time.
func (h history) lastMade(change Change) (other time.Time, err error) {
	switch change {
	case Redoable:
		_, undone, err := delegation.LastRedoable(h)
		if errors.Is(err, delegation.ErrNothingToRedo) {
			return time.Time{}, nil
		}
		return cmp.Or(undone, time.Unix(0, 0)), err // older records lack the time
	case Undoable:
		other, err = delegation.LastRunOrRedo(h)
	case Committable:
		if onBranch, err := h.Checkpoints(branchKey); err != nil || len(onBranch) > 0 {
			return time.Time{}, err
		}
	}
	events, readErr := h.Events(event.Landed{}.Type(), event.Undone{}.Type())
	landings := map[string]time.Time{}
	for _, e := range events {
		if landed, ok := e.Body.(event.Landed); ok && landed.Patch == "" {
			landings[e.Delegation] = e.Time
		} else {
			delete(landings, e.Delegation)
		}
	}
	landings[""] = other
	return slices.MaxFunc(slices.Collect(maps.Values(landings)), time.Time.Compare), cmp.Or(err, readErr)
}
