package config_test

import (
	"path"
	"slices"
	"testing"

	"bungyo/internal/config"
	"bungyo/internal/ledger"
	"bungyo/internal/llm"
)

func TestEveryWellKnownModelHasAPriceAndTraits(t *testing.T) {
	wires := map[string]llm.Wire{"anthropic": llm.Anthropic, "openai": llm.Responses}
	for provider, names := range config.WellKnown {
		for _, name := range names {
			if _, priced := ledger.NewPrices(nil).Rate(provider, name); !priced {
				t.Errorf("%s has no list price", name)
			}
			if !llm.TraitsOf(wires[provider], name).Known {
				t.Errorf("%s has no traits", name)
			}
		}
	}
}

func TestEveryModelThatIsChosenForTheUserIsWellKnown(t *testing.T) {
	var chosen []string
	for _, pair := range config.Pairs {
		chosen = append(chosen, pair[:]...)
	}
	for from, to := range config.StepUp {
		chosen = append(chosen, from, to)
	}
	known := slices.Concat(config.WellKnown["anthropic"], config.WellKnown["openai"])
	for _, name := range chosen {
		if !slices.Contains(known, path.Base(name)) {
			t.Errorf("%s is not well known", name)
		}
	}
}
