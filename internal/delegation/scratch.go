package delegation

import (
	"context"

	"bungyo/internal/agent"
	"bungyo/internal/agent/tools"
	"bungyo/internal/event"
	"bungyo/internal/repo/workspace"
)

// A Scratch is a throwaway copy of the head that lasts from one command to the next.
// It is made when the first command runs, and is not safe for concurrent use.
type Scratch struct {
	manager *Manager
	copy    *workspace.Copy
}

// Scratch returns a throwaway copy, which the caller must close.
func (m *Manager) Scratch() *Scratch { return &Scratch{manager: m} }

// Run runs a command in the copy.
func (s *Scratch) Run(ctx context.Context, origin event.Origin, args tools.RunArgs, logs *tools.Logs) (agent.Result, error) {
	if s.copy == nil {
		private, err := s.manager.Copy(ctx, "")
		if err != nil {
			return agent.Result{}, err
		}
		private.SetOut(s.manager.sharedOut())
		s.copy = private
	}
	return s.manager.options.Shell.Run(ctx, s.copy, origin, args, logs)
}

// Close throws the copy away.
func (s *Scratch) Close() {
	if s.copy != nil {
		s.copy.Release()
	}
}
