package check

import (
	"slices"
	"strings"
	"testing"

	"github.com/bmatcuk/doublestar/v4"

	"bungyo/internal/event"
)

func writes(patterns ...string) func(string) bool {
	return func(file string) bool {
		return slices.ContainsFunc(patterns, func(p string) bool {
			inDirectory := strings.HasSuffix(file, "/") && strings.HasPrefix(p, file)
			return doublestar.MatchUnvalidated(p, file) || inDirectory
		})
	}
}

func TestSetupFault(t *testing.T) {
	for _, tt := range []struct{ names, lacks, suppliedBy string }{
		{"sh-no-tool make-no-tool cargo-no-command", "program frobnicate", ""},
		{"npm-no-tool", "program frobnicate", "package.json"},
		{"sh-no-script sh-no-arg", "scripts/check.sh", "scripts/*.sh"},
		{"make-no-target", "make target lint", "Makefile"},
		{"npm-no-script", "package script check", "package.json"},
		{"python-script", "tools/gen.py", "tools/gen.py"},
		{"node-no-script", "tools/gen.js", "tools/**"},
		{"pytest-no-file", "tests/test_new.py", "tests/test_new.py"},
		{"unittest-no-module", "module test_new", "test_new.py"},
		{"pytest-dep python-module", "module widgetlib", "pyproject.toml"},
		{"pytest-dep python-module", "module widgetlib", "src/widgetlib/core.py"},
		{"pytest-plugin", "--frobcov", "conftest.py"},
		{"go-no-dir go-no-pkg", "parser", "parser/lex.go"},
		{"go-dep", "example.org/widget/v2", "go.mod"},
		{"go-own-pkg", "example.com/calc/parser", "parser/lex.go"},
		{"jest-dep vitest-dep", "package widgetlib", "package.json"},
		{"cargo-dep", "crate widgetlib", "Cargo.toml"},
		{"cargo-no-target", "target parser", "tests/parser.rs"},
		{"maven-dep", "maven-resources-plugin", "pom.xml"},
	} {
		for name := range strings.FieldsSeq(tt.names) {
			t.Run(name, func(t *testing.T) {
				rec := recorded(t, name)
				baseline := rec.result(t)
				reason, fault := SetupFault(baseline, writes("other/x.txt"))
				if baseline.Verdict != Missing || !fault || !strings.Contains(reason, tt.lacks) {
					t.Errorf("got %s, %q, %v; want a fault that names %s", baseline.Verdict, reason, fault, tt.lacks)
				}
				if tt.suppliedBy == "" {
					if _, fault := SetupFault(baseline, writes("**")); !fault {
						t.Error("no change to the repository installs a program")
					}
					return
				}
				if reason, fault := SetupFault(baseline, writes(tt.suppliedBy)); fault {
					t.Errorf("with %s in scope: %s", tt.suppliedBy, reason)
				}
				if r := rec.judge(t, event.Acceptance{}, &baseline); r.Verdict != Failed && name != "npm-no-tool" {
					t.Errorf("still absent after the work: got %s, want failed", r.Verdict)
				}
			})
		}
	}
}

func TestMissingProgramOfAnEnvironmentIsForTheUserToInstall(t *testing.T) {
	for name, want := range map[string]string{".venv/bin/pytest": "install it", "node_modules/.bin/jest": "install it", "scripts/ci": "add the file to writes"} {
		baseline := Result{Verdict: Missing, Lack: &Lack{LackProgram, name}}
		if reason, _ := SetupFault(baseline, writes()); !strings.Contains(reason, want) {
			t.Errorf("%s: got %q, want it to say %q", name, reason, want)
		}
	}
}

func TestWhatIsNoSetupFault(t *testing.T) {
	for name := range strings.FieldsSeq("go-build go-no-match pytest-fail pytest-none jest-suite vitest-suite node-suite cargo-build maven-build") {
		if reason, fault := SetupFault(recorded(t, name).result(t), writes()); fault {
			t.Errorf("%s: %s", name, reason)
		}
	}
	inSubdirectory := recorded(t, "pytest-no-file").as("cd api && pytest tests/test_new.py").result(t)
	if reason, fault := SetupFault(inSubdirectory, writes("api/tests/test_new.py")); fault {
		t.Errorf("a test to be created below cd: %s", reason)
	}
}

// These are what bash, env and make print with LANGUAGE set.
func TestWhatIsMissingIsFoundInAnyLanguage(t *testing.T) {
	for _, tt := range []struct {
		rec  recording
		want Lack
	}{
		{recording{"frob", "bash: 行 1: frob: コマンドが見つかりません", 127}, Lack{LackProgram, "frob"}},
		{recording{"./ci", "./ci.sh: ligne 1: frob\u00a0: commande introuvable", 127}, Lack{LackProgram, "frob"}},
		{recording{"frob | grep -q x", "bash: строка 1: frob: команда не найдена", 1}, Lack{LackProgram, "frob"}},
		{recording{"./run", "env: « frob »: Aucun fichier ou dossier de ce type", 127}, Lack{LackProgram, "frob"}},
		{recording{"./run", "/usr/bin/env: „frob“: Datei oder Verzeichnis nicht gefunden", 127}, Lack{LackProgram, "frob"}},
		{recording{"bash x/y.sh", "bash: x/y.sh: 그런 파일이나 디렉터리가 없습니다", 127}, Lack{LackProgram, "x/y.sh"}},
		{recording{"make", "make: frob: 没有那个文件或目录\nmake: *** [Makefile:2：t] 错误 127", 2}, Lack{LackProgram, "frob"}},
		{recording{"make lint", "make: *** ターゲット 'lint' を make するルールがありません.  中止.", 2}, Lack{LackMakeTarget, "lint"}},
		{recording{"make lint", "make: *** Aucune règle pour fabriquer la cible « lint ». Arrêt.", 2}, Lack{LackMakeTarget, "lint"}},
		{recording{"make", "make: *** No rule to make target 'a.h', needed by 'a.o'.  Stop.", 2}, Lack{}},
		{recording{"./t.sh", "./t.sh: 行 1: frob: コマンドが見つかりません\nwrong", 1}, Lack{}},
		{recording{"./t.sh", "bash: line 1: ./t.sh: Permission denied", 126}, Lack{}},
	} {
		var got Lack
		if r := tt.rec.result(t); r.Verdict == Missing {
			got = *r.Lack
		}
		if got != tt.want {
			t.Errorf("%q: got %+v, want %+v", tt.rec.output, got, tt.want)
		}
	}
}
