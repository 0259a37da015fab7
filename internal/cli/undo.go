package cli

import (
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/spf13/cobra"

	"bungyo/internal/config"
	"bungyo/internal/event"
	"bungyo/internal/session"
	"bungyo/internal/store"
	"bungyo/internal/text"
)

func (a *app) undoCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "undo [SESSION | DELEGATION | SESSION/DELEGATION]",
		Short: "Take back a landed change, and nothing else",
		Long: `Take back a landed change: by default the last in this repository. Your own edits since then
are kept. If they touch the same lines, nothing is written.`,
		Example: "  bungyo undo\n  bungyo undo 3f9c/d2",
		Args:    cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			cfg, err := a.config(cmd)
			if err != nil {
				return err
			}
			id, delegation := splitTarget(strings.Join(args, ""))
			if id == "" {
				if err := session.Settle(cmd.Context(), session.Options{Dir: a.dir, Config: cfg, Env: a.env}); err != nil {
					return usage(err)
				}
				if id, err = a.lastLanding(cfg, delegation); err != nil {
					return err
				}
			}
			s, err := session.Open(cmd.Context(), session.Options{Dir: a.dir, Config: cfg, Env: a.env, Resume: id, Sink: func(e event.Event) {
				if undone, ok := e.Body.(event.Undone); ok {
					fmt.Fprintf(a.stdout, "Undid %s of session %s: %s\n", e.Delegation, id, text.Printable(fileList(undone.Files)))
				}
			}})
			if err != nil {
				return usage(err)
			}
			defer s.Close()
			return s.Undo(cmd.Context(), delegation)
		},
	}
}

// splitTarget reads SESSION, DELEGATION or SESSION/DELEGATION.
func splitTarget(target string) (session, delegation string) {
	target = strings.ToLower(strings.TrimSpace(target))
	if regexp.MustCompile(`^d[1-9]\d{0,2}$`).MatchString(target) {
		return "", target
	}
	session, delegation, _ = strings.Cut(target, "/")
	return session, delegation
}

// lastLanding returns the session of the last change to land here that is still in
// place. A delegation, if one is named, is looked for in the latest session alone.
func (a *app) lastLanding(cfg *config.Config, delegation string) (string, error) {
	if a.root() == "" {
		return "", usage(errNoRepository)
	}
	st, err := store.Open(cfg.StateDir)
	if err != nil {
		return "", err
	}
	defer st.Close()
	sessions, err := st.List(a.root(), 0)
	if err != nil {
		return "", err
	}
	var id string
	var last event.Event
	for _, s := range sessions {
		if delegation != "" {
			return s.ID, nil
		}
		if s.Updated.Before(last.Time) {
			break
		}
		events, err := st.Events(s.ID, store.Filter{Types: []string{event.Landed{}.Type(), event.Undone{}.Type()}})
		if err != nil {
			return "", err
		}
		for _, e := range inPlace(events) {
			if e.Time.After(last.Time) {
				id, last = s.ID, e
			}
		}
	}
	if id == "" {
		return "", errors.New("there is no landed change to undo in this repository")
	}
	return id, nil
}

// inPlace returns the landings in the user's tree that have not been undone, by delegation.
func inPlace(events []event.Event) map[string]event.Event {
	landings := map[string]event.Event{}
	for _, e := range events {
		if landed, ok := e.Body.(event.Landed); ok && landed.Patch == "" {
			landings[e.Delegation] = e
		} else {
			delete(landings, e.Delegation)
		}
	}
	return landings
}
