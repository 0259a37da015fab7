package report

import (
	"cmp"
	"fmt"
	"io"
	"strconv"

	"bungyo/internal/agent/ledger"
	"bungyo/internal/base/text"
	"bungyo/internal/event"
)

const (
	subscriptionNote = "* List-price equivalent: a subscription may have paid for this."
	estimateNote     = "~ Partly an estimate: a provider left out counts, or a model's price there is not known."
	unpricedNote     = "A model has no price; give it one under [prices] in config.toml."
	servedNote       = "Served over MCP: the client's own tokens are not counted."
)

// Dollars writes an amount, or "unknown" for nil.
func Dollars(usd *float64) string {
	if usd == nil {
		return "unknown"
	}
	return ledger.Dollars(*usd)
}

// Amount writes a known number of dollars.
func Amount(usd float64) string { return ledger.Dollars(usd) }

// Cost writes an amount that has no label beside it: "$0.25", or "cost unknown" for nil.
func Cost(usd *float64) string { return text.When(usd == nil, "cost ") + Dollars(usd) }

// Spending sums the cost of usage events as they arrive.
type Spending = ledger.Total

// markedCost writes the cost of some calls, with the marks that [notes] explains.
func markedCost(t ledger.Total) string {
	if t.Unpriced {
		return Dollars(nil)
	}
	return text.When(t.Estimated, "~") + text.When(t.Subscription, "*") + Amount(t.KnownUSD)
}

func percent(share float64) string { return fmt.Sprintf("%.0f%%", 100*share) }

// figures are the columns that end a row of any table of costs: calls, input, cached, output and cost.
func figures(t ledger.Total) []string {
	cached := percent(ledger.CacheHitRate(t.Tokens))
	return []string{strconv.Itoa(t.Requests), ledger.Tokens(t.Prompt()), cached, ledger.Tokens(t.Output), markedCost(t)}
}

// notes explains what a total leaves out or is unsure of.
func notes(t ledger.Total) (notes []string) {
	if t.Subscription {
		notes = append(notes, subscriptionNote)
	}
	if t.Estimated && !t.Unpriced {
		notes = append(notes, estimateNote)
	}
	if t.Unpriced {
		notes = append(notes, unpricedNote+text.When(t.KnownUSD > 0, " The priced requests come to "+Amount(t.KnownUSD)+"."))
	}
	return notes
}

// Bill prints the closing lines of a run, or nothing if no model was used.
func Bill(w io.Writer, bill event.Bill) {
	if len(bill.Lines) == 0 {
		return
	}
	table := Table{Header: []string{"role", "model", "turns", "input", "cached", "output", "cost"}, Labels: 2}
	total := ledger.Total{KnownUSD: *cmp.Or(bill.CostUSD, &bill.KnownUSD), Unpriced: bill.CostUSD == nil}
	for _, line := range bill.Lines {
		row := ledger.Total{
			Tokens: line.Tokens, Requests: line.Turns, KnownUSD: *cmp.Or(line.CostUSD, new(0.0)),
			Unpriced: line.CostUSD == nil, Subscription: line.Subscription, Estimated: line.Estimated,
		}
		table.Rows = append(table.Rows, append([]string{string(line.Role), line.Model}, figures(row)...))
		total.Tokens = total.Plus(line.Tokens)
		total.Requests += line.Turns
		total.Subscription = total.Subscription || line.Subscription
		total.Estimated = total.Estimated || line.Estimated
	}
	table.Rows = append(table.Rows, append([]string{"total", ""}, figures(total)...))
	table.Write(w)
	if asked := bill.RequestUSD; asked != nil && Amount(*asked) != Dollars(bill.CostUSD) {
		Paragraph(w, "The table is the whole session. This request cost "+Amount(*asked)+".")
	}
	Paragraph(w, notes(total)...)
	if bill.SoloEstimateUSD != nil {
		Paragraph(w, soloNote(bill))
	}
}

// soloNote compares a bill that has a solo estimate with it.
func soloNote(bill event.Bill) string {
	note := "Estimate for the orchestrator's model alone: " + Dollars(bill.SoloEstimateUSD)
	if bill.CostUSD == nil || *bill.SoloEstimateUSD == 0 {
		return note + "."
	}
	return note + "; " + verdict(*bill.CostUSD, *bill.SoloEstimateUSD) + "."
}

func verdict(split, alone float64) string {
	switch saved := 1 - split/alone; {
	case saved >= 0.005:
		return "the split saved " + percent(min(saved, 0.99))
	case saved <= -0.005:
		return "the split cost " + percent(-saved) + " more"
	}
	return "the split broke even"
}
