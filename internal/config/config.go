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
)

// Config holds the settings in force.
type Config struct {
	Orchestrator, Implementer, Scout Model
	Stronger                         Model  // the zero Model if there is none
	Fallback                         string // a model name at the orchestrator's provider; "" is the model's default, "none" turns it off
	AutoScout                        bool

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

	// Warnings names the settings of the project's file that were ignored, and why.
	Warnings []string

	home          string
	path          string            // the PATH variable
	follows       [roleCount]bool   // the role's model is derived from the implementer's
	efforts       [roleCount]string // for a model that is given without an effort
	effortSources [roleCount]string // of those efforts
	fallback      Model
	sources       map[string]string // by key
	choices       []Choice
	personal      personalFiles
}

// An entry is one setting as somebody wrote it.
type entry struct {
	path   []string // the parts of its key, as written
	text   string
	list   []string // not nil if the value is an array
	source string   // a flag, a variable, or a file and line
	place  place    // in its file
}

func (e entry) key() string { return canonical(strings.Join(e.path, ".")) }

// canonical returns a key in lower case, with underscores in place of a flag's hyphens.
func canonical(key string) string {
	return strings.ReplaceAll(strings.ToLower(strings.TrimSpace(key)), "-", "_")
}

// Load reads all settings. projectRoot may be "" and flags nil.
func Load(projectRoot string, environ []string, flags *pflag.FlagSet) (*Config, error) {
	return load(projectRoot, environ, flags, readUserFile)
}

func load(projectRoot string, environ []string, flags *pflag.FlagSet, readUser func(path string) ([]entry, error)) (*Config, error) {
	env := parseEnviron(environ)
	base := Config{home: env["HOME"], path: env["PATH"], sources: map[string]string{}}
	base.personal = findPersonalFiles(projectRoot, env)
	if err := base.findDirs(env); err != nil {
		return nil, err
	}
	if err := base.readDenials(projectRoot, env); err != nil {
		return nil, err
	}
	user, err := readUser(base.UserFile())
	if err != nil {
		return nil, err
	}
	if user, err = base.applyTables(user, env); err != nil {
		return nil, err
	}
	if user, err = base.takeMCP(user, ""); err != nil {
		return nil, err
	}
	variables, err := env.entries()
	if err != nil {
		return nil, err
	}
	given := flagEntries(flags)

	// The project's file is judged against what the user would have without it.
	own, err := base.with(defaults(), user, variables, given)
	if err != nil || projectRoot == "" {
		return own, err
	}
	project, warnings, err := own.filterProject(projectRoot)
	if err != nil {
		return nil, err
	}
	project, own.Asked, err = own.splitAsked(project)
	if err != nil {
		return nil, err
	}
	own.Warnings = slices.Concat(warnings, base.Warnings)
	if project, err = own.takeMCP(project, ProjectFile); err != nil {
		return nil, err
	}
	own.readMCPFile(projectRoot)
	if len(project) == 0 {
		return own, nil
	}
	base.Warnings = own.Warnings
	base.Asked = own.Asked
	base.MCP = own.MCP
	return base.with(defaults(), user, project, variables, given)
}

// UserFile is the path of the user's configuration, which need not exist.
func (c *Config) UserFile() string { return filepath.Join(c.ConfigDir, "config.toml") }

// with returns a copy of c with the layers applied, the weakest first.
func (c *Config) with(layers ...[]entry) (*Config, error) {
	next := *c
	next.sources = map[string]string{}
	maps.Copy(next.sources, c.sources)
	for _, layer := range layers {
		// The table's order lets a model override the pair beside it, and an effort the model's.
		ordered := slices.SortedStableFunc(slices.Values(layer), func(a, b entry) int {
			return cmp.Compare(settingIndex(a.key()), settingIndex(b.key()))
		})
		for _, e := range ordered {
			if err := next.apply(e); err != nil {
				return nil, e.wrapError(err)
			}
		}
	}
	next.deriveModels()
	return &next, nil
}

func (c *Config) apply(e entry) error {
	s, err := lookup(e)
	if err != nil {
		return err
	}
	if e.list != nil && s.kind != list && s.kind != commands {
		return errors.New("takes one value, not a list")
	}
	c.sources[s.key] = e.source
	c.remember(e)
	return s.set(c, e)
}

func (c *Config) findDirs(env environment) error {
	for _, d := range []struct {
		dir             *string
		variable, usual string
	}{
		{&c.ConfigDir, "XDG_CONFIG_HOME", ".config"},
		{&c.StateDir, "XDG_STATE_HOME", ".local/state"},
		{&c.CacheDir, "XDG_CACHE_HOME", ".cache"},
	} {
		// A relative directory would lie in the repository, which could then pose as the user.
		switch {
		case filepath.IsAbs(env[d.variable]):
			*d.dir = filepath.Join(env[d.variable], "bungyo")
		case filepath.IsAbs(c.home):
			*d.dir = filepath.Join(c.home, d.usual, "bungyo")
		default:
			return fmt.Errorf("bungyo has nowhere to keep its files; set HOME or %s to an absolute path", d.variable)
		}
	}
	return nil
}

// A Setting is one line of `bungyo config`.
type Setting struct {
	Key    string `json:"key"`
	Value  string `json:"value"` // secrets are masked
	Source string `json:"source"`
}

// Settings lists every setting in force and where it came from.
func (c *Config) Settings() []Setting {
	var all []Setting
	add := func(key, value string) {
		all = append(all, Setting{key, value, c.sourceOf(key)})
	}
	for _, s := range settings() {
		if s.show != nil {
			add(s.key, s.show(c))
		}
	}
	c.showProviders(add)
	c.showPrices(add)
	return append(all, c.mcpSettings()...)
}

// sourceOf says where a setting's value came from. An effort may have come with its model, as in NAME:high.
func (c *Config) sourceOf(key string) string {
	for r, name := range roleNames {
		effort := c.model(role(r)).Effort
		if key == name+"_effort" && effort != "" && effort != c.efforts[r] {
			return c.sources[name]
		}
	}
	return cmp.Or(c.sources[key], sourceDefault)
}

// FallbackOr returns the model that answers when the orchestrator's refuses, or "", given that model's usual one.
func (c *Config) FallbackOr(usual string) string {
	fallback := cmp.Or(c.Fallback, usual)
	if fallback == "none" || fallback == c.Orchestrator.Name {
		return ""
	}
	return fallback
}
