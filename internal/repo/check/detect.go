package check

import (
	"cmp"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"github.com/tidwall/gjson"

	"bungyo/internal/base/lazy"
	"bungyo/internal/base/shell"
	"bungyo/internal/base/text"
	"bungyo/internal/repo/toolchain"
)

// Detect returns the repository's usual test command, or "". It runs pytest without a package manager, so that it also works in
// another checkout. It prefers a runner to a Makefile, because only a runner's own failures can be compared by name.
func Detect(fsys fs.FS) string {
	p := project{fsys}
	for _, t := range buildToolTests {
		if p.has(t.sign) {
			return t.command
		}
	}
	return cmp.Or(p.nodeTests(), p.pythonTests(), p.cmakeTests(), p.makeTests())
}

var buildToolTests = []struct{ sign, command string }{
	{"go.mod", "go test ./..."},
	{"go.work", "go test $(go list -m -f '{{.Dir}}/...')"}, // ./... matches nothing outside a module
	{"Cargo.toml", "cargo test"},
	{"mvnw", "./mvnw test"},
	{"pom.xml", "mvn test"},
	{"gradlew", "./gradlew test"},
	{"{build,settings}.gradle{,.kts}", "gradle test"},
}

// ToolTrial returns a command that starts the tools of that one and runs no test, or "".
func ToolTrial(fsys fs.FS) string {
	switch words := strings.Fields(Detect(fsys)); {
	case len(words) == 0:
		return ""
	case words[0] == "go":
		return "go list -m"
	case words[0] == "cargo":
		return "cargo locate-project" // unlike --version, it reads the settings
	case slices.Contains(words, "unittest"):
		return words[0] + " -m unittest --help"
	case slices.Contains(words, "pytest"):
		return words[0] + " -m pytest --version"
	default:
		return words[0] + " --version"
	}
}

// A project is the top directory of a repository.
type project struct{ fsys fs.FS }

func (p project) find(glob string) []string {
	matches, _ := doublestar.Glob(p.fsys, glob) // a bad pattern matches nothing
	return matches
}

func (p project) has(glob string) bool { return len(p.find(glob)) > 0 }

func (p project) read(name string) string {
	content, _ := fs.ReadFile(p.fsys, name) // a file that cannot be read gives no hint
	return string(content)
}

func (p project) nodeTests() string {
	manifest := p.read("package.json")
	script := gjson.Get(manifest, "scripts.test").Str
	hasScript := script != "" && !strings.Contains(script, "no test specified")
	switch manager, _, _ := strings.Cut(p.installCommand("package.json"), " "); {
	case hasScript && manager == "bun":
		return "bun run test" // `bun test` is bun's own runner, not the project's script
	case hasScript:
		return manager + " test"
	case p.has("pnpm-workspace.yaml"):
		return "pnpm -r test"
	case manager == "npm" && gjson.Get(manifest, "workspaces").Exists():
		return "npm test --workspaces --if-present"
	}
	return ""
}

// pythonTests prefers unittest if all tests are written for it and nothing names pytest, which may then be absent.
func (p project) pythonTests() string {
	tests := p.find("{conftest.py,{,test*/}{test_*,*_test}.py,test*/*/test_*.py,*/tests/test_*.py}")
	if len(tests) == 0 && !p.has("pytest.ini") && !strings.Contains(p.read("pyproject.toml"), "[tool.pytest") {
		return ""
	}
	python := "python3"
	if marks := p.find("{.venv,venv}/" + toolchain.VenvMark); len(marks) > 0 {
		python = path.Dir(marks[0]) + "/bin/python"
	}
	lacksTestCase := func(file string) bool { return !strings.Contains(p.read(file), "TestCase") }
	namesPytest := func(file string) bool { return strings.Contains(p.read(file), "pytest") }
	usesPytest := p.has("pytest.ini") || slices.ContainsFunc(slices.Concat(tests, pythonManifests), namesPytest)
	if usesPytest || slices.ContainsFunc(tests, lacksTestCase) {
		return python + " -m pytest"
	}
	dir := path.Dir(tests[0])
	where := text.When(dir != "." && !p.has(path.Join(dir, "__init__.py")), " -s "+shellWord(dir))
	which := text.When(strings.HasSuffix(tests[0], "_test.py"), " -p '*_test.py'")
	return python + " -m unittest" + text.When(where+which != "", " discover") + where + which
}

func (p project) cmakeTests() string {
	for _, cache := range p.find("{,build/,out/build/}*/" + toolchain.CMakeMark) {
		if build := path.Dir(cache); p.has(path.Join(build, "CTestTestfile.cmake")) {
			return "cmake --build " + shellWord(build) + " && ctest --test-dir " + shellWord(build)
		}
	}
	return ""
}

var makeTestTarget = lazy.Regexp(`(?m)^(test|check)[ \t]*:(?:[^=]|$)`)

func (p project) makeTests() string {
	for _, name := range makefiles {
		if m := makeTestTarget().FindStringSubmatch(p.read(name)); m != nil {
			return "make " + m[1]
		}
	}
	return ""
}

var plainWord = lazy.Regexp(`^[\w.][\w./@+-]*$`)

func shellWord(dir string) string {
	if plainWord().MatchString(dir) {
		return dir
	}
	return shell.Quote("./" + dir)
}
