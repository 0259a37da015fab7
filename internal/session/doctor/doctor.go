// Package doctor tries what a run needs, and says how to put right what does not work.
//
// [Diagnose] spends nothing. [Models.CheckAssumptions] sends a few paid requests, for `bungyo demo --live`.
// Package session builds the parts that both try, just as it does for a run.
package doctor

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"bungyo/internal/agent/ledger"
	"bungyo/internal/config"
	"bungyo/internal/llm/provider"
	"bungyo/internal/repo/workspace"
	"bungyo/internal/role/codex"
	"bungyo/internal/sandbox"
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

// A Machine is all that a run needs besides its models.
type Machine struct {
	// Sandbox is the one that the settings ask for, outside any project.
	Sandbox *sandbox.Sandbox
	// Project is nil if the repository or the record could not be opened, and OpenErr then says why.
	Project *Project
	OpenErr error
}

// Models is the way to the models that the settings name.
type Models struct {
	Config *config.Config
	// Connect returns a new client for a model's provider, which is not Codex.
	Connect func(config.Model) *provider.Client
	Codex   *codex.CLI
}

// Diagnose tries all that a run would need, without spending anything.
func Diagnose(ctx context.Context, machine Machine, models Models) []Diagnosis {
	var ofModels []Diagnosis
	var asking sync.WaitGroup
	asking.Go(func() { ofModels = models.diagnose(ctx) })

	var all []Diagnosis
	cfg, project := models.Config, machine.Project
	switch err := machine.OpenErr; {
	case project != nil:
		all = append(all, Diagnosis{"git", Healthy, project.Repo.Root()}, Diagnosis{"record", Healthy, cfg.StateDir})
		all = append(all, project.diagnoseSecrets(ctx))
		all = append(all, project.diagnoseSetUp(ctx)...)
	case errors.Is(err, workspace.ErrNoGit), errors.Is(err, workspace.ErrNoRepo):
		all = append(all, diagnosis("git", "", err))
	default:
		all = append(all, diagnosis("set-up", "", err))
	}
	all = append(all, listMCP(cfg)...)
	box := diagnoseSandbox(cfg, machine.Sandbox)
	all = append(all, box)
	if project != nil && box.Health != Broken {
		all = append(all, project.diagnoseTools(ctx)...)
		all = append(all, project.diagnoseChecks()...)
	}
	asking.Wait()
	return append(all, ofModels...)
}

// listMCP names the servers that bungyo found. It starts none, because they run outside the sandbox.
func listMCP(cfg *config.Config) (all []Diagnosis) {
	servers, unusable := cfg.AllMCP()
	for _, server := range servers {
		all = append(all, Diagnosis{"MCP server", Healthy, server.Name + " (" + server.Summary() + "): found, but not started"})
	}
	for _, entry := range unusable {
		all = append(all, Diagnosis{"MCP server", Limited, entry.Key + " in " + entry.Source + " is " + entry.Value})
	}
	return all
}

func diagnoseSandbox(cfg *config.Config, box *sandbox.Sandbox) Diagnosis {
	switch status := box.Probe(); {
	case cfg.NoSandbox():
		return Diagnosis{"sandbox", Limited, "off: commands run with all your access. Drop no_sandbox to confine them"}
	case status.Tier == sandbox.None:
		return Diagnosis{"sandbox", Broken, "none: each command needs your yes at a terminal, or --no-sandbox. " + status.Advice}
	case status.Advice != "":
		return Diagnosis{"sandbox", Limited, fmt.Sprintf("%s. %s", status.Tier, status.Advice)}
	default:
		return Diagnosis{"sandbox", Healthy, string(status.Tier)}
	}
}

func (ms Models) diagnose(ctx context.Context) []Diagnosis {
	ctx, cancel := context.WithTimeout(ctx, diagnosisTimeout)
	defer cancel()
	cfg := ms.Config
	roles, models, prices := config.Roles(), cfg.RoleModels(), ledger.NewPrices(cfg)
	found := make([]Diagnosis, len(models))
	var wg sync.WaitGroup
	for i, m := range models {
		if m.Name != "" && cfg.RequireKeys(m) == nil {
			wg.Go(func() { found[i] = ms.diagnoseModel(ctx, roles[i], m, prices.Caveat(m)) })
		}
	}
	wg.Wait()
	all := []Diagnosis{diagnosis("keys", "set", cfg.RequireKeys(models[:3]...))}
	all = append(all, slices.DeleteFunc(found, func(d Diagnosis) bool { return d.Subject == "" })...)
	if warning, tooClose := prices.TooClose(cfg.Orchestrator, cfg.Implementer); tooClose {
		all = append(all, Diagnosis{"prices", Limited, warning})
	}
	return all
}

// diagnoseModel asks whether a role's model can be used. The caveat is about its price, or "".
func (ms Models) diagnoseModel(ctx context.Context, role string, m config.Model, caveat string) Diagnosis {
	var err error
	if m.Provider == config.Codex {
		err = ms.Codex.Check(ctx)
	} else {
		err = ms.Connect(m).CheckAccess(ctx, m.Name)
	}
	if errors.Is(err, context.DeadlineExceeded) {
		err = fmt.Errorf("%s did not answer within %s; check its address and your network", m.Provider, diagnosisTimeout)
	}
	switch {
	case errors.Is(err, provider.ErrNoModelList):
		return Diagnosis{role, Limited, strings.TrimSpace(fmt.Sprintf("%s: %v. %s", m, err, caveat))}
	case err != nil && m == ms.Config.Stronger: // no run depends on it
		return Diagnosis{role, Limited, err.Error()}
	case err == nil && caveat != "":
		return Diagnosis{role, Limited, caveat}
	}
	return diagnosis(role, m.String(), err)
}
