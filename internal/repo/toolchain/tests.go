package toolchain

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"bungyo/internal/base/lazy"
)

// These match the whole base name of a file. Each line is one ecosystem's.
var (
	testName = oneOf(
		`.*_test\.\w+`,
		`.*[.-](?:test|spec)\.[cm]?[jt]sx?|tests?\.[cm]?[jt]s`,
		`test_.*\.py|tests?\.py|conftest\.py`,
		`tests?\.rs`,
		`.*[a-z\d](?:Tests?|IT|Spec)\.(?:java|kt|scala|groovy|cs|php|swift)`,
		`test_.*\.(?:c|cc|cpp)`,
		`.*_spec\.rb|test_.*\.rb`,
		`.*\.bats|test_.*\.sh`,
	)
	runnerSettings = oneOf(
		`(?:jest|vitest|playwright|karma|cypress|ava)\.(?:config|conf|setup|workspace)\..*|\.mocharc.*|\.nycrc.*|\.c8rc.*`,
		`\.?pytest\.(?:ini|toml)|tox\.ini|noxfile\.py|\.coveragerc`,
		`(?:site|user)customize\.py|pytest\.py|unittest\.py`, // Python loads these before the runner, or in its place
		`nextest\.toml`,
		`junit-platform\.properties|testng\.xml|maven\.config`,
		`\.rspec|phpunit\.xml.*|\.?codecov\.ya?ml`,
	)
	linterSettings = oneOf(
		`\.golangci\..*|staticcheck\.conf`,
		`\.eslintrc.*|\.eslintignore|eslint\.config\..*|biome\.jsonc?|\.prettierignore`,
		`\.?ruff\.toml|\.flake8|\.?pylintrc|\.?mypy\.ini|pyrightconfig\.json`,
		`\.?clippy\.toml|checkstyle.*\.xml|\.rubocop\.yml|\.shellcheckrc|\.pre-commit-config\.yaml`,
	)
)

func oneOf(patterns ...string) func() *regexp.Regexp {
	return lazy.Regexp(`(?s)^(?:` + strings.Join(patterns, "|") + `)$`)
}

// IsTestFile reports whether a path is a test, or a helper or data that only tests use.
func IsTestFile(file string) bool {
	if IsTestData(file) {
		return true
	}
	if path.Ext(file) == ".go" { // the go command goes by the name alone, in any directory
		return strings.HasSuffix(file, "_test.go")
	}
	return HasTestName(file) || isBelow(file, "test", "tests", "e2e", "__tests__", "__mocks__")
}

// HasTestName reports whether a file's base name is that of a test in any ecosystem.
func HasTestName(file string) bool { return testName().MatchString(path.Base(file)) }

// IsTestData reports whether a file holds the input or the expected output of tests.
func IsTestData(file string) bool {
	return isBelow(file, "testdata", "__snapshots__", "__fixtures__", "golden", "goldens") ||
		slices.Contains([]string{".snap", ".ambr", ".golden"}, path.Ext(file))
}

// ResemblesTest is a quicker and rougher [HasTestName], for ranking many files.
func ResemblesTest(file string) bool {
	name := path.Base(file)
	return strings.HasSuffix(strings.TrimSuffix(name, path.Ext(name)), "_test") || strings.HasPrefix(name, "test_") ||
		strings.Contains(name, ".test.") || strings.Contains(name, ".spec.")
}

// ConfiguresRunner reports whether a file holds nothing but settings of a test runner.
func ConfiguresRunner(file string) bool { return runnerSettings().MatchString(path.Base(file)) }

// ConfiguresLinter reports whether a file holds nothing but settings of a linter or a type checker.
func ConfiguresLinter(file string) bool { return linterSettings().MatchString(path.Base(file)) }

// isBelow reports whether any directory above the file has one of these names.
func isBelow(file string, names ...string) bool {
	return slices.ContainsFunc(strings.Split(path.Dir(file), "/"), func(dir string) bool { return slices.Contains(names, dir) })
}
