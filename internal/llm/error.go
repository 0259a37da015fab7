package llm

import (
	"context"
	"errors"
	"time"
)

// A Fault is a kind of [Error]. It decides what the caller does next.
type Fault string

// The faults.
const (
	// Transient is overload, a rate limit, or a connection or stream that broke or stalled.
	Transient Fault = "transient"
	// Account is a key that is refused, or an account with no credit or access.
	Account Fault = "account"
	// UnknownModel is a model that the provider does not have.
	UnknownModel Fault = "unknown_model"
	// TooLong is a prompt that does not fit the model's window.
	TooLong Fault = "too_long"
	// Blocked is a request that the provider's usage policy forbids. Package provider makes it a [Refused] reply.
	Blocked Fault = "blocked"
	// Invalid is any other request that the provider rejects.
	Invalid Fault = "invalid"
)

// An Error is a provider's failure to answer.
type Error struct {
	Fault Fault
	// Message names the provider, the cause and the remedy.
	Message string
	// Cause is Message without the remedy, for a caller that will itself try again.
	Cause string
	// RetryAfter is the wait that the provider asked for, or 0.
	RetryAfter time.Duration
	// Pending is set if the request's batch can still be collected. Otherwise
	// it is gone, and the next attempt must leave [Request.Pending] empty.
	Pending bool
}

func (e *Error) Error() string { return e.Message }

// StillPending reports whether a batch can still be collected after this error. It can after an interrupt.
func StillPending(err error) bool {
	if failure, ok := errors.AsType[*Error](err); ok {
		return failure.Pending
	}
	return err != nil
}

// Sleep waits for d, or until ctx ends.
func Sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
