package delegation

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"bungyo/internal/agent"
	"bungyo/internal/base/text"
	"bungyo/internal/delegation/brief"
	"bungyo/internal/event"
	"bungyo/internal/repo/check"
	"bungyo/internal/repo/workspace"
)

// This file holds every transition of a delegation. None does any input or output.
//
//	work ─▶ check ─▶ show ─▶ (the orchestrator reviews) ─▶ triage ─▶ land ─▶ announce
//	 ▲        │                                              │        │
//	 └────────┴──────────────────────────────────────────────┴────────┘
//
// Any step may instead stop and wait for the orchestrator, who revises or discards.

func newRecord(b event.Brief, policy Policy, base workspace.Tree, call agent.Key, message string) record {
	return record{
		Format: recordFormat,
		Brief:  b,
		Policy: policy,
		State:  event.Working,
		Next:   stepWork,
		Call:   call,
		Base:   base,
		Tree:   base,
		Worker: workerState{Number: 1},
		Review: reviewState{Seen: base},
		Inbox:  inbox{Message: message},
	}
}

// owed returns the first step that the current tree still needs. It is stepLand
// only if every fact that the policy asks for names that very tree.
func (r *record) owed() step {
	switch {
	case r.Policy.Checked && !r.checked():
		return stepCheck
	case r.Policy.Reviewed && r.Landing.Accepted != r.Tree:
		return stepShow
	}
	return stepLand
}

func (r *record) enter(state event.State, next step) {
	r.State = state
	r.Next = next
	r.Report = ""
}

// proceed goes on to the step that is owed.
func (r *record) proceed() { r.enter(event.Checking, r.owed()) }

// toWork hands the work to the implementer. No earlier acceptance or approval outlives that.
func (r *record) toWork() {
	r.enter(event.Working, stepWork)
	r.Review.Reading = reading{}
	r.Landing = landing{}
}

// stop waits for the orchestrator, who has been told report and now has the remarks.
func (r *record) stop(state event.State, report string) {
	r.enter(state, stepWait)
	if state.Open() && state != event.InReview {
		r.Report = report
	}
}

func (r *record) remark(remark string) { r.Remarks = text.Union(r.Remarks, []string{remark}) }

// tell adds to what the implementer has yet to be told.
func (r *record) tell(message string) {
	if !strings.Contains(r.Inbox.Message, message) {
		r.Inbox.Message = strings.TrimSpace(r.Inbox.Message + "\n\n" + message)
	}
}

func (r *record) takeRemarks() []string {
	remarks := r.Remarks
	r.Remarks = nil
	return remarks
}

// The orchestrator's calls.

func (r *record) called(key agent.Key, request int) {
	if request != r.Request { // a failure that excuses a test, or shows that a check notices, must be seen for this request
		r.Baseline = slices.DeleteFunc(r.Baseline, func(result check.Result) bool {
			stillMatters := r.mayExcuseBy(result) || !r.Attempt.Passed
			hasFailure := result.Verdict != check.Passed || len(result.Failed) > 0
			return stillMatters && hasFailure
		})
	}
	r.Call = key
	r.Request = request
}

// revised works an amendment in. merged is the whole brief after it.
func (r *record) revised(merged, revision event.Brief, stronger bool) {
	if earlier := r.Inbox.Revision; earlier != nil { // it never reached the implementer
		revision = brief.Amend(*earlier, revision)
	}
	r.Inbox.Revision = &revision
	if raised := r.Review.Raised; len(raised) > 0 { // on the pages that were read before this
		r.Feedback.Sent = append(r.Feedback.Sent, raised...)
		r.tell(findingsMessage(raised))
	}
	var dropped []string
	for _, old := range r.Brief.Acceptance {
		switch {
		case slices.Contains(r.Siblings, old) && !slices.Contains(merged.Acceptance, old):
			merged.Acceptance = append(slices.Clip(merged.Acceptance), old)
			r.remark(quoted(old.Command) + " stays, as work that landed meanwhile relies on it. Only a new brief is free of it.")
		case !runs(merged, old.Command):
			dropped = append(dropped, quoted(old.Command))
		}
	}
	if len(dropped) > 0 {
		r.remark("Your revision dropped these checks: " + list(dropped))
	}
	if !slices.Equal(merged.MayChange, r.Brief.MayChange) { // the old tests were judged by it
		r.Trials = slices.DeleteFunc(r.Trials, func(t trial) bool { return t.Kind == oldTestsTrial })
	}
	r.Brief = merged
	r.Dropped = nil
	r.Review = reviewState{Seen: r.Review.Seen}
	r.Feedback.SentBack = 0
	r.Worker.Stronger = r.Worker.Stronger || stronger
	r.Worker.Last = Outcome{}
	r.freshChance()
	r.toWork()
}

// freshChance forgets the implementer's failures, because it has new instructions.
func (r *record) freshChance() {
	r.Worker.Restarts = 0
	r.Worker.Streak = streak{}
}

// reviewed takes the findings on what was last shown. Triage waits until all has been shown.
func (r *record) reviewed(findings []event.Finding, confirm bool) {
	r.Review.Raised = append(r.Review.Raised, findings...)
	r.Feedback.Count += len(findings)
	r.Landing.Accepted = ""
	if r.Review.Seen != r.Tree {
		r.enter(event.InReview, stepShow)
		return
	}
	if confirm {
		r.Feedback.Confirmed = slices.Clone(r.Attempt.Flags)
	}
	r.enter(event.InReview, stepTriage)
}

func (r *record) discarding() { r.Next = stepDiscard }

// forgotten notes that the orchestrator no longer has the diffs that it was shown.
func (r *record) forgotten() {
	r.Review = reviewState{Seen: r.Base, Raised: r.Review.Raised}
}

// The work and its checks.

// assigned names the implementer's model. If another had the conversation, a new one starts.
func (r *record) assigned(model string) (replaced bool) {
	replaced = r.Worker.Model != "" && r.Worker.Model != model
	if replaced {
		r.restart(whyAnotherModel)
		r.Worker.Harder = false
	}
	r.Worker.Model = model
	r.toWork()
	return replaced
}

func (r *record) asked(questions, report string) {
	r.Worker.Last = Outcome{Questions: questions}
	r.stop(event.HasQuestions, report)
}

// turnEnded has the work checked, whatever the implementer said of it.
func (r *record) turnEnded(outcome Outcome) {
	r.Worker.Last = outcome
	if r.Policy.Checked {
		r.enter(event.Checking, stepCheck)
		return
	}
	r.proceed()
}

// restart moves to a fresh conversation on the current tree.
func (r *record) restart(why string) {
	r.Worker.Number++
	r.Worker.Why = why
	r.Worker.Last = Outcome{}
	r.Worker.Streak = streak{}
	r.Inbox.Message = "" // the handover repeats the findings, the conflicts and the failure
	r.toWork()
}

func (r *record) outgrewWindow() {
	r.Worker.Restarts++
	r.restart(whyTooLong)
}

// escalate restarts at a higher effort. It reports whether that had been tried already.
func (r *record) escalate(why string) (exhausted bool) {
	exhausted = r.Worker.Harder
	r.restart(why)
	r.Worker.Harder = true
	return exhausted
}

// baselined drops each borrowed check that fails without the work too, as after an undo.
func (r *record) baselined(results []check.Result) {
	r.Baseline = results
	r.Brief.Acceptance = slices.DeleteFunc(slices.Clone(r.Brief.Acceptance), func(a event.Acceptance) bool {
		before := baselineOf(results, a)
		return slices.Contains(r.Borrowed, a) && before.Verdict != check.Passed && !before.Excusable()
	})
	r.Borrowed = nil
}

// borrowed adds the checks of work that has landed beside this, up to the landing at that time.
func (r *record) borrowed(checks []event.Acceptance, at time.Time) {
	r.Since = at
	r.Siblings = append(r.Siblings, checks...)
	for _, a := range checks {
		if !slices.Contains(r.Brief.Acceptance, a) {
			r.Brief.Acceptance = append(slices.Clip(r.Brief.Acceptance), a)
			r.Borrowed = append(r.Borrowed, a)
		}
	}
}

func (r *record) passed(a attempt) {
	if len(a.Excuses) > 0 {
		r.Excused = text.Union(r.Excused, a.redOrFlaky())
		r.Landing.Proven = "" // a merged tree may fail in a way that no review has confirmed
		if r.Dispute != "" {
			r.remark(fmt.Sprintf("The implementer claims that the failures are not its work: %q", r.Dispute))
		}
	}
	r.Dispute = ""
	r.Attempt = a
	r.Conflicts = nil
	r.Worker.Last.Trouble = ""
	r.proceed()
}

// failed counts an attempt against the implementer, and returns the failure to it.
func (r *record) failed(a attempt) {
	r.Dispute = ""
	r.Attempt = a
	r.Worker.Streak.Trees = append(r.Worker.Streak.Trees, a.Tree)
	if len(a.Results) > 0 {
		r.Worker.Streak.Outputs = append(r.Worker.Streak.Outputs, outputOf(a.Results))
	}
	r.tell(r.failureMessage())
	r.toWork()
}

// The review.

// showed notes that one more of these pages is on its way to the orchestrator.
func (r *record) showed(digest string, pages int, pictures []string) {
	shown := r.pagesShown(digest) + 1
	if shown < pages {
		r.Review.Reading = reading{Tree: r.Tree, Digest: digest, Shown: shown}
	} else {
		r.Review = reviewState{Seen: r.Tree, Pictures: pictures, Raised: r.Review.Raised}
	}
	r.Feedback.Sent = nil
	r.Feedback.Disputes = nil
	r.stop(event.InReview, "")
}

// blocked sends the findings to the implementer.
func (r *record) blocked(findings []event.Finding) {
	r.Review.Raised = nil
	r.Feedback.Notes = r.notesBesides(findings)
	r.Feedback.Sent = findings
	r.Feedback.SentBack++
	r.tell(findingsMessage(findings))
	r.freshChance()
	r.toWork()
}

// accepted lets through what the orchestrator has seen, unless a flagged change is unconfirmed.
func (r *record) accepted(notes []event.Finding) {
	r.Review.Raised = nil
	r.Feedback.Notes = append(r.notesBesides(notes), notes...)
	if len(r.unconfirmed()) > 0 {
		r.stop(event.InReview, "")
		return
	}
	r.Landing.Accepted = r.Review.Seen
	if r.Landing.Accepted != r.Tree {
		r.enter(event.InReview, r.owed())
		return
	}
	r.enter(event.InReview, stepLand) // which runs the checks again, if that is owed
}

// The landing.

func (r *record) proven() { r.Landing.Proven = r.Tree }

// approved notes the user's yes to this tree, with the checkout where it was when they were asked.
func (r *record) approved(position workspace.Position) {
	r.Landing.Approved = r.Tree
	r.Position = position
}

// merged moves the work onto a new base, with no conflict. The change itself is
// the same, so what was said of it still holds. The checks have to run again.
func (r *record) merged(base, tree workspace.Tree) {
	for _, fact := range []*workspace.Tree{&r.Landing.Accepted, &r.Landing.Approved, &r.Landing.Proven} {
		if *fact == r.Tree {
			*fact = tree
		} else {
			*fact = ""
		}
	}
	r.Base = base
	r.Tree = tree
	r.Review = reviewState{Seen: tree, Raised: r.Review.Raised}
	// What is excused as failing beforehand must have failed on this base.
	r.Baseline = slices.DeleteFunc(r.Baseline, r.mayExcuseBy)
}

func (r *record) rechecking() { r.enter(event.Checking, stepLand) }

// rebased moves the work onto a new base for more work, perhaps with conflict markers.
func (r *record) rebased(base, tree workspace.Tree, conflicts []string) {
	r.Base = base
	r.Tree = tree
	r.Conflicts = text.Union(r.Conflicts, conflicts) // the markers of an earlier move may still be there
	r.Baseline = nil
	r.forgotten()
	if len(conflicts) > 0 {
		r.tell(conflictMessage(conflicts))
	}
}

func (r *record) writing(order int, now time.Time) {
	r.Landing.Order = order
	r.Landing.Started = now
}

func (r *record) notWritten() { r.Landing.Started = time.Time{} }

// landed ends the writing. news is what the orchestrator will be told.
func (r *record) landed(state event.State, news []string) {
	r.Landing.Started = time.Time{}
	r.Remarks = append(news, r.Remarks...)
	r.enter(state, stepAnnounce)
}

func (r *record) announced() { r.Next = stepWait }

// reversed notes how far an undo or a redo of the landed work has come.
func (r *record) reversed(c change) {
	r.Landing.Order = c.order
	r.Landing.reversals = c.reversals
	if c.state != r.State {
		r.enter(c.state, stepWait)
	}
}
