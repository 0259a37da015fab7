package source

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
)

func TestParseRef(t *testing.T) {
	for in, want := range map[string]string{
		"a.go": "a.go", "`./a.go `": "a.go", "a.go:10": "a.go:10", "a.go:10-": "a.go:10-", "a.go:10-80": "a.go:10-80",
		"a.go:L10-L20": "a.go:10-20", "a.go#L10-L20": "a.go:10-20", "a.go:0-5": "a.go:1-5", "a.go:10:5": "a.go:10", "a.go:3-end": "a.go:3-",
		"a.go#T.M": "a.go#T.M", "a.rs#T::m": "a.rs#T::m", "a.ts#T.#m": "a.ts#T.#m", "a.py::T::m": "a.py#T::m", "a.go:Run": "a.go#Run", ".#Run": ".#Run",
		"C#/a.cs": "C#/a.cs", "C#/a.cs:3": "C#/a.cs:3", "dep:fmt": "dep:fmt", "dep:gopkg.in/yaml.v3#Node": "dep:gopkg.in/yaml.v3#Node",
		"": "error", ":10": "error", "a.go:20-10": "error",
	} {
		ref, err := ParseRef(in)
		got := ref.String()
		if err != nil {
			got = "error"
		}
		if got != want {
			t.Errorf("ParseRef(%q) = %s (%v), want %s", in, got, err, want)
		}
	}
}

func TestResolve(t *testing.T) {
	f := repository(t, tree{
		"n.txt": "1\n2\n3", "empty": "", "at 10:30": "time", "issue#12": "hash", "link": "-> n.txt",
		"pkg/a.go": "package p\n\n// Run runs.\nfunc (A) Run() {}\n\nfunc (B) Run() {}\n", "pkg/Store.go": "package p\ntype Store int\n",
		"web/app.tsx": "",
	})
	expect(t, f, map[string]string{
		"n.txt": "1\n2\n3", "n.txt:2": "2\n", "n.txt:2-": "2\n3", "n.txt:2-99999999999999999999": "2\n3", "link:1": "1\n",
		filepath.Join(f.opts.Checkout, "n.txt:1"): "1\n", "pkg/../n.txt:1": "1\n", "empty": "", "empty:1-20": "",
		"at 10:30": "time", "at 10:30:1": "time", "issue#12": "hash", "issue#12:1-2": "hash",
		"pkg/a.go#A.Run": "// Run runs.\nfunc (A) Run() {}\n", "pkg/a.go#Run": "// Run runs.\nfunc (A) Run() {}\nfunc (B) Run() {}\n",
		"pkg#Store":      "type Store int\n",
		"n.txt:4-9":      "error: past the end: the file has 3 lines",
		"n.txt#Name":     "error: give lines",
		"pkg/a.go#A.Rnu": "error: did you mean A.Run?",
		"pkg/a.go#Store": "error: did you mean pkg/Store.go#Store?",
		"pkg#Stoer":      "error: found no declaration",
		"pkg/store.go":   "error: did you mean pkg/Store.go?",
		"src/Store.go":   "error: did you mean pkg/Store.go?",
		"pkg/Stor.go":    "error: did you mean pkg/Store.go?",
		"web/app.js":     "error: did you mean web/app.tsx?",
		"n.txt/x":        "error: does not exist",
	})
	_, err := f.Resolve(t.Context(), ".")
	if dir, ok := errors.AsType[*DirError](err); !ok || !slices.Contains(dir.Entries, "pkg/") || !slices.Contains(dir.Entries, "n.txt") {
		t.Errorf("the root gives %v, want its entries", err)
	}
	if got, err := f.Outline(t.Context(), "./pkg/a.go"); got != "3-4 func (A) Run()\n6 func (B) Run()\n" {
		t.Errorf("Outline = %q, %v", got, err)
	}
}

func TestAnEditIsSeenAtOnce(t *testing.T) {
	f := repository(t, tree{"a.py": "def a(): pass\n"})
	expect(t, f, map[string]string{"a.py#a": "def a(): pass\n"})
	if err := os.WriteFile(filepath.Join(f.opts.Dir, "a.py"), []byte("def b(): pass\n"), 0o644); err != nil {
		t.Fatal(err)
	}
	expect(t, f, map[string]string{"a.py#a": "error: does not declare", "a.py#b": "def b(): pass\n"})
}

func TestFilesAsPeopleSaveThemReadLikeCleanText(t *testing.T) {
	f := repository(t, tree{
		"crlf": "é\r\nb\r\n", "bom": "\ufeffé\nb\n", "le": "\xff\xfe\xe9\x00\r\x00\n\x00b\x00\n\x00", "be": "\xfe\xff\x00\xe9\x00\n\x00b\x00\n",
		"latin1": "\xe9\n", "bom-latin1": "\ufeff\xe9\n",
	})
	expect(
		t,
		f,
		map[string]string{"crlf": "é\nb\n", "bom": "é\nb\n", "le": "é\nb\n", "be": "é\nb\n", "latin1": "\ufffd\n", "bom-latin1": "\ufffd\n"},
	)
	if got := search(t, f, "^é$", ""); got != "be:1:é bom:1:é crlf:1:é le:1:é bom-latin1" { // the last could not be decoded
		t.Errorf("search finds %s", got)
	}
}

func TestForbiddenFilesAreNeverServed(t *testing.T) {
	top := machine(t, tree{
		"home/notes.txt":          "MARKER",
		"home/.aws/x":             "MARKER",
		"repo/.env":               "KEY=MARKER",
		"repo/certs/Server.PEM":   "MARKER",
		"repo/.git/config":        "MARKER",
		"repo/sub/.git":           "MARKER",
		"repo/conf/.kube/config":  "MARKER",
		"repo/conf/.kube/other":   "",
		"repo/.env.example":       "KEY=",
		"repo/credentials/doc.go": "package credentials",
		"repo/image.bin":          "MARKER\x00",
		"repo/AGENTS.md":          "-> .env",
		"repo/CLAUDE.md":          "@.env @../home/notes.txt @$TOP/home/notes.txt @.git/config @out.txt",
		"repo/out.txt":            "-> ../home/notes.txt",
		"repo/outdir":             "-> @/home",
		"repo/gitdir":             "-> .git",
		"repo/kube":               "-> conf/.kube",
		"repo/loop":               "-> loop",
		"repo/a.py":               "from b import MARK\nMARK\n",
		"repo/b.py":               "-> .env.local",
		"repo/.env.local":         "MARK = 'MARKER'\n",
	})
	if err := syscall.Mkfifo(filepath.Join(top, "repo/pipe"), 0o644); err != nil {
		t.Fatal(err)
	}
	f := open(top, "repo")
	for ref, want := range map[string]error{
		".env": ErrSecret, ".env:1": ErrSecret, "certs/Server.PEM": ErrSecret, "AGENTS.md": ErrSecret, "kube/config": ErrSecret,
		"../home/notes.txt": ErrOutside, top + "/home/notes.txt": ErrOutside, "out.txt": ErrOutside, "outdir": ErrOutside, "outdir/notes.txt": ErrOutside,
		".git/config": ErrOutside, ".GIT/config": ErrOutside, "sub/.git": ErrOutside, "gitdir/config": ErrOutside, "gitdir": ErrOutside,
		"pipe": ErrNotText, "image.bin": ErrNotText,
	} {
		if _, err := f.Resolve(t.Context(), ref); !errors.Is(err, want) {
			t.Errorf("reading %s: %v, want %v", ref, err, want)
		}
		if _, err := f.Search(t.Context(), "MARKER", strings.TrimSuffix(ref, ":1"), 9); !errors.Is(err, want) {
			t.Errorf("searching %s: %v, want %v", ref, err, want)
		}
	}
	expect(t, f, map[string]string{".env.example": "KEY=", "credentials/doc.go": "package credentials", "loop": "error: cannot be read"})
	for _, scope := range []string{"", "*", "kube", "certs"} {
		if got := search(t, f, "MARKER", scope); got != "" {
			t.Errorf("searching %q finds %s", scope, got)
		}
	}
	if got, _ := f.Conventions(t.Context(), nil); refs(got) != "CLAUDE.md" {
		t.Errorf("conventions are %s", refs(got))
	}
}

func TestAHugeFileIsRefusedButCanBeSearched(t *testing.T) {
	line := strings.Repeat("x", 1023) + "\n"
	f := repository(t, tree{"big.log": strings.Repeat(line, 17<<10) + "the end\n"})
	if _, err := f.Resolve(t.Context(), "big.log:1"); !errors.Is(err, ErrTooLarge) || !strings.Contains(err.Error(), "search it") {
		t.Errorf("got %v, want a refusal with a remedy", err)
	}
	if got := search(t, f, "end", "big.log"); got != "big.log:17409:the end" {
		t.Errorf("search finds %s", got)
	}
}

func TestConventions(t *testing.T) {
	f := repository(t, tree{
		"agents.md": "root", "CLAUDE.md": "-> agents.md", "docs/style.md": "style @../a/Claude.MD", "docs/code.md": "not imported",
		"a/AGENTS.md": "a", "a/Claude.MD": "Follow @../docs/style.md, not `@../docs/code.md`; ask @someone.",
		"a/b/AGENTS.md": "\ufeffroot\r\n", "a/b/c/CLAUDE.md": "@../../AGENTS.md\n", "z/AGENTS.md": "z", "node_modules/x/AGENTS.md": "theirs",
	})
	f.opts.List = nil // start-up cannot wait for it
	for paths, want := range map[string]string{
		"":                         "agents.md",
		"z/** node_modules/x/a.js": "agents.md z/AGENTS.md",
		"z/new.go a/b/c/x.go#Name": "agents.md a/AGENTS.md a/Claude.MD docs/style.md z/AGENTS.md",
	} {
		if got, err := f.Conventions(t.Context(), strings.Fields(paths)); refs(got) != want || err != nil {
			t.Errorf("for %q got %s, %v; want %s", paths, refs(got), err, want)
		}
	}
}
