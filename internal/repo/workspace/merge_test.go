package workspace

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"bungyo/internal/testkit/testrepo"
)

func TestMerge(t *testing.T) {
	t.Parallel()
	f := newFixture(t, nil)
	a := func(text string) files { return files{"a": text} }
	rule := strings.Repeat("<", 120) + "\n" + strings.Repeat("=", 120) + "\n"
	for _, tt := range []struct {
		name                     string
		base, ours, theirs, want files // want is nil for a conflict
	}{
		{"the same edit twice", a("1\n"), a("2\n"), a("2\n"), a("2\n")},
		{"adjacent lines", a("1\n2\n3\n"), a("x\n2\nz\n"), a("1\ny\n3\n"), a("x\ny\nz\n")},
		{"neighbours that grow and shrink", a("1\n2\n3\n"), a("x\ny\n2\n3\n"), a("1\n3\n"), a("x\ny\n3\n")},
		{"neighbours with CRLF and no final newline", a("1\r\n2"), a("x\r\n2"), a("1\r\ny"), a("x\r\ny")},
		{"a file with conflict markers", a("1\n=======\n2\n"), a("x\n=======\n2\n"), a("1\n>>>>>>>\n2\n"), a("x\n>>>>>>>\n2\n")},
		{"neighbours beside a long rule", a(rule + "1\n2\n"), a(rule + "x\n2\n"), a(rule + "1\ny\n"), a(rule + "x\ny\n")},
		{"mode and content", a("x\n-\n1\n"), a("#!\n-\n1\n"), a("x\n-\n2\n"), a("#!\n-\n2\n")},
		{"both delete, and one makes a directory there", a("1"), files{"a/b": "2"}, files{"c": "3"}, files{"a/b": "2", "c": "3"}},
		{"insertions at one place", a("1\n2\n"), a("1\nx\n2\n"), a("1\ny\n2\n"), nil},
		{"edit and deletion", a("1"), a("2"), files{}, nil},
		{"two new files", files{}, a("1\n"), a("2\n"), nil},
		{"binary", a("\x00\n1\n2\n3\n"), a("\x00\nx\n2\n3\n"), a("\x00\n1\n2\ny\n"), nil},
		{"links", a(testrepo.Link("1")), a(testrepo.Link("2")), a(testrepo.Link("3")), nil},
		{"file against directory", files{}, files{"a/b": "1"}, a("2"), nil},
		{"directory replaced while it gained a file", files{"a/b": "1"}, files{"a/b": "1", "a/c": "1"}, a("2"), nil},
	} {
		t.Run(tt.name, func(t *testing.T) {
			base, ours, theirs := f.tree(tt.base), f.tree(tt.ours), f.tree(tt.theirs)
			for _, sides := range [][2]Tree{{ours, theirs}, {theirs, ours}} {
				merged, err := f.Merge(t.Context(), base, sides[0], sides[1])
				if tt.want == nil {
					want(t, "a conflict", strings.HasPrefix(fmt.Sprint(err), "conflicting edits in a"), true)
					continue
				}
				ok(t, err)
				want(t, fmt.Sprintf("tree with %q", f.content(merged)), merged, f.tree(tt.want))
			}
		})
	}
}

// Whatever two sides do to different lines, a merge that succeeds has exactly both edits.
func TestMergeOfRandomEdits(t *testing.T) {
	t.Parallel()
	f := newFixture(t, nil)
	f.snap()
	random := rand.New(rand.NewPCG(2, 2))
	const rounds = 150
	merged := 0
	for range rounds {
		var base, both string
		var sides [2]string
		overlap := false
		for i := range 6 {
			line := fmt.Sprintf("line %d\n", i)
			versions, editor := [2]string{line, line}, random.IntN(4)
			if editor < 2 {
				versions[editor] = pick(
					random,
					"",
					fmt.Sprintf("new %d\n", i),
					fmt.Sprintf("new %d\nmore %[1]d\n", i),
					fmt.Sprintf("%safter %d\n", line, i),
				)
			} else if random.IntN(20) == 0 {
				versions, overlap = [2]string{"ours\n", "theirs\n"}, true
			}
			base, both = base+line, both+versions[editor%2]
			sides[0] += versions[0]
			sides[1] += versions[1]
		}
		got, clean, err := f.mergeLines(t.Context(), [3]string{base, sides[0], sides[1]}, mergeAdjacent)
		ok(t, err)
		if clean && (overlap || got != both) {
			t.Errorf("merging %q gave %q, want %q or a conflict", sides, got, both)
		}
		if clean {
			merged++
		}
	}
	if merged < rounds/2 {
		t.Errorf("only %d of %d merged", merged, rounds)
	}
}

// randomFiles returns files over so few names that two sets clash in every way.
func randomFiles(random *rand.Rand) files {
	all := files{}
	for range 3 + random.IntN(8) {
		name := pick(random, "a", "b", "c d")
		for range random.IntN(3) {
			name = inside(name, pick(random, "a", "b", "設"))
		}
		if !pathSet(slices.Sorted(maps.Keys(all))).collides(name) {
			all[name] = pick(random, "1\n", "2\r\n", "", "#!/bin/sh\n", "\x00\xff", testrepo.Link("a"), testrepo.Link("../b"))
		}
	}
	return all
}

func TestRandomTreesLandMoveAndUndo(t *testing.T) {
	t.Parallel()
	f := newFixture(t, nil)
	random := rand.New(rand.NewPCG(3, 3))
	c, dir := f.acquire(f.snap())
	states, trees := []files{{}}, []Tree{f.snap()}
	for i := range 25 {
		next := randomFiles(random)
		states, trees = append(states, next), append(trees, f.tree(next))
		ok(t, f.Land(t.Context(), trees[i], trees[i+1]))
		wantFiles(t, "after landing", f.user.Files(), next)
		want(t, "snapshot", f.snap(), trees[i+1])
		ok(t, c.MoveTo(t.Context(), trees[i+1]))
		wantFiles(t, "copy", dir.Files(), next)
		want(t, "the copy's snapshot", f.snap(c), trees[i+1])
	}
	for i := len(trees) - 1; i > 0; i-- {
		_, err := f.Undo(t.Context(), trees[i-1], trees[i])
		ok(t, err)
		wantFiles(t, "after undo", f.user.Files(), states[i-1])
	}
	want(t, "what is left", f.user.Shell("ls -A"), ".git")
}
