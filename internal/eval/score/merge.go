package score

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"reflect"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"bungyo/internal/base/text"
	"bungyo/internal/front/report"
	"bungyo/internal/queue"
)

// WriteJSON writes the results with what follows from them. [Merge] reads them back.
func (r Results) WriteJSON(w io.Writer) error {
	return report.WriteJSON(w, struct {
		Results
		SpentUSD       float64        `json:"spent_usd"`
		Scores         []Score        `json:"scores"`
		Recommendation Recommendation `json:"recommendation"`
	}{r, r.Spent(), r.Scores(), r.Recommend()})
}

func read(name string) (r Results, err error) {
	file, err := os.Open(name)
	if err != nil {
		return r, errors.Unwrap(err)
	}
	defer file.Close()
	decoder := json.NewDecoder(transform.NewReader(file, unicode.BOMOverride(transform.Nop)))
	switch err := decoder.Decode(&r); {
	case r.Format > Format:
		return r, fmt.Errorf("it has format %d, and this bungyo reads %d; upgrade bungyo", r.Format, Format)
	case err != nil, r.Format < 1, r.Shard.Check() != nil, len(r.Arms) == 0, decoder.More():
		return r, errors.New("it is not the output of one `bungyo eval --json`; if that shard failed, run it again")
	}
	return r, nil
}

// Merge joins the files that the shards of one evaluation wrote. It needs each shard exactly once.
func Merge(names []string) (Results, error) {
	var all Results
	given := map[int]string{}
	for i, name := range names {
		r, err := read(name)
		if err != nil {
			return all, fmt.Errorf("%s: %w", name, err)
		}
		if i == 0 {
			all = r
			all.Runs = []Run{}
		}
		if what := all.differs(r); what != "" {
			return all, fmt.Errorf("%s and %s are not of one evaluation: they differ in %s", names[0], name, what)
		}
		if other, twice := given[r.Shard.Index]; twice {
			return all, fmt.Errorf("%s and %s are both shard %s; give each shard once", other, name, r.Shard)
		}
		given[r.Shard.Index] = name
		all.Runs = append(all.Runs, r.Runs...)
		for place, t := range r.Tasks {
			if r.Shard.Has(place) {
				all.Tasks[place] = t
			}
		}
	}
	var missing []string
	for index := 1; index <= all.Shard.Count; index++ {
		if _, ok := given[index]; !ok {
			missing = append(missing, queue.Shard{Index: index, Count: all.Shard.Count}.String())
		}
	}
	if len(missing) > 0 {
		return all, fmt.Errorf(
			"missing %s: %s; run each with --json, and give all the files",
			text.Count(len(missing), "shard"),
			strings.Join(missing, ", "),
		)
	}
	place := func(run Run) int { return slices.IndexFunc(all.Tasks, func(t Task) bool { return t.ID == run.Task }) }
	slices.SortStableFunc(all.Runs, func(a, b Run) int { return place(a) - place(b) })
	all.Shard = queue.Whole()
	return all, nil
}

func (r Results) differs(other Results) string {
	switch {
	case r.Shard.Count != other.Shard.Count:
		return "the number of shards"
	case !slices.EqualFunc(r.Tasks, other.Tasks, func(a, b Task) bool { return a.Key == b.Key }):
		return "their tasks; write these once with --dry-run --save-tasks FILE, and give every shard --tasks FILE"
	case !reflect.DeepEqual(r.Arms, other.Arms):
		return "their arms or models"
	case r.RunBudgetUSD != other.RunBudgetUSD || r.Batch != other.Batch:
		return "--run-budget or --batch"
	}
	return ""
}
