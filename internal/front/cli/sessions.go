package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"bungyo/internal/base/text"
	"bungyo/internal/config"
	"bungyo/internal/front/report"
	"bungyo/internal/session"
)

func (a *app) sessionsCommand() *cobra.Command {
	var all, asJSON bool
	var limit int
	var doomed string
	cmd := &cobra.Command{
		Use:     "sessions",
		Short:   "List this repository's sessions, the latest first, or delete one",
		Example: "  bungyo sessions\n  bungyo sessions --all --limit 0 --json\n  bungyo sessions --delete 3f9c",
		Args:    cobra.NoArgs,
		RunE: a.archived(func(cmd *cobra.Command, _ []string, archive *session.Archive) error {
			if limit < 0 {
				return usage(errors.New("--limit cannot be negative; 0 lists all"))
			}
			repo := a.root()
			if all {
				repo = ""
			}
			if cmd.Flags().Changed("delete") {
				return a.deleteSession(cmd.Context(), archive, doomed)
			}
			sessions, err := archive.List(repo, limit)
			if err != nil {
				return err
			}
			if asJSON {
				return printJSON(a.stdout, sessions)
			}
			a.printSessions(sessions, repo == "")
			return nil
		}),
	}
	cmd.Flags().BoolVar(&all, "all", false, "list the sessions of every repository")
	cmd.Flags().BoolVar(&asJSON, "json", false, "print a JSON array")
	cmd.Flags().IntVar(&limit, "limit", 20, "list at most this `number`; 0 lists all")
	cmd.Flags().StringVar(&doomed, "delete", "", "delete the session with this `id`, and all that it stored; your files stay as they are")
	return cmd
}

func (a *app) deleteSession(ctx context.Context, archive *session.Archive, prefix string) error {
	const shortest = 4 // so that a slip of the hand deletes nothing
	if len(strings.TrimSpace(prefix)) < shortest {
		return usage(fmt.Errorf("--delete needs at least %d characters of a session's id; `bungyo sessions` lists them", shortest))
	}
	info, err := archive.Find(prefix)
	if err != nil {
		return usage(err)
	}
	erased, err := archive.Delete(ctx, info, a.env)
	if err != nil {
		return err
	}
	fmt.Fprintf(a.stdout, "Deleted session %s: %s\n", info.ID, text.Printable(info.Title))
	if !erased {
		report.Paragraph(a.stdout, "Other work is under way in that repository, so the snapshots of its files are left to expire. "+
			"Deleting another session there later removes them at once.")
	}
	return nil
}

func (a *app) printSessions(sessions []session.Info, manyRepos bool) {
	if len(sessions) == 0 {
		fmt.Fprintln(a.stdout, "No sessions yet.")
		return
	}
	table := report.Table{Header: []string{"session", "last active", "status", "request", "cost"}, Labels: 4}
	for _, s := range sessions {
		if manyRepos {
			s.Title = "[" + filepath.Base(s.Repo) + "] " + s.Title
		}
		table.Rows = append(
			table.Rows,
			[]string{s.ID, s.Updated.Local().Format(time.DateOnly + " 15:04"), string(s.Status), s.Title, report.Dollars(s.CostUSD)},
		)
	}
	table.Write(a.stdout)
}

// printJSON writes an array, even if there are no items.
func printJSON[T any](w io.Writer, items []T) error {
	return report.WriteJSON(w, append([]T{}, items...))
}

// latestSession returns the id of this repository's latest session that bungyo's own orchestrator led.
func (a *app) latestSession(cfg *config.Config) (string, error) {
	return a.findSession(cfg, (*session.Archive).LatestResumable)
}
