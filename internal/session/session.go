// Package session wires the roles, the machine and the record together, once for
// every front end.
//
// Each run builds its state from the record, so going on in the same process and
// resuming in a later one are the same thing. Every event passes through one
// place, where it is cleared of known secrets, stored, and only then shown.
package session

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/singleflight"

	"bungyo/internal/access"
	"bungyo/internal/agent/ledger"
	"bungyo/internal/agent/mcpclient"
	"bungyo/internal/agent/tools"
	"bungyo/internal/base/abspath"
	"bungyo/internal/config"
	"bungyo/internal/delegation"
	"bungyo/internal/event"
	"bungyo/internal/repo/project"
	"bungyo/internal/repo/workspace"
	"bungyo/internal/role/codex"
	"bungyo/internal/secret"
	"bungyo/internal/store"
)

// Options say which session to open, and for whom.
type Options struct {
	Dir    string
	Config *config.Config
	Env    []string
	// Resume is the id of the session to go on with, or "" for a new one.
	Resume string
	// OnlyToTry leaves that session free for another process. Nothing but [Session.Try] may then be called.
	OnlyToTry bool
	// ID, if set, is the id that a new session gets when it is first run.
	ID string
	// Title names a new session. Without one, its first request does.
	Title string
	// Sink is given every event in order, one at a time. It may be nil.
	Sink func(event.Event)
	// Ask is nil if there is no user to ask.
	Ask event.Asker
	// Plan shows briefs without carrying them out. NoApply keeps accepted work as
	// a patch. Solo has the implementer's model do all the work, with no orchestrator.
	Plan, NoApply, Solo bool
	// OneConversation has the orchestrator keep all that it was ever shown, so that an evaluation can measure what that costs.
	OneConversation bool
	// Relayed says that requests may be in somebody else's words, such as an issue's. They attach only the repository's text.
	Relayed bool
	// Apply ends the NoApply of a resumed session.
	Apply bool
	// Branch, if set, is a new branch from HEAD on which each change lands as a commit. The user's files are then
	// neither read nor written. A resumed session keeps its branch, and can take another name until it has committed.
	Branch string
	// From is the commit at which that branch starts, in place of HEAD. NoHooks keeps the user's git hooks from its commits.
	From    string
	NoHooks bool
	// Trailer, such as "Key: value", is added to those commits. With one, a request that is done leaves [FinishedTrailer] on the tip.
	Trailer string
	// MCPServers are the user's own, from their editor. Each replaces a server of its name in the settings.
	MCPServers []config.MCPServer
	// Parent, if set, is a budget that this session shares with others.
	Parent *ledger.Ledger
	// Crowd is zero unless the session is one job of many, whose only limits are then Parent's.
	Crowd Crowd
	// Isolation is nil unless the session is one run of an evaluation.
	Isolation *Isolation
}

// A Session is one conversation with the user about one repository.
//
// One Run, Undo, Commit or Compact may be under way at a time. The other methods
// may be called meanwhile.
type Session struct {
	options   Options
	repo      *workspace.Repo
	store     *store.Store
	prices    *ledger.Prices
	clients   sync.Map // by provider
	ledger    *ledger.Ledger
	shell     *tools.Shell
	project   *project.Checks
	showcase  delegation.Showcase
	codex     *codex.CLI
	secrets   secret.Set
	stream    stream
	intake    intake
	budget    budget
	preparing chan error // the outcome of Prepare, until a run takes it
	asking    sync.Mutex

	gate       *access.Gate
	mcpServers []*mcpclient.Server
	fetching   singleflight.Group // pages
	// ranInCheckout is set from a command in the user's checkout until the run's result.
	ranInCheckout atomic.Bool

	mu     sync.Mutex
	config *config.Config
	id     string // "" until the session is stored
	plan   bool
	shown  bool // plan is on only because a resumed session has shown one
}

const modeKey = "mode"

// A mode is how a session was started, and is resumed. It is part of the store's format.
type mode struct {
	Choices []config.Choice `json:"choices,omitempty"`
	NoApply bool            `json:"no_apply,omitempty"`
	Solo    bool            `json:"solo,omitempty"`
	// Plan says that a plan was asked for and is still owed or, with Shown, awaits the user's go-ahead.
	Plan  bool `json:"plan,omitempty"`
	Shown bool `json:"shown,omitempty"`
}

// Open opens a session. A new one has no record until it is first run.
func Open(ctx context.Context, options Options) (*Session, error) {
	s := &Session{options: options, config: options.Config, plan: options.Plan}
	if err := s.open(ctx); err != nil {
		return nil, errors.Join(err, s.Close())
	}
	if options.Crowd == (Crowd{}) {
		s.budget.set(s.ledger, ledger.Limits{USD: s.config.BudgetUSD, Tokens: s.config.BudgetTokens})
	}
	return s, nil
}

func (s *Session) open(ctx context.Context) error {
	var resumed store.Info
	var storeErr, repoErr error
	var opening sync.WaitGroup
	opening.Go(func() { s.store, storeErr = store.Open(s.config.StateDir) })
	if s.options.Resume != "" { // all that follows is built from the settings
		opening.Wait()
		if storeErr == nil { // a failure waits until opening the repository has finished any interrupted landing
			resumed, storeErr = s.store.Find(s.options.Resume)
		}
		if storeErr == nil {
			storeErr = s.restoreMode(resumed.ID)
		}
	}
	s.prices = ledger.NewPrices(s.config)
	s.ledger = ledger.New(s.prices, ledger.Limits{}, s.options.Parent)
	s.stream = stream{sink: s.options.Sink, watch: ledger.NewWatch(s.ledger), secrets: &s.secrets, relayed: s.options.Relayed}
	s.secrets.AddEnv(s.options.Env)
	for _, provider := range s.config.Providers {
		s.secrets.Add(append(provider.SecretHeaders(), provider.Key)...)
	}
	if s.options.Resume != "" && storeErr == nil {
		opening.Go(func() { storeErr = s.recallMadeUp(resumed.ID) })
	}
	repoOptions := s.options.Isolation.Workspace(s.config, s.options.Env)
	repoOptions.Secrets = &s.secrets
	repoOptions.Withheld = withheldPaths(s.config)
	s.repo, repoErr = workspace.Open(ctx, s.options.Dir, repoOptions)
	opening.Wait()
	if err := cmp.Or(storeErr, repoErr); err != nil {
		return err
	}
	if s.options.Resume != "" {
		if err := s.resume(resumed); err != nil {
			return err
		}
	}
	if err := s.openBranch(ctx); err != nil {
		return err
	}
	s.gate = s.newGate()
	s.mcpServers = s.newMCPServers()
	s.shell = s.newShell()
	s.showcase.Announce = s.announcePages
	s.project = s.newProject()
	s.codex = &codex.CLI{Config: s.config, Env: s.options.Env, Repo: s.repo, Sandbox: s.shell.Sandbox}
	return nil
}

// restoreMode puts in force the mode and the settings that the resumed session had.
func (s *Session) restoreMode(id string) error {
	saved, err := event.Restore[mode](history{s.store, id}, modeKey)
	if err != nil {
		return err
	}
	stillNoApply := saved.NoApply && !s.options.Apply
	s.options.NoApply = s.options.NoApply || stillNoApply
	s.options.Solo = s.options.Solo || saved.Solo
	s.shown = saved.Shown && !s.plan
	s.plan = s.plan || saved.Plan
	resumed, err := s.config.Resuming(saved.Choices)
	if err == nil {
		s.config = resumed
	}
	return err
}

func (s *Session) resume(info store.Info) (err error) {
	if info.Repo != s.repo.Root() {
		return fmt.Errorf("session %s belongs to %s; run bungyo there", info.ID, info.Repo)
	}
	s.id = info.ID
	if s.options.OnlyToTry {
		return nil
	}
	if s.stream.record, err = s.store.Resume(info.ID); err != nil {
		return err
	}
	usage, err := s.history().Events(event.Usage{}.Type())
	s.ledger.Restore(usage)
	return err
}

// Close ends this process's use of the session.
func (s *Session) Close() error {
	s.showcase.Stop()
	s.project.Stop()
	inParallel(s.mcpServers, (*mcpclient.Server).Close)
	if s.repo != nil {
		s.repo.Close()
	}
	if s.stream.record != nil {
		s.removeEmptyOut()
		s.stream.record.Close()
	}
	if s.store == nil {
		return nil
	}
	return s.store.Close()
}

// ID returns the session's id, or "" if it has not been run.
func (s *Session) ID() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.id
}

// Root returns the top of the user's checkout.
func (s *Session) Root() string { return s.repo.Root() }

// Branch returns the checkout's branch, or "" if HEAD is detached.
func (s *Session) Branch(ctx context.Context) string { return s.repo.Position(ctx).Branch }

// Files lists the user's files.
func (s *Session) Files(ctx context.Context) ([]string, error) { return s.repo.Files(ctx) }

// Withholds reports whether a file is one that no model may read.
func (s *Session) Withholds(file string) bool {
	return s.repo.Withheld().Refuses(file) || s.repo.Withheld().Refuses(abspath.Resolve(file))
}

// Window returns how many tokens the orchestrator's model can read.
func (s *Session) Window() int { return s.orchestratorModel(s.Config()).Traits.Window }

// Config returns the settings in force.
func (s *Session) Config() *config.Config {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.config
}

// SetModel gives a role another model, from the next run on.
func (s *Session) SetModel(role event.Role, spec string) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	next, err := s.config.WithModel(string(role), spec)
	if err != nil {
		return err
	}
	changed := slices.DeleteFunc([]config.Model{next.Orchestrator, next.Implementer, next.Scout}, func(m config.Model) bool {
		return m == s.config.Orchestrator || m == s.config.Implementer || m == s.config.Scout
	})
	if err := next.RequireKeys(changed...); err != nil {
		return err
	}
	s.config = next
	return nil
}

// SetPlan turns plan mode on or off, from the next run on.
func (s *Session) SetPlan(on bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.plan = on
	s.shown = false
}

// mode returns the checkpoint of how the session is to be resumed.
func (s *Session) mode(plan, shown bool) event.Event {
	return event.Save(modeKey, mode{s.Config().Choices(), s.options.NoApply, s.options.Solo, plan, shown})
}

// Planning reports whether plan mode is on, as it is in a resumed session whose plan has not been carried out.
func (s *Session) Planning() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.plan
}

// PlanWaits reports whether the last run ended at a plan, as its [event.Result] said. It also knows for results that lack the field.
func (s *Session) PlanWaits() bool {
	saved, err := event.Restore[mode](s.history(), modeKey)
	return err == nil && saved.Shown
}
