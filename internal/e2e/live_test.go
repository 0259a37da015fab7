package e2e

import (
	"strings"
	"testing"

	"bungyo/internal/event"
	"bungyo/internal/fakellm"
)

// liveCast plays the checks of `demo --live` with these turns, and then its small change.
func liveCast(probe, patch fakellm.Turn) fakellm.Cast {
	b := renew("words.sh")
	b.Acceptance[0].Command = "grep -q FILE words.sh"
	change := fakellm.Script(shell("sed s/TEXT/FILE/ words.sh > t; mv t words.sh"), done)
	return fakellm.Cast{
		Orchestrator: func(r *fakellm.Request) fakellm.Turn {
			if strings.Contains(r.Seen, "Call no tool") {
				return probe
			}
			return fakellm.Script(implement(b), accept("d1"))(r)
		},
		Implementer: func(r *fakellm.Request) fakellm.Turn {
			if len(r.Tools) == 1 {
				return patch
			}
			return change(r)
		},
	}
}

func TestLiveSmokeTestUsesTheUsersKeysUnderASmallBudget(t *testing.T) {
	t.Parallel()
	w := newWorld(t, nil, liveCast(done, create("a.txt", "hello")))
	o := w.bungyo("demo", "--live", "--json").exits(0)
	t.Log(o.stderr)
	if budget := all[event.Start](o)[0].BudgetUSD; budget >= 0.5 || budget < 0.4 {
		t.Errorf("the change has a budget of $%v, want what the checks left of $0.50", budget)
	}
	if effort := w.requests(orchestrator)[0].Effort; effort != "low" {
		t.Errorf("the effort is %s", effort)
	}
	contains(t, "the checks", o.stderr, "ok    keep-alive", "ok    review branch", "ok    patch grammar", "ok    usage")
}

func TestLiveChecksSayWhatFailedAndNothingPrivate(t *testing.T) {
	t.Parallel()
	uncached := fakellm.Turn{Text: "ready", Usage: &event.Tokens{Input: 3000, Output: 2}}
	w := newWorld(t, nil, liveCast(uncached, fakellm.Turn{Status: 403, Message: "org-private may not"}))
	_, checks, _ := strings.Cut(w.bungyo("demo", "--live", "--json").exits(0).stderr, "Live checks")
	contains(t, "the checks", checks, "FAIL  review branch", "FAIL  implementer")
	lacks(t, "the checks", checks, "org-private", "127.0.0.1", w.Home)
}
