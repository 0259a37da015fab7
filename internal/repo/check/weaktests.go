package check

import (
	"path"
	"slices"
	"strings"

	"bungyo/internal/repo/toolchain"
)

// code returns a statement's text without what its strings say.
func (s statement) code() string {
	tokens := slices.Clone(s.tokens)
	for i, token := range tokens {
		if len(token) > 1 && (token[0] == '"' || token[0] == '`') {
			tokens[i] = `""`
		}
	}
	return joinTokens(tokens)
}

const (
	reasonRemoved = "removes or renames tests"
	reasonSkipped = "skips tests"
	reasonChanged = "changes or removes assertions or their inputs"
	reasonBypass  = "adds a way around assertions"
	reasonRunner  = "changes how tests are run"
	reasonMocked  = "mocks what existing tests exercise"

	// These are in doubt until the old tests have run on the new code; see [OldTests.settle].
	reasonEdited   = "edits tests, but not their assertions"
	reasonMoved    = "moves or renames tests"
	reasonData     = "changes test data or expected output"
	reasonExtended = "adds to tests whose old version fails on the new code"
)

func weakenedTests(f FileVersions, arrivals func() []arrival) []finding {
	before, after := parseTests(f.Path, f.Old), parseTests(f.Path, f.New)
	var found []finding
	removes := false
	for _, i := range missingFrom(after.names, before.names) {
		name := before.names[i]
		reason := fate(f.Path, before.parts[name], arrivals())
		found = append(found, finding{name, reason})
		removes = true
	}
	for _, i := range missingFrom(before.names, after.names) {
		name := after.names[i]
		if name == "TestMain" {
			found = append(found, finding{name, reasonRunner})
		} else if path.Ext(f.Path) == ".py" && before.parts[name] != nil {
			found = append(found, finding{name, "hides tests behind others of the same name"})
		}
	}
	if f.New == nil && len(before.names) > 0 {
		return found
	}
	if f.Old != nil && !slices.Equal(before.imports, after.imports) {
		found = append(found, finding{reason: reasonExtended})
	}
	return append(found, changedTests(f, before, after, removes)...)
}

// changedTests compares each test that a file still has, and the code that they share. removes says that some are gone.
func changedTests(f FileVersions, before, after testFile, removes bool) []finding {
	var found []finding
	for _, name := range append(after.names, "") {
		old := before.parts[name]
		if name == "" && removes {
			old = nil // the helpers of removed tests go with them
		}
		if name == "" && len(before.names) > 0 && gainsModuleMock(before.parts[""], after.parts[""]) {
			found = append(found, finding{name, reasonMocked})
		}
		if name == "" && !toolchain.IsTestFile(f.Path) && path.Ext(f.Path) != ".rs" {
			continue // the rest of the file is the product
		}
		for _, reason := range compareTest(old, after.parts[name], name == "") {
			if reason == reasonExtended && f.Old == nil && len(after.names) > 0 {
				continue // what the tests of a new file share is their own
			}
			if name == "TestMain" {
				reason = reasonRunner
			}
			if name == "" && f.New == nil { // a file of helpers, which may have moved
				reason = reasonEdited
			}
			found = append(found, finding{name, reason})
		}
	}
	return found
}

// gainsModuleMock reports whether shared code starts to replace a module, which it does for every test in the file.
func gainsModuleMock(old, current []statement) bool {
	return slices.ContainsFunc(missingFrom(texts(old), texts(current)), func(i int) bool {
		return mocksModule().MatchString(current[i].code())
	})
}

// An arrival is a test that a change adds to a file where a runner would find it. It may be an old one, moved or renamed.
type arrival struct {
	file string
	code []statement
}

func arrivalsOf(changes []FileVersions) []arrival {
	var all []arrival
	for _, f := range changes {
		namedAsTest := toolchain.HasTestName(f.Path) && !hasAnyPrefix(path.Base(f.Path), "_", ".")
		collected := namedAsTest || path.Ext(f.Path) == ".rs"
		if !collected || toolchain.IsTestData(f.Path) || buildTag().Match(f.New) || len(f.New) > maxInspected {
			continue
		}
		before, after := parseTests(f.Path, f.Old), parseTests(f.Path, f.New)
		for _, i := range missingFrom(before.names, after.names) {
			all = append(all, arrival{f.Path, after.parts[after.names[i]]})
		}
	}
	return all
}

// fate returns the reason to doubt the loss of a test from a file, or "" if it is nearby and unchanged.
// One whose assertions all live on in another test has only been edited.
func fate(file string, old []statement, arrivals []arrival) string {
	reason := reasonRemoved
	code, assertions := withoutLayout(old), assertionsOf(old)
	for _, a := range arrivals {
		switch {
		case path.Ext(a.file) != path.Ext(file):
		case path.Dir(a.file) == path.Dir(file) && withoutLayout(a.code) == code:
			return ""
		case len(assertions) > 0 && len(missingFrom(assertionsOf(a.code), assertions)) == 0,
			len(old) > 1 && withoutLayout(old[1:]) == withoutLayout(a.code[1:]):
			reason = reasonMoved
		}
	}
	return reason
}

// assertionsOf returns what a test asserts, without the brackets and line breaks that a formatter may change.
func assertionsOf(code []statement) []string {
	var all []string
	for i, s := range code {
		switch {
		case !isAssertion(code, i):
		case s.tokens[0] == "if":
			all = append(all, s.text)
		case failsTest().MatchString(s.text): // its message asserts nothing
			all = append(all, "fail")
		default:
			all = append(all, strings.Map(dropLayout, withoutLayout(code[i:blockEnd(code, i)])))
		}
	}
	return all
}

func dropLayout(r rune) rune {
	if strings.ContainsRune(`(){},\`, r) {
		return -1
	}
	return r
}

// withoutLayout is code without the line breaks and closing commas that a formatter may change.
func withoutLayout(code []statement) string {
	var tokens []string
	for _, s := range code {
		for _, token := range s.tokens {
			if last := len(tokens) - 1; last >= 0 && tokens[last] == "," && hasAnyPrefix(token, ")", "]", "}") {
				tokens = tokens[:last]
			}
			if token != ";" {
				tokens = append(tokens, token)
			}
		}
	}
	return joinTokens(tokens)
}

func texts(code []statement) []string {
	all := make([]string, len(code))
	for i, s := range code {
		all[i] = s.text
	}
	return all
}
