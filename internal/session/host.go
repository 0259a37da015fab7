package session

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"bungyo/internal/config"
	"bungyo/internal/event"
	"bungyo/internal/orchestrator"
	"bungyo/internal/store"
)

// A Host is one run of a session whose orchestrator is another agent. Calls at its
// desk may overlap.
type Host struct {
	*orchestrator.Desk
	session *Session
	began   time.Time
}

// OpenHost begins a run, and puts the session's delegations on the desk. The desk
// outlasts the run, because it knows what the other agent has been shown.
func OpenHost(ctx context.Context, options Options, desk *orchestrator.Desk) (*Host, error) {
	s, err := Open(ctx, options)
	if err != nil {
		return nil, err
	}
	h := &Host{desk, s, time.Now()}
	if err := h.begin(ctx); err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return h, nil
}

func (h *Host) begin(ctx context.Context) (err error) {
	s, cfg := h.session, h.session.Config()
	if s.ID() != "" {
		if info, err := s.store.Find(s.ID()); err != nil || !info.Hosted {
			return cmp.Or(err, fmt.Errorf("session %s was not served over MCP; `bungyo resume %[1]s` goes on with it", s.ID()))
		}
	}
	if err := s.begin(ctx, map[event.Role]config.Model{event.Scout: cfg.Scout, event.Implementer: cfg.Implementer}); err != nil {
		return err
	}
	if h.Manager, err = s.manager(h.Limit); err == nil {
		h.Scout = s.scout(cfg)
	}
	return err
}

// Prepare readies a call that needs these roles, or says what would stop it.
func (h *Host) Prepare(ctx context.Context, roles ...event.Role) error {
	s := h.session
	if err := s.learnSecrets(ctx); err != nil || len(roles) == 0 { // the other agent may have written a secret file since
		return err
	}
	models := map[event.Role]config.Model{}
	for _, role := range roles {
		models[role] = s.models()[role]
	}
	return s.check(models)
}

// End closes the run, and frees the session for other commands. failure is what
// stopped its last call, if anything did. No call may be under way.
func (h *Host) End(ctx context.Context, failure error) error {
	patches, err := h.SaveOpen(context.WithoutCancel(ctx))
	result := event.Result{Status: event.Done, Patches: patches}
	var open []string
	for _, s := range h.Summaries() {
		if s.State.Open() {
			open = append(open, s.ID)
		}
	}
	if failure != nil {
		result.Status, result.Reason, result.Outage = classify(ctx, failure)
	} else if len(open) > 0 {
		result.Status, result.Reason = event.Interrupted, "waiting for the host to finish "+strings.Join(open, ", ")
	}
	h.Close()
	h.session.finish(result, h.began)
	return errors.Join(err, h.session.Close())
}

// LastHosted returns the repository's latest session that was served over MCP, is
// not running and has this delegation, or "".
func LastHosted(ctx context.Context, options Options, delegation string) (string, error) {
	const recent = 100
	s, err := Open(ctx, options)
	if err != nil {
		return "", err
	}
	defer s.Close()
	sessions, err := s.Sessions(recent)
	for _, info := range slices.DeleteFunc(sessions, func(i store.Info) bool { return !i.Hosted || i.Status == store.Running }) {
		if events, err := s.store.Events(info.ID, store.Filter{Delegation: delegation, Last: 1}); err != nil || len(events) > 0 {
			return info.ID, err
		}
	}
	return "", err
}
