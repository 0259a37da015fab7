package testlog

import (
	"slices"
	"strings"

	"bungyo/internal/base/ascii"
	"bungyo/internal/base/lazy"
)

var (
	pytestTotals = lazy.Regexp(
		`^(?:=+ )?(?:no tests ran|\d+(?:/\d+)? tests? collected.*|\d+ (?:passed|failed|skipped|deselected|xfailed|xpassed|warnings?|errors?)(?:, \d+ [a-z ]+)*)` +
			` in \d+\.\d+(?:s| seconds)(?: \([\d:]+\))?(?: =+)?$`,
	)
	pytestFailure   = lazy.Regexp(`^(?:FAILED|ERROR) ([^\[]+?(?:\[.*?\])?)(?: - .*)?$`)
	pytestSubtest   = lazy.Regexp(`^([\[(].* )?SUBFAIL(?:ED)?(.*?) (\S+::\S+)`)
	pytestHeading   = lazy.Regexp(`^_+ (\S*[^\s_].*) _+$`)
	unittestFailure = lazy.Regexp(`^(?:FAIL|ERROR): (\w+) \(([\w.]+)\)(.*)`)
	unittestRan     = lazy.Regexp(`^Ran (\d+) tests? in \d+\.\d+s$`)
)

const (
	pytestSummary = "short test summary info"
	uncollectable = "a test file could not be collected"
)

// pytest takes names from the short summary, which gives their files. If that leaves failures out, as it does under
// -rs, it takes them from the headings of the tracebacks.
type pytest struct {
	section            string
	summarised, headed []string
}

func (p *pytest) line(t *tally, line string) {
	first := line[0]
	inTracebacks := p.section == "FAILURES" || p.section == "ERRORS"
	mayBeTotals := first == '=' || first == 'n' || ascii.IsDigit(first)
	switch {
	case p.section == pytestSummary && (strings.HasPrefix(line, "FAILED ") || strings.HasPrefix(line, "ERROR ")):
		if m := pytestFailure().FindStringSubmatch(line); m != nil {
			p.summarised = collect(p.summarised, m[1])
		}
	case p.section == pytestSummary && strings.Contains(line, "SUBFAIL"):
		if m := pytestSubtest().FindStringSubmatch(line); m != nil {
			p.summarised = collect(p.summarised, strings.TrimSpace(m[3]+" "+m[1]+m[2]))
		}
	case first == '_' && inTracebacks && strings.Trim(line, "_ ") != "":
		if m := pytestHeading().FindStringSubmatch(line); m != nil {
			p.headed = collect(p.headed, strings.TrimPrefix(m[1], "ERROR collecting "))
		}
	case strings.HasPrefix(line, "!!!") && strings.HasSuffix(line, "!!!"):
		if strings.Contains(line, "during collection") {
			t.crash(uncollectable)
		}
		t.stop("pytest stopped early")
	case strings.HasPrefix(line, "FAIL Required test coverage"):
		t.crash("coverage is too low")
	case mayBeTotals && strings.Contains(line, " in ") && pytestTotals().MatchString(line):
		n := counts(numberFirst(), line)
		failed := n["failed"] + n["error"] + n["errors"]
		t.total(n["passed"]+n["xpassed"]+failed, failed)
		p.name(t, failed, n["passed"])
	case first == '=' && strings.HasSuffix(line, "=="):
		p.section = keep(strings.Trim(line, "= "))
	}
}

// name records the failures of a run that has ended. A file that could not be collected counts as one, if tests ran.
func (p *pytest) name(t *tally, failed, passed int) {
	names := p.summarised
	if len(names) < failed && len(names) < len(p.headed) {
		names = p.headed
	}
	isTest := func(name string) bool { return strings.Contains(name, "::") || !strings.HasSuffix(name, ".py") }
	if passed == 0 && len(names) > 0 && !slices.ContainsFunc(names, isTest) {
		t.crash(uncollectable)
		names = nil
	}
	for _, name := range names {
		t.fail("", name)
	}
	*p = pytest{}
}

type unittest struct {
	ran        int
	afterRule  bool
	afterCount bool
}

func (u *unittest) line(t *tally, line string) {
	afterRule, afterCount := u.afterRule, u.afterCount
	u.afterRule = strings.HasPrefix(line, "==========") && strings.Trim(line, "=") == ""
	u.afterCount = false
	switch {
	case afterRule:
		m := unittestFailure().FindStringSubmatch(line)
		if m == nil {
			return
		}
		if strings.HasPrefix(m[2], "unittest.loader.") || strings.HasPrefix(m[1], "setUp") {
			t.crash("a test module or class could not be set up")
			return
		}
		t.fail("", strings.TrimSuffix(m[2], "."+m[1])+"."+m[1]+m[3])
	case strings.HasPrefix(line, "Ran "):
		if m := unittestRan().FindStringSubmatch(line); m != nil {
			u.ran = number(m[1])
			u.afterCount = true
		}
	case afterCount:
		n := counts(wordFirst(), line)
		t.total(max(0, u.ran-n["skipped"]), n["failures"]+n["errors"]+n["unexpected successes"])
	}
}
