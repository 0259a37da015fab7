package config

import (
	"errors"
	"fmt"
	"slices"

	"bungyo/internal/llm/catalogue"
)

// NeedsSetUp reports whether the user has chosen no model, and lacks a key for the default ones.
func (c *Config) NeedsSetUp() bool {
	return c.hasDefaultModels() && errors.Is(c.RequireKeys(c.Orchestrator, c.Implementer), ErrNoKey)
}

func (c *Config) hasDefaultModels() bool {
	return c.sources[roleNames[orchestrator]] == sourceDefault && c.sources[roleNames[implementer]] == sourceDefault
}

// An Interview asks the user what [Config.SetUp] needs to know.
type Interview struct {
	Secret func(question string) (string, error)
	Agrees func(question string) (bool, error)
}

// SetUp asks for each key that the roles lack and, if no model was chosen, which to use. It keeps the answers in the user's file.
func (c *Config) SetUp(environ []string, ask Interview) error {
	var changes []change
	var asked []string
	var keyed []Model
	for _, m := range []Model{c.Orchestrator, c.Implementer, c.Scout} {
		if slices.Contains(asked, m.Provider) {
			continue
		}
		asked = append(asked, m.Provider)
		if c.RequireKeys(m) != nil {
			key, err := ask.Secret("API key for " + m.Provider + " (Enter, if you have none): ")
			if err != nil {
				return err
			}
			if key == "" {
				continue
			}
			changes = append(changes, change{providersTable + "." + m.Provider + ".key", []string{key}})
		}
		keyed = append(keyed, m)
	}
	if c.hasDefaultModels() {
		models, err := chooseModels(slices.Contains(keyed, c.Orchestrator), slices.Contains(keyed, c.Implementer), ask)
		if err != nil {
			return err
		}
		changes = append(changes, models...)
	}
	if len(changes) == 0 {
		return nil
	}
	return save(environ, changes, keyed...) // a key may have been pasted in another's place
}

// chooseModels takes the pair that the user's keys allow, and offers the newer models in it.
func chooseModels(hasAnthropic, hasOpenAI bool, ask Interview) ([]change, error) {
	usual, latest := catalogue.Defaults(), catalogue.PairNamed("latest")
	var changes []change
	newer := change{"pair", []string{"latest"}}
	offer := fmt.Sprintf("%s and %s in place of %s and %s", latest.Orchestrator, latest.Implementer, usual.Orchestrator, usual.Implementer)
	switch {
	case !hasAnthropic && !hasOpenAI:
		return nil, nil
	case !hasOpenAI:
		changes = []change{{"pair", []string{anthropic}}}
		newer = change{"orchestrator", []string{latest.Orchestrator}}
		offer = latest.Orchestrator + " in place of " + usual.Orchestrator
	case !hasAnthropic:
		changes = []change{{"pair", []string{openai}}}
		newer = change{"implementer", []string{latest.Implementer}}
		offer = latest.Implementer + " in place of " + usual.Implementer
	}
	yes, err := ask.Agrees("Use the newer and cheaper " + offer + "?")
	if yes {
		changes = append(changes, newer)
	}
	return changes, err
}
