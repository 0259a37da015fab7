package brief

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"bungyo/internal/event"
	"bungyo/internal/repo/source"
	"bungyo/internal/repo/workspace"
	"bungyo/internal/testkit/testrepo"
)

func packer(t testing.TB, files testrepo.Files, window int) Packer {
	t.Helper()
	r := testrepo.New(t, files)
	repo, err := workspace.Open(t.Context(), r.Dir, workspace.Options{StateDir: r.Home + "/state", CacheDir: r.Home + "/cache", Env: r.Env})
	if err != nil {
		t.Fatal(err)
	}
	return Packer{source.Open(source.Options{Dir: r.Dir, Checkout: r.Dir, List: repo.Files, Env: r.Env}), r.Dir, window}
}

func open(t testing.TB, k Packer, spec string, refs ...string) *Pack {
	t.Helper()
	pack, err := k.Opening(context.Background(), event.Brief{Spec: spec, Files: refs, Writes: refs}, "")
	if err != nil {
		t.Fatal(err)
	}
	return pack
}

func TestBriefsShareWhatTheyHaveInCommon(t *testing.T) {
	k := packer(t, testrepo.Files{"AGENTS.md": "Be kind.\n", "a.txt": "a\n", "b.txt": "b\n"}, 0)
	first, sameFiles, otherFiles := open(t, k, "One.", "a.txt"), open(t, k, "Two.", "a.txt"), open(t, k, "One.", "b.txt")
	for i, want := range []struct{ shared, likeSame, likeOther bool }{{true, true, true}, {true, true, false}, {false, false, false}} {
		m := first.Messages[i]
		if m.Shared != want.shared || (m.Text == sameFiles.Messages[i].Text) != want.likeSame ||
			(m.Text == otherFiles.Messages[i].Text) != want.likeOther {
			t.Errorf("message %d, shared %t, is %q; want %+v", i, m.Shared, m.Text, want)
		}
	}
}

func TestPackFitsTheWindowAndSaysWhatItLeftOut(t *testing.T) {
	files := testrepo.Files{}
	var refs []string
	for i := range 12 {
		refs = append(refs, fmt.Sprintf("f%d.txt", i))
		files[refs[i]] = strings.Repeat("a line of text\n", 2000)
	}
	var texts []string
	for _, m := range open(t, packer(t, files, 16_000), "Spec.", refs...).Messages {
		texts = append(texts, m.Text)
	}
	all := strings.Join(texts, "")
	if len(all) > 20_000 || !strings.Contains(all, "The rest is f0.txt:") || !strings.Contains(all, "No room for f11.txt") ||
		!strings.Contains(all, "Spec.") {
		t.Errorf("the pack has %d bytes and ends %q", len(all), all[len(all)-600:])
	}
}

func BenchmarkPackIn50000Files(b *testing.B) {
	files := testrepo.Files{"go.mod": "module big\n", "AGENTS.md": "Be kind.\n"}
	for i := range 50_000 {
		files[fmt.Sprintf("p%d/f%d.go", i/50, i%50)] = fmt.Sprintf(
			"package p%d\n\nimport \"big/p%d\"\n\ntype T%d struct{ next *p%[2]d.T%[3]d; other *T%d }\n",
			i/50,
			i/50+1,
			i%50,
			(i+1)%50,
		)
	}
	k := packer(b, files, 0)
	for b.Loop() {
		if pack := open(b, k, "Give T3 a name.", "p7/f1.go", "p400/f2.go"); len(pack.Pieces) < 4 {
			b.Fatalf("the pack has only %+v", pack.Pieces)
		}
	}
}
