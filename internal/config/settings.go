package config

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"bungyo/internal/base/text"
	"bungyo/internal/llm/catalogue"
)

const sourceDefault = "default"

type kind int

const (
	scalar kind = iota
	toggle
	list
	commands // a list whose items may hold commas
)

// A setting is defined once. Its flag is its key with hyphens, and its variable
// is its key in capitals after BUNGYO_.
type setting struct {
	key, preset, help string
	project           rule // nil if a project may not set it at all
	value
}

// A value moves a setting between text and its place in a Config.
type value struct {
	kind kind
	set  func(*Config, entry) error
	show func(*Config) string
}

var settings = sync.OnceValue(func() []setting {
	defaultOrchestrator, defaultImplementer := catalogue.Defaults().Models()
	return slices.Concat([]setting{
		{"pair", "", "choose all the models by `name`: latest, or anthropic or openai for one vendor", usersModels, value{set: setPair}},
		{
			"orchestrator",
			defaultOrchestrator.ID(),
			"`model` that designs and reviews, as provider/name[:effort]",
			usersModels,
			modelValue(orchestrator),
		},
		{"orchestrator_effort", "high", "the orchestrator's `effort`", anyValue, effortValue(orchestrator)},
		{"implementer", defaultImplementer.ID(), "`model` that writes the code", usersModels, modelValue(implementer)},
		{"implementer_effort", "medium", "the implementer's `effort`", anyValue, effortValue(implementer)},
		{"scout", auto, "`model` that explores; auto is the implementer's", usersModels, modelValue(scout)},
		{"scout_effort", "low", "the scout's `effort`", anyValue, effortValue(scout)},
		{
			"stronger",
			auto,
			"`model` for a brief too hard for the implementer, or none; auto is a step up at the same provider",
			usersModels,
			modelValue(stronger),
		},
		{"stronger_effort", "medium", "the stronger model's `effort`", anyValue, effortValue(stronger)},
		{"fallback", auto, "`model` that answers when the orchestrator's refuses, or none", usersModels,
			value{set: setFallback, show: func(c *Config) string { return cmp.Or(c.Fallback, auto) }}},
		{"no_scout", "false", "do not scout ahead of each request", anyValue,
			field(toggle, func(c *Config) *bool { return &c.AutoScout }, parseOpposite, func(b bool) string { return strconv.FormatBool(!b) })},
		{"batch", "false", "pay half and wait longer: use batch and flex processing", anyValue,
			toggleValue(func(c *Config) *bool { return &c.Batch })},
		{"fast", "false", "pay double for the cheap model and wait less: use its fast tier", onlyTo(false, fast), toggleValue(fast)},

		{"budget", "10", "stop at this many `dollars`", noHigher(budget),
			field(scalar, budget, parseBudget, formatDollars)},
		{"budget_tokens", "10000000", "stop at this many `tokens` on models with no price", noHigher(budgetTokens),
			field(scalar, budgetTokens, parseCount, strconv.Itoa)},
		{"max_rounds", "12", "`number` of edit-and-check rounds before a brief counts as stuck", noHigher(maxRounds),
			field(scalar, maxRounds, parseCount, strconv.Itoa)},
		{"command_timeout", "10m", "stop a command after this `duration`", noHigher(commandTimeout),
			field(scalar, commandTimeout, parseDuration, time.Duration.String)},

		{"checks", "", "a `command` that every brief must also pass", anyValue,
			growingList(commands, func(c *Config) *[]string { return &c.Checks }, func(_ *Config, s string) (string, error) { return s, nil })},

		{"confirm", "false", "show each accepted diff and ask before it lands", onlyTo(true, confirm), toggleValue(confirm)},
	}, accessSettings(), []setting{
		{"hide", "", "`globs` of files that no model, command or tool may read", anyValue,
			growingList(list, func(c *Config) *[]string { return &c.Hide }, (*Config).parseGlob)},
		{"sandbox_tier", auto, "strongest sandbox `tier` to use: auto, full, reduced or none", nil,
			field(scalar, func(c *Config) *string { return &c.SandboxTier }, parseTier, func(s string) string { return cmp.Or(s, auto) })},
		{"sandbox_read", "", "more `directories` that commands may read", nil,
			listValue(func(c *Config) *[]string { return &c.SandboxRead }, (*Config).parseDirectory)},
		{"sandbox_env", "", "`variables` to pass to commands although they look like credentials", nil,
			listValue(func(c *Config) *[]string { return &c.SandboxEnv }, func(_ *Config, s string) (string, error) { return parseVariable(s) })},
	})
})

func budget(c *Config) *float64               { return &c.BudgetUSD }
func budgetTokens(c *Config) *int             { return &c.BudgetTokens }
func maxRounds(c *Config) *int                { return &c.MaxRounds }
func commandTimeout(c *Config) *time.Duration { return &c.CommandTimeout }
func fast(c *Config) *bool                    { return &c.Fast }
func confirm(c *Config) *bool                 { return &c.ConfirmLand }

func (s setting) flag() string     { return strings.ReplaceAll(s.key, "_", "-") }
func (s setting) variable() string { return variablePrefix + strings.ToUpper(s.key) }

// Keys returns the keys of all settings.
func Keys() []string {
	var keys []string
	for _, s := range settings() {
		keys = append(keys, s.key)
	}
	return keys
}

func settingIndex(key string) int {
	return slices.IndexFunc(settings(), func(s setting) bool { return s.key == key })
}

func lookup(e entry) (setting, error) {
	if i := settingIndex(e.key()); i >= 0 {
		return settings()[i], nil
	}
	hint := text.Suggest(e.key(), Keys())
	if hint == "" && len(e.path) > 1 {
		hint = cmp.Or(text.Suggest(e.path[0], []string{providersTable, pricesTable}), misplaced(e))
	}
	return setting{}, fmt.Errorf("unknown setting%s", cmp.Or(hint, "; `bungyo config` lists them all"))
}

// misplaced explains a setting that was written under a [heading], which TOML makes part of its key.
func misplaced(e entry) string {
	if key := canonical(e.path[len(e.path)-1]); settingIndex(key) >= 0 {
		return fmt.Sprintf("; move %s above the first [heading] of the file", key)
	}
	return ""
}

func defaults() []entry {
	var entries []entry
	for _, s := range settings() {
		if s.preset != "" {
			entries = append(entries, entry{path: []string{s.key}, text: s.preset, source: sourceDefault})
		}
	}
	return entries
}

func field[T any](k kind, place func(*Config) *T, parse func(string) (T, error), format func(T) string) value {
	return value{
		kind: k,
		set: func(c *Config, e entry) (err error) {
			*place(c), err = parse(e.text)
			return err
		},
		show: func(c *Config) string { return format(*place(c)) },
	}
}

func toggleValue(place func(*Config) *bool) value {
	return field(toggle, place, parseToggle, strconv.FormatBool)
}

func listValue(place func(*Config) *[]string, parse func(*Config, string) (string, error)) value {
	return value{
		kind: list,
		set: func(c *Config, e entry) (err error) {
			*place(c), err = parseList(e, func(item string) (string, error) { return parse(c, item) })
			return err
		},
		show: func(c *Config) string { return strings.Join(*place(c), ", ") },
	}
}

// growingList adds each layer's items to those before it, so that no layer can drop what another checks or hides.
func growingList(k kind, place func(*Config) *[]string, parse func(*Config, string) (string, error)) value {
	v := listValue(place, parse)
	return value{kind: k, show: v.show, set: func(c *Config, e entry) error {
		if k == commands && e.list == nil {
			e.list = []string{e.text}
		}
		earlier := *place(c)
		err := v.set(c, e)
		*place(c) = text.Union(earlier, *place(c))
		return err
	}}
}

// parseList reads an array, or a text with commas between its items.
func parseList(e entry, parse func(string) (string, error)) (all []string, err error) {
	items := e.list
	if items == nil {
		items = strings.Split(e.text, ",")
	}
	for _, item := range items {
		if item = strings.TrimSpace(item); item == "" {
			continue
		}
		parsed, err := parse(item)
		if err != nil {
			return nil, err
		}
		all = append(all, parsed)
	}
	return all, nil
}
