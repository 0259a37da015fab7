package report

import (
	"encoding/csv"
	"encoding/json"
	"io"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/text/unicode/norm"

	"bungyo/internal/agent/ledger"
	"bungyo/internal/base/text"
	"bungyo/internal/event"
)

// WriteTable prints the groups, their total and its notes, for a terminal.
func (c Costs) WriteTable(w io.Writer, by []Dimension) {
	total := c.total()
	if total.Requests == 0 {
		Paragraph(w, "Cost of "+c.Scope+": nothing is on record.")
		return
	}
	table := groupTable(c.groups(by...), by)
	labels := make([]string, len(by))
	labels[0] = "total"
	table.Rows = append(table.Rows, append(labels, total.figures()...))
	Paragraph(w, "Cost of "+c.Scope)
	table.Write(w)
	if slices.Contains(by, ByDelegation) {
		Paragraph(w, "A delegation includes its scouting, design and review. SESSION/- is requests that delegated nothing.")
	}
	for _, note := range total.notes() {
		Paragraph(w, note)
	}
}

func groupTable(groups []*group, by []Dimension) Table {
	table := Table{Labels: len(by)}
	for _, d := range by {
		table.Header = append(table.Header, string(d))
	}
	table.Header = append(table.Header, "calls", "input", "cached", "output", "cost")
	for _, g := range groups {
		var row []string
		for _, d := range by {
			row = append(row, g.label(d))
		}
		table.Rows = append(table.Rows, append(row, g.figures()...))
	}
	return table
}

func (g *group) figures() []string {
	return []string{
		strconv.Itoa(g.Requests), ledger.Tokens(g.Prompt()), percent(ledger.CacheHitRate(g.Tokens)),
		ledger.Tokens(g.Output), marked(g.CostUSD(), g.Subscription),
	}
}

type jsonGroup struct {
	Session    string `json:"session,omitempty"`
	Title      string `json:"title,omitempty"`
	Repo       string `json:"repo,omitempty"`
	Delegation string `json:"delegation,omitempty"`
	Request    int    `json:"request,omitempty"`
	Asked      string `json:"request_title,omitempty"`
	Day        string `json:"day,omitempty"`
	Role       string `json:"role,omitempty"`
	Provider   string `json:"provider,omitempty"`
	Model      string `json:"model,omitempty"`
	Requests   int    `json:"requests"`
	event.Tokens
	CostUSD      *float64 `json:"cost_usd"`
	KnownUSD     float64  `json:"known_usd"`
	Subscription bool     `json:"subscription"`
	Estimated    bool     `json:"estimated"`
	Served       bool     `json:"host_not_counted"`
}

func (g *group) json() jsonGroup {
	return jsonGroup{
		g.session, g.info.Title, g.info.Repo, g.delegation, g.request, g.asked, g.day, g.role, g.provider, g.model,
		g.Requests, g.Tokens, g.CostUSD(), g.KnownUSD, g.Subscription, g.Estimated, g.served,
	}
}

// WriteJSON writes one object with the groups and their total.
func (c Costs) WriteJSON(w io.Writer, by []Dimension) error {
	rows := []jsonGroup{}
	for _, g := range c.groups(by...) {
		rows = append(rows, g.json())
	}
	return WriteJSON(w, struct {
		By    []Dimension `json:"by"`
		Rows  []jsonGroup `json:"rows"`
		Total jsonGroup   `json:"total"`
	}{by, rows, c.total().json()})
}

// WriteJSON writes a value indented, and safe for a terminal.
func WriteJSON[T any](w io.Writer, v T) error {
	data, err := json.MarshalIndent(v, "", "  ")
	if err == nil {
		_, err = w.Write(append(text.InertJSON(data), '\n'))
	}
	return err
}

// WriteCSV writes a header and the groups. An unknown cost is an empty cell.
func (c Costs) WriteCSV(w io.Writer, by []Dimension) error {
	header, _ := new(group).cells(by)
	records := [][]string{header}
	for _, g := range c.groups(by...) {
		_, values := g.cells(by)
		records = append(records, values)
	}
	return csv.NewWriter(w).WriteAll(records)
}

// cells returns a group's CSV columns, named as in JSON.
func (g *group) cells(by []Dimension) (names, values []string) {
	add := func(name, value string) {
		if !slices.Contains(names, name) {
			names, values = append(names, name), append(values, inert(value))
		}
	}
	for _, d := range by {
		switch d {
		case BySession, ByDelegation, ByRequest:
			add("session", g.session)
			add("title", g.info.Title)
			add("repo", g.info.Repo)
			if d == ByDelegation {
				add("delegation", g.delegation)
			}
			if d == ByRequest {
				add("request", strconv.Itoa(g.request))
				add("request_title", g.asked)
			}
		case ByModel:
			add("provider", g.provider)
			add("model", g.model)
		default:
			add(string(d), g.label(d))
		}
	}
	known := strconv.FormatFloat(g.KnownUSD, 'f', 8, 64)
	cost := known
	if g.Unpriced {
		cost = ""
	}
	names = append(names, "requests", "input_tokens", "cache_read_tokens", "cache_write_tokens", "cache_write_long_tokens",
		"output_tokens", "reasoning_tokens", "cost_usd", "known_usd", "subscription", "estimated", "host_not_counted")
	for _, n := range []int{g.Requests, g.Input, g.CacheRead, g.WriteShort, g.WriteLong, g.Output, g.Reasoning} {
		values = append(values, strconv.Itoa(n))
	}
	return names, append(
		values,
		cost,
		known,
		strconv.FormatBool(g.Subscription),
		strconv.FormatBool(g.Estimated),
		strconv.FormatBool(g.served),
	)
}

// inert keeps a spreadsheet from running a cell as a formula, which some do for
// the full-width signs too.
func inert(cell string) string {
	cell = text.Printable(cell)
	if strings.IndexAny(strings.TrimSpace(norm.NFKC.String(cell)), "=+-@") == 0 {
		return "'" + cell
	}
	return cell
}
