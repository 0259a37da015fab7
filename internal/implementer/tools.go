package implementer

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"strings"
	"syscall"

	"bungyo/internal/agent"
	"bungyo/internal/patch"
	"bungyo/internal/secret"
	"bungyo/internal/tools"
)

//go:embed tools.json
var definitions []byte

var definition = agent.Definitions(definitions)

type patchArgs struct {
	Input string `json:"input"`
}

type editArgs struct {
	Path string  `json:"path"`
	Old  *string `json:"old_string"`
	New  *string `json:"new_string"`
	All  bool    `json:"replace_all"`
}

type askArgs struct {
	Question string `json:"question"`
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
	all := append([]agent.Tool{edit}, tools.Looking(w.Transcript, w.reader)...)
	all = append(all, tools.Running(w.Transcript, w.run))
	if w.Solo {
		return all
	}
	return append(all, agent.Define(definition("ask"), w.ask), agent.Define(definition("dispute"), w.dispute))
}

func (w *worker) reader(ctx context.Context) (tools.Reader, error) {
	bench, err := w.Ready(ctx)
	return tools.Reader{Files: bench.Files, Limit: tools.LimitFor(w.window), Seen: &w.seen, Logs: w.Logs}, err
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
	reader, err := w.reader(ctx)
	if err != nil {
		return agent.Result{}, err
	}
	bench, _ := w.Ready(ctx) // it has just succeeded
	changes, err := p.Apply(bench.Copy.Dir(), func(path string) error { return w.mayWrite(ctx, bench, path) })
	if errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT) { // nothing that the model can put right
		return agent.Result{}, err
	} else if err != nil {
		return agent.Result{}, agent.Mistake(err.Error())
	}
	var paths []string
	for _, c := range changes {
		paths = append(paths, c.Path)
	}
	list := strings.Join(paths, ", ")
	w.Step(w.Origin, "edited "+list)
	return w.save(ctx, strings.TrimSpace(fmt.Sprintf("Applied to %s.\n%s", list, reader.Conventions(ctx, paths))))
}

func (w *worker) mayWrite(ctx context.Context, bench Bench, path string) error {
	if !w.Scope.Allows(path) {
		return fmt.Errorf("%s is outside what you may change (%s), so nothing was applied; leave it out, or ask for it", path, strings.Join(w.Scope, ", "))
	}
	if secret.IsFile(path) {
		return fmt.Errorf("%s is a secret file, which only the user may change, so nothing was applied", path)
	}
	ignored, err := bench.Copy.Ignores(ctx, path)
	if ignored {
		return fmt.Errorf("%s is ignored by git and a change to it could not land, so nothing was applied", path)
	}
	return err
}

func (w *worker) run(ctx context.Context, args tools.RunArgs) (agent.Result, error) {
	bench, err := w.Ready(ctx)
	if err != nil {
		return agent.Result{}, err
	}
	result, err := w.Shell.Run(ctx, bench.Copy.View(), w.Origin, args, w.Logs)
	if err != nil {
		return result, err
	}
	w.Ran(args.Network)
	return w.save(ctx, result.Text)
}

func (w *worker) save(ctx context.Context, text string) (agent.Result, error) {
	with, novel, err := w.Save(ctx)
	w.edited = w.edited || novel
	return agent.Result{Text: text, With: with}, err
}

func (w *worker) ask(_ context.Context, _ agent.Call, args askArgs) (agent.Result, error) {
	if strings.TrimSpace(args.Question) == "" {
		return agent.Result{}, agent.Mistake(`Give "question": what you need to know, as text.`)
	}
	return agent.Result{Text: "Asked."}, nil
}

func (w *worker) dispute(_ context.Context, _ agent.Call, args disputeArgs) (agent.Result, error) {
	with, err := w.Dispute(args.ID, args.Evidence)
	return agent.Result{Text: "Passed on. Deal with any other findings, then end your turn.", With: with}, err
}
