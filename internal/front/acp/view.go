package acp

import (
	"context"
	"crypto/rand"
	"fmt"
	"slices"
	"strings"

	sdk "github.com/coder/acp-go-sdk"

	"bungyo/internal/base/text"
	"bungyo/internal/event"
	"bungyo/internal/front/report"
	"bungyo/internal/session"
	"bungyo/internal/session/input"
)

// A view shows one session's events in the editor.
type view struct {
	editor   *sdk.AgentSideConnection
	id       sdk.SessionId
	session  *session.Session
	hasForms bool

	answer  answer
	running []sdk.ToolCallId
	reads   map[event.Origin]readList // those that can still grow
	// plan has an entry for each of delegations.
	plan        []sdk.PlanEntry
	delegations []string
	context     int64 // the tokens of the orchestrator's last prompt
}

// send drops its error: if the editor is gone, the run is being stopped too.
func (v *view) send(update sdk.SessionUpdate) {
	_ = v.editor.SessionUpdate(context.Background(), sdk.SessionNotification{SessionId: v.id, Update: update})
}

func (v *view) write(markdown string) {
	if markdown != "" {
		v.send(sdk.UpdateAgentMessageText(markdown))
	}
}

// say adds a paragraph of Markdown to the thread.
func (v *view) say(markdown string) { v.write(inert(markdown) + "\n\n") }

func (v *view) replay(past []event.Event) {
	for _, e := range past {
		if request, ok := e.Body.(event.Request); ok {
			v.send(sdk.UpdateUserMessageText(inert(event.Typed(request.Text))))
		}
		v.show(e)
	}
}

func (v *view) show(e event.Event) {
	title := inert(strings.TrimSpace(v.name(e.Delegation) + " " + report.Title(e.Body)))
	switch body := e.Body.(type) {
	case event.Delta:
		if body.Reset {
			v.write(v.answer.finish("") + "\n\n")
		}
		v.write(v.answer.add(body.Text))
	case event.Step:
		if body.Kind == event.Drafting {
			v.send(sdk.UpdateAgentThoughtText(inert(body.Text) + "\n\n"))
		}
	case event.Answer:
		v.write(v.answer.finish(body.Text) + "\n\n")
	case event.Question:
		v.say(body.Text)
	case event.Notice:
		v.say(report.Describe(body, false))
	case event.ToolUse:
		v.toolUse(e.Origin, body)
	case event.Usage:
		if e.Role == event.Orchestrator {
			v.context = int64(body.Prompt())
		}
		v.usage(v.session.Bill())
	case event.Brief:
		v.brief(e.Delegation, title, body)
	case event.Progress:
		v.progress(e.Delegation, body.State)
		if line := report.Describe(body, false); line != "" {
			v.card(title, sdk.ToolKindOther, verbatim(line))
		}
	case event.Checks:
		v.card(inert(v.name(e.Delegation))+" checks, "+report.Round(body.Round), sdk.ToolKindOther, verbatim(report.Describe(body, false)))
	case event.Diff:
		v.diff(title, body.Text, body.Trees)
	case event.Review:
		v.card(title+": "+report.FindingCount(body), sdk.ToolKindThink, verbatim(report.Describe(body, false)))
	case event.Landed:
		v.say(title + ": " + codeSpan(report.FileList(body.Files)))
	case event.Undone:
		v.progress(e.Delegation, event.StateUndone)
		v.say(title + ": " + codeSpan(report.FileList(body.Files)))
	case event.Result:
		v.result(body)
	}
}

// card shows something that has happened as a finished tool call, which the user can open.
func (v *view) card(title string, kind sdk.ToolKind, content ...sdk.ToolCallContent) {
	call := sdk.SessionUpdateToolCall{
		ToolCallId: sdk.ToolCallId(rand.Text()), Title: title, Kind: kind, Status: sdk.ToolCallStatusCompleted, Content: content,
	}
	v.send(sdk.SessionUpdate{ToolCall: &call})
}

// name returns a delegation's id and, while other work goes on beside it, the start of its brief.
func (v *view) name(id string) string {
	own := slices.Index(v.delegations, id)
	for i, entry := range v.plan {
		if own >= 0 && i != own && entry.Status != sdk.PlanEntryStatusCompleted {
			return fmt.Sprintf("%s (%s)", id, text.Line(strings.TrimPrefix(v.plan[own].Content, id), 40))
		}
	}
	return id
}

func (v *view) brief(id, title string, brief event.Brief) {
	if brief.Planned {
		v.say(report.Plan(id, brief))
	} else {
		v.card(title, sdk.ToolKindThink, sdk.ToolContent(sdk.TextBlock(inert(report.Plan(id, brief)))))
	}
	if !slices.Contains(v.delegations, id) {
		v.delegations = append(v.delegations, id)
		line := inert(id + " " + text.Line(brief.Spec, 100))
		v.plan = append(v.plan, sdk.PlanEntry{Content: line, Priority: sdk.PlanEntryPriorityMedium, Status: sdk.PlanEntryStatusPending})
		v.send(sdk.UpdatePlan(v.plan...))
	}
}

// progress updates a delegation's entry in the plan. Work that is dropped leaves it.
func (v *view) progress(id string, state event.State) {
	switch i := slices.Index(v.delegations, id); {
	case i < 0:
		return
	case state.Open():
		v.plan[i].Status = sdk.PlanEntryStatusInProgress
	case state == event.StateDiscarded || state == event.StateUndone:
		v.plan = slices.Delete(v.plan, i, i+1)
		v.delegations = slices.Delete(v.delegations, i, i+1)
	default:
		v.plan[i].Status = sdk.PlanEntryStatusCompleted
	}
	v.send(sdk.UpdatePlan(v.plan...))
}

func (v *view) usage(bill event.Bill) {
	update := sdk.SessionUsageUpdate{Used: v.context, Size: int64(v.session.Window())}
	if bill.CostUSD != nil {
		update.Cost = &sdk.Cost{Amount: *bill.CostUSD, Currency: "USD"}
	}
	v.send(sdk.SessionUpdate{UsageUpdate: &update})
}

func (v *view) result(r event.Result) {
	status := sdk.ToolCallStatusFailed
	if r.Status == event.Done || r.Status == event.Asked { // a call waits, with its plan or question, for the user
		status = sdk.ToolCallStatusCompleted
	}
	for _, id := range v.running {
		v.send(sdk.UpdateToolCall(id, sdk.WithUpdateStatus(status)))
	}
	v.running = nil
	clear(v.reads)
	v.write(v.answer.finish(""))
	v.say(report.EditorClosing(r))
}

func (v *view) commandResult(result input.Result) {
	var shown strings.Builder
	switch {
	case result.Note+result.Done != "":
		v.say(result.Note + result.Done)
	case result.Diff != "":
		v.diff("diff", result.Diff)
	case result.Bill != nil:
		report.Bill(&shown, *result.Bill)
	case len(result.Record) > 0:
		report.Show(&shown, result.Record, result.Full)
	}
	for _, model := range result.Models {
		fmt.Fprintf(&shown, "%-14s%s\n", model.Word, model.Detail)
	}
	if shown.Len() > 0 {
		v.write(codeBlock(shown.String()))
	}
}
