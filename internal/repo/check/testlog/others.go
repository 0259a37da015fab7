package testlog

import (
	"regexp"
	"strings"

	"bungyo/internal/base/ascii"
	"bungyo/internal/base/lazy"
)

// A rule reads one kind of line of a runner whose output needs little memory of what came before.
type rule struct {
	// start is how the line begins, after its indentation. It spares most lines the pattern, which is slow.
	start   string
	pattern func() *regexp.Regexp
	read    func(o *others, t *tally, match []string)
}

// anyDigit is the start of a line that begins with a number.
const anyDigit = "0"

var rules = []rule{
	// Mocha
	{anyDigit, lazy.Regexp(`^(\d+) passing \(\d+\w+\)$`), passes},
	{anyDigit, lazy.Regexp(`^(\d+) failing$`), mochaFailures},
	// Bun
	{anyDigit, lazy.Regexp(`^(\d+) pass$`), passes},
	{anyDigit, lazy.Regexp(`^(\d+) fail$`), failures},
	{"(fail) ", lazy.Regexp(`^\(fail\) (.+?)(?: \[[\d.]+m?s\])?$`), bunFailure},
	{anyDigit, lazy.Regexp(`^\d+ tests? failed:$`), func(o *others, _ *tally, _ []string) { o.repeating = true }},
	{"# Unhandled error", lazy.Regexp(` between tests$`), errorOutsideTests},
	// Deno
	{"ok | ", lazy.Regexp(`^ok \| \d+ passed.*`), denoTotals},
	{"FAILED | ", lazy.Regexp(`^FAILED \| \d+ passed.*`), denoTotals},
	// RSpec, Minitest, Jasmine and ExUnit
	{anyDigit, lazy.Regexp(`^\d+ examples?, .* occurred outside of examples$`), errorOutsideTests},
	{anyDigit, lazy.Regexp(`^(\d+) (?:examples?|specs?|tests?|runs, \d+ assertions), \d+ failures?\b.*`), totalsAfterAll},
	{"rspec ", lazy.Regexp(`^rspec '?(\S+?)(?::\d+|\[[\d:]+\])'? # (.*)`), namedFailure},
	// PHPUnit
	{"OK (", lazy.Regexp(`^OK \((\d+) tests?, \d+ assertions?\)$`), passes},
	{"Tests: ", lazy.Regexp(`^Tests: \d+, Assertions: .*`), phpunitTotals},
	{"No tests executed!", lazy.Regexp(`!$`), noTests},
	{"There w", lazy.Regexp(`^There (?:was|were) \d+ (.+):$`), phpunitSection},
	{anyDigit, lazy.Regexp(`^\d+\) ([\w\\]+::\w+.*)`), phpunitFailure},
	// dotnet test
	{"Passed! ", lazy.Regexp(`- Failed: +(\d+), Passed: +(\d+),`), dotnetTotals},
	{"Failed! ", lazy.Regexp(`- Failed: +(\d+), Passed: +(\d+),`), dotnetTotals},
	{"Skipped! ", lazy.Regexp(`- Failed: +(\d+), Passed: +(\d+),`), dotnetTotals},
	{"Test Run Successful.", lazy.Regexp(`\.$`), uncountedTests},
	{"Failed ", lazy.Regexp(`^Failed ()(.+) \[(?:< )?\d[\d ms]*\]$`), namedFailure},
	{"No test ", lazy.Regexp(`^No test (?:is available in|matches the given testcase filter) `), noTests},
	{"The active test run", lazy.Regexp(` was aborted`), errorOutsideTests},
	// CTest and GoogleTest
	{"No tests were found", lazy.Regexp(`!!!$`), noTests},
	{"No test configuration file found", lazy.Regexp(`!$`), noTests},
	{anyDigit, lazy.Regexp(`^\d+% tests passed(?:, (\d+) tests? failed)? out of (\d+)$`), ctestTotals},
	{"\t", lazy.Regexp(`^\t *\d+ - (\S.*?) \(([A-Z][\w ]+)\)(?:$| )`), ctestResult},
	{"[==========] 0 tests", lazy.Regexp(` ran\.`), noTests},
	{"[  PASSED  ] ", lazy.Regexp(`\] [1-9]\d* tests?\.$`), uncountedTests},
	// Gradle
	{"> Task :", lazy.Regexp(`^> Task \S*:(\w+)(?: ([A-Z-]+))?$`), gradleTask},
	{anyDigit, lazy.Regexp(`^\d+ tests? completed, (\d+) failed`), failures},
	// tox
	{"congratulations :) (", lazy.Regexp(`seconds\)$`), toxEnd},
}

var (
	numbered       = lazy.Regexp(`^  \d+\) (.*)`)
	denoFailure    = lazy.Regexp(`^(.+) => (\S+):\d+:\d+$`)
	gradleFailure  = lazy.Regexp(`^(\S.*?) > (.+) FAILED$`)
	gradleTestTask = lazy.Regexp(`^(?:test|(?:test|integration|functional|unit|jvm|js)\w*Test)$`)
	minitestName   = lazy.Regexp(`^([\w:]+#.+?)(?: \[.*\])?:$`)
)

// others reads the runners in the table of rules.
type others struct {
	mochaLeft int    // the failures that Mocha has yet to list
	mochaName string // the part so far of a title, which takes a line for each suite
	listing   bool   // Deno or PHPUnit is listing its failures
	repeating bool   // Bun lists every failure again after a long run
	minitest  bool   // the line before was the heading of a failure
	toxRan    bool   // tox showed the time of its commands, so it ran some
}

func (o *others) line(t *tally, line, trimmed string) {
	o.failureName(t, line, trimmed)
	start := trimmed
	if ascii.IsDigit(trimmed[0]) {
		start = anyDigit
	}
	for i := range rules {
		r := &rules[i]
		if r.start[0] != start[0] || !strings.HasPrefix(start, r.start) {
			continue
		}
		if match := r.pattern().FindStringSubmatch(trimmed); match != nil {
			r.read(o, t, match)
			return
		}
	}
}

// failureName reads the lines that name a failed test and have no fixed start.
func (o *others) failureName(t *tally, line, trimmed string) {
	afterHeading := o.minitest
	o.minitest = strings.HasSuffix(line, "Failure:") || strings.HasSuffix(line, "Error:")
	switch {
	case o.mochaLeft > 0:
		o.mochaTitle(t, line, trimmed)
	case afterHeading:
		if match := minitestName().FindStringSubmatch(line); match != nil {
			t.fail("", match[1])
		}
	case line == " FAILURES ":
		o.listing = true
	case o.listing && strings.Contains(line, " => "):
		if match := denoFailure().FindStringSubmatch(line); match != nil {
			t.fail(match[2], match[1])
		}
	case strings.HasSuffix(line, " FAILED"):
		if match := gradleFailure().FindStringSubmatch(line); match != nil {
			t.fail("", match[1]+" > "+match[2])
		}
	case strings.HasSuffix(line, "] seconds)") && strings.Contains(line, "+cmd["):
		o.toxRan = true
	}
}

func (o *others) mochaTitle(t *tally, line, trimmed string) {
	if match := numbered().FindStringSubmatch(line); match != nil {
		o.mochaName = keep(match[1])
	} else if o.mochaName != "" {
		o.mochaName = keep(o.mochaName + " › " + trimmed)
	}
	if o.mochaName == "" || !strings.HasSuffix(line, ":") {
		return
	}
	if strings.Contains(o.mochaName, `" hook`) {
		t.crash("a hook failed, so its tests did not run")
	}
	t.fail("", strings.TrimSuffix(o.mochaName, ":"))
	o.mochaName = ""
	o.mochaLeft--
}

func noTests(_ *others, t *tally, _ []string) { t.total(0, 0) }

func uncountedTests(_ *others, t *tally, _ []string) { t.uncounted = true }

func errorOutsideTests(_ *others, t *tally, _ []string) {
	t.crash("there was an error outside the tests")
}

func passes(_ *others, t *tally, match []string) { t.total(number(match[1]), 0) }

func failures(o *others, t *tally, match []string) {
	t.total(number(match[1]), number(match[1]))
	o.repeating = false
}

func namedFailure(_ *others, t *tally, match []string) { t.fail(match[1], match[2]) }

func mochaFailures(o *others, t *tally, match []string) {
	failures(o, t, match)
	o.mochaLeft = number(match[1])
}

func bunFailure(o *others, t *tally, match []string) {
	if !o.repeating {
		t.fail("", match[1])
	}
}

func denoTotals(o *others, t *tally, match []string) {
	n := counts(numberFirst(), match[0])
	t.total(n["passed"]+n["failed"], n["failed"])
	o.listing = false
}

// totalsAfterAll reads totals that start with the number of all tests, skipped ones included.
func totalsAfterAll(_ *others, t *tally, match []string) {
	n := counts(numberFirst(), match[0])
	skipped := n["pending"] + n["skips"] + n["skipped"] + n["excluded"]
	t.total(max(0, number(match[1])-skipped), n["failure"]+n["failures"]+n["errors"])
}

func phpunitTotals(o *others, t *tally, match []string) {
	n := counts(wordFirst(), match[0])
	t.total(max(0, n["Tests"]-n["Skipped"]-n["Incomplete"]), n["Failures"]+n["Errors"])
	o.listing = false
}

func phpunitSection(o *others, _ *tally, match []string) {
	kind := strings.TrimSuffix(match[1], "s")
	o.listing = kind == "failure" || kind == "error"
}

func phpunitFailure(o *others, t *tally, match []string) {
	if o.listing {
		t.fail("", match[1])
	}
}

func dotnetTotals(_ *others, t *tally, match []string) {
	t.total(number(match[1])+number(match[2]), number(match[1]))
}

func ctestTotals(_ *others, t *tally, match []string) { t.total(number(match[2]), number(match[1])) }

func ctestResult(_ *others, t *tally, match []string) {
	switch match[2] {
	case "Disabled": // not in the totals
	case "Skipped":
		t.ran = max(0, t.ran-1)
	case "Not Run":
		t.crash("a test program was not built")
	default:
		t.fail("", match[1])
	}
}

func gradleTask(_ *others, t *tally, match []string) {
	isTest := gradleTestTask().MatchString(match[1])
	switch outcome := match[2]; {
	case isTest && (outcome == "NO-SOURCE" || outcome == "SKIPPED"):
		t.total(0, 0)
	case isTest:
		t.uncounted = true
	case outcome == "FAILED":
		t.crash("a build step failed")
	}
}

func toxEnd(o *others, t *tally, _ []string) {
	if !o.toxRan {
		t.total(0, 0)
	}
}
