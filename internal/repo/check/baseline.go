package check

import (
	"io/fs"
	"path"
	"slices"
	"strings"

	"bungyo/internal/base/lazy"
	"bungyo/internal/base/text"
	"bungyo/internal/repo/check/testlog"
)

// FailedBefore reports whether the result's failures are all tests that failed at baseline too, with no build error,
// crash or unnamed failure beside them. Unless the check asks for no new failures that is still not a pass, because
// these may be the tests that the change is meant to fix.
func (r Result) FailedBefore(baseline *Result) bool {
	finished := r.Verdict == Failed || r.Verdict == Passed
	onlyTestsFailed := slices.Contains([]string{"", stopsFailFast, stopsBeforeStep}, r.Incomplete)
	return finished && onlyTestsFailed && len(r.Failed) > 0 && len(r.NewFailures(baseline)) == 0
}

// NewFailures returns the tests that failed, and did not at baseline.
func (r Result) NewFailures(baseline *Result) []string {
	before := map[testlog.Failure]int{}
	if baseline != nil {
		for _, f := range baseline.Failures {
			before[f]++
		}
	}
	var fresh []string
	for _, f := range r.Failures {
		before[f]--
		if before[f] < 0 {
			fresh = append(fresh, f.Name)
		}
	}
	return fresh
}

// exitsLike reports whether the exit status means the same as at baseline. Mocha's is the number of failed tests.
func (r Result) exitsLike(baseline *Result) bool {
	countsFailures := r.ExitCode == len(r.Failed) && baseline.ExitCode == len(baseline.Failed)
	return r.ExitCode == baseline.ExitCode || countsFailures
}

var linter = lazy.Regexp(
	`lint|^(?:pre-commit|ruff|flake8|mypy|pyright|black|tsc|typecheck|prettier|biome|vet|staticcheck|clippy|rubocop|phpstan|shellcheck)$`,
)

// onlyLints reports whether the script runs a linter, a type checker or a formatter, and no tests.
func (s script) onlyLints() bool {
	return !slices.ContainsFunc(s.calls, call.runsTests) && slices.ContainsFunc(s.calls, call.lints)
}

func (c call) lints() bool {
	return slices.ContainsFunc(c.args[:min(3, len(c.args))], func(arg string) bool { return linter().MatchString(path.Base(arg)) })
}

const (
	stopsFailFast   = "the runner stops at the first failure"
	stopsBeforeStep = "later steps may not have run; give the test runner a check of its own"
)

// stopsEarly says why a failed test may have kept the rest of the script, as it was run, from
// running, or returns "".
func (s script) stopsEarly(exitCode int, lines []line) string {
	scripts := []script{s}
	for _, l := range lines {
		switch {
		case strings.HasPrefix(l.text, "make") && strings.Contains(l.text, ": *** "),
			strings.Contains(l.text, "ERR_PNPM_RECURSIVE_RUN_FIRST_FAIL"):
			return stopsBeforeStep
		case hasAnyPrefix(l.text, "> ", "$ ") && s.runs(nodeLaunchers...) && l.at < 20:
			scripts = append(scripts, parseScript(l.text[2:])) // package managers print the script that they run
		case strings.HasPrefix(l.text, "error: ") && strings.Contains(l.text, "to rerun pass") && s.cargoMaySkip(l.text):
			return stopsFailFast
		}
	}
	for _, s := range scripts {
		if why := s.stepsStopEarly(exitCode); why != "" {
			return why
		}
	}
	return ""
}

var (
	cargoTargets  = lazy.Regexp(` --(?:lib|doc|bin|test|example|bench)\b`)
	cargoPackages = lazy.Regexp(` (?:-p|--package)\b`)
)

// cargoMaySkip reports whether cargo may have left out test binaries after the one that its hint says how to rerun.
// It finishes each binary that it starts, so it has not if the command asks for that one alone.
func (s script) cargoMaySkip(hint string) bool {
	_, rerun, _ := strings.Cut(hint, "`")
	asksForIt := !slices.ContainsFunc(strings.Fields(strings.Trim(rerun, "`")), func(arg string) bool {
		return !slices.Contains(strings.Fields(s.source), arg)
	})
	asksForMore := len(cargoTargets().FindAllString(s.source, -1)) != 1 || len(cargoPackages().FindAllString(s.source, -1)) > 1 ||
		text.ContainsAny(s.source, "--workspace", "--all-targets", "--tests", "--bins", "--examples", "--benches")
	return !strings.Contains(s.source, "--no-fail-fast") && (!asksForIt || asksForMore)
}

func (s script) stepsStopEarly(exitCode int) string {
	steps := slices.DeleteFunc(slices.Clone(s.calls), func(c call) bool { return c.substituted })
	for i, c := range steps {
		testsBeforeAStep := c.mayRunTests() && i < len(steps)-1
		switch {
		case c.has("-failfast", "--failfast", "--fail-fast", "--bail", "--stop-on-failure", "--stop-on-error", "--stop-on-defect"),
			c.has("unittest") && c.has("-f"), c.has("mocha") && c.has("-b"):
			return stopsFailFast
		case c.is("mvn", "mvnw") && exitCode == 0: // it was told to go on, and so did the steps after it
		case c.hidesSteps() || testsBeforeAStep:
			return stopsBeforeStep
		}
	}
	if len(steps) > 1 && !slices.ContainsFunc(steps, call.mayRunTests) {
		return stopsBeforeStep // there is no telling which step the tests were
	}
	return ""
}

// showingAll returns the script with -v added where go test runs chosen tests. Without it, go prints the same whether
// they passed or were skipped. And pytest is told to run the other files when it cannot collect one.
// With pastFailures, cargo, Gradle and Maven are told to go on too, or a red test would hide all that follows it.
func (s script) showingAll(pastFailures bool) string {
	source := s.source
	insert := func(at int, flag string) { source = source[:at] + " " + flag + source[at:] }
	for _, c := range slices.Backward(s.calls) {
		switch test, pytest := slices.Index(c.args, "test"), c.indexOfPytest(); {
		case c.ends == nil:
		case c.is("go") && test == 1 && c.has("-run") && !c.has("-v", "-json"):
			insert(c.ends[test], "-v")
		case pytest >= 0:
			insert(c.ends[pytest], "--continue-on-collection-errors")
		case !pastFailures:
		case c.is("cargo") && test > 0 && !c.has("--no-fail-fast"):
			insert(c.ends[test], "--no-fail-fast")
		case c.is("gradle", "gradlew") && !c.has("--continue"):
			insert(c.ends[0], "--continue")
		case c.is("mvn", "mvnw") && !c.has("-Dmaven.test.failure.ignore"):
			insert(c.ends[0], "-Dmaven.test.failure.ignore=true")
		}
	}
	return source
}

// indexOfPytest returns the argument by which a call runs pytest, or -1.
func (c call) indexOfPytest() int {
	for i, arg := range c.args {
		isRun := i == 0 || c.args[i-1] == "-m" || c.args[i-1] == "run"
		if isRun && path.Base(arg) == "pytest" {
			return i
		}
	}
	return -1
}

var failFastSetting = lazy.Regexp(
	`(?m)^[^#\n]*(?:\bbail["']?\s*[:=]\s*(?:true|1)|^--(?:bail|fail-fast)\b|fail_?[fF]ast\s*=\s*true|stopOn(?:Failure|Error|Defect)="true")`,
)

// MayHide says why the result's failures may not be all that is wrong, or returns "". Some
// runners do not say in their output that the project sets them to stop at the first.
func (r Result) MayHide(project fs.FS) string {
	s := parseScript(r.Command)
	unaffected := s.runs("go", "cargo", "pytest", "python", "python3", "mvn") || text.ContainsAny(s.source, "--no-bail", "--no-fail-fast")
	isWholeFile := func(name string) bool { return strings.HasSuffix(name, ".py") && !strings.Contains(name, "::") } // in pytest's words
	unloaded := slices.IndexFunc(r.Failed, isWholeFile)
	switch {
	case r.Incomplete != "":
		return r.Incomplete
	case len(r.Failed) == 0:
		return "the output names no test"
	case unloaded >= 0:
		return r.Failed[unloaded] + " did not load, so none of its tests ran"
	case len(r.Failed) > 1 || unaffected:
		return ""
	}
	for _, dir := range s.directories() {
		for _, pattern := range []string{".mocharc*", "package.json", ".rspec", "spec/spec_helper.rb", "phpunit.xml*", "build.gradle*"} {
			names, _ := fs.Glob(project, path.Join(dir, pattern)) // a directory that is no valid pattern has no match
			for _, name := range names {
				content, _ := fs.ReadFile(project, name) // what cannot be read sets nothing
				if failFastSetting().Match(content) {
					return name + " stops the runner at its first failure"
				}
			}
		}
	}
	return ""
}
