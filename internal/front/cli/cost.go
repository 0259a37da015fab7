package cli

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"bungyo/internal/base/envvar"
	"bungyo/internal/base/text"
	"bungyo/internal/front/report"
	"bungyo/internal/session"
)

type costFlags struct {
	by                   []string
	since, session, html string
	all, json, csv       bool
}

func (a *app) costCommand() *cobra.Command {
	var f costFlags
	cmd := &cobra.Command{
		Use:   "cost",
		Short: "Report what this repository's sessions cost",
		Example: `  bungyo cost
  bungyo cost --by request --since today
  bungyo cost --by day,role --since 7d
  bungyo cost --session 3f9c --by delegation --json
  bungyo cost --all --html cost.html`,
		Args: cobra.NoArgs,
		RunE: a.archived(func(_ *cobra.Command, _ []string, archive *session.Archive) error { return a.cost(archive, f) }),
	}
	flags := cmd.Flags()
	flags.StringSliceVar(&f.by, "by", []string{"session"}, "group by these `columns`: session, request, delegation, day, role, model")
	flags.StringVar(&f.since, "since", "", "count from this `time`: 2027-01-31, today, 12h, 7d or 2w")
	flags.StringVar(&f.session, "session", "", "count only the session whose id begins with this `prefix`")
	flags.BoolVar(&f.all, "all", false, "count the sessions of every repository")
	flags.BoolVar(&f.json, "json", false, "print JSON")
	flags.BoolVar(&f.csv, "csv", false, "print CSV")
	flags.StringVar(&f.html, "html", "", "write a page with charts and a timeline of each run to this `file`, or - to print it")
	return cmd
}

func (a *app) cost(archive *session.Archive, f costFlags) error {
	by, err := report.ParseDimensions(f.by)
	if err != nil {
		return usage(err)
	}
	if countSet(f.json, f.csv, f.html != "") > 1 {
		return usage(errors.New("give only one of --json, --csv and --html"))
	}
	costs, err := a.loadCosts(archive, f, by)
	switch {
	case err != nil:
		return err
	case f.json:
		return costs.WriteJSON(a.stdout, by)
	case f.csv:
		return costs.WriteCSV(a.stdout, by)
	case f.html != "":
		page, err := costs.Page(archive.Prices(), archive.Events)
		if err != nil {
			return err
		}
		return a.savePage(page, f.html)
	}
	costs.WriteTable(a.stdout, by)
	costs.WriteSaving(a.stdout, archive.Prices(), canRedraw(a.stdout, a.env) && envvar.Get(a.env, "NO_COLOR") == "")
	return nil
}

func countSet(flags ...bool) int {
	return len(slices.DeleteFunc(flags, func(set bool) bool { return !set }))
}

func (a *app) loadCosts(archive *session.Archive, f costFlags, by []report.Dimension) (costs report.Costs, err error) {
	var query session.UsageQuery
	if !f.all && f.session == "" {
		query.Repo = a.root() // outside a repository, that is all of them
	}
	costs.Scope = cmp.Or(query.Repo, "all repositories")
	if f.session != "" {
		info, err := archive.Find(f.session)
		if err != nil {
			return costs, usage(err)
		}
		query.Session = info.ID
		costs.Scope = "session " + info.ID
	}
	if f.since != "" {
		if query.Since, err = parseSince(f.since, time.Now()); err != nil {
			return costs, usage(err)
		}
		costs.Scope += " since " + query.Since.Format("2006-01-02 15:04")
	}
	costs.Usage, costs.Sessions, err = archive.Usage(query)
	needsRequests := f.html != "" || slices.Contains(by, report.ByRequest) || slices.Contains(by, report.ByDelegation)
	if err == nil && needsRequests {
		costs.Requests, err = archive.Requests(query.Session, query.Repo)
	}
	return costs, err
}

// parseSince reads a local date, a time, or a length of time before now.
func parseSince(since string, now time.Time) (time.Time, error) {
	since = strings.TrimSpace(since)
	word := strings.ToLower(since)
	if back, ok := map[string]int{"today": 0, "yesterday": 1}[word]; ok {
		return time.Date(now.Year(), now.Month(), now.Day()-back, 0, 0, 0, 0, now.Location()), nil
	}
	for _, layout := range []string{time.DateOnly, "2006-01-02 15:04", "2006-01", time.RFC3339} {
		if t, err := time.ParseInLocation(layout, since, now.Location()); err == nil {
			return t.In(now.Location()), nil
		}
	}
	for unit, days := range map[string]int{"d": 1, "w": 7} {
		count, ok := strings.CutSuffix(word, unit)
		if n, err := strconv.ParseUint(count, 10, 16); ok && err == nil {
			return now.AddDate(0, 0, -days*int(n)), nil
		}
	}
	if d, err := time.ParseDuration(word); err == nil && d >= 0 {
		return now.Add(-d), nil
	}
	return time.Time{}, fmt.Errorf("--since %q is not a time; write 2027-01-31, today, 12h, 7d or 2w", text.Line(since, 40))
}

// savePage writes a page to a file, or to standard output if the path is "-".
func (a *app) savePage(page report.Page, path string) error {
	if path == "-" {
		return page.Write(a.stdout)
	}
	// `--html --all` would otherwise make a file of that name.
	if strings.HasPrefix(path, "-") {
		return usage(errors.New("--html needs the name of a file to write, such as cost.html"))
	}
	var html bytes.Buffer
	if err := page.Write(&html); err != nil {
		return err
	}
	// It quotes the user's requests, so it is as private as the record.
	if err := os.WriteFile(path, html.Bytes(), 0o600); err != nil {
		return fmt.Errorf("cannot write the page: %w", err)
	}
	fmt.Fprintln(a.stdout, "Wrote", text.Printable(path))
	return nil
}
