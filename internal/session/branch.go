package session

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"strings"

	"bungyo/internal/base/text"
	"bungyo/internal/event"
	"bungyo/internal/repo/workspace"
	"bungyo/internal/role/committer"
	"bungyo/internal/store"
)

// branchKey names the checkpoint of a session's [workspace.Branch].
const branchKey = "branch"

// FinishedTrailer is in the message of a branch's tip once a request with an [Options.Trailer] is done.
const FinishedTrailer = workspace.FinishedTrailer

// openBranch puts the files of the session's branch, if it has one, in place of the user's.
func (s *Session) openBranch(ctx context.Context) error {
	b, err := event.Restore[workspace.Branch](s.history(), branchKey)
	if err != nil {
		return err
	}
	name := cmp.Or(s.options.Branch, b.Name)
	switch {
	case name == "":
		return nil
	case s.options.NoApply:
		return errors.New("--no-apply leaves a patch, and --branch a commit; choose one")
	case b.Name == "" && s.hasRecorded(event.Start{}):
		return fmt.Errorf("session %s works on your files, and cannot move to a branch; start a new run with --branch", s.ID())
	case name != b.Name && len(b.Commits) > 0:
		return fmt.Errorf("session %s has committed on branch %s; leave out --branch, or start a new run", s.ID(), b.Name)
	}
	b.Name = name
	b.Start = cmp.Or(b.Start, s.options.From)
	b.NoHooks = b.NoHooks || s.options.NoHooks
	b.Trailer = cmp.Or(s.options.Trailer, b.Trailer)
	save := s.saveBranch
	if s.options.OnlyToTry {
		save = nil
	}
	repo, err := s.repo.OnBranch(ctx, b, withoutKeys(s.config, s.options.Env), save) // hooks may run what a model wrote
	if err != nil {
		return err
	}
	s.repo = repo
	s.options.Branch = name
	return nil
}

func (s *Session) saveBranch(b workspace.Branch) error {
	for _, commit := range b.Commits {
		if commit.Formatted != commit.Change.To { // its delegation keeps the others
			if err := s.repo.Keep(s.ID(), commit.Formatted); err != nil {
				return err
			}
		}
	}
	return s.stream.emit(event.Save(branchKey, b))
}

// landOnBranch commits a change. If a hook refuses, that may be for the message, so a second one is tried.
func (s *Session) landOnBranch(ctx context.Context, p parts, change workspace.Span) (err error) {
	if change.From == change.To { // the branch has gained the same change meanwhile
		return nil
	}
	refusal := ""
	for range 2 {
		var message string
		if message, err = s.branchMessage(ctx, p, change, refusal); err != nil {
			return err
		}
		if err = s.repo.LandCommit(ctx, change, message); !errors.Is(err, workspace.ErrHookRefused) {
			return err
		}
		refusal = fmt.Sprintf("The message was %q, and %v", message, err)
	}
	return err
}

// branchMessage returns the message for a change. Reviewed work is not held up for it: with no model's, the request serves.
func (s *Session) branchMessage(ctx context.Context, p parts, span workspace.Span, refusal string) (string, error) {
	const contextLines, longestSubject = 3, 72
	files, err := s.repo.Diff(ctx, span.From, span.To, contextLines)
	if err != nil {
		return "", err
	}
	// After a kill the same conversation goes on, so that the message is paid for once.
	conversation := fmt.Sprintf("%.8x", sha256.Sum256([]byte(string(span.From+span.To)+refusal)))
	message, err := s.writeMessage(ctx, p, conversation, committer.Change{Tree: span.To, Files: files, Refusal: refusal})
	if err == nil || ctx.Err() != nil {
		return message, err
	}
	subject := "Apply a reviewed change"
	if last, _ := recorded[event.Request](s.history(), store.Filter{Last: 1}); len(last) > 0 {
		line, _, _ := strings.Cut(strings.TrimSpace(event.Typed(last[0].Text)), "\n")
		subject = cmp.Or(text.Head(text.Printable(line), longestSubject), subject)
	}
	return subject, s.stream.emit(event.Warning("no commit message was written, so the request is its subject: " + err.Error()))
}
