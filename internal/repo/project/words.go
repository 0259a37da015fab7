package project

import (
	"fmt"
	"path/filepath"
	"strings"

	"bungyo/internal/base/disk"
	"bungyo/internal/base/envvar"
	"bungyo/internal/base/text"
	"bungyo/internal/repo/check"
)

const question = "\n\nAlso report checks: this project's own commands for its tests, and for lint, types and format, as its " +
	"instructions, hooks, scripts and CI run them. Give each tool a command of its own that works offline from the root, " +
	"in the project's environment, and prefer forms that rewrite nothing. Do not run or cite them."

// commonTools are the programs that the scout is told of, so that it names commands that can run here.
var commonTools = strings.Fields(`make just task mise pre-commit go golangci-lint staticcheck cargo node npm pnpm yarn bun deno
	python python3 uv poetry tox nox pytest ruff flake8 black mypy pyright mvn gradle bundle composer dotnet cmake shellcheck`)

// Question returns what to add to a scout's question, which is nothing once the checks are known.
func (p *Checks) Question() string {
	if p == nil || p.known().Learnt {
		return ""
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	asked := question + " Of the common tools, these are installed: " + strings.Join(p.installedTools(), ", ") + "."
	if len(p.sources) > 0 {
		asked += " In your first turn, read what may name the checks: " + text.List(p.sources, 20)
	}
	return asked
}

func (p *Checks) installedTools() (found []string) {
	for _, tool := range commonTools {
		if inProject := ".venv/bin/" + tool; disk.Exists(filepath.Join(p.options.Repo.Root(), inProject)) {
			found = append(found, inProject)
		} else if _, onPath := envvar.LookPath(p.options.Env, tool); onPath {
			found = append(found, tool)
		}
	}
	return found
}

const untried = "not tried yet"

// A Line says one thing that is known.
type Line struct {
	Text  string
	Works bool
}

// Describe returns one line for each check, and one for the flaky tests.
func (p *Checks) Describe() []Line {
	m := p.known()
	var lines []Line
	for _, c := range m.Checks {
		lines = append(lines, Line{fmt.Sprintf("%s `%s`: %s", c.Kind, text.Line(c.Command, 200), c.state()), c.Verdict == check.Passed})
	}
	if len(m.Flaky) > 0 {
		lines = append(lines, Line{Text: "flaky: " + text.Line(text.List(m.Flaky, 5), 400)})
	}
	return lines
}

// Advice tells the user where the checks come from, and how to correct them.
func (p *Checks) Advice() string {
	switch {
	case !p.known().Learnt:
		return "not learnt yet: the scout looks for them at your next request, in AGENTS.md, CI files, hooks and scripts"
	case !p.confined():
		return "bungyo runs these by itself only in a sandbox; the checks setting names commands that every change must pass"
	}
	return "to correct what the scout found, name the right commands in AGENTS.md, or edit or delete " + p.options.File
}

func (c Check) state() string {
	took := fmt.Sprintf("%.0f s", max(1, c.Seconds))
	if c.Kind == Lint && c.slow() {
		took += ", too slow for every change"
	}
	switch c.Verdict {
	case "":
		return untried
	case check.Passed:
		return "works, " + took
	case check.Failed:
		return fmt.Sprintf("red (%s), %s", strings.TrimPrefix(c.Summary, "fail: "), took)
	case check.Refused: // it is tried with no network, whatever the user allows
		return "blocked, unless this is allowed: " + c.Summary
	}
	return "blocked: " + c.Summary
}

// Problem says why a run was not clean, or returns "".
func (r Run) Problem() string {
	result := r.Strict()
	switch result.Verdict {
	case check.Passed:
		return ""
	case check.Failed:
		return "red (" + strings.TrimPrefix(summaryOf(result), "fail: ") + ")"
	}
	return "blocked (" + result.Summary + ")"
}

// summaryOf says how a check ended. Where no line of a failure stands out, it quotes the start of the output.
func summaryOf(r check.Result) string {
	cause, isUnnamed := strings.CutPrefix(r.Summary, fmt.Sprintf("fail (exit %d)", r.ExitCode))
	if !isUnnamed {
		return r.Summary
	}
	if cause == "" && r.Log != nil {
		cause = ": " + text.Line(strings.TrimSpace(r.Log.Excerpt(1000)), 120)
	}
	return strings.TrimSuffix(fmt.Sprintf("exit %d%s", r.ExitCode, cause), ": ")
}

// Note tells the author of briefs what is known, or is "".
func (p *Checks) Note() string {
	lines := p.Describe()
	if len(lines) == 0 {
		return ""
	}
	note := "The project's checks:"
	if len(p.Lints()) > 0 {
		note = "The project's checks (quick lints that work are run on every change for you):"
	}
	for _, line := range lines {
		note += "\n" + strings.TrimSuffix(line.Text, ": "+untried) // a first brief does not wait for them
	}
	return note
}
