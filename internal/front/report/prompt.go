package report

import (
	"fmt"
	"strings"

	"bungyo/internal/event"
)

// Prompt words a prompt that takes yes or no: the question, and all that the user needs to answer it.
func Prompt(p event.Prompt) (question, details string) {
	details = strings.TrimSpace(p.Text + "\n" + p.Detail)
	switch p.Kind {
	case event.AskBudget:
		return fmt.Sprintf("Raise the budget to %s?", Amount(p.BudgetUSD)), details
	case event.AskLand:
		return p.Text, strings.TrimSpace(p.Detail)
	}
	return p.Title, details
}

// EditorClosing returns a run's last line in an editor, where the user goes on with slash commands.
func EditorClosing(r event.Result) string {
	parts := []string{strings.TrimSuffix(Title(r)+": "+r.Reason, ": ")}
	if len(r.Excused) > 0 {
		parts = append(parts, stillFailing(r.Excused))
	}
	switch {
	case r.Session == "" || r.Status == event.Asked:
	case r.Status != event.Done:
		parts = append(parts, "`/resume` goes on")
	case r.Planned:
		parts = append(parts, "`/resume` carries it out")
	case len(r.Changed) > 0 && !r.RanInCheckout:
		parts = append(parts, "`/undo` takes it back")
	}
	if len(r.Lines) > 0 {
		parts = append(parts, "this session: "+Cost(r.CostUSD))
	}
	return strings.Join(parts, " · ")
}
