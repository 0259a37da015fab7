package workspace

import (
	"maps"
	"os"
	"path/filepath"
	"testing"
	"time"

	"bungyo/internal/testkit/testrepo"
)

func TestASpareCloneHoldsJustWhatAFreshOneWould(t *testing.T) {
	t.Parallel()
	files := testrepo.Files{"same.txt": "same\n", "a.txt": "old\n", "b.txt": "b\n", ".gitignore": "*.log\n"}
	for name, tt := range map[string]struct {
		inClone, inCheckout string
		changes             testrepo.Files
		reused              bool
	}{
		"nothing has happened":  {reused: true},
		"a hook has left files": {inClone: "echo x >a.txt; rm b.txt; echo x >stray.txt; echo x >stray.log; git init -q deep", reused: true},
		"HEAD has moved":        {inCheckout: "echo mine >a.txt; git commit -qam Mine", changes: testrepo.Files{"a.txt": "mine\n"}, reused: true},
		"a commit has other attributes": {
			inCheckout: "echo 'same.txt eol=crlf' >.gitattributes; git add .gitattributes; git commit -qm CRLF",
			changes:    testrepo.Files{"same.txt": "same\r\n", ".gitattributes": "same.txt eol=crlf\n"},
		},
		"the user has other attributes": {
			inCheckout: `dir=${XDG_CONFIG_HOME:-$HOME/.config}/git; mkdir -p "$dir"; echo 'same.txt eol=crlf' >"$dir/attributes"`,
			changes:    testrepo.Files{"same.txt": "same\r\n"},
		},
		"the last run's commit is pruned": {inCheckout: "git branch -qD first; git reflog expire --expire=now --all; git gc -q --prune=now", reused: true},
		"its index is damaged":            {inClone: "echo damaged >.git/index"},
		"git converts otherwise": {
			inCheckout: "mkdir -p .git/info; echo 'same.txt eol=crlf' >.git/info/attributes", changes: testrepo.Files{"same.txt": "same\r\n"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			ctx, user := t.Context(), testrepo.New(t, files)
			must := func(err error) {
				t.Helper()
				if err != nil {
					t.Fatal(err)
				}
			}
			onBranch := func(name string) (*Repo, Tree, stamp) {
				r, err := open(t, user).OnBranch(ctx, Branch{Name: name}, user.Env, func(Branch) error { return nil })
				must(err)
				t.Cleanup(r.Close)
				tree, err := r.Snapshot(ctx)
				must(err)
				return r, tree, stampAt(filepath.Join(r.Dir(), "same.txt"))
			}
			first, from, before := onBranch("first")
			to, err := first.Filled(ctx, from, []string{"a.txt", "new.txt"}, "first\n")
			must(err)
			must(first.LandCommit(ctx, Span{From: from, To: to}, "Change a"))
			user.At(first.Dir()).Shell(tt.inClone)
			first.Close()
			user.Shell(tt.inCheckout)

			second, tree, after := onBranch("second")
			want := maps.Clone(files)
			maps.Copy(want, tt.changes)
			if got := user.At(second.Dir()).Files(); !maps.Equal(got, want) {
				t.Errorf("the clone has %q, want %q", got, want)
			}
			if _, fresh, _ := onBranch("beside"); tree != fresh {
				t.Errorf("its snapshot is %s, and that of a fresh clone %s", tree, fresh)
			}
			if _, err := os.Stat(filepath.Join(second.gitDir, "refs/heads/first")); err == nil {
				t.Error("it still has the last run's own ref")
			}
			if reused := before == after; reused != tt.reused {
				t.Errorf("an unchanged file was reused: %v, want %v", reused, tt.reused)
			}
		})
	}
}

func TestOnABranchTheUsersBuildOfOtherContentsLooksOutdated(t *testing.T) {
	t.Parallel()
	const build = "cp a.c a.o"
	for name, tt := range map[string]struct{ beforeRuns, betweenRuns string }{
		"edited, and built later":       {"echo mine >a.c", build},
		"edited, and assumed unchanged": {"git update-index --assume-unchanged a.c; echo mine >a.c", build},
		"edited, and marked as skipped": {"git update-index --skip-worktree a.c; echo mine >a.c", build},
		"edited, built, and taken back": {"true", "echo mine >a.c; " + build + "; git checkout -q a.c"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := newFixture(t, files{"a.c": "committed\n", ".gitignore": "*.o\n"})
			// run returns when the copy's source was written.
			run := func(branch string) time.Time {
				on := f.onBranch(branch)
				defer on.Close()
				c, _ := on.acquire("")
				defer c.Release()
				time.Sleep(3 * FileClockTick) // so that its stamp is trusted
				on.snap(c)
				return stat(t, filepath.Join(c.Dir(), "a.c")).ModTime()
			}
			f.user.Shell(tt.beforeRuns)
			run("first")
			f.user.Shell(tt.betweenRuns)
			built := stat(t, filepath.Join(f.user.Dir, "a.o")).ModTime()
			want(t, "the source looks older than the user's build", run("second").Before(built), false)
		})
	}
}

func TestANewCloneLeavesTheFilesOfAReusedCopyInPlace(t *testing.T) {
	t.Parallel()
	f := newFixture(t, files{"a.c": "committed\n"})
	// written returns when the copy's source was written. The clone stays open, so the next one is no spare.
	written := func(branch string) time.Time {
		on := f.onBranch(branch)
		t.Cleanup(on.Close)
		c, _ := on.acquire("")
		defer c.Release()
		time.Sleep(3 * FileClockTick) // so that its stamp is trusted
		on.snap(c)
		return stat(t, filepath.Join(c.Dir(), "a.c")).ModTime()
	}
	want(t, "the file's time", written("first"), written("second"))
}
