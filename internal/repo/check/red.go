package check

import (
	"cmp"
	"fmt"
	"hash/fnv"
	"regexp"
	"slices"
	"strings"

	"bungyo/internal/base/lazy"
	"bungyo/internal/base/text"
)

// This file compares a failure with the one that the same check had before any edit.

const (
	maxSymptoms  = 100
	symptomWidth = 160
	// symptomReach is how many lines after a report of failure are taken for its message.
	symptomReach = 6
)

var (
	// places are what moves when code is added or a copy is made elsewhere: directories, and the numbers of lines and tests.
	places = lazy.Regexp(`\B/\S*/|(\.\w+)(?::\d+)+|(line) \d+|^>? *\d+ ?[|)]|^(not ok) \d+`)
	// caseOfTest matches a subtest or parameter, and ownName what follows a test's file, class or suites.
	caseOfTest = lazy.Regexp(`^(Test\w+)/.*|\[.*`)
	ownName    = lazy.Regexp(`::\w+$|\.test\w*$|[>›] [^>›]+$`)
	// totals change whenever a test is added.
	totals = lazy.Regexp(`\d+ (?:passed|passing|total|tests?|examples?|runs)\b|^[#ℹ] \w+ \d|^1\.\.\d|Tests run:|^Tests: |^coverage: `)
)

// varying matches what differs between two runs of the same code: durations, times, addresses and ids.
// Other numbers are left, because a test that fails with a new value is making progress.
var varying = lazy.Regexp(`^\s*(?:[#ℹ] )?(?:duration_ms|Time: |Duration ).*|\(cached\)$|\d[\d.]* ?(?:seconds|secs?|[mµn]?s)\b` +
	`|(?:[\d/-]{8,}[ T])?\d\d:\d\d:[\d.]+|0x[0-9a-f]{7,}|\d+(?:\.\d+){3}:\d+` +
	`|(goroutine |pytest-|localhost:|' \(|\(node:|seed=|pid )\d+|(/\S*?)\d{6,}`)

func steady(text string) string { return varying().ReplaceAllString(text, "$1$2") }

// digestOf identifies output. It is a sum of the lines, since parallel tests print in any order.
func digestOf(lines []line) string {
	var sum uint64
	for _, l := range lines {
		hash := fnv.New64a()
		hash.Write([]byte(steady(l.text)))
		sum += hash.Sum64()
	}
	return fmt.Sprintf("%016x", sum)
}

// symptomsOf returns the lines that say how a command failed, without what differs between two runs of one fault.
func symptomsOf(lines []line) []string {
	var found [strong + 1][]string
	var classifier lineClassifier
	for _, l := range lines {
		cause, distance := classifier.next(l.text)
		if cause < weak || distance > symptomReach || len(found[cause]) == maxSymptoms || totals().MatchString(l.text) {
			continue
		}
		unplaced := places().ReplaceAllString(steady(strings.TrimSpace(l.text)), "$1$2$3")
		symptom := clip(strings.Join(strings.Fields(unplaced), " "), symptomWidth)
		if !slices.Contains(found[cause], symptom) {
			found[cause] = append(found[cause], symptom)
		}
	}
	if len(found[strong]) > 0 {
		return found[strong]
	}
	return found[weak]
}

// FailsLike reports whether the check failed at baseline too, and has no failure that can be told to be new.
// It may still hide one: see Incomplete and [Result.Difference].
func (r Result) FailsLike(baseline *Result) bool {
	if baseline == nil || r.Verdict != Failed || baseline.Verdict != Failed {
		return false
	}
	sameKind := r.Incomplete == baseline.Incomplete && (len(r.Failed) == 0) == (len(baseline.Failed) == 0)
	onlyThat := !r.LacksExpected && len(r.Refusals) == 0 && r.exitsLike(baseline)
	return sameKind && onlyThat && r.failed() && baseline.failed() && len(r.NewFailures(baseline)) == 0
}

// NeverStarts reports whether a test runner gave up before it built or ran anything, in just the words that it had at baseline.
// That can be told only of a runner whose output is understood, with no other step beside it.
func (r Result) NeverStarts(baseline *Result) bool {
	calls := slices.DeleteFunc(parseScript(r.Command).calls, func(c call) bool { return c.is("cd") })
	if len(calls) != 1 || !calls[0].runsTests() {
		return false
	}
	isUnderstood := calls[0].is("go", "cargo") || calls[0].indexOfPytest() >= 0 || calls[0].has("jest", "vitest")
	ranNothing := r.Tests == 0 && len(r.Failed) == 0 && r.Incomplete == "" && r.Summary != summaryNoTests
	return isUnderstood && ranNothing && r.FailsLike(baseline) && r.Digest == baseline.Digest
}

// NewSymptoms returns the lines about its failure that another run lacks.
func (r Result) NewSymptoms(other Result) []string {
	return slices.DeleteFunc(slices.Clone(r.Symptoms), func(s string) bool { return slices.Contains(other.Symptoms, s) })
}

// Difference says how the check now fails differently than at baseline, or returns "".
func (r Result) Difference(baseline Result) string {
	now, before := r.NewSymptoms(baseline), baseline.NewSymptoms(r)
	switch {
	case len(r.Symptoms)+len(baseline.Symptoms) == 0 && r.Digest != baseline.Digest:
		return "its output has changed"
	case len(now) == 0 || len(baseline.Symptoms) == 0: // a baseline that an older bungyo stored has none
		return ""
	case len(before) == 0:
		return "now `" + now[0] + "`"
	}
	return "now `" + now[0] + "`, before `" + before[0] + "`"
}

// Excused returns a result that [Result.FailsLike] its baseline as a pass.
func (r Result) Excused() Result {
	r.Verdict = Passed
	r.Summary = "still fails, as it did beforehand"
	if len(r.Failed) > 0 {
		r.Summary = "no new failure" + text.When(r.Tests > 0, " in "+text.Count(r.Tests, "test")) +
			"; still failing as before any edit: " + list(r.Failed)
	}
	return r
}

// WasExcused reports whether the result is a pass in spite of a failure.
func (r Result) WasExcused() bool {
	failing := r.ExitCode != 0 || len(r.Failed) > 0
	return r.Verdict == Passed && failing
}

// Mentioned returns those of the tests that a text names, with or without their files and suites.
func Mentioned(tests []string, text string) []string {
	return slices.DeleteFunc(slices.Clone(tests), func(test string) bool {
		test = caseOfTest().ReplaceAllString(test, "$1")
		name := strings.Trim(cmp.Or(ownName().FindString(test), test), ":.>› ")
		asWord := regexp.MustCompile(`(?:^|[^\w/])` + regexp.QuoteMeta(strings.ToValidUTF8(name, "")) + `(?:$|[^\w./]|\.\B)`)
		return len(name) <= len("tests") || !asWord.MatchString(text)
	})
}
