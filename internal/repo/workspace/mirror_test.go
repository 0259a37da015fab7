package workspace

import (
	"context"
	"strings"
	"testing"

	"bungyo/internal/testkit/testrepo"
)

// twoBranches is a clone on a branch that conflicts with main in the file a.
func twoBranches(t *testing.T) *testrepo.Repo {
	origin := testrepo.New(t, files{"a": "1\n", "b": "1\n"})
	origin.Shell("git tag -am v1 v1; git clone -q . ../clone")
	user := origin.At("../clone")
	user.Shell("echo main >a; git commit -qam Main; git checkout -qb topic origin/main; echo topic >a; git commit -qam Topic")
	return user
}

func (f *fixture) mirror() *testrepo.Repo {
	f.t.Helper()
	c, err := f.AcquireMirror(f.t.Context(), f.snap())
	ok(f.t, err)
	f.t.Cleanup(c.Release)
	return f.user.At(c.Dir())
}

func TestGitInAMirrorAnswersAsInTheCheckout(t *testing.T) {
	const questions = `set +e; exec 2>&1; git status; git diff; git diff --cached; git branch -avv; git tag; git stash list; git remote -v
		git log --all --oneline --decorate; git describe --always --dirty; git ls-files -u; git reflog; git bisect log; true`
	for name, state := range map[string]string{
		"edits":            "echo s >b; git stash -q; echo staged >>a; git add a; echo unstaged >>a; touch new .env; git rm -q b",
		"detached":         "git checkout -q v1",
		"unborn":           "git checkout -q --orphan fresh",
		"merge":            "git merge main || true",
		"rebase":           "git rebase main || true",
		"rebase by apply":  "git rebase --apply main || true",
		"cherry-pick":      "git cherry-pick main || true",
		"bisect":           "git commit -q --allow-empty -m 3; git commit -q --allow-empty -m 4; git bisect start HEAD v1",
		"split index":      "git update-index --split-index; echo 2 >b; git add b",
		"own ignore rules": "mkdir -p ~/.config/git; echo x >~/.config/git/ignore; echo y >>.git/info/exclude; touch x y z",
		"line endings":     "git config core.autocrlf true; rm a b; git checkout -q .",
		"sparse":           "mkdir in out; touch in/x out/x; git add .; git commit -qm Dirs; git sparse-checkout set in",
		"filter": `git config filter.up.clean 'tr a-z A-Z'; git config filter.up.required true; echo '*.up filter=up' >.gitattributes
			echo text >x.up; touch -t 202001010000 x.up; git add .; git commit -qm Filter`,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			user := twoBranches(t)
			user.Shell(state)
			before := gitState(t, user)
			copied := open(t, user).mirror()
			wantFiles(t, "the user's .git", gitState(t, user), before)
			want(t, "git's answers", copied.Shell(questions), user.Shell(questions))
		})
	}
}

func TestMirrorOfALinkedWorktree(t *testing.T) {
	user := twoBranches(t)
	user.Shell("git worktree add -q ../linked main; cd ../linked; git merge topic || true")
	linked := user.At("../linked")
	want(t, "status", open(t, linked).mirror().Git("status"), linked.Git("status"))
}

func TestBisectingAndFinishingARebaseInAMirrorLeaveTheUserAlone(t *testing.T) {
	user := twoBranches(t)
	user.Shell("for n in 1 2 3 4 5; do echo $n >b; git commit -qam Step$n --allow-empty; done; echo dirty >>a")
	f := open(t, user)
	found := f.mirror().Shell("git stash -q; git bisect start HEAD v1; git bisect run grep -q '[12]' b")
	want(t, "bisect found the commit", strings.Contains(found, "first bad commit") && strings.Contains(found, "    Step3"), true)

	user.Shell("git checkout -q .; git rebase main || true")
	position := f.Position(t.Context())
	const finish = "echo both >a; git add a; GIT_EDITOR=true git rebase --continue >/dev/null; git branch --show-current"
	want(t, "the branch after the rebase", f.mirror().Shell(finish), "topic")
	want(t, "the user's position", f.Position(t.Context()), position)
}

func TestMirrorHoldsNoCredentials(t *testing.T) {
	user := twoBranches(t)
	user.Shell(`git remote add a https://me:hunter2@example.com/a.git; git remote add b 'https://example.com/b?token=hunter2'
		git remote add c 'ext::helper hunter2'; git config branch.topic.remote https://hunter2@example.com/d
		git config http.extraheader 'Authorization: hunter2'; git config url.https://hunter2@example.com/.insteadOf x:
		git config credential.helper '!echo hunter2'; git config filter.x.clean 'encrypt hunter2'
		GIT_REFLOG_ACTION='pull https://me:hunter2@example.com/e' git reset -q v1`)
	copied := open(t, user).mirror()
	want(t, "files with the password", copied.Shell("grep -rl hunter2 .git || true"), "")
	want(t, "a remote", copied.Git("remote", "get-url", "a"), "https://example.com/a.git")
}

func TestCopyForWorkHasTheUsersBranchesAndFollowsItsBase(t *testing.T) {
	user := twoBranches(t)
	user.Shell("git branch bungyo/x; git branch bungyo-work")
	f := open(t, user)
	c, dir := f.acquire(f.snap())
	want(t, "the diff from a remote ref", dir.Git("diff", "--name-only", "origin/HEAD"), "a")
	want(t, "the user's branch", dir.Git("rev-parse", "bungyo-work"), user.Git("rev-parse", "HEAD"))
	user.Shell("echo 2 >b")
	ok(t, c.SetBase(t.Context(), f.snap()))
	ok(t, c.MoveTo(t.Context(), f.snap()))
	want(t, "the diff on a new base", dir.Shell("echo work >a; git diff --name-only"), "a")
}

func TestDescribe(t *testing.T) {
	user := twoBranches(t)
	user.Shell("git merge main || true; echo 2 >b; git add b; echo 3 >b; touch new")
	line := open(t, user).Describe(t.Context())
	want(t, line, strings.HasPrefix(line, "The checkout is on branch topic with a merge in progress"), true)
}

func TestTheCheckoutsLine(t *testing.T) {
	for _, tt := range []struct{ setup, want string }{
		{"true", "; nothing is uncommitted."},
		{"echo 2 | tee a b c; git add a c; echo 3 >c; touch new", "; git status: M. a, .M b, MM c, ?? new."},
		{"mkdir private; touch private/x", "; nothing is uncommitted."},
		{"touch 1 2 3 4 5 6 7 8 9", "; git status: ?? 1, ?? 2, ?? 3, ?? 4, ?? 5, ?? 6, ?? 7, ?? 8 and 1 more."},
		{"git branch old; git branch -qu old; git commit -q --allow-empty -m More", ", tracking old [ahead 1]; nothing is uncommitted."},
	} {
		t.Run(tt.setup, func(t *testing.T) {
			t.Parallel()
			f := newFixture(t, files{"a": "1\n", "b": "1\n", "c": "1\n"})
			f.Withheld().Hidden = []string{"private"}
			f.user.Shell(tt.setup)
			ctx, cancel := context.WithCancel(t.Context())
			want(t, "the line", f.describeUntil(ctx), "The checkout is on branch main"+tt.want)
			cancel()
			want(t, "without a status", f.describeUntil(ctx), "The checkout is on branch main.")
		})
	}
}

func TestDeparture(t *testing.T) {
	for _, tt := range []struct{ before, since, want string }{
		{"", "git commit -q --allow-empty -m More", ""},
		{"", "git commit -q --amend -m Other", ""},
		{"", "git rebase -q -X theirs main", ""},
		{"", "git checkout -q main; git checkout -q topic", ""},
		{"echo 2 >b", "git stash -q; git stash pop -q", ""},
		{"echo 2 >b; git stash -q; echo 3 >b; git stash -q", "git stash pop -q", ""},
		{"git checkout -q --detach", "git commit -q --allow-empty -m More", ""},
		{"git merge main || true", "git commit -qam Merged", ""},
		{"", "git checkout -q main", "is now on branch main"},
		{"", "git checkout -qb other", "is now on branch other"},
		{"", "git checkout -q --detach", "is now detached"},
		{"git checkout -q --detach", "git checkout -q --detach main", "is now detached"},
		{"", "git merge main || true", "now on branch topic with a merge in progress"},
		{"git merge main || true", "git merge --abort", "was on branch topic with a merge"},
		{"git rebase main || true", "git rebase --abort", "with a rebase"},
		{"", "git reset -q --hard v1", "has been reset"},
		{"echo 2 >b", "git stash -q", "stashed"},
		{"echo 2 >b; git stash -q; echo 3 >b", "git stash -q", "stashed"},
	} {
		t.Run(tt.since, func(t *testing.T) {
			t.Parallel()
			f := open(t, twoBranches(t))
			f.user.Shell(tt.before)
			meant := f.Position(t.Context())
			f.user.Shell(tt.since)
			got := f.Departure(t.Context(), meant, f.Position(t.Context()))
			if !strings.Contains(got, tt.want) || (got == "") != (tt.want == "") {
				t.Errorf("Departure = %q, want %q", got, tt.want)
			}
		})
	}
}
