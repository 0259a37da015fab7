package taskenv

import (
	"cmp"
	"context"
	"io"
	"maps"
	"slices"

	"bungyo/internal/base/disk"
	"bungyo/internal/base/lazy"
	"bungyo/internal/eval/task"
	"bungyo/internal/event"
	"bungyo/internal/repo/check"
	"bungyo/internal/repo/toolchain"
	"bungyo/internal/repo/workspace"
	"bungyo/internal/sandbox"
)

// A judge runs a task's tests, in copies and with caches that no model has touched.
type judge struct {
	env     *Environment
	task    task.Task
	check   event.Acceptance
	trees   *workspace.Repo
	sandbox *sandbox.Sandbox
	// start is the files before any work, and solution those after the true change, with the task's own test files.
	start, solution workspace.Tree
}

var goTest = lazy.Regexp(`\bgo test\b`)

// judge puts the task's solution in the environment, so no model may work there again.
func (e *Environment) judge(ctx context.Context, t task.Task, start workspace.Tree) (j *judge, err error) {
	apart := e.apart(gradeCache)
	j = &judge{env: e, task: t, start: start, sandbox: apart.Sandbox(e.manager.config, e.Variables())}
	// Go must skip its test cache, and name each test.
	j.check = event.Acceptance{Command: goTest().ReplaceAllString(t.Test, "$0 -count=1 -v"), NoNewFailures: true}
	if j.trees, err = e.workspace(ctx, apart); err != nil {
		return nil, err
	}
	now, err := j.trees.Snapshot(ctx)
	if err == nil && now != start {
		err = j.trees.Land(ctx, now, start) // the work may have put a link or a file where a test's directory goes
	}
	if err == nil && t.Commit.ID != "" {
		err = e.manager.repo.Replay(ctx, t.Commit.ID, e.Repo())
	}
	if err := cmp.Or(err, e.write(t.Files)); err != nil {
		return nil, err
	}
	j.solution, err = j.trees.Snapshot(ctx)
	return j, err
}

// test runs the task's tests on some work, with nothing left of earlier runs. Tests that failed in reference may fail.
func (j *judge) test(ctx context.Context, work workspace.Tree, reference *check.Result) (check.Result, error) {
	tree, err := j.withTrueTests(ctx, work)
	if err != nil {
		return check.Result{}, err
	}
	private, err := j.trees.Acquire(ctx, tree)
	if err != nil {
		return check.Result{}, err
	}
	defer private.Release()
	return check.Run(ctx, func(ctx context.Context, line string, output io.Writer) (sandbox.Result, error) {
		return j.sandbox.Run(ctx, private.View(), sandbox.Command{Line: line, Timeout: j.env.manager.config.CommandTimeout, Output: output})
	}, j.check, reference)
}

// withTrueTests undoes what some work did to tests and their configuration, and adds the solution's test files.
func (j *judge) withTrueTests(ctx context.Context, work workspace.Tree) (workspace.Tree, error) {
	changes, err := j.trees.Changes(ctx, j.start, work)
	if err != nil {
		return "", err
	}
	var tampered []string
	for _, c := range changes {
		before, beforeErr := j.trees.ReadFile(ctx, j.start, c.Path)
		after, afterErr := j.trees.ReadFile(ctx, work, c.Path)
		if err := cmp.Or(disk.UnlessMissing(beforeErr), disk.UnlessMissing(afterErr)); err != nil {
			return "", err
		}
		if toolchain.IsTestFile(c.Path) || check.Reconfigures(check.FileVersions{Path: c.Path, Old: before, New: after}, j.check) {
			tampered = append(tampered, c.Path)
		}
	}
	tree, err := j.trees.Overlay(ctx, work, j.start, tampered)
	if err != nil {
		return "", err
	}
	return j.trees.Overlay(ctx, tree, j.solution, slices.AppendSeq(j.task.Tests(), maps.Keys(j.task.Files)))
}
