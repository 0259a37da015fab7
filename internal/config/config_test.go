package config

import (
	"fmt"
	"os"
	"reflect"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"
)

func TestDefaults(t *testing.T) {
	c, err := Load("", []string{"HOME=/nonexistent", "XDG_STATE_HOME=/nonexistent/state", "XDG_CONFIG_HOME=relative"}, nil)
	must(t, err)
	got := fmt.Sprint(
		!c.NoScout,
		c.BudgetUSD,
		c.MaxRounds,
		c.CommandTimeout,
		c.Batch,
		c.ConfirmLand,
		c.NoSandbox(),
		len(c.Allow["allow_network"]) > 0,
		c.SandboxTier+c.Fallback == "",
	)
	if want := fmt.Sprint(true, 10, 12, 10*time.Minute, false, false, false, false, true); got != want {
		t.Errorf("defaults are %s, want %s", got, want)
	}
	got = strings.Join([]string{c.ConfigDir, c.StateDir, c.CacheDir}, " ")
	if want := "/nonexistent/.config/bungyo /nonexistent/state/bungyo /nonexistent/.cache/bungyo"; got != want {
		t.Errorf("directories are %s, want %s", got, want)
	}
	_, err = Load("", nil, nil)
	expectError(t, err, "set HOME")
}

func TestValuesAndTheirSources(t *testing.T) {
	for _, tt := range []struct {
		name string
		setup
		want Setting
	}{
		{"default", setup{}, Setting{"budget", "$10", "default"}},
		{"user", setup{user: "\nbudget = 40"}, Setting{"budget", "$40", "config.toml:2"}},
		{"project over user", setup{"budget = 40", "budget = 30", "", ""}, Setting{"budget", "$30", "bungyo.toml:1"}},
		{"variable over project", setup{"budget = 40", "budget = 30", "BUNGYO_BUDGET=35", ""}, Setting{"budget", "$35", "BUNGYO_BUDGET"}},
		{"flag over variable", setup{"budget = 40", "budget = 30", "BUNGYO_BUDGET=35", "--budget $5"}, Setting{"budget", "$5", "--budget"}},
		{"effort in a model", setup{flags: "--orchestrator claude-opus-5:max"}, Setting{"orchestrator_effort", "max", "--orchestrator"}},
		{
			"effort in a model that is replaced", setup{"scout_effort = 'high'", "", "BUNGYO_SCOUT=claude-opus-5:max", "--scout auto"},
			Setting{"scout_effort", "high", "config.toml:1"},
		},
		{"empty variable", setup{env: "BUNGYO_BUDGET= BUNGYO_PATH=/bin/bungyo"}, Setting{"budget", "$10", "default"}},
		{"full-width digits", setup{flags: "--budget ＄２．５"}, Setting{"budget", "$2.5", "--budget"}},
		{"flag turns a toggle off", setup{user: "batch = true", flags: "--batch=false"}, Setting{"batch", "false", "--batch"}},
		{"toggle by variable", setup{env: "BUNGYO_NO_SCOUT=1"}, Setting{"no_scout", "true", "BUNGYO_NO_SCOUT"}},
		{"grouped digits", setup{user: "budget_tokens = 2_000_000"}, Setting{"budget_tokens", "2000000", "config.toml:1"}},
		{"list in a file", setup{user: `sandbox_read = ["/a,b/", "/c"]`}, Setting{"sandbox_read", "/a,b, /c", "config.toml:1"}},
		{"list in a variable", setup{env: "BUNGYO_SANDBOX_ENV=A,B"}, Setting{"sandbox_env", "A, B", "BUNGYO_SANDBOX_ENV"}},
		{"list in flags", setup{flags: "--sandbox-env A --sandbox-env B"}, Setting{"sandbox_env", "A, B", "--sandbox-env"}},
	} {
		t.Run(tt.name, func(t *testing.T) {
			if got := shown(tt.mustLoad(t), tt.want.Key); got != tt.want {
				t.Errorf("got %v, want %v", got, tt.want)
			}
		})
	}
}

func TestMistakesAreNamed(t *testing.T) {
	for _, tt := range []struct {
		name string
		setup
		place, want string
	}{
		{"key", setup{user: "# a\nbudgte = 5"}, "config.toml:2: budgte", "did you mean budget?"},
		{"key in the project", setup{project: "implementor = 'x'"}, "bungyo.toml:1", "did you mean implementer?"},
		{"variable", setup{env: "BUNGYO_BUDGT=1"}, "BUNGYO_BUDGT", "did you mean BUNGYO_BUDGET?"},
		{"heading", setup{user: "[provider.x]\nwire = 'chat'"}, "config.toml:2", "did you mean providers?"},
		{"setting under a heading", setup{user: "[providers.ollama]\nbudget = 1"}, "config.toml:2", "above the first [heading]"},
		{"provider's key", setup{user: "[providers.x]\nbaseurl = 'http://h'"}, "config.toml:2", "did you mean base_url?"},
		{"provider's heading", setup{user: "[providers.opneai]\nkey = 'k'"}, "config.toml:2", "did you mean openai?"},
		{"wire", setup{user: "[providers.x]\nwire = 'response'"}, "config.toml:2", "did you mean responses?"},
		{"address", setup{env: "OPENAI_BASE_URL=localhost:8080"}, "OPENAI_BASE_URL", "not a web address"},
		{"provider", setup{flags: "--scout opnai/gpt-5.6-luna"}, "--scout", "did you mean openai?"},
		{"field of a table", setup{user: "[providers.x]\ntimeout = 1"}, "config.toml:2", "use one of base_url"},
		{"value in a table", setup{user: "[providers.x]\nwire = 'chat'\nbase_url = 'x'"}, "config.toml:3", "not a web address"},
		{"effort", setup{user: "scout_effort = 'hihg'"}, "config.toml:1", "did you mean high?"},
		{"pair", setup{flags: "--pair google"}, "--pair", "anthropic, default, latest, openai"},
		{"codex cannot lead", setup{flags: "--orchestrator codex/gpt-5.6-sol"}, "--orchestrator", "not orchestrate"},
		{"no scout", setup{flags: "--scout none"}, "--scout", "--no-scout"},
		{"NaN", setup{user: "budget = nan"}, "config.toml:1", "not an amount"},
		{"infinity", setup{project: "budget = inf"}, "bungyo.toml:1", "not an amount"},
		{"negative", setup{flags: "--budget -1"}, "--budget", "not an amount"},
		{"zero", setup{flags: "--budget 0"}, "--budget", "allows no work"},
		{"decimal comma", setup{flags: "--budget 1,500"}, "--budget", "not an amount"},
		{"duration without a unit", setup{user: "command_timeout = 60"}, "config.toml:1", "with its unit"},
		{"toggle", setup{env: "BUNGYO_CONFIRM=ture"}, "BUNGYO_CONFIRM", "neither true nor false"},
		{"list for a value", setup{user: "budget = ['5']"}, "config.toml:1", "not a list"},
		{"relative directory", setup{user: "sandbox_read = ['..']"}, "config.toml:1", "relative path"},
		{"set twice", setup{user: "budget = 1\nBudget = 2"}, "config.toml:2", "already set"},
		{"syntax", setup{user: "batch = true\n\nscout = “x”"}, "config.toml:3", "U+201C"},
		{"cut off", setup{user: "batch = true\nscout ="}, "config.toml:2", "not valid TOML"},
		{"half a price", setup{user: "[prices.'ollama/x']\ninput = 0"}, "config.toml:2", "both input and output"},
		{"hidden by a flag", setup{user: "budget = 'ten'", flags: "--budget 1"}, "config.toml:1", "not an amount"},
		{"escape sequence", setup{project: `"a\u001b[2J" = 1`}, "bungyo.toml:1", "a␛[2J"},
	} {
		t.Run(tt.name, func(t *testing.T) {
			_, err := tt.load(t)
			expectError(t, err, tt.place, tt.want)
		})
	}
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	const clean = "budget = 5\nmax_rounds = 3\nimplementer = \"openai/gpt-5.6-terra:high\"\n[providers.openai]\nkey = \"made-up\"\n"
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	must(t, err)
	values := func(c *Config) []any { return []any{c.BudgetUSD, c.MaxRounds, c.Implementer, c.Providers[openai].Key} }
	want := values(setup{user: clean}.mustLoad(t))
	for name, content := range map[string]string{
		"BOM and CRLF":      "\ufeff" + strings.ReplaceAll(clean, "\n", "\r\n"),
		"pasted spaces":     strings.ReplaceAll(clean, " = ", "\u3000=\u00a0"),
		"UTF-16":            utf16,
		"Shift_JIS comment": "# \x95\x5c\x8e\xa6\n" + clean,
		"spaces and case":   "  Budget=\" $5 \"  \n\tMax-Rounds = 3\nIMPLEMENTER = ' OpenAI / GPT-5.6-Terra : High '\n[ Providers.OpenAI ]\nKey = \"\"\"\n made-\n up\u200b \"\"\"",
		"inline table":      strings.Replace(clean, "[providers.openai]\nkey = \"made-up\"", "providers = { openai = { key = 'made-up' } }", 1),
	} {
		t.Run(name, func(t *testing.T) {
			if got := values(setup{user: content}.mustLoad(t)); !reflect.DeepEqual(got, want) {
				t.Errorf("got %v, want %v", got, want)
			}
		})
	}
}

func TestPrices(t *testing.T) {
	got := setup{user: `
[prices.gpt-5.6-luna]
input = "$1"
output = 2
cache_read = 0
[prices."ollama/qwen3:8b"]
input = 1
output = 2
cache_write = 3
`}.mustLoad(t).Prices
	want := map[string]Price{
		"openai/gpt-5.6-luna": {Input: 1, Output: 2, WriteShort: 1, WriteLong: 1},
		"ollama/qwen3:8b":     {Input: 1, Output: 2, CacheRead: 1, WriteShort: 3, WriteLong: 3},
	}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestTheManualListsTheSettingsAsTheHelpDoes(t *testing.T) {
	page, err := os.ReadFile("../../docs/settings.md")
	must(t, err)
	var want strings.Builder
	for _, s := range new(Config).settings() {
		want.WriteString("- `" + s.key + "`: " + strings.NewReplacer("`", "", "*", `\*`).Replace(s.help))
		if s.preset != "" && s.kind != toggle {
			want.WriteString(" (default `" + s.preset + "`)")
		}
		want.WriteString("\n")
	}
	if !strings.HasSuffix(string(page), "\n\n"+want.String()) {
		t.Errorf("docs/settings.md should end with this list:\n%s", &want)
	}
}
