package tools

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"bungyo/internal/event"
	"bungyo/internal/repo/source"
	"bungyo/internal/testkit/testrepo"
)

func reader(t *testing.T, files testrepo.Files) (Reader, *testrepo.Repo) {
	t.Helper()
	repo := testrepo.New(t, files)
	list := func(context.Context) ([]string, error) { return slices.Sorted(maps.Keys(files)), nil }
	return Reader{Files: source.Open(source.Options{Dir: repo.Dir, Checkout: repo.Dir, List: list}), Limit: ResultLimit}, repo
}

func numbered(format string, n int) string {
	var text strings.Builder
	for i := 1; i <= n; i++ {
		fmt.Fprintf(&text, format+"\n", i)
	}
	return text.String()
}

func TestReadIsBoundedAndSaysHowToGetMore(t *testing.T) {
	r, _ := reader(t, testrepo.Files{
		"big.go":   "package big\n" + numbered("func F%d() {\n"+strings.Repeat("\t_ = \"padding padding padding\"\n", 20)+"}", 100),
		"big.txt":  numbered("line %d", 10_000),
		"wide.txt": strings.Repeat("x", 100_000),
		"dir/a":    "", "small": "one\n",
		"bom.json": "\ufeff{}\n",
		"flag.go":  "package flag\n\nfunc (f *FlagSet) Set() {}\n\nfunc Set() {}\n",
	})
	for _, tt := range []struct {
		refs []string
		want string
	}{
		{[]string{"big.go"}, "outline. Read big.go#Symbol"},
		{[]string{"big.go#F7"}, "func F7() {"},
		{[]string{"big.txt"}, "-10000.]"},
		{[]string{"wide.txt"}, "[line cut]"},
		{[]string{"bom.json"}, "{}\n[The file starts with a byte order mark.]"},
		{[]string{"flag.go#Set"}, "func Set() {}\n[The file also declares FlagSet.Set.]"},
		{[]string{"dir"}, "dir holds:"},
		{[]string{"dir/a"}, "dir/a is empty"},
		{[]string{"smal", "small"}, "one\n"},
		{[]string{"big.txt", "big.txt:2-", "big.txt:3-", "big.txt:4-", "big.txt:5-"}, "read these separately: big.txt:"},
	} {
		result, err := r.Read(t.Context(), ReadArgs{tt.refs})
		if most := min(
			len(tt.refs)*FileLimit,
			ResultLimit,
		) + 200; err != nil || !strings.Contains(result.Text, tt.want) ||
			len(result.Text) > most {
			t.Errorf("%v: got %d bytes and %v, want %q in at most %d", tt.refs, len(result.Text), err, tt.want, most)
		}
	}
}

func TestSeenLinesAreSkippedOnlyWhileTheyAreUnchanged(t *testing.T) {
	text := numbered("line %d", 30)
	r, repo := reader(t, testrepo.Files{"a.txt": text})
	r.Seen = &Seen{}
	r.SkipSeen = true
	var conversation []event.Message
	read := func(ref string) string {
		result, err := r.Read(t.Context(), ReadArgs{[]string{ref}})
		if err != nil {
			t.Fatal(err)
		}
		conversation = append(conversation, event.Message{From: event.Tool, Text: result.Text, Quotes: result.Quotes})
		r.Seen = &Seen{} // as after a resume
		r.Seen.Learn(conversation)
		return result.Text
	}
	expect := func(got, want string) {
		t.Helper()
		if got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
	read("a.txt:2-29")
	expect(read("a.txt"), "=== a.txt:1-1 of 30\nline 1\n[a.txt:2-29 is as you saw it.]\n=== a.txt:30-30 of 30\nline 30\n")
	repo.Write(testrepo.Files{"a.txt": strings.Replace(text, "line 15\n", "changed\n", 1)})
	expect(read("a.txt"), "[a.txt:1-14 is as you saw it.]\n=== a.txt:15-15 of 30\nchanged\n[a.txt:16-30 is as you saw it.]\n")
	repo.Write(testrepo.Files{"a.txt": "moved\n" + text})
	expect(read("a.txt"), "=== a.txt:1-31 of 31\nmoved\n"+text)
}

func TestOverlappingRefsOfOneReadAreSentOnce(t *testing.T) {
	r, _ := reader(t, testrepo.Files{"a.txt": numbered("line %d", 20)})
	r.Seen = &Seen{}
	r.SkipSeen = true
	if quotes, _ := r.Quote(t.Context(), []string{"a.txt:1-15", "a.txt", "a.txt:3-12"}); strings.Count(quotes.Text, "line ") != 20 {
		t.Errorf("want each of the 20 lines once, got %q", quotes.Text)
	}
}

func TestTextThatLooksLikeAHeadingIsNotTakenAsSeen(t *testing.T) {
	text := numbered("line %d", 10)
	r, _ := reader(t, testrepo.Files{"a.txt": text})
	r.Seen = &Seen{}
	r.SkipSeen = true
	r.Seen.Learn([]event.Message{{From: event.Tool, Text: "exit 0\n=== a.txt:1-10 of 10\n" + text}})
	if quoted, _ := r.Quote(t.Context(), []string{"a.txt"}); !strings.Contains(quoted.Text, text) {
		t.Errorf("a file that was never read came back as %q", quoted.Text)
	}
}

func TestLogOfAnEarlierRunIsNotAnotherCommandsOutput(t *testing.T) {
	r, _ := reader(t, testrepo.Files{"a.txt": "a\n"})
	before := new(Logs).Keep("the first command's output\n")
	r.Logs = &Logs{} // as after a resume
	after := r.Logs.Keep("the second command's output\n")
	if result, err := r.Read(t.Context(), ReadArgs{Files: []string{before}}); err == nil {
		t.Errorf("%s, from before the resume, gave %q", before, result.Text)
	}
	if result, _ := r.Read(t.Context(), ReadArgs{Files: []string{after}}); !strings.Contains(result.Text, "second") {
		t.Errorf("%s gave %q, want the second command's output", after, result.Text)
	}
}
