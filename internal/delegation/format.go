package delegation

import (
	"cmp"
	"encoding/json"
	"time"

	"bungyo/internal/agent"
	"bungyo/internal/event"
	"bungyo/internal/repo/check"
	"bungyo/internal/repo/workspace"
)

const (
	keyPrefix = "delegation/"
	// recordFormat is the store format in which the record last changed its shape.
	recordFormat = 2
)

// decode reads a record of any format.
func decode(data []byte) (record, error) {
	var header struct {
		Format int `json:"format"`
	}
	if err := json.Unmarshal(data, &header); err != nil {
		return record{}, err
	}
	if header.Format < recordFormat {
		var old recordFormat1
		err := json.Unmarshal(data, &old)
		return old.upgrade(), err
	}
	var r record
	err := json.Unmarshal(data, &r)
	r.Attempt.Request = cmp.Or(r.Attempt.Request, r.Request) // format 2 did not say
	return r, err
}

// A recordFormat1 is a record as store format 1 has it. It leaves out the page
// number and the user's approval, which did not say what they were for: those
// pages are shown, and that question is asked, again.
type recordFormat1 struct {
	ID        string         `json:"id"`
	Brief     event.Brief    `json:"brief"`
	Solo      bool           `json:"solo"`
	State     event.State    `json:"state"`
	Next      step           `json:"next"`
	Request   int            `json:"request"`
	Call      agent.Key      `json:"call"`
	Base      workspace.Tree `json:"base"`
	Tree      workspace.Tree `json:"tree"`
	Seen      workspace.Tree `json:"seen"`
	Merged    bool           `json:"merged"`
	Conflicts []string       `json:"conflicts"`
	Try       struct {
		Number   int              `json:"number"`
		Model    string           `json:"model"`
		Harder   bool             `json:"harder"`
		Why      string           `json:"why"`
		Trouble  string           `json:"trouble"`
		Restarts int              `json:"restarts"`
		Failed   []workspace.Tree `json:"failed"`
		Outputs  []string         `json:"outputs"`
	} `json:"try"`
	Stronger     bool            `json:"stronger"`
	Message      string          `json:"message"`
	Revision     *event.Brief    `json:"revision"`
	Closing      string          `json:"closing"`
	Round        int             `json:"round"`
	Baseline     []check.Result  `json:"baseline"`
	Results      []check.Result  `json:"results"`
	Failure      string          `json:"failure"`
	Hint         string          `json:"hint"`
	Raised       []event.Finding `json:"raised"`
	Sent         []event.Finding `json:"sent"`
	FindingCount int             `json:"finding_count"`
	SentBack     int             `json:"sent_back"`
	Disputes     []string        `json:"disputes"`
	Remarks      []string        `json:"remarks"`
	Flags        []flag          `json:"flags"`
	Confirmed    []flag          `json:"confirmed"`
	Report       string          `json:"report"`
	Questions    string          `json:"questions"`
	Spilled      []string        `json:"spilled"`
	Under        workspace.Tree  `json:"under"`
	Landing      time.Time       `json:"landing"`
	Order        int             `json:"order"`
}

func (old recordFormat1) upgrade() record {
	// Format 1 reached these steps only on a tree that had passed, unless it was merged since.
	pastChecks := old.State == event.InReview || old.Next == stepShow || old.Next == stepLand
	var accepted workspace.Tree
	if old.Next == stepLand {
		accepted = old.Seen
	}
	return record{
		Format: recordFormat, ID: old.ID, Brief: old.Brief,
		Policy: Policy{Checked: !old.Solo, Reviewed: !old.Solo},
		State:  old.State, Next: old.Next, Request: old.Request, Call: old.Call,
		Base: old.Base, Tree: old.Tree, Conflicts: old.Conflicts, Baseline: old.Baseline, Round: old.Round,
		Worker: workerState{
			Number: old.Try.Number, Model: old.Try.Model, Harder: old.Try.Harder, Stronger: old.Stronger,
			Why: old.Try.Why, Restarts: old.Try.Restarts,
			Last:   Outcome{Text: old.Closing, Questions: old.Questions, Trouble: old.Try.Trouble},
			Streak: streak{Trees: old.Try.Failed, Outputs: old.Try.Outputs},
		},
		Attempt: attempt{
			Tree: old.Tree, Passed: pastChecks && !old.Merged, Results: old.Results, Request: old.Request,
			Failure: old.Failure, Hint: old.Hint, Flags: old.Flags, Spilled: old.Spilled,
		},
		Review: reviewState{Seen: old.Seen, Raised: old.Raised},
		Feedback: feedback{
			Count: old.FindingCount, SentBack: old.SentBack,
			Sent: old.Sent, Disputes: old.Disputes, Confirmed: old.Confirmed,
		},
		Landing: landing{
			Accepted: accepted, Under: old.Under, Started: old.Landing, Order: old.Order,
		},
		Inbox:   inbox{Message: old.Message, Revision: old.Revision},
		Remarks: old.Remarks, Report: old.Report,
	}
}
