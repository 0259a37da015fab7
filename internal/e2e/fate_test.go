package e2e

import (
	"testing"

	"bungyo/internal/fakellm"
	"bungyo/internal/testkit/testrepo"
)

func (w *world) lastTold() string {
	return w.told(orchestrator, len(w.requests(orchestrator))-1)
}

func TestOrchestratorIsToldOnceWhatBecameOfALandedChange(t *testing.T) {
	t.Parallel()
	cast := greeting()
	cast.Orchestrator = fakellm.Sequence(implement(greetBrief()), accept("d1"), done, done, done, done, done)
	w := newWorld(t, greeter(), cast)
	w.run().exits(0)
	w.run("-c").exits(0)
	lacks(t, "the message when nothing has happened", w.lastTold(), "d1 is", "d1 landed")

	w.Git("stash", "-q")
	contains(t, "the refusal", w.bungyo("commit", "-m", "Hello").exits(1).stderr, "no longer in your files")
	w.run("-c").exits(0)
	contains(t, "the message", w.lastTold(), "its change to greeting.txt is no longer in the checkout")

	w.Git("stash", "pop", "-q")
	w.bungyo("commit", "-m", "Hello").exits(0)
	w.run("-c").exits(0)
	contains(t, "the message", w.lastTold(), "d1 is committed.")

	w.Git("reset", "-q", "HEAD~")
	w.bungyo("commit", "-m", "Hello again").exits(0)
	w.clean()
}

func TestResumeInAFreshCloneClaimsNoMissingFile(t *testing.T) {
	t.Parallel()
	var w *world
	w = newWorld(t, testrepo.Files{"README": "1\n"}, fakellm.Cast{
		Orchestrator: fakellm.Sequence(
			implement(unchecked("a.txt")), together(accept("d1"), implement(unchecked("b.txt"))),
			after(func() { w.Git("checkout", "-qb", "elsewhere") }, accept("d2")), // so the run stops before d2 lands
			fakellm.Say("Only b.txt is there."),
		),
		Implementer: fakellm.Sequence(create("a.txt", "a"), done, create("b.txt", "b"), done),
	})
	w.run().exits(1)
	w.Shell("git checkout -q main; git clean -qfd")
	o := w.bungyo("resume", "--json").exits(0)
	w.holds("b.txt", "b\n")
	contains(t, "the message", w.lastTold(), "d1 landed, but its change to a.txt is no longer in the checkout")
	if o.Answer != "Only b.txt is there." {
		t.Errorf("the answer is %q, want the one given after the model was told", o.Answer)
	}
}
