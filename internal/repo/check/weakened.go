package check

import (
	"bytes"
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

// A Flag names a change that may make a check easier instead of making the code right.
type Flag struct {
	Path   string `json:"path"`
	Test   string `json:"test,omitempty"` // the first few tests concerned, if it is about tests
	Reason string `json:"reason"`
}

// A finding is a flag before those of one file and reason are merged.
type finding struct {
	test   []string // its name, after those of the classes or groups around it
	reason string
}

// Weakened returns the changes that a reviewer must confirm, one flag for each file and reason.
// New tests, table rows and imports are not among them. mayChange lists the tests, paths and
// globs that the brief allows to change. old is the trial of the old tests, which settles the changes
// that their text leaves in doubt.
func Weakened(changes []FileVersions, acceptance []event.Acceptance, mayChange []string, old Outcome) []Flag {
	checks := newCheckSet(acceptance)
	inTestCode := weakenedTests(changes)
	var flags []Flag
	for _, f := range changes {
		if slices.ContainsFunc(mayChange, func(pattern string) bool { return coversPath(pattern, f.Path) }) {
			continue
		}
		var reasons []string
		tests := map[string][]string{}
		for _, found := range append(inTestCode[f.Path], inspect(f, checks)...) {
			reason := old.settle(found.reason, f.Path)
			isAllowed := func(pattern string) bool { return coversTest(pattern, f.Path, found.test...) }
			if reason == "" || slices.ContainsFunc(mayChange, isAllowed) {
				continue
			}
			reasons = text.Union(reasons, []string{reason})
			if name := strings.Join(found.test, "."); name != "" && !slices.Contains(tests[reason], name) {
				tests[reason] = append(tests[reason], name)
			}
		}
		for _, reason := range reasons {
			if reason != reasonExtended || len(reasons) == 1 { // any other reason explains why the old tests fail
				flags = append(flags, Flag{f.Path, list(tests[reason]), reason})
			}
		}
	}
	return flags
}

// settle returns the reason to flag a change to a file, given the evidence, or "".
func (old Outcome) settle(reason, file string) string {
	if !toolchain.IsTestFile(file) { // its tests cannot be taken back without its code
		old = TrialUnclear
	}
	switch reason {
	case reasonEdited:
		return text.When(old != TrialPassed, reasonChanged)
	case reasonData:
		return text.When(old != TrialPassed, reason)
	case reasonExtended:
		return text.When(old == TrialFailed, reason)
	}
	return reason
}

// mayFail reports whether mayChange names a test, which is written as its runner does.
func mayFail(test string, mayChange []string) bool {
	file, _, _ := strings.Cut(test, "::")
	return slices.ContainsFunc(mayChange, func(pattern string) bool {
		name := pattern[strings.LastIndexAny(pattern, "#:")+1:]
		return coversPath(pattern, file) || doublestar.MatchUnvalidated(name, test) || coversTest(test, file, name)
	})
}

func coversPath(pattern, file string) bool {
	pattern = path.Clean(pattern)
	matches := doublestar.MatchUnvalidated(pattern, file) || doublestar.MatchUnvalidated(pattern, path.Base(file))
	return matches || pattern == file || strings.HasPrefix(file, pattern+"/")
}

// coversTest reports whether a pattern names any of these tests or groups of tests. It is a glob, or written as runners
// do: TestX/row, file.py::Class::test[id], suite › title.
func coversTest(pattern, file string, names ...string) bool {
	for _, separator := range []string{"::", "#", ":"} {
		if where, name, ok := strings.Cut(pattern, separator); ok && strings.Contains(where, ".") && !strings.Contains(where, " ") {
			if !coversPath(where, file) {
				return false
			}
			pattern = name
		}
	}
	bare, _, _ := strings.Cut(pattern, "[")
	bare = strings.NewReplacer("::", ".", "#", ".", " › ", ".", " > ", ".").Replace(bare)
	parent, _, _ := strings.Cut(bare, "/")
	return slices.ContainsFunc(names, func(name string) bool {
		return name == pattern || name == parent || strings.HasSuffix(bare, "."+name) || doublestar.MatchUnvalidated(bare, name)
	})
}

var (
	suppression = lazy.Regexp(
		`(?://|#|/\*|<!--)\s*(?:nolint|lint:(?:file-)?ignore|#?nosec|noqa|type:\s*ignore|(?:pyright|mypy|ruff|flake8):\s*(?:ignore|noqa)|pylint:\s*disable|pragma:\s*no cover` +
			`|(?:es|ox|style)lint-disable|biome-ignore|@ts-(?:ignore|nocheck)|(?:istanbul|c8|v8) ignore|NOLINT|shellcheck disable)|#!?\[(?:allow|expect)\(|@SuppressWarnings\(`,
	)
	detectsTestRun = lazy.Regexp(
		`testing\.Testing\(\)|flag\.Lookup\("test\.|PYTEST_CURRENT_TEST|["']pytest["'] in sys\.modules|JEST_WORKER_ID|env\.VITEST|NODE_ENV ?[!=]==? ?["']test["']|cfg!\(test\)|cfg\(not\(test\)\)`,
	)
	// In a test, this asserts that a type is refused.
	expectedTypeError = lazy.Regexp(`@ts-expect-error`)
	exampleResult     = lazy.Regexp(`(?m)^ *>>> .*\n *([^\s>."].*)|^ *//[/!] *(assert\w*!.*)`)
	buildTag          = lazy.Regexp(`(?m)^//go:build .*`)
)

// Files larger than this are flagged if they are tests, and not read.
const maxInspected = 2 << 20

func isReadable(f FileVersions) bool {
	return toolchain.IsSource(f.Path) && !toolchain.IsTestData(f.Path) && max(len(f.Old), len(f.New)) <= maxInspected
}

// inspect returns the findings about a file, other than those about its test code.
func inspect(f FileVersions, checks checkSet) []finding {
	unchanged := f.Old != nil && f.New != nil && normalise(f.Old) == normalise(f.New)
	if unchanged || toolchain.IsLockFile(f.Path) {
		return nil
	}
	var found []finding
	flag := func(reason string, when bool) {
		if when {
			found = append(found, finding{reason: reason})
		}
	}
	isTest := toolchain.IsTestFile(f.Path)
	isData := toolchain.IsTestData(f.Path) || (isTest && !isReadable(f) && path.Ext(f.Path) != ".md")
	if reason := checks.reconfigured(f); reason != "" {
		flag(reason, true)
	} else if isData && f.Old != nil {
		flag(reasonData, len(missingFrom(strings.Split(normalise(f.New), "\n"), strings.Split(normalise(f.Old), "\n"))) > 0)
		flag(reasonExtended, true)
	}
	flag("changes what an example in the documentation asserts", losesExample(f))
	if isReadable(f) && (!Generated(f.Path, f.Old) || !Generated(f.Path, f.New)) {
		silencer := gainedLine(suppression(), f)
		if silencer == "" && !isTest && !strings.Contains(f.Path, ".test-d.") {
			silencer = gainedLine(expectedTypeError(), f)
		}
		flag("silences a checker with `"+silencer+"`", checks.mayLint && silencer != "")
		flag("behaves differently under test", !isTest && gains(detectsTestRun(), f))
		tagsMatter := f.Old != nil || bytes.Contains(buildTag().Find(f.New), []byte("ignore"))
		flag("changes build tags", isTest && f.New != nil && tagsMatter && matchesDiffer(buildTag(), f))
	}
	return found
}

// losesExample reports whether the expected result of a Python or Rust doc test is changed or gone.
func losesExample(f FileVersions) bool {
	if !bytes.Contains(f.Old, []byte(">>> ")) && path.Ext(f.Path) != ".rs" {
		return false
	}
	results := func(content []byte) (all []string) {
		for _, m := range exampleResult().FindAllStringSubmatch(normalise(content), -1) {
			all = append(all, m[1]+m[2])
		}
		return all
	}
	return toolchain.IsSource(f.Path) && f.New != nil && len(missingFrom(results(f.New), results(f.Old))) > 0
}

// gains reports whether the change adds matches.
func gains(re *regexp.Regexp, f FileVersions) bool {
	return len(re.FindAllIndex(f.New, -1)) > len(re.FindAllIndex(f.Old, -1))
}

// gainedLine returns the first new line with a match, if the change adds matches, or else "".
func gainedLine(re *regexp.Regexp, f FileVersions) string {
	if !gains(re, f) {
		return ""
	}
	lines := strings.Split(normalise(f.New), "\n")
	for _, i := range missingFrom(strings.Split(normalise(f.Old), "\n"), lines) {
		if re.MatchString(lines[i]) {
			return oneLine(strings.TrimSpace(lines[i]))
		}
	}
	return oneLine(string(re.Find(f.New))) // the match spans lines
}

// missingFrom returns the indexes of the items of want that have no counterpart in have.
func missingFrom(have, want []string) []int {
	count := map[string]int{}
	for _, item := range have {
		count[item]++
	}
	var missing []int
	for i, item := range want {
		count[item]--
		if count[item] < 0 {
			missing = append(missing, i)
		}
	}
	return missing
}
