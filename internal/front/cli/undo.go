package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/spf13/cobra"

	"bungyo/internal/base/text"
	"bungyo/internal/config"
	"bungyo/internal/event"
	"bungyo/internal/front/report"
	"bungyo/internal/session"
)

func (a *app) undoCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "undo [SESSION | DELEGATION | SESSION/DELEGATION]",
		Short: "Take back a landed change, and nothing else",
		Long: `Take back a landed change, or what an approved command did to your files: by default the last in
this repository. Your own edits since then are kept. If they touch the same lines, nothing is written.`,
		Example: "  bungyo undo\n  bungyo undo 3f9c/d2",
		Args:    cobra.MaximumNArgs(1),
		RunE:    a.configured(a.reverse),
	}
}

func (a *app) redoCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "redo [SESSION | DELEGATION | SESSION/DELEGATION]",
		Short: "Put back a change that you undid",
		Long: `Put back a change that you undid: by default the last in this repository. No model, check or command
runs. Your own edits since then are kept. If they touch the same lines, nothing is written.`,
		Example: "  bungyo redo\n  bungyo redo 3f9c/d2",
		Args:    cobra.MaximumNArgs(1),
		RunE:    a.configured(a.reverse),
	}
}

// reverse undoes or redoes the change that args name, or else the latest.
func (a *app) reverse(cmd *cobra.Command, args []string, cfg *config.Config) (err error) {
	id, delegation := splitTarget(strings.Join(args, ""))
	kind, do := session.Undoable, (*session.Session).Undo
	if cmd.Name() == "redo" {
		kind, do = session.Redoable, (*session.Session).Redo
	}
	if id == "" {
		if id, err = a.lastChange(cmd.Context(), cfg, kind, delegation); err != nil {
			return err
		}
	}
	tell := func(verb, what, branch string, files []event.FileChange) {
		if branch != "" {
			what += " (branch " + branch + ")"
		}
		fmt.Fprintln(a.stdout, text.Printable(fmt.Sprintf("%s %s of session %s: %s", verb, what, id, report.FileList(files))))
	}
	s, err := session.Open(cmd.Context(), session.Options{Dir: a.dir, Config: cfg, Env: a.env, Resume: id, Sink: func(e event.Event) {
		switch body := e.Body.(type) {
		case event.Undone:
			tell("Undid", cmp.Or(e.Delegation, "`"+body.Command+"`"), body.Branch, body.Files)
		case event.Landed:
			if body.Redone {
				tell("Redid", cmp.Or(e.Delegation, "`"+body.Command+"`"), body.Branch, body.Files)
			}
		case event.Notice:
			fmt.Fprintln(a.stderr, text.Printable(body.Text))
		}
	}})
	if err != nil {
		return usage(err)
	}
	defer s.Close()
	return do(s, cmd.Context(), delegation)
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

// lastChange returns the session that undo, redo and commit act on when the user names none.
func (a *app) lastChange(ctx context.Context, cfg *config.Config, kind session.Change, delegation string) (string, error) {
	s, err := session.Open(ctx, session.Options{Dir: a.dir, Config: cfg, Env: a.env})
	if err != nil {
		return "", usage(err)
	}
	defer s.Close()
	id, err := s.Latest(ctx, kind, delegation)
	if errors.Is(err, session.ErrUnsettled) {
		return "", usage(err)
	}
	return id, err
}
