package e2e

import (
	"maps"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"bungyo/internal/event"
	"bungyo/internal/fakellm"
	"bungyo/internal/testkit/testrepo"
)

const (
	onBranch     = "--branch=fix/hello"
	helloSubject = "feat: say hello"
)

// branching is a world with the greeter, in which each commit's message can be written.
func branching(t *testing.T, cast fakellm.Cast) *world {
	if cast.Committer == nil {
		cast.Committer = func(*fakellm.Request) fakellm.Turn { return fakellm.Say(helloSubject) }
	}
	return newWorld(t, greeter(), cast)
}

// twoChanges makes the greeting hello and then, on a second request, adds a file.
func twoChanges() fakellm.Cast {
	second := event.Brief{Spec: "Add the notes.", Writes: []string{"notes.md"}, NoChecks: "prose"}
	return fakellm.Cast{
		Orchestrator: fakellm.Sequence(implement(greetBrief()), accept("d1"), implement(second), accept("d2")),
		Implementer:  fakellm.Sequence(replace("greeting.txt", "goodbye", "hello"), done, create("notes.md", "Notes."), done),
	}
}

// branchHas fails the test unless these, the newest first, are the subjects of the commits that main lacks.
func (w *world) branchHas(branch string, subjects ...string) {
	w.t.Helper()
	got := strings.TrimSpace(w.Git("log", "--format=%s", "--ignore-missing", branch, "^main", "--"))
	if want := strings.Join(subjects, "\n"); got != want {
		w.t.Errorf("%s has the commits %q, want %q", branch, got, want)
	}
	if len(subjects) == 0 && w.Git("branch", "--list", branch) != "" {
		w.t.Errorf("%s exists, with no commit", branch)
	}
}

func (w *world) branchOnlyGreets() {
	w.t.Helper()
	w.Shell(`test "$(git diff --name-only main fix/hello)" = greeting.txt; test "$(git show fix/hello:greeting.txt)" = hello`)
}

// staysAsItIs returns a check that the user's files, index and HEAD are as they are now.
func (w *world) staysAsItIs() func() {
	state := func() testrepo.Files {
		files := w.Files()
		files[".git/index"] = w.Read(".git/index")
		files[".git/HEAD"] = w.Read(".git/HEAD") + w.Git("rev-parse", "HEAD")
		return files
	}
	want := state()
	return func() {
		w.t.Helper()
		if got := state(); !maps.Equal(got, want) {
			w.t.Errorf("the checkout is %q, want %q", got, want)
		}
	}
}

func (w *world) gitHook(name, script string) {
	w.t.Helper()
	file := w.Path(filepath.Join(".git", "hooks", name))
	if err := os.MkdirAll(filepath.Dir(file), 0o700); err != nil {
		w.t.Fatal(err)
	}
	if err := os.WriteFile(file, []byte("#!/bin/sh\n"+script+"\n"), 0o700); err != nil {
		w.t.Fatal(err)
	}
}

// commitOn adds the user's own commit to a branch, which it creates from main if need be.
func (w *world) commitOn(branch, file string) {
	w.Shell("b=" + branch + "; git branch $b main || true; d=$(mktemp -d); git worktree add -q $d $b; echo mine >$d/" + file +
		"; git -C $d add -A; git -C $d -c core.hooksPath=/dev/null commit -qm Mine; git worktree remove $d")
}

func TestBranchStartsFromHeadAndLeavesTheCheckoutAlone(t *testing.T) {
	t.Parallel()
	cast := greeting()
	cast.Orchestrator = fakellm.Script(
		together(read("greeting.txt"), read("draft.txt"), shell("cat *.txt .env; git status --short; git diff HEAD"), onHost("touch ran")),
		implement(greetBrief()), accept("d1"))
	w := branching(t, cast)
	w.Commit("chore: use a package", testrepo.Files{
		".gitignore": "node_modules\n.env\n", "check.sh": "set -e; sh node_modules/tool/run.sh; test ! -e draft.txt\n" + greeter()["check.sh"],
	})
	w.Write(testrepo.Files{
		"node_modules/tool/run.sh": "true\n", ".env": "API_TOKEN=k3Jx9Qw7Lp2Zr8Vt\n",
		"greeting.txt": "UNCOMMITTED edit\n", "draft.txt": "UNCOMMITTED draft\n", "staged.txt": "UNCOMMITTED file\n", "check.sh": "exit 1\n",
	})
	w.Git("add", "staged.txt")
	unchanged := w.staysAsItIs()

	o := w.run(onBranch, "--allow-commands=touch ran").exits(0)
	unchanged()
	w.branchHas("fix/hello", helloSubject)
	if tip := strings.TrimSpace(w.Git("rev-parse", "fix/hello")); o.Branch != "fix/hello" || o.Commit != tip {
		t.Errorf("the result names %s at %s, want fix/hello at %s", o.Branch, o.Commit, tip)
	}
	w.branchOnlyGreets()
	contains(
		t,
		"what the orchestrator saw",
		w.told(orchestrator, 1),
		"goodbye",
		"API_TOKEN",
		"no command runs outside the sandbox with --branch",
	)
	for _, request := range w.server.Requests() {
		lacks(t, "a request", request.Newest, "UNCOMMITTED", "staged.txt", "k3Jx9Qw7Lp2Zr8Vt")
	}
	contains(t, "the request for a message", w.commitRequests()[0].Newest, "chore: use a package", "+hello")
	contains(t, "the record", w.bungyo("show").exits(0).stdout, "on branch fix/hello")
	w.Git("fsck", "--strict")
}

func TestBranchRefusesABadOrTakenNameBeforePaying(t *testing.T) {
	t.Parallel()
	w := branching(t, fakellm.Cast{})
	w.Git("branch", "taken/one")
	w.Git("update-ref", "refs/remotes/origin/fix/theirs", "HEAD")
	for _, name := range []string{
		"main", "taken/one", "Taken/One", "taken", "main/sub", "a..b", "a b", "-x", "HEAD", "@", "@{-1}", "",
		"fix/theirs", "origin/fix/theirs", "refs/heads/x",
	} {
		contains(t, "the refusal of "+name, w.bungyo("run", "--branch="+name, "change it").exits(2).stderr, "branch")
	}
	w.run(onBranch, "--no-apply").exits(2)
	if n := len(w.server.Requests()); n > 0 {
		t.Errorf("%d requests were sent, want none", n)
	}
}

func TestBranchIsNotMadeIfNothingLands(t *testing.T) {
	t.Parallel()
	cast := greeting()
	cast.Orchestrator = fakellm.Script(implement(greetBrief()), discard("d1"), done)
	w := branching(t, cast)
	if o := w.run(onBranch).exits(1); o.Branch != "" {
		t.Errorf("the result names the branch %s, want none", o.Branch)
	}
	w.branchHas("fix/hello")
}

func TestBranchTakesFollowUpsUndoAndRedo(t *testing.T) {
	t.Parallel()
	w := branching(t, twoChanges())
	unchanged := w.staysAsItIs()
	closing := w.bungyo("run", onBranch, "say hello").exits(0).stderr
	contains(t, "the closing lines", closing, "branch fix/hello is at commit "+w.Git("rev-parse", "fix/hello")[:12])
	w.run("-c").exits(0)
	w.branchHas("fix/hello", helloSubject, helloSubject)
	contains(t, "the report", w.bungyo("undo").exits(0).stdout, "d2", "fix/hello")
	w.branchHas("fix/hello", helloSubject)
	w.bungyo("undo").exits(0)
	w.branchHas("fix/hello")
	w.bungyo("redo").exits(0)
	w.branchHas("fix/hello", helloSubject)

	w.Git("update-ref", "refs/remotes/origin/fix/hello", "fix/hello") // as after a push
	w.bungyo("undo").exits(0)
	w.branchHas("fix/hello", `Revert "`+helloSubject+`"`, helloSubject)
	w.Git("diff", "--quiet", "main", "fix/hello")
	unchanged()
}

func TestBranchThatTheUserMovedOrCheckedOutIsSafe(t *testing.T) {
	t.Parallel()
	w := branching(t, twoChanges())
	w.run(onBranch).exits(0)
	w.commitOn("fix/hello", "mine.txt")
	w.Git("checkout", "-q", "fix/hello")
	paid := len(w.server.Requests())
	contains(t, "the refusal", w.run("-c").exits(2).Reason, "checked out")
	contains(t, "the refusal", w.bungyo("undo").exits(1).stderr, "checked out")
	w.clean()
	if len(w.server.Requests()) != paid {
		t.Error("a refused run sent a request")
	}
	w.Git("checkout", "-q", "main")
	w.run("-c").exits(0)
	w.bungyo("undo", "d1").exits(0)
	w.branchHas("fix/hello", `Revert "`+helloSubject+`"`, helloSubject, "Mine", helloSubject)
	if got := w.Git("diff", "--name-only", "main", "fix/hello"); got != "mine.txt\nnotes.md" {
		t.Errorf("the branch changes %q, want the user's file and the notes", got)
	}
}

func TestBranchTakenDuringARunIsNotOverwritten(t *testing.T) {
	t.Parallel()
	var w *world
	cast := greeting()
	cast.Orchestrator = fakellm.Script(implement(greetBrief()), after(func() {
		contains(t, "the second run's refusal", w.run(onBranch).Reason, "another run")
		w.commitOn("fix/hello", "mine.txt")
	}, accept("d1")))
	w = branching(t, cast)
	contains(t, "the reason", w.run(onBranch).exits(1).Reason, "fix/hello exists")
	w.bungyo("resume", "--json").exits(2)
	paid := len(w.server.Requests())
	w.bungyo("resume", "--branch=other").exits(0)
	w.branchHas("fix/hello", "Mine")
	w.branchHas("other", helloSubject)
	if len(w.server.Requests()) != paid {
		t.Error("landing on the other branch sent a request")
	}
}

func TestBranchMovedDuringACommitKeepsTheUsersCommit(t *testing.T) {
	t.Parallel()
	w := branching(t, twoChanges())
	w.run(onBranch).exits(0)
	w.Git("branch", "theirs", "fix/hello")
	w.commitOn("theirs", "mine.txt")
	w.gitHook("pre-commit", "git --git-dir="+w.Path(".git")+" update-ref refs/heads/fix/hello theirs")
	w.run("-c").exits(0)
	w.branchHas("fix/hello", helloSubject, "Mine", helloSubject)
}

func TestBranchThatAlreadyHasTheChangeGetsNoSecondCommit(t *testing.T) {
	t.Parallel()
	var w *world
	cast := twoChanges()
	second := event.Brief{Spec: "Add the notes.", Writes: []string{"notes.md"}, NoChecks: "prose"}
	cast.Orchestrator = fakellm.Sequence(implement(greetBrief()), accept("d1"), implement(second),
		after(func() { w.commitOn("fix/hello", "notes.md") }, accept("d2")))
	cast.Implementer = fakellm.Sequence(replace("greeting.txt", "goodbye", "hello"), done, create("notes.md", "mine"), done)
	w = branching(t, cast)
	w.run(onBranch).exits(0)
	w.run("-c").exits(0)
	w.branchHas("fix/hello", "Mine", helloSubject)
}

func TestBranchIsNotHeldUpForItsMessage(t *testing.T) {
	t.Parallel()
	cast := greeting()
	cast.Committer = func(*fakellm.Request) fakellm.Turn { return fakellm.Say("```\n```") }
	w := branching(t, cast)
	contains(t, "the warning", w.bungyo("run", onBranch, "Say hello\n\nand be polite").exits(0).stderr, "no commit message")
	w.branchHas("fix/hello", "Say hello")
}

func TestBranchesAreMadeSideBySide(t *testing.T) {
	t.Parallel()
	w := branching(t, greeting())
	unchanged := w.staysAsItIs()
	waits := map[string]func() outcome{}
	for _, name := range []string{"one", "two", "three"} {
		waits[name] = w.start(w.command("run", "--json", "--branch="+name, "say hello"))
	}
	for name, wait := range waits {
		wait().exits(0)
		w.branchHas(name, helloSubject)
	}
	unchanged()
}

func TestBranchDoesNotHideEarlierWorkFromCommit(t *testing.T) {
	t.Parallel()
	w := branching(t, greeting())
	w.run().exits(0)
	w.run(onBranch).exits(0)
	w.bungyo("commit", "-m", "Say hello here too").exits(0)
	w.clean()
}

func TestBranchCommitsAsTheUserWithTheirHooks(t *testing.T) {
	t.Parallel()
	cast := greeting()
	cast.Committer = fakellm.Sequence(fakellm.Say("Say hello"), fakellm.Say(helloSubject))
	w := branching(t, cast)
	w.Shell(`printf '[bungyo]\nticket = T-1\n' >.git/work; git config "includeIf.gitdir:$(pwd -P)/.git.path" work`)
	w.gitHook("pre-commit", `test -z "$OPENAI_API_KEY" || exit 1; printf 'HELLO\n' >greeting.txt; git add greeting.txt`)
	w.gitHook("commit-msg", `grep -q '^feat: \|^Revert' "$1" || { echo 'begin with feat:'; exit 1; }
		printf '\nRefs: %s %s\n' "$(git config bungyo.ticket)" "$(git symbolic-ref --short HEAD)" >>"$1"`)
	unchanged := w.staysAsItIs()
	w.run(onBranch).exits(0)
	contains(t, "the commit", w.Git("show", "fix/hello"), helloSubject, "Refs: T-1 fix/hello", "+HELLO")
	contains(t, "the second request for a message", w.commitRequests()[1].Newest, "begin with feat:")
	w.bungyo("undo").exits(0)
	w.branchHas("fix/hello")
	unchanged()
}

func TestBranchTellsTheOrchestratorOfAHookThatRefuses(t *testing.T) {
	t.Parallel()
	cast := greeting()
	cast.Orchestrator = fakellm.Script(implement(greetBrief()), accept("d1"), ask("May I drop the rule?"))
	w := branching(t, cast)
	w.gitHook("pre-commit", "echo 'no greetings, please'; exit 1")
	w.run(onBranch).exits(3)
	contains(t, "the report", w.told(orchestrator, 2), "hook refused", "no greetings, please")
	w.branchHas("fix/hello")
}

func TestBranchIsSignedOrNotMade(t *testing.T) {
	t.Parallel()
	w := branching(t, greeting())
	signer := filepath.Join(t.TempDir(), "gpg")
	w.Shell("git config commit.gpgSign true; git config gpg.program " + signer)
	contains(t, "the reason", w.run(onBranch).exits(1).Reason, "sign")
	w.branchHas("fix/hello")
	script := "#!/bin/sh\ncat >/dev/null; printf '\\n[GNUPG:] SIG_CREATED \\n' >&2; echo made-up-signature\n"
	if err := os.WriteFile(signer, []byte(script), 0o700); err != nil {
		t.Fatal(err)
	}
	w.bungyo("resume", "--json").exits(0)
	contains(t, "the commit", w.Git("cat-file", "commit", "fix/hello"), "gpgsig made-up-signature")
}

func TestBranchGetsItsCommitOnceAfterAKill(t *testing.T) {
	t.Parallel()
	const inUsersRepository = `test -e "$(git rev-parse --git-dir)/kill" && `
	for name, tt := range map[string]struct{ hook, when string }{
		"before the commit":       {"pre-commit", "true"},
		"before the branch moves": {"post-commit", "true"},
		"while the branch moves":  {"reference-transaction", inUsersRepository + `test "$1" = prepared`},
		"before it is recorded":   {"reference-transaction", inUsersRepository + `test "$1" = committed`},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := branching(t, greeting())
			pid := w.Path(".git/kill")
			w.gitHook("pre-commit", "echo HELLO >greeting.txt; git add greeting.txt") // so the branch has other text than was reviewed
			w.gitHook(tt.hook, tt.when+" && test -e "+pid+" && kill -9 $(cat "+pid+") && rm "+pid+"; true")
			unchanged := w.staysAsItIs()
			cmd := w.command("run", "--json", onBranch, "say hello")
			wait := w.start(cmd)
			w.Write(testrepo.Files{".git/kill": strconv.Itoa(cmd.Process.Pid)})
			wait().exits(-1)
			w.bungyo("resume", "--json").exits(0)
			w.branchHas("fix/hello", helloSubject)
			if n := len(w.commitRequests()); n != 1 {
				t.Errorf("the message was asked for %d times, want once", n)
			}
			w.bungyo("undo").exits(0)
			w.branchHas("fix/hello")
			unchanged()
		})
	}
}

func TestBranchHasSubmodulesAndConvertedFilesAsACheckoutWould(t *testing.T) {
	t.Parallel()
	cast := greeting()
	w := branching(t, cast)
	library := testrepo.New(t, testrepo.Files{"lib.sh": "true\n"})
	w.Git("-c", "protocol.file.allow=always", "submodule", "add", "-q", library.Dir, "lib")
	w.Commit("chore: add a library", testrepo.Files{
		".gitattributes": "greeting.txt text eol=crlf\n", "check.sh": "sh lib/lib.sh && printf 'hello\\r\\n' | cmp - greeting.txt\n",
	})
	w.run(onBranch).exits(0)
	w.branchOnlyGreets()
}
