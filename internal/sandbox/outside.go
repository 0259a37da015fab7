package sandbox

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"syscall"
	"time"

	"bungyo/internal/base/envvar"
	"bungyo/internal/base/procgroup"
	"bungyo/internal/sandbox/helper"
)

// noTerminal keeps a command that has no terminal from waiting for one.
var noTerminal = envvar.Map{
	"GIT_EDITOR": "true", "GIT_TERMINAL_PROMPT": "0", "GH_PROMPT_DISABLED": "1", "PAGER": "cat", "GIT_PAGER": "cat",
}

// RunOutside runs a command outside the sandbox, with all the user's access and environment. The caller must have
// the user's approval. It runs in the view's copy, which no confined command may use until it is Reset, or in the
// checkout itself if the view has no copy.
func (s *Sandbox) RunOutside(ctx context.Context, view View, command Command) (result Result, err error) {
	if view.Copy != "" {
		j := job{options: s.options, user: s.user(), support: support{Status: Status{Tier: None}}, view: view}
		defer func() { err = errors.Join(err, j.finish()) }()
		if err := j.prepare(ctx); err != nil {
			return Result{}, fmt.Errorf("prepare the copy: %w", err)
		}
	}
	dir := cmp.Or(view.Copy, view.Root)
	env := envvar.Parse(s.options.Env)
	maps.Copy(env, noTerminal)
	env["PWD"] = dir
	return runProcess(ctx, dir, env, command)
}

func runProcess(ctx context.Context, dir string, env envvar.Map, command Command) (Result, error) {
	limited, cancel := command.withTimeout(ctx)
	defer cancel()
	// A command is asked to stop before it is killed, so that git removes its lock files. The user may be waiting to be heard.
	const grace = 1500 * time.Millisecond
	cmd := procgroup.Command(limited, syscall.SIGTERM, grace, shellPath(), "-c", "--", command.Line)
	cmd.Dir = dir
	cmd.Env = env.List()
	cmd.Stdout = &struct{ io.Writer }{cmp.Or(command.Output, io.Discard)} // through a pipe, never a terminal
	cmd.Stderr = cmd.Stdout
	start := time.Now()
	err := procgroup.Run(limited, cmd)
	if cmd.ProcessState == nil {
		return Result{}, cmp.Or(ctx.Err(), fmt.Errorf("run outside the sandbox: %w", err))
	}
	return Result{
		ExitCode: helper.ExitCode(cmd.ProcessState.Sys().(syscall.WaitStatus)),
		TimedOut: limited.Err() != nil,
		Duration: time.Since(start),
	}, ctx.Err()
}
