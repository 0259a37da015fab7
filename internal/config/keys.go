package config

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"bungyo/internal/base/envvar"
	"bungyo/internal/llm/catalogue"
)

// ErrNoKey is returned when a model's provider has no key.
var ErrNoKey = errors.New("no API key")

// RequireKeys checks, before any money is spent, that each model's provider has
// its key. One message names all that are missing and the ways forward.
func (c *Config) RequireKeys(models ...Model) error {
	var missing, variables []string
	for _, m := range models {
		p := c.Providers[m.Provider]
		if err := c.refuseForeignKey(p); err != nil {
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
	return fmt.Errorf("%w: set %s\n%s", ErrNoKey, strings.Join(missing, " and "), c.adviceWithoutKeys())
}

// adviceWithoutKeys lists the ways to work with the keys and programs that this machine has.
func (c *Config) adviceWithoutKeys() string {
	has := func(provider string) bool { return c.Providers[provider].hasCredential() }
	installed := func(program string) bool {
		_, found := envvar.LookPath([]string{"PATH=" + c.path}, program)
		return found
	}
	defaults := catalogue.Defaults()
	var ways []string
	if has(anthropic) && installed("codex") {
		ways = append(ways, "Or let your Codex login write the code: add --implementer codex/"+defaults.Implementer)
	}
	for _, vendor := range []string{anthropic, openai} {
		if pair := catalogue.PairNamed(vendor); has(vendor) {
			ways = append(ways, fmt.Sprintf("Or work with the %s key that you have: add --pair %s (%s orchestrates, %s implements).",
				vendor, vendor, pair.Orchestrator, pair.Implementer))
		}
	}
	if has(openrouter) {
		ways = append(ways, "Or use your OpenRouter key: add --orchestrator openrouter/anthropic/"+defaults.Orchestrator+
			" --implementer openrouter/openai/"+defaults.Implementer)
	}
	if installed("claude") && (has(openai) || installed("codex")) {
		ways = append(ways, "Or let your Claude Code orchestrate, with bungyo's plugin: see docs/editors.md.")
	}
	return cmp.Or(strings.Join(ways, "\n"),
		"One vendor's key is enough with --pair anthropic or --pair openai. To see bungyo work with no key, run `bungyo demo`.")
}

// refuseForeignKey catches a key that was pasted into another vendor's place,
// before it is sent there. A gateway may take anybody's keys.
func (c *Config) refuseForeignKey(p Provider) error {
	if !slices.ContainsFunc(builtIn, func(b Provider) bool { return b.KeyEnv != "" && b.BaseURL == p.BaseURL }) {
		return nil
	}
	for prefix, vendor := range map[string]string{"sk-ant-": anthropic, "sk-proj-": openai, "sk-or-": openrouter} {
		if owner := builtIn[slices.IndexFunc(builtIn, func(b Provider) bool { return b.Name == vendor })]; strings.HasPrefix(p.Key, prefix) &&
			owner.BaseURL != p.BaseURL {
			return fmt.Errorf("%s holds a key of %s, which bungyo will not send to %s; move it to %s",
				c.sources[providerKey(p.Name, "key")], vendor, p.Name, owner.KeyEnv)
		}
	}
	return nil
}
