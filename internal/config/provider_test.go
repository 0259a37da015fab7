package config

import (
	"fmt"
	"strings"
	"testing"
)

func TestAKeyGoesOnlyToItsOwnProvider(t *testing.T) {
	const keys = "OPENAI_API_KEY=vendor ANTHROPIC_API_KEY=other "
	for _, tt := range []struct {
		name, user, env, provider string
		want                      string
	}{
		{"built in", "", keys, "openai", "responses https://api.openai.com/v1 vendor"},
		{"address by variable", "", keys + "OPENAI_BASE_URL=http://proxy.test/v1/", "openai", "responses http://proxy.test/v1 vendor"},
		{"local servers get none", "", keys, "ollama", "chat http://localhost:11434/v1 "},
		{"nor does Codex", "", keys, "codex", "codex  "},
		{"nor does a new provider", "[providers.x]\nbase_url = 'http://x.test'\nwire = 'responses'", keys, "x", "responses http://x.test "},
		{"its own variable", "[providers.x]\nbase_url = 'http://x.test'\nkey_env = 'X_KEY'", keys + "X_KEY='own'", "x", "chat http://x.test own"},
		{"a variable beats the file", "[providers.openai]\nkey = 'old'", keys, "openai", "responses https://api.openai.com/v1 vendor"},
		{"an address with its own key", "[providers.openai]\nbase_url = 'http://x.test'\nkey = 'own'", keys, "openai", "responses http://x.test own"},
		{"an address whose variable is unset", "[providers.openai]\nbase_url = 'http://x.test'\nkey_env = 'X_KEY'", keys, "openai", "responses http://x.test "},
	} {
		t.Run(tt.name, func(t *testing.T) {
			p := setup{user: tt.user, env: tt.env}.mustLoad(t).Providers[tt.provider]
			if got := p.Wire + " " + p.BaseURL + " " + p.Key; got != tt.want {
				t.Errorf("got %q, want %q", got, tt.want)
			}
		})
	}
}

func TestSecretsAreNeverShown(t *testing.T) {
	const marker = "made-up-marker"
	for _, user := range []string{
		"[providers.openai]\nkey = '" + marker + "'",
		"[providers.openai]\nkey = '" + marker + strings.Repeat("x", 40) + "'",
		"[providers.openai]\nbase_url = 'https://me:" + marker + "@x.test/v1?key=" + marker + "'",
		"[providers.openai]\nbase_url = 'me:" + marker + "@x.test'",
		"[providers.openai]\nkey_env = '" + marker + "'",
		"[providers.openai]\napi_key = '" + marker + "'",
		"[providers.openai]\nkey = " + marker,
		"[providers.openai]\nkey = '" + marker,
	} {
		c, err := setup{user: user}.load(t)
		output := fmt.Sprint(err)
		if err == nil {
			output = fmt.Sprint(c.Settings())
		}
		if strings.Contains(output, marker) {
			t.Errorf("%q is shown as %s", user, output)
		}
	}
}

func TestRequireKeys(t *testing.T) {
	for _, tt := range []struct {
		name string
		setup
		want []string
	}{
		{"both", setup{env: "ANTHROPIC_API_KEY=a OPENAI_API_KEY=o"}, nil},
		{"neither", setup{}, []string{"ANTHROPIC_API_KEY (for anthropic/claude-fable-5) and OPENAI_API_KEY (for openai/gpt-5.6-luna)\n", "`bungyo demo`"}},
		{"Anthropic's", setup{env: "ANTHROPIC_API_KEY=a"}, []string{"OPENAI_API_KEY", "you have, add --pair anthropic"}},
		{"Anthropic's, advice taken", setup{env: "ANTHROPIC_API_KEY=a", flags: "--pair anthropic"}, nil},
		{"OpenAI's", setup{env: "OPENAI_API_KEY=o"}, []string{"ANTHROPIC_API_KEY", "you have, add --pair openai (gpt-5.6-sol orchestrates"}},
		{"OpenAI's, advice taken", setup{env: "OPENAI_API_KEY=o", flags: "--pair openai"}, nil},
		{"local and Codex need none", setup{flags: "--orchestrator ollama/q --implementer codex/gpt-5.6-luna"}, nil},
		{"swapped", setup{env: "ANTHROPIC_API_KEY=a OPENAI_API_KEY=sk-ant-made-up"}, []string{"OPENAI_API_KEY holds a key of anthropic", "move it to ANTHROPIC_API_KEY"}},
		{"a gateway takes any", setup{env: "ANTHROPIC_API_KEY=sk-ant-a OPENAI_API_KEY=sk-or-o OPENAI_BASE_URL=http://x.test"}, nil},
	} {
		t.Run(tt.name, func(t *testing.T) {
			c := tt.mustLoad(t)
			if err := c.RequireKeys(c.Orchestrator, c.Implementer, c.Scout, c.Stronger); tt.want == nil {
				must(t, err)
			} else {
				expectError(t, err, tt.want...)
			}
		})
	}
}
