package workspace

import (
	"strings"
	"testing"

	"bungyo/internal/testkit/testrepo"
)

func TestAFinishedRequestIsKnownByItsBranch(t *testing.T) {
	t.Parallel()
	for name, tt := range map[string]struct{ meanwhile, commits string }{
		"untouched": {"true", "1"},
		"pushed":    {"git update-ref refs/remotes/origin/job job", "2"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			ctx, user := t.Context(), testrepo.New(t, testrepo.Files{"a.txt": "old\n"})
			must := func(err error) {
				t.Helper()
				if err != nil {
					t.Fatal(err)
				}
			}
			r, err := open(t, user).OnBranch(ctx, Branch{Name: "job", Trailer: "Item: 7"}, user.Env, func(Branch) error { return nil })
			must(err)
			defer r.Close()
			must(r.MarkFinished(ctx))
			if got := user.Git("branch", "--list", "job"); got != "" {
				t.Errorf("with nothing landed there is the branch %q", got)
			}
			from, err := r.Snapshot(ctx)
			must(err)
			to, err := r.store.edit(ctx, from, 1, func(e editor) error { return e.put("a.txt", modeFile, []byte("new\n")) })
			must(err)
			must(r.LandCommit(ctx, Span{From: from, To: to}, "Change a\n\n"+FinishedTrailer))
			trailers := func() string { return strings.TrimSpace(user.Git("log", "-1", "--format=%(trailers)", "job")) }
			if got := trailers(); got != "Item: 7" {
				t.Errorf("half-way the trailers are %q, want only the item", got)
			}
			user.Shell(tt.meanwhile)
			must(r.MarkFinished(ctx))
			must(r.MarkFinished(ctx))
			if got, want := trailers(), "Item: 7\n"+FinishedTrailer; got != want {
				t.Errorf("the trailers are %q, want %q", got, want)
			}
			if got := strings.TrimSpace(user.Git("rev-list", "--count", "main..job")); got != tt.commits {
				t.Errorf("the branch has %s commits, want %s", got, tt.commits)
			}
			_, err = r.Undo(ctx, from, to)
			must(err)
			if got := user.Git("log", "-1", "--format=%B", "--ignore-missing", "job", "--"); strings.Contains(got, FinishedTrailer) {
				t.Errorf("after an undo the tip still says that it is finished:\n%s", got)
			}
		})
	}
}
