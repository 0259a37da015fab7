package cli

import (
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"bungyo/internal/base/text"
	"bungyo/internal/config"
	"bungyo/internal/event"
	"bungyo/internal/front/report"
	"bungyo/internal/session"
)

func (a *app) commitCommand() *cobra.Command {
	var message string
	cmd := &cobra.Command{
		Use:   "commit [SESSION]",
		Short: "Commit a session's landed changes, and nothing else",
		Long: `Commit a session's landed changes: by default those of the session that last changed this
repository. Your own edits stay as they are.

Without --message, the scout's model writes one from the diff and your words, in the style of the
latest commits. It is shown first and, at a terminal, you are asked.`,
		Example: "  bungyo commit\n  bungyo commit -m \"Add a --limit flag\"",
		Args:    cobra.MaximumNArgs(1),
		RunE: a.configured(func(cmd *cobra.Command, args []string, cfg *config.Config) error {
			return a.commit(cmd.Context(), cfg, strings.Join(args, ""), message)
		}),
	}
	cmd.Flags().StringVarP(&message, "message", "m", "", "use this `text`, and no model")
	config.Flags(cmd.Flags())
	return cmd
}

func (a *app) commit(ctx context.Context, cfg *config.Config, id, message string) error {
	if id == "" {
		last, err := a.lastChange(ctx, cfg, session.Committable, "")
		if err != nil {
			return err
		}
		id = last
	}
	var spent report.Spending
	options := session.Options{Dir: a.dir, Config: cfg, Env: a.env, Resume: id, Sink: func(e event.Event) {
		switch body := e.Body.(type) {
		case event.Notice:
			fmt.Fprintln(a.stderr, text.Printable(body.Text))
		case event.Usage:
			spent.Add(&body)
		}
	}}
	if isTerminal(a.stdin) && isTerminal(a.stderr) {
		p := newProgress(a.stdout, a.stderr, a.env, false)
		defer p.close()
		options.Ask = p.asker(a.stdin, nil) // a commit asks about no landing
	}
	s, err := session.Open(ctx, options)
	if err != nil {
		return usage(err)
	}
	defer s.Close()
	hash, err := s.Commit(ctx, message)
	if err != nil {
		return err
	}
	if strings.TrimSpace(message) == "" {
		fmt.Fprintf(a.stderr, "The message cost %s.\n", report.Dollars(spent.CostUSD()))
	}
	_, err = fmt.Fprintf(a.stdout, "Committed %s\n", text.Head(hash, 10))
	return err
}
