package source

import (
	"strings"
	"testing"

	"bungyo/internal/repo/toolchain"
)

func TestImportedModules(t *testing.T) {
	for name, tt := range map[string]struct{ source, want string }{
		"a.go": {"package p\nimport (\n\t\"fmt\"\n\tc \"example.com/d\"\n)", "example.com/d"},
		"a.py": {"import a.b, c as d\nfrom ..e import f\ndef x():\n  from g.h import (i,\n  j as k)\n", "a/b c g/h/i g/h/j"},
		"a.js": {"import a, {\n  b} from 'x'\nexport * from \"y\"\nconst {f} = require('w')\nimport 'v'\nimport './own'\n", "v w x y"},
		"a.rs": {"use a::{self, b::C};\nextern crate d;\nfn f() { e::g::h() }", "a b d e"},
	} {
		if got := strings.Join(importedModules(newDocument(name, tt.source)), " "); got != tt.want {
			t.Errorf("%s imports %q, want %q", name, got, tt.want)
		}
	}
}

func TestOriginalNameOfAnImport(t *testing.T) {
	for language, source := range map[*toolchain.Toolchain]string{
		toolchain.Python: "from m import (a,\n  old as name)",
		toolchain.Node:   "export { a, old as name } from 'm'",
		toolchain.Rust:   "pub use m::{a, b::old as name};",
	} {
		syntax := reexportSyntax[language]()
		match := syntax.FindStringSubmatch(source)
		module, names := match[syntax.SubexpIndex("module")], match[syntax.SubexpIndex("names")]
		for name, want := range map[string]string{"name": "old", "a": "a", "other": ""} {
			if got := originalName(names, name); module != "m" || got != want {
				t.Errorf("in %q, %s is %q of %q; want %q of m", source, name, got, module, want)
			}
		}
	}
}
