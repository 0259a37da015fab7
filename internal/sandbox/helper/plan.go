package helper

import "time"

// A Plan tells a helper how to confine itself.
type Plan struct {
	// Starter is the command line that runs the starter.
	Starter []string
	// Grace is the time that processes have between SIGTERM and SIGKILL when the box ends. With 0 they get no SIGTERM.
	Grace time.Duration

	// Mounts, if any, make up a new root file system, in order. The helper must be in new namespaces.
	Mounts      []Mount
	WriteAccess uint64 // the Landlock rights to add to the ruleset for each writable mount
	Caps        uint32 // the capabilities to keep
	Filter      []byte // a seccomp program; empty leaves the command unconfined
	FilterFlags uint   // unless 0, they ask for a listener

	ruleset int // the descriptor of Landlock's, or 0
}

// A Mount is one piece of the new root.
type Mount struct {
	Kind    Kind
	Target  string
	Sources []string
}

// A Kind says what a Mount puts at its target.
type Kind int

// The kinds of Mount.
const (
	Cover     Kind = iota // an empty directory or unreadable file, as Sources[0] is, over the target if it exists
	ReadOnly              // Sources[0] and the mounts below it, if it exists
	Writable              // Sources[0]
	Device                // the device Sources[0]
	Overlay               // Sources are the upper, work and lower directories; if refused, the first lower one, read-only
	Memory                // an empty writable directory
	Proc                  // the new PID namespace's processes, read-only
	Terminals             // pseudo-terminals of the command's own
	Link                  // a symbolic link to Sources[0], unless the target exists
)
