package acp

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"

	sdk "github.com/coder/acp-go-sdk"

	"bungyo/internal/base/text"
	"bungyo/internal/event"
	"bungyo/internal/front/report"
)

var errUnanswered = errors.New("the editor closed a prompt that had no answer")

// ask is the session's [event.Asker]. A question ends the run, and the user's next message answers it.
func (v *view) ask(ctx context.Context, prompt event.Prompt) (event.Decision, error) {
	const once, always, no, sayWhy = "once", "always", "no", "why"
	if prompt.Kind == event.AskQuestion {
		return event.Decision{}, nil
	}
	options := []sdk.PermissionOption{{OptionId: once, Name: "Yes", Kind: sdk.PermissionOptionKindAllowOnce}}
	if prompt.Always != "" {
		name := text.Printable("Always, in this repository: " + prompt.Always)
		options = append(options, sdk.PermissionOption{OptionId: always, Name: name, Kind: sdk.PermissionOptionKindAllowAlways})
	}
	options = append(options, sdk.PermissionOption{OptionId: no, Name: "No", Kind: sdk.PermissionOptionKindRejectOnce})
	if v.hasForms && prompt.Kind != event.AskCommit { // no model is there to hear about a commit
		options = append(options, sdk.PermissionOption{OptionId: sayWhy, Name: "No, and say why", Kind: sdk.PermissionOptionKindRejectOnce})
	}
	title, details := report.Prompt(prompt)
	if prompt.Kind == event.AskAccess && prompt.Detail != "" { // some editors show only the title
		title += " " + codeSpan(text.Line(prompt.Detail, 500))
	}
	id := sdk.ToolCallId(rand.Text())
	call := sdk.ToolCallUpdate{
		ToolCallId: id, Title: sdk.PatchSet(inert(title)), Status: sdk.PatchSet(sdk.ToolCallStatusPending),
		Content: sdk.PatchSet([]sdk.ToolCallContent{verbatim(cmp.Or(details, title))}),
	}
	v.send(sdk.StartToolCall(id, inert(title)))
	response, err := v.editor.RequestPermission(ctx, sdk.RequestPermissionRequest{SessionId: v.id, ToolCall: call, Options: options})
	decision := event.Decision{BudgetUSD: prompt.BudgetUSD}
	status := sdk.ToolCallStatusFailed
	if chosen := response.Outcome.Selected; chosen != nil {
		decision.Always = chosen.OptionId == always && prompt.Always != ""
		decision.Yes = chosen.OptionId == once || decision.Always
		if chosen.OptionId == sayWhy {
			decision.Text = v.askWhy(ctx)
		}
	} else { // it is not a no, which could be remembered
		err = cmp.Or(err, errUnanswered)
	}
	if decision.Yes {
		status = sdk.ToolCallStatusCompleted
	}
	v.send(sdk.UpdateToolCall(id, sdk.WithUpdateStatus(status)))
	return decision, err
}

// askWhy returns the user's reason for a no, or "". It takes a form, because the answer to a permission has no text.
func (v *view) askWhy(ctx context.Context) string {
	const reason = "reason"
	field := sdk.ElicitationPropertySchema{String: &sdk.ElicitationPropertySchemaString{Type: "string", Title: new("Reason")}}
	response, err := v.editor.CreateElicitation(ctx, sdk.CreateElicitationRequest{Form: &sdk.CreateElicitationForm{
		Mode: "form", Message: "What should change?", Session: &sdk.ElicitationSessionScope{SessionId: v.id},
		RequestedSchema: sdk.ElicitationSchema{Type: "object", Properties: map[string]sdk.ElicitationPropertySchema{reason: field}},
	}})
	if err != nil || response.Accept == nil || response.Accept.Content[reason].String == nil {
		return "" // the no stands
	}
	return string(*response.Accept.Content[reason].String)
}
