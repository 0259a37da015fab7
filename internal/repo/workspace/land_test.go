package workspace

import (
	"errors"
	"io/fs"
	"os"
	"strings"
	"testing"

	"bungyo/internal/testkit/testrepo"
)

func TestLandThenUndo(t *testing.T) {
	for _, tt := range []struct {
		name   string
		before files
		line   string
		after  files
	}{
		{"first files of an empty repository", nil, "mkdir -p a/b; echo 1 >a/b/c", files{"a/b/c": "1\n"}},
		{"every file deleted", files{"a/b": "1"}, "rm -r a", files{}},
		{
			"odd names", files{"設計 メモ.md": "a\n", `図"1".txt`: "b\n"},
			`echo c >>'設計 メモ.md'; rm '図"1".txt'; echo d >'図"2".txt'; echo e >'-a\b*'; echo f >':x
y '`,
			files{"設計 メモ.md": "a\nc\n", `図"2".txt`: "d\n", `-a\b*`: "e\n", ":x\ny ": "f\n"},
		},
		{
			"edit through a link", files{"AGENTS.md": "a\n", "CLAUDE.md": testrepo.Link("AGENTS.md")},
			"echo b >>CLAUDE.md", files{"AGENTS.md": "a\nb\n", "CLAUDE.md": testrepo.Link("AGENTS.md")},
		},
		{"file becomes a directory", files{"a": "1"}, "rm a; mkdir -p a/b; echo 2 >a/b/c", files{"a/b/c": "2\n"}},
		{"directory becomes a file", files{"a/b/c": "1", "a/d": "2"}, "rm -r a; echo 3 >a", files{"a": "3\n"}},
		{
			"directory becomes a link", files{"a/x": "1", "b/x": "1"},
			"rm -r a; ln -s b a", files{"a": testrepo.Link("b"), "b/x": "1"},
		},
		{
			"link becomes a directory", files{"a": testrepo.Link("b"), "b/x": "1"},
			"rm a; mkdir a; echo 2 >a/x", files{"a/x": "2\n", "b/x": "1"},
		},
		{"file becomes a link", files{"a": "b"}, "rm a; ln -s b a", files{"a": testrepo.Link("b")}},
		{"link points elsewhere", files{"a": testrepo.Link("/none")}, "ln -sfn ../other a", files{"a": testrepo.Link("../other")}},
		{"only the letter case changes", files{"readme": "1"}, "mv readme x; mv x README", files{"README": "1"}},
		{"a directory's letter case changes", files{"lib/a": "1", "lib/b": "2"}, "mv lib x; mv x Lib", files{"Lib/a": "1", "Lib/b": "2"}},
		{"binary file", files{"a": "\x00\r\n\xff"}, `printf '\0\r\n' >>a`, files{"a": "\x00\r\n\xff\x00\r\n"}},
	} {
		t.Run(tt.name, func(t *testing.T) {
			f := newFixture(t, tt.before)
			from, to := f.change(tt.line)
			wantFiles(t, "before landing", f.user.Files(), tt.before)
			presence, err := f.Presence(t.Context(), from, to)
			ok(t, err)
			want(t, "before landing", presence, Absent)

			ok(t, f.Land(t.Context(), from, to))
			wantFiles(t, "after landing", f.user.Files(), tt.after)
			want(t, "snapshot after landing", f.snap(), to)
			presence, err = f.Presence(t.Context(), from, to)
			ok(t, err)
			want(t, "after landing", presence, Whole)

			_, err = f.Undo(t.Context(), from, to)
			ok(t, err)
			wantFiles(t, "after undo", f.user.Files(), tt.before)
			want(t, "empty directories", f.user.Shell("find . -name .git -prune -o -type d -empty -print"), "")

			if strings.Contains(tt.name, "letter case") {
				return // git apply cannot do it where case does not count
			}
			patch, err := f.Patch(t.Context(), from, to)
			ok(t, err)
			f.user.At(f.user.Home).Write(files{"change.patch": string(patch)})
			f.user.Shell("git apply ~/change.patch")
			wantFiles(t, "after git apply", f.user.Files(), tt.after)
		})
	}
}

func TestModesSurviveLandingAndUndo(t *testing.T) {
	f := newFixture(t, files{"run.sh": "#!/bin/sh\n", "private": "1\n", "own/notes": "2\n", "tool": "3\n", "was": "#!\n", "frozen": "4\n"})
	f.user.Shell("chmod 600 private own/notes; chmod 700 own; chmod 640 tool; chmod 701 was; chmod 444 frozen")
	wantModes := func(when string, modes map[string]fs.FileMode) {
		for name, m := range modes {
			want(t, name+" "+when, stat(t, f.user.Path(name)).Mode().Perm(), m)
		}
	}
	landed := f.land("echo true >>run.sh; echo x >>private; echo x >>frozen; rm -r own; chmod +x tool; chmod -x was")
	wantModes("after landing", map[string]fs.FileMode{"run.sh": 0o755, "private": 0o600, "tool": 0o750, "was": 0o600, "frozen": 0o444})
	_, err := open(t, f.user).Undo(t.Context(), landed.From, landed.To)
	ok(t, err)
	wantModes(
		"after undo",
		map[string]fs.FileMode{"run.sh": 0o755, "private": 0o600, "tool": 0o640, "was": 0o701, "own": 0o700, "own/notes": 0o600},
	)
}

func TestLandingNeverOverwritesTheUser(t *testing.T) {
	for _, tt := range []struct{ name, change, meanwhile string }{
		{"edited file", "echo 2 >z", "echo 3 >z"},
		{"edit of the same size and time", "echo 2 >z", "cp -p z ~/z; echo 3 >z; touch -r ~/z z"},
		{"edited file that the change deletes", "rm z", "echo 3 >z"},
		{"deleted file", "echo 2 >z", "rm z"},
		{"new file at the same path", "echo 2 >new", "echo 3 >new"},
		{"ignored file at the same path", "echo 2 >new", "echo new >.gitignore; echo 3 >new"},
		{"dangling link at the same path", "echo 2 >new", "ln -s nowhere new"},
		{"secret file in a directory that becomes a file", "rm -r d; echo 2 >d", "echo A=1 >d/.env"},
		{"file where a directory is needed", "mkdir new; echo 2 >new/x", "echo 3 >new"},
		{"parent is now a link", "echo 2 >d/x", "mv d e; ln -s e d"},
		{"parent of a new file is now a link", "echo 2 >d/y", "mv d e; ln -s e d"},
		{"parent leads out of the checkout", "mkdir new; echo 2 >new/x", "ln -s ~ new"},
	} {
		t.Run(tt.name, func(t *testing.T) {
			f := newFixture(t, files{"a": "1\n", "d/x": "1\n", "z": "1\n"})
			from, to := f.change("echo 2 >a; " + tt.change)
			f.user.Shell(tt.meanwhile)
			before := f.user.Files()
			if err := f.Land(t.Context(), from, to); !errors.Is(err, ErrMoved) {
				t.Errorf("Land = %v, want ErrMoved", err)
			}
			wantFiles(t, "checkout", f.user.Files(), before)
		})
	}
}

func TestNothingLandsInsideDotGit(t *testing.T) {
	f := newFixture(t, files{"a": "1"})
	for _, name := range []string{".git/hooks/pre-commit", "sub/.GIT/config", "sub/.git", "GIT~1/config", ".g\u200cit/config", ".git./config"} {
		if !isProjectPath(name) {
			// Later versions of git refuse to make such a tree at all.
			to, err := f.store.edit(t.Context(), f.snap(), 1, func(e editor) error { return e.put(name, modeFile, nil) })
			if err != nil {
				continue
			}
			if f.Land(t.Context(), f.snap(), to) != nil && !f.user.Exists(name) {
				continue
			}
		}
		t.Errorf("%q could land", name)
	}
}

func TestTwoWriters(t *testing.T) {
	const text = "1\n2\n3\n4\n5\n"
	t.Run("separate lines both survive", func(t *testing.T) {
		f := newFixture(t, files{"a": text})
		base, work := f.change(`printf 'one\n2\n3\n4\n5\n' >a`)
		f.user.Write(files{"a": "1\n2\n3\n4\nfive\n"})
		now := f.snap()
		merged, err := f.Merge(t.Context(), base, now, work)
		ok(t, err)
		ok(t, f.Land(t.Context(), now, merged))
		want(t, "a", f.user.Read("a"), "one\n2\n3\n4\nfive\n")
	})
	t.Run("the same line is a conflict and the work is kept", func(t *testing.T) {
		f := newFixture(t, files{"a": text})
		base, work := f.change(`printf 'one\n2\n3\n4\n5\n' >a; echo b >b`)
		f.land(`printf 'uno\n2\n3\n4\n5\n' >a`)
		_, err := f.Merge(t.Context(), base, f.snap(), work)
		conflict := wantConflict(t, err, "a")
		wantFiles(t, "marked", f.content(conflict.Marked),
			files{"a": "<<<<<<< ours\nuno\n||||||| base\n1\n=======\none\n>>>>>>> theirs\n2\n3\n4\n5\n", "b": "b\n"})
		wantFiles(t, "checkout", f.user.Files(), files{"a": "uno\n2\n3\n4\n5\n"})
		want(t, "the work", f.content(work)["a"], "one\n2\n3\n4\n5\n")
	})
}

func wantConflict(t *testing.T, err error, paths ...string) *ConflictError {
	t.Helper()
	conflict, is := errors.AsType[*ConflictError](err)
	if !is {
		t.Fatalf("error = %v, want a conflict in %q", err, paths)
	}
	wantPaths(t, "conflicts", conflict.Paths, paths...)
	return conflict
}

func TestUndoTakesBackOnlyItsOwn(t *testing.T) {
	f := newFixture(t, files{"a": "1\n2\n3\n", "old": "x\n", "other": "y\n"})
	landed := f.land(`printf 'one\n2\n3\n' >a; rm old; mkdir gen; echo g >gen/g`)
	f.user.Write(files{"results.csv": "1,2\n", "other": "mine\n", "a": "one\n2\nthree\n", ".gitignore": "gen\n", "gen/mine": "m\n"})
	changes, err := f.Undo(t.Context(), landed.From, landed.To)
	ok(t, err)
	want(t, "files undone", len(changes), 3)
	wantFiles(t, "checkout", f.user.Files(),
		files{"a": "1\n2\nthree\n", "old": "x\n", "other": "mine\n", "results.csv": "1,2\n", ".gitignore": "gen\n", "gen/mine": "m\n"})
	changes, err = f.Undo(t.Context(), landed.From, landed.To)
	ok(t, err)
	want(t, "files undone a second time", len(changes), 0)
}

func TestUndoStopsAtLaterEdits(t *testing.T) {
	for _, tt := range []struct{ name, later, path string }{
		{"same line", "echo 3 >a", "a"},
		{"added file was edited", "echo more >>new", "new"},
		{"deleted file was made again", "echo mine >old", "old"},
		{"deleted file's place is a directory", "mkdir old; echo mine >old/x", "old/x"},
	} {
		t.Run(tt.name, func(t *testing.T) {
			f := newFixture(t, files{"a": "1\n", "old": "x\n"})
			landed := f.land("echo 2 >a; rm old; echo n >new")
			f.user.Shell(tt.later)
			before := f.user.Files()
			_, err := f.Undo(t.Context(), landed.From, landed.To)
			_ = wantConflict(t, err, tt.path)
			wantFiles(t, "checkout", f.user.Files(), before)
		})
	}
}

func TestUndoOutlivesTheUsersHistory(t *testing.T) {
	f := newFixture(t, files{"a": "only in the first commit\n"})
	landed := f.land("echo 2 >a")
	f.user.Shell("git commit -qa --amend -m new; git reflog expire --expire=now --all; git gc -q --prune=now")
	_, err := f.Undo(t.Context(), landed.From, landed.To)
	ok(t, err)
	want(t, "a", f.user.Read("a"), "only in the first commit\n")
}

func TestLandingKeepsTheDirectoryThatTheUserIsIn(t *testing.T) {
	user := testrepo.New(t, files{"a/b/c/d": "1", "e": "2"})
	f := open(t, user.At("a/b"))
	want(t, "Subdir", f.Subdir(), "a/b")
	want(t, "Root", f.Root(), user.Dir)
	f.land("rm -r a")
	want(t, "what is left", user.Shell("find a"), "a\na/b")
}

func TestLandingInAReadOnlyDirectoryWritesNothing(t *testing.T) {
	if os.Geteuid() == 0 {
		t.Skip("root can write anywhere")
	}
	f := newFixture(t, files{"a": "1\n", "ro/b": "1\n"})
	from, to := f.change("echo 2 >a; rm ro/b")
	f.user.Shell("chmod 555 ro")
	defer f.user.Shell("chmod 755 ro")
	if err := f.Land(t.Context(), from, to); !errors.Is(err, fs.ErrPermission) || !strings.Contains(err.Error(), "ro/b") {
		t.Errorf("Land = %v, want a refusal that names ro/b", err)
	}
	wantFiles(t, "checkout", f.user.Files(), files{"a": "1\n", "ro/b": "1\n"})
}

func TestAMovedDirectoryKeepsItsIgnoredAndSecretFiles(t *testing.T) {
	f := newFixture(t, files{"old/a": "a", "old/tls.key": "key", "old/want.log": "log", "old/build/x": "x", "gone.log": "1"})
	f.user.Commit("Ignore output", files{".gitignore": "*.log\nbuild/\n"})
	before := f.user.Files()
	span := f.land("mv old new; rm gone.log; echo output >new/gone.log; echo output >new/build/y")
	wantFiles(t, "checkout", f.user.Files(), files{
		".gitignore": before[".gitignore"], "new/a": "a", "new/tls.key": "key", "new/want.log": "log", "new/build/x": "x",
	})
	_, err := f.Undo(t.Context(), span.From, span.To)
	ok(t, err)
	wantFiles(t, "after undo", f.user.Files(), before)
}
