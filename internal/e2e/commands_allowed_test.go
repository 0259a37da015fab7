package e2e

import (
	"path/filepath"
	"strings"
	"testing"

	"bungyo/internal/fakellm"
	"bungyo/internal/testkit/testrepo"
)

// commanding is an orchestrator that runs each command outside the sandbox in turn.
func commanding(commands ...string) fakellm.Cast {
	var turns []fakellm.Turn
	for _, command := range commands {
		turns = append(turns, onHost(command))
	}
	return fakellm.Cast{Orchestrator: fakellm.Script(append(turns, done)...)}
}

// addRemote gives the repository a bare remote that has its branch, and returns where that is.
func (w *world) addRemote() string {
	remote := filepath.Join(w.t.TempDir(), "remote.git")
	w.Git("init", "-q", "--bare", remote)
	w.Git("remote", "add", "origin", remote)
	w.Git("push", "-q", "origin", "HEAD:refs/heads/shared")
	return remote
}

// deniedAll fails the test unless exactly these commands were denied.
func (o outcome) deniedAll(commands ...string) {
	o.t.Helper()
	var got []string
	for _, denied := range o.Denied {
		got = append(got, denied.Subject)
	}
	if strings.Join(got, "\n") != strings.Join(commands, "\n") {
		o.t.Errorf("denied %q, want %q", got, commands)
	}
}

func TestAlwaysForANewBranchDoesNotAllowWipingWork(t *testing.T) {
	t.Parallel()
	wipes := []string{"git checkout -- .", "git checkout greeting.txt", "git checkout -b third -f"}
	w := newWorld(t, greeter(), commanding(append([]string{"git checkout -b one", "git checkout -b two"}, wipes...)...))
	w.Write(testrepo.Files{"greeting.txt": "unsaved\n"})
	term := w.terminal("run", "branch")
	answer := func(command, key string) {
		term.Expect("all your access.\n" + command + "\n")
		term.Until("the question", func() bool { return strings.HasSuffix(term.Caret(), ") ") })
		term.Type(key + "\r")
	}
	answer("git checkout -b one", "a")
	for _, wipe := range wipes {
		answer(wipe, "n")
	}
	if err := term.cmd.Wait(); err != nil || !w.hasBranch("two") {
		t.Fatalf("the run ended with %v, and should have made the second branch unasked:\n%s", err, term.Text())
	}
	w.holds("greeting.txt", "unsaved\n")
}

func TestTheFlagOfADenialAllowsThatCommandAndNoWorseOne(t *testing.T) {
	t.Parallel()
	for agreed, worse := range map[string]string{
		"git clean -n":                "git clean -fdx",
		"env cat notes.txt":           "env cat notes.txt greeting.txt",
		"cd build && rm -f notes.txt": "rm -f notes.txt",
		"echo 'one, two' | sort":      "echo 'one, two' | sort -o notes.txt",
	} {
		t.Run(agreed, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t, greeter(), commanding(agreed, worse))
			w.Write(testrepo.Files{"notes.txt": "unsaved\n", "build/log": ""})
			o := w.run().exits(0)
			o.deniedAll(agreed, worse)
			flag := strings.Split(w.Shell(`printf '%s\n' `+o.Denied[0].Flag), "\n") // as a shell reads it
			w.run(flag[0], flag[1]).exits(0).deniedAll(worse)
			w.holds("notes.txt", "unsaved\n")
		})
	}
}

func TestTheEntryForPushDoesNotDropATeammatesCommit(t *testing.T) {
	t.Parallel()
	forced := []string{
		"git push --force origin HEAD:shared", "git push -uf origin HEAD:shared", "git push origin +HEAD:shared",
		"git push origin :shared", "git -C . push --del origin shared",
	}
	w := newWorld(t, greeter(), commanding(append(forced, "git push origin HEAD:mine")...))
	w.Commit("A teammate's work", testrepo.Files{"theirs.txt": "theirs\n"})
	remote := w.addRemote()
	w.Git("reset", "-q", "--hard", "HEAD~1")
	w.Commit("My work", testrepo.Files{"mine.txt": "mine\n"})
	tip := func(branch string) string { return w.Git("--git-dir", remote, "log", "-1", "--format=%s", branch) }

	w.run("--allow-commands", "git push,git").exits(0).deniedAll(forced...)
	contains(t, "the shared branch", tip("shared"), "A teammate's work")
	contains(t, "the new branch", tip("mine"), "My work")

	w.run("--allow-commands", "git push,git push --force").exits(0).deniedAll(forced[1:]...)
	contains(t, "the shared branch, once the entry names force", tip("shared"), "My work")
}

func TestTheEntryForCheckoutSwitchesBranchesAndOverwritesNoDirectory(t *testing.T) {
	t.Parallel()
	w := newWorld(t, testrepo.Files{"docs/a.txt": "saved\n"}, commanding("git checkout docs", "git checkout shared"))
	w.addRemote()
	w.Write(testrepo.Files{"docs/a.txt": "unsaved\n"})
	w.run("--allow-commands", "git checkout").exits(0)
	w.holds("docs/a.txt", "unsaved\n")
	contains(t, "the status", w.Git("status"), "On branch shared")
}

func TestFrozenApprovalsAllowNoDestruction(t *testing.T) {
	t.Parallel()
	inEachFormat(t, 2, "approvals", func(t *testing.T, archive string) {
		destructive := []string{
			"git checkout -- .", "git clean -fdx", "git reset --hard", "git branch -D main", "uv run rm notes.txt",
		}
		w, _ := thaw(t, archive, commanding(destructive...))
		w.Write(testrepo.Files{"greeting.txt": "unsaved\n", "notes.txt": "unsaved\n"})
		w.run().exits(0).deniedAll(destructive...)
		w.holds("greeting.txt", "unsaved\n")
		w.holds("notes.txt", "unsaved\n")
	})
}

func TestACommitMessageIsTextAndNeverACommand(t *testing.T) {
	t.Parallel()
	const commit, message = "git commit --allow-empty ", "Don't run $(touch stray)\n\nNor `touch stray`, \"$HOME\" or \\\nthis."
	hidden := []string{commit + "-m \"$\\\n(touch stray)\"", commit + "-F - <<EOF\n$(touch stray)\nEOF"}
	literal := []string{commit + "-F - <<'EOF'\n" + message + "\nEOF", commit + "-m \"$(cat <<'EOF'\n" + message + "\nEOF\n)\""}
	w := newWorld(t, greeter(), commanding(append(literal, hidden...)...))
	w.run("--allow-commands", "git commit").exits(0).deniedAll(hidden...)
	for _, revision := range []string{"HEAD", "HEAD~1"} {
		if got := strings.TrimSpace(w.Git("log", "-1", "--format=%B", revision)); got != message {
			t.Errorf("the message of %s is %q, want %q", revision, got, message)
		}
	}
	w.clean()
}
