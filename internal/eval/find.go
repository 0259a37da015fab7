package eval

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"runtime"
	"slices"
	"strconv"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"bungyo/internal/base/abspath"
	"bungyo/internal/base/text"
	"bungyo/internal/eval/task"
	"bungyo/internal/eval/taskenv"
	"bungyo/internal/queue"
	"bungyo/internal/repo/check"
)

const (
	findingStage = "finding tasks"
	// The search ends after this many flawed candidates in a row. Older commits are unlikely to run with
	// the dependencies that are installed now.
	maxMisses = 20
	// maxRead bounds the commits read in search of candidates.
	maxRead = 5000
)

// A candidate is a task with the result of validating it. Another shard's task is not validated.
type candidate struct {
	task.Task
	taskenv.Validation
}

func (e *Evaluation) findTasks(ctx context.Context) (err error) {
	usual := check.Detect(os.DirFS(e.repo.Dir))
	var tried []*candidate
	if e.options.TaskFile != "" {
		tried, err = e.readTasks(ctx, usual)
	} else {
		tried, err = e.mineTasks(ctx, cmp.Or(e.options.Test, usual))
	}
	if err != nil {
		return err
	}
	switch { // if none is valid the fault is likely the machine's, so the flaws are not kept
	case len(e.Tasks()) > 0:
	case len(tried) == 0:
		return errors.New("there is no task: no commit changes both code and tests; " +
			"if this clone is shallow, run `git fetch --unshallow`, or write tasks in a file for --tasks")
	default:
		return fmt.Errorf("there is no task: none of %s can grade an arm (%s: %s); see that `%s` works here without the network, or give --test",
			text.Count(len(tried), "candidate"), tried[0].ID, tried[0].Flaw, tried[0].Test)
	}
	for _, t := range tried {
		if t.Flaw != "" {
			err = cmp.Or(err, save(e.state, validations, e.validationKey(t.Task), t.Validation))
		}
	}
	return cmp.Or(err, e.clear())
}

// readTasks reads every task of the file, and validates only this shard's.
func (e *Evaluation) readTasks(ctx context.Context, usual string) (tried []*candidate, err error) {
	tasks, err := task.Load(ctx, e.repo, e.options.TaskFile, e.options.Test, usual)
	if err != nil {
		return nil, err
	}
	file, _ := e.taskFile()
	inRepo, within := abspath.Relative(e.repo.Dir, file)
	for index, t := range tasks {
		if len(t.Files) > 0 && within && e.repo.Has(ctx, t.Base, inRepo) {
			return nil, fmt.Errorf(
				"%s quotes the tests of %s, and is committed where that task starts, so a model could read them; give the task an earlier base",
				e.options.TaskFile,
				t.ID,
			)
		}
		e.tasks = append(e.tasks, &candidate{Task: t})
		if e.options.Shard.Has(index) {
			tried = append(tried, e.tasks[index])
		}
	}
	return tried, e.validateAll(ctx, tried, len(tried))
}

// mineTasks takes the newest commits that make valid tasks. What it finds does not depend on the number of jobs.
func (e *Evaluation) mineTasks(ctx context.Context, test string) (tried []*candidate, err error) {
	if test == "" {
		return nil, task.ErrNoTest
	}
	log, err := e.repo.Log(ctx, maxRead)
	if err != nil {
		return nil, err
	}
	e.options.Progress(queue.Progress{Stage: findingStage, Total: e.options.Commits})
	for misses := 0; len(log) > 0 && len(e.tasks) < e.options.Commits && misses < maxMisses; {
		// A batch holds only commits that a search of one at a time would also try.
		var batch []*candidate
		for ; len(log) > 0 && len(batch) < min(e.options.Commits-len(e.tasks), maxMisses-misses); log = log[1:] {
			commit, err := e.repo.Commit(ctx, log[0])
			if err != nil {
				return nil, err
			}
			if t, ok := task.Mine(commit, test); ok {
				batch = append(batch, &candidate{Task: t})
			}
		}
		if err := e.validateAll(ctx, batch, e.options.Commits); err != nil {
			return nil, err
		}
		for _, t := range batch {
			misses++
			if t.Flaw == "" {
				misses = 0
				e.tasks = append(e.tasks, t)
			}
		}
		tried = slices.Concat(tried, batch)
	}
	if n := len(e.tasks); n > 0 && n < e.options.Commits {
		message := fmt.Sprintf("the history has only %s that can be used here", text.Count(n, "task"))
		e.options.Progress(queue.Progress{Stage: findingStage, Done: n, Total: n, Message: message})
	}
	return tried, nil
}

// validationKey includes the sandbox tier, because some tests can run in only one of them.
func (e *Evaluation) validationKey(t task.Task) string {
	return t.Key() + "-" + string(e.environments.Tier)
}

// validateAll validates the tasks, or loads earlier results. Each job reuses one environment,
// so that its build caches stay warm.
func (e *Evaluation) validateAll(ctx context.Context, tasks []*candidate, wanted int) error {
	group, ctx := errgroup.WithContext(ctx)
	var next atomic.Int64
	for job := range min(e.options.Jobs, runtime.GOMAXPROCS(0)) { // unlike runs, these wait for no model
		env := e.environments.Environment("validation" + strconv.Itoa(job))
		group.Go(func() error {
			for i := int(next.Add(1)) - 1; i < len(tasks); i = int(next.Add(1)) - 1 {
				t := tasks[i]
				if err := e.validate(ctx, env, t); err != nil {
					return fmt.Errorf("trying task %s: %w", t.ID, err)
				}
				message := t.ID + " dropped: " + t.Flaw
				if t.Flaw == "" {
					e.kept.Add(1)
					message = t.ID + " kept: " + t.Title()
				}
				e.options.Progress(queue.Progress{Stage: findingStage, Done: int(e.kept.Load()), Total: wanted, Message: message})
			}
			return nil
		})
	}
	return group.Wait()
}

func (e *Evaluation) validate(ctx context.Context, env *taskenv.Environment, t *candidate) (err error) {
	var found bool
	t.Validation, found, err = load[taskenv.Validation](e.state, validations, e.validationKey(t.Task))
	retryFlawed := t.Flaw != "" && e.options.DryRun
	settled := found && !retryFlawed
	if err != nil || settled {
		return err
	}
	if t.Validation, err = env.Validate(ctx, t.Task); err != nil || t.Flaw != "" {
		return err
	}
	return save(e.state, validations, e.validationKey(t.Task), t.Validation)
}
