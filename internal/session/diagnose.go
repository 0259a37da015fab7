package session

import (
	"context"

	"bungyo/internal/config"
	"bungyo/internal/llm/provider"
	"bungyo/internal/role/codex"
	"bungyo/internal/sandbox/furnish"
	"bungyo/internal/secret"
	"bungyo/internal/session/doctor"
)

// Diagnose has the doctor try all that a run in dir would need, built just as a run builds it.
func Diagnose(ctx context.Context, cfg *config.Config, dir string, env []string) []doctor.Diagnosis {
	var project *doctor.Project
	s, err := Open(ctx, Options{Dir: dir, Config: cfg, Env: env})
	if err == nil {
		defer s.Close()
		project = &doctor.Project{Repo: s.repo, Secrets: &s.secrets, Files: s.checkout(), Sandbox: s.shell.Sandbox, Checks: s.project}
	}
	machine := doctor.Machine{Sandbox: furnish.Sandbox(sandboxOptions(cfg, env, "")), Project: project, OpenErr: err}
	return doctor.Diagnose(ctx, machine, Models(cfg, env))
}

// Models returns the way to the user's models, for checks that need no session.
func Models(cfg *config.Config, env []string) doctor.Models {
	return doctor.Models{
		Config: cfg,
		Connect: func(m config.Model) *provider.Client {
			return provider.New(endpoint(cfg.Providers[m.Provider], cfg, env, &secret.Set{}))
		},
		Codex: &codex.CLI{Config: cfg, Env: env},
	}
}
