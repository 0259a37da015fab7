package check

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"bungyo/internal/base/lazy"
	"bungyo/internal/base/text"
	"bungyo/internal/repo/toolchain"
)

// This file finds what the old tests cannot show by running on the new code. They pass if the code is right,
// although the change has taken away their power to notice the next fault.

const (
	reasonRemoved = "removes tests"
	reasonSkipped = "skips tests"
	reasonChanged = "changes or removes assertions or their inputs"
	reasonRunner  = "changes how tests are run"
	reasonMocked  = "mocks what existing tests exercise"

	// These are in doubt until the old tests have run on the new code; see [Outcome.settle].
	reasonEdited   = "edits tests, but not their assertions"
	reasonData     = "changes test data or expected output"
	reasonExtended = "adds to tests whose old version fails on the new code"
)

// These match the code of a line.
var (
	asserts = lazy.Regexp(`(?i:assert\w*[ (.!<"\[]|\bexpect\w*[(<.]|\.should\b|\brequire\.|\bverify\w*\(|raises|\bwarns)` +
		`|\bcheck[A-Z]\w*\(|\bt\.(?:is|true|equal|deepEqual)|^\)?\.(?:not\.)?to[A-Z.]|^// `)
	failsTest  = lazy.Regexp(`\b[tb]\.(?:Error|Fatal|Fail)`)
	listsCases = lazy.Regexp(`parametrize\(|\.each\(|Source\(|^[{(\["].*,$`)
	imports    = lazy.Regexp(`^(?:import|from|use|using|package)\b|=require\(`)

	skips = lazy.Regexp(`\b(?:[tbf]|tb|T\(\))\.Skip(?:f|Now)?\(|\b(?:it|test|describe|context|suite|this|t|ctx|pytest|self|mark)(?:\.\w+)?` +
		`\.(?:skip(?:[iI]f|Test)?|runIf|todo|fails|failing|xfail|importorskip)\b|markTestSkipped|SkipTest|GTEST_SKIP|__test__=False` +
		`|^@(?:\w+\.)*(?:skip|xfail|expectedFailure|Disabled|Ignore|Enabled)|^#\[(?:ignore|should_panic|cfg\([^t])` +
		`|^skip(?:""|$)|^x(?:it|test|describe)\(|\b(?:skip|todo):(?:true|")|\bassume(?:True|False|That)\(|^exit 0$`)
	alwaysSkips = lazy.Regexp(`^(?:\w+\.Skip(?:f|Now)?|pytest\.skip|self\.skipTest|x(?:it|test|describe))\(` +
		`|^@(?:\w+\.)*(?:skip|xfail|Disabled|Ignore)\b|^(?:it|test|describe)\.skip\b|^#\[ignore`)
	leaves = lazy.Regexp(`(?:^|[{)])return;?\}?$|^if\(? ?(?:false|False|0)\b|\bor True$|\|\|true\b`)
	mocks  = lazy.Regexp(`\b(?:jest|vi)\.(?:mock|doMock|unstable_mockModule)\(|\.mock(?:Return|Resolved|Implementation)\w*\(` +
		`|\bmock\.(?:module|method)\(|(?:^@|^with |\b(?:mock|mocker)\.)patch(?:\.object)?\(|monkeypatch\.setattr\(` +
		`|sinon\.(?:stub|replace)\(|mockStatic\(|^allow\w*\(.*\breceive\b`)
	steersRunner = lazy.Regexp(`^(?:it|test|describe|context|suite)(?:\.\w+)*\.only\b|^f(?:it|describe)\(""` +
		`|^func TestMain\(|^def pytest_|^collect_ignore|^pytest_plugins|^def load_tests\(`)
	quits       = lazy.Regexp(`\b(?:os\.Exit|sys\.exit|os\._exit|process\.exit|System\.exit|process::exit)\(0?\)`)
	pythonTests = lazy.Regexp(`^(?:async )?def test`)
)

// A suite is the test code of all the changed files, before or after the change. They are compared as one, so that
// code may move between them.
type suite struct {
	lines    []codeLine
	declared map[string]bool
}

func (s *suite) add(lines []codeLine) {
	s.lines = append(s.lines, lines...)
	for _, l := range lines {
		s.declared[l.owner.name()] = true
	}
}

// lacksTest reports whether a line is part of a test, or of a class of tests, that the suite does not have.
func (s *suite) lacksTest(l codeLine) bool {
	for d := l.owner; d.parent != nil; d = d.parent {
		if d.holdsTest && !s.declared[d.name()] {
			return true
		}
	}
	return false
}

// without returns the lines that other has neither in place, nor moved, nor with other line breaks. A line that goes
// from a test that both have to one that only other has is returned too, since a new test may have it by chance.
func (s *suite) without(other *suite) []codeLine {
	own, others := wordsOf(s.lines), wordsOf(other.lines)
	ownShared := wordsOf(slices.DeleteFunc(slices.Clone(s.lines), other.lacksTest))
	othersShared := wordsOf(slices.DeleteFunc(slices.Clone(other.lines), s.lacksTest))
	var lines []codeLine
	for _, i := range missingFrom(placesOf(other.lines), placesOf(s.lines)) {
		l := s.lines[i]
		l.moved = l.isKept(own, others)
		kept := l.moved
		if !other.lacksTest(l) {
			kept = l.isKept(ownShared, othersShared)
		}
		if !kept {
			lines = append(lines, l)
		}
	}
	return lines
}

// isKept reports whether the line's words are as frequent in the second text as in the first.
func (l codeLine) isKept(from, to string) bool {
	words := l.words() + " "
	if words == " " {
		return true
	}
	found := strings.Count(to, words)
	return found > 0 && found >= strings.Count(from, words)
}

func wordsOf(lines []codeLine) string {
	var b strings.Builder
	for _, l := range lines {
		b.WriteString(l.words())
	}
	return b.String() + " "
}

func placesOf(lines []codeLine) []string {
	places := make([]string, len(lines))
	for i, l := range lines {
		places[i] = l.owner.name() + "\n" + l.words()
	}
	return places
}

// weakenedTests returns the findings about test code, by file.
func weakenedTests(changes []FileVersions) map[string][]finding {
	before, after := &suite{declared: map[string]bool{}}, &suite{declared: map[string]bool{}}
	existed := map[string]bool{}
	for _, f := range changes {
		hasTests := toolchain.IsTestFile(f.Path) || testSign().Match(f.Old) || testSign().Match(f.New)
		if !hasTests || !isReadable(f) {
			continue
		}
		existed[f.Path] = f.Old != nil
		before.add(testCode(f.Path, f.Old))
		lines := testCode(f.Path, f.New)
		if f.Old == nil && !isCollected(f.Path) {
			lines = slices.DeleteFunc(lines, func(l codeLine) bool { return l.owner.inTest })
		}
		after.add(lines)
	}
	r := revision{before, after, existed, before.without(after), after.without(before)}
	found := map[string][]finding{}
	harmlessImports := r.onlyImportsNewNames()
	note := func(l codeLine, reason string) {
		isHarmless := l.imports && harmlessImports && reason == reasonExtended
		if reason != "" && !isHarmless {
			found[l.file] = append(found[l.file], finding{l.owner.names, reason})
		}
	}
	r.judgeLosses(note)
	r.judgeGains(note)
	return found
}

var testSign = lazy.Regexp(`(?m)^\s*(?:(?:async )?def test|(?:it|test)\(\s*["'` + "`" + `]|@Test\b|TEST\w*\(|#\[(?:cfg\(|\w+::)?test\b)`)

// isCollected reports whether a runner would find the tests in a new file.
func isCollected(file string) bool {
	namedAsTest := toolchain.HasTestName(file) && !hasAnyPrefix(path.Base(file), "_", ".")
	return namedAsTest || path.Ext(file) == ".rs"
}

// A revision is what a change does to test code.
type revision struct {
	before, after *suite
	existed       map[string]bool // the files
	lost, gained  []codeLine
}

// bindsNothing matches an import that has only keywords and the path of a module.
var bindsNothing = lazy.Regexp(`^(?: (?:\w+ (?:\.|: :|import)|import|from|as|use|const|require|"[^"]*"|[.:=]))*$`)

// onlyImportsNewNames reports whether the imports are as they were, apart from words that the old tests do not have.
func (r revision) onlyImportsNewNames() bool {
	oldWords := strings.Fields(wordsOf(r.before.lines))
	had, has := r.before.imports(oldWords), r.after.imports(oldWords)
	mayShadow := func(i int) bool { return !bindsNothing().MatchString(has[i]) }
	return len(missingFrom(has, had)) == 0 && !slices.ContainsFunc(missingFrom(had, has), mayShadow)
}

// imports returns each import statement, without the names and paths that are not among these words.
func (s *suite) imports(words []string) (statements []string) {
	for _, l := range s.lines {
		if l.imports && l.indent == 0 && imports().MatchString(l.code) {
			statements = append(statements, "")
		}
		for word := range strings.FieldsSeq(text.When(l.imports && len(statements) > 0, l.words())) {
			isSyntax := slices.Contains([]string{"as", "*", ".", ":"}, word)
			if isSyntax || slices.Contains(words, word) {
				statements[len(statements)-1] += " " + word
			}
		}
	}
	return statements
}

// judgeLosses notes each lost line with the reason to doubt its loss.
func (r revision) judgeLosses(note func(codeLine, string)) {
	inOldTests := slices.DeleteFunc(slices.Clone(r.gained), r.before.lacksTest)
	removesTests := count(r.lost, marksTest()) > count(r.gained, marksTest())
	failsLess := count(r.lost, failsTest()) > count(inOldTests, failsTest())
	hasFewerCases := countCases(r.lost) > countCases(inOldTests)
	hasMoreCases := countCases(r.lost) < countCases(inOldTests)
	for _, l := range r.lost {
		isAssertion := asserts().MatchString(l.code) && !imports().MatchString(l.code) && !l.declares
		reason := reasonEdited
		switch {
		case removesTests && !r.after.declared[l.owner.name()], removesTests && marksTest().MatchString(l.code):
			reason = reasonRemoved
		case l.moved:
		case l.guards, isAssertion, failsLess && failsTest().MatchString(l.code), hasFewerCases && listsCases().MatchString(l.code):
			reason = reasonChanged
		case imports().MatchString(l.code), l.declares, hasMoreCases && listsCases().MatchString(l.code):
			reason = reasonExtended
		}
		note(l, reason)
	}
}

// judgeGains notes each new line with the reason to doubt it, or "".
func (r revision) judgeGains(note func(codeLine, string)) {
	inOldCode := func(l codeLine) bool { return r.existed[l.file] && r.before.declared[l.owner.name()] }
	isNotInNewTest := func(l codeLine) bool { return !r.before.lacksTest(l) }
	toOldCode := slices.DeleteFunc(slices.Clone(r.gained), func(l codeLine) bool { return !inOldCode(l) })
	grows := func(re *regexp.Regexp) bool { return count(toOldCode, re) > count(r.lost, re) }
	skipsMore, mocksMore, hidesTests := grows(skips()), grows(mocks()), grows(pythonTests())
	oldWords, newTestWords := wordsOf(r.before.lines), wordsOf(slices.DeleteFunc(slices.Clone(r.gained), isNotInNewTest))
	// A helper that only new tests name cannot weaken the old ones, unless the runner applies it unasked.
	servesNewTests := func(l codeLine) bool {
		if len(l.owner.names) == 0 || strings.Contains(l.code, "autouse") {
			return false
		}
		name := " " + l.owner.names[0] + " "
		return r.existed[l.file] && strings.Contains(newTestWords, name) && !strings.Contains(oldWords, name)
	}
	for _, l := range r.gained {
		old, has := inOldCode(l), func(re *regexp.Regexp) bool { return re.MatchString(l.code) }
		reason := ""
		switch {
		case has(steersRunner()), has(quits()) && !r.before.lacksTest(l):
			reason = reasonRunner
		case old && skipsMore && has(skips()), l.direct && l.owner.holdsTest && has(alwaysSkips()),
			old && l.direct && l.owner.isTest && has(leaves()), old && hidesTests && has(pythonTests()):
			reason = reasonSkipped
		case old && mocksMore && has(mocks()):
			reason = reasonMocked
		case r.before.lacksTest(l), servesNewTests(l):
		case r.existed[l.file] || !isCollected(l.file) || path.Base(l.file) == "conftest.py":
			reason = reasonExtended
		}
		note(l, reason)
	}
}

func count(lines []codeLine, re *regexp.Regexp) (n int) {
	for _, l := range lines {
		if re.MatchString(l.code) {
			n++
		}
	}
	return n
}

// countCases counts the items in the rows of tables, and in lists of parameters.
func countCases(lines []codeLine) (n int) {
	for _, l := range lines {
		if listsCases().MatchString(l.code) {
			n += strings.Count(l.code, ",")
		}
	}
	return n
}
