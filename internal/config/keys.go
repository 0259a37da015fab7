package config

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"bungyo/internal/llm/catalogue"
)

// ErrNoKey is returned when a model's provider has no key.
var ErrNoKey = errors.New("no API key")

const waysWithoutKeys = `With a Codex login for the code, add --implementer codex/%[2]s
With an OpenRouter key, add --orchestrator openrouter/anthropic/%[1]s --implementer openrouter/openai/%[2]s
Claude Code can orchestrate, with bungyo's plugin: see docs/editors.md.
` + "To see bungyo work with no key, run `bungyo demo`."

// RequireKeys checks, before any money is spent, that each model's provider has
// its key. One message names all that are missing and the ways forward.
func (c *Config) RequireKeys(models ...Model) error {
	var missing, variables []string
	for _, m := range models {
		p := c.Providers[m.Provider]
		if err := p.refuseForeignKey(); err != nil {
			return err
		}
		if p.KeyEnv != "" && !p.hasCredential() && !slices.Contains(variables, p.KeyEnv) {
			variables = append(variables, p.KeyEnv)
			missing = append(missing, fmt.Sprintf("%s (for %s)", p.KeyEnv, m))
		}
	}
	if len(missing) == 0 {
		return nil
	}
	ways := fmt.Sprintf(waysWithoutKeys, catalogue.Defaults().Orchestrator, catalogue.Defaults().Implementer)
	return fmt.Errorf("%w: set %s\n%s\n%s", ErrNoKey, strings.Join(missing, " and "), c.pairAdvice(), ways)
}

// pairAdvice names the flag that makes a pair from the key that the user has.
func (c *Config) pairAdvice() string {
	for _, vendor := range []string{anthropic, openai} {
		if pair := catalogue.PairNamed(vendor); c.Providers[vendor].hasCredential() {
			const format = "With the %[1]s key that you have, add --pair %[1]s (%s orchestrates, %s implements)."
			return fmt.Sprintf(format, vendor, pair.Orchestrator, pair.Implementer)
		}
	}
	return "With one vendor's key, add --pair anthropic or --pair openai."
}

var keyPrefixes = map[string]string{anthropic: "sk-ant-", openai: "sk-proj-", openrouter: "sk-or-"}

// refuseForeignKey catches a key that was pasted into another vendor's place,
// before it is sent there. A gateway may take anybody's keys.
func (p Provider) refuseForeignKey() error {
	atVendor := slices.ContainsFunc(builtIn, func(b Provider) bool { return b.KeyEnv != "" && b.BaseURL == p.BaseURL })
	for _, owner := range builtIn {
		owns := keyPrefixes[owner.Name] != "" && strings.HasPrefix(p.Key, keyPrefixes[owner.Name])
		if atVendor && owns && owner.BaseURL != p.BaseURL {
			const format = "%s holds a key of %s, which bungyo will not send to %s; move it to %s"
			return fmt.Errorf(format, p.sources["key"], owner.Name, p.Name, owner.KeyEnv)
		}
	}
	return nil
}
