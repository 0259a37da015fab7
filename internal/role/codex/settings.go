package codex

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"golang.org/x/text/encoding/unicode"

	"bungyo/internal/base/envvar"
	"bungyo/internal/sandbox"
)

// settings are what bungyo must know of the user's own Codex configuration.
type settings struct {
	Provider  string `toml:"model_provider"`
	Tier      string `toml:"service_tier"`
	Providers map[string]struct {
		Key       string            `toml:"env_key"`
		Headers   map[string]string `toml:"env_http_headers"`
		UsesLogin bool              `toml:"requires_openai_auth"`
	} `toml:"model_providers"`
	Servers     map[string]struct{} `toml:"mcp_servers"`
	Environment struct {
		Exclude []string `toml:"exclude"`
	} `toml:"shell_environment_policy"`
}

func (c *CLI) readSettings() (s settings, err error) {
	for _, dir := range []string{"/etc/codex", cmp.Or(c.getenv("CODEX_HOME"), filepath.Join(c.getenv("HOME"), ".codex"))} {
		path := filepath.Join(dir, "config.toml")
		data, err := os.ReadFile(path)
		if err == nil {
			data, err = unicode.UTF8BOM.NewDecoder().Bytes(data)
		}
		if err == nil {
			err = toml.Unmarshal(data, &s)
		}
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return s, fmt.Errorf("reading the Codex CLI's settings in %s: %w", path, err)
		}
	}
	return s, nil
}

// credentials names the variables that Codex needs to reach its provider and its keyring.
func (s settings) credentials() []string {
	names := []string{
		"CODEX_API_KEY", "CODEX_ACCESS_TOKEN", "DBUS_SESSION_BUS_ADDRESS",
		"HTTPS_PROXY", "HTTP_PROXY", "ALL_PROXY", "https_proxy", "http_proxy", "all_proxy",
	}
	if provider := s.Providers[s.Provider]; provider.Key != "" {
		names = append(names, provider.Key)
	}
	return append(names, slices.Sorted(maps.Values(s.Providers[s.Provider].Headers))...)
}

// environment returns the user's, without what belongs to the orchestrator or to the
// client, and with no provider's key but those that are needed. Anthropic's never is.
func (c *CLI) environment(needed []string) []string {
	return envvar.Without(c.Env, func(name string) bool {
		for _, p := range c.Config.Providers {
			if p.KeyEnv == name && (p.Name == "anthropic" || !slices.Contains(needed, name)) {
				return true
			}
		}
		return strings.HasPrefix(name, "ANTHROPIC_") || strings.HasPrefix(name, "CLAUDE")
	})
}

func (c *CLI) getenv(name string) string { return envvar.Get(c.environment([]string{name}), name) }

// cacheDir is Go's build cache for Codex's commands, which cannot write the user's.
func (c *CLI) cacheDir() string { return filepath.Join(c.Config.CacheDir, "codex", c.Repo.ID()) }

// confinement returns the flags that hold Codex to its copy, whatever else is configured.
func (c *CLI) confinement(in *installation, view sandbox.View, writes bool) []string {
	s, dir := in.settings, view.Copy
	overrides := []string{
		`approval_policy="never"`,
		// Codex loads nothing from the .codex directory of an untrusted project.
		fmt.Sprintf(`projects={%s={trust_level="untrusted"}}`, literal(dir)),
		// A profile could export the keys again.
		`allow_login_shell=false`,
		`features.shell_snapshot=false`,
		`shell_environment_policy.experimental_use_profile=false`,
		`shell_environment_policy.exclude=` + literal(append(s.credentials(), s.Environment.Exclude...)),
		`shell_environment_policy.set.GOCACHE=` + literal(c.cacheDir()),
		// All these act outside the sandbox.
		`web_search="disabled"`,
		`notify=[]`,
		`features.apps=false`,
		`features.plugins=false`,
		`features.hooks=false`,
		`features.browser_use=false`,
		`features.computer_use=false`,
		`features.image_generation=false`,
		// These spend tokens that bungyo would not see, or on what the pack already holds.
		`features.multi_agent=false`,
		`features.multi_agent_v2=false`,
		`features.memories=false`,
		`features.unbounded_connection_retries=false`,
		`project_doc_max_bytes=0`,
		`skills.include_instructions=false`,
	}
	var servers []string // one of them may be bungyo itself
	for _, name := range slices.Sorted(maps.Keys(s.Servers)) {
		servers = append(servers, literal(name)+"={enabled=false}")
	}
	overrides = append(overrides, "mcp_servers={"+strings.Join(servers, ",")+"}")
	overrides = append(overrides, c.permissions(in.program, view, writes)...)
	args := []string{"--ignore-rules", "-C", dir}
	for _, override := range overrides {
		args = append(args, "-c", override)
	}
	return args
}

// literal writes a value as TOML, whose strings and arrays take JSON's.
func literal[T string | []string](value T) string {
	data, _ := json.Marshal(value) // strings always encode
	return string(data)
}
