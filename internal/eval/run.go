package eval

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"bungyo/internal/base/text"
	"bungyo/internal/eval/score"
	"bungyo/internal/eval/taskenv"
	"bungyo/internal/event"
	"bungyo/internal/front/report"
	"bungyo/internal/queue"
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
	task       *candidate
	arm        arm
	standing   session.Standing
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
	r.standing, err = r.evaluation.archive.Standing(r.Session)
	bill := r.standing.Bill
	r.CostUSD = bill.CostUSD
	r.SpentUSD = bill.KnownUSD + r.LostUSD
	r.Turns = 0
	r.OrchestratorTurns = 0
	for _, line := range bill.Lines {
		r.Turns += line.Turns
		if line.Role == event.Orchestrator {
			r.OrchestratorTurns += line.Turns
		}
	}
	return err
}

func (r *run) job(s *queue.Scheduler) queue.Job {
	return queue.Job{Group: r.Arm, OwedUSD: r.standing.OwedUSD, Do: func(ctx context.Context) (news string, fault bool) {
		if r.End == "" && r.standing.OwedUSD == 0 && s.Exhausted() { // grading and collecting need no more money
			r.Outcome = score.Unfunded
			return "", false
		}
		if err := r.execute(ctx, s); err != nil && ctx.Err() == nil {
			r.Outcome = score.Broken
			r.Detail = err.Error()
		}
		news = fmt.Sprintf("%s %s: %s, %s: %s", r.Task, r.Arm, r.Outcome, report.Dollars(r.CostUSD), r.Detail)
		return news, r.Outcome == score.Outage || r.Outcome == score.Broken
	}}
}

// execute takes the run as far as it can go.
func (r *run) execute(ctx context.Context, s *queue.Scheduler) (err error) {
	env := r.evaluation.environments.Environment(r.key())
	defer func() {
		env.DropCaches()
		if err == nil && r.Outcome.Final() {
			env.Remove()
		}
	}()
	if !r.standing.Exists || !env.Exists() {
		r.record = record{Run: score.Run{Task: r.Task, Arm: r.Arm, Outcome: score.Pending, Session: store.NewID()}, LostUSD: r.SpentUSD}
		if err := cmp.Or(r.readCost(), r.save()); err != nil {
			return err
		}
		if r.From, err = env.Prepare(ctx, r.task.Base); err != nil {
			return err
		}
	}
	if r.End == "" {
		if err := errors.Join(r.work(ctx, env, s), r.readCost(), r.save()); err != nil || r.End == "" {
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
func (r *run) work(ctx context.Context, env *taskenv.Environment, s *queue.Scheduler) error {
	if err := r.save(); err != nil {
		return err
	}
	began, earlier := time.Now(), r.Seconds
	keepTime := func(e event.Event) {
		switch e.Body.(type) {
		case event.Usage, event.Result:
			r.Seconds = earlier + time.Since(began).Seconds()
			_ = r.save() // it matters only if the process is killed
		}
	}
	allowance := r.evaluation.options.RunBudgetUSD - (r.SpentUSD - r.LostUSD)
	result, capped, err := s.Work(ctx, text.Line(r.Task+" "+r.Arm, 100), session.Options{
		Dir: env.Repo(), Config: r.arm.config, Env: env.Variables(), Isolation: env.Isolation(),
		ID: r.Session, Solo: r.arm.Solo, OneConversation: r.arm.oneConversation, Ask: answer, Sink: keepTime,
	}, session.Input{Text: r.task.Request}, queue.CapAt(allowance))
	switch {
	case err != nil || result.Status == event.Interrupted:
		return cmp.Or(err, ctx.Err())
	case result.Outage:
		r.Outcome = score.Outage
		r.Detail = text.Line(result.Reason, 400)
	case result.Status == event.OutOfBudget && !capped:
		r.Outcome = score.Unfunded
		r.Detail = "the evaluation's budget ran out"
	case result.Broken:
		return errors.New(result.Reason)
	default:
		if r.To, err = env.Snapshot(context.WithoutCancel(ctx), "the work"); err == nil {
			r.End = result.Status
			r.Capped = capped
		}
	}
	return err
}

// answer replies in place of the user, in the same way for every arm. It allows no network and no more money.
func answer(_ context.Context, p event.Prompt) (event.Decision, error) {
	if p.Kind == event.AskQuestion {
		return event.Decision{Text: decideAlone}, nil
	}
	return event.Decision{Yes: p.Kind == event.AskLand}, nil
}
