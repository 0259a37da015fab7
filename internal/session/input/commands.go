package input

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"golang.org/x/text/width"

	"bungyo/internal/agent/ledger"
	"bungyo/internal/base/text"
	"bungyo/internal/config"
	"bungyo/internal/event"
	"bungyo/internal/role/orchestrator"
)

// ErrNotCommitted is the user's no to a commit message.
var ErrNotCommitted = errors.New("nothing was committed")

// A Target is what the slash commands use of a session.
type Target interface {
	CommandSource
	Bill() event.Bill
	Budget() (spent, limit float64)
	SetBudget(amount string) error
	Config() *config.Config
	Delegations() ([]string, error)
	Record(delegation string) ([]event.Event, error)
	Diff(ctx context.Context) (string, error)
	Undo(ctx context.Context, delegation string) error
	Redo(ctx context.Context, delegation string) error
	Commit(ctx context.Context, message string) (string, error)
	Compact(ctx context.Context) error
	SetModel(role event.Role, spec string) error
	Planning() bool
	SetPlan(on bool)
}

// An Action is something that only a front end can do.
type Action int

// The actions.
const (
	NoAction Action = iota
	ShowHelp
	NewSession
	ResumeSession
	CopyAnswer
	TryWork
	Quit
)

// A Command is a slash command. It has one of Action, request and run.
type Command struct {
	Name string
	// Args shows the arguments. If it is empty, the command takes none, unless it makes a request.
	Args string
	Help string
	// Quiet is set if a front end need not repeat the line, because what follows shows it.
	Quiet bool
	// Activity says what the user is waiting for, if the command changes something and takes time.
	Activity string
	// Background is set if the command only reads, but takes time. With neither this nor Activity, it returns at once.
	Background bool
	// Action is what the front end does in place of [Call.Do].
	Action Action

	aliases   []string // without the slash
	exclusive bool     // it must wait until the session is idle
	sendsArg  bool     // its argument, if it has one, starts a run
	request   func(Call) Input
	run       func(context.Context, Target, Call) (Result, error)
	values    func(s Target, before []string) []Value // for the word that follows those before
}

// A Result is what a command leaves to the front end. At most one thing to show is set.
type Result struct {
	// Note says why there is nothing to show.
	Note string
	// Done says what was done.
	Done string
	Diff string
	Bill *event.Bill
	// Record is a delegation's events, to be shown uncut if Full is set.
	Record []event.Event
	Full   bool
	Models []Value // each role, and its model
	// Offer lists the ways to finish an incomplete command. A front end that lets the user pick one shows nothing else.
	Offer []Value

	// BudgetUSD is set if the command has read or changed the budget.
	BudgetUSD float64
	// Plan is set if the command has turned plan mode on or off, and says which.
	Plan *bool
	// Send is a request that the front end is to run.
	Send *Input
}

// Commands returns the slash commands, in the order in which they are listed.
func Commands() []Command {
	return []Command{
		{Name: "/help", Help: "commands and keys", Action: ShowHelp},
		{Name: "/cost", Help: "this session's bill", run: costCommand},
		{Name: "/budget", Args: "[dollars]", Help: "show the budget, or change it", Background: true, run: budgetCommand},
		{Name: "/diff", Help: "bungyo's changes, landed and open", Background: true, run: diffCommand},
		{Name: "/try", Args: "[d1] [command]", Help: "run a command on work that has not landed", Action: TryWork},
		{Name: "/copy", Help: "copy the last answer", Action: CopyAnswer},
		{
			Name: "/show", Args: "[d1] [--full]", Help: "what the implementer knew and did",
			Background: true, run: showCommand, values: delegationValues,
		},
		{
			Name: "/undo", Args: "[d1]", Help: "take back a landed change",
			Activity: "undoing", exclusive: true, run: undoCommand, values: delegationValues,
		},
		{
			Name: "/redo", Args: "[d1]", Help: "put back a change that you undid",
			Activity: "redoing", exclusive: true, run: redoCommand, values: delegationValues,
		},
		{
			Name: "/commit", Args: "[message]", Help: "commit bungyo's own changes only",
			Activity: "committing", exclusive: true, run: commitCommand,
		},
		{
			Name: "/review", Args: "[base] [--fix]", Help: "review your own uncommitted work, or your branch",
			Quiet: true, exclusive: true, request: reviewRequest,
		},
		{Name: "/plan", Args: "[request]", Help: "plan mode: show the briefs only", Quiet: true, sendsArg: true, run: planCommand},
		{Name: "/model", Args: "[role] [model]", Help: "choose a role's model", exclusive: true, run: modelCommand, values: modelValues},
		{Name: "/compact", Help: "shorten the orchestrator's context", Activity: "compacting", exclusive: true, run: compactCommand},
		{Name: "/new", Help: "begin a new session", Action: NewSession, exclusive: true},
		{Name: "/resume", Args: "[id]", Help: "go back to a past session", Action: ResumeSession, exclusive: true},
		{Name: "/quit", Help: "leave, keeping unfinished work", Quiet: true, Action: Quit},
	}
}

// commandAliases are what other agents call the same commands.
var commandAliases = map[string]string{"/exit": "/quit", "/clear": "/new", "/?": "/help"}

func reviewRequest(c Call) Input {
	base, fix := cutFlag(c.Arg, "--fix")
	c.input.Review = &orchestrator.ReviewRequest{Base: base, Fix: fix}
	return c.input
}

// planCommand turns plan mode on or off or, given a request, plans that.
func planCommand(_ context.Context, s Target, c Call) (Result, error) {
	on := c.Arg != "" || !s.Planning()
	s.SetPlan(on)
	result := Result{Plan: &on}
	if c.Arg != "" {
		c.input.Text = c.Arg
		result.Send = new(AsRequest(c.input, s))
	}
	return result, nil
}

func costCommand(_ context.Context, s Target, _ Call) (Result, error) {
	bill := s.Bill()
	if len(bill.Lines) == 0 {
		return Result{Note: "Nothing has been spent."}, nil
	}
	return Result{Bill: &bill}, nil
}

func budgetCommand(_ context.Context, s Target, c Call) (Result, error) {
	if c.Arg != "" {
		if err := s.SetBudget(c.Arg); err != nil {
			return Result{}, err
		}
	}
	spent, limit := s.Budget()
	note := fmt.Sprintf("The budget is %s, and %s of it is spent.", ledger.Dollars(limit), ledger.Dollars(spent))
	return Result{Note: note, BudgetUSD: limit}, nil
}

func diffCommand(ctx context.Context, s Target, _ Call) (Result, error) {
	diff, err := s.Diff(ctx)
	if diff == "" {
		return Result{Note: "bungyo has changed nothing in this session."}, err
	}
	return Result{Diff: diff}, err
}

func showCommand(_ context.Context, s Target, c Call) (Result, error) {
	id, full := cutFlag(width.Fold.String(c.Arg), "--full")
	events, err := s.Record(id)
	if len(events) == 0 {
		return Result{Note: strings.TrimSpace("This session has no delegation "+id) + "."}, err
	}
	return Result{Record: events, Full: full}, err
}

// undoCommand has no result of its own, because an event reports what was undone.
func undoCommand(ctx context.Context, s Target, c Call) (Result, error) {
	return Result{}, s.Undo(ctx, width.Fold.String(c.Arg))
}

func redoCommand(ctx context.Context, s Target, c Call) (Result, error) {
	return Result{}, s.Redo(ctx, width.Fold.String(c.Arg))
}

func commitCommand(ctx context.Context, s Target, c Call) (Result, error) {
	hash, err := s.Commit(ctx, c.Arg)
	if errors.Is(err, ErrNotCommitted) {
		return Result{Note: "Nothing was committed."}, nil
	}
	return Result{Done: "committed " + text.Head(hash, 10)}, err
}

func compactCommand(ctx context.Context, s Target, _ Call) (Result, error) {
	return Result{Done: "compacted"}, s.Compact(ctx)
}
