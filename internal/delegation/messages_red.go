package delegation

import (
	"fmt"
	"slices"

	"bungyo/internal/base/text"
	"bungyo/internal/repo/check"
)

// This file words red tests, flaky tests and the project's lints.

// To the implementer.

const (
	failedBeforeNote = "\nThis failed before any edit too. If the brief is meant to fix it, do so. " +
		`If not, do not work around it: dispute with id "checks", and end your turn.`
	maybeFlakyNote    = "\n" + `If it is flaky and not your work, dispute with id "checks", and end your turn.`
	disputeFailedNote = "\n\nThis is not just an old or flaky test, or it is the test that the check is for. It is yours to fix."
)

func lintFailureMessage(r check.Result, output string) string {
	return fmt.Sprintf("The project's own `%s` passed before your change: %s\n%s", r.Command, r.Summary, output)
}

// To the orchestrator.

func disputeRemark(evidence string) string {
	return fmt.Sprintf("The implementer claims that the failures are not its work: %q", evidence)
}

func lintNotRunRemark(r check.Result) string {
	return fmt.Sprintf("The project's `%s` could not check this: %s", text.Line(r.Command, commandWidth), r.Summary)
}

func redLintRemark(command string) string {
	return fmt.Sprintf("The project's `%s` is left out: it does not pass here before any edit.", text.Line(command, commandWidth))
}

// redDoubts gives the reasons not to excuse a red test, if there are any.
func redDoubts(difference, mayHide string, inBrief []string) (doubts string) {
	if len(inBrief) > 0 {
		doubts += " Your brief names " + testNames(inBrief) + ": was the change meant to fix it?"
	}
	if difference != "" {
		doubts += " It now fails differently: " + difference + "."
	}
	if mayHide != "" {
		doubts += " This may hide other failures: " + mayHide + "."
	}
	return doubts
}

func redFlag(r check.Result, doubts string) flag {
	what := "it failed before any edit, and still fails. Was the change meant to make it pass?"
	if len(r.Failed) > 0 {
		what = testNames(r.Failed) + " failed before any edit too."
	}
	return flag{
		Text:    fmt.Sprintf("`%s`: %s%s confirm excuses that.", text.Line(r.Command, commandWidth), what, doubts),
		Content: fmt.Sprint(slices.Sorted(slices.Values(r.Failed))),
	}
}

func flakyFlag(r check.Result, tests []string) flag {
	return flag{Text: fmt.Sprintf("`%s`: %s both failed and passed on the same files. "+
		"Unless the change made it flaky, confirm excuses that.", text.Line(r.Command, commandWidth), testNames(tests))}
}
