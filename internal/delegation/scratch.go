package delegation

import (
	"context"

	"bungyo/internal/agent"
	"bungyo/internal/agent/tools"
	"bungyo/internal/event"
)

// A Scratch is a throwaway copy of the head that lasts from one command to the next.
// It is made when the first command runs, and is not safe for concurrent use.
type Scratch struct {
	manager *Manager
	bench   bench
}

// Scratch returns a throwaway copy, which the caller must close.
func (m *Manager) Scratch() *Scratch { return &Scratch{manager: m} }

// Run runs a command in the copy.
func (s *Scratch) Run(ctx context.Context, origin event.Origin, args tools.RunArgs, logs *tools.Logs) (agent.Result, error) {
	return s.manager.runOn(ctx, &s.bench, origin, args, logs)
}

// Close ends what runs in the copy, and throws that away.
func (s *Scratch) Close() { s.bench.close("") }
