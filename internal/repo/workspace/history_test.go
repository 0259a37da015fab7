package workspace

import (
	"os"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"bungyo/internal/secret"
	"bungyo/internal/testkit/testrepo"
)

const madeUp = "Xq7vT2mK9pL4wZ8r"

// everything returns all that git can print in each kind of copy, as a model would get it.
func (f *fixture) everything(tree Tree, meanwhile string) string {
	f.t.Helper()
	mirror, err := f.AcquireMirror(f.t.Context(), tree)
	ok(f.t, err)
	defer mirror.Release()
	c, _ := f.acquire(tree)
	defer c.Release()
	f.user.Shell(meanwhile)
	var all strings.Builder
	for _, c := range []*Copy{mirror, c} {
		all.WriteString(f.user.At(c.Dir()).Shell("git log --all -p >/dev/null && git status -s && git cat-file --batch-all-objects --batch"))
	}
	return f.Secrets().Redact(all.String())
}

func hiding(t *testing.T, user *testrepo.Repo, globs ...string) *fixture {
	options := optionsFor(user)
	options.Withheld = &secret.Paths{Hidden: globs}
	r, err := Open(t.Context(), user.Dir, options)
	ok(t, err)
	_, err = r.LearnSecrets(t.Context())
	ok(t, err)
	return &fixture{r, t, user}
}

func TestGitInACopyShowsNothingThatIsWithheld(t *testing.T) {
	const write, commit = "echo DB_PASSWORD=" + madeUp + " > $F; ", "git add -f $F; git commit -qm x; "
	const remove = "git rm -qf $F; git commit -qm y; "
	for name, script := range map[string]string{
		"long ago":          write + commit + remove + "for i in $(seq 110); do git commit -qm $i --allow-empty; done",
		"an older stash":    write + "git stash -qu; echo 2 > a; git stash -q",
		"a dropped stash":   write + "git stash -qu; git stash drop -q",
		"a reflog":          write + commit + "git reset -q --hard HEAD~",
		"a loose object":    write + "git add $F; git rm -qf $F",
		"a packed object":   write + "git add $F; git gc -q; git rm -qf $F",
		"the index":         write + "git add $F; rm $F",
		"a remote branch":   write + "git add $F; git update-ref refs/remotes/o/x $(git commit-tree -m x $(git write-tree)); git rm -qf $F",
		"a ref to a tree":   write + "git add $F; git update-ref refs/checkpoint $(git write-tree); git rm -qf $F",
		"a tag of the file": write + "git tag -a -m x kept $(git hash-object -w $F); rm $F",
		"notes":             write + "git add $F; git update-ref refs/notes/x $(git commit-tree -m x $(git write-tree)); git rm -qf $F",
		"a rename":          write + commit + "git mv $F old.txt; git commit -qm z; git rm -q old.txt; git commit -qm z",
		"only a merge": "git checkout -qb side; git commit -qm s --allow-empty; git checkout -q -; git merge -q --no-ff --no-commit side; " +
			write + commit + remove,
		"a submodule": "git init -q ../sub; (cd ../sub; " + write + commit + remove +
			"); git -c protocol.file.allow=always submodule -q add ../sub sub; git commit -qm sub",
	} {
		for file, globs := range map[string][]string{".env": nil, "customers.csv": {"**/customers.*"}} {
			t.Run(name+" "+file, func(t *testing.T) {
				t.Parallel()
				f := hiding(t, testrepo.New(t, files{"a": "1"}), globs...)
				meanwhile := f.everything(f.snap(), "F="+file+"; "+script)
				want(t, "copies that were in use show the value", strings.Contains(meanwhile, madeUp), false)
				for _, f := range []*fixture{f, hiding(t, f.user, globs...)} { // later in the session, and from the cache
					shown := f.everything(f.snap(), "true")
					want(t, "the value is shown", strings.Contains(shown, madeUp), false)
					want(t, "files are shown", strings.Contains(shown, " blob "), true)
				}
			})
		}
	}
}

func TestAnOldPasswordOfAConfigurationThatIsNowIgnoredIsRedacted(t *testing.T) {
	user := testrepo.New(t, files{"database.yml": "adapter: mysql2\npassword: sakura2019tokyo\n"})
	user.Shell("git rm -q database.yml; echo database.yml > .gitignore; git commit -qm x; echo 'password: momiji2020kyoto' > database.yml")
	for range 2 { // and from the cache
		f := hiding(t, user)
		shown := f.everything(f.snap(), "true")
		want(t, "the password is shown", strings.Contains(shown, "sakura"), false)
		want(t, "the rest is shown", strings.Contains(shown, "mysql2"), true)
	}
}

func TestEarlierSnapshotsOfAHiddenFileAreOutOfReach(t *testing.T) {
	f := newFixture(t, files{"a": "1"})
	f.user.Write(files{"data.csv": madeUp})
	earlier := f.snap()
	f = hiding(t, f.user, "data.csv")
	for _, tree := range []Tree{earlier, f.snap()} {
		shown := f.everything(tree, "true")
		want(t, "the file is shown", strings.Contains(shown, madeUp), false)
		want(t, "history is shown", strings.Contains(shown, "Start"), true)
	}
}

func TestAReusedCopyLosesAFileThatIsNowHidden(t *testing.T) {
	f := newFixture(t, files{"a": "1"})
	f.user.Write(files{"data.csv": madeUp})
	earlier := f.snap()
	c, _ := f.acquire(earlier)
	f.settled(c)
	c.Release()
	_, dir := hiding(t, f.user, "data.csv").acquire(earlier)
	wantFiles(t, "the copy", dir.Files(), files{"a": "1"})
}

func TestHistoryComesBackWhenTheHiddenFileLeavesGit(t *testing.T) {
	f := hiding(t, testrepo.New(t, files{"a": "1"}), "data.csv")
	for _, step := range []struct {
		script string
		hidden bool
	}{
		{"echo x > data.csv", false},
		{"git stash -qu", true},
		{"git commit -qm x --allow-empty", true},
		{"git stash drop -q", false},
	} {
		f.user.Shell(step.script)
		want(t, "hidden after "+step.script, f.HistoryIsHidden(t.Context()), step.hidden)
	}
}

func TestALargeHistoryShowsNoDroppedStash(t *testing.T) {
	for size, hasHistory := range map[int64]bool{2 << 30: true, maxHistorySize + 1: false} {
		f := hiding(t, testrepo.New(t, files{"a": "1"}))
		f.user.Shell("echo DB_PASSWORD=" + madeUp + " >.env; git stash -qu; git stash drop -q; touch .git/objects/pack/large.pack")
		ok(t, os.Truncate(f.user.Path(".git/objects/pack/large.pack"), size))
		shown := f.everything(f.snap(), "true")
		want(t, "the value is shown", strings.Contains(shown, madeUp), false)
		want(t, "history is shown", strings.Contains(shown, "Start"), hasHistory)
	}
}

func TestGitKeepsWorkingAsTheHistoryGrows(t *testing.T) {
	f := newFixture(t, files{"a": "0\n"})
	f.user.Shell("git tag -a -m v1 v1")
	for range 20 { // past the number of packs at which they are merged
		f.user.Shell("echo x >> a; git commit -qam more")
		ok(t, f.LearnHistory(t.Context()))
	}
	_, dir := f.acquire(f.snap())
	const line = "git describe $H; git blame $H a; git log -p $H"
	want(t, "git's answers", dir.Shell("git fsck --no-dangling; H=HEAD~; "+line), f.user.Shell("H=HEAD; "+line))
}

func TestOnlyAPartialCloneThatLacksTreesGivesCopiesNoHistory(t *testing.T) {
	for filter, tt := range map[string]struct {
		hidden  bool
		commits string
	}{"tree:0": {true, "1"}, "blob:none": {false, "3"}} {
		origin := testrepo.New(t, files{"d/a": "1\n"})
		origin.Shell("echo 2 > d/a; git commit -qam x; git config uploadpack.allowFilter true")
		origin.Shell("git clone -q --filter=" + filter + " file://$PWD ../partial")
		f := open(t, origin.At("../partial"))
		want(t, filter+" hides the history", f.HistoryIsHidden(t.Context()), tt.hidden)
		_, dir := f.acquire("")
		wantFiles(t, "the copy", dir.Files(), files{"d/a": "2\n"})
		want(t, "its commits", dir.Git("rev-list", "--count", "HEAD"), tt.commits)
		f.commit(f.land("echo 3 > d/a"))
		want(t, "the commit", f.user.Git("show", "HEAD:d/a"), "3")
	}
}

func TestAPartialCloneShowsWhatItHasFetchedSince(t *testing.T) {
	origin := testrepo.New(t, files{"a": "1\n", ".env": "DB_PASSWORD=" + madeUp})
	origin.Shell("git branch old; git rm -q .env; echo 2 > a; git commit -qam x; git config uploadpack.allowFilter true")
	origin.Shell("git clone -q --filter=blob:none file://$PWD ../partial")
	f := open(t, origin.At("../partial"))
	ok(t, f.LearnHistory(t.Context()))
	f.user.Shell("git checkout -q old; echo 3 >> a; rm .env")
	c, err := f.AcquireMirror(t.Context(), f.snap())
	ok(t, err)
	defer c.Release()
	diff := f.user.At(c.Dir()).Git("diff")
	want(t, "the diff", diff, f.user.Git("diff"))
	want(t, "the value is shown", strings.Contains(f.Secrets().Redact(diff), madeUp), false)
}

func TestHideMatchesHoweverAPathIsSpelled(t *testing.T) {
	user := testrepo.New(t, files{"a": "1"})
	user.Write(files{"customers/list.csv": "", "テ\u3099ータ/x": "", "link": testrepo.Link("customers"), "app/[id]/x": ""})
	ok(t, os.Symlink(user.Dir, user.Home+"/short"))
	for glob, hidden := range map[string]string{
		user.Dir[1:] + "/customers":          "customers/list.csv", // as /ABS/customers/ is read
		user.Dir[1:] + "/customers/*.csv":    "customers/list.csv",
		user.Dir[1:] + "/*/list.csv":         "customers/list.csv",
		user.Dir + "/Customers":              "customers/list.csv",
		user.Home + "/short/customers":       "customers/list.csv", // as ~/short/customers is read
		user.Home[1:] + "/short/customers/*": "customers/list.csv",
		"app/[id]":                           "app/[id]/x",
		"**/link":                            "customers/list.csv",
		"link/*.csv":                         "customers/list.csv",
		"**/データ":                             "テ\u3099ータ/x",
	} {
		f := hiding(t, user, glob)
		content := f.content(f.snap())
		_, shown := content[hidden]
		want(t, hidden+" is shown despite "+glob, shown, false)
		want(t, "a, with "+glob, content["a"], "1")
		wantPaths(t, "unmatched", f.UnmatchedPatterns())
	}
	f := hiding(t, user, "**/customers", "**/*.csv", "**/custmers", "bin", "/no/such/place")
	wantPaths(t, "unmatched", f.UnmatchedPatterns(), "no file matches custmers in hide; check its spelling",
		"no file matches bin in hide; check its spelling", "no file matches /no/such/place in hide; check its spelling")
	wantPaths(t, "hidden outside", secret.Outside(f.Withheld().Hidden))
}

func TestHideCoversAWorktreeInsideTheCheckout(t *testing.T) {
	user := testrepo.New(t, files{".gitignore": "trees/\n", "docs/deal.md": "x"})
	user.Shell("git worktree add -q trees/ignored; git worktree add -q beside")
	f := hiding(t, user, "docs/deal.md")
	c, dir := f.acquire(f.snap())
	wantPaths(t, "shown directories", c.View().Ignored)
	for _, name := range []string{"trees/ignored/docs/deal.md", "beside/docs/deal.md"} {
		want(t, name+" is refused", f.Withheld().Refuses(name), true)
		want(t, name+" is in the copy", dir.Exists(name), false)
	}
}

func TestATrackedSecretThatIsEditedDuringARunIsLearned(t *testing.T) {
	f := hiding(t, testrepo.New(t, files{".env": "A=1"}))
	f.user.Write(files{".env": "DB_PASSWORD=" + madeUp})
	c, err := f.AcquireMirror(t.Context(), f.snap())
	ok(t, err)
	c.Release()
	want(t, "the value", f.Secrets().Redact(madeUp), secret.Placeholder)
}

func TestLandingAndUndoKeepExtendedAttributes(t *testing.T) {
	f := newFixture(t, files{"a": "1\n"})
	if err := unix.Setxattr(f.user.Path("a"), "user.tag", []byte("red"), 0); err != nil {
		t.Skip("this file system has none:", err)
	}
	ok(t, os.Chmod(f.user.Path("a"), 0o444))
	span := f.land("rm -f a; echo 2 > a")
	for range 2 {
		value := make([]byte, 8)
		n, err := unix.Getxattr(f.user.Path("a"), "user.tag", value)
		ok(t, err)
		want(t, "the attribute", string(value[:n]), "red")
		ok(t, f.Land(t.Context(), span.To, span.From))
		span = Span{From: span.To, To: span.From}
	}
}
