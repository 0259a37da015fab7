package session

import (
	"context"
	"errors"
	"os"
	"path/filepath"

	"bungyo/internal/access"
	"bungyo/internal/agent"
	"bungyo/internal/agent/tools"
	"bungyo/internal/base/abspath"
	"bungyo/internal/base/disk"
	"bungyo/internal/config"
	"bungyo/internal/delegation"
	"bungyo/internal/llm"
	"bungyo/internal/repo/project"
	"bungyo/internal/repo/source"
	"bungyo/internal/repo/workspace"
	"bungyo/internal/role/orchestrator"
	"bungyo/internal/role/verifier"
)

// maxPage is the most of a diff that the orchestrator is asked to review in one turn, in bytes.
const maxPage = 100 << 10

// parts are what one run, undo or commit works with. They are built afresh from the record.
type parts struct {
	runtime  *agent.Runtime
	checkout *source.Files
	manager  *delegation.Manager
}

// openParts returns a session's delegations as the record has them, for a reviewer
// who takes results of at most limit bytes. The caller must close the manager.
func (s *Session) openParts(limit int) (parts, error) {
	cfg := s.Config()
	runtime := &agent.Runtime{
		Record:     s.history(),
		Emit:       s.stream.emit,
		Ledger:     s.ledger,
		Prices:     s.prices,
		Redact:     s.secrets.Redact,
		MoreBudget: s.moreBudget,
		Gate:       s.gate,
		Unheard:    s.hasUnheard,
		CacheKey:   s.repo.ID(),
		Dirs:       []string{cfg.StateDir, cfg.CacheDir},

		CommandTimeout: s.shell.Timeout,
	}
	s.gate.Begin(access.Run{Record: runtime.Record, Emit: runtime.Emit, Redact: runtime.Redact, Unheard: s.pauseIfUnheard, Plan: s.Planning()})
	checkout := s.checkout()
	p := parts{runtime: runtime, checkout: checkout}
	place := s.repo.ID() // where work lands
	if s.options.Branch != "" {
		place = s.ID()
	}
	options := delegation.Options{
		Runtime:  runtime,
		Repo:     s.repo,
		Shell:    s.shell,
		Ask:      s.ask(),
		Checkout: checkout,
		Showcase: &s.showcase,
		Worker:   s.implementer(cfg, cfg.Implementer),
		Stronger: func() (delegation.Worker, error) {
			if cfg.Stronger.Name == "" {
				return nil, errors.New("no stronger implementer is set; the user can name one with --stronger")
			}
			return s.implementer(cfg, cfg.Stronger), cfg.RequireKeys(cfg.Stronger)
		},
		LockLanding: func(ctx context.Context) (func(), error) { return s.store.LockLanding(ctx, place) },
		MaxRounds:   cfg.MaxRounds, PageBytes: min(limit, maxPage),
		Checks: cfg.Checks, Project: s.project,
		Name: s.ID(), PatchDir: filepath.Join(cfg.StateDir, patchesDir),
		OutDir: s.outDir(), AttachedDir: s.attachedDir(),
		LandingsFile: filepath.Join(cfg.StateDir, landingsDir, place+".json"),
		Plan:         s.Planning(), NoApply: s.options.NoApply, Confirm: cfg.ConfirmLand,
	}
	if cfg.Implementer.Provider != config.Codex {
		options.Verifier = verifier.Native{Model: s.connect(cfg, cfg.Implementer), Shell: s.shell}
	}
	if s.options.Isolation == nil {
		options.RunOutside = s.runOutside
	}
	if s.options.Branch != "" {
		options.LandCommit = func(ctx context.Context, change workspace.Span) error { return s.landOnBranch(ctx, p, change) }
	}
	var err error
	p.manager, err = delegation.Open(options)
	return p, err
}

func (s *Session) newProject() *project.Checks {
	options := project.Options{Repo: s.repo, Sandbox: s.shell.Sandbox, Timeout: s.shell.Timeout, Env: s.options.Env}
	if s.options.Isolation == nil { // no arm of an evaluation learns from another
		options.File = filepath.Join(s.config.StateDir, "checks", s.repo.ID()+".json")
	}
	return project.New(options)
}

// outDir holds what the session's commands leave in $BUNGYO_OUT.
func (s *Session) outDir() string {
	return filepath.Join(abspath.Resolve(s.options.Isolation.Workspace(s.config, nil).StateDir), outDir, s.ID())
}

// removeEmptyOut leaves nothing behind if no command used $BUNGYO_OUT. No box may be left: it would not find a new directory.
func (s *Session) removeEmptyOut() {
	for _, dir := range disk.Children(s.outDir()) {
		_ = os.Remove(dir) // only if it is empty
	}
	_ = os.Remove(s.outDir())
}

func (s *Session) attachedDir() string { return filepath.Join(s.outDir(), "attached") }

// checkout returns the user's files, as models may read them.
func (s *Session) checkout() *source.Files { return s.checkoutWith(s.shell.Sandbox.Extra()) }

// checkoutWith also serves the paths outside the checkout that extra accepts.
func (s *Session) checkoutWith(extra func(path string) bool) *source.Files {
	options := source.Options{
		Dir: s.repo.Dir(), Checkout: s.repo.Root(), List: s.repo.Files, Env: s.options.Env,
		Withheld: s.repo.Withheld(), Extra: extra, Charsets: s.repo.Charsets, OnLossy: s.stream.warnOnce,
		Schemes: map[string]source.Scheme{"http://": s.readPage, "https://": s.readPage},
		Subdir:  s.repo.Subdir(), UserDir: s.Config().ConfigDir,
	}
	if s.options.Isolation != nil { // every arm of an evaluation is told the same, on any machine
		options.Deny = s.options.Isolation.Deny
		options.UserDir = ""
		options.NoSkills = true
	}
	return source.Open(options)
}

// withParts calls use with the session's delegations, for bungyo's own orchestrator.
func (s *Session) withParts(use func(parts) error) error {
	p, err := s.openParts(s.pageLimit())
	if err != nil {
		return err
	}
	defer p.manager.Close()
	return use(p)
}

// withSettled is withParts for work that changes the record, which must first agree with the user's files.
func (s *Session) withSettled(ctx context.Context, use func(parts) error) error {
	return s.withParts(func(p parts) error {
		if err := p.manager.Settle(ctx); err != nil {
			return err
		}
		return use(p)
	})
}

func (s *Session) resultLimit() int {
	return tools.LimitFor(s.Window())
}

// pageLimit is the size of a page of a diff. All pages together must fit in about half of
// the window, or a compaction would start the review over.
func (s *Session) pageLimit() int {
	if s.Window() == 0 {
		return s.resultLimit()
	}
	return min(s.resultLimit(), llm.EstimateBytes(s.Window()/2)/delegation.MaxPages)
}

// toolbox returns the orchestrator's tools. It gets the manager only as interfaces that cannot write.
func (s *Session) toolbox(p parts, limit int) *orchestrator.Toolbox {
	return &orchestrator.Toolbox{
		Runtime:     p.runtime,
		Delegations: p.manager,
		Trees:       p.manager,
		Checkout:    orchestrator.Checkout{Root: s.repo.Root(), Subdir: s.repo.Subdir(), Files: p.checkout},
		Scout:       s.scout(s.Config()),
		Project:     s.project,
		Limit:       limit,
	}
}

func (s *Session) orchestrator(p parts) (*orchestrator.Orchestrator, error) {
	cfg := s.Config()
	return orchestrator.Open(orchestrator.Options{
		Toolbox:         s.toolbox(p, s.resultLimit()),
		Model:           s.orchestratorModel(cfg),
		Ask:             s.ask(),
		Pauser:          &s.intake.pauser,
		Attach:          s.attach,
		NowAllowed:      s.nowAllowed,
		OneConversation: s.options.OneConversation,
		AutoScout:       !cfg.NoScout,
		Settings:        s.settingsNotes,
	})
}
