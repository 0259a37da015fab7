package session

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"strings"

	"bungyo/internal/agent"
	"bungyo/internal/config"
	"bungyo/internal/event"
	"bungyo/internal/role/committer"
	"bungyo/internal/session/input"
	"bungyo/internal/store"
)

// Commit commits the session's landed changes, and nothing else, and returns the commit's
// id. If the message is empty, the scout's model writes one, and the user is shown it first.
func (s *Session) Commit(ctx context.Context, message string) (hash string, err error) {
	if s.options.Branch != "" {
		return "", fmt.Errorf("nothing to commit: session %s commits each change on branch %s", s.ID(), s.options.Branch)
	}
	err = s.withSettled(ctx, func(p parts) (err error) {
		if message = strings.TrimSpace(message); message == "" {
			if message, err = s.proposeMessage(ctx, p); err != nil {
				return err
			}
		}
		hash, err = p.manager.Commit(ctx, message)
		return err
	})
	return hash, err
}

// proposeMessage returns the model's message if the user takes it, or the user's own in its place.
func (s *Session) proposeMessage(ctx context.Context, p parts) (string, error) {
	tree, files, err := p.manager.Uncommitted(ctx)
	if err != nil {
		return "", err
	}
	if err := s.learnSecrets(ctx); err != nil {
		return "", err
	}
	s.budget.renew()
	message, err := s.writeMessage(ctx, p, rand.Text(), committer.Change{Tree: tree, Files: files})
	if err != nil {
		return "", fmt.Errorf("no commit message was written, so give your own: %w", err)
	}
	ask := s.ask()
	if ask == nil {
		return message, s.stream.emit(event.Origin{}.From(event.Notice{Text: message}))
	}
	decision, err := ask(ctx, event.Prompt{Kind: event.AskCommit, Title: "Commit with this message?", Detail: message})
	switch {
	case err != nil:
		return "", err
	case !decision.Yes:
		return "", input.ErrNotCommitted
	case decision.Text != "":
		return decision.Text, nil
	}
	return message, nil
}

// writeMessage has the scout's model word a change, of which the caller gives the diff.
func (s *Session) writeMessage(ctx context.Context, p parts, conversation string, change committer.Change) (string, error) {
	const subjects = 15
	var paths []string
	for _, file := range change.Files {
		paths = append(paths, file.Path)
	}
	requests, requestsErr := recorded[event.Request](s.history(), store.Filter{})
	for _, request := range requests {
		change.Words = append(change.Words, request.Text)
	}
	var subjectsErr, instructionsErr error
	change.Subjects, subjectsErr = s.repo.RecentSubjects(ctx, subjects)
	change.Instructions, instructionsErr = p.checkout.Conventions(ctx, paths)
	transcript, err := p.runtime.Conversation("commit."+conversation, event.Origin{Role: event.Scout})
	cfg := s.Config()
	if err := cmp.Or(requestsErr, subjectsErr, instructionsErr, err, cfg.RequireKeys(cfg.Scout)); err != nil {
		return "", err
	}
	writer := committer.Writer{Codex: s.codex, Model: agent.Model{Name: cfg.Scout.Name, Effort: cfg.Scout.Effort}}
	if cfg.Scout.Provider != config.Codex {
		s.describe(ctx, cfg.Scout)
		writer = committer.Writer{Model: s.connect(cfg, cfg.Scout)}
	}
	message, err := committer.Write(ctx, writer, transcript, change)
	if err == nil && message == "" {
		err = errors.New("the model's reply was empty")
	}
	return s.secrets.Redact(message), err
}
