// Package orchestrator is the role that decides: it clears up the request,
// designs, briefs and reviews. It has no way to write.
//
// A [Toolbox] holds its tools, for bungyo's own model or for another agent. An
// [Orchestrator] runs bungyo's own, and decides how the run ended whatever that
// model says.
package orchestrator

import (
	"context"
	_ "embed"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"bungyo/internal/agent"
	"bungyo/internal/agent/tools"
	"bungyo/internal/base/text"
	"bungyo/internal/delegation"
	"bungyo/internal/delegation/brief"
	"bungyo/internal/event"
	"bungyo/internal/repo/project"
	"bungyo/internal/repo/source"
	"bungyo/internal/role/scout"
)

var (
	// Discipline tells a model how to delegate and review.
	//go:embed discipline.md
	Discipline string
	//go:embed tools.json
	definitions []byte

	definition = agent.Definitions(definitions)
	origin     = event.Origin{Role: event.Orchestrator}
)

const (
	noFindingsMistake = agent.Mistake(`Give "findings": every problem, or [] if there is none.`)
	nextStepNote      = "\nTo accept this and start a further change, call review and then implement in one turn."
)

// Delegations is what the orchestrator may do to a session's delegations.
type Delegations interface {
	Implement(ctx context.Context, call agent.Call, b event.Brief) (agent.Result, error)
	Review(ctx context.Context, call agent.Call, id string, raised []event.Finding, confirm bool) (agent.Result, error)
	Revise(ctx context.Context, call agent.Call, id string, revision event.Brief, stronger bool) (agent.Result, error)
	Retry(ctx context.Context, call agent.Call, id string) (agent.Result, error)
	Discard(ctx context.Context, call agent.Call, id string) (agent.Result, error)
	UserWork(ctx context.Context, base string) (delegation.UserWork, error)
	TriageUserWork(ctx context.Context, name string, work delegation.UserWork, raised []event.Finding) ([]event.Finding, error)

	Summaries() []delegation.Summary
	News(ctx context.Context) (delegation.News, error)
	Decisions() []string
	RequiredChecks() []string
	SetRequest(request int)
	Forget() []event.Event
}

// Trees is how the orchestrator looks at a delegation's tree, or at the user's if id is "".
type Trees interface {
	scout.Trees
	Files(ctx context.Context, id string) (files *source.Files, done func(), err error)
	Run(ctx context.Context, id string, args tools.RunArgs, logs *tools.Logs) (agent.Result, error)
	// Describe returns one line on the checkout's branch and state.
	Describe(ctx context.Context) string
	// ChangedSince returns the user's files that have changed since the last request ended.
	ChangedSince(ctx context.Context) ([]string, error)
	// RunOutside runs a command outside the sandbox, if the user approves.
	RunOutside(ctx context.Context, call agent.Call, id string, args tools.RunArgs, logs *tools.Logs) (agent.Result, error)
	// SharesPage reports whether a server is open to the user.
	SharesPage() bool
	// Warm says that a private copy will probably be needed.
	Warm(ctx context.Context)
}

// A Checkout is what the orchestrator knows of the user's checkout.
type Checkout struct {
	// Root is its top directory, and Subdir where the user is below that.
	Root, Subdir string
	Files        *source.Files
}

// A Memory is what a model has been shown by its tools.
type Memory struct {
	logs tools.Logs
	seen *tools.Seen
	// projectNote is the text that it was last given about the project's checks.
	projectNote atomic.Value
	// pausedScouts maps the conversation of each scout that was paused in this run to its question.
	pausedScouts sync.Map
}

// NewMemory returns the memory of a model that has been shown nothing.
func NewMemory() *Memory { return &Memory{seen: &tools.Seen{}} }

// A Toolbox is the orchestrator's tools.
type Toolbox struct {
	Runtime     *agent.Runtime
	Delegations Delegations
	Trees       Trees
	Checkout    Checkout
	Scout       scout.Scout
	Project     *project.Checks
	Memory      *Memory
	// Limit bounds a result of read, search or scout, in bytes.
	Limit int

	// skipSeen says that the model still has all that it was shown, which only holds for bungyo's own.
	skipSeen bool
}

type (
	readArgs struct {
		ID string `json:"id"`
		tools.ReadArgs
	}
	searchArgs struct {
		ID string `json:"id"`
		tools.SearchArgs
	}
	runArgs struct {
		ID      string `json:"id"`
		Command string `json:"command" alias:"cmd"`
		Host    bool   `json:"host"`
		Share   bool   `json:"share"`
		Timeout int    `json:"timeout"`
	}
	reviewArgs struct {
		ID       string          `json:"id"`
		Findings []event.Finding `json:"findings"`
		Confirm  bool            `json:"confirm"`
		Reply    string          `json:"reply"`
	}
	reviseArgs struct {
		ID string `json:"id"`
		event.Brief
		Stronger bool `json:"stronger"`
	}
	discardArgs struct {
		ID string `json:"id"`
	}
)

// Tools returns the tools of any orchestrator. A call's Detach must not be nil.
func (t *Toolbox) Tools() []agent.Tool {
	return []agent.Tool{
		agent.Define(definition("scout"), t.scout),
		agent.Define(definition("read"), t.read),
		agent.Define(definition("search"), t.search),
		agent.Define(tools.DescribeRun(definition("run"), t.Runtime.CommandTimeout), t.run),
		agent.Define(definition("implement"), t.implement),
		agent.Define(definition("review"), t.review),
		agent.Define(definition("revise"), t.revise),
		agent.Define(definition("discard"), t.discard),
	}
}

func (t *Toolbox) reader(files *source.Files) tools.Reader {
	return tools.Reader{Files: files, Limit: t.Limit, Seen: t.Memory.seen, SkipSeen: t.skipSeen, Logs: &t.Memory.logs}
}

// conventions returns the repository's rules for these paths that the model has not had.
func (t *Toolbox) conventions(ctx context.Context, paths []string) tools.Passage {
	return t.reader(t.Checkout.Files).Conventions(ctx, paths)
}

// withReader runs a tool on the files of a delegation, or of the user if id is "".
func (t *Toolbox) withReader(ctx context.Context, id string, use func(tools.Reader) (agent.Result, error)) (agent.Result, error) {
	t.Trees.Warm(ctx)
	files, done, err := t.Trees.Files(ctx, id)
	if err != nil {
		return agent.Result{}, err
	}
	defer done()
	result, err := use(t.reader(files))
	if err == nil && len(t.Delegations.Summaries()) == 0 { // what has been tried meanwhile may still shape the first brief
		result.Text += t.projectNews()
	}
	return result, err
}

func (t *Toolbox) read(ctx context.Context, _ agent.Call, args readArgs) (agent.Result, error) {
	for i, ref := range args.Files {
		if rest, isPast := strings.CutPrefix(ref, pastPrefix); isPast {
			number, _, _ := strings.Cut(rest, ":")
			past, err := readPast(t.Runtime.Record, number)
			if err != nil {
				return agent.Result{}, err
			}
			args.Files[i] = t.Memory.logs.Keep(past) + strings.TrimPrefix(rest, number) // any range of lines still applies
		}
	}
	return t.withReader(ctx, args.ID, func(r tools.Reader) (agent.Result, error) { return r.Read(ctx, args.ReadArgs) })
}

func (t *Toolbox) search(ctx context.Context, _ agent.Call, args searchArgs) (agent.Result, error) {
	return t.withReader(ctx, args.ID, func(r tools.Reader) (agent.Result, error) { return r.Search(ctx, args.SearchArgs) })
}

func (t *Toolbox) run(ctx context.Context, call agent.Call, args runArgs) (agent.Result, error) {
	command := tools.RunArgs{Command: args.Command, Timeout: args.Timeout, Call: call.Key, Share: args.Share}
	if args.Host {
		return t.Trees.RunOutside(ctx, call, args.ID, command, &t.Memory.logs)
	}
	return t.Trees.Run(ctx, args.ID, command, &t.Memory.logs)
}

func (t *Toolbox) implement(ctx context.Context, call agent.Call, b event.Brief) (agent.Result, error) {
	result, err := t.Delegations.Implement(ctx, call, b)
	if shown := result.Topic; shown.Pages > 0 && shown.Page == shown.Pages && b.Next != "" {
		result.Text += nextStepNote
	}
	return t.withConventions(ctx, b, result), err
}

func (t *Toolbox) revise(ctx context.Context, call agent.Call, args reviseArgs) (agent.Result, error) {
	result, err := t.Delegations.Revise(ctx, call, args.ID, args.Brief, args.Stronger)
	return t.withConventions(ctx, args.Brief, result), err
}

// withConventions adds the rules that the implementer was given and the reviewer has not had.
func (t *Toolbox) withConventions(ctx context.Context, b event.Brief, result agent.Result) agent.Result {
	if result.Text == "" {
		return result
	}
	paths := brief.Paths(t.Checkout.Root, b)
	for _, e := range result.With {
		if diff, ok := e.Body.(event.Diff); ok {
			for _, f := range diff.Files {
				paths = append(paths, f.Path)
			}
		}
	}
	slices.Sort(paths)
	rules := t.conventions(ctx, slices.Compact(paths))
	result.Text = rules.Text + result.Text
	result.Quotes = append(result.Quotes, rules.Quotes...)
	return result
}

func (t *Toolbox) review(ctx context.Context, call agent.Call, args reviewArgs) (agent.Result, error) {
	if args.Findings == nil { // a call that lost its findings must not pass for an approval
		return agent.Result{}, noFindingsMistake
	}
	return t.Delegations.Review(ctx, call, args.ID, args.Findings, args.Confirm)
}

func (t *Toolbox) discard(ctx context.Context, call agent.Call, args discardArgs) (agent.Result, error) {
	return t.Delegations.Discard(ctx, call, args.ID)
}

// maxSkillsNote bounds the list of skills, in bytes.
const maxSkillsNote = 8000

// skillsNote lists the skills. To fit, it shortens their descriptions, and only then leaves names out.
func skillsNote(skills []source.Skill) string {
	skills = slices.DeleteFunc(skills, func(s source.Skill) bool { return !s.ForModel })
	if len(skills) == 0 {
		return ""
	}
	const shortest, longest = 20, 400
	room := maxSkillsNote
	for _, s := range skills {
		room -= len("\n: " + s.Name)
	}
	each := min(room/len(skills), longest)
	var note strings.Builder
	note.WriteString("Skills. If one fits the work, put skill:NAME in the brief's files, or read it; its other files are skill:NAME/path.")
	limit := note.Len() + maxSkillsNote
	for i, s := range skills {
		line := "\n" + s.Name
		if each >= shortest {
			line += ": " + text.Head(s.Description, each)
		}
		if note.Len()+len(line) > limit {
			fmt.Fprintf(&note, "\n[and %d more]", len(skills)-i)
			break
		}
		note.WriteString(line)
	}
	return note.String()
}
