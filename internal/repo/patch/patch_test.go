package patch

import (
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
)

func TestSections(t *testing.T) {
	for _, tt := range []struct {
		name    string
		before  files
		patch   string
		want    files
		changes []string
	}{
		{"odd names", files{"設計 メモ.md": "a\n", `図"1".txt`: "b\n"},
			"*** Update File: 設計 メモ.md\n-a\n+A\n*** Delete File: 図\"1\".txt\n*** Add File: 新 しい/図\"2\".txt\n+c",
			files{"設計 メモ.md": "A\n", `新 しい/図"2".txt`: "c\n"},
			[]string{"設計 メモ.md", `図"1".txt`, `新 しい/図"2".txt`}},
		{"several on one file", nil, "*** Add File: f\n+a\n\n+b\n*** Update File: f\n-a\n+A\n*** Update File: f\n-A\n+AA",
			files{"f": "AA\n\nb\n"}, []string{"f"}},
		{"empty file", nil, "*** Add File: p/__init__.py", files{"p/__init__.py": ""}, []string{"p/__init__.py"}},
		{"new file with CRLF", nil, "*** Add File: a.bat\n+x\r", files{"a.bat": "x\r\n"}, []string{"a.bat"}},
		{"move with an edit", files{"old/f": "a\r\n"}, "*** Update File: old/f\n*** Move to: new/g\n@@\n-a\n+A",
			files{"new/g": "A\r\n"}, []string{"old/f", "new/g"}},
		{"move of a binary file", files{"f": "\x00"}, "*** Update File: f\n*** Move to: g", files{"g": "\x00"}, []string{"f", "g"}},
		{"move onto itself", files{"f": "a\n"}, "*** Update File: f\n*** Move to: f\n-a\n+b", files{"f": "b\n"}, []string{"f"}},
		{"move onto a deleted file", files{"f": "", "g": "g\n"}, "*** Delete File: g\n*** Update File: f\n*** Move to: g",
			files{"g": ""}, []string{"g", "f"}},
		{"a file becomes a directory", files{"p": "a\n"}, "*** Update File: p\n*** Move to: p2\n*** Add File: p/f\n+b",
			files{"p2": "a\n", "p/f": "b\n"}, []string{"p", "p2", "p/f"}},
		{"edit through a link", files{"AGENTS.md": "a\n", "CLAUDE.md": linkTo + "AGENTS.md"}, "*** Update File: CLAUDE.md\n-a\n+b\n*** Update File: AGENTS.md\n-b\n+c",
			files{"AGENTS.md": "c\n", "CLAUDE.md": linkTo + "AGENTS.md"}, []string{"AGENTS.md"}},
		{"rewrite through a link", files{"f": "a\n", "d/l": linkTo + "../f"}, "*** Delete File: d/l\n*** Add File: d/l\n+b",
			files{"f": "b\n", "d/l": linkTo + "../f"}, []string{"f"}},
		{"linked directory", files{"d/f": "a\n", "l": linkTo + "d/"}, "*** Add File: l/g\n+b",
			files{"d/f": "a\n", "d/g": "b\n", "l": linkTo + "d/"}, []string{"d/g"}},
		{"a link becomes a directory", files{"d/f": "a\n", "l": linkTo + "d"}, "*** Delete File: l\n*** Add File: l/f\n+b",
			files{"d/f": "a\n", "l/f": "b\n"}, []string{"l", "l/f"}},
		{"deleting a link spares its target", files{"f": "a\n", "l": linkTo + "f"}, "*** Delete File: l", files{"f": "a\n"}, []string{"l"}},
	} {
		t.Run(tt.name, func(t *testing.T) {
			dir := tt.before.write(t, t.TempDir())
			changes, err := applyText(dir, enclose(tt.patch))
			must(t, err)
			expectFiles(t, dir, tt.want)
			if !slices.Equal(changes, tt.changes) {
				t.Errorf("changes are %v, want %v", changes, tt.changes)
			}
		})
	}
}

func TestARefusedPatchLeavesNoTrace(t *testing.T) {
	const valid = "*** Update File: src/main.go\n-a\n+b\n*** Delete File: gone/f\n*** Add File: fresh/dir/f\n+c\n"
	for _, tt := range []struct{ name, section, want string }{
		{"a later hunk fails", "*** Update File: other\n-zzz\n+y", "other: hunk 1 of 1"},
		{"mistyped name", "*** Update File: src/mian.go\n+y", "did you mean src/main.go?"},
		{"already deleted", "*** Update File: gone/f\n+y", "an earlier section"},
		{"move onto a file", "*** Update File: other\n*** Move to: src/main.go", "which exists"},
		{"move of a link", "*** Update File: loop\n*** Move to: l2", "cannot move a link"},
		{"not text", "*** Add File: f\n+\xff", "not UTF-8"},
		{"link to a place in .git that is free", "*** Add File: hooks/a/b\n+y", "leads nowhere"},
		{"directory", "*** Delete File: src", "is a directory"},
		{"directory made by the patch", "*** Add File: fresh\n+y", "is a directory"},
		{"below a file", "*** Add File: other/f\n+y", "not a directory"},
		{"climbs out", "*** Add File: src/../../outside\n+y", "outside the repository"},
		{"absolute", "*** Add File: BASE/outside\n+y", "absolute path"},
		{"link out", "*** Update File: out\n+y", "outside the repository"},
		{"directory link out", "*** Add File: up/new\n+y", "outside the repository"},
		{"absolute link", "*** Add File: abs\n+y", "outside the repository"},
		{"move out", "*** Update File: other\n*** Move to: ../moved", "outside the repository"},
		{"loop", "*** Update File: loop\n+y", "leads nowhere"},
		{".git", "*** Add File: .git/hooks/pre-commit\n+y", ".git"},
		{".git of a submodule, in capitals", "*** Add File: src/.GIT\n+y", "lies in .git"},
		{"link into .git", "*** Update File: settings\n+y", "lies in .git"},
		{"control character", "*** Add File: a\x1b[2Jb\n+y", "a␛[2Jb: is not a file's name"},
		{"the last write fails", "*** Add File: fresh/" + strings.Repeat("n", 300) + "\n+y", "writing failed"},
	} {
		t.Run(tt.name, func(t *testing.T) {
			base := t.TempDir()
			before := files{
				"outside": "o\n", "repo/src/main.go": "a\n", "repo/gone/f": "g\n", "repo/other": "x\n", "repo/.git/config": "c\n",
				"repo/out": linkTo + "../outside", "repo/up": linkTo + "..", "repo/abs": linkTo + base + "/outside",
				"repo/loop": linkTo + "loop", "repo/hooks": linkTo + ".git/hooks", "repo/settings": linkTo + ".git/config",
			}
			before.write(t, base)
			_, err := applyText(filepath.Join(base, "repo"), enclose(valid+strings.ReplaceAll(tt.section, "BASE", base)))
			expectError(t, err, "nothing was changed", tt.want)
			expectFiles(t, base, before)
		})
	}
}

func TestModesSurvive(t *testing.T) {
	want := map[string]fs.FileMode{"run.sh": 0o755, "rewritten": 0o700, "readonly": 0o444, "moved": 0o775}
	dir := files{"run.sh": "a\n", "rewritten": "a\n", "readonly": "a\n", "moved": "a\n"}.write(t, t.TempDir())
	for name, mode := range want {
		must(t, os.Chmod(filepath.Join(dir, name), mode))
	}
	_, err := applyText(dir, enclose("*** Update File: run.sh\n+b\n*** Delete File: rewritten\n*** Add File: rewritten\n+b\n"+
		"*** Update File: readonly\n+b\n*** Update File: moved\n*** Move to: arrived"))
	must(t, err)
	want["arrived"] = want["moved"]
	delete(want, "moved")
	got := map[string]fs.FileMode{}
	for name := range readFiles(t, dir) {
		info, err := os.Stat(filepath.Join(dir, name))
		must(t, err)
		got[name] = info.Mode()
	}
	if !maps.Equal(got, want) {
		t.Errorf("modes are %v, want %v", got, want)
	}
}

func TestAllowIsAskedBeforeAFileIsRead(t *testing.T) {
	errDenied := errors.New("denied")
	before := files{"private": "password\n", "link": linkTo + "private", "open": "a\n"}
	for _, tt := range []struct{ name, denied, patch string }{
		{"a mismatch would quote it", "private", "*** Update File: private\n-passwor\n+x"},
		{"a link's target", "private", "*** Update File: link\n+x"},
		{"a link's own name", "link", "*** Update File: link\n+x"},
		{"a deletion", "private", "*** Delete File: private"},
		{"a move's source", "private", "*** Update File: private\n*** Move to: new"},
		{"a move's destination", "new", "*** Update File: open\n*** Move to: ./new"},
	} {
		t.Run(tt.name, func(t *testing.T) {
			dir := before.write(t, t.TempDir())
			p, err := Parse(enclose(tt.patch))
			must(t, err)
			target := in(dir)
			target.Allow = func(path string) error { return map[string]error{tt.denied: errDenied}[path] }
			if _, err = p.Apply(target); !errors.Is(err, errDenied) {
				t.Errorf("error is %v, want that of Allow", err)
			}
			expectFiles(t, dir, before)
		})
	}
}

func TestFilesThatCannotBeEdited(t *testing.T) {
	dir := files{"huge": ""}.write(t, t.TempDir())
	must(t, os.Truncate(filepath.Join(dir, "huge"), maxFileSize+1))
	must(t, syscall.Mkfifo(filepath.Join(dir, "pipe"), 0o644))
	for section, want := range map[string]string{
		"Update File: huge\n+a": "over 16 MB",
		"Update File: pipe\n+a": "is a pipe",
		"Add File: pipe\n+a":    "is a pipe",
		"Delete File: pipe":     "is a pipe",
	} {
		_, err := applyText(dir, enclose("*** "+section))
		expectError(t, err, want)
	}
}

func TestAHardLinkIsNotWrittenThrough(t *testing.T) {
	base := files{"outside": "a\n", "repo/keep": ""}.write(t, t.TempDir())
	must(t, os.Link(filepath.Join(base, "outside"), filepath.Join(base, "repo/f")))
	_, err := Replace("f", "a", "b", false).Apply(in(filepath.Join(base, "repo")))
	must(t, err)
	expectFiles(t, base, files{"outside": "a\n", "repo/keep": "", "repo/f": "b\n"})
}
