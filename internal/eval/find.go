package eval

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"bungyo/internal/check"
	"bungyo/internal/eval/room"
	"bungyo/internal/eval/task"
	"bungyo/internal/text"
)

const (
	findingStage = "finding tasks"
	// The search ends after this many flawed candidates in a row: history that old does not run on what is installed now.
	maxMisses = 20
	// maxRead bounds the commits read in search of candidates.
	maxRead = 5000
)

// A proven is a task whose tests have been tried, unless it is another shard's.
type proven struct {
	task.Task
	room.Proof
}

func (e *Evaluation) findTasks(ctx context.Context) (err error) {
	usual := check.Detect(os.DirFS(e.repo.Dir))
	var tried []proven
	if e.TaskFile != "" {
		tried, err = e.readTasks(ctx, usual)
	} else {
		tried, err = e.mineTasks(ctx, cmp.Or(e.Test, usual))
	}
	if err != nil {
		return err
	}
	// If none is sound the fault is likely the machine's, so the flaws are not kept.
	if len(e.Tasks()) == 0 && len(tried) == 0 {
		return fmt.Errorf("%w: no commit changes both code and tests; if this clone is shallow, run `git fetch --unshallow`, or write tasks in a file for --tasks", errNoTasks)
	} else if len(e.Tasks()) == 0 {
		return fmt.Errorf("%w: none of %s can judge an arm (%s: %s); see that `%s` works here without the network, or give --test",
			errNoTasks, text.Count(len(tried), "candidate"), tried[0].ID, tried[0].Flaw, tried[0].Test)
	}
	for _, t := range tried {
		if t.Flaw != "" {
			err = cmp.Or(err, save(e.state, proofs, e.proofKey(t.Task), t.Proof))
		}
	}
	return cmp.Or(err, e.clear())
}

// readTasks proves only this shard's tasks: the file is what the shards agree on.
func (e *Evaluation) readTasks(ctx context.Context, usual string) (tried []proven, err error) {
	tasks, err := task.Load(ctx, e.repo, e.TaskFile, e.Test, usual)
	if err != nil {
		return nil, err
	}
	file, _ := e.taskFile()
	inRepo, _ := filepath.Rel(e.repo.Dir, file)
	var places []int
	for place, t := range tasks {
		if len(t.Files) > 0 && filepath.IsLocal(inRepo) && e.repo.Has(ctx, t.Base, inRepo) {
			return nil, fmt.Errorf("%s quotes the tests of %s, and is committed where that task starts, so a model could read them; give the task an earlier base", e.TaskFile, t.ID)
		}
		if e.tasks = append(e.tasks, proven{Task: t}); e.Shard.Has(place) {
			places, tried = append(places, place), append(tried, proven{Task: t})
		}
	}
	var done atomic.Int64
	err = e.proveAll(ctx, tried, func(t proven) Progress {
		return Progress{Stage: findingStage, Done: int(done.Add(1)), Total: len(tried), News: t.news()}
	})
	for i, place := range places {
		e.tasks[place] = tried[i]
	}
	return tried, err
}

// mineTasks takes the newest commits that make sound tasks. What it finds does not depend on the number of jobs.
func (e *Evaluation) mineTasks(ctx context.Context, test string) (tried []proven, err error) {
	if test == "" {
		return nil, task.ErrNoTest
	}
	log, err := e.repo.Log(ctx)
	if err != nil {
		return nil, err
	}
	log = log[:min(len(log), maxRead)]
	e.Progress(Progress{Stage: findingStage, Total: e.Commits})
	var found atomic.Int64
	for misses := 0; len(log) > 0 && len(e.tasks) < e.Commits && misses < maxMisses; {
		// No more are tried at once than would all be tried one by one.
		var batch []proven
		for ; len(log) > 0 && len(batch) < min(e.Commits-len(e.tasks), maxMisses-misses); log = log[1:] {
			commit, err := e.repo.Commit(ctx, log[0])
			if err != nil {
				return nil, err
			}
			if t, ok := task.Mine(commit, test); ok {
				batch = append(batch, proven{Task: t})
			}
		}
		if err := e.proveAll(ctx, batch, func(t proven) Progress {
			if t.Flaw == "" {
				found.Add(1)
			}
			return Progress{Stage: findingStage, Done: int(found.Load()), Total: e.Commits, News: t.news()}
		}); err != nil {
			return nil, err
		}
		for _, t := range batch {
			if misses++; t.Flaw == "" {
				misses, e.tasks = 0, append(e.tasks, t)
			}
		}
		tried = slices.Concat(tried, batch)
	}
	if n := len(e.tasks); n > 0 && n < e.Commits {
		e.Progress(Progress{Stage: findingStage, Done: n, Total: n, News: fmt.Sprintf("the history has only %s that can be used here", text.Count(n, "task"))})
	}
	return tried, nil
}

func (t proven) news() string {
	if t.Flaw != "" {
		return t.ID + " dropped: " + t.Flaw
	}
	return t.ID + " kept: " + t.Title()
}

// proofKey holds the tier, because tests that listen fail in the reduced sandbox.
func (e *Evaluation) proofKey(t task.Task) string { return t.Key() + "-" + string(e.building.Tier) }

// proveAll fills in the proofs, from the record where it has them. Each job keeps to one room, whose build caches stay warm.
func (e *Evaluation) proveAll(ctx context.Context, tasks []proven, progress func(proven) Progress) error {
	group, ctx := errgroup.WithContext(ctx)
	var next atomic.Int64
	for job := range min(e.Jobs, runtime.GOMAXPROCS(0)) { // unlike runs, these wait for no model
		r := e.building.Room("proof" + strconv.Itoa(job))
		group.Go(func() error {
			for i := int(next.Add(1)) - 1; i < len(tasks); i = int(next.Add(1)) - 1 {
				if err := e.prove(ctx, r, &tasks[i]); err != nil {
					return fmt.Errorf("trying task %s: %w", tasks[i].ID, err)
				}
				e.Progress(progress(tasks[i]))
			}
			return nil
		})
	}
	return group.Wait()
}

func (e *Evaluation) prove(ctx context.Context, r *room.Room, t *proven) (err error) {
	var found bool
	if t.Proof, found, err = load[room.Proof](e.state, proofs, e.proofKey(t.Task)); err != nil || found && (t.Flaw == "" || !e.DryRun) {
		return err
	}
	if t.Proof, err = r.Prove(ctx, t.Task); err != nil || t.Flaw != "" {
		return err
	}
	return save(e.state, proofs, e.proofKey(t.Task), t.Proof)
}
