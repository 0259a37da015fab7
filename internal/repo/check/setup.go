package check

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"bungyo/internal/base/text"
	"bungyo/internal/repo/toolchain"
)

// SetupFault reports whether a baseline failed for a reason that no work on the brief can fix, and gives the cause
// with its remedy. A test, script, target or module that the brief is about to create is no fault, nor is a dependency
// if the brief may write the manifest.
//
// willCreate reports whether the brief may write a path or, if the path ends in a slash, anything
// in that directory.
func SetupFault(baseline Result, willCreate func(path string) bool) (reason string, fault bool) {
	lack := baseline.Lack
	switch {
	case baseline.Verdict == Refused:
		return baseline.Summary, true
	case lack == nil:
		return "", false
	}
	s := parseScript(baseline.Command)
	for _, dir := range s.directories() {
		for _, file := range lack.suppliers(s) {
			mayBeDirectory := path.Ext(file) == ""
			if file = path.Join(dir, file); willCreate(file) || (mayBeDirectory && willCreate(file+"/")) {
				return "", false
			}
		}
	}
	remedy := "the user must install it, or choose another check"
	if slices.Contains([]LackKind{LackFile, LackMakeTarget, LackNPMScript, LackCargoTest}, lack.Kind) || lack.isOwnProgram() {
		remedy = "correct the command, or add the file to writes"
	}
	return fmt.Sprintf("%s %s was not found; %s", lack.Kind, oneLine(lack.Name), remedy), true
}

// isOwnProgram reports whether what is lacking is a program of the repository, which no package manager installs.
func (l Lack) isOwnProgram() bool {
	return l.Kind == LackProgram && strings.Contains(l.Name, "/") && !text.ContainsAny(l.Name, "venv/", "node_modules/")
}

// directories returns the places to which a name in the script's output may be relative.
func (s script) directories() []string {
	dirs, current := []string{"."}, "."
	for _, c := range s.calls {
		for i, arg := range c.args[1:] {
			switch previous := c.args[i]; {
			case previous == "cd":
				current = path.Join(current, arg)
				dirs = append(dirs, current)
			case slices.Contains([]string{"-C", "--prefix", "--dir", "--cwd"}, previous):
				dirs = append(dirs, path.Join(current, arg))
			case strings.Contains(arg, "/") && !strings.HasPrefix(arg, "-"):
				for dir := path.Dir(path.Clean(arg)); dir != "." && dir != "/"; dir = path.Dir(dir) {
					dirs = append(dirs, path.Join(current, dir))
				}
			}
		}
	}
	return dirs
}

// pythonDevTools check a project, and are never a module of the project itself.
var pythonDevTools = []string{"pytest", "mypy", "ruff", "flake8", "black", "coverage", "pylint", "tox", "pip"}

// suppliers returns the files and directories by which a change could supply what is lacking.
func (l Lack) suppliers(s script) []string {
	name := l.Name
	switch l.Kind {
	case LackProgram:
		inPackageScript := s.runs(nodeLaunchers...) && !s.runs(name) && !strings.Contains(name, "/")
		if strings.Contains(name, "node_modules/") || inPackageScript {
			return toolchain.Node.Manifests
		}
		if !l.isOwnProgram() && !strings.HasSuffix(name, ".sh") {
			return nil
		}
	case LackPython:
		if slices.Contains(pythonDevTools, name) {
			return pythonManifests
		}
		files := pythonManifests
		for _, dir := range []string{"", "src/", "lib/", "tests/", "test/"} {
			files = slices.Concat(files, []string{dir + name + ".py", dir + name})
		}
		return files
	}
	return map[LackKind][]string{
		LackProgram:    endings(name),
		LackFile:       endings(name),
		LackMakeTarget: append([]string{name}, makefiles...),
		LackNPMScript:  toolchain.Node.Manifests,
		LackCargoTest:  {"Cargo.toml", "tests/" + name + ".rs", "tests/" + name, "src/bin/" + name + ".rs", "examples/" + name + ".rs"},
		LackGo:         append(endings("/"+name), "go.mod"),
		LackPlugin:     append([]string{"conftest.py", "tests/conftest.py"}, pythonManifests...),
		LackNode:       {"package.json", name + ".ts", name + ".js", "src/" + name + ".ts", "src/" + name + ".js"},
		LackCrate:      toolchain.Rust.Manifests,
		LackArtifact:   {"pom.xml"},
	}[l.Kind]
}

// endings returns the repository paths that a file or directory in a tool's message may be. An
// absolute path starts with a root that is not known here, so each of its endings may.
func endings(name string) (all []string) {
	if !path.IsAbs(name) {
		return []string{name}
	}
	parts := strings.Split(path.Clean(name), "/")
	for i := 1; i < len(parts); i++ {
		all = append(all, path.Join(parts[i:]...))
	}
	return all
}
