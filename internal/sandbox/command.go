package sandbox

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"bungyo/internal/base/text"
	"bungyo/internal/sandbox/helper"
)

// killed is the exit code of a command that was killed.
const killed = 128 + int(syscall.SIGKILL)

// run runs one command in a box that has started.
func (j *job) run(ctx context.Context, command Command) (result Result, err error) {
	ending := text.TailBuffer{Limit: tailBytes}
	output, detach, err := j.capture(io.MultiWriter(&ending, cmp.Or(command.Output, io.Discard)))
	if err != nil {
		return Result{}, err
	}
	if j.proxy != nil {
		j.proxy.Begin(command.MayConnect)
		defer j.proxy.Begin(nil)
	}
	if command.Share != nil {
		j.sharing.tell.Store(&command.Share)
	}
	began := time.Now()
	result, err = j.execute(ctx, command, output)
	result.Duration = time.Since(began)
	result.WasBusy = len(j.running) > 0
	if command.Box == nil {
		j.stop(ctx)
	}
	if !j.link.hasEnded() {
		j.running = j.settledProcesses()
		result.Running = j.running
		result.Pages = j.share(j.running)
	}
	detach()
	if excess := j.excess.Load(); excess != nil && command.Box == nil && command.Output != nil {
		fmt.Fprintf(command.Output, "\nbungyo killed this command: %s.\n", *excess)
	}
	result.Background = j.takeBackground()
	result.SharesPorts = !j.hasOwnNetwork()
	if result.ExitCode != 0 && j.support.Tier != None {
		j.noteRefusedFiles(ending.String())
		j.noteMissedDownload(ending.String())
	}
	connected, useErr := j.noteNetworkUse()
	result.Connected = connected
	result.Refusals = j.refused.take()
	return result, cmp.Or(ctx.Err(), errors.Join(err, useErr))
}

// execute has the starter run a command, and waits for its shell to end. It closes output.
func (j *job) execute(ctx context.Context, command Command, output *os.File) (Result, error) {
	reply, err := j.link.ask(helper.Start, cmp.Or(command.Terminal, output), cmp.Or(command.Terminal, command.Input))
	if err := errors.Join(err, output.Close()); err != nil {
		return Result{}, err
	}
	defer reply.Close()
	var code int
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		code, err = j.converse(reply, command.Line)
	}()
	var timeUp <-chan time.Time
	if command.Timeout > 0 {
		timeUp = time.After(command.Timeout)
	}
	select {
	case <-ended:
		return Result{ExitCode: code}, err
	case <-timeUp:
	case <-ctx.Done():
	}
	patience := time.Duration(0) // only the end of the box gives a command its grace
	if j.grace == 0 {
		send(j.link.requests, helper.Kill)
		patience = lingerTime
	}
	select {
	case <-ended:
	case <-time.After(patience):
		j.link.stop()
		<-ended
	}
	return Result{ExitCode: killed, TimedOut: ctx.Err() == nil}, nil
}

// converse carries out bungyo's side of [helper.Start], and returns the exit code.
func (j *job) converse(reply *os.File, line string) (int, error) {
	_, _ = reply.WriteString(helper.Invocation(j.env["PWD"], shellPath(), line, j.env.List())) // if the box has ended, reading says so
	_ = syscall.Shutdown(int(reply.Fd()), syscall.SHUT_WR)
	lines := bufio.NewScanner(reply)
	if !lines.Scan() {
		return killed, j.link.failure(nil)
	}
	group, err := strconv.ParseInt(lines.Text(), 10, 64)
	if err != nil {
		return 0, fmt.Errorf("run in the sandbox: %s", lines.Text())
	}
	j.foreground.Store(group)
	defer j.foreground.Store(0)
	if !lines.Scan() {
		j.link.stop()
		return killed, nil
	}
	return strconv.Atoi(lines.Text())
}

// capture returns a pipe that leads to a writer. detach passes on what is in it by then. What the command's
// processes write later is the box's background output.
func (j *job) capture(to io.Writer) (pipe *os.File, detach func(), err error) {
	from, pipe, err := os.Pipe()
	if err != nil {
		return nil, nil, err
	}
	copied := make(chan struct{})
	go func() {
		defer close(copied)
		_, _ = io.Copy(to, from) // it ends with the pipe or the deadline
	}()
	return pipe, func() {
		_ = from.SetReadDeadline(time.Now())
		<-copied
		_ = from.SetReadDeadline(time.Time{})
		_, _ = io.CopyN(to, from, bytesWaiting(from))
		go j.keepBackground(from)
	}, nil
}

// bytesWaiting returns how much can be read from a pipe at once.
func bytesWaiting(pipe *os.File) int64 {
	var n int
	raw, _ := pipe.SyscallConn() // it fails only for a nil file
	_ = raw.Control(func(fd uintptr) { n, _ = unix.IoctlGetInt(int(fd), fionread) })
	return int64(n)
}

// keepBackground keeps the end of what comes through a pipe. It slows a flood down, which would take a whole processor.
func (j *job) keepBackground(pipe *os.File) {
	defer pipe.Close()
	buffer := make([]byte, 32<<10)
	for {
		n, err := pipe.Read(buffer)
		if err != nil {
			return
		}
		_, _ = j.background.Write(buffer[:n])
		time.Sleep(time.Duration(n) * 250 * time.Nanosecond) // 4 MB a second
	}
}

func (j *job) takeBackground() string {
	output := j.background.Take()
	if len(output) < tailBytes {
		return output
	}
	_, output, _ = strings.Cut(output, "\n") // half a secret would not be redacted
	return "[Earlier output was not kept.]\n" + output
}
