package e2e

import (
	"fmt"
	"strings"
	"testing"

	"bungyo/internal/event"
	"bungyo/internal/fakellm"
	"bungyo/internal/testkit/testrepo"
)

// thinking gives a turn enough hidden reasoning that leaving it behind is worth a branch.
func thinking(turn fakellm.Turn) fakellm.Turn {
	turn.Think = 2000
	return turn
}

func cites(refs ...string) fakellm.Turn {
	return use("report", map[string][]string{"refs": refs})
}

func TestReviewIsABranchWithAllThatItIsHeldAgainst(t *testing.T) {
	t.Parallel()
	brief := thinking(implement(greetBrief()))
	brief.Text = "marker-said-aloud"
	w := newWorld(t, greeter(), fakellm.Cast{
		Scout:        fakellm.Script(cites("check.sh")),
		Orchestrator: fakellm.Script(brief, thinking(review("d1", finding("major", "high", "marker-finding"))), accept("d1")),
		Implementer:  twoEdits(),
	})
	w.run().exits(0)

	turns := w.requests(orchestrator)
	prefix := turns[0].Billed[0].Prompt()
	for i, turn := range turns[1:] {
		contains(t, "a review", string(turn.Body), "make the change", "FAIL: the greeting", "Make the greeting hello.", "marker-said-aloud")
		if billed := turn.Billed[0]; billed.CacheRead != prefix || billed.WriteShort > 0 || billed.Input > 500 {
			t.Errorf("review %d was billed %+v, want %d tokens read, none written and no reasoning", i+1, billed.Tokens, prefix)
		}
	}
	contains(t, "the first review", turns[1].Seen, "-goodbye")
	contains(t, "the second review", string(turns[2].Body), "marker-finding", "Diff since your last review")
	lacks(t, "the second review", turns[2].Seen, "-goodbye")
}

func fileBrief(name string) event.Brief {
	return event.Brief{Spec: "Write " + name, Writes: []string{name}, Acceptance: []event.Acceptance{{Command: "test -f " + name}}}
}

// writesItsFile is an implementer that creates the file of a [fileBrief].
func writesItsFile(r *fakellm.Request) fakellm.Turn {
	_, name, _ := strings.Cut(r.Seen, "# Brief\nWrite ")
	name, _, _ = strings.Cut(name, "\n")
	return fakellm.Script(create(name, "content of "+name), done)(r)
}

func TestBranchKeepsTheDiffOfWorkThatStillAwaitsReview(t *testing.T) {
	t.Parallel()
	w := newWorld(t, greeter(), fakellm.Cast{
		Orchestrator: fakellm.Script(
			thinking(together(implement(fileBrief("a.txt")), implement(fileBrief("b.txt")))),
			thinking(accept("d1")),
			accept("d2"),
		),
		Implementer: writesItsFile,
	})
	w.run().exits(0)
	last := w.requests(orchestrator)[2]
	contains(t, "the review of d2", last.Seen, "+content of b.txt", "d1 has landed")
	lacks(t, "the review of d2", last.Seen, "+content of a.txt")
}

func TestLaterStepHasTheNoteAndTheCodeOfTheStepBefore(t *testing.T) {
	t.Parallel()
	first := implementWithNext(fileBrief("a.txt"), "marker-then-b")
	w := newWorld(t, greeter(), fakellm.Cast{
		Orchestrator: fakellm.Script(
			thinking(first),
			thinking(use("review", verdict{ID: "d1", Findings: []event.Finding{}})),
			thinking(implement(fileBrief("b.txt"))),
			accept("d2"),
		),
		Implementer: writesItsFile,
	})
	w.run().exits(0)
	turns := w.requests(orchestrator)
	contains(t, "the turn that designs the second step", string(turns[2].Body), "marker-then-b", "+content of a.txt", "d1 has landed")
	if got, want := turns[3].Billed[0].CacheRead, turns[2].Billed[0].Prompt(); got != want {
		t.Errorf("the second step's review read %d tokens from the cache, want all %d of its design turn", got, want)
	}
}

func TestFollowUpStartsFromADigestAndCanReadTheRest(t *testing.T) {
	t.Parallel()
	files, names := bigFiles(1)
	w := newWorld(t, files, fakellm.Cast{
		Scout:        fakellm.Sequence(cites(names[0]), cites("greeting.txt")),
		Orchestrator: fakellm.Sequence(implement(greetBrief()), accept("d1"), read("past:1"), fakellm.Say("Because.")),
		Implementer:  greeting().Implementer,
	})
	w.bungyo("run", "marker-first-request").exits(0)
	w.bungyo("run", "-c", "why?").exits(0)

	contains(t, "the second scout's question", w.requests(scout)[1].Seen, "marker-first-request", "greeting.txt", "why?")
	followUp := w.requests(orchestrator)[2]
	contains(t, "the follow-up", followUp.Seen, "marker-first-request", "Make the greeting hello.", reply, "why?", "\nhello")
	lacks(t, "the follow-up", followUp.Seen, "marker-content")
	contains(t, "the follow-up", string(followUp.Body), `"ttl":"1h"`)
	contains(t, "the first request, read back", w.told(orchestrator, 3), "-goodbye\n+hello")
}

func TestFollowUpOnTheSameCodeKeepsTheCachedConversation(t *testing.T) {
	t.Parallel()
	files, names := bigFiles(1)
	w := newWorld(t, files, fakellm.Cast{
		Scout:        fakellm.Script(cites(names[0])),
		Orchestrator: fakellm.Script(fakellm.Say("First."), fakellm.Say("Second.")),
	})
	w.bungyo("run", "first").exits(0)
	w.bungyo("run", "-c", "second").exits(0)
	if billed := w.requests(orchestrator)[1].Billed[0]; billed.Prompt()-billed.CacheRead > 200 {
		t.Errorf("the follow-up was billed %+v, want nearly all of it read from the cache", billed.Tokens)
	}
}

func TestUsersWordsOutlastTheModelsOwnAnswers(t *testing.T) {
	t.Parallel()
	w := newWorld(t, greeter(), fakellm.Cast{Orchestrator: func(*fakellm.Request) fakellm.Turn {
		return thinking(fakellm.Say(strings.Repeat("A long answer. ", 600)))
	}})
	rule := strings.Repeat("Some background. ", 700) + "marker-never-use-tabs"
	w.bungyo("run", rule).exits(0)
	for n := range 13 {
		w.bungyo("run", "-c", fmt.Sprint("marker-request-", n)).exits(0)
	}
	last := w.requests(orchestrator)[13]
	contains(t, "the fourteenth request", last.Seen, rule, "marker-request-0", "marker-request-12")
	if last.Turns > 1 {
		t.Errorf("the fourteenth request still has %d turns, want a digest", last.Turns)
	}
}

func TestCallWrittenAsTextIsNotAnAnswer(t *testing.T) {
	t.Parallel()
	for _, text := range []string{
		"<tool_call>\n{\"name\": \"implement\", \"arguments\": {}}\n</tool_call>",
		"I will read it.\n<function=read><parameter=files>a</parameter></function>",
		"```json\n{\"name\": \"search\", \"parameters\": {\"pattern\": \"a\"}}\n```",
	} {
		w := newWorld(t, greeter(), fakellm.Cast{Orchestrator: fakellm.Script(fakellm.Say(text), fakellm.Say(text))})
		contains(t, "the reason", w.run().exits(1).Reason, "tool call as text")
		contains(t, "the second turn", w.told(orchestrator, 1), "did not run")
	}
	w := newWorld(t, greeter(), fakellm.Cast{Orchestrator: fakellm.Script(fakellm.Say("Qwen wraps calls in <tool_call> tags."))})
	w.run().exits(0)
}

func TestScoutDebugsInACopyThatLastsAndRepairsItsCitations(t *testing.T) {
	t.Parallel()
	w := newWorld(t, greeter(), fakellm.Cast{
		Scout: fakellm.Script(
			shell("echo marker-probe > greeting.txt"), shell("sh check.sh"), cites("greting.txt"), cites("greeting.txt", "gone.txt"),
		),
		Orchestrator: fakellm.Script(fakellm.Say("I see.")),
	})
	w.run().exits(0)
	contains(t, "the scout's second command", w.told(scout, 2), "the greeting is marker-probe")
	contains(t, "the answer to a bad citation", w.told(scout, 3), "greting.txt", "report again")
	contains(t, "the orchestrator's first turn", w.told(orchestrator, 0), "goodbye", "Doubt", "gone.txt")
	w.clean()
}

func TestSlipsWithOnePlainMeaningCostNoTurn(t *testing.T) {
	t.Parallel()
	w := newWorld(t, greeter(), fakellm.Cast{
		Orchestrator: fakellm.Script(
			fakellm.Use("implement", `{"spec": "Say hello.", "writes": "[\"greeting.txt\"]", "acceptance": ["sh check.sh"]}`),
			fakellm.Use("review", `{"id": "d1", "findings": "[]", "reply": "Done."}`),
		),
		Implementer: fakellm.Script(
			shell("apply_patch <<'EOF'\n*** Begin Patch\n*** Update File: greeting.txt\n@@\n-goodbye\n+hello\n*** End Patch\nEOF\n"), done,
		),
	})
	w.run().exits(0)
	w.holds("greeting.txt", "hello\n")
}

func TestRequestSaysWhereGitStandsAndWhatTheUserChanged(t *testing.T) {
	t.Parallel()
	cast := greeting()
	cast.Orchestrator = fakellm.Sequence(implement(greetBrief()), accept("d1"), fakellm.Say("Second."))
	w := newWorld(t, greeter(), cast)
	w.Git("checkout", "-qb", "marker-branch")
	w.run().exits(0)
	w.Write(testrepo.Files{"mine.txt": "mine\n"})
	w.run("-c").exits(0)
	contains(t, "the first request", w.told(orchestrator, 0), "marker-branch")
	contains(t, "the second request", w.told(orchestrator, 2), "the user has changed: mine.txt\n")
}
