// Package cli is bungyo's command line: one file for each command.
//
// It is the only package that reads the process's environment, and the only one
// that decides an exit status.
package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime/debug"
	"slices"
	"syscall"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"bungyo/internal/base/text"
	"bungyo/internal/config"
	"bungyo/internal/event"
	"bungyo/internal/session"
)

// An app is the process as the commands see it.
type app struct {
	stdin          io.Reader
	stdout, stderr io.Writer
	env            []string
	dir            string
	version        string
}

// Main runs the command line, and returns the exit status.
func Main(version string) int {
	if info, ok := debug.ReadBuildInfo(); ok {
		version = cmp.Or(version, info.Main.Version)
	}
	a := &app{stdin: os.Stdin, stdout: os.Stdout, stderr: os.Stderr, env: os.Environ(), dir: ".", version: version}
	ctx, stop := interruptible()
	defer stop()
	return a.execute(ctx, os.Args[1:])
}

func (a *app) execute(ctx context.Context, args []string) (status int) {
	root := a.rootCommand()
	root.SetArgs(inASCII(root, args))
	cmd, err := root.ExecuteContextC(ctx)
	return a.exit(ctx, argumentError(cmd, err))
}

func (a *app) rootCommand() *cobra.Command {
	root := a.interactiveCommand()
	root.SilenceErrors = true
	root.SilenceUsage = true
	root.SetIn(a.stdin)
	root.SetOut(a.stdout)
	root.SetErr(a.stderr)
	root.SetFlagErrorFunc(flagError)
	root.SetHelpFunc(help)
	cobra.EnableCommandSorting = false
	root.AddCommand(
		a.runCommand(),
		a.resumeCommand(),
		a.queueCommand(),
		a.reviewCommand(),
		a.sessionsCommand(),
		a.showCommand(),
		a.tryCommand(),
		a.undoCommand(),
		a.redoCommand(),
		a.commitCommand(),
		a.costCommand(),
		a.estimateCommand(),
		a.modelsCommand(),
		a.evalCommand(),
		a.acpCommand(),
		a.mcpCommand(),
		a.hookCommand(),
		a.demoCommand(),
		a.doctorCommand(),
		a.configCommand(),
	)
	a.completeValues(root)
	return root
}

// config loads the settings for the repository around a.dir, and says which of the project's it ignored.
func (a *app) config(cmd *cobra.Command) (*config.Config, error) {
	cfg, err := config.Load(a.root(), a.env, cmd.Flags())
	if err != nil {
		return nil, usage(err)
	}
	for _, warning := range cfg.Warnings {
		fmt.Fprintln(a.stderr, "bungyo:", text.Printable(warning))
	}
	return cfg, nil
}

// root returns the top of the checkout around a.dir, or "" if there is none.
func (a *app) root() string {
	dir, err := filepath.Abs(a.dir)
	if err == nil {
		dir, err = filepath.EvalSymlinks(dir)
	}
	for ; err == nil; dir = filepath.Dir(dir) {
		// A linked worktree's .git is a file. Git passes over a directory with no HEAD.
		if _, err := os.Lstat(filepath.Join(dir, ".git", "HEAD")); err == nil || errors.Is(err, syscall.ENOTDIR) {
			return dir
		}
		if dir == filepath.Dir(dir) {
			break
		}
	}
	return ""
}

// configured returns a command that begins by loading the settings.
func (a *app) configured(run func(*cobra.Command, []string, *config.Config) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		cfg, err := a.config(cmd)
		if err != nil {
			return err
		}
		return run(cmd, args, cfg)
	}
}

// archived returns a command that works on the stored sessions.
func (a *app) archived(run func(*cobra.Command, []string, *session.Archive) error) func(*cobra.Command, []string) error {
	return a.configured(func(cmd *cobra.Command, args []string, cfg *config.Config) error {
		archive, err := session.OpenArchive(cfg, a.root())
		if err != nil {
			return err
		}
		defer archive.Close()
		return run(cmd, args, archive)
	})
}

// findSession returns the id of the stored session that find chooses.
func (a *app) findSession(cfg *config.Config, find func(*session.Archive) (string, error)) (string, error) {
	archive, err := session.OpenArchive(cfg, a.root())
	if err != nil {
		return "", err
	}
	defer archive.Close()
	return find(archive)
}

func isTerminal[S any](stream S) bool {
	file, ok := any(stream).(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}

// canRedraw reports whether w is a terminal that can move its cursor.
func canRedraw(w io.Writer, env []string) bool {
	return isTerminal(w) && !slices.Contains(env, "TERM=dumb")
}

// A usageError is a fault in the command line, the settings or the set-up.
type usageError struct{ error }

func (e usageError) Unwrap() error { return e.error }

// usage marks an error as exit status 2.
func usage(err error) error {
	if err == nil {
		return nil
	}
	return usageError{err}
}

// A runStatus is the error of a run whose result is already printed. It only sets the exit status.
type runStatus event.Status

func (e runStatus) Error() string { return string(e) }

// blocked is the status of a run that is done, and whose review of the user's work has a finding that blocks.
const blocked event.Status = "blocked"

func (a *app) exit(ctx context.Context, err error) int {
	statuses := map[event.Status]int{
		event.Done: 0, event.Failed: 1, event.Asked: 3, event.OutOfBudget: 4, blocked: 5, event.Interrupted: 130,
	}
	if status, ok := errors.AsType[runStatus](err); ok {
		return statuses[event.Status(status)]
	}
	if status, ok := errors.AsType[session.ExitStatus](err); ok { // that of the user's own command
		return int(status)
	}
	if err == nil {
		return 0
	}
	if ctx.Err() != nil {
		return statuses[event.Interrupted]
	}
	if session.GitFoundNoRepository(err) && a.root() == "" {
		err = usage(session.ErrNoRepository) // git's own words would add nothing
	}
	fmt.Fprintln(a.stderr, "bungyo:", text.Printable(err.Error()))
	if _, ok := errors.AsType[usageError](err); ok {
		return 2
	}
	return 1
}
