package cli

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"bungyo/internal/config"
	"bungyo/internal/event"
	"bungyo/internal/front/report"
	"bungyo/internal/session"
	"bungyo/internal/session/input"
)

// runFlags are those of every command that starts or goes on with a session.
type runFlags struct {
	json, verbose, plan, noApply, latest bool
	relayed                              bool // the request came on standard input
	branch                               string
	scratch                              bool // the run is a demo

	set *pflag.FlagSet
}

func (f *runFlags) register(cmd *cobra.Command) {
	flags := cmd.Flags()
	f.set = flags
	flags.BoolVar(&f.json, "json", false, "print events as JSON Lines, and ask nothing")
	flags.BoolVarP(&f.verbose, "verbose", "v", false, "also print diffs and what the implementer says; with --json, every message")
	flags.BoolVar(&f.plan, "plan", false, "show the briefs, and stop before any is carried out")
	flags.BoolVar(&f.noApply, "no-apply", false, "leave the change as a patch file, and the working tree as it is")
	flags.BoolVarP(&f.latest, "continue", "c", false, "go on with this repository's latest session")
	config.Flags(flags)
}

// registerBranch is for the commands that can land on a branch.
func (f *runFlags) registerBranch(cmd *cobra.Command) {
	cmd.Flags().Func("branch", "commit on a new branch `NAME` from HEAD, and leave your files as they are", func(name string) error {
		if name == "" { // as from a variable that is not set
			return errors.New("give the branch a name")
		}
		f.branch = name
		return nil
	})
}

// apply reports whether --no-apply=false was given.
func (f *runFlags) apply() bool { return f.set != nil && f.set.Changed("no-apply") && !f.noApply }

func (a *app) runCommand() *cobra.Command {
	var flags runFlags
	cmd := &cobra.Command{
		Use:   "run [REQUEST]",
		Short: "Turn one request into a checked, reviewed change",
		Long: `Turn one request into a checked, reviewed change, left uncommitted in the working tree.
With --branch it is a commit on a new branch, and your files stay as they are.

The request is the arguments, or standard input if there are none. With both, standard input is
attached. Progress and the bill go to standard error, and the answer to standard output.

Exit status: 0 done, 1 failed, 2 usage or configuration, 3 question, 4 budget, 130 interrupted.`,
		Example: `  bungyo run "add a --limit flag to the list command"
  bungyo run --budget 2 --no-apply < request.md
  bungyo run --branch fix/empty-list "handle an empty list"
  go test ./... 2>&1 | bungyo run "fix this"
  bungyo run --plan "split the parser into its own package"
  bungyo run --json --batch "fix the flaky cache test" | tail -n 1`,
		RunE: func(cmd *cobra.Command, args []string) error { return a.run(cmd, args, flags) },
	}
	flags.registerBranch(cmd)
	flags.register(cmd)
	return cmd
}

func (a *app) run(cmd *cobra.Command, args []string, flags runFlags) error {
	cfg, err := a.configForRun(cmd, flags)
	if err != nil {
		return a.refuse(flags, err)
	}
	words, relayed, err := a.request(cmd.Context(), args, len(args) == 0 && !flags.latest)
	flags.relayed = relayed
	id := ""
	switch {
	case err != nil:
	case flags.latest:
		id, err = a.latestSession(cfg)
	case words.Text == "":
		err = errors.New(`there is no request; give one, as in: bungyo run "add a --limit flag"`)
	}
	if err != nil {
		return a.refuse(flags, usage(err))
	}
	return a.headless(cmd.Context(), cfg, id, words, flags)
}

// headless runs one request in the session with this id, or in a new one.
func (a *app) headless(ctx context.Context, cfg *config.Config, id string, words session.Input, flags runFlags) error {
	options := session.Options{Dir: a.dir, Config: cfg, Env: a.env, Resume: id, Plan: flags.plan, NoApply: flags.noApply, Apply: flags.apply()}
	options.Relayed = flags.relayed
	options.Branch = flags.branch
	var s *session.Session
	if flags.json {
		options.Sink = jsonLines(a.stdout, flags.verbose)
	} else {
		p := newProgress(a.stdout, a.stderr, a.env, flags.verbose)
		p.scratch = flags.scratch
		defer p.close()
		options.Sink = p.show
		if isTerminal(a.stdin) && isTerminal(a.stderr) {
			options.Ask = p.asker(a.stdin, func() *session.Session { return s })
		}
	}
	s, err := session.Open(ctx, options)
	if err != nil {
		return a.refuse(flags, usage(err))
	}
	defer s.Close()
	s.Prepare(ctx)
	in := input.AsRequest(words, s)
	if err := s.Check(in); err != nil {
		return a.refuse(flags, usage(err))
	}
	result := s.Run(ctx, in)
	for result.Status == event.Done && !result.Planned && s.HasQueued() { // they were typed in an earlier terminal
		result = s.Run(ctx, session.Input{})
	}
	a.keepPagesUp(ctx, s, options.Ask != nil)
	if result.Status == event.Done && event.Blocking(result.Notes) > 0 {
		return runStatus(blocked)
	}
	return runStatus(result.Status)
}

// refuse ends a run that could not start. With --json, its output still ends with a result.
func (a *app) refuse(flags runFlags, err error) error {
	if flags.json {
		result := event.Result{Status: event.Failed, Reason: err.Error(), Bill: event.Bill{CostUSD: new(0.0), Lines: []event.BillLine{}}}
		jsonLines(a.stdout, false)(event.Origin{}.From(result))
	}
	return err
}

func jsonLines(w io.Writer, messages bool) func(event.Event) {
	return func(e event.Event) {
		if _, isMessage := e.Body.(event.Message); isMessage && !messages {
			return
		}
		if line, err := e.MarshalJSON(); err == nil { // the store has just encoded it
			fmt.Fprintf(w, "%s\n", report.TidyJSON(line))
		}
	}
}
