package sandbox

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"bungyo/internal/base/abspath"
	"bungyo/internal/base/disk"
	"bungyo/internal/base/envvar"
	"bungyo/internal/base/flock"
	"bungyo/internal/base/text"
	"bungyo/internal/sandbox/proxy"
)

// A job is one life of a [Box], and all that is worked out in order to start it.
type job struct {
	options Options
	user    *user
	support support
	limits  limits
	view    View
	command Command // the first, which decides the box's access
	// registries are what that entry of Command.Hosts stands for.
	registries []proxy.Destination
	outside    bool          // it is for [Sandbox.RunOutside]
	grace      time.Duration // between SIGTERM and SIGKILL

	rules      []rule
	env        envvar.Map
	tmpDir     string // its temporary directory
	cleanups   []func() error
	altersCopy bool // some of them put files of the copy back

	policy      proxy.Policy
	proxy       *proxy.Proxy // nil unless the box's network is filtered
	proxyPort   uint16
	ownPorts    sync.Map // those that its commands have listened on
	refused     refusals
	diagnostics *os.File // on Linux, lists the sockets of its network
	diagnosing  sync.Mutex
	sharing     sharing

	link       *link // nil until the helper runs
	watching   sync.WaitGroup
	foreground atomic.Int64           // the process group of the command under way, or 0
	background text.TailBuffer        // what earlier commands' processes have printed since the last result
	running    []Process              // as the last result had them
	excess     atomic.Pointer[string] // the limit that ended it
}

func (s *Sandbox) newJob(support support, view View, command Command) *job {
	return &job{
		options: s.options, user: s.user(), support: support, limits: s.limits, view: view, command: command, registries: s.registries(),
		background: text.TailBuffer{Limit: tailBytes}, sharing: sharing{outside: map[uint16]string{}},
	}
}

func (j *job) start(ctx context.Context) error {
	prepare := j.prepare
	if j.outside {
		prepare = j.prepareOutside
	}
	if err := j.startHelper(); err != nil { // first, because it takes about as long to load as the box takes to prepare
		return err
	}
	if err := prepare(ctx); err != nil {
		return err
	}
	if err := j.confineHelper(); err != nil {
		return err
	}
	j.watching.Go(j.watch)
	return nil
}

// stop ends the box's processes, and delivers what they have sent.
func (j *job) stop(ctx context.Context) {
	if j.link != nil {
		j.link.stop()
	}
	if j.proxy != nil {
		j.proxy.Drain(ctx)
	}
}

func (j *job) finish() (err error) {
	j.watching.Wait()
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
	if err := j.options.Furnisher.Furnish(ctx, j.room()); err != nil {
		return err
	}
	j.seal()
	j.env["PWD"] = j.top()
	return nil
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
