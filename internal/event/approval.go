package event

import (
	"cmp"
	"context"
	"strings"
)

// An Access is a kind of thing that needs the user's approval. Its value is the setting that gives it ahead of time.
// All else that is known of it is its row in package access.
type Access string

// The kinds of access.
const (
	AccessHost       Access = "allow_hosts"     // the subject is an entry of the setting, such as localhost:5432
	AccessCommand    Access = "allow_commands"  // the subject is a command line that would run outside the sandbox
	AccessEnvFiles   Access = "allow_env_files" // the subject names the files, for the user to read
	AccessTool       Access = "allow_tools"     // the subject is SERVER/TOOL
	AccessShare      Access = "allow_share"     // the subject only words it
	AccessNetwork    Access = "allow_network"   // only a setting gives it: the user is asked about hosts
	AccessUnconfined Access = "no_sandbox"      // the subject is a command line that this machine cannot confine
)

// A Need is one thing that cannot be done without approval.
type Need struct {
	Access  Access
	Subject string
	Origin  Origin
	// Reason says in a sentence why it is needed. Detail, if set, is the command that needs it, or a tool's arguments.
	Reason, Detail string
	// SingleUse makes a yes cover this one use. Otherwise it lasts until the request ends.
	SingleUse bool
	// Filtered says that the proxy keeps it to the hosts that are allowed. Only the user's new words can then stop it.
	Filtered bool
}

// An Approver decides needs, from the settings, from the user's earlier answers or by asking.
// It is safe for concurrent use.
type Approver interface {
	// Allowed returns the entries that are allowed now, and never waits for the user. A toggle that is on has one entry.
	Allowed(Access) []string
	// Approve returns nil, a [*Denied], or the error that kept the user from answering.
	Approve(context.Context, Need) error
}

// Denied says that a need was not approved. Its text suits both the user and a model.
type Denied struct {
	Access  Access `json:"setting"`
	Subject string `json:"subject"`
	// What words the act, if the subject alone does not.
	What string `json:"what,omitempty"`
	// Flag would have allowed it. It is empty if no flag can.
	Flag string `json:"flag,omitempty"`
	// Declined is set if the user said no. Otherwise nobody could be asked.
	Declined bool `json:"declined,omitempty"`
	// Interrupted says that an earlier try was cut short, and may have had its effect.
	Interrupted bool `json:"interrupted,omitempty"`
	// Hint says why no flag can allow it.
	Hint string `json:"-"`
	// Because, if set, is a cause that no approval would remove, such as plan mode.
	Because string `json:"-"`
}

func (d *Denied) Error() string {
	what := cmp.Or(d.What, d.Subject)
	switch {
	case d.Because != "":
		return d.Because
	case d.Declined:
		return "the user declined " + what
	case d.Interrupted:
		return what + " may repeat what was interrupted, and there is nobody to ask; resume and ask for it if you want it"
	case d.Flag == "":
		return strings.TrimSuffix(what+" needs the user's approval, and there is nobody to ask; "+d.Hint, "; ")
	}
	return what + " needs the user's approval, and there is nobody to ask; " + d.Flag + " gives it"
}

// Outside records an act that can change something beyond the private copies: once before it starts, and once with its
// outcome. An act that has only the first may have had its effect.
type Outside struct {
	// ID is the same in both events.
	ID        string `json:"id"`
	Access    Access `json:"setting"`
	Subject   string `json:"subject"`
	Arguments string `json:"arguments,omitempty"`
	// Again says that the user agreed to repeat an act that was interrupted.
	Again   bool   `json:"again,omitempty"`
	Outcome string `json:"outcome,omitempty"`
}

// Type implements [Body].
func (Outside) Type() string { return "outside" }
