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
	"bungyo/internal/session/input"
)

// send drops its error: if the editor is gone, the run is being stopped too.
func (t *thread) send(update sdk.SessionUpdate) {
	_ = t.editor.SessionUpdate(context.Background(), sdk.SessionNotification{SessionId: t.id, Update: update})
}

func (t *thread) write(markdown string) {
	if markdown != "" {
		t.send(sdk.UpdateAgentMessageText(markdown))
	}
}

// say adds a paragraph of Markdown to the thread.
func (t *thread) say(markdown string) { t.write(inert(markdown) + "\n\n") }

func (t *thread) show(e event.Event) {
	title := inert(strings.TrimSpace(t.name(e.Delegation) + " " + report.Title(e.Body)))
	switch body := e.Body.(type) {
	case event.Delta:
		if body.Reset {
			t.write(t.streamed.finish("") + "\n\n")
		}
		t.write(t.streamed.add(body.Text))
	case event.Step:
		if body.Kind == event.Drafting {
			t.send(sdk.UpdateAgentThoughtText(inert(body.Text) + "\n\n"))
		}
	case event.Answer:
		t.write(t.streamed.finish(body.Text) + "\n\n")
	case event.Question:
		t.say(body.Text)
	case event.Notice:
		t.say(report.Describe(body, false))
	case event.ToolUse:
		t.toolUse(e.Origin, body)
	case event.Usage:
		t.usage(e.Role, body)
	case event.Brief:
		t.brief(e.Delegation, title, body)
	case event.Progress:
		t.progress(e.Delegation, body.State)
		if line := report.Describe(body, false); line != "" {
			t.card(title, sdk.ToolKindOther, verbatim(line))
		}
	case event.Checks:
		t.card(inert(t.name(e.Delegation))+" checks, "+report.Round(body.Round), sdk.ToolKindOther, verbatim(report.Describe(body, false)))
	case event.Diff:
		t.diff(title, body.Text, body.Trees)
	case event.Review:
		t.card(title+": "+report.FindingCount(body), sdk.ToolKindThink, verbatim(report.Describe(body, false)))
	case event.Landed:
		t.say(title + ": " + codeSpan(report.FileList(body.Files)))
	case event.Undone:
		t.progress(e.Delegation, event.StateUndone)
		t.say(title + ": " + codeSpan(report.FileList(body.Files)))
	case event.Result:
		t.result(body)
	}
}

// card shows something that has happened as a finished tool call, which the user can open.
func (t *thread) card(title string, kind sdk.ToolKind, content ...sdk.ToolCallContent) {
	call := sdk.SessionUpdateToolCall{
		ToolCallId: sdk.ToolCallId(rand.Text()), Title: title, Kind: kind, Status: sdk.ToolCallStatusCompleted, Content: content,
	}
	t.send(sdk.SessionUpdate{ToolCall: &call})
}

// name returns a delegation's id and, while other work goes on beside it, the start of its brief.
func (t *thread) name(id string) string {
	own := slices.Index(t.delegations, id)
	for i, entry := range t.plan {
		if own >= 0 && i != own && entry.Status != sdk.PlanEntryStatusCompleted {
			return fmt.Sprintf("%s (%s)", id, text.Line(strings.TrimPrefix(t.plan[own].Content, id), 40))
		}
	}
	return id
}

func (t *thread) brief(id, title string, brief event.Brief) {
	if brief.Planned {
		t.say(report.Plan(id, brief))
	} else {
		t.card(title, sdk.ToolKindThink, sdk.ToolContent(sdk.TextBlock(inert(report.Plan(id, brief)))))
	}
	if !slices.Contains(t.delegations, id) {
		t.delegations = append(t.delegations, id)
		line := inert(id + " " + text.Line(brief.Spec, 100))
		t.plan = append(t.plan, sdk.PlanEntry{Content: line, Priority: sdk.PlanEntryPriorityMedium, Status: sdk.PlanEntryStatusPending})
		t.send(sdk.UpdatePlan(t.plan...))
	}
}

// progress updates a delegation's entry in the plan. Work that is dropped leaves it.
func (t *thread) progress(id string, state event.State) {
	switch i := slices.Index(t.delegations, id); {
	case i < 0:
		return
	case state.Open():
		t.plan[i].Status = sdk.PlanEntryStatusInProgress
	case state == event.StateDiscarded || state == event.StateUndone:
		t.plan = slices.Delete(t.plan, i, i+1)
		t.delegations = slices.Delete(t.delegations, i, i+1)
	default:
		t.plan[i].Status = sdk.PlanEntryStatusCompleted
	}
	t.send(sdk.UpdatePlan(t.plan...))
}

func (t *thread) usage(role event.Role, usage event.Usage) {
	if role == event.Orchestrator {
		t.context = int64(usage.Prompt())
	}
	update := sdk.SessionUsageUpdate{Used: t.context, Size: int64(t.session.Window())}
	if usd := t.session.Bill().CostUSD; usd != nil {
		update.Cost = &sdk.Cost{Amount: *usd, Currency: "USD"}
	}
	t.send(sdk.SessionUpdate{UsageUpdate: &update})
}

func (t *thread) result(r event.Result) {
	status := sdk.ToolCallStatusFailed
	if r.Status == event.Done || r.Status == event.Asked { // a call waits, with its plan or question, for the user
		status = sdk.ToolCallStatusCompleted
	}
	for id := range t.running {
		t.send(sdk.UpdateToolCall(id, sdk.WithUpdateStatus(status)))
	}
	clear(t.running)
	clear(t.reads)
	t.write(t.streamed.finish(""))
	t.say(report.EditorClosing(r))
}

func (t *thread) commandResult(result input.Result) {
	var shown strings.Builder
	switch {
	case result.Note+result.Done != "":
		t.say(result.Note + result.Done)
	case result.Diff != "":
		t.diff("diff", result.Diff)
	case result.Bill != nil:
		report.Bill(&shown, *result.Bill)
	case len(result.Record) > 0:
		report.Show(&shown, result.Record, result.Full)
	}
	for _, model := range result.Models {
		fmt.Fprintf(&shown, "%-14s%s\n", model.Word, model.Detail)
	}
	if shown.Len() > 0 {
		t.write(codeBlock(shown.String()))
	}
}
