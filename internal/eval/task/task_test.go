package task

import (
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"bungyo/internal/eval/history"
	"bungyo/internal/testkit/testrepo"
)

func TestMine(t *testing.T) {
	r := testrepo.New(t, testrepo.Files{"old_test.go": "package p\n"})
	repo := history.Repo{Dir: r.Dir, Env: r.Env}
	for _, tt := range []struct {
		name, message string
		paths         []string
		want          string // the request, or "" if it is skipped
	}{
		{"code and tests", "Fix the parser\n\nIt dropped commas.", []string{"設計 メモ.go", "a_test.go"}, "Fix the parser\n\nIt dropped commas."},
		{"trailers", "Fix the parser\n\nFixes: #12\nSigned-off-by: A <a@example.com>", []string{"a.go", "a_test.go"}, "Fix the parser"},
		{"trailers of a squash", "Fix it all (#3)\n\n* One\n\nCo-authored-by: A <a@example.com>\n\n* Two", []string{"a.go", "a_test.go"}, "Fix it all (#3)\n\n* One\n\n* Two"},
		{"a subject that looks like a trailer", "parser: keep commas", []string{"a.go", "a_test.go"}, "parser: keep commas"},
		{"no tests", "Fix the parser", []string{"a.go"}, ""},
		{"tests and prose", "Test the parser", []string{"README.md", "a_test.go"}, ""},
		{"a revert", "Undo the parser\n\nThis reverts commit 1234.", []string{"a.go", "a_test.go"}, ""},
		{"says nothing", "wip", []string{"a.go", "a_test.go"}, ""},
		{"empty", "Change nothing at all", nil, ""},
	} {
		t.Run(tt.name, func(t *testing.T) {
			files := testrepo.Files{}
			for _, path := range tt.paths {
				files[path] = tt.name
			}
			commit, err := repo.Commit(t.Context(), r.Commit(tt.message, files))
			if err != nil || len(commit.Paths) != len(tt.paths) {
				t.Fatalf("read %+v, %v; want the files %q", commit, err, tt.paths)
			}
			got, ok := Mine(commit, "go test")
			wrongRequest := ok && got.Request != tt.want
			if ok != (tt.want != "") || wrongRequest {
				t.Errorf("got %q, %v; want %q", got.Request, ok, tt.want)
			}
		})
	}
}

func TestLoad(t *testing.T) {
	r := testrepo.New(t, testrepo.Files{"a.go": "1"})
	base := r.Git("rev-parse", "HEAD")
	r.Commit("Make it two", testrepo.Files{"a.go": "2", "a_test.go": "2"})
	load := func(content string) ([]Task, error) {
		name := filepath.Join(r.Home, "tasks.toml")
		r.Write(testrepo.Files{name: content})
		return Load(t.Context(), history.Repo{Dir: r.Dir, Env: r.Env}, name, "", "make test")
	}
	const clean = "[[task]]\ncommit = 'HEAD'\n\n[[task]]\nbase = 'HEAD~'\ntest = 'sh t.sh'\nrequest = '''\n「三」にする\nplease'''\nfiles.'t.sh' = '''\na\nb\n'''\n"
	want, err := load(clean)
	if err != nil || want[0].Request != "Make it two" || want[0].Base != base || want[0].Test != "make test" || len(want[0].Tests()) != 1 ||
		want[1].ID != "task-2" || want[1].Base != base || want[1].Request != "「三」にする\nplease" || want[1].Files["t.sh"] != "a\nb\n" {
		t.Fatalf("got %+v, %v", want, err)
	}
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	saved, _ := Marshal(want[:1])
	if got, err := load(string(saved)); err != nil || !reflect.DeepEqual(got, want[:1]) {
		t.Errorf("as it is saved: got %+v, %v; want %+v", got, err, want[:1])
	}
	for name, content := range map[string]string{
		"a BOM and CRLF": "\ufeff" + strings.ReplaceAll(clean, "\n", "\r\n"), "UTF-16": utf16,
		"capitals": strings.NewReplacer("task]", "Task]", "commit", "Commit").Replace(clean),
	} {
		if got, err := load(content); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %+v, %v; want %+v", name, got, err, want)
		}
	}
	for content, want := range map[string]string{
		"":                                               "no task",
		"format = 2\nnovel = 1":                          "upgrade bungyo",
		"[[task]]\nreqest = 'x'":                         "2| reqest = 'x'",
		"[[task]]\ncommit = 1234567":                     "each in quotes",
		"[[task]]\nid = 'x'":                             "task 1: it has no request",
		"[[task]]\ncommit = '--all'":                     `no commit "--all"`,
		"[[task]]\ncommit = 'HEAD~'":                     "no parent",
		"[[task]]\ncommit = 'HEAD'\nbase = 'x'":          "both commit and base",
		"[[task]]\nfiles.'../x' = ''":                    "not the path of a file",
		"[[task]]\nfiles.'.git/config' = ''":             "not the path of a file",
		strings.Repeat("[[task]]\ncommit = 'HEAD'\n", 2): "task 2: an earlier task",
	} {
		if _, err := load(content); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got error %v, want %q", content, err, want)
		}
	}
}
