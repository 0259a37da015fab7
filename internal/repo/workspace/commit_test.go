package workspace

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

func (f *fixture) commit(landed ...Span) {
	f.t.Helper()
	hash, _, err := f.Commit(f.t.Context(), landed, "#1 Change it")
	ok(f.t, err)
	want(f.t, "HEAD", f.user.Git("log", "-1", "--format=%H %an %s"), hash+" Test #1 Change it")
}

func TestCommitTakesOnlyTheLandedChanges(t *testing.T) {
	f := newFixture(t, files{"a": "1\n2\n3\n4\n5\n", "old": "o\n", "other": "1\n"})
	f.user.Shell(`printf 'staged\n2\n3\n4\n5\n' >a; echo 2 >other; git add -A; printf 'staged\n2\n3\n4\nunstaged\n' >a; echo u >untracked`)
	first := f.land(`printf 'staged\n2\nthree\n4\nunstaged\n' >a; rm old; mkdir old; echo 1 >'old/設 計'; ln -s a link`)
	second := f.land(`echo 2 >>'old/設 計'; chmod +x old/*`)
	before := f.user.Files()
	f.commit(first, second)
	want(t, "committed", f.user.Git("show", "HEAD:a", "HEAD:old/設 計", "HEAD:other", "HEAD:link"), "1\n2\nthree\n4\n5\n1\n2\n1\na")
	want(t, "staged", f.user.Git("show", ":a"), "staged\n2\nthree\n4\n5")
	want(t, "status", f.user.Git("status", "--porcelain"), "MM a\nM  other\n?? untracked")
	wantFiles(t, "files", f.user.Files(), before)
	if _, _, err := f.Commit(t.Context(), []Span{first, second}, "Again"); err == nil || !strings.Contains(err.Error(), "nothing to commit") {
		t.Errorf("a second Commit = %v, want nothing to commit", err)
	}
}

func TestUncommittedIsWhatACommitWouldHold(t *testing.T) {
	f := newFixture(t, files{"a": "1\n2\n3\n", "old": "o\n"})
	first := f.land(`printf 'first\n2\n3\n' >a; rm old; echo dropped >new`)
	f.user.Shell("echo mine >>a; echo mine >own; rm new")
	second := f.land(`printf 'second\n2\n3\nmine\n' >a`)
	span, err := f.Uncommitted(t.Context(), []Span{first, second})
	ok(t, err)
	wantFiles(t, "before", f.content(span.From), files{"a": "1\n2\n3\n", "old": "o\n", "own": "mine\n"})
	wantFiles(t, "after", f.content(span.To), files{"a": "second\n2\n3\n", "own": "mine\n"})
}

func TestAHooksFormattingReachesAFileThatGitConverts(t *testing.T) {
	f := newFixture(t, files{"a": "1\n"})
	f.user.Shell("git config core.autocrlf true; rm a; git checkout -q a; " + hook("sed s/ugly/pretty/ a >b; mv b a; git add a"))
	f.commit(f.land(`printf 'ugly\r\n' >>a`))
	want(t, "committed", f.user.Git("show", "HEAD:a"), "1\npretty")
	want(t, "on disk", f.user.Read("a"), "1\r\npretty\r\n")
}

func hook(line string) string {
	return `mkdir .git/hooks; printf '#!/bin/sh\n` + line + `' >.git/hooks/pre-commit; chmod +x .git/hooks/*`
}

func TestCommitFollowsTheUsersConfiguration(t *testing.T) {
	for _, tt := range []struct{ name, setup, want string }{
		{"no commit yet", `rm -rf .git a; git init -q`, "new\r\n"},
		{"autocrlf", "git config core.autocrlf true; rm a; git checkout -q a", "1\nnew\n"},
		{"committed with CRLF before autocrlf", `printf '1\r\n' >a; git commit -qam CRLF; git config core.autocrlf true`, "1\r\nnew\r\n"},
		{"clean filter", "echo 'a filter=up' >.gitattributes; git config filter.up.clean 'tr a-z A-Z'; git add -A; git commit -qm Up", "1\nNEW\r\n"},
		{"sparse index", "mkdir d; touch d/x; git add d; git commit -qm D; git sparse-checkout init --cone --sparse-index", "1\nnew\r\n"},
		{"split index", "git config core.splitIndex true; git update-index --split-index", "1\nnew\r\n"},
		{"hook that reformats", hook("echo cleanUp >a; git add a"), "cleanUp\n"},
	} {
		t.Run(tt.name, func(t *testing.T) {
			t.Parallel()
			f := newFixture(t, files{"a": "1\n"})
			f.user.Shell(tt.setup)
			f.commit(f.land(`printf 'new\r\n' >>a`))
			want(t, "committed", f.user.Git("cat-file", "blob", "HEAD:a")+"\n", tt.want)
			want(t, "status", f.user.Git("status", "--porcelain"), "")
		})
	}
}

func TestCommitRefuses(t *testing.T) {
	for _, tt := range []struct{ name, setup, change, want string }{
		{"the user's edit of the same line", "echo mine >a", "echo 2 >a", "conflicting edits in a"},
		{"the user's untracked file", "echo mine >b", "echo 2 >>b", "conflicting edits in b"},
		{"a failing hook", hook("echo lint failed; exit 1"), "echo 2 >a", "lint failed"},
		{"a hook that adds a file", hook("echo 1 >made; git add -A"), "echo 2 >a", "a git hook added changes to made"},
		{
			"a hook that reaches into the checkout", "seq 5 >>a; git commit -qam More; echo mine >>a; " + hook(`cd '"$PWD"'; git add a`),
			"sed -i.bak 1s/1/2/ a; rm a.bak", "a git hook added another version of a",
		},
		{"a signature that fails", "git config commit.gpgSign true; git config gpg.program false", "echo 2 >a", "sign"},
		{
			"an unresolved conflict", "echo 2 >c; git add c; git commit -qm C; echo 3 >c; git stash -q; echo 4 >c; git commit -qam D; git stash pop || true",
			"echo 2 >a", "c has an unresolved conflict",
		},
		{"a merge in progress", "git rev-parse HEAD >.git/MERGE_HEAD", "echo 2 >a", "merge is in progress"},
		{"a nested repository", "git init -q n; touch n/x", "echo 2 >n/x", "repository in n"},
	} {
		t.Run(tt.name, func(t *testing.T) {
			t.Parallel()
			f := newFixture(t, files{"a": "1\n"})
			f.user.Shell(tt.setup)
			landed := f.land(tt.change)
			const state = "git rev-parse HEAD; git ls-files --stage; git diff; git status --porcelain"
			before := f.user.Shell(state)
			if _, _, err := f.Commit(t.Context(), []Span{landed}, "Change"); err == nil || !strings.Contains(err.Error(), tt.want) {
				t.Errorf("Commit = %v, want %q", err, tt.want)
			}
			want(t, "HEAD and index", f.user.Shell(state), before)
		})
	}
}

func TestCommitTakesOnlyWhatIsLeftInTheFiles(t *testing.T) {
	const old, changed = "1\n2\n3\n4\n5\n6\n", "one\n2\n3\n4\n5\nsix\nseven\n"
	for _, tt := range []struct{ name, since, a, b, refusal string }{
		{name: "a file checked out", since: "git checkout a", a: old, b: "x\ny\nz\n"},
		{name: "a new file deleted", since: "rm b", a: changed},
		{name: "a hunk taken back", since: `printf 'one\n2\n3\n4\n5\n6\n' >a`, a: "one\n2\n3\n4\n5\n6\n", b: "x\ny\nz\n"},
		{
			name:  "a line cut from a hunk and from a new file, beside an edit",
			since: `printf 'one\n2\nmine\n4\n5\nsix\n' >a; printf 'x\nz\n' >b`, a: "one\n2\n3\n4\n5\nsix\n", b: "x\nz\n",
		},
		{name: "lines added to it", since: `echo mine >>a; printf 'x\nmine\ny\nz\n' >b`, a: changed, b: "x\ny\nz\n"},
		{name: "stashed and back", since: "git stash -qu; git stash pop -q", a: changed, b: "x\ny\nz\n"},
		{name: "committed and reset", since: "git add .; git commit -qm Mine; git reset -q HEAD~", a: changed, b: "x\ny\nz\n"},
		{name: "half committed, then rewritten", since: "git commit -qam Mine; echo other >a", a: changed, b: "x\ny\nz\n"},
		{name: "rewritten and committed", since: "echo other >a; git commit -qam Mine", a: "other\n", b: "x\ny\nz\n"},
		{name: "all thrown away", since: "git checkout .; git clean -qf", refusal: "no longer in your files"},
		{name: "a line rewritten", since: `printf 'x\nmine\nz\n' >b`, refusal: "rewritten some of its lines (conflicting edits in b)"},
	} {
		t.Run(tt.name, func(t *testing.T) {
			t.Parallel()
			f := newFixture(t, files{"a": old})
			landed := f.land(`printf '` + changed + `' >a; printf 'x\ny\nz\n' >b`)
			f.user.Shell(tt.since)
			before := f.user.Files()
			_, _, err := f.Commit(t.Context(), []Span{landed}, "Change")
			wantFiles(t, "files", f.user.Files(), before)
			if tt.refusal != "" {
				if err == nil || !strings.Contains(err.Error(), tt.refusal) {
					t.Errorf("Commit = %v, want %q", err, tt.refusal)
				}
				return
			}
			ok(t, err)
			want(t, "committed", f.user.Shell("git show HEAD:a; git show HEAD:b 2>/dev/null || true; echo end"), tt.a+tt.b+"end")
			want(t, "staged", f.user.Git("diff", "--cached"), "")
		})
	}
}

func TestSurveySeesThroughLaterChanges(t *testing.T) {
	for _, tt := range []struct{ name, setup, since, want string }{
		{"as they landed", "", "", "whole, whole"},
		{"both committed", "", "git commit -qam Mine", "whole committed, whole committed"},
		{"committed with other line endings", "git config core.autocrlf input", "git commit -qam Mine", "whole committed, whole committed"},
		{"both thrown away", "", "git checkout a", "gone, gone"},
		{"the later taken back", "", `printf '1\nA\r\n' >a`, "whole, gone"},
		{"on another branch", "", "git checkout -qb work; git commit -qam Mine; git checkout -q main", "gone, gone"},
	} {
		t.Run(tt.name, func(t *testing.T) {
			t.Parallel()
			f := newFixture(t, files{"a": "1\n"})
			f.user.Shell(tt.setup)
			landed := []Span{f.land(`printf 'A\r\n' >>a`), f.land(`printf '1\nB\r\n' >a`)}
			f.user.Shell(tt.since)
			objects := f.user.Git("count-objects")
			fates, err := f.Survey(t.Context(), landed)
			ok(t, err)
			var got []string
			for _, fate := range fates {
				word := map[Presence]string{Absent: "gone", Partial: "partial", Whole: "whole"}[fate.Presence]
				if fate.Committed {
					word += " committed"
				}
				got = append(got, word)
			}
			want(t, "fates", strings.Join(got, ", "), tt.want)
			want(t, "the user's objects", f.user.Git("count-objects"), objects)
		})
	}
}

func TestHooksCannotWidenACommit(t *testing.T) {
	const format = `sed s/ugly/pretty/ a >a.new; mv a.new a; `
	for name, setup := range map[string]string{
		"format and add the file": hook(format + "git add a"),
		"format and fail":         hook("grep -q ugly a || exit 0; " + format + "exit 1"),
		"add everything":          hook(format + "git add -A"),
		"stash what is unstaged":  hook("git stash push -qku; " + format + "git add a; git stash drop -q; true"),
		"amend afterwards": hook(`test -z "$AGAIN" || exit 0; `+format+`AGAIN=1 git commit -qa --amend --no-edit`) +
			"; mv .git/hooks/pre-commit .git/hooks/post-commit",
		"ignored tools and hooks": `mkdir -p tools .husky/_; echo tools/ >>.git/info/exclude; echo '*' >.husky/_/.gitignore
			echo '` + format + `' >tools/format; printf '#!/bin/sh\nset -e; sh tools/format; git add -A' >.husky/_/pre-commit
			chmod +x .husky/_/pre-commit; git config core.hooksPath .husky/_`,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := newFixture(t, files{"a": "1\n2\n3\n4\n5\n", "other": "1\n"})
			f.user.Shell(`mkdir -p .git/info; ` + setup + `
				printf 'staged\n2\n3\n4\n5\n' >a; git add a; echo unstaged | tee -a a other >untracked`)
			first := f.land(`printf 'staged\n2\nugly\n4\n5\nunstaged\n' >a`)
			f.commit(first)
			want(t, "committed", f.user.Git("show", "HEAD:a", "HEAD:other"), "1\n2\npretty\n4\n5\n1")
			want(t, "staged", f.user.Git("show", ":a"), "staged\n2\npretty\n4\n5")
			want(t, "on disk", f.user.Read("a"), "staged\n2\npretty\n4\n5\nunstaged\n")
			want(t, "status", f.user.Git("status", "--porcelain"), "MM a\n M other\n?? untracked")

			f.commit(first, f.land("echo new >b"))
			want(t, "the next commit", f.user.Git("show", "--format=", "--name-only"), "b")
		})
	}
}

func TestHooksRunApartInEveryKindOfCheckout(t *testing.T) {
	for name, setup := range map[string]string{
		"a linked worktree": "git worktree add -q ../inner",
		"a work tree that is named in the settings": `git clone -q --separate-git-dir ../apart.git . ../inner
			git -C ../inner config core.worktree "$(cd ../inner; pwd)"`,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			outer := newFixture(t, files{"a": "1\n2\n3\n"})
			outer.user.Shell(setup)
			f := open(t, outer.user.At("../inner"))
			f.user.Shell(`mkdir hooks; printf '#!/bin/sh\necho pretty >b; git add -A' >hooks/pre-commit; chmod +x hooks/*
				git config core.hooksPath hooks; echo mine >>a`)
			f.commit(f.land("echo ugly >b"))
			want(t, "committed", f.user.Git("show", "HEAD:a", "HEAD:b"), "1\n2\n3\npretty")
			want(t, "status", f.user.Git("status", "--porcelain"), " M a\n?? hooks/")
		})
	}
}

// editLines replaces, deletes or adds to about one line in four. Each line that it writes is new, and begins with who.
func editLines(random *rand.Rand, lines []string, who string) (edited []string) {
	for i, line := range lines {
		own := fmt.Sprint(who, i, "\n")
		switch random.IntN(12) {
		case 0:
			edited = append(edited, own)
		case 1:
			edited = append(edited, line, own)
		case 2:
		default:
			edited = append(edited, line)
		}
	}
	return edited
}

func TestRandomEditsNeverReachACommitOrComeBackInOne(t *testing.T) {
	var old []string
	for i := range 14 {
		old = append(old, fmt.Sprint("old", i, "\n"))
	}
	for seed := range uint64(20) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			random := rand.New(rand.NewPCG(seed, 0))
			landed := editLines(random, old, "landed")
			// The user edits the landed file, and has the old lines back from some place on.
			now := editLines(random, landed, "user")
			if back := random.IntN(2 * len(old)); back < len(old) && slices.Contains(now, old[back]) {
				now = append(now[:slices.Index(now, old[back])], old[back:]...)
			}
			f := newFixture(t, files{"a": strings.Join(old, "")})
			span := Span{From: f.snap(), To: f.tree(files{"a": strings.Join(landed, "")})}
			f.user.Write(files{"a": strings.Join(now, "")})
			if _, _, err := f.Commit(t.Context(), []Span{span}, "Change"); err != nil {
				t.Log(err) // a refusal commits nothing, which must pass too
			}
			committed := slices.Collect(strings.Lines(f.user.Git("show", "HEAD:a") + "\n"))
			thrownAway := slices.Concat(linesNotIn(linesNotIn(committed, old), now), linesNotIn(linesNotIn(committed, old), landed))
			wronglyRemoved := slices.DeleteFunc(linesNotIn(old, committed), func(line string) bool { return !slices.Contains(now, line) })
			if len(thrownAway)+len(wronglyRemoved) > 0 {
				t.Errorf("landed %q, then %q, and committed %q", landed, now, committed)
			}
		})
	}
}

// formatAndFail is a hook that wants the file a added and committed again.
const formatAndFail = "grep -q ugly a || exit 0; echo pretty >a; exit 1"

func TestAFileThatAHookKeepsOutOfACommitStaysOnDisk(t *testing.T) {
	t.Parallel()
	f := newFixture(t, files{"a": "1\n"})
	f.user.Shell(hook("git reset -q HEAD -- notes"))
	f.commit(f.land("echo 2 >a; echo keep >notes"))
	wantFiles(t, "files", f.user.Files(), files{"a": "2\n", "notes": "keep\n"})
	want(t, "status", f.user.Git("status", "--porcelain"), "?? notes")
}

func TestACommitIsTriedAgainWhenADirectoryTakesAFilesPlace(t *testing.T) {
	t.Parallel()
	f := newFixture(t, files{"a": "1\n", "old": "o\n"})
	f.user.Shell(hook(formatAndFail))
	f.commit(f.land("echo ugly >a; rm old; mkdir old; echo new >old/new"))
	want(t, "committed", f.user.Git("show", "HEAD:a", "HEAD:old/new"), "pretty\nnew")
}

func TestAFileDeletedOnABranchDoesNotComeBackAsALink(t *testing.T) {
	t.Parallel()
	f := newFixture(t, files{"a": "1\n", ".settings": "s\n"})
	f.user.Shell(hook(formatAndFail))
	on := f.onBranch("job")
	from, to := on.change("echo ugly >a; rm .settings")
	ok(t, on.LandCommit(t.Context(), Span{From: from, To: to}, "Change"))
	want(t, "the branch's files", f.user.Git("ls-tree", "--name-only", "job"), "a")
}
