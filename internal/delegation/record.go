package delegation

import (
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"bungyo/internal/agent"
	"bungyo/internal/brief"
	"bungyo/internal/check"
	"bungyo/internal/event"
	"bungyo/internal/source"
	"bungyo/internal/tools"
	"bungyo/internal/workspace"
)

const keyPrefix = "delegation/"

// A step is what a delegation does next.
type step string

const (
	stepWait    step = "" // for the orchestrator
	stepWork    step = "work"
	stepCheck   step = "check"
	stepShow    step = "show"
	stepTriage  step = "triage"
	stepLand    step = "land"
	stepLanded  step = "landed" // the orchestrator has yet to be told
	stepDiscard step = "discard"
)

// A record is all of a delegation that survives an exit. It is part of the store's format.
type record struct {
	ID      string      `json:"id"`
	Brief   event.Brief `json:"brief"` // with its revisions
	Solo    bool        `json:"solo,omitempty"`
	State   event.State `json:"state"`
	Next    step        `json:"next,omitempty"`
	Request int         `json:"request"`
	Call    agent.Key   `json:"call"`

	// Base is the tree that the work builds on, Tree the work, and Seen the
	// work as the orchestrator last saw it whole. Page counts the pages of the
	// diff from Seen to Tree that it has seen since.
	Base workspace.Tree `json:"base"`
	Tree workspace.Tree `json:"tree"`
	Seen workspace.Tree `json:"seen"`
	Page int            `json:"page,omitempty"`
	// Merged says that Tree was merged with other changes after its checks passed.
	Merged bool `json:"merged,omitempty"`
	// Conflicts are the files that could not be merged.
	Conflicts []string `json:"conflicts,omitempty"`

	Try      try  `json:"try"`
	Stronger bool `json:"stronger,omitempty"`
	// Message and Revision are what the implementer has yet to be told.
	Message  string       `json:"message,omitempty"`
	Revision *event.Brief `json:"revision,omitempty"`
	// Closing is a solo model's last words.
	Closing string `json:"closing,omitempty"`

	Round    int            `json:"round"`
	Baseline []check.Result `json:"baseline,omitempty"`
	Results  []check.Result `json:"results,omitempty"`
	// Failure is the latest failure as the implementer was told it, and Hint a few lines of it.
	Failure string `json:"failure,omitempty"`
	Hint    string `json:"hint,omitempty"`

	// Raised are the findings that await triage, and Sent those that await the implementer.
	Raised       []event.Finding `json:"raised,omitempty"`
	Sent         []event.Finding `json:"sent,omitempty"`
	FindingCount int             `json:"finding_count,omitempty"`
	SentBack     int             `json:"sent_back,omitempty"`
	Disputes     []string        `json:"disputes,omitempty"`
	// Remarks are what bungyo has to tell the orchestrator with the next report.
	Remarks   []string `json:"remarks,omitempty"`
	Flags     []flag   `json:"flags,omitempty"`
	Confirmed []flag   `json:"confirmed,omitempty"`
	Approved  bool     `json:"approved,omitempty"` // by the user

	// Report is the latest report, if the delegation waits for anything but a review.
	Report string `json:"report,omitempty"`
	// Questions are those that the implementer waits to have answered.
	Questions string `json:"questions,omitempty"`
	// Spilled are the files outside the writes that the checks rewrite.
	Spilled []string `json:"spilled,omitempty"`
	// Under is the user's tree at the latest landing. Base differs from it by the work that was only saved.
	Under workspace.Tree `json:"under,omitempty"`

	// Landing is when Tree began to be written to the user's files, until it is known whether it was.
	Landing time.Time `json:"landing,omitzero"`

	Order     int  `json:"order,omitempty"`
	Committed bool `json:"committed,omitempty"`
}

// A try is one implementer's conversation, and the signs that it is going in circles.
type try struct {
	Number int    `json:"number"`
	Model  string `json:"model,omitempty"`
	Harder bool   `json:"harder,omitempty"`
	// Why is the reason that the try before was given up.
	Why string `json:"why,omitempty"`

	// Trouble is why it was stopped, while the checks find out whether it had finished.
	Trouble string `json:"trouble,omitempty"`

	// These count from the orchestrator's last word.
	Restarts int              `json:"restarts,omitempty"`
	Failed   []workspace.Tree `json:"failed,omitempty"`
	Outputs  []string         `json:"outputs,omitempty"`
}

// A flag is a change that may have made a check easier. Content identifies the
// file's version, so that a confirmation does not cover what is done to it later.
type flag struct {
	Text    string `json:"text"`
	Content string `json:"content"`
}

// A delegation is one brief and the work on it. Only the holder of busy may use it.
type delegation struct {
	*Manager
	record

	busy sync.Mutex
	logs tools.Logs
	copy *workspace.Copy
	// at is the tree that the copy is known to hold, or "".
	at workspace.Tree
	// soiled says that the implementer has run commands in the copy, and fetched that one had the network.
	soiled, fetched bool
	// briefed reads Base without waiting for the copy, until the brief is packed.
	briefed *source.Files
	// read caches the versions of the files that one span changes.
	read struct {
		span  workspace.Span
		files []check.FileVersions
	}
}

func (d *delegation) origin() event.Origin {
	return event.Origin{Role: event.Implementer, Delegation: d.ID}
}

// reviewer is the origin of what the orchestrator does to the delegation.
func (d *delegation) reviewer() event.Origin {
	return event.Origin{Role: event.Orchestrator, Delegation: d.ID}
}

func (d *delegation) scope() brief.Scope { return brief.NewScope(d.Repo.Root(), d.Brief.Writes) }

func (d *delegation) summary() Summary {
	return Summary{d.ID, d.State, d.Brief.Spec, d.Request, d.Call, workspace.Span{From: d.Base, To: d.Tree}, d.Order, d.Committed, d.Report, d.Under}
}

func (d *delegation) publish() {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.summaries[slices.Index(d.delegations, d)] = d.summary()
	d.decisions = brief.Union(d.decisions, d.Brief.Decisions)
}

// checkpoint returns the events, followed by the one that saves the record.
func (d *delegation) checkpoint(with ...event.Event) []event.Event {
	d.publish()
	return append(with, agent.Checkpoint(keyPrefix+d.ID, d.record))
}

// enter moves to a state, and returns the event that says so.
func (d *delegation) enter(state event.State, next step, detail string) event.Event {
	d.State, d.Next, d.Report = state, next, ""
	return d.origin().From(event.Progress{State: state, Round: d.Round, Detail: detail})
}

// advance moves to a state and saves the record, together with the events.
func (d *delegation) advance(state event.State, next step, detail string, with ...event.Event) error {
	return d.Emit(d.checkpoint(append(with, d.enter(state, next, detail))...)...)
}

// accept saves the record with a new call worked in.
func (d *delegation) accept(key agent.Key) error {
	d.mu.Lock()
	d.Call, d.Request = key, d.request
	d.mu.Unlock()
	var with []event.Event
	if d.Revision != nil && d.Next == stepWork {
		revision := *d.Revision
		revision.Revision, revision.Planned = true, d.Plan
		with = append(with, d.reviewer().From(revision))
	}
	return d.Emit(d.checkpoint(with...)...)
}

// rewind returns to the last saved step after err, so that the call can be run again.
func (d *delegation) rewind(err error) error {
	saved, restoreErr := agent.Restore[record](d.Record, keyPrefix+d.ID)
	if d.at = ""; restoreErr != nil {
		return errors.Join(err, fmt.Errorf("reading the record of %s: %w", d.ID, restoreErr))
	}
	d.record = saved
	d.publish()
	return err
}
