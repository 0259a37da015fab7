package delegation

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"bungyo/internal/access"
	commandline "bungyo/internal/access/command"
	"bungyo/internal/agent"
	"bungyo/internal/agent/tools"
	"bungyo/internal/base/shell"
	"bungyo/internal/event"
	"bungyo/internal/repo/check"
	"bungyo/internal/repo/toolchain"
	"bungyo/internal/repo/workspace"
	"bungyo/internal/sandbox"
	"bungyo/internal/sandbox/furnish"
)

// An OutsideRunner runs an approved command outside the sandbox: in the view's copy or, if it has none, in the checkout.
type OutsideRunner func(ctx context.Context, view sandbox.View, args tools.RunArgs, output io.Writer) (sandbox.Result, error)

// RunOutside runs the orchestrator's command outside the sandbox, once it is approved: in
// the user's checkout or, with an id, in a throwaway copy of that delegation's tree.
func (m *Manager) RunOutside(ctx context.Context, call agent.Call, id string, args tools.RunArgs, logs *tools.Logs) (agent.Result, error) {
	place := "your checkout"
	if id != "" {
		place = "a copy of " + id + "'s work"
	}
	return m.runOutside(ctx, call, id, args, "It would run in "+place+", with all your access.", logs)
}

func (m *Manager) runOutside(
	ctx context.Context, call agent.Call, id string, args tools.RunArgs, reason string, logs *tools.Logs,
) (agent.Result, error) {
	line := args.Command
	if strings.TrimSpace(line) == "" {
		return agent.Result{}, agent.Mistake(`Give "command": one shell command line.`)
	}
	work, err := m.workOf(id)
	if id != "" && err != nil {
		return agent.Result{}, err
	}
	if err := m.mayRunOutside(ctx, line); err != nil {
		return agent.Result{}, agent.Mistakef("Not run: %v.", err)
	}
	act := commandAct(line, event.Origin{Role: event.Orchestrator}, reason)
	act.SingleUse = true
	gate := m.options.Runtime.Gate
	return agent.ActOutside(ctx, gate, call, act, func(ctx context.Context, form string) (_ agent.Result, outcome string, err error) {
		var log check.Log
		var run outsideRun
		var note agent.Result
		args.Command = form
		if id == "" {
			run.Result, note, err = m.runInCheckout(ctx, line, args, &log)
		} else {
			run, err = m.runInFreshCopy(ctx, work, args, &log)
		}
		if err != nil {
			return agent.Result{}, "", err
		}
		if len(run.changes) > 0 || run.unknown != nil {
			note.Text = writesDiscardedNote
		}
		result := tools.CommandResult(run.Result, &log, logs)
		outcome = result.Text
		result.Text += note.Text
		result.With = append(result.With, note.With...)
		return result, outcome, nil
	})
}

func commandAct(line string, origin event.Origin, reason string) access.Act {
	need := event.Need{Access: event.AccessCommand, Subject: line, Detail: line, Origin: origin, Reason: reason}
	return access.Act{Need: need, External: true}
}

// mayRunOutside says why no approval could let a line run, if that is so.
func (m *Manager) mayRunOutside(ctx context.Context, line string) error {
	switch {
	case m.options.RunOutside == nil:
		return errors.New("no command runs outside the sandbox here")
	case m.options.NoApply:
		return errors.New("no command runs outside the sandbox with --no-apply")
	case m.options.LandCommit != nil:
		return errors.New("no command runs outside the sandbox with --branch")
	}
	for _, remote := range commandline.Remotes(line) {
		if m.options.Repo.TakesForPath(ctx, remote.Options, remote.Name) {
			return fmt.Errorf("%s is a directory and no remote; write it as ./%[1]s, so that the user knows", remote.Name)
		}
	}
	return sandbox.CheckLine(line)
}

// An outsideRun is how a command in a copy ended, and what it did to the files that git does not ignore.
type outsideRun struct {
	sandbox.Result
	changes []workspace.Change
	// unknown says why its changes could not be found.
	unknown error
}

// runInFreshCopy uses a fresh copy, so that nothing which a confined command left under
// .git or an ignored path is run with the user's access.
func (m *Manager) runInFreshCopy(ctx context.Context, work workspace.Span, args tools.RunArgs, out io.Writer) (run outsideRun, err error) {
	private, err := m.copyOfWork(ctx, work)
	if err != nil {
		return run, err
	}
	defer private.Release()
	args.Box = &sandbox.Box{}
	defer args.Box.Close()
	if run.Result, err = m.options.RunOutside(ctx, private.View(), args, out); err != nil {
		return run, err
	}
	if len(run.Running) > 0 {
		run.Running = nil
		run.Stopped = "a host command's copy ends with that command"
	}
	if run.unknown = args.Box.End(""); run.unknown == nil { // the command has had its effect, so its result must be kept
		run.changes, run.unknown = m.changesIn(context.WithoutCancel(ctx), private, work.To)
	}
	return run, nil
}

// checkOutside runs an acceptance command outside the sandbox, once it is approved.
func (w *workdir) checkOutside(ctx context.Context, r checkRun) (result check.Result, err error) {
	const reason = "This check would run the implementer's code in every round, before any review, with all your access."
	const notRun = "a check with host was not run: "
	if err := w.manager.mayRunOutside(ctx, r.acceptance.Command); err != nil {
		return result, setupFault(notRun + err.Error())
	}
	runtime := w.manager.options.Runtime
	ended, err := runtime.Gate.Pass(ctx, commandAct(r.acceptance.Command, w.origin, reason), func(form string) (outcome string, err error) {
		if result, err = w.checkInFreshCopy(ctx, form, r.acceptance, r.baseline); err != nil {
			return "", err
		}
		return "ran as a check: " + result.Summary, nil
	})
	if denied, ok := errors.AsType[*event.Denied](err); ok {
		return result, setupFault(notRun + denied.Error())
	}
	if err != nil {
		return result, err
	}
	return result, runtime.Emit(ended...)
}

// checkInFreshCopy runs the approved form of a check, on the files that the workdir holds.
func (w *workdir) checkInFreshCopy(ctx context.Context, form string, a event.Acceptance, baseline *check.Result) (check.Result, error) {
	tree, err := w.copy.Snapshot(ctx)
	if err != nil {
		return check.Result{}, err
	}
	out, err := furnish.MakeOut(w.View())
	if err != nil {
		return check.Result{}, err
	}
	approved := a
	approved.Command = form
	var run outsideRun
	result, err := check.Run(ctx, func(ctx context.Context, line string, output io.Writer) (_ sandbox.Result, err error) {
		args := tools.RunArgs{Command: "export BUNGYO_OUT=" + shell.Quote(out) + "; " + furnish.WithFreshResults(line)}
		run, err = w.manager.runInFreshCopy(ctx, workspace.Span{From: w.renewed.From, To: tree}, args, output)
		return run.Result, err
	}, approved, baseline)
	result.Acceptance = a
	if err != nil || result.Verdict != check.Passed {
		return result, err
	}
	if run.unknown != nil {
		return result, setupFault(tooMuchOutput + run.unknown.Error())
	}
	for _, change := range run.changes {
		if change.Kind != workspace.Added || toolchain.IsSource(change.Path) { // it passed on other files than those that would land
			result.Verdict = check.Failed
			result.Summary = fmt.Sprintf("not a pass: it wrote %s, and a host check's writes are discarded", change.Path)
			break
		}
	}
	return result, nil
}
