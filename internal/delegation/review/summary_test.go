package review

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"

	"bungyo/internal/llm"
	"bungyo/internal/repo/workspace"
	"bungyo/internal/testkit/testrepo"
)

type files = testrepo.Files

// reviewer returns a function that gives the review of the change between two sets of files.
func reviewer(t testing.TB) func(before, after files) string {
	checkout := testrepo.New(t, nil)
	repo, err := workspace.Open(t.Context(), checkout.Dir, workspace.Options{StateDir: t.TempDir(), CacheDir: t.TempDir(), Env: checkout.Env})
	must(t, err)
	tree := func(content files) workspace.Tree {
		checkout.Shell("rm -rf ./*")
		checkout.Write(content)
		tree, err := repo.Snapshot(t.Context())
		must(t, err)
		return tree
	}
	s := Summariser{
		DiffTexts: func(before, after string) (string, error) { return repo.DiffTexts(t.Context(), before, after, 3) },
		Redact:    strings.NewReplacer("hunter-old", "[secret]").Replace,
	}
	return func(before, after files) string {
		diffs, err := repo.Diff(t.Context(), tree(before), tree(after), 3)
		must(t, err)
		sections, err := s.Sections(t.Context(), diffs)
		must(t, err)
		return strings.Join(Pages(sections, 1<<30), "")
	}
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func check(t *testing.T, review string, wanted, unwanted []string) {
	t.Helper()
	for _, s := range wanted {
		if !strings.Contains(review, s) {
			t.Errorf("the review lacks %q:\n%s", s, review)
		}
	}
	for _, s := range unwanted {
		if strings.Contains(review, s) {
			t.Errorf("the review holds %q:\n%s", s, review)
		}
	}
}

func TestAHundredMovesOrSubstitutionsAreCheap(t *testing.T) {
	review := reviewer(t)
	before, moved, renamed := files{}, files{}, files{}
	for i := range 100 {
		name := fmt.Sprintf("service%d/request_handler_%d.go", i%10, i)
		content := fmt.Sprintf("package p\n\nimport \"example.com/old/app/part%d\"\n\n// old code %d\n", i%7, i)
		before["internal/"+name] = content
		moved["pkg/"+name] = content
		renamed["internal/"+name] = strings.Replace(content, "com/old/", "com/new/", 1)
	}
	moved["pkg/service3/request_handler_3.go"] += "var moved = 1\n"
	renamed["internal/service3/request_handler_3.go"] += "var renamed = 1\n"
	for wanted, after := range map[string]files{
		"99 files moved from internal/* to pkg/*|+var moved = 1":                                     moved,
		`"example.com/old/app/" (whole words) became "example.com/new/app/" in 100|+var renamed = 1`: renamed,
	} {
		got := review(before, after)
		check(t, got, strings.Split(wanted, "|"), nil)
		t.Logf("%d tokens for %s", llm.EstimateTokens(got), wanted)
		if tokens := llm.EstimateTokens(got); tokens >= 1500 {
			t.Errorf("the review takes %d tokens, want under 1,500:\n%s", tokens, got)
		}
	}
}

func TestARenamedPartOfManyNamesIsOneSubstitution(t *testing.T) {
	review := reviewer(t)
	for _, tt := range []struct{ from, to, renamed, kept string }{
		{"BashComp", "ShellComp", "type BashComp int\nf(BashCompError | BashCompNoSpace)\nnewBashCompList()\n", "Bash.BashCompat()\n"},
		{"user_id", "account_id", "get_user_id()\nuser_id_map = user_id\nf(user_id)\n", "user.user_idle()\n"},
	} {
		before := strings.Repeat(tt.renamed, 8) + tt.kept
		after := strings.Repeat(strings.ReplaceAll(tt.renamed, tt.from, tt.to), 8) + tt.kept
		wanted := fmt.Sprintf("every %q (%s) became %q", tt.from, nameParts, tt.to)
		check(t, review(files{"a": before}, files{"a": after}), []string{wanted}, []string{"@@"})
	}
}

func TestWhatIsNotASubstitution(t *testing.T) {
	review := reviewer(t)
	repeat := func(line string, n int) files { return files{"a": strings.Repeat(line+"\n", n)} }
	check(t, review(repeat("f(old)", 19), repeat("f(new)", 19)), []string{"+f(new)"}, []string{"substitution"})
	check(t, review(repeat("hunter-old", 30), repeat("hunter-new", 30)), nil, []string{"substitution"})
	partly := files{"a": strings.Repeat("f(new)\n", 29) + "f(old)\n"}
	check(t, review(repeat("f(old)", 30), partly), []string{"+f(new)"}, []string{"substitution"})
}

func TestTheReviewDeterminesTheWholeChange(t *testing.T) {
	review := reviewer(t)
	summaries := map[string]int{}
	for seed := range uint64(25) {
		before, after := randomChange(rand.New(rand.NewPCG(seed, 1)))
		text := review(before, after)
		if got := replay(t, before, text); !maps.Equal(got, after) {
			t.Fatalf("seed %d: the review leads to\n%q\nand not to\n%q\n%s", seed, got, after, text)
		}
		for _, kind := range []string{"=== substitution", "files moved", "(moved from", "after the substitution", string(nameParts)} {
			summaries[kind] += strings.Count(text, kind)
		}
	}
	for kind, n := range summaries {
		if n == 0 {
			t.Errorf("no review held %q", kind)
		}
	}
}

func randomChange(random *rand.Rand) (before, after files) {
	pick := func(items ...string) string { return items[random.IntN(len(items))] }
	line := func() (s string) {
		for range 1 + random.IntN(4) {
			s += pick(
				"old",
				"old",
				"older",
				"oldName",
				"is_old",
				"x/old/y",
				"get(",
				"new",
				"語",
				strconv.Itoa(random.IntN(999)),
			) + pick(
				" ",
				".",
				", ",
				"",
			)
		}
		return s + "\n"
	}
	replacements := map[string]string{`\bold\b`: pick("new", "a.b", ""), `\bget\(`: pick("get(", "get(ctx, "), `x/`: pick("x/", "z/")}
	if random.IntN(2) == 0 {
		replacements = map[string]string{`(\b|_)old(\b|N)`: "${1}new${2}"}
	}
	before, after = files{}, files{}
	for i := range 4 + random.IntN(8) {
		name := fmt.Sprintf("%sf%d.js", pick("", "a/", "a/b/"), i)
		var lines []string
		for range 5 + random.IntN(25) {
			lines = append(lines, line())
		}
		before[name] = strings.Join(lines, "")
		if random.IntN(3) == 0 {
			lines[random.IntN(len(lines))] = pick("", line(), line()+line())
		}
		content := strings.Join(lines, "")
		if random.IntN(4) > 0 {
			for _, pattern := range slices.Sorted(maps.Keys(replacements)) {
				content = regexp.MustCompile(pattern).ReplaceAllString(content, replacements[pattern])
			}
		}
		after[pick(name, name, "lib/"+name, "lib/"+name, strings.Replace(name, ".js", ".ts", 1), fmt.Sprint("other", i))] = content
	}
	return before, after
}

// replay applies a review to the old files, going by its words alone.
func replay(t *testing.T, before files, review string) files {
	var (
		substituted = regexp.MustCompile(`^=== substitution, verified: every (".*") \((.*)\) became (".*") in \d+ files?: (.*)`)
		movedAlike  = regexp.MustCompile(`^=== \d+ files moved from (\S+) to (\S+), where \* is (.*)`)
		heading     = regexp.MustCompile(`^=== (\S+) \((?:moved from ([^,)]+))?`)
		deleted     = regexp.MustCompile(`^(\S+): deleted`)
		hunk        = regexp.MustCompile(`^@@ -\d+(?:,\d+)? \+(\d+)(,0)?`)
	)
	got := maps.Clone(before)
	move := func(from, to string) {
		got[to] = got[from]
		delete(got, from)
	}
	for line := range strings.Lines(review) { // the rest names files by their new paths
		if m := movedAlike.FindStringSubmatch(line); m != nil {
			for _, stem := range expandBraces(t, m[3]) {
				move(strings.Replace(m[1], "*", stem, 1), strings.Replace(m[2], "*", stem, 1))
			}
		} else if m := heading.FindStringSubmatch(line); m != nil && m[2] != "" {
			move(m[2], m[1])
		}
	}
	name, at := "", 0
	for line := range strings.Lines(review) {
		lines := slices.Collect(strings.Lines(got[name]))
		if m := substituted.FindStringSubmatch(line); m != nil {
			from, _ := strconv.Unquote(m[1])
			to, _ := strconv.Unquote(m[3])
			for _, path := range expandBraces(t, m[4]) {
				got[path] = substitution{from, to, unit(m[2])}.apply(got[path])
			}
		} else if m := heading.FindStringSubmatch(line); m != nil {
			name = m[1]
		} else if m := deleted.FindStringSubmatch(line); m != nil {
			delete(got, m[1])
		} else if m := hunk.FindStringSubmatch(line); m != nil {
			at, _ = strconv.Atoi(m[1])
			if m[2] == "" {
				at--
			}
		}
		switch line[0] {
		case '-':
			got[name] = strings.Join(slices.Delete(lines, at, at+1), "")
		case '+':
			got[name] = strings.Join(slices.Insert(lines, at, line[1:]), "")
			at++
		case ' ':
			at++
		}
	}
	return got
}

func expandBraces(t *testing.T, list string) []string {
	fields, err := expand.Fields(nil, &syntax.Word{Parts: []syntax.WordPart{&syntax.Lit{Value: list}}})
	must(t, err)
	return fields
}

func npmLock(entries ...string) files {
	return files{"package-lock.json": "{\n  \"packages\": {\n" + strings.Join(entries, ",\n") + "\n  }\n}\n"}
}

func npmEntry(name, version string) string {
	return fmt.Sprintf(`    "node_modules/%s": {
      "version": "%s",
      "resolved": "https://registry.example/%[1]s/-/%[1]s-%[2]s.tgz",
      "integrity": "sha512-%[3]s=="
    }`, name, version, strings.Repeat(name, 40))
}

func TestLockFileIsItsPackagesAndWhateverElseChanged(t *testing.T) {
	review := reviewer(t)
	kept, added := npmEntry("kept", "1.0.0"), npmEntry("fresh", "3.0.0")
	before := npmLock(npmEntry("gone", "1.0.0"), kept, npmEntry("raised", "1.0.0"))
	after := func(entries ...string) string {
		return review(before, npmLock(append([]string{npmEntry("raised", "2.0.0")}, entries...)...))
	}
	const want = "=== package-lock.json (modified)\nAdded: fresh 3.0.0\nBumped: raised 1.0.0 to 2.0.0\nRemoved: gone 1.0.0\n"
	if got := after(kept, added); got != want {
		t.Errorf("the review is\n%s\nwant\n%s", got, want)
	}
	for old, tampered := range map[string]string{
		"registry.example":    "example.registry",
		"fresh/-/fresh-3.0.0": "kept/-/kept-1.0.0",
		`"integrity"`:         `"hasInstallScript": true, "integrity"`,
	} {
		check(t, after(kept, strings.Replace(added, old, tampered, 1)), []string{"Added: fresh", tampered}, nil)
	}
	check(t, after(strings.Replace(kept, "sha512-k", "sha512-X", 1), added), []string{"sha512-Xept"}, nil)
	check(t, review(files{"go.sum": "a v1.0.0 h1:x\n"}, files{"go.sum": "a v1.0.0 h1:y\n"}), []string{"+a v1.0.0 h1:y"}, nil)
	check(t, review(nil, files{"yarn.lock": "echo hidden\n"}), []string{"+echo hidden"}, nil)
}
