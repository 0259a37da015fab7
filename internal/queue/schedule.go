package queue

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"bungyo/internal/agent/ledger"
	"bungyo/internal/event"
	"bungyo/internal/front/report"
	"bungyo/internal/session"
)

// After this many outages or errors in a row, a group's other jobs are left for later.
const maxFaults = 3

// Progress says how far a stage has come.
type Progress struct {
	Stage       string
	Done, Total int
	SpentUSD    float64
	// Message is a line about what has just happened, or "".
	Message string
	// Running has a line for each session at work.
	Running []string
}

// A Job is one piece of work for a [Scheduler].
type Job struct {
	// Group is the same for jobs that use the same models.
	Group string
	// OwedUSD is that of its session's [session.Standing].
	OwedUSD float64
	// Do returns a line about how the job ended, and whether a provider or this machine was at fault.
	Do func(context.Context) (news string, fault bool)
}

// A Scheduler runs sessions side by side, on one budget and as one [session.Crowd].
type Scheduler struct {
	options Options
	archive *session.Archive
	crowd   session.Crowd
	budget  *ledger.Ledger
	before  float64 // dollars spent by earlier processes
	left    float64 // what they left
	atOnce  int

	exhausted atomic.Bool

	mu          sync.Mutex
	done, total int
	faults      map[string]int    // in a row, by group
	running     map[string]string // what each session is doing, by title
}

// NewScheduler returns a scheduler for a budget, of which some is already spent.
func NewScheduler(o Options, archive *session.Archive, budgetUSD, spentUSD float64) *Scheduler {
	return &Scheduler{
		options: o, archive: archive, crowd: session.NewCrowd(), before: spentUSD, left: budgetUSD - spentUSD,
		budget: ledger.New(archive.Prices(), CapAt(budgetUSD-spentUSD), nil),
		faults: map[string]int{}, running: map[string]string{},
	}
}

// CapAt returns limits that allow this many dollars. It never returns zero, which would mean no limit.
func CapAt(usd float64) ledger.Limits { return ledger.Limits{USD: max(usd, 1e-9)} }

// Crowd is for commands that a job runs outside its session.
func (s *Scheduler) Crowd() session.Crowd { return s.crowd }

// Exhausted reports whether the budget has stopped a job, so that another is not worth starting.
func (s *Scheduler) Exhausted() bool { return s.exhausted.Load() }

// Run does the jobs, [Options.Jobs] at a time, and returns the context's error. They start in order, but those with a batch to collect first.
func (s *Scheduler) Run(ctx context.Context, jobs []Job) error {
	s.total = len(jobs)
	s.atOnce = min(s.options.Jobs, len(jobs))
	slices.SortStableFunc(jobs, func(a, b Job) int { return cmp.Compare(b.OwedUSD, a.OwedUSD) })
	for _, job := range jobs {
		s.budget.Owe(job.OwedUSD)
	}
	var group errgroup.Group
	group.SetLimit(s.options.Jobs)
	for _, job := range jobs {
		group.Go(func() error {
			s.do(ctx, job)
			return nil
		})
	}
	return cmp.Or(group.Wait(), ctx.Err())
}

func (s *Scheduler) do(ctx context.Context, job Job) {
	s.mu.Lock()
	down := s.faults[job.Group] >= maxFaults
	s.mu.Unlock()
	if down || ctx.Err() != nil {
		return
	}
	news, fault := job.Do(ctx)
	if ctx.Err() != nil {
		return
	}
	s.update(news, func() {
		s.done++
		s.faults[job.Group]++
		if !fault {
			s.faults[job.Group] = 0
		}
	})
}

// update makes a change, and shows the progress after it.
func (s *Scheduler) update(message string, change func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	change()
	p := Progress{Stage: "running", Done: s.done, Total: s.total, SpentUSD: s.before + s.budget.Spent(), Message: message}
	for _, title := range slices.Sorted(maps.Keys(s.running)) {
		p.Running = append(p.Running, title+"  "+s.running[title])
	}
	s.options.Progress(p)
}

// settled reports whether a session that ended so would gain nothing from going on without the user.
func settled(r event.Result) bool {
	modelsFailed := r.Status == event.Failed && !r.Outage && !r.Broken
	return r.Status == event.Done || r.Status == event.Asked || modelsFailed
}

// Work takes the session with options.ID as far as it can go, and gives it the request unless it has that already.
// name stands for it in the progress. capped says that the session's own limits stopped it, and not the shared budget.
func (s *Scheduler) Work(
	ctx context.Context, name string, options session.Options, request session.Input, limits ledger.Limits,
) (result event.Result, capped bool, err error) {
	standing, err := s.archive.Standing(options.ID)
	if err != nil || settled(standing.Result) {
		return standing.Result, false, err
	}
	if standing.Exists {
		options.Resume = options.ID
	}
	if standing.Requested {
		request = session.Input{}
	}
	limits.Tokens = s.options.Config.BudgetTokens
	modest := limits // otherwise the worst cases of two calls could hold up all the other jobs
	modest.CallUSD = (s.left - s.budget.Spent()) / float64(s.atOnce)
	own := ledger.New(s.archive.Prices(), modest, s.budget)
	options.Parent = own
	options.Crowd = s.crowd
	options.Sink = s.watch(name, options.Sink)
	s.update("", func() { s.running[name] = "starting" })
	defer s.update("", func() { delete(s.running, name) })

	work, err := session.Open(ctx, options)
	if err != nil {
		return result, false, err
	}
	defer work.Close()
	if err := work.Check(request); err != nil {
		return result, false, err
	}
	result = work.Run(ctx, request)
	// A run can stop for money that was only kept for other jobs, so it tries again while some is left.
	own.SetLimits(limits)
	for tries := 0; result.Status == event.OutOfBudget && !own.Exhausted() && !s.budget.Exhausted() && tries < 3; tries++ {
		result = work.Run(ctx, session.Input{})
	}
	unfunded := result.Status == event.OutOfBudget
	if unfunded && !own.Exhausted() && s.budget.Exhausted() {
		s.exhausted.Store(true)
	}
	return result, unfunded && own.Exhausted(), nil
}

// watch returns a sink that keeps a session's line in the progress, and then calls next, which may be nil.
func (s *Scheduler) watch(name string, next func(event.Event)) func(event.Event) {
	return func(e event.Event) {
		if line := report.StatusLine(e); line != "" {
			message := ""
			if notice, ok := e.Body.(event.Notice); ok && (notice.Warning || e.Role != "") { // such as a wait for a provider
				message = name + ": " + line
			}
			s.update(message, func() { s.running[name] = line })
		}
		if next != nil {
			next(e)
		}
	}
}
