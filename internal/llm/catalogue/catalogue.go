// Package catalogue holds all that bungyo knows about particular models: limits, efforts, prices, fallbacks,
// step-ups, aliases and default roles.
//
// The facts are in models.json, with their date and sources. The file is parsed on first use. Callers must not
// change the slices and maps that they get. Adjusting traits to a wire format is left to package llm, and a user's
// own prices to package ledger.
package catalogue

import (
	_ "embed" // for models.json
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"sync"
)

//go:embed models.json
var modelsJSON []byte

// contents is the layout of models.json.
type contents struct {
	Date     string            `json:"date"`
	Sources  []string          `json:"sources"`
	Efforts  []string          `json:"efforts"`
	Billing  Billing           `json:"billing"`
	Defaults Pair              `json:"defaults"`
	Pairs    map[string]Pair   `json:"pairs"`
	StepUps  map[string]string `json:"step_ups"`
	Families []family          `json:"families"`
	Unknown  Traits            `json:"unknown"` // of a model that is in no family
	Models   []Model           `json:"models"`
}

// A family gives cautious traits to the unlisted models whose names start with one of its prefixes.
type family struct {
	Vendor   string   `json:"vendor"`
	Prefixes []string `json:"prefixes"`
	Traits   Traits   `json:"traits"`
}

var load = sync.OnceValue(func() *contents {
	var c contents
	if err := json.Unmarshal(modelsJSON, &c); err != nil {
		panic("catalogue: models.json: " + err.Error())
	}
	for i := range c.Models {
		c.Models[i].Traits.Known = true
	}
	c.Pairs["default"] = c.Defaults
	return &c
})

// Date returns the day, as YYYY-MM-DD, on which the facts were gathered.
func Date() string { return load().Date }

// Efforts returns every reasoning effort, the lowest first.
func Efforts() []string { return load().Efforts }

// Sources says where the facts are from.
func Sources() []string { return load().Sources }

// BillingRules returns the billing rules that hold for all models.
func BillingRules() Billing { return load().Billing }

// Models returns every listed model.
func Models() []Model { return load().Models }

// Names returns the names of a vendor's models, without aliases.
func Names(vendor string) []string {
	var names []string
	for _, m := range Models() {
		if m.Vendor == vendor {
			names = append(names, m.Name)
		}
	}
	return names
}

// Find returns the model with exactly this name or alias.
func Find(name string) (Model, bool) {
	for _, m := range Models() {
		if m.Name == name || slices.Contains(m.Aliases, name) {
			return m, true
		}
	}
	return Model{}, false
}

// TraitsOf describes a model at its own vendor's API. An unlisted model gets a cautious guess.
func TraitsOf(name string) Traits {
	if m, ok := Find(name); ok {
		return m.Traits
	}
	return familyOf(name).Traits
}

// VendorOf returns the vendor whose models have names like this one, or "".
func VendorOf(name string) string { return familyOf(name).Vendor }

func familyOf(name string) family {
	for _, f := range load().Families {
		if slices.ContainsFunc(f.Prefixes, func(prefix string) bool { return strings.HasPrefix(name, prefix) }) {
			return f
		}
	}
	return family{Traits: load().Unknown}
}

// HighestRate returns the most that any of a vendor's models costs for each kind of token. For "" it looks at
// all vendors.
func HighestRate(vendor string) (top Rate) {
	for _, m := range Models() {
		if vendor == "" || m.Vendor == vendor {
			top.Input = max(top.Input, m.Rate.Input)
			top.Output = max(top.Output, m.Rate.Output)
			top.CacheRead = max(top.CacheRead, m.Rate.CacheRead)
			top.WriteShort = max(top.WriteShort, m.Rate.WriteShort)
			top.WriteLong = max(top.WriteLong, m.Rate.WriteLong)
		}
	}
	return top
}

// StepUp returns the next stronger model after a cheap one, as the same provider names it.
func StepUp(id string) (stronger string, ok bool) {
	stronger = Sibling(id, load().StepUps[Canonical(id)])
	return stronger, stronger != ""
}

// A Pair names the models for the two main roles.
type Pair struct {
	Orchestrator string `json:"orchestrator"`
	Implementer  string `json:"implementer"`
}

// Models returns the pair's entries in the catalogue.
func (p Pair) Models() (orchestrator, implementer Model) {
	orchestrator, _ = Find(p.Orchestrator) // a test makes sure that both are listed
	implementer, _ = Find(p.Implementer)
	return orchestrator, implementer
}

// Defaults returns the pair for a user who chooses no model.
func Defaults() Pair { return load().Defaults }

// PairNames returns the values that the pair setting takes, in order.
func PairNames() []string { return slices.Sorted(maps.Keys(load().Pairs)) }

// PairNamed returns one of the pairs in [PairNames]. The prices in each are at least 15 times apart, so that
// delegating saves money.
func PairNamed(name string) Pair { return load().Pairs[name] }

// FindShort returns the model that a part of a name stands for, such as "opus" or "fable-5": the newest whose name
// ends so, or else the newest that has it in the middle. A part that several vendors use stands for none.
func FindShort(part string) (Model, bool) {
	var ending, holding Model
	for _, m := range Models() { // each family is listed from old to new
		if !strings.Contains("-"+m.Name+"-", "-"+part+"-") {
			continue
		}
		if holding.Name != "" && holding.Vendor != m.Vendor {
			return Model{}, false
		}
		holding = m
		if strings.HasSuffix(m.Name, part) {
			ending = m
		}
	}
	if ending.Name != "" {
		return ending, true
	}
	return holding, holding.Name != ""
}
