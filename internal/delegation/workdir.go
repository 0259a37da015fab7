package delegation

import (
	"cmp"
	"context"

	"bungyo/internal/event"
	"bungyo/internal/repo/check"
	"bungyo/internal/repo/workspace"
	"bungyo/internal/sandbox"
)

// A workdir is a private copy in which a delegation's commands and checks run, and what is known of its content.
type workdir struct {
	manager *Manager
	origin  event.Origin
	copy    *workspace.Copy // nil until it is first needed
	// holds is the tree that the copy is known to hold, or "" if something may have written to it.
	holds workspace.Tree
	// commands are when the implementer has run one in it, and usedNetwork says that one had the network.
	commands    []workspace.Period
	usedNetwork bool
	// mayHaveInstalled says that a command has run with usedNetwork set, and no check since.
	mayHaveInstalled bool
	// ranChecks says that bungyo has run a check in it.
	ranChecks bool

	// renewed is what it was last renewed to, and checkRuns are the checks that have run in it since.
	renewed   workspace.Span
	checkRuns []checkRun
	// out is their $BUNGYO_OUT, or "" if what they leave there is thrown away.
	out string
}

// A checkRun is one run of an acceptance command.
type checkRun struct {
	step       string
	acceptance event.Acceptance
	baseline   *check.Result
}

func (d *delegation) newWorkdir() *workdir { return &workdir{manager: d.manager, origin: d.origin()} }

// moveTo makes the copy hold the end of a span. Git in it shows the span as uncommitted changes.
func (w *workdir) moveTo(ctx context.Context, span workspace.Span) (err error) {
	if w.copy == nil {
		if w.copy, err = w.manager.acquire(ctx, span.From); err != nil {
			return err
		}
		w.holds = span.From
	}
	if err := w.copy.SetBase(ctx, span.From); err != nil || w.holds == span.To {
		return err
	}
	w.holds = ""
	if err := w.copy.MoveTo(ctx, span.To); err != nil {
		return err
	}
	w.holds = span.To
	return nil
}

// renew is moveTo for a copy that checks will run in. What earlier commands left under ignored paths
// will not land, so the checks must not find it. Packages that the user let a command fetch have to stay.
func (w *workdir) renew(ctx context.Context, span workspace.Span, out string) error {
	switch {
	case w.usedNetwork:
		w.mayHaveInstalled = false
		if err := w.copy.DropOutput(ctx, w.commands); err != nil {
			return err
		}
	case len(w.commands) > 0 || w.ranChecks:
		w.release()
	}
	w.renewed = span
	w.checkRuns = nil
	w.out = out
	w.holds = "" // moving even to the same tree makes its changes newer than any build
	return w.moveTo(ctx, span)
}

// markChecked says that a check is about to run in the copy.
func (w *workdir) markChecked() {
	w.holds = ""
	w.ranChecks = true
}

// check runs one acceptance command in the copy as it is.
func (w *workdir) check(ctx context.Context, r checkRun) (check.Result, error) {
	options := &w.manager.options
	w.markChecked()
	defer func() { w.checkRuns = append(w.checkRuns, r) }()
	options.Runtime.Show(w.origin, event.Step{Kind: event.Executing, Text: r.step})
	if r.acceptance.Host {
		return w.checkOutside(ctx, r)
	}
	result, err := options.Shell.Check(ctx, w, w.origin, r.acceptance, r.baseline)
	return result, cmp.Or(err, options.Runtime.CheckSpace())
}

// View is what a check sees.
func (w *workdir) View() sandbox.View {
	view := w.copy.View()
	view.Out = w.out
	return view
}

// Mark returns the way back to before a check. No model could take over a check that must run again, so there
// always is one: a renewed copy, and the earlier checks, which may build what this one needs.
func (w *workdir) Mark(context.Context) func(context.Context) (bool, error) {
	return func(ctx context.Context) (bool, error) {
		earlier := w.checkRuns
		if err := w.renew(ctx, w.renewed, w.out); err != nil {
			return false, err
		}
		for _, r := range earlier {
			if _, err := w.check(ctx, r); err != nil {
				return false, err
			}
		}
		w.markChecked()
		return true, nil
	}
}

// wroteIgnored reports whether the implementer's commands have left something under ignored paths.
func (w *workdir) wroteIgnored(ctx context.Context) (bool, error) {
	if len(w.commands) == 0 {
		return false, nil
	}
	return w.copy.WroteIgnored(ctx, w.commands[0].From)
}

// snapshot stores the copy's files as they are now.
func (w *workdir) snapshot(ctx context.Context) (workspace.Tree, error) {
	w.holds = ""
	tree, err := w.copy.Snapshot(ctx)
	if err == nil {
		w.holds = tree
	}
	return tree, err
}

func (w *workdir) release() {
	if w.copy != nil {
		w.copy.Release()
		*w = workdir{manager: w.manager, origin: w.origin}
	}
}
