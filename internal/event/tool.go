package event

// An Activity is a kind of work that a role does.
type Activity string

// The activities. A [Step] may have none.
const (
	Thinking   Activity = "think" // a request to the model is under way
	Drafting   Activity = "draft" // the model has written a note, or more of a brief
	Reading    Activity = "read"
	Searching  Activity = "search"
	Executing  Activity = "execute"
	Editing    Activity = "edit"
	Delegating Activity = "delegate" // another role is set to work, or its work is judged
	Reporting  Activity = "report"   // the role asks a question or gives its result
)

// A ToolStatus is how far a [ToolUse] has come.
type ToolStatus string

// The statuses.
const (
	ToolRunning   ToolStatus = "running"
	ToolCompleted ToolStatus = "completed"
	ToolFailed    ToolStatus = "failed"
)

// ToolUse reports one call of a tool: once when it starts, and once when it ends.
// Only the second is stored.
type ToolUse struct {
	// ID is the same in both events, and unique in the session.
	ID     string     `json:"id"`
	Kind   Activity   `json:"kind"`
	Title  string     `json:"title"`
	Status ToolStatus `json:"status"`
	// ExitCode is set for a command that ran to its end.
	ExitCode *int `json:"exit_code,omitempty"`
	// Output is the end of what the tool returned.
	Output string `json:"output,omitempty"`
}

// Type implements [Body].
func (ToolUse) Type() string { return "tool" }
