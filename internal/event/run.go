package event

import "encoding/json"

// Start opens a run: one request, or one resumption, until its [Result].
type Start struct {
	Session   string          `json:"session"`
	Repo      string          `json:"repo"`
	Models    map[Role]string `json:"models"`
	BudgetUSD float64         `json:"budget_usd"`
	Sandbox   string          `json:"sandbox"`
}

// Request holds the user's own words as they reach the orchestrator: a request, an answer or a steer.
type Request struct {
	Text        string       `json:"text"`
	Attachments []Attachment `json:"attachments,omitempty"`
	// Said lists the ids of the [Said] events whose words Text holds.
	Said []string `json:"said,omitempty"`
	// Relayed says that Text may be in somebody else's words, such as an issue that was piped in.
	Relayed bool `json:"relayed,omitempty"`
}

// An Attachment is material that comes with the user's words, such as a log. It is never an instruction.
type Attachment struct {
	Name string `json:"name"`
	Text string `json:"text"`
}

// Step says in a few words what a role has begun to do. It is transient.
type Step struct {
	Kind Activity `json:"kind,omitempty"`
	Text string   `json:"text"`
}

// Delta is a piece of the orchestrator's text as it streams. It is transient: an
// [Answer] with the whole text follows. Reset withdraws the pieces so far.
type Delta struct {
	Text  string `json:"text,omitempty"`
	Reset bool   `json:"reset,omitempty"`
}

// Answer is Markdown from the orchestrator to the user. A final one ends its work.
type Answer struct {
	Text  string `json:"text"`
	Final bool   `json:"final,omitempty"`
}

// Notice is one of bungyo's own status lines.
type Notice struct {
	Text    string `json:"text"`
	Warning bool   `json:"warning,omitempty"`
}

// Question is the orchestrator's question for the user.
type Question struct {
	Text string `json:"text"`
}

// A Status is how a run ended.
type Status string

// The statuses.
const (
	Done        Status = "done"
	Failed      Status = "failed"
	Asked       Status = "question"
	OutOfBudget Status = "budget"
	Interrupted Status = "interrupted"
)

// Result closes a run. Its bill covers the whole session so far.
type Result struct {
	Status  Status `json:"status"`
	Session string `json:"session"`
	// Answer is the final answer, or the question if the status is [Asked].
	Answer string `json:"answer,omitempty"`
	// Reason says why a run is not done, and what to do about it.
	Reason string `json:"reason,omitempty"`
	// Planned says that the run stopped at a plan, which waits for the user's go-ahead.
	Planned bool `json:"planned,omitempty"`
	// Outage is set if the run ended because a provider could not be used.
	Outage bool `json:"outage,omitempty"`
	// Broken is set if it ended on an error that was neither a provider's nor a model's, such as a full disk.
	Broken bool `json:"broken,omitempty"`
	// Branch and Commit are the session's branch and its tip, once work has landed there.
	Branch string `json:"branch,omitempty"`
	Commit string `json:"commit,omitempty"`
	// Changed lists the files that this run changed in the user's tree, or on the branch.
	Changed []string `json:"changed,omitempty"`
	// Notes are the findings that were left unfixed in those changes, or in the user's own work if that was reviewed.
	Notes []Finding `json:"notes,omitempty"`
	// Excused names the tests that a landed change left failing, because they failed before it.
	Excused []string `json:"excused,omitempty"`
	// Patches lists the patch files of work that did not land.
	Patches []string `json:"patches,omitempty"`
	// RanInCheckout says that a command ran outside the sandbox, in the user's checkout. Changed lacks what it did.
	RanInCheckout bool `json:"ran_in_checkout,omitempty"`
	// Denied lists what was needed and not approved, each with the flag that would allow it.
	Denied []Denied `json:"denied,omitempty"`
	// Remedy is the command that allows all of that which a flag can, and goes on with the work.
	Remedy  string  `json:"remedy,omitempty"`
	Seconds float64 `json:"seconds"`
	Bill
}

// Checkpoint holds the latest state of something that must survive an exit.
// The store keeps the newest Data of each Key; front ends ignore it.
type Checkpoint struct {
	Key  string          `json:"key"`
	Data json.RawMessage `json:"data"`
}

// Type implements [Body].
func (Start) Type() string { return "start" }

// Type implements [Body].
func (Request) Type() string { return "request" }

// Type implements [Body].
func (Step) Type() string { return "step" }

// Type implements [Body].
func (Delta) Type() string { return "delta" }

// Type implements [Body].
func (Answer) Type() string { return "answer" }

// Type implements [Body].
func (Notice) Type() string { return "notice" }

// Type implements [Body].
func (Question) Type() string { return "question" }

// Type implements [Body].
func (Result) Type() string { return "result" }

// Type implements [Body].
func (Checkpoint) Type() string { return "checkpoint" }
