package e2e

import (
	"testing"

	"bungyo/internal/event"
	"bungyo/internal/fakellm"
	"bungyo/internal/testkit/testrepo"
)

func TestABriefInTheTurnOfAReviewStartsFromTheWorkThatLanded(t *testing.T) {
	t.Parallel()
	first := implementWithNext(fileBrief("a.txt"), "then b.txt")
	second := fileBrief("b.txt")
	second.Files = []string{"a.txt"}
	second.Acceptance = []event.Acceptance{{Command: "test -f a.txt && test -f b.txt"}}
	landing := use("review", verdict{ID: "d1", Findings: []event.Finding{}})
	w := newWorld(t, greeter(), fakellm.Cast{
		Orchestrator: fakellm.Script(first, together(landing, implement(second)), accept("d2")),
		Implementer:  writesItsFile,
	})
	w.run().exits(0)
	w.holds("b.txt", "content of b.txt\n")
	contains(t, "the first review", w.told(orchestrator, 1), "then implement in one turn")
	lacks(t, "the last review", w.told(orchestrator, 2), "in one turn")
}

func TestInstallingWhatTheChecksLackedIsProgress(t *testing.T) {
	t.Parallel()
	inEachTier(t, []string{"curl"}, func(t *testing.T, tier string) {
		registry := startService(t, "hello")
		files, cast, b := greeter(), greeting(), greetBrief()
		files[".gitignore"] = "node_modules\n"
		b.Acceptance = []event.Acceptance{{Command: "sh check.sh && grep -qs hello node_modules/word/text"}}
		cast.Orchestrator = fakellm.Script(implement(b), accept("d1"))
		cast.Implementer = fakellm.Script(
			replace("greeting.txt", "goodbye", "hello"),
			done,
			shell("curl -fsS --create-dirs -o node_modules/word/text http://"+registry.host),
			done,
		)
		w := newWorld(t, files, cast)
		w.At(w.Home).Write(testrepo.Files{".npmrc": "registry=http://" + registry.host + "\n"})
		o := w.run(tier, "--allow-hosts=registries").exits(0)
		w.holds("greeting.txt", "hello\n")
		lacks(t, "stderr", o.stderr, "fresh implementer")
	})
}
