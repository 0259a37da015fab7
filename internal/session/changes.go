package session

import (
	"context"
	"errors"

	"bungyo/internal/event"
	"bungyo/internal/repo/workspace"
)

// Diff returns the session's changes that have landed or are still open.
func (s *Session) Diff(ctx context.Context) (diff string, err error) {
	if err := s.learnSecrets(ctx); err != nil {
		return "", err
	}
	err = s.withParts(func(p parts) (err error) {
		diff, err = p.manager.Diff(ctx)
		return err
	})
	return diff, err
}

// FileDiffs returns both versions of each file that changes, redacted, and hunks with no context.
// With no spans, it compares the trees that [Session.Diff] does.
func (s *Session) FileDiffs(ctx context.Context, spans []event.Span) (files []workspace.FileDiff, err error) {
	if spans == nil {
		err = s.withParts(func(p parts) error {
			spans = p.manager.Spans()
			return nil
		})
	}
	for _, span := range spans {
		if span.From == "" {
			return nil, errors.New("the record does not name this diff's trees")
		}
		diffs, err := s.repo.Diff(ctx, span.From, span.To, 0)
		if err != nil {
			return nil, err
		}
		for _, diff := range diffs {
			s.redactEach(&diff.Old, &diff.New, &diff.Hunks, &diff.Decoded)
			files = append(files, diff)
		}
	}
	return files, err
}

// Undo takes back a landed change, and nothing else: the latest, if id is "".
func (s *Session) Undo(ctx context.Context, id string) error {
	return s.withParts(func(p parts) error { return p.manager.Undo(ctx, id) })
}

// Redo puts back what an undo took back: that of the latest undo, if id is "".
func (s *Session) Redo(ctx context.Context, id string) error {
	return s.withParts(func(p parts) error { return p.manager.Redo(ctx, id) })
}

// Compact starts the orchestrator's conversation afresh from a digest.
func (s *Session) Compact(ctx context.Context) error {
	if err := s.learnSecrets(ctx); err != nil {
		return err
	}
	return s.withParts(func(p parts) error {
		o, err := s.orchestrator(p)
		if err != nil {
			return err
		}
		return o.Compact(ctx)
	})
}
