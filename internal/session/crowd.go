package session

import (
	"cmp"
	"errors"
	"runtime"
	"slices"

	"bungyo/internal/agent"
	"bungyo/internal/agent/ledger"
	"bungyo/internal/event"
	"bungyo/internal/sandbox"
	"bungyo/internal/store"
)

// A Crowd is what sessions that run side by side share: the machine's cores, and their waits for a provider.
type Crowd struct {
	pace  *agent.Pace
	cores *sandbox.Cores
}

// NewCrowd returns a crowd for this machine.
func NewCrowd() Crowd { return Crowd{&agent.Pace{}, sandbox.NewCores(runtime.GOMAXPROCS(0))} }

// A Standing is how far a session has come. It is zero for one that does not exist.
type Standing struct {
	Exists, Requested bool
	// Request is the text of the first request.
	Request string
	// Result is that of the last run, unless that was killed.
	Result event.Result
	// Bill includes the requests that were in flight at a kill.
	Bill event.Bill
	// OwedUSD is the most that its batches which are not yet collected can cost.
	OwedUSD float64
}

// Standing reads a session's standing. The id may be "".
func (a *Archive) Standing(id string) (s Standing, err error) {
	info, err := a.Store.Find(id)
	if errors.Is(err, store.ErrNotFound) {
		return Standing{Bill: ledger.Sum(nil)}, nil
	} else if err != nil {
		return s, err
	}
	record := history{a.Store, info.ID}
	events, err := record.Events(event.Start{}.Type(), event.Said{}.Type(), event.Request{}.Type(), event.Result{}.Type())
	usage, usageErr := record.Events(event.Usage{}.Type())
	lost, lostErr := agent.LostRequests(record)
	owed, owedErr := agent.OwedUSD(record)
	s = Standing{Exists: true, Bill: ledger.Sum(slices.Concat(usage, lost)), OwedUSD: owed}
	for _, e := range events {
		request, isRequest := e.Body.(event.Request)
		_, isSaid := e.Body.(event.Said)
		s.Requested = s.Requested || isRequest || isSaid
		s.Request = cmp.Or(s.Request, request.Text)
		s.Result, _ = e.Body.(event.Result)
	}
	return s, errors.Join(err, usageErr, lostErr, owedErr)
}
