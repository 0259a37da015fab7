package config

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"bungyo/internal/llm/catalogue"
)

// UsableModels returns a role's model, and then the other models of the catalogue whose providers have a key.
func (c *Config) UsableModels(roleName string) []string {
	current := c.model(role(slices.Index(roleNames[:], roleName)))
	models := []string{current.String()}
	for _, listed := range catalogue.Models() {
		model := Model{Provider: catalogue.VendorOf(listed.Name), Name: listed.Name}
		if c.Providers[model.Provider].hasCredential() && model.String() != current.String() {
			models = append(models, model.String())
		}
	}
	return models
}

// Values returns the usual values of a setting, for completion.
func Values(key string) (values []string) {
	switch key = canonical(key); {
	case key == "pair":
		return catalogue.PairNames()
	case key == "sandbox_tier":
		return []string{auto, "full", "reduced", none}
	case strings.HasSuffix(key, "_effort"):
		return catalogue.Efforts()
	case key == "fallback" || slices.Contains(Roles(), key):
		for _, m := range catalogue.Models() {
			values = append(values, m.Name)
		}
	}
	return values
}

// WithBudget returns a copy of c with another budget, under the same rules as its flag.
func (c *Config) WithBudget(amount string) (*Config, error) {
	return c.with([]entry{{path: []string{"budget"}, text: amount, source: "/budget"}})
}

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
			changes = append(changes, change{providerKey(m.Provider, "key"), []string{key}})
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
	next, data, err := rehearse(environ, changes...)
	if err == nil {
		err = next.RequireKeys(keyed...) // one may have been pasted in another's place
	}
	if err != nil {
		return fmt.Errorf("nothing was saved: %w", err)
	}
	return c.writeUserFile(data)
}

// chooseModels takes the pair that the user's keys allow, and offers the newer models in it.
func chooseModels(hasAnthropic, hasOpenAI bool, ask Interview) ([]change, error) {
	usual, latest := catalogue.Defaults(), catalogue.PairNamed("latest")
	var changes []change
	var newer change
	var offer string
	switch {
	case hasAnthropic && hasOpenAI:
		newer = change{"pair", []string{"latest"}}
		offer = fmt.Sprintf("%s and %s in place of %s and %s", latest.Orchestrator, latest.Implementer, usual.Orchestrator, usual.Implementer)
	case hasAnthropic:
		changes = []change{{"pair", []string{anthropic}}}
		newer = change{roleNames[orchestrator], []string{latest.Orchestrator}}
		offer = latest.Orchestrator + " in place of " + usual.Orchestrator
	case hasOpenAI:
		changes = []change{{"pair", []string{openai}}}
		newer = change{roleNames[implementer], []string{latest.Implementer}}
		offer = latest.Implementer + " in place of " + usual.Implementer
	default:
		return nil, nil
	}
	yes, err := ask.Agrees("Use the newer and cheaper " + offer + "?")
	if yes {
		changes = append(changes, newer)
	}
	return changes, err
}
