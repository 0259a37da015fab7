// Package procgroup runs a program with no terminal, in one group with all that it starts.
package procgroup

import (
	"context"
	"errors"
	"os/exec"
	"syscall"
	"time"
)

// Command returns a command in a session of its own. When ctx ends its whole group is sent stop, and Wait gives it
// grace to end. Output that a leftover process holds open is waited for no longer than that either.
func Command(ctx context.Context, stop syscall.Signal, grace time.Duration, program string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, stop) }
	cmd.WaitDelay = grace
	return cmd
}

// Run runs such a command. If ctx has ended, it kills what is left of the group, which most often is nothing.
// A process that the command leaves running in the background is no error.
func Run(ctx context.Context, cmd *exec.Cmd) error {
	err := cmd.Run()
	if cmd.Process != nil && ctx.Err() != nil {
		_ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL)
	}
	if errors.Is(err, exec.ErrWaitDelay) {
		return nil
	}
	return err
}
