package delegation

import (
	"fmt"
	"slices"
	"time"

	"bungyo/internal/base/text"
	"bungyo/internal/event"
	"bungyo/internal/repo/check"
)

// This file holds the transitions of the implementer's work and its checks.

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
