package session

import (
	"strings"

	"bungyo/internal/access"
	"bungyo/internal/event"
)

func (s *Session) newGate() *access.Gate {
	return access.New(access.Options{
		Settings: s.config.Allow,
		Answers:  access.AnswersAbout(s.Root(), s.config.StateDir),
		Ask:      s.ask(),
		Isolated: s.options.Isolation != nil,
	})
}

// allowance says in a few words what the orchestrator may use without asking. It is empty
// if nothing is allowed and there is someone to ask.
func (s *Session) allowance() string {
	var unusable []event.Access
	if s.Planning() || s.options.NoApply {
		unusable = append(unusable, event.AccessCommand)
	}
	note := s.gate.Summary(unusable...)
	if !s.gate.CanAsk() {
		note += " Nobody is here: ask ends the run with your question, and host and the network are refused unless listed as allowed."
	}
	return strings.TrimSpace(note + s.mcpNote())
}
