package report

import (
	"fmt"
	"strings"

	"bungyo/internal/base/text"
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

// The answers that a prompt takes in every front end.
const (
	Once   = "once"
	No     = "no"
	Always = "always"
)

// An Answer is one of those, and its words in a menu.
type Answer struct{ ID, Label string }

// Answers returns the answers on offer: yes, no, and perhaps always.
func Answers(p event.Prompt) []Answer {
	yes, no := "Yes"+text.When(p.Always != "", ", this time"), "No"
	switch p.Kind {
	case event.AskLand:
		yes = "Yes, land it"
	case event.AskCommit:
		yes = "Yes, commit"
	case event.AskBudget:
		no = "No, stop and keep the work"
	}
	answers := []Answer{{Once, yes}, {No, no}}
	if p.Always != "" {
		answers = append(answers, Answer{Always, "Always, in this repository: " + p.Always})
	}
	return answers
}

// Decide returns what an answer decides. One that is not on offer is a no.
func Decide(p event.Prompt, answer string) event.Decision {
	always := answer == Always && p.Always != ""
	if answer != Once && !always {
		return event.Decision{}
	}
	return event.Decision{Yes: true, Always: always, BudgetUSD: p.BudgetUSD}
}
