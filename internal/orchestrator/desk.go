// Package orchestrator is the role that decides: it clears up the request,
// designs, briefs and reviews. It has no way to write.
//
// A [Desk] holds its tools, for whichever model sits at it. An [Orchestrator]
// seats bungyo's own, and decides how the run ended whatever that model says.
package orchestrator

import (
	"context"
	_ "embed"
	"encoding/json"
	"slices"
	"strings"

	"bungyo/internal/agent"
	"bungyo/internal/brief"
	"bungyo/internal/delegation"
	"bungyo/internal/event"
	"bungyo/internal/scout"
	"bungyo/internal/source"
	"bungyo/internal/tools"
)

var (
	// Discipline tells a model how to delegate and review.
	//go:embed discipline.md
	Discipline string
	//go:embed tools.json
	definitions []byte

	definition = agent.Definitions(definitions)
	lead       = event.Origin{Role: event.Orchestrator}
)

// A Desk is the orchestrator's tools.
type Desk struct {
	*delegation.Manager
	Scout scout.Scout
	// Limit bounds a result of read, search or scout, in bytes.
	Limit int

	logs tools.Logs
	seen *tools.Seen
	// remembers says that the model still has all that it was shown, which only holds for bungyo's own.
	remembers bool
}

// NewDesk returns the tools for a session's delegations.
func NewDesk(m *delegation.Manager, s scout.Scout, limit int) *Desk {
	return &Desk{Manager: m, Scout: s, Limit: limit, seen: &tools.Seen{}}
}

type target struct {
	ID string `json:"id"`
}

type (
	scoutArgs struct {
		Question string `json:"question"`
	}
	readArgs struct {
		target
		tools.ReadArgs
	}
	searchArgs struct {
		target
		tools.SearchArgs
	}
	runArgs struct {
		target
		Command string `json:"command"`
	}
	reviewArgs struct {
		target
		Findings []event.Finding `json:"findings"`
		Confirm  confirmation    `json:"confirm"`
		Reply    string          `json:"reply"`
	}
	reviseArgs struct {
		target
		event.Brief
		Stronger bool `json:"stronger"`
	}
)

// A confirmation is true or false. A model that lists what it confirms means true.
type confirmation bool

func (c *confirmation) UnmarshalJSON(data []byte) error {
	var items []string
	if json.Unmarshal(data, &items) == nil {
		*c = len(items) > 0
		return nil
	}
	return json.Unmarshal(data, (*bool)(c))
}

// Tools returns all of the orchestrator's tools but the one that asks the user.
// A call's Detach must not be nil.
func (d *Desk) Tools() []agent.Tool {
	return []agent.Tool{
		agent.Define(definition("scout"), d.scout),
		agent.Define(definition("read"), d.read),
		agent.Define(definition("search"), d.search),
		agent.Define(definition("run"), d.run),
		agent.Define(definition("implement"), d.implement),
		agent.Define(definition("review"), d.review),
		agent.Define(definition("revise"), d.revise),
		agent.Define(definition("discard"), func(ctx context.Context, call agent.Call, args target) (agent.Result, error) {
			return d.Discard(ctx, call, args.ID)
		}),
	}
}

func (d *Desk) reader(files *source.Files) tools.Reader {
	return tools.Reader{Files: files, Limit: d.Limit, Seen: d.seen, SkipSeen: d.remembers, Logs: &d.logs}
}

// look runs a tool on the files of a delegation, or of the user if id is "".
func (d *Desk) look(ctx context.Context, id string, use func(tools.Reader) (agent.Result, error)) (agent.Result, error) {
	d.Warm(ctx)
	files, done, err := d.Files(ctx, id)
	if err != nil {
		return agent.Result{}, err
	}
	defer done()
	return use(d.reader(files))
}

func (d *Desk) read(ctx context.Context, _ agent.Call, args readArgs) (agent.Result, error) {
	d.Step(lead, "reading "+strings.Join(args.Files, ", "))
	return d.look(ctx, args.ID, func(r tools.Reader) (agent.Result, error) { return r.Read(ctx, args.ReadArgs) })
}

func (d *Desk) search(ctx context.Context, _ agent.Call, args searchArgs) (agent.Result, error) {
	d.Step(lead, "searching for "+args.Pattern)
	return d.look(ctx, args.ID, func(r tools.Reader) (agent.Result, error) { return r.Search(ctx, args.SearchArgs) })
}

func (d *Desk) run(ctx context.Context, _ agent.Call, args runArgs) (agent.Result, error) {
	d.Step(lead, "running "+args.Command)
	return d.Run(ctx, args.ID, tools.RunArgs{Command: args.Command}, &d.logs)
}

func (d *Desk) implement(ctx context.Context, call agent.Call, b event.Brief) (agent.Result, error) {
	result, err := d.Implement(ctx, call, b)
	return d.withConventions(ctx, b, result), err
}

func (d *Desk) revise(ctx context.Context, call agent.Call, args reviseArgs) (agent.Result, error) {
	result, err := d.Revise(ctx, call, args.ID, args.Brief, args.Stronger)
	return d.withConventions(ctx, args.Brief, result), err
}

// withConventions adds the rules that the implementer was given and the reviewer has not had.
func (d *Desk) withConventions(ctx context.Context, b event.Brief, result agent.Result) agent.Result {
	if result.Text == "" {
		return result
	}
	paths := brief.Paths(d.Repo.Root(), b)
	for _, e := range result.With {
		if diff, ok := e.Body.(event.Diff); ok {
			for _, f := range diff.Files {
				paths = append(paths, f.Path)
			}
		}
	}
	slices.Sort(paths)
	result.Text = d.reader(d.Checkout).Conventions(ctx, slices.Compact(paths)) + result.Text
	return result
}

func (d *Desk) review(ctx context.Context, call agent.Call, args reviewArgs) (agent.Result, error) {
	if args.Findings == nil { // a call that lost its findings must not pass for an approval
		return agent.Result{}, agent.Mistake(`Give "findings": every problem, or [] if there is none.`)
	}
	return d.Review(ctx, call, args.ID, args.Findings, bool(args.Confirm))
}
