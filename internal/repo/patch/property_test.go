package patch

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"
)

// A script is a random file and a random edit of it, as one step for each line.
type script struct {
	steps        []step
	ends         []string
	prefix       string
	unterminated bool
}

// randomScript draws lines from a small vocabulary, so that many look alike.
func randomScript(r *rand.Rand, mixedEndings bool) script {
	words := []string{"", "}", "a()", "b()  ", "“c”", "@@", "-x", "+y", "*** End Patch", "表示", `\`}
	endings := []string{"\n", "\r\n"}
	s := script{prefix: []string{"", bom}[r.IntN(2)], unterminated: r.IntN(3) == 0}
	end := endings[r.IntN(2)]
	add := func(op byte, text string) {
		if mixedEndings {
			end = endings[r.IntN(2)]
		}
		s.steps = append(s.steps, step{op: op, text: text})
		s.ends = append(s.ends, end)
	}
	add(keep, "first")
	for range 1 + r.IntN(40) {
		add("       -+"[r.IntN(9)], strings.Repeat("\t", r.IntN(3))+words[r.IntN(len(words))])
	}
	add(insert, "new")
	add(keep, "last")
	return s
}

func (s script) file(without byte) string {
	var content strings.Builder
	for i, st := range s.steps {
		if st.op != without {
			content.WriteString(st.text + s.ends[i])
		}
	}
	if s.unterminated {
		return s.prefix + strings.TrimRight(content.String(), "\r\n")
	}
	return s.prefix + content.String()
}

// hunks gives each run of changes the least context that makes it unique even
// loosely. The context is the old file's, so it may overlap other hunks.
func (s script) hunks(restyle func(string) string) string {
	var out strings.Builder
	old := hunk{steps: s.steps}.side(insert)
	for i, at := 0, 0; i < len(s.steps); {
		if s.steps[i].op == keep {
			i, at = i+1, at+1
			continue
		}
		start, body := at, ""
		for ; s.steps[i].op != keep; i++ {
			body += string(s.steps[i].op) + restyle(s.steps[i].text) + "\n"
			if s.steps[i].op == remove {
				at++
			}
		}
		n := 1
		for occurrences(old, old[max(0, start-n):min(len(old), at+n)]) > 1 {
			n++
		}
		context := func(lines []string) (text string) {
			for _, l := range lines {
				text += " " + restyle(l) + "\n"
			}
			return text
		}
		out.WriteString("@@\n" + context(old[max(0, start-n):start]) + body + context(old[at:min(len(old), at+n)]))
	}
	return strings.TrimSuffix(out.String(), "\n")
}

func occurrences(lines, run []string) (n int) {
	for i := range len(lines) - len(run) + 1 {
		if slices.EqualFunc(lines[i:i+len(run)], run, func(a, b string) bool { return strings.TrimSpace(a) == strings.TrimSpace(b) }) {
			n++
		}
	}
	return n
}

func editInMemory(content, hunks string) (string, error) {
	p, err := Parse(enclose("*** Update File: f\n" + hunks))
	if err != nil {
		return "", err
	}
	return p.sections[0].edited(content)
}

func forSeeds(t *testing.T, mixedEndings bool, holds func(s script) error) {
	for seed := range uint64(2000) {
		if err := holds(randomScript(rand.New(rand.NewPCG(seed, 1)), mixedEndings)); err != nil {
			t.Fatalf("seed %d: %v", seed, err)
		}
	}
}

func compare(got, want string, err error) error {
	if err == nil && got != want {
		return fmt.Errorf("got\n%q\nwant\n%q", got, want)
	}
	return err
}

func TestADiffTurnsTheOldFileIntoTheNew(t *testing.T) {
	forSeeds(t, false, func(s script) error {
		got, err := editInMemory(s.file(insert), s.hunks(exact))
		return compare(got, s.file(remove), err)
	})
}

func TestARewriteOrReplacementGivesTheSameFileAsADiff(t *testing.T) {
	forSeeds(t, false, func(s script) error {
		old, updated := split(s.file(insert)).plain(), split(s.file(remove)).plain()
		rewritten, rewriteErr := section{kind: addFile, content: updated}.edited(s.file(insert))
		replaced, replaceErr := section{replace: &replacement{old: old, new: updated}}.edited(s.file(insert))
		return errors.Join(compare(rewritten, s.file(remove), rewriteErr), compare(replaced, s.file(remove), replaceErr))
	})
}

// However the hunks are indented, the right lines change and every other keeps its bytes.
func TestALooseDiffTouchesOnlyItsOwnLines(t *testing.T) {
	forSeeds(t, true, func(s script) error {
		got, err := editInMemory(s.file(insert), s.hunks(strings.NewReplacer("\t", "    ", "“", `"`, "”", `"`).Replace))
		if err != nil {
			return err
		}
		lines, want := split(got).lines, split(s.file(remove)).lines
		steps := slices.DeleteFunc(slices.Clone(s.steps), func(st step) bool { return st.op == remove })
		if len(lines) != len(want) {
			return compare(got, s.file(remove), nil)
		}
		for i, st := range steps {
			keptLineChanged := st.op == keep && i < len(steps)-1 && lines[i] != want[i]
			if loosest(lines[i].text) != loosest(st.text) || keptLineChanged {
				return compare(got, s.file(remove), nil)
			}
		}
		return nil
	})
}

// FuzzApply checks that no patch panics, escapes, half applies, or misreports what it did.
func FuzzApply(f *testing.F) {
	f.Add("a\r\nb", enclose("*** Update File: f\n@@ a\n-b\n+c\n*** End of File\n*** Add File: d/g\n+x"), "", "")
	f.Add(twoDepths, enclose("*** Update File: l\n@@ -1,2 +1,3 @@\n     if x {\n+        y\n*** Delete File: d/e"), "", "")
	f.Add(bom+"x\n", "*** Update File: f\n*** Move to: up/outside\n", "x", "y")
	f.Add(twoDepths, "", "if x {\n    a()", "  z\n")
	f.Add(shiftJIS+"\nx", "", "x", "é")
	f.Fuzz(func(t *testing.T, content, text, old, updated string) {
		before := files{
			"outside":          "o",
			"repo/f":           "\n" + content,
			"repo/d/e":         "e\n",
			"repo/l":           linkTo + "f",
			"repo/up":          linkTo + "..",
			"repo/.git/config": "c",
		}
		base := before.write(t, t.TempDir())
		p, err := Parse(text)
		if err != nil {
			p = Replace("f", old, updated, len(text)%2 == 1)
		}
		changes, err := p.Apply(in(filepath.Join(base, "repo")))
		if (err == nil) == (len(changes) == 0) {
			t.Fatalf("changes %v with error %v", changes, err)
		}
		after := readFiles(t, base)
		for _, c := range changes {
			name := "repo/" + c
			now, exists := after[name]
			exists = exists && now != emptyDir
			if c == ".git/config" {
				t.Errorf("%v is inside .git", c)
			}
			if utf8.ValidString(content) && !utf8.ValidString(now) {
				t.Errorf("%s is no longer UTF-8", name)
			}
			delete(before, name)
			if exists {
				before[name] = now
			}
		}
		expectFiles(t, base, before)
	})
}

func BenchmarkHunks(b *testing.B) {
	const lines, hunks = 200_000, 1000
	var content, patch strings.Builder
	for i := range lines {
		fmt.Fprintf(&content, "\tvalue%d := f(%d)\n", i, i)
		if i%(lines/hunks) == 0 {
			fmt.Fprintf(&patch, "@@\n-\tvalue%d := f(%d)\n+\tchanged()\n", i, i)
		}
	}
	for _, tt := range []struct{ name, content, hunks string }{
		{"exact", content.String(), patch.String()},
		{"loose", content.String(), strings.ReplaceAll(patch.String(), "\t", "    ")},
		{"repetitive", strings.Repeat("0,\n", lines) + "end\n", "@@\n" + strings.Repeat(" 0,\n", lines/4) + "-end"},
	} {
		b.Run(tt.name, func(b *testing.B) {
			for b.Loop() {
				_, err := editInMemory(tt.content, tt.hunks)
				must(b, err)
			}
		})
	}
}

// FuzzHunks stays in memory, so it tries far more inputs than FuzzApply.
func FuzzHunks(f *testing.F) {
	f.Add(twoDepths, "@@ func f\n     if x {\n-        a()\n+            y\n\n@@ -7,1 +7,2 @@\n+z\n*** End of File")
	f.Add(bom+"a\r\n\r\n “b”", "@@\n a\n\n-\"b\"\n\\ No newline\n+c")
	f.Fuzz(func(t *testing.T, content, hunks string) {
		if got := split(content).encode(); got != content {
			t.Errorf("%q was read and written as %q", content, got)
		}
		got, err := editInMemory(content, hunks)
		if err == nil && split(content).bom && !strings.HasPrefix(got, bom) {
			t.Errorf("%q lost its byte order mark", got)
		}
	})
}
