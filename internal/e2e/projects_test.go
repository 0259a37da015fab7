//go:build optin

package e2e

import (
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/pelletier/go-toml/v2"

	"bungyo/internal/fakellm"
	"bungyo/internal/repo/toolchain"
	"bungyo/internal/testkit/testrepo"
)

var (
	projectsFile = flag.String("projects", "", "a TOML file of the repositories that RealProjects tries")
	projectsDir  = flag.String("projects-dir", "", "where it keeps the clones and their home directory between runs")
	mirrorsDir   = flag.String("mirrors", "", "a directory of OWNER/NAME mirrors, to clone in place of the URLs")
)

// A realProject is a public repository, with the commands that its own documents give.
type realProject struct {
	Name, URL, Commit, Toolchain string
	Setup, Test                  string
	// Counts is an extended regular expression for the parts of the output that count tests.
	Counts string
}

// measuring returns the line that runs the tests, and ends with their exit status and how often each count appeared.
func (p realProject) measuring() string {
	return `log=$(mktemp); (` + p.Test + `) >"$log" 2>&1; status=$?; [ $status = 0 ] || tail -n 30 "$log"
counts=$(sed $'s/\e\\[[0-9;]*m//g' "$log" | grep -oE '` + p.Counts + `' | sort | uniq -c | sed 's/^ *1 //' | paste -sd ';' -)
rm "$log"; echo "measured: exit $status;" $counts; exit $status`
}

func measured(output string) string {
	_, rest, _ := strings.Cut(output, "measured: ")
	line, _, _ := strings.Cut(rest, "\n")
	return line
}

// setUp clones and installs the project, unless an earlier run has.
func (p realProject) setUp(w *world) {
	done := w.Dir + ".ready"
	if w.Exists(done) {
		return
	}
	if !w.Exists(".git") {
		source := p.URL
		if *mirrorsDir != "" {
			source = filepath.Join(*mirrorsDir, filepath.Base(filepath.Dir(p.URL)), filepath.Base(p.URL))
		}
		w.At(*projectsDir).Git("clone", "-q", source, w.Dir)
	}
	w.Git("checkout", "-q", p.Commit)
	w.Shell(p.Setup)
	w.Write(testrepo.Files{done: ""})
}

// running returns a world whose orchestrator runs one command, and stops.
func running(t *testing.T, files testrepo.Files, line string) *world {
	t.Helper()
	w := newWorld(t, files, fakellm.Cast{Orchestrator: fakellm.Script(shell(line), fakellm.Say("It ran."))})
	for _, name := range append(toolchain.InstallVariables, "LANG") { // toolchains and certificates
		if value, ok := os.LookupEnv(name); ok {
			w.Env = append(w.Env, name+"="+value)
		}
	}
	return w
}

// world returns the project's clone, with the home directory that all the projects share.
func (p realProject) world(t *testing.T, env []string) *world {
	t.Helper()
	w := running(t, nil, p.measuring())
	w.Dir = filepath.Join(*projectsDir, "clones", p.Name)
	w.Home = filepath.Join(*projectsDir, "home")
	w.Env = slices.Concat(w.Env, env, []string{"HOME=" + w.Home})
	if err := os.MkdirAll(w.Home, 0o755); err != nil {
		t.Fatal(err)
	}
	return w
}

// TestRealProjects runs each project's tests on the host, and then with no network in each tier. It prints a row of a
// Markdown table for each.
func TestRealProjects(t *testing.T) {
	if *projectsFile == "" || !filepath.IsAbs(*projectsDir) {
		t.Skip("give -projects, and an absolute -projects-dir")
	}
	var list struct {
		Env     []string
		Project []realProject
	}
	content, err := os.ReadFile(*projectsFile)
	if err == nil {
		err = toml.Unmarshal(content, &list)
	}
	if err != nil {
		t.Fatal(err)
	}
	tiers := tiersHere(t)
	for _, p := range list.Project {
		t.Run(p.Name, func(t *testing.T) {
			host := p.world(t, list.Env)
			p.setUp(host)
			cmd := exec.CommandContext(t.Context(), "bash", "-c", p.measuring())
			cmd.Dir = host.Dir
			cmd.Env = slices.Concat(host.Env, []string{"CI=true"})
			output, _ := cmd.CombinedOutput() // the status is in the output
			want := measured(string(output))
			if _, counts, _ := strings.Cut(want, ";"); counts == "" {
				t.Fatalf("no test ran on the host:\n%s", output)
			}
			row := []string{p.Name, p.Commit, p.Toolchain, want}
			for _, tier := range tiers {
				w := p.world(t, list.Env)
				w.run("--sandbox-tier=" + tier).exits(0)
				got := measured(w.told(orchestrator, 1))
				if got != want {
					t.Errorf("%s gave %q, and the host %q:\n%s", tier, got, want, w.told(orchestrator, 1))
				}
				row = append(row, got)
			}
			fmt.Printf("| %s |\n", strings.Join(row, " | "))
		})
	}
}

// TestRealInstalls downloads one small package with each tool, into empty caches.
func TestRealInstalls(t *testing.T) {
	const goProgram = "package main\n\nimport \"github.com/google/uuid\"\n\nfunc main() { _ = uuid.Nil }\n"
	const pyproject = "[project]\nname = 'app'\nversion = '1'\nrequires-python = '>=3.9'\n"
	for program, tt := range map[string]struct {
		files testrepo.Files
		line  string
	}{
		"go": {
			testrepo.Files{"go.mod": "module app\n\ngo 1.21\n", "main.go": goProgram},
			"go get github.com/google/uuid@v1.6.0 && go list -deps . | grep uuid",
		},
		"python3": {greeter(), "python3 -m venv .venv && .venv/bin/pip install six && .venv/bin/python -c 'import six'"},
		"uv":      {testrepo.Files{"pyproject.toml": pyproject}, "uv add six && uv run python -c 'import six'"},
		"npm":     {testrepo.Files{"package.json": "{}"}, `npm install --no-audit is-number && node -e 'require("is-number")'`},
	} {
		t.Run(program, func(t *testing.T) {
			inEachTier(t, []string{program}, func(t *testing.T, tier string) {
				w := running(t, tt.files, tt.line+" && echo installed-$((1+1))")
				w.run(tier, "--allow-hosts=registries").exits(0)
				contains(t, "the result", w.told(orchestrator, 1), "installed-2")
				w.clean()
			})
		})
	}
}
