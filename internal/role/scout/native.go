package scout

import (
	"cmp"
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
	if err := task.begin(ctx); err != nil {
		return Report{}, err
	}
	scratch := task.Trees.Scratch()
	defer scratch.Close()
	reader := tools.Reader{Files: task.Files, Limit: tools.LimitFor(n.Model.Traits.Window), Numbered: true, Logs: &tools.Logs{}}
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
	timed, allowed := allow(ctx, cmp.Or(task.Limit, noLimit))
	defer allowed.timer.Stop()
	for i, tool := range a.Tools {
		a.Tools[i] = allowed.watch(tool)
	}
	reports, err := agent.Conclude[Report](timed, a, "report", func(turns int) (last bool) {
		last = allowed.beginTurn(turns) || turns >= maxTurns-1 || a.Size() > maxTokens
		check.mustAccept = check.mustAccept || last
		return last
	})
	if cutShort := err != nil && timed.Err() != nil && ctx.Err() == nil; cutShort {
		check.mustAccept = true
		return lastWord(ctx, a, allowed)
	}
	if err != nil {
		return Report{}, err
	}
	return reports[0], nil
}

// lastWord gives a scout whose time ran out within a turn a short one to say what it has.
func lastWord(ctx context.Context, a *agent.Agent, allowed *allowance) (Report, error) {
	if err := a.Transcript.Tell("Your time is up. Call report now, with what you have, and say what you did not get to."); err != nil {
		return Report{}, err
	}
	twoTurns := min(time.Since(allowed.began)/3, allowed.limit())
	timed, cancel := context.WithTimeout(ctx, max(allowed.limit()/2, twoTurns))
	defer cancel()
	reports, err := agent.Conclude[Report](timed, a, "report", func(int) bool { return true })
	switch {
	case err == nil:
		return reports[0], nil
	case timed.Err() != nil && ctx.Err() == nil, errors.Is(err, agent.ErrInconclusive):
		return unfinishedReport(a.Transcript, allowed.limit())
	}
	return Report{}, err
}

// unfinishedReport names what a scout had read when it failed to report in time, which saves the orchestrator a search.
func unfinishedReport(transcript *agent.Transcript, limit time.Duration) (Report, error) {
	var refs []string
	for _, m := range transcript.Messages() {
		for _, call := range m.Calls {
			args, _ := agent.Arguments[tools.ReadArgs](call.Input) // other tools have no files
			refs = append(refs, args.Files...)
		}
	}
	if len(refs) == 0 {
		return Report{}, tookTooLong(limit)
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
