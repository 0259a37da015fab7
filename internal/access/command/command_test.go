package command

import (
	"strings"
	"testing"
)

func covers(text string, entries ...string) bool {
	_, ok := Match(text, entries)
	return ok
}

func TestEveryPartOfALineMustMatchAnEntry(t *testing.T) {
	const allowed, never = "", "only the user can allow it"
	entries := []string{"git commit", "git add", "gh pr create", "make", "~/bin/deploy"}
	for text, want := range map[string]string{
		`git add -A && git commit -m 'a; b' 2>&1`:       allowed,
		`git commit -m 'a; b && $(c)'`:                  allowed,
		"git add *.go && git commit -m \"one\n\ntwo\"":  allowed,
		`"git" 'commit' -q >&2; ! make >/dev/null`:      allowed,
		"git add a.txt\ngh pr create \\\n  --fill":      allowed,
		`git add src/{a,b}.go 'app/[id].ts' a\ b`:       allowed,
		`~/bin/deploy now; make PREFIX=~/opt`:           allowed,
		`git commit -m x && git push -u origin topic`:   "git push",
		`git fetch; git status -s; git fetch origin`:    "git fetch,git status",
		`git commit-tree HEAD`:                          "git commit-tree HEAD (exactly)",
		`git commit --amend`:                            "git commit --amend (exactly)",
		`git push 2>&1 | tail -n 1`:                     "git push 2>&1 | tail -n 1 (exactly)",
		`git -C sub commit`:                             "git -C sub commit (exactly)",
		`./git commit`:                                  "./git commit (exactly)",
		`'~/bin/deploy'`:                                "'~/bin/deploy' (exactly)",
		`'git commit'`:                                  "'git commit' (exactly)",
		`'time' make`:                                   "'time' 'make' (exactly)",
		`'A=b' make`:                                    "'A=b' 'make' (exactly)",
		`psql -c "select 1, 2"`:                         `psql -c $'select 1\x2c 2' (exactly)`,
		`cd sub && make`:                                "cd sub && make (exactly)",
		"git commit -m \"$\\\n(touch stray)\"":          never,
		"git commit -m $\\\n{HOME}":                     never,
		`git commit -m "$(date)"`:                       never,
		"git commit -m `date`":                          never,
		`git commit -m "$NAME"`:                         never,
		`git commit -m $((1))`:                          never,
		`git commit -F <(date)`:                         never,
		`git commit > notes.txt`:                        never,
		`git commit >& notes.txt`:                       never,
		`git commit < notes.txt`:                        never,
		`> notes.txt`:                                   never,
		"git commit -F - <<EOF\n$(date)\nEOF":           never,
		"git commit -m \"$(cat <<EOF\n$A\nEOF\n)\"":     never,
		"git commit -m \"$(cat f <<'EOF'\nEOF\n)\"":     never,
		"git commit -m \"$(sh <<'EOF'\ndate\nEOF\n)\"":  never,
		"git commit -m \"$(cat <<'EOF'\nEOF\ndate\n)\"": never,
		"git commit -m $(cat <<'EOF'\na b\nEOF\n)":      never,
		"cat <<'EOF' > notes.txt\na\nEOF":               never,
		"git commit -F - <<'EOF'\nnever closed\n":       never,
		`GIT_DIR=other git commit`:                      never,
		`export A=b; git commit`:                        never,
		`git commit &`:                                  never,
		`(git commit)`:                                  never,
		`time make`:                                     never,
		`mak?`:                                          never,
		`make {1..99999999}`:                            never,
		`make() { git commit; }`:                        never,
		`for a in b; do make; done`:                     never,
		"make \r# a; date":                              never,
		"make # a \\\ndate":                             never,
		`git commit -m "open`:                           never,
		``:                                              never,
	} {
		kept := Keep(text, entries)
		got := strings.Join(kept, ",")
		if got == "" && !covers(text, entries...) {
			got = never
		}
		if got != want {
			t.Errorf("%q needs %q, want %q", text, got, want)
		}
		if len(kept) > 0 {
			checkKept(t, text, append(kept, entries...))
		}
	}
}

func TestAlwaysAllowsOnlyTheSameAct(t *testing.T) {
	for _, tt := range []struct {
		agreed, same string
		others       []string
	}{
		{"git checkout -b topic", "git checkout -b fix origin/main", []string{
			"git checkout -- .", "git checkout .", "git checkout -B main", "git checkout -b a -f", "git checkout main",
		}},
		{"git clean -n", "git clean '-n'", []string{"git clean -fdx", "git clean -n --no-dry-run", "git clean"}},
		{"git push -u origin a", "git push origin b", []string{"git push -f", "git push origin :a", "git push ../other.git a"}},
		{"git push --dry-run", "git push --dry-run", []string{"git push", "git push --dry-run --no-dry-run"}},
		{"git push -f origin a", "git push -f origin a", []string{"git push -f origin main", "git push -f origin a main"}},
		{"git commit -m '- one'", "git commit -am two", []string{"git commit --amend"}},
		{"git stash list", "git stash list", []string{"git stash clear", "git stash"}},
		{"gh pr create --dry-run", "gh pr create --dry-run", []string{"gh pr create --fill"}},
		{"gh pr create --title=a --body b", "gh pr create --fill", []string{"gh pr merge 5"}},
		{"env ls", "env  ls", []string{"env sh", "env ls -R"}},
		{"sudo apt install jq", "sudo apt install jq", []string{"sudo apt install other", "sudo apt install jq other"}},
		{"uv run ./seed.py", `uv run "./seed.py"`, []string{"uv run ./other.py", "uv run sh"}},
		{"npx tsc", "npx tsc", []string{"npx other", "npx tsc --outDir .."}},
		{"docker run --rm app", "docker run --rm app", []string{"docker run --rm app sh", "docker run -v /:/root app"}},
		{"python x.py", "python x.py", []string{"python x.py --drop", "python y.py"}},
		{"make", "make", []string{"make deploy", "make SHELL=./evil"}},
		{"frob list", "frob list", []string{"frob list --delete", "frob"}},
		{"cd build && rm -r *", "cd build &&\nrm -r *", []string{"rm -r *", "cd build; rm -r *", "cd build && rm -r '*'"}},
		{"ls | xargs wc", "ls|xargs wc", []string{"ls | xargs rm", "xargs wc"}},
		{"sh <<'EOF'\nls\nEOF", "sh <<'END'\nls\nEND", []string{"sh <<'EOF'\nrm a\nEOF", "sh"}},
	} {
		kept := Keep(tt.agreed, nil)
		checkKept(t, tt.agreed, kept)
		if !covers(tt.same, kept...) {
			t.Errorf("%q keeps %q, which does not cover %q", tt.agreed, kept, tt.same)
		}
		for _, other := range tt.others {
			if covers(other, kept...) {
				t.Errorf("%q keeps %q, which covers %q", tt.agreed, kept, other)
			}
		}
	}
}

func TestAnEntryIsReadOrRefused(t *testing.T) {
	const refused = ""
	for entry, want := range map[string]string{
		" git   commit ":               "git commit",
		`make  "test"  (exactly) `:     "make test (exactly)",
		`cd a&&rm -r *.o (exactly)`:    "cd a && rm -r *.o (exactly)",
		"git commit *":                 refused,
		"git commit; make":             refused,
		"make $TARGET (exactly)":       refused,
		"(exactly)":                    refused,
		"make (exactly) (exactly)":     refused,
		"make > build.log (exactly)":   refused,
		"make # a comment (exactly)":   refused,
		"make 'never closed (exactly)": refused,
	} {
		if got, err := ParseEntry(entry); got != want || (err != nil) != (want == refused) {
			t.Errorf("%q is read as %q (%v), want %q", entry, got, err, want)
		}
	}
}

func TestAnEntryThatAnEarlierReleaseWidenedIsNarrowed(t *testing.T) {
	const nothing = ""
	for stored, want := range map[string]string{
		"git commit":            "git commit",
		"gh pr create":          "gh pr create",
		"git push":              "git push",
		"git checkout":          "git checkout",
		"git stash":             "git stash",
		"git clean":             nothing,
		"git restore":           nothing,
		"git restore src":       nothing,
		"git reset":             nothing,
		"git stash drop":        nothing,
		"git submodule foreach": nothing,
		"git checkout src":      "git checkout src",
		"git config":            nothing,
		"git prune":             nothing,
		"git":                   "git (exactly)",
		"git -C sub commit":     "git -C sub commit (exactly)",
		"uv run":                "uv run (exactly)",
		"make test":             "make test (exactly)",
		"sh check.sh":           "sh check.sh (exactly)",
	} {
		got, ok := Narrow(stored)
		if !ok {
			got = nothing
		}
		if got != want {
			t.Errorf("%q becomes %q, want %q", stored, got, want)
		}
	}
}
