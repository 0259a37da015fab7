package check

import (
	"slices"
	"strings"

	"bungyo/internal/base/lazy"
	"bungyo/internal/sandbox"
)

// browserHost matches the hosts that Chromium tries by itself at each start, and does without.
var browserHost = lazy.Regexp(`^((accounts|www|clients\d|android\.clients)\.google\.com|.*\.gvt1\.com|` +
	`(update|content-autofill|optimizationguide-pa|safebrowsing\w*)\.googleapis\.com)(:\d+)?$`)

// Relevant returns the refusals without those of a browser's own hosts, unless the command's output names them.
func Relevant(refusals []sandbox.Refusal, log *Log) []sandbox.Refusal {
	return slices.DeleteFunc(slices.Clone(refusals), func(r sandbox.Refusal) bool {
		return browserHost().MatchString(r.Subject) && !strings.Contains(log.Text(), r.Subject)
	})
}

// explainRefusals changes the verdict on a failure that the sandbox caused, and keeps any failure that it may have
// caused from being excused as an old one.
func (r *Result) explainRefusals(refusals []sandbox.Refusal, lines []line, baseline *Result) {
	r.Refusals = refusals
	if r.Verdict == Passed && len(r.Failed) == 0 {
		// Tests often skip themselves when their server does not answer.
		refusals = slices.DeleteFunc(slices.Clone(refusals), func(f sandbox.Refusal) bool { return f.Kind != sandbox.RefusedService })
	}
	if len(refusals) == 0 {
		return
	}
	isCause := func(f sandbox.Refusal) bool { return r.Verdict != Passed && r.isCausedBy(f, lines, baseline) }
	if !r.WouldBeExcused(baseline) && !slices.ContainsFunc(refusals, isCause) {
		r.Summary += "; " + sandbox.Describe(refusals)
		return
	}
	r.Refuse(refusals)
}

// WouldBeExcused reports whether tests failed that the check excuses as already red, or would excuse in later runs.
func (r *Result) WouldBeExcused(baseline *Result) bool {
	excusable := baseline == nil || r.Verdict == Passed
	return r.Verdict != Refused && r.NoNewFailures && len(r.Failed) > 0 && excusable
}

// Refuse gives these refusals, if there are any, as the reason why the check did not pass.
func (r *Result) Refuse(refusals []sandbox.Refusal) {
	if len(refusals) == 0 {
		return
	}
	r.Verdict = Refused
	r.Lack = nil
	r.Summary = sandbox.Describe(refusals)
	if len(r.Failed) > 0 {
		r.Summary += ", and these failed: " + list(r.Failed)
	}
}

// isCausedBy judges whether a refusal is why the check failed. Tools also try hosts that they can do without.
func (r *Result) isCausedBy(refusal sandbox.Refusal, lines []line, baseline *Result) bool {
	switch {
	case baseline != nil && baseline.Verdict == Passed && slices.Contains(baseline.Refusals, refusal):
		return false
	case refusal.Kind == sandbox.RefusedRegistry && r.Tests == 0 && len(r.Failed) == 0:
		return true
	case refusal.Kind == sandbox.RefusedHost || refusal.Kind == sandbox.RefusedRegistry:
		host, _, _ := strings.Cut(refusal.Subject, ":")
		return slices.ContainsFunc(lines, func(l line) bool { return strings.Contains(l.text, host) })
	}
	return true
}

// NeedsUser reports whether the sandbox failed the check in a way that no edit can fix. New code that reaches for
// another host or file can be written not to.
func (r *Result) NeedsUser() bool {
	return r.Verdict == Refused && slices.ContainsFunc(r.Refusals, func(f sandbox.Refusal) bool {
		return f.Kind != sandbox.RefusedHost && f.Kind != sandbox.RefusedFile
	})
}
