package acp

import (
	"context"
	"fmt"
	"strings"

	sdk "github.com/coder/acp-go-sdk"

	"bungyo/internal/event"
)

const (
	modeOption = "mode"
	workMode   = "work"
	planMode   = "plan"
)

// modes returns the modes as editors take them that have no config options yet.
func (t *thread) modes() *sdk.SessionModeState {
	state := &sdk.SessionModeState{CurrentModeId: workMode, AvailableModes: []sdk.SessionMode{
		{Id: workMode, Name: "Work", Description: new("Make changes")},
		{Id: planMode, Name: "Plan", Description: new("Show the briefs only")},
	}}
	if t.session.Planning() {
		state.CurrentModeId = planMode
	}
	return state
}

// options returns the editor's menus: the mode, and each role's model.
func (t *thread) options() []sdk.SessionConfigOption {
	mode := string(t.modes().CurrentModeId)
	options := []sdk.SessionConfigOption{menu(modeOption, sdk.SessionConfigOptionCategoryMode, mode, workMode, planMode)}
	for _, role := range []string{"orchestrator", "implementer", "scout"} {
		models := t.session.Config().UsableModels(role)
		options = append(options, menu(role, sdk.SessionConfigOptionCategoryModel, models[0], models...))
	}
	return options
}

func menu(id string, category sdk.SessionConfigOptionCategory, current string, values ...string) sdk.SessionConfigOption {
	var choices sdk.SessionConfigSelectOptionsUngrouped
	for _, value := range values {
		choices = append(choices, sdk.SessionConfigSelectOption{Value: sdk.SessionConfigValueId(value), Name: value})
	}
	return sdk.SessionConfigOption{Select: &sdk.SessionConfigOptionSelect{
		Id: sdk.SessionConfigId(id), Name: strings.ToUpper(id[:1]) + id[1:], Category: &category,
		CurrentValue: sdk.SessionConfigValueId(current), Options: sdk.SessionConfigSelectOptions{Ungrouped: &choices},
	}}
}

// choose sets the mode, or a role's model.
func (t *thread) choose(option, value string) error {
	switch {
	case option != modeOption:
		if err := t.session.SetModel(event.Role(option), value); err != nil {
			return err
		}
	case value != workMode && value != planMode:
		return fmt.Errorf("there is no mode %q; choose %s or %s", value, workMode, planMode)
	default:
		t.session.SetPlan(value == planMode)
	}
	return t.keepChoices()
}

// keepChoices shows the mode and the models in the editor, and stores them. Some clients start bungyo anew for each message.
func (t *thread) keepChoices() error {
	t.send(sdk.SessionUpdate{CurrentModeUpdate: &sdk.SessionCurrentModeUpdate{CurrentModeId: t.modes().CurrentModeId}})
	t.send(sdk.SessionUpdate{ConfigOptionUpdate: &sdk.SessionConfigOptionUpdate{ConfigOptions: t.options()}})
	return t.session.Keep()
}

func (s *server) SetSessionMode(_ context.Context, req sdk.SetSessionModeRequest) (none sdk.SetSessionModeResponse, _ error) {
	t, err := s.thread(req.SessionId)
	if err != nil {
		return none, err
	}
	return none, forEditor(t.choose(modeOption, string(req.ModeId)))
}

func (s *server) SetSessionConfigOption(
	_ context.Context,
	req sdk.SetSessionConfigOptionRequest,
) (response sdk.SetSessionConfigOptionResponse, _ error) {
	if req.ValueId == nil {
		return response, sdk.NewInvalidParams("every option takes one of its listed values")
	}
	t, err := s.thread(req.ValueId.SessionId)
	if err != nil {
		return response, err
	}
	err = t.choose(string(req.ValueId.ConfigId), string(req.ValueId.Value))
	response.ConfigOptions = t.options()
	return response, forEditor(err)
}
