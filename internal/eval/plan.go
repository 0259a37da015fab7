package eval

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"bungyo/internal/agent/ledger"
	"bungyo/internal/base/text"
	"bungyo/internal/config"
	"bungyo/internal/eval/score"
	"bungyo/internal/front/report"
	"bungyo/internal/queue"
)

// A Plan is what running an evaluation would do, and the most that it would cost.
type Plan struct {
	Format int          `json:"format"`
	Shard  queue.Shard  `json:"shard"`
	Tasks  []score.Task `json:"tasks"`
	Arms   []score.Arm  `json:"arms"`
	// Runs are those still to be finished.
	Runs         int     `json:"runs_to_go"`
	RunBudgetUSD float64 `json:"run_budget_usd"`
	// BudgetUSD is the shard's share of the budget, which goes by its share of the tasks.
	BudgetUSD float64 `json:"budget_usd"`
	SpentUSD  float64 `json:"spent_usd"`
	// MostUSD is the most that the remaining runs can cost, without the Unpriced models.
	MostUSD  float64  `json:"most_usd"`
	Unpriced []string `json:"unpriced,omitempty"`
	// RunTokens is each run's limit on the tokens of the Unpriced models.
	RunTokens int `json:"run_tokens"`
}

// Plan says what Run would do.
func (e *Evaluation) Plan() Plan {
	r := e.Results()
	p := Plan{
		Format: score.Format, Shard: e.options.Shard, Tasks: []score.Task{}, Arms: r.Arms,
		RunBudgetUSD: e.options.RunBudgetUSD, SpentUSD: r.Spent(), RunTokens: e.options.Config.BudgetTokens,
	}
	for index, t := range r.Tasks {
		if e.options.Shard.Has(index) {
			p.Tasks = append(p.Tasks, t)
		}
	}
	p.BudgetUSD = e.options.Config.BudgetUSD * float64(len(p.Tasks)) / float64(len(r.Tasks))
	p.Runs = len(r.Runs) - r.Count(score.Solved, score.Failed)
	p.MostUSD = max(0, min(p.enough(), p.BudgetUSD)-p.SpentUSD)
	for _, a := range e.arms {
		models := a.models()
		if !a.Solo {
			models = append(models, a.config.Stronger)
		}
		for _, m := range models {
			if e.archive.Prices().Basis(m) < ledger.Resold && m != (config.Model{}) && !slices.Contains(p.Unpriced, m.String()) {
				p.Unpriced = append(p.Unpriced, m.String())
			}
		}
	}
	return p
}

// enough returns a budget that is sure to finish every run.
func (p Plan) enough() float64 { return p.SpentUSD + float64(p.Runs)*p.RunBudgetUSD }

// WriteJSON prints the plan for a program.
func (p Plan) WriteJSON(w io.Writer) error {
	return report.WriteJSON(w, p)
}

// WriteTable prints the plan for a terminal.
func (p Plan) WriteTable(w io.Writer) {
	table := report.Table{Header: []string{"task", "request"}, Labels: 2}
	for _, t := range p.Tasks {
		if t.Dropped != "" {
			t.Title = "dropped: " + t.Dropped
		}
		table.Rows = append(table.Rows, []string{t.ID, t.Title})
	}
	table.Write(w)
	fmt.Fprintln(w, "\narms")
	for _, a := range p.Arms {
		fmt.Fprintln(w, text.Printable(a.Name))
	}
	fmt.Fprintln(w)
	report.Paragraph(w, p.cost())
	if p.Runs > 0 && p.BudgetUSD < p.enough() {
		report.Paragraph(w, "The budget may run out first; "+ledger.Dollars(p.enough())+" is sure to finish every run. "+
			"It can be raised later, and nothing is paid for twice.")
	}
}

// cost says the most that the remaining runs can cost.
func (p Plan) cost() string {
	budget := "the budget of " + ledger.Dollars(p.BudgetUSD)
	if p.Shard != queue.Whole() {
		budget = fmt.Sprintf("shard %s's share of the budget, %s", p.Shard, ledger.Dollars(p.BudgetUSD))
	}
	if p.SpentUSD > 0 {
		budget += ", of which " + ledger.Dollars(p.SpentUSD) + " is spent"
	}
	cost := fmt.Sprintf("It can cost at most %s: %s to go, at up to %s each (--run-budget), within %s (--budget).",
		ledger.Dollars(p.MostUSD), text.Count(p.Runs, "run"), ledger.Dollars(p.RunBudgetUSD), budget)
	if len(p.Unpriced) > 0 {
		cost += fmt.Sprintf(" That leaves out %s, whose price is unknown: each run may use %s tokens (--budget-tokens).",
			strings.Join(p.Unpriced, " and "), ledger.Tokens(p.RunTokens))
	}
	return cost
}
