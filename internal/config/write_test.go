package config

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// userFile returns an environment whose config.toml has this text, and a way to read the file.
func userFile(t *testing.T, content string) (environ []string, read func() string) {
	dir := t.TempDir()
	path := filepath.Join(dir, "bungyo", "config.toml")
	if err := os.Mkdir(filepath.Dir(path), 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return []string{"HOME=" + dir, "XDG_CONFIG_HOME=" + dir}, func() string {
		data, _ := os.ReadFile(path)
		return string(data)
	}
}

func TestSetKeepsTheRestOfTheFile(t *testing.T) {
	const groq = "[providers.groq] # fast\nbase_url = 'https://example.com/v1'\n"
	for _, tt := range []struct{ name, before, args, after string }{
		{"a new file", "", "budget|5", "budget = 5\n"},
		{"comments", "# 予算\u3000です\nBudget=2 # low\n", "budget|$2.50", "# 予算\u3000です\nBudget = \"$2.50\" # low\n"},
		{"a bad value", "budget = 'lots'", "budget|5", "budget = 5"},
		{"no last newline", "batch = true", "max-rounds|6", "batch = true\nmax-rounds = 6\n"},
		{"CRLF", "batch = true # why\r\n\r\n", "fast|false", "batch = true # why\r\nfast = false\r\n\r\n"},
		{"a list", "checks = [\n 'a',\n] # mine\n", `checks|grep "x, y"|1`, `checks = ["grep \"x, y\"", "1"] # mine` + "\n"},
		{"above the tables", groq, "pair|latest", "pair = \"latest\"\n" + groq},
		{"in its table", "fast = true\n" + groq, "providers.groq.key_env|K", "fast = true\n" + groq + "key_env = \"K\"\n"},
		{"between braces", "providers.openai = {key = 'a'} # x\n", "providers.openai.key|b", "providers.openai = {key = \"b\"} # x\n"},
		{"a wide space", "batch\u3000= true\n", "fast|false", "batch\u3000= true\nfast = false\n"},
		{"text stays text", "", "checks|a\nno_sandbox = true", `checks = "a\nno_sandbox = true"` + "\n"},
	} {
		environ, read := userFile(t, tt.before)
		args := strings.Split(tt.args, "|")
		if err := Set(environ, args[0], args[1:]...); err != nil || read() != tt.after {
			t.Errorf("%s: the file is %q (%v), want %q", tt.name, read(), err, tt.after)
		}
	}
}

func TestSetSavesNothingInvalid(t *testing.T) {
	const before = "budget = 2\n"
	environ, read := userFile(t, before)
	invalid := map[string]string{"budget": "-1", "budgte": "5", "implementer": "gpt-5.6-lunna", "": "x", "providers.new.key": "k"}
	for key, value := range invalid {
		if err := Set(environ, key, value); err == nil || read() != before {
			t.Errorf("Set(%q, %q): error %v, and the file is %q; want an error and no change", key, value, err, read())
		}
	}
}

func TestSetUpKeepsTheAnswers(t *testing.T) {
	for _, tt := range []struct {
		name, anthropic, openai string
		newer                   bool
		want                    string // the models, or "" if nothing is saved
	}{
		{"both", "a", "o", false, "claude-fable-5 gpt-5.6-luna"},
		{"both, newer", "a", "o", true, "claude-fable-5-2 gpt-6-luna"},
		{"Anthropic's, newer", "a", "", true, "claude-fable-5-2 claude-haiku-5-5"},
		{"OpenAI's", "", "o", false, "gpt-5.6-sol gpt-5.6-luna"},
		{"none", "", "", true, ""},
		{"in the wrong place", "", "sk-ant-1", false, ""},
	} {
		environ, read := userFile(t, "")
		c, err := Load("", environ, nil)
		if err != nil || !c.NeedsSetUp() {
			t.Fatalf("with no key: error %v, or no set-up is needed", err)
		}
		keys := []string{tt.anthropic, tt.openai}
		err = c.SetUp(environ, Interview{
			Secret: func(string) (key string, _ error) { key, keys = keys[0], keys[1:]; return key, nil },
			Agrees: func(string) (bool, error) { return tt.newer, nil },
		})
		got := ""
		if c, _ = Load("", environ, nil); read() != "" && !c.NeedsSetUp() {
			got = c.Orchestrator.Name + " " + c.Implementer.Name
		}
		if got != tt.want {
			t.Errorf("%s: the models are %q (%v), want %q; the file is %q", tt.name, got, err, tt.want, read())
		}
	}
}
