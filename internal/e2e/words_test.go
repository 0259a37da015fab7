package e2e

import (
	"slices"
	"testing"

	"bungyo/internal/event"
	"bungyo/internal/fakellm"
)

func TestWordsTypedBeforeAKillReachTheOrchestratorBeforeAnythingLands(t *testing.T) {
	t.Parallel()
	const key = "sk-made-up-0123456789abcdef"
	cast := greeting()
	cast.Orchestrator = fakellm.Sequence(implement(greetBrief()), never(), never(), discard("d1"), fakellm.Say("Stopped."))
	w := newWorld(t, greeter(), cast)
	w.Env = append(w.Env, "DEPLOY_TOKEN="+key)
	term := w.terminal("say hello")
	term.Until("the review", func() bool { return len(w.requests(orchestrator)) == 2 })
	term.Type("STOP, do not land this " + key + "\r")
	w.awaitRequests(term, orchestrator, 3)
	if err := term.cmd.Process.Kill(); err != nil {
		t.Fatal(err)
	}
	_ = term.cmd.Wait() // it was killed

	shown := w.bungyo("show").exits(0).stdout
	contains(t, "the record", shown, "STOP, do not land this")
	lacks(t, "the record", shown, key)
	w.bungyo("resume", "--json").exits(1)
	contains(t, "the first turn after the kill", w.told(orchestrator, 3), "The user says:\nSTOP, do not land this")
	w.clean()
	lacks(t, "the record", w.bungyo("show").exits(0).stdout, "not yet given")
}

func TestTheReasonForANoOutlastsACompaction(t *testing.T) {
	t.Parallel()
	cast := greeting()
	cast.Orchestrator = fakellm.Sequence(implement(greetBrief()), accept("d1"), discard("d1"), fakellm.Say("Dropped."), fakellm.Say("Yes."))
	w := newWorld(t, greeter(), cast)
	term := w.terminal("--confirm", "say hello")
	term.Expect("Land d1?", choosing)
	term.Type("3")
	term.Expect("what should change")
	term.Type("never greet in English\r")
	term.Expect("Dropped.", "Press enter to go on")
	contains(t, "the turn after the no", w.told(orchestrator, 2), "The user says:\nnever greet in English")
	term.Type("/compact\r")
	term.Expect("compacted", "Press enter to go on")
	term.send("do you remember?", "Yes.")
	contains(t, "the digest", string(w.requests(orchestrator)[4].Body), `said no to: Land d1?\nThe user (1): never greet in English`)
	w.clean()
}

func TestAReasonTypedAtTheConfirmPromptOfARunReachesTheOrchestrator(t *testing.T) {
	t.Parallel()
	cast := greeting()
	cast.Orchestrator = fakellm.Sequence(implement(greetBrief()), accept("d1"), discard("d1"), fakellm.Say("Dropped."))
	w := newWorld(t, greeter(), cast)
	term := w.terminal("run", "--confirm", "say hello")
	term.Expect("[y/N]")
	term.Type("No, use French\r")
	term.Expect("Dropped.")
	_ = term.cmd.Wait() // all the work was discarded, so it fails
	contains(t, "the turn after the no", w.told(orchestrator, 2), "The user says:\nNo, use French")
	w.clean()
}

func TestAMessageToResumeIsStoredBeforeItIsDelivered(t *testing.T) {
	t.Parallel()
	w := newWorld(t, greeter(), fakellm.Cast{Orchestrator: fakellm.Sequence(ask("Which greeting?"), fakellm.Say("Noted."))})
	w.run().exits(3)
	resumed := w.bungyo("resume", "--json", "none at all").exits(0)
	said, requests := all[event.Said](resumed), all[event.Request](resumed)
	if len(said) != 1 || len(requests) != 1 {
		t.Fatalf("got %+v and %+v, want one of each", said, requests)
	}
	if requests[0].Text != "none at all" || !slices.Equal(requests[0].Said, []string{said[0].ID}) {
		t.Errorf("the request is %+v, want the words of %+v once", requests[0], said[0])
	}
}

func TestAFirstMessageOutlastsAKillBeforeItsRequestBegins(t *testing.T) {
	t.Parallel()
	for message, told := range map[string]string{"say hello": "The user says:\nsay hello", "/greet Ann": "Greet Ann warmly."} {
		files := greeter()
		files["bungyo.toml"] = "allow_commands = ['git push']\n"
		files[".claude/commands/greet.md"] = "Greet $ARGUMENTS warmly.\n"
		w := newWorld(t, files, greeting())
		term := w.terminal("run", message)
		term.Expect("[y/a/N]")
		if err := term.cmd.Process.Kill(); err != nil {
			t.Fatal(err)
		}
		_ = term.cmd.Wait() // it was killed

		contains(t, "the sessions", w.bungyo("sessions").exits(0).stdout, message)
		w.bungyo("resume").exits(0)
		contains(t, "the opening", w.told(orchestrator, 0), told)
		w.holds("greeting.txt", "hello\n")
	}
}

func TestInitOutlastsAKill(t *testing.T) {
	t.Parallel()
	files := greeter()
	files["bungyo.toml"] = "allow_commands = ['git push']\n"
	w := newWorld(t, files, fakellm.Cast{Scout: fakellm.Script(use("report", map[string]any{"answer": "# Bonjour", "refs": []string{}}))})
	term := w.terminal("run", "/init in French")
	term.Expect("[y/a/N]")
	if err := term.cmd.Process.Kill(); err != nil {
		t.Fatal(err)
	}
	_ = term.cmd.Wait() // it was killed
	contains(t, "the answer", w.bungyo("resume").exits(0).stdout, "# Bonjour")
	contains(t, "the scout's question", w.told(scout, 0), "in French")
}
