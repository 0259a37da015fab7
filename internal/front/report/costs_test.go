package report

import (
	"encoding/csv"
	"encoding/json"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/charmbracelet/x/ansi"

	"bungyo/internal/agent/ledger"
	"bungyo/internal/base/text"
	"bungyo/internal/event"
	"bungyo/internal/store"
)

// wantParts ignores how the text is wrapped and aligned.
func wantParts(t *testing.T, got string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(strings.Join(strings.Fields(got), " "), part) {
			t.Errorf("no %q in:\n%s", part, text.Head(got, 5000))
		}
	}
	if text.Printable(got) != got {
		t.Errorf("not printable: %q", got)
	}
}

func wantNarrow(t *testing.T, got string) {
	t.Helper()
	for line := range strings.Lines(got) {
		if ansi.StringWidth(line) > 80 {
			t.Errorf("wider than 80 columns: %s", line)
		}
	}
}

func TestBill(t *testing.T) {
	line := event.BillLine{
		Role:    event.Implementer,
		Model:   "gpt-5.6-luna",
		Turns:   2,
		Tokens:  event.Tokens{Input: 20_000, CacheRead: 80_000, Output: 10_000},
		CostUSD: new(0.0176),
	}
	plan, local := line, line
	plan.Subscription = true
	local.Model = strings.Repeat(hostile, 3)
	local.CostUSD = nil
	for name, tt := range map[string]struct {
		bill event.Bill
		want []string
	}{
		"a saving": {event.Bill{CostUSD: new(0.25), Lines: []event.BillLine{line, line}, SoloEstimateUSD: new(1.0)},
			[]string{"implementer gpt-5.6-luna 2 100k 80% 10.0k $0.0176", "total 4 200k 80% 20.0k $0.25", "Estimate for", "$1.00; the split saved 75%"}},
		"a later request": {event.Bill{CostUSD: new(1.5), RequestUSD: new(0.2), Lines: []event.BillLine{line}}, []string{"This request cost $0.20"}},
		"a loss":          {event.Bill{CostUSD: new(1.5), Lines: []event.BillLine{line}, SoloEstimateUSD: new(1.0)}, []string{"the split cost 50% more"}},
		"a subscription":  {event.Bill{CostUSD: new(0.0176), Lines: []event.BillLine{plan}}, []string{"*$0.0176", "* List-price equivalent"}},
		"no price": {event.Bill{KnownUSD: 0.0176, Lines: []event.BillLine{line, local}, SoloEstimateUSD: new(1.0)},
			[]string{"20.0k unknown", "come to $0.0176", "alone: $1.00."}},
	} {
		t.Run(name, func(t *testing.T) {
			var out strings.Builder
			Bill(&out, tt.bill)
			wantParts(t, out.String(), tt.want...)
			wantNarrow(t, out.String())
		})
	}
}

func TestEveryGroupingAccountsForEverything(t *testing.T) {
	costs := load(varied(t))
	for names, rows := range map[string]int{"session": 3, "day": 3, "role": 3, "model": 4, "delegation": 4, "request": 3, "Days, role,day": 7, "role,model": 5} {
		by := must(ParseDimensions(strings.Split(names, ",")))
		var table, asJSON, asCSV strings.Builder
		costs.WriteTable(&table, by)
		wantNarrow(t, table.String())
		wantParts(t, table.String(), "total 17 ", "unknown", "client's own tokens are not counted", "List-price equivalent")

		must(0, costs.WriteJSON(&asJSON, by))
		wantParts(t, asJSON.String())
		var got struct {
			Rows  []jsonGroup
			Total jsonGroup
		}
		must(0, json.Unmarshal([]byte(asJSON.String()), &got))
		left := got.Total.KnownUSD
		for _, row := range got.Rows {
			left -= row.KnownUSD
		}
		if len(got.Rows) != rows {
			t.Errorf("by %s: %d rows, want %d", names, len(got.Rows), rows)
		}
		if math.Abs(left) > 1e-9 {
			t.Errorf("by %s: $%v of the total is in no row", names, left)
		}
		if want := 0.56671; math.Abs(got.Total.KnownUSD-want) > 1e-9 {
			t.Errorf("by %s: the known total is $%v, want $%v", names, got.Total.KnownUSD, want)
		}
		if got.Total.CostUSD != nil {
			t.Errorf("by %s: the total is $%v, want unknown", names, *got.Total.CostUSD)
		}
		if !got.Total.Served {
			t.Errorf("by %s: the total is not marked as served", names)
		}

		must(0, costs.WriteCSV(&asCSV, by))
		if records := must(csv.NewReader(strings.NewReader(asCSV.String())).ReadAll()); len(records) != rows+1 {
			t.Errorf("by %s: %d CSV records, want %d", names, len(records), rows+1)
		}
	}
}

func TestCSVHoldsNoFormulaAndNoFalseZero(t *testing.T) {
	for _, title := range []string{"=1+1", "+1", "-1", "@SUM(A1)", "\t=1", " \n=1", "＝1"} {
		costs := Costs{Sessions: []store.Info{{ID: "s", Title: title}}, Usage: []store.UsageRow{{Session: "s"}}}
		var out strings.Builder
		must(0, costs.WriteCSV(&out, []Dimension{BySession}))
		records := must(csv.NewReader(strings.NewReader(out.String())).ReadAll())
		cell := func(name string) string { return records[1][slices.Index(records[0], name)] }
		if got, want := cell("title"), "'"+title; got != want {
			t.Errorf("the title cell is %q, want %q", got, want)
		}
		if got := cell("cost_usd"); got != "" {
			t.Errorf("title %q: the unknown cost is %q, want an empty cell", title, got)
		}
	}
}

func TestDollarsHaveNoFloatNoise(t *testing.T) {
	costs := story(t, "start say orchestrator::0.1 orchestrator::0.2 done")
	var asJSON, asCSV strings.Builder
	must(0, costs.WriteJSON(&asJSON, []Dimension{ByRole}))
	wantParts(t, asJSON.String(), `"cost_usd": 0.3, "known_usd": 0.3,`)
	must(0, costs.WriteCSV(&asCSV, []Dimension{ByRole}))
	wantParts(t, asCSV.String(),
		"role,requests,input_tokens,cache_read_tokens,cache_write_tokens,cache_write_long_tokens,output_tokens,reasoning_tokens,"+
			"cost_usd,known_usd,subscription,estimated,host_not_counted orchestrator,2,14,0,0,0,0,0,0.3,0.3,false,false,")

	for given, want := range map[string]string{
		`{"cost_usd":0.30000000000000004,"usd_per_solved":0.7999999999999999}`: `{"cost_usd":0.3,"usd_per_solved":0.8}`,
		`{"cost_usd":null,"known_usd":3.75e-8}`:                                `{"cost_usd":null,"known_usd":0.0000000375}`,
		`{"budget_usd":1e+300,"price_usd":1e999}`:                              `{"budget_usd":1e+300,"price_usd":1e999}`,
		`{"text":"\"cost_usd\":0.30000000000000004"}`:                          `{"text":"\"cost_usd\":0.30000000000000004"}`,
	} {
		if got := string(TidyJSON([]byte(given))); got != want {
			t.Errorf("TidyJSON(%s) = %s, want %s", given, got, want)
		}
	}
}

func page(s *store.Store) string {
	var out strings.Builder
	must(0, must(load(s).Page(ledger.NewPrices(nil), s.Events)).Write(&out))
	return out.String()
}

func TestPageIsSelfContainedAndKeepsTextAsText(t *testing.T) {
	got := page(varied(t))
	wantParts(t, got, "&lt;script&gt;", "設定ファイル", "By day", "d1, 3 calls", "round 2: checks failed", "gone back to the implementer",
		"client&#39;s own tokens are not counted", "List-price equivalent", "model alone", "under the solo estimate")
	for _, banned := range []string{"<script", "<img", "http:", "https:", "url(", "NaN", "Inf"} {
		if strings.Contains(got, banned) {
			t.Errorf("the page holds %q", banned)
		}
	}
	if n := strings.Count(got, "<details"); n != 3 {
		t.Errorf("%d timelines, want 3", n)
	}
}

func TestPageIsBoundedForALongHistory(t *testing.T) {
	s := must(store.Open(t.TempDir()))
	defer s.Close()
	for day := range 120 {
		p := newPlay(epoch.AddDate(0, 0, day))
		p.run("request", 1)
		if day == 119 {
			p.run("endless", 2000)
		}
		p.save(t, s)
	}
	got := page(s)
	wantParts(t, got, "The most expensive 10 of 120.", "The last 90 days.", "The latest 50.", "d2, 2000 calls")
	if n := strings.Count(got, "<details"); n != maxRuns {
		t.Errorf("%d timelines, want %d", n, maxRuns)
	}
	if len(got) > 250_000 {
		t.Errorf("the page has %d bytes, want at most 250,000", len(got))
	}
}

func TestEstimateOfTheModelCase(t *testing.T) {
	plan := ledger.ModelCase()
	var out strings.Builder
	Estimate(&out, plan, must(ledger.NewPrices(nil).Quote(plan)))
	wantParts(t, out.String(), "A medium feature", "$11.00 alone, $2.40 split, 4.6x")
	wantNarrow(t, out.String())
}

func TestTicksAreRoundAndReachTheTop(t *testing.T) {
	for most, want := range map[float64][]float64{5: {0, 1, 2, 3, 4, 5}, 5.1: {0, 2, 4, 6}, 1.2: {0, 0.5, 1, 1.5}, 260: {0, 100, 200, 300}} {
		if got := Ticks(most); !slices.Equal(got, want) {
			t.Errorf("Ticks(%v) = %v, want %v", most, got, want)
		}
	}
}

func TestWrapBreaksNoWord(t *testing.T) {
	want := "raise\n--run-budget\nor go on\n\nlater"
	if got := Wrap("raise --run-budget or go on\n\nlater", 10); got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestABarIsMarkedAsItsTotalIs(t *testing.T) {
	costs := story(t, "start say orchestrator::0.1 done")
	costs.Usage[len(costs.Usage)-1].Estimated = true
	if got := markedCost(costs.stacks(BySession)[0].Total); got != "~$0.10" {
		t.Errorf("the bar says %q, want ~$0.10", got)
	}
}
