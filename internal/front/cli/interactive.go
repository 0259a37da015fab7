package cli

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"bungyo/internal/config"
	"bungyo/internal/event"
	"bungyo/internal/front/tui"
	"bungyo/internal/session"
)

func (a *app) interactiveCommand() *cobra.Command {
	var flags runFlags
	var showVersion bool
	cmd := &cobra.Command{
		Use:   "bungyo [REQUEST]",
		Short: "A coding agent in which an expensive model designs and reviews, and a cheap one writes the code",
		Example: `  bungyo demo                   a tour that needs no keys
  bungyo                        work interactively here
  bungyo --continue             reopen the latest session
  bungyo run "add a -n flag"    make one change, and exit`,
		Args: notAMistypedCommand,
		RunE: func(cmd *cobra.Command, args []string) error {
			if showVersion {
				_, err := fmt.Fprintln(a.stdout, "bungyo", a.version)
				return err
			}
			if !a.canInteract(flags) {
				return a.run(cmd, args, flags)
			}
			cfg, err := a.configForRun(cmd, flags)
			if err != nil {
				return err
			}
			start := tui.Options{Request: strings.TrimSpace(strings.Join(args, " "))}
			if flags.latest {
				if start.Resume, err = a.latestSession(cfg); err != nil {
					return usage(err)
				}
			}
			return a.interact(cmd.Context(), cfg, start, flags)
		},
	}
	flags.register(cmd)
	// Cobra words its own flag differently, and a template for it would keep the linker from dropping unused methods.
	cmd.Flags().BoolVar(&showVersion, "version", false, "print bungyo's version")
	return cmd
}

func (a *app) canInteract(flags runFlags) bool {
	return isTerminal(a.stdin) && canRedraw(a.stdout, a.env) && !flags.json
}

// interact runs the terminal front end. options says how it begins.
func (a *app) interact(ctx context.Context, cfg *config.Config, options tui.Options, flags runFlags) error {
	var current *session.Session
	options.Open = func(ctx context.Context, id string, sink func(event.Event), ask event.Asker) (tui.Session, error) {
		open := session.Options{
			Dir:     a.dir,
			Config:  cfg,
			Env:     a.env,
			Resume:  id,
			Sink:    sink,
			Ask:     ask,
			NoApply: flags.noApply,
			Apply:   flags.apply(),
		}
		if current != nil && id == "" {
			open.Config = current.Config() // /new keeps the models in use
		}
		s, err := session.Open(ctx, open)
		if err != nil {
			return nil, usage(err)
		}
		yetToPick := id == "" && options.Pick // the session that is picked brings its own models
		if err := s.Check(session.Input{}); err != nil && !yetToPick {
			return nil, usage(errors.Join(err, s.Close()))
		}
		current = s
		return s, nil
	}
	options.Plan = flags.plan
	options.NoApply = flags.noApply
	options.Verbose = flags.verbose
	options.Version = a.version
	options.Dir = a.dir
	options.Env = a.env
	options.In = a.stdin
	options.Out = a.stdout
	ctx, hangUp := context.WithCancel(ctx)
	defer hangUp()
	go a.watchTerminal(ctx, hangUp)
	return tui.Run(ctx, options)
}

// watchTerminal calls hangUp once the terminal is gone. SIGHUP says so only to a process that the terminal controls.
func (a *app) watchTerminal(ctx context.Context, hangUp func()) {
	for ctx.Err() == nil && isTerminal(a.stdin) {
		time.Sleep(time.Second)
	}
	hangUp()
}
