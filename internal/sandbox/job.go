package sandbox

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"bungyo/internal/base/abspath"
	"bungyo/internal/base/disk"
	"bungyo/internal/base/envvar"
	"bungyo/internal/base/flock"
	"bungyo/internal/base/text"
	"bungyo/internal/sandbox/proxy"
)

// A job is one command, and all that is worked out in order to run it.
type job struct {
	options Options
	user    *user
	support support
	view    View
	command Command
	// registries are what that entry of Command.Hosts stands for.
	registries []proxy.Destination

	rules    []rule
	env      envvar.Map
	tmpDir   string // its temporary directory
	cleanups []func() error

	policy    proxy.Policy
	proxy     *proxy.Proxy // nil unless the command's network is filtered
	proxyPort uint16
	ownPorts  sync.Map // those that the command has listened on
	refused   refusals
}

func (j *job) run(ctx context.Context) (result Result, err error) {
	defer func() { err = errors.Join(err, j.finish()) }()
	if err := j.prepare(ctx); err != nil {
		return Result{}, fmt.Errorf("prepare the sandbox: %w", err)
	}
	ending := text.TailBuffer{Limit: tailBytes}
	j.command.Output = io.MultiWriter(&ending, cmp.Or(j.command.Output, io.Discard))
	result, err = j.launch(ctx)
	if j.proxy != nil {
		j.proxy.Drain(ctx)
	}
	if result.ExitCode != 0 && j.support.Tier != None {
		j.noteRefusedFiles(ending.String())
		j.noteMissedDownload(ending.String())
	}
	err = errors.Join(err, j.noteNetworkUse())
	result.Connected = j.command.Network
	if j.proxy != nil {
		result.Connected = j.proxy.Connected()
	}
	result.Refusals = j.refused.all()
	return result, err
}

func (j *job) finish() (err error) {
	for _, cleanup := range slices.Backward(j.cleanups) {
		err = errors.Join(err, cleanup())
	}
	return err
}

func (j *job) prepare(ctx context.Context) error {
	if err := j.lockView(ctx); err != nil {
		return err
	}
	if err := j.makeTmp(); err != nil {
		return err
	}
	if err := j.startProxy(); err != nil {
		return err
	}
	j.filterEnvironment()
	if j.support.Tier != None {
		j.showMachine()
		if err := j.makeHome(); err != nil {
			return err
		}
	}
	if err := j.showCopy(); err != nil {
		return err
	}
	if err := j.options.furnisher().Furnish(ctx, j.room()); err != nil {
		return err
	}
	j.seal()
	return j.checkCommand()
}

// lockView waits for the view, and gives its directories their real names.
func (j *job) lockView(ctx context.Context) error {
	if j.options.CacheDir == "" {
		j.options.CacheDir = j.scratch("caches")
	}
	for _, dir := range []*string{&j.view.Root, &j.view.Copy, &j.view.Scratch, &j.options.CacheDir} {
		if !filepath.IsAbs(*dir) {
			return fmt.Errorf("%q is not an absolute path", *dir)
		}
		*dir = abspath.Resolve(*dir)
	}
	if err := disk.MakeDirs(j.view.Scratch); err != nil {
		return err
	}
	return j.lock(ctx, j.scratch("lock"), flock.Exclusive)
}

// lock waits for a lock, and keeps it until the job is over.
func (j *job) lock(ctx context.Context, name string, mode flock.Mode) error {
	lock, err := flock.Wait(ctx, name, mode)
	if err == nil {
		j.cleanups = append(j.cleanups, func() error { lock.Release(); return nil })
	}
	return err
}

// CheckLine fails if no shell can be given the line.
func CheckLine(line string) error {
	const maxLine = 128<<10 - 1 // Linux's limit on one argument
	switch {
	case len(line) > maxLine:
		return fmt.Errorf("the command is %d bytes long and the limit is %d; put it in a script", len(line), maxLine)
	case strings.ContainsRune(line, 0):
		return errors.New("the command holds a NUL byte; write it as an escape for printf")
	}
	return nil
}

func (j *job) checkCommand() error {
	if !disk.IsDir(j.view.Copy) {
		return fmt.Errorf("the private copy %s is not a directory", j.view.Copy)
	}
	return CheckLine(j.command.Line)
}

func (j *job) scratch(names ...string) string {
	return filepath.Join(j.view.Scratch, filepath.Join(names...))
}

// top is where the command finds the copy.
func (j *job) top() string {
	if j.support.Tier == Full {
		return j.view.Root
	}
	return j.view.Copy
}
