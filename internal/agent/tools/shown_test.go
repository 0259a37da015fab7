package tools

import (
	"image"
	"image/png"
	"io"
	"strings"
	"testing"

	"bungyo/internal/agent"
	"bungyo/internal/repo/charset"
	"bungyo/internal/repo/check"
	"bungyo/internal/repo/patch"
	"bungyo/internal/testkit/testrepo"
)

func holds(t *testing.T, what, text string, wanted ...string) {
	t.Helper()
	for _, s := range wanted {
		if !strings.Contains(text, s) {
			t.Errorf("%s lacks %q:\n%.2000s", what, s, text)
		}
	}
}

func TestABlobIsNeverShownAndCanBeEditedAround(t *testing.T) {
	image := "<img src='data:image/png;base64," + strings.Repeat("iVBORw0KGgo5", 17_000) + "'"
	r, repo := reader(t, testrepo.Files{"a.html": "<h1>Old</h1>\n" + image + ">\n"})
	read, _ := r.Read(t.Context(), ReadArgs{Files: []string{"a.html"}})
	found, _ := r.Search(t.Context(), SearchArgs{Pattern: "KGgo"})
	var log check.Log
	_, _ = io.WriteString(&log, image[:20_000]+"'>\n")
	output := new(Logs).Output(&log, false, OutputLimit)
	for what, text := range map[string]string{"read": read.Text, "search": found.Text, "run": output} {
		if !strings.Contains(text, "base64,[blob ") || strings.Contains(text, "KGgo") {
			t.Errorf("%s gives %.200q, want a placeholder and no data", what, text)
		}
	}

	shown := strings.TrimSuffix(strings.Split(read.Text, "\n")[2], ">")
	apply := func(p patch.Patch) error {
		_, err := p.Apply(patch.Target{
			Dir: repo.Dir, Allow: func(string) error { return nil }, Charset: func(string) charset.Charset { return charset.Charset{} },
		})
		return err
	}
	hunk, err := patch.Parse("*** Begin Patch\n*** Update File: a.html\n@@\n-<h1>Old</h1>\n+<h1>New</h1>\n " + shown + ">\n*** End Patch\n")
	if err != nil {
		t.Fatal(err)
	}
	for _, p := range []patch.Patch{hunk, patch.Replace("a.html", shown, shown+" alt=''", false)} {
		if err := apply(p); err != nil {
			t.Fatal(err)
		}
	}
	if got := repo.Read("a.html"); got != "<h1>New</h1>\n"+image+" alt=''>\n" {
		t.Errorf("the edits leave %.100q…, of %d bytes", got, len(got))
	}
	if err := apply(patch.Replace("b.html", "", shown, false)); err == nil || repo.Exists("b.html") {
		t.Errorf("a placeholder with no data was written to a new file: %v", err)
	}
}

func TestSearchAtItsLimitNamesTheOtherFiles(t *testing.T) {
	r, _ := reader(t, testrepo.Files{"a": numbered("hit %d", 105), "d/b": "hit\nhit\n", "d/c": "miss\n"})
	found, _ := r.Search(t.Context(), SearchArgs{Pattern: "hit"})
	holds(t, "the result", found.Text, "[7 more;", "They are in a (5), d/b (2)]")
}

func TestOnlyATestLogIsCutLikeOne(t *testing.T) {
	body := numbered("+line %d", 2000) + "ValueError: deep in the middle\n" + numbered("+later %d", 2000)
	for _, tt := range []struct {
		name, output string
		exit         int
		want         string
	}{
		{"a file", body, 0, numbered("+line %d", 400)},
		{"a diff that exits 1", "--- a\n+++ b\n" + body, 1, numbered("+line %d", 400)},
		{"a failure", body, 1, "deep in the middle"},
		{"a failed test behind exit 0", strings.Replace(body, "ValueError:", "--- FAIL:", 1), 0, "deep in the middle"},
	} {
		var log check.Log
		_, _ = io.WriteString(&log, tt.output)
		got := new(Logs).Output(&log, tt.exit != 0, OutputLimit)
		holds(t, tt.name, got, tt.want, "+later 2000", "read log:")
		if len(got) > OutputLimit+100 {
			t.Errorf("%s takes %d bytes, over the limit of %d", tt.name, len(got), OutputLimit)
		}
	}
}

func TestACheapModelIsSentAnImageAgainOnlyIfItHasChanged(t *testing.T) {
	square := func(side int) testrepo.Files {
		var data strings.Builder
		if err := png.Encode(&data, image.NewGray(image.Rect(0, 0, side, side))); err != nil {
			t.Fatal(err)
		}
		return testrepo.Files{"a.png": data.String()}
	}
	for name, seen := range map[string]*Seen{"scout": nil, "implementer": {}} {
		t.Run(name, func(t *testing.T) {
			r, repo := reader(t, square(1))
			r.Seen = seen
			read := ReadAndSearch(r)[0]
			for _, step := range []struct{ side, images int }{{1, 1}, {1, 0}, {2, 1}, {2, 0}} {
				repo.Write(square(step.side))
				result, err := read.Run(t.Context(), agent.Call{Input: `{"files": ["a.png"]}`})
				if err != nil || len(result.Images) != step.images {
					t.Fatalf("%+v: got %d images, %q and %v", step, len(result.Images), result.Text, err)
				}
			}
		})
	}
}
