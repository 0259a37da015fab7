package access

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"bungyo/internal/event"
)

func TestAnswersBelongToTheRepository(t *testing.T) {
	for name, tt := range map[string]struct {
		change func(root, elsewhere string) (newRoot string)
		want   int
	}{
		"untouched": {func(root, _ string) string { return root }, 1},
		"moved": {func(root, elsewhere string) string {
			must(t, os.Rename(root, elsewhere))
			return elsewhere
		}, 1},
		"a fresh git directory": {func(root, _ string) string {
			must(t, os.RemoveAll(filepath.Join(root, ".git")))
			must(t, os.Mkdir(filepath.Join(root, ".git"), 0o755))
			return root
		}, 0},
		"another repository at the path": {func(root, elsewhere string) string {
			must(t, os.Rename(root, elsewhere))
			must(t, os.Rename(newCheckout(t), root))
			return root
		}, 0},
		"a copy that has the mark": {func(root, elsewhere string) string {
			must(t, os.CopyFS(elsewhere, os.DirFS(root)))
			return elsewhere
		}, 0},
		"a .git file that points at it": {func(root, elsewhere string) string {
			must(t, os.Mkdir(elsewhere, 0o755))
			must(t, os.WriteFile(filepath.Join(elsewhere, ".git"), []byte("gitdir: "+root+"/.git\n"), 0o644))
			return elsewhere
		}, 0},
	} {
		root, state := newCheckout(t), t.TempDir()
		must(t, AnswersAbout(root, state).Keep(true, Grant{event.AccessCommand, "git push"}))
		got, err := AnswersAbout(tt.change(root, filepath.Join(t.TempDir(), "other")), state).Read()
		if len(got) != tt.want || err != nil {
			t.Errorf("%s: got %v (%v), want %d answers", name, got, err, tt.want)
		}
	}
}

func (b *bench) warnings() (all []string) {
	for _, e := range b.events {
		if notice, ok := e.Body.(event.Notice); ok {
			all = append(all, notice.Text)
		}
	}
	return all
}

func TestAnswersOfFormat2(t *testing.T) {
	file := func(setting, entry string) string {
		return `{"repo":"/r","answers":[{"setting":"` + setting + `","entry":"` + entry + `","allowed":true}]}`
	}
	for _, tt := range []struct {
		name, file string
		age        time.Duration
		access     event.Access
		want       []string
		warning    string
	}{
		{"a host", file("allow_hosts", "localhost:5432"), 0, event.AccessHost, []string{"localhost:5432"}, ""},
		{"an everyday command", file("allow_commands", "git push"), 0, event.AccessCommand, []string{"git push"}, ""},
		{"a widened git command", file("allow_commands", "git clean"), 0, event.AccessCommand, nil, "git clean"},
		{"a runner of programs", file("allow_commands", "uv run"), 0, event.AccessCommand, []string{"uv run (exactly)"}, "uv run"},
		{"a malformed host", file("allow_hosts", "localhost:pg"), 0, event.AccessHost, nil, "localhost:pg"},
		{"what no answer gives", file("no_sandbox", "true"), 0, event.AccessUnconfined, nil, "no_sandbox"},
		{"older than the repository", file("allow_commands", "git push"), time.Hour, event.AccessCommand, nil, "earlier repository"},
	} {
		b := newBench(t, nil, nil)
		old := b.options.Answers.oldPath()
		must(t, os.MkdirAll(filepath.Dir(old), 0o700))
		must(t, os.WriteFile(old, []byte(tt.file), 0o600))
		must(t, os.Chtimes(old, time.Time{}, time.Now().Add(-tt.age)))
		for range 3 { // before any run, and after each of two
			if got := b.Allowed(tt.access); !slices.Equal(got, tt.want) {
				t.Errorf("%s: %q is allowed, want %q", tt.name, got, tt.want)
			}
			must(t, b.OpenRequest(t.Context(), nil, b.emit))
			b.EndRequest()
		}
		got := b.warnings()
		if len(got) != min(len(tt.warning), 1) || !strings.Contains(strings.Join(got, ""), tt.warning) {
			t.Errorf("%s: the warnings are %q, want %q once", tt.name, got, tt.warning)
		}
	}
}

func TestADamagedFileAllowsNothingAndStopsNoRun(t *testing.T) {
	b := newBench(t, nil, nil)
	must(t, b.options.Answers.Keep(true, Grant{event.AccessHost, "example.com"}))
	must(t, os.WriteFile(b.options.Answers.path(), []byte(`{"answers":[`), 0o600))
	must(t, b.OpenRequest(t.Context(), nil, b.emit))
	if allowed, warnings := b.Allowed(event.AccessHost), b.warnings(); len(allowed) > 0 || len(warnings) != 1 {
		t.Errorf("%q is allowed with the warnings %q, want nothing and one warning", allowed, warnings)
	}
}
