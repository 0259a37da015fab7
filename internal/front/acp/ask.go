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

var optionKinds = map[string]sdk.PermissionOptionKind{
	report.Once:   sdk.PermissionOptionKindAllowOnce,
	report.Always: sdk.PermissionOptionKindAllowAlways,
}

// ask is the session's [event.Asker]. A question ends the run, and the user's next message answers it.
func (t *thread) ask(ctx context.Context, prompt event.Prompt) (event.Decision, error) {
	const sayWhy = "why"
	if prompt.Kind == event.AskQuestion {
		return event.Decision{}, nil
	}
	answers := report.Answers(prompt)
	if t.hasForms && prompt.Kind != event.AskCommit { // no model is there to hear about a commit
		answers = append(answers, report.Answer{ID: sayWhy, Label: "No, and say why"})
	}
	var options []sdk.PermissionOption
	for _, a := range answers {
		kind := cmp.Or(optionKinds[a.ID], sdk.PermissionOptionKindRejectOnce)
		options = append(options, sdk.PermissionOption{OptionId: sdk.PermissionOptionId(a.ID), Name: text.Printable(a.Label), Kind: kind})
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
	t.send(sdk.StartToolCall(id, inert(title)))
	response, err := t.editor.RequestPermission(ctx, sdk.RequestPermissionRequest{SessionId: t.id, ToolCall: call, Options: options})
	chosen, status := response.Outcome.Selected, sdk.ToolCallStatusFailed
	defer func() { t.send(sdk.UpdateToolCall(id, sdk.WithUpdateStatus(status))) }()
	if chosen == nil { // it is not a no, which could be remembered
		return event.Decision{}, cmp.Or(err, errUnanswered)
	}
	decision := report.Decide(prompt, string(chosen.OptionId))
	if decision.Yes {
		status = sdk.ToolCallStatusCompleted
	}
	if chosen.OptionId == sayWhy {
		decision.Text = t.askWhy(ctx)
	}
	return decision, nil
}

// askWhy returns the user's reason for a no, or "". It takes a form, because the answer to a permission has no text.
func (t *thread) askWhy(ctx context.Context) string {
	const reason = "reason"
	field := sdk.ElicitationPropertySchema{String: &sdk.ElicitationPropertySchemaString{Type: "string", Title: new("Reason")}}
	response, err := t.editor.CreateElicitation(ctx, sdk.CreateElicitationRequest{Form: &sdk.CreateElicitationForm{
		Mode: "form", Message: "What should change?", Session: &sdk.ElicitationSessionScope{SessionId: t.id},
		RequestedSchema: sdk.ElicitationSchema{Type: "object", Properties: map[string]sdk.ElicitationPropertySchema{reason: field}},
	}})
	if err != nil || response.Accept == nil || response.Accept.Content[reason].String == nil {
		return "" // the no stands
	}
	return string(*response.Accept.Content[reason].String)
}
