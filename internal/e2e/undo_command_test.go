package e2e

import (
	"maps"
	"os"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"bungyo/internal/fakellm"
	"bungyo/internal/testkit/testrepo"
)

// scripted is a world with uncommitted work, whose orchestrator runs a script in the checkout after the earlier turns.
func scripted(t *testing.T, script string, earlier ...fakellm.Turn) *world {
	files := greeter()
	maps.Copy(files, testrepo.Files{"do.sh": "set -e\n" + script + "\n", "a.txt": "1\n2\n3\n4\n5\n", "b.txt": "b\n", ".gitignore": "*.log\n"})
	cast := greeting()
	cast.Orchestrator = fakellm.Sequence(append(earlier, onHost("sh do.sh"), done)...)
	w := newWorld(t, files, cast)
	w.Shell(`git checkout -qb other; printf '1\n2\n3\n4\nfive\n' >a.txt; echo theirs >b.txt; git commit -qam Other; git checkout -q main
		printf 'mine\n2\n3\n4\n5\n' >a.txt; mkdir notes; echo draft >notes/new.txt; echo kept >old.log`)
	return w
}

const allowScript = "--allow-commands=sh do.sh"

func TestUndoTakesBackWhatACommandDidToTheFiles(t *testing.T) {
	t.Parallel()
	for name, script := range map[string]string{
		"work thrown away":        "git checkout -- .; git clean -qfd",
		"a formatter":             "tr a-z A-Z <a.txt >a.new; mv a.new a.txt; echo report >made.txt",
		"a directory moved":       "mv notes drafts",
		"a file no longer hidden": ": >.gitignore",
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := scripted(t, script)
			want := w.Files()
			w.run(allowScript).exits(0)
			want["b.txt"] = "a later edit\n"
			w.Write(testrepo.Files{"b.txt": want["b.txt"]})
			contains(t, "the report", w.bungyo("undo").exits(0).stdout, "Undid `sh do.sh`")
			if got := w.Files(); !maps.Equal(got, want) {
				t.Errorf("the files are %q, want %q", got, want)
			}
			w.bungyo("undo").exits(1)
		})
	}
}

func TestUndoTakesCommandsAndLandingsInOrderAndStopsAtLaterEdits(t *testing.T) {
	t.Parallel()
	w := scripted(t, "git checkout -- .", implement(greetBrief()), accept("d1"))
	w.run().exits(0)
	w.run("-c", allowScript).exits(0)
	w.Write(testrepo.Files{"a.txt": "later\n2\n3\n4\n5\n"})
	contains(t, "the refusal", w.bungyo("undo").exits(1).stderr, "sh do.sh", "a.txt", "nothing was written")
	w.Write(testrepo.Files{"a.txt": "1\n2\n3\n4\nlater\n"})
	w.bungyo("undo").exits(0)
	w.holds("a.txt", "mine\n2\n3\n4\nlater\n")
	w.holds("greeting.txt", "hello\n")
	contains(t, "the report", w.bungyo("undo").exits(0).stdout, "Undid d1")
	w.holds("greeting.txt", "goodbye\n")
}

func TestUndoLeavesWhatGitBroughtWithAnotherCommit(t *testing.T) {
	t.Parallel()
	for name, tt := range map[string]struct{ script, greeting, told string }{
		"a switch":        {"git checkout -qm other", "goodbye\n", "on branch other"},
		"a pull":          {"git pull -q --ff-only --autostash . other", "goodbye\n", "moved HEAD"},
		"a forced switch": {"git checkout -qf other", "hello\n", "on branch other"},
		"a hard reset":    {"git reset -q --hard other", "hello\n", "moved HEAD"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := scripted(t, tt.script, implement(greetBrief()), accept("d1"))
			w.run().exits(0)
			w.run("-c", allowScript).exits(0)
			contains(t, "the warning", w.bungyo("undo").exits(0).stderr, tt.told, "Undo does not take that back")
			w.holds("a.txt", "mine\n2\n3\n4\nfive\n")
			w.holds("b.txt", "theirs\n")
			w.holds("greeting.txt", tt.greeting)
		})
	}
}

func TestUndoOfACommandSurvivesAKillAndSparesEditsSince(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	ready, release := filepath.Join(dir, "ready"), filepath.Join(dir, "release")
	w := scripted(t, "git checkout -- .; git clean -qfd; touch "+ready+"; while test -e "+ready+" -a ! -e "+release+"; do sleep 0.1; done")
	cmd := w.command("run", "--json", allowScript, "tidy up")
	wait := w.start(cmd)
	await := func(pattern string) {
		for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(20 * time.Millisecond) {
			if found, _ := filepath.Glob(pattern); len(found) > 0 {
				break
			}
		}
		time.Sleep(50 * time.Millisecond) // past the tick of the clock that stamps files
	}
	await(ready)
	if err := cmd.Process.Signal(syscall.SIGKILL); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(release, nil, 0o600); err != nil {
		t.Fatal(err)
	}
	wait()
	time.Sleep(time.Second) // for the watch to notice
	w.Write(testrepo.Files{"b.txt": "a later edit\n", "later.txt": "new\n"})
	contains(t, "the warning", w.bungyo("undo").exits(0).stderr, "undo left b.txt, later.txt")
	w.holds("a.txt", "mine\n2\n3\n4\n5\n")
	w.holds("notes/new.txt", "draft\n")
	w.holds("b.txt", "a later edit\n")
	w.holds("later.txt", "new\n")
}

func TestAFileThatACommandOnlyMadeIgnoredIsNoPartOfItsChange(t *testing.T) {
	t.Parallel()
	w := scripted(t, "echo notes >>.gitignore")
	w.run(allowScript).exits(0)
	lacks(t, "the undo", w.bungyo("undo").exits(0).stdout, "notes/new.txt")
	w.holds(".gitignore", "*.log\n")
	w.bungyo("redo").exits(0)
	w.holds("notes/new.txt", "draft\n")
}
