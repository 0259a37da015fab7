package orchestrator

import (
	"context"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"bungyo/internal/agent"
	"bungyo/internal/delegation"
	"bungyo/internal/delegation/review"
)

// A turn's calls start in order, but one that sets an implementer to work lets the next start beside it.
// This file holds back the calls that depend on an earlier one.

// inOrder returns the tool, with each call waiting for the earlier calls that it depends on.
func (o *Orchestrator) inOrder(tool agent.Tool) agent.Tool {
	run := tool.Run
	tool.Run = func(ctx context.Context, call agent.Call) (agent.Result, error) {
		o.await(gjson.Get(call.Input, "id").String())
		var unlanded string
		if tool.Effect == agent.Starts || gjson.Get(call.Input, "host").Bool() {
			unlanded = o.acceptedInVain(call)
		}
		switch {
		case ctx.Err() != nil:
			return agent.Result{}, ctx.Err()
		case unlanded != "":
			return agent.Result{}, agent.Mistakef(
				"Not run: this was to follow the landing of %s, which has not landed. Make the call again once it has.", unlanded)
		}
		done := make(chan struct{})
		defer close(done)
		o.calls.Store(call.Key, done)
		return run(ctx, call)
	}
	return tool
}

// await waits until no call is at work on a delegation, and reports whether it is then open.
func (o *Orchestrator) await(id string) (open bool) {
	named := func(s delegation.Summary) bool { return strings.EqualFold(s.ID, strings.TrimSpace(id)) }
	all := o.delegations.Summaries()
	if i := slices.IndexFunc(all, named); i >= 0 {
		if done, ok := o.calls.Load(all[i].Call); ok {
			<-done.(chan struct{})
		}
	}
	return slices.ContainsFunc(o.open(), named)
}

// acceptedInVain returns a delegation that the turn accepted before this call, and that has not landed, or "".
// The call was written to follow that landing.
func (o *Orchestrator) acceptedInVain(call agent.Call) string {
	for _, earlier := range o.turn.Calls {
		if earlier.ID == call.Key.ID {
			break
		}
		args, _ := agent.Arguments[reviewArgs](earlier.Input) // one that does not decode names no delegation
		accepts := earlier.Name == "review" && !slices.ContainsFunc(args.Findings, review.SurelyBlocks)
		if accepts && o.await(args.ID) {
			return args.ID
		}
	}
	return ""
}
