package taskenv

import (
	"context"
	"fmt"
	"path"
	"slices"

	"bungyo/internal/base/text"
	"bungyo/internal/eval/history"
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
func (e *Environment) Validate(ctx context.Context, t task.Task) (validation Validation, err error) {
	if err := e.Prepare(ctx, t.Base); err != nil {
		return validation, err
	}
	err = e.withRunner(ctx, func(r *testRunner) error {
		solution, err := r.replay(ctx, t, t.Commit.Files)
		if err != nil {
			return err
		}
		before, err := r.treeToTest(ctx, t, workspace.Span{From: r.start, To: r.start}, solution)
		if err != nil {
			return err
		}
		after, err := r.treeToTest(ctx, t, workspace.Span{From: r.start, To: solution}, solution)
		if err == nil {
			validation, err = r.validate(ctx, t, before, after)
		}
		return err
	})
	return validation, err
}

func (r *testRunner) validate(ctx context.Context, t task.Task, before, after workspace.Tree) (Validation, error) {
	var p Validation
	if t.Commit.ID != "" {
		first, err := r.test(ctx, after, t.Test, nil)
		if err != nil || !passes(first, &first) {
			return Validation{Flaw: "its tests do not pass after it: " + first.Summary}, err
		}
		p = Validation{Reference: &first, MinTests: first.Tests}
	}
	failing, err := r.test(ctx, before, t.Test, p.Reference)
	switch {
	case err != nil:
		return p, err
	case passes(failing, p.Reference):
		return Validation{Flaw: "no test fails without the change"}, nil
	case failing.Verdict != check.Failed && failing.Verdict != check.Missing:
		return Validation{Flaw: "its tests prove nothing without the change: " + failing.Summary}, nil
	}
	// In Rust the true change may add tests inside its source files. An arm cannot be expected to add them.
	inline := slices.ContainsFunc(t.Commit.Files, func(f history.File) bool { return path.Ext(f.Path) == ".rs" })
	counted := failing.Incomplete == "" && failing.Tests > 0
	if p.Reference == nil {
		p.MinTests = failing.Tests
	} else if inline || counted {
		p.MinTests = min(p.MinTests, failing.Tests)
	}
	if repeatable, err := r.repeatable(ctx, t, before, after, failing, p.Reference); !repeatable {
		return Validation{Flaw: "its tests are flaky"}, err
	}
	return p, nil
}

// repeatable reports whether running the tests a second time gives the same results.
func (r *testRunner) repeatable(
	ctx context.Context,
	t task.Task,
	before, after workspace.Tree,
	failing check.Result,
	reference *check.Result,
) (bool, error) {
	names := func(result check.Result) []string { return slices.Sorted(slices.Values(result.Failed)) }
	if reference != nil {
		again, err := r.test(ctx, after, t.Test, reference)
		if err != nil || !passes(again, reference) || !slices.Equal(names(again), names(*reference)) {
			return false, err
		}
	}
	again, err := r.test(ctx, before, t.Test, reference)
	sameTests := failing.Incomplete != "" || slices.Equal(names(again), names(failing))
	return err == nil && again.Verdict == failing.Verdict && sameTests, err
}

// Grade tests the work that an arm did in the environment. detail is a one-line summary.
// The environment then holds the task's tests, so no model may work in it again.
func (e *Environment) Grade(
	ctx context.Context,
	t task.Task,
	validation Validation,
	work workspace.Span,
) (solved bool, detail string, err error) {
	if work.From == work.To {
		return false, "no change", nil // the validation shows that this fails
	}
	err = e.withRunner(ctx, func(r *testRunner) error {
		// The work may have put a link or a file where a test's directory goes.
		if err := r.trees.Land(ctx, r.start, work.From); err != nil {
			return err
		}
		solution, err := r.replay(ctx, t, t.Tests())
		if err != nil {
			return err
		}
		tree, err := r.treeToTest(ctx, t, work, solution)
		if err != nil {
			return err
		}
		result, err := r.test(ctx, tree, t.Test, validation.Reference)
		solved, detail = passes(result, validation.Reference), result.Summary
		if solved && result.Tests < validation.MinTests {
			solved, detail = false, fmt.Sprintf("only %d of %d tests ran", result.Tests, validation.MinTests)
		} else if solved && len(result.Failed) > 0 {
			detail = "pass, but for " + text.Count(len(result.Failed), "test") + " that the true change fails too"
		}
		return err
	})
	return solved, detail, err
}
