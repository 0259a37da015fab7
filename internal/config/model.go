package config

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode"

	"github.com/agnivade/levenshtein"

	"bungyo/internal/base/text"
	"bungyo/internal/llm/catalogue"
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

// listedModels returns the models of the catalogue that a provider serves under their own names.
func listedModels(provider string) []string {
	if provider == Codex {
		return catalogue.Names(openai)
	}
	return catalogue.Names(provider)
}

var errUnknownProvider = errors.New("you have not set up the provider")

// ParseModel reads provider/name[:effort], or a name from the catalogue alone. It never
// corrects a name: a likely typo is an error. Effort is "" unless given.
func (c *Config) ParseModel(spec string) (Model, error) {
	m, err := c.splitModel(spec)
	if err != nil || c.priced(m) {
		return m, err
	}
	if meant := misspelling(m.Name, listedModels(m.Provider)); meant != "" {
		const format = "unknown model %s; did you mean %s? (If it is a new model, give it a price in your config.toml)"
		return Model{}, fmt.Errorf(format, quote(m.Name), meant)
	}
	return m, nil
}

func (c *Config) splitModel(spec string) (Model, error) {
	provider, rest, qualified := strings.Cut(spec, "/")
	if !qualified {
		return bareModel(spec)
	}
	provider = text.Plain(provider)
	if _, ok := c.Providers[provider]; !ok {
		known := slices.Sorted(maps.Keys(c.Providers))
		remedy := "; use one of " + strings.Join(known, ", ") + ", or describe it under [providers.NAME] in your config.toml"
		return Model{}, fmt.Errorf("%w %s%s", errUnknownProvider, quote(provider), cmp.Or(text.Suggest(provider, known), remedy))
	}
	return modelAt(provider, rest)
}

func bareModel(spec string) (Model, error) {
	name, _, _ := strings.Cut(spec, ":")
	var names []string
	for _, listed := range catalogue.Models() {
		if listed.Name == text.Plain(name) {
			return modelAt(listed.Vendor, spec)
		}
		names = append(names, listed.Name)
	}
	hint := cmp.Or(text.Suggest(name, names), "; write it as provider/name, such as openai/gpt-5.6-luna or ollama/qwen3:8b")
	return Model{}, fmt.Errorf("unknown model %s%s", quote(spec), hint)
}

// modelAt reads name[:effort]. Many names hold a colon of their own, as in qwen3:8b.
func modelAt(provider, spec string) (Model, error) {
	m := Model{Provider: provider, Name: strings.TrimSpace(spec)}
	if i := strings.LastIndex(m.Name, ":"); i >= 0 {
		name, suffix := strings.TrimSpace(m.Name[:i]), m.Name[i+1:]
		effort, err := oneOf("effort", catalogue.Efforts()...)(suffix)
		switch {
		case provider == ollama && effort == "medium" && !strings.Contains(name, ":"):
			// Ollama uses this word as a size: phi3:medium is not phi3.
		case err == nil:
			m.Name = name
			m.Effort = effort
		case slices.Contains(listedModels(provider), text.Plain(name)):
			return Model{}, err
		}
	}
	if slices.Contains(listedModels(provider), text.Plain(m.Name)) {
		m.Name = text.Plain(m.Name)
	}
	if m.Name == "" || strings.HasPrefix(m.Name, "-") ||
		strings.ContainsFunc(m.Name, func(r rune) bool { return r == ' ' || !unicode.IsPrint(r) }) {
		return Model{}, fmt.Errorf("%s is not a model's name; write provider/name[:effort] with no spaces", quote(provider+"/"+spec))
	}
	return m, nil
}

// misspelling returns the known name that name is a typo for. Another version
// number is not a typo: vendors release models faster than the catalogue grows.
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
	_, listed := catalogue.Find(m.Name)
	listedOnCloud := listed && c.Providers[m.Provider].Platform != ""
	return own || listedOnCloud || slices.Contains(listedModels(m.Provider), m.Name)
}
