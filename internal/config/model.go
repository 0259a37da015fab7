package config

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode"

	"github.com/agnivade/levenshtein"

	"bungyo/internal/text"
)

// A Model is a model at a provider, and how hard it should think.
type Model struct{ Provider, Name, Effort string }

// String returns provider/name, or "" for the zero Model.
func (m Model) String() string {
	if m.Name == "" {
		return ""
	}
	return m.Provider + "/" + m.Name
}

var efforts = []string{none, "minimal", "low", "medium", "high", "xhigh", "max"}

// wellKnown holds the models that may be written without their provider. All have a price.
var wellKnown = map[string][]string{
	anthropic: {
		"claude-fable-5", "claude-fable-5-1", "claude-fable-5-2", "claude-opus-4-8", "claude-opus-5", "claude-opus-5-5",
		"claude-sonnet-5", "claude-sonnet-5-5", "claude-haiku-4-5", "claude-haiku-5-5",
	},
	openai: {
		"gpt-5.6-luna", "gpt-5.6-terra", "gpt-5.6-sol", "gpt-6-luna", "gpt-6-sol", "gpt-6-astra",
		"gpt-6.1-terra", "gpt-6.1-sol", "gpt-6.2-sol", "gpt-6.2-astra",
	},
}

// catalogue lists the well-known models that a provider serves under their own names.
func catalogue(provider string) []string {
	if provider == Codex {
		return wellKnown[openai]
	}
	return wellKnown[provider]
}

type unknownProviderError struct {
	name  string
	known []string
}

func (e *unknownProviderError) Error() string {
	hint := cmp.Or(text.Suggest(e.name, e.known), "; use one of "+strings.Join(e.known, ", ")+", or describe it under [providers.NAME] in your config.toml")
	return "unknown provider " + quote(e.name) + hint
}

// ParseModel reads provider/name[:effort], or a well-known name alone. It never
// corrects a name: what looks like a slip is an error. Effort is "" unless given.
func (c *Config) ParseModel(spec string) (Model, error) {
	m, err := c.splitModel(spec)
	if err != nil || c.priced(m) {
		return m, err
	}
	if meant := misspelling(m.Name, catalogue(m.Provider)); meant != "" {
		return Model{}, fmt.Errorf("unknown model %s; did you mean %s? (If it is a new model, give it a price in your config.toml)", quote(m.Name), meant)
	}
	return m, nil
}

func (c *Config) splitModel(spec string) (Model, error) {
	provider, rest, qualified := strings.Cut(spec, "/")
	if !qualified {
		return bareModel(spec)
	}
	provider = plain(provider)
	if _, ok := c.Providers[provider]; !ok {
		return Model{}, &unknownProviderError{provider, slices.Sorted(maps.Keys(c.Providers))}
	}
	return modelAt(provider, rest)
}

func bareModel(spec string) (Model, error) {
	name, _, _ := strings.Cut(spec, ":")
	for provider, names := range wellKnown {
		if slices.Contains(names, plain(name)) {
			return modelAt(provider, spec)
		}
	}
	hint := text.Suggest(name, slices.Concat(wellKnown[anthropic], wellKnown[openai]))
	return Model{}, fmt.Errorf("unknown model %s%s", quote(spec), cmp.Or(hint, "; write it as provider/name, such as openai/gpt-5.6-luna or ollama/qwen3:8b"))
}

// modelAt reads name[:effort]. Many names hold a colon of their own, as in qwen3:8b.
func modelAt(provider, spec string) (Model, error) {
	m := Model{Provider: provider, Name: strings.TrimSpace(spec)}
	if i := strings.LastIndex(m.Name, ":"); i >= 0 {
		name, suffix := strings.TrimSpace(m.Name[:i]), m.Name[i+1:]
		effort, err := oneOf("effort", suffix, efforts)
		switch {
		case provider == ollama && effort == "medium" && !strings.Contains(name, ":"):
			// Ollama uses this word as a size: phi3:medium is not phi3.
		case err == nil:
			m.Name, m.Effort = name, effort
		case slices.Contains(catalogue(provider), plain(name)):
			return Model{}, err
		}
	}
	if slices.Contains(catalogue(provider), plain(m.Name)) {
		m.Name = plain(m.Name)
	}
	if m.Name == "" || strings.HasPrefix(m.Name, "-") || strings.ContainsFunc(m.Name, func(r rune) bool { return r == ' ' || !unicode.IsPrint(r) }) {
		return Model{}, fmt.Errorf("%s is not a model's name; write provider/name[:effort] with no spaces", quote(provider+"/"+spec))
	}
	return m, nil
}

// misspelling returns the known name that name is a slip for. Another version
// number is no slip: vendors release models faster than the catalogue grows.
func misspelling(name string, known []string) string {
	near := text.Nearest(name, known)
	if near == "" || levenshtein.ComputeDistance(name, near) > 2 {
		return ""
	}
	family := func(s string) string {
		return strings.Join(strings.FieldsFunc(s, func(r rune) bool { return strings.ContainsRune("-.0123456789", r) }), "-")
	}
	unpunctuated := strings.NewReplacer(".", "", "-", "").Replace
	if family(name) == family(near) && unpunctuated(name) != unpunctuated(near) {
		return ""
	}
	return near
}

func (c *Config) priced(m Model) bool {
	_, own := c.Prices[m.String()]
	return own || slices.Contains(catalogue(m.Provider), m.Name)
}
