package delegation

import (
	"slices"
	"time"

	"bungyo/internal/agent"
	"bungyo/internal/event"
	"bungyo/internal/repo/check"
	"bungyo/internal/repo/workspace"
)

// A step is what a delegation does next.
type step string

const (
	stepWait     step = "" // for the orchestrator
	stepWork     step = "work"
	stepCheck    step = "check"
	stepShow     step = "show"
	stepTriage   step = "triage"
	stepLand     step = "land"
	stepAnnounce step = "landed" // it has landed, and the orchestrator has yet to be told
	stepDiscard  step = "discard"
)

// A Policy says what must have happened to a tree before it may land.
type Policy struct {
	// Checked says that the acceptance commands must have passed on it.
	Checked bool `json:"checked"`
	// Reviewed says that an orchestrator wrote the brief, and must have accepted the diff.
	Reviewed bool `json:"reviewed"`
}

// A record is all of a delegation that survives an exit. It is part of the store's
// format, and only the transitions in machine.go change its state or say that a tree may go on.
type record struct {
	Format  int         `json:"format"`
	ID      string      `json:"id"`
	Brief   event.Brief `json:"brief"` // with its revisions
	Policy  Policy      `json:"policy"`
	State   event.State `json:"state"`
	Next    step        `json:"next,omitempty"`
	Request int         `json:"request"`
	Call    agent.Key   `json:"call"`

	// Base is the tree that the work builds on, and Tree is the work.
	Base workspace.Tree `json:"base"`
	Tree workspace.Tree `json:"tree"`
	// Position is the state of the checkout that the work is meant for, or has landed in.
	Position workspace.Position `json:"position,omitzero"`
	// Conflicts are the files that could not be merged since the checks last passed.
	Conflicts []string `json:"conflicts,omitempty"`
	// Baseline holds the results of the checks before any edit, and Round counts their runs since.
	Baseline []check.Result `json:"baseline,omitempty"`
	Round    int            `json:"round"`
	// Recalled is the base for which the pass of a landing has been taken as the baseline. That is done once.
	Recalled workspace.Tree `json:"recalled,omitempty"`
	// Since dates the latest landing whose checks the work need not take on, or already has.
	// Borrowed are those that it took on, until they are known to pass on its base.
	Since    time.Time          `json:"since,omitzero"`
	Borrowed []event.Acceptance `json:"borrowed,omitempty"`
	// Siblings are the checks of all that has landed beside the work. No revision drops them.
	Siblings []event.Acceptance `json:"siblings,omitempty"`
	// Trials are those of the latest pass that was examined.
	Trials trials `json:"trials,omitempty"`

	// Dispute is the implementer's evidence that failing tests are not its work, until the checks have weighed it.
	// Excused are the tests that they have found to be red or flaky.
	Dispute string   `json:"dispute,omitempty"`
	Excused []string `json:"excused,omitempty"`

	// Generators are the implementer's latest commands that wrote what looks generated.
	Generators []string `json:"generators,omitempty"`

	// Dropped are the implementer's writes that were kept out of the work since the brief was last revised.
	Dropped []drop `json:"dropped,omitempty"`

	Worker   workerState `json:"worker"`
	Attempt  attempt     `json:"attempt,omitzero"`
	Review   reviewState `json:"review"`
	Feedback feedback    `json:"feedback,omitzero"`
	Landing  landing     `json:"landing,omitzero"`

	// Inbox is what the implementer has yet to be told, and Remarks what the orchestrator has.
	Inbox   inbox    `json:"inbox,omitzero"`
	Remarks []string `json:"remarks,omitempty"`
	// Report is why it stopped, if it waits for anything but a review.
	Report string `json:"report,omitempty"`
}

// A workerState describes the implementer's current conversation.
type workerState struct {
	// Number counts the conversations from 1.
	Number int    `json:"number"`
	Model  string `json:"model,omitempty"`
	// Harder asks for more effort, and Stronger for the stronger model.
	Harder   bool `json:"harder,omitempty"`
	Stronger bool `json:"stronger,omitempty"`
	// Why is the reason that the conversation before was given up.
	Why string `json:"why,omitempty"`
	// Restarts counts the conversations that ran out of room since the orchestrator last acted.
	Restarts int `json:"restarts,omitempty"`
	// Last is how its latest turn ended.
	Last   Outcome `json:"last,omitzero"`
	Streak streak  `json:"streak,omitzero"`
}

// A streak is one conversation's failed attempts since the orchestrator last acted.
type streak struct {
	Trees []workspace.Tree `json:"trees,omitempty"`
	// Outputs identifies the output of each attempt that ran the checks.
	Outputs []string `json:"outputs,omitempty"`
}

// An attempt is what the checks made of one tree.
type attempt struct {
	Tree    workspace.Tree `json:"tree"`
	Passed  bool           `json:"passed,omitempty"`
	Results []check.Result `json:"results,omitempty"`
	// Request is the one that they were run for. Downloaded says that they had the implementer's packages.
	Request    int  `json:"request,omitempty"`
	Downloaded bool `json:"downloaded,omitempty"`
	// Failure is what the implementer is told, and Hint a few lines of it for a stuck report.
	Failure string `json:"failure,omitempty"`
	Hint    string `json:"hint,omitempty"`
	Flags   []flag `json:"flags,omitempty"`
	// Lints are the project's own that have a say on the work.
	Lints []check.Result `json:"lints,omitempty"`
	// Inexcusable says that it has not passed for more than the failures in Results.
	Inexcusable bool `json:"inexcusable,omitempty"`
	// Excuses flag the failures that were put down to red or flaky tests. Flaky names the latter.
	Excuses []flag   `json:"excuses,omitempty"`
	Flaky   []string `json:"flaky,omitempty"`
	// Spilled are the files outside the brief's writes that the checks rewrite.
	Spilled []string `json:"spilled,omitempty"`
	// Untouched are the files that writes names and the work does not change.
	Untouched []string `json:"untouched,omitempty"`
	// overruled says that the failures were contested in vain. It is not stored, so a fresh implementer may dispute them again.
	overruled bool
}

// A flag is a change that may have made a check easier. Content identifies the
// file's version, so that a confirmation does not cover what is done to it later.
type flag struct {
	Text    string `json:"text"`
	Content string `json:"content"`
}

// A reviewState is how much of the work the orchestrator has been shown.
type reviewState struct {
	// Seen is the work as the orchestrator last saw it whole.
	Seen    workspace.Tree `json:"seen"`
	Reading reading        `json:"reading,omitzero"`
	// Pictures identifies the checks' images that it saw with that work.
	Pictures []string `json:"pictures,omitempty"`
	// Raised are the findings on the pages so far. They await triage.
	Raised []event.Finding `json:"raised,omitempty"`
}

// A reading is the orchestrator's place in a diff of several pages.
type reading struct {
	// Tree is where the diff leads.
	Tree workspace.Tree `json:"tree"`
	// Digest identifies the pages, which also depend on the settings.
	Digest string `json:"digest"`
	// Shown counts the pages that it has been given.
	Shown int `json:"shown"`
}

// A feedback is what reviews have said of the work.
type feedback struct {
	// Count numbers the findings. SentBack counts the reviews that blocked since the brief was last revised.
	Count    int `json:"count,omitempty"`
	SentBack int `json:"sent_back,omitempty"`
	// Sent are the findings that the implementer must deal with, and Disputes its objections to them.
	Sent      []event.Finding `json:"sent,omitempty"`
	Disputes  []string        `json:"disputes,omitempty"`
	Confirmed []flag          `json:"confirmed,omitempty"`
	// Notes are the findings that were let through.
	Notes []event.Finding `json:"notes,omitempty"`
}

// A landing is the way of one tree into the user's files.
type landing struct {
	// Accepted is the tree that the review let through, and Approved the tree that the user said yes to.
	Accepted workspace.Tree `json:"accepted,omitempty"`
	Approved workspace.Tree `json:"approved,omitempty"`
	// Proven is the tree whose trials have all ended, with no flag left unconfirmed.
	Proven workspace.Tree `json:"proven,omitempty"`
	// Under is the user's tree at the time. Base differs from it by any work that was only saved as a patch.
	Under workspace.Tree `json:"under,omitempty"`
	// Started is when the writing began. It is set until it is known whether that succeeded.
	Started time.Time `json:"started,omitzero"`
	// Order counts the session's landings from 1.
	Order int `json:"order,omitempty"`
	reversals
}

type inbox struct {
	Message  string       `json:"message,omitempty"`
	Revision *event.Brief `json:"revision,omitempty"`
}

func (r *record) span() workspace.Span { return workspace.Span{From: r.Base, To: r.Tree} }

// checked reports whether the brief's current checks have passed on the current tree, for the current request.
func (r *record) checked() bool { return r.Attempt.Passed && r.attempted() }

// attempted reports whether they have at least been run.
func (r *record) attempted() bool {
	ranAll := slices.EqualFunc(r.Attempt.Results, r.Brief.Acceptance, func(result check.Result, a event.Acceptance) bool {
		return result.Acceptance == a
	})
	return r.Attempt.Tree == r.Tree && r.Attempt.Request == r.Request && ranAll
}

// workIsOffered reports whether the implementer has ended a turn on the current tree, and has no finding or conflict to deal with.
func (r *record) workIsOffered() bool {
	ended := r.Attempt.Tree == r.Tree || r.Worker.Last != Outcome{}
	owed := len(r.Review.Raised) + len(r.Feedback.Sent) + len(r.Conflicts)
	return ended && owed == 0 && r.State != event.Working && r.Tree != r.Base
}

// mayExcuseBy reports whether a baseline could excuse a test, and so must be of the current base and request.
func (r *record) mayExcuseBy(before check.Result) bool {
	wasDisputed := len(r.Excused) > 0 && before.Verdict != check.Passed
	return before.NoNewFailures || wasDisputed
}

// unconfirmed returns the flagged changes that no review has confirmed.
func (r *record) unconfirmed() []flag {
	return slices.DeleteFunc(slices.Clone(r.Attempt.Flags), func(f flag) bool {
		return slices.Contains(r.Feedback.Confirmed, f)
	})
}

// notesBesides returns the notes that these findings do not raise again.
func (r *record) notesBesides(findings []event.Finding) []event.Finding {
	return slices.DeleteFunc(slices.Clone(r.Feedback.Notes), func(note event.Finding) bool {
		return slices.ContainsFunc(findings, func(f event.Finding) bool { return f.File == note.File && f.Problem == note.Problem })
	})
}

// pagesShown returns how many of these pages of the diff the orchestrator has been given.
func (r *record) pagesShown(digest string) int {
	if reading := r.Review.Reading; reading.Tree == r.Tree && reading.Digest == digest {
		return reading.Shown
	}
	return 0
}

func (r *record) summary() Summary {
	return Summary{
		ID: r.ID, State: r.State, Request: r.Request, Call: r.Call, Report: r.Report,
		Notes: r.Feedback.Notes, span: r.span(), landing: r.Landing, position: r.Position,
	}
}

// runs reports whether a command is one of a brief's checks.
func runs(b event.Brief, command string) bool {
	return slices.ContainsFunc(b.Acceptance, func(a event.Acceptance) bool { return a.Command == command })
}
