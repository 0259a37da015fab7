package delegation

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"bungyo/internal/event"
	"bungyo/internal/repo/workspace"
	"bungyo/internal/testkit/testrepo"
)

func (h *harness) accept() string {
	h.t.Helper()
	return h.deliver(h.manager.Review(h.t.Context(), h.call(), "d1", nil, false))
}

func TestUserIsAskedOnceIfTheBranchChangesEvenDuringTheChecks(t *testing.T) {
	h := newHarness(t)
	h.deliver(h.implement(h.call()))
	h.checkout.Write(testrepo.Files{"user.txt": "edited\n"}) // so that the checks run again
	h.checking = func() error {
		h.checkout.Git("checkout", "-qB", "other")
		return nil
	}
	var questions []string
	h.answer = func(p event.Prompt) event.Decision {
		questions = append(questions, p.Text)
		return event.Decision{Yes: true}
	}
	if report := h.accept(); !strings.Contains(report, "has landed") {
		t.Errorf("the report is %q, want a landing", report)
	}
	if len(questions) != 1 || !strings.Contains(questions[0], "is now on branch other") {
		t.Errorf("the user was asked %q, want one question that names the branch", questions)
	}
}

func TestWorkFollowsTheOrchestratorsApprovedCommands(t *testing.T) {
	h := newHarness(t)
	h.answer = func(p event.Prompt) event.Decision {
		t.Errorf("the user was asked %q", p.Text)
		return event.Decision{}
	}
	h.deliver(h.implement(h.call()))
	for _, branch := range []string{"first", "second"} {
		h.must(h.manager.following(t.Context(), func() error {
			h.checkout.Git("checkout", "-qb", branch)
			return nil
		}))
	}
	h.restart()
	if report := h.accept(); !strings.Contains(report, "has landed") {
		t.Errorf("the report is %q, want a landing", report)
	}
}

func TestRefusedUndoIsNotSettledAsDone(t *testing.T) {
	h := newHarness(t)
	h.deliver(h.implement(h.call()))
	h.accept()
	h.checkout.Remove("d1.txt")
	if err := h.manager.Undo(t.Context(), ""); err == nil || !strings.Contains(err.Error(), "not in this tree") {
		t.Errorf("Undo = %v, want a refusal", err)
	}
	h.restart()
	h.must(h.manager.Settle(t.Context()))
	if state := h.manager.Summaries()[0].State; state != event.StateLanded {
		t.Errorf("the state is %s, want the undo still available", state)
	}
}

func TestChangedSinceNamesOnlyTheUsersEdits(t *testing.T) {
	h := newHarness(t)
	h.deliver(h.implement(h.call()))
	h.accept()
	h.must(h.manager.MarkSeen(t.Context()))
	h.checkout.Write(testrepo.Files{"user.txt": "edited\n", "new.txt": "new\n"})
	h.restart()
	paths, err := h.manager.ChangedSince(t.Context())
	h.must(err)
	if !slices.Equal(paths, []string{"new.txt", "user.txt"}) {
		t.Errorf("ChangedSince = %q, want the two files that the user wrote", paths)
	}
}

func TestUnfinishedWorkStaysUntilItsSessionIsReleased(t *testing.T) {
	h := newHarness(t)
	h.deliver(h.implement(h.call()))
	const expire = "rm ~/state/repos/*/git/refs/recent/*"
	h.checkout.Shell(expire)
	_, err := h.manager.SaveOpen(t.Context())
	h.must(err)
	h.must(h.manager.options.Repo.Release(h.manager.options.Name))
	h.checkout.Shell(expire)
	if _, err := h.manager.Diff(t.Context()); !errors.Is(err, workspace.ErrNotStored) {
		t.Errorf("Diff = %v after a release, want no snapshot left", err)
	}
}

func TestASwitchDuringTheQuestionIsAskedAboutBeforeAnyMerge(t *testing.T) {
	h := newHarness(t)
	h.options.Confirm = true
	h.restart()
	h.deliver(h.implement(h.call()))
	var questions []string
	h.answer = func(p event.Prompt) event.Decision {
		questions = append(questions, p.Text)
		h.checkout.Git("checkout", "-qB", "other")
		h.checkout.Write(testrepo.Files{"d1.txt": "it would conflict\n"})
		return event.Decision{Yes: len(questions) == 1, Text: "not here"}
	}
	h.accept()
	if len(questions) != 2 || !strings.Contains(questions[1], "is now on branch other") {
		t.Errorf("the user was asked %q, want a second question that names the branch", questions)
	}
	h.wantState(event.Stuck)
}
