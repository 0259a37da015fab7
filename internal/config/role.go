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
	roleCount
)

var roleNames = [roleCount]string{"orchestrator", "implementer", "scout", "stronger"}

// Roles returns the roles whose model the user can choose.
func Roles() []string { return slices.Clone(roleNames[:]) }

// RoleModels returns the model of each of [Roles], in that order.
func (c *Config) RoleModels() []Model { return c.models()[:roleCount] }

func (c *Config) model(r role) *Model {
	return [roleCount]*Model{&c.Orchestrator, &c.Implementer, &c.Scout, &c.Stronger}[r]
}

// models lists the model of each role, in order, and then the fallback.
func (c *Config) models() []Model {
	return []Model{c.Orchestrator, c.Implementer, c.Scout, c.Stronger, c.fallback}
}

// WithModel returns a copy of c in which a role (orchestrator, implementer,
// scout or stronger) has another model, under the same rules as its flag. Roles
// that follow the implementer move with it.
func (c *Config) WithModel(roleName, spec string) (*Config, error) {
	name, err := oneOf("role", roleName, roleNames[:])
	if err != nil {
		return nil, err
	}
	return c.with([]entry{{path: []string{name}, text: spec, source: "/model"}})
}

func modelValue(r role) value {
	return value{
		set:  func(c *Config, e entry) error { return c.setModel(r, e.text, e.source) },
		show: func(c *Config) string { return cmp.Or(c.model(r).String(), none) },
	}
}

func (c *Config) setModel(r role, spec, source string) error {
	c.sources[roleNames[r]] = source
	effortKey := roleNames[r] + "_effort"
	c.sources[effortKey] = c.effortSources[r]
	c.follows[r] = text.Plain(spec) == auto && r >= scout
	noStronger := text.Plain(spec) == none && r == stronger
	switch {
	case c.follows[r] || noStronger:
		*c.model(r) = Model{}
		return nil
	case text.Plain(spec) == none && r == scout:
		return errors.New("the scout needs a model; --no-scout (no_scout = true) keeps it from running unasked")
	}
	m, err := c.ParseModel(spec)
	if err != nil {
		return err
	}
	if m.Provider == Codex && r == orchestrator {
		return fmt.Errorf(
			"the Codex CLI can implement and scout, but not orchestrate; use %s/%s, or run `bungyo mcp` inside Codex",
			openai,
			catalogue.PairNamed(openai).Orchestrator,
		)
	}
	if m.Effort != "" {
		c.sources[effortKey] = source
	}
	m.Effort = cmp.Or(m.Effort, c.efforts[r])
	*c.model(r) = m
	return nil
}

func effortValue(r role) value {
	return value{
		set: func(c *Config, e entry) (err error) {
			c.efforts[r], err = oneOf("effort", e.text, catalogue.Efforts())
			c.effortSources[r] = e.source
			if c.model(r).Name != "" {
				c.model(r).Effort = c.efforts[r]
			}
			return err
		},
		show: func(c *Config) string { return cmp.Or(c.model(r).Effort, c.efforts[r]) },
	}
}

// setPair also resets the scout and the stronger model, so that neither is left with another vendor.
func setPair(c *Config, e entry) error {
	name, err := oneOf("pair", e.text, catalogue.PairNames())
	if err != nil {
		return err
	}
	pair := catalogue.PairNamed(name)
	for r, spec := range [roleCount]string{pair.Orchestrator, pair.Implementer, auto, auto} {
		if err := c.setModel(role(r), spec, e.source); err != nil {
			return err
		}
	}
	return nil
}

func setFallback(c *Config, e entry) (err error) {
	c.fallback = Model{}
	c.Fallback = ""
	switch text.Plain(e.text) {
	case auto:
	case none:
		c.Fallback = none
	default:
		c.fallback, err = c.ParseModel(e.text)
	}
	return err
}

// deriveModels fills in the models that depend on others. None of them leaves
// the provider of the model that it follows.
func (c *Config) deriveModels() {
	if c.follows[scout] {
		c.Scout = Model{c.Implementer.Provider, c.Implementer.Name, c.efforts[scout]}
	}
	if c.follows[stronger] {
		c.Stronger = Model{}
		if name, ok := catalogue.StepUp(strings.ToLower(c.Implementer.Name)); ok {
			c.Stronger = Model{c.Implementer.Provider, name, c.efforts[stronger]}
		}
	}
	if c.fallback.Name != "" {
		c.Fallback = ""
		if c.fallback.Provider == c.Orchestrator.Provider {
			c.Fallback = c.fallback.Name
		}
	}
}
