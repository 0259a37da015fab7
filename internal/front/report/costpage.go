package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"bungyo/internal/agent/ledger"
	"bungyo/internal/base/text"
	"bungyo/internal/event"
	"bungyo/internal/store"
)

// However long the history, a page holds no more than this.
const maxBars, maxColumns, maxRuns, openRuns = 10, 90, 50, 3

// An EventReader reads a session's events, as [store.Store.Events] does.
type EventReader func(id string, f store.Filter) ([]event.Event, error)

// Page charts where the money went, and draws a timeline of each recent run.
func (c Costs) Page(prices *ledger.Prices, read EventReader) (Page, error) {
	total := c.total()
	page := Page{Title: "What bungyo cost", Subtitle: "For " + c.Scope + ".", Notes: total.notes()}
	if total.Requests == 0 {
		page.Notes = []string{"No model has been used."}
		return page, nil
	}
	runs, err := c.runs(read)
	if err != nil {
		return Page{}, err
	}
	sessions, models := c.stacks(BySession), c.groups(ByModel, ByRole)
	page.Figures = []Figure{
		{markedCost(total.Total), "in all"},
		counted(len(sessions), "session"),
		counted(total.Requests, "call"),
		{percent(ledger.CacheHitRate(total.Tokens)), "of input read from cache"},
	}
	saved := c.saving(prices)
	if saved.alone > 0 {
		page.Figures = slices.Insert(page.Figures, 1, saved.figure())
	}
	page.Sections = []Section{
		saved.section(),
		{Title: "By role and kind of token", Half: true, Chart: bars("Cost by role and kind of token", kindStacks(prices, models))},
		mostExpensive("By model", c.stacks(ByModel)),
		c.overTime(),
		mostExpensive("By session", sessions),
		mostExpensive("By request", c.stacks(ByRequest)),
		mostExpensive("By delegation", slices.DeleteFunc(c.stacks(ByDelegation), func(s stack) bool { return s.Delegation == "" })),
		{Title: "Tokens", Table: new(groupTable(models[:min(len(models), 2*maxBars)], []Dimension{ByRole, ByModel}))},
		runSection(runs),
	}
	page.Sections = slices.DeleteFunc(page.Sections, func(s Section) bool { return s.Chart != nil && len(s.Chart.legend) == 0 })
	return page, nil
}

func counted(n int, noun string) Figure {
	value, label, _ := strings.Cut(text.Count(n, noun), " ")
	return Figure{value, label}
}

func roleSeries(role event.Role) Series {
	colors := map[event.Role]Color{event.Orchestrator: Magenta, event.Scout: Blue, event.Implementer: Cyan, event.Verifier: Yellow}
	if color, ok := colors[role]; ok {
		return Series{string(role), color}
	}
	return Series{"other", Gray}
}

func (c Costs) stacks(by Dimension) []stack {
	var stacks []stack
	place := map[key]int{}
	groups := c.groups(by, ByRole)
	slices.SortStableFunc(groups, func(a, b *group) int {
		return cmp.Compare(slices.Index(ledger.Roles(), event.Role(a.Role)), slices.Index(ledger.Roles(), event.Role(b.Role)))
	})
	for _, g := range groups {
		k := g.key
		k.Role = ""
		i, ok := place[k]
		if !ok {
			i = len(stacks)
			place[k] = len(stacks)
			stacks = append(stacks, stack{key: k, label: g.label(by)})
		}
		stacks[i].add(g.Total, part{roleSeries(event.Role(g.Role)), g.KnownUSD, g.Role + ": " + Dollars(g.CostUSD())})
	}
	return stacks
}

func mostExpensive(title string, stacks []stack) Section {
	section := Section{Title: title, Half: true}
	slices.SortStableFunc(stacks, func(a, b stack) int { return cmp.Compare(b.KnownUSD, a.KnownUSD) })
	if len(stacks) > maxBars {
		section.Notes = []string{fmt.Sprintf("The most expensive %d of %d.", maxBars, len(stacks))}
	}
	section.Chart = bars("Cost: "+title, stacks[:min(len(stacks), maxBars)])
	return section
}

// kindStacks divides each role's cost by kind of token, given groups by role and model.
func kindStacks(prices *ledger.Prices, groups []*group) (stacks []stack) {
	for _, role := range ledger.Roles() {
		s := stack{label: string(role)}
		for _, g := range groups {
			if g.Role != string(role) {
				continue
			}
			kind := func(name string, color Color, usd float64) part {
				return part{Series{name, color}, usd, fmt.Sprintf("%s, %s: %s", g.Model, name, Amount(usd))}
			}
			usd := prices.Divide(event.Usage{Provider: g.Provider, Model: g.Model, Tokens: g.Tokens, CostUSD: &g.KnownUSD})
			s.add(g.Total, kind("thinking", Yellow, usd.Thinking), kind("other output", Green, usd.Writing),
				kind("new input", Red, usd.Fresh), kind("cached input", Gray, usd.CacheRead))
		}
		if len(s.parts) > 0 {
			slices.SortStableFunc(s.parts, func(a, b part) int { return cmp.Compare(a.Color, b.Color) })
			stacks = append(stacks, s)
		}
	}
	return stacks
}

// overTime charts the latest days, the idle ones included. One day makes no chart.
func (c Costs) overTime() Section {
	days := c.stacks(ByDay)
	slices.SortFunc(days, func(a, b stack) int { return cmp.Compare(a.Day, b.Day) })
	section := Section{Title: "By day", Chart: &Chart{}}
	if len(days) < 2 {
		return section
	}
	date, _ := time.Parse(time.DateOnly, days[len(days)-1].Day) // keyOf wrote it
	var shown []stack
	for ; len(days) > 0 && len(shown) < maxColumns; date = date.AddDate(0, 0, -1) {
		column := stack{label: date.Format(time.DateOnly)}
		if last := days[len(days)-1]; last.Day == column.label {
			column, days = last, days[:len(days)-1]
		}
		shown = append(shown, column)
	}
	slices.Reverse(shown)
	if len(days) > 0 {
		section.Notes = []string{fmt.Sprintf("The last %d days.", maxColumns)}
	}
	section.Chart = columns("Cost by day", shown)
	return section
}
