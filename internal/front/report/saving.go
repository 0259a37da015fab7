package report

import (
	"fmt"
	"io"
	"math"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"bungyo/internal/agent/ledger"
	"bungyo/internal/base/text"
	"bungyo/internal/event"
)

// A saving sums the sessions that have a solo estimate: those that delegated work, and whose models all have prices.
type saving struct {
	sessions          int
	lead, rest, alone float64 // what the orchestrator cost, what the other roles did, and the estimate
}

func (c Costs) saving(prices *ledger.Prices) (s saving) {
	for _, rows := range stretches(c.Usage, sessionOf) {
		account := ledger.New(prices, ledger.Limits{}, nil)
		var lead ledger.Total
		for _, row := range rows {
			account.Restore([]event.Event{{Origin: row.Origin, Body: row.Usage}})
			if row.Role == event.Orchestrator {
				account.SetLead(row.Provider, row.Model)
				lead.Add(&row.Usage)
			}
		}
		if bill := account.Bill(); bill.SoloEstimateUSD != nil && bill.CostUSD != nil {
			s = saving{s.sessions + 1, s.lead + lead.KnownUSD, s.rest + bill.KnownUSD - lead.KnownUSD, s.alone + *bill.SoloEstimateUSD}
		}
	}
	return s
}

func (s saving) note() string {
	paid := s.lead + s.rest
	return fmt.Sprintf("Work was delegated in %s, for %s. ", text.Count(s.sessions, "session"), Amount(paid)) +
		soloNote(event.Bill{CostUSD: &paid, SoloEstimateUSD: &s.alone})
}

// WriteSaving compares the cost with the solo estimate, if there is one. With color, it also draws both, in the roles' colors.
func (c Costs) WriteSaving(w io.Writer, prices *ledger.Prices, color bool) {
	s := c.saving(prices)
	if s.alone == 0 {
		return
	}
	fmt.Fprintln(w)
	if color {
		bar := func(usd float64, c ansi.BasicColor) string {
			cells := math.Ceil(usd / max(s.alone, s.lead+s.rest) * float64(Width(w)/2))
			return ansi.Style{}.ForegroundColor(c).Styled(strings.Repeat("━", int(cells)))
		}
		fmt.Fprintf(w, "split  %s%s %s\n", bar(s.lead, ansi.Magenta), bar(s.rest, ansi.Cyan), Amount(s.lead+s.rest))
		fmt.Fprintf(w, "alone  %s ~%s\n", bar(s.alone, ansi.Magenta), Amount(s.alone))
	}
	Paragraph(w, s.note())
}

func (s saving) section() Section {
	section := Section{Title: "Against one model alone", Chart: &Chart{}}
	if s.alone == 0 {
		return section
	}
	add := func(to *stack, series Series, usd float64) {
		to.add(ledger.Total{KnownUSD: usd}, part{series, usd, series.Name + ": " + Amount(usd)})
	}
	split, alone := stack{label: "split"}, stack{label: "alone, estimated"}
	add(&split, roleSeries(event.Orchestrator), s.lead)
	add(&split, Series{"other roles", Cyan}, s.rest)
	add(&alone, roleSeries(event.Orchestrator), s.alone)
	section.Notes = []string{s.note()}
	section.Chart = bars("Cost beside the solo estimate", []stack{split, alone})
	return section
}

func (s saving) figure() Figure {
	saved := 1 - (s.lead+s.rest)/s.alone
	if saved < 0 {
		return Figure{percent(-saved), "over the solo estimate"}
	}
	return Figure{percent(min(saved, 0.99)), "under the solo estimate"}
}
