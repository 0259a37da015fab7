package delegation

import (
	"context"
	"fmt"
	"strings"

	"bungyo/internal/agent"
	"bungyo/internal/event"
	"bungyo/internal/review"
	"bungyo/internal/workspace"
)

// maxSentBack is how often reviews may send one brief back before it must be rethought.
const maxSentBack = 3

// triage acts on a review of the whole change.
func (d *delegation) triage(ctx context.Context) (*agent.Result, error) {
	findings, blocked, err := review.Triage(ctx, d.Raised, d.verify)
	if err != nil {
		return nil, err
	}
	reviewed := d.reviewer().From(event.Review{Findings: findings})
	d.Raised = nil
	if blocked {
		d.Sent, d.Message = findings, findingsMessage(findings)
		d.Try.Restarts, d.Try.Failed, d.Try.Outputs = 0, nil, nil
		if d.SentBack++; d.SentBack > maxSentBack {
			why := fmt.Sprintf("%d reviews have sent it back", maxSentBack)
			return d.report(event.Stuck, why, fmt.Sprintf("%s was not sent back: %s already, so the brief is not getting through. "+
				"Revise it (these findings go with it), discard it, or ask the user.", d.ID, why), reviewed), nil
		}
		return nil, d.advance(event.Working, stepWork, "", reviewed)
	}
	for _, f := range findings {
		if f.Evidence != "" {
			d.remark(fmt.Sprintf("%s was not reproduced: %s", f.ID, f.Evidence))
		}
	}
	if flagged := d.flagLines(); len(flagged) > 0 {
		return d.report(event.InReview, "", d.ID+" has not landed.\n"+strings.Join(flagged, "\n"), reviewed), nil
	}
	return nil, d.advance(event.InReview, stepLand, "", reviewed)
}

func (d *delegation) verify(ctx context.Context, f event.Finding) (review.Verdict, error) {
	if d.Verifier == nil {
		return review.Verdict{}, nil
	}
	t, err := d.Conversation(d.ID+"."+f.ID, event.Origin{Role: event.Verifier, Delegation: d.ID})
	if err != nil {
		return review.Verdict{}, err
	}
	c, err := d.acquire(ctx, d.Tree)
	if err != nil {
		return review.Verdict{}, err
	}
	defer c.Release()
	diff, err := d.diffText(ctx, workspace.Span{From: d.Base, To: d.Tree})
	if err != nil {
		return review.Verdict{}, err
	}
	verifier := review.Verifier{Transcript: t, Model: *d.Verifier, Shell: d.Shell, View: c.View(), Files: d.reading(c)}
	return verifier.Verify(ctx, d.Brief.Spec, diff, f)
}
