package cli

import (
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"bungyo/internal/config"
	"bungyo/internal/front/acp"
)

func (a *app) acpCommand() *cobra.Command {
	var setUp bool
	cmd := &cobra.Command{
		Use:   "acp",
		Short: "Serve an editor, such as Zed, a JetBrains IDE or Neovim",
		Long:  "Serve the Agent Client Protocol on standard input and output. The editor runs this command.",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if setUp {
				return a.setUp(cmd)
			}
			locate := func(dir string) (string, *config.Config, error) {
				there := *a
				there.dir = dir
				cfg, err := there.config(cmd)
				return there.root(), cfg, err
			}
			return acp.Serve(cmd.Context(), a.stdin, a.stdout, acp.Options{Env: a.env, Version: a.version, Locate: locate})
		},
	}
	cmd.Flags().BoolVar(&setUp, "setup", false, "ask for the API keys that are missing, and keep them in your settings")
	config.Flags(cmd.Flags())
	return cmd
}

func (a *app) setUp(cmd *cobra.Command) error {
	cfg, err := a.config(cmd)
	if err == nil {
		err = cfg.SetUp(a.askForKey)
	}
	if err == nil {
		cfg, err = a.config(cmd)
	}
	if err == nil {
		err = cfg.RequireKeys(cfg.Orchestrator, cfg.Implementer, cfg.Scout)
	}
	if err == nil {
		const format = "Ready: %s orchestrates, and %s implements. Your settings are in %s.\n"
		fmt.Fprintf(a.stdout, format, cfg.Orchestrator, cfg.Implementer, cfg.UserFile())
	}
	return err
}

// askForKey reads a key without showing it. The terminal is raw, so Ctrl-C ends the question.
func (a *app) askForKey(provider string) (string, error) {
	if !isTerminal(a.stdin) {
		return "", usage(errors.New("--setup needs a terminal"))
	}
	descriptor := int(a.stdin.(*os.File).Fd())
	before, err := term.MakeRaw(descriptor)
	if err != nil {
		return "", err
	}
	defer func() { _ = term.Restore(descriptor, before) }() // nothing more can be done for it
	screen := struct {
		io.Reader
		io.Writer
	}{a.stdin, a.stdout}
	key, err := term.NewTerminal(screen, "").ReadPassword("API key for " + provider + " (Enter, if you have none): ")
	if errors.Is(err, io.EOF) {
		err = errors.New("stopped; nothing was saved")
	}
	return strings.TrimSpace(key), err
}
