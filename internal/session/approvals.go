package session

import (
	"context"
	"errors"
	"slices"
	"strings"

	"bungyo/internal/access"
	"bungyo/internal/event"
	"bungyo/internal/session/doctor"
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

// nowAllowed returns what the last run lacked because nobody could be asked, and this one can have.
// What is still lacking is denied again, so that this run's result has the remedy too.
func (s *Session) nowAllowed(ctx context.Context) (subjects []string, err error) {
	events, err := s.history().Events(event.Result{}.Type())
	if len(events) == 0 || err != nil {
		return nil, err
	}
	results := bodies[event.Result](events)
	for _, was := range results[len(results)-1].Denied {
		if was.Declined {
			continue
		}
		allowed, err := s.canHave(ctx, event.Need{Access: was.Access, Subject: was.Subject})
		if err != nil {
			return nil, err
		}
		if allowed {
			subjects = append(subjects, was.Subject)
		}
	}
	return subjects, nil
}

// canHave asks nobody. If there is a user, they are asked when a command needs it.
func (s *Session) canHave(ctx context.Context, need event.Need) (bool, error) {
	approver := s.shell.Approver
	byNetwork := need.Access == event.AccessHost && len(approver.Allowed(event.AccessNetwork)) > 0
	if byNetwork || s.shell.CanAsk {
		return true, nil
	}
	err := approver.Approve(ctx, need)
	if _, denied := errors.AsType[*event.Denied](err); denied {
		return false, nil
	}
	return err == nil, err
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
