package tui

import (
	"context"
	"errors"
	"os"
	"strings"
	"sync"
	"testing"

	"bungyo/internal/config"
	"bungyo/internal/event"
	"bungyo/internal/session"
	"bungyo/internal/session/input"
	"bungyo/internal/store"
	"bungyo/internal/testkit/testterm"
)

var (
	orchestrator = event.Origin{Role: event.Orchestrator}
	d1           = event.Origin{Role: event.Implementer, Delegation: "d1"}
)

// A fake is a session that plays a script for each request, and notes each call.
type fake struct {
	script         func(ctx context.Context, f *fake, in Input)
	recordsNothing bool // it never gets as far as recording a request
	plans          bool // each request ends at a plan
	dir            string
	files          []string
	past           []store.Info
	stored         []event.Event
	asked          []string

	sink func(event.Event)
	ask  event.Asker

	mu     sync.Mutex
	id     string
	plan   bool
	calls  []string
	steers []string
	bill   event.Bill
}

func (f *fake) open(_ context.Context, id string, sink func(event.Event), ask event.Asker) (Session, error) {
	if id == "busy" {
		return nil, errors.New("another bungyo has that session")
	}
	f.called("open " + id)
	f.mu.Lock()
	defer f.mu.Unlock()
	f.id = id
	f.plan = f.endsOnPlan()
	f.sink = sink
	f.ask = ask
	return f, nil
}

func (f *fake) called(call string) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.calls = append(f.calls, strings.TrimSpace(call))
}

func (f *fake) log() string {
	f.mu.Lock()
	defer f.mu.Unlock()
	return strings.Join(f.calls, "|")
}

func (f *fake) emit(origin event.Origin, bodies ...event.Body) {
	for _, body := range bodies {
		f.sink(origin.From(body))
	}
}

func (f *fake) spend(origin event.Origin, usd *float64) {
	f.mu.Lock()
	f.bill.Lines = append(f.bill.Lines, event.BillLine{Role: origin.Role, Model: "m", Turns: 1, CostUSD: usd})
	f.bill.CostUSD = nil
	if usd != nil {
		f.bill.KnownUSD += *usd
		f.bill.CostUSD = new(f.bill.KnownUSD)
	}
	f.mu.Unlock()
	f.emit(origin, event.Usage{CostUSD: usd})
}

func (f *fake) Run(ctx context.Context, in Input) event.Result {
	f.mu.Lock()
	in.Text = strings.Trim(strings.Join(append(f.steers, in.Text), "\n"), "\n")
	f.id = "s1"
	f.steers = nil
	f.mu.Unlock()
	f.called("run " + in.Text)
	if in.Text != "" && !f.recordsNothing {
		f.emit(event.Origin{}, event.Request{Text: in.Text})
	}
	if f.script != nil {
		f.script(ctx, f, in)
	}
	if ctx.Err() != nil {
		return event.Result{Status: event.Interrupted}
	}
	return event.Result{Status: event.Done, Planned: f.plans && in.Text != ""}
}

func (f *fake) Steer(text string) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.steers = append(f.steers, text)
	return nil
}

func (f *fake) Queue(string) error        { return errors.ErrUnsupported }
func (f *fake) Withdraw() (string, error) { return "", errors.ErrUnsupported }

func (f *fake) Waiting() (unheard []event.Said, _ error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, text := range f.steers {
		unheard = append(unheard, event.Said{Text: text})
	}
	return unheard, nil
}

func (f *fake) ID() string {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.id
}

func (f *fake) Bill() event.Bill {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.bill
}

func (f *fake) Config() *config.Config {
	return &config.Config{
		BudgetUSD:    5,
		Orchestrator: config.Model{Provider: "a", Name: "big"},
		Implementer:  config.Model{Provider: "o", Name: "small"},
	}
}

func (f *fake) Budget() (spent, limit float64)          { return 0, 5 }
func (f *fake) SetBudget(string) error                  { return errors.ErrUnsupported }
func (f *fake) Delegations() ([]string, error)          { return []string{"d1", "d2"}, nil }
func (f *fake) Check(Input) error                       { return nil }
func (f *fake) CustomCommands() []input.Command         { return nil }
func (f *fake) SetUpSummary() string                    { return "" }
func (f *fake) Root() string                            { return f.dir }
func (f *fake) Branch(context.Context) string           { return "topic" }
func (f *fake) History(int) ([]event.Event, error)      { return f.stored, nil }
func (f *fake) Record(string) ([]event.Event, error)    { return nil, nil }
func (f *fake) Sessions(int) ([]store.Info, error)      { return f.past, nil }
func (f *fake) Requests() ([]string, error)             { return f.asked, nil }
func (f *fake) Files(context.Context) ([]string, error) { return f.files, nil }
func (f *fake) Diff(context.Context) (string, error)    { return "a.go\n@@ -1 +1 @@\n-old\n+new\n", nil }
func (f *fake) Redo(context.Context, string) error      { f.called("redo"); return nil }
func (f *fake) Compact(context.Context) error           { f.called("compact"); return nil }
func (f *fake) Undo(_ context.Context, id string) error { f.called("undo " + id); return nil }
func (f *fake) Close() error                            { f.called("close"); return nil }

func (f *fake) Commit(_ context.Context, message string) (string, error) {
	f.called("commit " + message)
	return "0123456789abcdef", nil
}

func (f *fake) SetModel(role event.Role, spec string) error {
	f.called("model " + string(role) + " " + spec)
	return nil
}

func (f *fake) Planning() bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.plan
}

// PlanWaits is true of a resumed session that ended on a plan.
func (f *fake) PlanWaits() bool { return f.ID() != "" && f.endsOnPlan() }

func (f *fake) endsOnPlan() bool {
	if f.id == "" || len(f.stored) == 0 {
		return false
	}
	brief, _ := f.stored[len(f.stored)-1].Body.(event.Brief)
	return brief.Planned
}

func (f *fake) SetPlan(on bool) {
	if on {
		f.called("plan")
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	f.plan = on
}

// A screen is the front end at work on a pseudo-terminal.
type screen struct {
	*testterm.Terminal
	t    *testing.T
	fake *fake
	wait func() error
}

const ready = "Describe a change"

// show runs the front end at 60 columns, the least that it is made for.
func show(t *testing.T, f *fake, env ...string) *screen {
	t.Helper()
	t.Parallel()
	term := testterm.Open(t, 60, 20)
	f.dir = t.TempDir()
	ctx, cancel := context.WithCancel(t.Context())
	done := make(chan error, 1)
	go func() {
		done <- Run(ctx, Options{
			Open: f.open, Dir: f.dir, In: term.TTY, Out: term.TTY,
			Env: append([]string{"TERM=xterm-256color", "PATH=" + os.Getenv("PATH")}, env...),
		})
	}()
	s := &screen{term, t, f, sync.OnceValue(func() error { return <-done })}
	t.Cleanup(func() {
		cancel()
		_ = s.wait()
	})
	s.Expect(ready)
	return s
}

func (s *screen) expectCalls(want string) {
	s.t.Helper()
	s.Until("the calls "+want, func() bool { return s.fake.log() == want })
}

// holding is a script that plays events and then works until it is interrupted.
func holding(play func(f *fake)) func(context.Context, *fake, Input) {
	return func(ctx context.Context, f *fake, _ Input) {
		play(f)
		<-ctx.Done()
	}
}

func (*fake) Try(context.Context, session.Try) error { return nil }
func (*fake) Pages() []string                        { return nil }
func (*fake) StopSharing()                           {}
