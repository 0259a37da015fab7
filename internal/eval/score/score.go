// Package score holds an evaluation's results, says what follows from them, and renders them.
//
// Only runs that a model finished count: one that a provider, the budget or an
// interruption stopped is neither solved nor failed. Arms are compared task by task.
package score

import (
	"slices"

	"bungyo/internal/queue"
)

// Format is the version of the JSON form.
const Format = 1

// Results are what an evaluation, or one shard of it, has found so far.
type Results struct {
	Format     int         `json:"format"`
	Repository string      `json:"repository"`
	Shard      queue.Shard `json:"shard"`
	// RunBudgetUSD is the most that one run may spend.
	RunBudgetUSD float64 `json:"run_budget_usd"`
	Batch        bool    `json:"batch"`
	// Tasks are those of all shards.
	Tasks []Task `json:"tasks"`
	Arms  []Arm  `json:"arms"`
	Runs  []Run  `json:"runs"`
}

// A Task names a task. Key changes whenever the task does.
type Task struct {
	ID    string `json:"id"`
	Key   string `json:"key"`
	Title string `json:"title"`
	// Dropped says why a task from a file was not run.
	Dropped string `json:"dropped,omitempty"`
}

// An Arm is one way of doing the tasks.
type Arm struct {
	Name string `json:"name"`
	// Models are by role, as provider/name:effort. A model alone is the implementer.
	Models map[string]string `json:"models"`
	Solo   bool              `json:"solo"`
}

// An Outcome is where a run stands.
type Outcome string

// The outcomes. The first two are final; a later evaluation goes on with the others.
const (
	Solved   Outcome = "solved"
	Failed   Outcome = "failed"
	Outage   Outcome = "outage"  // a provider could not be used
	Broken   Outcome = "error"   // this machine or bungyo failed
	Unfunded Outcome = "budget"  // the evaluation's budget ran out
	Pending  Outcome = "pending" // not begun, or interrupted
)

// Final reports whether the run counts for or against its arm.
func (o Outcome) Final() bool { return o == Solved || o == Failed }

// A Run is one arm's work on one task.
type Run struct {
	Task    string  `json:"task"`
	Arm     string  `json:"arm"`
	Outcome Outcome `json:"outcome"`
	Detail  string  `json:"detail,omitempty"`
	// Capped is set if it was stopped by the limit on one run.
	Capped  bool   `json:"capped,omitempty"`
	Session string `json:"session,omitempty"`
	// CostUSD is nil if a model has no price.
	CostUSD *float64 `json:"cost_usd"`
	// SpentUSD is what counts against the budget: the priced requests, those of lost attempts too.
	SpentUSD          float64 `json:"spent_usd"`
	Seconds           float64 `json:"seconds"`
	OrchestratorTurns int     `json:"orchestrator_turns"`
	Turns             int     `json:"turns"`
}

// Spent returns the dollars that all runs have spent, finished or not.
func (r Results) Spent() (usd float64) {
	for _, run := range r.Runs {
		usd += run.SpentUSD
	}
	return usd
}

// Count returns the number of runs with one of these outcomes.
func (r Results) Count(outcomes ...Outcome) (n int) {
	for _, run := range r.Runs {
		if slices.Contains(outcomes, run.Outcome) {
			n++
		}
	}
	return n
}
