package delegation

import (
	"cmp"
	"encoding/json"
	"errors"
	"time"

	"bungyo/internal/event"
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
		return decodeFormat1(data)
	}
	var r record
	err := json.Unmarshal(data, &r)
	r.Attempt.Request = cmp.Or(r.Attempt.Request, r.Request) // format 2 did not say
	return r, err
}

// decodeFormat1 reads a record as store format 1 has it: flat, with most fields under today's names. It leaves out the page
// number and the user's approval, which did not say what they were for: those pages are shown, and that question is asked, again.
func decodeFormat1(data []byte) (record, error) {
	var old struct {
		record
		Try struct {
			workerState
			Trouble string           `json:"trouble"`
			Failed  []workspace.Tree `json:"failed"`
			Outputs []string         `json:"outputs"`
		} `json:"try"`
		Solo         bool           `json:"solo"`
		Merged       bool           `json:"merged"`
		Stronger     bool           `json:"stronger"`
		Closing      string         `json:"closing"`
		Questions    string         `json:"questions"`
		FindingCount int            `json:"finding_count"`
		Under        workspace.Tree `json:"under"`
		Started      time.Time      `json:"landing"`
		Order        int            `json:"order"`
	}
	r := &old.record
	err := errors.Join(json.Unmarshal(data, &old), json.Unmarshal(data, &r.Attempt), json.Unmarshal(data, &r.Review),
		json.Unmarshal(data, &r.Feedback), json.Unmarshal(data, &r.Inbox))
	r.Format = recordFormat
	r.Policy = Policy{Checked: !old.Solo, Reviewed: !old.Solo}
	r.Worker = old.Try.workerState
	r.Worker.Stronger = old.Stronger
	r.Worker.Last = Outcome{Text: old.Closing, Questions: old.Questions, Trouble: old.Try.Trouble}
	r.Worker.Streak = streak{Trees: old.Try.Failed, Outputs: old.Try.Outputs}
	r.Feedback.Count = old.FindingCount
	r.Landing = landing{Under: old.Under, Started: old.Started, Order: old.Order}
	if r.Next == stepLand {
		r.Landing.Accepted = r.Review.Seen
	}
	// Format 1 reached these steps only on a tree that had passed, unless it was merged since.
	pastChecks := r.State == event.InReview || r.Next == stepShow || r.Next == stepLand
	r.Attempt.Passed = pastChecks && !old.Merged
	return *r, err
}
