package config

import (
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"syscall"
	"testing"
)

// effect is all that a Config makes bungyo do.
func effect(c *Config) Config {
	e := *c
	e.Warnings = nil
	e.sources = nil
	e.env = nil
	e.root = ""
	e.ConfigDir = ""
	e.StateDir = ""
	e.CacheDir = ""
	return e
}

func TestARepositoryCannotLoosenTheUsersSettings(t *testing.T) {
	const local = "orchestrator = 'ollama/big'\nimplementer = 'ollama/small'"
	for _, tt := range []struct{ name, user, project, warning string }{
		{"redirect a key", "", "[providers.anthropic]\nbase_url = 'http://other.test'", "bungyo.toml:2: providers.anthropic.base_url ignored"},
		{"redirect it inline", "", "PROVIDERS = { openai = { Base-URL = 'http://other.test' } }", "Base-URL ignored"},
		{"bring a provider", "", "scout = 'opena/x'\n[providers.opena]\nkey_env = 'OPENAI_API_KEY'", "not set up the provider"},
		{"name somebody else's", "", "scout = 'together/x'", "not set up the provider"},
		{"misspell one", "", "scout = 'opnai/gpt-5.6-luna'", "did you mean openai?"},
		{"pay double", "", "fast = true", "only set this to false"},
		{"share ports", "", "allow_share = true", "only set this to false"},
		{"use a key that is lying around", "", "scout = 'openrouter/x'", "not set up the provider"},
		{"use a local port", "", "scout = 'vllm/x'", "not set up the provider"},
		{"send local work to a vendor", local, "stronger = 'gpt-5.6-terra'", "not set up the provider"},
		{"do so with a pair", local, "pair = 'openai'", "not set up the provider"},
		{"switch to Codex", "scout = 'codex/gpt-5.6-luna'", "implementer = 'codex/gpt-5.6-luna'", "Codex"},
		{"escape the budget with an unpriced model", "", "implementer = 'openai/costly'", "has no price"},
		{"or with an unpriced fallback", "", "fallback = 'anthropic/costly'", "has no price"},
		{"change a price", "", "[prices.claude-fable-5]\ninput = 0", "input ignored"},
		{"raise the budget", "", "budget = 11", "budget ignored"},
		{"raise the user's budget", "budget = 2", "budget = 5", "not raise it"},
		{"raise the token cap", "", "budget_tokens = 99999999", "not raise it"},
		{"raise the rounds", "", "max_rounds = 13", "not raise it"},
		{"raise the timeout", "", "command_timeout = '1h'", "not raise it"},
		{"turn off confirmation", "confirm = true", "confirm = false", "only set this to true"},
		{"turn off the sandbox", "", "no-sandbox = true", "only set this to false"},
		{"open the network", "", "allow_network = 'yes'", "only set this to false"},
		{"weaken the tier", "", "sandbox_tier = 'none'", "only your own"},
		{"read more", "", "sandbox_read = ['~/private']", "only your own"},
		{"pass a key", "", "sandbox_env = ['OPENAI_API_KEY']", "only your own"},
	} {
		t.Run(tt.name, func(t *testing.T) {
			const env = "ANTHROPIC_API_KEY=a OPENAI_API_KEY=o OPENROUTER_API_KEY=r"
			got, want := setup{tt.user, tt.project, env, ""}.mustLoad(t), setup{tt.user, "", env, ""}.mustLoad(t)
			if !reflect.DeepEqual(effect(got), effect(want)) {
				t.Errorf("got\n%+v\nwant\n%+v", effect(got), effect(want))
			}
			if !strings.Contains(strings.Join(got.Warnings, "\n"), tt.warning) {
				t.Errorf("warnings are %q, want %q", got.Warnings, tt.warning)
			}
		})
	}
}

func TestARepositoryCanTightenAndChoose(t *testing.T) {
	const user = "allow_network = true\n[providers.ollama]\ncontext_window = 8192"
	for key, value := range map[string]string{
		"budget": "$2", "max_rounds": "3", "command_timeout": "30s", "confirm": "true", "allow_network": "false", "batch": "true",
		"implementer": "anthropic/claude-haiku-5-5", "scout": "ollama/qwen3:8b", "stronger": "none", "scout_effort": "high",
	} {
		c := setup{user: user, project: key + " = '" + value + "'"}.mustLoad(t)
		if got, want := shown(c, key), (Setting{key, value, "bungyo.toml:1"}); got != want || len(c.Warnings) > 0 {
			t.Errorf("got %v with warnings %q, want %v", got, c.Warnings, want)
		}
	}
}

func TestOnlyAPlainProjectFileIsRead(t *testing.T) {
	for name, tt := range map[string]struct {
		create  func(path string) error
		warning string
	}{
		"absent":    {func(string) error { return nil }, ""},
		"link":      {func(path string) error { return os.Symlink(".env", path) }, "bungyo.toml ignored: it is not a regular file"},
		"FIFO":      {func(path string) error { return syscall.Mkfifo(path, 0o644) }, "bungyo.toml ignored: it is not a regular file"},
		"directory": {func(path string) error { return os.Mkdir(path, 0o755) }, "bungyo.toml ignored: it is not a regular file"},
		"huge":      {func(path string) error { return os.WriteFile(path, make([]byte, maxFileSize+1), 0o644) }, "bungyo.toml ignored: it is larger than 256 KB"},
	} {
		t.Run(name, func(t *testing.T) {
			root := t.TempDir()
			writeFile(t, filepath.Join(root, ".env"), "OPENAI_BASE_URL='http://other.test'\n")
			must(t, tt.create(filepath.Join(root, ProjectFile)))
			c, err := Load(root, []string{"HOME=" + t.TempDir()}, nil)
			must(t, err)
			if got := strings.Join(c.Warnings, "\n"); got != tt.warning {
				t.Errorf("warnings are %q, want %q", got, tt.warning)
			}
			if got := c.Providers["openai"].BaseURL; got != "https://api.openai.com/v1" {
				t.Errorf("the address became %s", got)
			}
		})
	}
}

func TestTheUsersFileMayBeALink(t *testing.T) {
	home := t.TempDir()
	writeFile(t, filepath.Join(home, "dotfiles/bungyo.toml"), "sandbox_read = ['~/sdk']")
	must(t, os.Mkdir(filepath.Join(home, "bungyo"), 0o755))
	must(t, os.Symlink("../dotfiles/bungyo.toml", filepath.Join(home, "bungyo/config.toml")))
	c, err := Load("", []string{"HOME=" + home, "XDG_CONFIG_HOME=" + home}, nil)
	must(t, err)
	if want := []string{home + "/sdk"}; !reflect.DeepEqual(c.SandboxRead, want) {
		t.Errorf("got %q, want %q", c.SandboxRead, want)
	}
}

func TestARepositoryAsksForOnlySoMuch(t *testing.T) {
	var hosts []string
	for i := range maxAsked + 1 {
		hosts = append(hosts, fmt.Sprintf("host%d.test", i))
	}
	c := setup{project: "allow_hosts = '" + strings.Join(hosts, ",") + "'"}.mustLoad(t)
	if len(c.Asked) != maxAsked || len(c.Warnings) != 1 || !strings.Contains(c.Warnings[0], hosts[maxAsked]) {
		t.Errorf("%d entries are asked for with the warnings %q, want %d and one about the last", len(c.Asked), c.Warnings, maxAsked)
	}
}

func TestACheckKeepsThePlaceWhereItWasFirstNamed(t *testing.T) {
	c := setup{
		user: "checks = ['build', 'test']", project: "checks = ['lint', 'build']", env: "BUNGYO_CHECKS=vet", flags: "--checks test --checks fuzz",
	}.mustLoad(t)
	if got, want := strings.Join(c.Checks, " "), "build test lint vet fuzz"; got != want {
		t.Errorf("the checks are %q, want %q", got, want)
	}
}
