package workspace

import (
	"path/filepath"
	"testing"

	"bungyo/internal/testkit/testrepo"
)

func TestOnlyClonesOfOneOriginAreOneProject(t *testing.T) {
	t.Parallel()
	idOf := func(origin string) string {
		checkout := testrepo.New(t, testrepo.Files{"a.txt": "a\n"})
		if origin != "" {
			checkout.Git("remote", "add", "origin", origin)
		}
		repo, err := Open(t.Context(), checkout.Dir, Options{
			StateDir: filepath.Join(checkout.Home, "state"), CacheDir: filepath.Join(checkout.Home, "cache"), Env: checkout.Env,
		})
		if err != nil {
			t.Fatal(err)
		}
		return repo.ProjectID()
	}
	for _, tt := range []struct {
		a, b string
		same bool
	}{
		{"https://example.com/me/app.git", "https://example.com/me/app", true},
		{"https://example.com/me/app", "https://example.com/stranger/app", false},
		{"../app", "../app", false},
		{"", "", false},
	} {
		if same := idOf(tt.a) == idOf(tt.b); same != tt.same {
			t.Errorf("origins %q and %q are one project: %v, want %v", tt.a, tt.b, same, tt.same)
		}
	}
}
