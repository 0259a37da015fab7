package e2e

import (
	"bytes"
	"database/sql"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"bungyo/internal/base/envvar"
	"bungyo/internal/event"
	"bungyo/internal/fakellm"
	"bungyo/internal/store"
	"bungyo/internal/testkit/testrepo"
)

func TestRedoPutsBackLandingsAndCommandsInOrder(t *testing.T) {
	t.Parallel()
	w := scripted(t, "git checkout -- a.txt; mv notes drafts; chmod 600 drafts/new.txt", implement(greetBrief()), accept("d1"))
	w.run().exits(0)
	w.run("-c", allowScript).exits(0)
	want := w.Files()
	contains(t, "the refusal", w.bungyo("redo").exits(1).stderr, "no undone change")
	w.bungyo("undo").exits(0)
	w.bungyo("undo").exits(0)

	w.Write(testrepo.Files{"greeting.txt": "mine\n"})
	contains(t, "the refusal", w.bungyo("redo").exits(1).stderr, "d1 was not redone", "greeting.txt", "nothing was written")
	w.holds("greeting.txt", "mine\n")
	want["b.txt"] = "a later edit\n"
	w.Write(testrepo.Files{"greeting.txt": "goodbye\n", "b.txt": want["b.txt"]})

	contains(t, "the report", w.bungyo("redo").exits(0).stdout, "Redid d1")
	contains(t, "the report", w.bungyo("redo").exits(0).stdout, "Redid `sh do.sh`")
	if got := w.Files(); !maps.Equal(got, want) {
		t.Errorf("the files are %q, want %q", got, want)
	}
	if info, err := os.Stat(filepath.Join(w.Dir, "drafts/new.txt")); err != nil || info.Mode().Perm() != 0o600 {
		t.Errorf("the private file came back as %v, %v; want mode 600", info, err)
	}
	w.bungyo("redo").exits(1)

	w.bungyo("undo", "d1").exits(0)
	w.bungyo("redo", "d1").exits(0)
	contains(t, "the undo of the last redo", w.bungyo("undo").exits(0).stdout, "Undid d1")
	w.bungyo("redo").exits(0)
	w.bungyo("commit", "-m", "Greet").exits(0)
	contains(t, "the commit", w.Git("show", "HEAD:greeting.txt"), "hello")
}

// ownDir returns the directory in which bungyo keeps its state or its cache.
func (w *world) ownDir(variable, usual string) string {
	if dir := envvar.Get(w.Env, variable); dir != "" {
		return filepath.Join(dir, "bungyo")
	}
	return filepath.Join(envvar.Get(w.Env, "HOME"), usual, "bungyo")
}

func TestARedoThatWasKilledIsSettledByTheFiles(t *testing.T) {
	t.Parallel()
	for name, tt := range map[string]struct{ left, next, want string }{
		"before the write, then redo": {"goodbye\n", "redo", "hello\n"},
		"after the write, then redo":  {"hello\n", "redo", "hello\n"},
		"after the write, then undo":  {"hello\n", "undo", "goodbye\n"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t, greeter(), greeting())
			w.run().exits(0)
			w.bungyo("undo").exits(0)
			db, err := sql.Open("sqlite", filepath.Join(w.ownDir("XDG_STATE_HOME", ".local/state"), "bungyo.db"))
			if err != nil {
				t.Fatal(err)
			}
			defer db.Close()
			if _, err := db.Exec(`UPDATE checkpoints SET data = replace(data, '"reversed":', '"undoing":true,"reversed":')`); err != nil {
				t.Fatal(err)
			}
			w.Write(testrepo.Files{"greeting.txt": tt.left})
			w.bungyo(tt.next).exits(0)
			w.holds("greeting.txt", tt.want)
			w.bungyo(tt.next).exits(1)
		})
	}
}

// traces returns bungyo's files that hold a word, and its stores of snapshots that do.
func (w *world) traces(word string) (found []string) {
	for _, dir := range []string{w.ownDir("XDG_STATE_HOME", ".local/state"), w.ownDir("XDG_CACHE_HOME", ".cache")} {
		_ = filepath.WalkDir(dir, func(path string, _ fs.DirEntry, _ error) error {
			data, _ := os.ReadFile(path)
			if filepath.Base(path) == "objects" {
				data, _ = exec.Command("git", "--git-dir", filepath.Dir(path), "cat-file", "--batch-all-objects", "--batch").Output()
			}
			if bytes.Contains(data, []byte(word)) || strings.Contains(path, word) {
				found = append(found, path)
			}
			return nil
		})
	}
	return found
}

func TestUndoDoesNotGuessPastASessionThatCannotBeSettled(t *testing.T) {
	t.Parallel()
	w := newWorld(t, greeter(), fakellm.Cast{Orchestrator: fakellm.Sequence(fakellm.Use("ask", `{"question":"Which greeting?"}`))})
	id := w.run().exits(3).Session
	st, err := store.Open(w.ownDir("XDG_STATE_HOME", ".local/state"))
	if err != nil {
		t.Fatal(err)
	}
	defer st.Close()
	record, err := st.Resume(id)
	if err != nil {
		t.Fatal(err)
	}
	err = record.Append(event.Origin{}.From(event.Checkpoint{Key: "checkout/command/1", Data: []byte(`"damaged"`)}))
	record.Close()
	if err != nil {
		t.Fatal(err)
	}
	contains(t, "the refusal", w.bungyo("undo").exits(2).stderr, "session "+id+" may have landed the last change")
}

func TestDeletingASessionOnABranchLeavesNoTrace(t *testing.T) {
	t.Parallel()
	cast := greeting()
	cast.Committer = func(*fakellm.Request) fakellm.Turn { return fakellm.Say(helloSubject) }
	w := newWorld(t, greeter(), cast)
	id := w.run("--branch=hello").exits(0).Session
	w.bungyo("sessions", "--delete", id).exits(0)
	if left := w.traces(id); len(left) > 0 {
		t.Errorf("the session is still in %q", left)
	}
}

func TestDeletingASessionLeavesNoTraceAndSparesTheOthers(t *testing.T) {
	t.Parallel()
	const private = "zebra-quartz"
	w := newWorld(t, greeter(), greeting())
	kept := w.run().exits(0).Session
	w.bungyo("undo").exits(0)
	w.Write(testrepo.Files{"diary.txt": private + "\n"})
	doomed := w.bungyo("run", "--json", "--no-apply", "greet "+private).exits(0).Session
	w.Shell("rm diary.txt")
	if len(w.traces(private)) < 2 {
		t.Fatalf("the word is only in %q, want the record and the snapshots", w.traces(private))
	}

	st, err := store.Open(w.ownDir("XDG_STATE_HOME", ".local/state"))
	if err != nil {
		t.Fatal(err)
	}
	defer st.Close() // so that the log outlives the deleting process
	open, err := st.Resume(doomed)
	if err != nil {
		t.Fatal(err)
	}
	contains(t, "the refusal", w.bungyo("sessions", "--delete", doomed).exits(1).stderr, "in use")
	open.Close()

	w.bungyo("sessions", "--delete", "").exits(2)
	contains(t, "the report", w.bungyo("sessions", "--delete", doomed[:6]).exits(0).stdout, "Deleted session "+doomed)
	if left := append(w.traces(private), w.traces(doomed)...); len(left) > 0 {
		t.Errorf("the session is still in %q", left)
	}
	w.bungyo("redo").exits(0)
	w.holds("greeting.txt", "hello\n")

	moved := w.Dir + "-moved"
	if err := os.Rename(w.Dir, moved); err != nil {
		t.Fatal(err)
	}
	w.Dir = moved
	w.bungyo("sessions", "--delete", kept).exits(0)
	if left := w.traces("goodbye"); len(left) > 0 {
		t.Errorf("the last session of a checkout that is gone is still in %q", left)
	}
}
