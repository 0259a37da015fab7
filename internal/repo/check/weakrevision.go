package check

import (
	"slices"
	"strings"

	"bungyo/internal/base/lazy"
)

// This file compares the statements of one test before and after a change.

// These match a statement's text or its code.
var (
	skips = lazy.Regexp(
		`\b(?:[tbf]|tb|T\(\))\.Skip(?:f|Now)?\(|\b(?:it|test|describe|context|suite|this|t|ctx|pytest|self)(?:\.\w+)?` +
			`\.(?:skip|skipIf|runIf|skipTest|todo|fails|failing|xfail|importorskip)\(|markTestSkipped|^skip(?:""|$)|^@(?:\w+\.)*(?:skip|xfail|expectedFailure|Disabled|Ignore|Enabled)` +
			`|mark\.(?:skip|xfail)|SkipTest|^x(?:it|test|describe)\(|\.skip\.|\b(?:skip|todo):(?:true|")|^#\[(?:ignore|should_panic|cfg\((?:any\(\)|[^t]))|\bassume(?:True|False|That)\(|GTEST_SKIP|__test__=False`,
	)
	alwaysSkips = lazy.Regexp(
		`^\w+\.Skip(?:f|Now)?\(|^(?:pytest\.skip|self\.skipTest)\(|^@(?:\w+\.)*(?:skip|xfail|Disabled|Ignore)\b|^(?:it|test|describe)\.skip\b|^x(?:it|test|describe)\(|^#\[ignore`,
	)
	focuses = lazy.Regexp(`^(?:it|test|describe|context|suite)(?:\.\w+)*\.only\b|^f(?:it|describe)\(""`)
	leaves  = lazy.Regexp(`(?:^|[{):])(?:return(?: None| Ok\(\(\)\))?|continue|break|runtime\.Goexit\(\));?\}?$`)
	quits   = lazy.Regexp(`\b(?:os\.Exit|sys\.exit|os\._exit|process\.exit|System\.exit|process::exit)\(0?\)|^exit 0$`)
	disarms = lazy.Regexp(
		`^if\(? ?(?:false|False|0)\b|^(?:try[:{]|with .*suppress\()|\brecover\(\)`,
	)
	resetsExpectation = lazy.Regexp(`^(?:\w+\.)?(?:want|expected)\w*=[^=]`)
	mocks             = lazy.Regexp(
		`\b(?:jest|vi)\.(?:mock|doMock|unstable_mockModule|spyOn\(.*\.mock\w+)\(|\.mock(?:Return|Resolved|Implementation)\w*\(|\bmock\.(?:module|method)\(` +
			`|(?:^@|^with |\b(?:mock|mocker)\.)patch(?:\.object)?\(|monkeypatch\.setattr\(|sinon\.(?:stub|replace)\(|mockStatic\(|^allow\w*\(.*\breceive\b`,
	)
	mocksModule = lazy.Regexp(`^(?:jest|vi)\.(?:mock|doMock|unstable_mockModule)\(|^mock\.module\(`)
	asserts     = lazy.Regexp(
		`(?i:assert|\bexpect\w*[(<.]|\bshould|\brequire\.|\bverify|raises|\bwarns)|\bcheck[A-Z]\w*\(|\b[tb]\.(?:Error|Fatal|Fail|is|true|equal|deepEqual)|^// `,
	)
	declaresOrAssigns = lazy.Regexp(`^(?:(?:async )?def |func|fn |(?:const |let |var )?[\w,]+:?=[^=]|@)`)
	failsTest         = lazy.Regexp(`^[tb]\.(?:Error|Fatal|Fail)`)
	hooks             = lazy.Regexp(`^def pytest_|^collect_ignore|^pytest_plugins|autouse=True|^sys\.modules|^def load_tests\(`)
	opensExpectation  = lazy.Regexp(`(?:^(?:(?:const|let|var) )?(?:want|expected)\w*[:=].*|^(?:self\.)?assert.*|\.to\w+\(.*)[(\[{]$`)
	listsCases        = lazy.Regexp(`parametrize\(|\.each\(|^for\b|Source\(|^\w*(?:[cC]ases|CASES)\b`)
)

// A revision is one test, or the shared code of a file, before and after a change.
type revision struct {
	old, current []statement
	shared       bool
	added        []int // indexes in current, ascending
}

// compareTest returns the reasons to doubt the new version of some test code.
func compareTest(old, current []statement, shared bool) []string {
	if withoutLayout(old) == withoutLayout(current) {
		return nil
	}
	r := revision{old, current, shared, missingFrom(texts(old), texts(current))}
	var reasons []string
	for _, i := range r.added {
		if reason := r.suspicion(i); reason != "" {
			reasons = append(reasons, reason)
		}
	}
	if reason := r.alteration(); reason != "" {
		reasons = append(reasons, reason)
	}
	if len(reasons) == 0 && (old != nil || shared) {
		return []string{reasonExtended}
	}
	return reasons
}

// suspicion returns what is wrong with a new statement, or "".
func (r revision) suspicion(i int) string {
	existed, code := r.old != nil, r.current[i].code()
	isNewFileEnding := !existed && code == "exit 0"
	quitsRun := quits().MatchString(code) && !isNewFileEnding
	addsMock := mocks().MatchString(code) && !mocksModule().MatchString(code) && r.gainsMock()
	switch {
	case focuses().MatchString(code):
		return "runs only some tests (.only)"
	case skips().MatchString(code):
		reachesOld := !r.shared || r.precedesOld(i) || r.current[i].indent == 0
		skipsOld := existed && reachesOld
		return when(reasonSkipped, unconditional(r.current, i, r.shared) || skipsOld)
	case r.shared && (hooks().MatchString(code) || quitsRun):
		return reasonRunner
	case !existed:
		return ""
	case addsMock && (!r.shared || r.appliesToOld(i)):
		return reasonMocked
	case resetsExpectation().MatchString(code) && r.precedesOld(i):
		return reasonEdited
	}
	escapes := leaves().MatchString(code) || disarms().MatchString(code)
	escapesOld := escapes && r.precedesOld(i)
	return when(reasonBypass, quitsRun || escapesOld || r.enclosesOld(i))
}

func (r revision) isOld(i int) bool {
	_, added := slices.BinarySearch(r.added, i)
	return !added && slices.ContainsFunc(r.current[i].tokens, isWord)
}

func (r revision) gainsMock() bool {
	count := func(code []statement) int {
		return len(slices.DeleteFunc(slices.Clone(code), func(s statement) bool { return !mocks().MatchString(s.code()) }))
	}
	return count(r.current) > count(r.old)
}

// appliesToOld reports whether a statement decorates an old declaration, or stands within one.
func (r revision) appliesToOld(i int) bool {
	if isDecorator(r.current[i]) {
		return r.isOld(declarationAt(r.current, i))
	}
	for j := i - 1; j >= 0; j-- {
		if r.current[j].indent < r.current[i].indent {
			return r.isOld(j)
		}
	}
	return false
}

// precedesOld reports whether old code follows a statement within the same declaration.
func (r revision) precedesOld(i int) bool {
	for j := i + 1; j < len(r.current) && r.current[j].indent > 0; j++ {
		if r.isOld(j) {
			return true
		}
	}
	return false
}

// enclosesOld reports whether a statement is a condition put around old code.
func (r revision) enclosesOld(i int) bool {
	if r.current[i].tokens[0] != "if" || len(missingFrom(texts(r.current), texts(r.old))) > 0 {
		return false // a condition that was edited is reported as a change
	}
	for j := i + 1; j < blockEnd(r.current, i); j++ {
		// Of two equal lines, there is no telling which is the old one.
		if r.isOld(j) && !slices.ContainsFunc(r.added, func(k int) bool { return r.current[k].text == r.current[j].text }) {
			return true
		}
	}
	return false
}

// alteration says whether old statements are gone or an expected value has gained lines, or returns "".
// To lose an assertion or a case is always a reason. Any other edit may be a harmless one.
func (r revision) alteration() string {
	if len(missingFrom(assertionsOf(r.current), assertionsOf(r.old))) > 0 && !r.shared {
		return reasonChanged
	}
	was, whole := withoutLayout(r.old), withoutLayout(r.current)
	reason := ""
	for _, i := range missingFrom(texts(r.current), texts(r.old)) {
		extended := slices.ContainsFunc(r.added, func(j int) bool { return extends(r.current[j], r.old[i]) })
		if extended || rewrapped(r.old, i, was, whole) {
			continue
		}
		losesAssertion := r.shared && isAssertion(r.old, i) && len(assertionsOf(r.current)) < len(assertionsOf(r.old))
		if losesAssertion || r.losesCase(i) {
			return reasonChanged
		}
		reason = reasonEdited
	}
	for i, s := range r.old {
		if opensExpectation().MatchString(s.text) && !strings.Contains(whole, withoutLayout(r.old[i:blockEnd(r.old, i)])) {
			return reasonEdited
		}
	}
	return reason
}

// isAssertion reports whether a statement asserts, or is the condition under which the next one fails the test.
func isAssertion(code []statement, i int) bool {
	assertsItself := asserts().MatchString(code[i].code()) && !declaresOrAssigns().MatchString(code[i].text)
	guardsFailure := code[i].tokens[0] == "if" && i+1 < len(code) && asserts().MatchString(code[i+1].code())
	return assertsItself || guardsFailure
}

// losesCase reports whether an old statement that is gone leaves a test with less than it had.
func (r revision) losesCase(i int) bool {
	isRow := hasAnyPrefix(r.old[i].text, "{", "(", "[", `"`)
	losesRow := !r.shared && isRow && len(r.current) < len(r.old)
	heldCases := losesRow || listsCases().MatchString(r.old[i].text)
	return heldCases && len(withoutLayout(r.current)) < len(withoutLayout(r.old))
}

// unconditional reports whether a skip in new code always applies. A new test may well skip
// where a tool is absent; one that never runs only looks like a test.
func unconditional(code []statement, i int, shared bool) bool {
	if !alwaysSkips().MatchString(code[i].code()) {
		return false
	}
	if shared {
		return isDecorator(code[i]) || strings.Contains(code[i].tokens[0], "describe")
	}
	head := declarationAt(code, 0)
	return i <= head || code[i].indent == code[head+1].indent
}

// extends reports whether a new statement is an old one with more cases in its list, or with a
// mark that is flagged for itself.
func extends(s, old statement) bool {
	rest := old.tokens
	var extra []string
	for _, token := range s.tokens {
		if len(rest) > 0 && token == rest[0] {
			rest = rest[1:]
		} else {
			extra = append(extra, token)
		}
	}
	marked := slices.Equal(extra, []string{".", "skip"}) || slices.Equal(extra, []string{".", "only"})
	addsCase := slices.Contains(extra, ",") && listsCases().MatchString(old.text)
	if len(rest) == 0 && (marked || addsCase) {
		return true
	}
	return s.text == "x"+old.text
}

// rewrapped reports whether an old statement that is gone only has its lines broken differently,
// or says nothing, as a closing bracket does.
func rewrapped(old []statement, i int, was, whole string) bool {
	if strings.Trim(old[i].text, "()[]{},;") == "" {
		return true
	}
	// With its neighbours, so that "x == 1" is not found in "x == 1 or True".
	around := old[max(0, i-1):min(len(old), i+2)]
	return i+1 < len(old) && strings.Contains(whole, withoutLayout(around)) &&
		strings.Count(whole, withoutLayout(old[i:i+1])) >= strings.Count(was, withoutLayout(old[i:i+1]))
}
