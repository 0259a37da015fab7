package patch

import (
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"bungyo/internal/repo/charset"
)

// files describes a directory. A value that starts with linkTo is a symbolic link.
type files map[string]string

const (
	linkTo   = "-> "
	emptyDir = "(empty directory)"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func (f files) write(t testing.TB, dir string) string {
	t.Helper()
	for name, content := range f {
		path := filepath.Join(dir, name)
		must(t, os.MkdirAll(filepath.Dir(path), 0o755))
		if target, ok := strings.CutPrefix(content, linkTo); ok {
			must(t, os.Symlink(target, path))
		} else {
			must(t, os.WriteFile(path, []byte(content), 0o644))
		}
	}
	return dir
}

func expectFiles(t testing.TB, dir string, want files) {
	t.Helper()
	if got := readFiles(t, dir); !maps.Equal(got, want) {
		t.Errorf("files are\n%q\nwant\n%q", got, want)
	}
}

func readFiles(t testing.TB, dir string) files {
	t.Helper()
	got := files{}
	must(t, filepath.WalkDir(dir, func(path string, d fs.DirEntry, err error) error {
		must(t, err)
		name, _ := filepath.Rel(dir, path)
		switch {
		case d.Type() == fs.ModeSymlink:
			target, err := os.Readlink(path)
			got[name] = linkTo + target
			return err
		case d.IsDir():
			if entries, _ := os.ReadDir(path); len(entries) == 0 && name != "." {
				got[name] = emptyDir
			}
		default:
			content, err := os.ReadFile(path)
			got[name] = string(content)
			return err
		}
		return nil
	}))
	return got
}

// in is a directory whose files may all be changed, and have no secrets or declared encodings.
func in(dir string) Target {
	return Target{
		Dir: dir, Allow: func(string) error { return nil }, Redact: exact,
		Charset: func(string) charset.Charset { return charset.Charset{} },
	}
}

func enclose(body string) string { return "*** Begin Patch\n" + body + "\n*** End Patch\n" }

func applyText(dir, text string) ([]string, error) {
	p, err := Parse(text)
	if err != nil {
		return nil, err
	}
	return p.Apply(in(dir))
}

func expectError(t testing.TB, err error, parts ...string) {
	t.Helper()
	if err == nil {
		t.Fatalf("no error, want one with %q", parts)
	}
	for _, part := range parts {
		if !strings.Contains(err.Error(), part) {
			t.Errorf("error is\n%v\nwant it to contain %q", err, part)
		}
	}
}

// expectEdit edits a file named f. It must then hold want or, if refusal is given, be as it was.
func expectEdit(t *testing.T, before, want, refusal string, edit func(dir string) ([]string, error)) {
	t.Helper()
	dir := files{"f": before}.write(t, t.TempDir())
	_, err := edit(dir)
	if refusal != "" {
		expectError(t, err, refusal)
		want = before
	} else {
		must(t, err)
	}
	expectFiles(t, dir, files{"f": want})
}

const (
	// 表示する in Shift_JIS. The second byte is that of a backslash.
	shiftJIS = "\x95\x5c\x8e\xa6\x82\xb7\x82\xe9"

	twoDepths = "func f() {\n\ta()\n\tb()\n\tif x {\n\t\ta()\n\t\tb()\n\t}\n}\n"
)
