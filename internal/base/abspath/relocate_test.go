package abspath

import "testing"

func TestRelocateRewritesWholePathsOnly(t *testing.T) {
	for text, want := range map[string]string{
		"/app":                      "/copy",
		"/app/bin:/usr/bin:/app":    "/copy/bin:/usr/bin:/copy",
		"#!/app/.venv/bin/python":   "#!/copy/.venv/bin/python",
		"'file:///app'":             "'file:///copy'",
		"/apple /app.old /usr/app/": "/apple /app.old /usr/app/",
		"/app/app":                  "/copy/app",
	} {
		if got := Relocate(text, "/app", "/copy"); got != want {
			t.Errorf("Relocate(%q) = %q, want %q", text, got, want)
		}
	}
}
