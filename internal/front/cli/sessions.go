package cli

import (
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"time"

	"github.com/spf13/cobra"

	"bungyo/internal/config"
	"bungyo/internal/front/report"
	"bungyo/internal/session"
)

func (a *app) sessionsCommand() *cobra.Command {
	var all, asJSON bool
	var limit int
	cmd := &cobra.Command{
		Use:     "sessions",
		Short:   "List this repository's sessions, the latest first",
		Example: "  bungyo sessions\n  bungyo sessions --all --limit 0 --json",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if limit < 0 {
				return usage(errors.New("--limit cannot be negative; 0 lists all"))
			}
			repo := a.root()
			if all {
				repo = ""
			}
			archive, err := a.openArchive(cmd)
			if err != nil {
				return err
			}
			defer archive.Close()
			sessions, err := archive.List(repo, limit)
			if err != nil {
				return err
			}
			if asJSON {
				return printJSON(a.stdout, sessions)
			}
			a.printSessions(sessions, repo == "")
			return nil
		},
	}
	cmd.Flags().BoolVar(&all, "all", false, "list the sessions of every repository")
	cmd.Flags().BoolVar(&asJSON, "json", false, "print a JSON array")
	cmd.Flags().IntVar(&limit, "limit", 20, "list at most this `number`; 0 lists all")
	return cmd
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
	archive, err := a.archive(cfg)
	if err != nil {
		return "", err
	}
	defer archive.Close()
	return archive.LatestResumable()
}
