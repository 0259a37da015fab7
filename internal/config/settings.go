package config

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"time"

	"bungyo/internal/access"
	"bungyo/internal/base/text"
	"bungyo/internal/llm/catalogue"
)

// A kind is the shape of a value.
type kind int

const (
	scalar kind = iota
	toggle
	list
	commands // a list whose items may hold commas
	pairs    // names, each with a value
)

// A setting is defined once. Its flag is its key with hyphens, and its variable
// is its key in capitals after BUNGYO_.
type setting struct {
	key, preset, help string
	project           rule
	value
}

// A value moves a setting between text and its place in one Config.
type value struct {
	kind   kind
	set    func(entry) error
	show   func() string
	amount func() float64 // of a limit
}

// settings returns the table of all settings, whose values are those of c.
func (c *Config) settings() []setting {
	usualOrchestrator, usualImplementer := catalogue.Defaults().Models()
	return slices.Concat([]setting{
		{"pair", "", "choose all the models by `name`: latest, or anthropic or openai for one vendor", usersModels, value{set: c.setPair}},
		{"orchestrator", usualOrchestrator.ID(), "`model` that designs and reviews, as provider/name[:effort]", usersModels,
			c.modelValue(orchestrator)},
		{"orchestrator_effort", "high", "the orchestrator's `effort`", anyValue, c.effortValue(orchestrator)},
		{"implementer", usualImplementer.ID(), "`model` that writes the code", usersModels, c.modelValue(implementer)},
		{"implementer_effort", "medium", "the implementer's `effort`", anyValue, c.effortValue(implementer)},
		{"scout", auto, "`model` that explores; auto is the implementer's", usersModels, c.modelValue(scout)},
		{"scout_effort", "low", "the scout's `effort`", anyValue, c.effortValue(scout)},
		{
			"stronger",
			auto,
			"`model` for a brief too hard for the implementer, or none; auto is a step up at the same provider",
			usersModels,
			c.modelValue(stronger),
		},
		{"stronger_effort", "medium", "the stronger model's `effort`", anyValue, c.effortValue(stronger)},
		{"fallback", auto, "`model` that answers when the orchestrator's refuses, or none", usersModels, c.modelValue(fallback)},
		{"no_scout", "false", "do not scout ahead of each request", anyValue, toggleValue(&c.NoScout)},
		{"batch", "false", "pay half and wait longer: use batch and flex processing", anyValue, toggleValue(&c.Batch)},
		{"fast", "false", "pay double for the cheap model and wait less: use its fast tier", onlyOff, toggleValue(&c.Fast)},

		{"budget", "10", "stop at this many `dollars`", noHigher, limit(&c.BudgetUSD, parseBudget, formatDollars)},
		{"budget_tokens", "10000000", "stop at this many `tokens` on models with no price", noHigher,
			limit(&c.BudgetTokens, parseCount, strconv.Itoa)},
		{"max_rounds", "12", "`number` of edit-and-check rounds before a brief counts as stuck", noHigher,
			limit(&c.MaxRounds, parseCount, strconv.Itoa)},
		{"command_timeout", "10m", "stop a command after this `duration`", noHigher,
			limit(&c.CommandTimeout, parseDuration, time.Duration.String)},

		{"checks", "", "a `command` that every brief must also pass", anyValue, growingList(commands, &c.Checks, parseText)},
		{"confirm", "false", "show each accepted diff and ask before it lands", onlyOn, toggleValue(&c.ConfirmLand)},
	}, c.accessSettings(), []setting{
		{"hide", "", "`globs` of files that no model, command or tool may read", anyValue, growingList(list, &c.Hide, c.parseGlob)},
		{"sandbox_tier", auto, "strongest sandbox `tier` to use: auto, full, reduced or none", usersOnly,
			field(scalar, &c.SandboxTier, parseTier, func(tier string) string { return cmp.Or(tier, auto) })},
		{"sandbox_read", "", "more `directories` that commands may read", usersOnly, listValue(&c.SandboxRead, c.parseDirectory)},
		{"sandbox_env", "", "`variables` to pass to commands although they look like credentials", usersOnly,
			listValue(&c.SandboxEnv, parseVariable)},
	})
}

func (s setting) flag() string { return strings.ReplaceAll(s.key, "_", "-") }

// Keys returns the keys of all settings.
func Keys() (keys []string) {
	for _, s := range new(Config).settings() {
		keys = append(keys, s.key)
	}
	return keys
}

// accessSettings returns a setting for each kind of access.
func (c *Config) accessSettings() (all []setting) {
	for _, kind := range access.Kinds() {
		s := setting{key: string(kind.Setting), help: kind.Help, project: onlyOff, value: value{kind: list}}
		s.show = func() string { return cmp.Or(strings.Join(c.Allow[kind.Setting], ", "), s.preset) }
		parse := func(e entry) ([]string, error) { return parseList(e, kind.Parse) }
		if kind.IsToggle() {
			s.kind = toggle
			s.preset = "false"
			parse = parseAccessToggle
		}
		s.set = func(e entry) (err error) {
			c.Allow[kind.Setting], err = parse(e)
			return err
		}
		all = append(all, s)
	}
	return all
}

func parseAccessToggle(e entry) ([]string, error) {
	if on, err := parseToggle(e.text); !on {
		return nil, err
	}
	return []string{access.On}, nil
}

func field[T any](k kind, place *T, parse func(string) (T, error), format func(T) string) value {
	set := func(e entry) (err error) {
		*place, err = parse(e.text)
		return err
	}
	return value{kind: k, set: set, show: func() string { return format(*place) }}
}

func toggleValue(place *bool) value { return field(toggle, place, parseToggle, strconv.FormatBool) }

func limit[T int | float64 | time.Duration](place *T, parse func(string) (T, error), format func(T) string) value {
	v := field(scalar, place, parse, format)
	v.amount = func() float64 { return float64(*place) }
	return v
}

func listValue(place *[]string, parse func(string) (string, error)) value {
	set := func(e entry) (err error) {
		*place, err = parseList(e, parse)
		return err
	}
	return value{kind: list, set: set, show: func() string { return strings.Join(*place, ", ") }}
}

// growingList adds each layer's items to those before it, so that no layer can drop what another checks or hides.
func growingList(k kind, place *[]string, parse func(string) (string, error)) value {
	set := func(e entry) error {
		if k == commands && e.list == nil {
			e.list = []string{e.text}
		}
		items, err := parseList(e, parse)
		*place = text.Union(*place, items)
		return err
	}
	return value{kind: k, set: set, show: listValue(place, parse).show}
}
