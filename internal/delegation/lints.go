package delegation

import (
	"cmp"
	"context"
	"slices"

	"bungyo/internal/event"
	"bungyo/internal/repo/check"
	"bungyo/internal/repo/project"
	"bungyo/internal/repo/workspace"
)

// This file holds the work to the project's quick lints: one that passed before it must pass after it.

// A lintOfTree is a lint, and the tree that it ran on.
type lintOfTree struct {
	command string
	tree    workspace.Tree
}

// projectLints returns the project's quick lints that the brief does not run itself.
func (d *delegation) projectLints() (lints []event.Acceptance) {
	for _, command := range d.options.Project.Lints() {
		if !runs(d.rec.Brief, command) {
			lints = append(lints, event.Acceptance{Command: command})
		}
	}
	return lints
}

// lint runs those lints in the copy that the checks have run in, and adds their failures to the attempt.
// With mayFormat, it stops at one that only rewrote files that the work changes, and takes those into the work.
func (d *delegation) lint(ctx context.Context, a *attempt, mayFormat bool) (formatted bool, err error) {
	for _, lint := range d.projectLints() {
		run, err := d.workdir.lint(ctx, d.rec.span(), lint.Command, "checking "+lint.Command)
		if err != nil {
			return false, err
		}
		name := "The project's " + quoted(lint.Command)
		notRun := name + " could not check this: " + run.Summary
		switch {
		case run.Clean():
			d.options.Project.Observe(run.Result)
			a.Lints = append(a.Lints, run.Result)
			continue
		case run.Verdict == check.TimedOut:
			d.options.Project.Observe(run.Result)
			d.rec.remark(notRun)
			continue
		}
		problem, err := d.problemBefore(ctx, lint.Command)
		if err != nil {
			return false, err
		}
		if problem != "" { // a formatter would then also rewrite lines that the work has left alone
			d.rec.remark(name + " is left out: before any edit, it was " + problem + ".")
			continue
		}
		if run.Verdict == check.Refused { // it has no network, and a new dependency may need that
			d.rec.remark(notRun)
			continue
		}
		files, err := d.versions(ctx)
		if err != nil {
			return false, err
		}
		widens := slices.ContainsFunc(run.Rewritten, func(path string) bool {
			return !slices.ContainsFunc(files, func(f check.FileVersions) bool { return f.Path == path })
		})
		if mayFormat && len(run.Rewritten) > 0 && !widens {
			return true, d.takeFiles(ctx, run.Left, run.Rewritten)
		}
		a.Lints = append(a.Lints, run.Strict())
		a.Inexcusable = true
		d.addFailure(a, "The project's own `"+lint.Command+"` passed before your change", run.Strict())
	}
	return false, nil
}

// problemBefore says why a lint does not pass quickly on the base, or returns "". That is found out once, and only if it matters.
func (d *delegation) problemBefore(ctx context.Context, command string) (string, error) {
	key := lintOfTree{command, d.rec.Base}
	if problem, known := d.linted[key]; known {
		return problem, nil
	}
	own := d.newWorkdir()
	defer own.release()
	run, err := own.lint(ctx, workspace.Span{From: d.rec.Base, To: d.rec.Base}, command, "trying "+command+" before any edit")
	if err != nil {
		return "", err
	}
	d.options.Project.Observe(run.Strict())
	d.linted[key] = run.Problem()
	return d.linted[key], nil
}

func (w *workdir) lint(ctx context.Context, span workspace.Span, command, step string) (project.Run, error) {
	if err := w.moveTo(ctx, span); err != nil {
		return project.Run{}, err
	}
	w.markChecked()
	options := &w.manager.options
	options.Runtime.Show(w.origin, event.Step{Kind: event.Executing, Text: step})
	run, err := options.Project.RunLint(ctx, w.copy, command)
	return run, cmp.Or(err, options.Runtime.CheckSpace())
}
