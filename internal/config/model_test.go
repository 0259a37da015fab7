package config

import (
	"strings"
	"testing"
)

func TestParseModel(t *testing.T) {
	c := setup{user: "[prices.'openai/gpt-5.6-lunar']\ninput = 1\noutput = 1"}.mustLoad(t)
	for _, tt := range []struct {
		spec    string
		want    Model
		refusal string
	}{
		{"claude-fable-5", Model{"anthropic", "claude-fable-5", ""}, ""},
		{"gpt-5.6-luna:xhigh", Model{"openai", "gpt-5.6-luna", "xhigh"}, ""},
		{"codex/gpt-5.6-luna:low", Model{"codex", "gpt-5.6-luna", "low"}, ""},
		{"ollama/qwen3:8b", Model{"ollama", "qwen3:8b", ""}, ""},
		{"ollama/qwen3:8b:medium", Model{"ollama", "qwen3:8b", "medium"}, ""},
		{"ollama/gpt-oss:high", Model{"ollama", "gpt-oss", "high"}, ""},
		{"ollama/phi3:medium", Model{"ollama", "phi3:medium", ""}, ""},
		{"openrouter/openai/gpt-5.6-luna:high", Model{"openrouter", "openai/gpt-5.6-luna", "high"}, ""},
		{"openrouter/qwen/qwen3:free", Model{"openrouter", "qwen/qwen3:free", ""}, ""},
		{"vllm/Qwen/Qwen3-8B", Model{"vllm", "Qwen/Qwen3-8B", ""}, ""},
		{"openai/gpt-5.7-luna", Model{"openai", "gpt-5.7-luna", ""}, ""},
		{"anthropic/claude-fable-6", Model{"anthropic", "claude-fable-6", ""}, ""},
		{"openai/gpt-5-mini", Model{"openai", "gpt-5-mini", ""}, ""},
		{"openai/gpt-5.6-lunar", Model{"openai", "gpt-5.6-lunar", ""}, ""},

		{"gpt-5.6-lunna", Model{}, "did you mean gpt-5.6-luna?"},
		{"openai/gpt-5.6-lnua", Model{}, "did you mean gpt-5.6-luna?"},
		{"codex/gpt-5-6-luna", Model{}, "did you mean gpt-5.6-luna?"},
		{"anthropic/claude-opus-4.8", Model{}, "did you mean claude-opus-4-8?"},
		{"gpt-5.6-luna:hgih", Model{}, "did you mean high?"},
		{"qwen3:8b", Model{}, "provider/name"},
		{"Qwen/Qwen3-8B", Model{}, "not set up the provider"},
		{"", Model{}, "provider/name"},
		{"openai/", Model{}, "not a model's name"},
		{"codex/--help", Model{}, "not a model's name"},
		{"ollama/a\x1bb", Model{}, "not a model's name"},
	} {
		t.Run(tt.spec, func(t *testing.T) {
			got, err := c.ParseModel(tt.spec)
			if tt.refusal != "" {
				expectError(t, err, tt.refusal)
			} else if err != nil || got != tt.want {
				t.Errorf("got %#v, %v; want %#v", got, err, tt.want)
			}
		})
	}
}

func cast(c *Config) string {
	var specs []string
	for _, m := range c.RoleModels() {
		specs = append(specs, m.String()+":"+m.Effort)
	}
	return strings.TrimSpace(strings.Join(specs, " ") + " " + c.Fallback)
}

func TestRoles(t *testing.T) {
	const (
		fable = "anthropic/claude-fable-5:high "
		luna  = "openai/gpt-5.6-luna:medium openai/gpt-5.6-luna:low openai/gpt-5.6-terra:medium"
		haiku = "anthropic/claude-haiku-5-5:medium anthropic/claude-haiku-5-5:low anthropic/claude-sonnet-5-5:medium"
	)
	for _, tt := range []struct {
		name string
		setup
		want string
	}{
		{"defaults", setup{}, fable + luna},
		{"one vendor: Anthropic", setup{flags: "--pair anthropic"}, fable + haiku},
		{"one vendor: OpenAI", setup{flags: "--pair OpenAI"}, "openai/gpt-5.6-sol:high " + luna},
		{"a pair leaves no role behind", setup{user: "scout = 'gpt-6-luna'\nstronger = 'gpt-6-sol'", flags: "--pair anthropic"}, fable + haiku},
		{"a model beside a pair wins", setup{user: "orchestrator = 'claude-opus-5'\npair = 'anthropic'"}, "anthropic/claude-opus-5:high " + haiku},
		{"Codex keeps all cheap roles", setup{flags: "--implementer codex/gpt-5.6-luna"}, fable + strings.ReplaceAll(luna, "openai", "codex")},
		{"so does OpenRouter", setup{flags: "--implementer openrouter/openai/gpt-5.6-luna"}, fable + strings.ReplaceAll(luna, "openai", "openrouter/openai")},
		{"a local model has no stronger one", setup{flags: "--implementer ollama/q:8b"}, fable + "ollama/q:8b:medium ollama/q:8b:low :"},
		{"no stronger one", setup{flags: "--stronger none --stronger-effort max"}, fable + "openai/gpt-5.6-luna:medium openai/gpt-5.6-luna:low :"},
		{"an effort stays with its role", setup{user: "orchestrator_effort = 'low'", flags: "--orchestrator claude-opus-5"}, "anthropic/claude-opus-5:low " + luna},
		{"a flag's effort beats the file's", setup{user: "orchestrator_effort = 'low'", flags: "--orchestrator claude-opus-5:max"}, "anthropic/claude-opus-5:max " + luna},
		{"a model's effort goes with it", setup{user: "orchestrator = 'claude-opus-5:max'", flags: "--orchestrator claude-fable-5"}, fable + luna},
		{"fallback", setup{flags: "--fallback anthropic/claude-opus-5"}, fable + luna + " claude-opus-5"},
		{"no fallback", setup{flags: "--fallback none"}, fable + luna + " none"},
		{"another vendor's fallback is not sent", setup{user: "fallback = 'claude-opus-5'", flags: "--pair openai"}, "openai/gpt-5.6-sol:high " + luna},
	} {
		t.Run(tt.name, func(t *testing.T) {
			if got := cast(tt.mustLoad(t)); got != tt.want {
				t.Errorf("got  %s\nwant %s", got, tt.want)
			}
		})
	}
	t.Run("a change during a session moves the followers, in a copy", func(t *testing.T) {
		c := setup{}.mustLoad(t)
		next, err := c.WithModel("implementer", "claude-haiku-5-5")
		must(t, err)
		if cast(next) != fable+haiku || cast(c) != fable+luna {
			t.Errorf("the copy is %s and the original %s; want %s and %s", cast(next), cast(c), fable+haiku, fable+luna)
		}
	})
}
