package check

import (
	"cmp"
	"io/fs"
	"path"
	"slices"
	"strings"

	"bungyo/internal/base/lazy"
	"bungyo/internal/base/shell"
	"bungyo/internal/repo/toolchain"
)

var plainWord = lazy.Regexp(`^[\w.][\w./@+-]*$`)

func shellWord(dir string) string {
	if plainWord().MatchString(dir) {
		return dir
	}
	return shell.Quote("./" + dir)
}

// Detect returns the repository's usual test command, or "". It runs pytest without a package manager, so that it also works in
// another checkout. It prefers a runner to a Makefile, because only a runner's own failures can be compared by name.
func Detect(fsys fs.FS) string {
	p := project{fsys}
	return cmp.Or(p.compilerTests(), p.nodeTests(), p.pythonTests(), p.cmakeTests(), p.makeTests())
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

func (p project) has(patterns ...string) bool { return exists(p.fsys, patterns...) }

func (p project) read(name string) []byte {
	content, _ := fs.ReadFile(p.fsys, name) // a file that cannot be read gives no hint
	return content
}

func (p project) compilerTests() string {
	if p.has("go.work") && !p.has("go.mod") { // ./... matches nothing outside a module
		return "go test $(go list -m -f '{{.Dir}}/...')"
	}
	for _, m := range []toolchain.Manager{toolchain.GoCommand, toolchain.Cargo, toolchain.Maven, toolchain.Gradle} {
		switch {
		case !p.has(m.Manifests...):
		case m.Wrapper != "" && p.has(m.Wrapper):
			return "./" + m.Wrapper + strings.TrimPrefix(m.Test, m.Name)
		default:
			return m.Test
		}
	}
	return ""
}

func (p project) nodeTests() string {
	manifest := p.read("package.json")
	switch script := packageScripts(manifest)["test"]; {
	case script != "" && !strings.Contains(script, "no test specified"):
		return nodeManager(p.fsys, ".").Test
	case p.has("pnpm-workspace.yaml"):
		return toolchain.PNPM.TestWorkspace
	case document("package.json", manifest)["workspaces"] != nil && nodeManager(p.fsys, ".").Name == toolchain.NPM.Name:
		return toolchain.NPM.TestWorkspace
	}
	return ""
}

func (p project) pythonTests() string {
	if !p.has(toolchain.Python.Tests.Signs...) && !strings.Contains(string(p.read("pyproject.toml")), "[tool.pytest") {
		return ""
	}
	python := "python3"
	for _, venv := range toolchain.Python.ArtifactNames(toolchain.Environment) {
		if p.has(path.Join(venv, toolchain.VenvMark)) {
			python = venv + "/bin/python"
			break
		}
	}
	if file := p.unittestFile(); file != "" {
		return python + " -m unittest" + p.discovery(file)
	}
	return python + " -m pytest"
}

// unittestFile returns a test file if all are written for unittest and nothing names pytest, which may then be absent.
func (p project) unittestFile() (found string) {
	for _, pattern := range slices.Concat(toolchain.Python.Tests.Signs, toolchain.Python.Manifests, toolchain.Python.OtherManifests) {
		files, _ := fs.Glob(p.fsys, pattern) // the patterns are valid
		for _, file := range files {
			content, isTest := string(p.read(file)), toolchain.HasTestName(file)
			needsPytest := isTest && !strings.Contains(content, "TestCase")
			if needsPytest || strings.Contains(file+content, "pytest") {
				return ""
			}
			found = cmp.Or(found, when(file, isTest))
		}
	}
	return found
}

// discovery returns the arguments that unittest needs to find a test file and its like.
func (p project) discovery(file string) (arguments string) {
	if dir := path.Dir(file); dir != "." && !p.has(path.Join(dir, "__init__.py")) {
		arguments += " -s " + shellWord(dir)
	}
	if strings.HasSuffix(file, "_test.py") {
		arguments += " -p '*_test.py'"
	}
	return when(" discover"+arguments, arguments != "")
}

func (p project) cmakeTests() string {
	for _, pattern := range []string{"*/", "build/*/", "out/build/*/"} {
		caches, _ := fs.Glob(p.fsys, pattern+toolchain.CMakeMark) // the pattern is valid
		for _, cache := range caches {
			if build := path.Dir(cache); p.has(path.Join(build, "CTestTestfile.cmake")) {
				return "cmake --build " + shellWord(build) + " && ctest --test-dir " + shellWord(build)
			}
		}
	}
	return ""
}

var makeTestTarget = lazy.Regexp(`(?m)^(test|check)[ \t]*:(?:[^=]|$)`)

func (p project) makeTests() string {
	for _, name := range toolchain.Make.Manifests {
		if m := makeTestTarget().FindSubmatch(p.read(name)); m != nil {
			return "make " + string(m[1])
		}
	}
	return ""
}
