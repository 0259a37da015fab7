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

// Complete returns the values that hold the last word of a command that is being typed.
func Complete(line string, s Target) []Value {
	words := strings.Split(line, " ")
	c, _ := FindBuiltIn(line)
	if c.values == nil || len(words) < 2 {
		return nil
	}
	last := len(words) - 1
	return slices.DeleteFunc(c.values(s, words[:last]), func(v Value) bool { return !strings.Contains(v.Word, text.Plain(words[last])) })
}

func delegationValues(s Target, before []string) (values []Value) {
	if len(before) > 1 {
		return nil
	}
	ids, _ := s.Delegations() // the command itself reports a record that cannot be read
	for _, id := range slices.Backward(ids) {
		values = append(values, Value{Word: id, Line: before[0] + " " + id})
	}
	return values
}

// modelValues offers the roles, and then the models that the role has a key for.
func modelValues(s Target, before []string) (values []Value) {
	if len(before) == 1 {
		return roleValues(s.Config(), "")
	}
	role := before[1]
	if len(before) > 2 || !slices.Contains(config.Roles(), role) {
		return nil
	}
	for i, spec := range s.Config().UsableModels(role) {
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
		if err != nil {
			return Result{}, err
		}
		return Result{Models: roleValues(s.Config(), "")}, nil
	case isRole:
		return Result{Note: usage, Models: roleValues(s.Config(), ""), Offer: modelValues(s, []string{c.Name, role})}, nil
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
