package e2e

import (
	"slices"
	"strings"
	"testing"

	"bungyo/internal/fakellm"
	"bungyo/internal/testkit/testrepo"
)

const writtenMessage = "feat: 挨拶を hello に変える\n\nThe old one was rude."

// committing is a world in which a change can land, and a model can write its message.
func committing(t *testing.T) *world {
	cast := greeting()
	cast.Committer = fakellm.Script(fakellm.Say("```text\n" + writtenMessage + "\n```"))
	w := newWorld(t, greeter(), cast)
	w.Commit("docs: メモを足す", testrepo.Files{"notes.txt": "mine\n"})
	return w
}

func (w *world) commitRequests() []*fakellm.Request {
	return slices.DeleteFunc(w.server.Requests(), func(r *fakellm.Request) bool { return len(r.Tools) > 0 })
}

func (w *world) lastMessage() string { return strings.TrimSpace(w.Git("log", "-1", "--format=%B")) }

func TestCommitHasTheCheapModelWriteTheMessage(t *testing.T) {
	t.Parallel()
	w := committing(t)
	w.run().exits(0)
	w.Write(testrepo.Files{"notes.txt": "my own edit\n", "AGENTS.md": "Name the ticket in each commit.\n"})
	contains(t, "the refusal", w.bungyo("commit", "--budget", "0.000001").exits(1).stderr, "budget", "give your own")

	before := w.bungyo("cost", "--json").exits(0).stdout
	contains(t, "what was shown", w.bungyo("commit").exits(0).stderr, writtenMessage, "The message cost $")
	if got := w.lastMessage(); got != writtenMessage {
		t.Errorf("the message is %q, want %q", got, writtenMessage)
	}
	if w.bungyo("cost", "--json").stdout == before {
		t.Error("the message is not on the bill")
	}
	contains(t, "the sessions", w.bungyo("sessions").exits(0).stdout, "done")
	contains(t, "git status", w.Git("status", "--porcelain"), "M notes.txt")

	w.bungyo("commit").exits(1)
	requests := w.commitRequests()
	if len(requests) != 1 || !strings.Contains(requests[0].Model, "luna") {
		t.Fatalf("%d requests for a message, want one to the cheap model", len(requests))
	}
	contains(t, "the request", requests[0].Newest, "docs: メモを足す", "make the change", "-goodbye\n+hello", "Name the ticket")
	lacks(t, "the request", requests[0].Newest, "my own edit")
}

func TestCommitWithAMessageNeedsNoModel(t *testing.T) {
	t.Parallel()
	w := committing(t)
	w.run().exits(0)
	w.Env = unset(unset(w.Env, "OPENAI_API_KEY"), "ANTHROPIC_API_KEY")
	w.bungyo("commit", "-m", "Say hello").exits(0)
	if got := w.lastMessage(); got != "Say hello" {
		t.Errorf("the message is %q, want the one given", got)
	}
	w.clean()
}

func TestCommitAndUndoSayWhatTheUserDidNotAskFor(t *testing.T) {
	t.Parallel()
	w := committing(t)
	w.run().exits(0)
	lacks(t, "an undo before the commit", w.bungyo("undo").exits(0).stderr, "commit")
	w.bungyo("redo").exits(0)

	w.gitHook("pre-commit", "echo 'No ../rules.yaml file was found' >&2; exit 1")
	contains(t, "the refusal", w.bungyo("commit", "-m", "Say hello").exits(1).stderr, "../rules.yaml", "temporary directory")
	w.gitHook("pre-commit", "echo formatted >>greeting.txt; git add greeting.txt")
	contains(t, "the commit", w.bungyo("commit", "-m", "Say hello").exits(0).stderr, "a git hook changed greeting.txt")
	w.holds("greeting.txt", "hello\nformatted\n")

	w = committing(t)
	w.run().exits(0)
	lacks(t, "a commit with no hook", w.bungyo("commit", "-m", "Say hello").exits(0).stderr, "hook")
	contains(t, "the undo", w.bungyo("undo").exits(0).stderr, "that commit stays")
	w.holds("greeting.txt", "goodbye\n")
}

func TestTerminalShowsTheCommitMessageFirst(t *testing.T) {
	t.Parallel()
	w := committing(t)
	term := w.terminal()
	term.Expect(idle)
	term.send("say hello", "d1 landed", reply)
	term.Type("/commit\r")
	term.Expect("The old one was rude.", "Commit with this message?", choosing)
	term.Type("n")
	term.Expect("Nothing was committed.", idle)
	term.Type("/commit\r")
	term.Expect(choosing)
	term.Type("e")
	term.Expect("› feat:")
	term.send(" Truly.", "✓ committed")
	if got := w.lastMessage(); got != writtenMessage+" Truly." {
		t.Errorf("the message is %q, want the edited one", got)
	}
}
