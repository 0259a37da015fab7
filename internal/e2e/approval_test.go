package e2e

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"bungyo/internal/fakellm"
	"bungyo/internal/testkit/testrepo"
)

func onHost(command string) fakellm.Turn { return onHostIn("", command) }

func onHostIn(id, command string) fakellm.Turn {
	return use("run", struct {
		Command string `json:"command"`
		ID      string `json:"id,omitempty"`
		Host    bool   `json:"host"`
	}{command, id, true})
}

// hosting is a world whose orchestrator runs one command outside the sandbox.
func hosting(t *testing.T, command string) *world {
	return newWorld(t, greeter(), fakellm.Cast{Orchestrator: fakellm.Script(onHost(command), done)})
}

func (w *world) hasBranch(name string) bool { return w.Git("branch", "--list", name) != "" }

func TestApprovedCommandsCommitOnABranchAndOpenAPullRequest(t *testing.T) {
	t.Parallel()
	cast := greeting()
	cast.Orchestrator = fakellm.Sequence(
		implement(greetBrief()), accept("d1"),
		onHost("git checkout -b hello && git add greeting.txt && git commit -m 'Say hello'"),
		onHost("git push -u origin hello && gh pr create --fill"),
		done,
	)
	w := newWorld(t, greeter(), cast)
	outside := t.TempDir()
	remote := filepath.Join(outside, "remote.git")
	w.Git("init", "-q", "--bare", remote)
	w.Git("remote", "add", "origin", remote)
	gh := "#!/bin/sh\necho \"opened with $* token=${GH_TOKEN:+set} keys=$ANTHROPIC_API_KEY$OPENAI_API_KEY$ALIAS. $GH_TOKEN\"\n"
	if err := os.WriteFile(filepath.Join(outside, "gh"), []byte(gh), 0o755); err != nil {
		t.Fatal(err)
	}
	const token = "made-up-7f3a9c1e5b2d4086"
	w.Env = append(w.Env, "PATH="+outside+":"+os.Getenv("PATH"), "GH_TOKEN="+token)
	const key = "made-up-key-0b6d2f8a41c7"
	w.Env = append(w.Env, "OPENROUTER_API_KEY="+key, "ALIAS="+key)

	w.run().exits(0)
	allow := "--allow-commands=git checkout,git add,git commit,git push,gh pr create"
	o := w.bungyo("run", "--json", "-c", allow, "Commit this on a new branch and open a PR").exits(0)
	contains(t, "the remote's branch", w.Git("--git-dir", remote, "log", "-1", "-p", "hello"), "Say hello", "+hello")
	told := w.told(orchestrator, 4)
	contains(t, "gh's result", told, "exit 0", "opened with pr create --fill token=set keys=. ")
	lacks(t, "gh's result", told+o.stdout, token, "unchecked")
	w.clean()
}

func TestWithNobodyToAskTheResultNamesTheFlag(t *testing.T) {
	t.Parallel()
	w := hosting(t, "git status && git branch topic")
	o := w.run("--allow-commands", "git status").exits(0)
	const flag = "--allow-commands 'git status,git status && git branch topic (exactly)'"
	if len(o.Denied) != 1 || o.Denied[0].Flag != flag || w.hasBranch("topic") {
		t.Errorf("denied %+v, want the one command with %s, and no branch", o.Denied, flag)
	}
	contains(t, "the result", w.told(orchestrator, 1), "Not run", flag)
	contains(t, "the closing lines", w.bungyo("run", "--allow-commands", "git status", "branch").stderr, flag)
}

func TestPlanAndNoApplyRunNothingOnTheHost(t *testing.T) {
	t.Parallel()
	for flag, want := range map[string]string{"--plan": "in plan mode", "--no-apply": "with --no-apply"} {
		w := hosting(t, "git branch topic")
		w.run(flag, "--allow-commands", "git branch")
		contains(t, "the result", w.told(orchestrator, 1), "Not run", want)
		if w.hasBranch("topic") {
			t.Errorf("%s ran the command", flag)
		}
	}
}

func TestAHostCommandThatEditsFilesIsReported(t *testing.T) {
	t.Parallel()
	w := hosting(t, "cp check.sh greeting.txt")
	o := w.run("--allow-commands", "cp").exits(0)
	contains(t, "the result", w.told(orchestrator, 1), "changed greeting.txt in the checkout", "this was not checked")
	contains(t, "the events", o.stdout, "`cp check.sh greeting.txt` changed greeting.txt in the checkout")
}

func TestAnInterruptedHostCommandIsNotRunAgain(t *testing.T) {
	t.Parallel()
	runs := filepath.Join(t.TempDir(), "runs")
	w := newWorld(t, testrepo.Files{"migrate.sh": "echo ran >> " + runs + "\nsleep 100\n"}, fakellm.Cast{
		Orchestrator: fakellm.Script(onHost("sh migrate.sh"), done),
	})
	cmd := w.command("run", "--json", "--allow-commands", "sh migrate.sh", "migrate")
	wait := w.start(cmd)
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(10 * time.Millisecond) {
		if ran, _ := os.ReadFile(runs); len(ran) > 0 {
			break
		}
	}
	if err := cmd.Process.Signal(os.Interrupt); err != nil {
		t.Fatal(err)
	}
	id := wait().exits(130).Session
	w.bungyo("resume", id, "--json", "--allow-commands", "sh migrate.sh").exits(0)
	contains(t, "the result", w.told(orchestrator, 1), "was interrupted", "Not run again")
	if ran, err := os.ReadFile(runs); string(ran) != "ran\n" {
		t.Errorf("the command's runs are %q (%v), want one", ran, err)
	}
}

func TestAPushToADirectoryIsNotTakenForARemote(t *testing.T) {
	t.Parallel()
	w := newWorld(t, greeter(), fakellm.Cast{Orchestrator: fakellm.Script(
		onHost("git push backup HEAD"), onHost("git -C sub push ../backup HEAD"), onHost("git push fork HEAD:topic"), done,
	)})
	w.Shell("git init -q --bare backup.git; git init -q --bare ../fork; git remote add fork ../fork; echo backup.git >.gitignore")
	w.run("--allow-commands", "git")
	contains(t, "the result", w.told(orchestrator, 1), "write it as ./backup")
	if refs := w.Shell("git ls-remote backup; git ls-remote fork"); strings.Count(refs, "refs/") != 1 || !strings.Contains(refs, "topic") {
		t.Errorf("the pushes made %q, want only the remote's branch", refs)
	}
}

func TestAHostCheckRunsOnTheWorkOutsideTheSandbox(t *testing.T) {
	t.Parallel()
	seen := filepath.Join(t.TempDir(), "seen")
	files := greeter()
	files["check.sh"] = "cat greeting.txt >> " + seen + "\n" + files["check.sh"]
	b := greetBrief()
	b.Acceptance[0].Host = true
	cast := greeting()
	cast.Orchestrator = fakellm.Script(implement(b), onHostIn("d1", "git grep -h hello greeting.txt"), accept("d1"))
	w := newWorld(t, files, cast)
	w.run("--allow-commands", "sh check.sh,git grep").exits(0)
	w.holds("greeting.txt", "hello\n")
	if got, err := os.ReadFile(seen); string(got) != "goodbye\nhello\n" {
		t.Errorf("the check saw %q (%v), want the greeting before and after", got, err)
	}
	contains(t, "the command in d1's copy", w.told(orchestrator, 2), "exit 0\nhello")

	cast.Orchestrator = fakellm.Script(implement(b), discard("d1"), done)
	w = newWorld(t, files, cast)
	w.run()
	contains(t, "the report", w.told(orchestrator, 1), "--allow-commands 'sh check.sh (exactly)'")
	w.clean()
}

func TestAlwaysIsKeptListedAndTakenBack(t *testing.T) {
	t.Parallel()
	w := hosting(t, "git branch -f topic")
	term := w.terminal()
	term.Expect(idle)
	term.Type("branch\r")
	term.Expect("$ git branch -f topic", "git branch -f topic (exactly)", "outside the sandbox?", "Always, in this repository", choosing)
	term.Type("a")
	term.Expect("Done.", idle)
	term.Type("\x04")
	term.leaves(0)
	if !w.hasBranch("topic") {
		t.Error("the approved command did not run")
	}
	contains(t, "the settings", w.bungyo("config").exits(0).stdout, "git branch", "you said always")
	if denied := w.run().exits(0).Denied; len(denied) > 0 {
		t.Errorf("after always, %+v was denied", denied)
	}
	w.bungyo("config", "--forget", "git push").exits(2)
	w.bungyo("config", "--forget", "git branch -f topic").exits(0)
	if denied := w.run().exits(0).Denied; len(denied) != 1 {
		t.Errorf("after --forget, %+v was denied, want the command", denied)
	}
}

func TestARepositoryMayOnlyAsk(t *testing.T) {
	t.Parallel()
	w := hosting(t, "git branch topic")
	w.Commit("Ask", testrepo.Files{"bungyo.toml": "allow_commands = ['git push', 'git branch']\n"})
	contains(t, "the events", w.run().exits(0).stdout, "bungyo.toml asks for", "--allow-commands 'git branch'")
	if w.hasBranch("topic") {
		t.Fatal("the repository's file allowed a command")
	}
	term := w.terminal("run", "branch")
	term.Expect(`["git push"]`, "[y/a/N]")
	term.Type("n\r")
	term.Expect(`["git branch"]`, "git branch\nLet such commands run outside the sandbox? [y/a/N]")
	term.Type("a\r")
	if err := term.cmd.Wait(); err != nil || !w.hasBranch("topic") {
		t.Fatalf("the run ended with %v, and should have made the branch:\n%s", err, term.Text())
	}
	lacks(t, "the next run", w.run().exits(0).stdout, "bungyo.toml asks for")
	contains(t, "the settings", w.bungyo("config").exits(0).stdout, "you said no")
}

func TestAnMCPHostIsAskedThroughElicitation(t *testing.T) {
	t.Parallel()
	for _, version := range []string{"2025-11-25", "2026-07-28"} {
		w := newWorld(t, greeter(), fakellm.Cast{})
		asked := make(chan string, 10)
		client := mcp.NewClient(&mcp.Implementation{Name: "test"}, &mcp.ClientOptions{
			ElicitationHandler: func(_ context.Context, req *mcp.ElicitRequest) (*mcp.ElicitResult, error) {
				asked <- req.Params.Message
				if strings.Contains(req.Params.Message, "git stash") {
					return &mcp.ElicitResult{Action: "accept", Content: map[string]any{"approval": "no", "reason": "use a branch"}}, nil
				}
				if strings.Contains(req.Params.Message, "git tag") {
					return &mcp.ElicitResult{Action: "decline"}, nil
				}
				return &mcp.ElicitResult{Action: "accept", Content: map[string]any{"approval": "always"}}, nil
			},
		})
		transport := &mcp.CommandTransport{Command: w.command("mcp")}
		connection, err := client.Connect(t.Context(), transport, &mcp.ClientSessionOptions{ProtocolVersion: version})
		if err != nil {
			t.Fatal(err)
		}
		h := &mcpClient{ClientSession: connection, t: t}
		h.result(onHost("git stash")).fails("The user says:\nuse a branch")
		lacks(t, "the next result", h.result(onHost("git checkout -b one")).says("exit 0").text, "use a branch")
		h.result(onHost("git checkout -b two")).says("exit 0")
		h.result(onHost("git tag v1")).fails("the user declined")
		h.Close()
		if len(asked) != 3 || !w.hasBranch("two") || w.Git("tag") != "" {
			t.Errorf("%s: %d questions, want 3, both branches and no tag", version, len(asked))
		}
	}
}
