// Package eval finds out whether the split pays on a repository, by having several
// arms do the same tasks and grading each result by tests that no model has seen.
//
// Every arm goes through package session. All that is paid for is on record as it
// happens, so an evaluation that is run again goes on where it stopped. The user's
// checkout is only read. Package taskenv keeps the solutions from the models,
// and package score draws the conclusions.
package eval

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"strings"
	"sync/atomic"

	"bungyo/internal/base/flock"
	"bungyo/internal/config"
	"bungyo/internal/eval/history"
	"bungyo/internal/eval/score"
	"bungyo/internal/eval/task"
	"bungyo/internal/eval/taskenv"
	"bungyo/internal/queue"
	"bungyo/internal/repo/workspace"
	"bungyo/internal/session"
)

// Options describe an evaluation. A dry run tries again the tasks that were found flawed before.
type Options struct {
	queue.Options

	// Commits is how many tasks to find in the history, unless TaskFile names a file of them.
	Commits  int
	TaskFile string
	// Test is the test command, or "" to detect it.
	Test string
	Arms []string

	RunBudgetUSD float64
	// Fresh sets earlier results aside.
	Fresh bool
}

// An Evaluation is a list of tasks and arms, and the runs of one shard of them.
type Evaluation struct {
	options      Options
	repo         history.Repo
	arms         []arm
	state        state
	lock         *flock.Lock
	archive      *session.Archive
	environments *taskenv.Manager
	tasks        []*candidate
	kept         atomic.Int64 // the candidates found valid so far
	runs         []*run
}

// Open checks the options, finds and validates the tasks, and loads earlier runs. It spends nothing.
func Open(ctx context.Context, o Options) (_ *Evaluation, err error) {
	cfg := o.Config
	e := &Evaluation{options: o}
	if e.arms, err = parseArms(cfg, o.Arms); err != nil {
		return nil, err
	}
	if !o.DryRun {
		var models []config.Model
		for _, a := range e.arms {
			models = append(models, a.models()...)
		}
		if err := cfg.RequireKeys(models...); err != nil {
			return nil, err
		}
	}
	defer func() {
		if err != nil {
			e.Close()
		}
	}()
	if err := e.open(ctx); err != nil {
		return nil, err
	}
	if err := e.findTasks(ctx); err != nil {
		return nil, err
	}
	return e, e.loadRuns()
}

func (e *Evaluation) open(ctx context.Context) error {
	cfg := e.options.Config
	checkout, err := workspace.Open(ctx, e.options.Dir, workspace.Options{StateDir: cfg.StateDir, CacheDir: cfg.CacheDir, Env: e.options.Env})
	if err != nil {
		return err
	}
	e.repo = history.Repo{Dir: checkout.Root(), Env: e.options.Env}
	name := filepath.Join("eval", checkout.ID())
	if e.options.Shard != queue.Whole() {
		name += fmt.Sprintf("-%dof%d", e.options.Shard.Index, e.options.Shard.Count)
	}
	e.state = state(filepath.Join(cfg.StateDir, name))
	if e.lock, err = queue.Lock(filepath.Join(string(e.state), "lock"), "eval"); err != nil {
		return err
	}
	if e.archive, err = session.OpenArchive(cfg, e.repo.Dir); err != nil {
		return err
	}
	var deny []string
	if file, ok := e.taskFile(); ok {
		deny = []string{file}
	}
	if e.environments, err = taskenv.Open(ctx, filepath.Join(cfg.CacheDir, name), checkout, cfg, e.options.Env, deny...); err != nil {
		return err
	}
	if e.options.Fresh {
		err = e.state.forget()
	}
	return cmp.Or(err, e.clear())
}

// taskFile returns the real path of the file of tasks. It reports false if there is none, as for a pipe.
func (e *Evaluation) taskFile() (string, bool) {
	name, _ := filepath.Abs(e.options.TaskFile) // on failure there are no links to follow either
	name, err := filepath.EvalSymlinks(name)
	return name, err == nil && e.options.TaskFile != "" && !strings.HasPrefix(name, "/dev/")
}

// clear removes every environment that no unfinished run needs, such as those that a killed process left.
func (e *Evaluation) clear() error {
	return e.environments.Clear(func(name string) bool {
		r, found, err := load[record](e.state, runs, name)
		resumable := found && !r.Outcome.Final() && r.Session != ""
		return err != nil || resumable
	})
}

// Close deletes everything that a later evaluation will not need.
func (e *Evaluation) Close() {
	if e.environments != nil {
		_ = e.clear() // the next evaluation tries again, and says so
	}
	if e.archive != nil {
		e.archive.Close()
	}
	if e.lock != nil {
		e.lock.Release()
	}
}

// loadRuns lists the shard's runs task by task, so that stopping early leaves the arms with the same tasks done.
func (e *Evaluation) loadRuns() error {
	for index, t := range e.tasks {
		if !e.options.Shard.Has(index) || t.Flaw != "" {
			continue
		}
		for _, a := range e.arms {
			r := &run{evaluation: e, task: t, arm: a}
			if err := r.load(); err != nil {
				return err
			}
			e.runs = append(e.runs, r)
		}
	}
	return nil
}

// Run carries out the runs that are not finished. It fails only if the machine does or ctx ends, and then loses no work.
func (e *Evaluation) Run(ctx context.Context) error {
	plan := e.Plan()
	if plan.Runs == 0 {
		return nil
	}
	e.options.Progress(queue.Progress{Stage: "running", Total: plan.Runs, SpentUSD: plan.SpentUSD, Message: plan.cost()})
	if err := e.environments.WarmGoCache(ctx, e.Tasks()); err != nil {
		return err
	}
	s := queue.NewScheduler(e.options.Options, e.archive, plan.BudgetUSD, plan.SpentUSD)
	e.environments.Crowd = s.Crowd()
	var jobs []queue.Job
	for _, r := range e.runs {
		if !r.Outcome.Final() {
			jobs = append(jobs, r.job(s))
		}
	}
	return s.Run(ctx, jobs)
}

// Tasks returns the tasks of all shards, less those that were dropped.
func (e *Evaluation) Tasks() (tasks []task.Task) {
	for _, t := range e.tasks {
		if t.Flaw == "" {
			tasks = append(tasks, t.Task)
		}
	}
	return tasks
}

// Results returns the runs as they stand. No run may be under way.
func (e *Evaluation) Results() score.Results {
	r := score.Results{
		Format: score.Format, Repository: filepath.Base(e.repo.Dir), Shard: e.options.Shard,
		RunBudgetUSD: e.options.RunBudgetUSD, Batch: e.options.Config.Batch, Runs: []score.Run{},
	}
	for _, t := range e.tasks {
		r.Tasks = append(r.Tasks, score.Task{ID: t.ID, Key: t.Key(), Title: t.Title(), Dropped: t.Flaw})
	}
	for _, a := range e.arms {
		r.Arms = append(r.Arms, a.Arm)
	}
	for _, run := range e.runs {
		r.Runs = append(r.Runs, run.Run)
	}
	return r
}
