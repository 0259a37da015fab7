package config

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"bungyo/internal/base/text"
	"bungyo/internal/llm/catalogue"
)

type role int

const (
	orchestrator role = iota
	implementer
	scout
	stronger
	fallback
	roleCount
)

var roleNames = [roleCount]string{"orchestrator", "implementer", "scout", "stronger", "fallback"}

// Roles returns the roles whose model the user can choose during a session.
func Roles() []string { return slices.Clone(roleNames[:fallback]) }

// RoleModels returns the model of each of [Roles], in that order.
func (c *Config) RoleModels() []Model {
	return []Model{c.Orchestrator, c.Implementer, c.Scout, c.Stronger}
}

// models returns the model of each role. One that is not in use has no provider.
func (c *Config) models() []Model { return append(c.RoleModels(), c.given[fallback]) }

// FallbackOr returns the model that answers when the orchestrator's refuses, or "", given that model's usual one.
func (c *Config) FallbackOr(usual string) string {
	name := cmp.Or(c.Fallback, usual)
	if name == none || name == c.Orchestrator.Name {
		return ""
	}
	return name
}

func (c *Config) modelValue(r role) value {
	show := func() string {
		if r == fallback {
			return cmp.Or(c.Fallback, auto)
		}
		return cmp.Or(c.models()[r].String(), none)
	}
	return value{show: show, set: func(e entry) error { return c.setModel(r, e.text) }}
}

func (c *Config) setModel(r role, spec string) (err error) {
	word := text.Plain(spec)
	switch {
	case word == none && r == scout:
		return errors.New("the scout needs a model; --no-scout (no_scout = true) keeps it from running unasked")
	case r >= scout && (word == auto || word == none):
		c.given[r] = Model{Name: word}
		return nil
	}
	c.given[r], err = c.ParseModel(spec)
	if r == orchestrator && c.given[r].Provider == Codex {
		const format = "the Codex CLI can implement and scout, but not orchestrate; use openai/%s, or run `bungyo mcp` inside Codex"
		return fmt.Errorf(format, catalogue.PairNamed(openai).Orchestrator)
	}
	return err
}

func (c *Config) effortValue(r role) value {
	set := func(e entry) (err error) {
		c.given[r].Effort = "" // it came from a weaker source
		c.efforts[r], err = oneOf("effort", catalogue.Efforts()...)(e.text)
		return err
	}
	return value{set: set, show: func() string { return cmp.Or(c.given[r].Effort, c.efforts[r]) }}
}

// setPair also resets the scout and the stronger model, so that neither is left with another vendor.
func (c *Config) setPair(e entry) error {
	name, err := oneOf("pair", catalogue.PairNames()...)(e.text)
	if err != nil {
		return err
	}
	pair := catalogue.PairNamed(name)
	for r, spec := range []string{pair.Orchestrator, pair.Implementer, auto, auto} {
		c.sources[roleNames[r]] = e.source
		err = errors.Join(err, c.setModel(role(r), spec))
	}
	return err
}

// deriveModels turns what was given into the model of each role. None leaves the provider of the model that it follows.
func (c *Config) deriveModels() {
	models := c.given
	if models[scout] == (Model{Name: auto}) {
		models[scout] = Model{Provider: models[implementer].Provider, Name: models[implementer].Name}
	}
	if name, ok := catalogue.StepUp(strings.ToLower(models[implementer].Name)); ok && models[stronger] == (Model{Name: auto}) {
		models[stronger] = Model{Provider: models[implementer].Provider, Name: name}
	}
	for r, place := range []*Model{&c.Orchestrator, &c.Implementer, &c.Scout, &c.Stronger} {
		*place = Model{}
		if m := models[r]; m.Provider != "" {
			*place = Model{m.Provider, m.Name, cmp.Or(m.Effort, c.efforts[r])}
		}
	}
	c.Fallback = ""
	if m := models[fallback]; m.Provider == c.Orchestrator.Provider || m.Name == none {
		c.Fallback = m.Name
	}
}
