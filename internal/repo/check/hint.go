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

// A guess is how a project's tests probably run, or is empty. Its trial starts the same tools, and runs no test.
type guess struct{ test, trial string }

// versioned is the guess for a program that tells its version.
func versioned(test string) guess {
	program, _, _ := strings.Cut(test, " ")
	return guess{test, program + " --version"}
}

var plainWord = lazy.Regexp(`^[\w.][\w./@+-]*$`)

func shellWord(dir string) string {
	if plainWord().MatchString(dir) {
		return dir
	}
	return shell.Quote("./" + dir)
}

// Detect returns the repository's usual test command, or "". It runs pytest without a package manager, so that it
// also works in another checkout, with no caches.
func Detect(fsys fs.FS) string { return project{fsys}.guess().test }

// ToolTrial returns a command that starts the tools of that one and runs no test, or "".
func ToolTrial(fsys fs.FS) string { return project{fsys}.guess().trial }

// A project is the top directory of a repository.
type project struct{ fsys fs.FS }

func (p project) has(patterns ...string) bool { return exists(p.fsys, patterns...) }

func (p project) read(name string) []byte {
	content, _ := fs.ReadFile(p.fsys, name) // a file that cannot be read gives no hint
	return content
}

// guess prefers a runner to a Makefile, because only a runner's own failures can be compared by name.
func (p project) guess() guess {
	for _, try := range []func() guess{p.goTests, p.cargoTests, p.jvmTests, p.nodeTests, p.pythonTests, p.cmakeTests, p.makeTests} {
		if g := try(); g.test != "" {
			return g
		}
	}
	return guess{}
}

func (p project) goTests() guess {
	switch {
	case p.has(toolchain.GoCommand.Manifests...):
		return guess{test: toolchain.GoCommand.Test, trial: "go list -m"}
	case p.has("go.work"): // ./... matches nothing outside a module
		return guess{test: "go test $(go list -m -f '{{.Dir}}/...')", trial: "go list -m"}
	}
	return guess{}
}

func (p project) cargoTests() guess {
	if !p.has(toolchain.Cargo.Manifests...) {
		return guess{}
	}
	return guess{test: toolchain.Cargo.Test, trial: "cargo locate-project"} // unlike --version, it reads the settings
}

func (p project) jvmTests() guess {
	for _, m := range []toolchain.Manager{toolchain.Maven, toolchain.Gradle} {
		switch {
		case !p.has(m.Manifests...):
		case p.has(m.Wrapper):
			return versioned("./" + m.Wrapper + strings.TrimPrefix(m.Test, m.Name))
		default:
			return versioned(m.Test)
		}
	}
	return guess{}
}

func (p project) nodeTests() guess {
	manifest := p.read("package.json")
	switch script := packageScripts(manifest)["test"]; {
	case script != "" && !strings.Contains(script, "no test specified"):
		return versioned(nodeManager(p.fsys, ".").Test)
	case p.has("pnpm-workspace.yaml"):
		return versioned(toolchain.PNPM.TestWorkspace)
	case document("package.json", manifest)["workspaces"] != nil && nodeManager(p.fsys, ".").Name == toolchain.NPM.Name:
		return versioned(toolchain.NPM.TestWorkspace)
	}
	return guess{}
}

func (p project) pythonTests() guess {
	if !p.has(toolchain.Python.Tests.Signs...) && !strings.Contains(string(p.read("pyproject.toml")), "[tool.pytest") {
		return guess{}
	}
	python := "python3"
	for _, venv := range toolchain.Python.ArtifactNames(toolchain.Environment) {
		if p.has(path.Join(venv, toolchain.VenvMark)) {
			python = venv + "/bin/python"
			break
		}
	}
	if file := p.unittestFile(); file != "" {
		return guess{python + " -m unittest" + p.discovery(file), python + " -m unittest --help"}
	}
	return guess{python + " -m pytest", python + " -m pytest --version"}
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

func (p project) cmakeTests() guess {
	for _, pattern := range []string{"*/", "build/*/", "out/build/*/"} {
		caches, _ := fs.Glob(p.fsys, pattern+toolchain.CMakeMark) // the pattern is valid
		for _, cache := range caches {
			if build := path.Dir(cache); p.has(path.Join(build, "CTestTestfile.cmake")) {
				return versioned("cmake --build " + shellWord(build) + " && ctest --test-dir " + shellWord(build))
			}
		}
	}
	return guess{}
}

var makeTestTarget = lazy.Regexp(`(?m)^(test|check)[ \t]*:(?:[^=]|$)`)

func (p project) makeTests() guess {
	for _, name := range toolchain.Make.Manifests {
		if m := makeTestTarget().FindSubmatch(p.read(name)); m != nil {
			return versioned("make " + string(m[1]))
		}
	}
	return guess{}
}
