package report

import (
	"fmt"
	"io"
	"strconv"

	"bungyo/internal/agent/ledger"
	"bungyo/internal/llm/catalogue"
)

// Estimate prints the price of a planned job, alone and split.
func Estimate(w io.Writer, plan ledger.Plan, q ledger.Quote) {
	title := "A planned job"
	if model := ledger.ModelCase(); plan.Design == model.Design && plan.Coding == model.Coding {
		title = "A medium feature, with no caching"
	}
	if plan.Batch {
		title += ", at batch prices"
	}
	Paragraph(w, fmt.Sprintf("%s. Alone, %s does it all; split, %s does the coding.", title, plan.Lead.Name, plan.Worker.Name))
	row := func(name string, p ledger.Phase, alone, split float64) []string {
		return []string{
			name,
			strconv.Itoa(p.Count),
			ledger.Tokens(p.Input),
			percent(p.Cached),
			ledger.Tokens(p.Output),
			Dollars(&alone),
			Dollars(&split),
		}
	}
	fmt.Fprintln(w)
	Table{Labels: 1, Header: []string{"work", "rounds", "input", "cached", "output", "alone", "split"}, Rows: [][]string{
		row("design and review", plan.Design, q.Design, q.Design),
		row("coding", plan.Coding, q.CodingAlone, q.CodingSplit),
		{"total", "", "", "", "", Dollars(new(q.Alone())), Dollars(new(q.Split()))},
	}}.Write(w)
	fmt.Fprintln(w)
	summary := fmt.Sprintf("%s alone, %s split", Dollars(new(q.Alone())), Dollars(new(q.Split())))
	if r := ratio(q); r != nil {
		summary += fmt.Sprintf(", %.1fx", *r)
	}
	Paragraph(w, summary+".")
	Paragraph(w, "Tokens are per round. List prices are those of "+catalogue.Date()+". "+
		"This is arithmetic, not a measurement: `bungyo cost` shows what real runs cost.")
}

func ratio(q ledger.Quote) *float64 {
	if q.Split() == 0 {
		return nil
	}
	return new(q.Alone() / q.Split())
}

// EstimateJSON writes what [Estimate] prints as one object.
func EstimateJSON(w io.Writer, plan ledger.Plan, q ledger.Quote) error {
	return WriteJSON(w, struct {
		Orchestrator string       `json:"orchestrator"`
		Implementer  string       `json:"implementer"`
		Design       ledger.Phase `json:"design"`
		Coding       ledger.Phase `json:"coding"`
		Batch        bool         `json:"batch"`
		AloneUSD     float64      `json:"alone_usd"`
		SplitUSD     float64      `json:"split_usd"`
		Ratio        *float64     `json:"ratio"`
		PricesDate   string       `json:"prices_date"`
	}{plan.Lead.String(), plan.Worker.String(), plan.Design, plan.Coding, plan.Batch, q.Alone(), q.Split(), ratio(q), catalogue.Date()})
}
