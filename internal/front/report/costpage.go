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
		{marked(total.CostUSD(), total.Subscription), "in all"},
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
		{Title: "By role and kind of token", Half: true, Chart: Bars("Cost by role and kind of token", kindStacks(prices, models))},
		mostExpensive("By model", c.stacks(ByModel)),
		c.overTime(),
		mostExpensive("By session", sessions),
		mostExpensive("By request", c.stacks(ByRequest)),
		mostExpensive("By delegation", slices.DeleteFunc(c.stacks(ByDelegation), func(s keyedStack) bool { return s.delegation == "" })),
		{Title: "Tokens", Table: new(groupTable(models[:min(len(models), 2*maxBars)], []Dimension{ByRole, ByModel}))},
		runSection(runs),
	}
	page.Sections = slices.DeleteFunc(page.Sections, func(s Section) bool { return s.Chart != nil && len(s.Chart.Boxes) == 0 })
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

// A keyedStack is the cost of one key, divided by role.
type keyedStack struct {
	key
	Stack
	unpriced, subscription bool
}

func (s *keyedStack) add(g *group, parts ...Part) {
	s.Parts = append(s.Parts, parts...)
	s.unpriced = s.unpriced || g.Unpriced
	s.subscription = s.subscription || g.Subscription
	s.Total = Dollars(nil)
	if !s.unpriced {
		s.Total = marked(new(s.sum()), s.subscription)
	}
}

func (c Costs) stacks(by Dimension) []keyedStack {
	var stacks []keyedStack
	place := map[key]int{}
	groups := c.groups(by, ByRole)
	slices.SortStableFunc(groups, func(a, b *group) int {
		return cmp.Compare(slices.Index(ledger.Roles(), event.Role(a.role)), slices.Index(ledger.Roles(), event.Role(b.role)))
	})
	for _, g := range groups {
		k := g.key
		k.role = ""
		i, ok := place[k]
		if !ok {
			i = len(stacks)
			place[k] = len(stacks)
			stacks = append(stacks, keyedStack{key: k, Stack: Stack{Label: g.label(by)}})
		}
		stacks[i].add(g, Part{roleSeries(event.Role(g.role)), g.KnownUSD, g.role + ": " + Dollars(g.CostUSD())})
	}
	return stacks
}

func mostExpensive(title string, stacks []keyedStack) Section {
	section := Section{Title: title, Half: true}
	slices.SortStableFunc(stacks, func(a, b keyedStack) int { return cmp.Compare(b.sum(), a.sum()) })
	if len(stacks) > maxBars {
		section.Notes = []string{fmt.Sprintf("The most expensive %d of %d.", maxBars, len(stacks))}
	}
	var bars []Stack
	for _, s := range stacks[:min(len(stacks), maxBars)] {
		bars = append(bars, s.Stack)
	}
	section.Chart = Bars("Cost: "+title, bars)
	return section
}

// kindStacks divides each role's cost by kind of token, given groups by role and model.
func kindStacks(prices *ledger.Prices, groups []*group) (stacks []Stack) {
	for _, role := range ledger.Roles() {
		stack := keyedStack{Stack: Stack{Label: string(role)}}
		for _, g := range groups {
			if g.role != string(role) {
				continue
			}
			part := func(name string, color Color, usd float64) Part {
				return Part{Series{name, color}, usd, fmt.Sprintf("%s, %s: %s", g.model, name, Dollars(&usd))}
			}
			s := prices.Divide(event.Usage{Provider: g.provider, Model: g.model, Tokens: g.Tokens, CostUSD: &g.KnownUSD})
			stack.add(g, part("thinking", Yellow, s.Thinking), part("other output", Green, s.Writing),
				part("new input", Red, s.Fresh), part("cached input", Gray, s.CacheRead))
		}
		if len(stack.Parts) > 0 {
			slices.SortStableFunc(stack.Parts, func(a, b Part) int { return cmp.Compare(a.Color, b.Color) })
			stacks = append(stacks, stack.Stack)
		}
	}
	return stacks
}

// overTime charts the latest days, the idle ones included. One day makes no chart.
func (c Costs) overTime() Section {
	days := c.stacks(ByDay)
	slices.SortFunc(days, func(a, b keyedStack) int { return cmp.Compare(a.day, b.day) })
	section := Section{Title: "By day", Chart: &Chart{}}
	if len(days) < 2 {
		return section
	}
	date, _ := time.Parse(time.DateOnly, days[len(days)-1].day) // a calendar wrote it
	var columns []Stack
	for ; len(days) > 0 && len(columns) < maxColumns; date = date.AddDate(0, 0, -1) {
		column := Stack{Label: date.Format(time.DateOnly)}
		if last := days[len(days)-1]; last.day == column.Label {
			column, days = last.Stack, days[:len(days)-1]
		}
		for i := range column.Parts {
			column.Parts[i].Tip = column.Label + ", " + column.Parts[i].Tip
		}
		columns = append(columns, column)
	}
	slices.Reverse(columns)
	if len(days) > 0 {
		section.Notes = []string{fmt.Sprintf("The last %d days.", maxColumns)}
	}
	section.Chart = Columns("Cost by day", columns, ledger.Dollars)
	return section
}
