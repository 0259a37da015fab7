package room

import (
	"context"
	"fmt"
	"path"
	"slices"

	"bungyo/internal/check"
	"bungyo/internal/eval/history"
	"bungyo/internal/eval/task"
	"bungyo/internal/text"
	"bungyo/internal/workspace"
)

// A Proof is what running a task's tests before and after its true change showed.
type Proof struct {
	// Flaw says why the task cannot judge an arm, or is "".
	Flaw string `json:"flaw,omitempty"`
	// Reference is the run after the true change, if there is one. What fails there may fail for an arm too.
	Reference *check.Result `json:"reference,omitempty"`
	// MinTests is the fewest tests that must run.
	MinTests int `json:"min_tests,omitempty"`
}

// passes reports whether a run failed no test but those that fail after the true change too.
func passes(r check.Result, reference *check.Result) bool {
	return r.Verdict == check.Passed || reference != nil && r.FailedBefore(reference) && r.ExitCode == reference.ExitCode
}

// Prove finds out whether a task's tests fail without its true change and pass with it, twice each.
// The room's caches then hold the answer, so it must never be given to a model.
func (r *Room) Prove(ctx context.Context, t task.Task) (proof Proof, err error) {
	if err := r.Furnish(ctx, t.Base); err != nil {
		return proof, err
	}
	err = r.atBench(ctx, func(b *bench) error {
		answers, err := b.replay(ctx, t, t.Commit.Files)
		if err != nil {
			return err
		}
		before, err := b.exam(ctx, t, workspace.Span{From: b.start, To: b.start}, answers)
		if err != nil {
			return err
		}
		after, err := b.exam(ctx, t, workspace.Span{From: b.start, To: answers}, answers)
		if err == nil {
			proof, err = b.prove(ctx, t, before, after)
		}
		return err
	})
	return proof, err
}

func (b *bench) prove(ctx context.Context, t task.Task, before, after workspace.Tree) (Proof, error) {
	var p Proof
	if t.Commit.ID != "" {
		first, err := b.test(ctx, after, t.Test, nil)
		if err != nil || !passes(first, &first) {
			return Proof{Flaw: "its tests do not pass after it: " + first.Summary}, err
		}
		p = Proof{Reference: &first, MinTests: first.Tests}
	}
	failing, err := b.test(ctx, before, t.Test, p.Reference)
	switch {
	case err != nil:
		return p, err
	case passes(failing, p.Reference):
		return Proof{Flaw: "no test fails without the change"}, nil
	case failing.Verdict != check.Failed && failing.Verdict != check.Missing:
		return Proof{Flaw: "its tests prove nothing without the change: " + failing.Summary}, nil
	}
	// A true change may bring tests of its own among its code, which no arm can be held to.
	inline := slices.ContainsFunc(t.Commit.Files, func(f history.File) bool { return path.Ext(f.Path) == ".rs" })
	if p.Reference == nil {
		p.MinTests = failing.Tests
	} else if inline || failing.Incomplete == "" && failing.Tests > 0 {
		p.MinTests = min(p.MinTests, failing.Tests)
	}
	if steady, err := b.steady(ctx, t, before, after, failing, p.Reference); !steady {
		return Proof{Flaw: "its tests are flaky"}, err
	}
	return p, nil
}

// steady reports whether second runs come out as the first did.
func (b *bench) steady(ctx context.Context, t task.Task, before, after workspace.Tree, failing check.Result, reference *check.Result) (bool, error) {
	names := func(r check.Result) []string { return slices.Sorted(slices.Values(r.Failed)) }
	if reference != nil {
		again, err := b.test(ctx, after, t.Test, reference)
		if err != nil || !passes(again, reference) || !slices.Equal(names(again), names(*reference)) {
			return false, err
		}
	}
	again, err := b.test(ctx, before, t.Test, reference)
	return err == nil && again.Verdict == failing.Verdict && (failing.Incomplete != "" || slices.Equal(names(again), names(failing))), err
}

// Judge tests the work that an arm did in the room, and says in a line what came of it.
// The room then holds the task's tests, so no model may work in it again.
func (r *Room) Judge(ctx context.Context, t task.Task, proof Proof, work workspace.Span) (solved bool, detail string, err error) {
	if work.From == work.To {
		return false, "no change", nil // the proof shows that this fails
	}
	err = r.atBench(ctx, func(b *bench) error {
		// The work may have put a link or a file where a test's directory goes.
		if err := b.trees.Land(ctx, b.start, work.From); err != nil {
			return err
		}
		answers, err := b.replay(ctx, t, t.Tests())
		if err != nil {
			return err
		}
		tree, err := b.exam(ctx, t, work, answers)
		if err != nil {
			return err
		}
		result, err := b.test(ctx, tree, t.Test, proof.Reference)
		if solved, detail = passes(result, proof.Reference), result.Summary; solved && result.Tests < proof.MinTests {
			solved, detail = false, fmt.Sprintf("only %d of %d tests ran", result.Tests, proof.MinTests)
		} else if solved && len(result.Failed) > 0 {
			detail = "pass, but for " + text.Count(len(result.Failed), "test") + " that the true change fails too"
		}
		return err
	})
	return solved, detail, err
}
