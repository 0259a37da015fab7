package command

import (
	"strings"
	"testing"
)

var riskyForms = []string{
	"push --force", "push origin main -f", "push -uf origin a", "push --force-with-lease", "push --force-w=a:b", "push --forc",
	"push origin +main", "push origin :main", "push origin '+refs/heads/*'", "push --mirror", "push --mi", "push -d origin a",
	"push --del origin a", "push --prune origin", "push --receive-pack=x", "push --exec x", "push -o -- --force",
	"push {--force,origin}", `push --for\ce`, "push origin *", "push ../other.git", "push git@example.com:a/b",
	"push https://example.com/a", "push --repo=other", "push ~/other", "push alias:path main", "push -u alias:path", "push -o x alias:path",
	"push -- alias:path", "push sub/other main", "push other.git", "fetch --depth 1 alias:path", "pull --rebase alias:path main",
	"push origin 0000000000000000000000000000000000000000:main", "push -n --no-dry-run",
	"fetch origin +a:a", "fetch -f origin a:a", "fetch --upload-pack=x", "fetch --prune-tags", "pull --force", "pull -s x",
	"reset --hard", "reset -q --har HEAD~1", "reset --merge", "reset --keep a",
	"checkout -- .", "checkout .", "checkout a.txt", "checkout HEAD src", "checkout main -- src", "checkout -f", "checkout -qf main",
	"checkout -B main", "checkout -p", "checkout --theirs src", "checkout '*'", "checkout :/", "checkout --pathspec-from-file=f",
	"switch -f main", "switch --discard main", "switch -C main", "clean -fdx", "clean -n -f", "clean -n --no-dry", "clean --force",
	"stash drop", "stash clear", "stash dro?", "branch -D a", "branch -d -f a", "branch -df a", "branch -M a b", "branch --forc a",
	"tag -d v1", "tag -f v1", "commit --amend", "commit -m x --am", "commit -m x *", "commit --am*",
	"rebase --exec x main", "rebase -x x", "rebase -ix x", "rebase --skip", "merge --abort", "cherry-pick --abort",
	"rm -rf src", "mv -f a b", "worktree remove a", "reflog expire --all", "submodule foreach x", "bisect run x",
	"grep -Ox a", "diff --output=a.txt", "log --output a.txt", "clone -u x a", "clone -c a=b c", "ls-remote --upload-pack=x .",
	"gc --prune=now", "difftool -x x", "archive --exec=x", "remote set-url origin x", "apply -R a.patch", "remote add x ../x",
}

func TestARiskyFormAsksUnlessTheEntryNamesIt(t *testing.T) {
	for _, form := range riskyForms {
		subcommand := strings.Fields(form)[0]
		for _, git := range []string{"git", "/usr/bin/git", "git -C sub", "git --no-pager -c a=b", "git --git-dir push", "sudo git"} {
			for _, entry := range []string{git, git + " " + subcommand} {
				if covers(git+" "+form, entry) {
					t.Errorf("%q covers %q", entry, git+" "+form)
				}
			}
		}
		if covers("git -C sub --no-pager "+form, "git") {
			t.Errorf("git covers %q after its own options", form)
		}
		checkKept(t, "git "+form, Keep("git "+form, nil))
	}
}

func TestWhatAGitEntryCovers(t *testing.T) {
	for _, tt := range []struct {
		entry, text string
		want        bool
	}{
		{"git", "git -c core.pager=x log", false},
		{"git", "git --exec-path=x status", false},
		{"git", "git --config-env a=B status", false},
		{"git", "git -C * status", false},
		{"git", "git my-alias", false},
		{"git", "git config alias.a '!x'", false},
		{"git", "git restore .", false},
		{"git", "git clean", false},
		{"git", "git reset HEAD~3", false},
		{"git", "git rebase main", false},
		{"git", "git update-ref -d refs/heads/a", false},
		{"git", "git -C sub --no-pager log -p *.go", true},
		{"git", "git clean -n", true},
		{"git", "git stash push -u -m 'before the merge'", true},
		{"git", "git branch -d merged", true},
		{"git", "git fetch --prune", true},
		{"git push", "git push -u origin HEAD:refs/heads/fix/v1.2 --follow-tags", true},
		{"git push", "git push origin v1.2:release", true},
		{"git push", "git push -o ci.skip origin fix/a:fix/b", true},
		{"git push alias:path", "git push alias:path a:b", true},
		{"git push --force-with-lease", "git push --force-with-lease origin a", true},
		{"git push --force-with-lease", "git push --force-with-lease --force", false},
		{"git push --force", "git push --force origin :a", false},
		{"git commit", "git commit -m 'Explain --amend' --author=a --all src/*", true},
		{"git commit --amend", "git commit --amend --no-edit", true},
		{"git reset", "git reset HEAD a.txt", true},
		{"git reset --hard", "git reset --hard origin/main", true},
		{"git restore", "git restore a.txt", true},
		{"git restore --staged", "git restore --staged --worktree a.txt", false},
		{"git clean -fd", "git clean -fd build", true},
		{"git clean -fd", "git clean -fd -x", false},
		{"git rebase", "git rebase --continue", true},
		{"git lfs", "git lfs pull", true},
		{"git checkout", "git checkout -q -b release/1.x origin/main", true},
		{"git checkout", "git checkout v1.2.3", true},
		{"git checkout", "git checkout -", true},
		{"git checkout --", "git checkout -- a.txt", true},
		{"git checkout main", "git checkout main src", false},
		{"git stash drop", "git stash drop stash@{1}", true},
	} {
		if got := covers(tt.text, tt.entry); got != tt.want {
			t.Errorf("%q covers %q = %v, want %v", tt.entry, tt.text, got, tt.want)
		}
	}
}

func TestANameThatCouldBeAPathIsGivenToGitAsABranch(t *testing.T) {
	const want = `'git' 'checkout' 'docs' '--'`
	for _, entry := range []string{"git", "git checkout", "git checkout docs"} {
		if got, _ := Match("git checkout docs", []string{entry}); got != want {
			t.Errorf("under %q it runs as %s, want %s", entry, got, want)
		}
	}
}
