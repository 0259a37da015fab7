package delegation

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"bungyo/internal/agent"
	"bungyo/internal/agent/tools"
	"bungyo/internal/delegation/review"
	"bungyo/internal/event"
	"bungyo/internal/repo/source"
	"bungyo/internal/repo/workspace"
)

// maxSentBack is how often reviews may send one brief back before it must be rethought.
const maxSentBack = 3

// A Verifier tries to reproduce a finding that the reviewer is not sure of.
type Verifier interface {
	Verify(ctx context.Context, s Suspicion) (review.Verdict, error)
}

// A Suspicion is a doubtful finding, with a throwaway copy of the changed tree to try it in.
type Suspicion struct {
	Transcript *agent.Transcript
	Copy       tools.Copy
	Files      *source.Files
	// Diff is the change that was made for Spec.
	Spec, Diff string
	Finding    event.Finding
}

// triage acts on a review of the whole change.
func (d *delegation) triage(ctx context.Context) (*agent.Result, error) {
	r := &d.rec
	findings, blocked, err := review.Triage(ctx, r.Review.Raised, func(ctx context.Context, f event.Finding) (review.Verdict, error) {
		return d.manager.verify(ctx, r.ID, event.Origin{Role: event.Verifier, Delegation: r.ID}, r.span(), r.Brief.Spec, f)
	})
	if err != nil {
		return nil, err
	}
	reviewed := d.reviewer().From(event.Review{Findings: findings})
	if blocked {
		r.blocked(findings)
		if r.Feedback.SentBack > maxSentBack {
			why := fmt.Sprintf("%d reviews have sent it back", maxSentBack)
			report := fmt.Sprintf("%s was not sent back: %s already, so the brief is not getting through. "+
				"Revise it (these findings go with it), discard it, or ask the user.", r.ID, why)
			return d.stop(event.Stuck, why, report, reviewed), nil
		}
		return nil, d.advance("", reviewed)
	}
	for _, f := range findings {
		if f.Evidence != "" {
			r.remark(fmt.Sprintf("%s was not reproduced: %s", f.ID, f.Evidence))
		}
	}
	r.accepted(findings)
	if r.Next == stepWait {
		return d.holdFlagged(reviewed), nil
	}
	return nil, d.advance("", reviewed)
}

// holdFlagged tells the orchestrator and the user why work that passed its review has not landed.
func (d *delegation) holdFlagged(with ...event.Event) *agent.Result {
	r := &d.rec
	var reasons []string
	for _, f := range r.unconfirmed() {
		reasons = append(reasons, f.Text)
	}
	notice := d.origin().From(event.Notice{Text: "flagged, so it lands only if the review confirms it: " + list(reasons)})
	report := r.ID + " has not landed.\n" + strings.Join(append(r.takeRemarks(), flagLines(r)...), "\n")
	return d.stop(event.InReview, "", report, append(with, notice)...)
}

// verify has a finding tried on the change that was made for spec. name begins the name of that conversation.
func (m *Manager) verify(
	ctx context.Context, name string, origin event.Origin, span workspace.Span, spec string, f event.Finding,
) (review.Verdict, error) {
	if m.options.Verifier == nil {
		return review.Verdict{}, nil
	}
	transcript, err := m.options.Runtime.Conversation(name+"."+f.ID, origin)
	if err != nil {
		return review.Verdict{}, err
	}
	diff, err := m.diffText(ctx, span)
	if err != nil {
		return review.Verdict{}, err
	}
	private, err := m.copyOfWork(ctx, span)
	if err != nil {
		return review.Verdict{}, err
	}
	defer private.Release()
	return m.options.Verifier.Verify(ctx, Suspicion{
		Transcript: transcript,
		Copy:       private,
		Files:      m.filesIn(private),
		Spec:       spec,
		Diff:       diff,
		Finding:    f,
	})
}

// TriageUserWork decides which findings of the named review block.
func (m *Manager) TriageUserWork(ctx context.Context, name string, work UserWork, raised []event.Finding) ([]event.Finding, error) {
	verify := func(ctx context.Context, f event.Finding) (review.Verdict, error) {
		return m.verify(ctx, name, event.Origin{Role: event.Verifier}, work.Span, "None: the user wrote this change.", f)
	}
	findings, err := review.Admit(m.placeQuotes(ctx, work.Span.To, raised), 0)
	for i := range findings { // one at a time, so that a doubtful one is verified even if another blocks
		sorted, _, err := review.Triage(ctx, findings[i:i+1], verify)
		if err != nil {
			return nil, err
		}
		findings[i].Blocks = sorted[0].Blocks
		findings[i].Evidence = sorted[0].Evidence
	}
	return findings, err
}

// placeQuotes gives each finding that quotes its line the line's number, so that no reviewer has to count.
// A quote that names no one place stays with the problem.
func (m *Manager) placeQuotes(ctx context.Context, tree workspace.Tree, findings []event.Finding) []event.Finding {
	findings = slices.Clone(findings)
	for i, f := range findings {
		quote := strings.TrimSpace(f.Quote)
		if quote == "" || strings.TrimSpace(f.Problem) == "" {
			continue
		}
		data, _ := m.options.Repo.ReadFile(ctx, tree, f.File) // a file that cannot be read holds no quote
		content := strings.ReplaceAll(string(data), "\r\n", "\n")
		if !strings.Contains(content, quote) { // it may have been copied with the diff's marks
			quote = strings.TrimSpace(strings.ReplaceAll("\n"+quote, "\n+", "\n"))
		}
		if before, after, found := strings.Cut(content, quote); found && !strings.Contains(after, quote) {
			findings[i].Line = strings.Count(before, "\n") + 1
		} else {
			findings[i].Problem += " At: " + quote
		}
	}
	return findings
}
