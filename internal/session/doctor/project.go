package doctor

import (
	"context"
	"fmt"
	"os"
	"strings"

	"bungyo/internal/base/text"
	"bungyo/internal/repo/check"
	"bungyo/internal/repo/project"
	"bungyo/internal/repo/source"
	"bungyo/internal/repo/workspace"
	"bungyo/internal/sandbox"
	"bungyo/internal/secret"
	"bungyo/internal/session/input"
)

// A Project is the user's repository, with what a run would use to read it and to run commands on it.
type Project struct {
	Repo    *workspace.Repo
	Secrets *secret.Set
	Files   *source.Files
	Sandbox *sandbox.Sandbox
	Checks  *project.Checks
}

func (p *Project) diagnoseSecrets(ctx context.Context) Diagnosis {
	const mostListed = 30
	withheld, err := p.Repo.LearnSecrets(ctx)
	limits := p.Repo.UnmatchedPatterns()
	if p.Repo.HistoryIsHidden(ctx) {
		limits = append(limits, "commands see no git history, because it has over 5 GB, was cloned without its trees, "+
			"or has a hidden file in the index, a commit, a stash or a reflog")
	}
	report := fmt.Sprintf("withheld from models: %s and %s", text.Count(p.Secrets.Len(), "value"), text.Count(len(withheld), "file"))
	if len(withheld) > 0 {
		report += " (" + text.List(withheld, mostListed) + ")"
	}
	if len(limits) > 0 {
		return Diagnosis{"secrets", Limited, report + "; " + strings.Join(limits, "; ")}
	}
	return diagnosis("secrets", report, err)
}

func (p *Project) diagnoseSetUp(ctx context.Context) (all []Diagnosis) {
	setUp := p.Files.SetUp(ctx)
	skills, commands := input.SkillNames(setUp.Skills)
	list := func(subject string, names []string) {
		if len(names) > 0 {
			all = append(all, Diagnosis{subject, Healthy, strings.Join(names, ", ")})
		}
	}
	list("instructions", setUp.Instructions)
	list("path rules", setUp.Rules)
	list("skills", skills)
	list("/commands", commands)
	for _, ignored := range setUp.Ignored {
		all = append(all, Diagnosis{"ignored", Limited, ignored})
	}
	return all
}

// basicsTrial uses what nearly every build and test needs: git on the copy, and a temporary file.
const basicsTrial = `git status --porcelain >/dev/null && file=$(mktemp) && echo trial >"$file" && rm "$file"`

// diagnoseTools runs the project's own tools where the checks would run.
func (p *Project) diagnoseTools(ctx context.Context) []Diagnosis {
	c, err := p.Repo.Acquire(ctx, "")
	if err != nil {
		return []Diagnosis{diagnosis("commands", "", err)}
	}
	defer c.Release()
	all := []Diagnosis{p.tryCommand(ctx, c.View(), "commands", basicsTrial, "git and mktemp work in the sandbox")}
	if trial := check.ToolTrial(os.DirFS(p.Repo.Root())); trial != "" {
		all = append(all, p.tryCommand(ctx, c.View(), "toolchain", trial, "`"+trial+"` works in the sandbox"))
	}
	return append(all, p.diagnoseBrowser(ctx, c.View()))
}

// diagnoseChecks shows what is remembered of the project's own checks. It runs none.
func (p *Project) diagnoseChecks() (all []Diagnosis) {
	p.Checks.Recall()
	for _, line := range p.Checks.Describe() {
		health := Limited
		if line.Works {
			health = Healthy
		}
		all = append(all, Diagnosis{"checks", health, line.Text})
	}
	return append(all, Diagnosis{"checks", Healthy, p.Checks.Advice()})
}

// tryCommand runs a line with no network. A failure that may be the project's own is only a note.
func (p *Project) tryCommand(ctx context.Context, view sandbox.View, subject, line, fine string) Diagnosis {
	const notFound = 127 // the shell's exit status
	var output strings.Builder
	result, err := p.Sandbox.Run(ctx, view, sandbox.Command{Line: line, Timeout: diagnosisTimeout, Output: &output})
	failure := fmt.Sprintf("`%s` fails in the sandbox: %s", line, p.Secrets.Redact(lastLine(output.String())))
	switch {
	case err != nil || result.ExitCode == 0:
		return diagnosis(subject, fine, err)
	case result.TimedOut:
		return Diagnosis{subject, Limited, fmt.Sprintf("`%s` did not finish within %s", line, diagnosisTimeout)}
	case result.ExitCode == notFound:
		return Diagnosis{subject, Broken, failure + "; install it on PATH, or add its directory to sandbox_read"}
	case len(result.Refusals) > 0:
		return Diagnosis{subject, Limited, failure + "; " + sandbox.Describe(result.Refusals)}
	case line == basicsTrial:
		return Diagnosis{subject, Broken, failure}
	}
	return Diagnosis{subject, Limited, failure}
}

func lastLine(output string) string {
	output = strings.TrimSpace(output)
	return strings.TrimSpace(output[strings.LastIndexByte(output, '\n')+1:])
}
