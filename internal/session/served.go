package session

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"bungyo/internal/delegation"
	"bungyo/internal/event"
	"bungyo/internal/role/orchestrator"
	"bungyo/internal/store"
)

// Served is one run of a session whose orchestrator is another agent, the client. Its jobs may overlap.
type Served struct {
	session *Session
	parts   parts
	toolbox *orchestrator.Toolbox
	began   time.Time
}

// A ClientMemory is what another agent has been shown in one session. It outlasts a run.
type ClientMemory = orchestrator.Memory

// NewClientMemory returns the memory of an agent that has been shown nothing.
func NewClientMemory() *ClientMemory { return orchestrator.NewMemory() }

// OpenServed begins a run for an agent that takes results of at most limit bytes.
func OpenServed(ctx context.Context, options Options, memory *ClientMemory, limit int) (*Served, error) {
	s, err := Open(ctx, options)
	if err != nil {
		return nil, err
	}
	r := &Served{session: s, began: time.Now()}
	if r.parts, err = s.beginServed(ctx, limit); err != nil {
		return nil, errors.Join(err, s.Close())
	}
	r.toolbox = s.toolbox(r.parts, limit)
	r.toolbox.Memory = memory
	return r, nil
}

// beginServed begins a run in which another agent takes the orchestrator's place.
func (s *Session) beginServed(ctx context.Context, limit int) (parts, error) {
	if s.ID() != "" {
		if info, err := s.store.Find(s.ID()); err != nil || !info.Served {
			return parts{}, cmp.Or(err, fmt.Errorf("session %s was not served over MCP; `bungyo resume %[1]s` goes on with it", s.ID()))
		}
	}
	models := s.models()
	delete(models, event.Orchestrator)
	if err := s.begin(ctx, models); err != nil {
		return parts{}, err
	}
	if err := s.prepareModels(ctx, models); err != nil {
		return parts{}, err
	}
	return s.openParts(limit)
}

// ID returns the session's id.
func (r *Served) ID() string { return r.session.ID() }

// Bill returns what the session has cost so far.
func (r *Served) Bill() event.Bill { return r.session.Bill() }

// A ServedDelegation is where one of a served session's delegations stands. The turn of its call is the job that it last had.
type ServedDelegation = delegation.Summary

// Delegations returns the session's delegations, oldest first.
func (r *Served) Delegations() []ServedDelegation { return r.parts.manager.Summaries() }

// End closes the run, and frees the session for other commands. failure is what
// stopped its last job, if anything did. No job may be under way.
func (r *Served) End(ctx context.Context, failure error) error {
	manager := r.parts.manager
	patches, err := manager.SaveOpen(context.WithoutCancel(ctx))
	result := event.Result{Status: event.Done, Session: r.ID(), Patches: patches}
	var open []string
	for _, s := range manager.Summaries() {
		if s.State.Open() {
			open = append(open, s.ID)
		}
	}
	if failure != nil {
		fail(ctx, &result, failure)
	} else if len(open) > 0 {
		result.Status = event.Interrupted
		result.Reason = "waiting for the client to finish " + strings.Join(open, ", ")
	}
	manager.Close()
	r.session.conclude(result, r.began)
	return errors.Join(err, r.session.Close())
}

// LastServed returns the repository's latest session that was served over MCP, is
// not running and has this delegation, or "".
func LastServed(ctx context.Context, options Options, delegation string) (string, error) {
	const recent = 100
	s, err := Open(ctx, options)
	if err != nil {
		return "", err
	}
	defer s.Close()
	sessions, err := s.Sessions(recent)
	for _, info := range slices.DeleteFunc(sessions, func(i store.Info) bool { return !i.Served || i.Status == store.Running }) {
		if events, err := s.store.Events(info.ID, store.Filter{Delegation: delegation, Last: 1}); err != nil || len(events) > 0 {
			return info.ID, err
		}
	}
	return "", err
}
