package check

import (
	"bytes"
	"path"
	"slices"
	"strings"

	"bungyo/internal/lazy"
)

// FileVersions is one file before and after a change. Nil content means that it is absent.
type FileVersions struct {
	Path     string
	Old, New []byte
}

var (
	testName = lazy.Regexp(`(?:_test\.\w+|_spec\.rb|[.-](?:test|spec)\.[cm]?[jt]sx?|[a-z\d](?:Tests?|IT|Spec)\.(?:java|kt|scala|groovy|cs|php|swift)|\.bats)$` +
		`|^(?:test_.*\.(?:py|sh|c|cc|cpp|rb)|tests?\.(?:py|rs|[cm]?[jt]s)|conftest\.py)$`)
	generatedMark = lazy.Regexp(`(?m)^[ \t]*(?://|#|/?\*|--|<!--|;).*(?:Code generated .*DO NOT EDIT|@generated\b|(?i:generated\b.*\bdo not (?:edit|modify)))`)
)

// IsTestFile reports whether a path is a test, or a helper or data that only tests use.
func IsTestFile(file string) bool {
	if path.Ext(file) == ".go" && !isExpectation(file) {
		return strings.HasSuffix(file, "_test.go")
	}
	return testName().MatchString(path.Base(file)) || isExpectation(file) || under(file, "test", "tests", "__tests__", "__mocks__", "e2e")
}

// isExpectation reports whether a file holds the input or the expected output of tests.
func isExpectation(file string) bool {
	return under(file, "testdata", "__snapshots__", "__fixtures__", "golden", "goldens") ||
		slices.Contains([]string{".snap", ".golden", ".ambr"}, path.Ext(file))
}

func under(file string, dirs ...string) bool {
	return slices.ContainsFunc(strings.Split(path.Dir(file), "/"), func(dir string) bool { return slices.Contains(dirs, dir) })
}

// IsLockFile reports whether a path is a package manager's lock file.
func IsLockFile(file string) bool {
	return slices.Contains([]string{
		"go.sum", "go.work.sum", "package-lock.json", "npm-shrinkwrap.json", "pnpm-lock.yaml", "yarn.lock", "bun.lock", "bun.lockb", "deno.lock",
		"Cargo.lock", "poetry.lock", "uv.lock", "pdm.lock", "Pipfile.lock", "Gemfile.lock", "composer.lock", "gradle.lockfile", "flake.lock",
		"packages.lock.json", "pubspec.lock", "Podfile.lock", "mix.lock",
	}, path.Base(file))
}

// Generated reports whether a file is a lock file, says that it is generated, or is minified.
// Content can claim that falsely: to decide what a reviewer may skip, use [Collapsible].
func Generated(file string, content []byte) bool {
	if IsLockFile(file) || generatedMark().Match(content[:min(len(content), 2048)]) {
		return true
	}
	const minifiedWidth = 500
	return slices.Contains([]string{".js", ".mjs", ".cjs", ".css", ".map"}, path.Ext(file)) &&
		(strings.Contains(path.Base(file), ".min.") && content != nil || len(content) > minifiedWidth*(1+bytes.Count(content, []byte("\n"))))
}

// Collapsible reports whether a review may show the file as one line: it is a lock file, or was
// generated before the change and still is. A change cannot hide a file by marking it.
func Collapsible(f FileVersions) bool {
	return IsLockFile(f.Path) || Generated(f.Path, f.Old) && (f.New == nil || Generated(f.Path, f.New))
}
