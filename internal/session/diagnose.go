package session

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"bungyo/internal/config"
	"bungyo/internal/llm/provider"
	"bungyo/internal/repo/workspace"
	"bungyo/internal/role/codex"
	"bungyo/internal/sandbox"
	"bungyo/internal/sandbox/furnish"
)

// A Health is how well something works.
type Health string

// The healths. Only what is broken stops a run.
const (
	Healthy Health = "ok"
	Limited Health = "note"
	Broken  Health = "FAIL"
)

// A Diagnosis is the state of one thing that a run needs, with the remedy if it needs one.
type Diagnosis struct {
	Subject string
	Health  Health
	Text    string
}

const diagnosisTimeout = 20 * time.Second

func diagnosis(subject, fine string, err error) Diagnosis {
	if err != nil {
		return Diagnosis{subject, Broken, err.Error()}
	}
	return Diagnosis{subject, Healthy, fine}
}

// Diagnose tries all that a run in dir would need, without spending anything.
func Diagnose(ctx context.Context, cfg *config.Config, dir string, env []string) []Diagnosis {
	var models []Diagnosis
	var asking sync.WaitGroup
	asking.Go(func() { models = diagnoseModels(ctx, cfg, &codex.CLI{Config: cfg, Env: env}) })

	var all []Diagnosis
	s, err := Open(ctx, Options{Dir: dir, Config: cfg, Env: env})
	switch {
	case err == nil:
		defer s.Close()
		all = append(all, Diagnosis{"git", Healthy, s.Root()}, Diagnosis{"record", Healthy, cfg.StateDir}, s.diagnoseSecrets(ctx))
		all = append(all, s.diagnoseSetUp(ctx)...)
	case errors.Is(err, workspace.ErrNoGit), errors.Is(err, workspace.ErrNoRepo):
		all = append(all, diagnosis("git", "", err))
	default:
		all = append(all, diagnosis("set-up", "", err))
	}
	box := diagnoseSandbox(cfg, env)
	all = append(all, box)
	if s != nil && box.Health != Broken {
		all = append(all, s.diagnoseTools(ctx)...)
	}
	asking.Wait()
	return append(all, models...)
}

func diagnoseSandbox(cfg *config.Config, env []string) Diagnosis {
	switch status := furnish.Sandbox(sandboxOptions(cfg, env, "")).Probe(); {
	case cfg.NoSandbox:
		return Diagnosis{"sandbox", Limited, "off: commands run with all your access. Drop no_sandbox to confine them"}
	case status.Tier == sandbox.None:
		return Diagnosis{"sandbox", Broken, "none: each command needs your yes at a terminal, or --no-sandbox. " + status.Advice}
	case status.Advice != "":
		return Diagnosis{"sandbox", Limited, fmt.Sprintf("%s. %s", status.Tier, status.Advice)}
	default:
		return Diagnosis{"sandbox", Healthy, string(status.Tier)}
	}
}

func diagnoseModels(ctx context.Context, cfg *config.Config, cli *codex.CLI) []Diagnosis {
	ctx, cancel := context.WithTimeout(ctx, diagnosisTimeout)
	defer cancel()
	roles := ModelRoles()
	models := modelsByRole(cfg)
	all := []Diagnosis{diagnosis("keys", "set", cfg.RequireKeys(models[:3]...))}
	found, prices := make([]Diagnosis, len(models)), Prices(cfg)
	var wg sync.WaitGroup
	for i, m := range models {
		if m.Name == "" || cfg.RequireKeys(m) != nil {
			continue
		}
		wg.Go(func() {
			found[i] = diagnosis(roles[i], m.String(), checkAccess(ctx, cfg, cli, m))
			if caveat := prices.Caveat(m); caveat != "" && found[i].Health == Healthy {
				found[i] = Diagnosis{roles[i], Limited, caveat}
			}
			if m == cfg.Stronger && found[i].Health == Broken { // no run depends on it
				found[i].Health = Limited
			}
		})
	}
	wg.Wait()
	for _, d := range found {
		if d.Subject != "" {
			all = append(all, d)
		}
	}
	if warning, tooClose := prices.TooClose(cfg.Orchestrator, cfg.Implementer); tooClose {
		all = append(all, Diagnosis{"prices", Limited, warning})
	}
	if advice := prices.LatestAdvice(cfg.Orchestrator, cfg.Implementer); advice != "" {
		all = append(all, Diagnosis{"prices", Healthy, advice})
	}
	return all
}

func checkAccess(ctx context.Context, cfg *config.Config, cli *codex.CLI, m config.Model) error {
	if m.Provider == config.Codex {
		return cli.Check(ctx)
	}
	err := provider.New(endpoint(cfg.Providers[m.Provider], cfg, cli.Env)).CheckAccess(ctx, m.Name)
	if errors.Is(err, context.DeadlineExceeded) {
		return fmt.Errorf("%s did not answer within %s; check its address and your network", m.Provider, diagnosisTimeout)
	}
	return err
}
