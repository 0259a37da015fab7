package report

import (
	"fmt"
	"io"
	"strconv"

	"bungyo/internal/agent/ledger"
	"bungyo/internal/event"
)

const (
	subscriptionNote = "* List-price equivalent: a subscription may have paid for this."
	estimateNote     = "~ Partly an estimate: a provider left out counts, or a model's price there is not known."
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
func Cost(usd *float64) string { return when(usd == nil, "cost ") + Dollars(usd) }

// Spending sums the cost of usage events as they arrive.
type Spending = ledger.Total

// marked writes an amount with the mark that [subscriptionNote] explains.
func marked(usd *float64, subscription bool) string {
	if subscription && usd != nil {
		return "*" + Dollars(usd)
	}
	return Dollars(usd)
}

func percent(share float64) string { return fmt.Sprintf("%.0f%%", 100*share) }

func unpricedNote(knownUSD float64) string {
	const advice = "A model has no price; give it one under [prices] in config.toml."
	if knownUSD == 0 {
		return advice
	}
	return advice + " The priced requests come to " + ledger.Dollars(knownUSD) + "."
}

// Bill prints the closing lines of a run, or nothing if no model was used.
func Bill(w io.Writer, bill event.Bill) {
	if len(bill.Lines) == 0 {
		return
	}
	table := Table{Header: []string{"role", "model", "turns", "input", "cached", "output", "cost"}, Labels: 2}
	total := event.BillLine{Role: "total", CostUSD: bill.CostUSD}
	for _, line := range bill.Lines {
		table.Rows = append(table.Rows, billRow(line))
		total.Estimated = total.Estimated || line.Estimated
		total.Turns += line.Turns
		total.Tokens = total.Plus(line.Tokens)
		total.Subscription = total.Subscription || line.Subscription
	}
	table.Rows = append(table.Rows, billRow(total))
	table.Write(w)
	if asked := bill.RequestUSD; asked != nil && Amount(*asked) != Dollars(bill.CostUSD) {
		Paragraph(w, "The table is the whole session. This request cost "+Amount(*asked)+".")
	}
	if total.Subscription {
		Paragraph(w, subscriptionNote)
	}
	if total.Estimated && bill.CostUSD != nil {
		Paragraph(w, estimateNote)
	}
	if bill.CostUSD == nil {
		Paragraph(w, unpricedNote(bill.KnownUSD))
	}
	if bill.SoloEstimateUSD != nil {
		Paragraph(w, soloNote(bill))
	}
}

func billRow(line event.BillLine) []string {
	cost := marked(line.CostUSD, line.Subscription)
	if line.Estimated && line.CostUSD != nil {
		cost = "~" + cost
	}
	return []string{
		string(line.Role), line.Model, strconv.Itoa(line.Turns), ledger.Tokens(line.Prompt()),
		percent(ledger.CacheHitRate(line.Tokens)), ledger.Tokens(line.Output), cost,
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
