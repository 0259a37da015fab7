package session

import (
	"fmt"
	"slices"
	"strings"
	"sync"

	"bungyo/internal/agent/ledger"
	"bungyo/internal/event"
	"bungyo/internal/secret"
	"bungyo/internal/store"
)

// A stream is the one way for events to reach the record and the front end.
type stream struct {
	secrets *secret.Set
	watch   *ledger.Watch
	sink    func(event.Event)
	relayed bool     // marks each request as relayed
	warned  sync.Map // the texts that warnOnce has given

	mu     sync.Mutex
	record *store.Session // nil until the session is stored, and in one that is open only to try
	// landings is what has landed since they were last taken.
	landings []event.Landed
	// partial is the end of the streamed text, held back because it may be the start of a secret.
	partial   string
	streaming event.Origin // who wrote it
}

func (s *stream) emit(events ...event.Event) error {
	if len(events) == 0 {
		return nil
	}
	events = slices.Clone(events)
	for _, e := range events {
		s.noteMadeUp(e)
	}
	for i := range events {
		if request, ok := events[i].Body.(event.Request); ok {
			request.Relayed = request.Relayed || s.relayed
			events[i].Body = request
		}
		var err error
		if events[i].Body, err = s.redact(events[i].Body); err != nil {
			return err
		}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, e := range events { // not over the warnings that it adds
		for _, warning := range s.watch.Observe(e) {
			events = append(events, event.Origin{}.From(warning))
		}
	}
	if slices.ContainsFunc(events, func(e event.Event) bool { return !e.Transient() }) {
		if s.record == nil {
			return store.ErrBusy
		}
		if err := s.record.Append(events...); err != nil {
			return fmt.Errorf("saving the session: %w", err)
		}
	}
	for _, e := range events {
		if landed, ok := e.Body.(event.Landed); ok && !landed.Redone { // a redo is no part of a run
			s.landings = append(s.landings, landed)
		}
		s.showWhole(e)
	}
	return nil
}

// warn is for callers that cannot return an error. If the record cannot be written, the next event says so.
func (s *stream) warn(text string) { _ = s.emit(event.Warning(text)) }

func (s *stream) warnOnce(text string) {
	if _, again := s.warned.LoadOrStore(text, true); !again {
		s.warn(text)
	}
}

// noteMadeUp takes the fake credentials in a model's calls, such as those in a test that it writes.
func (s *stream) noteMadeUp(e event.Event) {
	if m, ok := e.Body.(event.Message); ok && m.From == event.Assistant {
		for _, call := range m.Calls {
			s.secrets.MadeUp(call.Input)
		}
	}
}

// showWhole passes on an event, and streamed text only in whole words, so that it can be redacted.
func (s *stream) showWhole(e event.Event) {
	const longestWord = 8 << 10
	switch body := e.Body.(type) {
	case event.Delta:
		if body.Reset {
			s.partial = ""
		}
		text := s.partial + body.Text
		words := strings.TrimRightFunc(text, func(r rune) bool { return r > ' ' && r <= '~' })
		if len(text)-len(words) > longestWord {
			words = text
		}
		s.partial = text[len(words):]
		s.streaming = e.Origin
		body.Text = s.secrets.Redact(words)
		if body == (event.Delta{}) {
			return
		}
		e.Body = body
	case event.Answer, event.Message:
		if s.partial != "" && e.Origin == s.streaming {
			s.showLocked(s.streaming.From(event.Delta{Text: s.secrets.Redact(s.partial)}))
			s.partial = ""
		}
	}
	s.showLocked(e)
}

// show passes on an event that could not be stored.
func (s *stream) show(e event.Event) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.showLocked(e)
}

func (s *stream) showLocked(e event.Event) {
	if _, internal := e.Body.(event.Checkpoint); !internal && s.sink != nil {
		s.sink(e)
	}
}

func (s *stream) takeLandings() []event.Landed {
	s.mu.Lock()
	defer s.mu.Unlock()
	landings := s.landings
	s.landings = nil
	return landings
}

// redact clears a body of known secrets. A transcript has done that for its
// messages, which must stay as the model had them.
func (s *stream) redact(body event.Body) (event.Body, error) {
	switch body.(type) {
	case event.Message, event.Usage, event.Delta:
		return body, nil
	}
	data, err := event.Marshal(body)
	if err != nil {
		return nil, err
	}
	if clean := s.secrets.Redact(string(data)); clean != string(data) {
		return event.Unmarshal(body.Type(), []byte(clean))
	}
	return body, nil
}
