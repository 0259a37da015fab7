package report

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"bungyo/internal/agent/ledger"
	"bungyo/internal/base/text"
	"bungyo/internal/event"
	"bungyo/internal/store"
)

const maxWarnings = 10 // of one run

// A run is what happened from a start to the next.
type run struct {
	session    store.Info
	start, end time.Time
	request    string
	status     event.Status
	warnings   []string
	total      ledger.Total
	lanes      []*lane
}

// A lane is the orchestrator, the scout or a delegation.
type lane struct {
	name  string
	total ledger.Total
	spans []span
}

type span struct {
	Series
	start, end time.Time
	tip        string
}

// runs returns the runs of the latest sessions, newest first, and stops once it
// has more than a page shows. Runs with none of the usage are left out.
func (c Costs) runs(read EventReader) ([]*run, error) {
	var all []*run
	usage := maps.Collect(stretches(c.Usage, sessionOf))
	filter := store.Filter{Types: []string{
		event.Start{}.Type(), event.Request{}.Type(), event.Checks{}.Type(), event.Notice{}.Type(), event.Result{}.Type(),
	}}
	for _, info := range c.Sessions {
		if len(all) > maxRuns {
			break
		}
		if len(usage[info.ID]) == 0 {
			continue
		}
		events, err := read(info.ID, filter)
		if err != nil {
			return nil, err
		}
		all = append(all, sessionRuns(info, events, usage[info.ID])...)
	}
	slices.SortStableFunc(all, func(a, b *run) int { return b.start.Compare(a.start) })
	return all, nil
}

func sessionRuns(info store.Info, events []event.Event, usage []store.UsageRow) []*run {
	runs := []*run{{session: info, start: info.Created}} // for whatever precedes the first start
	for _, e := range events {
		if _, ok := e.Body.(event.Start); ok {
			runs = append(runs, &run{session: info, start: e.Time})
		}
		runs[len(runs)-1].add(e)
	}
	for i := range usage {
		row := &usage[i]
		later, _ := slices.BinarySearchFunc(runs[1:], row.Time.Add(1), func(r *run, t time.Time) int { return r.start.Compare(t) })
		if later+maxRuns+1 >= len(runs)-1 {
			runs[later].addUsage(row)
		}
	}
	return slices.DeleteFunc(runs, func(r *run) bool { return r.total.Requests == 0 })
}

func (r *run) add(e event.Event) {
	switch body := e.Body.(type) {
	case event.Request:
		r.request = cmp.Or(r.request, body.Text)
	case event.Result:
		r.status = body.Status
		r.end = e.Time
	case event.Notice:
		if body.Warning && len(r.warnings) < maxWarnings {
			r.warnings = append(r.warnings, "Warning: "+text.Line(body.Text, 500))
		}
	case event.Checks:
		series, seconds := Series{"checks passed", Green}, 0.0
		for _, check := range body.Results {
			seconds += check.Seconds
			if !check.Passed {
				series = Series{"checks failed", Red}
			}
		}
		r.addSpan(e.Delegation, series, e.Time, seconds, fmt.Sprintf("round %d: %s", body.Round, series.Name))
	}
}

func (r *run) addUsage(row *store.UsageRow) {
	name := row.Delegation
	if name == "" || row.Role == event.Orchestrator {
		name = string(row.Role)
	}
	tip := fmt.Sprintf("%s %s: %s in, %s out, %s",
		row.Model, row.Purpose, ledger.Tokens(row.Prompt()), ledger.Tokens(row.Output), Dollars(row.CostUSD))
	r.addSpan(name, roleSeries(row.Role), row.Time, row.Seconds, tip).total.Add(&row.Usage)
	r.total.Add(&row.Usage)
}

// addSpan adds something that took so many seconds up to end, and returns its lane.
func (r *run) addSpan(name string, series Series, end time.Time, seconds float64, tip string) *lane {
	i := slices.IndexFunc(r.lanes, func(l *lane) bool { return l.name == name })
	if i < 0 {
		i = len(r.lanes)
		r.lanes = append(r.lanes, &lane{name: name})
	}
	start := end.Add(-time.Duration(seconds * float64(time.Second)))
	r.lanes[i].spans = append(r.lanes[i].spans, span{series, start, end, tip})
	if start.Before(r.start) {
		r.start = start
	}
	if end.After(r.end) {
		r.end = end
	}
	return r.lanes[i]
}

func runSection(runs []*run) Section {
	section := Section{Title: "Runs"}
	if len(runs) > maxRuns {
		runs = runs[:maxRuns]
		section.Notes = []string{fmt.Sprintf("The latest %d. For others, use --session.", maxRuns)}
	}
	for i, r := range runs {
		section.Folds = append(section.Folds, r.fold(i < openRuns))
	}
	return section
}

func (r *run) fold(open bool) Fold {
	status := cmp.Or(string(r.status), text.When(r.session.Served, "served"), "unfinished")
	took, began := Duration(r.end.Sub(r.start)), r.start.Format("2006-01-02 15:04")
	return Fold{
		Section: Section{Title: text.Line(cmp.Or(r.request, r.session.Title, "Untitled"), 100), Notes: r.warnings, Chart: r.timeline()},
		Aside:   strings.Join([]string{"cost " + markedCost(r.total), status, took, began, ShortID(r.session.ID)}, " · "),
		Open:    open,
	}
}

func (r *run) timeline() *Chart {
	const row, bar, thinnest = 40, 14, 0.005
	bottom := row*len(r.lanes) + 12
	c := NewChart("Timeline of the run", bottom+4)
	length := max(r.end.Sub(r.start), time.Millisecond)
	at := func(t time.Time) float64 { return min(float64(t.Sub(r.start))/float64(length), 1-thinnest) }
	for _, l := range r.lanes {
		slices.SortStableFunc(l.spans, func(a, b span) int { return a.start.Compare(b.start) })
	}
	slices.SortStableFunc(r.lanes, func(a, b *lane) int { return a.spans[0].start.Compare(b.spans[0].start) })
	for i, l := range r.lanes {
		y := i*row + 19
		c.caption(y-5, l.name+", "+text.Count(l.total.Requests, "call"), markedCost(l.total))
		c.Line(0, y+bar/2, 1, y+bar/2, true)
		covered := map[Series]float64{} // a span that its kind's boxes already cover is left out, which bounds their number
		for _, s := range l.spans {
			if at(s.end) >= covered[s.Series] {
				width := max(at(s.end)-at(s.start)-thinnest/2, thinnest) // the small gap tells one call from the next
				c.box(at(s.start), y, width, bar, s.Series, s.tip+", "+Duration(s.end.Sub(s.start)))
				covered[s.Series] = at(s.start) + width + thinnest/2
			}
		}
	}
	c.Label(0, bottom, "0s", "", true)
	c.Label(0.5, bottom, Duration(length/2), "middle", true)
	c.Label(1, bottom, Duration(length), "end", true)
	return c
}
