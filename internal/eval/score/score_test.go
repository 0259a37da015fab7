package score

import (
	"bytes"
	"math"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"bungyo/internal/queue"
)

// A row is an arm: its name, its dollars a task (negative if unpriced), and a letter for each task's outcome.
type row struct {
	name     string
	usd      float64
	outcomes string
}

func results(rows ...row) Results {
	r := Results{Format: Format, Repository: "sample", Shard: queue.Whole(), RunBudgetUSD: 10}
	for i := range rows[0].outcomes {
		r.Tasks = append(r.Tasks, Task{ID: strconv.Itoa(i), Key: strconv.Itoa(i), Title: "Task <b>" + strconv.Itoa(i)})
	}
	for _, arm := range rows {
		r.Arms = append(r.Arms, Arm{Name: arm.name, Models: map[string]string{"implementer": arm.name}})
		for i, letter := range arm.outcomes {
			run := Run{
				Task:    strconv.Itoa(i),
				Arm:     arm.name,
				Outcome: map[rune]Outcome{'S': Solved, 'f': Failed, 'o': Outage, 'b': Unfunded}[letter],
				Seconds: 90,
			}
			if arm.usd >= 0 {
				run.CostUSD = &arm.usd
				run.SpentUSD = arm.usd
			}
			r.Runs = append(r.Runs, run)
		}
	}
	return r
}

func TestStatisticsMatchKnownValues(t *testing.T) {
	low, high := wilson(15, 20)
	none, noneHigh := wilson(0, 10)
	for name, pair := range map[string][2]float64{
		"Wilson's low end for 15 of 20": {low, 0.5313}, "its high end": {high, 0.8881},
		"the low end for 0 of 10": {none, 0}, "the high end": {noneHigh, 0.2775},
		"six to none": {signTest(6, 0), 0.03125}, "two to eight": {signTest(2, 8), 0.1094}, "no difference": {signTest(0, 0), 1},
		"a thousand each": {signTest(1000, 1000), 1}, "the lead after 20 ties": {leastLead(0, 0, 20), -0.126},
	} {
		if math.Abs(pair[0]-pair[1]) > 1e-4 {
			t.Errorf("%s is %.5f, want %v", name, pair[0], pair[1])
		}
	}
}

func TestRecommend(t *testing.T) {
	n := strings.Repeat
	for _, tt := range []struct {
		name string
		rows []row
		want string
	}{
		{"as good for less", []row{{"split", 1, n("S", 15) + n("f", 5)}, {"lead", 4, n("S", 15) + n("f", 5)}}, "Use split."},
		{"the split loses money", []row{{"split", 5, n("S", 20)}, {"lead", 4, n("S", 20)}}, "Use lead."},
		{"the same tie on few tasks", []row{{"split", 1, "SSSf"}, {"lead", 4, "SSSf"}}, "too small to tell split and lead apart"},
		{"costlier but clearly better", []row{{"cheap", 1, n("f", 8) + "SS"}, {"lead", 4, n("S", 10)}}, "Use lead."},
		{"cheaper but perhaps worse", []row{{"cheap", 1, n("f", 4) + n("S", 16)}, {"lead", 4, n("S", 20)}}, "too small"},
		{"one is ruled out", []row{{"a", 1, "SSSSSSS"}, {"b", 1, "SSSSSSS"}, {"c", 1, "fffffff"}}, "tell a and b apart"},
		{"an unknown price is not a low one", []row{{"local", -1, n("S", 20)}, {"lead", 4, n("S", 20)}}, "too small"},
		{"outages are not failures", []row{{"down", 1, n("o", 9) + "S"}, {"lead", 4, n("S", 10)}}, "too small"},
		{"failing cheaply does not win", []row{{"cheap", 0.01, n("f", 40)}, {"lead", 4, "S" + n("f", 39)}}, "too small"},
		{"nothing solved", []row{{"a", 1, "ff"}, {"b", 2, "ff"}}, "No arm solved"},
		{"nothing finished", []row{{"a", 1, "ob"}, {"b", 2, "bb"}}, "No run has finished"},
	} {
		t.Run(tt.name, func(t *testing.T) {
			if got := results(tt.rows...).Recommend(); !strings.Contains(got.Text, tt.want) {
				t.Errorf("got %+v, want %q", got, tt.want)
			}
		})
	}
}

func TestTableAndPage(t *testing.T) {
	r := results(row{"split", 1.5, "SSfo"}, row{"local\x1b[2J", -1, "SSSS"}, row{"idle", 0, "ffff"}, row{"down", 0, "oooo"})
	var table, page bytes.Buffer
	r.WriteTable(&table)
	if err := r.Page().Write(&page); err != nil {
		t.Fatal(err)
	}
	for _, want := range []string{"2/3", "21-94%", "$2.25", "unknown", "1m30s", "0/0", "5 runs not counted", "Spent $6.00"} {
		if !strings.Contains(table.String(), want) {
			t.Errorf("the table lacks %q:\n%s", want, &table)
		}
		if !strings.Contains(page.String(), want) {
			t.Errorf("the page lacks %q", want)
		}
	}
	for _, bad := range []string{"\x1b", "Task <b>", "NaN", "Inf"} {
		if strings.Contains(table.String()+page.String(), bad) {
			t.Errorf("the table or the page holds %q", bad)
		}
	}
	if dots := strings.Count(page.String(), "<circle"); dots != 2 {
		t.Errorf("the plot has %d dots, want one for each priced arm with a finished run", dots)
	}
}

func TestMerge(t *testing.T) {
	shard := func(index int, change func(*Results)) string {
		r := results(row{"split", 1, "SfS"})
		r.Shard = queue.Shard{Index: index, Count: 3}
		r.Runs = r.Runs[index-1 : index]
		if change != nil {
			change(&r)
		}
		var data bytes.Buffer
		if err := r.WriteJSON(&data); err != nil {
			t.Fatal(err)
		}
		return data.String()
	}
	one, two, three := shard(1, nil), shard(2, nil), shard(3, nil)
	for _, tt := range []struct {
		name  string
		files []string
		want  string // in the error
	}{
		{"all, in any order, one with a BOM", []string{three, "\ufeff" + one, two}, ""},
		{"missing", []string{two}, "2 shards: 1/3, 3/3"},
		{"twice", []string{one, two, two, three}, "both shard 2/3"},
		{"other tasks", []string{one, shard(2, func(r *Results) { r.Tasks[0].Key = "x" })}, "their tasks"},
		{"other models", []string{one, shard(2, func(r *Results) { r.Arms[0].Models["implementer"] = "x" })}, "arms or models"},
		{"other limits", []string{one, shard(2, func(r *Results) { r.Batch = true })}, "--batch"},
		{"other count", []string{one, shard(2, func(r *Results) { r.Shard.Count = 2 })}, "number of shards"},
		{"a later format", []string{shard(1, func(r *Results) { r.Format++ })}, "upgrade bungyo"},
		{"empty", []string{one, ""}, "if that shard failed"},
		{"two in one file", []string{one + two, three}, "not the output of one"},
	} {
		t.Run(tt.name, func(t *testing.T) {
			var names []string
			for _, content := range tt.files {
				names = append(names, filepath.Join(t.TempDir(), "shard.json"))
				if err := os.WriteFile(names[len(names)-1], []byte(content), 0o600); err != nil {
					t.Fatal(err)
				}
			}
			r, err := Merge(names)
			if tt.want != "" {
				if err == nil || !strings.Contains(err.Error(), tt.want) {
					t.Errorf("got error %v, want %q", err, tt.want)
				}
			} else if err != nil || r.Shard != queue.Whole() || r.Count(Solved) != 2 || r.Runs[1].Outcome != Failed {
				t.Errorf("got %+v, %v; want the whole evaluation in order", r, err)
			}
		})
	}
}
