package implementer

import (
	"context"
	_ "embed"
	"fmt"
	"strings"

	"bungyo/internal/agent"
	"bungyo/internal/agent/tools"
	"bungyo/internal/base/lazy"
	"bungyo/internal/event"
	"bungyo/internal/llm"
	"bungyo/internal/repo/patch"
)

//go:embed tools.json
var definitions []byte

var definition = agent.Definitions(definitions)

// PatchTool returns apply_patch as a model is offered it.
func PatchTool() llm.Tool { return definition("apply_patch").Offer() }

type patchArgs struct {
	Input string `json:"input" alias:"patch"`
}

type editArgs struct {
	Path string  `json:"path" alias:"file_path,file"`
	Old  *string `json:"old_string"`
	New  *string `json:"new_string"`
	All  bool    `json:"replace_all"`
}

type disputeArgs struct {
	ID       string `json:"id"`
	Evidence string `json:"evidence"`
}

func (w *worker) tools(v4a bool) []agent.Tool {
	edit := agent.Define(definition("edit"), w.replace)
	if v4a {
		edit = agent.Define(definition("apply_patch"), w.applyPatch)
	}
	all := append([]agent.Tool{edit}, tools.ReadAndSearchWhenReady(w.reader)...)
	all = append(all, tools.Run(w.job.Transcript.Runtime.CommandTimeout, w.run))
	if w.job.Policy.Reviewed {
		all = append(all, agent.Define(definition("ask"), agent.Ask), agent.Define(definition("dispute"), w.dispute))
	}
	return all
}

func (w *worker) reader() (tools.Reader, error) {
	files, err := w.job.Files()
	return tools.Reader{Files: files, Limit: tools.LimitFor(w.window), Seen: &w.seen, Logs: w.job.Logs()}, err
}

func (w *worker) applyPatch(ctx context.Context, _ agent.Call, args patchArgs) (agent.Result, error) {
	p, err := patch.Parse(args.Input)
	if err != nil {
		return agent.Result{}, agent.Mistake(err.Error())
	}
	return w.apply(ctx, p)
}

func (w *worker) replace(ctx context.Context, _ agent.Call, args editArgs) (agent.Result, error) {
	if args.Path == "" || args.Old == nil || args.New == nil { // taken as empty, a missing one would wipe text out
		return agent.Result{}, agent.Mistake("Give all of path, old_string and new_string.")
	}
	return w.apply(ctx, patch.Replace(args.Path, *args.Old, *args.New, args.All))
}

func (w *worker) apply(ctx context.Context, p patch.Patch) (agent.Result, error) {
	paths, edit, err := w.job.Apply(ctx, p)
	if err != nil {
		return agent.Result{}, err
	}
	w.edited = w.edited || edit.Novel
	list := strings.Join(paths, ", ")
	t := w.job.Transcript
	t.Runtime.Show(t.Origin, event.Step{Kind: event.Editing, Text: "edited " + list})
	reader, err := w.reader()
	if err != nil {
		return agent.Result{}, err
	}
	rules := reader.Conventions(ctx, paths)
	text := strings.TrimSpace(fmt.Sprintf("Applied to %s.\n%s", list, rules.Text))
	return agent.Result{Text: text, Quotes: rules.Quotes, With: edit.With}, nil
}

func (w *worker) run(ctx context.Context, args tools.RunArgs) (agent.Result, error) {
	if patchCommand().MatchString(args.Command) {
		return w.applyPatch(ctx, agent.Call{}, patchArgs{Input: args.Command})
	}
	output, edit, err := w.job.Run(ctx, args)
	w.edited = w.edited || edit.Novel
	return agent.Result{Text: output, With: edit.With}, err
}

// patchCommand matches a command that is nothing but apply_patch with a patch, as Codex's models write it.
var patchCommand = lazy.Regexp(`(?s)^\s*apply_?patch\s[^\n;&|]*\n?\s*\*\*\* Begin Patch.*\*\*\* End Patch[\s'"]*\w*\s*$`)

func (w *worker) dispute(_ context.Context, _ agent.Call, args disputeArgs) (agent.Result, error) {
	with, err := w.job.Dispute(args.ID, args.Evidence)
	return agent.Result{Text: "Passed on.", With: with}, err
}
