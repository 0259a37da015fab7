package session

import (
	"context"
	"encoding/json"
	"slices"

	"bungyo/internal/event"
	"bungyo/internal/store"
)

// A history reads one session's record. It implements [event.Record].
type history struct {
	store *store.Store
	id    string
}

func (s *Session) history() history { return history{s.store, s.ID()} }

func (h history) Events(types ...string) ([]event.Event, error) {
	return h.store.Events(h.id, store.Filter{Types: types})
}

func (h history) Messages(conversation string) ([]event.Message, error) {
	return recorded[event.Message](h, store.Filter{Conversation: conversation})
}

func (h history) Checkpoints(prefix string) (map[string]json.RawMessage, error) {
	return h.store.Checkpoints(h.id, prefix)
}

// recorded returns the bodies of one type among the events that a filter selects.
func recorded[B event.Body](h history, f store.Filter) (bodies []B, err error) {
	var kind B
	f.Types = []string{kind.Type()}
	events, err := h.store.Events(h.id, f)
	for _, e := range events {
		bodies = append(bodies, e.Body.(B))
	}
	return bodies, err
}

// hasRecorded reports whether an event of this type is on record, or may be.
func (s *Session) hasRecorded(kind event.Body) bool {
	found, err := s.store.Events(s.ID(), store.Filter{Types: []string{kind.Type()}, Last: 1})
	return len(found) > 0 || err != nil
}

// History returns the last of the stored events that a front end shows.
func (s *Session) History(last int) ([]event.Event, error) {
	return s.store.Events(s.ID(), store.Filter{Types: shownTypes(), Last: last})
}

// WholeHistory returns all of [Session.History], with the tool calls. It first learns the secrets, because the files of
// its diffs are read afresh.
func (s *Session) WholeHistory(ctx context.Context) ([]event.Event, error) {
	if !s.hasRecorded(event.Start{}) {
		return nil, nil
	}
	if err := s.learnSecrets(ctx); err != nil {
		return nil, err
	}
	return s.history().Events(append(shownTypes(), event.ToolUse{}.Type())...)
}

func shownTypes() (types []string) {
	for _, body := range []event.Body{
		event.Request{}, event.Answer{}, event.Notice{}, event.Question{}, event.Result{}, event.Brief{},
		event.Progress{}, event.Checks{}, event.Diff{}, event.Review{}, event.Landed{}, event.Undone{},
	} {
		types = append(types, body.Type())
	}
	return types
}

// Delegations returns the ids of the session's delegations, the oldest first.
func (s *Session) Delegations() ([]string, error) { return s.store.Delegations(s.ID()) }

// Record returns the events of a delegation: the latest, if it is "".
func (s *Session) Record(delegation string) ([]event.Event, error) {
	if delegation == "" {
		all, err := s.store.Delegations(s.ID())
		if len(all) == 0 {
			return nil, err
		}
		delegation = all[len(all)-1]
	}
	return s.store.Record(s.ID(), delegation)
}

// Sessions returns this repository's sessions, the most recently active first.
func (s *Session) Sessions(limit int) ([]store.Info, error) { return s.store.List(s.Root(), limit) }

// Requests returns what the user asked lately in this repository, oldest first.
func (s *Session) Requests() ([]string, error) {
	const sessions, each = 20, 100
	recent, err := s.Sessions(sessions)
	var requests []string
	for _, info := range slices.Backward(recent) {
		theirs, err := recorded[event.Request](history{s.store, info.ID}, store.Filter{Last: each})
		if err != nil {
			return nil, err
		}
		for _, request := range theirs {
			requests = append(requests, event.Typed(request.Text))
		}
	}
	return requests, err
}
