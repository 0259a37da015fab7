package event

import "fmt"

// Brief is the orchestrator's order for a delegation, or an amendment to one.
type Brief struct {
	Spec       string       `json:"spec"`
	Files      []string     `json:"files,omitempty"`
	Writes     []string     `json:"writes,omitempty"`
	Acceptance []Acceptance `json:"acceptance,omitempty"`
	// NoChecks is the reason why no command can check this change.
	NoChecks string `json:"no_checks,omitempty"`
	// MayChange names existing tests, or their files, that the change may alter.
	MayChange []string `json:"may_change,omitempty"`
	// Decisions hold for this brief and every later one of the session.
	Decisions []string `json:"decisions,omitempty"`
	// Next is the orchestrator's note to itself of the steps that remain. The implementer is not told it.
	Next     string `json:"next,omitempty"`
	Revision bool   `json:"revision,omitempty"`
	// Planned marks a brief that is only shown, and not carried out.
	Planned bool `json:"planned,omitempty"`
}

// An Acceptance is a command that must pass on the final tree.
type Acceptance struct {
	Command string `json:"command"`
	// Expect is text that the output must contain.
	Expect string `json:"expect,omitempty"`
	// NoNewFailures lets tests that failed before any edit go on failing.
	NoNewFailures bool `json:"no_new_failures,omitempty"`
	// Host runs it outside the sandbox, with the user's approval.
	Host bool `json:"host,omitempty"`
}

// Pack lists what an implementer's conversation was opened with.
type Pack struct {
	Conversation string  `json:"conversation"`
	Model        string  `json:"model"`
	Pieces       []Piece `json:"pieces"`
}

// A Piece is one part of a [Pack]. Its text is in the conversation's messages.
type Piece struct {
	Name   string `json:"name"`
	Source string `json:"source"` // why it is there
	Bytes  int    `json:"bytes"`
}

// A State is where a delegation stands.
type State string

// The states. A delegation is open until it has landed, been saved as a patch or been discarded.
const (
	Working        State = "working"
	Checking       State = "checking"
	InReview       State = "review"
	HasQuestions   State = "questions"
	Stuck          State = "stuck"
	SetupFault     State = "setup_fault"
	Conflicted     State = "conflict"
	StateLanded    State = "landed"
	StateSaved     State = "saved"
	StateDiscarded State = "discarded"
	StateUndone    State = "undone"
)

// Open reports whether a delegation in this state still needs the orchestrator.
func (s State) Open() bool {
	return s != StateLanded && s != StateSaved && s != StateDiscarded && s != StateUndone
}

// Progress reports a delegation's new state. A round is one run of its checks.
type Progress struct {
	State  State  `json:"state"`
	Round  int    `json:"round"`
	Detail string `json:"detail,omitempty"`
}

// Checks reports one run of a delegation's acceptance commands. Round 0 is the
// run before any edit.
type Checks struct {
	Round   int     `json:"round"`
	Results []Check `json:"results"`
}

// A Check is the outcome of one acceptance command.
type Check struct {
	Command string  `json:"command"`
	Passed  bool    `json:"passed"`
	Summary string  `json:"summary"` // one line
	Seconds float64 `json:"seconds"`
}

// Trials reports experiments that show what a pass is worth. They run beside the review:
// of their Seconds, the work was held up only for Waited.
type Trials struct {
	Lines   []string `json:"lines"` // what each showed
	Seconds float64  `json:"seconds"`
	Waited  float64  `json:"waited"`
}

// Diff is a change as it goes to review. A follow-up holds only what changed
// since the last one.
type Diff struct {
	Text     string       `json:"text"`
	Files    []FileChange `json:"files"`
	FollowUp bool         `json:"follow_up,omitempty"`
	// Trees is empty in older records.
	Trees Span `json:"trees,omitzero"`
}

// A Tree is the id of a git tree in bungyo's own object store.
type Tree string

// A Span is the change from one tree to another.
type Span struct {
	From Tree `json:"from"`
	To   Tree `json:"to"`
}

// Reversed returns the change that takes this one back.
func (s Span) Reversed() Span { return Span{s.To, s.From} }

// A FileChange counts the lines that a change adds to and removes from a file.
type FileChange struct {
	Path    string `json:"path"`
	Added   int    `json:"added"`
	Removed int    `json:"removed"`
}

// Stat writes the path with its counts, as in "a.go +3 -1".
func (f FileChange) Stat() string { return fmt.Sprintf("%s +%d -%d", f.Path, f.Added, f.Removed) }

// Review reports the orchestrator's findings after triage.
type Review struct {
	Findings []Finding `json:"findings"`
}

// A Finding is one problem that a review raised.
type Finding struct {
	ID         string `json:"id"`
	File       string `json:"file"`
	Line       int    `json:"line,omitempty"`
	Problem    string `json:"problem"`
	Confidence string `json:"confidence"`
	Severity   string `json:"severity"`
	// Quote is the line's text, which a reviewer may give in place of its number. It is not stored.
	Quote string `json:"quote,omitempty"`
	// Fix asks for it to be sent back, however minor it is.
	Fix bool `json:"fix,omitempty"`
	// Blocks is set if the finding stops the change from landing, and Sent if it
	// went to the implementer. One that was not sent is a note for the user.
	Blocks bool `json:"blocks,omitempty"`
	Sent   bool `json:"sent,omitempty"`
	// Evidence is what the verifier found when it tried to reproduce the problem.
	Evidence string `json:"evidence,omitempty"`
}

// Place returns the finding's file, with its line if it has one.
func (f Finding) Place() string {
	if f.Line > 0 {
		return fmt.Sprintf("%s:%d", f.File, f.Line)
	}
	return f.File
}

// Blocking counts the findings that block.
func Blocking(findings []Finding) (count int) {
	for _, f := range findings {
		if f.Blocks {
			count++
		}
	}
	return count
}

// Landed reports a change that was written to the user's tree or, if Patch is
// set, to that file instead.
type Landed struct {
	Files []FileChange `json:"files"`
	Patch string       `json:"patch,omitempty"`
	// Branch is where it was committed, if it did not land in the user's files.
	Branch string `json:"branch,omitempty"`
	// Excused names the tests that still fail, and were let through because they failed before.
	Excused []string `json:"excused,omitempty"`
	// Redone says that the user put back a change that they had undone. If that was a command's, Command is as in [Undone].
	Redone  bool   `json:"redone,omitempty"`
	Command string `json:"command,omitempty"`
}

// Undone reports a landed change that was taken back, or what a command had done to the user's files.
type Undone struct {
	// Command is the first words of that command. The event then names no delegation.
	Command string       `json:"command,omitempty"`
	Files   []FileChange `json:"files"`
	// Branch is as in [Landed].
	Branch string `json:"branch,omitempty"`
}

// Action is something that an outside implementer, such as Codex, did by itself.
type Action struct {
	Command  string   `json:"command,omitempty"`
	ExitCode int      `json:"exit_code,omitempty"`
	Files    []string `json:"files,omitempty"`
}

// Type implements [Body].
func (Brief) Type() string { return "brief" }

// Type implements [Body].
func (Pack) Type() string { return "pack" }

// Type implements [Body].
func (Progress) Type() string { return "progress" }

// Type implements [Body].
func (Checks) Type() string { return "checks" }

// Type implements [Body].
func (Trials) Type() string { return "trials" }

// Type implements [Body].
func (Diff) Type() string { return "diff" }

// Type implements [Body].
func (Review) Type() string { return "review" }

// Type implements [Body].
func (Landed) Type() string { return "landed" }

// Type implements [Body].
func (Undone) Type() string { return "undone" }

// Type implements [Body].
func (Action) Type() string { return "action" }
