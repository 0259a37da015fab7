package history

import (
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"bungyo/internal/testkit/testrepo"
)

func TestExportHoldsOneTreeAndItsSubmodules(t *testing.T) {
	for _, format := range []string{"sha1", "sha256"} {
		t.Run(format, func(t *testing.T) {
			r := testrepo.New(t, testrepo.Files{"run.sh": "#!/bin/sh\n", "link": testrepo.Link("run.sh")}, "--object-format="+format)
			r.Shell("git init -q --object-format=" + format + " lib")
			r.At("lib").Commit("Early", testrepo.Files{"lib.txt": "early"})
			base := r.Commit("Add the library", nil)
			r.At("lib").Commit("Later", testrepo.Files{"lib.txt": "later"})
			r.Commit("Later", testrepo.Files{"run.sh": "later"})
			r.Git("gc", "-q")

			made := r.At(filepath.Join(r.Home, "made"))
			if err := (Repo{r.Dir, r.Env}).Export(t.Context(), base, made.Dir); err != nil {
				t.Fatal(err)
			}
			if want := (testrepo.Files{"run.sh": "#!/bin/sh\n", "link": testrepo.Link("run.sh"), "lib/lib.txt": "early"}); !maps.Equal(
				made.Files(),
				want,
			) {
				t.Errorf("it holds %v, want %v", made.Files(), want)
			}
			all := made.Shell("git cat-file --batch-all-objects --batch; git -C lib cat-file --batch-all-objects --batch")
			if strings.Contains(strings.ToLower(all), "later") {
				t.Errorf("its objects hold later history: %q", all)
			}
			if count := made.Git("rev-list", "--all", "--count"); count != "1" {
				t.Errorf("it has %s commits, want 1", count)
			}
			for _, path := range []string{".git/logs", ".git/objects/info/alternates"} {
				if made.Exists(path) {
					t.Errorf("it has %s", path)
				}
			}
			if remotes := made.Git("remote"); remotes != "" {
				t.Errorf("it has the remotes %q", remotes)
			}
		})
	}
}

func TestPlacesFollowsWorkTreesAndLocalOrigins(t *testing.T) {
	origin := testrepo.New(t, testrepo.Files{"a": "a"})
	clone, tree := filepath.Join(origin.Home, "clone"), filepath.Join(origin.Home, "tree")
	origin.Git("clone", "-q", "--shared", origin.Dir, clone)
	origin.At(clone).Git("worktree", "add", "-q", tree)
	origin.At(clone).Git("remote", "add", "far", "https://example.com/far.git")
	got, err := Repo{tree, origin.Env}.Places(t.Context())
	if want := []string{clone, clone + "/.git", tree, origin.Dir}; err != nil || !slices.Equal(got, want) {
		t.Errorf("got %q, %v; want %q", got, err, want)
	}
}

// Grading that was killed undoes its replay in the files alone, and replays again.
func TestReplayAddsAndDeletesFilesEveryTime(t *testing.T) {
	before := testrepo.Files{"old_test.go": "old", "a.go": "1"}
	r := testrepo.New(t, before)
	repo, made := Repo{r.Dir, r.Env}, r.At(filepath.Join(r.Home, "made"))
	if err := repo.Export(t.Context(), "HEAD", made.Dir); err != nil {
		t.Fatal(err)
	}
	r.Git("rm", "-q", "old_test.go")
	after := testrepo.Files{"new_test.go": "new", "a.go": "2"}
	commit := r.Commit("Change it", after)
	for range 2 {
		if err := repo.Replay(t.Context(), commit, made.Dir); err != nil || !maps.Equal(made.Files(), after) {
			t.Fatalf("it holds %v, %v; want %v", made.Files(), err, after)
		}
		made.Write(before)
	}
}
