package session

import (
	"context"

	"bungyo/internal/delegation"
)

// ErrNothingLanded says that a session has no change in the user's tree to undo or commit.
var ErrNothingLanded = delegation.ErrNothingLanded

// Diff returns the session's changes that have landed or are still open.
func (s *Session) Diff(ctx context.Context) (diff string, err error) {
	if err := s.learnSecrets(ctx); err != nil {
		return "", err
	}
	err = s.withManager(func(m *delegation.Manager) (err error) {
		diff, err = m.Diff(ctx)
		return err
	})
	return diff, err
}

// Undo takes back a landed change, and nothing else: the latest, if id is "".
func (s *Session) Undo(ctx context.Context, id string) error {
	return s.withManager(func(m *delegation.Manager) error { return m.Undo(ctx, id) })
}

// Commit commits the session's landed changes, and nothing else, and returns the
// commit's id. An empty message is taken from the briefs.
func (s *Session) Commit(ctx context.Context, message string) (hash string, err error) {
	err = s.withManager(func(m *delegation.Manager) (err error) {
		hash, err = m.Commit(ctx, message)
		return err
	})
	return hash, err
}

// Compact starts the orchestrator's conversation afresh from a digest.
func (s *Session) Compact(ctx context.Context) error {
	if err := s.learnSecrets(ctx); err != nil {
		return err
	}
	return s.withManager(func(m *delegation.Manager) error {
		o, err := s.orchestrator(m)
		if err != nil {
			return err
		}
		return o.Compact(ctx)
	})
}
