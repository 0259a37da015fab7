// Package queue runs many sessions side by side on one budget: a list of requests, each on its own
// branch, or the runs of an evaluation.
//
// A queue keeps no state of its own. An item's name gives its branch and the id of its session. A commit's
// trailers say that it is finished, on any machine, and the session's record says how far it has come and what it has cost.
package queue

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"unicode"

	"bungyo/internal/agent/ledger"
	"bungyo/internal/base/flock"
	"bungyo/internal/base/text"
	"bungyo/internal/config"
	"bungyo/internal/event"
	"bungyo/internal/front/report"
	"bungyo/internal/repo/workspace"
	"bungyo/internal/session"
)

// Options describe many sessions on one repository. Config's budget is that of them all, in all shards.
type Options struct {
	// Root is the top of the checkout, and Dir the directory in it where the user is.
	Root, Dir string
	Config    *config.Config
	Env       []string
	Jobs      int
	Shard     Shard
	// DryRun says that nothing will be run, so no key is needed.
	DryRun bool
	// Progress may be called from several goroutines at once.
	Progress func(Progress)
}

// Lock keeps a second process from the same work, since each would spend the whole budget.
func Lock(name, command string) (*flock.Lock, error) {
	lock, err := flock.Try(name, flock.Exclusive)
	if errors.Is(err, flock.ErrHeld) {
		err = fmt.Errorf("another bungyo %s is running on this repository; wait for it, or stop it", command)
	}
	return lock, err
}

// A Queue is one shard of a list.
type Queue struct {
	options Options
	lock    *flock.Lock
	archive *session.Archive
	tasks   []*task
	listed  int    // the items of all shards
	head    string // the commit from which every new branch starts
}

// A task is an item, and how far it has come.
type task struct {
	Item
	trace
	err      error // what kept its session from running
	unfunded bool
}

// taken reports whether somebody else's work, or that of another machine, is on the item's branch.
func (t *task) taken() bool { return t.hasBranch && t.finished.id == "" && !t.standing.Exists }

func (t *task) left() bool { return t.finished.id == "" && !t.taken() && !settled(t.standing.Result) }

// label stands for the item in the progress. A name spells only ASCII words, so any others follow it.
func (t *task) label() string {
	if strings.ContainsFunc(t.Title, func(r rune) bool { return r > unicode.MaxASCII }) {
		return t.name + " " + text.Line(t.Title, 20)
	}
	return t.name
}

// Open finds out what is left to do. It spends nothing. The caller must close the queue.
func Open(ctx context.Context, o Options, items []Item) (*Queue, error) {
	q := &Queue{options: o, listed: len(items)}
	head, err := q.git(ctx, "rev-parse", "--verify", "HEAD")
	if err != nil {
		return nil, errors.New("each branch starts from HEAD, and there is no commit yet; make the first one")
	}
	q.head = strings.TrimSpace(head)
	for _, item := range items {
		if o.Shard.Has(item.number) {
			q.tasks = append(q.tasks, &task{Item: item})
		}
	}
	if q.archive, err = session.OpenArchive(o.Config, o.Root); err != nil {
		return nil, err
	}
	if !o.DryRun {
		name := fmt.Sprintf("%.8x", sha256.Sum256(fmt.Append(nil, o.Root, o.Shard)))
		q.lock, err = Lock(filepath.Join(o.Config.StateDir, "queue-locks", name), "queue")
	}
	if err = cmp.Or(err, q.load(ctx)); err != nil {
		return nil, errors.Join(err, q.Close())
	}
	return q, nil
}

// Close releases the record, and lets another queue run.
func (q *Queue) Close() error {
	if q.lock != nil {
		q.lock.Release()
	}
	return q.archive.Close()
}

func (q *Queue) git(ctx context.Context, args ...string) (string, error) {
	var out strings.Builder
	err := workspace.Git(ctx, q.options.Root, q.options.Env, nil, &out, args...)
	return out.String(), err
}

// budget returns the shard's share of the budget, which goes by its share of the items, and what they have spent.
func (q *Queue) budget() (budgetUSD, spentUSD float64) {
	for _, t := range q.tasks {
		spentUSD += t.standing.Bill.KnownUSD
	}
	return q.options.Config.BudgetUSD * float64(len(q.tasks)) / float64(max(1, q.listed)), spentUSD
}

// Run does the items that are left. If it fails, or ctx ends, no work is lost.
func (q *Queue) Run(ctx context.Context) error {
	budget, spent := q.budget()
	s := NewScheduler(q.options, q.archive, budget, spent)
	var jobs []Job
	for _, t := range q.tasks {
		if t.left() {
			jobs = append(jobs, Job{OwedUSD: t.standing.OwedUSD, Do: func(ctx context.Context) (string, bool) { return q.do(ctx, s, t) }})
		}
	}
	return cmp.Or(s.Run(ctx, jobs), q.load(context.WithoutCancel(ctx)))
}

func (q *Queue) do(ctx context.Context, s *Scheduler, t *task) (news string, fault bool) {
	if t.unfunded = s.Exhausted() && t.standing.OwedUSD == 0; t.unfunded {
		return "", false
	}
	o := q.options
	result, _, err := s.Work(ctx, t.label(), session.Options{
		Dir: o.Dir, Config: o.Config, Env: o.Env, ID: t.session, Title: t.Title, Relayed: true,
		Branch: t.branch(), From: q.head, NoHooks: t.stranger, Trailer: t.trailers(),
	}, t.request, ledger.Limits{})
	if err == nil && result.Status == event.Failed && result.Session == "" { // so the record lacks the reason
		err = errors.New(result.Reason)
	}
	if err != nil && ctx.Err() == nil {
		t.err = err
		return t.label() + ": " + err.Error(), true
	}
	if result.Status == event.Done && result.Branch == "" {
		result.Status = Unchanged
	}
	return fmt.Sprintf("%s: %s, %s: %s", t.name, result.Status, report.Dollars(result.CostUSD), t.Title), result.Outage || result.Broken
}
