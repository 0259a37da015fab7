package score

import (
	"fmt"
	"io"
	"slices"
	"time"

	"bungyo/internal/agent/ledger"
	"bungyo/internal/base/text"
	"bungyo/internal/front/report"
	"bungyo/internal/queue"
)

// WriteTable prints the scores and the recommendation for a terminal.
func (r Results) WriteTable(w io.Writer) {
	r.table().Write(w)
	fmt.Fprintln(w)
	rec := r.Recommend()
	for _, line := range slices.Concat([]string{rec.Text}, rec.Reasons, []string{""}, r.notes()) {
		report.Paragraph(w, line)
	}
}

func (r Results) table() *report.Table {
	t := &report.Table{Header: []string{"arm", "solved", "95% CI", "$/solved", "time", "orch. turns", "turns"}, Labels: 1}
	for i, s := range r.Scores() {
		row := []string{s.Arm, fmt.Sprintf("%d/%d", s.Solved, s.Finished), "-", "-", "-", "-", "-"}
		if s.Finished > 0 {
			row[2] = s.interval()
			row[4] = report.Duration(time.Duration(s.Seconds * float64(time.Second)).Round(time.Second))
			row[6] = fmt.Sprintf("%.1f", s.Turns)
		}
		if s.Solved > 0 {
			row[3] = report.Dollars(s.PerSolvedUSD)
		}
		if s.Finished > 0 && !r.Arms[i].Solo {
			row[5] = fmt.Sprintf("%.1f", s.OrchestratorTurns)
		}
		t.Rows = append(t.Rows, row)
	}
	return t
}

func (s Score) interval() string { return fmt.Sprintf("%.0f-%.0f%%", 100*s.Low, 100*s.High) }

// notes say what was spent, and what the scores leave out.
func (r Results) notes() []string {
	notes := []string{
		fmt.Sprintf(
			"Time and turns are means per task. Spent %s in all; `bungyo cost --all` has each run as a session.",
			ledger.Dollars(r.Spent()),
		),
	}
	note := func(runs int, what string) {
		if runs > 0 {
			notes = append(notes, text.Count(runs, "run")+" "+what)
		}
	}
	capped, unpriced, latest := 0, false, map[Outcome]string{}
	for _, run := range r.Runs {
		unpriced = unpriced || run.CostUSD == nil
		if run.Capped {
			capped++
		}
		latest[run.Outcome] = run.Detail
	}
	if unpriced {
		notes = append(notes, "A model has no price, and is not in that sum; give it one under [prices] in config.toml.")
	}
	note(
		capped,
		fmt.Sprintf("stopped at the limit for one run (--run-budget, %s), and had what had landed graded.", ledger.Dollars(r.RunBudgetUSD)),
	)
	note(r.Count(Outage), "not counted, because a provider could not be used: "+text.Line(latest[Outage], 300))
	note(r.Count(Broken), "not counted, because of an error here: "+text.Line(latest[Broken], 300))
	note(r.Count(Unfunded), "not counted, because the budget ran out; raise --budget.")
	note(r.Count(Pending), "not finished.")
	if r.Count(Solved, Failed) < len(r.Runs) {
		notes = append(notes, "The same command goes on from here, and pays for nothing twice.")
	}
	for _, t := range r.Tasks {
		if t.Dropped != "" {
			notes = append(notes, fmt.Sprintf("Task %s was dropped: %s", text.Line(t.ID, 60), t.Dropped))
		}
	}
	if r.Shard != queue.Whole() {
		notes = append(notes, fmt.Sprintf("This is shard %s alone; join the shards' --json output with `bungyo eval merge`.", r.Shard))
	}
	return notes
}
