package session

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"sync"

	"bungyo/internal/agent"
	"bungyo/internal/base/text"
	"bungyo/internal/event"
	"bungyo/internal/role/orchestrator"
	"bungyo/internal/secret"
	"bungyo/internal/session/input"
)

// An intake is what a session needs to put the user's words on record in the order in which they came.
type intake struct {
	mu sync.Mutex
	// running says that a run has made the repository's secrets known, and has not ended.
	running bool
	pauser  agent.Pauser
}

// Steer stores the user's words, and pauses the work so that the orchestrator hears them at once.
func (s *Session) Steer(words string) error {
	err := s.say(event.NewSaid(words))
	s.pauseIfUnheard()
	return err
}

// Queue stores the user's words for after the open request. A run with no input takes them up once that is answered.
func (s *Session) Queue(words string) error {
	said := event.NewSaid(words)
	said.Queued = true
	return s.say(said)
}

// HasQueued reports whether queued words wait.
func (s *Session) HasQueued() bool {
	waiting, _ := s.Waiting() // the next run reports a record that cannot be read
	return slices.ContainsFunc(waiting, func(said event.Said) bool { return said.Queued })
}

// Withdraw takes back the latest of the words that wait, and returns them. It returns "" if none wait.
func (s *Session) Withdraw() (string, error) {
	waiting, err := s.Waiting()
	if len(waiting) == 0 || err != nil {
		return "", err
	}
	latest := waiting[len(waiting)-1]
	return latest.Text, s.say(event.Said{ID: latest.ID, Withdrawn: true})
}

func (s *Session) pauseIfUnheard() bool {
	unheard := s.hasUnheard()
	if unheard {
		s.intake.pauser.Pause()
	}
	return unheard
}

// say is the one way in for words that the orchestrator is not given at once.
func (s *Session) say(said event.Said) error {
	s.intake.mu.Lock()
	defer s.intake.mu.Unlock()
	if err := s.create(); err != nil {
		return err
	}
	if !s.intake.running { // or a secret in the words would be stored as it is
		if _, err := s.repo.LearnSecrets(context.Background()); err != nil {
			return err
		}
	}
	return s.stream.emit(event.Origin{}.From(said))
}

// openIntake stores the words that wait at the start of a run. That includes its own message, which a kill must not lose.
func (s *Session) openIntake(ctx context.Context, in Input) (Input, error) {
	in, warnings, err := s.expand(ctx, in)
	if err != nil {
		return in, err
	}
	if s.secrets.Redact(in.Text) != in.Text {
		warnings = append(warnings, event.Warning("your message holds a credential, which the models see as "+
			secret.Placeholder+" and cannot write to a file; put it there yourself"))
	}
	s.intake.mu.Lock()
	defer s.intake.mu.Unlock()
	s.intake.running = true
	if err := s.stream.emit(warnings...); err != nil {
		return in, err
	}
	in, err = s.keepInit(in)
	isMessage := in.Review == nil && in.Command != input.Init && !s.options.Solo
	if err != nil || !isMessage {
		return in, err
	}
	in.Relayed = s.options.Relayed
	for i, file := range in.Attachments { // as text, since JSON's escapes could hide a secret
		in.Attachments[i].Text = s.secrets.Redact(file.Text)
	}
	events, err := orchestrator.Store(s.history(), in)
	if err != nil {
		return in, err
	}
	return in, s.stream.emit(events...)
}

func (s *Session) closeIntake() {
	s.intake.mu.Lock()
	defer s.intake.mu.Unlock()
	s.intake.running = false
}

// Waiting returns the user's unheard and queued words, oldest first.
func (s *Session) Waiting() ([]event.Said, error) {
	s.intake.mu.Lock()
	defer s.intake.mu.Unlock()
	return orchestrator.Waiting(s.history())
}

// hasUnheard takes a record that cannot be read to have unheard words, since they may be "stop".
// A model that works alone has no orchestrator to wait for.
func (s *Session) hasUnheard() bool {
	waiting, err := s.Waiting()
	mayHave := slices.ContainsFunc(waiting, event.Said.Unheard) || err != nil
	return mayHave && !s.options.Solo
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
		s.redactEach(&p.Title, &p.Always, &p.Text, &p.Detail)
		decision, err := s.options.Ask(ctx, p)
		return decision, cmp.Or(s.keepWords(p, decision), ctx.Err(), err)
	}
}

// keepWords stores an answer to a question, or the reason for a no.
func (s *Session) keepWords(p event.Prompt, decision event.Decision) error {
	said := event.NewSaid(decision.Text)
	switch {
	case strings.TrimSpace(decision.Text) == "":
		return nil
	case p.Kind == event.AskQuestion:
		return s.say(said)
	case decision.Yes: // the text is what was approved, such as a commit message
		return nil
	}
	said.Declined = cmp.Or(p.Title, p.Text)
	if p.Kind == event.AskAccess {
		said.Declined += " " + p.Detail
	}
	said.Declined = text.Line(strings.TrimSpace(said.Declined), 300)
	return s.say(said)
}
