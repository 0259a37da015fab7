package taskenv

import (
	"context"
	"fmt"
	"path"
	"slices"

	"bungyo/internal/base/text"
	"bungyo/internal/eval/task"
	"bungyo/internal/repo/check"
	"bungyo/internal/repo/workspace"
)

// A Validation is the result of running a task's tests before and after its true change.
type Validation struct {
	// Flaw says why the task cannot be used to grade an arm, or is "".
	Flaw string `json:"flaw,omitempty"`
	// Reference is the run after the true change, if there is one. What fails there may fail for an arm too.
	Reference *check.Result `json:"reference,omitempty"`
	// MinTests is the fewest tests that must run.
	MinTests int `json:"min_tests,omitempty"`
}

// passes reports whether a run failed no test but those that fail after the true change too.
func passes(r check.Result, reference *check.Result) bool {
	failsLikeReference := reference != nil && r.FailedBefore(reference) && r.ExitCode == reference.ExitCode
	return r.Verdict == check.Passed || failsLikeReference
}

// Validate finds out whether a task's tests fail without its true change and pass with it, twice each.
// The environment's caches then hold the solution, so it must never be given to a model.
func (e *Environment) Validate(ctx context.Context, t task.Task) (v Validation, err error) {
	start, err := e.Prepare(ctx, t.Base)
	if err != nil {
		return v, err
	}
	j, err := e.judge(ctx, t, start)
	if err != nil {
		return v, err
	}
	if t.Commit.ID != "" {
		after, err := j.test(ctx, j.solution, nil)
		if err != nil || !passes(after, &after) {
			return Validation{Flaw: "its tests do not pass after it: " + after.Summary}, err
		}
		v = Validation{Reference: &after, MinTests: after.Tests}
	}
	before, err := j.test(ctx, start, v.Reference)
	switch {
	case err != nil:
		return v, err
	case passes(before, v.Reference):
		return Validation{Flaw: "no test fails without the change"}, nil
	case before.Verdict != check.Failed && before.Verdict != check.Missing:
		return Validation{Flaw: "its tests prove nothing without the change: " + before.Summary}, nil
	}
	// In Rust the true change may add tests inside its source files. An arm cannot be expected to add them.
	inline := slices.ContainsFunc(t.Commit.Paths, func(name string) bool { return path.Ext(name) == ".rs" })
	counted := before.Incomplete == "" && before.Tests > 0
	if v.Reference == nil {
		v.MinTests = before.Tests
	} else if inline || counted {
		v.MinTests = min(v.MinTests, before.Tests)
	}
	if repeatable, err := j.repeatable(ctx, before, v.Reference); !repeatable {
		return Validation{Flaw: "its tests are flaky"}, err
	}
	return v, nil
}

// repeatable reports whether the tests give the same results again, before the true change and after it.
func (j *judge) repeatable(ctx context.Context, before check.Result, after *check.Result) (bool, error) {
	names := func(result check.Result) []string { return slices.Sorted(slices.Values(result.Failed)) }
	if after != nil {
		again, err := j.test(ctx, j.solution, after)
		if err != nil || !passes(again, after) || !slices.Equal(names(again), names(*after)) {
			return false, err
		}
	}
	again, err := j.test(ctx, j.start, after)
	sameTests := before.Incomplete != "" || slices.Equal(names(again), names(before))
	return err == nil && again.Verdict == before.Verdict && sameTests, err
}

// Grade tests the work that an arm did in the environment. detail is a one-line summary.
// The environment then holds the task's solution, so no model may work in it again.
func (e *Environment) Grade(
	ctx context.Context,
	t task.Task,
	v Validation,
	work workspace.Span,
) (solved bool, detail string, err error) {
	if work.From == work.To {
		return false, "no change", nil // the validation shows that this fails
	}
	j, err := e.judge(ctx, t, work.From)
	if err != nil {
		return false, "", err
	}
	result, err := j.test(ctx, work.To, v.Reference)
	switch {
	case err != nil, !passes(result, v.Reference):
		return false, result.Summary, err
	case result.Tests < v.MinTests:
		return false, fmt.Sprintf("only %d of %d tests ran", result.Tests, v.MinTests), nil
	case len(result.Failed) > 0:
		return true, "pass, but for " + text.Count(len(result.Failed), "test") + " that the true change fails too", nil
	}
	return true, result.Summary, nil
}
