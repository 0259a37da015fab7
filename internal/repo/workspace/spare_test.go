package workspace

import (
	"maps"
	"os"
	"path/filepath"
	"testing"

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
