package source

import (
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"bungyo/internal/base/abspath"
)

// A tree maps paths to content. Content that starts with "-> " makes a link, where @ is the top
// directory; in a file that is $TOP.
type tree map[string]string

// machine writes a tree, in which "repo" is the checkout and "home" is HOME, and returns its top.
func machine(t testing.TB, files tree) string {
	t.Helper()
	top := abspath.Resolve(t.TempDir())
	for name, content := range files {
		name = filepath.Join(top, name)
		err := os.MkdirAll(filepath.Dir(name), 0o755)
		if target, ok := strings.CutPrefix(content, "-> "); ok && err == nil {
			err = os.Symlink(strings.Replace(target, "@/", top+"/", 1), name)
		} else if err == nil {
			err = os.WriteFile(name, []byte(strings.ReplaceAll(content, "$TOP", top)), 0o755)
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	return top
}

// open reads top/dir, and lists it as git would if installed directories were ignored.
func open(top, dir string, env ...string) *Files {
	dir = filepath.Join(top, dir)
	return Open(Options{Dir: dir, Checkout: filepath.Join(top, "repo"), Env: append(env, "HOME="+filepath.Join(top, "home")),
		List: func(context.Context) ([]string, error) {
			var files []string
			err := fs.WalkDir(os.DirFS(dir), ".", func(name string, e fs.DirEntry, err error) error {
				switch {
				case err != nil:
				case !e.IsDir():
					files = append(files, name)
				case slices.Contains([]string{".git", ".venv", "node_modules", "build"}, e.Name()):
					return fs.SkipDir
				}
				return err
			})
			return files, err
		}})
}

func repository(t testing.TB, files tree) *Files {
	t.Helper()
	inRepo := tree{}
	for name, content := range files {
		inRepo["repo/"+name] = content
	}
	return open(machine(t, inRepo), "repo")
}

func refs(excerpts []Excerpt) string {
	var all []string
	for _, e := range excerpts {
		ref := Ref{Path: e.Path}
		if e.From > 1 || e.To != e.Total {
			ref.From = e.From
			ref.To = e.To
		}
		all = append(all, ref.String())
	}
	return strings.Join(all, " ")
}

// answer returns the text that ref names, or the error.
func answer(t *testing.T, f *Files, ref string) string {
	t.Helper()
	excerpts, err := f.Resolve(t.Context(), ref)
	if err != nil {
		return "error: " + err.Error()
	}
	var b strings.Builder
	for _, e := range excerpts {
		b.WriteString(e.Text)
	}
	return b.String()
}

// expect checks the whole text for each ref or, where want starts with "error: ", part of the message.
func expect(t *testing.T, f *Files, wants map[string]string) {
	t.Helper()
	for ref, want := range wants {
		got := answer(t, f, ref)
		part, isError := strings.CutPrefix(want, "error: ")
		hasError := isError && strings.HasPrefix(got, "error: ") && strings.Contains(got, part)
		if got != want && !hasError {
			t.Errorf("%s gives %q, want %q", ref, got, want)
		}
	}
}

func TestAMissingFileBehindALinkIsJudgedByWhereTheLinkLeads(t *testing.T) {
	top := machine(t, tree{
		"repo/a.go": "", "notes/here.md": "here\n", "private/here.md": "private\n",
		"shortcut": "-> @/notes", "notes/away": "-> @/private",
	})
	f := open(top, "repo")
	f.opts.Extra = func(abs string) bool { return abspath.Within(top+"/notes", abs) }
	expect(t, f, map[string]string{
		top + "/shortcut/gone.md":   "error: does not exist",
		top + "/notes/away/here.md": "error: is outside",
		top + "/notes/away/gone.md": "error: is outside", // so nothing is learnt about what is there
	})
}
