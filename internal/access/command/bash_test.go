package command

import (
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"bungyo/internal/base/shell"
)

// fragments are what fuzzed lines are made of. None leads to a real program, or to a file outside the test's directory.
var fragments = []string{
	" ", " ", " ", " ", " ", "\t", "x", "x", "é", "1", "2", "Z", "a", "b", "stray", "EOF", "f.go", "-", "--", "=", ":", "+", "%s",
	"; a ", " && b ", " || a ", " | a ", " |& b ", "\na ", "; ! b ", "; git push ", "; git commit ", "; git stash ", "; stray ",
	"'", `"`, `\`, "\\\n", " \\\n", "\n", "$", "`", "(", ")", "#", "!", "&", "|", ";", "<", ">", "\r",
	"''", `""`, `'a b'`, `"a b"`, `'$(stray)'`, `"\$(stray)"`, `"\\"`, `"\x"`, `\'`, `\"`, `\ `, `"$"`, "\"x\\\ny\"", "'x\\\ny'",
	`$'a\n'`, `$'\x41\''`, `$'\x2'`, `$"x"`, "$(stray)", "(stray)", "${HOME}", "$HOME", "\"$\\\n(stray)\"",
	"*", "*.go", "?", "[", "]", "[a-f]", "[!x]", "~", " ~/", "A=", "A=~", "{", "}", ",", "..", "{x,y}", "{x,}", "{1..3}", "{Z..a}", "{-f,x}",
	" 2>&1", " >&2", " >/dev/null ", "-f", "--force", "--am", "dro",
	" <<'EOF'\n", " <<-\"EOF\"\n", " <<\\EOF\n", " <<EOF\n", "\nEOF\n", "\n\tEOF\n", "\"$(cat <<'EOF'\n", "\nEOF\n)\"", "\nEOF)\"",
	" <<'EOF'\n$(stray) `stray` \\\n'\nEOF\n", " \"$(cat <<'EOF'\n$(stray) \"it's\" )\n\nEOF\n)\"",
}

var fuzzEntries = []string{"a", "b", "git push", "git commit", "git stash"}

func lineOf(choices []byte) string {
	var b strings.Builder
	b.WriteString("a ")
	for _, choice := range choices[:min(len(choices), 12)] {
		b.WriteString(fragments[int(choice)%len(fragments)])
	}
	return b.String()
}

// A bench is a directory in which real bash finds only programs that record how they were called.
type bench struct{ bash, bin, work, log string }

// bait are files whose names a glob could hand to git as an option or a verb.
var bait = []string{"--amend", "--force", "-f.go", "+x", "drop", "f.go", "x y"}

func newBench(t testing.TB) bench {
	t.Helper()
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	bash, err := exec.LookPath("bash")
	must(err)
	b := bench{bash: bash, bin: t.TempDir(), work: t.TempDir(), log: t.TempDir()}
	for _, name := range []string{"cat", "env"} {
		path, err := exec.LookPath(name)
		must(err)
		must(os.Symlink(path, filepath.Join(b.bin, name)))
	}
	const recorder = "#!/bin/sh\n{ printf '%s\\0' \"${0##*/}\" \"$@\"; cat; } > \"$LOG/$$\"\n[ \"${0##*/}\" != b ]\n"
	for _, name := range []string{"a", "b", "git", "stray", "printf", "test"} {
		must(os.WriteFile(filepath.Join(b.bin, name), []byte(recorder), 0o755))
	}
	for _, name := range bait {
		must(os.WriteFile(filepath.Join(b.work, name), nil, 0o644))
	}
	return b
}

// run returns a record of each program that ran: its words and then its input, with a NUL after each word.
func (b bench) run(t testing.TB, script string) (records []string, complaints string) {
	t.Helper()
	cmd := exec.Command(b.bash, "-c", "--", script)
	cmd.Dir = b.work
	cmd.Env = []string{"PATH=" + b.bin, "HOME=" + b.work, "LOG=" + b.log, "LC_ALL=C"}
	output, _ := cmd.CombinedOutput() // b fails on purpose
	paths, _ := filepath.Glob(filepath.Join(b.log, "*"))
	for _, path := range paths {
		record, err := os.ReadFile(path)
		if err != nil || os.Remove(path) != nil {
			t.Fatalf("cannot take %s: %v", path, err)
		}
		records = append(records, string(record))
	}
	if files, _ := os.ReadDir(b.work); len(files) != len(bait) {
		t.Fatalf("%q left the files %v", script, files)
	}
	slices.Sort(records)
	return records, string(output)
}

// wasMatched reports whether a program got the words of a command. Past a pattern, only the shell knows them.
func wasMatched(ran []string, c call) bool {
	for i, w := range c.words {
		if w.pattern != "" {
			return true
		}
		if i >= len(ran) || ran[i] != w.text {
			return false
		}
	}
	return len(ran) == len(c.words)
}

// check runs a line if the entries cover it, and reports whether they do.
func (b bench) check(t testing.TB, text string) (matched bool) {
	t.Helper()
	if kept := Keep(text, nil); len(kept) > 0 {
		checkKept(t, text, kept)
	}
	script, ok := Match(text, fuzzEntries)
	if !ok {
		return false
	}
	records, complaints := b.run(t, script)
	if len(records) == 0 || complaints != "" {
		t.Fatalf("%q, run as %q, ran %q and printed %q", text, script, records, complaints)
	}
	parsed, _ := parse(text)
	hasGit := false
	for i, c := range parsed {
		parsed[i].words, _ = c.coveredBy(fuzzEntries)
		hasGit = hasGit || !slices.Equal(parsed[i].words, c.words)
	}
	for _, record := range records {
		ran := strings.Split(record, "\x00")
		ran = ran[:len(ran)-1]
		_, isCovered := Match(shell.Quote(ran...), fuzzEntries)
		if !isCovered || !slices.ContainsFunc(parsed, func(c call) bool { return wasMatched(ran, c) }) {
			t.Fatalf("%q, run as %q, ran %q, which was not matched", text, script, ran)
		}
	}
	if meant, _ := b.run(t, text); !hasGit && !slices.Equal(records, meant) {
		t.Fatalf("%q, run as %q, ran %q, but to bash it means %q", text, script, records, meant)
	}
	return true
}

// checkKept requires that entries survive a flag, and then cover the line that they were kept for.
func checkKept(t testing.TB, text string, kept []string) {
	t.Helper()
	for _, entry := range kept {
		if read, err := ParseEntry(entry); read != entry || strings.ContainsAny(entry, ",\n") {
			t.Fatalf("%q keeps %q, which is read back as %q (%v)", text, entry, read, err)
		}
	}
	if _, ok := Match(text, kept); !ok {
		t.Fatalf("%q keeps %q, which does not cover it", text, kept)
	}
}

func TestWhatBashRunsIsWhatWasMatched(t *testing.T) {
	t.Parallel()
	b := newBench(t)
	random := rand.New(rand.NewPCG(20, 3))
	for matched := 0; matched < 200; {
		choices := make([]byte, 2+random.IntN(7))
		for i := range choices {
			choices[i] = byte(random.IntN(len(fragments)))
		}
		if b.check(t, lineOf(choices)) {
			matched++
		}
	}
}

func FuzzWhatBashRunsIsWhatWasMatched(f *testing.F) {
	b := newBench(f)
	f.Add([]byte{6, 0, 23, 6})
	f.Fuzz(func(t *testing.T, choices []byte) { b.check(t, lineOf(choices)) })
}

func TestLiteralTextReachesTheProgramAsItIs(t *testing.T) {
	t.Parallel()
	b := newBench(t)
	const message = "Fix \"it\"; don't $(stray) or `stray` \\\n\n- $HOME, 100%s!"
	for text, want := range map[string]string{
		"git commit -F - <<'EOF'\n" + message + "\nEOF":                "git\x00commit\x00-F\x00-\x00" + message + "\n",
		"cat <<\"END\" | git commit -F -\n" + message + "\nEND\n":      "git\x00commit\x00-F\x00-\x00" + message + "\n",
		"git commit -m \"$(cat <<'EOF'\n" + message + "\nEOF\n)\"":     "git\x00commit\x00-m\x00" + message + "\x00",
		"git commit -m \"$(cat <<-'EOF'\n\tone\n\tEOF\n   )\" \\\n -q": "git\x00commit\x00-m\x00one\x00-q\x00",
		`git commit -m $'one\n\ntwo'`:                                  "git\x00commit\x00-m\x00one\n\ntwo\x00",
		`git commit -m x *.go`:                                         "git\x00commit\x00-m\x00x\x00./-f.go\x00./f.go\x00",
		`a *.go {x,y}.c ~/z HEAD@{1}`:                                  "a\x00-f.go\x00f.go\x00x.c\x00y.c\x00" + b.work + "/z\x00HEAD@{1}\x00",
		`printf -v 'x[$(stray)]' 1`:                                    "printf\x00-v\x00x[$(stray)]\x001\x00",
		`test -v 'x[$(stray)]'`:                                        "test\x00-v\x00x[$(stray)]\x00",
	} {
		script, ok := Match(text, []string{"git commit", "a", "printf", "test"})
		if records, _ := b.run(t, script); !ok || !slices.Equal(records, []string{want}) {
			t.Errorf("%q (covered: %v) ran %q, want %q", text, ok, records, want)
		}
	}
}
