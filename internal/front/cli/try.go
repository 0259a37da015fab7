package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"bungyo/internal/base/shell"
	"bungyo/internal/base/text"
	"bungyo/internal/config"
	"bungyo/internal/event"
	"bungyo/internal/session"
)

func (a *app) tryCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "try [SESSION | DELEGATION | SESSION/DELEGATION] -- COMMAND",
		Short: "Run your own command on work that has not landed",
		Long: `Run your own command on work that has not landed: by default the last of this repository's latest
session, or that session's branch. It runs in the sandbox, on a copy that is thrown away. It reads your input a
line at a time, and its ports are open on your localhost, until it ends or you press Ctrl-C. Its exit
status is bungyo's.`,
		Example: "  bungyo try -- npm run dev\n  bungyo try -- bash\n  bungyo try 3f9c/d2 -- 'make && ./server'",
		RunE:    a.configured(a.try),
	}
	config.Flags(cmd.Flags())
	return cmd
}

func (a *app) try(cmd *cobra.Command, args []string, cfg *config.Config) (err error) {
	dash := cmd.ArgsLenAtDash()
	if dash < 0 || dash > 1 || dash == len(args) {
		return usage(errors.New("put -- before the command, as in: bungyo try -- npm run dev"))
	}
	line := args[dash]
	if len(args[dash:]) > 1 {
		line = shell.Quote(args[dash:]...)
	}
	id, delegation := splitTarget(strings.Join(args[:dash], ""))
	if id == "" {
		if id, err = a.latestSession(cfg); err != nil {
			return usage(err)
		}
	}
	s, err := session.Open(cmd.Context(), session.Options{Dir: a.dir, Config: cfg, Env: a.env, Resume: id, OnlyToTry: true})
	if err != nil {
		return usage(err)
	}
	defer s.Close()
	try := session.Try{Delegation: delegation, Command: line, Print: printer(a.stdout), Tell: printer(a.stderr)}
	switch {
	case !isTerminal(a.stdin):
		try.Input = a.stdin
	case isTerminal(a.stdout): // otherwise the keys may be meant for a pager
		signal.Ignore(syscall.SIGTTIN) // as a shell's background job, it gets no input and goes on
		try.Input = a.stdin
		try.Screen = a.stdout.(*os.File)
	}
	return s.Try(cmd.Context(), try)
}

func printer(w io.Writer) func(line string) {
	return func(line string) { fmt.Fprintln(w, line) }
}

// tryAtPrompt asks for a command, and runs it on the work that a prompt is about, until it ends or the user presses enter.
func (p *progress) tryAtPrompt(ctx context.Context, s *session.Session, terminal *os.File, prompt event.Prompt) {
	fmt.Fprint(p.stderr, "The command to try (enter then stops it): ")
	line, err := readAnswer(ctx, terminal)
	if err != nil || line == "" {
		return
	}
	trying, stop := context.WithCancel(ctx)
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		defer stop()
		show := printer(p.stderr)
		err := s.Try(trying, session.Try{Delegation: prompt.Delegation, Command: line, Print: show, Tell: show})
		if err != nil && trying.Err() == nil {
			show(text.Printable(err.Error()))
		}
	}()
	_, _ = readAnswer(trying, terminal) // either way, it is over
	stop()
	<-ended
}

// keepPagesUp lets the user look at what the orchestrator has opened to them, before bungyo exits.
func (a *app) keepPagesUp(ctx context.Context, s *session.Session, atTerminal bool) {
	pages := strings.Join(s.Pages(), ", ")
	switch {
	case pages == "" || ctx.Err() != nil:
	case atTerminal:
		discardTyped(a.stdin.(*os.File))
		fmt.Fprintf(a.stderr, "%s stays up until you press enter. ", pages)
		_, _ = readAnswer(ctx, a.stdin.(*os.File)) // either way, the user has finished
	default:
		fmt.Fprintf(a.stderr, "bungyo: %s ends with this run; `bungyo try -- COMMAND` keeps a page up\n", pages)
	}
}
