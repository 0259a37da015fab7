package workspace

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"bungyo/internal/testkit/testrepo"
)

// ownWork returns the user's work since a base as a diff with no context, after a shell line has made it.
func ownWork(t *testing.T, line, base string) (string, error) {
	t.Helper()
	f := newFixture(t, files{"a": "1\n2\n3\n"})
	f.user.Shell("set -e; save() { git add -A; git commit -qm x; }; git branch -M main; " + line)
	span, _, err := f.Since(t.Context(), base)
	if err != nil {
		return "", err
	}
	diffs, err := f.Diff(t.Context(), span.From, span.To, 0)
	var out strings.Builder
	for _, d := range diffs {
		out.WriteString(d.Heading())
		for line := range strings.Lines(d.Hunks) {
			if line[0] != '@' {
				out.WriteString(strings.TrimSpace(line) + "\n")
			}
		}
	}
	return out.String(), err
}

func TestTheUsersOwnWork(t *testing.T) {
	const (
		edited  = "=== a (modified)\n-2\n+x\n"
		edit    = `printf '1\nx\n3\n' >a; `
		behind  = "git checkout -qb topic; echo t >theirs; save; git remote add $remote .; git update-ref refs/remotes/$remote/main HEAD; "
		merging = "git checkout -qb topic; echo t >theirs; save; git checkout -q main; git merge -q --no-ff --no-commit topic; "
		branch  = "git checkout -qb topic; " + edit + "save"
	)
	for _, tt := range []struct{ name, line, base, want string }{
		{"main behind its upstream", "remote=up; " + behind + "git branch -qu up/main main; " + edit + "save", "main", edited},
		{"main behind origin", "remote=origin; " + behind + edit + "save", "main", edited},
		{"main ahead of origin", "git update-ref refs/remotes/origin/main HEAD; echo m >mine; save; " + branch, "main", edited},
		{"on main, not pushed", "git update-ref refs/remotes/origin/main HEAD; " + edit + "save", "main", edited},
		{"a merge", merging + edit, "", edited},
		{
			"a conflict that is left", branch + "; git checkout -q main; sed s/2/y/ a >b; mv b a; save; git merge topic || git add a", "",
			"=== a (modified)\n+<<<<<<< HEAD\n+=======\n+x\n+>>>>>>> topic\n",
		},
		{
			"outside a sparse checkout", "mkdir d; echo 1 >d/b; save; git checkout -qb topic; echo 2 >d/b; echo 3 >d/c; save; " +
				"git sparse-checkout set --sparse-index e", "main", "=== d/b (modified)\n-1\n+2\n=== d/c (added)\n+3\n",
		},
		{"three dots", branch, "main...HEAD", edited},
		{"two dots and the branch's name", branch, "main..topic", edited},
		{"no end", branch, "HEAD~1..", edited},
		{"only staged", edit + "git add a; git show HEAD:a >a", "", edited},
		{"only staged, on a branch", "git checkout -qb topic; echo 4 >>a; save; " + edit + "git add a; git show HEAD:a >a", "main", edited},
		{"staged and then deleted", "echo b >b; git add b; rm b", "", "=== b (added)\n+b\n"},
		{"a staged removal", "git rm -q --cached a", "", "=== a (deleted)\n-1\n-2\n-3\n"},
		{"a staged secret", "echo KEY=b >.env; git add .env; rm .env", "", ""},
		{"edited after staging", "echo 4 >>a; git add a; " + edit, "", edited},
		{
			"a filter both ways", `git config filter.f.clean 'tr 1-3 7-9'; git config filter.f.smudge 'tr 7-9 1-3'; ` +
				"echo 'a filter=f' >.gitattributes; git add --renormalize .; save; " + edit, "", edited,
		},
		{
			"a filter that strips", `git config filter.f.clean 'grep -v output'; echo 'a filter=f' >.gitattributes; save; ` +
				edit + "echo output >>a", "", edited,
		},
		{"CRLF that git drops", `echo '* text eol=lf' >.gitattributes; save; printf '1\r\nx\r\n3\r\n' >a`, "", edited},
		{"CRLF that git keeps", `printf '1\r\n2\r\n3\r\n' >a; save; git config core.autocrlf true; printf '1\r\nx\r\n3\r\n' >a`, "", edited},
		{
			"a working-tree-encoding", `echo 'a working-tree-encoding=SHIFT-JIS' >.gitattributes; printf '\225\134\n2\n' >a; save; ` +
				`printf '\225\134\n\224\134\n' >a`, "", "=== a (modified, SHIFT-JIS)\n-2\n+能\n",
		},
	} {
		got, err := ownWork(t, tt.line, tt.base)
		ok(t, err)
		want(t, tt.name, got, tt.want)
	}
	for base, refusal := range map[string]string{"topic...main": "does not end at HEAD", "^main": "is not a branch", "mian..HEAD": "mian"} {
		if _, err := ownWork(t, branch, base); err == nil || !strings.Contains(err.Error(), refusal) {
			t.Errorf("%s gives %v, want %q", base, err, refusal)
		}
	}
}

func TestAWithheldFileThatWasMovedIsNotReviewed(t *testing.T) {
	const add = "seq 30 >$F; git add $F; git commit -qm x; "
	for _, script := range []string{
		add + "git tag -f base; git mv $F out.txt",
		add + "git tag -f base; mv $F out.txt; echo more >>out.txt",
		add + "git mv $F out.txt; git commit -qm y",
	} {
		for _, file := range []string{"list.csv", ".env"} {
			f := hiding(t, testrepo.New(t, files{"a": "1"}), "list.csv")
			f.user.Shell("git tag base; F=" + file + "; " + script + "; echo 2 >new.txt")
			span, leftOut, err := f.Since(t.Context(), "base")
			ok(t, err)
			wantPaths(t, script, f.changed(span.From, span.To), "new.txt")
			want(t, "it is named", slices.Contains(leftOut, "out.txt"), true)
			want(t, "the tools refuse it", f.Withheld().Refuses("out.txt"), true)
			want(t, "commands lack it", f.Withheld().Hides("out.txt"), file == "list.csv")
		}
	}
}

func TestOnlyTextCountsTowardsTheSizeOfADiff(t *testing.T) {
	f := newFixture(t, nil)
	rows := func(row string) string { return strings.Repeat(strings.Repeat(row, 500)+"\n", maxDiffSize/1000) }
	empty, data := f.tree(nil), f.tree(files{"a": rows("1,")})
	for _, tt := range []struct {
		name     string
		span     Span
		tooLarge bool
	}{
		{"new", Span{From: empty, To: data}, true},
		{"rewritten", Span{From: data, To: f.tree(files{"a": rows("2,")})}, true},
		{"one more line", Span{From: data, To: f.tree(files{"a": rows("1,") + "2\n"})}, false},
		{"deleted", Span{From: data, To: empty}, false},
		{"binary", Span{From: empty, To: f.tree(files{"a": rows("\x00\x01")})}, false},
	} {
		want(t, tt.name, errors.Is(f.CheckDiffSize(t.Context(), tt.span), ErrTooLarge), tt.tooLarge)
	}
}

func TestDeclaredEncodings(t *testing.T) {
	f := newFixture(t, files{
		".gitattributes":    "*.bat working-tree-encoding=CP932\r\n*.c encoding=EUC-JP\r\nnew.c encoding=UTF-8\r\n",
		".editorconfig":     "\ufeffroot = true\r\n[*]\r\nindent_size = wide\r\n[*.{c,txt}]\r\nCharset = Latin1\r\n",
		"sub/.editorconfig": "[a.txt]\ncharset = utf-8\n[b.txt]\ncharset = unset\n",
	})
	f.user.Shell("mkdir dev; ln -s /dev/zero dev/.editorconfig")
	for name, encoding := range map[string]string{
		"a.bat": "CP932", "sub/a.c": "EUC-JP", "new.c": "", "a.go": "", "sub/a.txt": "", "sub/b.txt": "",
		"sub/c.txt": "Latin1", "dev/a.txt": "Latin1",
	} {
		want(t, name, f.Charsets(t.Context(), "first.go", name)[name].Name, encoding)
	}
}
