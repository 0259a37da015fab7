package queue

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"
	"text/tabwriter"

	"bungyo/internal/agent/ledger"
	"bungyo/internal/base/text"
	"bungyo/internal/event"
	"bungyo/internal/front/report"
)

// An item's outcome is the status of its session, or one of these.
const (
	Pending   event.Status = "pending"   // not begun, or interrupted
	Unchanged event.Status = "unchanged" // answered with no commit
)

// Results are how a queue stands.
type Results struct {
	Format    int      `json:"format"`
	Shard     Shard    `json:"shard"`
	BudgetUSD float64  `json:"budget_usd"`
	SpentUSD  float64  `json:"spent_usd"`
	Items     []Result `json:"items"`
	// Left counts the items that running the queue would work on.
	Left int `json:"left"`
}

// A Result is how one item stands.
type Result struct {
	Name    string       `json:"name"`
	Title   string       `json:"title"`
	Branch  string       `json:"branch"`
	Outcome event.Status `json:"outcome"`
	Commit  string       `json:"commit,omitempty"`
	Session string       `json:"session,omitempty"`
	// CostUSD is what the item has cost on this machine. It is nil if a model has no price.
	CostUSD *float64 `json:"cost_usd"`
	// Detail is what the user should read, such as the question, and Next what they should do.
	Detail string `json:"detail,omitempty"`
	Next   string `json:"next"`
}

// Results returns the queue as it stands. It may not be running.
func (q *Queue) Results() Results {
	r := Results{Format: 1, Shard: q.options.Shard, Items: []Result{}}
	r.BudgetUSD, r.SpentUSD = q.budget()
	for _, t := range q.tasks {
		if t.left() {
			r.Left++
		}
		r.Items = append(r.Items, t.result(q.options.Config.FlagsToRepeat(nil)))
	}
	return r
}

func (t *task) result(flags []string) Result {
	last := t.standing.Result
	r := Result{
		Name: t.name, Title: t.Title, Branch: t.branch(),
		Outcome: last.Status, Commit: t.finished.id, CostUSD: t.standing.Bill.CostUSD,
	}
	if t.standing.Exists {
		r.Session = t.session
	}
	resume := cmp.Or(last.Remedy, strings.Join(append([]string{"bungyo resume", t.session}, flags...), " "))
	const again = "run the queue again"
	switch {
	case t.finished.id != "":
		r.Outcome = event.Done
		r.Next = "review and merge"
		if t.finished.merged || !t.hasBranch {
			r.Next = fmt.Sprintf("nothing: it is in commit %.8s", t.finished.id)
		}
		if len(last.Notes)+len(last.Excused) > 0 || last.Remedy != "" {
			r.Detail = last.Answer + "\n" + report.Closing(last)
		}
	case t.taken():
		r.Outcome = event.Failed
		r.Detail = "Its branch exists, but is not finished, and this machine has no record of it."
		r.Next = "delete or rename the branch, and " + again
	case t.err != nil:
		r.Outcome = event.Failed
		r.Detail = t.err.Error()
		r.Next = again
	case t.unfunded, last.Status == event.OutOfBudget:
		r.Outcome = event.OutOfBudget
		r.Next = again + " with a higher --budget"
	case last.Status == event.Done && last.Branch != "":
		r.Detail = "It was finished, and its commit has since been merged under another message, undone or deleted."
		r.Next = "nothing; to do it anew: bungyo sessions --delete " + t.session
	case last.Status == event.Done:
		r.Outcome = Unchanged
		r.Detail = last.Answer
		r.Next = resume + ` "MORE WORDS"`
	case last.Status == event.Asked:
		r.Detail = last.Answer
		r.Next = resume + ` "ANSWER"`
	case last.Status == event.Failed:
		r.Detail = strings.TrimSpace(last.Reason + "\n" + last.Answer)
		r.Next = again
		if settled(last) {
			r.Next = resume + ` "WHAT TO TRY"`
		}
	default:
		r.Outcome = Pending
		r.Next = "run the queue"
	}
	return r
}

// Status returns the outcome that the user must deal with first.
func (r Results) Status() event.Status {
	has := func(outcome event.Status) bool {
		return slices.ContainsFunc(r.Items, func(item Result) bool { return item.Outcome == outcome })
	}
	switch {
	case has(event.OutOfBudget):
		return event.OutOfBudget
	case has(event.Failed), has(Pending):
		return event.Failed
	case has(event.Asked):
		return event.Asked
	}
	return event.Done
}

// WriteJSON prints the results for a program.
func (r Results) WriteJSON(w io.Writer) error { return report.WriteJSON(w, r) }

// WriteTable prints the results for a terminal. No branch and no command is shortened, so that they can be copied.
func (r Results) WriteTable(w io.Writer) {
	if len(r.Items) == 0 {
		fmt.Fprintln(w, "There is no open item.")
		return
	}
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "branch\toutcome\tdollars\tnext")
	for _, item := range r.Items {
		next := text.Line(item.Next, len(item.Next))
		if item.Detail == "" { // otherwise the title is below
			next += ": " + text.Line(item.Title, 40)
		}
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\n", item.Branch, item.Outcome, report.Dollars(item.CostUSD), next)
	}
	table.Flush()
	for _, item := range r.Items {
		if item.Detail != "" {
			detail := strings.ReplaceAll(text.Printable(item.Detail), "\n", "\n    ")
			fmt.Fprintf(w, "\n%s: %s\n    %s\n", item.Branch, text.Line(item.Title, 80), detail)
		}
	}
	fmt.Fprintf(w, "\nSpent %s of %s.", ledger.Dollars(r.SpentUSD), ledger.Dollars(r.BudgetUSD))
	if r.Left > 0 {
		fmt.Fprintf(w, " %s to go, for at most %s more.", text.Count(r.Left, "item"), ledger.Dollars(max(0, r.BudgetUSD-r.SpentUSD)))
	}
	fmt.Fprintln(w)
}
