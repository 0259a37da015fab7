package cli

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"bungyo/internal/base/abspath"
	"bungyo/internal/base/envvar"
	"bungyo/internal/base/text"
	"bungyo/internal/config"
	"bungyo/internal/event"
	"bungyo/internal/front/report"
)

// setUp asks for what a first run lacks, and returns the settings with the answers in them.
func (a *app) setUp(cmd *cobra.Command, cfg *config.Config) (*config.Config, error) {
	if !isTerminal(a.stdin) {
		return nil, usage(errors.New("--setup needs a terminal"))
	}
	report.Paragraph(a.stdout, "bungyo works with an API key from Anthropic, from OpenAI or, best, from both. "+
		"Your answers are kept in "+cfg.UserFile()+", which only you can read.")
	err := cfg.SetUp(a.env, config.Interview{
		Secret: a.askSecret,
		Agrees: func(question string) (bool, error) { return a.agrees(cmd, question) },
	})
	if err == nil {
		cfg, err = a.config(cmd)
	}
	if err == nil {
		err = cfg.RequireKeys(cfg.Orchestrator, cfg.Implementer, cfg.Scout)
	}
	if err != nil {
		return nil, usage(err)
	}
	const ready = "Ready: %s designs and reviews, and %s writes. `bungyo config set` changes that.\n"
	report.Paragraph(a.stdout, fmt.Sprintf(ready, cfg.Orchestrator.Name, cfg.Implementer.Name))
	return cfg, nil
}

// agrees asks a question at the terminal. Anything but a yes is a no.
func (a *app) agrees(cmd *cobra.Command, question string) (bool, error) {
	fmt.Fprint(a.stderr, report.Wrap(text.Printable(question)+" [y/N]", report.Width(a.stderr)), " ")
	answer, err := readAnswer(cmd.Context(), a.stdin.(*os.File))
	return decisionOf(event.Prompt{}, answer).Yes, err
}

// askSecret reads a line without showing it. The terminal is raw, so Ctrl-C ends the question.
func (a *app) askSecret(question string) (string, error) {
	terminal := a.stdin.(*os.File)
	before, err := term.MakeRaw(int(terminal.Fd()))
	if err != nil {
		return "", err
	}
	defer func() { _ = term.Restore(int(terminal.Fd()), before) }() // nothing more can be done for it
	discardTyped(terminal)
	screen := struct {
		io.Reader
		io.Writer
	}{a.stdin, a.stdout}
	secret, err := term.NewTerminal(screen, "").ReadPassword(question)
	if errors.Is(err, io.EOF) {
		err = errors.New("stopped; nothing was saved")
	}
	return strings.TrimSpace(secret), err
}

// configForRun is config, after what a first run at a terminal needs: a repository, and keys.
func (a *app) configForRun(cmd *cobra.Command, flags runFlags) (*config.Config, error) {
	if !a.canInteract(flags) {
		return a.config(cmd)
	}
	if err := a.offerRepository(cmd); err != nil {
		return nil, err
	}
	cfg, err := a.config(cmd)
	isNew := !flags.latest && a.root() != "" // a session that goes on brings its own models
	if err == nil && isNew && cfg.NeedsSetUp() {
		return a.setUp(cmd, cfg)
	}
	return cfg, err
}

// offerRepository offers to make a repository where there is none. The home directory is no project, so it gets no offer.
func (a *app) offerRepository(cmd *cobra.Command) error {
	dir, _ := filepath.Abs(a.dir) // if it fails, so does opening the session
	holdsHome := abspath.Within(abspath.Resolve(dir), abspath.Resolve(envvar.Get(a.env, "HOME")))
	if a.root() != "" || envvar.Get(a.env, "GIT_DIR") != "" || holdsHome {
		return nil
	}
	if yes, err := a.agrees(cmd, "bungyo works in a git repository. Run `git init` in "+dir+"?"); !yes {
		return err
	}
	git := exec.Command("git", "-C", dir, "init")
	git.Env = a.env
	if said, err := git.CombinedOutput(); err != nil {
		return fmt.Errorf("git init: %w: %s", err, said)
	}
	return nil
}
