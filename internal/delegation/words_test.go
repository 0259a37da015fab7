package delegation

import (
	"errors"
	"strings"
	"testing"

	"bungyo/internal/agent"
	"bungyo/internal/event"
	"bungyo/internal/testkit/testrepo"
)

func TestNoLandingStartsOverUnheardWords(t *testing.T) {
	for _, tt := range []struct {
		name string
		// speakAt has the user speak at one moment of the landing.
		speakAt func(h *harness, speak func())
	}{
		{"the triage", func(h *harness, speak func()) {
			h.stored = func(events []event.Event) error {
				if savedRecord(events).Next == stepTriage {
					speak()
				}
				return nil
			}
		}},
		{"the prompt", func(h *harness, speak func()) {
			h.answer = func(event.Prompt) event.Decision { speak(); return event.Decision{Yes: true} }
		}},
		{"the recheck", func(h *harness, speak func()) {
			h.checkout.Write(testrepo.Files{"user.txt": "edited\n"})
			h.checking = func() error { speak(); return nil }
		}},
	} {
		t.Run(tt.name, func(t *testing.T) {
			t.Parallel()
			h := newHarness(t)
			h.options.Confirm = true
			h.restart()
			h.deliver(h.implement(h.call()))
			heard := false
			tt.speakAt(h, func() { h.unheard.Store(!heard) })
			if report := h.deliver(h.review(nil)); report != heldReport("d1") {
				t.Fatalf("the report is %q, want the landing held", report)
			}
			if files := h.content(h.checkout.Dir); strings.Contains(files, "a line") {
				t.Fatalf("the work is in the user's files:\n%s", files)
			}

			heard = true
			h.unheard.Store(false)
			h.lines = func() []string { t.Error("the implementer was given another turn"); return nil }
			h.restart()
			h.deliver(h.review(nil))
			h.wantState(event.StateLanded)
		})
	}
}

func TestNoBriefStartsOverUnheardWords(t *testing.T) {
	t.Parallel()
	h := newHarness(t)
	h.unheard.Store(true)
	if _, err := h.implement(h.call()); !errors.Is(err, agent.ErrPostponed) || len(h.manager.Summaries()) > 0 {
		t.Errorf("got %v and %d delegations, want the call postponed", err, len(h.manager.Summaries()))
	}
}

func TestTheFourthReviewsFindingsReachTheImplementer(t *testing.T) {
	for name, edit := range map[string]testrepo.Files{
		"with no edit of the user's":    {},
		"after an edit of another file": {"user.txt": "edited\n"},
		"after an edit that conflicts":  {"d1.txt": "the user's\n"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			h := newHarness(t)
			h.deliver(h.implement(h.call()))
			for range maxSentBack {
				h.deliver(h.review(blocking))
			}
			h.deliver(h.review([]event.Finding{{Problem: "The fourth finding.", Severity: "critical", Confidence: "high"}}))
			h.wantState(event.Stuck)
			h.checkout.Write(edit)
			before, _ := h.Messages("d1.1")
			h.deliver(h.manager.Revise(t.Context(), h.call(), "d1", event.Brief{Spec: "Try again."}, false))
			after, _ := h.Messages("d1.1")
			var told string
			for _, m := range after[len(before):] {
				told += m.Text
			}
			if !strings.Contains(told, "The fourth finding.") {
				t.Errorf("the implementer was told:\n%s", told)
			}
		})
	}
}

func TestAMoveOntoTheUsersEditsKeepsWhatTheImplementerHasYetToHear(t *testing.T) {
	var r record
	r.failed(attempt{Failure: "The test failed."})
	r.rebased("base", "marked", []string{"a.go"})
	r.rebased("later base", "still marked", nil)
	r.rebased("last base", "marked yet", nil)
	for _, want := range []string{"The test failed.", conflictMessage([]string{"a.go"})} {
		if strings.Count(r.Inbox.Message, want) != 1 {
			t.Errorf("want %q once in:\n%s", want, r.Inbox.Message)
		}
	}
	r.restart(whyTooLong)
	if handover := handoverMessage(&r, nil); !strings.Contains(handover, "a.go") || !strings.Contains(handover, "The test failed.") {
		t.Errorf("a fresh implementer is told:\n%s", handover)
	}
}
