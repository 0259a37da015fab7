package sandbox

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"runtime"
	"sync/atomic"
	"syscall"
	"time"

	"bungyo/internal/sandbox/helper"
)

// lingerTime bounds the wait for a helper that was told to stop, and for output that an escaped process holds open.
const lingerTime = 3 * time.Second

// A confinement is how one tier starts a helper.
type confinement struct {
	plan    helper.Plan
	attr    syscall.SysProcAttr
	ruleset *os.File // Landlock's, or nil
}

func (j *job) launch(ctx context.Context) (Result, error) {
	j.rules = normalizeRules(j.rules)
	dir := j.top()
	j.env["PWD"] = dir
	c := confinement{
		plan: helper.Plan{Args: []string{shellPath(), "-c", "--", j.command.Line}, Env: j.env.List(), Dir: dir},
		attr: syscall.SysProcAttr{Setsid: true}, // away from the user's terminal and its Ctrl-C
	}
	if err := j.confine(&c); err != nil {
		return Result{}, fmt.Errorf("prepare the sandbox: %w", err)
	}
	defer c.ruleset.Close()

	limited, cancel := j.command.withTimeout(ctx)
	defer cancel()
	start := time.Now()
	result, err := j.runHelper(limited, c)
	result.Duration = time.Since(start)
	cutShort := err != nil && limited.Err() != nil
	switch {
	case ctx.Err() != nil:
		return Result{Duration: result.Duration}, ctx.Err()
	case result.TimedOut || cutShort:
		return Result{ExitCode: 128 + int(syscall.SIGKILL), TimedOut: true, Duration: result.Duration}, nil
	case err != nil:
		return result, fmt.Errorf("run in the sandbox: %w", err)
	}
	return result, nil
}

func (j *job) runHelper(ctx context.Context, c confinement) (Result, error) {
	program, err := ownProgram()
	if err != nil {
		return Result{}, err
	}
	planIn, planOut, err := os.Pipe()
	if err != nil {
		return Result{}, err
	}
	defer planIn.Close()
	defer planOut.Close()
	control, helperEnd, err := socketPair()
	if err != nil {
		return Result{}, err
	}
	defer control.Close()
	defer helperEnd.Close()

	cmd := exec.CommandContext(ctx, program)
	cmd.Args = []string{helper.Name}
	cmd.Env = []string{"GOMAXPROCS=1"}
	cmd.Dir = "/"
	cmd.SysProcAttr = &c.attr
	cmd.ExtraFiles = []*os.File{planIn, helperEnd, c.ruleset}
	cmd.Stdout = j.command.Output
	cmd.Stderr = j.command.Output
	cmd.WaitDelay = lingerTime
	var stopped atomic.Bool
	cmd.Cancel = func() error {
		stopped.Store(true)
		if j.support.Tier == Full {
			return cmd.Process.Kill() // the PID namespace goes with it
		}
		return syscall.Shutdown(int(control.Fd()), syscall.SHUT_WR)
	}

	runtime.LockOSThread() // the parent-death signal comes when the starting thread ends
	defer runtime.UnlockOSThread()
	if err := cmd.Start(); err != nil {
		return Result{}, err
	}
	err = errors.Join(planIn.Close(), helperEnd.Close())
	_, _ = planOut.Write(c.plan.Encode()) // a helper that did not read it does not start
	err = errors.Join(err, planOut.Close(), j.watchHelper(control, c.plan, cmd.Process.Pid))
	waitErr := cmd.Wait()
	if _, exited := errors.AsType[*exec.ExitError](waitErr); !exited && !errors.Is(waitErr, exec.ErrWaitDelay) {
		err = errors.Join(err, waitErr)
	}
	if err != nil {
		return Result{}, err
	}
	return Result{ExitCode: helper.ExitCode(cmd.ProcessState.Sys().(syscall.WaitStatus)), TimedOut: stopped.Load()}, nil
}

// watchHelper listens to the helper until it has ended or become the command's shell.
func (j *job) watchHelper(control *os.File, plan helper.Plan, pid int) error {
	first, rights := make([]byte, 1), make([]byte, syscall.CmsgSpace(4*plan.Descriptors()))
	n, rightsLen, err := receive(int(control.Fd()), first, rights)
	if err != nil {
		return os.NewSyscallError("recvmsg", err)
	}
	if n == 0 {
		return errors.New("the helper ended before the command started")
	}
	if first[0] == helper.Started {
		first = nil
		if err := j.supervise(rights[:rightsLen], plan, pid); err != nil {
			return err
		}
	}
	complaint, err := io.ReadAll(control)
	if complaint = append(first, complaint...); len(complaint) > 0 {
		return errors.New(string(complaint))
	}
	return err
}

func receive(socket int, data, rights []byte) (n, rightsLen int, err error) {
	for err = syscall.EINTR; errors.Is(err, syscall.EINTR); {
		n, rightsLen, _, _, err = syscall.Recvmsg(socket, data, rights, receiveFlags)
	}
	return n, rightsLen, err
}

func socketPair() (ours, theirs *os.File, err error) {
	syscall.ForkLock.RLock() // macOS cannot set close-on-exec in the same call
	defer syscall.ForkLock.RUnlock()
	pair, err := syscall.Socketpair(syscall.AF_UNIX, syscall.SOCK_STREAM, 0)
	if err != nil {
		return nil, nil, os.NewSyscallError("socketpair", err)
	}
	syscall.CloseOnExec(pair[0])
	syscall.CloseOnExec(pair[1])
	return os.NewFile(uintptr(pair[0]), "control"), os.NewFile(uintptr(pair[1]), "control"), nil
}
