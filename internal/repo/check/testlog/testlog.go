// Package testlog reads the output of test runners as it streams by: how many tests ran, which failed, and whether the
// run was cut short. It does not need to be told which runner wrote the output. It reports what the output says; what
// that means for a check is for package check to decide.
package testlog

import (
	"cmp"
	"regexp"
	"strconv"
	"strings"

	"bungyo/internal/base/lazy"
	"bungyo/internal/base/text"
)

// These limits bound memory. A run with more failures is reported as incomplete.
const (
	maxFailures = 5000
	maxName     = 400
)

// A Failure names a failed test. Suite is its package or file, where Name does not include that.
type Failure struct {
	Suite string `json:"suite,omitempty"`
	Name  string `json:"name"`
}

// A Report is what the runners in one stream of output said.
type Report struct {
	Tests      int       // that ran, not skipped; 0 if the runner does not count them
	Failures   []Failure // in order of appearance
	Failing    bool      // a runner reported a failure, named or not
	Empty      bool      // a runner finished, and none ran a test
	Incomplete string    // why Failures may not be all that is wrong, or ""
}

// A Parser builds a Report from lines. The zero value is ready.
type Parser struct {
	tally    tally
	gotest   goTest
	pytest   pytest
	unittest unittest
	jest     jest
	node     nodeTest
	cargo    cargo
	maven    maven
	others   others
}

// Line takes one line, without escape sequences or its ending. It returns the line as a person
// would read it, which differs for an event of go test -json; ok is false for one with no text.
func (p *Parser) Line(line string) (plain string, ok bool) {
	line, pkg, ok := goEvent(line)
	trimmed := strings.TrimLeft(line, " ")
	if trimmed == "" {
		return line, ok
	}
	p.gotest.line(&p.tally, pkg, line, trimmed)
	p.pytest.line(&p.tally, line)
	p.unittest.line(&p.tally, line)
	p.jest.line(&p.tally, line, trimmed)
	p.node.line(&p.tally, trimmed)
	p.cargo.line(&p.tally, line, trimmed)
	p.maven.line(&p.tally, line)
	p.others.line(&p.tally, line, trimmed)
	return line, true
}

// HasFailure reports whether the lines so far name a failed test.
func (p *Parser) HasFailure() bool { return len(p.tally.failures) > 0 }

// Finish ends the stream.
func (p *Parser) Finish() Report {
	p.gotest.finish(&p.tally)
	p.cargo.finish(&p.tally)
	p.pytest.name(&p.tally, 0, 0)
	if p.tally.failed > len(p.tally.failures) {
		p.tally.stop("not every failure is named")
	}
	failedWithoutTotals := len(p.tally.failures) > 0 && !p.tally.totalled
	return Report{
		Tests:      p.tally.ran,
		Failures:   p.tally.failures,
		Failing:    p.tally.failed > 0 || p.tally.broken || failedWithoutTotals,
		Empty:      p.tally.totalled && p.tally.ran == 0 && !p.tally.uncounted,
		Incomplete: p.tally.incomplete,
	}
}

// A tally is what the readers of each format write to.
type tally struct {
	failures    []Failure
	ran, failed int  // by the runners' own totals
	totalled    bool // a runner gave its totals
	uncounted   bool // tests ran that are not in ran
	broken      bool // something other than a test failed
	incomplete  string
}

func (t *tally) fail(suite, name string) {
	if len(t.failures) == maxFailures {
		t.stop("too many tests failed to compare them")
		return
	}
	t.failures = append(t.failures, Failure{keep(suite), keep(name)})
}

func (t *tally) total(ran, failed int) {
	t.totalled = true
	t.ran += ran
	t.failed += failed
}

func (t *tally) stop(why string) { t.incomplete = cmp.Or(t.incomplete, why) }

func (t *tally) crash(why string) {
	t.broken = true
	t.stop(why)
}

// keep copies a name out of the block of output that it would otherwise hold in memory.
func keep(name string) string { return strings.Clone(text.Head(name, maxName)) }

// collect adds a name to a list of failures, up to one more than a tally takes.
func collect(names []string, name string) []string {
	if len(names) > maxFailures {
		return names
	}
	return append(names, keep(name))
}

var (
	numberFirst = lazy.Regexp(`(?P<n>\d+) (?P<word>[a-z]+)`)
	wordFirst   = lazy.Regexp(`(?P<word>[A-Za-z][a-z ]*)(?:=|: )(?P<n>\d+)`)
)

// counts reads totals such as "1 failed, 2 passed" or "failures=1".
func counts(re *regexp.Regexp, line string) map[string]int {
	found := map[string]int{}
	for _, m := range re.FindAllStringSubmatch(line, -1) {
		found[m[re.SubexpIndex("word")]] += number(m[re.SubexpIndex("n")])
	}
	return found
}

// number is 0 for what is not one.
func number(s string) int {
	n, _ := strconv.Atoi(s)
	return n
}
