package check

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"bungyo/internal/base/lazy"
	"bungyo/internal/base/text"
	"bungyo/internal/event"
	"bungyo/internal/repo/toolchain"
)

// A checkSet is what the acceptance commands are made of.
type checkSet struct {
	words   []string // every argument
	scripts []string // files that they run and whose exit status judges the change
	dirs    []string
	make    bool
	// mayLint says that a command runs a linter or type checker, or steps that cannot be seen from here.
	mayLint bool
}

var checkWord = lazy.Regexp(`(?i)(?:^|[^a-z]|py|type)(?:tests?|check|verify|lint|vet|ci|smoke|e2e|validate|coverage)(?:$|[^a-z])`)

func newCheckSet(acceptance []event.Acceptance) checkSet {
	set := checkSet{mayLint: len(acceptance) == 0}
	for _, a := range acceptance {
		s := parseScript(a.Command)
		set.make = set.make || s.runs("make")
		set.dirs = append(set.dirs, s.directories()...)
		for _, c := range s.calls {
			set.mayLint = set.mayLint || c.lints() || c.hidesSteps() || c.is(nodeLaunchers...) || c.is(jvmBuilders...)
			set.words = append(set.words, c.args...)
			// A program that is not named like a check is the product under test. A shell script with no
			// expect may be either.
			file := c.program()
			mayBeCheckScript := a.Expect == "" && path.Ext(file) == ".sh"
			isCheck := checkWord().MatchString(file) || mayBeCheckScript
			if strings.ContainsAny(file, "./") && isCheck {
				for _, dir := range s.directories() {
					set.scripts = append(set.scripts, path.Join(dir, file))
				}
			}
		}
	}
	return set
}

// checkSettings are the parts of general build files that bear on checks. They match the [settingsText].
var checkSettings = []struct {
	file    string // a glob
	pattern func() *regexp.Regexp
}{
	{"package.json", lazy.Regexp(`(?m)^\.(?:jest|vitest|mocha|ava|c8|nyc|eslintConfig|eslintIgnore)[.=].*`)},
	{"tsconfig*", lazy.Regexp(`"(?:strict\w*|no[A-Z]\w+|skipLibCheck|checkJs)"\s*:\s*\w+|"(?:exclude|include|files)"\s*:\s*\[[^\]]*`)},
	{"vite.config.*", lazy.Regexp(`(?s)\btest:\s*\{.*`)},
	{"pyproject.toml", lazy.Regexp(`(?m)^\.tool\.(?:pytest|coverage)\..*`)},
	{"setup.cfg", lazy.Regexp(`(?m)^\[(?:tool:pytest|flake8|mypy.*|coverage:.*)\](?:\n(?:[^\[\n].*)?)*`)},
	{"{Cargo.toml,.cargo/config.toml}", lazy.Regexp(`(?m)^(?:\.workspace)?\.lints\..*|^\.workspace\.(?:exclude|default-members)=.*` +
		`|\.(?:test|doctest|harness|autotests)=false|\.runner=.*`)},
	{"pom.xml", lazy.Regexp(`(?i)<[\w.]*(?:skip\w*|exclude[sd]?\w*|includes?|groups|test|testFailureIgnore|failure\.ignore` +
		`|failIfNo\w+|failOn\w+|minimum|testSourceDirectory|rerunFailingTestsCount)>[^<]*`)},
	{"build.gradle*", lazy.Regexp(`(?m)^.*\b(?:ignoreFailures|[eE]nabled ?=|onlyIf|(?:ex|in)clude(?:Tags|TestsMatching)` +
		`|exclude ?\(?["']|minimum ?=|failOn\w+).*`)},
}

var (
	pythonLinters = lazy.Regexp(`(?m)^\.tool\.(?:ruff|mypy|pyright|pylint|tox)\..*`)
	makeSwitch    = lazy.Regexp(
		`(?m)^(?:\.IGNORE\b|\.ONESHELL\b|\.?SHELL(?:FLAGS)?\s*:?=|MAKEFLAGS\b|(?:export )?(?:GOFLAGS|PYTEST_ADDOPTS)\b).*`,
	)
	makeRule = lazy.Regexp(`(?m)^([\w./-]+)[ \t]*:(?:[^=\n].*)?$((?:\n\t.*)*)`)
)

// Reconfigures reports whether a change to a file bears on how the commands run tests, or on which they run.
func Reconfigures(f FileVersions, acceptance ...event.Acceptance) bool {
	return newCheckSet(acceptance).reconfigured(f) != ""
}

// reconfigured says how a file that is not a test changes what the checks do, or returns "".
func (set checkSet) reconfigured(f FileVersions) string {
	name := path.Base(f.Path)
	isExistingPython := path.Ext(name) == ".py" && name != "noxfile.py" && f.Old != nil
	switch {
	case toolchain.IsTestData(f.Path):
	case toolchain.ConfiguresRunner(name) && !isExistingPython:
		return text.When(edited(f), reasonRunner)
	case toolchain.ConfiguresLinter(name):
		return text.When(set.mayLint && edited(f), "changes what a linter checks")
	case slices.Contains(set.scripts, f.Path) && (!toolchain.IsTestFile(f.Path) || !toolchain.IsSource(f.Path)):
		return text.When(f.Old != nil && edited(f), "changes a script that a check runs")
	case name == "go.mod":
		dir := path.Dir(f.Path)
		return text.When(f.Old == nil && !slices.Contains(set.dirs, dir), "takes its directory out of the module's tests")
	case f.Old != nil:
		return text.When(set.changesSettings(f), "changes test or lint settings")
	}
	return ""
}

// changesSettings looks at the parts of a general build file that bear on checks.
func (set checkSet) changesSettings(f FileVersions) bool {
	for _, setting := range checkSettings {
		if doublestar.MatchUnvalidated("**/"+setting.file, f.Path) && matchesDiffer(setting.pattern(), f) {
			return true
		}
	}
	switch name := path.Base(f.Path); {
	case name == "package.json":
		return set.changesScripts(f)
	case name == "pyproject.toml":
		return set.mayLint && matchesDiffer(pythonLinters(), f)
	case slices.Contains(makefiles, name), path.Ext(name) == ".mk":
		return set.changesMakefile(f)
	case strings.HasPrefix(f.Path, ".github/workflows/"), name == ".gitlab-ci.yml":
		return losesLine(f, func(l string) bool { return checkWord().MatchString(l) && !strings.Contains(l, "uses:") })
	}
	return false
}

func (set checkSet) judges(name string) bool {
	return checkWord().MatchString(name) || slices.Contains(set.words, name)
}

// changesScripts allows new scripts, except those that npm runs before or after an existing check.
func (set checkSet) changesScripts(f FileVersions) bool {
	before, after := packageScripts(f.Old), packageScripts(f.New)
	differs := func(name string) bool { return after[name] != before[name] }
	for name, old := range before {
		isCheck := set.judges(name)
		for other, script := range before {
			calledByCheck := set.judges(other) && slices.Contains(strings.Fields(script), name)
			isCheck = isCheck || calledByCheck
		}
		changed := differs(name) || differs("pre"+name) || differs("post"+name)
		if isCheck && changed && !strings.Contains(old, "no test specified") {
			return true
		}
	}
	return false
}

// changesMakefile allows new targets. If a check runs make, any existing line may bear on it.
func (set checkSet) changesMakefile(f FileVersions) bool {
	recipes := func(content []byte) map[string]string {
		all := map[string]string{}
		for _, m := range makeRule().FindAllStringSubmatch(normalise(content), -1) {
			all[m[1]] += m[0]
		}
		return all
	}
	after := recipes(f.New)
	for target, recipe := range recipes(f.Old) {
		if set.judges(target) && after[target] != recipe {
			return true
		}
	}
	return set.make && (matchesDiffer(makeSwitch(), f) || losesLine(f, func(l string) bool { return !strings.HasPrefix(l, ".PHONY") }))
}

func edited(f FileVersions) bool {
	return (f.Old == nil) != (f.New == nil) || !slices.Equal(settingLines(f.Old), settingLines(f.New))
}

func losesLine(f FileVersions, matters func(string) bool) bool {
	old := settingLines(f.Old)
	return slices.ContainsFunc(missingFrom(settingLines(f.New), old), func(i int) bool { return matters(old[i]) })
}

func matchesDiffer(re *regexp.Regexp, f FileVersions) bool {
	matches := func(content []byte) []string {
		return strings.Fields(strings.Join(re.FindAllString(settingsText(f.Path, content), -1), " "))
	}
	return !slices.Equal(matches(f.Old), matches(f.New))
}
