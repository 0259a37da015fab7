package e2e

import (
	"os"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"bungyo/internal/event"
	"bungyo/internal/fakellm"
	"bungyo/internal/testkit/testrepo"
)

// renew is a brief to change a file from old to new.
func renew(path string) event.Brief {
	return event.Brief{Spec: "Renew " + path, Writes: []string{path}, Acceptance: []event.Acceptance{{Command: "grep -q new " + path}}}
}

// renewing carries out any such brief, after calling first if it is set.
func renewing(first func()) fakellm.Player {
	return func(r *fakellm.Request) fakellm.Turn {
		if r.Turns > 0 {
			return done
		}
		if first != nil {
			first()
		}
		return replace(regexp.MustCompile(`Renew (\S+)`).FindStringSubmatch(r.Seen)[1], "old", "new")
	}
}

func TestBriefsOfOneTurnRunInParallelAndAreCheckedTogether(t *testing.T) {
	t.Parallel()
	var both sync.WaitGroup
	both.Add(2)
	w := newWorld(t, testrepo.Files{"a.txt": "old\n", "b.txt": "old\n"}, fakellm.Cast{
		Orchestrator: fakellm.Script(together(implement(renew("a.txt")), implement(renew("b.txt"))), together(accept("d1"), accept("d2"))),
		Implementer:  renewing(func() { both.Done(); both.Wait() }),
	})

	o := w.run().exits(0)
	w.holds("a.txt", "new\n")
	w.holds("b.txt", "new\n")
	again := slices.DeleteFunc(all[event.Checks](o), func(c event.Checks) bool { return c.Round != 2 })
	if len(again) != 1 || o.Answer != reply {
		t.Errorf("the answer is %q and %d were checked again; want the second to land checked on the merged tree", o.Answer, len(again))
	}
	w.bungyo("undo", "d1").exits(0)
	w.holds("a.txt", "old\n")
	w.holds("b.txt", "new\n")
}

const middle = "1\n2\n3\n4\n5\n"

func TestUsersEditMeanwhileSurvives(t *testing.T) {
	t.Parallel()
	files, cast := greeter(), greeting()
	files["greeting.txt"] = "goodbye\n" + middle + "end\n"
	var w *world
	cast.Orchestrator = fakellm.Script(implement(greetBrief()),
		after(func() { w.Write(testrepo.Files{"greeting.txt": "goodbye\n" + middle + "mine\n"}) }, accept("d1")))
	w = newWorld(t, files, cast)

	w.run().exits(0)
	w.holds("greeting.txt", "hello\n"+middle+"mine\n")
	w.Write(testrepo.Files{"results.csv": "kept\n"})
	w.bungyo("undo").exits(0)
	w.holds("greeting.txt", "goodbye\n"+middle+"mine\n")
	w.holds("results.csv", "kept\n")
}

func TestMergeThatBreaksTheChecksGoesBackAndIsReviewedAgain(t *testing.T) {
	t.Parallel()
	var w *world
	w = newWorld(t, greeter(), fakellm.Cast{
		Orchestrator: fakellm.Script(implement(greetBrief()),
			after(func() { w.Write(testrepo.Files{"check.sh": "grep -q there greeting.txt\n"}) }, accept("d1")),
			after(func() { w.holds("greeting.txt", "goodbye\n") }, accept("d1"))),
		Implementer: twoEdits(),
	})
	w.run().exits(0)
	contains(t, "the failure", w.told(implementer, 2), "merged")
	contains(t, "the second diff", w.told(orchestrator, 2), "has not landed", "+there")
	w.holds("greeting.txt", "hello\nthere\n")
}

func TestConflictOverwritesNothingAndCanBeResolved(t *testing.T) {
	t.Parallel()
	var w *world
	w = newWorld(t, greeter(), fakellm.Cast{
		Orchestrator: fakellm.Script(implement(greetBrief()),
			after(func() { w.Write(testrepo.Files{"greeting.txt": "mine\n"}) }, accept("d1")),
			ask("Which wins?"), revise("Keep both."), accept("d1")),
		Implementer: fakellm.Script(
			replace("greeting.txt", "goodbye", "hello"),
			done,
			done,
			shell("grep -x -e hello -e mine greeting.txt > t; mv t greeting.txt"),
			done,
		),
	})

	o := w.run().exits(3)
	w.holds("greeting.txt", "mine\n")
	contains(t, "the result of review", w.told(orchestrator, 2), "has not landed", "greeting.txt")
	contains(t, "the kept patch", w.Read(o.Patches[0]), "+hello")
	w.bungyo("resume", "both").exits(0)
	contains(t, "the reply to markers left in", w.told(implementer, 3), "conflict markers")
	w.holds("greeting.txt", "hello\nmine\n")
}

func TestNoApplyLeavesOnlyAPatchAlsoAfterAResume(t *testing.T) {
	t.Parallel()
	w := newWorld(t, testrepo.Files{"a.txt": "old\n", "b.txt": "old\n"}, fakellm.Cast{
		Orchestrator: fakellm.Script(implement(renew("a.txt")), use("review", verdict{ID: "d1", Findings: []event.Finding{}}),
			ask("And b?"), read("a.txt"), implement(renew("b.txt")), accept("d2")),
		Implementer: renewing(nil),
	})
	w.run("--no-apply").exits(3)
	o := w.bungyo("resume", "--json", "yes").exits(0)
	w.clean()
	contains(t, "a read after the first was accepted", w.told(orchestrator, 4), "new")
	w.Git("apply", o.Patches[0])
	w.holds("a.txt", "new\n")
	w.holds("b.txt", "new\n")
}

func TestPlanStopsBeforeAnyWorkAndResumeCarriesItOut(t *testing.T) {
	t.Parallel()
	w := newWorld(t, greeter(), greeting())
	contains(t, "the plan", w.bungyo("run", "--plan", "greet").exits(0).stdout, "Make the greeting hello.", "sh check.sh")
	w.clean()
	if len(w.requests(implementer)) != 0 {
		t.Error("the implementer was called")
	}
	w.bungyo("resume").exits(0)
	w.holds("greeting.txt", "hello\n")
	if len(w.requests(orchestrator)) != 2 {
		t.Errorf("the orchestrator took %d turns, want the brief paid for once", len(w.requests(orchestrator)))
	}
}

func TestBytesModesLinksAndOddNamesSurviveLandingAndUndo(t *testing.T) {
	t.Parallel()
	before := testrepo.Files{
		"run.sh": "#!/bin/sh\nold\n", "AGENTS.md": "old\n", "CLAUDE.md": testrepo.Link("AGENTS.md"),
		"win.txt": "\ufeffold\r\nsame  \r\n“end”", "設計 メモ.md": "old\n", `図"1".txt`: "gone\n",
	}
	b := event.Brief{
		Spec:       "Renew all.",
		Writes:     []string{"run.sh", "CLAUDE.md", "*.txt", "設計 メモ.md", "新 規/"},
		Acceptance: []event.Acceptance{{Command: "grep -q new AGENTS.md && grep -q new run.sh"}},
	}
	w := newWorld(t, before, fakellm.Cast{
		Orchestrator: fakellm.Script(implement(b), accept("d1")),
		Implementer: fakellm.Script(together(
			replace("run.sh", "old", "new"), replace("CLAUDE.md", "old", "new"), replace("win.txt", "old", "new"), replace("設計 メモ.md", "old", "new"),
			create("新 規/a.md", "new"), shell(`rm '図"1".txt'`)), done),
	})
	same := func(want testrepo.Files) {
		t.Helper()
		got := w.Files()
		for path := range want {
			if got[path] != want[path] {
				t.Errorf("%s is %q, want %q", path, got[path], want[path])
			}
		}
		if info, _ := os.Stat(w.Path("run.sh")); len(got) != len(want) || info.Mode().Perm() != 0o755 {
			t.Errorf("the files are %q, and run.sh has mode %v", got, info.Mode())
		}
	}

	w.run().exits(0)
	contains(t, "the diff", w.told(orchestrator, 1), "設計 メモ.md", `図"1".txt`, "新 規/a.md")
	lacks(t, "the diff", w.told(orchestrator, 1), "+same", "\r")
	same(testrepo.Files{
		"run.sh": "#!/bin/sh\nnew\n", "AGENTS.md": "new\n", "CLAUDE.md": testrepo.Link("AGENTS.md"),
		"win.txt": "\ufeffnew\r\nsame  \r\n“end”", "設計 メモ.md": "new\n", "新 規/a.md": "new\n",
	})
	w.bungyo("undo").exits(0)
	same(before)
}

func TestDirtyCheckoutIsTheStartAndIsLeftAlone(t *testing.T) {
	t.Parallel()
	files, cast := greeter(), greeting()
	files["sub/staged.txt"] = "0\n"
	files["unstaged.txt"] = "0\n"
	cast.Implementer = fakellm.Script(
		shell("cat sub/staged.txt unstaged.txt untracked.txt; echo x > unstaged.txt; git stash; git reset --hard; git clean -fd"),
		replace("greeting.txt", "goodbye", "hello"),
		done,
	)
	w := newWorld(t, files, cast)
	w.Shell(
		"echo stashed > unstaged.txt; git stash -q; echo one > sub/staged.txt; git add sub; echo two > unstaged.txt; echo three > untracked.txt",
	)
	const state = "git status --porcelain -- . ':!greeting.txt'; git stash list; git for-each-ref; git diff --cached; cat unstaged.txt untracked.txt"
	before := w.Shell(state)

	cmd := w.command("run", "greet")
	cmd.Dir = w.Path("sub")
	w.start(cmd)().exits(0)
	contains(t, "the copy", w.told(implementer, 1), "one\ntwo\nthree")
	contains(t, "the first turn", w.told(orchestrator, 0), "The user is in sub/")
	w.holds("greeting.txt", "hello\n")
	if w.Shell(state) != before {
		t.Errorf("the user's work was\n%s\nand is\n%s", before, w.Shell(state))
	}
}

func TestLandedDependencyIsPointedOut(t *testing.T) {
	t.Parallel()
	b := event.Brief{
		Spec:       "Add it.",
		Writes:     []string{"package.json"},
		Acceptance: []event.Acceptance{{Command: "grep -q padder package.json"}},
	}
	w := newWorld(t, testrepo.Files{"package.json": "{}\n"}, fakellm.Cast{
		Orchestrator: fakellm.Script(implement(b), accept("d1")),
		Implementer:  fakellm.Script(replace("package.json", "{}", `{"dependencies": {"padder": "9"}}`), done),
	})
	if stderr := w.bungyo("run", "add padder").exits(0).stderr; !strings.Contains(stderr, "npm install") {
		t.Errorf("stderr does not say to install:\n%s", stderr)
	}
}

func TestPlanIsOwedUntilItHasBeenShownAndLeftAlone(t *testing.T) {
	t.Parallel()
	cast := greeting()
	cast.Orchestrator = fakellm.Script(ask("Which key?"), implement(greetBrief()), revise("In lower case."), accept("d1"))
	w := newWorld(t, greeter(), cast)
	w.bungyo("run", "--plan", "greet").exits(3)
	contains(t, "the plan after an answer", w.bungyo("resume", "ed25519").exits(0).stdout, "Make the greeting hello.")
	contains(t, "the amended plan", w.bungyo("resume", "make it lower case").exits(0).stdout, "In lower case.")
	w.clean()
	w.bungyo("resume").exits(0)
	w.holds("greeting.txt", "hello\n")
}

func TestNoApplyFollowsTheUsersTreeOnceThePatchIsApplied(t *testing.T) {
	t.Parallel()
	w := newWorld(t, testrepo.Files{"a.txt": "old\n"}, fakellm.Cast{
		Orchestrator: fakellm.Script(
			implement(renew("a.txt")),
			accept("d1"),
			read("b.txt"),
			implement(renew("b.txt")),
			accept("d2"),
			implement(renew("c.txt")),
			accept("d3"),
		),
		Implementer: renewing(nil),
	})
	w.Git("apply", w.run("--no-apply").exits(0).Patches[0])
	contains(t, "the opening", w.told(orchestrator, 0), "bungyo try", "host, share and the network are refused")
	w.Write(testrepo.Files{"b.txt": "old\n", "c.txt": "old\n"})
	w.Git("apply", w.bungyo("resume", "--json", "now b").exits(0).Patches[0])
	w.bungyo("resume", "--no-apply=false", "now c").exits(0)
	for _, path := range []string{"a.txt", "b.txt", "c.txt"} {
		w.holds(path, "new\n")
	}
}
