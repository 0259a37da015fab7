package orchestrator

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"bungyo/internal/agent"
	"bungyo/internal/agent/tools"
	"bungyo/internal/base/lazy"
	"bungyo/internal/delegation"
	"bungyo/internal/event"
)

// endingOf decides whether a finished turn ends the run. If not, the model gets another.
func (o *Orchestrator) endingOf(ctx context.Context, turn agent.Turn) (*event.Result, error) {
	if !o.state.Briefed && o.hasEffect(turn, agent.Starts) {
		o.state.Briefed = true
		if err := o.runtime.Emit(o.checkpoint()); err != nil {
			return nil, err
		}
	}
	if questions := turn.Questions(); len(questions) > 0 {
		return o.askUser(ctx, questions)
	}
	if len(turn.Calls) == 0 {
		return o.endingOfAnswer(strings.TrimSpace(turn.Text))
	}
	reply, alone := o.reply(turn)
	switch {
	case reply == "":
		return nil, nil
	case alone && len(o.open()) == 0:
		return o.close(reply)
	}
	return nil, o.transcript.Tell("Your reply was not shown to the user, because there was more to do. Give it when you finish.")
}

func (o *Orchestrator) endingOfAnswer(answer string) (*event.Result, error) {
	written := callWrittenAsText(answer, o.agent.Tools)
	var reminder []string
	for _, s := range o.open() {
		reminder = append(reminder, s.Standing())
	}
	switch {
	case len(reminder) > 0:
		reminder = append(reminder, "Nothing of that has reached the user's files. Finish it, or say why you cannot.")
	case o.refused():
		reminder = []string{"No brief was accepted, so nothing has changed. Fix it, or say why you cannot."}
	case written != "":
		reminder = []string{"You wrote a call of " + written + " as text, so it did not run. Make a real tool call, or answer in words."}
	case answer == "":
		reminder = []string{"Give the user your answer."}
	}
	if len(reminder) == 0 || o.state.Reminded {
		return o.close(answer)
	}
	o.state.Reminded = true
	with := []event.Event{o.checkpoint()}
	if answer != "" {
		with = append(with, origin.From(event.Answer{Text: answer}))
	}
	return nil, o.transcript.Tell(strings.Join(reminder, "\n"), with...)
}

// reply returns the answer that came with those of the turn's calls that succeeded, and whether the turn leaves nothing to read.
func (o *Orchestrator) reply(turn agent.Turn) (reply string, alone bool) {
	var replies []string
	alone = true
	for _, call := range slices.Backward(turn.Calls) {
		succeeded := o.succeeded(turn, call)
		args, _ := agent.Arguments[reviewArgs](call.Input) // one that does not decode has not succeeded
		if text := strings.TrimSpace(args.Reply); succeeded && text != "" && !slices.Contains(replies, text) {
			replies = slices.Insert(replies, 0, text)
		}
		awaitsOutput := call.Name == "run" && len(replies) == 0 // the answer was not written to follow it
		alone = alone && succeeded && !awaitsOutput
	}
	return strings.Join(replies, "\n\n"), alone
}

// succeeded reports whether a call was a command that exited with 0, or closed a delegation as it meant to.
func (o *Orchestrator) succeeded(turn agent.Turn, call event.Call) bool {
	if call.Name == "run" {
		return tools.Succeeded(turn.Results[call.ID].Text)
	}
	return slices.ContainsFunc(o.delegations.Summaries(), func(s delegation.Summary) bool {
		landed := s.State == event.StateLanded || s.State == event.StateSaved
		dropped := s.State == event.StateDiscarded && call.Name == "discard"
		meant := landed || dropped
		return s.Call == turn.Key(call) && meant
	})
}

// current returns the delegations that were worked on for the latest request.
func (o *Orchestrator) current() []delegation.Summary {
	return slices.DeleteFunc(o.delegations.Summaries(), func(s delegation.Summary) bool { return s.Request != o.state.Request })
}

func (o *Orchestrator) open() []delegation.Summary {
	return slices.DeleteFunc(o.delegations.Summaries(), func(s delegation.Summary) bool { return !s.State.Open() })
}

// refused reports whether the model set out to make a change, and no brief got through the gate.
func (o *Orchestrator) refused() bool { return o.state.Briefed && len(o.current()) == 0 }

// close ends the request with the model's answer and bungyo's own status.
func (o *Orchestrator) close(answer string) (*event.Result, error) {
	ending := &event.Result{Status: event.Failed, Answer: answer}
	current := o.current()
	switch open := o.open(); {
	case len(open) > 0:
		var states []string
		for _, s := range open {
			states = append(states, fmt.Sprintf("%s (%s)", s.ID, s.StateInWords()))
		}
		ending.Reason = "work was left open and has not landed: " + strings.Join(states, ", ")
	case len(current) > 0 && !slices.ContainsFunc(current, func(s delegation.Summary) bool { return s.State != event.StateDiscarded }):
		ending.Reason = "all the work was discarded, so nothing has changed"
	case o.refused():
		ending.Reason = "no brief was complete enough to be carried out, so nothing has changed"
	case callWrittenAsText(answer, o.agent.Tools) != "":
		ending.Reason = o.options.Model.Name + " wrote a tool call as text, so nothing was done; " +
			"turn on tool calling in its server, or choose another orchestrator"
	case answer == "" && len(current) == 0:
		ending.Reason = o.options.Model.Name + " ended its turn with no answer"
	default:
		ending.Status = event.Done
	}
	ending.Notes = unfixed(current)
	ending.Answer = withNotes(answer, ending.Notes)
	if o.state.Closed {
		return ending, nil
	}
	o.state.Closed = true
	o.state.Answered = time.Now()
	if ending.Answer == "" {
		return ending, o.runtime.Emit(o.checkpoint())
	}
	return ending, o.runtime.Emit(origin.From(event.Answer{Text: ending.Answer, Final: true}), o.checkpoint())
}

// askUser puts the turn's questions to the user or, if there is none, ends the run with them.
func (o *Orchestrator) askUser(ctx context.Context, questions []string) (*event.Result, error) {
	question := o.runtime.Redact(strings.Join(questions, "\n\n"))
	if err := o.runtime.Emit(origin.From(event.Question{Text: question})); err != nil {
		return nil, err
	}
	var decision event.Decision
	if o.options.Ask != nil {
		stop := o.agent.KeepWarm(ctx)
		var err error
		decision, err = o.options.Ask(ctx, event.Prompt{Kind: event.AskQuestion, Origin: origin, Text: question})
		stop()
		if err != nil {
			return nil, err
		}
	}
	if strings.TrimSpace(decision.Text) == "" {
		return &event.Result{Status: event.Asked, Answer: question}, nil
	}
	return nil, o.deliver(ctx)
}

// callInText matches the ways in which chat templates spell a tool call, up to the tool's name.
var callInText = lazy.Regexp(`(?:` +
	`(?:<tool_call>|<\|tool_call\|>|<\|python_tag\|>|\[TOOL_CALLS\]|<turn>|tool▁sep｜>|<\|tool_call_begin\|>)` +
	`[\s\[{"]*(?:name"\s*:\s*"|functions\.)?(\w+)` +
	`|<(?:function|invoke)(?:=| name=")(\w+)` +
	`|to=functions\.(\w+)` +
	`|"name"\s*:\s*"(\w+)"\s*,\s*"(?:arguments|parameters|input)"\s*:` +
	`)`)

// callWrittenAsText returns the tool that an answer tries to call in its text, or "".
// A local server with the wrong chat template passes such calls on as text.
func callWrittenAsText(answer string, tools []agent.Tool) string {
	for _, match := range callInText().FindAllStringSubmatch(answer, -1) {
		for _, tool := range tools {
			if slices.Contains(match[1:], tool.Name) {
				return tool.Name
			}
		}
	}
	return ""
}
