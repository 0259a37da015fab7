package session

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"strings"
	"time"

	"bungyo/internal/agent"
	"bungyo/internal/agent/ledger"
	"bungyo/internal/base/lazy"
	"bungyo/internal/base/text"
	"bungyo/internal/config"
	"bungyo/internal/delegation"
	"bungyo/internal/event"
	"bungyo/internal/llm"
	"bungyo/internal/llm/provider"
	"bungyo/internal/role/implementer"
	"bungyo/internal/role/scout"
	"bungyo/internal/secret"
)

// keyCommandTimeout allows for a password manager that asks the user first.
const keyCommandTimeout = 2 * time.Minute

// endpoint describes a provider. secrets is given each key that its command prints.
func endpoint(p config.Provider, cfg *config.Config, env []string, secrets *secret.Set) llm.Endpoint {
	e := llm.Endpoint{
		Name: p.Name, Wire: llm.Wire(p.Wire), Platform: llm.Platform(p.Platform), BaseURL: p.BaseURL,
		Key: p.Key, KeyEnv: p.KeyEnv, Token: p.Token, Headers: p.Headers,
		Deployments: p.Deployments, Window: p.Window, MaxOutput: p.MaxOutput,
	}
	if p.KeyCommand != "" {
		e.NewKey = func(ctx context.Context) (string, error) {
			key, err := runKeyCommand(ctx, p.KeyCommand, cfg.ConfigDir, env)
			secrets.Add(key)
			return key, err
		}
	}
	return e
}

// runKeyCommand runs the user's own command, unconfined. Its directory is never a repository, whose files could
// change what it does.
func runKeyCommand(ctx context.Context, line, dir string, env []string) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, keyCommandTimeout)
	defer cancel()
	cmd := exec.CommandContext(ctx, "/bin/sh", "-c", line)
	cmd.Dir = dir
	cmd.Env = env
	cmd.WaitDelay = time.Second
	out, err := cmd.Output()
	if failed, ok := errors.AsType[*exec.ExitError](err); ok {
		return "", fmt.Errorf("%w: %s", err, text.Line(string(failed.Stderr), 400))
	}
	if errors.Is(err, exec.ErrWaitDelay) { // it left a daemon behind
		err = nil
	}
	return strings.TrimSpace(string(out)), err
}

// client returns the session's one client for a provider, so that what one request learns serves the next.
func (s *Session) client(cfg *config.Config, name string) *provider.Client {
	return lazy.Once(&s.clients, name, func() *provider.Client {
		e := endpoint(cfg.Providers[name], cfg, s.options.Env, &s.secrets)
		e.Notify = s.stream.warn
		return provider.New(e)
	})
}

// prepareModels does what comes before a run's first request. It books the requests that a killed process lost, asks
// for the limits that the catalogue lacks, and says which prices are only estimates.
func (s *Session) prepareModels(ctx context.Context, byRole map[event.Role]config.Model) error {
	events, err := agent.LostRequests(s.history())
	if err != nil {
		return err
	}
	s.ledger.Restore(events)
	cfg := s.Config()
	models := append(inRoleOrder(byRole), cfg.Stronger)
	if lead, split := byRole[event.Orchestrator]; split {
		s.ledger.SetLead(lead.Provider, lead.Name)
		models = append(models, config.Model{Provider: lead.Provider, Name: s.orchestratorModel(cfg).Fallback})
		if warning, tooClose := s.prices.TooClose(lead, cfg.Implementer); tooClose {
			s.stream.warnOnce(warning)
		}
	}
	for _, m := range models {
		if m.Name != "" && s.prices.Basis(m) == ledger.Highest {
			s.stream.warnOnce(s.prices.Caveat(m))
		}
	}
	worker := cfg.Implementer
	if cfg.Fast && (worker.Provider == config.Codex || !s.connect(cfg, worker).Fast) {
		s.stream.warnOnce(fmt.Sprintf("--fast has no effect on %s; only OpenAI's own API has the fast tier", worker))
	}
	for _, m := range byRole {
		s.describe(ctx, m)
	}
	// Asking a local server could load a stronger model that is never needed.
	if s.prices.Basis(cfg.Stronger) != ledger.Unpriced && cfg.RequireKeys(cfg.Stronger) == nil {
		s.describe(ctx, cfg.Stronger)
	}
	return s.stream.emit(events...)
}

func (s *Session) describe(ctx context.Context, m config.Model) {
	if m.Provider != config.Codex {
		s.client(s.Config(), m.Provider).Describe(ctx, m.Name)
	}
}

func (s *Session) connect(cfg *config.Config, m config.Model) agent.Model {
	client := s.client(cfg, m.Provider)
	traits := client.Traits(m.Name)
	isCheapModel := m.Name == cfg.Implementer.Name || m.Name == cfg.Scout.Name
	fast := cfg.Fast && traits.Flex && isCheapModel && m != cfg.Orchestrator
	hasDiscount := traits.Batch || traits.Flex
	return agent.Model{
		Client: client, Provider: m.Provider, Name: m.Name, Effort: m.Effort,
		Fallback: traits.Fallback, Traits: traits, Cheap: cfg.Batch && hasDiscount && !fast, Fast: fast, Pace: s.options.Crowd.pace,
	}
}

func (s *Session) orchestratorModel(cfg *config.Config) agent.Model {
	m := s.connect(cfg, cfg.Orchestrator)
	m.Fallback = cfg.FallbackOr(m.Fallback)
	return m
}

func (s *Session) implementer(cfg *config.Config, m config.Model) delegation.Worker {
	if m.Provider == config.Codex {
		return implementer.Codex{CLI: s.codex, Model: m}
	}
	model := s.connect(cfg, m)
	if s.options.Solo && m.String() == cfg.Orchestrator.String() { // alone, it has the fallback that it has as the orchestrator
		model.Fallback = s.orchestratorModel(cfg).Fallback
	}
	return implementer.Native{Model: model, Extra: s.mcpTools}
}

func (s *Session) scout(cfg *config.Config) scout.Scout {
	if cfg.Scout.Provider == config.Codex {
		return scout.Codex{CLI: s.codex, Model: cfg.Scout}
	}
	return scout.Native{Model: s.connect(cfg, cfg.Scout), Extra: s.mcpTools}
}
