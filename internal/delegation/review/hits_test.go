package review

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"

	"bungyo/internal/repo/workspace"
)

func TestEachKindOfHitIsShown(t *testing.T) {
	review := reviewer(t)
	var common strings.Builder
	for i := range 30 {
		fmt.Fprintf(&common, "f%d(user) # of the user\nlog('no user %[1]d')\n", i)
	}
	for _, tt := range []struct{ line, want string }{
		{`if role != "user":`, "As a whole string, 1 time, as in:\na:61: if role != \"account\":"},
		{`d[b'user'] = user`, `a:61: d[b'account'] = account`},
		{`get_user_id()`, "Within longer names, 1 time, as in:\na:61: get_account_id()"},
		{strings.Repeat("user + ", 99) + `f("user")`, `f("account")`},
	} {
		before := common.String() + tt.line + "\n"
		got := review(files{"a": before}, files{"a": strings.ReplaceAll(before, "user", "account")})
		check(t, got, []string{tt.want, "In comments, 30 times", "Within strings, 30 times"}, []string{"@@"})
		if strings.Contains(got, string(nameParts)) != strings.Contains(tt.line, "get_") {
			t.Errorf("the review is wrong about longer names:\n%s", got)
		}
	}
	before := strings.Repeat("f(user)\n", 30) + "q = `\nSELECT user\n`\nget(\"/user/1\")\n/*\n the user's\n*/\n"
	check(t, review(files{"a": before}, files{"a": strings.ReplaceAll(before, "user", "account")}),
		[]string{"In code, 30 times", "a:32: SELECT account", `a:34: get("/account/1")`, "In comments, 1 time"}, nil)
}

func TestNoNumberOfHitsHidesAnother(t *testing.T) {
	before, after := files{}, files{}
	for c := 'a'; c <= 'z'; c++ {
		before[fmt.Sprintf("a.%c", c)] = fmt.Sprintf("f(user)\nlog('%c user')\n%[1]c['user']\n", c)
	}
	before["z.rb"] = "role == :user\nget('/user/1')\nif role != 'user'\n"
	for name, content := range before {
		after[name] = strings.ReplaceAll(content, "user", "account")
	}
	check(t, reviewer(t)(before, after), []string{"== :account", "/account/1", "!= 'account'"}, []string{"@@"})
}

func TestTextWithoutQuotesIsNotFoldedIntoARename(t *testing.T) {
	before := files{
		"a.rb":  strings.Repeat("user.run\n", 30) + "role == :user\nx =~ /^user$/\nq = <<~SQL\n  select 1 from user\nSQL\nf(user)\n",
		"c.yml": "user: 1\nrole: user\n",
	}
	after := files{}
	for name, content := range before {
		after[name] = strings.ReplaceAll(content, "user", "account")
	}
	check(t, reviewer(t)(before, after), []string{"== :account", "/^account$/", "from account", "role: account"}, []string{"f(account)"})
}

func TestASubstitutionSplitsNoCharacter(t *testing.T) {
	got := reviewer(t)(files{"a": strings.Repeat("あ\n", 30)}, files{"a": strings.Repeat("い\n", 30)})
	check(t, got, []string{`every "あ" (whole words) became "い"`}, nil)
}

func TestABumpHidesNoOtherSection(t *testing.T) {
	review := reviewer(t)
	for name, lock := range map[string]string{
		"poetry.lock":     "[[package]]\nname = \"a\"\nversion = \"1.0\"\n\n[package.extras]\nx = []\n\n[metadata]\npython-versions = \"^3.8\"\n",
		"Cargo.lock":      "[[package]]\nname = \"a\"\nversion = \"1.0\"\n\n[metadata]\nchecksum = \"3.8\"\n",
		"gradle.lockfile": "g:a:1.0=compile\nempty=3.8\n",
		"yarn.lock":       "a@^1:\n  version \"1.0\"\n\n__metadata:\n  version: 3.8\n",
	} {
		bumped := strings.NewReplacer("1.0", "2.0", "3.8", "3.99").Replace(lock)
		check(t, review(files{name: lock}, files{name: bumped}), []string{"Bumped", "3.99"}, nil)
	}
}

func TestFoldingCanBeInterrupted(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := (Summariser{}).Sections(ctx, []workspace.FileDiff{changedRows(100, renamedRow)}); !errors.Is(err, context.Canceled) {
		t.Errorf("the error is %v, want the interruption", err)
	}
}

func renamedRow(i int) (before, after string) {
	const row = "total += %s.price(%d, \"net\") // per item\n"
	return fmt.Sprintf(row, "user", i), fmt.Sprintf(row, "account", i)
}

// repricedRow suggests a new substitution every 20 rows, and none of them holds.
func repricedRow(i int) (before, after string) {
	return fmt.Sprintf("%d,item,%d\n", i, i/20), fmt.Sprintf("%d,item,%d\n", i, i/20+7)
}

func changedRows(n int, row func(int) (before, after string)) workspace.FileDiff {
	var old, updated, hunks strings.Builder
	for i := range n {
		before, after := row(i)
		old.WriteString(before)
		updated.WriteString(after)
		hunks.WriteString("-" + before + "+" + after)
	}
	return workspace.FileDiff{Change: workspace.Change{Path: "a"}, Old: old.String(), New: updated.String(), Hunks: hunks.String()}
}

func BenchmarkFolding(b *testing.B) {
	s := Summariser{DiffTexts: func(string, string) (string, error) { return "", nil }, Redact: strings.Clone}
	for name, row := range map[string]func(int) (string, string){"rename": renamedRow, "table": repricedRow} {
		for _, lines := range []int{10_000, 100_000} {
			b.Run(fmt.Sprint(name, "/", lines), func(b *testing.B) {
				diff := changedRows(lines, row)
				b.ReportAllocs()
				for b.Loop() {
					_, err := s.Sections(b.Context(), []workspace.FileDiff{diff})
					must(b, err)
				}
			})
		}
	}
}
