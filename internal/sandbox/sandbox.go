// Package sandbox runs shell commands on a private copy of a repository.
//
// In every tier but None, a command writes only to its copy, a private home and temporary directory, and private
// build caches. It reads the system's files and the user's toolchains, but not the rest of the user's files, and it
// reaches only the hosts that it is allowed. In every tier it inherits no credentials, cannot reach the user's terminal,
// and ends by its time limit. What it leaves running ends with its [Box].
//
// The package knows no language or package manager: a [Furnisher] adds what those need. It leaves to its callers
// asking the user (before each command in None, and before opening the network), redacting output, and
// distrusting whatever is in the copy afterwards.
package sandbox

import (
	"context"
	"io"
	"net/netip"
	"os"
	"sync"
	"time"

	"bungyo/internal/sandbox/proxy"
)

// Options configure a Sandbox.
type Options struct {
	Env      []string // the user's environment; commands get a filtered one
	CacheDir string   // where this repository's build caches stay warm
	Hide     []string // more directories that commands must not read
	Read     []string // more files and directories that they may read
	PassEnv  []string // variables to pass although they look like credentials
	Tier     Tier     // the strongest tier to use; zero is the best available
	Seal     *Seal    // nil unless other versions of the repository must stay out of reach
	Cores    *Cores   // nil unless other sandboxes are at work beside this one
	// Withholds, unless it is nil, reports whether a path in one of a view's Ignored directories must stay out of reach.
	Withholds func(name string) bool
	// Furnisher makes the user's tools work. With none, commands have only the system's.
	Furnisher Furnisher
	// Resolve stands in for the system's resolver, unless it is nil.
	Resolve func(ctx context.Context, name string) ([]netip.Addr, error)
}

// A Tier is a kind of confinement.
type Tier string

// The tiers.
const (
	Full     Tier = "full"     // Linux namespaces, Landlock and seccomp
	Reduced  Tier = "reduced"  // Landlock and seccomp
	Seatbelt Tier = "seatbelt" // macOS
	None     Tier = "none"     // a process group and a filtered environment; the caller must ask the user
)

// Status says which tier commands run in.
type Status struct {
	Tier   Tier
	Advice string // why this is not the full sandbox and how to get it; empty if it is
}

// A Command is one shell line to run at the top of the tree.
type Command struct {
	Line    string        // for the shell that [ShellName] names
	Timeout time.Duration // zero is no limit
	Hosts   []string      // the entries of allow_hosts
	Online  bool          // it is meant to download, so its tools are not set to work offline
	Network bool          // opens the whole network, and nothing else
	Output  io.Writer     // receives stdout and stderr as they are written; may be nil
	// Input, unless it is nil, is a pipe for its standard input.
	Input *os.File
	// Terminal, unless it is nil, is a pseudo-terminal that takes the place of Input and Output. It is never the user's own.
	// Only a box's first command may have one.
	Terminal *os.File
	// MayConnect, unless it is nil, has the last word before the first connection to one of Hosts that is no registry.
	MayConnect func(host string) bool
	// Box is where it runs, and leaves its processes. With none it gets a fresh box, which ends with it.
	Box *Box
	// Share, unless it is nil, opens the box's servers on the user's loopback until the box ends. It is called with
	// their URLs whenever those change.
	Share func(pages []string)
}

// A Result says how a command ended.
type Result struct {
	ExitCode int // 128 plus the signal's number if a signal ended it
	TimedOut bool
	Duration time.Duration
	// Connected says that it may have used a service or a host, other than a registry, which a second run would do again.
	Connected bool
	// Refusals are what the sandbox kept it from doing. They need not be why it failed, if it did.
	Refusals []Refusal

	// Running is what still runs in the box, and Pages are the URLs at which the user reaches it if it is shared.
	Running []Process
	Pages   []string
	// WasBusy says that something was running before the command.
	WasBusy bool
	// Background is the end of what earlier commands' processes have printed since the last result.
	Background string
	// Stopped, unless it is empty, says why all that was running in the box has been ended, before the command or by now.
	Stopped string
	// SharesPorts says that the box has the user's own ports, as other boxes may.
	SharesPorts bool
}

// A Sandbox runs commands. It is safe for concurrent use.
type Sandbox struct {
	options Options
	user    func() *user
	support func() support
	limits  limits
	// registries are what that entry of allow_hosts stands for.
	registries func() []proxy.Destination
}

// support is what confinement this machine allows.
type support struct {
	Status
	overlays bool // Full: overlays can be mounted
	landlock int  // the kernel's Landlock ABI, or 0
	// unsupervised says that another seccomp listener is in place, so bungyo cannot decide a command's calls.
	unsupervised bool
}

// New returns a Sandbox. It does no work.
func New(options Options) *Sandbox {
	if options.Furnisher == nil {
		options.Furnisher = bare{}
	}
	return &Sandbox{
		registries: sync.OnceValue(options.Furnisher.Registries),
		options:    options,
		limits:     usualLimits,
		user:       sync.OnceValue(func() *user { return newUser(options) }),
		support:    sync.OnceValue(func() support { return probe(options) }),
	}
}

// Options returns those that the Sandbox was made with.
func (s *Sandbox) Options() Options { return s.options }

// Probe finds the tier that works on this machine, by trying it once.
func (s *Sandbox) Probe() Status { return s.support().Status }

// Run runs a command in a view, once no other box is using that view. It returns an error if the command
// could not be run or ctx ended.
func (s *Sandbox) Run(ctx context.Context, view View, command Command) (Result, error) {
	release, err := s.options.Cores.take(ctx, s.Probe().Tier, command)
	if err != nil {
		return Result{}, err
	}
	defer release()
	return runInBox(ctx, s.newJob(s.support(), view, command))
}
