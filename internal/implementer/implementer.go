// Package implementer is the role that writes the code.
//
// An implementer knows only what is in its transcript, and cannot declare
// success: its turn ends, and package delegation finds out what it achieved.
package implementer

import (
	"context"
	"strings"

	"bungyo/internal/agent"
	"bungyo/internal/brief"
	"bungyo/internal/event"
	"bungyo/internal/lazy"
	"bungyo/internal/source"
	"bungyo/internal/tools"
	"bungyo/internal/workspace"
)

// An Implementer works on briefs.
type Implementer interface {
	// Name is its provider and model.
	Name() string
	// Window is its context window in tokens, or 0 if unknown.
	Window() int
	// Work acts on the end of the job's transcript until its turn is over. If the
	// transcript ends with such a turn, it returns that outcome again.
	Work(ctx context.Context, job Job) (Outcome, error)
}

// A Job is one conversation about one brief.
type Job struct {
	*agent.Transcript
	Scope brief.Scope
	Shell *tools.Shell
	Logs  *tools.Logs
	// Harder asks for more effort than usual.
	Harder bool
	// Solo says that there is no orchestrator: the brief is the user's own request.
	Solo bool

	// Ready waits until the private copy may be used.
	Ready func(context.Context) (Bench, error)
	// Save takes the copy's files as the work so far, which is kept once the
	// events are stored. It reports whether they are in a state not seen before.
	Save func(context.Context) (with []event.Event, novel bool, err error)
	// Ran says that a command has run in the copy, and whether it had the network.
	Ran func(network bool)
	// Dispute passes on evidence against a finding, once the events are stored.
	Dispute func(finding, evidence string) (with []event.Event, err error)
}

// A Bench is a private copy and the way to read it.
type Bench struct {
	Copy  *workspace.Copy
	Files *source.Files
}

// An Outcome is how an implementer's turn ended. With only Text set, it says it is done.
type Outcome struct {
	// Text is its closing words.
	Text string
	// Questions are what it needs to know to go on.
	Questions string
	// Trouble says why it was stopped for getting nowhere.
	Trouble string
	// Full says that its conversation has grown too long to go on with.
	Full bool
}

var (
	questionsHeading = lazy.Regexp(`(?m)^[#*_ \t]*(?:QUESTIONS?\b|Questions?[*_ \t]*(?:[:：]|$))[*_:： \t]*`)
	noQuestions      = lazy.Regexp(`(?i)^(none|n/a|nothing|no( open| further| more)?( questions?)?|なし|特になし|ありません)($|[.。;,)\n]| [—–-] | at this| for now| remain)`)
)

// Closing reads an implementer's last message, which may end with a QUESTIONS section.
func Closing(text string) Outcome {
	headings := questionsHeading().FindAllStringIndex(text, -1)
	if len(headings) == 0 {
		return Outcome{Text: text}
	}
	questions := strings.TrimSpace(text[headings[len(headings)-1][1]:])
	bare := strings.Trim(questions, "-*_()[]（）•—. \t\r\n")
	if bare == "" || noQuestions().MatchString(bare) && !strings.ContainsAny(bare, "?？") {
		return Outcome{Text: text}
	}
	return Outcome{Text: text, Questions: questions}
}
