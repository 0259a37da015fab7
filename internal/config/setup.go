package config

import (
	"fmt"
	"slices"
	"strings"

	"bungyo/internal/base/abspath"
	"bungyo/internal/base/disk"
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

// SetUp asks for each key that the roles lack, and keeps the answers in the user's file. A user who ends up with only one
// of the two usual keys gets that vendor's pair.
func (c *Config) SetUp(ask func(provider string) (key string, err error)) error {
	var lines strings.Builder
	var asked, usable []string
	for _, m := range []Model{c.Orchestrator, c.Implementer, c.Scout} {
		if slices.Contains(asked, m.Provider) {
			continue
		}
		asked = append(asked, m.Provider)
		if c.RequireKeys(m) != nil {
			key, err := ask(m.Provider)
			if err != nil {
				return err
			}
			if key == "" {
				continue
			}
			fmt.Fprintf(&lines, "%s = %q\n", providerKey(m.Provider, "key"), key)
		}
		usable = append(usable, m.Provider)
	}
	if slices.Equal(asked, []string{anthropic, openai}) && len(usable) == 1 {
		fmt.Fprintf(&lines, "pair = %q\n", usable[0])
	}
	return c.prependSettings(lines.String())
}

// prependSettings puts lines at the top of the user's file, where no table's heading changes their meaning.
func (c *Config) prependSettings(lines string) error {
	rest, err := readFile(c.UserFile(), 0)
	if err != nil || lines == "" {
		return err
	}
	whole := append([]byte(lines), rest...)
	if _, err := parseFile(c.UserFile(), whole); err != nil {
		return fmt.Errorf("nothing was saved, because %s already has such a setting; change it there", c.UserFile())
	}
	return disk.ReplaceSynced(abspath.Resolve(c.UserFile()), whole)
}
