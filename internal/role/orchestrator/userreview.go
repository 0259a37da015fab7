package orchestrator

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"slices"

	"bungyo/internal/agent"
	"bungyo/internal/agent/tools"
	"bungyo/internal/base/text"
	"bungyo/internal/delegation"
	"bungyo/internal/delegation/review"
	"bungyo/internal/event"
)

// A review of the user's own work has its own prompt and conversations, so that no other request pays for them.
var (
	//go:embed reviewer/prompt.md
	reviewerPrompt string
	//go:embed reviewer/tools.json
	reviewerTools []byte
)

// A ReviewRequest asks for a review of the user's own work.
type ReviewRequest struct {
	// Base is the branch or commit that the work began from, or "" for all that is uncommitted.
	Base string
	// Fix has the findings that block fixed.
	Fix bool
}

// A userReview is where that review stands. It is part of the store's format.
type userReview struct {
	Input Input               `json:"input"`
	Work  delegation.UserWork `json:"work"` // until it is reported
	Fix   bool                `json:"fix,omitempty"`
	// Answer is set once the user has the Findings, and Fixing once the request to fix them has been made.
	Answer   string          `json:"answer,omitempty"`
	Findings []event.Finding `json:"findings,omitempty"`
	Fixing   bool            `json:"fixing,omitempty"`
}

// Review carries out input.Review, which must be set. [Orchestrator.Work] resumes it.
func (o *Orchestrator) Review(ctx context.Context, input Input) (event.Result, error) {
	if o.state.isOpen() || len(o.open()) > 0 {
		return event.Result{Status: event.Failed, Reason: "work is under way; finish it first, or review in a new session"}, nil
	}
	work, err := o.delegations.UserWork(ctx, input.Review.Base)
	if err != nil {
		return event.Result{}, err
	}
	if len(work.Pages) == 0 || len(work.Pages) > delegation.MaxPages {
		return withoutReview(work), nil
	}
	o.countRequest()
	o.state.Closed = true // the orchestrator's own conversation has nothing to go on with
	o.state.Behind = true
	input, events := o.attach(ctx, input)
	o.state.Review = &userReview{Input: input, Work: work, Fix: input.Review.Fix}
	if err := o.runtime.Emit(append(events, origin.From(work.Diff), o.checkpoint())...); err != nil {
		return event.Result{}, err
	}
	return o.goOnWithReview(ctx, o.state.Review)
}

// goOnWithReview takes the review, and any fix that was asked for, to its end.
func (o *Orchestrator) goOnWithReview(ctx context.Context, r *userReview) (event.Result, error) {
	if r.Answer == "" {
		switch err := o.reportFindings(ctx, r); {
		case errors.Is(err, agent.ErrInconclusive):
			return event.Result{Status: event.Failed, Reason: o.options.Model.Name + " did not finish the review"}, nil
		case err != nil:
			return event.Result{}, err
		}
	}
	if !r.Fix || event.Blocking(r.Findings) == 0 {
		return event.Result{Status: event.Done, Answer: r.Answer, Notes: slices.Clone(r.Findings)}, nil
	}
	if !r.Fixing {
		r.Fixing = true
		if err := o.recordRequest(ctx, fixRequest); err != nil {
			return event.Result{}, err
		}
	}
	ending, err := o.converse(ctx)
	landed := slices.ContainsFunc(o.current(), func(s delegation.Summary) bool { return s.State == event.StateLanded })
	standing := slices.Clone(r.Findings)
	if landed {
		standing = notSaidFixed(r.Findings, ending.Answer)
	}
	ending.Notes = append(standing, ending.Notes...)
	return ending, err
}

// reportFindings has each page reviewed and the findings triaged, and answers with them.
func (o *Orchestrator) reportFindings(ctx context.Context, r *userReview) error {
	name := fmt.Sprint("review", o.state.Request)
	var raised []event.Finding
	for page := range r.Work.Pages {
		found, err := o.reviewPage(ctx, fmt.Sprint(name, ".", page+1), r, page)
		if err != nil {
			return err
		}
		raised = append(raised, found...)
	}
	findings, err := o.delegations.TriageUserWork(ctx, name, r.Work, raised)
	if err != nil {
		return err
	}
	*r = userReview{Fix: r.Fix, Answer: findingsAnswer(findings, len(r.Work.LeftOut)), Findings: findings}
	return o.runtime.Emit(origin.From(event.Answer{Text: r.Answer, Final: true}), o.checkpoint())
}

// reviewPage returns the findings on one page of the diff.
func (o *Orchestrator) reviewPage(ctx context.Context, conversation string, r *userReview, page int) (raised []event.Finding, err error) {
	transcript, err := o.runtime.Conversation(conversation, origin)
	if err != nil {
		return nil, err
	}
	reader := tools.Reader{Files: o.toolbox.Checkout.Files, Limit: o.toolbox.Limit, Seen: &tools.Seen{}, Logs: &tools.Logs{}}
	if len(transcript.Messages()) == 0 {
		conventions := reader.Conventions(context.WithoutCancel(ctx), r.Work.Paths)
		heading := fmt.Sprintf("\nThe change to %s, page %d of %d:", text.List(r.Work.Paths, 50), page+1, len(r.Work.Pages))
		notes := conventions.Text + attachmentsNote(r.Input.Attachments)
		opening := event.Message{From: event.User, Text: notes + heading, Images: r.Input.Images}
		opening.Parts = append(partsOf(opening), unaskedCall(1, "run", `{"command":"git diff"}`, r.Work.Pages[page])...)
		opening.Text += tagged("diff", r.Work.Pages[page])
		opening.Branch = &event.Branch{ReadOnce: true} // most reviews take one turn, so writing the cache would not pay
		if err := transcript.Add([]event.Message{opening}); err != nil {
			return nil, err
		}
	}
	run := tools.Run(o.runtime.CommandTimeout, func(ctx context.Context, args tools.RunArgs) (agent.Result, error) {
		return o.toolbox.Trees.Run(ctx, "", args, reader.Logs)
	})
	offered := append(tools.ReadAndSearch(reader), run, agent.Define(agent.Definitions(reviewerTools)("findings"), takeFindings))
	reviewer := &agent.Agent{Transcript: transcript, Model: o.options.Model, System: reviewerPrompt, Tools: offered, MaxOutput: maxOutput}
	calls, err := agent.Conclude[reviewArgs](ctx, reviewer, "findings", func(turns int) bool { return turns >= maxReviewTurns })
	for _, args := range calls {
		raised = append(raised, args.Findings...)
	}
	return raised, err
}

func takeFindings(_ context.Context, _ agent.Call, args reviewArgs) (agent.Result, error) {
	if args.Findings == nil {
		return agent.Result{}, noFindingsMistake
	}
	_, err := review.Admit(args.Findings, 0)
	return agent.Result{Text: "Noted."}, err
}
