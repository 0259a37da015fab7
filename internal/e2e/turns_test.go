package e2e

import (
	"strings"
	"testing"

	"bungyo/internal/event"
	"bungyo/internal/fakellm"
	"bungyo/internal/testkit/testrepo"
)

func TestCallsOnOneDelegationRunInOrder(t *testing.T) {
	t.Parallel()
	look := use("run", map[string]string{"id": "d1", "command": "cat greeting.txt"})
	readIt := use("read", map[string]any{"id": "D1", "files": []string{"greeting.txt"}})
	fault := review("d1", finding("critical", "high", "Add a second line."))
	w := newWorld(t, greeter(), fakellm.Cast{
		Orchestrator: fakellm.Sequence(together(implement(greetBrief()), look), together(fault, look, readIt), accept("d1")),
		Implementer:  fakellm.Script(replace("greeting.txt", "goodbye", "hello"), done, shell("echo again >> greeting.txt"), done),
	})
	w.run().exits(0)
	contains(t, "the first results", w.told(orchestrator, 1), "exit 0\nhello")
	contains(t, "the second results", w.told(orchestrator, 2), "exit 0\nhello\nagain")
	lacks(t, "the results", w.requests(orchestrator)[2].Seen, "busy")
}

func TestWhatFollowsAnAcceptanceRunsOnlyIfItLanded(t *testing.T) {
	t.Parallel()
	next := implement(event.Brief{Spec: "Add a note.", Writes: []string{"note.txt"}, NoChecks: "prose"})
	var w *world
	conflict := func() { w.Write(testrepo.Files{"greeting.txt": "mine\n"}) }
	cast := greeting()
	cast.Orchestrator = fakellm.Sequence(
		implement(greetBrief()),
		after(conflict, together(accept("d1"), onHost("git branch topic"), next)),
		use("discard", map[string]string{"id": "d1", "reply": "Dropped it."}),
	)
	w = newWorld(t, greeter(), cast)
	ran := w.run("--allow-commands", "git branch").exits(1)
	if refused := strings.Count(w.told(orchestrator, 2), "d1, which has not landed"); refused != 2 || w.hasBranch("topic") {
		t.Errorf("%d calls were held back, want the command and the brief", refused)
	}
	if ran.Answer != "Dropped it." {
		t.Errorf("the answer is %q, want the reply of discard", ran.Answer)
	}
	w.wantRequests(implementer, 2)
}

func TestAReplyOnRunIsTheAnswerOnlyIfTheCommandSucceedsAndNothingIsOpen(t *testing.T) {
	t.Parallel()
	run := func(command string) fakellm.Turn {
		return use("run", map[string]any{"command": command, "reply": "It ran.", "timeout": 2})
	}
	landing := use("review", verdict{ID: "d1", Findings: []event.Finding{}})
	for name, tt := range map[string]struct {
		turns  []fakellm.Turn
		answer string
	}{
		"success":          {[]fakellm.Turn{run("true")}, "It ran."},
		"failure":          {[]fakellm.Turn{run("false"), done}, "Done."},
		"time-out":         {[]fakellm.Turn{run("sleep 500"), done}, "Done."},
		"an earlier fails": {[]fakellm.Turn{together(shell("false"), run("true")), done}, "Done."},
		"after a landing":  {[]fakellm.Turn{implement(greetBrief()), together(landing, run("true"))}, "It ran."},
		"work is open":     {[]fakellm.Turn{implement(greetBrief()), run("true"), accept("d1")}, reply},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			cast := greeting()
			cast.Orchestrator = fakellm.Sequence(tt.turns...)
			w := newWorld(t, greeter(), cast)
			if got := w.run().exits(0).Answer; got != tt.answer {
				t.Errorf("the answer is %q, want %q", got, tt.answer)
			}
			w.wantRequests(orchestrator, len(tt.turns))
		})
	}
}

func TestRunStatesItsLimitAndTakesAShorterOne(t *testing.T) {
	t.Parallel()
	sleep := func(host bool) fakellm.Turn {
		return use("run", map[string]any{"command": "sleep 500", "timeout": 1, "host": host})
	}
	cast := greeting()
	cast.Orchestrator = fakellm.Sequence(sleep(true), implement(greetBrief()), accept("d1"))
	cast.Implementer = fakellm.Script(sleep(false), replace("greeting.txt", "goodbye", "hello"), done)
	w := newWorld(t, greeter(), cast)
	w.run("--command-timeout", "400s", "--allow-commands", "sleep").exits(0)
	contains(t, "the orchestrator's tools", string(w.requests(orchestrator)[0].Body), "up to 400.")
	contains(t, "the implementer's tools", string(w.requests(implementer)[0].Body), "seconds: 400,")
	contains(t, "the results", w.told(orchestrator, 1), "timed out")
	contains(t, "the results", w.told(implementer, 1), "timed out")
}

func TestARevisionSeesNewerFilesAndBringsTheirText(t *testing.T) {
	t.Parallel()
	var w *world
	add := func() { w.Write(testrepo.Files{"spec.txt": "be brief\n", "extra.txt": "extra words\n"}) }
	amend := func(file string) fakellm.Turn {
		return use("revise", map[string]any{"id": "d1", "spec": "See it.", "files": []string{file}, "writes": []string{"extra.txt"}})
	}
	w = newWorld(t, greeter(), fakellm.Cast{
		Orchestrator: fakellm.Sequence(implement(greetBrief()), after(add, amend("absent.txt")), amend("spec.txt"), accept("d1")),
		Implementer:  fakellm.Script(ask("Which?"), replace("greeting.txt", "goodbye", "hello"), done),
	})
	w.run().exits(0)
	contains(t, "the bad revision", w.told(orchestrator, 2), "Brief refused")
	contains(t, "the amendment", w.told(implementer, 1), "be brief", "extra words", "Others have changed extra.txt, spec.txt")
}

func TestFindingsAreSentWithTheirQuotedLinesAndNotesApart(t *testing.T) {
	t.Parallel()
	quoting := func(severity, quote string) event.Finding {
		return event.Finding{File: "greeting.txt", Quote: quote, Severity: severity, Confidence: "high", Problem: "Look."}
	}
	faults := review("d1", quoting("minor", "twice"), quoting("major", "  once"), quoting("major", "+twice\n+last"))
	w := newWorld(t, greeter(), fakellm.Cast{
		Orchestrator: fakellm.Sequence(implement(greetBrief()), faults, accept("d1")),
		Implementer: fakellm.Script(
			shell(`printf 'hello\nonce\ntwice\ntwice\nlast\n' > greeting.txt`), done, shell("echo hello > greeting.txt"), done,
		),
	})
	w.run().exits(0)
	required, notes, _ := strings.Cut(w.told(implementer, 2), "the review's notes")
	contains(t, "the findings to fix", required, "Fix each", "greeting.txt:2: Look.", "greeting.txt:4: Look.")
	contains(t, "the notes", notes, "greeting.txt: Look. At: twice")
}

func TestTheScoutIsNotSentAheadOfAgreement(t *testing.T) {
	t.Parallel()
	proposal := []fakellm.Turn{fakellm.Say("I would change the greeting.")}
	offer := use("review", verdict{ID: "d1", Findings: []event.Finding{}, Reply: "直しました。文書も直しますか？"})
	for words, tt := range map[string]struct {
		before []fakellm.Turn
		scouts int
	}{
		"go ahead":     {proposal, 1},
		"はい、進めてください":   {[]fakellm.Turn{implement(greetBrief()), offer}, 1},
		"where is it?": {proposal, 2},
		"fix check":    {[]fakellm.Turn{implement(greetBrief()), accept("d1")}, 2},
		"go ahead, and see where else it is used": {proposal, 2},
	} {
		t.Run(words, func(t *testing.T) {
			t.Parallel()
			cast := greeting()
			cast.Orchestrator = fakellm.Sequence(append(tt.before, done)...)
			w := newWorld(t, greeter(), cast)
			w.run().exits(0)
			w.bungyo("resume", words).exits(0)
			w.wantRequests(scout, tt.scouts)
			if tt.scouts == 2 {
				contains(t, "the scout's history", w.told(scout, 1), "\nThe designer: ")
				lacks(t, "the scout's history", w.told(scout, 1), "\nYou")
			}
		})
	}
}

func TestALargeDiffIsNotSentAgainWithTheImplementersQuestion(t *testing.T) {
	t.Parallel()
	design := implement(greetBrief())
	design.Think = 3000
	fault := review("d1", finding("critical", "high", "Too long."))
	w := newWorld(t, greeter(), fakellm.Cast{
		Orchestrator: fakellm.Sequence(design, fault, revise("One line."), accept("d1")),
		Implementer: fakellm.Script(
			shell("{ echo hello; seq -f 'line number %g of many' 1200; } > greeting.txt"), done,
			ask("How long?"), shell("echo hello > greeting.txt"), done,
		),
	})
	w.run().exits(0)
	contains(t, "the review", w.requests(orchestrator)[1].Seen, "line number 600")
	question := string(w.requests(orchestrator)[2].Body)
	contains(t, "the question's turn", question, "How long?", "Too long.")
	lacks(t, "the question's turn", question, "line number 600")
}
