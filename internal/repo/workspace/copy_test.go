package workspace

import (
	"os"
	"testing"
	"time"

	"bungyo/internal/testkit/testrepo"
)

func TestGitInTheCopyLeavesTheUserAlone(t *testing.T) {
	f := newFixture(t, files{"a": "1\n", "b": "1\n"})
	f.user.Shell("git tag -am v1 v1; echo s >b; git stash -q; echo staged >>a; git add a; echo unstaged >>a; echo n >new")
	before, state := f.user.Files(), gitState(t, f.user)
	base := f.snap()
	c, dir := f.acquire(base)
	wantFiles(t, "copy", dir.Files(), before)
	want(t, "log", dir.Git("log", "--format=%s"), "The files before this change\nStart")
	want(t, "describe", dir.Git("describe", "--abbrev=0"), "v1")
	want(t, "stashes", dir.Git("stash", "list"), "")
	want(t, "diff", dir.Shell("echo x >>b; git diff --name-only"), "b")
	wantFiles(t, "the user's .git", gitState(t, f.user), state)
	// It takes the sandbox to keep git from touching the times of borrowed objects.
	state = f.user.At(".git").Files()
	dir.Shell("echo y >junk; git stash -q; git reset -q --hard; git clean -qfd; git gc -q --prune=now")
	want(t, "the copy after cleaning", f.snap(c), base)
	wantFiles(t, "the user's files", f.user.Files(), before)
	wantFiles(t, "the user's .git", f.user.At(".git").Files(), state)
}

func TestHistoryOfShallowAndBorrowingClones(t *testing.T) {
	origin := testrepo.New(t, files{"a": "1"})
	origin.Commit("Second", files{"a": "2"})
	origin.Shell("git clone -q --depth=1 file://$PWD ../shallow; git clone -q --shared . ../shared")
	for clone, log := range map[string]string{"../shallow": "Second", "../shared": "Second\nStart"} {
		f := open(t, origin.At(clone))
		_, dir := f.acquire(f.snap())
		want(t, "log of "+clone, dir.Git("log", "--format=%s", "HEAD~"), log)
	}
}

func TestIgnoredThings(t *testing.T) {
	f := newFixture(t, files{".gitignore": "target/\n*.so\n*.pyc\ndeps/*\nlogs/*\n!logs/.keep\nresult\n", "logs/.keep": "", "p/a.py": ""})
	f.user.Write(files{
		"target/debug/app": "", "web/node_modules/m/i.js": "", "env/pyvenv.cfg": "", "deps/x/y": "", "deps/z/y": "",
		"p/__pycache__/a.pyc": "", "p/fast.so": "built", "logs/old": "log", "result": testrepo.Link("/nix/store/x"),
	})
	f.user.Shell("mkdir tmp")
	base := f.snap()
	c, dir := f.acquire(base)
	wantPaths(t, "Ignored", c.View().Ignored, "deps", "env", "target", "web/node_modules")
	carried := f.content(base)
	carried["p/fast.so"] = "built"
	carried["logs/old"] = "log"
	carried["result"] = testrepo.Link("/nix/store/x")
	wantFiles(t, "copy", dir.Files(), carried)
	want(t, "the empty directory is there", dir.Exists("tmp"), true)

	// Without namespaces, the sandbox shows a directory through a link.
	dir.Write(files{"target": testrepo.Link(f.user.Path("target")), "p/fast.so": "rebuilt", "logs/new": "", ".pytest_cache/v": ""})
	want(t, "snapshot", f.snap(c), base)
	want(t, "status", dir.Git("status", "--porcelain"), "")
	listed, err := c.Files(t.Context())
	ok(t, err)
	wantPaths(t, "Files", listed, ".gitignore", "logs/.keep", "p/a.py")
	ok(t, c.MoveTo(t.Context(), base))
	want(t, "build output after a move", dir.Read("p/fast.so"), "rebuilt")
	for name, ignored := range map[string]bool{
		"p/b.py": false, "logs/.keep": false, "new/dir/x": false, "tmp/x": false,
		"q/r.so": true, "env/lib/x.py": true, "new/target/x": true, ".env": true, "x/.git/config": true, "../x": true,
	} {
		want(t, "Ignores "+name, c.Ignores(name), ignored)
	}
}

func TestWhatACopysSnapshotTakes(t *testing.T) {
	for _, tt := range []struct {
		name, line string
		want       []string
	}{
		{"unignoring lets nothing in", "rm .gitignore; mkdir vendor; touch vendor/x new.o", []string{".gitignore"}},
		{"ignoring hides no code", "echo conftest.py >>.gitignore; touch conftest.py", []string{".gitignore", "conftest.py"}},
		{"a directory cannot hide itself", "mkdir build; echo '*' >build/.gitignore; touch build/x", []string{"build/.gitignore", "build/x"}},
		{"nor can the copy's git hide a file", "echo x >>.git/info/exclude; touch x; git update-index --assume-unchanged a; echo 2 >a", []string{"a", "x"}},
		{"a new project ignores its output", "echo dist >>.gitignore; mkdir dist node_modules; touch dist/x node_modules/y", []string{".gitignore"}},
		{"source in a directory named like output", "mkdir build; touch build/x.go", []string{"build/x.go"}},
		{"a new repository is plain files", "git init -q n; touch n/x; mkdir d d/.Git; touch d/.Git/config", []string{"n/x"}},
		{"a pipe is no file", "mkfifo pipe", nil},
		{"unreadable things are not deleted", "echo 2 >a; chmod 0 a sub", []string{"a"}},
		{"a link in a directory's place is not followed", "rm -r sub; ln -s ~ sub", []string{"sub", "sub/b"}},
		{"a tracked file that matches a rule", "echo 2 >kept.o", []string{"kept.o"}},
		{"the copy's git is not run", `git config core.fsmonitor "touch $HOME/ran"; git config core.worktree /none; echo 2 >a`, []string{"a"}},
	} {
		t.Run(tt.name, func(t *testing.T) {
			t.Parallel()
			f := newFixture(t, files{"a": "1\n", "sub/b": "1\n", "kept.o": "1\n"})
			f.user.Write(files{".gitignore": "vendor/\n*.o\n", "old.o": ""})
			wantPaths(t, "changes", f.changed(f.change(tt.line)), tt.want...)
			want(t, "a planted program ran", f.user.Exists(f.user.Home+"/ran"), false)
		})
	}
}

func TestReusedCopyKeepsNothing(t *testing.T) {
	for _, tt := range []struct{ name, line string }{
		{"edits and new files", "echo 2 >a; rm d/b; mkdir -p n/e/w d/empty; touch n/x"},
		{"ignored leftovers", "echo other >lib.so; touch d/new.so; mkdir -p out __pycache__ node_modules; touch out/x __pycache__/x"},
		{"ignored file edited with its time kept", "cp -p lib.so ~/x; echo SO >lib.so; touch -r ~/x lib.so"},
		{"edit with its time kept", "cp -p a ~/x; echo 2 >a; touch -r ~/x a"},
		{"read-only things", "mkdir -p ro/ro; touch ro/ro/x; chmod 0 ro/ro ro a; chmod 555 d .git/objects .git ."},
		{"no .git", "rm -rf .git"},
		{"locks in .git", "touch .git/index.lock .git/HEAD.lock"},
		{"planted links", "rm -rf .git d a lib.so; ln -s ~/outside .git; ln -s ~/outside d; ln -s ~/outside/b a; ln -s ~/outside/b lib.so"},
		{"everything gone", "rm -rf ../tree"},
		{"damaged records", "echo junk | tee ../stamps ~/state/repos/*/stamps >a"},
		{"scratch", "mkdir -p ../scratch/upper; touch ../scratch/upper/x"},
	} {
		t.Run(tt.name, func(t *testing.T) {
			t.Parallel()
			f := newFixture(t, files{"a": "1\n", "d/b": "1\n", ".gitignore": "*.so\nout/\n"})
			outside := f.user.At(f.user.Home + "/outside")
			outside.Write(files{"b": "untouched"})
			f.user.Shell("echo so >lib.so; touch -t 202001010000 lib.so")
			base := f.snap()
			first, dir := f.acquire(base)
			f.settled(first)
			first.Release()
			dir.Shell(tt.line)

			c, _ := open(t, f.user).acquire(base)
			want(t, "directory", c.Dir(), first.Dir())
			const listing = "find . -name .git -prune -o -print | sort"
			want(t, "listing", dir.Shell(listing), f.user.Shell(listing))
			wantFiles(t, "copy", dir.Files(), f.user.Files())
			want(t, "status", dir.Shell("echo 3 >>a; echo 3 >d/c; git add -A; git status --porcelain"), "M  a\nA  d/c")
			want(t, "scratch", dir.Shell("find ../scratch -type f"), "")
			wantFiles(t, "outside", outside.Files(), files{"b": "untouched"})
		})
	}
}

func TestAReusedCopyFollowsTheUsersIgnoredFiles(t *testing.T) {
	f := newFixture(t, files{".gitignore": "*.o\n"})
	f.user.Write(files{"same.o": "1", "edited.o": "1", "gone/x.o": "1", "now.o": "1"})
	first, dir := f.acquire("")
	first.Release()
	f.user.Shell("echo 2 >edited.o; rm -r gone; git add -f now.o; echo 2 >now.o")
	c, _ := f.acquire("")
	wantFiles(t, "copy", dir.Files(), f.user.Files())
	want(t, "the emptied directory is there", dir.Exists("gone"), false)
	want(t, "snapshot", f.snap(c), f.snap())
}

func TestMoveToFollowsNoPlantedLink(t *testing.T) {
	f := newFixture(t, files{"d/a": "1", "e/a": "1", ".gitignore": "ign\n"})
	outside := f.user.At(f.user.Home + "/outside")
	outside.Write(files{"a": "untouched"})
	c, dir := f.acquire(f.snap())
	dir.Shell("rm -r d; ln -s e d; ln -s ~/outside ign")
	target := files{"d/a": "2", "e/a": "1", "ign/a": "3"}
	tree := f.tree(target)
	ok(t, c.MoveTo(t.Context(), tree))
	wantFiles(t, "copy", dir.Files(), target)
	want(t, "snapshot", f.snap(c), tree)
	wantFiles(t, "outside", outside.Files(), files{"a": "untouched"})
}

// settled waits until a copy trusts the stamps of all its files.
func (f *fixture) settled(c *Copy) {
	for again := true; again; {
		f.snap(c)
		again = false
		for _, s := range c.known.Files {
			again = again || s == stamp{}
		}
	}
}

func TestChangedFilesLookNewerThanAnyBuild(t *testing.T) {
	f := newFixture(t, files{"changed": "1", "same": "1", "resaved": "1", ".gitignore": "*.o\n"})
	c, dir := f.acquire(f.snap())
	dir.Write(files{"changed": "2"})
	age(t, 2*time.Hour, f.user.Path("same"), f.user.Path("changed"))
	age(t, time.Hour, dir.Path("changed"), dir.Path("same"), dir.Path("resaved"))
	f.settled(c)
	work := f.snap(c)
	c.Release()
	f.user.Write(files{"app.o": ""})
	built := stat(t, f.user.Path("app.o")).ModTime()

	c, _ = f.acquire(work)
	for name, newer := range map[string]bool{"changed": true, "resaved": true, "same": false, "app.o": false} {
		want(t, name+" is as new as the user's build", !stat(t, dir.Path(name)).ModTime().Before(built), newer)
	}
	age(t, time.Hour, dir.Path("changed"))
	f.settled(c)
	ok(t, c.MoveTo(t.Context(), work))
	want(t, "changed is old after a move to the same tree", stat(t, dir.Path("changed")).ModTime().Before(built), false)
}

func age(t *testing.T, by time.Duration, names ...string) {
	t.Helper()
	for _, name := range names {
		ok(t, os.Chtimes(name, time.Time{}, time.Now().Add(-by)))
	}
}

func TestStaleBytecodeGoes(t *testing.T) {
	f := newFixture(t, files{"p/a.py": "x = 1"})
	base := f.snap()
	c, dir := f.acquire(base)
	dir.Write(files{"p/__pycache__/a.pyc": "", "p/a.py": "x = 2"})
	f.snap(c)
	want(t, "bytecode after an edit", dir.Exists("p/__pycache__"), false)
	dir.Write(files{"q/__pycache__/b.pyc": "", "q/b.py": ""})
	ok(t, c.MoveTo(t.Context(), base))
	want(t, "a package that was moved away", dir.Exists("q"), false)
}

func TestACommandMayReplaceTheCopysDirectory(t *testing.T) {
	t.Parallel()
	f := newFixture(t, files{"a": "1\n", "b": "1\n"})
	_, to := f.change(`dir=$PWD; cd ..; cp -R "$dir" new; rm -rf "$dir"; mv new "$dir"; echo 2 >"$dir/a"`)
	wantFiles(t, "the snapshot", f.content(to), files{"a": "2\n", "b": "1\n"})
}

func TestADirectoryInPlaceOfAnIgnoredFileDoesNotReachTheNextUse(t *testing.T) {
	t.Parallel()
	f := newFixture(t, files{".gitignore": "out\n"})
	f.user.Write(files{"out": "ignored\n"})
	f.change("rm out; mkdir out; echo left >out/over")
	f.user.Shell("rm out .gitignore; mkdir out; echo 1 >out/mine")
	_, to := f.change("true")
	wantFiles(t, "the snapshot", f.content(to), files{"out/mine": "1\n"})
}
