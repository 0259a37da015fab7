package score

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"bungyo/internal/agent/ledger"
	"bungyo/internal/base/text"
	"bungyo/internal/front/report"
)

// Page returns the results as an HTML report.
func (r Results) Page() report.Page {
	rec := r.Recommend()
	return report.Page{
		Title: "bungyo eval", Subtitle: r.Repository,
		Sections: []report.Section{
			{Title: rec.Text, Notes: rec.Reasons},
			{
				Title: "Cost against tasks solved",
				Chart: r.plot(),
				Notes: []string{"Higher and further left is better. Each line is a 95% interval. An arm with no price or no finished run is left out."},
			},
			{Title: "Arms", Table: r.table(), Notes: r.notes()},
			{Title: "Tasks", Table: r.taskTable()},
			{Title: "Models", Table: r.modelTable()},
		},
	}
}

// plot sets each arm's share solved against its mean cost, with the numbers of the legend beside the dots.
func (r Results) plot() *report.Chart {
	const top, bottom, left, right = 20, 260, 0.14, 0.92
	c := report.NewChart("Each arm's share of tasks solved, against its dollars per task", bottom+44)
	scores := slices.DeleteFunc(r.Scores(), func(s Score) bool { return s.CostUSD == nil || s.Finished == 0 })
	cost := func(s Score) float64 { return *s.CostUSD / float64(s.Finished) }
	most := 0.001
	for _, s := range scores {
		most = max(most, cost(s))
	}
	ticks := report.Ticks(most)
	x := func(usd float64) float64 { return left + usd/ticks[len(ticks)-1]*(right-left) }
	y := func(share float64) int { return bottom - int(math.Round(share*(bottom-top))) }
	for percent := 0; percent <= 100; percent += 25 {
		at := y(float64(percent) / 100)
		c.Line(left, at, right, at, true)
		c.Label(left-0.025, at+4, strconv.Itoa(percent)+"%", "end", true)
	}
	for _, tick := range ticks {
		c.Line(x(tick), top, x(tick), bottom, true)
		c.Label(x(tick), bottom+20, "$"+strconv.FormatFloat(tick, 'g', 4, 64), "middle", true)
	}
	c.Label((left+right)/2, bottom+40, "dollars per task", "middle", true)
	colors := []report.Color{report.Magenta, report.Blue, report.Cyan, report.Yellow, report.Green, report.Red, report.Gray}
	for i, s := range scores {
		at, share, color := x(cost(s)), float64(s.Solved)/float64(s.Finished), colors[i%len(colors)]
		tip := fmt.Sprintf("%s: %d of %d solved (%s), %s per task", s.Arm, s.Solved, s.Finished, s.interval(), ledger.Dollars(cost(s)))
		c.Line(at, y(s.Low), at, y(s.High), false)
		c.Dot(at, y(share), report.Series{Name: fmt.Sprintf("%d %s", i+1, s.Arm), Color: color}, tip)
		c.Label(at, y(s.High)-8, strconv.Itoa(i+1), "middle", false)
	}
	return c
}

func (r Results) taskTable() *report.Table {
	table := &report.Table{Header: []string{"task", "request"}, Labels: 2 + len(r.Arms)}
	for _, arm := range r.Arms {
		table.Header = append(table.Header, arm.Name)
	}
	for _, t := range r.Tasks {
		var cells []string
		for _, run := range r.Runs { // a task's runs are in the order of the arms
			if run.Task == t.ID {
				cells = append(cells, fmt.Sprintf("%s, %s", run.Outcome, report.Dollars(run.CostUSD)))
			}
		}
		if len(cells) == len(r.Arms) {
			table.Rows = append(table.Rows, append([]string{text.Line(t.ID, 30), text.Line(t.Title, 30)}, cells...))
		}
	}
	return table
}

func (r Results) modelTable() *report.Table {
	table := &report.Table{Header: []string{"arm", "models"}, Labels: 2}
	for _, arm := range r.Arms {
		var models []string
		for _, role := range slices.Sorted(maps.Keys(arm.Models)) {
			models = append(models, role+" "+arm.Models[role])
		}
		table.Rows = append(table.Rows, []string{arm.Name, strings.Join(models, ", ")})
	}
	return table
}
