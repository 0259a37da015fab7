package e2e

import (
	"testing"

	"bungyo/internal/event"
	"bungyo/internal/fakellm"
	"bungyo/internal/testkit/testrepo"
)

const releaseScript = "set -e\nmake clean\nmake all\nmake check\nupload dist\n"

func unchecked(writes ...string) event.Brief {
	return event.Brief{Spec: "Move it.", Writes: writes, NoChecks: "it only moves text"}
}

func TestHalfAMoveNeverLands(t *testing.T) {
	t.Parallel()
	for name, tt := range map[string]struct{ before, command, told string }{
		"to a new ignored directory": {
			"", "mkdir -p tools/build; git mv scripts/release.sh tools/build/publish.sh", "tools/build/ (ignored by git)",
		},
		"to the user's ignored directory": {
			"mkdir -p tools/build; touch tools/build/old", "mv scripts/release.sh tools/build/publish.sh", "tools/build/ (ignored by git)",
		},
		"with an edit": {
			"", "sed s/upload/send/ scripts/release.sh >tools.local; rm scripts/release.sh", "tools.local (ignored by git)",
		},
		"over an ignored file": {"echo old >tools.local", "mv scripts/release.sh tools.local", "tools.local (ignored by git)"},
		"to a secret file":     {"", "mv scripts/release.sh .env", ".env (a secret file)"},
		"out of the writes":    {"", "git mv scripts/release.sh elsewhere.sh", "the move of scripts/release.sh to elsewhere.sh (outside writes)"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			files := testrepo.Files{".gitignore": "build/\n*.local\n", "scripts/release.sh": releaseScript, "README": "old\n"}
			w := newWorld(t, files, fakellm.Cast{
				Orchestrator: fakellm.Script(implement(unchecked("scripts", "tools", "README")), accept("d1"), ask("Where to?")),
				Implementer:  fakellm.Script(shell(tt.command), replace("README", "old", "new"), done),
			})
			w.Shell("echo uncommitted >>scripts/release.sh; " + tt.before)
			o := w.run().exits(3)
			w.holds("scripts/release.sh", releaseScript+"uncommitted\n")
			w.holds("README", "old\n")
			contains(t, "the command's result", w.told(implementer, 1), tt.told)
			contains(t, "the answer to a review that did not confirm", w.told(orchestrator, 2), "has not landed", "scripts/release.sh", tt.told)
			contains(t, "the user's events", o.stdout, tt.told, "flagged, so it lands only if the review confirms it")
		})
	}
}

func TestValueMovedToASecretFileIsNotLost(t *testing.T) {
	t.Parallel()
	for name, tt := range map[string]struct {
		before string
		write  fakellm.Turn
	}{
		"by a command":      {"", shell("echo KEY=abc >.env")},
		"into the user's":   {"echo PORT=80 >.env", shell("echo KEY=abc >>.env")},
		"by a patch":        {"", create(".env", "KEY=abc")},
		"in a subdirectory": {"", shell("mkdir app; echo KEY=abc >app/.env")},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t, testrepo.Files{"config.py": "key = 'abc'\n"}, fakellm.Cast{
				Orchestrator: fakellm.Script(implement(unchecked("config.py")), accept("d1"), ask("Will you add it?")),
				Implementer:  fakellm.Script(tt.write, replace("config.py", "key = 'abc'", "key = env('KEY')"), done),
			})
			w.Shell(tt.before)
			o := w.run().exits(3)
			w.holds("config.py", "key = 'abc'\n")
			contains(t, "the implementer's result", w.told(implementer, 1), ".env", "secret file")
			contains(t, "the review", w.told(orchestrator, 1), ".env (a secret file)")
			contains(t, "the user's events", o.stdout, ".env (a secret file)")
		})
	}
}

func TestOtherDropsAreToldToAllAndTheRestLands(t *testing.T) {
	t.Parallel()
	files := testrepo.Files{".gitignore": "*.local\nout/\n", "src/a.txt": releaseScript}
	w := newWorld(t, files, fakellm.Cast{
		Orchestrator: fakellm.Script(implement(unchecked("src")), accept("d1")),
		Implementer:  fakellm.Script(shell("mv src/a.txt src/b.txt; mkdir out; cp src/b.txt out; echo 1 >src/c.local; echo 2 >notes"), done),
	})
	w.Shell("echo PORT=80 >.env")
	o := w.run().exits(0)
	w.holds("src/b.txt", releaseScript)
	for who, text := range map[string]string{"implementer": w.told(implementer, 1), "reviewer": w.told(orchestrator, 1), "user": o.stdout} {
		contains(t, "what the "+who+" was told", text, "src/c.local (ignored by git)", "notes (outside writes)")
		lacks(t, "what the "+who+" was told", text, "out/ (", "the move of", "a secret file")
	}
}

func TestGateRefusesWritesThatCouldNeverLand(t *testing.T) {
	t.Parallel()
	refused := []string{"tools/build/publish.sh", "build/**", ".env", "a.log", "node_modules/x/index.js", "inner/a.txt"}
	allowed := []string{"kept.log", "tools", "*.log", "src/**", ".env.example"}
	w := newWorld(t, testrepo.Files{"kept.log": "1\n"}, fakellm.Cast{
		Orchestrator: fakellm.Script(implement(unchecked(append(allowed, refused...)...)), ask("Where to?")),
	})
	w.Shell("printf 'build/\\n*.log\\n' >.gitignore; git worktree add -q inner")
	w.run().exits(3)
	for _, write := range refused {
		contains(t, "the refusal", w.told(orchestrator, 1), `"`+write+`" could never land`)
	}
	for _, write := range allowed {
		lacks(t, "the refusal", w.told(orchestrator, 1), `"`+write+`"`)
	}
}

func TestWorkWaitsForTheCheckoutThatItWasMeantFor(t *testing.T) {
	t.Parallel()
	for name, tt := range map[string]struct{ leave, told, back string }{
		"another branch": {"git checkout -q other", "is now on branch other", "git checkout -q main"},
		"a bisect":       {"git bisect start", "bisect in progress", "git bisect reset"},
		"a stash":        {"git stash -q", "stashed", "git stash pop -q"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			var w *world
			cast := greeting()
			cast.Orchestrator = fakellm.Script(implement(greetBrief()), after(func() { w.Shell(tt.leave) }, accept("d1")))
			w = newWorld(t, greeter(), cast)
			w.Shell("git branch other; echo '# mine' >>check.sh")
			o := w.run().exits(1)
			contains(t, "the reason", o.Reason, tt.told, "bungyo resume")
			w.bungyo("resume").exits(1)
			w.holds("greeting.txt", "goodbye\n")
			w.Shell(tt.back)
			w.bungyo("resume").exits(0)
			w.holds("greeting.txt", "hello\n")
			if turns := len(w.requests(orchestrator)); turns != 2 {
				t.Errorf("the orchestrator took %d turns, want the wait to cost none", turns)
			}
		})
	}
}

func TestUserWhoCommitsMeanwhileIsNotBothered(t *testing.T) {
	t.Parallel()
	var w *world
	cast := greeting()
	commit := func() { w.Commit("Mine", testrepo.Files{"mine.txt": "1\n"}) }
	cast.Orchestrator = fakellm.Script(implement(greetBrief()), after(commit, accept("d1")))
	w = newWorld(t, greeter(), cast)
	w.run().exits(0)
	w.holds("greeting.txt", "hello\n")
}

func TestUndoIsNeverUsedUpWithoutUndoing(t *testing.T) {
	t.Parallel()
	for name, tt := range map[string]struct{ away, told, back string }{
		"stashed":                   {"git stash -qu", "not in this tree", "git stash pop -q"},
		"stashed but for new files": {"git stash -q", "only a part", "git stash pop -q"},
		"on another branch": {
			"git checkout -qb work; git add .; git commit -qm Work; git checkout -q main", "not in this tree", "git checkout -q work",
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t, testrepo.Files{"a.txt": "old\n"}, fakellm.Cast{
				Orchestrator: fakellm.Script(implement(unchecked("*.txt")), accept("d1")),
				Implementer:  fakellm.Script(together(replace("a.txt", "old", "new"), create("b.txt", "new")), done),
			})
			w.run().exits(0)
			w.Shell(tt.away)
			contains(t, "the refusal", w.bungyo("undo").exits(1).stderr, tt.told)
			w.Shell(tt.back)
			w.holds("b.txt", "new\n")
			w.bungyo("undo").exits(0)
			w.holds("a.txt", "old\n")
			if w.Exists("b.txt") {
				t.Error("the new file is still there")
			}
		})
	}
}

func TestEmptyDotGitIsNoRepository(t *testing.T) {
	t.Parallel()
	w := newWorld(t, greeter(), fakellm.Cast{})
	w.Shell("rm -rf .git; mkdir ../.git")
	for _, args := range [][]string{{"run", "greet"}, {"undo"}} {
		stderr := w.bungyo(args...).exits(2).stderr
		contains(t, "the error", stderr, "git init")
		lacks(t, "the error", stderr, "fatal:", "exit status")
	}
}

func TestOldBuildOutputIsNotTakenForAMove(t *testing.T) {
	t.Parallel()
	inEachTier(t, nil, func(t *testing.T, tier string) {
		b := unchecked("src")
		b.Acceptance = []event.Acceptance{{Command: "mkdir -p out; cp -r src out; test ! -e src/a.sh"}}
		files := testrepo.Files{".gitignore": "build/\nout/\n", "src/a.sh": releaseScript, "src/b.sh": "keep me\n"}
		w := newWorld(t, files, fakellm.Cast{
			Orchestrator: fakellm.Script(implement(b), accept("d1"), ask("Where to?")),
			Implementer:  fakellm.Script(shell("rm src/a.sh"), shell("mv src/b.sh build/c.sh"), done),
		})
		w.Shell("mkdir build; cp src/a.sh build")
		w.run(tier).exits(3)
		lacks(t, "the result of deleting", w.told(implementer, 1), "cannot land")
		contains(t, "the review", w.told(orchestrator, 1), "src/b.sh: deleted, while build/ (ignored by git) was dropped")
	})
}

func TestRealEnvFileIsNotTakenForAWrite(t *testing.T) {
	t.Parallel()
	cast := greeting()
	cast.Implementer = fakellm.Script(shell("test -s .env"), replace("greeting.txt", "goodbye", "hello"), done)
	w := newWorld(t, greeter(), cast)
	w.Shell("echo DB_PASSWORD=plum-orchard-71 >../shared.env; ln -s ../shared.env .env")
	lacks(t, "the events", w.run("--allow-env-files").exits(0).stdout, "left out of")
}
