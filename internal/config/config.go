// Package config reads bungyo's settings: flags, then the environment, then the
// project's bungyo.toml, then the user's config.toml.
//
// It guarantees that every value it returns is valid, that a key is paired only
// with the address the user gave for it, and that a repository can tighten the
// user's settings but never loosen them. It reads no file of the repository but
// bungyo.toml, .mcp.json and Claude Code's settings. Whether a key works and a model exists is left to the provider.
package config

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/spf13/pflag"

	"bungyo/internal/access"
	"bungyo/internal/base/envvar"
	"bungyo/internal/event"
)

// Config holds the settings in force.
type Config struct {
	Orchestrator, Implementer, Scout Model
	Stronger                         Model  // the zero Model if there is none
	Fallback                         string // a model name at the orchestrator's provider; "" is the model's default, "none" turns it off
	NoScout                          bool

	BudgetUSD      float64
	BudgetTokens   int // the cap on models with no price
	Batch          bool
	Fast           bool
	ConfirmLand    bool
	MaxRounds      int
	CommandTimeout time.Duration

	SandboxTier             string // "" is the best available
	SandboxRead, SandboxEnv []string

	// Allow is what the user's own settings allow. Asked is what the project's files ask for beyond that.
	Allow access.Entries
	Asked []access.Wish

	// Checks are commands that every brief must also pass.
	Checks []string
	// Hide and DeniedReads are globs, absolute or relative to the repository's root. DeniedReads are Claude Code's.
	Hide, DeniedReads []string

	Providers map[string]Provider
	Prices    map[string]Price // by provider/name
	// MCP has the user's servers, and the repository's, which may start only once their grants are allowed.
	MCP []MCPServer

	ConfigDir, StateDir, CacheDir string

	// Warnings names the settings of the project's files that were ignored, and why.
	Warnings []string

	root       string // of the project, or ""
	env        envvar.Map
	userText   []byte            // of the user's file
	given      [roleCount]Model  // as they were written, which may be auto or none
	efforts    [roleCount]string // for a model that is given without an effort
	sources    map[string]string // by key
	priceLines []Setting
	choices    []Choice
}

// Load reads all settings. projectRoot may be "" and flags nil.
func Load(projectRoot string, environ []string, flags *pflag.FlagSet) (*Config, error) {
	return load(projectRoot, environ, flags, nil)
}

// load reads the settings as they would be after changes to the user's file.
func load(projectRoot string, environ []string, flags *pflag.FlagSet, changes []change) (*Config, error) {
	c := &Config{root: projectRoot, env: envvar.Parse(environ), Prices: map[string]Price{}}
	for name, value := range c.env {
		c.env[name] = strings.TrimSpace(value)
	}
	if err := cmp.Or(c.findDirs(), c.readDenials()); err != nil {
		return nil, err
	}
	user, err := c.readUserFile(changes)
	if err != nil {
		return nil, err
	}
	if user, err = c.takeUsersTables(user); err != nil {
		return nil, err
	}
	variables, err := c.variableEntries()
	if err != nil {
		return nil, err
	}
	given := c.flagEntries(flags)

	// The project's file is judged against what the user would have without it.
	if c, err = c.with(c.defaultEntries(), user, variables, given); err != nil || projectRoot == "" {
		return c, err
	}
	project, err := c.readProject()
	if err != nil {
		return nil, err
	}
	// These lists grow again, so that their items are in the order of the layers.
	c.Checks = nil
	c.Hide = nil
	return c.with(user, project, variables, given)
}

// UserFile is the path of the user's configuration, which need not exist.
func (c *Config) UserFile() string { return filepath.Join(c.ConfigDir, "config.toml") }

// NoSandbox reports whether the user has chosen to run commands unconfined.
func (c *Config) NoSandbox() bool { return len(c.Allow[event.AccessUnconfined]) > 0 }

// with returns a copy of c with the layers applied, the weakest first.
func (c *Config) with(layers ...[]entry) (*Config, error) {
	next := *c
	next.sources = map[string]string{}
	next.Allow = access.Entries{}
	maps.Copy(next.sources, c.sources)
	maps.Copy(next.Allow, c.Allow)
	settings, keys := next.settings(), Keys()
	// The table's order lets a model override the pair beside it, and an effort the model's.
	byRow := func(a, b entry) int { return slices.Index(keys, a.key()) - slices.Index(keys, b.key()) }
	for _, layer := range layers {
		for _, e := range slices.SortedStableFunc(slices.Values(layer), byRow) {
			row := slices.Index(keys, e.key())
			if row < 0 {
				return nil, e.unknown(e.key(), keys)
			}
			if err := next.apply(settings[row], e); err != nil {
				return nil, e.wrapError(err)
			}
		}
	}
	next.deriveModels()
	return &next, nil
}

func (c *Config) apply(s setting, e entry) error {
	if takesList := s.kind == list || s.kind == commands; e.list != nil && !takesList {
		return errors.New("takes one value, not a list")
	}
	c.sources[s.key] = e.source
	c.remember(e)
	return s.set(e)
}

func (c *Config) findDirs() (err error) {
	find := func(variable, usual string) string {
		for _, dir := range []string{c.env[variable], filepath.Join(c.env["HOME"], usual)} {
			if filepath.IsAbs(dir) { // a relative one would lie in the repository, which could then pose as the user
				return filepath.Join(dir, "bungyo")
			}
		}
		err = fmt.Errorf("bungyo has nowhere to keep its files; set HOME or %s to an absolute path", variable)
		return ""
	}
	c.ConfigDir = find("XDG_CONFIG_HOME", ".config")
	c.StateDir = find("XDG_STATE_HOME", ".local/state")
	c.CacheDir = find("XDG_CACHE_HOME", ".cache")
	return err
}
