package e2e

import (
	"slices"
	"strings"
	"testing"

	words "mvdan.cc/sh/v3/shell"

	"bungyo/internal/event"
	"bungyo/internal/fakellm"
	"bungyo/internal/testkit/testrepo"
)

// follow runs the command that a run's last lines give, as a shell would read it.
func (w *world) follow(o outcome) outcome {
	w.t.Helper()
	_, line, found := strings.Cut(o.stderr, "allow that and go on with: bungyo ")
	line, _, _ = strings.Cut(line, "\n")
	args, err := words.Fields(line, nil)
	if !found || err != nil {
		w.t.Fatalf("found no command to go on with (%v) in:\n%s", err, o.stderr)
	}
	return w.bungyo(args...)
}

func TestTheRemedyGoesOnWithTheDelegation(t *testing.T) {
	t.Parallel()
	inEachTier(t, []string{"curl"}, func(t *testing.T, tier string) {
		s := startService(t, "rows")
		fetch := event.Acceptance{Command: "curl -fsS http://" + s.host}
		failed, asked := []fakellm.Turn{done, done}, []fakellm.Turn{ask("May I?")}
		for name, tt := range map[string]struct {
			check  event.Acceptance
			npmrc  string
			ending []fakellm.Turn
			exit   int
			flag   string
		}{
			"a registry":      {fetch, "registry=http://" + s.host, failed, 1, "--allow-hosts registries"},
			"a database":      {fetch, "", asked, 3, "--allow-hosts " + s.host},
			"a check outside": {event.Acceptance{Command: "sh check.sh", Host: true}, "", failed, 1, "--allow-commands"},
		} {
			t.Run(name, func(t *testing.T) {
				cast, b := greeting(), greetBrief()
				b.Acceptance = append(b.Acceptance, tt.check)
				cast.Orchestrator = fakellm.Sequence(slices.Concat([]fakellm.Turn{implement(b)}, tt.ending, []fakellm.Turn{accept("d1")})...)
				w := newWorld(t, greeter(), cast)
				w.At(w.Home).Write(testrepo.Files{".npmrc": tt.npmrc})
				o := w.bungyo("run", tier, "--allow-env-files", "greet them").exits(tt.exit)
				before := len(w.requests(orchestrator))
				if tt.exit == 3 { // without the flag the question stands, and so does the remedy
					o = w.bungyo("resume", tier, "--allow-env-files").exits(3)
				}
				contains(t, "the closing lines", o.stderr, tt.flag, " --allow-env-files", " --sandbox-tier=")
				w.follow(o).exits(0)
				w.holds("greeting.txt", "hello\n")
				if n := len(w.requests(orchestrator)) - before; n != 1 {
					t.Errorf("going on took %d turns of the orchestrator, want only the review", n)
				}
			})
		}
	})
}

func TestTheRemedyGoesOnWithARunThatWasDone(t *testing.T) {
	t.Parallel()
	first, second := onHost("git branch first"), onHost("git tag second")
	w := newWorld(t, greeter(), fakellm.Cast{Orchestrator: fakellm.Sequence(first, second, done, first, second, done)})
	o := w.follow(w.bungyo("run", "mark this commit").exits(0)).exits(0)
	contains(t, "the news", w.told(orchestrator, 3), "No longer refused: git branch first; git tag second")
	if !w.hasBranch("first") || w.Git("tag") == "" {
		t.Errorf("the commands did not both run:\n%s", o.stderr)
	}
	lacks(t, "the closing lines", o.stderr, "go on with")
	w.bungyo("resume", "--allow-commands", "git branch").exits(0)
	if n := len(w.requests(orchestrator)); n != 6 {
		t.Errorf("the orchestrator had %d requests, want none after the work was done", n)
	}
}

func TestTheRemedyGivesTheRealEnvFile(t *testing.T) {
	t.Parallel()
	files, cast, b := greeter(), greeting(), greetBrief()
	files[".gitignore"] = ".env\n"
	files["login.sh"] = `. ./.env; test "${API_TOKEN#made-up-5c}" != "$API_TOKEN" || { echo "401: rejected $API_TOKEN"; exit 1; }`
	login := shell("sh login.sh")
	cast.Orchestrator = fakellm.Sequence(login, done, login, implement(b), accept("d1"))
	w := newWorld(t, files, cast)
	w.Write(testrepo.Files{".env": "API_TOKEN=made-up-5c1e9a7b3d20f486\n"})
	w.follow(w.bungyo("run", "greet them if the login works").exits(0)).exits(0)
	contains(t, "the second login", w.told(orchestrator, 3), "exit 0")
	w.holds("greeting.txt", "hello\n")
}

func TestTheRemedyReadsThePage(t *testing.T) {
	t.Parallel()
	s := startService(t, "the manual says hello")
	page := read("http://" + s.host + "/manual")
	w := newWorld(t, greeter(), fakellm.Cast{Orchestrator: fakellm.Sequence(page, done, page, done)})
	w.follow(w.bungyo("run", "what does the manual say?").exits(0)).exits(0)
	contains(t, "the page", w.told(orchestrator, 3), "the manual says hello")
}

func TestTheRemedyAllowsTheTool(t *testing.T) {
	t.Parallel()
	cast, call := greeting(), fakellm.Use("mcp__docs__echo", `{"word":"hi"}`)
	cast.Orchestrator = fakellm.Sequence(implement(greetBrief()), ask("May I?"), revise("Try again."), accept("d1"))
	cast.Implementer = fakellm.Script(call, ask("I need docs/echo."), call, replace("greeting.txt", "goodbye", "hello"), done)
	w := newWorld(t, greeter(), cast)
	w.withDocsServer()
	w.follow(w.bungyo("run", "greet them").exits(3)).exits(0)
	contains(t, "the news", w.told(orchestrator, 2), "No longer refused: docs/echo", "d1 has questions")
	contains(t, "the tool's result", w.told(implementer, 3), `echoed {"word":"hi"}`)
}
