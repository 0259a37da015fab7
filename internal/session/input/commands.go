package input

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/text/width"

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
	Config() *config.Config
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
	Models []ModelInUse

	// Plan is set if the command has turned plan mode on or off, and says which.
	Plan *bool
	// Send is a request that the front end is to run.
	Send *Input
}

// A ModelInUse is a role's model, written as the user would give it.
type ModelInUse struct{ Role, Spec string }

// Commands returns the slash commands, in the order in which they are listed.
func Commands() []Command {
	return []Command{
		{Name: "/help", Help: "commands and keys", Action: ShowHelp},
		{Name: "/cost", Help: "this session's bill", run: costCommand},
		{Name: "/diff", Help: "bungyo's changes, landed and open", Background: true, run: diffCommand},
		{Name: "/show", Args: "[d1] [--full]", Help: "what the implementer knew and did", Background: true, run: showCommand},
		{
			Name: "/undo", Args: "[d1]", Help: "take back a landed change",
			Activity: "undoing", exclusive: true, run: undoCommand,
		},
		{
			Name: "/redo", Args: "[d1]", Help: "put back a change that you undid",
			Activity: "redoing", exclusive: true, run: redoCommand,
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
		{Name: "/model", Args: "[role model]", Help: "list the models, or change one", exclusive: true, run: modelCommand},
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

func diffCommand(ctx context.Context, s Target, _ Call) (Result, error) {
	diff, err := s.Diff(ctx)
	if err != nil {
		return Result{}, err
	}
	if diff == "" {
		return Result{Note: "bungyo has changed nothing in this session."}, nil
	}
	return Result{Diff: diff}, nil
}

func showCommand(_ context.Context, s Target, c Call) (Result, error) {
	id, full := cutFlag(width.Fold.String(c.Arg), "--full")
	events, err := s.Record(id)
	if err != nil {
		return Result{}, err
	}
	if len(events) == 0 {
		return Result{Note: strings.TrimSpace("This session has no delegation "+id) + "."}, nil
	}
	return Result{Record: events, Full: full}, nil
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
	if err != nil {
		return Result{}, err
	}
	return Result{Done: "committed " + text.Head(hash, 10)}, nil
}

func compactCommand(ctx context.Context, s Target, _ Call) (Result, error) {
	if err := s.Compact(ctx); err != nil {
		return Result{}, err
	}
	return Result{Done: "compacted"}, nil
}

func modelCommand(_ context.Context, s Target, c Call) (Result, error) {
	roles := config.Roles()
	if c.Arg != "" {
		role, spec := cutWord(width.Fold.String(c.Arg))
		if spec == "" || !slices.Contains(roles, role) {
			const usage = "write /model ROLE provider/model[:effort], where ROLE is one of %s"
			return Result{}, fmt.Errorf(usage, strings.Join(roles, ", "))
		}
		if err := s.SetModel(event.Role(role), spec); err != nil {
			return Result{}, err
		}
	}
	var models []ModelInUse
	for i, model := range s.Config().RoleModels() {
		if model.Name != "" {
			spec := strings.TrimSuffix(model.String()+":"+model.Effort, ":")
			models = append(models, ModelInUse{Role: roles[i], Spec: spec})
		}
	}
	return Result{Models: models}, nil
}
