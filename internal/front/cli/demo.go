package cli

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"bungyo/internal/config"
	"bungyo/internal/demo"
	"bungyo/internal/front/report"
	"bungyo/internal/front/tui"
	"bungyo/internal/session"
)

func (a *app) demoCommand() *cobra.Command {
	flags := runFlags{scratch: true}
	var keep, live bool
	cmd := &cobra.Command{
		Use:   "demo",
		Short: "Watch one change go through, with scripted models and no keys",
		Long: `Run the real pipeline on a scratch repository, against built-in scripted models on loopback.
It needs no keys, spends nothing, and touches none of your files or settings.

With --live it makes one small change with your own models and keys instead, at low effort and
within a budget of $0.50, to show that the real APIs work. It also checks what bungyo assumes of
them, and prints a line for each assumption. Expect a bill of 15 to 25 cents.`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			home, err := os.MkdirTemp("", "bungyo-demo-")
			if err != nil {
				return err
			}
			if live {
				err = a.smokeTest(cmd, home, flags)
			} else {
				err = a.demo(cmd, home, flags)
			}
			if !keep {
				return errors.Join(err, os.RemoveAll(home))
			}
			fmt.Fprintf(a.stderr, "\nLook around with: cd %s/words && XDG_STATE_HOME=%[1]s/.local/state bungyo show\n", home)
			return err
		},
	}
	cmd.Flags().BoolVar(&keep, "keep", false, "keep the scratch repository and its record")
	cmd.Flags().BoolVar(&flags.json, "json", false, "print events as JSON Lines")
	cmd.Flags().BoolVarP(&flags.verbose, "verbose", "v", false, "also print briefs, diffs and what the implementer says")
	cmd.Flags().BoolVar(&live, "live", false, "use your own models and keys, for under $0.50")
	cmd.Flags().Bool("no-sandbox", false, "run the project's tests unconfined")
	cmd.Flags().String("pair", "", "with --live, choose the models by `name`: latest, anthropic or openai")
	return cmd
}

func (a *app) demo(cmd *cobra.Command, home string, flags runFlags) error {
	pause := time.Duration(0)
	if isTerminal(a.stderr) {
		pause = 700 * time.Millisecond
	}
	server, err := demo.Serve(pause)
	if err != nil {
		return err
	}
	defer server.Close()

	scratch := *a
	scratch.dir = filepath.Join(home, "words")
	scratch.env = slices.DeleteFunc(slices.Clone(a.env), func(pair string) bool {
		name, _, _ := strings.Cut(pair, "=")
		return !slices.Contains([]string{"PATH", "TERM", "COLORTERM", "NO_COLOR"}, name)
	})
	scratch.env = slices.Concat(scratch.env, server.Env(), []string{"HOME=" + home})
	if err := demo.Create(cmd.Context(), scratch.dir, scratch.env); err != nil {
		return usage(err)
	}
	cfg, err := config.Load("", scratch.env, cmd.Flags())
	if err == nil && cmd.Flags().Changed("pair") {
		err = errors.New("--pair goes with --live; the scripted models are fixed")
	}
	if err != nil {
		return usage(err)
	}
	report.Paragraph(
		a.stderr,
		"The models in this demo are scripted, and nothing is spent. The patches, the sandboxed tests and the prices are real; the amount of thinking is assumed.",
	)
	if a.canInteract(flags) {
		fmt.Fprintln(a.stderr)
		err = scratch.interact(cmd.Context(), cfg, tui.Options{Request: demo.Request, Demo: true}, flags)
	} else {
		fmt.Fprintf(a.stderr, "\n$ bungyo run %q\n", demo.Request)
		err = scratch.headless(cmd.Context(), cfg, "", session.Input{Text: demo.Request}, flags)
	}
	fmt.Fprintln(a.stderr)
	report.Paragraph(a.stderr, "That was a scratch repository: none of your files changed. To begin, run bungyo in a repository of your own.")
	return err
}
