package eval

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"bungyo/internal/agent/ledger"
	"bungyo/internal/base/text"
	"bungyo/internal/eval/score"
	"bungyo/internal/eval/taskenv"
	"bungyo/internal/event"
	"bungyo/internal/repo/workspace"
	"bungyo/internal/session"
	"bungyo/internal/store"
)

// decideAlone is the answer to every question. The prompt of a model that works alone says the same.
const decideAlone = "Nobody can answer questions here. Make the choice that best fits the repository, and go on."

// A record is what is stored of a run. It is saved before the first request, and after each step.
type record struct {
	score.Run
	// LostUSD was spent in sessions that could not be resumed.
	LostUSD float64 `json:"lost_usd,omitempty"`
	// From is the environment's files before the arm's work, and To after it.
	From workspace.Tree `json:"from,omitempty"`
	To   workspace.Tree `json:"to,omitempty"`
	// End is set with To, once the arm has had its last turn.
	End event.Status `json:"end,omitempty"`
}

// A run is one arm's work on one task.
type run struct {
	record
	evaluation *Evaluation
	task       candidate
	arm        arm
}

func (r *run) key() string { return r.task.Key() + "-" + r.arm.key() }

func (r *run) save() error { return save(r.evaluation.state, runs, r.key(), r.record) }

func (r *run) load() (err error) {
	if r.record, _, err = load[record](r.evaluation.state, runs, r.key()); err != nil {
		return err
	}
	r.Task = r.task.ID
	r.Arm = r.arm.Name
	if r.Outcome.Final() {
		return nil
	}
	r.Outcome = score.Pending
	r.Detail = ""
	return r.readCost()
}

// readCost sets the run's cost from its session's record, which is complete even after a kill.
func (r *run) readCost() (err error) {
	var rows []store.UsageRow
	if r.Session != "" {
		rows, err = r.evaluation.store.Usage(store.UsageFilter{Session: r.Session})
	}
	var all, lead ledger.Total
	for _, row := range rows {
		all.Add(&row.Usage)
		if row.Role == event.Orchestrator {
			lead.Add(&row.Usage)
		}
	}
	r.CostUSD = all.CostUSD()
	r.SpentUSD = all.KnownUSD + r.LostUSD
	r.Turns = all.Turns
	r.OrchestratorTurns = lead.Turns
	return err
}

// allowance is what the run may still spend.
func (r *run) allowance() float64 {
	return max(0, r.evaluation.options.RunBudgetUSD-(r.SpentUSD-r.LostUSD))
}

// execute takes the run as far as it can go. onUsage is called after each request.
func (r *run) execute(ctx context.Context, budget *ledger.Ledger, onUsage func()) (err error) {
	env := r.evaluation.environments.Environment(r.key())
	defer func() {
		env.DropCaches()
		if err == nil && r.Outcome.Final() {
			env.Remove()
		}
	}()
	if _, lost := r.evaluation.store.Find(r.Session); r.Session == "" || lost != nil || !env.Exists() {
		r.record = record{Run: score.Run{Task: r.Task, Arm: r.Arm, Outcome: score.Pending}, LostUSD: r.SpentUSD}
		if err := cmp.Or(r.readCost(), r.save(), env.Prepare(ctx, r.task.Base)); err != nil {
			return err
		}
		if r.From, err = env.Snapshot(ctx, "the task"); err != nil {
			return err
		}
	}
	if r.End == "" {
		if err := errors.Join(r.work(ctx, env, budget, onUsage), r.readCost(), r.save()); err != nil || r.End == "" {
			return err
		}
		env.DropCaches()
	}
	solved, detail, err := env.Grade(ctx, r.task.Task, r.task.Validation, workspace.Span{From: r.From, To: r.To})
	if err != nil {
		return err
	}
	r.Outcome = score.Failed
	if solved {
		r.Outcome = score.Solved
	}
	if r.End != event.Done {
		detail += " (the run ended as " + string(r.End) + ")"
	}
	r.Detail = detail
	return r.save()
}

// work runs the arm's session until it ends, or something that is not the arm's fault stops it.
func (r *run) work(ctx context.Context, env *taskenv.Environment, budget *ledger.Ledger, onUsage func()) (err error) {
	limits := capAt(r.allowance())
	limits.Tokens = r.evaluation.options.Config.BudgetTokens
	own := ledger.New(r.evaluation.prices, limits, budget)

	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	began, earlier := time.Now(), r.Seconds
	s, err := session.Open(ctx, session.Options{
		Dir: env.Repo(), Config: r.arm.config, Env: env.Variables(), Isolation: env.Isolation(),
		Resume: r.Session, Solo: r.arm.Solo, OneConversation: r.arm.oneConversation, Parent: own, Ask: answer,
		Sink: func(e event.Event) {
			switch body := e.Body.(type) {
			case event.Start:
				r.Session = body.Session
			case event.Usage, event.Result:
				onUsage()
			default:
				return
			}
			r.Seconds = earlier + time.Since(began).Seconds()
			if err := r.save(); err != nil {
				stop(err)
			}
		},
	})
	if err != nil {
		return err
	}
	defer s.Close()
	result, err := r.runSession(ctx, s, func() bool { return own.Exhausted() || budget.Exhausted() })
	switch {
	case err != nil || result.Status == event.Interrupted:
		return cmp.Or(err, context.Cause(ctx))
	case result.Outage:
		r.Outcome = score.Outage
		r.Detail = text.Line(result.Reason, 400)
	case result.Status == event.OutOfBudget && !own.Exhausted():
		r.Outcome = score.Unfunded
		r.Detail = "the evaluation's budget ran out"
	case result.Broken:
		return errors.New(result.Reason)
	default:
		if r.To, err = env.Snapshot(context.WithoutCancel(ctx), "the work"); err == nil {
			r.End = result.Status
			r.Capped = result.Status == event.OutOfBudget
		}
	}
	return err
}

// runSession sends the task's request, or resumes the session if it already has the request.
func (r *run) runSession(ctx context.Context, s *session.Session, exhausted func() bool) (event.Result, error) {
	past, err := s.History(0)
	if err != nil {
		return event.Result{}, err
	}
	if n := len(past); n > 0 { // a kill may have come just after its end
		if last, ok := past[n-1].Body.(event.Result); ok && last.Status == event.Done {
			return last, nil
		}
	}
	input := session.Input{Text: r.task.Request}
	if slices.ContainsFunc(past, func(e event.Event) bool {
		orchestratorAsked := e.Body.Type() == event.Request{}.Type() && !r.arm.Solo
		return orchestratorAsked || e.Body.Type() == event.Brief{}.Type()
	}) {
		input.Text = ""
	}
	if err := s.Check(input); err != nil {
		return event.Result{}, err
	}
	result := s.Run(ctx, input)
	// A run can stop for money that was only reserved by other runs, so it tries again while some is left.
	for tries := 0; result.Status == event.OutOfBudget && !exhausted() && tries < 3; tries++ {
		result = s.Run(ctx, session.Input{})
	}
	return result, nil
}

// answer replies in place of the user, in the same way for every arm. It allows no network and no more money.
func answer(_ context.Context, p event.Prompt) (event.Decision, error) {
	if p.Kind == event.AskQuestion {
		return event.Decision{Text: decideAlone}, nil
	}
	return event.Decision{Yes: p.Kind == event.AskLand}, nil
}
