package delegation

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"bungyo/internal/agent"
	"bungyo/internal/agent/tools"
	"bungyo/internal/event"
	"bungyo/internal/repo/check"
	"bungyo/internal/repo/toolchain"
	"bungyo/internal/repo/workspace"
	"bungyo/internal/sandbox"
)

// An OutsideRunner runs an approved command outside the sandbox: in the view's copy or, if it has none, in the checkout.
type OutsideRunner func(ctx context.Context, view sandbox.View, line string, output io.Writer) (sandbox.Result, error)

// hostStartedPrefix begins the key of a checkpoint that is saved before a call's command starts.
const hostStartedPrefix = "host-started/"

// RunOnHost runs the orchestrator's command outside the sandbox, once it is approved: in
// the user's checkout or, with an id, in a throwaway copy of that delegation's tree.
func (m *Manager) RunOnHost(ctx context.Context, call agent.Call, id, line string, logs *tools.Logs) (agent.Result, error) {
	if strings.TrimSpace(line) == "" {
		return agent.Result{}, agent.Mistake(`Give "command": one shell command line.`)
	}
	var work workspace.Span
	if id != "" {
		d, err := m.take(id)
		if err != nil {
			return agent.Result{}, err
		}
		work = d.rec.span()
		d.busy.Unlock()
	}
	if err := m.admitHostCall(ctx, call.Key, id, line); err != nil {
		return agent.Result{}, err
	}
	var log check.Log
	var run outsideRun
	var err error
	if id == "" {
		run, err = m.runInCheckout(ctx, line, &log)
	} else {
		run, err = m.runInFreshCopy(ctx, work, line, &log)
	}
	if err != nil {
		return agent.Result{}, err
	}
	result := tools.CommandResult(run.Result, &log, logs)
	switch {
	case !run.mayHaveWritten():
	case id != "":
		result.Text += writesDiscardedNote
	default:
		result.Text += outsideWroteNote(run)
		result.With = append(result.With, outsideWroteNotice(line, run))
	}
	return result, nil
}

// admitHostCall gets a call's command approved, and records that it is about to start.
// A call that is run again may have had its effect already, so no earlier approval covers it.
func (m *Manager) admitHostCall(ctx context.Context, call agent.Key, id, line string) error {
	key := hostStartedPrefix + call.Turn + "/" + call.ID
	interrupted, err := agent.Restore[bool](m.options.Runtime.Record, key)
	if err != nil {
		return err
	}
	err = m.approveHost(ctx, event.Need{
		Subject:   line,
		Origin:    event.Origin{Role: event.Orchestrator},
		Reason:    hostCallReason(id, interrupted),
		SingleUse: true,
		MustAsk:   interrupted,
	})
	if refusal, ok := errors.AsType[hostRefusal](err); ok {
		return hostRefusedMistake(refusal, interrupted)
	}
	if err != nil {
		return err
	}
	return m.options.Runtime.Emit(agent.Checkpoint(key, true))
}

// A hostRefusal says why a command may not run outside the sandbox.
type hostRefusal string

func (r hostRefusal) Error() string { return string(r) }

// approveHost returns nil, a [hostRefusal], or the error that kept the user from answering.
func (m *Manager) approveHost(ctx context.Context, need event.Need) error {
	switch {
	case m.options.RunOutside == nil:
		return hostUnavailable
	case m.options.Plan:
		return hostOffInPlan
	case m.options.NoApply:
		return hostOffWithNoApply
	}
	if err := sandbox.CheckLine(need.Subject); err != nil {
		return hostRefusal(err.Error())
	}
	need.Access = event.AccessCommand
	need.Detail = need.Subject
	err := m.options.Runtime.Approver.Approve(ctx, need)
	if denied, ok := errors.AsType[*event.Denied](err); ok {
		return hostDenied(denied, need)
	}
	return err
}

// runInFreshCopy uses a fresh copy, so that nothing which a confined command left under
// .git or an ignored path is run with the user's access.
func (m *Manager) runInFreshCopy(ctx context.Context, work workspace.Span, line string, output io.Writer) (outsideRun, error) {
	private, err := m.copyOfWork(ctx, work)
	if err != nil {
		return outsideRun{}, err
	}
	defer private.Release()
	return m.runWatched(ctx, private.View(), work.To, private.Snapshot, line, output)
}

// checkOnHost runs an acceptance command outside the sandbox, on the files that the delegation's copy holds.
func (d *delegation) checkOnHost(
	ctx context.Context,
	origin event.Origin,
	a event.Acceptance,
	baseline *check.Result,
) (check.Result, error) {
	err := d.manager.approveHost(ctx, event.Need{Subject: a.Command, Origin: origin, Reason: hostCheckReason})
	if refusal, ok := errors.AsType[hostRefusal](err); ok {
		return check.Result{}, setupFault("a check with host was not run: " + refusal)
	}
	if err != nil {
		return check.Result{}, err
	}
	tree, err := d.workdir.copy.Snapshot(ctx)
	if err != nil {
		return check.Result{}, err
	}
	var run outsideRun
	result, err := check.Run(ctx, func(ctx context.Context, line string, output io.Writer) (_ sandbox.Result, err error) {
		run, err = d.manager.runInFreshCopy(ctx, workspace.Span{From: d.rec.Base, To: tree}, line, output)
		return run.Result, err
	}, a, baseline)
	if err != nil || result.Verdict != check.Passed {
		return result, err
	}
	if run.unknown != nil {
		return result, tooMuchOutputFault(run.unknown)
	}
	for _, c := range run.changes {
		if c.Kind != workspace.Added || toolchain.IsSource(c.Path) { // it passed on other files than those that would land
			result.Verdict = check.Failed
			result.Summary = fmt.Sprintf("not a pass: it wrote %s, and a host check's writes are discarded", c.Path)
			break
		}
	}
	return result, nil
}
