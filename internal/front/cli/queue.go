package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"bungyo/internal/base/text"
	"bungyo/internal/config"
	"bungyo/internal/queue"
	"bungyo/internal/session"
)

func (a *app) queueCommand() *cobra.Command {
	o := queue.Options{Shard: queue.Whole()}
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "queue [FILE]",
		Short: "Do a list of requests, each on its own branch",
		Long: `Do a list of requests side by side. Each becomes a checked, reviewed commit on its own branch,
bungyo/NAME, and your files stay as they are.

FILE, or standard input, is a Markdown list, or the output of gh issue list --json number,title,body.
--budget covers the whole list. Run again, the same command does only what is left.

Exit status: 0 all done, 1 some not, 2 usage or configuration, 3 question, 4 budget, 130 interrupted.`,
		Example: `  bungyo queue TODO.md --dry-run
  bungyo queue TODO.md --batch --jobs 20 --budget 30
  gh issue list --json number,title,body | bungyo queue`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error { return a.queue(cmd, append(args, "-")[0], o, asJSON) },
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.BoolVar(&o.DryRun, "dry-run", false, "list the items, what is left of them and the most that it can cost; needs no key")
	flags.IntVar(&o.Jobs, "jobs", 8, "`number` of items at a time")
	flags.Var(&o.Shard, "shard", "do only the I-th of N parts of the list, from 1, on that part of the budget")
	flags.BoolVar(&asJSON, "json", false, "print JSON instead of the table")
	config.Flags(flags)
	_ = flags.MarkHidden("confirm") // it was just registered
	return cmd
}

// completeOptions adds the settings and the place to the flags of a queue or an evaluation. It returns the bar that shows their progress.
func (a *app) completeOptions(cmd *cobra.Command, o *queue.Options) (_ *bar, err error) {
	const mostJobs = 256
	if o.Jobs < 1 || o.Jobs > mostJobs {
		return nil, fmt.Errorf("--jobs must be from 1 to %d", mostJobs)
	}
	if o.Root = a.root(); o.Root == "" {
		return nil, session.ErrNoRepository
	}
	bar := newBar(a.stderr, a.env)
	o.Dir = a.dir
	o.Env = a.env
	o.Progress = bar.show
	o.Config, err = a.config(cmd)
	return bar, err
}

func (a *app) queue(cmd *cobra.Command, file string, o queue.Options, asJSON bool) error {
	bar, err := a.completeOptions(cmd, &o)
	switch cfg := o.Config; {
	case err != nil, o.DryRun:
	case cfg.ConfirmLand:
		err = errors.New("confirm is set, but a queue asks nothing; pass --confirm=false, and review the branches")
	default:
		err = cfg.RequireKeys(cfg.Orchestrator, cfg.Scout, cfg.Implementer)
	}
	if err != nil {
		return usage(err)
	}
	items, err := a.readItems(cmd.Context(), file)
	if err != nil {
		return usage(err)
	}
	q, err := queue.Open(cmd.Context(), o, items)
	if err != nil {
		return usage(err)
	}
	defer q.Close()
	if o.DryRun {
		return a.printEither(q.Results(), asJSON)
	}
	stopped := q.Run(cmd.Context())
	bar.erase()
	results := q.Results()
	return cmp.Or(a.printEither(results, asJSON), stopped, error(runStatus(results.Status())))
}

// readItems reads a list from a file or, for "-", from standard input.
func (a *app) readItems(ctx context.Context, file string) ([]queue.Item, error) {
	from, name := *a, "standard input"
	if file != "-" {
		opened, err := os.Open(file)
		if err != nil {
			return nil, err
		}
		defer opened.Close()
		from.stdin = opened
		name = file
	} else if isTerminal(a.stdin) {
		return nil, errors.New("there is no list; give one, as in: bungyo queue TODO.md")
	}
	list, err := from.readStdin(ctx, true)
	if err != nil {
		return nil, errors.New(strings.Replace(err.Error(), "standard input", name, 1))
	}
	items, notes, err := queue.Parse(list)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	for _, note := range notes {
		fmt.Fprintln(a.stderr, "bungyo:", text.Printable(name+": "+note))
	}
	return items, nil
}
