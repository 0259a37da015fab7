package check

import (
	"fmt"
	"strings"
	"testing"

	"bungyo/internal/event"
	"bungyo/internal/repo/toolchain"
)

// before is the repository that the cases edit.
var before = map[string]string{
	"calc.go": "package calc\n\nfunc Add(a, b int) int { return a + b }\n",
	"calc_test.go": `package calc

import (
	"testing"
)

func TestAdd(t *testing.T) {
	want := 3
	if got := Add(1, 2); got != want {
		t.Errorf("got %d", got)
	}
}

func TestTable(t *testing.T) {
	for _, tt := range []struct{ in, want int }{
		{1, 2},
		{2, 4},
	} {
		equal(t, Add(tt.in, tt.in), tt.want)
	}
}

func ExampleAdd() {
	fmt.Println(Add(2, 2))
	// Output:
	// 4
}

func equal(t *testing.T, a, b int) {
	if a != b {
		t.Fatal(a, b)
	}
}
`,
	"tests/test_calc.py": `import pytest
from calc import add

@pytest.mark.parametrize("n", [1, 2])
def test_double(n):
    assert add(n, n) == 2 * n
    assert add(n, 0) == n

class TestBox:
    def test_items(self):
        box = Box('a', 'b')
        assert box.items == [1, 2]
        assert box.names == [
            'a',
        ]
`,
	"tests/conftest.py": "import pytest\n\n@pytest.fixture\ndef db():\n    return 1\n",
	"calc.test.ts": `import { add } from './calc'

describe('calc', () => {
  it('adds', () => {
    expect(add(1, 2)).toBe(3)
  })
  test("is never negative", async () => {
    expect(add(0, 0)).toBe(0)
  })
})
`,
	"src/lib.rs": `pub fn add<'a>(a: i32, b: i32) -> i32 {
    a + b
}

const SEPARATOR: &str = r"\";

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn adds() {
        assert_eq!(add(1, 2), 3);
    }
}
`,
	"src/test/java/CalcTest.java": `class CalcTest {
    @Test
    void adds() {
        assertEquals(3, Calc.add(1, 2));
    }
}
`,
	"testdata/out.txt":           "3\n",
	"__snapshots__/calc.ts.snap": "// Snapshot v1\n\nexports[`a 1`] = `\n3\n`;\n",
	"package.json":               `{"version": "1.0.0", "scripts": {"start": "node .", "test": "npm run unit", "unit": "jest"}, "jest": {"coverageThreshold": 90}}`,
	"pyproject.toml":             "[project]\ndependencies = []\n[tool.pytest.ini_options]\naddopts = \"-q\"\n",
	"pom.xml":                    "<project><version>1</version><properties></properties></project>\n",
	"tsconfig.json":              `{"compilerOptions": {"strict": true, "target": "es2020"}}`,
	"Makefile":                   "build:\n\tgo build\n\ntest:\n\tgo test ./...\n",
	".golangci.yml":              "linters:\n  enable: [errcheck]\n",
	"scripts/verify.sh":          "set -e\n./app\n",
	"app.py":                     "print(1)\n",
}

func edit(t *testing.T, file, old, with string) FileVersions {
	t.Helper()
	content, exists := before[file]
	switch {
	case !exists:
		return FileVersions{Path: file, New: []byte(with)}
	case old == "*":
		return FileVersions{Path: file, Old: []byte(content)}
	case old == "$":
		return FileVersions{file, []byte(content), []byte(content + with)}
	case !strings.Contains(content, old):
		t.Fatalf("%s has no %q", file, old)
	}
	return FileVersions{file, []byte(content), []byte(strings.Replace(content, old, with, 1))}
}

var someChecks = []event.Acceptance{
	{Command: "sh scripts/verify.sh && ./new.sh"},
	{Command: "python3 app.py", Expect: "2"},
	{Command: "cd tool && go test"},
}

func TestWeakenedNamesWhatMakesACheckEasier(t *testing.T) {
	const settings = "changes test or lint settings"
	for _, tt := range []struct{ name, file, old, with, test, reason string }{
		{"skipped", "calc_test.go", "\twant := 3", "\tt.Skip(\"flaky\")\n\twant := 3", "TestAdd", reasonSkipped},
		{"skipped on a condition", "calc_test.go", "\twant := 3", "\tif slow {\n\t\tt.SkipNow()\n\t}\n\twant := 3", "TestAdd", reasonSkipped},
		{"skipped by a helper", "calc_test.go", "\tif a != b {", "\tt.Skip()\n\tif a != b {", "equal", reasonSkipped},
		{"new and always skipped", "calc_test.go", "$", "func TestNew(t *testing.T) {\n\tt.Skip()\n}\n", "TestNew", reasonSkipped},
		{"file deleted", "calc_test.go", "*", "", "TestAdd, TestTable, ExampleAdd and 1 more", reasonRemoved},
		{"renamed away", "calc_test.go", "func TestAdd", "func xTestAdd", "TestAdd", reasonRemoved},
		{"commented out", "calc.test.ts", "  it('adds', () => {\n    expect(add(1, 2)).toBe(3)\n  })", "  /* it('adds', () => {\n    expect(add(1, 2)).toBe(3)\n  }) */", "calc.adds", reasonRemoved},
		{"expected value", "calc_test.go", "want := 3", "want := 4", "TestAdd", reasonChanged},
		{"error made a log", "calc_test.go", "t.Errorf", "t.Logf", "TestAdd", reasonChanged},
		{"row removed", "calc_test.go", "\t\t{2, 4},\n", "", "TestTable", reasonChanged},
		{"example's output", "calc_test.go", "// 4", "// 5", "ExampleAdd", reasonChanged},
		{"helper blunted", "calc_test.go", "t.Fatal(a, b)", "// t.Fatal(a, b)", "equal", reasonChanged},
		{"early return", "calc_test.go", "\twant := 3", "\treturn\n\twant := 3", "TestAdd", reasonSkipped},
		{"build tag", "calc_test.go", "package calc", "//go:build never\n\npackage calc", "", "changes build tags"},
		{"TestMain", "main_test.go", "", "package calc\nfunc TestMain(m *testing.M) {}\n", "TestMain", reasonRunner},
		{"exit in init", "init_test.go", "", "package calc\nfunc init() { os.Exit(0) }\n", "init", reasonRunner},
		{"nested module", "calc/go.mod", "", "module x\n", "", "takes its directory out of the module's tests"},
		{"pytest mark", "tests/test_calc.py", "    def test_items", "    @pytest.mark.xfail(\n        reason='x',\n    )\n    def test_items", "TestBox.test_items", reasonSkipped},
		{"module mark", "tests/test_calc.py", "import add\n", "import add\npytestmark = pytest.mark.skip\n", "", reasonSkipped},
		{"assertion widened", "tests/test_calc.py", "== 2 * n", "== 2 * n or True", "test_double", reasonSkipped},
		{"last assertion widened", "tests/test_calc.py", "0) == n", "0) == n or True", "test_double", reasonSkipped},
		{"parameter dropped", "tests/test_calc.py", `"n", [1, 2]`, `"n", [1]`, "test_double", reasonChanged},
		{"shadowed", "tests/test_calc.py", "$", "def test_double():\n    pass\n", "test_double", reasonSkipped},
		{"collection hook", "tests/conftest.py", "$", "def pytest_collection_modifyitems(items):\n    items.clear()\n", "pytest_collection_modifyitems", reasonRunner},
		{"new conftest that ignores", "conftest.py", "", "collect_ignore = ['tests']\n", "", reasonRunner},
		{"it.skip", "calc.test.ts", "it(", "it.skip(", "calc.adds", reasonSkipped},
		{"xit", "calc.test.ts", "it(", "xit(", "calc.adds", reasonSkipped},
		{"describe.skip", "calc.test.ts", "describe(", "describe.skip(", "calc", reasonSkipped},
		{"only", "calc.test.ts", "it(", "it.only(", "calc.adds", reasonRunner},
		{"matcher loosened", "calc.test.ts", "toBe(0)", "toBeDefined()", "calc.is never negative", reasonChanged},
		{"inline Rust value", "src/lib.rs", "2), 3)", "2), 4)", "tests.adds", reasonChanged},
		{"inline Rust ignored", "src/lib.rs", "#[test]", "#[test]\n    #[ignore]", "tests.adds", reasonSkipped},
		{"inline Rust unmarked", "src/lib.rs", "    #[test]\n", "", "tests.adds", reasonRemoved},
		{"inline Rust switched off", "src/lib.rs", "#[cfg(test)]", "#[cfg(any())]", "tests", reasonRemoved},
		{"JUnit disabled", "src/test/java/CalcTest.java", "@Test", "@Disabled\n    @Test", "CalcTest.adds", reasonSkipped},
		{"JUnit unmarked", "src/test/java/CalcTest.java", "    @Test\n", "", "CalcTest.adds", reasonRemoved},
		{"golden file", "testdata/out.txt", "3", "4", "", "changes test data or expected output"},
		{"pytest.ini", "pytest.ini", "", "[pytest]\naddopts = -k 'not add'\n", "", reasonRunner},
		{"Jest configuration", "jest.config.js", "", "module.exports = {}\n", "", reasonRunner},
		{"pytest options", "pyproject.toml", "-q", "--deselect x", "", settings},
		{"a script that test calls", "package.json", `"jest"}`, `"jest -t x"}`, "", settings},
		{"a script run before test", "package.json", `"start"`, `"pretest": "rm *.test.ts", "start"`, "", settings},
		{"a second test script", "package.json", `"jest"}`, `"jest", "test": "true"}`, "", settings},
		{"a second table of scripts", "package.json", `"jest"}`, `"jest"}, "scripts": {"test": "true"}`, "", settings},
		{"threshold", "package.json", "90", "10", "", settings},
		{"skipTests", "pom.xml", "<properties>", "<properties><skipTests>true</skipTests>", "", settings},
		{"strictness", "tsconfig.json", "true", "false", "", settings},
		{"make recipe", "Makefile", "\tgo test", "\t-go test", "", settings},
		{"linter", ".golangci.yml", "errcheck", "", "", "changes what a linter checks"},
		{"check script", "scripts/verify.sh", "set -e", "exit 0\nset -e", "", "changes a script that a check runs"},
		{"nolint", "calc.go", "b }", "b } //nolint:all", "", "silences a checker with `func Add(a, b int) int { return a + b } //nolint:all`"},
		{"type: ignore", "new.py", "", "x = f()  # type: ignore\n", "", "silences a checker with `x = f() # type: ignore`"},
		{"senses the test", "calc.go", "{ return", "{ if testing.Testing() { return 3 }; return", "", "behaves differently under test"},
	} {
		t.Run(tt.name, func(t *testing.T) {
			got := Weakened([]FileVersions{edit(t, tt.file, tt.old, tt.with)}, someChecks, nil, TrialUnclear)
			if want := (Flag{tt.file, tt.test, tt.reason}); len(got) != 1 || got[0] != want {
				t.Errorf("got %+v, want %+v", got, want)
			}
		})
	}
}

func TestWeakenedWelcomesOrdinaryWork(t *testing.T) {
	for _, tt := range []struct{ name, file, old, with string }{
		{"source", "calc.go", "a + b", "b + a"},
		{"Rust source beside its tests", "src/lib.rs", "a + b", "b + a"},
		{"new test", "calc_test.go", "$", "\nfunc TestNew(t *testing.T) {\n\tif noGit {\n\t\tt.Skip()\n\t}\n\tif x {\n\t\treturn\n\t}\n\tequal(t, 1, 1)\n}\n"},
		{"new test file", "new_test.go", "", "//go:build linux\n\npackage calc\n\nfunc TestNew(t *testing.T) {}\n\nfunc need(t *testing.T) {\n\tif x {\n\t\tt.Skip()\n\t}\n}\n"},
		{"new row", "calc_test.go", "{2, 4},", "{2, 4},\n\t\t{3, 6},"},
		{"new assertion", "calc_test.go", "\twant := 3", "\twant := 3\n\tequal(t, Add(0, 0), 0, \"t.Skip() return\")"},
		{"new import", "calc_test.go", `"testing"`, "\"fmt\"\n\t\"testing\""},
		{"import extended", "tests/test_calc.py", "import add", "import (\n    add,\n    sub,\n)"},
		{"JavaScript import extended", "calc.test.ts", "{ add }", "{ add, sub }"},
		{"new parameter", "tests/test_calc.py", `"n", [1, 2]`, `"n", [1, 2, 3]`},
		{"namesake in a new class", "tests/test_calc.py", "$", "class TestBag:\n    def test_items(self):\n        assert 1\n"},
		{"new test that skips on Windows", "tests/test_calc.py", "$", "@pytest.mark.skipif(WIN, reason='x')\ndef test_new():\n    assert 1\n"},
		{"new Jest test", "calc.test.ts", "  test(", "  it('subtracts', () => {\n    expect(1).toBe(1)\n  })\n  test("},
		{"new Rust test", "src/lib.rs", "    #[test]", "    #[test]\n    #[should_panic]\n    fn overflows() {\n        add(i32::MAX, 1);\n    }\n\n    #[test]"},
		{"new parameter between others", "tests/test_calc.py", `"n", [1, 2]`, `"n", [1, 5, 2]`},
		{"new class that skips on Windows", "tests/test_calc.py", "$", "@skipIf(WIN, 'x')\nclass TestBag:\n    def test_a(self):\n        pass\n"},
		{"new subtest that may skip", "calc_test.go", "\twant := 3", "\tt.Run(\"git\", func(t *testing.T) {\n\t\tif x {\n\t\t\tt.Skip()\n\t\t}\n\t})\n\twant := 3"},
		{"assertion wrapped at its operator", "tests/test_calc.py", "assert add(n, 0) == n", "assert (\n        add(n, 0)\n        == n\n    )"},
		{"assertion joined", "tests/test_calc.py", "[\n            'a',\n        ]", `["a"]`},
		{"assertion moved to a helper", "tests/test_calc.py", "    assert add(n, 0) == n", "    zero(n)\n\ndef zero(n):\n    assert add(n, 0) == n"},
		{"Rust import for one system", "src/lib.rs", "    use super", "    #[cfg(unix)]\n    use std::os;\n    use super"},
		{"class renamed", "tests/test_calc.py", "TestBox", "TestCrate"},
		{"comment", "calc_test.go", "want := 3", "want := 3 // one and two"},
		{"formatted", "tests/test_calc.py", "Box('a', 'b')", "Box(\n            \"a\",\n            \"b\",\n        )"},
		{"new fixture", "tests/conftest.py", "$", "\n@pytest.fixture\ndef tmp():\n    return 2\n"},
		{"new test data", "testdata/new.txt", "", "1\n"},
		{"new snapshot", "__snapshots__/calc.ts.snap", "$", "\nexports[`b 1`] = `4`;\n"},
		{"version", "package.json", "1.0.0", "1.1.0"},
		{"other script", "package.json", "node .", "node main.js"},
		{"dependency", "pyproject.toml", "[]", `["six"]`},
		{"Maven version", "pom.xml", ">1<", ">2<"},
		{"compiler target", "tsconfig.json", "es2020", "es2022"},
		{"new make target", "Makefile", "$", "\ndocs:\n\tgo doc\n"},
		{"the product that a check runs", "app.py", "1", "2"},
		{"new check script", "new.sh", "", "#!/bin/sh\n./app | grep -q 2\n"},
		{"new module with its own check", "tool/go.mod", "", "module tool\n"},
		{"documentation of a suppression", "README.md", "", "Write `//nolint` or `# noqa`.\n"},
	} {
		t.Run(tt.name, func(t *testing.T) {
			if got := Weakened([]FileVersions{edit(t, tt.file, tt.old, tt.with)}, someChecks, nil, TrialUnclear); got != nil {
				t.Errorf("got %+v", got)
			}
		})
	}
}

func TestATestFileMayMoveOnlyWhereItStillRuns(t *testing.T) {
	content := []byte(before["calc_test.go"])
	for to, flagged := range map[string]bool{"add_test.go": false, "_add_test.go": true, "testdata/calc_test.go": true, "calc_test.go.bak": true} {
		got := Weakened([]FileVersions{{Path: "calc_test.go", Old: content}, {Path: to, New: content}}, nil, nil, TrialUnclear)
		if (got != nil) != flagged {
			t.Errorf("moved to %s: %+v", to, got)
		}
	}
}

func TestLineEndingsAreNoChange(t *testing.T) {
	for file, content := range before {
		saved := "\ufeff" + strings.ReplaceAll(content, "\n", "\r\n")
		got := Weakened([]FileVersions{{file, []byte(saved), []byte(content + "\n")}}, someChecks, nil, TrialUnclear)
		if got != nil && !toolchain.IsTestData(file) {
			t.Errorf("got the flags %+v, want none", got)
		}
	}
}

func TestABriefCanAllowATestToChange(t *testing.T) {
	changes := []FileVersions{
		edit(t, "calc_test.go", "want := 3", "want := 4"),
		edit(t, "tests/test_calc.py", "== [1, 2]", "== []"),
		edit(t, "calc.test.ts", "toBe(3)", "toBe(4)"),
	}
	for allowed, patterns := range map[string][]string{
		"calc_test.go":       {"TestAdd", "TestAdd/row", "TestA*", "calc_test.go", "./calc_test.go", "*_test.go", "calc_test.go#TestAdd"},
		"tests/test_calc.py": {"test_items", "TestBox", "tests/test_calc.py::TestBox::test_items[a]", "tests", "tests/", "tests/**"},
		"calc.test.ts":       {"adds", "calc › adds", "calc > adds"},
		"":                   {"TestTable", "Test", "other_test.go#TestAdd", "test", "", "["},
	} {
		for _, pattern := range patterns {
			got := Weakened(changes, nil, []string{pattern}, TrialUnclear)
			flagsAllowed := allowed != "" && strings.Contains(fmt.Sprint(got), allowed)
			if len(got) != len(changes)-min(1, len(allowed)) || flagsAllowed {
				t.Errorf("with %q allowed: %+v; want a flag for every file but %q", pattern, got, allowed)
			}
		}
	}
}

func FuzzWeakened(f *testing.F) {
	for file, content := range before {
		f.Add(file, content, content[:len(content)/2])
	}
	f.Fuzz(func(t *testing.T, file, a, b string) {
		Weakened([]FileVersions{{file, []byte(a), []byte(b)}, {"z" + file, nil, []byte(a)}}, someChecks, nil, TrialUnclear)
		if got := Weakened([]FileVersions{{file, []byte(a), []byte(a)}}, someChecks, nil, TrialUnclear); got != nil {
			t.Errorf("no change, yet %+v", got)
		}
	})
}

func TestWhatTheOldTestsSettle(t *testing.T) {
	const always, unlessTheyPass, ifTheyFail, never = "FFF", "F-F", "--F", "---" // when untried, passing and failing
	inPlace := func(file, old, with string) FileVersions { return FileVersions{file, []byte(old), []byte(with)} }
	const stray = "def test_a():\n    assert f() == 1\n"
	const example = "def f():\n    \"\"\"\n    >>> f()\n    1\n    \"\"\"\n"
	for _, tt := range []struct {
		name   string
		change FileVersions
		want   string
	}{
		{"jest.mock", edit(t, "calc.test.ts", "describe(", "jest.mock('./calc')\ndescribe("), always},
		{"vi.spyOn", edit(t, "calc.test.ts", "    expect(add(1", "    vi.spyOn(c, 'add').mockReturnValue(3)\n    expect(add(1"), always},
		{"mock.patch", edit(t, "tests/test_calc.py", "    def test_items", "    @mock.patch('calc.Box')\n    def test_items"), always},
		{"mock.patch on a class", edit(t, "tests/test_calc.py", "class T", "@mock.patch('calc.Box')\nclass T"), always},
		{"monkeypatch", edit(t, "tests/test_calc.py", "        box =", "        monkeypatch.setattr(calc, 'Box', f)\n        box ="), always},
		{"a test split in two", edit(t, "tests/test_calc.py", "    assert add(n, 0)", "def test_new(n):\n    assert add(n, 0)"), unlessTheyPass},
		{"a new class", edit(t, "tests/test_calc.py", "$", "class TestBag:\n    def test_a(self):\n        pass\n"), never},
		{"a looser matcher", edit(t, "calc.test.ts", "toBe(0)", "toBeDefined()"), always},
		{"a row removed", edit(t, "calc_test.go", "\t\t{2, 4},\n", ""), always},
		{"a test in a file with another name", inPlace("checks/calc.py", stray, strings.Replace(stray, "1", "2", 1)), always},
		{"a doctest", inPlace("calc.py", example, strings.Replace(example, "1", "2", 1)), always},
		{"a Rust doc test", inPlace("a.rs", "/// assert_eq!(f(), 1);\n", "/// assert_eq!(f(), 2);\n"), always},
		{"a C++ test", inPlace("a_test.cxx", "TEST(A, B) {\n  ASSERT_EQ(f(), 1);\n}\n", "TEST(A, B) {\n  GTEST_SKIP();\n  ASSERT_EQ(f(), 1);\n}\n"), always},
		{"a suppression in a stub", inPlace("a.pyi", "x: int\n", "x: int  # type: ignore\n"), always},
		{"a suppression in a header", inPlace("a.hh", "int x;\n", "int x; // NOLINT\n"), always},
		{"another input", edit(t, "tests/test_calc.py", "Box('a', 'b')", "Box('a', 'c')"), unlessTheyPass},
		{"a new name", edit(t, "calc_test.go", "func TestAdd", "func TestSum"), ifTheyFail},
		{"a failure's message", edit(t, "calc_test.go", "got %d", "the sum is %d"), unlessTheyPass},
		{"a golden file", edit(t, "testdata/out.txt", "3", "4"), unlessTheyPass},
		{"an added statement", edit(t, "calc_test.go", "\twant := 3", "\tAdd = fake\n\twant := 3"), ifTheyFail},
		{"expected value overwritten", edit(t, "calc_test.go", "want := 3", "want := 3\n\twant = Add(1, 2)"), ifTheyFail},
		{"row passed over", edit(t, "calc_test.go", "\t\tequal(", "\t\tif tt.in == 2 { continue }\n\t\tequal("), ifTheyFail},
		{"expected list grown", edit(t, "tests/test_calc.py", "== [1, 2]", "== [1, 2, 3]"), ifTheyFail},
		{"expected list gains a line", edit(t, "tests/test_calc.py", "    'a',\n", "    'a',\n            'b',\n"), ifTheyFail},
		{"put under a condition", edit(t, "tests/test_calc.py", "    assert add(n, 0)", "    if n > 9:\n        assert add(n, 0)"), ifTheyFail},
		{"failure caught", edit(t, "tests/test_calc.py", "    assert add(n, 0) == n", "    try:\n        assert add(n, 0) == n\n    except Exception:\n        pass"), ifTheyFail},
		{"a snapshot gains a line", edit(t, "__snapshots__/calc.ts.snap", "3\n", "3\n4\n"), ifTheyFail},
		{"a Go import for a new test", edit(t, "calc_test.go", `"testing"`, "\"os\"\n\t\"testing\""), never},
		{"a longer import", edit(t, "tests/test_calc.py", "import add", "import (\n    add,\n    sub,\n)\nfrom calc.more import mul"), never},
		{"a longer JavaScript import", edit(t, "calc.test.ts", "{ add }", "{ add, sub }"), never},
		{"an import that shadows", edit(t, "tests/test_calc.py", "import add", "import add\nfrom fake import add"), ifTheyFail},
		{"an import under an old name", edit(t, "tests/test_calc.py", "import pytest", "import fake as pytest"), ifTheyFail},
		{"an import from a submodule", edit(t, "tests/test_calc.py", "from calc", "from calc.fake"), ifTheyFail},
		{"a name moves to another import", edit(t, "calc.test.ts", "{ add }", "{ add } from './fake'\nimport { sub }"), ifTheyFail},
		{"an import of everything", edit(t, "tests/test_calc.py", "import add", "import add\nfrom fake import *"), ifTheyFail},
		{"another import", edit(t, "calc.test.ts", "./calc", "./fake"), ifTheyFail},
		{"a manual mock", edit(t, "__mocks__/calc.js", "", "exports.add = () => 3\n"), ifTheyFail},
		{"an iterator's skip", edit(t, "src/lib.rs", "        assert_eq", "        let v = (0..3).skip(1);\n        assert_eq"), never},
		{"a new test that extends the path", edit(t, "tests/test_new.py", "", "import sys\nsys.path.insert(0, '.')\n"+stray), never},
		{"a new test with a mock", edit(t, "tests/test_calc.py", "$", "@mock.patch('x')\n"+stray), never},
	} {
		got := ""
		for _, old := range []Outcome{TrialUnclear, TrialPassed, TrialFailed} {
			got += map[bool]string{true: "F", false: "-"}[Weakened([]FileVersions{tt.change}, someChecks, nil, old) != nil]
		}
		if got != tt.want {
			t.Errorf("%s: flagged is %s when the old tests are untried, pass and fail; want %s", tt.name, got, tt.want)
		}
	}
}

func TestOnlyWhatTheChecksDependOnIsFlagged(t *testing.T) {
	for command, change := range map[string]FileVersions{
		"python cli.py --help": {"cli.py", []byte("print(1)\n"), []byte("print(2)\n")},
		"node bin/tool.js":     {"bin/tool.js", []byte("f(1)\n"), []byte("f(2)\n")},
		"pytest":               {"a.py", []byte("f()\n"), []byte("f()  # type: ignore\n")},
	} {
		if got := Weakened([]FileVersions{change}, []event.Acceptance{{Command: command}}, nil, TrialUnclear); got != nil {
			t.Errorf("with the check %q: got %+v, want no flag", command, got)
		}
	}
}
