package session

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"bungyo/internal/agent"
	"bungyo/internal/agent/ledger"
	"bungyo/internal/base/disk"
	"bungyo/internal/config"
	"bungyo/internal/delegation"
	"bungyo/internal/event"
	"bungyo/internal/llm"
	"bungyo/internal/repo/workspace"
	"bungyo/internal/sandbox"
	"bungyo/internal/session/input"
	"bungyo/internal/store"
)

// models returns the model of each role that a run starts with.
func (s *Session) models() map[event.Role]config.Model {
	cfg := s.Config()
	if s.options.Solo {
		return map[event.Role]config.Model{event.Implementer: cfg.Implementer}
	}
	return map[event.Role]config.Model{event.Orchestrator: cfg.Orchestrator, event.Scout: cfg.Scout, event.Implementer: cfg.Implementer}
}

func inRoleOrder(byRole map[event.Role]config.Model) (models []config.Model) {
	for _, role := range ledger.Roles() {
		if m, ok := byRole[role]; ok {
			models = append(models, m)
		}
	}
	return models
}

// Check finds what would stop a run of this input, before any money is spent.
func (s *Session) Check(in Input) error {
	if err := s.checkInput(context.Background(), in); err != nil {
		return err
	}
	if err := s.repo.CheckBranch(context.Background()); err != nil {
		return err
	}
	return s.check(inRoleOrder(s.models())...)
}

func (s *Session) check(needed ...config.Model) error {
	cfg := s.Config()
	if err := delegation.LintRequiredChecks(cfg.Checks); err != nil {
		return err
	}
	if err := cfg.RequireKeys(needed...); err != nil {
		return err
	}
	if slices.ContainsFunc(needed, func(m config.Model) bool { return m.Provider == config.Codex }) {
		if err := s.codex.Check(context.Background()); err != nil { // it has its own time limit
			return err
		}
	}
	if cfg.ConfirmLand && s.options.Ask == nil && !s.options.NoApply {
		return errors.New(
			"confirm is set, but there is no terminal to ask at; pass --confirm=false to land without asking, or --no-apply for a patch",
		)
	}
	if err := disk.CheckSpace(cfg.StateDir, cfg.CacheDir); err != nil { // on a full disk, no sandbox would seem to work
		return err
	}
	if err := s.repo.CheckPool(); err != nil {
		return err
	}
	return s.shell.Usable()
}

// Run works on the input until it is answered, fails or needs the user. Ending
// ctx interrupts it and keeps the work. The result is also the last event.
func (s *Session) Run(ctx context.Context, in Input) event.Result {
	began := time.Now()
	goesAhead := in.Text == "" && !s.hasUnheard()
	s.mu.Lock()
	if s.shown && goesAhead { // A message amends the plan. An empty one carries it out.
		s.plan = false
	}
	s.mu.Unlock()
	result, err := s.run(ctx, in)
	if err != nil {
		fail(ctx, &result, err)
	}
	requested := s.hasRecorded(event.Request{})
	switch {
	case result.Status == event.Interrupted && !requested && !s.hasRecorded(event.Said{}):
		result.Reason = "nothing had been started; give the request again"
	case in.Review != nil && !requested: // there was nothing that it could review
	default: // only now is there a session to go on with
		result.Session = s.ID()
	}
	return s.conclude(result, began)
}

func (s *Session) run(ctx context.Context, in Input) (result event.Result, err error) {
	if err := s.Check(in); err != nil {
		return result, err
	}
	if err := s.begin(ctx, s.models()); err != nil {
		return result, err
	}
	defer s.closeIntake()
	if in, err = s.openIntake(ctx, in); err != nil {
		return result, err
	}
	if err := s.prepareModels(ctx, s.models()); err != nil {
		return result, err
	}
	if err := s.gate.OpenRequest(ctx, s.Config().Asked, s.stream.emit); err != nil {
		return result, err
	}
	err = s.withSettled(ctx, func(p parts) (err error) {
		result, err = s.work(ctx, p, in)
		var saveErr error
		result.Patches, saveErr = p.manager.SaveOpen(context.WithoutCancel(ctx))
		return cmp.Or(err, saveErr)
	})
	if err == nil && result.Status == event.Done && !result.Planned {
		err = s.repo.MarkFinished(ctx)
	}
	return result, err
}

// begin opens the record of a run.
func (s *Session) begin(ctx context.Context, models map[event.Role]config.Model) error {
	first := !s.hasRecorded(event.Start{})
	var group errgroup.Group
	group.Go(func() error { return s.learnSecrets(ctx) })
	group.Go(s.create)
	if err := group.Wait(); err != nil {
		return err
	}
	s.project.Recall()
	status := s.shell.Sandbox.Probe()
	start := event.Start{
		Session:   s.ID(),
		Repo:      s.Root(),
		Models:    map[event.Role]string{},
		BudgetUSD: s.budget.renew(),
		Sandbox:   string(status.Tier),
	}
	for role, m := range models {
		start.Models[role] = m.String()
	}
	events := []event.Event{event.Origin{}.From(start), s.mode(s.Planning(), false)}
	if branch, _ := s.repo.Branch(); branch.Name != "" {
		events = append(events, event.Save(branchKey, branch))
	}
	if first {
		for _, complaint := range s.repo.UnmatchedPatterns() {
			events = append(events, event.Warning(complaint))
		}
	}
	if first && status.Tier != sandbox.None && status.Advice != "" {
		notice := event.Notice{Text: "commands run in the " + string(status.Tier) + " sandbox. " + status.Advice}
		events = append(events, event.Origin{}.From(notice))
	}
	return s.stream.emit(events...)
}

// NewID returns an id for [Options.ID].
func NewID() string { return store.NewID() }

// Keep stores the session's mode and models as they are now. From then on it can be resumed, even if it has never run.
func (s *Session) Keep() error {
	if err := s.create(); err != nil {
		return err
	}
	planning := s.Planning()
	return s.stream.emit(s.mode(planning, planning && s.PlanWaits()))
}

// create stores the session, unless it is stored.
func (s *Session) create() (err error) {
	s.stream.mu.Lock()
	defer s.stream.mu.Unlock()
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.id != "" {
		return nil
	}
	id := cmp.Or(s.options.ID, store.NewID())
	if s.stream.record, err = s.store.Create(id, s.Root(), s.secrets.Redact(s.options.Title)); err == nil {
		s.id = id
	}
	return err
}

func (s *Session) work(ctx context.Context, p parts, in Input) (event.Result, error) {
	if in.Command == input.Init {
		return s.initialize(ctx, p, input.Argument(in.Text))
	}
	if s.options.Solo {
		return solo(ctx, p, in.Text)
	}
	planning := s.Planning()
	o, err := s.orchestrator(p)
	if err != nil {
		return event.Result{}, err
	}
	do := o.Work
	if in.Review != nil {
		do = o.Review
	}
	ending, err := do(ctx, in)
	if err != nil {
		return ending, err
	}
	ended := ending.Status == event.Done || ending.Status == event.Failed
	if ended && in.Review == nil {
		_ = p.manager.MarkSeen(ctx) // without it, the next request only lacks a note
	}
	if planning && ending.Status == event.Done {
		err = s.stream.emit(s.mode(ending.Planned, ending.Planned))
	}
	return ending, err
}

// fail says in a result how an error ended the run.
func fail(ctx context.Context, result *event.Result, err error) {
	result.Planned = false
	result.Status = event.Failed
	result.Reason = err.Error()
	failure, fromProvider := errors.AsType[*llm.Error](err)
	switch {
	case ctx.Err() != nil:
		result.Status = event.Interrupted
		result.Reason = "the work so far is kept"
	case errors.Is(err, ledger.ErrBudget):
		result.Status = event.OutOfBudget
	case fromProvider && failure.Fault != llm.TooLong:
		result.Outage = true
	case agent.IsModelFailure(err), errors.Is(err, workspace.ErrTooLarge):
	default:
		result.Broken = true
		if !errors.Is(err, disk.ErrFull) && disk.SaysFull(err.Error()) {
			cause, _, _ := strings.Cut(err.Error(), "\n")
			result.Reason = disk.Full(cause).Error()
		}
	}
}

// conclude completes a result and emits it, even if the record can take no more.
func (s *Session) conclude(result event.Result, began time.Time) event.Result {
	result.Bill = s.Bill()
	result.Seconds = time.Since(began).Seconds()
	if branch, tip := s.repo.Branch(); branch.Exists {
		result.Branch = branch.Name
		result.Commit = tip
	}
	result.RanInCheckout = s.ranInCheckout.Swap(false)
	result.Denied = s.gate.EndRequest()
	s.redactEach(&result.Answer, &result.Reason)
	for i := range result.Notes {
		s.redactEach(&result.Notes[i].Problem, &result.Notes[i].Evidence)
	}
	for i := range result.Denied {
		s.redactEach(&result.Denied[i].Subject, &result.Denied[i].What, &result.Denied[i].Flag)
	}
	result.Remedy = s.remedy(result)
	var saved []string
	for _, landed := range s.stream.takeLandings() {
		result.Excused = append(result.Excused, landed.Excused...)
		if landed.Patch != "" {
			saved = []string{landed.Patch} // it holds those before it
			continue
		}
		for _, f := range landed.Files {
			result.Changed = append(result.Changed, f.Path)
		}
	}
	result.Changed = slices.Compact(slices.Sorted(slices.Values(result.Changed)))
	result.Excused = slices.Compact(slices.Sorted(slices.Values(result.Excused)))
	result.Patches = append(saved, result.Patches...)
	if e := (event.Origin{}).From(result); result.Session == "" || s.stream.emit(e) != nil {
		s.stream.show(e)
	}
	return result
}
