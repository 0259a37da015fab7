package e2e

import (
	"path/filepath"
	"testing"

	"bungyo/internal/fakellm"
	"bungyo/internal/queue"
	"bungyo/internal/testkit/testrepo"
	"bungyo/internal/testkit/testterm"
)

// plan lists what a queue would make of a list.
func (w *world) plan(list string) (outcomes string, items []queue.Result) {
	w.t.Helper()
	w.Write(testrepo.Files{"TODO.md": list})
	outcomes, r := w.queue(0, "--dry-run")
	return outcomes, r.Items
}

func TestQueueItemKeepsItsNameAsTwinsComeAndGo(t *testing.T) {
	t.Parallel()
	cast, usual := backlogCast(), backlogCast().Orchestrator
	cast.Orchestrator = func(r *fakellm.Request) fakellm.Turn {
		if itemOf(r) == "item2" {
			return ask("Which name?")
		}
		return usual(r)
	}
	w := newWorld(t, backlogFiles(0), cast)
	front, back := "# Front\n"+backlog(2), "# Back\n"+backlog(2)
	wantPlan := func(list, want string) []queue.Result {
		t.Helper()
		got, items := w.plan(list)
		if got != want {
			t.Errorf("%q has the outcomes %s, want %s", list, got, want)
		}
		return items
	}
	first := wantPlan(front, "pending pending")
	w.queue(3)
	wantPlan(front+back, "done question pending pending")
	wantPlan(backlog(2)+front, "pending pending done question")
	if items := wantPlan(back+front, "pending pending done question"); items[2].Branch != first[0].Branch {
		t.Errorf("the item was on %s, and is on %s", first[0].Branch, items[2].Branch)
	}
	w.queue(3)
	second := wantPlan(back+front, "done question done question")
	if items := wantPlan(back, "done question"); items[0].Branch != second[0].Branch {
		t.Errorf("the twin was on %s, and alone is on %s", second[0].Branch, items[0].Branch)
	}
	w.Remove(filepath.Join(w.Home, ".local")) // as on another machine
	wantPlan("# New\n"+backlog(1)+front+back, "pending done pending done pending")
}

func TestQueueKnowsSquashedItems(t *testing.T) {
	t.Parallel()
	w := newWorld(t, backlogFiles(3), backlogCast())
	_, r := w.queue(0)
	w.Git("merge", "-q", "--squash", r.Items[0].Branch, r.Items[1].Branch)
	w.Git("commit", "-q", "--no-edit")
	squash := w.Git("rev-parse", "--short=8", "HEAD")
	w.Git("merge", "-q", "--squash", r.Items[2].Branch)
	w.Git("commit", "-q", "-m", "Drop the trailers")
	w.Git("branch", "-q", "-D", r.Items[1].Branch, r.Items[2].Branch) // the first branch stays
	w.paysNothing(func() { _, r = w.queue(0) })
	contains(t, "the advice for a squashed branch", r.Items[0].Next, "nothing: it is in commit "+squash)
	contains(t, "the advice for a deleted one", r.Items[1].Next, "nothing: it is in commit "+squash)
	contains(t, "the advice with no trailers", r.Items[2].Detail+r.Items[2].Next, "under another message", "--delete "+r.Items[2].Session)
}

func TestQueueShowsTheWordsThatANameCannotSpell(t *testing.T) {
	t.Parallel()
	shown := make(chan struct{})
	w := newWorld(t, backlogFiles(0), fakellm.Cast{Orchestrator: func(*fakellm.Request) fakellm.Turn {
		return after(func() { <-shown }, fakellm.Say("It is there already."))
	}})
	_, items := w.plan("・空のリストを扱う\n")
	if want := "bungyo/ded1a73b"; items[0].Branch != want {
		t.Errorf("the branch is %s, want %s as in earlier versions", items[0].Branch, want)
	}
	term := testterm.Open(t, 120, 30)
	term.Start(w.command("queue", "TODO.md"))
	term.Expect("orchestrator: thinking")
	contains(t, "the item's line", term.Raw(), items[0].Name+" 空のリストを扱う  orchestrator")
	close(shown)
	term.Expect("Spent")
}

func TestQueueGoesOnWithTwinsThatTheLastReleaseFinished(t *testing.T) {
	t.Parallel()
	w := newWorld(t, backlogFiles(0), fakellm.Cast{})
	for _, name := range []string{"add-a-test-d1146902", "add-a-test-7d431656", "add-a-test-29b55bfc"} {
		w.Commit("Add a test\n\nBungyo-Item: "+name+"\nBungyo-Status: finished", testrepo.Files{name: "x"})
	}
	const twins = "- Add a test\n# Front\n- Add a test\n# Back\n- Add a test\n"
	if got, _ := w.plan(twins + "# New\n- Add a test\n"); got != "done done done pending" {
		t.Errorf("the outcomes are %s, want only the new twin pending", got)
	}
}
