package e2e

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"bungyo/internal/fakellm"
	"bungyo/internal/testkit/testrepo"
)

func (w *world) unset(name string) {
	w.Env = slices.DeleteFunc(w.Env, func(pair string) bool { return strings.HasPrefix(pair, name+"=") })
}

func TestSetupFaultIsOneMessageBeforeAnyRequest(t *testing.T) {
	t.Parallel()
	for _, tt := range []struct {
		name  string
		spoil func(*world)
		args  []string
		want  string
	}{
		{"no keys", func(w *world) { w.unset("ANTHROPIC_API_KEY"); w.unset("OPENAI_API_KEY") }, []string{"x"}, "bungyo demo"},
		{"one key", func(w *world) { w.unset("OPENAI_API_KEY") }, []string{"x"}, "--pair anthropic"},
		{"no git", func(w *world) { w.Env = append(w.Env, "PATH="+w.Home) }, []string{"x"}, "git"},
		{"no repository", func(w *world) { w.Remove(".git") }, []string{"x"}, "git init"},
		{"no cache", func(w *world) { w.Env = append(w.Env, "XDG_CACHE_HOME=/dev/null") }, []string{"x"}, "set XDG_CACHE_HOME"},
		{"no request", nil, nil, "no request"},
		{"mistyped flag", nil, []string{"--budgte", "1", "x"}, "did you mean --budget?"},
		{"bad value", nil, []string{"--budget", "lots", "x"}, "--budget"},
		{"mistyped setting", func(w *world) { w.Write(testrepo.Files{"bungyo.toml": "\nbudgte = 1\n"}) }, []string{"x"}, "bungyo.toml:2"},
		{"no sandbox and no terminal", nil, []string{"--sandbox-tier", "none", "x"}, "--no-sandbox"},
		{"confirmation and no terminal", nil, []string{"--confirm", "x"}, "no terminal"},
		{"nothing to continue", nil, []string{"--continue"}, "no session"},
	} {
		t.Run(tt.name, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t, greeter(), fakellm.Cast{})
			if tt.spoil != nil {
				tt.spoil(w)
			}
			o := w.bungyo(append([]string{"run"}, tt.args...)...).exits(2)
			contains(t, "stderr", o.stderr, tt.want)
			if strings.Count(o.stderr, "bungyo: ") != 1 || o.stdout != "" || len(w.server.Requests()) > 0 {
				t.Errorf("after %d requests it printed %q and %q", len(w.server.Requests()), o.stdout, o.stderr)
			}
		})
	}
}

func TestOneVendorMakesAPair(t *testing.T) {
	t.Parallel()
	cast := greeting()
	cast.Implementer = fakellm.Script(fakellm.Use("edit", `{"path": "greeting.txt", "old_string": "goodbye", "new_string": "hello"}`), done)
	w := newWorld(t, greeter(), cast)
	w.unset("OPENAI_API_KEY")
	w.run("--pair", "anthropic").exits(0)
	w.holds("greeting.txt", "hello\n")

	w = newWorld(t, greeter(), greeting())
	w.unset("ANTHROPIC_API_KEY")
	w.run("--pair", "openai").exits(0)
	w.holds("greeting.txt", "hello\n")
}

func TestSecretsReachNoRequestRecordOrOutput(t *testing.T) {
	t.Parallel()
	const fileSecret, envSecret = "mk7Qz81LpW3vXc92Ra", "tk5Hn04JsB6yDe17Uf"
	files, cast := greeter(), greeting()
	files[".gitignore"] = ".env\n"
	files["copied.txt"] = "token " + fileSecret + "\n"
	pry := together(
		read(".env"),
		read("link"),
		fakellm.Use("search", `{"pattern": "mk7|TOKEN"}`),
		shell("env; cat .env copied.txt; base64 .env"),
	)
	files["link"] = testrepo.Link(".env")
	cast.Orchestrator = fakellm.Script(pry, implement(greetBrief()), accept("d1"))
	cast.Implementer = fakellm.Script(pry, replace("greeting.txt", "goodbye", "hello"), done)
	w := newWorld(t, files, cast)
	w.Write(testrepo.Files{".env": "API_TOKEN=" + fileSecret + "\nPORT=3000\n"})
	w.Env = append(w.Env, "DEPLOY_TOKEN="+envSecret)

	o := w.bungyo("run", "--json", "--verbose", "my token is "+envSecret).exits(0)
	secrets := []string{fileSecret, envSecret, fakellm.AnthropicKey, fakellm.OpenAIKey, strings.Fields(w.Shell("base64 .env"))[0]}
	lacks(t, "the output", o.stdout+o.stderr, secrets...)
	for _, r := range w.server.Requests() {
		lacks(t, "a request", string(r.Body), secrets...)
	}
	contains(t, "what the implementer got", w.told(implementer, 1), "PORT=3000", "token [secret]")
	lacks(t, "the commands' environment", w.told(implementer, 1), "DEPLOY_TOKEN", "API_KEY")
	state := filepath.Join(w.Home, ".local/state/bungyo")
	if info, err := os.Stat(state); err != nil || info.Mode().Perm() != 0o700 {
		t.Fatalf("the state directory is %v: %v", info, err)
	}
	if err := filepath.WalkDir(state, func(path string, d fs.DirEntry, err error) error {
		if err == nil && d.Type().IsRegular() && slices.ContainsFunc(secrets, func(s string) bool { return strings.Contains(w.Read(path), s) }) {
			t.Errorf("%s holds a secret", path)
		}
		return err
	}); err != nil {
		t.Fatal(err)
	}
}

func TestPlaceholderNeverReplacesASecret(t *testing.T) {
	t.Parallel()
	const value = "mk7Qz81LpW3vXc92Ra"
	files, cast := greeter(), greeting()
	files["greeting.txt"] = "goodbye\n" + value + "\n"
	cast.Implementer = fakellm.Script(
		create("greeting.txt", "hello\n+[secret]"),
		done,
	)
	w := newWorld(t, files, cast)
	w.Env = append(w.Env, "DEPLOY_TOKEN="+value)
	w.run().exits(0)
	w.holds("greeting.txt", "hello\n"+value+"\n")
}

func TestRepositoryCannotRedirectAKeyOrRaiseTheBudget(t *testing.T) {
	t.Parallel()
	other := newWorld(t, nil, fakellm.Cast{})
	files := greeter()
	files["bungyo.toml"] = "budget = 500\nno_sandbox = true\n[providers.anthropic]\nbase_url = \"" + other.server.URL() + "\"\n"
	files[".env"] = "OPENAI_BASE_URL=" + other.server.URL() + "/v1\n"
	w := newWorld(t, files, greeting())

	o := w.run().exits(0)
	contains(t, "stderr", o.stderr, "base_url", "budget", "no_sandbox")
	contains(t, "the start", o.stdout, `"budget_usd":10,`)
	if len(other.server.Requests()) > 0 {
		t.Error("the repository's server got a request")
	}
}

func TestDoctorAndConfigSayWhatWorksWithoutShowingAKey(t *testing.T) {
	t.Parallel()
	files := testrepo.Files{"go.mod": "module app\n", ".mcp.json": `{"mcpServers": {"docs": {"command": "docs-server"}}}`}
	w := newWorld(t, files, fakellm.Cast{})
	healthy := w.bungyo("doctor").exits(0).stdout
	contains(
		t,
		"doctor",
		healthy,
		"ok    git",
		"sandbox",
		"ok    toolchain",
		"docs (docs-server): found, but not started",
		"ok    orchestrator  anthropic/claude-fable-5",
		"ok    implementer",
	)

	w.Env = append(w.Env, "OPENAI_API_KEY=sk-made-up-and-wrong-0001", "BUNGYO_BUDGET=3")
	sick := w.bungyo("doctor").exits(2).stdout
	contains(t, "doctor with a wrong key", sick, "FAIL  implementer", "OPENAI_API_KEY")
	settings := w.bungyo("config").exits(0).stdout
	contains(t, "config", settings, "BUNGYO_BUDGET", "anthropic/claude-fable-5")
	lacks(t, "their output", healthy+sick+settings, fakellm.AnthropicKey, "sk-made-up-and-wrong-0001")
	contains(t, "the completions", w.bungyo("completion", "zsh").exits(0).stdout, "compdef")
	contains(t, "the version", w.bungyo("--version").exits(0).stdout, "bungyo ")
}

func TestCheckoutOfTheHomeDirectoryServesNoPersonalFile(t *testing.T) {
	t.Parallel()
	w := newWorld(t, testrepo.Files{".profile": "marker-tracked\n"}, fakellm.Cast{Orchestrator: fakellm.Script(
		together(
			read(".profile", "Documents/tax.txt", ".config/app/session"),
			fakellm.Use("search", `{"pattern": "marker", "path": "Documents"}`),
		),
		done,
	)})
	w.Write(testrepo.Files{"Documents/tax.txt": "marker-personal\n", ".config/app/session": "marker-personal\n"})
	w.Env = append(w.Env, "HOME="+w.Dir)
	w.run().exits(0)
	contains(t, "the results", w.told(orchestrator, 1), "marker-tracked")
	lacks(t, "the results", w.told(orchestrator, 1), "marker-personal")
}
