package workspace

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/sync/errgroup"
)

func TestParallelChangesAllLand(t *testing.T) {
	const text = "0\n1\n2\n3\n4\n5\n"
	f := newFixture(t, files{"shared": text})
	base := f.snap()
	var group errgroup.Group
	for i := range 6 {
		// A second Repo shares only the disk, like another process.
		r := []*Repo{f.Repo, open(t, f.user).Repo}[i%2]
		group.Go(func() error {
			c, err := r.Acquire(t.Context(), base)
			if err != nil {
				return err
			}
			defer c.Release()
			edit := strings.Replace(text, fmt.Sprint(i), fmt.Sprint("line ", i), 1)
			if err := os.WriteFile(filepath.Join(c.Dir(), "shared"), []byte(edit), 0o644); err != nil {
				return err
			}
			work, err := c.Snapshot(t.Context())
			for again := err == nil; again; again = errors.Is(err, ErrMoved) {
				var now, merged Tree
				if now, err = r.Snapshot(t.Context()); err == nil {
					merged, err = r.Merge(t.Context(), base, now, work)
				}
				if err == nil {
					err = r.Land(t.Context(), now, merged)
				}
			}
			return err
		})
	}
	ok(t, group.Wait())
	wantFiles(t, "checkout", f.user.Files(), files{"shared": "line 0\nline 1\nline 2\nline 3\nline 4\nline 5\n"})
}

func TestPoolIsBoundedAndPrivate(t *testing.T) {
	f := newFixture(t, files{"a": "1"})
	var copies []*Copy
	for range maxIdleCopies + 2 {
		c, _ := f.acquire(f.snap())
		copies = append(copies, c)
	}
	first := f.user.At(copies[0].Dir())
	first.Write(files{"node_modules/m/index.js": "installed"})
	for i, c := range copies {
		c.Release()
		want(t, fmt.Sprint("copy ", i, " stays"), f.user.Exists(c.slot), i < maxIdleCopies)
	}
	wantFiles(t, "an idle copy", first.Files(), files{"a": "1"})
	if _, err := copies[0].Snapshot(t.Context()); !errors.Is(err, errReleased) {
		t.Errorf("Snapshot of a released copy = %v", err)
	}
	for _, dir := range []string{f.state(""), f.store.path, filepath.Dir(copies[0].slot), copies[0].slot} {
		want(t, "permissions of "+dir, stat(t, dir).Mode().Perm(), fs.FileMode(0o700))
	}
}

func TestSweep(t *testing.T) {
	f := newFixture(t, files{"a": "1"})
	f.user.Shell("git clone -q . ../gone")
	gone := open(t, f.user.At("../gone"))
	orphan, _ := gone.acquire(gone.snap())
	fresh, _ := f.acquire(f.snap())
	unused, _ := f.acquire(f.snap())
	busy, _ := f.acquire(f.snap())
	large, _ := f.acquire(f.snap())
	large.carriedSize = maxIdleSize + 1
	for _, c := range []*Copy{orphan, unused, large} {
		c.Release()
	}
	f.user.Remove("../gone")
	age(t, copyLife+day, unused.slot, busy.slot, gone.state(rootFile), filepath.Join(f.options.CacheDir, poolsDir, "swept"))
	fresh.Release()
	for name, stays := range map[string]bool{
		fresh.Dir(): true, busy.Dir(): true, f.state(""): true,
		unused.slot: false, large.slot: false, orphan.slot: false, gone.state(""): false,
	} {
		want(t, name+" stays", f.user.Exists(name), stays)
	}
}

func TestKeptWorkOutlivesAnyAgeAndItsCheckout(t *testing.T) {
	for name, keep := range map[string]func(*fixture, Tree) error{
		"by a session":          func(f *fixture, tree Tree) error { return f.Keep("a session", tree) },
		"by an earlier version": func(f *fixture, tree Tree) error { return f.store.mark(keptRefs, tree) },
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t, files{"a": "1\n"})
			f.snap()
			work := f.tree(files{"w": "unfinished"})
			ok(t, keep(f, work))
			f.sweep()
			f.user.Shell("rm -rf .git; touch " + f.state("pruned") + "; find ~/state ~/cache -type f -exec touch -t 202001010000 {} +")
			f.sweep()
			want(t, "it was pruned", unusedFor(f.state("pruned"), day), false)
			wantFiles(t, "the work", f.content(work), files{"w": "unfinished"})
		})
	}
}

func TestPruneKeepsWhatAnyHolderKeeps(t *testing.T) {
	f := newFixture(t, files{"a": "1\n"})
	landed := f.land("echo 2 >a")
	kept, dropped := f.tree(files{"k": "kept"}), f.tree(files{"d": "dropped"})
	ok(t, f.Keep("one session", kept, landed.From, landed.To))
	ok(t, f.Keep("another", kept, dropped))
	ok(t, f.Release("another"))
	f.user.Shell("echo 3 >b")
	now := f.snap()
	f.user.Shell("find ~/state/repos/*/git/objects ~/state/repos/*/git/refs/recent -type f -exec touch -t 202001010000 {} +")
	ok(t, f.prune(t.Context(), "1.hour.ago"))

	want(t, "a snapshot whose tree had expired", f.snap(), now)
	wantFiles(t, "its files", f.content(now), f.user.Files())
	wantFiles(t, "kept", f.content(kept), files{"k": "kept"})
	_, err := f.Undo(t.Context(), landed.From, landed.To)
	ok(t, err)
	want(t, "a", f.user.Read("a"), "1\n")
	if _, err := f.store.git.run(t.Context(), "cat-file", "-e", string(dropped)); err == nil {
		t.Error("the unkept tree is still stored")
	}
	if _, err := f.Acquire(t.Context(), dropped); err == nil || !strings.Contains(err.Error(), "no longer stored") {
		t.Errorf("Acquire of a pruned tree = %v, want an error that says it is no longer stored", err)
	}
}
