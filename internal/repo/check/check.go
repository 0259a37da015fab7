// Package check decides what an acceptance command proved. A pass means that the command
// tested something and reported no failure; a failure is told apart from a machine
// that lacks a tool or the network; and a change that makes a check easier is named.
//
// Output of any size is read in bounded memory. It is not redacted here, but no cut splits a
// token, so that redaction by whole value still works. Running commands is left to a [Runner].
package check

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strings"

	"bungyo/internal/base/text"
	"bungyo/internal/event"
	"bungyo/internal/repo/check/testlog"
	"bungyo/internal/sandbox"
)

// A Runner runs a shell line in the tree under test.
type Runner func(ctx context.Context, line string, output io.Writer) (sandbox.Result, error)

// A Verdict is the outcome of one run of a check.
type Verdict string

// The verdicts. Only Passed lets a change land.
const (
	Passed   Verdict = "passed"
	Failed   Verdict = "failed"
	TimedOut Verdict = "timed_out"
	Vacuous  Verdict = "vacuous" // it tested nothing
	Missing  Verdict = "missing" // a tool, file or dependency is not there; see [SetupFault]
	Refused  Verdict = "refused" // the sandbox kept it from passing
)

// A Result is one run of a check. Every field but Log is kept in JSON.
type Result struct {
	event.Acceptance
	Verdict  Verdict  `json:"verdict"`
	Summary  string   `json:"summary"` // one short line
	ExitCode int      `json:"exit_code"`
	Failed   []string `json:"failed,omitempty"` // names of tests
	// Failures are the same tests with their packages or files, to tell apart tests with the same name.
	Failures []testlog.Failure `json:"failures,omitempty"`
	// Symptoms are the lines that say how it failed.
	Symptoms []string `json:"symptoms,omitempty"`
	// Incomplete says why Failed may not be all that is wrong, such as a panic or a step never run.
	Incomplete string  `json:"incomplete,omitempty"`
	Lack       *Lack   `json:"lack,omitempty"` // with Missing
	Tests      int     `json:"tests"`          // that ran; 0 if the runner does not say
	Digest     string  `json:"digest"`         // of a failure's output, less times and addresses
	Seconds    float64 `json:"seconds"`
	Log        *Log    `json:"-"`
	// LacksExpected says that the output did not have the text in Expect.
	LacksExpected bool `json:"lacks_expected,omitempty"`
	// Refusals are what the sandbox kept the command from doing, whether or not that is why it failed.
	Refusals []sandbox.Refusal `json:"refusals,omitempty"`
}

// pythonNoTests is the exit status of pytest and unittest when they find nothing to run.
const pythonNoTests = 5

const summaryNoTests = "fail: no tests ran"

// Run runs a check and judges it. baseline is its run before any edit, or nil if this is that
// run. The error is the Runner's: the command could not be run, or ctx ended.
func Run(ctx context.Context, run Runner, a event.Acceptance, baseline *Result) (Result, error) {
	w := newWatcher(a.Expect)
	log := &Log{watch: w}
	s := parseScript(parseScript(a.Command).showingAll(a.NoNewFailures))
	ran, err := run(ctx, s.source, log)
	if err != nil {
		return Result{Acceptance: a, Log: log}, err
	}
	if log.split.rest() != "" {
		_, _ = log.Write([]byte("\n")) // never fails
	}
	report := w.tests.Finish()
	r := Result{
		Acceptance: a, ExitCode: ran.ExitCode, Tests: report.Tests, Incomplete: report.Incomplete,
		Digest: string(Passed), Seconds: ran.Duration.Seconds(), Log: log, LacksExpected: !w.sawExpected(),
	}
	// A check may be there to show that a test fails.
	reportsFailure := report.Failing && !s.negates() && !strings.Contains(a.Expect, "FAIL")
	failing := ran.ExitCode != 0 || reportsFailure
	lines, _ := log.lines()
	if failing {
		r.Symptoms = symptomsOf(lines)
		r.Failures = report.Failures
		for _, f := range r.Failures {
			r.Failed = append(r.Failed, f.Name)
		}
	}
	unformatted := s.unformatted(lines)
	switch {
	case ran.TimedOut:
		r.Verdict = TimedOut
		r.Summary = fmt.Sprintf("timed out after %.0f s", r.Seconds)
	case report.Empty && ran.ExitCode == pythonNoTests:
		r.Verdict = Failed
		r.Summary = summaryNoTests
	case failing:
		r.judgeFailure(s, lines, baseline)
	case r.LacksExpected:
		r.Verdict = Failed
		r.Summary = r.unexpected()
		r.explainLack(s, lines, baseline)
	case len(unformatted) > 0 && a.Expect == "":
		r.Verdict = Failed
		r.Summary = "fail: not formatted: " + list(unformatted)
	case report.Empty && !s.onlyBuilds():
		r.Verdict = Vacuous
		r.Summary = "not a pass: no tests ran"
	default:
		r.Verdict = Passed
		r.Summary = r.passSummary()
	}
	if failing || r.Verdict != Passed {
		r.Digest = digestOf(lines)
	}
	r.explainRefusals(Relevant(ran.Refusals, r.Log), lines, baseline)
	return r, nil
}

func (r Result) passSummary() string {
	if r.Tests == 0 {
		return "pass"
	}
	return "pass (" + text.Count(r.Tests, "test") + ")"
}

func (r *Result) judgeFailure(s script, lines []line, baseline *Result) {
	complete := r.Incomplete == ""
	if complete && len(r.Failed) > 0 {
		r.Incomplete = s.stopsEarly(r.ExitCode, lines)
	}
	fresh := r.NewFailures(baseline)
	old := len(r.Failed) - len(fresh)
	r.Verdict = Failed
	switch {
	case len(r.Failed) == 0:
		r.Summary = fmt.Sprintf("fail (exit %d)", r.ExitCode)
		if r.Incomplete != "" {
			r.Summary = "fail: " + r.Incomplete
		}
		if cause := firstReport(lines); cause != "" {
			r.Summary += ": " + oneLine(cause)
		}
	case len(fresh) > 0:
		r.Summary = "fail: " + list(fresh)
		if old > 0 {
			r.Summary += fmt.Sprintf("; %d more had failed before any edit", old)
		}
		if old > 0 && r.NoNewFailures && complete {
			r.Log.focus = focusOn(fresh) // so that no round is spent on the others
		}
	case !r.NoNewFailures || r.Incomplete != "" || !r.exitsLike(baseline):
		r.Summary = "fail: " + list(r.Failed) + " (as before any edit)"
	case r.LacksExpected:
		r.Summary = r.unexpected()
		r.Incomplete = "the expected text is missing"
		return
	default:
		*r = r.Excused()
		return
	}
	otherwiseExcused := r.NoNewFailures && len(fresh) == 0
	gapMatters := !complete || otherwiseExcused
	if len(r.Failed) > 0 && r.Incomplete != "" && gapMatters {
		r.Summary += "; " + r.Incomplete
	}
	r.explainLack(s, lines, baseline)
}

func (r *Result) unexpected() string {
	return fmt.Sprintf("fail: the output lacks %q", oneLine(r.Expect))
}

// list names the first few.
func list(names []string) string {
	const most = 3
	shown := slices.Clone(names)
	for i := range min(most, len(shown)) {
		shown[i] = oneLine(shown[i])
	}
	return text.List(shown, most)
}

func oneLine(s string) string {
	const limit = 140
	return text.Line(cutNote().ReplaceAllString(clip(s, limit), "…"), 2*limit)
}
