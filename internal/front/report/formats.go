package report

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"
	"golang.org/x/text/unicode/norm"

	"bungyo/internal/base/lazy"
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
	table.Rows = append(table.Rows, append(labels, figures(total.Total)...))
	Paragraph(w, "Cost of "+c.Scope)
	table.Write(w)
	if slices.Contains(by, ByDelegation) {
		Paragraph(w, "A delegation includes its scouting, design and review. SESSION/- is requests that delegated nothing.")
	}
	Paragraph(w, total.notes()...)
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
		table.Rows = append(table.Rows, append(row, figures(g.Total)...))
	}
	return table
}

// A jsonGroup is a row of the JSON report, and so of the CSV one.
type jsonGroup struct {
	key
	Title    string `json:"title,omitempty"`
	Repo     string `json:"repo,omitempty"`
	Asked    string `json:"request_title,omitempty"`
	Requests int    `json:"requests"`
	event.Tokens
	CostUSD      *float64 `json:"cost_usd"`
	KnownUSD     float64  `json:"known_usd"`
	Subscription bool     `json:"subscription"`
	Estimated    bool     `json:"estimated"`
	Served       bool     `json:"host_not_counted"`
}

func (g *group) json() jsonGroup {
	return jsonGroup{
		g.key, g.info.Title, g.info.Repo, g.asked, g.Requests, g.Tokens, g.CostUSD(), g.KnownUSD, g.Subscription, g.Estimated, g.served,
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
		_, err = w.Write(append(TidyJSON(data), '\n'))
	}
	return err
}

// dollarField matches the end of a field whose name says that it holds dollars. It cannot match inside a string, where a quote is escaped.
var dollarField = lazy.Regexp(`usd\w*": ?[-+.0-9e]+`)

// TidyJSON makes encoded JSON safe for a terminal, and rounds away the noise that adding floats leaves in its dollars.
func TidyJSON(data []byte) []byte {
	const steps = 1e10 // in a dollar: finer than the price of any token
	const most = 1e5   // a larger float has no such digits, and may overflow
	return text.InertJSON(dollarField().ReplaceAllFunc(data, func(field []byte) []byte {
		at := bytes.LastIndexAny(field, ": ") + 1
		usd, _ := strconv.ParseFloat(string(field[at:]), 64) // if it is out of range, it is infinite
		if math.Abs(usd) > most {
			return field
		}
		return strconv.AppendFloat(slices.Clip(field[:at]), math.Round(usd*steps)/steps, 'f', -1, 64)
	}))
}

// keyColumns are the fields that each dimension gives a row.
var keyColumns = map[Dimension][]string{
	BySession:    {"session", "title", "repo"},
	ByDelegation: {"session", "title", "repo", "delegation"},
	ByRequest:    {"session", "title", "repo", "request", "request_title"},
	ByDay:        {"day"},
	ByRole:       {"role"},
	ByModel:      {"provider", "model"},
}

// WriteCSV writes the rows of [Costs.WriteJSON] under a header. An unknown cost is an empty cell.
func (c Costs) WriteCSV(w io.Writer, by []Dimension) error {
	encode := func(g *group) gjson.Result {
		data, _ := json.Marshal(g.json()) // stored costs are finite, so it encodes
		return gjson.ParseBytes(TidyJSON(data))
	}
	var header []string
	for _, d := range by {
		header = text.Union(header, keyColumns[d])
	}
	for name := range encode(&group{}).ForEach { // a group with no key has only the figures
		header = append(header, name.String())
	}
	records := [][]string{header}
	for _, g := range c.groups(by...) {
		var cells []string
		fields := encode(g).Map()
		for _, name := range header {
			cells = append(cells, inert(fields[name].String()))
		}
		records = append(records, cells)
	}
	return csv.NewWriter(w).WriteAll(records)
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
