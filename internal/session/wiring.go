package session

import (
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"

	"bungyo/internal/agent"
	"bungyo/internal/config"
	"bungyo/internal/delegation"
	"bungyo/internal/envvar"
	"bungyo/internal/implementer"
	"bungyo/internal/llm"
	"bungyo/internal/llm/provider"
	"bungyo/internal/orchestrator"
	"bungyo/internal/sandbox"
	"bungyo/internal/scout"
	"bungyo/internal/source"
	"bungyo/internal/tools"
)

const (
	// maxPage is the most of a diff that the orchestrator is asked to review in one turn, in bytes.
	maxPage       = 100 << 10
	maxSecretFile = 1 << 20
)

func endpoint(p config.Provider) llm.Endpoint {
	return llm.Endpoint{Name: p.Name, Wire: llm.Wire(p.Wire), BaseURL: p.BaseURL, Key: p.Key, KeyEnv: p.KeyEnv}
}

func connect(cfg *config.Config, m config.Model) agent.Model {
	p := cfg.Providers[m.Provider]
	traits := llm.TraitsOf(llm.Wire(p.Wire), m.Name)
	if p.Window > 0 { // a server counts the reply against its window, of which a prompt may take three quarters
		traits.Window, traits.MaxOutput = p.Window, min(traits.MaxOutput, p.Window/4)
	}
	return agent.Model{
		Client: provider.New(endpoint(p)), Provider: m.Provider, Name: m.Name, Effort: m.Effort,
		Fallback: traits.Fallback, Traits: traits, Cheap: cfg.Batch,
	}
}

func leadModel(cfg *config.Config) agent.Model {
	m := connect(cfg, cfg.Orchestrator)
	if m.Fallback = cmp.Or(cfg.Fallback, m.Fallback); m.Fallback == "none" || m.Fallback == m.Name {
		m.Fallback = ""
	}
	return m
}

func (s *Session) implementer(cfg *config.Config, m config.Model) implementer.Implementer {
	if m.Provider == config.Codex {
		return implementer.Codex{CLI: s.codex, Model: m}
	}
	model := connect(cfg, m)
	if s.options.Solo && m.String() == cfg.Orchestrator.String() { // alone, it has the fallback that it has as the lead
		model.Fallback = leadModel(cfg).Fallback
	}
	return implementer.Native{Model: model}
}

func (s *Session) scout(cfg *config.Config) scout.Scout {
	if cfg.Scout.Provider == config.Codex {
		return scout.Codex{CLI: s.codex, Model: cfg.Scout}
	}
	return scout.Native{Model: connect(cfg, cfg.Scout)}
}

// sandboxOptions describes the sandbox that the settings ask for, with the build caches of the repository with this id.
func sandboxOptions(cfg *config.Config, env []string, repoID string) sandbox.Options {
	tier := sandbox.Tier(cfg.SandboxTier)
	if cfg.NoSandbox {
		tier = sandbox.None
	}
	return sandbox.Options{
		Env: withoutKeys(cfg, env), CacheDir: filepath.Join(cfg.CacheDir, "build", repoID), Hide: []string{cfg.StateDir, cfg.ConfigDir, cfg.CacheDir},
		Read: cfg.SandboxRead, PassEnv: cfg.SandboxEnv, Tier: tier,
	}
}

// withoutKeys drops the providers' keys, whatever their variables are called.
func withoutKeys(cfg *config.Config, env []string) []string {
	return envvar.Without(env, func(name string) bool {
		for _, p := range cfg.Providers {
			if p.KeyEnv == name {
				return true
			}
		}
		return false
	})
}

func (s *Session) newShell() *tools.Shell {
	cfg := s.config
	return &tools.Shell{
		Sandbox: s.sandbox(), Timeout: cfg.CommandTimeout, Ask: s.ask(),
		AllowNetwork: cfg.AllowNetwork, Unconfined: cfg.NoSandbox,
	}
}

// learnSecrets reads the repository's secret files, so that their values are known wherever they turn up.
func (s *Session) learnSecrets(ctx context.Context) error {
	paths, err := s.repo.SecretFiles(ctx)
	for _, path := range paths {
		name := filepath.Join(s.repo.Root(), path)
		if info, err := os.Stat(name); err != nil || !info.Mode().IsRegular() {
			continue
		}
		if f, err := os.Open(name); err == nil { // what bungyo cannot read, its commands cannot either
			content, _ := io.ReadAll(io.LimitReader(f, maxSecretFile))
			f.Close()
			s.secrets.AddFile(path, content)
		}
	}
	s.repo.PastSecrets(ctx, paths, maxSecretFile, s.secrets.AddFile)
	return err
}

// manager returns the session's delegations as the record has them, for a reviewer
// who takes results of at most limit bytes. The caller must close it.
func (s *Session) manager(limit int) (*delegation.Manager, error) {
	cfg := s.Config()
	options := delegation.Options{
		Runtime: &agent.Runtime{
			Record: s.history(), Emit: s.stream.emit, Ledger: s.ledger, Prices: s.prices,
			Redact: s.secrets.Redact, MoreBudget: s.moreBudget, CacheKey: s.repo.ID(),
			Dirs: []string{cfg.StateDir, cfg.CacheDir},
		},
		Repo: s.repo, Shell: s.shell, Ask: s.ask(),
		Checkout:    source.Open(source.Options{Dir: s.repo.Root(), Checkout: s.repo.Root(), List: s.repo.Files, Env: s.options.Env, Deny: s.options.Apart.denied()}),
		Implementer: s.implementer(cfg, cfg.Implementer),
		Stronger: func() (implementer.Implementer, error) {
			if cfg.Stronger.Name == "" {
				return nil, errors.New("no stronger implementer is set; the user can name one with --stronger")
			}
			return s.implementer(cfg, cfg.Stronger), cfg.RequireKeys(cfg.Stronger)
		},
		LockLanding: func(ctx context.Context) (func(), error) { return s.store.Lock(ctx, "landing-"+s.repo.ID()) },
		MaxRounds:   cfg.MaxRounds, PageBytes: min(limit, maxPage),
		Name: s.ID(), PatchDir: filepath.Join(cfg.StateDir, "patches"),
		Plan: s.planning(), NoApply: s.options.NoApply, Confirm: cfg.ConfirmLand,
	}
	if cfg.Implementer.Provider != config.Codex {
		options.Verifier = new(connect(cfg, cfg.Implementer))
	}
	return delegation.Open(options)
}

// withManager calls use with the session's delegations, for bungyo's own orchestrator.
func (s *Session) withManager(use func(*delegation.Manager) error) error {
	m, err := s.manager(s.resultLimit())
	if err != nil {
		return err
	}
	defer m.Close()
	return use(m)
}

// withSettled is withManager for work that changes the record, which must first agree with the user's files.
func (s *Session) withSettled(ctx context.Context, use func(*delegation.Manager) error) error {
	return s.withManager(func(m *delegation.Manager) error {
		if err := m.Settle(ctx); err != nil {
			return err
		}
		return use(m)
	})
}

func (s *Session) resultLimit() int { return tools.LimitFor(leadModel(s.Config()).Traits.Window) }

func (s *Session) orchestrator(m *delegation.Manager) (*orchestrator.Orchestrator, error) {
	cfg := s.Config()
	return orchestrator.Open(orchestrator.Options{
		Desk: orchestrator.NewDesk(m, s.scout(cfg), s.resultLimit()), Model: leadModel(cfg),
		AutoScout: cfg.AutoScout, Steers: s.takeSteers,
	})
}
