// Package agent is the one model loop that every role runs.
//
// It guarantees that the record of a conversation only grows, that each step is on record
// before the next begins, that every attempt at a request is paid from the
// budget, and that nothing but a complete reply is kept or acted on. All of a
// conversation's state is in its transcript, so one that was interrupted goes on
// from where it stopped. What a role does with a turn is up to its own package.
package agent

import (
	"context"
	"fmt"
	"time"

	"bungyo/internal/access"
	"bungyo/internal/agent/ledger"
	"bungyo/internal/base/disk"
	"bungyo/internal/event"
	"bungyo/internal/llm"
)

// A Runtime is what all the conversations of a session share.
type Runtime struct {
	Record event.Record
	Emit   event.Emitter
	Ledger *ledger.Ledger
	Prices *ledger.Prices
	// Redact removes known secrets from what a model is about to be told.
	Redact func(string) string
	// MoreBudget reports whether the budget was raised after cause stopped a request.
	MoreBudget func(ctx context.Context, cause error) bool
	// Unheard reports whether the user has said something that the orchestrator has not been given. That may be "stop".
	Unheard func() bool
	// CommandTimeout is the longest that a command may run.
	CommandTimeout time.Duration
	// Gate is the way to all that is beyond the sandbox.
	Gate *access.Gate
	// CacheKey sets this repository's cached prefixes apart.
	CacheKey string
	// Dirs are where the record and the private copies are kept.
	Dirs []string
}

// A Model is a model as a role uses it.
type Model struct {
	Client   llm.Client
	Provider string
	Name     string
	Effort   string
	Fallback string
	Traits   llm.Traits
	// Cheap asks for the half-price tier.
	Cheap bool
	// Fast asks for the tier that is quicker and costs more.
	Fast bool
	// Pace is nil unless other sessions use the provider too.
	Pace *Pace
}

// Notify shows one of bungyo's own status lines.
func (rt *Runtime) Notify(origin event.Origin, format string, args ...any) error {
	return rt.Emit(origin.From(event.Notice{Text: fmt.Sprintf(format, args...)}))
}

// Show passes a transient event to the front end. Those are not stored, so it cannot fail.
func (rt *Runtime) Show(origin event.Origin, body event.Body) {
	_ = rt.Emit(origin.From(body))
}

// CheckSpace fails if the disk of one of the runtime's directories is full. A reply could
// not then be stored, and a command that failed would say nothing about the code.
func (rt *Runtime) CheckSpace() error { return disk.CheckSpace(rt.Dirs...) }
