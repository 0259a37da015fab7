package score

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"bungyo/internal/agent/ledger"
	"bungyo/internal/base/text"
)

// A Score sums an arm's finished runs.
type Score struct {
	Arm      string `json:"arm"`
	Solved   int    `json:"solved"`
	Finished int    `json:"finished"`
	// Low and High are Wilson's 95% interval of the share solved.
	Low  float64 `json:"solved_low"`
	High float64 `json:"solved_high"`
	// CostUSD is nil if a model has no price, and PerSolvedUSD also if nothing was solved.
	CostUSD      *float64 `json:"cost_usd"`
	PerSolvedUSD *float64 `json:"usd_per_solved"`
	// These are means.
	Seconds           float64 `json:"seconds_per_task"`
	OrchestratorTurns float64 `json:"orchestrator_turns_per_task"`
	Turns             float64 `json:"turns_per_task"`
}

// Scores returns a score for each arm.
func (r Results) Scores() (scores []Score) {
	for _, arm := range r.Arms {
		scores = append(scores, tally(arm.Name, r.finished(arm.Name)))
	}
	return scores
}

func (r Results) finished(arm string) []Run {
	return slices.DeleteFunc(slices.Clone(r.Runs), func(run Run) bool { return run.Arm != arm || !run.Outcome.Final() })
}

func tally(arm string, runs []Run) Score {
	s := Score{Arm: arm, Finished: len(runs), CostUSD: new(0.0)}
	for _, run := range runs {
		if run.Outcome == Solved {
			s.Solved++
		}
		if run.CostUSD == nil {
			s.CostUSD = nil
		} else if s.CostUSD != nil {
			*s.CostUSD += *run.CostUSD
		}
		s.Seconds += run.Seconds
		s.OrchestratorTurns += float64(run.OrchestratorTurns)
		s.Turns += float64(run.Turns)
	}
	n := float64(max(1, s.Finished))
	s.Seconds /= n
	s.OrchestratorTurns /= n
	s.Turns /= n
	s.Low, s.High = wilson(s.Solved, s.Finished)
	if s.CostUSD != nil && s.Solved > 0 {
		s.PerSolvedUSD = new(*s.CostUSD / float64(s.Solved))
	}
	return s
}

// margin is how many fewer of the tasks a cheaper arm may solve, at the worst, and still be preferred.
const margin = 0.2

// advantage says why an arm is to be preferred to its rival on the tasks that both finished, or returns "" if they do not show that.
func (r Results) advantage(arm, rival string) string {
	var ours, theirs []Run
	rivals := r.finished(rival)
	for _, run := range r.finished(arm) {
		if i := slices.IndexFunc(rivals, func(other Run) bool { return other.Task == run.Task }); i >= 0 {
			ours = append(ours, run)
			theirs = append(theirs, rivals[i])
		}
	}
	a, b := tally(arm, ours), tally(rival, theirs)
	figures := fmt.Sprintf("%d against %d of %s", a.Solved, b.Solved, text.Count(len(ours), "task"))
	cheaper := false
	if a.CostUSD != nil && b.CostUSD != nil {
		figures += fmt.Sprintf(", for %s against %s", ledger.Dollars(*a.CostUSD), ledger.Dollars(*b.CostUSD))
		less, more := split(ours, theirs, func(x, y Run) bool { return *x.CostUSD < *y.CostUSD })
		onMostTasks := less > more && signTest(less, more) < alpha
		forEachSolved := *a.CostUSD*float64(b.Solved) < *b.CostUSD*float64(a.Solved)
		cheaper = onMostTasks && forEachSolved && *a.CostUSD < *b.CostUSD
	}
	wins, losses := split(ours, theirs, func(x, y Run) bool { return x.Outcome == Solved && y.Outcome == Failed })
	switch p, lead := signTest(wins, losses), leastLead(wins, losses, len(ours)); {
	case p < alpha && wins > losses:
		return fmt.Sprintf("it solves more (%s; p = %.2g)", figures, p)
	case p >= alpha && cheaper && lead > -margin:
		return fmt.Sprintf("it costs less, and is at worst %.0f points behind (%s)", math.Ceil(max(0, -100*lead)), figures)
	}
	return ""
}

// split counts the tasks on which our run is the better, and those on which theirs is.
func split(ours, theirs []Run, better func(a, b Run) bool) (wins, losses int) {
	for i := range ours {
		if better(ours[i], theirs[i]) {
			wins++
		} else if better(theirs[i], ours[i]) {
			losses++
		}
	}
	return wins, losses
}

// A Recommendation is what follows from the results.
type Recommendation struct {
	// Arm is "" unless one is shown to be the best.
	Arm  string `json:"arm"`
	Text string `json:"text"`
	// Reasons are the clear wins of the arms that none beats.
	Reasons []string `json:"reasons"`
}

// Recommend picks the one arm that no other beats, if there is just one.
func (r Results) Recommend() Recommendation {
	rec := Recommendation{Reasons: []string{}}
	var unbeaten []string
	wins := map[string][]string{}
	for _, arm := range r.Arms {
		beaten := false
		for _, rival := range r.Arms {
			if why := r.advantage(rival.Name, arm.Name); why != "" {
				beaten = true
				wins[rival.Name] = append(wins[rival.Name], fmt.Sprintf("%s beats %s: %s.", rival.Name, arm.Name, why))
			}
		}
		if !beaten {
			unbeaten = append(unbeaten, arm.Name)
		}
	}
	for _, arm := range unbeaten {
		rec.Reasons = append(rec.Reasons, wins[arm]...)
	}
	switch n := len(unbeaten); {
	case r.Count(Solved, Failed) == 0:
		rec.Text = "No run has finished, so there is nothing to compare."
	case r.Count(Solved) == 0:
		rec.Text = "No arm solved a task, so there is nothing to recommend. See whether the requests say all that their tests demand."
	case len(r.Arms) == 1:
		rec.Text = "There is only one arm, so there is nothing to compare."
	case n == 1:
		rec.Arm = unbeaten[0]
		rec.Text = "Use " + unbeaten[0] + "."
	case n == 0:
		rec.Text = "The sample is too small to tell: each arm is beaten by another. More tasks may settle it."
	default:
		rec.Text = "The sample is too small to tell " + strings.Join(unbeaten, " and ") + " apart. More tasks may settle it."
	}
	return rec
}
