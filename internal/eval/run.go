package eval

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"bungyo/internal/eval/room"
	"bungyo/internal/eval/score"
	"bungyo/internal/event"
	"bungyo/internal/ledger"
	"bungyo/internal/session"
	"bungyo/internal/store"
	"bungyo/internal/text"
	"bungyo/internal/workspace"
)

// decideAlone is the answer to every question. A model alone is told as much in its prompt.
const decideAlone = "Nobody can answer questions here. Make the choice that best fits the repository, and go on."

// A record is what is stored of a run. It is saved before the first request, and at each step after.
type record struct {
	score.Run
	// LostUSD was spent in sessions that could not be taken up again.
	LostUSD float64 `json:"lost_usd,omitempty"`
	// From is the room's files before the arm's work, and To after it.
	From workspace.Tree `json:"from,omitempty"`
	To   workspace.Tree `json:"to,omitempty"`
	// End is set with To, once the arm has had its last turn.
	End event.Status `json:"end,omitempty"`
}

// A run is one arm's work on one task.
type run struct {
	record
	*Evaluation
	task proven
	arm  arm
}

func (r *run) key() string { return r.task.Key() + "-" + r.arm.key() }

func (r *run) save() error { return save(r.state, runs, r.key(), r.record) }

func (r *run) load() (err error) {
	if r.record, _, err = load[record](r.state, runs, r.key()); err != nil {
		return err
	}
	if r.Task, r.Arm = r.task.ID, r.arm.Name; r.Outcome.Final() {
		return nil
	}
	r.Outcome, r.Detail = score.Pending, ""
	return r.account()
}

// account takes the run's cost from the record of its session, which a kill cannot leave behind.
func (r *run) account() (err error) {
	var rows []store.UsageRow
	if r.Session != "" {
		rows, err = r.store.Usage(store.UsageFilter{Session: r.Session})
	}
	var all, lead ledger.Total
	for _, row := range rows {
		if all.Add(&row.Usage); row.Role == event.Orchestrator {
			lead.Add(&row.Usage)
		}
	}
	r.CostUSD, r.SpentUSD, r.Turns, r.OrchestratorTurns = all.CostUSD(), all.KnownUSD+r.LostUSD, all.Turns, lead.Turns
	return err
}

// allowance is what the run may still spend.
func (r *run) allowance() float64 { return max(0, r.RunBudgetUSD-(r.SpentUSD-r.LostUSD)) }

// carryOut takes the run as far as it can go. paid is called after each request.
func (r *run) carryOut(ctx context.Context, budget *ledger.Ledger, paid func()) (err error) {
	place := r.building.Room(r.key())
	defer func() {
		if place.Tidy(); err == nil && r.Outcome.Final() {
			place.Remove()
		}
	}()
	if _, lost := r.store.Find(r.Session); r.Session == "" || lost != nil || !place.Exists() {
		r.record = record{Run: score.Run{Task: r.Task, Arm: r.Arm, Outcome: score.Pending}, LostUSD: r.SpentUSD}
		if err := cmp.Or(r.account(), r.save(), place.Furnish(ctx, r.task.Base)); err != nil {
			return err
		}
		if r.From, err = place.Snapshot(ctx, "the task"); err != nil {
			return err
		}
	}
	if r.End == "" {
		if err := errors.Join(r.work(ctx, place, budget, paid), r.account(), r.save()); err != nil || r.End == "" {
			return err
		}
		place.Tidy()
	}
	solved, detail, err := place.Judge(ctx, r.task.Task, r.task.Proof, workspace.Span{From: r.From, To: r.To})
	if err != nil {
		return err
	}
	if r.Outcome = score.Failed; solved {
		r.Outcome = score.Solved
	}
	if r.End != event.Done {
		detail += " (the run ended as " + string(r.End) + ")"
	}
	r.Detail = detail
	return r.save()
}

// work runs the arm's session until it ends, or something that is not the arm's fault stops it.
func (r *run) work(ctx context.Context, place *room.Room, budget *ledger.Ledger, paid func()) (err error) {
	limits := capAt(r.allowance())
	limits.Tokens = r.Config.BudgetTokens
	own := ledger.New(r.prices, limits, budget)

	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	began, earlier := time.Now(), r.Seconds
	s, err := session.Open(ctx, session.Options{
		Dir: place.Repo(), Config: r.arm.config, Env: place.Env(), Apart: place.Apart(),
		Resume: r.Session, Solo: r.arm.Solo, Parent: own, Ask: answer,
		Sink: func(e event.Event) {
			switch body := e.Body.(type) {
			case event.Start:
				r.Session = body.Session
			case event.Usage, event.Result:
				paid()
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
	result, err := r.converse(ctx, s, func() bool { return own.Exhausted() || budget.Exhausted() })
	switch {
	case err != nil || result.Status == event.Interrupted:
		return cmp.Or(err, context.Cause(ctx))
	case result.Outage:
		r.Outcome, r.Detail = score.Outage, text.Line(result.Reason, 400)
	case result.Status == event.OutOfBudget && !own.Exhausted():
		r.Outcome, r.Detail = score.Unfunded, "the evaluation's budget ran out"
	case result.Broken:
		return errors.New(result.Reason)
	default:
		if r.To, err = place.Snapshot(context.WithoutCancel(ctx), "the work"); err == nil {
			r.End, r.Capped = result.Status, result.Status == event.OutOfBudget
		}
	}
	return err
}

// converse gives the session the request or, if it has it, lets it go on.
func (r *run) converse(ctx context.Context, s *session.Session, exhausted func() bool) (event.Result, error) {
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
		return e.Body.Type() == event.Brief{}.Type() || e.Body.Type() == event.Request{}.Type() && !r.arm.Solo
	}) {
		input.Text = ""
	}
	if err := s.Check(input); err != nil {
		return event.Result{}, err
	}
	result := s.Run(ctx, input)
	// A reply can be cut short by room that was only held for other runs, or by the last of a limit. Trying again tells which.
	for tries := 0; result.Status == event.OutOfBudget && !exhausted() && tries < 3; tries++ {
		result = s.Run(ctx, session.Input{})
	}
	return result, nil
}

// answer stands in for the user, alike for every arm. It allows no network and no more money.
func answer(_ context.Context, p event.Prompt) (event.Decision, error) {
	if p.Kind == event.AskQuestion {
		return event.Decision{Text: decideAlone}, nil
	}
	return event.Decision{Yes: p.Kind == event.AskLand}, nil
}
