package workspace

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"bungyo/internal/testkit/testrepo"
)

// gitState lists every file of a .git with its content and time.
func gitState(t *testing.T, user *testrepo.Repo) files {
	t.Helper()
	dir := user.At(".git")
	state := dir.Files()
	for name := range state {
		// Any git command that reads a split index touches its shared part.
		if !strings.HasPrefix(name, "sharedindex.") {
			state[name] += stat(t, dir.Path(name)).ModTime().String()
		}
	}
	return state
}

func TestSnapshotIsTheUsersBytesHoweverGitIsConfigured(t *testing.T) {
	const spy = `printf '#!/bin/sh\ntouch ~/ran\n' >~/spy; chmod +x ~/spy; `
	for _, tt := range []struct {
		name, setup string
		env, init   []string
	}{
		{name: "staged, unstaged, deleted and untracked", setup: "echo s >>a.txt; git add a.txt; echo u >>a.txt; rm d/b.txt; echo n >new"},
		{name: "autocrlf", setup: "git config core.autocrlf true; git config core.safecrlf true; rm a.txt; git checkout -q a.txt"},
		{name: "attributes that convert", setup: `echo '* text eol=crlf ident working-tree-encoding=UTF-16 -diff merge=union' >.gitattributes`},
		{name: "LFS filter without git-lfs", setup: `echo '*.txt filter=lfs diff=lfs' >.gitattributes
			git config --global filter.lfs.process 'absent-git-lfs filter-process'; git config --global filter.lfs.required true`},
		{name: "assume-unchanged and skip-worktree", setup: `git update-index --assume-unchanged a.txt; git update-index --skip-worktree d/b.txt
			echo x >>a.txt; echo y >>d/b.txt`},
		{name: "sparse index", setup: "git sparse-checkout init --cone --sparse-index"},
		{name: "split index and untracked cache", setup: "git config core.splitIndex true; git config feature.manyFiles true; git update-index --split-index"},
		{name: "programs in the configuration", setup: spy + `mkdir ~/hooks; cp ~/spy ~/hooks/reference-transaction; cp ~/spy ~/hooks/post-index-change
			echo '* diff=x merge=x filter=x' >~/attributes; git config --global core.attributesFile ~/attributes; git config --global core.hooksPath ~/hooks
			for k in core.fsmonitor diff.external diff.x.textconv merge.x.driver filter.x.clean core.pager; do git config --global $k ~/spy; done`},
		{name: "diff settings", setup: "for k in diff.noprefix diff.suppressBlankEmpty core.quotepath diff.renames; do git config --global $k true; done; git config --global color.ui always"},
		{name: "modes and links not tracked", setup: "git config core.fileMode false; git config core.symlinks false; chmod +x a.txt; ln -s a.txt l"},
		{name: "tracked files that match an ignore pattern", setup: `printf 'a.txt\nd/\n' >.gitignore`},
		{name: "SHA-256", init: []string{"--object-format=sha256"}},
		{name: "started from a hook", env: []string{
			"GIT_DIR=/none", "GIT_WORK_TREE=/none", "GIT_INDEX_FILE=/none/index", "GIT_OBJECT_DIRECTORY=/none", "GIT_DIFF_OPTS=-u9", "GIT_TRACE=1",
			"GIT_CONFIG_COUNT=1", "GIT_CONFIG_KEY_0=core.autocrlf", "GIT_CONFIG_VALUE_0=true",
		}},
		{name: "merge in progress", setup: `git checkout -qb other; echo 1 >a.txt; git commit -qam 1; git checkout -q main
			echo 2 >a.txt; git commit -qam 2; git merge other || true`},
		{name: "no commit yet", setup: "rm -rf .git; git init -q --template=; git add a.txt"},
		{name: "nested repository", setup: "git init -q --template= n; cd n; echo 1 >x; git add x; echo x >.gitignore; echo 2 >y"},
		{name: "broken nested repository", setup: "mkdir n; echo 'gitdir: /none' >n/.git; echo 1 >n/x"},
	} {
		t.Run(tt.name, func(t *testing.T) {
			t.Parallel()
			user := testrepo.New(t, files{"a.txt": "$Id$\n\n", "d/b.txt": "b\n", "crlf": "1\r\n2\r\n"}, tt.init...)
			user.Shell(tt.setup)
			before, state := user.Files(), gitState(t, user)
			configured := *user
			configured.Env = append(slices.Clone(user.Env), tt.env...)
			f := open(t, &configured)
			f.user = user

			listed, err := f.Files(t.Context())
			ok(t, err)
			wantPaths(t, "Files", listed, slices.Sorted(maps.Keys(before))...)
			from := f.snap()
			wantFiles(t, "snapshot", f.content(from), before)
			c, dir := f.acquire(from)
			wantFiles(t, "copy", dir.Files(), before)
			want(t, "status in the copy", dir.Shell("HOME=/none git status --porcelain"), "")

			dir.Write(files{"crlf": "1\r\n設計\r\n"})
			to := f.snap(c)
			diffs, err := f.Diff(t.Context(), from, to, 0)
			ok(t, err)
			want(t, "changed files", len(diffs), 1)
			want(t, "diff", diffs[0].Text(), "=== crlf (modified)\n@@ -2 +2 @@\n-2\n+設計\n")
			ok(t, f.Land(t.Context(), from, to))
			wantFiles(t, "landed", user.Files(), dir.Files())
			wantFiles(t, "the user's .git", gitState(t, user), state)
			want(t, "a configured program ran", user.Exists(user.Home+"/ran"), false)
		})
	}
}

func TestLinkedWorktree(t *testing.T) {
	user := testrepo.New(t, files{"a": "1\n"})
	user.Shell(
		"git worktree add -q ../linked; mkdir -p .git/info; echo mine >.git/info/exclude; cd ../linked; echo 2 >a; git commit -qam Second; echo 3 >mine",
	)
	f := open(t, user.At("../linked"))
	if f.ID() == open(t, user).ID() {
		t.Error("two worktrees have one ID")
	}
	wantFiles(t, "snapshot", f.content(f.snap()), files{"a": "2\n"})
	_, dir := f.acquire(f.snap())
	want(t, "history in the copy", dir.Git("log", "--format=%s", "HEAD~"), "Second\nStart")
}

func TestSubmoduleIsCopiedAsPlainFiles(t *testing.T) {
	library := testrepo.New(t, files{"fixture.log": "data\n", ".gitignore": "out/\n"})
	user := testrepo.New(t, files{".gitignore": "*.log\n"})
	user.Shell(
		"for d in lib idle; do git -c protocol.file.allow=always submodule -q add " + library.Dir + " $d; done; git commit -qm Add; git submodule -q deinit idle",
	)
	user.Write(files{"lib/new.log": "new\n", "lib/out/built": "x"})
	library.Remove(".git")
	f := open(t, user)
	base := f.snap()
	c, dir := f.acquire(base)
	want(t, "fixtures", dir.Shell("cat lib/fixture.log lib/new.log; ls -A idle"), "data\nnew")
	wantPaths(t, "Ignored", c.View().Ignored, "lib/out")
	want(t, "the untouched copy", f.snap(c), base)
	f.land("echo more >>lib/fixture.log")
	want(t, "the submodule's status", user.At("lib").Git("status", "--porcelain"), " M fixture.log\n?? new.log")
}

func TestSnapshotSeesEveryEdit(t *testing.T) {
	f := newFixture(t, files{"a": "0"})
	for i := range 10 {
		text, modified := fmt.Sprint(i), stat(t, f.user.Path("a")).ModTime()
		f.user.Write(files{"a": text})
		ok(t, os.Chtimes(f.user.Path("a"), modified, modified))
		want(t, "a", f.content(f.snap())["a"], text)
	}
}

func TestFilesReusesTheListingOfSecretFilesOnceAndNeverAfterALanding(t *testing.T) {
	f := newFixture(t, files{"a": "", "key.pem": ""})
	list := func() []string {
		listed, err := f.Files(t.Context())
		ok(t, err)
		return listed
	}
	_, err := f.LearnSecrets(t.Context())
	ok(t, err)
	wantPaths(t, "Files after LearnSecrets", list(), "a", "key.pem")
	f.user.Write(files{"b": ""})
	wantPaths(t, "Files after an edit", list(), "a", "b", "key.pem")

	from, to := f.change("touch c")
	_, err = f.LearnSecrets(t.Context())
	ok(t, err)
	ok(t, f.Land(t.Context(), from, to))
	wantPaths(t, "Files after a landing", list(), "a", "b", "c", "key.pem")
}

func TestSecretFilesStayOut(t *testing.T) {
	const marker = "sk-made-up-5f2a9c81d7e3b604"
	dotenv := "PORT=3000\nAPI_KEY=" + marker + "\n"
	f := newFixture(t, files{".gitignore": ".env\nconf/\nlocal/*\n", "certs/key.pem": "tracked key"})
	f.user.Write(
		files{".env": dotenv, "app/.env.local": dotenv, "id_rsa": marker, "conf/.env": dotenv, "conf/plain": "p", "local/.env": dotenv},
	)
	secrets, err := f.LearnSecrets(t.Context())
	ok(t, err)
	wantPaths(t, "LearnSecrets", secrets, ".env", "app/.env.local", "certs/key.pem", "conf/.env", "id_rsa", "local/.env")

	base := f.snap()
	wantPaths(t, "snapshot", slices.Sorted(maps.Keys(f.content(base))), ".gitignore", "certs/key.pem")
	c, dir := f.acquire(base)
	wantPaths(t, "Ignored", c.View().Ignored)
	if all := fmt.Sprint(dir.Files()); strings.Contains(all, marker) {
		t.Errorf("the copy holds the secret: %s", all)
	}
	want(t, "the stand-in keeps a harmless value", strings.Contains(dir.Read(".env"), "PORT=3000"), true)
	want(t, "an ignored file beside a secret one", dir.Read("conf/plain"), "p")
	dir.Shell("rm .gitignore; echo B=2 >>.env; echo C=3 >app/.env")
	work := f.snap(c)
	wantPaths(t, "changes", f.changed(base, work), ".gitignore")

	c.Release()
	c, err = f.AcquireWithoutSecrets(t.Context(), base)
	ok(t, err)
	want(t, "the directory that had the secrets", c.Dir(), dir.Dir)
	ok(t, c.MoveTo(t.Context(), work))
	wantFiles(t, "copy with secrets hidden", dir.Files(), files{"conf/plain": "p"})
	wantPaths(t, "Objects", c.View().Objects)
	want(t, "status", dir.Git("status", "--porcelain"), " D .gitignore")
	if strings.Contains(dir.Git("cat-file", "--batch-all-objects", "--batch"), "tracked key") {
		t.Error("the tracked secret is readable through git")
	}
	dir.Write(files{"certs/key.pem": "replaced"})
	want(t, "snapshot with secrets hidden", f.snap(c), work)

	c.Release()
	_, dir = f.acquire(base)
	want(t, "the next use's tracked secret", dir.Read("certs/key.pem"), "tracked key")
}

func TestHugeFiles(t *testing.T) {
	f := newFixture(t, files{"model.bin": "", "a": "1"})
	f.user.Write(files{"data.csv": ""})
	ok(t, os.Truncate(f.user.Path("data.csv"), maxLooseSize+1))
	ok(t, os.Truncate(f.user.Path("model.bin"), maxFileSize+1))
	base := f.snap()
	wantFiles(t, "snapshot", f.content(base), files{"a": "1"})
	c, dir := f.acquire(base)
	wantPaths(t, "Ignored", c.View().Ignored, "data.csv", "model.bin")

	wantRefusal := func(culprit string) {
		t.Helper()
		if _, err := c.Snapshot(t.Context()); !errors.Is(err, ErrTooLarge) || !strings.Contains(err.Error(), culprit) {
			t.Errorf("Snapshot = %v, want ErrTooLarge naming %s", err, culprit)
		}
		ok(t, c.MoveTo(t.Context(), base))
		want(t, "snapshot after moving back", f.snap(c), base)
	}
	ok(t, os.Truncate(dir.Path("a"), maxFileSize+1))
	wantRefusal("a is too large")
	for i := range 5 {
		name := fmt.Sprint("dump/", i)
		dir.Write(files{name: ""})
		ok(t, os.Truncate(dir.Path(name), maxFileSize))
	}
	wantRefusal("in dump/")
}

func TestOwnDirectoriesInsideTheCheckoutAreLeftOut(t *testing.T) {
	user := testrepo.New(t, files{".gitignore": ".local\n"})
	user.Write(files{".local/share/x": "x"})
	r, err := Open(
		t.Context(),
		user.Dir,
		Options{StateDir: user.Path(".local/state/bungyo"), CacheDir: user.Path(".cache/bungyo"), Env: user.Env},
	)
	ok(t, err)
	f := &fixture{r, t, user}
	base := f.snap()
	c, _ := f.acquire(base)
	want(t, "a later snapshot", f.snap(), base)
	wantPaths(t, "Ignored", c.View().Ignored, ".local/share")
}

func TestOpenSaysWhatIsMissing(t *testing.T) {
	user := testrepo.New(t, nil)
	options := optionsFor(user)
	options.Env = append(options.Env, "GIT_CEILING_DIRECTORIES="+user.Path(".."))
	for _, dir := range []string{user.Home, user.Path(".git"), user.Path("absent")} {
		if _, err := Open(t.Context(), dir, options); !errors.Is(err, ErrNoRepo) {
			t.Errorf("Open(%s) = %v, want ErrNoRepo", dir, err)
		}
	}
	if _, err := Open(t.Context(), user.Home, options); err == nil || strings.Contains(err.Error(), "rev-parse") {
		t.Errorf("outside a repository, Open = %v, want an error without git's own words", err)
	}
	options.Env = []string{"PATH=" + user.Home}
	if _, err := Open(t.Context(), user.Dir, options); !errors.Is(err, ErrNoGit) {
		t.Errorf("Open = %v, want ErrNoGit", err)
	}
}
