package session

import (
	"context"
	"errors"
	"slices"
	"strings"

	"bungyo/internal/access"
	"bungyo/internal/event"
	"bungyo/internal/session/doctor"
	"bungyo/internal/store"
)

// remedy returns the one command that goes on with a run and allows what it was denied, or "" if no flag would help.
func (s *Session) remedy(result event.Result) string {
	var flags, keys []string
	for _, denied := range result.Denied {
		if denied.Flag != "" && !denied.Declined && !slices.Contains(flags, denied.Flag) {
			flags = append(flags, denied.Flag) // those of one list add up
			keys = append(keys, string(denied.Access))
		}
	}
	if len(flags) == 0 || result.Session == "" {
		return ""
	}
	words := slices.Concat([]string{"bungyo resume", result.Session}, s.Config().FlagsToRepeat(keys), flags)
	return s.secrets.Redact(strings.Join(words, " "))
}

// nowAllowed returns what the last run lacked because nobody could be asked, and this one can have. It asks nobody: if there
// is a user, a command that needs it will. What is still lacking is denied again, so that this run's result has the remedy too.
func (s *Session) nowAllowed(ctx context.Context) (subjects []string, err error) {
	last, err := recorded[event.Result](s.history(), store.Filter{Last: 1})
	if len(last) == 0 {
		return nil, err
	}
	for _, was := range slices.DeleteFunc(last[0].Denied, func(d event.Denied) bool { return d.Declined }) {
		var refusal error
		byNetwork := was.Access == event.AccessHost && len(s.gate.Allowed(event.AccessNetwork)) > 0
		if !byNetwork && !s.gate.CanAsk() {
			refusal = s.gate.Approve(ctx, event.Need{Access: was.Access, Subject: was.Subject})
		}
		if refusal == nil {
			subjects = append(subjects, was.Subject)
		} else if _, denied := errors.AsType[*event.Denied](refusal); !denied {
			return nil, refusal
		}
	}
	return subjects, nil
}

func (s *Session) newGate() *access.Gate {
	return access.New(access.Options{
		Settings: s.config.Allow,
		Answers:  access.AnswersAbout(s.Root(), s.config.StateDir),
		Ask:      s.ask(),
		Isolated: s.options.Isolation != nil,
	})
}

// settingsNotes tells the orchestrator what it may use without asking, and where its work goes.
func (s *Session) settingsNotes() (notes []string) {
	var unusable []event.Access
	if s.Planning() || s.options.NoApply {
		unusable = append(unusable, event.AccessCommand)
	}
	note := s.gate.Summary(unusable...)
	if !s.gate.CanAsk() {
		note += " Nobody is here: ask ends the run with your question, and host, share and the network are refused unless listed as allowed."
	}
	if note = strings.TrimSpace(note + s.mcpNote()); note != "" {
		notes = append(notes, note)
	}
	if s.options.NoApply {
		notes = append(notes, "The user wants a patch: what you accept is saved as one, and their files stay as they are. "+
			"They can run it with `bungyo try -- COMMAND`.")
	}
	if browser := doctor.Browser(s.shell.Sandbox.Options().Env); browser != "" {
		notes = append(notes, "Browser: "+browser)
	}
	if s.options.Branch != "" {
		notes = append(notes, "What you accept is committed on this branch for you. No command can run on the host.")
	}
	return notes
}
