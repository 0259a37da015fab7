package event

import "context"

// A PromptKind is what a [Prompt] asks for.
type PromptKind string

// The kinds. AskQuestion takes text; the others take yes or no.
const (
	AskQuestion PromptKind = "question" // Text is the orchestrator's question
	AskAccess   PromptKind = "access"   // a [Need]; Detail, if set, is a command
	AskBudget   PromptKind = "budget"   // a yes carries the new budget
	AskCommit   PromptKind = "commit"   // Detail is the message; a yes may carry another
	AskLand     PromptKind = "land"     // Detail is the diff; a no may carry the reason
)

// A Prompt is something that only the user can decide.
type Prompt struct {
	Kind PromptKind
	Origin
	// FromRepository says that the repository's settings ask, and not a model.
	FromRepository bool
	// Title is the question itself, for [AskAccess] and [AskCommit].
	Title  string
	Text   string
	Detail string
	// Always says what the answer "always" would allow in this repository. It is empty if that is not on offer.
	Always string
	// BudgetUSD is the new budget on offer, for [AskBudget].
	BudgetUSD float64
}

// A Decision answers a [Prompt].
type Decision struct {
	Yes bool
	// Always makes a yes last for this repository.
	Always    bool
	Text      string
	BudgetUSD float64
	// Dismissed says that the user closed the prompt without answering. It is a no that does not last.
	Dismissed bool
}

// DeclinedByUser is the detail of work that is [Stuck] only because the user said no to [AskLand].
const DeclinedByUser = "declined by the user"

// Declined reports whether the user has just said no to the work.
func (p Progress) Declined() bool { return p.State == Stuck && p.Detail == DeclinedByUser }

// An Asker puts a prompt to the user and waits. It is called for one prompt at a
// time. Where there is no user to ask, it is nil.
type Asker func(ctx context.Context, p Prompt) (Decision, error)
