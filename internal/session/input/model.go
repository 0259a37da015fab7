package input

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/text/width"

	"bungyo/internal/base/text"
	"bungyo/internal/config"
	"bungyo/internal/event"
	"bungyo/internal/llm/catalogue"
)

// A Value is a word that a command can take. Line is the whole command with that word in it.
type Value struct{ Word, Detail, Line string }

// modelValues lists the models that a role has a key for.
func modelValues(cfg *config.Config, role string) (values []Value) {
	for i, spec := range cfg.UsableModels(role) {
		value := Value{Word: cmp.Or(spec, "none"), Detail: "in use"}
		_, name, _ := strings.Cut(spec, "/")
		if listed, ok := catalogue.Find(name); ok && i > 0 {
			value.Detail = fmt.Sprintf("$%v in, $%v out", listed.Rate.Input, listed.Rate.Output)
		}
		value.Line = "/model " + role + " " + value.Word
		values = append(values, value)
	}
	return values
}

// roleValues lists each role with its model. Choosing one gives it spec.
func roleValues(cfg *config.Config, spec string) (values []Value) {
	for i, model := range cfg.RoleModels() {
		role, inUse := config.Roles()[i], strings.TrimSuffix(model.String()+":"+model.Effort, ":")
		values = append(values, Value{role, cmp.Or(inUse, "none"), strings.TrimSpace("/model " + role + " " + spec)})
	}
	return values
}

func modelCommand(_ context.Context, s Target, c Call) (Result, error) {
	arg := width.Fold.String(c.Arg)
	role, spec := cutWord(arg)
	role = strings.ToLower(role)
	const usage = "To change one, write /model ROLE MODEL."
	switch isRole := slices.Contains(config.Roles(), role); {
	case spec != "":
		err := s.SetModel(event.Role(role), fullName(spec))
		return Result{Models: roleValues(s.Config(), "")}, err
	case isRole:
		return Result{Note: usage, Models: roleValues(s.Config(), ""), Offer: modelValues(s.Config(), role)}, nil
	}
	roles := roleValues(s.Config(), arg)
	return Result{Note: usage, Models: roles, Offer: roles}, nil
}

// fullName writes out a short name, as in opus:max.
func fullName(spec string) string {
	short, _, _ := strings.Cut(spec, ":")
	if listed, ok := catalogue.FindShort(text.Plain(short)); ok {
		return listed.ID() + spec[len(short):]
	}
	return spec
}
