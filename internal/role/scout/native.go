package scout

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"bungyo/internal/agent"
	"bungyo/internal/agent/tools"
	"bungyo/internal/base/text"
	"bungyo/internal/repo/source"
)

// Native is a model in bungyo's own loop.
type Native struct {
	Model agent.Model
	Extra agent.ExtraTools
}

// Explore implements [Scout].
func (n Native) Explore(ctx context.Context, task Task) (Report, error) {
	scratch := task.Trees.Scratch()
	defer scratch.Close()
	reader := tools.Reader{Files: task.Files, Limit: tools.LimitFor(n.Model.Traits.Window), Numbered: true, Logs: &tools.Logs{}}
	allowed := &allowance{reading: task.Limit}
	run := tools.Run(task.Transcript.Runtime.CommandTimeout, func(ctx context.Context, args tools.RunArgs) (agent.Result, error) {
		result, err := scratch.Run(ctx, task.Transcript.Origin, args, reader.Logs)
		if errors.Is(err, tools.ErrUnconfined) {
			return agent.Result{}, agent.Mistake("Commands cannot run here. Use read and search.")
		}
		return result, err
	})
	check := &citationCheck{files: task.Files}
	a := &agent.Agent{
		Transcript: task.Transcript,
		Model:      n.Model,
		System:     prompt,
		Tools:      append(tools.ReadAndSearch(reader), run, agent.Define(definition("report"), check.report)),
		MaxOutput:  maxOutput,
	}
	a.AddTools(ctx, n.Extra)
	for i, tool := range a.Tools {
		a.Tools[i] = allowed.watch(tool)
	}
	if len(task.Transcript.Messages()) == 0 {
		if err := task.Transcript.Tell(task.opening()); err != nil {
			return Report{}, err
		}
	}
	late := func(turns int) bool {
		allowed.beginTurn(turns)
		return turns >= maxTurns-1 || a.Size() > maxTokens
	}
	report, timedOut, err := reportWithin(ctx, a, allowed, late)
	if !timedOut {
		return report, err
	}
	// Its time is up. It gets one short turn to say what it has.
	check.mustAccept = true
	if err := task.Transcript.Tell(timeUpMessage); err != nil {
		return Report{}, err
	}
	lastTurn := &allowance{reading: max(allowed.limit()/2, min(allowed.limit(), time.Since(allowed.began)/3))} // or two of its turns
	report, timedOut, err = reportWithin(ctx, a, lastTurn, func(int) bool { return true })
	if timedOut || errors.Is(err, agent.ErrInconclusive) {
		return unfinishedReport(task, allowed)
	}
	return report, err
}

const timeUpMessage = "Your time is up. Call report now, with what you have, and say what you did not get to."

// reportWithin takes turns until the model reports.
func reportWithin(
	ctx context.Context,
	a *agent.Agent,
	allowed *allowance,
	late func(turns int) bool,
) (report Report, timedOut bool, err error) {
	timed, cancel := allowed.start(ctx)
	defer cancel()
	call, err := a.Conclude(timed, "report", late)
	if err != nil {
		return Report{}, timed.Err() != nil && ctx.Err() == nil, err
	}
	report, err = agent.Arguments[Report](call.Input)
	return report, false, err
}

// unfinishedReport names what a scout had read when it failed to report in time.
func unfinishedReport(task Task, allowed *allowance) (Report, error) {
	var refs []string
	for _, m := range task.Transcript.Messages() {
		for _, call := range m.Calls {
			args, _ := agent.Arguments[tools.ReadArgs](call.Input) // other tools have no files
			refs = append(refs, args.Files...)
		}
	}
	if len(refs) == 0 {
		return Report{}, tookTooLong(allowed.limit())
	}
	return Report{Answer: "It ran out of time. It had chosen to read: " + text.List(refs, 20)}, nil
}

// A citationCheck gives a scout one chance to repair the refs of its report.
type citationCheck struct {
	files      *source.Files
	mustAccept bool
}

func (c *citationCheck) report(ctx context.Context, _ agent.Call, report Report) (agent.Result, error) {
	var faults []string
	for _, ref := range report.Refs {
		if _, err := c.files.Resolve(ctx, ref); err != nil && !errors.As(err, new(*source.DirError)) {
			faults = append(faults, fmt.Sprintf("- %v", err))
		}
	}
	if len(faults) == 0 || c.mustAccept {
		return agent.Result{Text: "Reported."}, nil
	}
	c.mustAccept = true
	return agent.Result{}, agent.Mistake("Not reported. Correct or drop these refs, and report again:\n" + strings.Join(faults, "\n"))
}
