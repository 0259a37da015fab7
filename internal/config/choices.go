package config

import (
	"cmp"
	"slices"
	"strings"

	"bungyo/internal/base/shell"
)

// A Choice is a setting that was given for one session, by a flag, /model or /budget. It is part of the store's format.
type Choice struct {
	Key   string `json:"key"`
	Value string `json:"value"`
	// List holds the items of a list, whose Value is empty. Each list that is recorded adds to the layers before it.
	List []string `json:"list,omitempty"`

	source string // "" if it was read from the store
}

// Choices returns the session's choices, the oldest first.
func (c *Config) Choices() []Choice { return c.choices }

// remember records an entry if it is a choice. A setting that loosens the sandbox is never recorded: it has to be
// given every time.
func (c *Config) remember(e entry) {
	if e.isChoice && !loosens(e.key()) {
		isReplaced := func(earlier Choice) bool { return earlier.Key == e.key() && slices.Equal(earlier.List, e.list) }
		c.choices = slices.DeleteFunc(slices.Clone(c.choices), isReplaced)
		c.choices = append(c.choices, Choice{e.key(), e.text, e.list, e.source})
	}
}

func loosens(key string) bool {
	return strings.Contains(key, "sandbox") || strings.HasPrefix(key, "allow_")
}

// FlagsToRepeat returns the flags that were given and that a resumed session does not remember, ready for a shell.
// It leaves out the settings with these keys.
func (c *Config) FlagsToRepeat(except []string) (flags []string) {
	for _, s := range c.settings() {
		flag := "--" + s.flag()
		if !loosens(s.key) || c.sources[s.key] != flag || slices.Contains(except, s.key) {
			continue
		}
		if value := s.show(); value != "true" {
			flag += "=" + shell.Quote(value)
		}
		flags = append(flags, flag)
	}
	return flags
}

// choosing returns a copy of c with the choices in force. The last one wins.
func (c *Config) choosing(choices ...Choice) (*Config, error) {
	var layers [][]entry
	for _, choice := range choices {
		source := cmp.Or(choice.source, "the resumed session")
		e := entry{path: []string{choice.Key}, text: choice.Value, list: choice.List, source: source, isChoice: true}
		layers = append(layers, []entry{e})
	}
	return c.with(layers...)
}

// Resuming returns a copy of c with a session's earlier choices in force, where
// c has none of its own. Otherwise resuming could send code to another vendor.
func (c *Config) Resuming(earlier []Choice) (*Config, error) {
	return c.choosing(slices.Concat(earlier, c.choices)...)
}

// WithModel returns a copy of c in which one of [Roles] has another model, under the same rules as its flag. Roles
// that follow the implementer move with it.
func (c *Config) WithModel(roleName, spec string) (*Config, error) {
	name, err := oneOf("role", Roles()...)(roleName)
	if err != nil {
		return nil, err
	}
	return c.choosing(Choice{Key: name, Value: spec, source: "/model"})
}

// WithBudget returns a copy of c with another budget, under the same rules as its flag.
func (c *Config) WithBudget(amount string) (*Config, error) {
	return c.choosing(Choice{Key: "budget", Value: amount, source: "/budget"})
}
