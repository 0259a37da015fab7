package session

import (
	"cmp"
	"context"

	"bungyo/internal/event"
)

// Steer passes the user's words to the orchestrator's next turn, in this run or the next.
func (s *Session) Steer(text string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.steers = append(s.steers, text)
}

func (s *Session) takeSteers() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	steers := s.steers
	s.steers = nil
	return steers
}

// ask returns the way to ask the user one thing at a time, or nil if there is no user.
func (s *Session) ask() event.Asker {
	if s.options.Ask == nil {
		return nil
	}
	return func(ctx context.Context, p event.Prompt) (event.Decision, error) {
		s.asking.Lock()
		defer s.asking.Unlock()
		if ctx.Err() != nil {
			return event.Decision{}, ctx.Err()
		}
		p.Title = s.secrets.Redact(p.Title)
		p.Always = s.secrets.Redact(p.Always)
		p.Text = s.secrets.Redact(p.Text)
		p.Detail = s.secrets.Redact(p.Detail)
		decision, err := s.options.Ask(ctx, p)
		return decision, cmp.Or(ctx.Err(), err)
	}
}

// unheard reports whether the user has said something that the orchestrator has not been given.
func (s *Session) unheard() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return len(s.steers) > 0
}
