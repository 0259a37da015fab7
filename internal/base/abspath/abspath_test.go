package abspath

import (
	"os"
	"path/filepath"
	"testing"
)

func TestWithinComparesWholeNames(t *testing.T) {
	for _, tt := range []struct {
		dir, path string
		want      bool
	}{{"/a", "/a", true}, {"/a", "/a/b", true}, {"/", "/a", true}, {"/a", "/ab", false}, {"/a/b", "/a", false}, {"/", "", false}} {
		if Within(tt.dir, tt.path) != tt.want {
			t.Errorf("Within(%q, %q) is not %v", tt.dir, tt.path, tt.want)
		}
	}
}

func TestFromJoinsOnlyARelativeName(t *testing.T) {
	for name, want := range map[string]string{"c": "/a/b/c", "../c": "/a/c", "": "/a/b", "/link/../c": "/link/../c"} {
		if got := From("/a/b", name); got != want {
			t.Errorf("From(/a/b, %q) = %q, want %q", name, got, want)
		}
	}
}

func TestResolveFollowsALinkAboveWhatIsMissing(t *testing.T) {
	target, link := t.TempDir(), filepath.Join(t.TempDir(), "link")
	if err := os.Symlink(target, link); err != nil {
		t.Fatal(err)
	}
	target, _ = filepath.EvalSymlinks(target)
	if got := Resolve(link + "/not/yet"); got != target+"/not/yet" {
		t.Errorf("Resolve = %s", got)
	}
}

func TestRelative(t *testing.T) {
	for path, want := range map[string]string{"/a/b": ".", "/a/b/c/d": "c/d", "/a/b/..c": "..c", "/a/bc": "", "/a/b/../c": "", "b": ""} {
		got, within := Relative("/a/b", path)
		if !within {
			got = ""
		}
		if got != want {
			t.Errorf("Relative(/a/b, %q) = %q, want %q", path, got, want)
		}
	}
}
