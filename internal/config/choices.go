package config

import (
	"slices"
	"strings"

	"bungyo/internal/base/shell"
	"bungyo/internal/base/text"
)

// A Choice is a setting that was given for one session, by a flag, /model or /budget.
type Choice struct {
	Key   string `json:"key"`
	Value string `json:"value"`
	// List holds the items of a list, whose Value is empty.
	List []string `json:"list,omitempty"`
}

func (c Choice) layer(source string) []entry {
	return []entry{{path: []string{c.Key}, text: c.Value, list: c.List, source: source}}
}

// remember records an entry if it is a choice. A setting that loosens the sandbox is never recorded: it has to be
// given every time.
func (c *Config) remember(e entry) {
	key := e.key()
	given := strings.HasPrefix(e.source, "--") || slices.Contains([]string{"/model", "/budget", sourceResumed}, e.source)
	if given && !loosens(key) {
		choice := Choice{Key: key, Value: e.text}
		if e.list != nil {
			choice = Choice{Key: key, List: c.chosenItems(key, e.list)}
		}
		c.choices = slices.DeleteFunc(slices.Clone(c.choices), func(other Choice) bool { return other.Key == key })
		c.choices = append(c.choices, choice)
	}
}

func loosens(key string) bool {
	return strings.Contains(key, "sandbox") || strings.HasPrefix(key, "allow_")
}

// FlagsToRepeat returns the flags that were given and that a resumed session does not remember, ready for a shell.
// It leaves out the settings with these keys.
func (c *Config) FlagsToRepeat(except []string) (flags []string) {
	for _, s := range settings() {
		flag := "--" + s.flag()
		if !loosens(s.key) || c.sources[s.key] != flag || slices.Contains(except, s.key) {
			continue
		}
		if value := s.show(c); value != "true" {
			flag += "=" + shell.Quote(value)
		}
		flags = append(flags, flag)
	}
	return flags
}

// chosenItems returns a list's earlier items and the new ones. Each list that is recorded adds to the layers before it.
func (c *Config) chosenItems(key string, added []string) []string {
	var items []string
	for _, choice := range c.choices {
		if choice.Key == key {
			items = choice.List
		}
	}
	return text.Union(items, added)
}

const sourceResumed = "the resumed session"

// Choices returns the session's choices, the oldest first.
func (c *Config) Choices() []Choice { return c.choices }

// Resuming returns a copy of c with a session's earlier choices in force, where
// c has none of its own. Otherwise resuming could send code to another vendor.
func (c *Config) Resuming(earlier []Choice) (*Config, error) {
	var layers [][]entry
	for _, choice := range earlier {
		layers = append(layers, choice.layer(sourceResumed))
	}
	for _, choice := range c.choices {
		layers = append(layers, choice.layer(c.sources[choice.Key]))
	}
	return c.with(layers...)
}
