package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/spf13/cobra"

	"bungyo/internal/base/text"
	"bungyo/internal/config"
	"bungyo/internal/eval"
	"bungyo/internal/eval/score"
	"bungyo/internal/eval/task"
	"bungyo/internal/event"
	"bungyo/internal/queue"
)

type evalFlags struct {
	options   eval.Options
	output    evalOutput
	saveTasks string
}

// An evalOutput is the forms in which results are wanted.
type evalOutput struct {
	json bool
	html string
}

func (o *evalOutput) register(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&o.json, "json", false, "print JSON instead of the table")
	cmd.Flags().StringVar(&o.html, "html", "", "also write a page with a plot of cost against tasks solved to this `file`")
}

func (a *app) evalCommand() *cobra.Command {
	f := evalFlags{options: eval.Options{Options: queue.Options{Shard: queue.Whole()}}}
	cmd := &cobra.Command{
		Use:   "eval",
		Short: "Find out whether the split pays on this repository",
		Long: `Find out whether the split pays on this repository.

Past commits become tasks: the message is the request, and the commit's tests grade the result.
Each arm does every task where neither those tests nor any later history can be reached. The
working tree is left alone. --budget covers all runs together. If an evaluation stops early, the
same command goes on from there.

Exit status: 0 all runs finished, 1 some did not, 2 usage or configuration, 4 budget, 130 interrupted.`,
		Example: `  bungyo eval --commits 20 --dry-run
  bungyo eval --commits 20 --budget 100 --html eval.html
  bungyo eval --arms split,claude-opus-5+gpt-5.6-terra,claude-sonnet-5:high
  bungyo eval --tasks tasks.toml --shard 2/4 --json > shard-2.json`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return a.eval(cmd, f) },
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.IntVar(&f.options.Commits, "commits", 20, "`number` of tasks to find in the history")
	flags.StringVar(&f.options.TaskFile, "tasks", "", "take the tasks from this `file` instead")
	flags.StringVar(&f.options.Test, "test", "", "`command` that runs the tests, from the repository's root (default: detected)")
	flags.StringSliceVar(
		&f.options.Arms,
		"arms",
		eval.UsualArms(),
		"`arms` to compare: split, a model alone, or MODEL+MODEL; orchestrator and implementer stand for yours",
	)
	flags.Lookup("arms").DefValue = strings.Join(eval.UsualArms(), ", ") // so that the help can wrap it
	flags.BoolVar(&f.options.DryRun, "dry-run", false, "list the tasks and the most that running them can cost; needs no key")
	flags.StringVar(&f.saveTasks, "save-tasks", "", "write the tasks to this `file`, for editing and for --tasks")
	flags.Float64Var(&f.options.RunBudgetUSD, "run-budget", 10, "stop one arm's work on one task at this many `dollars`")
	flags.IntVar(&f.options.Jobs, "jobs", min(4, runtime.GOMAXPROCS(0)), "`number` of runs at a time")
	flags.Var(&f.options.Shard, "shard", "run only the I-th of N parts of the tasks, from 1, on that part of the budget")
	flags.BoolVar(&f.options.Fresh, "fresh", false, "forget this repository's earlier results, and pay for every run anew")
	f.output.register(cmd)
	config.Flags(flags)
	cmd.AddCommand(a.evalMergeCommand())
	return cmd
}

func (f evalFlags) check(cmd *cobra.Command) error {
	switch {
	case f.options.Commits < 1:
		return errors.New("--commits must be at least 1")
	case f.options.RunBudgetUSD <= 0 || math.IsNaN(f.options.RunBudgetUSD) || math.IsInf(f.options.RunBudgetUSD, 0):
		return errors.New("--run-budget must be a number of dollars above 0")
	case f.options.TaskFile != "" && cmd.Flags().Changed("commits"):
		return errors.New("give only one of --commits and --tasks")
	case f.options.TaskFile != "" && f.saveTasks != "":
		return errors.New("--save-tasks writes tasks that were found in the history, so it does not go with --tasks")
	case f.options.DryRun && f.options.Fresh, f.options.DryRun && f.output.html != "":
		return errors.New("--dry-run has no results, and forgets none; leave out --html and --fresh")
	case cmd.Flags().Changed("allow-network"):
		return errors.New("eval never allows the network, over which a model could fetch the answer; install the dependencies first")
	}
	if _, err := os.Lstat(f.saveTasks); err == nil {
		return fmt.Errorf("%s exists, and may hold your edits; remove it, or give --save-tasks another name", f.saveTasks)
	}
	return cmp.Or(checkOutput("--html", f.output.html), checkOutput("--save-tasks", f.saveTasks))
}

// checkOutput finds a mistake in a file's name before the work, and not after it.
func checkOutput(flag, name string) error {
	if strings.HasPrefix(name, "-") {
		return fmt.Errorf("%s needs the name of a file to write", flag)
	}
	if _, err := os.Stat(filepath.Dir(name)); err != nil {
		return fmt.Errorf("%s: %w", flag, err)
	}
	return nil
}

func (a *app) eval(cmd *cobra.Command, f evalFlags) error {
	bar, err := a.completeOptions(cmd, &f.options.Options)
	if err = cmp.Or(f.check(cmd), err); err != nil {
		return usage(err)
	}
	defer bar.erase()
	f.options.Test = strings.TrimSpace(f.options.Test)
	e, err := eval.Open(cmd.Context(), f.options)
	if err != nil {
		return usage(err)
	}
	defer e.Close()
	bar.erase()
	if f.saveTasks != "" {
		data, err := task.Marshal(e.Tasks())
		if err = cmp.Or(err, os.WriteFile(f.saveTasks, data, 0o666)); err != nil {
			return err
		}
		fmt.Fprintln(a.stderr, "Wrote", text.Printable(f.saveTasks))
	}
	if f.options.DryRun {
		return a.printEither(e.Plan(), f.output.json)
	}
	stopped := e.Run(cmd.Context())
	bar.erase()
	results := e.Results()
	switch err := cmp.Or(a.showResults(results, f.output), stopped); {
	case err != nil:
		return err
	case results.Count(score.Unfunded) > 0:
		return runStatus(event.OutOfBudget)
	case results.Count(score.Outage, score.Broken, score.Pending) > 0:
		return runStatus(event.Failed)
	}
	return nil
}

type printable interface {
	WriteJSON(io.Writer) error
	WriteTable(io.Writer)
}

func (a *app) printEither(p printable, asJSON bool) error {
	if asJSON {
		return p.WriteJSON(a.stdout)
	}
	p.WriteTable(a.stdout)
	return nil
}

func (a *app) showResults(results score.Results, o evalOutput) error {
	if err := a.printEither(results, o.json); err != nil || o.html == "" {
		return err
	}
	toStderr := *a
	toStderr.stdout = a.stderr // standard output may be JSON
	return toStderr.savePage(results.Page(), o.html)
}

func (a *app) evalMergeCommand() *cobra.Command {
	var output evalOutput
	cmd := &cobra.Command{
		Use:     "merge FILE...",
		Short:   "Join the --json output of every shard of an evaluation",
		Example: `  bungyo eval merge shard-*.json --html eval.html`,
		Args:    cobra.MinimumNArgs(1),
		RunE: func(_ *cobra.Command, files []string) error {
			results, err := score.Merge(files)
			if err = cmp.Or(err, checkOutput("--html", output.html)); err != nil {
				return usage(err)
			}
			return a.showResults(results, output)
		},
	}
	output.register(cmd)
	return cmd
}
